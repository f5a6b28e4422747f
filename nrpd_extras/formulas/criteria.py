"""Comparing values, and the criteria of functions such as SUMIFS: `"Rent"`, `">=100"`, `"<>R*"`."""

import math
import operator
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import lru_cache

from nrpd_extras.formulas.values import HIDDEN, Array, SheetError, Value
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.core.periods import period_of
from nrpd_utils.tables.cell_values import amount_of, day_number

COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_CRITERION = re.compile(r"(<>|<=|>=|<|>|=|)\s*(.*)")
_NOT_A_WILDCARD = re.compile(r"~([*?~])|(\[)")


@lru_cache(maxsize=1000)
def _number_in(text: str) -> tuple[float, bool] | None:
    """Return the number that a formula's text spells, and whether it is a date."""
    day = day_number(text, order=None)
    if day is None:
        amount = amount_of(text, ".", may_be_label=True)
        return (amount.value, False) if amount else None
    if math.isnan(day):
        raise QuestionError("A date in the formula is unclear. Write it as DATE(year, month, day).")
    return float(day), True


def as_number_if_spelt(value: Value) -> Value:
    """Return a text such as "2023" or "2024-01-31" as its number, and any other value as it is."""
    if isinstance(value.content, str) and not value.cell and (spelt := _number_in(value.content)):
        number, is_date = spelt
        return Value(number, reasons=(value,), is_date=is_date)
    return value


def order(a: float | str, b: float | str) -> int:
    """Return -1, 0 or 1 as one number or text is before, equal to or after another. A sheet keeps 15 digits."""
    if isinstance(a, str) or isinstance(b, str):
        first, second = str(a).casefold(), str(b).casefold()
        return (first > second) - (first < second)
    if math.isclose(a, b, rel_tol=1e-15):
        return 0
    return 1 if a > b else -1


def compare(sign: str, a: Value, b: Value) -> Value:
    """Return whether a comparison holds. A spreadsheet ranks any text above every number, and we refuse to."""
    return Value(_holds(sign, a, b), sign, (a, b))


def _holds(sign: str, a: Value, b: Value) -> bool:
    if a.is_number or b.is_number:
        a, b = as_number_if_spelt(a), as_number_if_spelt(b)
    if not any(isinstance(value.content, str) for value in (a, b)):
        return COMPARISONS[sign](order(a.number(), b.number()), 0)
    if not any(isinstance(value.content, float | bool) for value in (a, b)):
        return COMPARISONS[sign](order(a.text(), b.text()), 0)
    if sign in ("=", "<>"):
        _check_not_period(a, wanted=b)
        _check_not_period(b, wanted=a)
        return sign == "<>"
    return COMPARISONS[sign](order(a.number(), b.number()), 0)


def _check_not_period(value: Value, wanted: Value) -> None:
    """Refuse to pass over a text such as `Mar 2024` or `31 Sept` where a date is looked for."""
    if wanted.is_date and isinstance(value.content, str) and period_of(value.content):
        raise SheetError(f"{value.name} is text and no full date, so compare it as text.")


@lru_cache(maxsize=1000)
def _pattern(text: str) -> str:
    """Return a text with a spreadsheet's wildcards, `*` and `?`, as fnmatch takes it. A `~` makes the next plain."""
    return _NOT_A_WILDCARD.sub(lambda found: f"[{found[1] or found[2]}]", text.casefold())


def fits(text: str, pattern: str) -> bool:
    return fnmatchcase(text.casefold(), _pattern(pattern))


def is_match(value: Value, wanted: Value) -> bool:
    """Return whether a value is the one that is looked for. A text may have wildcards, and a cell's own text counts."""
    if isinstance(wanted.content, str):
        return bool(value.text()) and fits(value.text(), wanted.content)
    _check_not_period(value, wanted)
    is_alike = type(value.checked().content) is type(wanted.checked().content)
    return is_alike and order(value.number(), wanted.number()) == 0


class Criterion:
    """A test of a cell: a sign, which is `=` unless one is written, and a value."""

    def __init__(self, given: Value) -> None:
        self.sign = "="
        self.wanted = Value(given.text()) if given.cell and given.cell.kind == "unclear" else given.checked()
        if given.content is None and not given.text():
            self.wanted = Value(0.0)  # As a spreadsheet has it.
        elif isinstance(given.content, str) and (found := _CRITERION.match(given.content)):
            self.sign = found[1] or "="
            self.wanted = as_number_if_spelt(Value(found[2]))
            self.wanted.is_date |= given.is_date

    @property
    def key(self) -> tuple[str, str]:
        return self.sign, self.wanted.text().casefold()

    @property
    def is_name(self) -> bool:
        return self.sign == "=" and isinstance(self.wanted.content, str) and bool(self.wanted.content)

    def passes(self, value: Value) -> bool:
        if value is HIDDEN:
            return False
        if self.sign in ("=", "<>"):
            is_equal = is_match(value, self.wanted) if self.wanted.content != "" else not value.text()
            return is_equal == (self.sign == "=")
        if isinstance(self.wanted.content, str):
            is_text = isinstance(value.content, str)
            return is_text and COMPARISONS[self.sign](order(value.text(), self.wanted.content), 0)
        _check_not_period(value, self.wanted)
        return value.checked().is_number and COMPARISONS[self.sign](order(value.number(), self.wanted.number()), 0)

    def check_fits(self, tested: Array) -> None:
        """Refuse a number or a date as the test of a range that has none, and a year as that of dates."""
        if not self.wanted.is_number:
            return
        numbers = [value for value in tested.values if value.checked().is_number]
        if not numbers:
            raise QuestionError(f"The formula tests {tested.name} against a number or a date, and it holds neither.")
        if 1900 <= self.wanted.number() <= 2100 and all(value.is_date for value in numbers):
            raise QuestionError(f"{tested.name} holds dates and not years, so test it against DATE(year, month, day).")
