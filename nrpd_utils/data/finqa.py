"""FinQA: reading its files, the table-only subset, the nested training samples, and its way of printing."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nrpd_utils.core.errors import DataError, NrpdError
from nrpd_utils.core.example import Example
from nrpd_utils.core.files import digest, read_json
from nrpd_utils.core.numbers import cell_number, numbers_in
from nrpd_utils.core.program import Program
from nrpd_utils.core.progress import notice
from nrpd_utils.core.score import gold_answer
from nrpd_utils.core.table import Table, cells_holding
from nrpd_utils.core.words import split_sentences

SPLITS = ("train", "dev", "test")
RECORD_KEYS = ("id", "table", "qa", "pre_text", "post_text")
QA_KEYS = ("question", "description", "program", "exe_ans", "gold_inds", "model_input")


@dataclass(frozen=True)
class Record:
    """An example as FinQA gives it, before it is given a description or a context."""

    example: Example
    gold_rows: tuple[int, ...]
    retrieved: tuple[tuple[str, str], ...] | None  # The official retriever's (fact id, text) pairs.
    text: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())  # The sentences before the table, and after it.
    description: str = ""  # The file's own `qa.description`. FinQA's files have none.

    @property
    def page(self) -> Example:
        """Return the example with all of its text."""
        before, after = self.text
        return replace(self.example, prose=(*before, *after), prose_after=len(after))


def row_numbers(fact_ids: Sequence[str]) -> tuple[int, ...]:
    return tuple(sorted({int(fact.removeprefix("table_")) for fact in fact_ids if fact.startswith("table_")}))


def _sentences(text: str | list[str]) -> tuple[str, ...]:
    return tuple(" ".join(sentence.split()) for sentence in (split_sentences(text) if isinstance(text, str) else text))


def _letters(key: str) -> str:
    return "".join(filter(str.isalpha, key.lower()))


def _check_spelling(given: dict[str, Any], keys: Sequence[str]) -> None:
    """Refuse a key such as `Question` or `preText`, whose content would otherwise be passed over."""
    absent = {_letters(key): key for key in keys if key not in given}
    for key in given:
        if meant := absent.get(_letters(key)):
            raise DataError(f"its key {key!r} should be {meant!r}")


def _text(qa: dict[str, Any], key: str) -> str:
    text = qa.get(key)
    if not isinstance(text, str | None):
        raise DataError(f"qa.{key} is not text")
    return " ".join((text or "").split())


def _retrieved(qa: dict[str, Any], table: Table) -> tuple[tuple[str, str], ...] | None:
    """Return the id and the text of each fact that the official retriever found, or None if the record lacks them."""
    if "model_input" not in qa:
        return None
    retrieved = tuple((fact, text) for fact, text in qa["model_input"])
    for row in row_numbers([fact for fact, _ in retrieved]):
        if row not in range(len(table.rows)):
            raise DataError("qa.model_input names a row that the table lacks")
    return retrieved


def _record(raw: dict[str, Any], needs_question: bool) -> Record:
    _check_spelling(raw, RECORD_KEYS)
    qa = raw["qa"]
    _check_spelling(qa, QA_KEYS)
    question = _text(qa, "question")
    description = _text(qa, "description")
    if needs_question and not question:
        raise DataError("it has no qa.question")
    example = Example(
        id=str(raw["id"]),
        question=question,
        table=Table.from_rows(raw["table"] or [[""]]),
        program=Program.parse(qa["program"]) if qa.get("program") else None,
        answer=gold_answer(qa.get("exe_ans")),
    )
    retrieved = _retrieved(qa, example.table)
    before = _sentences(raw.get("pre_text") or [])
    after = _sentences(raw.get("post_text") or [])
    return Record(
        example=example,
        gold_rows=row_numbers(list(qa.get("gold_inds") or ())),
        retrieved=retrieved,
        text=(before, after),
        description=description,
    )


def read_finqa(path: Path) -> list[Record]:
    """Return the records of one of FinQA's files, with or without labels.

    Bad ones are named in a notice and left out.
    """
    return read_records(path)[0]


def read_records(path: Path, needs_questions: bool = True) -> tuple[list[Record], list[str]]:
    """Return the good records, and the ids of the bad ones. A file in which half or more are bad is refused."""
    raws = read_json(path)
    if not isinstance(raws, list):
        raise DataError(f"{path} does not hold a list of FinQA records. Replace it with a FinQA file.")
    records: dict[str, Record] = {}
    bad_ids, faults = [], []
    for position, raw in enumerate(raws):
        try:
            record = _record(raw, needs_questions)
        except (KeyError, TypeError, ValueError, AttributeError, NrpdError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
            bad_ids.append(str(raw["id"]) if isinstance(raw, dict) and "id" in raw else "no id")
            faults.append(f"Record {position} ({bad_ids[-1]}) is not a FinQA record: {cause}.")
            continue
        if records.setdefault(record.example.id, record) is not record:
            raise DataError(f"{path} has two records with the id {record.example.id!r}. Keep one.")
    if faults:
        count = f"{len(faults)} of the {len(raws)} records of {path} cannot be read"
        if len(faults) >= len(records):
            raise DataError(f"{count}. {faults[0]} Mend or remove them.")
        notice("\n".join([f"{count}, and are left out:", *faults]))
    return list(records.values()), bad_ids


def is_table_only(example: Example) -> bool:
    """Return whether the program reads the table, and every number in it is in a cell."""
    program = example.program
    if program is None or any(step.reads_row and step.b != "none" for step in program.steps):
        return False
    in_cells = all(cells_holding(literal, example.table) for literal in program.literals)
    return in_cells and bool(program.literals or program.row_headers)


def training_sample(examples: Sequence[Example], size: str, seed: int) -> list[Example]:
    """Return a sample such as `10%` of the examples, or `SIPP`: one for each distinct sequence of operations.

    The order comes from the ids, so each sample holds the smaller ones and renamed sets give the same sample.
    """
    ordered = sorted(examples, key=lambda example: digest([seed, example.id]))
    if size == "SIPP":
        first: dict[tuple[str, ...], Example] = {}
        for example in ordered:
            first.setdefault(tuple(step.op for step in example.gold.steps), example)
        return list(first.values())
    return ordered[: math.ceil(len(ordered) * float(size.removesuffix("%")) / 100)]


def spaced(text: str) -> str:
    """Return text as FinQA prints it: lower case, with spaces round brackets and after a currency sign."""
    return " ".join(re.sub(r"[()$:;]|,(?!\d{3}\b)", r" \g<0> ", text.lower()).split())


def in_finqa_style(table: Table) -> Table:
    """Return a table as the program generator is used to it: `(1,234)` becomes `-1234 ( 1234 )`."""

    def cell(text: str) -> str:
        number = cell_number(text)
        is_styled_already = " " in text and numbers_in(text)[:1] == [number]
        if number is None or is_styled_already:
            return spaced(text)
        printed = f"{number} ( {number[1:]} )" if number.startswith("-") else number
        return f"$ {printed}" if "$" in text else printed

    header, *body = table.rows
    return Table((tuple(map(spaced, header)), *((spaced(row[0]), *map(cell, row[1:])) for row in body)), table.notes)
