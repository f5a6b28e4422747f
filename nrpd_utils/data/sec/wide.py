"""Statements in Yahoo's wide layout (names down, dates across), which reach the years before XBRL."""

import math
import re
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path

from nrpd_utils.core.errors import DataError
from nrpd_utils.data.sec.line_items import BY_NAME, STATEMENTS
from nrpd_utils.data.sec.rows import Period, Row
from nrpd_utils.data.sec.sheets import Sheet, key, parse_dates, parse_numbers, read_date, read_sheet, ticker_key
from nrpd_utils.data.sec.tables import QUARTER_DAYS, YEAR_DAYS, Statement, compact, windows

WIDTHS = (5, 3, 4, 2)
ROUNDING_DAYS = 15  # Yahoo moves a period's end to the nearest month end.

# Yahoo's name for each item. A minus marks the amounts that it signs by their effect on cash, unlike filings.
YAHOO_NAMES = {
    "revenue": "TotalRevenue",
    "cost of revenue": "CostOfRevenue",
    "gross profit": "GrossProfit",
    "research and development": "ResearchAndDevelopment",
    "selling general and administrative": "SellingGeneralAndAdministration",
    "operating expenses": "OperatingExpense",
    "total costs and expenses": "TotalExpenses",
    "operating income": "OperatingIncome",
    "interest income": "InterestIncome",
    "interest expense": "InterestExpense",
    "other income": "OtherIncomeExpense",
    "pretax income": "PretaxIncome",
    "income tax expense": "TaxProvision",
    "net income": "NetIncome",
    "basic earnings per share": "BasicEPS",
    "diluted earnings per share": "DilutedEPS",
    "basic shares": "BasicAverageShares",
    "diluted shares": "DilutedAverageShares",
    "cash and cash equivalents": "CashAndCashEquivalents",
    "short-term investments": "OtherShortTermInvestments",
    "accounts receivable": "AccountsReceivable",
    "inventory": "Inventory",
    "prepaid expenses": "PrepaidAssets",
    "other current assets": "OtherCurrentAssets",
    "current assets": "CurrentAssets",
    "property plant and equipment": "NetPPE",
    "goodwill": "Goodwill",
    "intangible assets": "OtherIntangibleAssets",
    "other assets": "OtherNonCurrentAssets",
    "total assets": "TotalAssets",
    "accounts payable": "AccountsPayable",
    "accrued liabilities": "CurrentAccruedExpenses",
    "deferred revenue": "CurrentDeferredRevenue",
    "short-term debt": "CurrentDebt",
    "current liabilities": "CurrentLiabilities",
    "long-term debt": "LongTermDebt",
    "deferred tax liabilities": "NonCurrentDeferredTaxesLiabilities",
    "other liabilities": "OtherNonCurrentLiabilities",
    "total liabilities": "TotalLiabilitiesNetMinorityInterest",
    "additional paid-in capital": "AdditionalPaidInCapital",
    "retained earnings": "RetainedEarnings",
    "treasury stock": "TreasuryStock",
    "shareholders equity": "StockholdersEquity",
    "noncontrolling interests": "MinorityInterest",
    "shares outstanding": "OrdinarySharesNumber",
    "depreciation and amortization": "DepreciationAmortizationDepletion",
    "stock-based compensation": "StockBasedCompensation",
    "deferred income taxes": "DeferredIncomeTax",
    "increase in receivables": "-ChangeInReceivables",
    "increase in inventory": "-ChangeInInventory",
    "increase in payables": "ChangeInAccountPayable",
    "operating cash flow": "OperatingCashFlow",
    "capital expenditures": "-CapitalExpenditure",
    "acquisitions": "-PurchaseOfBusiness",
    "purchases of investments": "-PurchaseOfInvestment",
    "investing cash flow": "InvestingCashFlow",
    "debt issued": "IssuanceOfDebt",
    "debt repaid": "-RepaymentOfDebt",
    "share repurchases": "-RepurchaseOfCapitalStock",
    "dividends paid": "-CashDividendsPaid",
    "financing cash flow": "FinancingCashFlow",
    "effect of exchange rates": "EffectOfExchangeRateChanges",
    "interest paid": "InterestPaidSupplementalData",
    "income taxes paid": "IncomeTaxPaidSupplementalData",
}
_ITEMS = {key(name): item for item, name in YAHOO_NAMES.items()}


def read_wide(path: Path) -> tuple[str, Statement]:
    """The ticker that starts the file's name, and the whole file as one table. The undated `ttm` column goes."""
    sheet = read_sheet(path, lambda cells: sum(map(_is_date, cells)) >= 2, "two dates or more, like 12/31/2024")
    dated = [position for position, cell in enumerate(sheet.header) if re.search(r"\d", cell)]
    ends = parse_dates(sheet, (sheet.header[position] for position in dated))
    if len(set(ends.values())) < len(dated):
        raise DataError(f"{path} has two columns for one date. Keep one of them.")
    lines = _known_lines(sheet, dated)
    numbers = parse_numbers(sheet, (cell for cells in lines.values() for cell in cells))
    kind = max(STATEMENTS, key=lambda kind: sum(BY_NAME[item].statement == kind for item in lines))
    frequency = _frequency(path, sorted(ends.values()))
    periods = [_period(ends[sheet.header[position]], kind, frequency) for position in dated]
    rows = []
    for item, name in YAHOO_NAMES.items():
        if item in lines and BY_NAME[item].statement == kind:
            sign = -1 if name.startswith("-") else 1
            values = {period: 0 + sign * numbers[cell] for period, cell in zip(periods, lines[item], strict=True)}
            rows.append(Row(item, item, BY_NAME[item].unit, {p: v for p, v in values.items() if not math.isnan(v)}))
    ticker = ticker_key(re.split(r"[_ ]|\.(?:csv|tsv|txt)", path.name, flags=re.IGNORECASE)[0])
    return ticker, Statement(kind, frequency, "wide", "", rows, sorted(periods, reverse=True))


def wide_tables(whole: Statement, first_filed_end: str | None) -> Iterator[Statement]:
    """Tables of two to five periods, from those older than any in the company's filings."""
    limit = date.fromisoformat(first_filed_end) - timedelta(ROUNDING_DAYS) if first_filed_end else date.max
    for periods in windows([period for period in whole.periods if period[1] < limit.isoformat()], WIDTHS):
        rows, columns = compact(whole.rows, periods)
        if rows:
            yield Statement(whole.kind, whole.frequency, "wide", "", rows, columns)


def _is_date(text: str) -> bool:
    return bool(read_date(text, day_first=False) or read_date(text, day_first=True))


def _known_lines(sheet: Sheet, dated: list[int]) -> dict[str, list[str]]:
    """The dated cells of each row that we have an item for."""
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


def _period(end: date, kind: str, frequency: str) -> Period:
    if kind == "balance":
        return "", end.isoformat()
    following = end + timedelta(1)
    if following.day != 1:  # A calendar of weeks.
        return (following - timedelta(weeks=52 if frequency == "annual" else 13)).isoformat(), end.isoformat()
    year, month = divmod(12 * following.year + following.month - 1 - (12 if frequency == "annual" else 3), 12)
    return date(year, month + 1, 1).isoformat(), end.isoformat()
