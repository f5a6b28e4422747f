"""FinQA: reading its files, the table-only subset, descriptions, and the nested training samples."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from nrpd_utils.core.description import cells_holding, describe, locate
from nrpd_utils.core.errors import DataError, NrpdError
from nrpd_utils.core.example import Example
from nrpd_utils.core.files import digest, read_json
from nrpd_utils.core.program import Program
from nrpd_utils.core.table import Table
from nrpd_utils.data.retrieval import lexical_rows

Retrieval = Literal["lexical", "official"]
SPLITS = ("train", "dev", "test")


@dataclass(frozen=True)
class Record:
    """An example as FinQA gives it, before it has a description or a context."""

    example: Example
    gold_rows: tuple[int, ...]
    retrieved: tuple[tuple[str, str], ...] | None  # The official retriever's (fact id, text) pairs.


def _row_numbers(fact_ids: Sequence[str]) -> tuple[int, ...]:
    return tuple(sorted({int(fact.removeprefix("table_")) for fact in fact_ids if fact.startswith("table_")}))


def _record(raw: dict[str, Any]) -> Record:
    qa = raw["qa"]
    example = Example(
        id=str(raw["id"]),
        question=" ".join(qa.get("question", "").split()),
        table=Table.from_rows(raw["table"] or [[""]]),
        program=Program.parse(qa["program"]) if qa.get("program") else None,
        answer=qa.get("exe_ans"),
    )
    retrieved = tuple((fact, text) for fact, text in qa["model_input"]) if "model_input" in qa else None
    if any(not 0 <= row < len(example.table.rows) for row in _row_numbers([fact for fact, _ in retrieved or ()])):
        raise DataError("qa.model_input names a row that the table lacks")
    return Record(example, _row_numbers(list(qa.get("gold_inds") or ())), retrieved)


def read_finqa(path: Path) -> list[Record]:
    """Every record of one of FinQA's files, with or without labels."""
    raws = read_json(path)
    if not isinstance(raws, list):
        raise DataError(f"{path} does not hold a list of FinQA records. Replace it with a FinQA file.")
    records: dict[str, Record] = {}
    for position, raw in enumerate(raws):
        try:
            record = _record(raw)
        except (KeyError, TypeError, ValueError, AttributeError, NrpdError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
            raise DataError(
                f"Record {position} of {path} is not a FinQA record: {cause}. Mend or remove it."
            ) from error
        if records.setdefault(record.example.id, record) is not record:
            raise DataError(f"{path} has two records with the id {record.example.id!r}. Keep one.")
    return list(records.values())


def is_table_only(example: Example) -> bool:
    """Whether the program reads the table, and every number in it is in a cell."""
    program = example.program
    if program is None or any(step.reads_row and step.b != "none" for step in program.steps):
        return False
    in_cells = all(cells_holding(literal, example.table) for literal in program.literals)
    return in_cells and bool(program.literals or program.row_headers)


def with_context(record: Record, retrieval: Retrieval, count: int = 3) -> Example:
    """The example with the facts that the model will see. The gold program plays no part."""
    example = record.example
    if retrieval == "lexical":
        return replace(example, rows=lexical_rows(example.question, example.table, count))
    if record.retrieved is None:
        raise DataError(
            f"FinQA example {example.id} has no qa.model_input, which retrieval=official needs. "
            "Use the official FinQA files, or set retrieval=lexical."
        )
    # Only the rows' numbers are kept, so that every row is turned into text by one function.
    rows = _row_numbers([fact for fact, _ in record.retrieved])
    prose = tuple(" ".join(text.split()) for fact, text in record.retrieved if not fact.startswith("table_"))
    return replace(example, rows=rows, prose=prose)


def described(record: Record, retrieval: Retrieval, training: bool, count: int = 3) -> Example:
    """A table-only example with its context and description. In training, the context has the operands' rows."""
    example = with_context(record, retrieval, count)
    program, table = example.gold, example.table
    needed = set(locate(program, table, example.question, record.gold_rows).values())
    needed |= {row for header in program.row_headers if (row := table.find(header)) is not None}
    rows = set(example.rows)
    if training:
        ranked = (row for n in range(1, count + 1) for row in lexical_rows(example.question, table, n))
        spare = [row for row in dict.fromkeys(ranked) if row not in needed][: max(0, count - len(needed))]
        rows = needed | (set(spare) if retrieval == "lexical" else rows)
    description = describe(program, table, example.question, record.gold_rows)
    return replace(example, description=description, rows=tuple(sorted(rows)), operand_rows=tuple(sorted(needed)))


def table_only(path: Path, retrieval: Retrieval, training: bool, count: int = 3) -> list[Example]:
    """The described table-only subset of one of FinQA's files."""
    examples = [described(r, retrieval, training, count) for r in read_finqa(path) if is_table_only(r.example)]
    if not examples:
        raise DataError(f"{path} has no labelled example that the table alone answers. Replace it with a FinQA file.")
    return examples


def training_sample(examples: Sequence[Example], size: str, seed: int) -> list[Example]:
    """`10%` of the examples, or `SIPP`: one for each distinct sequence of operations.

    The order comes from the ids, so each sample holds the smaller ones and renamed sets give the same sample.
    """
    ordered = sorted(examples, key=lambda example: digest([seed, example.id]))
    if size == "SIPP":
        first: dict[tuple[str, ...], Example] = {}
        for example in ordered:
            first.setdefault(tuple(step.op for step in example.gold.steps), example)
        return list(first.values())
    return ordered[: math.ceil(len(ordered) * float(size.removesuffix("%")) / 100)]
