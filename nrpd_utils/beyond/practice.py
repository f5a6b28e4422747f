"""Generated questions over any tables: the user's own, or invented ones whose columns are told apart by words."""

import random
from collections.abc import Sequence
from dataclasses import replace

from nrpd_utils.beyond.axes import axes_of
from nrpd_utils.core.context import in_finqa_style
from nrpd_utils.core.example import Example
from nrpd_utils.core.table import Table
from nrpd_utils.data.sec.line_items import LINE_ITEMS
from nrpd_utils.data.synthesis.cells import amount, date_labels
from nrpd_utils.data.synthesis.generate import Kind, generate_over
from nrpd_utils.data.synthesis.layouts import Sheet
from nrpd_utils.data.synthesis.questions import made_up_term

MAX_ROWS, MAX_COLUMNS = 8, 6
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
    morning shift, evening shift, night shift""".splitlines()
)
_SHARES = ("% of total", "percentage of sales", "{} % of revenue")
_CHANGES = ("% ( % ) change", "change", "change %", "growth")


def _invented(rng: random.Random) -> Sheet:
    """Columns for groups, for years, or for both, with the groups or the years left for the question to qualify."""
    groups, newest = rng.choice(GROUPS), rng.randint(2005, 2025)
    years = [str(newest - back) for back in range(rng.randint(2, 4))]
    printed = dict(zip(years, date_labels([f"{year}-12-31" for year in years], rng), strict=True))
    layout = rng.choices(("groups", "years", "groups in a year", "years of a group"), (35, 25, 15, 25))[0]
    keys = {"groups": [(g, "") for g in groups], "years": [("", y) for y in years]}.get(layout)
    if keys is None:
        keys = [(g, y) for g in groups[:3] for y in years[:2]]
        keys.sort(key=rng.choice((lambda key: groups.index(key[0]), lambda key: years.index(key[1]))))
    keys = keys[:: rng.choice((1, 1, -1))]
    # Reports often follow each amount with its share of a total, or end with a change.
    step = 2 if layout == "years" and rng.random() < 0.3 else 1
    share, change = rng.choice(_SHARES), rng.choice(_CHANGES)
    header = [text for g, y in keys for text in (f"{g} {printed.get(y, '')}".strip(), share.format(y))[:step]]
    has_total, has_change = layout == "groups" and rng.random() < 0.4, layout != "groups" and rng.random() < 0.3
    rows = [("", *header, *["total"] * has_total, *[change] * has_change)]
    for _ in range(rng.randint(3, 7)):
        size, decimals = 10 ** rng.uniform(1, 5) * rng.choice((1, 1, 1, 1, -1)), rng.choice((0, 0, 1))
        values = [size * rng.uniform(0.5, 1.5) for _ in keys]
        cells = [cell for value in values for cell in (amount(value, decimals), f"{rng.uniform(1, 60):.1f}%")[:step]]
        cells += [amount(sum(values), decimals)] * has_total + [
            f"{100 * (values[0] / values[1] - 1):.0f}%"
        ] * has_change
        rows.append((rng.choice((made_up_term(rng), rng.choice(LINE_ITEMS).name)), *cells))
    table, (group, year) = Table(tuple(rows)), rng.choice(keys)
    places = {1 + step * k: key for k, key in enumerate(keys)}
    if layout.startswith("groups"):
        mentions = {c: g for c, (g, y) in places.items() if y == year}
        return Sheet(
            table, "words", mentions, len(keys) + 1 if has_total else None, False, qualifier=year and f"in {year}"
        )
    dated = sorted(((y, c) for c, (g, y) in places.items() if g == group), reverse=True)
    whole = not group and not has_change and step == 1
    return Sheet(table, "periods", {c: y for y, c in dated}, None, whole, qualifier=group and f"for {group}")


def invented_examples(count: int, seed: int) -> list[Example]:
    return generate_over(lambda _, rng: (_invented(rng), ""), "numreason", count, seed, "practice")


def sheet_of(table: Table, rng: random.Random) -> Sheet:
    """A few rows and columns of any table, turned so that periods run across."""
    axes = axes_of(table)
    axes = axes.flipped if axes.periods_run_down else axes
    rows = sorted(rng.sample(axes.rows.places, min(len(axes.rows.places), rng.randint(3, MAX_ROWS))))
    first = rng.randrange(max(1, len(axes.columns.places) - MAX_COLUMNS + 1))
    columns = [0, *axes.columns.places[first : first + MAX_COLUMNS]]
    part = in_finqa_style(axes.table.cut([0, *rows], columns))
    axis = axes_of(part).columns
    sheet = Sheet(part, "words", {c: axis.headers[c] for c in axis.plain}, min(axis.totals, default=None), False)
    if len({axis.periods.get(column) for column in axis.plain} - {None}) < len(axis.plain):
        return sheet
    newest_first = sorted(axis.plain, key=lambda column: axis.periods[column].end, reverse=True)
    return replace(
        sheet, kind="periods", mentions={c: axis.headers[c] for c in newest_first}, whole_rows=axis.plain == axis.places
    )


def examples_over(tables: Sequence[Table], count: int, seed: int, kind: Kind = "numreason") -> list[Example]:
    """Self-supervised examples over a user's tables."""
    return generate_over(lambda _, rng: (sheet_of(rng.choice(tables), rng), ""), kind, count, seed, "own")
