"""Whether a row's figures are the sum, or another summary, of those of the rows beside it."""

import math
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean, median

from nrpd_utils.core.layout import BLANK, Row
from nrpd_utils.core.numbers import cell_number, cell_value, operand_value
from nrpd_utils.tables.roles import Role, role_of

MOST_ROUNDING = 0.02  # As a share of the total.
Statistic = Callable[[list[float]], float]
_STATISTICS: dict[Role, tuple[Statistic, ...]] = {"total": (sum,), "derived": (fmean, median, min, max)}


def _is_total(row: Row) -> bool:
    """Return whether a row is called a total, or has figures alone."""
    names = [cell for cell in row[1:] if not cell_number(cell) and not BLANK.fullmatch(cell)]
    return any(role_of(name) == "total" for name in (row[0], *names)) or not (row[0] or names)


def _ways_to_add(above: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """Yield the rows that a total below these could add up: the parts, the subtotals, or those from the last on."""
    yield [row for row in above if not _is_total(row)]
    totals = [r for r, row in enumerate(above) if _is_total(row)]
    if totals:
        yield [above[r] for r in totals]
        yield above[totals[-1] :]
        yield above[totals[-1] + 1 :]


def is_result(printed: str, cells: Sequence[str], statistic: Statistic = sum) -> bool:
    """Return whether a number is a statistic of some cells, but for the rounding of each to its last digit."""
    values = [value for value in map(cell_value, cells) if not math.isnan(value)]
    places = len(printed.removesuffix("%").partition(".")[2])
    step = 10**-places / (100 if printed.endswith("%") else 1)
    rounded_count = len(values) + 1 if statistic is sum else 1
    rounding = min(step * rounded_count / 2, MOST_ROUNDING * abs(operand_value(printed)))
    return bool(values) and math.isclose(statistic(values), operand_value(printed), abs_tol=max(rounding, 1e-9))


def is_sum(row: Row, above: Sequence[Row], statistic: Statistic = sum) -> bool:
    """Return whether rows above add up to a row in half of its columns. The others may hold prices or rates."""
    totals = {c: number for c, number in enumerate(map(cell_number, row)) if number and operand_value(number)}
    for parts in _ways_to_add(above):
        fitting = [c for c, total in totals.items() if is_result(total, [part[c] for part in parts], statistic)]
        if fitting and len(fitting) >= len(totals) / 2:
            return True
    return False


def is_borne_out(rows: Sequence[Row], at: int, role: Role) -> bool:
    """Return whether a row's figures are what its role says, of the rows above it or of those below it."""
    above = rows[1:at]
    below = rows[:at:-1]
    return any(is_sum(rows[at], others, statistic) for others in (above, below) for statistic in _STATISTICS[role])
