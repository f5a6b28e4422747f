"""A value's calculation, written out for a person or as a Program."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from nrpd_extras.formulas.criteria import COMPARISONS
from nrpd_extras.formulas.scalars import calendar_date
from nrpd_extras.formulas.values import Value
from nrpd_utils.core.formulas import CONSTANT_OF
from nrpd_utils.core.program import Program, Step

MOST_PARTS_SHOWN = 6
MOST_PARTS_IN_PROGRAM = 200  # The sum or the average of more stands in a program as its value.
_BINDING = {**dict.fromkeys(COMPARISONS, 1), "&": 2, "+": 3, "-": 3, "sum": 3, "*": 4, "/": 4, "^": 5}
_STEPS = {"+": "add", "sum": "add", "-": "subtract", "*": "multiply", "product": "multiply", "/": "divide", "^": "exp"}


def _condition_factor(value: Value) -> bool | None:
    """Return the truth of a condition that stands as a factor, perhaps as `--(...)`, or None for any other value."""
    if value.op in ("negative", "number") and value.content in (0, 1):
        return _condition_factor(value.parts[0].parts[0] if value.parts[0].op == "negative" else value.parts[0])
    return value.content if isinstance(value.content, bool) else None


def without_conditions(value: Value) -> Value:
    """Return a calculation with each sum of `condition * amount` as the sum of the amounts that meet the condition."""

    @cache
    def plain(part: Value) -> Value:
        if not part.parts:
            return part
        parts = tuple(map(plain, part.parts))
        if part.op == "*":
            return _product_without_conditions(part, parts)
        if part.op == "sum":
            conditions = [_condition_factor(each) for each in parts]
            parts = tuple(each for each, is_met in zip(parts, conditions, strict=True) if is_met is not False)
            if None not in conditions:
                return replace(part, op="count", parts=tuple(map(_tested, parts)))
        return replace(part, parts=parts)

    return plain(value)


def _product_without_conditions(product: Value, factors: tuple[Value, ...]) -> Value:
    conditions = [_condition_factor(factor) for factor in factors]
    if False in conditions:
        return factors[conditions.index(False)]
    others = tuple(factor for factor, is_met in zip(factors, conditions, strict=True) if is_met is None)
    if len(others) > 1:
        return replace(product, parts=others)
    return others[0] if others else factors[0]


def _tested(condition: Value) -> Value:
    """Return the first cell that a condition tests."""
    while condition.parts:
        condition = next((part for part in condition.parts if part.op != "constant"), condition.parts[0])
    return condition


def shown(value: Value) -> str:
    """Return a value as the working shows it."""
    if value.is_number and value.is_date:
        return calendar_date(value.number()).isoformat()
    if not value.is_number or (value.cell and value.cell.kind == "year"):
        return value.text()
    if value.cell and value.cell.mark == "%":
        return f"{value.number() * 100:.12g}%"
    return f"{value.number():,.12g}" if value.cell else f"{value.number():.12g}"


def written(value: Value, name: Callable[[Value], str], binding: int = 0, most: int = MOST_PARTS_SHOWN) -> str:
    """Return a calculation as arithmetic, with each cell under its `name`: `(Rent 2023 - Rent 2022) / Rent 2022`.

    A list of more than `most` parts is cut short. An operation that binds less than `binding` is bracketed.
    """
    if not value.parts:
        return name(value) if value.cell else shown(value)
    if value.op in ("negative", "%"):
        inner = written(value.parts[0], name, binding=max(_BINDING.values()) + 1, most=most)
        return f"{inner}%" if value.op == "%" else f"-{inner}"
    own = _BINDING.get(value.op, 0)
    if len(value.parts) > max(most, 3):
        texts = _ends(value, name, own, most)
    else:
        texts = [written(part, name, own + 1 if at and own else own, most) for at, part in enumerate(value.parts)]
    if not own:
        return f"{value.op}({', '.join(texts)})"
    text = f" {'+' if value.op == 'sum' else value.op} ".join(texts)
    return f"({text})" if own < binding and len(texts) > 1 else text


def _ends(value: Value, name: Callable[[Value], str], binding: int, most: int) -> list[str]:
    """Return the first and last parts of a long list. A long list inside another is only counted."""
    if not most:
        return [f"{len(value.parts):,} values"]
    first, second, last = (written(value.parts[at], name, binding, most=0) for at in (0, 1, -1))
    return [first, second, "...", last]


def program_of(value: Value) -> Program | None:
    """Return a program that gives a value, or None for a text, a date or a comparison other than `>` and `<`.

    The result of anything that programs cannot say, such as a count or a rounding, stands in it as a number.
    """
    steps: list[Step] = []

    def step(op: str, a: str, b: str) -> str:
        steps.append(Step(op, a, b))
        return f"#{len(steps) - 1}"

    def chain(op: str, parts: tuple[Value, ...]) -> str:
        result = operand(parts[0])
        for part in parts[1:]:
            result = step(op, result, operand(part))
        return result

    @cache
    def operand(part: Value) -> str:
        if not 0 < len(part.parts) <= MOST_PARTS_IN_PROGRAM or len(steps) > 5 * MOST_PARTS_IN_PROGRAM:
            return _literal(part)
        if part.op in _STEPS:
            return chain(_STEPS[part.op], part.parts)
        if part.op == "average":
            return step("divide", chain("add", part.parts), _literal(Value(float(len(part.parts)))))
        if part.op == "negative" or (part.op == "abs" and part.parts[0].number() < 0):
            return step("multiply", operand(part.parts[0]), "const_m1")
        if part.op in ("abs", "min", "max"):
            return operand(next(each for each in part.parts if each.number() == part.number()))
        return _literal(part)

    if value.op in (">", "<") and all(part.is_number for part in value.parts):
        larger, smaller = value.parts if value.op == ">" else value.parts[::-1]
        step("greater", operand(larger), operand(smaller))
        return Program(tuple(steps)) if Program(tuple(steps)).execute() == ("yes" if value.content else "no") else None
    if not value.is_number or value.is_date:
        return None
    result = operand(value)
    if result != f"#{len(steps) - 1}":  # The language has no step that only reads a cell.
        step("multiply", result, "const_1")
    return Program(tuple(steps))


def _literal(value: Value) -> str:
    text = repr(value.number()).removesuffix(".0")
    return CONSTANT_OF.get(text, text) if value.op == "constant" else text
