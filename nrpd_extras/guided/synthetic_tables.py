"""Synthetic tables of kinds that filings' statements lack: columns for groups, for groups by years, and for dues."""

import random
from collections.abc import Sequence
from dataclasses import replace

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


def _rows(columns: int, rng: random.Random) -> list[tuple[str, list[float], int]]:
    """Each row's name, its values, and how many decimals to print."""
    rows = []
    for _ in range(rng.randint(3, 7)):
        size, name = 10 ** rng.uniform(1, 5) * rng.choice((1, 1, 1, 1, -1)), rng.choice(LINE_ITEMS).name
        values = [size * rng.uniform(0.5, 1.5) * (-1 if rng.random() < 0.04 else 1) for _ in range(columns)]
        rows.append((rng.choice((made_up_term(rng), name)), values, rng.choice((0, 0, 1))))
    return rows


def _change(values: Sequence[float], decimals: int, in_percent: bool) -> str:
    return f"{100 * (values[0] / values[1] - 1):.0f}%" if in_percent else amount(values[0] - values[1], decimals)


def _crossed(rng: random.Random) -> Sheet:
    """Columns for groups, for years, or for both, with the groups or the years left for the question to qualify."""
    groups, newest = rng.choice(GROUPS), rng.randint(2005, 2025)
    years = [str(newest - back) for back in range(rng.randint(2, 4))]
    printed = dict(zip(years, date_labels([f"{year}-12-31" for year in years], rng), strict=True))
    layout = rng.choices(("groups", "years", "groups in a year", "years of a group"), (30, 25, 20, 25))[0]
    keys = {"groups": [(g, "") for g in groups], "years": [("", y) for y in years]}.get(layout)
    if keys is None:
        keys = [(g, y) for g in groups[:3] for y in years[: rng.choice((2, 3)) if len(groups) == 2 else 2]]
        keys.sort(key=rng.choice((lambda key: groups.index(key[0]), lambda key: years.index(key[1]))))
    keys = keys[:: rng.choice((1, 1, -1))]
    # Reports often follow each amount with its share of a total, or end with a change.
    step = 2 if layout == "years" and rng.random() < 0.3 else 1
    share, change, in_percent = rng.choice(_SHARES), rng.choice(_CHANGES).format(*years), rng.random() < 0.6
    style = rng.choice(("{0} {1}", "{0} {1}", "{1} {0}"))
    header = [text for g, y in keys for text in (style.format(g, printed.get(y, "")).strip(), share.format(y))[:step]]
    has_total, has_change = layout == "groups" and rng.random() < 0.4, layout != "groups" and rng.random() < 0.4
    rows = [("", *header, *(["total"] if has_total else []), *([change] if has_change else []))]
    for name, values, decimals in _rows(len(keys), rng):
        cells = [cell for value in values for cell in (amount(value, decimals), f"{rng.uniform(1, 60):.1f}%")[:step]]
        if has_total:
            cells.append(amount(sum(values), decimals))
        if has_change:
            cells.append(_change(values, decimals, in_percent))
        rows.append((name, *cells))
    table, (group, year) = Table(tuple(rows)), rng.choice(keys)
    places = {1 + step * k: key for k, key in enumerate(keys)}
    if layout.startswith("groups"):
        mentions = {c: g for c, (g, y) in places.items() if y == year}
        total = len(keys) + 1 if has_total else None
        return Sheet(table, "words", mentions, total, False, qualifier=year and f"in {year}")
    dated = sorted(((y, c) for c, (g, y) in places.items() if g == group), reverse=True)
    whole = not group and not has_change and step == 1
    return Sheet(table, "periods", {c: y for y, c in dated}, None, whole, qualifier=group and f"for {group}")


def _dues(rng: random.Random) -> Sheet:
    """What falls due in each year or pair of years, what falls due later, and the total at either end."""
    first, in_pairs = rng.randint(2005, 2025), rng.random() < 0.5
    spans = [str(first + k) for k in range(5)]
    if in_pairs:
        spans = [spans[0], f"{spans[1]}-{spans[2]}", f"{spans[3]}-{spans[4]}"]
    header, total_first = [*spans, rng.choice(_LATER).format(last=first + 4, next=first + 5)], rng.random() < 0.5

    def line(name: str, cells: Sequence[str], total: str) -> tuple[str, ...]:
        return (name, total, *cells) if total_first else (name, *cells, total)

    rows = [line("", header, "total")]
    for name, values, decimals in _rows(len(header), rng):
        rows.append(line(name, [amount(abs(v), decimals) for v in values], amount(sum(map(abs, values)), decimals)))
    mentions = dict(reversed(list(enumerate(spans, 1 + total_first))))
    if rng.random() < 0.25:
        mentions = {max(mentions) + 1: rng.choice((f"the years after {first + 4}", "the years thereafter"))}
    return Sheet(Table(tuple(rows)), "periods", mentions, 1 if total_first else len(header) + 1, False)


def _with_dates(sheet: Sheet, rng: random.Random) -> Sheet:
    """With a last column of dates, whose numbers are no amounts."""
    header, *body = sheet.table.rows
    dates = (f"{rng.choice(MONTHS)} {rng.choice((rng.randint(1, 28), rng.randint(2005, 2035)))}" for _ in body)
    rows = ((*header, rng.choice(_DATES)), *((*row, date) for row, date in zip(body, dates, strict=True)))
    return replace(sheet, table=Table(rows), whole_rows=False)


def synthetic_sheet(rng: random.Random) -> Sheet:
    sheet = _dues(rng) if rng.random() < 0.2 else _crossed(rng)
    return _with_dates(sheet, rng) if rng.random() < 0.1 else sheet
