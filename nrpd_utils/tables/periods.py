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
WEEKS_IN_MONTH = 4.345
_PART_LETTERS = {3: "Q", 6: "H"}
_YEARS_IN_SPAN = range(1, 30)
_COUNT = rf"(?:\d\d?|{'|'.join(NUMBERS)})"
_LENGTH = re.compile(
    rf"\b(?:first )?(?P<count>{_COUNT})[ -]?"
    r"(?:months?|(?P<weeks>weeks?)(?=\W+end)|m(?= ?(?:fy)?\d\d| end))(?: period)?"
    r"(?:[ ,]+(?:(?P<ending>ended|ending|to|through)|end)\b)?"
    r"|\b(?P<named>year|quarter|month|half)(?:[ -]year)?s?[ -]?(?:end(?:ed|ing)|to)\b"
)
_DATING = re.compile(
    r"\b(?:(?:for )?(?:the )?(?:fiscal |financial |calendar |full[ -])?(?:years?|periods?|weeks?)(?: end(?:ed|ing))?"
    r"|5[23][ -]weeks?|fiscal|fy|as (?:of|at)|ended|ending(?=\W*$))\b"
)
_LINK = re.compile(r"[ ,.:(-]*(?:(?:of|on|in|the) +)*")  # What may stand between a length and its period.
_THROUGH = re.compile(r" ?(?:[-\u2013]|to) ?")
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
        """Return the number of the month before its first."""
        return self.end - max(self.months, 1)

    @property
    def span(self) -> tuple[int, int]:
        """Return its end and its length, which place it in time whatever day was printed."""
        return self.end, self.months

    @property
    def printed_year(self) -> int | None:
        """Return the year of its printed date. For a year of 53 weeks that can be the one after `year`."""
        return self.date[0] if self.date else None

    @property
    def is_year(self) -> bool:
        """Return whether it is a year by name, such as `2023` or `FY23`, whichever month that may end in."""
        return self.months == 12 and self.month == 12 and not self.date

    def has_date_of(self, other: "Period") -> bool:
        """Return whether both were printed with a last day, and with the same one."""
        return bool(self.date) and self.date == other.date

    def holds(self, other: "Period") -> bool:
        """Return whether the other lies inside it. A single date holds only itself."""
        is_inside = self.start <= other.start and other.end <= self.end
        return is_inside and (self.months > 0 or self.date == other.date)

    def covers(self, other: "Period") -> bool:
        """Return whether it holds the other, or the other is a financial year that ends in one of its years."""
        if self.holds(other):
            return True
        is_calendar_years = self.month == 12 and self.months >= 12
        ends_inside = other.end > self.start and other.end <= self.end
        return is_calendar_years and other.months == 12 and ends_inside

    def earlier(self, months: int) -> "Period":
        """Return the period of the same length that ends so many months before. A date gives a month."""
        return Period(self.end - months, self.months or 1)

    def in_year(self, year: int) -> "Period":
        """Return the same part of another year."""
        end = 12 * year + self.month
        if not self.date:
            return Period(end, self.months)
        _, month, day = self.date
        return Period(end, self.months, date=(year, month, day))

    def through(self, last: "Period") -> "Period":
        """Return the period from its start to the end of `last`."""
        return Period(last.end, last.end - self.start)

    def __str__(self) -> str:
        if self.date:
            return self._by_date(*self.date)
        year = self.year or ""
        if self.month == 12 and self.months % 12 == 0:
            first_year = self.year - self.months // 12 + 1
            return f"{year}" if self.months == 12 else f"{first_year}-{year}"
        if self.months in _PART_LETTERS and self.month % self.months == 0:
            return f"{_PART_LETTERS[self.months]}{self.month // self.months} {year}".strip()
        last_month = f"{_month_name(self.month)} {year}".strip()
        return last_month if self.months == 1 else f"{self.months} months to {last_month}"

    def _by_date(self, year: int, month: int, day: int) -> str:
        """Return its name by its last day, such as `9 months to 30 September 2023`."""
        last_day = f"{day} {_month_name(month)} {year or ''}".strip()
        return f"{self.months} months to {last_day}" if self.months > 1 else last_day


def count_of(word: str) -> int:
    """Return the number that digits or a word such as `nine` stand for."""
    return int(word) if word.isdigit() else NUMBERS.index(word) + 1


def _month_name(month: int) -> str:
    return spelt.MONTHS[month - 1].title()


def _months(length: re.Match[str]) -> int:
    """Return the months that a match of `_LENGTH` stands for."""
    if length["named"]:
        return LENGTHS[length["named"]]
    count = count_of(length["count"])
    return round(count / WEEKS_IN_MONTH) if length["weeks"] else count


def stated_length(text: str) -> int:
    """Return the months that words such as `Three months ended` give, or 0 unless a text gives just one length."""
    lengths = {_months(found) for found in _LENGTH.finditer(text.lower())}
    return lengths.pop() if len(lengths) == 1 else 0


def periods_in(text: str, day_first: bool = False) -> list[tuple[Period, int, int]]:
    """Return the periods in a lower-case text, each with where it starts and stops."""
    found = []
    last_stop = 0
    for named, start, stop in spelt.mentions(_with_known_prefixes(text), day_first):
        _, last_month, _ = named.end
        period = Period(
            end=12 * named.year + last_month,
            months=LENGTHS.get(named.grain, 0),
            date=named.end if named.day else (),
        )
        length = _length_before(text, last_stop, start)
        if length and (lengthened := _with_length(period, length)):
            found.append((lengthened, length.start(), stop))
        else:
            found.append((period, start, stop))
        last_stop = stop
    return found


def _length_before(text: str, search_from: int, start: int) -> re.Match[str] | None:
    """Return the words such as `three months ended` that stand just before the period at `start`."""
    for length in _LENGTH.finditer(text, search_from):
        if length.end() <= start and _LINK.fullmatch(text[length.end() : start]):
            return length
    return None


def _with_length(period: Period, length: re.Match[str]) -> Period | None:
    """Return the period that a length and the period after it make, or None if they make none."""
    months = _months(length)
    if period.months in (0, 1):  # `Three months ended June 2023`
        return period._replace(months=months)
    if period.is_year and length["count"] and not length["ending"]:  # `First nine months of 2023`
        return Period(end=period.start + months, months=months)
    return None


def _with_known_prefixes(text: str) -> str:
    """Return a text with `f19` and `yr2019` in spellings of the same length that `core.periods` knows."""
    text = re.sub(r"\bf(?=\d\d\b)", "'", text)
    return re.sub(r"\byr(?=\d{4})", "fy", text)


def overlap(periods: Iterable[Period]) -> bool:
    """Return whether one period begins inside another and ends after it, as `2003-2010` does beside `2000-2005`."""
    for earlier, later in pairwise(sorted(periods)):
        begins_inside = later.start > earlier.start and later.start < earlier.end
        if begins_inside and later.end > earlier.end:
            return True
    return False


def span_lengths(labels: Iterable[str]) -> set[int]:
    """Return how many years labels such as `2011-12` run over, or nothing if they could all be months."""
    pairs = {(int(first), int(last)) for label in labels for first, last in _SHORT_SPAN.findall(label)}
    gaps = {(last - first) % 100 for first, last in pairs}
    are_successive_years = len(pairs) > 1 and gaps == {1}
    cannot_be_months = any(last > 12 for _, last in pairs)
    if not are_successive_years and not cannot_be_months:
        return set()
    return gaps if all(gap in _YEARS_IN_SPAN for gap in gaps) else set()


def spans_in_full(text: str, lengths: set[int]) -> str:
    """Return a text with `2008-15` as `2008-2015`. Given a table's `span_lengths`, `2011-12` becomes `FY2012` too."""

    def short_in_full(span: re.Match[str]) -> str:
        first, last = map(int, span.groups())
        gap = (last - first) % 100
        is_plainly_years = gap > 1 and last > 12
        if gap not in _YEARS_IN_SPAN or not (lengths or is_plainly_years):
            return span[0]
        return f"FY{first + 1}" if gap == 1 else f"{first}-{first + gap}"

    def as_financial_year(span: re.Match[str]) -> str:
        first, last = span.groups()
        return f"FY{last}" if int(last) == int(first) + 1 else span[0]

    if lengths == {1}:  # Beside financial years, `2011-2012` is one of them.
        text = _FULL_SPAN.sub(as_financial_year, text)
    return _SHORT_SPAN.sub(short_in_full, text)


def merged(periods: Iterable[Period | None]) -> Period | None:
    """Return the one period that parts such as `2023` and `Q1` make, wherever they stand."""
    parts = list(filter(None, periods))
    if len(parts) < 2:
        return parts[0] if parts else None
    finest = _finest(parts)
    if finest.year:
        return finest
    last_year = next((period.year for period in reversed(parts) if period.year), 0)
    return finest.in_year(last_year)


def _finest(parts: list[Period]) -> Period:
    """Return the first named quarter, or else the last part that is no whole year, or else the last part."""
    finer = [period for period in parts if not period.is_year] or parts
    quarters = (period for period in finer if period.months == 3 and not period.date)
    return next(quarters, finer[-1])


@lru_cache(maxsize=50_000)
def split_period(header: str, day_first: bool = False) -> tuple[Period | None, str]:
    """Return a header's period, and the header without it."""
    text = header.lower().replace("_", " ")
    if len(text) != len(header):  # Places in the one would not be places in the other.
        return None, header
    found = periods_in(text, day_first)
    period = merged(period for period, _, _ in found)
    if period is None:
        return None, header
    spans = [(start, stop) for _, start, stop in found]
    if _is_range_of_years(text, found):
        (first, start, _), (last, _, stop) = found
        spans = [(start, stop)]
        if first < last:
            period = first.through(last)
    elif length := stated_length(text):
        period = _of_length(period, length)
    for pattern in (_LENGTH, _DATING):
        spans += [match.span() for match in pattern.finditer(text)]
    return period, _without_spans(header, spans)


def _is_range_of_years(text: str, found: list[tuple[Period, int, int]]) -> bool:
    """Return whether a text's periods are two years with a dash or `to` between them."""
    if len(found) != 2:
        return False
    (first, _, first_stop), (last, last_start, _) = found
    return first.is_year and last.is_year and bool(_THROUGH.fullmatch(text[first_stop:last_start]))


def _of_length(period: Period, months: int) -> Period:
    """Return the first months of a year, or the months that end with any other period."""
    if period.is_year and months < 12:
        return Period(end=period.start + months, months=months)
    return period._replace(months=months)


def _without_spans(header: str, spans: list[tuple[int, int]]) -> str:
    """Return a header without these stretches, and without the brackets, footnote marks and commas that they leave."""
    for start, stop in spans:
        header = header[:start] + " " * (stop - start) + header[stop:]
    rest = re.sub(r"[(\[]\W*[)\]]|(?<!\()\b\d\)", "", header)
    return " ".join(rest.split()).strip(" ,.:;-_/")


def with_lengths(periods: Sequence[Period], stated: int) -> dict[Period, Period]:
    """Return the period that each date of a series closes or opens. A period that is left out stays as it is.

    The length is the one that is `stated`, in months, or if that is 0 the one that the dates are spaced by.
    """
    lengthened = _lengthened_dates(periods, stated)
    months = [period for period in periods if period.months == 1]
    if stated > 1 and _are_quarters_apart(months):
        lengthened |= {period: period._replace(months=stated) for period in months}
    return lengthened


def _lengthened_dates(periods: Sequence[Period], stated: int) -> dict[Period, Period]:
    """Return `with_lengths` for the periods that were printed with a day."""
    days = _calendar_days(periods)
    gap = min(((later - earlier).days for earlier, later in pairwise(days)), default=0)
    spacing = _months_in(gap)
    are_first_days = not stated and _open_their_periods(days, spacing)
    # Years of 52 or 53 weeks end on one weekday, which can fall just after the month that they belong to.
    is_in_weeks = (gap > 80 or stated > 1) and _share_weekday(days)
    lengthened = {}
    for period in periods:
        if not period.date:
            continue
        _, _, day = period.date
        end = period.end
        if are_first_days:
            end += spacing - 1
        elif is_in_weeks and day <= 6:
            end -= 1
        lengthened[period] = Period(end, months=period.months or stated or spacing, date=period.date)
    return lengthened


def _calendar_days(periods: Sequence[Period]) -> list[datetime.date]:
    """Return the periods' distinct printed days, in order."""
    days = set()
    for period in periods:
        if period.date:
            with suppress(ValueError):  # It has no year, or is the 31st of a short month.
                days.add(datetime.date(*period.date))
    return sorted(days)


def _months_in(days: int) -> int:
    """Return the months of the month, quarter, half or year that has about so many days, or 0."""
    return next((months for months in (1, 3, 6, 12) if abs(days - 30.4 * months) < 3 + 2 * months), 0)


def _open_their_periods(days: list[datetime.date], spacing: int) -> bool:
    """Return whether days such as 1 January and 1 April stand for the quarters or halves that they begin."""
    return spacing in (3, 6) and all(day.day == 1 for day in days)


def _share_weekday(days: list[datetime.date]) -> bool:
    return len({day.weekday() for day in days}) == 1


def _are_quarters_apart(months: list[Period]) -> bool:
    """Return whether there are several months, with a whole number of quarters between any two."""
    ends = sorted({month.end for month in months})
    return len(ends) > 1 and all((later - earlier) % 3 == 0 for earlier, later in pairwise(ends))
