"""Section IV.A, primitive descriptions: a program in infix form, with row headers in place of cells."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from nrpd_utils.core.errors import DataError
from nrpd_utils.core.example import Example
from nrpd_utils.core.files import read_json
from nrpd_utils.core.formulas import Node
from nrpd_utils.core.program import CONSTANTS, Program
from nrpd_utils.core.table import Table, cells_holding
from nrpd_utils.core.words import content_stems
from nrpd_utils.data.finqa import Record, is_table_only, read_finqa
from nrpd_utils.paper.context import Retrieval, with_context
from nrpd_utils.paper.notation import written_out

BLIND = Path(__file__).with_name("blind_descriptions.json")


def locate(program: Program, table: Table, question: str = "", gold_rows: Collection[int] = ()) -> dict[str, int]:
    """Return the row of each literal operand that is in the table.

    Of several rows we prefer one that FinQA marks as evidence, then one that holds the other operands, then the one
    whose header shares most with the question, then the first below the header.
    """
    candidates = {literal: {row for row, _ in cells_holding(literal, table)} for literal in program.literals}
    operands_held = Counter(row for rows in candidates.values() for row in rows)
    asked = content_stems(question)

    def merit(row: int) -> tuple[bool, int, int, bool, int]:
        return row in gold_rows, operands_held[row], len(asked & content_stems(table.rows[row][0])), row > 0, -row

    return {literal: max(rows, key=merit) for literal, rows in candidates.items() if rows}


def infix(program: Program, names: Mapping[str, str]) -> str:
    """Return the program with brackets round each inner step, and each literal replaced by its entry in `names`."""
    earlier_steps: dict[str, str] = {}

    def show(operand: str) -> str:
        return earlier_steps.get(operand) or names.get(operand) or str(CONSTANTS.get(operand, operand))

    for position, step in enumerate(program.steps):
        left = step.a if step.reads_row else show(step.a)
        node = Node(step.op, left, show(step.b))
        earlier_steps[f"#{position}"] = written_out(node, is_inner=True)
    return written_out(node)


def describe(program: Program, table: Table, question: str = "", gold_rows: Collection[int] = ()) -> str:
    """Return a program's description, in which a number that no cell holds stays as it is.

    `subtract(201, 125), divide(#0, 125)` becomes `[ hum - hum ] / hum`.
    """
    rows = locate(program, table, question, gold_rows)
    return infix(program, {literal: table.name(row) for literal, row in rows.items()})


def operand_rows(record: Record) -> tuple[int, ...]:
    """Return the rows that a record's gold program reads."""
    program, table = record.example.gold, record.example.table
    rows = set(locate(program, table, record.example.question, record.gold_rows).values())
    rows |= {row for header in program.row_headers if (row := table.find(header)) is not None}
    return tuple(sorted(rows))


def described(record: Record, retrieval: Retrieval, training: bool, count: int = 3) -> Example:
    """Return a table-only example with its context and description. In training, the context has the operands' rows."""
    needed = operand_rows(record)
    example = with_context(record, retrieval, count, needed if training else ())
    description = describe(example.gold, example.table, example.question, record.gold_rows)
    return replace(example, description=description, operand_rows=needed)


def with_description(record: Record) -> Example:
    """Return a record's whole page, with the description of its gold program."""
    page = record.page
    return replace(page, description=describe(page.gold, page.table, page.question, record.gold_rows))


def blind_descriptions() -> dict[str, str]:
    """Return a model-written description for the id of each table-only dev and test question of FinQA."""
    return dict(read_json(BLIND))


def table_only(path: Path, retrieval: Retrieval, training: bool, count: int = 3) -> list[Example]:
    """Return the examples of a FinQA file that the table alone answers, each with its context and description."""
    examples = [described(r, retrieval, training, count) for r in read_finqa(path) if is_table_only(r.example)]
    if not examples:
        raise DataError(f"{path} has no labelled example that the table alone answers. Replace it with a FinQA file.")
    return examples
