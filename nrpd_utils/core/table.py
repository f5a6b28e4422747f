"""A table: text cells under a header row, with each row's header in the first column."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

from nrpd_utils.core.errors import DataError
from nrpd_utils.core.layout import BLANK, lay_out
from nrpd_utils.core.numbers import cell_value, face_value, numbers_in
from nrpd_utils.core.source import Source, with_positions

if TYPE_CHECKING:
    import pandas as pd

UNNAMED = "unnamed"


def _text(cell: object) -> str:
    is_nan = isinstance(cell, float) and cell != cell
    return "" if cell is None or is_nan else " ".join(str(cell).split())


def _frame_column(cells: Sequence[str]) -> Sequence[float | str | None]:
    """Return a column's numbers or, if most of what it holds is words or dates, its texts."""
    values = list(map(cell_value, cells))
    numbers = sum(not math.isnan(value) for value in values)
    filled = sum(not BLANK.fullmatch(cell) for cell in cells)
    return values if 2 * numbers >= filled else [str(cell) or None for cell in cells]


@dataclass(frozen=True, slots=True)
class Table:
    """Row 0 is the header. It is addressed like any other row, because FinQA often keeps amounts in it."""

    rows: tuple[tuple[str, ...], ...]
    notes: tuple[str, ...] = field(default=(), compare=False)  # Titles, units and footnotes that stood round it.
    source: Source | None = field(default=None, compare=False, repr=False)  # None if the rows are as they were given.

    @classmethod
    def from_rows(cls, rows: Iterable[Iterable[object]]) -> Self:
        """Return a table made from rows of any values, the header first. Short rows are filled with empty cells."""
        cells = []
        for row in rows:
            if isinstance(row, str | bytes | dict) or not isinstance(row, Iterable):
                raise DataError(f"Each row of a table must be a list of cells, not {row!r}.")
            cells.append([_text(cell) for cell in row])
        width = max(map(len, cells), default=0)
        if not width:
            raise DataError("The table is empty. Give a header row, then a row for each item.")
        return cls(tuple((*row, *[""] * (width - len(row))) for row in cells))

    def traced(self) -> "Table":
        """Return the table with a `source`, in which its cells know their positions however they are then moved."""
        if self.source:
            return self
        return Table(with_positions(self.rows), self.notes, Source(self.rows))

    def tidied(self) -> "Table":
        """Return the table with its header's rows joined, titles and footnotes moved to `notes`, and sections read."""
        table = self.traced()
        layout = lay_out(table.rows)
        return replace(table, rows=layout.rows or table.rows, notes=(*self.notes, *layout.notes))

    def transposed(self) -> "Table":
        return replace(self, rows=tuple(zip(*self.rows, strict=True)))

    def cut(self, rows: Iterable[int], columns: Sequence[int]) -> "Table":
        """Return a table of these rows and columns alone, without the notes."""
        return Table(tuple(tuple(self.rows[row][column] for column in columns) for row in rows))

    @property
    def columns(self) -> tuple[str, ...]:
        return self.rows[0][1:]

    def name(self, row: int) -> str:
        """Return what descriptions and the model's input call a row."""
        return self.rows[row][0] or UNNAMED

    def find(self, header: str) -> int | None:
        """Return the row with this header. Of several, the last, as in FinQA's own scorer."""
        return next((row for row in reversed(range(len(self.rows))) if self.rows[row][0] == header), None)

    def values(self, row: int) -> list[float]:
        return [cell_value(cell) for cell in self.rows[row][1:]]

    def to_frame(self) -> "pd.DataFrame":
        """Return the cells indexed by row header. A column of text stays text.

        In a column of numbers, 29% is 0.29 and a cell with no number is NaN.
        """
        import pandas as pd

        index = pd.Index([str(row[0]) for row in self.rows[1:]], name=str(self.rows[0][0]) or None)
        columns = {at: _frame_column([row[at] for row in self.rows[1:]]) for at in range(1, len(self.rows[0]))}
        return pd.DataFrame(columns, index=index).set_axis(list(map(str, self.columns)), axis="columns")


def cells_holding(literal: str, table: Table) -> list[tuple[int, int]]:
    """Return the (row, column) of each cell that spells a number this way or, failing that, has its face value."""
    words = [
        (word, (r, c)) for r, row in enumerate(table.rows) for c in range(1, len(row)) for word in numbers_in(row[c])
    ]
    spelt = [cell for word, cell in words if word == literal]
    return spelt or [cell for word, cell in words if face_value(word) == face_value(literal)]
