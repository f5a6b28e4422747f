"""Pretraining examples: generated questions over a user's tables, or over synthetic ones."""

import random
from collections.abc import Sequence

from nrpd_extras.guided.frozen.axes import axes_of
from nrpd_extras.guided.synthetic_tables import synthetic_sheet
from nrpd_utils.core.example import Example
from nrpd_utils.core.table import Table
from nrpd_utils.data.finqa import in_finqa_style
from nrpd_utils.paper.generation.generate import Kind, generate_over
from nrpd_utils.paper.generation.layouts import Sheet

MAX_ROWS, MAX_COLUMNS = 8, 6


def synthetic_examples(count: int, seed: int) -> list[Example]:
    """Return generated examples over synthetic tables. The split's name is part of the seed."""
    return generate_over(lambda _, rng: (synthetic_sheet(rng), ""), "numreason", count, seed, split="practice")


def _random_part(table: Table, rng: random.Random) -> Table:
    """Return a few rows and neighbouring columns of a table, turned so that periods run across."""
    axes = axes_of(table)
    if axes.periods_run_down:
        axes = axes.flipped
    row_count = min(len(axes.rows.places), rng.randint(3, MAX_ROWS))
    rows = sorted(rng.sample(axes.rows.places, row_count))
    first = rng.randrange(max(1, len(axes.columns.places) - MAX_COLUMNS + 1))
    columns = axes.columns.places[first : first + MAX_COLUMNS]
    return axes.table.cut([0, *rows], [0, *columns])


def _sampled_sheet(table: Table, rng: random.Random) -> Sheet:
    """Return a random part of any table, as a sheet to generate questions over."""
    part = in_finqa_style(_random_part(table, rng))
    axis = axes_of(part).columns
    total = min(axis.totals, default=None)
    periods = {axis.periods[column] for column in axis.plain if column in axis.periods}
    if len(periods) < len(axis.plain):
        mentions = {column: axis.headers[column] for column in axis.plain}
        return Sheet(table=part, kind="words", mentions=mentions, total=total, whole_rows=False)
    newest_first = sorted(axis.plain, key=lambda column: axis.periods[column].end, reverse=True)
    mentions = {column: axis.headers[column] for column in newest_first}
    return Sheet(table=part, kind="periods", mentions=mentions, total=total, whole_rows=axis.plain == axis.places)


def examples_over(tables: Sequence[Table], count: int, seed: int, kind: Kind = "numreason") -> list[Example]:
    """Return generated examples over a user's tables."""
    return generate_over(lambda _, rng: (_sampled_sheet(rng.choice(tables), rng), ""), kind, count, seed, split="own")
