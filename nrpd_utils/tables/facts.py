"""A table as facts: each number with its labels, its period, its unit and its role, whatever the layout."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from math import prod
from typing import NamedTuple

from nrpd_utils.core.layout import BLANK, Row, is_amount
from nrpd_utils.core.numbers import cell_number, is_year, operand_value
from nrpd_utils.core.periods import period_of
from nrpd_utils.core.source import rewritten
from nrpd_utils.core.table import Table
from nrpd_utils.tables.amounts import amount_in
from nrpd_utils.tables.cell_units import unit_of_cell, unit_of_title
from nrpd_utils.tables.dating import MONTHS_IN_PART, TIME_HEADING, date_style, take_periods
from nrpd_utils.tables.dimensions import (
    COLUMNS,
    ROWS,
    Dimension,
    column_dimension,
    first_labels,
    row_dimensions,
    zero_headings,
)
from nrpd_utils.tables.entries import MEASURE_LISTS, are_days, names_records, settle_roles
from nrpd_utils.tables.natures import Nature, nature_in, nature_of_subject, stands_at_a_date
from nrpd_utils.tables.negative_costs import NegativeCosts
from nrpd_utils.tables.periods import Period, merged, periods_in, spans_in_full, split_period
from nrpd_utils.tables.roles import Role, role_among, role_of
from nrpd_utils.tables.units import FRACTION, MONEY, NO_UNIT, Unit, currency_of, unit_in
from nrpd_utils.tables.words import has, has_word

# A note that is no part of the title: a date of export, a source or a footnote.
_ASIDE = re.compile(
    r"updated|release(?: date)?:|(?:export|extract|print|generat)ed(?::| on| at)"
    r"|^\W*(?:data )?sources?\b.|^\W*\w?\)|^\*|^read as",
    re.I,
)
_BAND = re.compile(r"[<>≤≥]?=? ?\d[\d.,]*%?(?: ?[-\u2013] ?\d[\d.,]*%?| ?\+)?")
_STARTS_AS_FIGURE = re.compile(r"[$€£(]|[-\d.,]+%? \(")


class Fact(NamedTuple):
    """One cell. It has a label, perhaps empty, in each of the table's dimensions. `number` is None if it has none."""

    place: tuple[int, int]
    number: str | None
    labels: tuple[str, ...]
    period: Period | None
    unit: Unit
    settled_role: Role | None = None  # In a table whose layout or figures overrule the words of some labels.

    @property
    def row(self) -> int:
        return self.place[ROWS]

    @property
    def column(self) -> int:
        return self.place[COLUMNS]

    @property
    def value(self) -> float:
        return operand_value(self.number or "0")

    @property
    def role(self) -> Role:
        return self.settled_role or role_among(map(role_of, self.labels))


class Facts:
    """The facts of a table. Each is made when it is asked for, from what its row and its column say.

    `rows` and `columns` are those that hold figures. The last of the `dimensions` is that of the column headers.
    `period_at[ROWS]` has the period of each row that has one, and `period_at[COLUMNS]` that of each column.
    """

    def __init__(self, table: Table) -> None:
        self.table = table
        shape = _shape_of(table.rows)
        self.rows = shape.figure_rows
        self.columns = shape.figure_columns
        header = table.rows[0] if shape.has_header else ("",) * len(table.rows[0])
        corner = header[:1] if shape.has_header else ()
        self.title = [text for text in (*corner, *table.notes) if not _ASIDE.search(text) and not _is_term(text)]

        headers = column_dimension({column: header[column] for column in self.columns})
        self.dimensions = [*row_dimensions(table.rows, self.rows, shape.key_columns), headers]

        style = date_style(self.dimensions)
        self.day_first = style.day_first or (table.source is not None and table.source.dates == "dmy")
        self.dates_are_unclear = style.is_unclear
        self.date_order_is_known = style.shows_order or (table.source is not None and bool(table.source.dates))
        self.span_lengths = style.span_lengths
        dating = take_periods(self.dimensions, self.title, style)
        self.period_at = dating.period_at
        self.revised = dating.revised
        self.year_end = dating.year_end
        headers.relabel({column: _without_money(label) for column, label in headers.label_at.items()})
        for dimension in self.dimensions:
            dimension.is_of_records |= names_records(dimension, headers, self.period_at)
            if dimension.is_of_records:
                settle_roles(dimension, self.dimensions, table.rows, self.period_at)
        self._has_settled_roles = any(dimension.roles for dimension in self.dimensions)

        self._units: dict[tuple[str, ...], Unit] = {}
        self._percent_columns: dict[int, bool] = {}

    def fact(self, row: int, column: int) -> Fact:
        """Return the fact in a cell."""
        place = (row, column)
        cell = self.table.rows[row][column]
        labels = tuple(dimension.label_at.get(place[dimension.axis], "") for dimension in self.dimensions)
        is_plain_integer = cell.isascii() and cell.isdigit()
        number = cell if is_plain_integer else _number_in(cell)
        period = merged((self.period_at[ROWS].get(row), self.period_at[COLUMNS].get(column)))
        is_percentage = number and number.endswith("%")
        unit = FRACTION if is_percentage else self._unit(cell, column, labels)
        role = role_among(map(Dimension.role, self.dimensions, labels)) if self._has_settled_roles else None
        return Fact(place, number, labels, period, unit, role)

    def at(self, rows: Iterable[int], columns: Sequence[int]) -> list[Fact]:
        """Return the facts where these rows and columns cross, row by row."""
        return [self.fact(row, column) for row in rows for column in columns]

    def __iter__(self) -> Iterator[Fact]:
        return (fact for fact in self.at(self.rows, self.columns) if fact.number)

    @cached_property
    def periods(self) -> list[Period]:
        """Return every period of the table, oldest first. Those with no year count only if none has one."""
        of_rows = {None, *self.period_at[ROWS].values()}
        of_columns = {None, *self.period_at[COLUMNS].values()}
        found = {period for down in of_rows for across in of_columns if (period := merged((down, across)))}
        with_year = {period for period in found if period.year}
        return sorted(with_year or found)

    def with_full_years(self, text: str) -> str:
        """Return a text with its spans of years, such as `2011-12`, written out as the table's are."""
        return spans_in_full(text, self.span_lengths)

    def in_own_periods(self, text: str) -> str:
        """Return a question or a name `with_full_years`, and with `restated` as the period that is so marked."""
        text = self.with_full_years(text)
        for word, marked in self.revised.items():
            revision = re.compile(rf"\b(?:as )?{word}\b", re.I)
            years = {period.year for period, _, _ in periods_in(text.lower(), self.day_first)}
            if any(period.year in years for period in marked):
                text = revision.sub("", text)
            elif not years and len(marked) == 1:
                text = revision.sub(str(marked[0]), text)
        return text

    @cached_property
    def title_unit(self) -> Unit:
        """Return the unit that the title states. A first column of figures has the corner as its own header."""
        return NO_UNIT if 0 in self.columns else unit_of_title(self.title)

    def _unit(self, cell: str, column: int, labels: tuple[str, ...]) -> Unit:
        """Return a cell's unit, which is worked out once for each mark and set of headers."""
        headers = (self.table.rows[0][column], *(labels[at] for at in self._unit_dimensions))
        mark = getattr(cell, "unit", "$" if "$" in cell else "")
        is_title_for_others = self.title_unit.kind == "%" and self._prints_percent_signs(column)
        title_unit = NO_UNIT if is_title_for_others else self.title_unit
        key = (*headers, mark, title_unit.kind)
        if key not in self._units:
            unit = unit_of_cell(mark, headers, title_unit)
            # Where cells are marked with several currencies, no header makes them one, and `C$` is not `$`.
            if (currency := currency_of(mark)) and len(self._currencies) > 1:
                unit = unit._replace(kind=currency)
            self._units[key] = unit
        return self._units[key]

    def _prints_percent_signs(self, column: int) -> bool:
        """Return whether a column prints the sign on its percentages, so that a bare figure in it is something else.

        A report that prints it on its first and its last line alone does not.
        """
        if column not in self._percent_columns:
            signed = len([row for row in self.rows if "%" in self.table.rows[row][column]])
            self._percent_columns[column] = signed > max(2, len(self.rows) / 2)
        return self._percent_columns[column]

    @cached_property
    def _currencies(self) -> set[str]:
        marks = {getattr(cell, "unit", "") for row in self.table.rows for cell in row}
        return set(map(currency_of, marks)) - {""}

    @cached_property
    def _unit_dimensions(self) -> list[int]:
        """Return the rows' dimensions that may state a unit, the nearest first. One of thousands of names does not."""
        return [
            at
            for at, dimension in reversed(list(enumerate(self.dimensions)))
            if dimension.axis == ROWS and len(dimension.places) < 2000 and _may_state_units(dimension)
        ]

    def measure_labels(self, fact: Fact, *, sections: bool = True) -> list[str]:
        """Return those of a fact's labels that may say what it measures, which a record's name does not."""
        labelled = zip(fact.labels, self.dimensions, strict=True)
        return [label for label, its in labelled if not its.is_of_records and (sections or not its.is_section)]

    def names_of(self, fact: Fact) -> list[str]:
        """Return a fact's labels other than those of its sections."""
        labelled = zip(fact.labels, self.dimensions, strict=True)
        return [label for label, dimension in labelled if not dimension.is_section]

    def is_repeated(self, fact: Fact) -> bool:
        """Return whether other rows have a fact's row name, so that only its section tells it from them."""
        names = next(dimension for dimension in self.dimensions if not dimension.is_section)
        return len(names.places[self.names_of(fact)[0]]) > 1

    def nature(self, fact: Fact) -> Nature:
        """Return whether a fact is a flow, which adds up over time, a balance, which stands at a date, or a rate."""
        if fact.unit.kind in ("%", "x", "°C", "°F") or "/" in fact.unit.kind:
            return "rate"
        header = fact.labels[-1]
        if self.period_at[ROWS] and header.lower() in ("high", "low"):
            return "rate"
        return nature_in(self._measure_texts(fact), self.has_income) or "flow"

    def is_nature_disputed(self, fact: Fact) -> bool:
        """Return whether one of a fact's name and the title says flow and the other balance.

        `Sales` under `Headcount` may be a measure or a department, so either may be right.
        """
        if self._is_entry(fact) or stands_at_a_date(" ".join(self.measure_labels(fact))):
            return False
        corner = self.table.rows[0][0].partition(" by ")[0]
        return {self.nature(fact), nature_of_subject(self._subject, corner)} == {"flow", "balance"}

    def _is_entry(self, fact: Fact) -> bool:
        return self.is_ledger and has_word(fact.labels[-1], "entries")

    @cached_property
    def _subject(self) -> str:
        """Return what the notes say that the table measures. A title's `accounts` are the books, and no count."""
        notes = " ".join(note for note in self.table.notes if not _is_term(note))
        return re.sub(r" by .*|\b(?i:accounts?)\b", "", notes)

    def _measure_texts(self, fact: Fact) -> tuple[str, ...]:
        """Return the texts that may say what a fact measures, the nearest first."""
        header = fact.labels[-1]
        names = " ".join(self.measure_labels(fact, sections=False))
        labels = " ".join(self.measure_labels(fact))
        if self._is_entry(fact):
            return header, names, labels
        measure, by, _ = self.table.rows[0][0].partition(" by ")
        return header, names, labels, measure if by else "", self._subject

    def may_be_reading(self, fact: Fact) -> bool:
        """Return whether a fact is dated by a day, and nothing says that it adds up. A yield or a weight does not."""
        is_dated_by_day = fact.period is not None and bool(fact.period.date) and fact.period.months <= 1
        if not is_dated_by_day or fact.unit.is_money or self.nature(fact) != "flow":
            return False
        text = " ".join(self._measure_texts(fact))
        return not any(has_word(text, name) for name in ("flows", "costs", "counts", "entries"))

    def is_negative_cost(self, fact: Fact) -> bool:
        """Return whether a fact is a cost or an outflow that the table prints as negative."""
        return fact in self._negative_costs

    @cached_property
    def _negative_costs(self) -> NegativeCosts:
        return NegativeCosts(self)

    @cached_property
    def has_income(self) -> bool:
        """Return whether some label names an income, as in an income statement."""
        return any(has(label, "incomes") for label in first_labels(self.dimensions, 200))

    @cached_property
    def names_its_measure(self) -> bool:
        """Return whether a title or a label says what the figures are of."""
        has_title = any(not _ASIDE.search(note) for note in self.table.notes)
        is_one_column = len(self.columns) == 1 and not self.period_at[COLUMNS]
        if has_title or is_one_column:
            return True
        corner = self.table.rows[0][0]
        return any(map(_names_measure, [corner, *first_labels(self.dimensions, 200)]))

    @cached_property
    def is_ledger(self) -> bool:
        """Return whether the rows are entries, such as sales, and not a figure for each key in each period."""
        period_count = len(set(self.period_at[ROWS].values()))
        return are_days(self.period_at[ROWS]) or (period_count > 1 and self._is_sparse(period_count))

    @cached_property
    def has_running_balances(self) -> bool:
        """Return whether a balance in a row is that after an entry, and not one of a set that each day has."""
        if not are_days(self.period_at[ROWS]):
            return False
        day_count = len(set(self.period_at[ROWS].values()))
        return len(self.rows) < self._key_count * day_count

    @cached_property
    def _key_count(self) -> int:
        """Return how many different sets of labels the first rows have."""
        of_rows = [dimension for dimension in self.dimensions if dimension.axis == ROWS and not dimension.is_time]
        return len({tuple(dimension.label_at[row] for dimension in of_rows) for row in self.rows[:5000]})

    def _is_sparse(self, period_count: int) -> bool:
        """Return whether periods recur down the rows, and yet many pairs of a key and a period have no row."""
        of_rows = [dimension for dimension in self.dimensions if dimension.axis == ROWS and not dimension.is_time]
        possible_keys = prod(len(dimension.places) for dimension in of_rows if not dimension.is_section)
        if possible_keys <= 1 or period_count >= len(self.rows):
            return False
        return len(self.rows) < 0.75 * self._key_count * period_count


def _number_in(cell: str) -> str | None:
    """Return a cell's number as an operand that knows the cell's position, so that a formula can give its address."""
    number = cell_number(cell)
    return number and rewritten(cell, number)


def facts_of(table: Table) -> Facts:
    """Return the facts of a table that has one header row, as `read_table` and `Table.tidied` give it."""
    return _facts(table, table.notes, id(table))


@lru_cache(maxsize=4)
def _facts(table: Table, notes: tuple[str, ...], identity: int) -> Facts:
    """Return a table's facts. The other arguments key the cache: equal tables can differ in notes and cells' units."""
    return Facts(table)


class _Shape(NamedTuple):
    """Where a table has its figures."""

    has_header: bool
    figure_rows: list[int]
    figure_columns: list[int]
    key_columns: list[int]  # The columns of names or periods, other than the first.


def _shape_of(rows: Sequence[Row]) -> _Shape:
    """Return which rows and columns hold figures, and which other columns hold keys."""
    header, *body = rows
    sample = body[:: len(body) // 200 + 1]
    key_columns, figure_columns = _keys_and_figures(header, sample)
    # FinQA often has figures, and no header, in its first row.
    starts_with_amounts = all(is_amount(header[column]) for column in figure_columns)
    has_header = not starts_with_amounts or _counts_up(header[1:])
    first_row = 1 if has_header else 0
    headings = zero_headings(rows) if len(rows) < 5000 else set()
    figure_rows = [row for row in range(first_row, len(rows)) if any(rows[row][1:]) and row not in headings]
    if has_header and _names_are_figures(header[0], sample):
        figure_columns.insert(0, 0)
    return _Shape(has_header, figure_rows, figure_columns, key_columns)


def _keys_and_figures(header: Row, sample: Sequence[Row]) -> tuple[list[int], list[int]]:
    """Return the columns after the first that hold keys, and those that hold figures. They cannot all hold keys."""
    keys, figures = [], []
    for column in range(1, len(header)):
        if is_key(header[column], [row[column] for row in sample]):
            keys.append(column)
        else:
            figures.append(column)
    return (keys, figures) if figures else ([], keys)


def is_key(heading: str, cells: Sequence[str]) -> bool:
    """Return whether a column holds names or periods, and not figures."""
    filled = [cell for cell in cells if not BLANK.fullmatch(cell) and cell != ":"]
    period, _ = split_period(heading)
    if not filled or period:
        return False
    return _is_headed_as_key(heading, filled) or len(list(filter(_is_name, filled))) > 0.7 * len(filled)


def _is_headed_as_key(heading: str, cells: list[str]) -> bool:
    """Return whether a heading says that its cells are years, parts of a year or units."""
    if TIME_HEADING.search(heading) and all(map(is_year, cells)):
        return True
    if heading.lower() in ("unit", "units"):
        amounts = list(filter(is_amount, cells))
        return len(amounts) < len(cells) / 2
    return heading.lower() in MONTHS_IN_PART


def _is_name(cell: str) -> bool:
    return cell_number(cell) is None and not _STARTS_AS_FIGURE.match(cell)


def _names_are_figures(heading: str, sample: Sequence[Row]) -> bool:
    """Return whether the first column is one such as a temperature, which names its row and is a figure too."""
    if not heading or heading.lower() in MONTHS_IN_PART:
        return False
    return all(is_amount(row[0]) for row in sample)


def _counts_up(cells: Sequence[str]) -> bool:
    """Return whether cells are whole numbers that rise from a small one, as the headers `1`, `2` and `3` do."""
    if len(cells) < 2 or not all(map(str.isdigit, cells)):
        return False
    return sorted(set(cells), key=int) == list(cells) and len(cells[0]) < 3


def _without_money(label: str) -> str:
    """Return a header's label, or nothing if it is only a unit such as `€m`. A band such as `18-34` is a label."""
    other_words = re.sub(r"\bin\b|\bof\b|\W|\d", "", MONEY.sub("", label.lower()))
    return label if other_words or _BAND.fullmatch(label) else ""


def _is_term(note: str) -> bool:
    """Return whether a note is one such as `Annual rate: 7.2%`, which gives a figure and not the table's subject."""
    _, colon, value = note.partition(": ")
    return bool(colon) and amount_in(value) is not None and not period_of(value)


def _may_state_units(dimension: Dimension) -> bool:
    """Return whether labels may state their rows' units. Records' names do only if most do, unlike `Rice 5 kg`."""
    if not dimension.is_of_records:
        return True
    labels = list(first_labels([dimension], 200))
    return len(list(filter(unit_in, labels))) >= len(labels) / 2


def _names_measure(text: str) -> bool:
    return bool(unit_in(text)) or any(has_word(text, name) for name in MEASURE_LISTS)
