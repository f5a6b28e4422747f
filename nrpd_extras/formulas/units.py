"""The unit of a formula's value, where it is certain."""

import math
from collections.abc import Callable
from functools import cache

from nrpd_extras.formulas.values import Value, walk
from nrpd_utils.core.source import Position
from nrpd_utils.core.table import Table
from nrpd_utils.tables.cells import position_in_grid
from nrpd_utils.tables.facts import facts_of
from nrpd_utils.tables.units import FRACTION, NO_UNIT, POINTS, Unit

_KEEP_UNIT = ("+", "-", "sum", "average", "median", "min", "max", "stdev", "stdevp", "negative", "abs")
_ROUNDINGS = ("round", "roundup", "rounddown")


def cell_units(table: Table | None) -> Callable[[Value], Unit]:
    """Return a function that gives a cell's unit. Without a table's headers and title, only a `%` is certain."""
    facts = facts_of(table) if table else None
    places: dict[Position | None, tuple[int, int]] = {}
    if facts is not None:
        places = {position_in_grid(facts.table, (r, c)): (r, c) for r in facts.rows for c in facts.columns}

    def unit(value: Value) -> Unit:
        if value.cell and value.cell.mark == "%":
            return FRACTION
        if facts is None or value.position not in places:
            return NO_UNIT
        fact = facts.fact(*places[value.position])
        # A number format may show a figure in thousands, and a formula reads what is stored.
        return fact.unit if value.is_number and math.isclose(fact.value, value.number()) else NO_UNIT

    return unit


def unit_of(value: Value, unit_of_cell: Callable[[Value], Unit]) -> Unit:
    """Return the unit of a calculation, or `NO_UNIT` if there is any doubt."""

    @cache
    def unit(part: Value) -> Unit:
        if part.cell:
            return unit_of_cell(part)
        if part.op in _ROUNDINGS:
            return unit(part.parts[0])
        if part.op == "-" and _is_constant(part.parts[1], 1) and _is_ratio(part.parts[0], unit):
            return FRACTION
        if part.op in _KEEP_UNIT:
            return _shared_unit(part, unit)
        if part.op == "/":
            return _unit_of_quotient(part.parts[0], part.parts[1], unit)
        if part.op == "*" and len(part.parts) == 2:
            return _unit_of_product(*part.parts, unit=unit)
        return NO_UNIT

    return unit(value)


def _is_constant(value: Value, number: float) -> bool:
    return value.op == "constant" and value.content == number


def _is_ratio(value: Value, unit: Callable[[Value], Unit]) -> bool:
    """Return whether a value is one figure over another in the same unit, or a power of that."""
    if value.op == "^":
        return _is_ratio(value.parts[0], unit)
    if value.op != "/" or any(part.op == "constant" for part in value.parts):
        return False
    top, bottom = value.parts
    return unit(top) == unit(bottom)


def _shared_unit(value: Value, unit: Callable[[Value], Unit]) -> Unit:
    units = {unit(part) for part in value.parts if not part.is_dash}
    shared = units.pop() if len(units) == 1 else NO_UNIT
    return POINTS._replace(scale=shared.scale) if value.op == "-" and shared.kind == "%" else shared


def _unit_of_quotient(top: Value, bottom: Value, unit: Callable[[Value], Unit]) -> Unit:
    """Return a percentage for a growth rate or a share of a sum, and the parts' unit for an average written out."""
    above = {part.position for part in walk(top) if part.cell}
    below = {part.position for part in walk(bottom) if part.cell}
    if not above or not below:
        is_average = top.op in ("+", "sum") and _is_constant(bottom, len(above))
        return unit(top) if is_average else NO_UNIT
    is_growth = top.op == "-" and below < above
    is_share = bottom.op in ("+", "sum") and top.op in ("cell", "+", "sum") and above < below
    return FRACTION if is_growth or is_share else NO_UNIT


def _unit_of_product(a: Value, b: Value, unit: Callable[[Value], Unit]) -> Unit:
    """Return the unit of a fraction times 100, or of a negated figure."""
    figure, factor = (b, a) if a.op == "constant" else (a, b)
    if _is_constant(factor, 100) and unit(figure) in (FRACTION, POINTS):
        return unit(figure)._replace(scale=0.01)
    is_minus_one = factor.op == "negative" and _is_constant(factor.parts[0], 1)
    return unit(figure) if is_minus_one else NO_UNIT
