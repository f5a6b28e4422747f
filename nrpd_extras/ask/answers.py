"""An answer: a value with the program and the cells behind it."""

from dataclasses import dataclass, field
from textwrap import shorten
from typing import Any, NamedTuple

from nrpd_extras.interface import Place
from nrpd_utils.core.markup import table_html
from nrpd_utils.core.program import Program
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
        cells = "; ".join(f"{cell.row}[{cell.column}] = {cell.value:.15g}" for cell in self.cells[:12])
        is_look_up = len(self.program.steps) == 1 and self.program.steps[0][::2] == ("multiply", "const_1")
        return {
            "value": self.value if isinstance(self.value, str) else f"{self.value:.12g}",
            "program": "" if is_look_up else shorten(str(self.program), 400),
            "cells": cells + (f"; and {len(self.cells) - 12:,} more" if len(self.cells) > 12 else ""),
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
