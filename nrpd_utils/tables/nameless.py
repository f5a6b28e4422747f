"""Rows of figures that have no name. Such a row is a total only if the rows above it add up to it."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

from nrpd_utils.core.layout import BLANK, Row
from nrpd_utils.core.numbers import cell_number, cell_value, operand_value
from nrpd_utils.tables.facts import Facts
from nrpd_utils.tables.roles import role_of

MOST_ROUNDING = 0.02  # As a share of the total.
MOST_CELLS_ADDED = 10_000_000  # If checking would take more, no nameless row is taken for a total.


def _is_total(row: Row) -> bool:
    """Return whether a row is called a total, or has figures alone."""
    return role_of(row[0]) == "total" if row[0] else all(cell_number(x) or BLANK.fullmatch(x) for x in row)


def _heading_above(rows: Sequence[Row], at: int) -> int:
    """Return the place of the heading of a row's section, or 0."""
    return next((r for r in reversed(range(1, at)) if not any(rows[r][1:])), 0)


def _ways_to_add(above: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """Yield the rows that a total below these could add up: the parts, the subtotals, or those from the last on."""
    yield [row for row in above if not _is_total(row)]
    totals = [r for r, row in enumerate(above) if _is_total(row)]
    if totals:
        yield [above[r] for r in totals]
        yield above[totals[-1] :]
        yield above[totals[-1] + 1 :]


def _adds_up(total: str, cells: list[str]) -> bool:
    """Return whether cells add up to a total, but for the rounding of each to the total's last digit."""
    values = [value for value in map(cell_value, cells) if not math.isnan(value)]
    places = len(total.removesuffix("%").partition(".")[2])
    step = 10**-places / (100 if total.endswith("%") else 1)
    rounding = min(step * (len(values) + 1) / 2, MOST_ROUNDING * abs(operand_value(total)))
    return bool(values) and math.isclose(sum(values), operand_value(total), abs_tol=max(rounding, 1e-9))


def _is_sum(row: Row, above: Sequence[Row]) -> bool:
    """Return whether rows above add up to a row in half of its columns. The others may hold prices or rates."""
    totals = {c: number for c, number in enumerate(map(cell_number, row)) if number and operand_value(number)}
    for parts in _ways_to_add(above):
        fitting = [c for c, total in totals.items() if _adds_up(total, [part[c] for part in parts])]
        if fitting and len(fitting) >= len(totals) / 2:
            return True
    return False


def _total_name(rows: Sequence[Row], at: int) -> str:
    """Return the name of a nameless row that is the sum of its section or of all the rows above it, or else ''."""
    heading = _heading_above(rows, at)
    if heading and _is_sum(rows[at], rows[heading + 1 : at]):
        return f"total {rows[heading][0].rstrip(' :')}"
    return "total" if _is_sum(rows[at], rows[1:at]) else ""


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
