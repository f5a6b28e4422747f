"""Pretraining examples: generated questions over a user's tables, or over synthetic ones."""

import random
from collections.abc import Sequence
from dataclasses import replace

from nrpd_extras.guided.frozen.axes import axes_of
from nrpd_extras.guided.synthetic_tables import synthetic_sheet
from nrpd_utils.core.example import Example
from nrpd_utils.core.table import Table
from nrpd_utils.data.finqa import in_finqa_style
from nrpd_utils.paper.generation.generate import Kind, generate_over
from nrpd_utils.paper.generation.layouts import Sheet

MAX_ROWS, MAX_COLUMNS = 8, 6


def synthetic_examples(count: int, seed: int) -> list[Example]:
    """Return generated examples over synthetic tables. The last argument below is part of the seed."""
    return generate_over(lambda _, rng: (synthetic_sheet(rng), ""), "numreason", count, seed, "practice")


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
