"""An answer: a value with the program and the cells behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from textwrap import shorten
from typing import Any, NamedTuple

from nrpd_utils.beyond.axes import Axes
from nrpd_utils.beyond.sketch import Place, Sketch, constant, slot_number
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.core.formulas import Formula
from nrpd_utils.core.markup import table_html
from nrpd_utils.core.numbers import cell_number, operand_value
from nrpd_utils.core.program import AGGREGATES, Program, Step
from nrpd_utils.core.table import Table


class Cell(NamedTuple):
    """`place` is (row, column) in the answer's `table.rows`, whose row 0 and column 0 are headers."""

    row: str
    column: str
    value: float
    place: Place


@dataclass(frozen=True)
class Answer:
    """docs/asking.md says what `confidence` means for each method. `notes` tell where a name was read loosely."""

    value: float | str
    program: Program
    cells: tuple[Cell, ...]
    confidence: float
    description: str
    method: str
    notes: tuple[str, ...]
    question: str = field(repr=False)
    table: Table = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            "value": self.value,
            "program": str(self.program),
            "cells": [{"row": cell.row, "column": cell.column, "value": cell.value} for cell in self.cells],
            "confidence": round(self.confidence, 4),
            "description": self.description,
            "method": self.method,
            "notes": list(self.notes),
        }

    def lines(self) -> dict[str, str]:
        cells = "; ".join(f"{cell.row}[{cell.column}] = {cell.value:.15g}" for cell in self.cells[:12])
        return {
            "value": self.value if isinstance(self.value, str) else f"{self.value:.12g}",
            "program": shorten(str(self.program), 400),
            "cells": cells + f"; and {len(self.cells) - 12:,} more" * (len(self.cells) > 12),
            "confidence": f"{self.confidence:.2f} ({self.method})",
            "description": self.description,
            "note": " ".join(self.notes),
        }

    def __str__(self) -> str:
        return "\n".join(f"{label}: {text}" for label, text in self.lines().items() if text)

    def _repr_html_(self) -> str:
        lines = {label.capitalize(): text for label, text in {"question": self.question, **self.lines()}.items()}
        return table_html(self.table, {cell.place for cell in self.cells}, lines | {"Cells": ""})


def number_at(axes: Axes, row: int, column: int) -> str:
    """A cell as an operand. One that is empty, or is not simply a number, is refused."""
    text = axes.table.rows[row][column]
    if (number := cell_number(text)) is None:
        holds = f"holds {text!r}, which is not a number" if any(map(str.isalnum, text)) else "is empty"
        where = f"{axes.table.name(row)!r} and {axes.table.rows[0][column]!r}"
        raise QuestionError(f"The cell for {where} {holds}. If it means zero, write 0.")
    return number


def program_over(sketch: Sketch, operands: Sequence[Sequence[str]], whole_rows: Sequence[str | None]) -> Program:
    """The sketch's program, with one number for a cell and several for a sum, an average, a highest or a lowest.

    A table operation reads every cell of a row, so it is used only for the slots that have their header in
    `whole_rows`. For part of a row, or for a column, the steps are written out.
    """
    steps: list[Step] = []

    def step(op: str, a: str, b: str) -> str:
        steps.append(Step(op, a, b))
        return f"#{len(steps) - 1}"

    def operand(part: Formula) -> str:
        if isinstance(part, str):
            return operands[slot_number(part)][0] if part.startswith("@") else part
        if part.op not in AGGREGATES:
            return step(part.op, operand(part.left), operand(part.right))
        numbers, header = operands[slot_number(part.left)], whole_rows[slot_number(part.left)]
        if header:
            return step(part.op, header, "none")
        if part.op in ("table_max", "table_min"):
            return (max if part.op == "table_max" else min)(numbers, key=operand_value)
        total = numbers[0]
        for number in numbers[1:]:
            total = step("add", total, number)
        return total if part.op == "table_sum" else step("divide", total, constant(str(len(numbers))))

    result = operand(sketch.formula)
    return Program(tuple(steps) or (Step("multiply", result, "const_1"),))
