"""The functions and operators that a formula may use, each with the numbers of arguments that it takes."""

from collections.abc import Callable
from decimal import ROUND_DOWN, ROUND_HALF_UP, ROUND_UP
from functools import partial
from typing import NamedTuple

from nrpd_extras.formulas import aggregates, lookups, scalars
from nrpd_extras.formulas.criteria import COMPARISONS, compare
from nrpd_extras.formulas.values import Array, Operand, Value, as_array, computed, for_each, single

MANY = 4096  # More than a formula has room for.


class Function(NamedTuple):
    apply: Callable[..., Operand]
    least: int
    most: int


def _of_values(function: Callable[..., Value], least: int, most: int | None = None) -> Function:
    """Return a function of single values, which is applied to each value of an array."""
    return Function(lambda *operands: for_each(function, operands), least, most or least)


def _arithmetic(op: str, count: int) -> Function:
    return _of_values(partial(scalars.arithmetic, op), count)


def _aggregate(op: str) -> Function:
    return Function(partial(aggregates.aggregate, op), 1, MANY)


def _with_criteria(op: str) -> Function:
    return Function(partial(aggregates.with_criteria, op), 3, MANY)


def _listed(*operands: Operand) -> Array:
    return Array(list(map(single, operands)), width=len(operands))


def _row_count(operand: Operand) -> Value:
    firsts = [value for value in as_array(operand).column(0).values if value.op != "hidden"]
    return computed("count", len(firsts), firsts)


OPERATORS = {
    **{sign: _arithmetic(sign, 2) for sign in "+-*/^"},
    **{sign: _of_values(partial(compare, sign), 2) for sign in COMPARISONS},
    "negative": _arithmetic("negative", 1),
    "%": _arithmetic("%", 1),
    "&": _of_values(scalars.joined, 2),
    "{": Function(_listed, 1, MANY),
}
FUNCTIONS = {
    "SUM": _aggregate("sum"),
    "AVERAGE": _aggregate("average"),
    "MEDIAN": _aggregate("median"),
    "MIN": _aggregate("min"),
    "MAX": _aggregate("max"),
    "PRODUCT": _aggregate("product"),
    "STDEV": _aggregate("stdev"),
    "STDEV.S": _aggregate("stdev"),
    "STDEV.P": _aggregate("stdevp"),
    "LARGE": Function(partial(aggregates.ranked, largest=True), 2, 2),
    "SMALL": Function(partial(aggregates.ranked, largest=False), 2, 2),
    "COUNT": Function(aggregates.count_numbers, 1, MANY),
    "COUNTA": Function(aggregates.count_filled, 1, MANY),
    "COUNTBLANK": Function(aggregates.count_empty, 1, 1),
    "ROWS": Function(_row_count, 1, 1),
    "UNIQUE": Function(aggregates.unique, 1, 1),
    "SUMPRODUCT": Function(aggregates.sum_of_products, 1, MANY),
    "SUMIFS": _with_criteria("sum"),
    "AVERAGEIFS": _with_criteria("average"),
    "MAXIFS": _with_criteria("max"),
    "MINIFS": _with_criteria("min"),
    "COUNTIFS": Function(aggregates.count_with_criteria, 2, MANY),
    "SUMIF": Function(partial(aggregates.with_criterion, "sum"), 2, 3),
    "AVERAGEIF": Function(partial(aggregates.with_criterion, "average"), 2, 3),
    "COUNTIF": Function(aggregates.count_with_criteria, 2, 2),
    "INDEX": Function(lookups.index, 2, 3),
    "MATCH": Function(lookups.match, 2, 3),
    "VLOOKUP": Function(lookups.vertical_lookup, 3, 4),
    "HLOOKUP": Function(lookups.horizontal_lookup, 3, 4),
    "XLOOKUP": Function(lookups.exact_lookup, 3, 3),
    "ABS": _arithmetic("abs", 1),
    "POWER": _arithmetic("^", 2),
    "SQRT": _arithmetic("sqrt", 1),
    "LN": _arithmetic("ln", 1),
    "LOG10": _arithmetic("log10", 1),
    "EXP": _arithmetic("exp", 1),
    "INT": _arithmetic("int", 1),
    "MOD": _arithmetic("mod", 2),
    "ROUND": _of_values(partial(scalars.rounded, "round", ROUND_HALF_UP), 1, 2),
    "ROUNDUP": _of_values(partial(scalars.rounded, "roundup", ROUND_UP), 1, 2),
    "ROUNDDOWN": _of_values(partial(scalars.rounded, "rounddown", ROUND_DOWN), 1, 2),
    "IF": _of_values(scalars.if_then, 2, 3),
    "AND": Function(partial(aggregates.logical, all), 1, MANY),
    "OR": Function(partial(aggregates.logical, any), 1, MANY),
    "NOT": _of_values(scalars.negation, 1),
    "ISNUMBER": _of_values(scalars.is_number, 1),
    "DATE": _of_values(scalars.date, 3),
    "YEAR": _of_values(partial(scalars.part_of_date, "year"), 1),
    "MONTH": _of_values(partial(scalars.part_of_date, "month"), 1),
    "DAY": _of_values(partial(scalars.part_of_date, "day"), 1),
    "LEFT": _of_values(scalars.left, 1, 2),
    "RIGHT": _of_values(scalars.right, 1, 2),
    "MID": _of_values(scalars.middle, 3),
    "LEN": _of_values(scalars.length, 1),
    "SEARCH": _of_values(scalars.search, 2),
}
