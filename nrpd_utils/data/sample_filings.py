"""Invented companies in the real layout and formats: company facts, a list of index members and month-end closes."""

import math
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from nrpd_utils.core.errors import SettingsError
from nrpd_utils.core.files import write_bytes, write_json
from nrpd_utils.data.sample_books import Amounts, Quarter, keep_books, over
from nrpd_utils.data.sec.line_items import BY_NAME, PER_SHARE, SEC_UNITS, LineItem

YEARS = 8  # The first two appear only as comparatives.
YEARS_WITH_10Q = 3
FIRST_CIK = 9_900_000_001  # Far above any that the SEC has given out.
TRADES = {
    "Industrials": "Anvil Works",
    "Information Technology": "Abacus Systems",
    "Health Care": "Tonic Laboratories",
    "Consumer Discretionary": "Hammock Stores",
    "Consumer Staples": "Porridge Brands",
    "Energy": "Lamp Oil",
    "Materials": "Pebble Quarries",
    "Utilities": "Windmill Power",
    "Communication Services": "Semaphore Networks",
    "Real Estate": "Treehouse Properties",
    "Financials": "Piggy Bank Payments",
}
UNREPORTED = ("gross profit", "total liabilities", "total costs and expenses", "operating expenses", "interest income")
# The items whose first few tags are the same thing to our companies, so that filers can differ in which they use.
SYNONYMS = {"revenue": 2, "cost of revenue": 2, "short-term investments": 2, "depreciation and amortization": 2}


@dataclass(frozen=True)
class _Company:
    cik: int
    name: str
    ticker: str
    sector: str
    scale: int  # What one unit of its books is worth.
    ends: list[date]  # The day before its first quarter, then each quarter's last day.
    books: list[Quarter]


def write_sample_filings(folder: Path, companies: int = 40, seed: int = 0) -> None:
    """Write a data folder that `ingest` reads. A company's accounts depend only on its number and the seed."""
    if companies < 1:
        raise SettingsError(f"The sample cannot have {companies} companies. Ask for one or more.")
    members, closes = ["Symbol,Security,GICS Sector,CIK"], ["ticker,date,close"]
    for number in range(companies):
        rng = random.Random(f"{seed} {number}")
        company = _invent(rng, number)
        write_json(folder / "sec" / "companyfacts" / f"CIK{company.cik:010d}.json.gz", _company_facts(rng, company))
        members.append(f"{company.ticker},{company.name},{company.sector},{company.cik}")
        closes += _closes(rng, company)
    write_bytes(folder / "sec" / "sp500_constituents.csv", "\n".join([*members, ""]).encode())
    write_bytes(folder / "prices" / "month_end_close.csv", "\n".join([*closes, ""]).encode())


def _invent(rng: random.Random, number: int) -> _Company:
    sector = list(TRADES)[number % len(TRADES)]
    ticker = "ZZ" + "".join(ascii_uppercase[number // 26**place % 26] for place in (2, 1, 0))
    year = rng.randint(2006, 2016)
    month = rng.choice((12, 12, 12, 12, 9, 6, 3, 1))
    ends = [_month_end(year, month + 3 * quarter) for quarter in range(4 * YEARS + 1)]
    if number % 5 == 3:  # Quarters that end on the nearest Saturday, which makes years of 52 and 53 weeks.
        ends = [end + timedelta((8 - end.weekday()) % 7 - 3) for end in ends]
    return _Company(
        cik=FIRST_CIK + number,
        name=f"Invented {TRADES[sector]} {number + 1}",
        ticker=ticker,
        sector=sector,
        scale=rng.choice((10**4, 10**5, 10**5, 10**6, 10**6)),
        ends=ends,
        books=keep_books(rng, 4 * YEARS),
    )


def _month_end(year: int, month: int) -> date:
    """Return the last day of a month. Months past 12 run on into later years."""
    return date(year + month // 12, month % 12 + 1, 1) - timedelta(1)


def _quarters_with_filings() -> list[int]:
    """Return the quarters that a filing follows, counting from 1: each year's last, and all of the latest years."""
    first_with_10q = 4 * (YEARS - YEARS_WITH_10Q)
    return [quarter for quarter in range(12, 4 * YEARS + 1) if quarter % 4 == 0 or quarter >= first_with_10q]


def _filing_fields(company: _Company, last: int) -> dict[str, Any]:
    """Return the fields by which a fact names the filing that follows quarter number `last`."""
    is_annual = last % 4 == 0
    filed = company.ends[last] + timedelta(days=55 if is_annual else 35)
    last_of_year = 4 * math.ceil(last / 4)
    return {
        "accn": f"{company.cik:010d}-{filed.year % 100:02d}-{last:06d}",
        "fy": company.ends[last_of_year].year,
        "fp": "FY" if is_annual else f"Q{last % 4}",
        "form": "10-K" if is_annual else "10-Q",
        "filed": filed.isoformat(),
    }


def _company_facts(rng: random.Random, company: _Company) -> dict[str, Any]:
    """Return a company's books as the SEC's company-facts file would give them."""
    unreported = set(rng.sample(UNREPORTED, 2))
    tags = {item: rng.choice(BY_NAME[item].tags[: SYNONYMS.get(item, 1)]) for item in BY_NAME}
    facts: dict[str, list[dict[str, Any]]] = {}
    for last in _quarters_with_filings():
        filing = _filing_fields(company, last)
        for period, amounts in _columns(company, last):
            for item, amount in amounts.items():
                if amount and item not in unreported:
                    value = amount if BY_NAME[item].unit == PER_SHARE else amount * company.scale
                    facts.setdefault(item, []).append({**period, "val": value, **filing})
    concepts = {tags[item]: _concept(BY_NAME[item], tags[item], facts[item]) for item in sorted(facts)}
    return {"cik": company.cik, "entityName": company.name, "facts": {"us-gaap": concepts}}


def _columns(company: _Company, last: int) -> Iterator[tuple[dict[str, str], Amounts]]:
    """Yield the periods and amounts in the filing that follows quarter number `last`, counting from 1."""
    into_year = last % 4 or 4
    for end in (last, last - into_year):
        yield {"end": company.ends[end].isoformat()}, company.books[end - 1].balances
    for end in (last, last - 4, last - 8) if into_year == 4 else (last, last - 4):
        for length in (into_year, 1) if into_year in (2, 3) else (into_year,):
            flows = over(company.books[end - length : end])
            if length < into_year:  # Cash flows are given for the year to date only.
                flows = {item: amount for item, amount in flows.items() if BY_NAME[item].statement == "income"}
            start = company.ends[end - length] + timedelta(1)
            yield {"start": start.isoformat(), "end": company.ends[end].isoformat()}, flows


def _concept(item: LineItem, tag: str, facts: list[dict[str, Any]]) -> dict[str, Any]:
    label = " ".join(re.findall(r"[A-Z][a-z]*", tag))
    return {"label": label, "description": f"Invented figures for {item.name}.", "units": {SEC_UNITS[item.unit]: facts}}


def _closes(rng: random.Random, company: _Company) -> Iterator[str]:
    first, price = company.ends[0], rng.uniform(15, 120)
    for month in range(12 * YEARS):
        price *= rng.uniform(0.9, 1.12)
        yield f"{company.ticker},{_month_end(first.year, first.month + month)},{price:.2f}"
