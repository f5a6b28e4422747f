"""Tables of line items by periods: one for each statement of a filing, and five-year ones joined from several 10-Ks."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import cycle, pairwise
from typing import Any

import pandas as pd

from nrpd_utils.core.periods import MONTHS
from nrpd_utils.data.sec.facts import Filing
from nrpd_utils.data.sec.line_items import STATEMENTS
from nrpd_utils.data.sec.rows import DateRange, Row, agree, mostly_filled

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
    periods: list[DateRange]  # Newest first.

    def record(self) -> dict[str, Any]:
        """Return the table's own columns in the frame that `ingest` returns."""
        return {
            "statement": self.kind,
            "frequency": self.frequency,
            "source": self.source,
            "accession": self.accession,
            "items": [row.item for row in self.rows],
            "labels": [row.label for row in self.rows],
            "units": [row.unit for row in self.rows],
            "starts": [period.start for period in self.periods],
            "ends": [period.end for period in self.periods],
            "values": [[row.values.get(period, math.nan) for period in self.periods] for row in self.rows],
        }


def days(start: str, end: str) -> int:
    """Return a period's length, counting both ends."""
    return (date.fromisoformat(end) - date.fromisoformat(start)).days + 1


def period_name(start: str | None, end: str) -> str:
    """Return a column header from which both dates can be recovered, so that no two periods share one.

    Whole calendar months read "three months ended" or "year ended", whole weeks "53 weeks ended", others count days.
    """
    last = date.fromisoformat(end)
    day = f"{MONTHS[last.month - 1]} {last.day} {last.year}"
    if not start:
        return day
    return f"{_length_in_words(start, end)} ended {day}"


def _length_in_words(start: str, end: str) -> str:
    """Return a period's length as `year`, `three months`, `53 weeks` or `100 days`."""
    first = date.fromisoformat(start)
    last = date.fromisoformat(end)
    months = 12 * (last.year - first.year) + last.month - first.month + 1
    is_whole_months = first.day == 1 and (last + timedelta(days=1)).day == 1
    if is_whole_months and months == 12:
        return "year"
    if is_whole_months and 1 <= months < 12:
        return f"{_COUNTS[months - 1]} {_plural('month', months)}"
    length = days(start, end)
    if length % 7 == 0:
        return f"{length // 7} {_plural('week', length // 7)}"
    return f"{length} {_plural('day', length)}"


def _plural(noun: str, count: int) -> str:
    return f"{noun}s" if count > 1 else noun


def statement_frame(row: Any) -> pd.DataFrame:
    """Return one statement as a frame of items by period names.

    `row` is a row of the frame that `ingest` returns, as a Series, a dict or a named tuple.
    """
    fields = row._asdict() if isinstance(row, tuple) else row  # type: ignore[attr-defined]
    columns = [period_name(start, end) for start, end in zip(fields["starts"], fields["ends"], strict=True)]
    return pd.DataFrame([list(values) for values in fields["values"]], index=list(fields["items"]), columns=columns)


def _only_at(row: Row, periods: Sequence[DateRange]) -> Row:
    """Return a row with its values for these periods alone, in their order."""
    return replace(row, values={period: row.values[period] for period in periods if period in row.values})


def compact(rows: Iterable[Row], periods: Iterable[DateRange]) -> tuple[list[Row], list[DateRange]]:
    """Return the rows with two values or more and the mostly filled periods, or nothing if under two by two."""
    kept = list(rows)
    columns = set(periods)
    while True:  # Dropping a column can leave a row too short, and dropping a row can leave a column too empty.
        kept = [row for row in kept if len(columns & row.values.keys()) >= 2]
        filled = mostly_filled(period for row in kept for period in columns & row.values.keys())
        if len(kept) < 2 or len(filled) < 2:
            return [], []
        if filled == columns:
            break
        columns = filled
    # Newest first, and of two periods that end together the shorter first, as filings print them.
    order = sorted(columns, key=lambda period: (period.end, period.start), reverse=True)
    return [_only_at(row, order) for row in kept], order


def windows(periods: Sequence[DateRange], widths: Sequence[int]) -> Iterator[Sequence[DateRange]]:
    """Yield consecutive groups of periods whose widths take turns. A remainder narrower than any is left out."""
    for width in cycle(widths):
        if len(periods) < min(widths):
            return
        yield periods[:width]
        periods = periods[width:]


def filing_tables(filing: Filing) -> Iterator[Statement]:
    """Yield a table for each statement of a filing, and another where a 10-K also lists its quarters."""
    for kind in STATEMENTS:
        all_rows = list(filing.statements[kind].values())
        all_periods = {period for row in all_rows for period in row.values}
        for frequency, group in _period_groups(filing.form, kind, all_periods):
            rows, periods = compact(all_rows, group)
            if not rows:
                continue
            if kind == "cash_flow":
                rows = _after_net_income(rows, periods, filing)
            yield Statement(
                kind=kind, frequency=frequency, source="filing", accession=filing.accession, rows=rows, periods=periods
            )


def _after_net_income(rows: list[Row], periods: list[DateRange], filing: Filing) -> list[Row]:
    """Return the rows of a cash flow statement with net income on top, if the filing has it for two of the periods."""
    net_income = filing.statements["income"].get("net income")
    if net_income is None:
        return rows
    opening = _only_at(net_income, periods)
    return [opening, *rows] if len(opening.values) >= 2 else rows


def _period_groups(form: str, kind: str, periods: set[DateRange]) -> list[tuple[str, set[DateRange]]]:
    """Return the periods that belong in one table.

    A 10-K may also list its quarters, which make a table of their own.
    """
    if form.startswith("10-Q"):
        return [("quarterly", periods)]
    if kind == "balance" or form.startswith("10-KT"):
        return [("annual", periods)]
    return [
        (frequency, {period for period in periods if days(*period) in lengths})
        for frequency, lengths in (("annual", YEAR_DAYS), ("quarterly", QUARTER_DAYS))
    ]


def joined_tables(tables: list[Statement]) -> Iterator[Statement]:
    """Yield the five-year extension of each annual table that has one. `tables` are one company's, in filing order."""
    for kind in STATEMENTS:
        # An amendment comes later, and so replaces the original.
        by_end = {table.periods[0].end: table for table in tables if (table.kind, table.frequency) == (kind, "annual")}
        annual = [by_end[end] for end in sorted(by_end)]
        for position, newest in enumerate(annual):
            if joined := _extend(newest, annual[:position]):
                yield joined


def _joined_rows(rows: list[Row], older: Statement) -> list[Row]:
    """Return the rows that agree with an older table, with its values added, or none if too few of them agree.

    This drops restated rows, and those that a split of the shares changed.
    """
    older_values = {row.item: row.values for row in older.rows}
    overlapping = [row for row in rows if row.values.keys() & older_values.get(row.item, {}).keys()]
    agreeing = [row for row in overlapping if agree(row.values, older_values[row.item])]
    if len(agreeing) < max(2, LEAST_AGREEMENT * len(overlapping)):
        return []
    return [replace(row, values=older_values[row.item] | row.values) for row in agreeing]


def _are_successive_years(periods: list[DateRange]) -> bool:
    end_a_year_apart = all(days(older.end, newer.end) in YEAR_DAYS for newer, older in pairwise(periods))
    last_a_year = all(days(period.start, period.end) in YEAR_DAYS for period in periods if period.start)
    return end_a_year_apart and last_a_year


def _extend(newest: Statement, earlier: list[Statement]) -> Statement | None:
    """Return a table extended to five years by the columns of earlier ones, or None if it cannot or need not be."""
    if len(newest.periods) >= JOINED_YEARS:
        return None
    rows = newest.rows
    periods = newest.periods
    for older in reversed(earlier):
        rows = _joined_rows(rows, older)
        if not rows:
            return None
        oldest_end = periods[-1].end
        periods = periods + [period for period in older.periods if period.end < oldest_end]
        if len(periods) >= JOINED_YEARS:
            break
    rows, periods = compact(rows, periods[:JOINED_YEARS])
    if len(periods) == JOINED_YEARS and _are_successive_years(periods):
        return replace(newest, source="joined", rows=rows, periods=periods)
    return None
