"""Laying a statement out in the ways that real tables are laid out."""

import math
import random
from dataclasses import dataclass
from typing import Any, Literal

from nrpd_utils.core.table import Table
from nrpd_utils.data.sec.tables import period_name
from nrpd_utils.paper.generation.cells import amount, date_labels, percent, row_names

MAX_ROWS = 5
_CORNERS = ("", "", "", "( in millions )", "in millions", "( dollars in millions )", "years ended", "( $ in millions )")
_PARTS = (
    ("domestic", "international"),
    ("operating", "capital"),
    ("gross amount", "net amount"),
    ("level 1", "level 2", "level 3"),
    ("americas", "europe", "asia pacific"),
    ("owned", "leased"),
    ("carrying value", "fair value"),
    ("number of shares", "weighted average price per share"),
    ("less than 1 year", "1-3 years", "3-5 years", "more than 5 years"),
    ("products", "services", "corporate and other"),
)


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


@dataclass
class Grid:
    """A few rows of a statement, scaled for print. Periods come newest first."""

    names: list[str]
    values: list[list[float]]
    decimals: list[int]
    starts: list[str]
    ends: list[str]
    mixed: bool  # Whether it has periods of two lengths, as a 10-Q has.

    def keep_periods(self, periods: slice) -> None:
        self.values = [row[periods] for row in self.values]
        self.starts, self.ends = self.starts[periods], self.ends[periods]

    @property
    def years_differ(self) -> bool:
        return len({end[:4] for end in self.ends}) == len(self.ends)


def _months(start: str, end: str) -> int:
    """Roughly how long a period is, in steps of three months."""
    days = [365 * int(day[:4]) + 30.4 * int(day[5:7]) + int(day[8:]) for day in (start or end, end)]
    return 3 * round((days[1] - days[0]) / 91)


def draw_grid(statement: Any, rng: random.Random) -> Grid:
    lengths = [_months(start, end) for start, end in zip(statement.starts, statement.ends, strict=True)]
    mixed = len(set(lengths)) > 1 and len(lengths) <= 4 and rng.random() < 0.3
    length = rng.choice(lengths)
    periods = [i for i, months in enumerate(lengths) if mixed or months == length][:6]
    rows = sorted(rng.sample(range(len(statement.items)), min(len(statement.items), rng.randint(3, MAX_ROWS))))
    values = [[float(statement.values[row][i]) for i in periods] for row in rows]
    per_share = [statement.units[row] == "usd_per_share" for row in rows]
    largest = max((abs(v) for row, small in zip(values, per_share, strict=True) if not small for v in row), default=0)
    scale = 1e3 if largest < 3e8 and rng.random() < 0.6 else 1e6
    decimals = int(scale == 1e6 and rng.random() < (0.6 if largest < 2e9 else 0.1))
    return Grid(
        row_names([statement.items[row] for row in rows], [statement.labels[row] for row in rows], rng),
        [row if small else [v / scale for v in row] for row, small in zip(values, per_share, strict=True)],
        [2 if small else decimals for small in per_share],
        [statement.starts[i] for i in periods],
        [statement.ends[i] for i in periods],
        mixed,
    )


def _body(names: list[str], values: list[list[float]], decimals: list[int], rng: random.Random) -> list[list[str]]:
    """Rows of text, at times with a total or a percentage row below. Reports put `$` on the first and last rows."""
    dice = rng.random()
    if dice < 0.3 and len(set(decimals)) == 1:
        names, decimals = [*names, rng.choice(("total", "total", f"total {names[0]}"))], [*decimals, decimals[0]]
        values = [*values, [sum(column) for column in zip(*values, strict=True)]]
    dollars = rng.choice(((), (0, len(names) - 1), range(len(names))))
    body = [[name, *(amount(v, decimals[r], r in dollars) for v in values[r])] for r, name in enumerate(names)]
    if dice > 0.88:
        shares = [percent(a / b if b else math.inf) for a, b in zip(values[1], values[0], strict=True)]
        body.insert(2, [rng.choice((f"% ( % ) of {names[0]}", f"{names[1]} ratio", "effective rate")), *shares])
    return body


def _table(header: list[str], body: list[list[str]], rng: random.Random) -> Table:
    return Table(((rng.choice(_CORNERS), *header), *map(tuple, body)))


def periods_across(grid: Grid, rng: random.Random, indexed: bool = False) -> Sheet:
    """The usual layout. It may run oldest first, have change or total columns, or be an index that starts at 100."""
    if len(grid.ends) > 3 and not (grid.mixed or indexed) and rng.random() < 0.6:
        first = rng.randrange(len(grid.ends) - 2)
        grid.keep_periods(slice(first, first + 3))
    if grid.mixed:
        labels = mentions = [period_name(start, end) for start, end in zip(grid.starts, grid.ends, strict=True)]
    else:
        labels = date_labels(grid.ends, rng, whole_dates=not grid.years_differ)
        by_year = grid.years_differ and not ("/" in labels[0] and rng.random() < 0.3)
        mentions = [end[:4] for end in grid.ends] if by_year else labels
    if indexed:
        grid.values = [[100 * v / row[-1] if row[-1] else math.nan for v in row] for row in grid.values]
        grid.decimals = [rng.choice((0, 2))] * len(grid.names)
    order = list(range(len(labels)))
    if not grid.mixed and rng.random() < (0.95 if indexed else 0.5 if len(order) > 3 else 0.17):
        order.reverse()
    header, values = [labels[i] for i in order], [[row[i] for i in order] for row in grid.values]
    extra = None if grid.mixed or indexed else rng.choices((None, "change", "total"), (82, 7, 11))[0]
    total = None
    if extra == "total":
        total = rng.choice((1, len(header) + 1))
        header.insert(total - 1, "total")
        for row in values:
            row.insert(total - 1, sum(row))
    body = _body(grid.names, values, grid.decimals, rng)
    if extra == "change" and len(order) > 1:
        header.append(rng.choice(("change", "% ( % ) change")))
        changes = {name: row[0] / row[1] - 1 for name, row in zip(grid.names, grid.values, strict=True) if row[1]}
        body = [[*row, percent(changes.get(row[0], math.nan))] for row in body]
    places = {order.index(i) + 1 + (total == 1): mention for i, mention in enumerate(mentions)}
    return Sheet(_table(header, body, rng), "periods", places, total, extra is None and not grid.mixed, not grid.mixed)


def one_column(grid: Grid, rng: random.Random) -> Sheet:
    """A list of amounts: items, years, or a roll-forward between two years' balances. Some lose their header."""
    names, values, decimals = grid.names, [row[:1] for row in grid.values], grid.decimals
    year, dice = int(grid.ends[0][:4]), rng.random()
    if dice < 0.3 and grid.years_differ:
        names = [end[:4] for end in reversed(grid.ends)]
        values, decimals = [[v] for v in reversed(grid.values[0])], decimals[:1] * len(names)
    elif dice < 0.62 and len(grid.ends) > 1:
        style = rng.choice(("{year} {name}", "balance at december 31 {year}", "{name} as of december 31 {year}"))
        opening, closing = (style.format(year=y, name=names[0]) for y in (year - 1, year))
        names, decimals = [opening, *names[1:], closing], [*decimals, decimals[0]]
        values = [grid.values[0][1:2], *values[1:], values[0]]
    body = _body(names, values, decimals, rng) if len(names) > 1 else [[names[0], amount(values[0][0], decimals[0])]]
    if rng.random() < 0.25:
        return Sheet(Table(tuple(map(tuple, body))), "words", {1: str(year)}, whole_rows=False)
    header = [rng.choice(("amount", "amount ( in millions )", str(year), f"december 31 {year}"))]
    return Sheet(_table(header, body, rng), "words", {1: str(year)}, whole_rows=False)


def periods_down(grid: Grid, rng: random.Random) -> Sheet:
    """Periods as rows, and items as columns."""
    width = rng.randint(2, 3)
    labels = date_labels(grid.ends, rng, whole_dates=not grid.years_differ)
    columns = list(zip(grid.values, grid.decimals, strict=True))[:width]
    body = [[label, *(amount(row[i], decimals) for row, decimals in columns)] for i, label in enumerate(labels)]
    header = grid.names[:width]
    return Sheet(_table(header, body[:: rng.choice((1, -1))], rng), "words", dict(enumerate(header, 1)), None, False)


def parts_across(grid: Grid, rng: random.Random) -> Sheet:
    """One period's amounts, split at random into regions, maturities or the like, mostly with their total."""
    parts = rng.choice(_PARTS)
    total = rng.choice((None, None, 1, len(parts) + 1, len(parts) + 1))
    header, values = list(parts), []
    for row in grid.values:
        weights = [rng.random() + 0.05 for _ in parts]
        values.append([row[0] * weight / sum(weights) for weight in weights])
        if total:
            values[-1].insert(total - 1, row[0])
    if total:
        header.insert(total - 1, "total")
    table = _table(header, _body(grid.names, values, grid.decimals, rng), rng)
    return Sheet(table, "words", dict(enumerate(parts, 1 + (total == 1))), total, whole_rows=False)


def draw_sheet(statement: Any, rng: random.Random, indexed: bool = False) -> Sheet:
    """A random layout of a few rows of one statement."""
    grid = draw_grid(statement, rng)
    if grid.mixed or indexed:
        return periods_across(grid, rng, indexed)
    return rng.choices((periods_across, one_column, periods_down, parts_across), (55, 30, 5, 10))[0](grid, rng)
