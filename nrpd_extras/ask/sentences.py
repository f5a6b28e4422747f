"""An answer as one sentence: the result first, then its working with the figures."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from nrpd_utils.core.formulas import SIGNS
from nrpd_utils.core.numbers import operand_value
from nrpd_utils.core.periods import NUMERIC_DATE
from nrpd_utils.core.program import CONSTANTS, Program, Step
from nrpd_utils.tables.periods import split_period
from nrpd_utils.tables.units import FRACTION

MOST_STEPS = 12  # That a sentence writes out.
MOST_FIGURES = 6  # That it lists.
_BINDING = {"greater": 0, "add": 1, "subtract": 1, "multiply": 2, "divide": 2, "exp": 3}
_TIGHTEST = 4


class Figure(NamedTuple):
    """A cell that an answer read, with its labels as one `name`."""

    name: str
    value: float
    is_percentage: bool

    def __str__(self) -> str:
        return f"{100 * self.value:.12g}%" if self.is_percentage else f"{self.value:,.15g}"


class _Term(NamedTuple):
    """A part of a calculation as text, and how tightly it binds."""

    text: str
    binding: int = _TIGHTEST

    def within(self, binding: int) -> str:
        return f"({self.text})" if self.binding < binding else self.text


def is_look_up(program: Program) -> bool:
    """Return whether a program only reads a cell, which the language writes as the cell times 1."""
    if len(program.steps) != 1:
        return False
    (step,) = program.steps
    return step.op == "multiply" and step.b == "const_1"


def _number(operand: str) -> str:
    """Return an operand as a person writes it, with its thousands set apart."""
    if operand in CONSTANTS:
        return f"{CONSTANTS[operand]:,}"
    return operand if operand.endswith("%") else f"{operand_value(operand):,.15g}"


def _term(step: Step, earlier: list[_Term]) -> _Term:
    def operand(word: str) -> _Term:
        if word.startswith("#"):
            return earlier[int(word[1:])]
        number = _number(word)
        return _Term(f"({number})" if number.startswith("-") else number)

    if step.op == "multiply" and step.b == "const_m1" and step.a.startswith("-"):
        return _Term(_number(step.a[1:]))
    binding = _BINDING[step.op]
    left = operand(step.a).within(binding + 1 if step.op == "exp" else binding)
    return _Term(f"{left} {SIGNS[step.op]} {operand(step.b).within(binding + 1)}", binding)


def arithmetic(program: Program) -> str:
    """Return a program as arithmetic, `(201 - 125) / 125`, or '' if it is too long or does not show its figures."""
    if len(program.steps) > MOST_STEPS or program.row_headers or is_look_up(program):
        return ""
    terms: list[_Term] = []
    for step in program.steps:
        terms.append(_term(step, terms))
    return terms[-1].text


def _in_time(figures: Sequence[Figure]) -> tuple[str, Figure, Figure] | None:
    """Return an item's name with its older and its newer figure, if the figures are just those."""
    if len(figures) != 2 or any(NUMERIC_DATE.search(figure.name) for figure in figures):  # Their order may be unclear.
        return None
    first, second = figures
    first_period, name = split_period(first.name)
    second_period, second_name = split_period(second.name)
    if not first_period or not second_period or first_period == second_period or not name or name != second_name:
        return None
    return (name, first, second) if first_period < second_period else (name, second, first)


def _change(value: float, text: str, figures: Sequence[Figure]) -> str:
    """Return `Profit fell by 54 million, from 342 to 288.`, if the value is that change or its rate, or else ''."""
    found = _in_time(figures)
    if not found or not value:
        return ""
    name, old, new = found
    readings = [(old, new)]
    if old.value < 0 and new.value < 0:  # A cost that is printed as negative is an amount.
        readings.append((old._replace(value=-old.value), new._replace(value=-new.value)))
    for before, after in readings:
        change = after.value - before.value
        is_change = math.isclose(value, change) and not text.endswith("%")
        is_rate = bool(before.value) and math.isclose(value, change / abs(before.value))
        if is_change or is_rate:
            size = text.removeprefix("-") if is_change else FRACTION.show(abs(value))
            return f"{name} {'rose' if value > 0 else 'fell'} by {size}, from {before} to {after}."
    return ""


def _listed(figures: Sequence[Figure]) -> str:
    if len(figures) > MOST_FIGURES:
        return f"{len(figures):,} figures"
    return f"the figures {'; '.join(map(str, figures))}"


def sentence(value: float | str, text: str, working: str, in_figures: str, figures: Sequence[Figure]) -> str:
    """Return an answer's first line. `text` is the value as a person writes it, and `in_figures` its arithmetic."""
    if isinstance(value, str):
        is_comparison = value in ("yes", "no") and in_figures not in ("", value)
        return f"The answer is {text}, from {in_figures}." if is_comparison else f"The answer is {text}."
    if not figures and not in_figures:
        return f"The answer is {text}."
    if len(figures) == 1 and value == figures[0].value:
        return f"{working} is {text}."
    change = _change(value, text, figures) if " - " in in_figures else ""
    return change or f"The answer is {text}, from {in_figures or _listed(figures)}."
