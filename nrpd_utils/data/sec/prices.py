"""Share prices as Yahoo, Stooq and Nasdaq export them, or as ticker, date and close.

Vendors adjust closes for later splits and filings are not adjusted, so prices stay in tables of their own.
"""

import calendar
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from nrpd_utils.core.errors import DataError
from nrpd_utils.data.sec.line_items import PER_SHARE
from nrpd_utils.data.sec.rows import Period, Row
from nrpd_utils.data.sec.sheets import key, parse_dates, parse_numbers, read_sheet, ticker_key
from nrpd_utils.data.sec.tables import Statement, windows

Closes = dict[date, float]

CLOSE_COLUMNS = ("close", "closelast", "adjclose")
WIDTHS = (5, 3, 6, 4)
LAST_TRADE_DAYS = 7  # A close older than this is not the close of the period.
ITEMS = {
    "closing price": "Share Price, Last Close of the Period",
    "high price": "Share Price, Highest Close of the Period",
    "low price": "Share Price, Lowest Close of the Period",
    "average price": "Share Price, Average Close of the Period",
}
_NOT_TICKERS = {"yahoo", "stooq", "nasdaq", "historicaldata", "historicalquotes", "prices", "daily"}
_TICKER = re.compile(r"[A-Z0-9^][A-Z0-9&=:_-]*")


def read_prices(path: Path) -> dict[str, Closes]:
    """Each ticker's closes, oldest first. Days without a positive close are left out."""
    sheet = read_sheet(path, _is_header, "a date and a close column")
    names = [key(name) for name in sheet.header]
    when, close = names.index("date"), next(names.index(name) for name in CLOSE_COLUMNS if name in names)
    symbol = next((names.index(name) for name in ("ticker", "symbol") if name in names), None)
    if names.count(names[close]) > 1:
        raise DataError(f"{path} has several close columns. Give it the columns ticker, date and close.")
    rows = [row for row in sheet.rows if row[close]]
    tickers = [_ticker_in_name(path)] * len(rows) if symbol is None else [ticker_key(row[symbol]) for row in rows]
    numbers = parse_numbers(sheet, (row[close] for row in rows))
    dates = parse_dates(sheet, (row[when] for row in rows))
    prices: dict[str, Closes] = defaultdict(dict)
    for ticker, row in zip(tickers, rows, strict=True):
        day, price = dates[row[when]], numbers[row[close]]
        if not _TICKER.fullmatch(ticker):
            raise DataError(f"{path} has {ticker!r} where the ticker for {day} belongs. Write tickers like BRK-B.")
        if price > 0 and prices[ticker].setdefault(day, price) != price:
            raise DataError(f"{path} has two different closes for {ticker} on {day}. Keep one of them.")
    if not prices:
        raise DataError(f"{path} has a header and no prices. Export it again.")
    return {ticker: dict(sorted(prices[ticker].items())) for ticker in sorted(prices)}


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


def price_tables(closes: Closes) -> Iterator[Statement]:
    """Tables of three to six calendar years or quarters, from the periods that have a close in every month."""
    for frequency, months in (("annual", 12), ("quarterly", 3)):
        groups: dict[tuple[int, int], list[date]] = defaultdict(list)
        for day in closes:
            groups[day.year, day.month + -day.month % months].append(day)
        summaries: dict[Period, tuple[float, ...]] = {}
        for (year, month), trading_days in groups.items():
            end = date(year, month, calendar.monthrange(year, month)[1])
            if len({day.month for day in trading_days}) == months and (end - trading_days[-1]).days <= LAST_TRADE_DAYS:
                prices = [closes[day] for day in trading_days]
                summaries["", end.isoformat()] = (prices[-1], max(prices), min(prices), statistics.fmean(prices))
        for periods in windows(sorted(summaries, reverse=True), WIDTHS):
            rows = [
                Row(item, label, PER_SHARE, {period: round(summaries[period][position], 6) for period in periods})
                for position, (item, label) in enumerate(ITEMS.items())
            ]
            yield Statement("prices", frequency, "prices", "", rows, list(periods))
