"""Share prices as Yahoo, Stooq and Nasdaq export them, or as ticker, date and close.

Vendors adjust closes for later splits and filings are not adjusted, so prices stay in tables of their own.
"""

import calendar
import math
import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path

from nrpd_utils.core.errors import DataError
from nrpd_utils.data.sec.line_items import PER_SHARE
from nrpd_utils.data.sec.rows import DateRange, Row
from nrpd_utils.data.sec.sheets import Sheet, key, parse_dates, parse_numbers, read_sheet, ticker_key
from nrpd_utils.data.sec.tables import Statement, windows

Closes = dict[date, float]

CLOSE_COLUMNS = ("close", "closelast", "adjclose")
WIDTHS = (5, 3, 6, 4)
LAST_TRADE_DAYS = 7  # A close older than this is not the close of the period.
# Each row's label, and how its value follows from a period's closes.
ITEMS: dict[str, tuple[str, Callable[[list[float]], float]]] = {
    "closing price": ("Share Price, Last Close of the Period", lambda closes: closes[-1]),
    "high price": ("Share Price, Highest Close of the Period", max),
    "low price": ("Share Price, Lowest Close of the Period", min),
    "average price": ("Share Price, Average Close of the Period", statistics.fmean),
}
_NOT_TICKERS = {"yahoo", "stooq", "nasdaq", "historicaldata", "historicalquotes", "prices", "daily"}
_TICKER = re.compile(r"[A-Z0-9^][A-Z0-9&=:_-]*")


def read_prices(path: Path) -> dict[str, Closes]:
    """Return each ticker's closes, oldest first. Days without a positive close are left out."""
    sheet = read_sheet(path, _is_header, "a date and a close column")
    prices: dict[str, Closes] = defaultdict(dict)
    for ticker, day, price in _quotes(sheet):
        if not _TICKER.fullmatch(ticker):
            raise DataError(f"{path} has {ticker!r} where the ticker for {day} belongs. Write tickers like BRK-B.")
        if price > 0 and prices[ticker].setdefault(day, price) != price:
            raise DataError(f"{path} has two different closes for {ticker} on {day}. Keep one of them.")
    if not prices:
        raise DataError(f"{path} has a header and no prices. Export it again.")
    return {ticker: dict(sorted(prices[ticker].items())) for ticker in sorted(prices)}


def _quotes(sheet: Sheet) -> Iterator[tuple[str, date, float]]:
    """Yield the ticker, the day and the close of each row that has a close."""
    names = [key(name) for name in sheet.header]
    close_name = next(name for name in CLOSE_COLUMNS if name in names)
    if names.count(close_name) > 1:
        raise DataError(f"{sheet.path} has several close columns. Give it the columns ticker, date and close.")
    close_column = names.index(close_name)
    date_column = names.index("date")

    rows = [row for row in sheet.rows if row[close_column]]
    tickers = _tickers(sheet.path, names, rows)
    numbers = parse_numbers(sheet, (row[close_column] for row in rows))
    dates = parse_dates(sheet, (row[date_column] for row in rows))
    for ticker, row in zip(tickers, rows, strict=True):
        yield ticker, dates[row[date_column]], numbers[row[close_column]]


def _tickers(path: Path, names: list[str], rows: list[list[str]]) -> list[str]:
    """Return each row's ticker, from its own column or, without one, from the file's name."""
    for name in ("ticker", "symbol"):
        if name in names:
            column = names.index(name)
            return [ticker_key(row[column]) for row in rows]
    return [_ticker_in_name(path)] * len(rows)


def _is_header(cells: list[str]) -> bool:
    names = set(map(key, cells))
    return "date" in names and not names.isdisjoint(CLOSE_COLUMNS)


def _ticker_in_name(path: Path) -> str:
    stem = re.sub(r"(_us_d)?(\.(csv|tsv|txt|gz))+$", "", path.name, flags=re.IGNORECASE)  # Stooq's is aapl_us_d.csv.
    words = [word for word in re.split(r"[_ ]", stem) if re.fullmatch(r"[A-Za-z][A-Za-z.-]*", word)]
    tickers = [word for word in words if word.lower() not in _NOT_TICKERS]
    if len(tickers) != 1:
        raise DataError(f"{path} has no ticker column, and its name gives no single ticker. Name it like AAPL.csv.")
    return ticker_key(tickers[0])


def _closes_by_period(closes: Closes, months: int) -> dict[DateRange, list[float]]:
    """Return the closes of each calendar year or quarter that has a close in every month, and one near its end."""
    by_last_month: dict[tuple[int, int], list[date]] = defaultdict(list)
    for day in closes:
        last_month = months * math.ceil(day.month / months)
        by_last_month[day.year, last_month].append(day)

    by_period = {}
    for (year, month), trading_days in by_last_month.items():
        _, days_in_month = calendar.monthrange(year, month)
        end = date(year, month, days_in_month)
        has_every_month = len({day.month for day in trading_days}) == months
        if has_every_month and (end - trading_days[-1]).days <= LAST_TRADE_DAYS:
            by_period[DateRange(start="", end=end.isoformat())] = [closes[day] for day in trading_days]
    return by_period


def price_tables(closes: Closes) -> Iterator[Statement]:
    """Yield tables of three to six calendar years or quarters, from the periods that have a close in every month."""
    for frequency, months in (("annual", 12), ("quarterly", 3)):
        by_period = _closes_by_period(closes, months)
        for periods in windows(sorted(by_period, reverse=True), WIDTHS):
            rows = []
            for item, (label, summarize) in ITEMS.items():
                values = {period: round(summarize(by_period[period]), 6) for period in periods}
                rows.append(Row(item=item, label=label, unit=PER_SHARE, values=values))
            yield Statement(
                kind="prices", frequency=frequency, source="prices", accession="", rows=rows, periods=list(periods)
            )
