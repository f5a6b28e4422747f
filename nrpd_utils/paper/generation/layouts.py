"""Laying a statement out in the ways that real tables are laid out."""

import math
import random
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal

from nrpd_utils.core.files import read_toml_beside
from nrpd_utils.core.numbers import cell_value
from nrpd_utils.core.table import Table
from nrpd_utils.data.sec.tables import period_name
from nrpd_utils.paper.generation.cells import amount, date_labels, percent
from nrpd_utils.paper.generation.grid import Grid, draw_grid

_WORDS = read_toml_beside(__file__)
# What may stand among the periods of the usual layout, and how often.
_EXTRA_COLUMNS = {"none": 73, "changes": 7, "shares": 4, "movements": 4, "total": 12}


@dataclass(frozen=True)
class Sheet:
    """A table, and what a question needs to know about its columns."""

    table: Table
    kind: Literal["periods", "words"]
    mentions: dict[int, str]  # How a question names each column that it may ask about. Periods come newest first.
    total: int | None = None
    whole_rows: bool = True  # Whether it makes sense to sum a row.
    implicit: bool = True  # Whether "the period before" is plain from the table.
    qualifier: str = ""  # What every question must add, such as `for women`, when `mentions` leave it out.
    prose: tuple[str, ...] = ()
    finqa_spelling: bool = False  # Whether operands are spelt as FinQA's labels spell them, or as the cells have them.


def _body(names: list[str], values: list[list[float]], decimals: list[int], rng: random.Random) -> list[list[str]]:
    """Return a table's rows as text, at times with a row for their total or a row of percentages."""
    dice = rng.random()
    if dice < 0.3 and len(set(decimals)) == 1:
        names = [*names, rng.choice(("total", "total", f"total {names[0]}"))]
        decimals = [*decimals, decimals[0]]
        values = [*values, [sum(column) for column in zip(*values, strict=True)]]

    first_and_last = (0, len(names) - 1)
    rows_with_dollar = rng.choice(((), first_and_last, range(len(names))))
    body = []
    for row, name in enumerate(names):
        cells = [amount(value, decimals[row], dollar=row in rows_with_dollar) for value in values[row]]
        body.append([name, *cells])

    if dice > 0.8:
        body.insert(2, _ratio_row(names, values, rng))
    return body


def _ratio_row(names: list[str], values: list[list[float]], rng: random.Random) -> list[str]:
    """Return a row that gives the second row as a percentage of the first."""
    name = rng.choice((f"% ( % ) of {names[0]}", f"{names[1]} ratio", "effective rate"))
    shares = [part / whole if whole else math.inf for whole, part in zip(values[0], values[1], strict=True)]
    return [name, *map(percent, shares)]


def _table(header: list[str], body: list[list[str]], rng: random.Random) -> Table:
    corner = rng.choice(_WORDS["corners"])
    return Table(((corner, *header), *map(tuple, body)))


def _column(header: list[str], label: str) -> int:
    """Return the table's column that has this label. Column 0 holds the rows' names, which `header` leaves out."""
    return header.index(label) + 1


def _split(whole: float, count: int, rng: random.Random) -> list[float]:
    """Return `count` random amounts that add up to `whole`."""
    weights = [rng.random() + 0.05 for _ in range(count)]
    return [whole * weight / sum(weights) for weight in weights]


def _with_total(
    header: list[str], values: list[list[float]], rng: random.Random
) -> tuple[list[str], list[list[float]]]:
    """Return the header and the values with a column of totals, first or last."""
    if rng.random() < 0.45:
        return ["total", *header], [[sum(row), *row] for row in values]
    return [*header, "total"], [[*row, sum(row)] for row in values]


def _add_changes(
    header: list[str], body: list[list[str]], labels: list[str], mentions: list[str], rng: random.Random
) -> None:
    """Add a last column for the newest change, or two for the newest two changes under their years."""
    shows_years = mentions[0].isdigit() and rng.random() < 0.4
    count = min(len(labels) - 1, 2 if shows_years else 1)
    for newer in range(count):
        older = newer + 1
        title = rng.choice(("change", "% ( % ) change"))
        header.append(f"{title} {mentions[newer]} v {mentions[older]}" if shows_years else title)
        for row in body:
            new = cell_value(row[_column(header, labels[newer])])
            old = cell_value(row[_column(header, labels[older])])
            row.append(percent(new / old - 1 if old else math.nan))


def _add_shares(header: list[str], body: list[list[str]]) -> None:
    """Follow each of the first two columns with its shares of their sum."""
    for column in (2, 1):
        sizes = [abs(cell_value(row[column])) for row in body]
        whole = sum(size for size in sizes if not math.isnan(size))
        header.insert(column, "% ( % ) of sum")
        for row, size in zip(body, sizes, strict=True):
            row.insert(column + 1, percent(size / whole if whole else math.nan))


def _period_names(grid: Grid, rng: random.Random) -> tuple[list[str], list[str]]:
    """Return each period's header, and the words by which a question names each period. Both run newest first."""
    if grid.mixed:
        labels = [period_name(start, end) for start, end in zip(grid.starts, grid.ends, strict=True)]
        return labels, labels
    labels = date_labels(grid.ends, rng, whole_dates=not grid.years_differ)
    if not grid.years_differ:
        return labels, labels
    if "/" in labels[0] and rng.random() < 0.3:  # A question may quote a date such as 12/31/2014 whole.
        return labels, labels
    return labels, grid.years


def _runs_oldest_first(grid: Grid, indexed: bool, rng: random.Random) -> bool:
    """Return, at random, whether the oldest period is printed first, as it mostly is in an index."""
    if grid.mixed:
        return False
    if indexed:
        return rng.random() < 0.95
    return rng.random() < (0.5 if len(grid.ends) > 3 else 0.25)


def _extra_columns(grid: Grid, indexed: bool, rng: random.Random) -> str:
    """Return, at random, which of `_EXTRA_COLUMNS` stands among the periods."""
    if grid.mixed or indexed or len(grid.ends) < 2:
        return "none"
    [extra] = rng.choices(list(_EXTRA_COLUMNS), weights=list(_EXTRA_COLUMNS.values()))
    return extra


def _movements(grid: Grid, labels: list[str], rng: random.Random) -> tuple[list[str], list[list[float]]]:
    """Return a header and values that lead from the last balance but one, through its movements, to the last."""
    movements = rng.sample(_WORDS["movements"], rng.randint(2, 3))
    values = []
    for closing, opening, *_ in grid.values:
        values.append([opening, *_split(closing - opening, len(movements), rng), closing])
    return [labels[1], *movements, labels[0]], values


def _period_columns(
    grid: Grid, labels: list[str], oldest_first: bool, extra: str, rng: random.Random
) -> tuple[list[str], list[list[float]]]:
    """Return the header and the values of the periods' columns, with those of the movements or the total."""
    if extra == "movements":
        return _movements(grid, labels, rng)
    direction = -1 if oldest_first else 1
    header = labels[::direction]
    values = [row[::direction] for row in grid.values]
    if extra != "total":
        return header, values
    if oldest_first and rng.random() < 0.6:
        header = [*header, "thereafter"]
        values = [[*row, row[-1] * rng.uniform(0.5, 4)] for row in values]
    return _with_total(header, values, rng)


def periods_across(grid: Grid, rng: random.Random, indexed: bool = False) -> Sheet:
    """Return the usual layout, with a column for each period.

    It may run oldest first and have other columns among the periods. With `indexed`, every row starts from 100.
    """
    may_be_cut = len(grid.ends) > 3 and not grid.mixed and not indexed
    if may_be_cut and rng.random() < 0.6:
        first = rng.randrange(len(grid.ends) - 2)
        grid.keep_periods(slice(first, first + 3))
    labels, mentions = _period_names(grid, rng)
    if indexed:
        grid.index_from_100(decimals=rng.choice((0, 2)))
    oldest_first = _runs_oldest_first(grid, indexed, rng)
    extra = _extra_columns(grid, indexed, rng)
    if extra == "movements":
        labels, mentions = labels[:2], mentions[:2]

    header, values = _period_columns(grid, labels, oldest_first, extra, rng)
    body = _body(grid.names, values, grid.decimals, rng)
    if extra == "changes":
        _add_changes(header, body, labels, mentions, rng)
    elif extra == "shares":
        _add_shares(header, body)
    return Sheet(
        table=_table(header, body, rng),
        kind="periods",
        mentions={_column(header, label): mention for label, mention in zip(labels, mentions, strict=True)},
        total=_column(header, "total") if extra == "total" else None,
        whole_rows=extra == "none" and not grid.mixed,
        implicit=not grid.mixed,
    )


def _split_in_groups(row: list[float], groups: list[str], years: list[str], rng: random.Random) -> dict[str, float]:
    """Return each year's amount in a row split at random among the groups, by headers such as `leased 2014`."""
    amounts = {}
    for year, whole in zip(years, row, strict=False):
        for group, part in zip(groups, _split(whole, len(groups), rng), strict=True):
            amounts[f"{group} {year}"] = part
    return amounts


def groups_by_years(grid: Grid, rng: random.Random) -> Sheet:
    """Return a layout of two years, each split into two groups. Questions keep to one group, or to one year."""
    groups = rng.choice([parts for parts in _WORDS["parts"] if len(parts) == 2])
    years = grid.years[:2]
    if rng.random() < 0.4:
        header = [f"{group} {year}" for year, group in product(years, groups)]
    else:
        header = [f"{group} {year}" for group, year in product(groups, years)]
    values = []
    for row in grid.values:
        amounts = _split_in_groups(row, groups, years, rng)
        values.append([amounts[label] for label in header])
    table = _table(header, _body(grid.names, values, grid.decimals, rng), rng)

    group, _, year = rng.choice(header).rpartition(" ")
    if rng.random() < 0.5:
        mentions = {_column(header, f"{each} {year}"): each for each in groups}
        return Sheet(table, kind="words", mentions=mentions, whole_rows=False, implicit=False, qualifier=f"in {year}")
    mentions = {_column(header, f"{group} {each}"): each for each in years}
    return Sheet(table, kind="periods", mentions=mentions, whole_rows=False, implicit=False, qualifier=f"for {group}")


def one_column(grid: Grid, rng: random.Random) -> Sheet:
    """Return a list of amounts: by item, by year, or from one year's balance to the next. Some lose their header."""
    year = int(grid.years[0])
    names = grid.names
    values = [row[:1] for row in grid.values]
    decimals = grid.decimals
    first_row = grid.values[0]
    dice = rng.random()
    if dice < 0.3 and grid.years_differ:  # The first item, year by year.
        names = grid.years[::-1]
        values = [[value] for value in reversed(first_row)]
        decimals = [decimals[0]] * len(names)
    elif dice < 0.62 and len(grid.ends) > 1:  # The first item's two balances, with the other items between them.
        style = rng.choice(_WORDS["balances"])
        opening = style.format(year=year - 1, name=names[0])
        closing = style.format(year=year, name=names[0])
        names = [opening, *names[1:], closing]
        values = [[first_row[1]], *values[1:], [first_row[0]]]
        decimals = [*decimals, decimals[0]]

    body = _body(names, values, decimals, rng) if len(names) > 1 else [[names[0], amount(values[0][0], decimals[0])]]
    if rng.random() < 0.25:
        table = Table(tuple(map(tuple, body)))
    else:
        table = _table([rng.choice(_WORDS["lone_headers"]).format(year=year)], body, rng)
    return Sheet(table, kind="words", mentions={1: str(year)}, whole_rows=False)


def periods_down(grid: Grid, rng: random.Random) -> Sheet:
    """Return a layout with a row for each period, and a column for each of two or three items."""
    header = grid.names[: rng.randint(2, 3)]
    labels = date_labels(grid.ends, rng, whole_dates=not grid.years_differ)
    body = []
    for period, label in enumerate(labels):
        cells = [amount(grid.values[item][period], grid.decimals[item]) for item in range(len(header))]
        body.append([label, *cells])
    direction = rng.choice((1, -1))
    table = _table(header, body[::direction], rng)
    return Sheet(table, kind="words", mentions=dict(enumerate(header, 1)), whole_rows=False)


def parts_across(grid: Grid, rng: random.Random) -> Sheet:
    """Return one period's amounts, split at random into regions, maturities or the like, mostly with their total."""
    parts = rng.choice(_WORDS["parts"])
    header = list(parts)
    values = [_split(row[0], len(parts), rng) for row in grid.values]
    has_total = rng.random() < 0.6
    if has_total:
        header, values = _with_total(header, values, rng)
    body = _body(grid.names, values, grid.decimals, rng)
    return Sheet(
        table=_table(header, body, rng),
        kind="words",
        mentions={_column(header, part): part for part in parts},
        total=_column(header, "total") if has_total else None,
        whole_rows=False,
    )


def measures_across(grid: Grid, rng: random.Random) -> Sheet:
    """Return a list whose columns are different measures, such as a count and a price, at times with one of words."""
    measures = rng.choice(_WORDS["measures"])
    header = list(measures)
    body = _body(grid.names, [row[:1] for row in grid.values], grid.decimals, rng)
    for row in body:  # The second measure is the size of a price.
        row.append(amount(rng.uniform(5, 95), decimals=2))
    for _ in header[2:]:  # Any other is the size of a count.
        for row in body:
            row.append(amount(rng.uniform(100, 9000), decimals=0))

    if rng.random() < 0.35:
        at = rng.choice((0, len(header)))
        remark = rng.choice(list(_WORDS["remarks"]))
        header.insert(at, remark)
        for row in body:
            row.insert(at + 1, rng.choice(_WORDS["remarks"][remark]))
    mentions = {_column(header, name): short for name, short in measures.items()}
    return Sheet(_table(header, body, rng), kind="words", mentions=mentions, whole_rows=False)


def draw_sheet(statement: Any, rng: random.Random, indexed: bool = False) -> Sheet:
    """Return a random layout of a few rows of one statement, with sentences about its other rows."""
    grid = draw_grid(statement, rng)
    if grid.mixed or indexed:
        sheet = periods_across(grid, rng, indexed)
    else:
        weights = {periods_across: 52, one_column: 24, periods_down: 4, parts_across: 9, measures_across: 7}
        if grid.years_differ and len(grid.ends) > 1:
            weights[groups_by_years] = 4
        [layout] = rng.choices(list(weights), weights=list(weights.values()))
        sheet = layout(grid, rng)
    return replace(sheet, prose=grid.prose, finqa_spelling=True)
