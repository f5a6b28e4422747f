"""A data folder's company facts, price files and wide statements, as one frame with a table in each row."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from nrpd_utils.core.errors import DataError
from nrpd_utils.core.progress import progress
from nrpd_utils.data.sec.companies import MEMBERS_FILE, TICKERS_FILE, Listing, index_listings, read_listings
from nrpd_utils.data.sec.facts import read_facts
from nrpd_utils.data.sec.prices import price_tables, read_prices
from nrpd_utils.data.sec.tables import Statement, filing_tables, joined_tables
from nrpd_utils.data.sec.wide import read_wide, wide_tables

Content = TypeVar("Content")
Owned = Iterator[tuple[Listing, Statement]]

JSON_ENDINGS = (".json", ".json.gz")
TEXT_ENDINGS = tuple(ending + zipped for ending in (".csv", ".tsv", ".txt") for zipped in ("", ".gz"))
_LAST_DAY = "9999-12-31"


@dataclass(frozen=True)
class _Findings:
    """What was left out on the way, and why."""

    folder: Path
    dropped: Counter[str] = field(default_factory=Counter)
    skipped: list[dict[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def name(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def skip(self, path: Path, reason: str) -> None:
        self.skipped.append({"file": self.name(path), "reason": reason})

    def read(self, paths: list[Path], reader: Callable[[Path], Content], what: str) -> Iterator[tuple[Path, Content]]:
        """Yield each file's content. One damaged file does not stop the others."""
        for path in progress(paths, f"Reading {what}", unit="file"):
            try:
                content = reader(path)
            except DataError as error:
                # The system's own messages quote the path with repr, which doubles backslashes.
                reason = str(error).replace(repr(str(path)), str(path)).replace(str(path), self.name(path))
                self.skip(path, reason)
            else:
                yield path, content


def fact_files(folder: Path) -> list[Path]:
    return _files(folder / "sec" / "companyfacts", JSON_ENDINGS)


def input_files(folder: Path) -> list[Path]:
    """Return every file that `ingest` reads."""
    extras = [path for name in ("prices", "statements") for path in _files(folder / name, TEXT_ENDINGS)]
    return sorted([*_listing_files(folder), *fact_files(folder), *extras], key=Path.as_posix)


def ingest(folder: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return the tables in a data folder, and a report of what was read and what was left out.

    It runs in this process: that is fast enough, and a killed kernel leaves no orphans.
    """
    findings = _Findings(folder)
    lists = dict(findings.read(_listing_files(folder), read_listings, "lists of companies"))
    listings = [listing for listed in lists.values() for listing in listed]
    by_cik, by_ticker = index_listings(listings)

    records = []
    filers = {}
    first_ends: dict[int, str] = {}
    for company, table in _from_filings(findings, by_cik):
        records.append(_record(company, table))
        filers[company.cik] = company
        first_ends[company.cik] = min(table.periods[-1].end, first_ends.get(company.cik, _LAST_DAY))
    if not records:
        damaged = f" The first problem: {findings.skipped[0]['reason']}" if findings.skipped else ""
        raise DataError(
            f"{folder / 'sec' / 'companyfacts'} holds no usable 10-K or 10-Q. Point NRPD_DATA at a folder that has the "
            f"SEC's company facts, or at an empty one and give the sec_user_agent setting to download them.{damaged}"
        )

    # A reorganised company's history stays under its old CIK, so a ticker's filings begin with those of either.
    starts: dict[str, str] = {}
    for listing in listings:
        if listing.cik in first_ends:
            starts[listing.ticker] = min(first_ends[listing.cik], starts.get(listing.ticker, _LAST_DAY))
    _note_members_without_statements(findings, lists.get(folder / "sec" / MEMBERS_FILE, []), set(starts))

    def owner(ticker: str) -> Listing:
        listing = by_ticker.get(ticker, Listing(0, ticker, ticker))
        return replace(filers.get(listing.cik, listing), ticker=ticker)

    for tables in (_from_wide(findings, owner, starts), _from_prices(findings, owner)):
        records += [_record(company, table) for company, table in tables]
    frame = pd.DataFrame(records)
    return frame, _report(frame, findings)


def _files(folder: Path, endings: tuple[str, ...]) -> list[Path]:
    """Return the files with these endings anywhere under a folder.

    Hidden ones are left out: they are unfinished downloads, or an editor's or a system's own.
    """
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if name.lower().endswith(endings) and not name.startswith(".")]
    return sorted(found, key=Path.as_posix)


def _listing_files(folder: Path) -> list[Path]:
    """Return the lists of companies by precedence: the current members, earlier members, the SEC's tickers."""
    members = sorted((folder / "sec").glob("sp500_constituents*.csv"), key=Path.as_posix)
    return [*members, *(folder / "sec").glob(TICKERS_FILE)]


def _from_filings(findings: _Findings, by_cik: dict[int, Listing]) -> Owned:
    seen: dict[int, Path] = {}
    for path, facts in findings.read(fact_files(findings.folder), read_facts, "company facts"):
        if facts.cik in seen:
            findings.skip(path, f"CIK {facts.cik} was already read from {findings.name(seen[facts.cik])}.")
            continue
        findings.dropped.update(facts.dropped)
        tables = [table for filing in facts.filings for table in filing_tables(filing)]
        if not tables:
            findings.skip(path, "It has no 10-K or 10-Q with a statement in US dollars under US GAAP.")
            continue
        seen[facts.cik] = path
        company = replace(by_cik.get(facts.cik, Listing(facts.cik, "", "")), name=facts.name)
        for table in (*tables, *joined_tables(tables)):
            yield company, table


def _note_members_without_statements(findings: _Findings, members: list[Listing], covered: set[str]) -> None:
    found = {member.cik for member in members if member.ticker in covered}
    missing = {member.cik: member.ticker for member in reversed(members) if member.cik not in found}
    if missing:
        findings.notes.append(
            f"No statements were found for {len(missing)} of the companies in sec/{MEMBERS_FILE}, under any CIK that "
            f"a list gives for their tickers: {', '.join(sorted(missing.values()))}."
        )


def _from_wide(findings: _Findings, owner: Callable[[str], Listing], starts: dict[str, str]) -> Owned:
    paths = _files(findings.folder / "statements", TEXT_ENDINGS)
    if not paths:
        findings.notes.append("There are no files under statements/, so the years before XBRL are left out.")
    for path, (ticker, whole) in findings.read(paths, read_wide, "wide statements"):
        company = owner(ticker)
        tables = list(wide_tables(whole, starts.get(ticker)))
        if not tables:
            findings.skip(path, "It has no two rows with values in two periods before the company's first filing.")
        yield from ((company, table) for table in tables)


def _from_prices(findings: _Findings, owner: Callable[[str], Listing]) -> Owned:
    """Yield the tables of share prices, each with its company.

    Files are never merged, since two vendors may have adjusted one ticker's closes differently.
    """
    seen = set()
    for path, prices in findings.read(_files(findings.folder / "prices", TEXT_ENDINGS), read_prices, "prices"):
        tables = [(ticker, table) for ticker, closes in prices.items() for table in price_tables(closes)]
        if not tables:
            findings.skip(path, "It has no three quarters with a close in every month and in the quarter's last week.")
        for ticker, table in tables:
            if (identity := (ticker, *table.periods)) not in seen:
                seen.add(identity)
                yield owner(ticker), table
    if not seen:
        findings.notes.append("There are no usable price files under prices/, so price tables are left out.")


def _record(company: Listing, table: Statement) -> dict[str, Any]:
    who = {"cik": company.cik, "company": company.name, "ticker": company.ticker, "sector": company.sector}
    return who | table.record()


def _report(frame: pd.DataFrame, findings: _Findings) -> dict[str, Any]:
    filed = frame[frame["source"] == "filing"]
    counts = {
        f"tables_by_{column}": dict(sorted(Counter(frame[column]).items()))
        for column in ("statement", "frequency", "source")
    }
    return {
        "files": len(input_files(findings.folder)),
        "companies": int(filed["cik"].nunique()),
        "filings": int(filed["accession"].nunique()),
        "tables": len(frame),
        **counts,
        "first_period_end": min(ends[-1] for ends in frame["ends"]),
        "last_period_end": max(ends[0] for ends in frame["ends"]),
        "faulty_values_dropped": findings.dropped.total(),
        "faulty_values_by_reason": dict(sorted(findings.dropped.items())),
        "skipped_files": findings.skipped,
        "notes": findings.notes,
    }
