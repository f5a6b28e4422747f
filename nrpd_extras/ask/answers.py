"""An answer: a value with the program and the cells behind it."""

from dataclasses import dataclass, field
from textwrap import shorten
from typing import Any, NamedTuple

from nrpd_extras.interface import Place
from nrpd_utils.core.markup import table_html
from nrpd_utils.core.program import Program
from nrpd_utils.core.table import Table

MOST_CELLS = 12  # That a printed answer lists.


class Cell(NamedTuple):
    """`place` is (row, column) in the answer's `table.rows`, whose row 0 and column 0 are headers."""

    row: str
    column: str
    value: float
    place: Place


def _is_look_up(program: Program) -> bool:
    """Return whether a program only reads a cell, which the language writes as the cell times 1."""
    if len(program.steps) != 1:
        return False
    (step,) = program.steps
    return step.op == "multiply" and step.b == "const_1"


@dataclass(frozen=True)
class Answer:
    """docs/extras/asking.md says what `confidence` means for each method. `notes` tell where a name was read loosely."""

    value: float | str
    program: Program
    cells: tuple[Cell, ...]
    confidence: float
    description: str
    method: str
    notes: tuple[str, ...]
    question: str = field(repr=False)
    table: Table = field(repr=False)
    text: str = ""  # The value as a person writes it, with its unit.
    working: str = ""

    def to_dict(self) -> dict[str, Any]:
        return {
            "value": self.value,
            "program": str(self.program),
            "cells": [{"row": cell.row, "column": cell.column, "value": cell.value} for cell in self.cells],
            "confidence": round(self.confidence, 4),
            "description": self.description,
            "method": self.method,
            "notes": list(self.notes),
            "answer": self.text,
            "working": self.working,
        }

    def lines(self) -> dict[str, str]:
        """Return the text of each printed line, by its label. A line with no text is not printed."""
        cells = "; ".join(f"{cell.row}[{cell.column}] = {cell.value:.15g}" for cell in self.cells[:MOST_CELLS])
        if len(self.cells) > MOST_CELLS:
            cells += f"; and {len(self.cells) - MOST_CELLS:,} more"
        return {
            "value": self.value if isinstance(self.value, str) else f"{self.value:.12g}",
            "program": "" if _is_look_up(self.program) else shorten(str(self.program), 400),
            "cells": cells,
            "confidence": f"{self.confidence:.2f} ({self.method})",
            "description": self.description,
            "answer": self.text,
            "working": self.working,
            "note": " ".join(self.notes),
        }

    def __str__(self) -> str:
        return "\n".join(f"{label}: {text}" for label, text in self.lines().items() if text)

    def _repr_html_(self) -> str:
        lines = {label.capitalize(): text for label, text in {"question": self.question, **self.lines()}.items()}
        return table_html(self.table, {cell.place for cell in self.cells}, lines | {"Cells": ""})
