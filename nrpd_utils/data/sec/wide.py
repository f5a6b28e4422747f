"""Statements in Yahoo's wide layout (names down, dates across), which reach the years before XBRL."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from itertools import chain, pairwise
from pathlib import Path

from nrpd_utils.core.errors import DataError
from nrpd_utils.core.files import read_toml_beside
from nrpd_utils.data.sec.line_items import BY_NAME, STATEMENTS
from nrpd_utils.data.sec.rows import DateRange, Row
from nrpd_utils.data.sec.sheets import Sheet, key, parse_dates, parse_numbers, read_date, read_sheet, ticker_key
from nrpd_utils.data.sec.tables import QUARTER_DAYS, YEAR_DAYS, Statement, compact, windows

WIDTHS = (5, 3, 4, 2)
ROUNDING_DAYS = 15  # Yahoo moves a period's end to the nearest month end.

# Yahoo's name for each item. A minus marks the amounts that it signs by their effect on cash, unlike filings.
YAHOO_NAMES: dict[str, str] = read_toml_beside(__file__)
_ITEMS = {key(name): item for item, name in YAHOO_NAMES.items()}


def read_wide(path: Path) -> tuple[str, Statement]:
    """Return the ticker that starts the file's name, and the file as one table without its undated `ttm` column."""
    sheet = read_sheet(path, _is_header, "two dates or more, like 12/31/2024")
    ends = _dated_columns(sheet)
    lines = _known_lines(sheet, list(ends))
    numbers = parse_numbers(sheet, chain.from_iterable(lines.values()))
    lines_in = Counter(BY_NAME[item].statement for item in lines)
    kind = max(STATEMENTS, key=lambda statement: lines_in[statement])
    frequency = _frequency(path, sorted(ends.values()))
    periods = [_period(end, kind, frequency) for end in ends.values()]

    rows = []
    for item in YAHOO_NAMES:
        if item in lines and BY_NAME[item].statement == kind:
            rows.append(_row(item, periods, [numbers[cell] for cell in lines[item]]))
    periods.sort(reverse=True)
    table = Statement(kind=kind, frequency=frequency, source="wide", accession="", rows=rows, periods=periods)
    first_word = re.split(r"[_ ]|\.(?:csv|tsv|txt)", path.name, flags=re.IGNORECASE)[0]
    return ticker_key(first_word), table


def _is_header(cells: list[str]) -> bool:
    dates = [cell for cell in cells if _is_date(cell)]
    return len(dates) >= 2


def _dated_columns(sheet: Sheet) -> dict[int, date]:
    """Return the date of each column whose header has a digit."""
    headers = {column: cell for column, cell in enumerate(sheet.header) if re.search(r"\d", cell)}
    dates = parse_dates(sheet, headers.values())
    if len(set(dates.values())) < len(headers):
        raise DataError(f"{sheet.path} has two columns for one date. Keep one of them.")
    return {column: dates[cell] for column, cell in headers.items()}


def _row(item: str, periods: list[DateRange], numbers: list[float]) -> Row:
    """Return an item's row without its blanks, signed as filings sign it."""
    sign = -1 if YAHOO_NAMES[item].startswith("-") else 1
    values = {}
    for period, number in zip(periods, numbers, strict=True):
        if not math.isnan(number):
            values[period] = sign * number + 0.0  # The addition turns -0.0 into 0.0.
    return Row(item=item, label=item, unit=BY_NAME[item].unit, values=values)


def wide_tables(whole: Statement, first_filed_end: str | None) -> Iterator[Statement]:
    """Yield tables of two to five periods, from those older than any in the company's filings."""
    limit = date.fromisoformat(first_filed_end) - timedelta(ROUNDING_DAYS) if first_filed_end else date.max
    for periods in windows([period for period in whole.periods if period.end < limit.isoformat()], WIDTHS):
        rows, columns = compact(whole.rows, periods)
        if rows:
            yield replace(whole, rows=rows, periods=columns)


def _is_date(text: str) -> bool:
    return bool(read_date(text, day_first=False) or read_date(text, day_first=True))


def _known_lines(sheet: Sheet, dated: list[int]) -> dict[str, list[str]]:
    """Return the dated cells of each row that we have an item for."""
    lines: dict[str, list[str]] = {}
    for row in sheet.rows:
        if item := next((_ITEMS[key(cell)] for cell in row if key(cell) in _ITEMS), None):
            cells = [row[position] for position in dated]
            if lines.setdefault(item, cells) != cells:
                raise DataError(f"{sheet.path} has two different rows for {item}. Keep one of them.")
    if not lines:
        raise DataError(f"{sheet.path} has no rows with Yahoo's names, such as TotalRevenue. Export it again.")
    return lines


def _frequency(path: Path, ends: list[date]) -> str:
    gaps = [(newer - older).days for older, newer in pairwise(ends)]
    if any(gap in QUARTER_DAYS for gap in gaps) and "annual" not in path.name.lower():
        return "quarterly"
    if any(gap in YEAR_DAYS for gap in gaps) and "quarterly" not in path.name.lower():
        return "annual"
    raise DataError(f"{path} has dates that are not a quarter or a year apart as its name says. Export it again.")


def _period(end: date, kind: str, frequency: str) -> DateRange:
    """Return the year or the quarter that ends on a day, or that day alone for a balance."""
    if kind == "balance":
        return DateRange(start="", end=end.isoformat())
    following = end + timedelta(days=1)
    if following.day == 1:
        months = 12 if frequency == "annual" else 3
        year, months_into_year = divmod(12 * following.year + following.month - 1 - months, 12)
        start = date(year, months_into_year + 1, 1)
    else:  # A calendar of weeks.
        start = following - timedelta(weeks=52 if frequency == "annual" else 13)
    return DateRange(start=start.isoformat(), end=end.isoformat())
