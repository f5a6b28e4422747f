"""Laying a statement out in the ways that real tables are laid out."""

import math
import random
from dataclasses import dataclass, replace
from typing import Any, Literal

from nrpd_utils.core.numbers import cell_value
from nrpd_utils.core.table import Table
from nrpd_utils.data.sec.tables import period_name
from nrpd_utils.paper.generation.cells import amount, date_labels, percent, row_names
from nrpd_utils.paper.generation.prose import sentences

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
    ("operating leases", "capital leases"),
    ("u.s . plans", "foreign plans"),
    ("less than 1 year", "1-3 years", "3-5 years", "more than 5 years"),
    ("products", "services", "corporate and other"),
)
# Columns that measure different things, each with the few words by which a question would name it.
_MEASURES = (
    {"number of shares": "shares", "weighted average price per unit": "price"},
    {"units ( in thousands )": "units", "weighted average grant date fair value": "fair value"},
    {"options to be issued": "to be issued", "average exercise price": "price", "options still available": "available"},
    {"approximate square feet": "square feet", "number of sites": "sites"},
    {"carrying amount": "amount", "useful life ( years )": "life"},
    {"high": "the high", "low": "the low", "closing": "the closing"},
)
_MOVEMENTS = ("additions", "net inflows", "disposals", "payments", "currency effect", "transfers")
_REMARKS = {"status": ("held", "let", "sold"), "location": ("ohio", "lyon", "pune"), "kind": ("fixed", "floating")}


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


@dataclass
class Grid:
    """A few rows of a statement, scaled for print. Periods come newest first."""

    names: list[str]
    values: list[list[float]]
    decimals: list[int]
    starts: list[str]
    ends: list[str]
    mixed: bool  # Whether it has periods of two lengths, as a 10-Q has.
    prose: tuple[str, ...] = ()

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
    items = [statement.items[row] for row in rows]
    names = row_names(items, [statement.labels[row] for row in rows], rng)
    if rng.random() < 0.2:  # Reports print some costs and outflows as negatives.
        outflow = rng.randrange(len(values))
        values[outflow] = [-abs(v) for v in values[outflow]]
    return Grid(
        names,
        [row if small else [v / scale for v in row] for row, small in zip(values, per_share, strict=True)],
        [2 if small else decimals for small in per_share],
        [statement.starts[i] for i in periods],
        [statement.ends[i] for i in periods],
        mixed,
        sentences(statement, [i for i in periods if lengths[i] == length], {*items, *names}, rng),
    )


def _body(names: list[str], values: list[list[float]], decimals: list[int], rng: random.Random) -> list[list[str]]:
    """Rows of text, at times with a total or a percentage row below. Reports put `$` on the first and last rows."""
    dice = rng.random()
    if dice < 0.3 and len(set(decimals)) == 1:
        names, decimals = [*names, rng.choice(("total", "total", f"total {names[0]}"))], [*decimals, decimals[0]]
        values = [*values, [sum(column) for column in zip(*values, strict=True)]]
    dollars = rng.choice(((), (0, len(names) - 1), range(len(names))))
    body = [[name, *(amount(v, decimals[r], r in dollars) for v in values[r])] for r, name in enumerate(names)]
    if dice > 0.8:
        shares = [percent(a / b if b else math.inf) for a, b in zip(values[1], values[0], strict=True)]
        body.insert(2, [rng.choice((f"% ( % ) of {names[0]}", f"{names[1]} ratio", "effective rate")), *shares])
    return body


def _table(header: list[str], body: list[list[str]], rng: random.Random) -> Table:
    return Table(((rng.choice(_CORNERS), *header), *map(tuple, body)))


def _split(whole: float, count: int, rng: random.Random) -> list[float]:
    weights = [rng.random() + 0.05 for _ in range(count)]
    return [whole * weight / sum(weights) for weight in weights]


def _with_total(
    header: list[str], values: list[list[float]], rng: random.Random
) -> tuple[list[str], list[list[float]]]:
    if rng.random() < 0.45:
        return ["total", *header], [[sum(row), *row] for row in values]
    return [*header, "total"], [[*row, sum(row)] for row in values]


def _add_changes(
    header: list[str], body: list[list[str]], labels: list[str], mentions: list[str], rng: random.Random
) -> None:
    """End with the newest change, or with the newest two under their years."""
    has_years = mentions[0].isdigit() and rng.random() < 0.4
    for newer in range(min(len(labels) - 1, 2 if has_years else 1)):
        new, old = (header.index(label) + 1 for label in labels[newer : newer + 2])
        span = f" {mentions[newer]} v {mentions[newer + 1]}" if has_years else ""
        header.append(rng.choice(("change", "% ( % ) change")) + span)
        for row in body:
            row.append(percent(cell_value(row[new]) / (cell_value(row[old]) or math.nan) - 1))


def _add_shares(header: list[str], body: list[list[str]]) -> None:
    """Follow each of the first two columns with its shares of their sum."""
    for column in (2, 1):
        whole = sum(abs(value) for row in body if not math.isnan(value := cell_value(row[column])))
        header.insert(column, "% ( % ) of sum")
        for row in body:
            row.insert(column + 1, percent(abs(cell_value(row[column])) / (whole or math.nan)))


def periods_across(grid: Grid, rng: random.Random, indexed: bool = False) -> Sheet:
    """The usual layout. It may run oldest first, have other columns among the periods, or be an index from 100."""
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
    if not grid.mixed and rng.random() < (0.95 if indexed else 0.5 if len(order) > 3 else 0.25):
        order.reverse()
    header, values = [labels[i] for i in order], [[row[i] for i in order] for row in grid.values]
    extras = {None: 73, "changes": 7, "shares": 4, "movements": 4, "total": 12}
    extra = None if grid.mixed or indexed or len(order) < 2 else rng.choices([*extras], [*extras.values()])[0]
    if extra == "movements":
        labels, mentions, moves = labels[:2], mentions[:2], rng.sample(_MOVEMENTS, rng.randint(2, 3))
        header = [labels[1], *moves, labels[0]]
        values = [[row[1], *_split(row[0] - row[1], len(moves), rng), row[0]] for row in grid.values]
    elif extra == "total":
        if order[0] and rng.random() < 0.6:
            header, values = [*header, "thereafter"], [[*row, row[-1] * rng.uniform(0.5, 4)] for row in values]
        header, values = _with_total(header, values, rng)
    body = _body(grid.names, values, grid.decimals, rng)
    if extra == "changes":
        _add_changes(header, body, labels, mentions, rng)
    elif extra == "shares":
        _add_shares(header, body)
    places = {header.index(label) + 1: mention for label, mention in zip(labels, mentions, strict=True)}
    total = header.index("total") + 1 if extra == "total" else None
    return Sheet(_table(header, body, rng), "periods", places, total, extra is None and not grid.mixed, not grid.mixed)


def groups_by_years(grid: Grid, rng: random.Random) -> Sheet:
    """Two years, each split at random into two groups. Questions keep to one group, or to one year."""
    groups, years = rng.choice([parts for parts in _PARTS if len(parts) == 2]), [end[:4] for end in grid.ends[:2]]
    keys = [(group, year) for group in groups for year in years]
    keys = sorted(keys, key=lambda key: years.index(key[1])) if rng.random() < 0.4 else keys
    splits = [{year: _split(row[k], 2, rng) for k, year in enumerate(years)} for row in grid.values]
    values = [[split[year][groups.index(group)] for group, year in keys] for split in splits]
    table = _table([" ".join(key) for key in keys], _body(grid.names, values, grid.decimals, rng), rng)
    group, year = rng.choice(keys)
    if rng.random() < 0.5:
        return Sheet(table, "words", {keys.index((g, year)) + 1: g for g in groups}, None, False, False, f"in {year}")
    return Sheet(table, "periods", {keys.index((group, y)) + 1: y for y in years}, None, False, False, f"for {group}")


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
    header, values = list(parts), [_split(row[0], len(parts), rng) for row in grid.values]
    if has_total := rng.random() < 0.6:
        header, values = _with_total(header, values, rng)
    table = _table(header, _body(grid.names, values, grid.decimals, rng), rng)
    total = header.index("total") + 1 if has_total else None
    return Sheet(table, "words", {header.index(part) + 1: part for part in parts}, total, whole_rows=False)


def measures_across(grid: Grid, rng: random.Random) -> Sheet:
    """A list whose columns are different measures, such as a count and a price, at times with a column of words."""
    measures = rng.choice(_MEASURES)
    header = list(measures)
    body = _body(grid.names, [row[:1] for row in grid.values], grid.decimals, rng)
    for column in range(1, len(header)):
        for row in body:
            row.append(amount(rng.uniform(5, 95) if column == 1 else rng.uniform(100, 9000), 2 if column == 1 else 0))
    if rng.random() < 0.35:
        at, remark = rng.choice((0, len(header))), rng.choice(list(_REMARKS))
        header.insert(at, remark)
        for row in body:
            row.insert(at + 1, rng.choice(_REMARKS[remark]))
    mentions = {header.index(name) + 1: short for name, short in measures.items()}
    return Sheet(_table(header, body, rng), "words", mentions, whole_rows=False)


def draw_sheet(statement: Any, rng: random.Random, indexed: bool = False) -> Sheet:
    """A random layout of a few rows of one statement, with sentences about its other rows."""
    grid = draw_grid(statement, rng)
    layouts = {periods_across: 52, one_column: 24, periods_down: 4, parts_across: 9, measures_across: 7}
    if grid.years_differ and len(grid.ends) > 1:
        layouts[groups_by_years] = 4
    if grid.mixed or indexed:
        sheet = periods_across(grid, rng, indexed)
    else:
        sheet = rng.choices([*layouts], [*layouts.values()])[0](grid, rng)
    return replace(sheet, prose=grid.prose, finqa_spelling=True)
