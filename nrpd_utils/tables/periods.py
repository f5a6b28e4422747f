"""Periods with a length: a quarter, nine months to September, a 53-week year, a single date."""

import datetime
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from nrpd_utils.core import periods as spelt

NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()
LENGTHS = {"year": 12, "half": 6, "quarter": 3, "month": 1}
_COUNT = rf"(?:\d\d?|{'|'.join(NUMBERS)})"
_LENGTH = re.compile(
    rf"\b(?:first )?(?P<count>{_COUNT})[ -]?(?P<unit>months?|weeks?(?=\W+end)|m(?= ?(?:fy)?\d\d| end))(?: period)?"
    r"(?:[ ,]+(?:end(?:ed|ing)?|to|through)\b)?"
    r"|\b(?P<named>year|quarter|month|half)(?:[ -]year)?s?[ -]?(?:end(?:ed|ing)|to)\b"
)
_DATING = re.compile(
    r"\b(?:(?:for )?(?:the )?(?:fiscal |financial |calendar |full[ -])?(?:years?|periods?|weeks?)(?: end(?:ed|ing))?"
    r"|5[23][ -]weeks?|fiscal|fy|as (?:of|at)|ended|ending(?=\W*$))\b"
)
_SHORT_SPAN = re.compile(r"(?<![\w/.-])(?:fy ?)?((?:19|20)\d\d)[-/\u2013](\d\d)(?![\d%]|[-/.]\d)", re.I)
_FULL_SPAN = re.compile(r"\b(\d{4})[-\u2013](\d{4})\b")


class Period(NamedTuple):
    """`months` months that end with month number `end`, counted from the year 0. A single date has no months.

    A period that states no year lies in the year 0. `date` is the last day as printed, if one was.
    """

    end: int
    months: int
    date: tuple[int, int, int] | tuple[()] = ()

    @classmethod
    def of_year(cls, year: int) -> "Period":
        return cls(12 * year + 12, 12)

    @property
    def year(self) -> int:
        return (self.end - 1) // 12

    @property
    def month(self) -> int:
        return (self.end - 1) % 12 + 1

    @property
    def start(self) -> int:
        """The number of the month before its first."""
        return self.end - max(self.months, 1)

    @property
    def is_year(self) -> bool:
        """Whether it is a year by name, such as `2023` or `FY23`, whichever month that may end in."""
        return self.months == self.month == 12 and not self.date

    def holds(self, other: "Period") -> bool:
        return self.start <= other.start and other.end <= self.end and (self.months > 0 or self.date == other.date)

    def covers(self, other: "Period") -> bool:
        """Whether it holds the other, or is the years by which a financial year is known."""
        return self.holds(other) or (
            self.month == 12 == other.months <= self.months and self.start < other.end <= self.end
        )

    def earlier(self, months: int) -> "Period":
        return Period(self.end - months, self.months or 1)

    def in_year(self, year: int) -> "Period":
        return Period(12 * year + self.month, self.months, (year, *self.date[1:]) if self.date else ())

    def through(self, last: "Period") -> "Period":
        return Period(last.end, last.end - self.start)

    def __str__(self) -> str:
        month, year = spelt.MONTHS[self.month - 1].title(), self.year or ""
        if self.date:
            day = f"{self.date[2]} {spelt.MONTHS[self.date[1] - 1].title()} {self.date[0] or ''}".strip()
            return f"{self.months} months to {day}" if self.months > 1 else day
        if self.month == 12 and self.months % 12 == 0:
            return f"{year}" if self.months == 12 else f"{self.year - self.months // 12 + 1}-{year}"
        if self.months in (3, 6) and self.month % self.months == 0:
            return f"{'Q' if self.months == 3 else 'H'}{self.month // self.months} {year}".strip()
        return (f"{month} {year}" if self.months == 1 else f"{self.months} months to {month} {year}").strip()


def count_of(word: str) -> int:
    return int(word) if word.isdigit() else NUMBERS.index(word) + 1


def _months(length: re.Match[str]) -> int:
    if length["named"]:
        return LENGTHS[length["named"]]
    return round(count_of(length["count"]) / (4.345 if length["unit"].startswith("w") else 1))


def stated_length(text: str) -> int:
    """The months that words such as `Three months ended` give, or 0."""
    lengths = {_months(found) for found in _LENGTH.finditer(text.lower())}
    return lengths.pop() if len(lengths) == 1 else 0


def periods_in(text: str, day_first: bool = False) -> list[tuple[Period, int, int]]:
    """The periods in a lower-case text, each with where it starts and stops."""
    found: list[tuple[Period, int, int]] = []
    for named, start, stop in spelt.mentions(re.sub(r"\bf(?=\d\d\b)|\byr(?=\d{4})", _as_year, text), day_first):
        period = Period(12 * named.year + named.end[1], LENGTHS.get(named.grain, 0), named.end if named.day else ())
        before = found[-1][2] if found else 0
        length = next(
            (m for m in _LENGTH.finditer(text, before) if m.end() <= start and _is_beside(text[m.end() : start])), None
        )
        if length and period.months in (0, 1):
            period, start = period._replace(months=_months(length)), length.start()
        elif length and period.is_year and length["count"] and not length[0].endswith(("ed", "ing", "to", "through")):
            period, start = Period(period.start + _months(length), _months(length)), length.start()
        found.append((period, start, stop))
    return found


def _as_year(prefix: re.Match[str]) -> str:
    """`F19` and `YR2019` in spellings of the same length that `core.periods` knows."""
    return "'" if prefix[0] == "f" else "fy"


def _is_beside(between: str) -> bool:
    return re.fullmatch(r"[ ,.:(-]*(?:(?:of|on|in|the) +)*", between) is not None


def overlap(periods: Iterable[Period]) -> bool:
    """Whether one begins inside another and ends after it, as `2005-2010` does beside `2000-2005`."""
    return any(a.start < b.start < a.end < b.end for a, b in pairwise(sorted(periods)))


def span_lengths(labels: Iterable[str]) -> set[int]:
    """The years that labels such as `2011-12` run over. Empty if they could all be months, which `2012-13` cannot."""
    pairs = {(int(first), int(last)) for label in labels for first, last in _SHORT_SPAN.findall(label)}
    gaps = {(last - first) % 100 for first, last in pairs}
    are_years = (len(pairs) > 1 and gaps == {1}) or any(last > 12 for _, last in pairs)
    return gaps if are_years and 0 < min(gaps) <= max(gaps) < 30 else set()


def spans_in_full(text: str, lengths: set[int]) -> str:
    """`2008-15` as `2008-2015`. Given a table's `span_lengths`, also `2011-12` as `FY2012`, and not as a month."""

    def in_full(span: re.Match[str]) -> str:
        first, gap = int(span[1]), (int(span[2]) - int(span[1])) % 100
        if not (0 < gap < 30 and (lengths or (gap > 1 and int(span[2]) > 12))):
            return span[0]
        return f"FY{first + 1}" if gap == 1 else f"{first}-{first + gap}"

    if lengths == {1}:  # Beside financial years, `2011-2012` is one of them.
        text = _FULL_SPAN.sub(lambda span: f"FY{span[2]}" if int(span[2]) == int(span[1]) + 1 else span[0], text)
    return _SHORT_SPAN.sub(in_full, text)


def merged(periods: Iterable[Period | None]) -> Period | None:
    """The one period that parts such as `2023` and `Q1` make, wherever they stand."""
    parts = [period for period in periods if period]
    if len(parts) < 2:
        return parts[0] if parts else None
    year = next((period.year for period in reversed(parts) if period.year), 0)
    finer = [period for period in parts if not period.is_year] or parts
    best = next((period for period in finer if period.months == 3 and not period.date), finer[-1])
    return best if best.year else best.in_year(year)


@lru_cache(maxsize=50_000)
def split_period(header: str, day_first: bool = False) -> tuple[Period | None, str]:
    """A header's period, and the header without it."""
    text = header.lower().replace("_", " ")
    if len(text) != len(header) or not (found := periods_in(text, day_first)):
        return None, header
    period = merged(period for period, _, _ in found)
    assert period
    (first, _, stop), (last, start, _) = found[0], found[-1]
    if len(found) == 2 and first.is_year and last.is_year and re.fullmatch(r" ?(?:[-\u2013]|to) ?", text[stop:start]):
        period, found = first.through(last) if first < last else period, [(period, found[0][1], found[1][2])]
    elif length := stated_length(text):
        is_part = period.is_year and length < 12
        period = Period(period.start + length, length) if is_part else period._replace(months=length)
    spans = [(start, stop) for _, start, stop in found]
    for start, stop in (*spans, *(m.span() for pattern in (_LENGTH, _DATING) for m in pattern.finditer(text))):
        header = header[:start] + " " * (stop - start) + header[stop:]
    rest = re.sub(r"[(\[]\W*[)\]]|(?<!\()\b\d\)", "", header)
    return period, " ".join(rest.split()).strip(" ,.:;-_/")


def with_lengths(periods: Sequence[Period], stated: int) -> dict[Period, Period]:
    """The period that each bare date of a series closes or opens, told from their spacing unless it is `stated`."""
    days = {}
    for period in periods:
        with suppress(ValueError):  # It has no year, or is the 31st of a short month.
            days[period] = datetime.date(*period.date) if period.date else None
    dates = sorted({day for day in days.values() if day})
    gap = min(((b - a).days for a, b in pairwise(dates)), default=0)
    spacing = next((months for months in (1, 3, 6, 12) if abs(gap - 30.4 * months) < 3 + 2 * months), 0)
    opens = spacing in (3, 6) and not stated and all(day.day == 1 for day in dates)
    # Years of 52 or 53 weeks end on one weekday, which can fall just after the month that they belong to.
    in_weeks = (gap > 80 or stated > 1) and len({day.weekday() for day in dates}) == 1 and not opens
    lengths = {}
    for period in periods:
        if period.date:
            shift = spacing - 1 if opens else -1 if in_weeks and period.date[2] <= 6 else 0
            lengths[period] = Period(period.end + shift, period.months or stated or spacing, period.date)
    month_ends = sorted({period.end for period in periods if period.months == 1})
    if len(month_ends) > 1 and stated > 1 and all((b - a) % 3 == 0 for a, b in pairwise(month_ends)):
        lengths |= {period: period._replace(months=stated) for period in periods if period.months == 1}
    return lengths
