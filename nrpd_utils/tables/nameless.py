"""Rows of figures that have no name. Such a row is a total only if the rows above it add up to it."""

from collections.abc import Sequence
from functools import lru_cache

from nrpd_utils.core.layout import Row
from nrpd_utils.tables.facts import Facts
from nrpd_utils.tables.sums import is_sum

MOST_CELLS_ADDED = 10_000_000  # If checking would take more, no nameless row is taken for a total.


def _heading_above(rows: Sequence[Row], at: int) -> int:
    """Return the place of the heading of a row's section, or 0."""
    return next((r for r in reversed(range(1, at)) if not any(rows[r][1:])), 0)


def _total_name(rows: Sequence[Row], at: int) -> str:
    """Return the name of a nameless row that is the sum of its section or of all the rows above it, or else ''."""
    heading = _heading_above(rows, at)
    if heading and is_sum(rows[at], rows[heading + 1 : at]):
        return f"total {rows[heading][0].rstrip(' :')}"
    return "total" if is_sum(rows[at], rows[1:at]) else ""


def _totals(rows: Sequence[Row], nameless: list[int]) -> dict[int, str]:
    """Return a name for each of these rows that is a total."""
    if not nameless or sum(nameless) * len(rows[0]) > MOST_CELLS_ADDED:
        return {}
    return {at: name for at in nameless if (name := _total_name(rows, at))}


def with_totals_named(rows: Sequence[Row]) -> tuple[Row, ...]:
    """Return the rows with a name for each nameless total that closes a section or the table."""
    nameless = [at for at in range(3, len(rows)) if not rows[at][0]]
    closing = [at for at in nameless if at + 1 == len(rows) or not any(rows[at + 1][1:])]
    named = list(rows)
    for at, name in _totals(rows, closing).items():
        named[at] = (name, *rows[at][1:])
    return tuple(named)


@lru_cache(maxsize=4)
def stray_rows(facts: Facts) -> frozenset[int]:
    """Return the nameless rows, among named ones, that are no sums. Nothing says whether they are parts or totals."""
    rows = facts.table.rows
    keys = [c for c in range(len(rows[0])) if c not in facts.columns]
    nameless = [r for r in facts.rows if r and not rows[r][0] and not any(rows[r][c] for c in keys)]
    if len(nameless) == len(facts.rows):
        return frozenset()
    return frozenset(nameless).difference(_totals(rows, nameless))
