"""A table's rows and its columns as two axes: what each header is, and which of them a question mentions."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache

from nrpd_extras.guided.frozen.names import (
    BUT_FOR_FILLERS,
    SYNONYMS,
    Names,
    Word,
    content,
    folded,
    is_typo,
    words,
)
from nrpd_utils.core.layout import is_amount
from nrpd_utils.core.numbers import numbers_in, spellings
from nrpd_utils.core.periods import NUMERIC_DATE, Mention, Period, mentions, period_of, without_periods
from nrpd_utils.core.table import Table
from nrpd_utils.core.words import stem

WITHOUT_NUMBERS = 0.88  # So that `revenue` is the row `total revenue` and not the heading above it.
_DATING = frozenset(map(stem, "year fiscal ended ending fy period as".split()))
_TOTAL = frozenset(map(stem, "total subtotal consolidated overall grand combined sum ytd".split()))
_DERIVED = frozenset(map(stem, "percent percentage change chg growth variance var difference diff yoy cagr".split()))
_SUMMARY = frozenset(map(stem, "note notes ref average avg mean".split()))
_BEFORE_A_MONTH = re.compile(r"\b(?:in|for|of|to|from|and|between|during|since|vs|versus|than|with|through)\W+$")


def periods_asked(question: str, day_first: bool = False) -> list[Mention]:
    text = folded(question)
    found = mentions(text, day_first)
    return [m for m in found if text[m.start : m.stop] != "may" or _BEFORE_A_MONTH.search(text[: m.start])]


class Axis:
    """The rows of a table, by number. A table's columns are the Axis of its transpose."""

    def __init__(self, table: Table) -> None:
        self.table = table
        first_is_data = any(numbers_in(without_periods(cell.lower())) or is_amount(cell) for cell in table.columns)
        self.places = list(range(1, len(table.rows)))
        self.headers = {row: table.name(row) for row in ([0, *self.places] if first_is_data else self.places)}

    @cached_property
    def names(self) -> Names:
        return Names(self.headers)

    def holds_numbers(self, place: int) -> bool:
        return any(map(spellings if place else is_amount, self.table.rows[place][1:]))

    def find(self, name: str, guess: bool = False) -> dict[int, float]:
        """As Names.find, but a period is found however it is spelt."""
        fits = dict(self.names.find(name, guess))
        if (period := period_of(name, self.day_first)) and not words(without_periods(folded(name))):
            fits = {place: value for place, value in fits.items() if value > BUT_FOR_FILLERS or guess}
            fits |= {place: max(fits.get(place, 0), BUT_FOR_FILLERS) for place in self.within(period)}
        return {place: value * (1 if self.holds_numbers(place) else WITHOUT_NUMBERS) for place, value in fits.items()}

    @cached_property
    def _numeric_dates(self) -> list[tuple[int, int, str]]:
        found = filter(None, map(NUMERIC_DATE.search, self.headers.values()))
        return [(int(date[1]), int(date[3]), date[2]) for date in found]

    @cached_property
    def day_first(self) -> bool:
        return any(a > 12 or mark == "." for a, _, mark in self._numeric_dates)

    @cached_property
    def dates_are_ambiguous(self) -> bool:
        """Whether nothing says which of 01/02/2024's numbers is the month."""
        dates = self._numeric_dates
        return not self.day_first and all(b <= 12 for _, b, _ in dates) and any(a != b for a, b, _ in dates)

    @property
    def order_depends_on_dates(self) -> bool:
        """Whether the headers would sort another way if their dates were read day first."""
        other = {
            place: period_of(self.headers[place], day_first=True) or period for place, period in self.periods.items()
        }
        return sorted(other, key=lambda p: other[p].end) != sorted(other, key=lambda p: self.periods[p].end)

    @cached_property
    def periods(self) -> dict[int, Period]:
        """The period of each header that has one. Months and quarters with no year take that of the table's title."""
        around = folded(" ; ".join((self.table.rows[0][0], *self.table.notes)))
        years = {mention.period.year for mention in mentions(around)} - {0}
        year = years.pop() if len(years) == 1 else 0
        found = {p: period_of(header, self.day_first) for p, header in self.headers.items() if not is_amount(header)}
        return {p: period._replace(year=period.year or year) for p, period in found.items() if period}

    def within(self, asked: Period, finest: bool = False) -> list[int]:
        """The headers for a period: those of its own length if there are any, unless the `finest` are wanted."""
        inside = [place for place, period in self.periods.items() if asked.holds(period)]
        alike = [place for place in inside if (self.periods[place].grain == asked.grain) != finest]
        closing = (p for p, period in self.periods.items() if period.holds(asked) and asked.day >= 28)
        return alike or inside or [place for place in closing if self.periods[place].end[1] == asked.month]

    def around(self, year: int) -> list[int]:
        """The headers that mention a year at all, as `2021-2022` does. They are only a guess at a period in it."""
        headers = ((place, mentions(folded(self.headers[place]))) for place in self.periods)
        return [
            place
            for place, found in headers
            if year and year in (self.periods[place].year, *(m.period.year for m in found))
        ]

    @cached_property
    def own_words(self) -> dict[int, tuple[Word, ...]]:
        """What tells each header from the others, besides its period."""
        texts = {p: "" if is_amount(h) else without_periods(folded(h)) for p, h in self.headers.items()}
        texts |= {p: "" for p in texts if not self.table.rows[p][0]}
        found = {p: [w for w in content(text) if w.stem not in _DATING] for p, text in texts.items()}
        counts = Counter(s for p in self.places for s in {word.stem for word in found[p]})
        shared = {s for s, count in counts.items() if count == len(self.places) > 1}
        return {p: tuple(word for word in these if word.stem not in shared) for p, these in found.items()}

    @cached_property
    def stems(self) -> dict[int, frozenset[str]]:
        return {place: frozenset(word.stem for word in these) for place, these in self.own_words.items()}

    @cached_property
    def totals(self) -> list[int]:
        return [p for p in self.places if self.stems[p] and self.stems[p] <= _TOTAL | {"full", "annual"}]

    @cached_property
    def derived(self) -> set[int]:
        """Changes, shares and references to notes, which stand among the amounts but are none."""
        found = {p for p, s in self.stems.items() if s & _DERIVED or "%" in s or (s and s <= _SUMMARY)}
        return found if len(found) < len(self.places) else set()

    @cached_property
    def plain(self) -> list[int]:
        """The headers of the amounts themselves."""
        others = {*self.totals, *self.derived}
        filled = [p for p in self.places if p in self.periods or self.holds_numbers(p)]
        return [place for place in filled if place not in others] or self.places

    def hits(self, question: list[Word]) -> dict[int, dict[str, int]]:
        """For each header with a word in the question, where in the list of words each such stem is first found."""
        first: dict[str, int] = {}
        for at, word in reversed(list(enumerate(question))):
            first |= {stem(other): at for other in SYNONYMS.get(word.stem, ()) if " " not in other} | {word.stem: at}
        long = [(at, word.text) for at, word in enumerate(question) if len(word.text) > 5]
        hits: dict[int, dict[str, int]] = {}
        for place, these in self.own_words.items():
            for word in these:
                slips = (at for at, text in long if text[0] == word.text[0] and is_typo(text, word.text))
                if (found := first.get(word.stem, next(slips, None) if len(word.text) > 5 else None)) is not None:
                    hits.setdefault(place, {})[word.stem] = found
        return hits


@dataclass(frozen=True)
class Axes:
    rows: Axis
    columns: Axis
    is_flipped: bool = False

    @property
    def table(self) -> Table:
        return self.rows.table

    @property
    def flipped(self) -> "Axes":
        return Axes(self.columns, self.rows, not self.is_flipped)

    @property
    def periods_run_down(self) -> bool:
        return len(self.rows.periods) > len(self.rows.places) / 2 and not self.columns.periods


def axes_of(table: Table) -> Axes:
    return _axes(table, table.notes)


@lru_cache(maxsize=8)
def _axes(table: Table, notes: tuple[str, ...]) -> Axes:
    columns = Axis(table.transposed())
    columns.headers.pop(0, None)  # The rows' headers are never amounts.
    return Axes(Axis(table), columns)
