"""A calculation: a tree of operations over facts, with its unit, its program and its working."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from nrpd_utils.core.errors import QuestionError
from nrpd_utils.core.formulas import CONSTANT_OF, SIGNS
from nrpd_utils.core.numbers import operand_value
from nrpd_utils.core.program import Program, Step
from nrpd_utils.tables.facts import Fact
from nrpd_utils.tables.units import NO_UNIT, POINTS, Unit

AGGREGATES = ("sum", "average", "max", "min")
_BINDING = {"greater": 0, "add": 1, "subtract": 1, "sum": 1, "multiply": 2, "divide": 2, "exp": 3}


@dataclass(frozen=True)
class Calculation:
    """`op` is `cell`, `amount` (from the text), `number`, an aggregate of any parts, or an operation on two."""

    op: str
    parts: tuple["Calculation", ...] = ()
    unit: Unit = NO_UNIT
    number: str = ""
    fact: Fact | None = None
    whole_row: str = ""  # The header of the row that an aggregate reads, if it reads all of it.

    @cached_property
    def value(self) -> float:
        return operand_value(self.number) if self.number else float(self.program(spelt_out=True).execute())

    def facts(self) -> Iterator[Fact]:
        yield from [self.fact] if self.fact else (fact for part in self.parts for fact in part.facts())

    def program(self, spelt_out: bool = False) -> Program:
        """The language has no step that only reads a cell, so a look-up is the cell times 1."""
        steps: list[Step] = []

        def step(op: str, a: str, b: str) -> str:
            steps.append(Step(op, a, b))
            return f"#{len(steps) - 1}"

        def operand(part: Calculation) -> str:
            if part.number:
                return CONSTANT_OF.get(part.number, part.number) if part.op == "number" else part.number
            if part.whole_row and not spelt_out:
                return step(f"table_{part.op}", part.whole_row, "none")
            if part.op in ("max", "min"):
                return operand((max if part.op == "max" else min)(part.parts, key=lambda each: each.value))
            result = operand(part.parts[0])
            for other in part.parts[1:]:
                result = step("add" if part.op in AGGREGATES else part.op, result, operand(other))
            return step("divide", result, operand(number(len(part.parts)))) if part.op == "average" else result

        result = operand(self)
        return Program(tuple(steps) or (Step("multiply", result, "const_1"),))

    def written(self, name: Callable[[Fact], str], most: int = 12, binding: int = 0) -> str:
        """As arithmetic that a person reads: `(Rent 2023 - Rent 2022) / Rent 2022`."""
        if not self.parts:
            return name(self.fact) if self.fact else self.number
        if self.op == "multiply" and self.parts[1] == number(-1) and self.parts[0].value < 0:
            return f"abs({self.parts[0].written(name, most)})"
        own = _BINDING.get(self.op, 0)
        parts = (
            self.parts if len(self.parts) <= most else (*self.parts[:2], Calculation("", number="..."), self.parts[-1])
        )
        texts = [
            part.written(name, most, own + (bool(k) or self.op == "exp") if own else 0) for k, part in enumerate(parts)
        ]
        if self.op not in _BINDING:
            return f"{self.op}({', '.join(texts)})"
        text = f" {SIGNS.get(self.op, '+')} ".join(texts)
        return f"({text})" if own < binding else text

    def described(self, name: Callable[[Fact], str], is_inner: bool = False) -> str:
        """As a description in the paper's form: `[ Rent - Rent ] / Rent`."""
        if not self.parts:
            return name(self.fact) if self.fact else self.number
        if self.op in AGGREGATES:
            names = list(dict.fromkeys(part.described(name, True) for part in self.parts[:12]))
            return f"{self.op} of {', '.join(names)}{', ...' if len(names) > 11 else ''}"
        text = f" {SIGNS[self.op]} ".join(part.described(name, True) for part in self.parts)
        return f"[ {text} ]" if is_inner else text


def cell(fact: Fact) -> Calculation:
    return Calculation("cell", (), fact.unit, fact.number or "0", fact)


def number(value: float | str) -> Calculation:
    return Calculation("number", number=value if isinstance(value, str) else f"{value:.15g}")


def negated(part: Calculation) -> Calculation:
    return Calculation("multiply", (part, number(-1)), part.unit)


def operation(op: str, a: Calculation, b: Calculation) -> Calculation:
    """An operation as it is written, with no conversion, and the unit that results."""
    u, v = a.unit, b.unit
    if op in ("add", "subtract"):
        unit = u if u == v or b.op == "number" else v if a.op == "number" else NO_UNIT
        if op == "subtract" and b.number == "1" and not b.fact and a.op in ("divide", "exp"):
            unit = Unit("%")
        elif op == "subtract" and unit.kind == "%" and a.op != "number":
            unit = POINTS._replace(scale=unit.scale)
    elif op == "divide" and b.op == "number":
        unit = u if float(b.value) < 100 else NO_UNIT
    elif op == "divide" and u[:2] == v[:2]:
        unit = Unit("%") if a.op == "subtract" and set(b.facts()) <= set(a.facts()) else NO_UNIT
    elif op == "divide":
        unit = Unit(u.kind, u.scale / v.scale) if u.is_money and not v.is_money and not v.symbol else NO_UNIT
    elif op == "multiply" and b.op == "number":
        unit = u if b.number == "-1" else Unit("%", 0.01) if b.number == "100" and u == Unit("%") else NO_UNIT
    else:
        unit = v if op == "multiply" and u == Unit("%") else NO_UNIT
    return Calculation(op, (a, b), unit)


def converted(part: Calculation, unit: Unit) -> Calculation:
    """A calculation in another scale of its own kind of unit."""
    factor = part.unit.scale / unit.scale
    if math.isclose(factor, 1):
        return part
    op, by = ("multiply", factor) if factor > 1 else ("divide", 1 / factor)
    return Calculation(op, (part, number(float(f"{by:.12g}"))), unit)


def in_one_unit(parts: Sequence[Calculation]) -> list[Calculation]:
    """Calculations that are to be added or compared, in the unit of the first. A percentage is no amount."""
    units = {part.unit for part in parts}
    kinds = {unit.kind for unit in units}
    if len(kinds - {"", "count"}) > 1 or (len(kinds) > 1 and ("%" in kinds or kinds - {""} > {"count"})):
        shown = " and ".join(sorted(kind or "plain numbers" for kind in kinds))
        raise QuestionError(f"The figures are in different units ({shown}), so they cannot be added or compared.")
    if kinds == {""} and len(units) > 1 and NO_UNIT in units:
        raise QuestionError("Some of the figures are in thousands or millions, and the others seem to be counts.")
    if len(kinds) > 1 or len(units) == 1:
        return list(parts)
    return [converted(part, parts[0].unit) for part in parts]


def aggregate(op: str, parts: Sequence[Calculation]) -> Calculation:
    return parts[0] if len(parts) == 1 else Calculation(op, tuple(in_one_unit(parts)), parts[0].unit)


def difference(a: Calculation, b: Calculation) -> Calculation:
    if a == b:
        raise QuestionError("Both sides of the comparison are the same figure. Name what differs between them.")
    return operation("subtract", *in_one_unit((a, b)))


def quotient(a: Calculation, b: Calculation) -> Calculation:
    """With `b` in the scale of `a`, if they are of one kind."""
    if a == b:
        raise QuestionError("It is not plain what the share is a share of, or what is to be divided by what.")
    return operation("divide", a, converted(b, a.unit) if a.unit.kind == b.unit.kind != "" else b)


def growth(new: Calculation, old: Calculation) -> Calculation:
    """Over the size of the old value, so that a loss that shrinks is growth."""
    new, old = in_one_unit((new, old))
    return Calculation("divide", (difference(new, old), negated(old) if old.value < 0 else old), Unit("%"))
