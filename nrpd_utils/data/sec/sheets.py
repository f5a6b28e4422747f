"""Delimited text as vendors export it and spreadsheets save it again: its cells, numbers and dates."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import islice
from pathlib import Path

from nrpd_utils.core.delimited import decode, split_lines
from nrpd_utils.core.errors import DataError
from nrpd_utils.core.files import read_bytes
from nrpd_utils.core.periods import MONTHS

HEADER_SEARCH_LINES = 20
BLANKS = {"", "-", "--", "null", "none", "nan", "na", "n/a", "#n/a"}

_TIME = r"(?:[ T]\d{1,2}:\d\d.*)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.](\d\d?)[-/.](\d\d?){_TIME}|(\d{{4}})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}){_TIME}")
_MONTH_FIRST = re.compile(r"(?P<month>[a-z]{3,})\.? (?P<day>\d\d?),? (?P<year>\d{4})")
_DAY_FIRST = re.compile(r"(?P<day>\d\d?)[ -](?P<month>[a-z]{3,})[ -](?P<year>\d{4})")
_DECIMAL_POINT = re.compile(r"[-+]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?([eE][-+]?\d+)?")
_SWAP_MARKS = str.maketrans(",.", ".,")
_DECORATION = str.maketrans({"\u2212": "-", "$": None, " ": None, "'": None, "\xa0": None, "\u202f": None})


@dataclass(frozen=True)
class Sheet:
    path: Path
    delimiter: str
    header: list[str]
    rows: list[list[str]]  # Each as wide as the header.


def key(name: str) -> str:
    """Return a header without its case, spacing and punctuation: `<CLOSE>` and ` Close` are both `close`."""
    return re.sub(r"[^a-z0-9]", "", name.lower())


def ticker_key(ticker: str) -> str:
    """Return one spelling for `BRK.B`, `BRK-B` and Stooq's `brk-b.us`."""
    plain = unicodedata.normalize("NFKC", ticker).strip(". ").upper()
    return re.sub(r"[./]", "-", plain.removesuffix(".US"))


def read_sheet(path: Path, is_header: Callable[[list[str]], bool], expected: str) -> Sheet:
    """Return the cells under the first line that `is_header` accepts, whatever the delimiter and encoding."""
    lines, delimiter = split_lines(decode(read_bytes(path), path)[0], path)
    cleaned = ((number, [cell.strip() for cell in fields]) for number, fields in lines)
    header = next((line for _, line in islice(cleaned, HEADER_SEARCH_LINES) if is_header(line)), None)
    if header is None:
        raise DataError(f"{path} has no header with {expected}. Export it again as CSV, with its header.")
    rows = []
    for number, line in cleaned:
        if any(line[len(header) :]):
            raise DataError(
                f"{path}, line {number}, has more cells than the header. "
                f"Put quotes around values that contain {delimiter!r}."
            )
        if any(line) and line != header:
            rows.append((line + [""] * len(header))[: len(header)])
    return Sheet(path, delimiter, header, rows)


def parse_numbers(sheet: Sheet, cells: Iterable[str]) -> dict[str, float]:
    """Return the value of each distinct cell, NaN for a blank.

    All the cells together decide which the decimal mark is.
    """
    readings, failures = [], []
    texts = list(dict.fromkeys(cells))
    for swap in (False, True):
        try:
            readings.append({text: _number(text, swap) for text in texts})
        except ValueError as error:
            failures.append(error)
    if not readings:
        raise DataError(f"{sheet.path} has {failures[0]} where a number belongs. Write numbers like 1234.5.")
    if len(readings) == 2 and sheet.delimiter != ",":
        for text in texts:
            if abs(readings[0][text] - readings[1][text]) > 0:
                raise DataError(
                    f"{sheet.path} does not show which the decimal mark in {text!r} is. Save it with commas."
                )
    return readings[0]


def _number(text: str, decimal_comma: bool) -> float:
    if text.lower() in BLANKS:
        return math.nan
    plain = text.translate(_DECORATION)
    plain = plain.translate(_SWAP_MARKS) if decimal_comma else plain
    plain = f"-{plain[1:-1]}" if plain.startswith("(") and plain.endswith(")") else plain
    if _DECIMAL_POINT.fullmatch(plain):
        with suppress(ValueError):
            if math.isfinite(value := float(plain.replace(",", ""))):
                return value
    raise ValueError(repr(text))


def parse_dates(sheet: Sheet, cells: Iterable[str]) -> dict[str, date]:
    """Return the date in each distinct cell. All the cells together decide whether the month or the day is first."""
    texts = list(dict.fromkeys(cells))
    whole_readings = []
    failures = []
    for day_first in (False, True):
        dates = {text: day for text in texts if (day := read_date(text, day_first))}
        if unread := [text for text in texts if text not in dates]:
            failures.append(unread)
        else:
            whole_readings.append(dates)
    if not whole_readings:
        unread = min(failures, key=len)
        raise DataError(f"{sheet.path} has {unread[0]!r} where a date belongs. Write dates like 2024-12-31.")
    for text in texts:
        if whole_readings[0][text] != whole_readings[-1][text]:
            raise DataError(
                f"{sheet.path} does not show whether {text!r} starts with the day or the month. "
                "Write dates like 2024-12-31."
            )
    return whole_readings[0]


def read_date(text: str, day_first: bool) -> date | None:
    with suppress(ValueError):
        if found := _YEAR_FIRST.fullmatch(text):
            return date(*(int(part) for part in found.groups() if part))
        if found := _YEAR_LAST.fullmatch(text):
            one, two, year = map(int, found.groups())
            return date(year, two, one) if day_first else date(year, one, two)
        if found := _MONTH_FIRST.fullmatch(text.lower()) or _DAY_FIRST.fullmatch(text.lower()):
            for month, name in enumerate(MONTHS, 1):
                if name.startswith(found["month"]):
                    return date(int(found["year"]), month, int(found["day"]))
    return None
