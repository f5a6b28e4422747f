"""Who a CIK is: its ticker and sector, from lists of index members and the SEC's list of tickers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from nrpd_utils.core.errors import DataError
from nrpd_utils.core.files import read_json
from nrpd_utils.data.sec.sheets import key, read_sheet, ticker_key

UNKNOWN_SECTOR = "Unknown"
MEMBERS_FILE, TICKERS_FILE = "sp500_constituents.csv", "company_tickers.json"


@dataclass(frozen=True)
class Listing:
    cik: int
    name: str
    ticker: str
    sector: str = UNKNOWN_SECTOR


def read_listings(path: Path) -> list[Listing]:
    """Return one listing for each ticker, so a company with two classes of shares has two."""
    return _read_sec_tickers(path) if ".json" in path.suffixes else _read_members(path)


def index_listings(listings: Iterable[Listing]) -> tuple[dict[int, Listing], dict[str, Listing]]:
    """Return the first listing of each CIK and of each ticker. A CIK with no sector takes that of its ticker."""
    by_cik: dict[int, Listing] = {}
    by_ticker: dict[str, Listing] = {}
    sectors: dict[str, str] = {}
    for listing in listings:
        first = sectors.setdefault(listing.ticker, listing.sector)
        sector = first if listing.sector == UNKNOWN_SECTOR else listing.sector
        by_ticker.setdefault(listing.ticker, by_cik.setdefault(listing.cik, replace(listing, sector=sector)))
    return by_cik, by_ticker


def _read_members(path: Path) -> list[Listing]:
    sheet = read_sheet(path, lambda cells: {"symbol", "cik"} <= set(map(key, cells)), "the columns Symbol and CIK")
    names = [key(name) for name in sheet.header]
    listings = []
    for cells in sheet.rows:
        row = dict(zip(names, cells, strict=True))
        if not row["cik"].isdecimal():
            raise DataError(f"{path} gives {row['symbol']!r} the CIK {row['cik']!r}. Correct it to a whole number.")
        ticker = ticker_key(row["symbol"])
        listings.append(
            Listing(int(row["cik"]), row.get("security") or ticker, ticker, row.get("gicssector") or UNKNOWN_SECTOR)
        )
    return listings


def _read_sec_tickers(path: Path) -> list[Listing]:
    try:
        return [
            Listing(int(row["cik_str"]), row["title"], ticker_key(row["ticker"])) for row in read_json(path).values()
        ]
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise DataError(f"{path} is not laid out like the SEC's list of tickers. Download it again.") from error
