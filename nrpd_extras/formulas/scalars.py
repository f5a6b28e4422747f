"""Operators and functions of single values: arithmetic, dates, text and IF."""

import datetime
import math
import operator
from collections.abc import Callable
from dataclasses import replace
from decimal import Context, Decimal

from nrpd_extras.formulas.criteria import as_number_if_spelt, fits
from nrpd_extras.formulas.values import SheetError, Value, computed
from nrpd_utils.core.periods import period_of
from nrpd_utils.tables.cell_values import days_since_zero
from nrpd_utils.tables.limits import MAX_CELL_LENGTH
from nrpd_utils.tables.number_formats import DAY_ZERO

ARITHMETIC: dict[str, Callable[..., float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": math.pow,
    "negative": operator.neg,
    "%": lambda number: number / 100,
    "abs": abs,
    "sqrt": math.sqrt,
    "ln": math.log,
    "log10": math.log10,
    "exp": math.exp,
    "int": math.floor,
    "mod": operator.mod,
}
_FALSE = Value(False)
_ZERO = Value(0.0)
_ONE = Value(1.0)


def arithmetic(op: str, *values: Value) -> Value:
    """Return the result of an operator, or of a function such as ABS."""
    operands = list(map(as_number_if_spelt, values))
    try:
        number = ARITHMETIC[op](*(operand.number() for operand in operands))
    except ZeroDivisionError as error:
        raise SheetError("The formula divides by zero.") from error
    except (ValueError, OverflowError) as error:
        raise SheetError("A root, a power or a logarithm in the formula has no finite, real result.") from error
    moves_date = op in ("+", "-") and operands[0].is_date != operands[1].is_date
    return computed(op, number, operands, is_date=moves_date)


def rounded(op: str, rounding: str, value: Value, places: Value = _ZERO) -> Value:
    """Return a number rounded as it is written in decimals, so that 2.675 becomes 2.68."""
    number = Decimal(f"{value.number():.15g}")
    step = Decimal(1).scaleb(-max(-330, min(330, int(places.number()))))
    return computed(op, float(number.quantize(step, context=Context(prec=700, rounding=rounding))), (value, places))


def if_then(condition: Value, if_true: Value, if_false: Value = _FALSE) -> Value:
    chosen = if_true if condition.is_true() else if_false
    return replace(chosen, reasons=(*chosen.reasons, condition))


def negation(value: Value) -> Value:
    return Value(not value.is_true(), "not", (value,))


def is_number(value: Value) -> Value:
    """Return ISNUMBER, which is FALSE for a spreadsheet's own error, such as that of a SEARCH that finds nothing."""
    if isinstance(value.content, SheetError):
        return Value(False, "isnumber")
    return Value(value.checked().is_number, "isnumber", (value,))


def date(year: Value, month: Value, day: Value) -> Value:
    """Return DATE. A month or a day that is out of range runs over, so month 13 is January of the next year."""
    years, month_of_year = divmod(int(year.number()) * 12 + int(month.number()) - 1, 12)
    if not 1900 <= years <= 9999:
        raise SheetError("DATE needs a year of four digits, then the month and the day.")
    first = days_since_zero(datetime.date(years, month_of_year + 1, 1))
    return Value(float(first + int(day.number()) - 1), reasons=(year, month, day), is_date=True)


def calendar_date(day_number: float) -> datetime.date:
    try:
        return DAY_ZERO + datetime.timedelta(days=math.floor(day_number))
    except OverflowError as error:
        raise SheetError("A date in the formula is outside the calendar.") from error


def part_of_date(part: str, value: Value) -> Value:
    """Return the year, the month or the day of a date. A label such as `Mar 2024` has the first two."""
    value = as_number_if_spelt(value)
    period = period_of(value.text()) if isinstance(value.content, str) else None
    if period and period.year and period.month and part != "day":
        return computed(part, getattr(period, part), (value,))
    if value.cell and value.cell.kind == "year":
        raise SheetError(f"{value.name} is a year already, and no date.")
    return computed(part, getattr(calendar_date(value.number()), part), (value,))


def joined(a: Value, b: Value) -> Value:
    """Return `a & b`. A number is written plainly and a date as its day number, so that a criterion can be built."""
    text = "".join(f"{value.content:.15g}" if value.checked().is_number else value.text() for value in (a, b))
    if len(text) > MAX_CELL_LENGTH:
        raise SheetError(f"A text in the formula has more than {MAX_CELL_LENGTH:,} characters, which is the limit.")
    return Value(text, "&", (a, b), is_date=b.is_date and len(a.text()) <= len(">="))


def _length(count: Value) -> int:
    if count.number() < 0:
        raise SheetError("A number of characters cannot be negative.")
    return int(count.number())


def left(text: Value, count: Value = _ONE) -> Value:
    return Value(text.text()[: _length(count)], "left", (text, count))


def right(text: Value, count: Value = _ONE) -> Value:
    start = max(len(text.text()) - _length(count), 0)
    return Value(text.text()[start:], "right", (text, count))


def middle(text: Value, start: Value, count: Value) -> Value:
    if start.number() < 1:
        raise SheetError("MID counts characters from 1.")
    return Value(text.text()[_length(start) - 1 :][: _length(count)], "mid", (text, start, count))


def length(text: Value) -> Value:
    return computed("len", len(text.text()), (text,))


def search(wanted: Value, within: Value) -> Value:
    """Return SEARCH: where a text first stands in another, counted from 1."""
    text = within.text()
    pattern = wanted.text()
    if not fits(text, f"*{pattern}*"):
        raise SheetError("SEARCH does not find its text.")
    start = next(at for at in range(len(text) + 1) if fits(text[at:], f"{pattern}*"))
    return computed("search", start + 1, (wanted, within))
