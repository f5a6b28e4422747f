"""Synthetic tables of kinds that filings' statements lack: columns for groups, for groups by years, and for dues.

Stored studies depend on the order of the random draws here, even of those whose values go unused.
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from nrpd_utils.core.periods import MONTHS
from nrpd_utils.core.table import Table
from nrpd_utils.data.sec.line_items import LINE_ITEMS
from nrpd_utils.paper.generation.cells import amount, date_labels
from nrpd_utils.paper.generation.layouts import Sheet
from nrpd_utils.paper.generation.questions import made_up_term

# Model-written.
GROUPS = tuple(
    tuple(name.strip() for name in line.split(","))
    for line in """women, men
    actual, budget
    actual, forecast, prior plan
    north, south, east, west
    urban, rural
    domestic, international
    europe, north america, south america, asia
    full-time, part-time
    adults, children, seniors
    treatment, control
    online, in store
    as reported, adjustments, as restated
    gross carrying amount, accumulated amortization, net carrying amount
    high, low
    balance at beginning of period, additions, deductions, balance at end of period
    opening balance, increase / ( decrease ), closing balance
    funded, unfunded
    target allocation, actual allocation
    united states, other countries
    number of shares, weighted average price, remaining term
    morning shift, evening shift, night shift""".splitlines()
)
_SHARES = ("% of total", "percentage of sales", "{} % of revenue")
_CHANGES = ("% ( % ) change", "change", "change %", "growth", "{0} change", "change {0} v {1}", "{0}/{1} change")
_DATES = ("maturity", "issuance", "date", "expiration", "grant date")
_LATER = ("thereafter", "thereafter", "{next} and beyond", "after {last}", "later years", "more than 5 years")


class _Row(NamedTuple):
    name: str
    values: list[float]
    decimals: int


class _Column(NamedTuple):
    """What a column of amounts is for. Either field may be empty."""

    group: str = ""
    year: str = ""


class _Extras(NamedTuple):
    """The columns that stand beside the amounts. Each field is a header, or empty if there is no such column."""

    share: str  # After each amount.
    total: str
    change: str
    change_in_percent: bool


def _random_rows(columns: int, rng: random.Random) -> list[_Row]:
    rows = []
    for _ in range(rng.randint(3, 7)):
        size = 10 ** rng.uniform(1, 5) * rng.choice((1, 1, 1, 1, -1))
        real_name = rng.choice(LINE_ITEMS).name
        values = []
        for _ in range(columns):
            value = size * rng.uniform(0.5, 1.5)
            values.append(-value if rng.random() < 0.04 else value)
        name = rng.choice((made_up_term(rng), real_name))
        rows.append(_Row(name, values, decimals=rng.choice((0, 0, 1))))
    return rows


def _random_columns(layout: str, groups: Sequence[str], years: Sequence[str], rng: random.Random) -> list[_Column]:
    """Return a column for each group, for each year, or for each of a few groups in each of a few years."""
    if layout == "groups":
        columns = [_Column(group=group) for group in groups]
    elif layout == "years":
        columns = [_Column(year=year) for year in years]
    else:
        columns = []
        for group in groups[:3]:
            year_count = rng.choice((2, 3)) if len(groups) == 2 else 2
            columns += [_Column(group, year) for year in years[:year_count]]
        if rng.choice(("by group", "by year")) == "by year":
            columns.sort(key=lambda column: years.index(column.year))
    direction = rng.choice((1, 1, -1))
    return columns[::direction]


def _header(columns: Sequence[_Column], dates: dict[str, str], style: str, extras: _Extras) -> tuple[str, ...]:
    """Return the header row. `dates` has each year as it is printed, and `style` puts it before or after the group."""
    cells = [""]
    for column in columns:
        cells.append(style.format(group=column.group, date=dates.get(column.year, "")).strip())
        if extras.share:
            cells.append(extras.share.format(column.year))
    if extras.total:
        cells.append(extras.total)
    if extras.change:
        cells.append(extras.change)
    return tuple(cells)


def _printed_row(row: _Row, extras: _Extras, rng: random.Random) -> tuple[str, ...]:
    cells = [row.name]
    for value in row.values:
        cells.append(amount(value, row.decimals))
        share = rng.uniform(1, 60)
        if extras.share:
            cells.append(f"{share:.1f}%")
    if extras.total:
        cells.append(amount(sum(row.values), row.decimals))
    if extras.change:
        new, old = row.values[:2]
        cells.append(f"{100 * (new / old - 1):.0f}%" if extras.change_in_percent else amount(new - old, row.decimals))
    return tuple(cells)


def _groups_and_years(rng: random.Random) -> Sheet:
    """Return a sheet with columns for groups, for years, or for both. With both, questions keep one fixed."""
    groups = rng.choice(GROUPS)
    newest = rng.randint(2005, 2025)
    years = [str(newest - back) for back in range(rng.randint(2, 4))]
    dates = dict(zip(years, date_labels([f"{year}-12-31" for year in years], rng), strict=True))
    (layout,) = rng.choices(("groups", "years", "groups in a year", "years of a group"), weights=(30, 25, 20, 25))
    columns = _random_columns(layout, groups, years, rng)

    # Reports often follow each amount with its share of a total, or end with a change.
    has_shares = layout == "years" and rng.random() < 0.3
    share_header = rng.choice(_SHARES)
    change_header = rng.choice(_CHANGES).format(*years)
    change_in_percent = rng.random() < 0.6
    style = rng.choice(("{group} {date}", "{group} {date}", "{date} {group}"))
    has_total = layout == "groups" and rng.random() < 0.4
    has_change = layout != "groups" and rng.random() < 0.4
    extras = _Extras(
        share=share_header if has_shares else "",
        total="total" if has_total else "",
        change=change_header if has_change else "",
        change_in_percent=change_in_percent,
    )
    body = [_printed_row(row, extras, rng) for row in _random_rows(len(columns), rng)]
    table = Table((_header(columns, dates, style, extras), *body))

    step = 2 if has_shares else 1
    places = {1 + step * k: column for k, column in enumerate(columns)}
    fixed = rng.choice(columns)
    if layout in ("groups", "groups in a year"):
        return _sheet_of_groups(table, places, fixed.year, extras)
    return _sheet_of_years(table, places, fixed.group, extras)


def _sheet_of_groups(table: Table, places: dict[int, _Column], year: str, extras: _Extras) -> Sheet:
    """Return a sheet whose questions compare the groups, in one year if the table has years."""
    return Sheet(
        table=table,
        kind="words",
        mentions={place: column.group for place, column in places.items() if column.year == year},
        total=len(places) + 1 if extras.total else None,
        whole_rows=False,
        qualifier=f"in {year}" if year else "",
    )


def _sheet_of_years(table: Table, places: dict[int, _Column], group: str, extras: _Extras) -> Sheet:
    """Return a sheet whose questions compare the years, for one group if the table has groups."""
    years = {place: column.year for place, column in places.items() if column.group == group}
    newest_first = sorted(years, key=years.__getitem__, reverse=True)
    return Sheet(
        table=table,
        kind="periods",
        mentions={place: years[place] for place in newest_first},
        whole_rows=not (group or extras.change or extras.share),
        qualifier=f"for {group}" if group else "",
    )


def _dues(rng: random.Random) -> Sheet:
    """Return a sheet of what falls due in each year or pair of years, and later, with the total at either end."""
    first = rng.randint(2005, 2025)
    last = first + 4
    if rng.random() < 0.5:
        periods = [str(first), f"{first + 1}-{first + 2}", f"{first + 3}-{last}"]
    else:
        periods = [str(year) for year in range(first, last + 1)]
    header = [*periods, rng.choice(_LATER).format(last=last, next=last + 1)]
    total_is_first = rng.random() < 0.5

    def line(name: str, cells: Sequence[str], total: str) -> tuple[str, ...]:
        return (name, total, *cells) if total_is_first else (name, *cells, total)

    rows = [line("", header, "total")]
    for row in _random_rows(len(header), rng):
        sizes = [abs(value) for value in row.values]
        rows.append(line(row.name, [amount(size, row.decimals) for size in sizes], amount(sum(sizes), row.decimals)))
    first_place = 2 if total_is_first else 1
    if rng.random() < 0.25:
        later_place = first_place + len(periods)
        mentions = {later_place: rng.choice((f"the years after {last}", "the years thereafter"))}
    else:
        mentions = dict(reversed(list(enumerate(periods, first_place))))
    total_place = 1 if total_is_first else len(header) + 1
    return Sheet(table=Table(tuple(rows)), kind="periods", mentions=mentions, total=total_place, whole_rows=False)


def _with_dates(sheet: Sheet, rng: random.Random) -> Sheet:
    """Return a sheet with a last column of dates, whose numbers are no amounts."""
    header, *body = sheet.table.rows
    rows = [(*header, rng.choice(_DATES))]
    for row in body:
        month = rng.choice(MONTHS)
        day_or_year = rng.choice((rng.randint(1, 28), rng.randint(2005, 2035)))
        rows.append((*row, f"{month} {day_or_year}"))
    return replace(sheet, table=Table(tuple(rows)), whole_rows=False)


def synthetic_sheet(rng: random.Random) -> Sheet:
    """Return a random sheet of any of these kinds."""
    sheet = _dues(rng) if rng.random() < 0.2 else _groups_and_years(rng)
    return _with_dates(sheet, rng) if rng.random() < 0.1 else sheet
