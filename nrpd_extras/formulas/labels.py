"""What a person would call a cell, by the text beside it and above it. No value depends on these."""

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
        self._above: dict[Position, str] = {}

    def of_row(self, position: Position) -> str:
        """Return the first labels to the left of a cell."""
        row, column = position
        to_left = (self.cells[row, before] for before in range(min(column, self.cells.width)))
        labels = [cell.text for cell in to_left if _is_label(cell)]
        return " ".join(labels[:MOST_ROW_LABELS])

    def of_column(self, position: Position) -> str:
        """Return the nearest label above a figure, or the first above any other cell."""
        row, column = position
        if self.cells[position].is_figure:
            return self._nearest_above(row, column)
        header = self.cells[self.cells.first_row, column]
        return header.text if row > self.cells.first_row and _is_label(header) else ""

    def _nearest_above(self, row: int, column: int) -> str:
        """Return the nearest label above a cell. The search stops at a cell whose own search has been made."""
        label = ""
        for above in reversed(range(self.cells.first_row, row)):
            if (above, column) in self._above:
                label = self._above[above, column]
                break
            if _is_label(self.cells[above, column]):
                label = self.cells.text(above, column)
                break
        self._above[row, column] = label
        return label

    def name(self, position: Position) -> str:
        """Return a cell's name, such as `Rent 2023`, or its address if it has no label."""
        return f"{self.of_row(position)} {self.of_column(position)}".strip() or address(position)
