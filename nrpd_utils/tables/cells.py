"""A file's grid as a spreadsheet shows it, with the address of each cell. No layout is read.

A blank line is a row. A workbook keeps its own rows and columns, and a merged area has its value in its first cell.
A DataFrame has its headers in the first rows, and its index in the first columns unless that only numbers the rows.
A Markdown or HTML page has a row for each paragraph and for each row of a table, and a blank row after each table.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from nrpd_utils.core.numbers import is_year
from nrpd_utils.core.periods import without_periods
from nrpd_utils.core.source import Position, Source, position_of
from nrpd_utils.core.table import Table
from nrpd_utils.tables.cell_values import amount_of, date_order, day_number, is_lost_figure, starts_as_figure
from nrpd_utils.tables.dating import TIME_HEADING
from nrpd_utils.tables.grid import CLOSING_SIGNS, OPENING_SIGNS, has_several_cells
from nrpd_utils.tables.sheet import cleaned

Kind = Literal["empty", "text", "amount", "year", "date", "unclear date", "unclear"]
_SAMPLE = 500  # The rows that tell what a column holds.
_DIGIT = re.compile(r"\d")
_THOUSANDS = re.compile(r"(?<![\d.,])(?<!\d[ '])0{3}(?![\d.,])")  # As in `£000`, which is a unit.


class Cell(NamedTuple):
    """One cell of the grid.

    An amount, a year that labels other cells, and a date have a `value`; that of a date is its day number.
    An unclear cell seems to hold a figure that cannot be read. `mark` is the `%`, currency or unit of an amount.
    """

    text: str
    kind: Kind
    value: float | None = None
    mark: str = ""

    @property
    def is_figure(self) -> bool:
        """Return whether the cell is data and no label. A label may still have digits in it, as `Store 12` has."""
        return self.kind in ("amount", "unclear")


EMPTY = Cell("", "empty")


def _has_digits(text: str) -> bool:
    return bool(_DIGIT.search(_THOUSANDS.sub("", text)))


def column_letters(column: int) -> str:
    """Return the letters of a column that is counted from 0: A, B, and after Z, AA."""
    before, last = divmod(column, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + last)


def address(position: Position) -> str:
    """Return a position as a spreadsheet writes it: (3, 2) is C4."""
    row, column = position
    return f"{column_letters(column)}{row + 1}"


@dataclass(frozen=True, eq=False)
class Cells:
    """A grid. `cells[row, column]` counts from 0, and is empty beyond the edges. Each cell is read when asked for."""

    source: Source = field(repr=False)

    @property
    def height(self) -> int:
        return len(self.source.rows)

    @cached_property
    def width(self) -> int:
        return max(map(len, self.source.rows), default=0)

    def text(self, row: int, column: int) -> str:
        """Return a cell's text, on one line."""
        if not (0 <= row < self.height and 0 <= column < len(self.source.rows[row])):
            return ""
        return cleaned(self.source.rows[row][column])

    def row(self, row: int) -> list[Cell]:
        return [self[row, column] for column in range(self.width)]

    def is_hidden(self, position: Position) -> bool:
        row, column = position
        return row in self.source.hidden_rows or column in self.source.hidden_columns

    def __iter__(self) -> Iterator[list[Cell]]:
        return map(self.row, range(self.height))

    def __getitem__(self, position: Position) -> Cell:
        text = self.text(*position)
        if not text:
            return EMPTY
        if is_lost_figure(text):
            return Cell(text, "unclear")
        if not _has_digits(text):
            return Cell(text, "text")
        if is_year(text) and self._is_year_label(position):
            return Cell(text, "year", float(text))
        return self._date(text) or self._amount(text, position) or Cell(text, self._kind_of_other(text, position))

    def _date(self, text: str) -> Cell | None:
        day = day_number(text, self._date_order)
        if day is None:
            return None
        return Cell(text, "unclear date") if math.isnan(day) else Cell(text, "date", day)

    def _amount(self, text: str, position: Position) -> Cell | None:
        row, column = position
        is_label = row == self.first_row or column == self._name_column
        amount = amount_of(self._with_brackets(text, position), self.source.decimal, may_be_label=is_label)
        return Cell(text, "amount", amount.value, amount.mark) if amount else None

    def _with_brackets(self, text: str, position: Position) -> str:
        """Return a figure with its brackets, which a filing prints in the cells beside it: `(37` and then `)`."""
        row, column = position
        after = self.text(row, column + 1)
        if ")" not in after or after not in CLOSING_SIGNS:
            return text
        before = self.text(row, column - 1)
        return f"{before if before in OPENING_SIGNS else ''}{text})"

    def _kind_of_other(self, text: str, position: Position) -> Kind:
        """Return whether a text with digits in it is a label, or a figure that cannot be read."""
        row, column = position
        if row == self._header_row or not _has_digits(without_periods(text.lower())):
            return "text"
        if column in self._amount_columns:
            is_title = column == self._name_column and row < self.first_row
            return "text" if is_title else "unclear"
        return "unclear" if column != self._name_column and starts_as_figure(text) else "text"

    def _is_year_label(self, position: Position) -> bool:
        """Return whether a number such as 2009 names a row or a column. Where nothing says so, it is an amount."""
        row, column = position
        return column in self._year_columns or self._is_row_of_years(row)

    def _is_row_of_years(self, row: int) -> bool:
        """Return whether a row that has a year in it is a header."""
        if row <= self.first_row:
            return not self._has_amounts(row)
        name = self.text(row, self._name_column)
        if name and name != self.text(self.first_row, self._name_column) and not self._completes_header(row):
            return False
        is_new_table = not any(self._texts(row - 1))
        return not self._has_amounts(row) and (bool(name) or is_new_table or row < self._first_amount_row)

    def _completes_header(self, row: int) -> bool:
        """Return whether a row is above all the amounts, and the first row leaves some of its columns unnamed."""
        if row >= self._first_amount_row or row != self.first_row + 1:
            return False
        filled = [column for column, text in enumerate(self._texts(row)) if is_year(text)]
        above = [self.text(self.first_row, column) for column in filled]
        return not all(above) or len(set(above)) < len(above)

    def _texts(self, row: int) -> list[str]:
        return [self.text(row, column) for column in range(len(self.source.rows[row]))]

    def _is_amount(self, text: str) -> bool:
        """Return whether a text is an amount that could be no year and no date."""
        if is_year(text) or day_number(text, "dmy") is not None or not _has_digits(text):
            return False
        return any(amount_of(text, mark, may_be_label=True) for mark in ".,")

    def _has_amounts(self, row: int) -> bool:
        if row not in self._rows_with_amounts:
            self._rows_with_amounts[row] = any(map(self._is_amount, self._texts(row)))
        return self._rows_with_amounts[row]

    @cached_property
    def _rows_with_amounts(self) -> dict[int, bool]:
        return {}

    @cached_property
    def first_row(self) -> int:
        """Return the first row that fills several cells, or else the first that fills any."""
        rows = self.source.rows
        filled = next((row for row, texts in enumerate(rows) if any(texts)), 0)
        return next((row for row, texts in enumerate(rows) if has_several_cells(texts)), filled)

    @cached_property
    def _header_row(self) -> int | None:
        return None if self._has_amounts(self.first_row) else self.first_row

    @cached_property
    def _first_amount_row(self) -> int:
        return next((row for row in range(self.first_row, self.height) if self._has_amounts(row)), self.height)

    @cached_property
    def _name_column(self) -> int:
        sample = self.source.rows[:_SAMPLE]
        return min((column for texts in sample for column, text in enumerate(texts) if text), default=0)

    def _column_sample(self, column: int) -> list[str]:
        """Return the texts in a column, from the first rows below the first header."""
        rows = range(self.first_row + 1, min(self.first_row + _SAMPLE, self.height))
        return [text for row in rows if (text := self.text(row, column))]

    @cached_property
    def _amount_columns(self) -> set[int]:
        """Return the columns that hold amounts. The first may have a few among its names."""
        found = set()
        for column in range(self.width):
            texts = self._column_sample(column)
            share = 0.5 if column == self._name_column else 0.1
            if sum(map(self._is_amount, texts)) > share * len(texts):
                found.add(column)
        return found

    @cached_property
    def _year_columns(self) -> set[int]:
        """Return the columns that hold no amounts, and that are headed as time or are the first of several."""
        headed = {column for column in range(self.width) if TIME_HEADING.search(self.text(self.first_row, column))}
        first = {self._name_column} if self.width > self._name_column + 1 else set()
        return (headed | first) - self._amount_columns

    @cached_property
    def _date_order(self) -> str | None:
        return self.source.dates or date_order(text for row in self.source.rows for text in row)


def cells_of(table: Table) -> Cells:
    """Return the grid that a table was read from or, if it was made from rows, those rows as they were given."""
    return _cells(table.source) if table.source else Cells(Source(table.rows))


@lru_cache(maxsize=2)  # A file of questions asks about one table.
def _cells(source: Source) -> Cells:
    return Cells(source)


def position_in_grid(table: Table, place: tuple[int, int]) -> Position | None:
    """Return where a cell of `table.rows` is in `cells_of(table)`, or None if it is empty or the file lacks it."""
    row, column = place
    return position_of(table.rows[row][column]) if table.source else place


def address_of(table: Table, place: tuple[int, int]) -> str | None:
    """Return the address, such as C4, that a cell of `table.rows` has in its file. Every figure has one."""
    position = position_in_grid(table, place)
    return address(position) if position else None
