"""Functions that find a cell: INDEX, MATCH, VLOOKUP, HLOOKUP and XLOOKUP."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

from nrpd_extras.formulas.criteria import as_number_if_spelt, is_match, order
from nrpd_extras.formulas.values import (
    HIDDEN,
    Array,
    Operand,
    SheetError,
    Value,
    as_array,
    check_same_shape,
    check_work,
    for_each,
    single,
)
from nrpd_utils.core.errors import DescriptionError, QuestionError

EXACT = Value(0.0)
_ASCENDING = Value(1.0)


def _exact_places(wanted: Value, line: Array) -> list[int]:
    if isinstance(wanted.content, str) and any(value.is_number for value in line.values):
        wanted = as_number_if_spelt(wanted)
    return [at for at, value in enumerate(line.values) if value is not HIDDEN and is_match(value, wanted)]


def _nearest_places(wanted: Value, line: Array, direction: int) -> list[int]:
    """Return the last place that is not past a number, in a line that rises (1) or falls (-1)."""
    numbers = {at: value.number() for at, value in enumerate(line.values) if value.checked().is_number}
    is_sorted = all(order(a, b) != direction for a, b in pairwise(numbers.values()))
    if not wanted.is_number or not is_sorted:
        raise QuestionError(f"A nearest match needs sorted numbers in {line.name}. For an exact match, end with 0.")
    return [at for at, number in numbers.items() if order(number, wanted.number()) != direction][-1:]


def _place(line: Array, direction: int, wanted: Value) -> Value:
    places = _nearest_places(wanted, line, direction) if direction else _exact_places(wanted, line)
    if not places:
        raise SheetError(f"No cell of {line.name} has what the formula looks for there.")
    found = line.values[places[0]]
    note = f"{len(places):,} cells of {line.name} match, and the first was taken." if len(places) > 1 else ""
    return Value(places[0] + 1.0, "match", reasons=(found, wanted), note=note)


def match(wanted: Operand, within: Operand, kind: Operand = _ASCENDING) -> Operand:
    """Return MATCH: the place of a value in one row or column, counted from 1."""
    line = as_array(within)
    if 1 not in line.shape:
        raise DescriptionError(f"A look-up searches one row or one column, and {line.name} is neither.")
    check_work(len(as_array(wanted).values) * len(line.values))
    return for_each(partial(_place, line, order(single(kind).number(), 0)), [wanted])


def index(within: Operand, first: Operand, second: Operand | None = None) -> Operand:
    """Return INDEX: the cell in a row and a column, counted from 1. A 0 stands for them all."""
    array = as_array(within)
    places = (single(first), single(second or EXACT))
    row, column = (int(place.number()) for place in places)
    if second is None and array.height == 1:
        row, column = column, row
    if not (0 <= row <= array.height and 0 <= column <= array.width):
        raise SheetError(f"The formula asks for a row or a column that is outside {array.name}.")
    if row:
        array = array.row(row - 1)
    if column:
        array = array.column(column - 1)
    if len(array.values) > 1:
        return array
    found = array.values[0]
    return found if found is HIDDEN else replace(found, reasons=(*found.reasons, *places))


def vertical_lookup(wanted: Operand, within: Operand, column: Operand, is_nearest: Operand = _ASCENDING) -> Operand:
    keys = as_array(within).column(0)
    return index(within, match(wanted, keys, _ASCENDING if single(is_nearest).is_true() else EXACT), column)


def horizontal_lookup(wanted: Operand, within: Operand, row: Operand, is_nearest: Operand = _ASCENDING) -> Operand:
    keys = as_array(within).row(0)
    return index(within, row, match(wanted, keys, _ASCENDING if single(is_nearest).is_true() else EXACT))


def exact_lookup(wanted: Operand, keys: Operand, results: Operand) -> Operand:
    """Return XLOOKUP."""
    check_same_shape([as_array(keys), as_array(results)])
    return index(results, match(wanted, keys, EXACT))
