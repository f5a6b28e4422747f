"""Functions of many values: SUM and its kind, with or without criteria."""

import math
import statistics
from collections.abc import Callable, Sequence

from nrpd_extras.formulas.criteria import Criterion
from nrpd_extras.formulas.values import (
    HIDDEN,
    Array,
    Operand,
    SheetError,
    Value,
    as_array,
    check_same_shape,
    check_work,
    computed,
    for_each,
    single,
)
from nrpd_utils.core.errors import DescriptionError, QuestionError
from nrpd_utils.core.layout import BLANK
from nrpd_utils.core.periods import without_periods

_CALCULATIONS: dict[str, Callable[[list[float]], float]] = {
    "sum": math.fsum,
    "average": statistics.fmean,
    "median": statistics.median,
    "min": min,
    "max": max,
    "product": math.prod,
    "stdev": statistics.stdev,
    "stdevp": statistics.pstdev,
}


def _values(operands: Sequence[Operand]) -> list[Value]:
    return [value for operand in operands for value in as_array(operand).values if value is not HIDDEN]


def _numbers(values: Sequence[Value]) -> list[Value]:
    """Return the numbers among values. Refuse a cell that cannot be read, and a year or a date among amounts."""
    numbers = [value for value in values if value.checked().is_number]
    times = [value for value in numbers if value.cell and value.cell.kind != "amount"]
    if times and any(value.cell and value.cell.kind == "amount" for value in numbers):
        raise QuestionError(f"{times[0].name} is a year or a date, and the formula takes it together with amounts.")
    return numbers


def _may_be_figure(value: Value) -> bool:
    """Return whether a text has digits that are no period, or is a placeholder such as `n/a`."""
    text = value.text()
    return bool(BLANK.fullmatch(text)) or any(map(str.isdigit, without_periods(text.lower())))


def _note_on_text(values: Sequence[Value]) -> str:
    """Return a note on the text that stands among numbers. Text before them is a header, unless it may be a figure."""
    start = next((at for at, value in enumerate(values) if value.is_number), len(values))
    doubtful = [value for value in values[:start] if _may_be_figure(value)]
    texts = [value.name for value in (*doubtful, *values[start:]) if value.cell and value.cell.kind == "text"]
    if not texts:
        return ""
    more = f" and {len(texts) - 3:,} more" if len(texts) > 3 else ""
    return f"Cells with no number were left out: {', '.join(texts[:3])}{more}."


def _reduced(op: str, values: Sequence[Value]) -> Value:
    """Return the sum, average and so on of the numbers among values."""
    numbers = _numbers(values)
    if not numbers and op != "sum":
        raise SheetError(f"There is no number to take the {op} of.")
    try:
        number = _CALCULATIONS[op]([value.number() for value in numbers])
    except statistics.StatisticsError as error:
        raise SheetError("A standard deviation needs two numbers or more.") from error
    except OverflowError:
        number = math.inf
    is_date = op in ("min", "max", "median", "average") and all(value.is_date for value in numbers)
    result = computed(op, number, numbers, is_date)
    result.note = _note_on_text(values)
    return result


def aggregate(op: str, *operands: Operand) -> Value:
    """Return SUM, AVERAGE and so on. Text in a range is passed over, but an argument that is only text is a slip."""
    for operand in operands:
        if isinstance(operand, Value) and not operand.is_dash:
            operand.number()
    truths_as_numbers = [_as_number(operand) if _is_truth(operand) else operand for operand in operands]
    values = _values(truths_as_numbers)
    if not any(value.checked().is_number or value.is_dash for value in values) and not _are_filtered_out(values):
        raise QuestionError(f"There is no number in {as_array(operands[0]).name} to take the {op} of.")
    return _reduced(op, values)


def _is_truth(operand: Operand) -> bool:
    return isinstance(operand, Value) and isinstance(operand.content, bool)


def _as_number(operand: Operand) -> Value:
    return computed("number", single(operand).number(), [single(operand)])


def _are_filtered_out(values: Sequence[Value]) -> bool:
    """Return whether values are the FALSEs of an IF whose condition no row meets."""
    return bool(values) and all(value.op == "constant" and value.reasons for value in values)


def _count(values: Sequence[Value]) -> Value:
    return computed("count", len(values), values)


def count_numbers(*operands: Operand) -> Value:
    return _count(_numbers(_values(operands)))


def count_filled(*operands: Operand) -> Value:
    return _count([value for value in _values(operands) if value.text()])


def count_empty(operand: Operand) -> Value:
    return _count([value for value in _values([operand]) if not value.text()])


def ranked(operand: Operand, rank: Operand, *, largest: bool) -> Operand:
    """Return LARGE or SMALL."""
    numbers = sorted(_numbers(_values([operand])), key=Value.number, reverse=largest)

    def at(place: Value) -> Value:
        if not 1 <= place.number() <= len(numbers):
            raise SheetError(f"There are too few numbers in {as_array(operand).name} for that rank.")
        return numbers[math.ceil(place.number()) - 1]

    return for_each(at, [rank])


def unique(operand: Operand) -> Array:
    """Return each different value of one column once."""
    array = as_array(operand)
    if array.width > 1:
        raise DescriptionError(f"UNIQUE takes one column, and {array.name} has several.")
    firsts: dict[object, Value] = {}
    for value in array.values:
        firsts.setdefault(value.content if value.is_number else value.text().casefold(), value)
    return Array(list(firsts.values()), 1, array.name)


def logical(combine: Callable[[list[bool]], bool], *operands: Operand) -> Value:
    """Return AND or OR."""
    values = [value for value in _values(operands) if value.checked().content is not None]
    return Value(combine([value.is_true() for value in values]), combine.__name__, tuple(values))


def sum_of_products(*operands: Operand) -> Value:
    """Return SUMPRODUCT. A row in which some factor is no number adds nothing."""
    arrays = list(map(as_array, operands))
    check_same_shape(arrays)
    for array in arrays:
        if any(isinstance(value.content, bool) for value in array.values):
            # Excel takes TRUE for 0 here and LibreOffice for 1.
            raise DescriptionError("SUMPRODUCT needs numbers, so write a condition as --(A2:A9>0) or multiply by it.")
        if not _numbers(_values([array])):
            raise QuestionError(f"There is no number in {array.name} to multiply.")
    rows = zip(*(array.values for array in arrays), strict=True)
    products = [_product(factors) for factors in rows if all(factor.is_number for factor in factors)]
    result = _reduced("sum", products)
    result.note = next(filter(None, (_note_on_text(array.values) for array in arrays)), "")
    return result


def _product(factors: Sequence[Value]) -> Value:
    if len(factors) == 1:
        return factors[0]
    return computed("*", math.prod(factor.number() for factor in factors), factors)


class _Conditional:
    """One call of a function such as SUMIFS. Its criteria may be arrays, and it then has a result for each."""

    def __init__(self, op: str, taken: Array, tested: Sequence[Array]) -> None:
        check_same_shape([taken, *tested])
        self.op = op
        self.taken = taken
        self.tested = tested
        self.results: dict[tuple[tuple[str, str], ...], Value] = {}

    def __call__(self, *given: Value) -> Value:
        criteria = list(map(Criterion, given))
        key = tuple(criterion.key for criterion in criteria)
        if key not in self.results:
            check_work(len(self.results) * len(self.taken.values) * len(criteria))
            self.results[key] = self._result(criteria, given)
        return self.results[key]

    def _result(self, criteria: Sequence[Criterion], given: tuple[Value, ...]) -> Value:
        places = [at for at, value in enumerate(self.taken.values) if value is not HIDDEN]
        tests = sorted(zip(criteria, self.tested, strict=True), key=lambda test: test[0].wanted.is_number)
        for criterion, tested in tests:  # Names come first, so that an unclear figure in another row does no harm.
            places = [at for at in places if criterion.passes(tested.values[at])]
        if not places:
            self._check_criteria(tests)
        values = [self.taken.values[at] for at in places]
        if self.op == "count":
            result = _count(values)
        else:
            self._check_has_numbers(values)
            result = _reduced(self.op, values)
        result.reasons = given
        if not places:
            result.note = "No row meets the criteria."
        return result

    def _check_criteria(self, tests: Sequence[tuple[Criterion, Array]]) -> None:
        """Refuse criteria that no row meets because one is misspelt, or is a test of the wrong range."""
        for criterion, tested in tests:
            criterion.check_fits(tested)
            is_missing = criterion.is_name and not any(map(criterion.passes, tested.values))
            if is_missing and self.op != "count":
                raise QuestionError(f"No cell of {tested.name} has the text that the formula looks for there.")

    def _check_has_numbers(self, values: Sequence[Value]) -> None:
        """Refuse to give 0 for rows that meet the criteria and have only text, such as names or `n/a`."""
        if any(value.checked().is_number or value.is_dash for value in values):
            return
        if any(value.text() for value in values):
            raise QuestionError(f"There is no number in {self.taken.name} in the rows that meet the criteria.")


def with_criteria(op: str, taken: Operand, *pairs: Operand) -> Operand:
    """Return SUMIFS, AVERAGEIFS and so on. Each pair is a range and its criterion."""
    if len(pairs) % 2:
        raise DescriptionError(f"{op.upper()}IFS needs a criterion after each range that it tests.")
    return for_each(_Conditional(op, as_array(taken), list(map(as_array, pairs[::2]))), pairs[1::2])


def with_criterion(op: str, tested: Operand, criterion: Operand, taken: Operand | None = None) -> Operand:
    """Return SUMIF or AVERAGEIF."""
    return with_criteria(op, taken or tested, tested, criterion)


def count_with_criteria(*pairs: Operand) -> Operand:
    return with_criteria("count", pairs[0], *pairs)
