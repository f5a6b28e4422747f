"""Tables of line items by periods: one for each statement of a filing, and five-year ones joined from several 10-Ks."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import cycle, pairwise
from typing import Any

import pandas as pd

from nrpd_utils.core.periods import MONTHS
from nrpd_utils.data.sec.facts import Filing
from nrpd_utils.data.sec.line_items import STATEMENTS
from nrpd_utils.data.sec.rows import Period, Row, agree

YEAR_DAYS = range(350, 381)  # 52 and 53 weeks too.
QUARTER_DAYS = range(75, 126)  # Some retailers' quarters have 12, 16 or 17 weeks.
JOINED_YEARS = 5
LEAST_AGREEMENT = 0.75  # Below this share of agreeing rows, two filings are on different bases.

_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven")


@dataclass(frozen=True)
class Statement:
    kind: str
    frequency: str
    source: str
    accession: str
    rows: list[Row]
    periods: list[Period]  # Newest first.

    def record(self) -> dict[str, Any]:
        """The table's own columns in the frame that `ingest` returns."""
        return {
            "statement": self.kind,
            "frequency": self.frequency,
            "source": self.source,
            "accession": self.accession,
            "items": [row.item for row in self.rows],
            "labels": [row.label for row in self.rows],
            "units": [row.unit for row in self.rows],
            "starts": [start for start, _ in self.periods],
            "ends": [end for _, end in self.periods],
            "values": [[row.values.get(period, math.nan) for period in self.periods] for row in self.rows],
        }


def days(start: str, end: str) -> int:
    """A period's length, counting both ends."""
    return (date.fromisoformat(end) - date.fromisoformat(start)).days + 1


def period_name(start: str | None, end: str) -> str:
    """A column header from which both dates can be recovered, so that no two periods share one.

    Whole calendar months read "three months ended" or "year ended", whole weeks "53 weeks ended", others count days.
    """
    last = date.fromisoformat(end)
    day = f"{MONTHS[last.month - 1]} {last.day} {last.year}"
    if not start:
        return day
    first, length = date.fromisoformat(start), days(start, end)
    months = 12 * (last.year - first.year) + last.month - first.month + 1
    if first.day == 1 and (last + timedelta(1)).day == 1 and 1 <= months <= 12:
        return (
            f"year ended {day}"
            if months == 12
            else f"{_COUNTS[months - 1]} month{'s' if months > 1 else ''} ended {day}"
        )
    count, unit = (length // 7, "week") if length % 7 == 0 else (length, "day")
    return f"{count} {unit}{'s' if count > 1 else ''} ended {day}"


def statement_frame(row: Any) -> pd.DataFrame:
    """One row of the frame that `ingest` returns (a Series, a dict or a named tuple), as items by period names."""
    fields = row._asdict() if isinstance(row, tuple) else row  # type: ignore[attr-defined]
    columns = [period_name(start, end) for start, end in zip(fields["starts"], fields["ends"], strict=True)]
    return pd.DataFrame([list(values) for values in fields["values"]], index=list(fields["items"]), columns=columns)


def compact(rows: Iterable[Row], periods: Iterable[Period]) -> tuple[list[Row], list[Period]]:
    """The rows with two values or more and the columns that are mostly filled; nothing if under two by two."""
    kept, columns = list(rows), set(periods)
    while True:
        kept = [row for row in kept if len(columns & row.values.keys()) >= 2]
        filled = Counter(period for row in kept for period in columns & row.values.keys())
        most = max(filled.values(), default=0)
        dense = {period for period, count in filled.items() if 2 * count > most}
        if len(kept) < 2 or len(dense) < 2:
            return [], []
        if dense == columns:
            break
        columns = dense
    # Newest first, and of two periods that end together the shorter first, as filings print them.
    order = sorted(columns, key=lambda period: period[::-1], reverse=True)
    return [replace(row, values={p: row.values[p] for p in order if p in row.values}) for row in kept], order


def windows(periods: Sequence[Period], widths: Sequence[int]) -> Iterator[Sequence[Period]]:
    """Cut periods into consecutive groups whose widths take turns. A remainder narrower than any is left out."""
    for width in cycle(widths):
        if len(periods) < min(widths):
            return
        yield periods[:width]
        periods = periods[width:]


def filing_tables(filing: Filing) -> Iterator[Statement]:
    for kind in STATEMENTS:
        rows = list(filing.statements[kind].values())
        for frequency, periods in _period_groups(filing.form, kind, {p for row in rows for p in row.values}):
            kept, columns = compact(rows, periods)
            if not kept:
                continue
            if kind == "cash_flow" and (opening := filing.statements["income"].get("net income")):
                values = {period: opening.values[period] for period in columns if period in opening.values}
                kept = [replace(opening, values=values), *kept] if len(values) >= 2 else kept
            yield Statement(kind, frequency, "filing", filing.accession, kept, columns)


def _period_groups(form: str, kind: str, periods: set[Period]) -> list[tuple[str, set[Period]]]:
    """The periods that belong in one table. A 10-K may also list its quarters, which make a table of their own."""
    if form.startswith("10-Q"):
        return [("quarterly", periods)]
    if kind == "balance" or form.startswith("10-KT"):
        return [("annual", periods)]
    return [
        (frequency, {period for period in periods if days(*period) in lengths})
        for frequency, lengths in (("annual", YEAR_DAYS), ("quarterly", QUARTER_DAYS))
    ]


def joined_tables(tables: list[Statement]) -> Iterator[Statement]:
    """For each annual table of one company (given in filing order), its five-year extension if there is one."""
    for kind in STATEMENTS:
        # An amendment comes later, and so replaces the original.
        by_end = {table.periods[0][1]: table for table in tables if (table.kind, table.frequency) == (kind, "annual")}
        annual = [by_end[end] for end in sorted(by_end)]
        for position, newest in enumerate(annual):
            if joined := _extend(newest, annual[:position]):
                yield joined


def _extend(newest: Statement, earlier: list[Statement]) -> Statement | None:
    """Add older columns to rows whose overlap agrees, which drops restated rows and those that a split changed."""
    rows, periods = newest.rows, newest.periods
    for older in reversed(earlier):
        if len(periods) >= JOINED_YEARS:
            break
        theirs = {row.item: row.values for row in older.rows}
        shared = [row for row in rows if row.values.keys() & theirs.get(row.item, {}).keys()]
        rows = [
            replace(row, values=theirs[row.item] | row.values) for row in shared if agree(row.values, theirs[row.item])
        ]
        if len(rows) < max(2, LEAST_AGREEMENT * len(shared)):
            return None
        periods = periods + [period for period in older.periods if period[1] < periods[-1][1]]
    rows, periods = compact(rows, periods[:JOINED_YEARS])
    yearly = all(days(older[1], newer[1]) in YEAR_DAYS for newer, older in pairwise(periods))
    whole = all(days(start, end) in YEAR_DAYS for start, end in periods if start)
    if len(periods) == JOINED_YEARS > len(newest.periods) and yearly and whole:
        return replace(newest, source="joined", rows=rows, periods=periods)
    return None
