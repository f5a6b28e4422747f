"""A table's rows and its columns as two axes: what each header is, and which of them a question mentions."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from nrpd_extras.guided.frozen.names import BUT_FOR_FILLERS, SYNONYMS, Names
from nrpd_extras.guided.frozen.words import Word, content, folded, is_typo, words
from nrpd_utils.core.layout import is_amount
from nrpd_utils.core.numbers import numbers_in, spellings
from nrpd_utils.core.periods import NUMERIC_DATE, Mention, PrintedDate, mentions, period_of, without_periods
from nrpd_utils.core.table import Table
from nrpd_utils.core.words import stem

WITHOUT_NUMBERS = 0.88  # So that `revenue` is the row `total revenue` and not the heading above it.
SHORTEST_MISSPELT = 6  # Letters.
_DATING = frozenset(map(stem, "year fiscal ended ending fy period as".split()))
_TOTAL = frozenset(map(stem, "total subtotal consolidated overall grand combined sum ytd".split()))
_DERIVED = frozenset(map(stem, "percent percentage change chg growth variance var difference diff yoy cagr".split()))
_SUMMARY = frozenset(map(stem, "note notes ref average avg mean".split()))
_BEFORE_A_MONTH = re.compile(r"\b(?:in|for|of|to|from|and|between|during|since|vs|versus|than|with|through)\W+$")


def periods_asked(question: str, day_first: bool = False) -> list[Mention]:
    """Return the periods that a question mentions. `may` is a month only after a word such as `in`."""
    text = folded(question)
    found = []
    for mention in mentions(text, day_first):
        is_verb = text[mention.start : mention.stop] == "may" and not _BEFORE_A_MONTH.search(text[: mention.start])
        if not is_verb:
            found.append(mention)
    return found


class _NumericDate(NamedTuple):
    """The start of a date such as 01/02/2024, in which either number may be the month."""

    first: int
    separator: str
    second: int


class Axis:
    """The rows of a table, by number. A table's columns are the Axis of its transpose."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.places = list(range(1, len(table.rows)))
        first_is_data = any(numbers_in(without_periods(cell.lower())) or is_amount(cell) for cell in table.columns)
        rows = [0, *self.places] if first_is_data else self.places
        self.headers = {row: table.name(row) for row in rows}

    @cached_property
    def names(self) -> Names:
        return Names(self.headers)

    def holds_numbers(self, place: int) -> bool:
        """Return whether a row has a number. Row 0 must have an amount, since a year there is a header."""
        cells = self.table.rows[place][1:]
        if place == 0:
            return any(map(is_amount, cells))
        return any(map(spellings, cells))

    def find(self, name: str, guess: bool = False) -> dict[int, float]:
        """Return how well a name fits each header that it may mean. A period is found however it is spelt."""
        fits = dict(self.names.find(name, guess))
        period = period_of(name, self.day_first)
        if period and not words(without_periods(folded(name))):
            if not guess:
                fits = {place: fit for place, fit in fits.items() if fit > BUT_FOR_FILLERS}
            for place in self.within(period):
                fits[place] = max(fits.get(place, 0), BUT_FOR_FILLERS)
        return {place: fit if self.holds_numbers(place) else fit * WITHOUT_NUMBERS for place, fit in fits.items()}

    @cached_property
    def _numeric_dates(self) -> list[_NumericDate]:
        dates = []
        for header in self.headers.values():
            if match := NUMERIC_DATE.search(header):
                first, separator, second = match.group(1, 2, 3)
                dates.append(_NumericDate(int(first), separator, int(second)))
        return dates

    @cached_property
    def day_first(self) -> bool:
        return any(date.first > 12 or date.separator == "." for date in self._numeric_dates)

    @cached_property
    def dates_are_ambiguous(self) -> bool:
        """Whether nothing says which of 01/02/2024's numbers is the month."""
        month_first = any(date.second > 12 for date in self._numeric_dates)
        if self.day_first or month_first:
            return False
        return any(date.first != date.second for date in self._numeric_dates)

    @property
    def order_depends_on_dates(self) -> bool:
        """Whether the headers would sort another way if their dates were read day first."""

        def end(place: int) -> tuple[int, int, int]:
            return self.periods[place].end

        def end_if_day_first(place: int) -> tuple[int, int, int]:
            period = period_of(self.headers[place], day_first=True)
            return period.end if period else end(place)

        return sorted(self.periods, key=end) != sorted(self.periods, key=end_if_day_first)

    def _year_of_title(self) -> int:
        """Return the year that the table's corner and notes name, or 0 if they name none or several."""
        title = folded(" ; ".join((self.table.rows[0][0], *self.table.notes)))
        years = {mention.period.year for mention in mentions(title)} - {0}
        return years.pop() if len(years) == 1 else 0

    @cached_property
    def periods(self) -> dict[int, PrintedDate]:
        """The period of each header that has one. Months and quarters with no year take that of the table's title."""
        default_year = self._year_of_title()
        found = {}
        for place, header in self.headers.items():
            period = None if is_amount(header) else period_of(header, self.day_first)
            if period:
                found[place] = period._replace(year=period.year or default_year)
        return found

    def within(self, asked: PrintedDate, finest: bool = False) -> list[int]:
        """Return the headers inside a period: those of its own length if there are any, or with `finest` the others.

        If none is inside it, a day at the end of a month finds the periods that end with that month.
        """
        inside = [place for place, period in self.periods.items() if asked.holds(period)]
        if inside:
            as_long = [place for place in inside if self.periods[place].grain == asked.grain]
            shorter = [place for place in inside if self.periods[place].grain != asked.grain]
            preferred = shorter if finest else as_long
            return preferred or inside
        return self._ending_on(asked) if asked.day >= 28 else []

    def _ending_on(self, day: PrintedDate) -> list[int]:
        found = []
        for place, period in self.periods.items():
            _, last_month, _ = period.end
            if period.holds(day) and last_month == day.month:
                found.append(place)
        return found

    def around(self, year: int) -> list[int]:
        """Return the headers that mention a year at all, as `2021-2022` does."""
        if not year:
            return []
        found = []
        for place, period in self.periods.items():
            mentioned = [mention.period.year for mention in mentions(folded(self.headers[place]))]
            if year == period.year or year in mentioned:
                found.append(place)
        return found

    def _undated_words(self, place: int) -> list[Word]:
        header = self.headers[place]
        if is_amount(header) or not self.table.rows[place][0]:
            return []
        return [word for word in content(without_periods(folded(header))) if word.stem not in _DATING]

    @cached_property
    def own_words(self) -> dict[int, tuple[Word, ...]]:
        """The words of each header, without its period and without those that every header has."""
        found = {place: self._undated_words(place) for place in self.headers}
        shared: set[str] = set()
        if len(self.places) > 1:
            shared = set.intersection(*({word.stem for word in found[place]} for place in self.places))
        return {place: tuple(word for word in text if word.stem not in shared) for place, text in found.items()}

    @cached_property
    def stems(self) -> dict[int, frozenset[str]]:
        """The stems of each header's own words."""
        return {place: frozenset(word.stem for word in text) for place, text in self.own_words.items()}

    def _says_only(self, place: int, allowed: frozenset[str]) -> bool:
        own = self.stems[place]
        return bool(own) and own <= allowed

    @cached_property
    def totals(self) -> list[int]:
        return [place for place in self.places if self._says_only(place, _TOTAL | {"full", "annual"})]

    @cached_property
    def derived(self) -> set[int]:
        """The headers of changes, shares and references to notes, unless the table has nothing else."""
        found = set()
        for place, own in self.stems.items():
            if own & _DERIVED or "%" in own or self._says_only(place, _SUMMARY):
                found.add(place)
        return found if len(found) < len(self.places) else set()

    @cached_property
    def plain(self) -> list[int]:
        """The headers of the amounts themselves, which are neither totals nor derived."""
        others = {*self.totals, *self.derived}
        filled = [place for place in self.places if place in self.periods or self.holds_numbers(place)]
        return [place for place in filled if place not in others] or self.places

    def hits(self, question: list[Word]) -> dict[int, dict[str, int]]:
        """Return, for each header that shares words with a question, the index in it of each shared stem."""
        first = _first_places(question)
        hits: dict[int, dict[str, int]] = {}
        for place, text in self.own_words.items():
            for word in text:
                at = first[word.stem] if word.stem in first else _place_of_typo(word, question)
                if at is not None:
                    hits.setdefault(place, {})[word.stem] = at
        return hits


def _first_places(question: list[Word]) -> dict[str, int]:
    """Return the index at which a question first has each stem, itself or as a one-word synonym."""
    first: dict[str, int] = {}
    for at, word in enumerate(question):
        first.setdefault(word.stem, at)
        for synonym in SYNONYMS.get(word.stem, ()):
            if " " not in synonym:
                first.setdefault(stem(synonym), at)
    return first


def _place_of_typo(word: Word, question: list[Word]) -> int | None:
    """Return the index at which a question first misspells a long word, or None."""
    if len(word.text) < SHORTEST_MISSPELT:
        return None
    for at, asked in enumerate(question):
        may_be_typo = asked.text[0] == word.text[0] and len(asked.text) >= SHORTEST_MISSPELT
        if may_be_typo and is_typo(asked.text, word.text):
            return at
    return None


@dataclass(frozen=True)
class Axes:
    """A table's rows and columns. If `is_flipped`, the table that was given has them the other way round."""

    rows: Axis
    columns: Axis
    is_flipped: bool = False

    @property
    def table(self) -> Table:
        return self.rows.table

    @property
    def flipped(self) -> "Axes":
        return Axes(rows=self.columns, columns=self.rows, is_flipped=not self.is_flipped)

    @property
    def periods_run_down(self) -> bool:
        return len(self.rows.periods) > len(self.rows.places) / 2 and not self.columns.periods


def axes_of(table: Table) -> Axes:
    """Return a table's axes. Tables compare equal whatever their notes, so the cache is given those too."""
    return _axes(table, table.notes)


@lru_cache(maxsize=8)
def _axes(table: Table, notes: tuple[str, ...]) -> Axes:
    columns = Axis(table.transposed())
    columns.headers.pop(0, None)  # The rows' headers are never amounts.
    return Axes(Axis(table), columns)
