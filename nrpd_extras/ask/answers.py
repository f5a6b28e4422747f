"""An answer: a value with the program and the cells behind it."""

from dataclasses import dataclass, field
from textwrap import shorten
from typing import Any, NamedTuple

from nrpd_extras.ask.sentences import is_look_up
from nrpd_extras.interface import Place
from nrpd_utils.core.markup import table_html
from nrpd_utils.core.program import Program
from nrpd_utils.core.table import Table

MOST_CELLS = 12  # That a printed answer lists.
LONGEST_FORMULA = 400  # That it prints. A part of one would be pasted, and be wrong.


class Cell(NamedTuple):
    """`place` is (row, column) in the answer's `table.rows`, which for a formula is the raw grid."""

    row: str
    column: str
    value: float | str  # Text only where a formula reads a label or a date.
    place: Place

    def __str__(self) -> str:
        value = self.value if isinstance(self.value, str) else f"{self.value:.15g}"
        return f"{self.row}[{self.column}] = {value}"


@dataclass(frozen=True)
class Answer:
    """docs/extras/asking.md says what `confidence` means for each method. `notes` tell what was assumed."""

    value: float | str
    program: Program | None  # None where a formula gives a label, a date or a comparison that no program can.
    cells: tuple[Cell, ...]
    confidence: float | None  # A proposer gives none.
    description: str
    method: str
    notes: tuple[str, ...]
    question: str = field(repr=False)
    table: Table = field(repr=False)
    text: str = ""  # The value as a person writes it, with its unit.
    working: str = ""
    formula: str = ""  # Over the addresses of the table's own file.
    sentence: str = ""  # The answer, then its working with the figures.

    def to_dict(self) -> dict[str, Any]:
        return {
            "value": self.value,
            "program": str(self.program) if self.program else None,
            "cells": [{"row": cell.row, "column": cell.column, "value": cell.value} for cell in self.cells],
            "confidence": None if self.confidence is None else round(self.confidence, 4),
            "description": self.description,
            "method": self.method,
            "notes": list(self.notes),
            "answer": self.text,
            "working": self.working,
            "formula": self.formula,
            "sentence": self.sentence,
        }

    def lines(self) -> dict[str, str]:
        """Return the text of each printed line, by its label. A line with no text is not printed."""
        cells = "; ".join(map(str, self.cells[:MOST_CELLS]))
        if len(self.cells) > MOST_CELLS:
            cells += f"; and {len(self.cells) - MOST_CELLS:,} more"
        confidence = "unknown" if self.confidence is None else f"{self.confidence:.2f}"
        return {
            "value": self.value if isinstance(self.value, str) else f"{self.value:.12g}",
            "program": shorten(str(self.program), 400) if self.program and not is_look_up(self.program) else "",
            "cells": cells,
            "confidence": f"{confidence} ({self.method})",
            "description": self.description,
            "answer": self.text,
            "working": self.working,
            "formula": self.formula if len(self.formula) <= LONGEST_FORMULA else "too long to print; give --json",
            "note": " ".join(self.notes),
        }

    def __str__(self) -> str:
        labelled = [f"{label}: {text}" for label, text in self.lines().items() if text]
        return "\n".join([self.sentence, *labelled]).lstrip()

    def _repr_html_(self) -> str:
        lines = {"question": self.question, "in short": self.sentence, **self.lines(), "cells": ""}
        capitalized = {label.capitalize(): text for label, text in lines.items()}
        return table_html(self.table, {cell.place for cell in self.cells}, capitalized)
