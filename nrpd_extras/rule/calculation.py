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
_PERCENT = Unit("%")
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
        """Yield the fact of each cell that it reads, from left to right."""
        if self.fact:
            yield self.fact
        for part in self.parts:
            yield from part.facts()

    def program(self, spelt_out: bool = False) -> Program:
        """Return the program that computes it. With `spelt_out`, an aggregate of a whole row names each cell."""
        steps: list[Step] = []
        result = _add_steps(self, steps, spelt_out)
        if not steps:  # The language has no step that only reads a cell, so a look-up is the cell times 1.
            steps.append(Step("multiply", result, "const_1"))
        return Program(tuple(steps))

    def written(self, name: Callable[[Fact], str], most: int = 12, binding: int = 0) -> str:
        """Return it as arithmetic that a person reads: `(Rent 2023 - Rent 2022) / Rent 2022`.

        A list of more than `most` parts is cut short. An operation that binds less than `binding` is bracketed.
        """
        if not self.parts:
            return name(self.fact) if self.fact else self.number
        if self._is_absolute_value():
            return f"abs({self.parts[0].written(name, most)})"
        parts = self.parts
        if len(parts) > most:
            parts = (*parts[:2], Calculation("", number="..."), parts[-1])
        texts = [part.written(name, most, self._binding_of_part(position)) for position, part in enumerate(parts)]
        if self.op not in _BINDING:
            return f"{self.op}({', '.join(texts)})"
        text = f" {SIGNS.get(self.op, '+')} ".join(texts)
        return f"({text})" if _BINDING[self.op] < binding else text

    def _is_absolute_value(self) -> bool:
        """Return whether it is a negative figure times -1."""
        return self.op == "multiply" and self.parts[1] == number(-1) and self.parts[0].value < 0

    def _binding_of_part(self, position: int) -> int:
        """Return how tightly one of its parts must bind to be written without brackets."""
        own = _BINDING.get(self.op, 0)
        if own == 0:
            return 0
        return own if position == 0 and self.op != "exp" else own + 1

    def described(self, name: Callable[[Fact], str], is_inner: bool = False) -> str:
        """Return it as a description in the paper's form: `[ Rent - Rent ] / Rent`."""
        if not self.parts:
            return name(self.fact) if self.fact else self.number
        if self.op in AGGREGATES:
            names = list(dict.fromkeys(part.described(name, is_inner=True) for part in self.parts[:12]))
            if len(names) == 12:
                names.append("...")
            return f"{self.op} of {', '.join(names)}"
        text = f" {SIGNS[self.op]} ".join(part.described(name, is_inner=True) for part in self.parts)
        return f"[ {text} ]" if is_inner else text


def _add_steps(part: Calculation, steps: list[Step], spelt_out: bool) -> str:
    """Add the steps that compute a calculation to `steps`, and return the operand that stands for its result."""

    def step(op: str, a: str, b: str) -> str:
        steps.append(Step(op, a, b))
        return f"#{len(steps) - 1}"

    if part.number:
        return CONSTANT_OF.get(part.number, part.number) if part.op == "number" else part.number
    if part.whole_row and not spelt_out:
        return step(f"table_{part.op}", part.whole_row, "none")
    if part.op in ("max", "min"):
        extreme = max if part.op == "max" else min
        return _add_steps(extreme(part.parts, key=lambda each: each.value), steps, spelt_out)
    op = "add" if part.op in AGGREGATES else part.op
    result = _add_steps(part.parts[0], steps, spelt_out)
    for other in part.parts[1:]:
        result = step(op, result, _add_steps(other, steps, spelt_out))
    if part.op == "average":
        return step("divide", result, _add_steps(number(len(part.parts)), steps, spelt_out))
    return result


def cell(fact: Fact) -> Calculation:
    """Return the calculation that reads one cell. A cell with no number counts as 0."""
    return Calculation("cell", unit=fact.unit, number=fact.number or "0", fact=fact)


def number(value: float | str) -> Calculation:
    """Return the calculation for a constant."""
    return Calculation("number", number=value if isinstance(value, str) else f"{value:.15g}")


def negated(part: Calculation) -> Calculation:
    """Return a calculation times -1."""
    return Calculation("multiply", parts=(part, number(-1)), unit=part.unit)


def operation(op: str, a: Calculation, b: Calculation) -> Calculation:
    """Return an operation as it is written, with no conversion of its operands, and with the unit that results."""
    if op == "add":
        unit = _unit_of_sum(a, b)
    elif op == "subtract":
        unit = _unit_of_difference(a, b)
    elif op == "multiply":
        unit = _unit_of_product(a, b)
    elif op == "divide":
        unit = _unit_of_quotient(a, b)
    else:
        unit = NO_UNIT
    return Calculation(op, parts=(a, b), unit=unit)


def _unit_of_sum(a: Calculation, b: Calculation) -> Unit:
    """Return the unit that both operands have. A constant takes the other operand's."""
    if a.unit == b.unit or b.op == "number":
        return a.unit
    return b.unit if a.op == "number" else NO_UNIT


def _unit_of_difference(a: Calculation, b: Calculation) -> Unit:
    """Return a percentage for `new / old - 1`, points for one percentage less another, and otherwise a sum's unit."""
    takes_one_away = b.number == "1" and not b.fact
    if takes_one_away and a.op in ("divide", "exp"):
        return _PERCENT
    unit = _unit_of_sum(a, b)
    if unit.kind == "%" and a.op != "number":
        return POINTS._replace(scale=unit.scale)
    return unit


def _unit_of_product(a: Calculation, b: Calculation) -> Unit:
    """Return the unit of a negated figure, of a percentage times 100 or of a percentage of a figure, or else none."""
    if b.op != "number":
        return b.unit if a.unit == _PERCENT else NO_UNIT
    if b.number == "-1":
        return a.unit
    if b.number == "100" and a.unit == _PERCENT:
        return Unit("%", scale=0.01)
    return NO_UNIT


def _unit_of_quotient(a: Calculation, b: Calculation) -> Unit:
    """Return the unit of an average, of a growth rate or of money per item, or else none."""
    if b.op == "number":
        return a.unit if b.value < 100 else NO_UNIT  # A larger divisor may change the scale.
    if a.unit.kind == b.unit.kind and a.unit.scale == b.unit.scale:
        is_growth = a.op == "subtract" and set(b.facts()) <= set(a.facts())
        return _PERCENT if is_growth else NO_UNIT
    if a.unit.is_money and not b.unit.is_money and not b.unit.symbol:
        return Unit(a.unit.kind, scale=a.unit.scale / b.unit.scale)
    return NO_UNIT


def converted(part: Calculation, unit: Unit) -> Calculation:
    """Return a calculation in another scale of its own kind of unit."""
    factor = part.unit.scale / unit.scale
    if math.isclose(factor, 1):
        return part
    op, by = ("multiply", factor) if factor > 1 else ("divide", 1 / factor)
    return Calculation(op, parts=(part, number(float(f"{by:.12g}"))), unit=unit)


def in_one_unit(parts: Sequence[Calculation]) -> list[Calculation]:
    """Return calculations that are to be added or compared in the unit of the first, or refuse if they cannot be."""
    units = {part.unit for part in parts}
    kinds = {unit.kind for unit in units}
    if not _are_compatible(kinds):
        shown = " and ".join(sorted(kind or "plain numbers" for kind in kinds))
        raise QuestionError(f"The figures are in different units ({shown}), so they cannot be added or compared.")
    if kinds == {""} and len(units) > 1 and NO_UNIT in units:
        raise QuestionError("Some of the figures are in thousands or millions, and the others seem to be counts.")
    if len(kinds) > 1 or len(units) == 1:
        return list(parts)
    return [converted(part, parts[0].unit) for part in parts]


def _are_compatible(kinds: set[str]) -> bool:
    """Return whether figures with these kinds of unit can be added. An unknown kind goes with any but a percentage."""
    if len(kinds) < 2:
        return True
    return len(kinds - {""}) == 1 and "%" not in kinds


def aggregate(op: str, parts: Sequence[Calculation]) -> Calculation:
    """Return the sum, average, maximum or minimum of calculations, in the unit of the first."""
    if len(parts) == 1:
        return parts[0]
    return Calculation(op, parts=tuple(in_one_unit(parts)), unit=parts[0].unit)


def difference(a: Calculation, b: Calculation) -> Calculation:
    """Return `a` less `b`, in the unit of `a`."""
    if a == b:
        raise QuestionError("Both sides of the comparison are the same figure. Name what differs between them.")
    return operation("subtract", *in_one_unit((a, b)))


def quotient(a: Calculation, b: Calculation) -> Calculation:
    """Return `a` divided by `b`, with `b` in the scale of `a`, if they are of one kind."""
    if a == b:
        raise QuestionError("It is not plain what the share is a share of, or what is to be divided by what.")
    if a.unit.kind and a.unit.kind == b.unit.kind:
        b = converted(b, a.unit)
    return operation("divide", a, b)


def growth(new: Calculation, old: Calculation) -> Calculation:
    """Return the change divided by the size of the old value, so that a loss that shrinks is growth."""
    new, old = in_one_unit((new, old))
    size = negated(old) if old.value < 0 else old
    return Calculation("divide", parts=(difference(new, old), size), unit=_PERCENT)
