"""Which cells of a grid are labels and which are figures. Where that is in doubt, a cell is a figure."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from nrpd_extras.proposers.digits import (
    HIDDEN,
    Place,
    counts_up,
    may_be_name,
    numbering_words,
    starts_with_period,
    without_figures,
    without_numbers,
)
from nrpd_utils.core.numbers import is_year
from nrpd_utils.tables.cells import Cell, Cells

SAMPLE = 2000  # The rows in which headers are looked for, and that tell what a column holds.
LEAST_COUNTED = 5  # Fewer numbers than this may count up by chance.
_WHOLE_NUMBER = re.compile(r"[0-9]{1,6}")
_STARTS_WITH_NUMBER = re.compile(r"[\W_]*(?!000)\d")
_TIME_HEADING = re.compile(
    r"(?:(?!this|last|prior|previous|next|current|per|full|half)\w+[ _])?"
    r"(?P<unit>year|yr|fy|period|date|quarter|qtr|month|week)",
    re.I,
)
_PARTS_OF_YEAR = {"quarter": 4, "qtr": 4, "month": 12, "period": 13, "week": 53}
_BAND_HEADING = re.compile(r"(?:\w+[ _])?(?:age|band|bracket|bucket|group)", re.I)
_UNITS = re.compile(r".*\b(?:thousands|millions|billions)\b.*|\W*[$€£]\W?(?:m|k|bn|000s?)?\W*", re.I)


class Shown(NamedTuple):
    """What a model is shown of a cell. A figure that a formula can read is no text."""

    text: str
    is_text: bool


def _is_numeric(cell: Cell) -> bool:
    """Return whether a cell is a number, or starts with one that is no date."""
    if cell.kind in ("date", "unclear date"):
        return False
    starts_with_number = cell.kind in ("amount", "year") or bool(_STARTS_WITH_NUMBER.match(cell.text))
    return starts_with_number and not starts_with_period(cell.text)


def _parts_in_year(heading: re.Match[str] | None) -> int:
    """Return the last number that a column with this heading can have as a part of a year, or -1 if it has none."""
    return _PARTS_OF_YEAR.get(heading["unit"].lower(), -1) if heading else -1


def _number_the_rows(values: list[int]) -> bool:
    rises = all(earlier < later for earlier, later in pairwise(values))
    return len(values) >= LEAST_COUNTED and rises and counts_up(values)


def _figure(cell: Cell) -> Shown:
    """Return a figure with nothing but its currency or unit. Its sign is hidden too."""
    if cell.mark in ("", "%"):
        return Shown(HIDDEN + cell.mark, is_text=False)
    return Shown(f"{HIDDEN} {without_numbers(cell.mark)}", is_text=False)


class _Headers:
    """Finds the header rows, from the top down. A row of years is one only where a header can stand."""

    def __init__(self, name_column: int, width: int) -> None:
        self.name_column = name_column
        self.width = width
        self.rows: set[int] = set()
        self.lowest: dict[int, str] = {}  # The last header over each column.
        self._names: dict[int, str] = {}  # All the headers over each column, as one text.
        self._numbers: list[set[str]] = []  # Those of each header, such as its years.
        self._with_figures: set[int] = set()  # The columns that have had any.
        self._follows_figures = False

    def take(self, row: int, cells: list[Cell]) -> None:
        """Read the next row."""
        filled = {column: cell for column, cell in enumerate(cells) if column > self.name_column and cell.text}
        numbers = {column: cell.text for column, cell in filled.items() if _is_numeric(cell)}
        could_head = bool(filled) and all(map(may_be_name, numbers.values()))
        if not could_head or not self._is_header(cells[self.name_column].text, list(filled), numbers):
            self._with_figures |= numbers.keys()
            self._follows_figures = bool(numbers)
            return
        self.rows.add(row)
        self._numbers.append(set(numbers.values()))
        self._follows_figures = False
        for column, cell in enumerate(cells):
            if cell.text:
                self.lowest[column] = cell.text
                self._names[column] = f"{self._names.get(column, '')} {cell.text}"

    def _is_header(self, name: str, filled: list[int], numbers: dict[int, str]) -> bool:
        """Return whether a row with no certain figure is a header: one that repeats, is nameless or is needed."""
        is_named_value = bool(name) and len(filled) == 1 and bool(numbers)
        if is_named_value and self.width > self.name_column + 2:  # Such as `Opening balance, 2019`.
            return False
        if len(numbers) > 1 and set(numbers.values()) in self._numbers:
            return True
        is_nameless = not name or bool(_UNITS.fullmatch(name))
        is_lone_total = len(numbers) == 1 and bool(self._with_figures)
        if is_nameless and not self._follows_figures and not is_lone_total:
            return True
        return self._lack_names([column for column in numbers or filled if column not in self._with_figures])

    def _lack_names(self, columns: list[int]) -> bool:
        names = [self._names.get(column, "") for column in columns]
        return not all(names) or len(set(names)) < len(names)


class MaskedGrid:
    """A grid as a model is shown it."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self._sample = [cells.row(row) for row in range(min(cells.height, SAMPLE))]
        filled = (column for row in self._sample for column, cell in enumerate(row) if cell.text)
        self._name_column = min(filled, default=0)
        self._headers = _Headers(self._name_column, cells.width)
        for row, sampled in enumerate(self._sample):
            self._headers.take(row, sampled)
        self._numbering = numbering_words(cell.text for row in self._sample for cell in row)

    @property
    def header_rows(self) -> set[int]:
        return self._headers.rows

    def is_filled(self, row: int, column: int) -> bool:
        """Return whether a cell holds anything, and is no hidden cell that the user has said to skip."""
        is_skipped = self.cells.source.hidden == "skip" and self.cells.is_hidden((row, column))
        return not is_skipped and bool(self.cells.text(row, column))

    def shown(self, row: int, column: int) -> Shown:
        """Return a cell with its figures hidden."""
        cell = self.cells[row, column]
        if self._is_label_number(cell, row, column):
            return Shown(cell.text, is_text=False)
        if cell.kind in ("date", "unclear date"):
            return Shown(cell.text, is_text=cell.value is None)
        names_column = row in self.header_rows and may_be_name(cell.text)
        if cell.kind in ("amount", "year") and not names_column:
            return _figure(cell)
        return Shown(without_figures(cell.text, self._place(cell, row, column), self._numbering), is_text=True)

    def _place(self, cell: Cell, row: int, column: int) -> Place:
        if row in self.header_rows or self._holds_bands(column):
            return "name"
        if column == self._name_column and (column not in self._figure_columns or self._label_tests[column]):
            return "name" if self._has_other_cells(row) else "elsewhere"
        return "among figures" if column in self._figure_columns or _is_numeric(cell) else "elsewhere"

    def _has_other_cells(self, row: int) -> bool:
        return any(self.cells.text(row, column) for column in range(self._name_column + 1, self.cells.width))

    def _is_label_number(self, cell: Cell, row: int, column: int) -> bool:
        if not cell.text.isascii() or not cell.text.isdigit() or cell.mark:
            return False
        if row in self.header_rows and is_year(cell.text):
            return True
        is_label = self._label_tests[column]
        return is_label is not None and is_label(cell.text)

    def _holds_bands(self, column: int) -> bool:
        """Return whether a column is headed as one of groups, such as `18-24`, and has no figures."""
        is_headed = bool(_BAND_HEADING.fullmatch(self._headers.lowest.get(column, "")))
        return is_headed and column not in self._figure_columns

    def _body(self, column: int) -> Iterator[Cell]:
        """Yield a column's sampled cells, but for the empty ones and the headers."""
        for row, cells in enumerate(self._sample):
            if cells[column].text and row not in self.header_rows:
                yield cells[column]

    @cached_property
    def _figure_columns(self) -> set[int]:
        """Return the columns in which amounts are common. The column of names may have a few."""
        found = set()
        for column in range(self.cells.width):
            kinds = [cell.kind for cell in self._body(column) if not is_year(cell.text) or column != self._name_column]
            share = 0.5 if column == self._name_column else 0.2
            if kinds.count("amount") > share * len(kinds):
                found.add(column)
        return found

    @cached_property
    def _label_tests(self) -> list[Callable[[str], bool] | None]:
        return [self._label_test(column) for column in range(self.cells.width)]

    def _label_test(self, column: int) -> Callable[[str], bool] | None:
        """Return the test of whether a whole number is a label, in a column whose numbers all pass it, or else None."""
        numbers = [cell.text for cell in self._body(column) if cell.kind in ("amount", "year")]
        if not numbers or not all(map(_WHOLE_NUMBER.fullmatch, numbers)):
            return None
        heading = _TIME_HEADING.fullmatch(self._headers.lowest.get(column, ""))
        names_rows = column == self._name_column and bool(self._figure_columns - {column})
        if (heading or names_rows) and all(map(is_year, numbers)):
            return is_year
        values = list(map(int, numbers))
        is_part_of_year = max(values) <= _parts_in_year(heading)
        if is_part_of_year or (names_rows and _number_the_rows(values)):
            return set(numbers).__contains__
        return None
