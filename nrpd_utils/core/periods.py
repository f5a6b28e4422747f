"""Periods as headers and questions spell them: 2023, FY23, Q1 2023, Mar-23, 31.12.2023 and so on."""

import math
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

# Not the calendar module's, which follow the locale.
MONTHS = "january february march april may june july august september october november december".split()
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4}


class PrintedDate(NamedTuple):
    """A date, a quarter or a year as a header prints it. A part that is not stated is 0."""

    year: int = 0
    month: int = 0
    day: int = 0
    quarter: int = 0
    half: int = 0

    @property
    def grain(self) -> str:
        return next((part for part in ("day", "month", "quarter", "half") if getattr(self, part)), "year")

    @property
    def end(self) -> tuple[int, int, int]:
        """Return the year, the month and the day by which the period ends, as a key for sorting."""
        last_month = self.month or 3 * self.quarter or 6 * self.half or 12
        return self.year, last_month, self.day or 31

    def holds(self, other: "PrintedDate") -> bool:
        """Return whether the other lies inside this one, or is the same. A year that either omits is no obstacle."""
        years_differ = bool(self.year) and other.year != self.year
        if years_differ and (other.year or self.grain == "year"):
            return False
        its_quarter = other.quarter or math.ceil(other.month / 3)
        its_half = other.half or math.ceil(its_quarter / 2)
        return (
            self.month in (0, other.month)
            and self.day in (0, other.day)
            and self.quarter in (0, its_quarter)
            and self.half in (0, its_half)
        )


class Mention(NamedTuple):
    period: PrintedDate
    start: int
    stop: int


def _year(digits: str | None) -> int:
    if not digits:
        return 0
    return int(digits) if len(digits) == 4 else int(digits) + (2000 if int(digits) < 70 else 1900)


def _month(name: str) -> int:
    return [month[:3] for month in MONTHS].index(name[:3]) + 1


def _number(word: str) -> int:
    return _ORDINALS.get(word) or int(word[0])


def _day(year: str | None, month: int, day: int) -> PrintedDate | None:
    return PrintedDate(_year(year), month, day) if 1 <= month <= 12 and 1 <= day <= 31 else None


def _numeric(match: re.Match[str], day_first: bool) -> PrintedDate | None:
    """Return a date such as 01/02/2024. Dots put the day first, and a date that only one order allows is read so."""
    first, separator, second, year = match.groups()
    month_then_day = _day(year, month=int(first), day=int(second))
    day_then_month = _day(year, month=int(second), day=int(first))
    if day_first or separator == ".":
        return day_then_month or month_then_day
    return month_then_day or day_then_month


def _financial_year(match: re.Match[str], day_first: bool) -> PrintedDate | None:
    """Return the year in which a financial year such as 2022/23 ends, or None for a month such as 2023-03."""
    start_after_fy, bare_start, end = match.groups()
    are_successive = _year(end) == _year(start_after_fy or bare_start) + 1
    could_be_month = not start_after_fy and int(end) <= 12
    return PrintedDate(_year(end)) if are_successive and not could_be_month else None


_Y = r"((?:19|20)\d\d)"
_YY = r"((?:19|20)?\d\d)"
_OF_YEAR = (
    rf"(?:(?: of| in|,)?[ /-]?(?:fy|fiscal(?: year)?)? ?{_Y}|(?:(?: of| in|,)?[ -]?fy ?|[ -]?['\u2019]|[ /-]?)(\d\d))?"
)
_M = rf"({'|'.join(MONTHS)}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)(?: ?\.)?"
_D = r"([0-3]?\d)(?:st|nd|rd|th)?"
_NTH = r"(first|second|third|fourth|1st|2nd|3rd|4th)"
NUMERIC_DATE = re.compile(rf"(\d\d?)([/.-])(\d\d?)\2{_YY}")

# The first that fits at a place wins, so the longer spellings come first.
_SPELLINGS: tuple[tuple[str, Callable[[re.Match[str], bool], PrintedDate | None]], ...] = (
    (rf"{_Y}[-/.](\d\d?)[-/.](\d\d?)(?:[ t]\d\d:\d\d[\d:.z+]*)?", lambda m, _: _day(m[1], int(m[2]), int(m[3]))),
    (rf"{_Y}([01]\d)([0-3]\d)", lambda m, _: _day(m[1], int(m[2]), int(m[3]))),
    (NUMERIC_DATE.pattern, _numeric),
    (
        rf"{_D}\.?(?: of)?[ -]?{_M}(?:(?: ?,)?[ -]?{_Y}|[ -](\d\d))",
        lambda m, _: _day(m[3] or m[4], _month(m[2]), int(m[1])),
    ),
    (rf"{_M} ?{_D}(?: ?,)? ?{_Y}", lambda m, _: _day(m[3], _month(m[1]), int(m[2]))),
    (
        rf"{_M}(?:(?: of| ?,)?[ /-]?{_Y}|(?:-| ?['\u2019])(\d\d))",
        lambda m, _: PrintedDate(_year(m[2] or m[3]), _month(m[1])),
    ),
    (rf"{_Y}[ -]{_M}", lambda m, _: PrintedDate(int(m[1]), _month(m[2]))),
    (rf"(?:fy ?)?{_YY}[ /-]?q([1-4])", lambda m, _: PrintedDate(_year(m[1]), quarter=int(m[2]))),
    (rf"(?:fy ?)?{_YY}[ /-]?h([12])", lambda m, _: PrintedDate(_year(m[1]), half=int(m[2]))),
    (
        rf"(?:(?:q|quarter )([1-4])|([1-4])q|{_NTH}[ -]quarter){_OF_YEAR}",
        lambda m, _: PrintedDate(_year(m[4] or m[5]), quarter=_number(m[1] or m[2] or m[3])),
    ),
    (
        rf"(?:h([12])|([12])h(?=\d| \d)|(first|second)[ -]half){_OF_YEAR}",
        lambda m, _: PrintedDate(_year(m[4] or m[5]), half=_number(m[1] or m[2] or m[3])),
    ),
    (rf"(?:fy ?{_YY}|{_Y})[/-](\d\d)", _financial_year),
    (rf"{_Y}/{_Y}", lambda m, _: PrintedDate(int(m[2])) if int(m[2]) == int(m[1]) + 1 else None),
    (rf"{_Y}[-/m](0[1-9]|1[0-2])", lambda m, _: PrintedDate(int(m[1]), int(m[2]))),
    (rf"(0?[1-9]|1[0-2])(?:[/.-]{_Y}|/(\d\d))", lambda m, _: PrintedDate(_year(m[2] or m[3]), int(m[1]))),
    (rf"(?:fy|cy)[ '\u2019-]?{_YY}[abef]?|['\u2019](\d\d)", lambda m, _: PrintedDate(_year(m[1] or m[2]))),
    (r"2 0 \d \d", lambda m, _: PrintedDate(int(m[0][::2]))),  # As text extraction leaves some headers.
    (rf"{_Y}[abef]?", lambda m, _: PrintedDate(int(m[1]))),
    (rf"{_M} {_D}", lambda m, _: _day(None, _month(m[1]), int(m[2]))),
    (rf"{_D} {_M}", lambda m, _: _day(None, _month(m[2]), int(m[1]))),
    (rf"(?!may (?:be|have|not|i|we)\b){_M}", lambda m, _: PrintedDate(month=_month(m[1]))),
)
_COMPILED = [(re.compile(rf"(?:{pattern})(?![a-z\d%]|[.,]\d{{1,3}}\b)"), read) for pattern, read in _SPELLINGS]
_START = re.compile(
    r"(?<![\w$])(?<!\d[.,])(?=[\d'\u2019]|[qh]\d|fy|cy|quarter|first|second|third|fourth|jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)"
)


@lru_cache(maxsize=50_000)
def mentions(text: str, day_first: bool = False) -> tuple[Mention, ...]:
    """Return the periods in a lower-case text. `day_first` settles dates such as 01/02/2024."""
    found: list[Mention] = []
    for start in (place.start() for place in _START.finditer(text)):
        if found and start < found[-1].stop:
            continue
        for pattern, read in _COMPILED:
            if (match := pattern.match(text, start)) and (period := read(match, day_first)):
                found.append(Mention(period, start, match.end()))
                break
    return tuple(found)


def period_of(header: str, day_first: bool = False) -> PrintedDate | None:
    """Return the period that a header stands for, or None if it names none.

    Its parts may stand apart, as in `2023 sales Q1`. Of two years, the last counts.
    """
    periods = [mention.period for mention in mentions(header.lower(), day_first)]
    if not periods:
        return None
    dated = next((period for period in reversed(periods) if period.year), periods[-1])
    finer = next((period for period in periods if not period.year), None)
    return finer._replace(year=dated.year) if finer and dated.grain == "year" else dated


def without_periods(text: str) -> str:
    """Return a lower-case text with spaces where its periods were, so that every other word keeps its place."""
    for mention in mentions(text):
        text = text[: mention.start] + " " * (mention.stop - mention.start) + text[mention.stop :]
    return text
