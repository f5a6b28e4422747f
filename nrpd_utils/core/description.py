"""Primitive descriptions: a program in infix form, with row headers in place of cells."""

from collections import Counter
from collections.abc import Collection, Mapping

from nrpd_utils.core.numbers import face_value, numbers_in
from nrpd_utils.core.program import CONSTANTS, Program
from nrpd_utils.core.table import Table
from nrpd_utils.core.words import content_stems

SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "exp": "^", "greater": ">"}


def cells_holding(literal: str, table: Table) -> list[tuple[int, int]]:
    """The (row, column) of each cell that spells a number this way or, failing that, has its face value."""
    words = [
        (word, (r, c)) for r, row in enumerate(table.rows) for c in range(1, len(row)) for word in numbers_in(row[c])
    ]
    spelt = [cell for word, cell in words if word == literal]
    return spelt or [cell for word, cell in words if face_value(word) == face_value(literal)]


def locate(program: Program, table: Table, question: str = "", gold_rows: Collection[int] = ()) -> dict[str, int]:
    """The row of each literal operand that is in the table.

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
    """The program with brackets round each inner step, and each literal replaced by its entry in `names`."""
    nested: dict[str, str] = {}

    def show(operand: str) -> str:
        return nested.get(operand) or names.get(operand) or str(CONSTANTS.get(operand, operand))

    for position, step in enumerate(program.steps):
        if step.reads_row:
            text = nested[f"#{position}"] = f"{step.op.removeprefix('table_')} of {step.a}"
        else:
            text = f"{show(step.a)} {SIGNS[step.op]} {show(step.b)}"
            nested[f"#{position}"] = f"[ {text} ]"
    return text


def describe(program: Program, table: Table, question: str = "", gold_rows: Collection[int] = ()) -> str:
    """`subtract(201, 125), divide(#0, 125)` becomes `[ hum - hum ] / hum`. A number in no cell stays as it is."""
    rows = locate(program, table, question, gold_rows)
    return infix(program, {literal: table.name(row) for literal, row in rows.items()})
