"""What a person would call a cell, by the text beside it and above it. No value depends on these."""

from bisect import bisect_left

from nrpd_utils.core.layout import BLANK
from nrpd_utils.core.source import Position
from nrpd_utils.tables.cells import Cell, Cells, address

MOST_ROW_LABELS = 3


def _is_label(cell: Cell) -> bool:
    return not cell.is_figure and not BLANK.fullmatch(cell.text)


class Labels:
    """The labels of a grid's cells."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self._header_rows: dict[int, list[int]] = {}

    def of_row(self, position: Position) -> str:
        """Return the first labels to the left of a cell."""
        row, column = position
        to_left = (self.cells[row, before] for before in range(min(column, self.cells.width)))
        labels = [cell.text for cell in to_left if _is_label(cell)]
        return " ".join(labels[:MOST_ROW_LABELS])

    def of_column(self, position: Position) -> str:
        """Return the nearest label above a figure, or the first above any other cell."""
        row, column = position
        if column not in self._header_rows:
            rows = range(self.cells.first_row, self.cells.height)
            self._header_rows[column] = [each for each in rows if _is_label(self.cells[each, column])]
        headers = self._header_rows[column]
        above = bisect_left(headers, row)
        if not above:
            return ""
        if not self.cells[position].is_figure:
            return self.cells.text(headers[0], column) if headers[0] == self.cells.first_row else ""
        return self.cells.text(headers[above - 1], column)

    def name(self, position: Position) -> str:
        """Return a cell's name, such as `Rent 2023`, or its address if it has no label."""
        return f"{self.of_row(position)} {self.of_column(position)}".strip() or address(position)
