"""A sketch: the operations of a program, with a slot where each cell will go."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce

from nrpd_utils.core.formulas import CONSTANT_OF, Formula, Node
from nrpd_utils.core.numbers import is_number
from nrpd_utils.core.program import AGGREGATES, Program, Step
from nrpd_utils.paper.descriptions import infix
from nrpd_utils.solvers.guided.frozen.axes import Axes


@dataclass(frozen=True)
class Slot:
    """`rows` says how well the name fits each row that it may mean. `columns` does the same for a pin, `rent[2023]`."""

    name: str = ""
    rows: dict[int, float] = field(default_factory=dict)
    pin: str = ""
    columns: dict[int, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Sketch:
    """The formula's leaves are constants, numbers, and `@0`, `@1` and so on for the slots, from left to right.

    If the description names columns, `axes` are the table's flipped, so that slots always name rows.
    """

    formula: Formula
    slots: tuple[Slot, ...]
    axes: Axes
    doubts: tuple[str, ...] = ()  # Why a careful reader would ask back.

    def program(self, operands: Sequence[str]) -> Program:
        return program_of(self.formula, operands)

    def text(self, names: Sequence[str]) -> str:
        return text_of(self.formula, names)


def is_slot(formula: Formula) -> bool:
    return isinstance(formula, str) and formula.startswith("@")


def slot_number(formula: Formula) -> int:
    return int(str(formula)[1:])


def replaced(formula: Formula, new: Callable[[int], Formula]) -> Formula:
    """The formula with `new(k)` in place of slot k."""
    if isinstance(formula, str):
        return new(slot_number(formula)) if is_slot(formula) else formula
    return Node(formula.op, replaced(formula.left, new), replaced(formula.right, new))


def renumbered(formula: Formula) -> tuple[Formula, list[int]]:
    """With its slots numbered from left to right, and the number that each had before."""
    before: list[int] = []

    def slot(number: int) -> str:
        before.append(number)
        return f"@{len(before) - 1}"

    return replaced(formula, slot), before


def constant(number: str) -> str:
    return CONSTANT_OF.get(number, number)


def chained(op: str, parts: Sequence[Formula]) -> Formula:
    return reduce(lambda left, right: Node(op, left, right), parts)


def mean_of(parts: Sequence[Formula]) -> Formula:
    return Node("divide", chained("add", parts), constant(str(len(parts))))


def terms(formula: Formula) -> list[Formula]:
    """What is added up, however the additions are bracketed."""
    if isinstance(formula, Node) and formula.op == "add":
        return [*terms(formula.left), *terms(formula.right)]
    return [formula]


def paths(formula: Formula, above: tuple[tuple[Node, int], ...] = ()) -> list[tuple[tuple[Node, int], ...]]:
    """For each slot, the operations above it, nearest first, each with the side (0 or 1) that the slot is on."""
    if isinstance(formula, str):
        return [above] if is_slot(formula) else []
    return paths(formula.left, ((formula, 0), *above)) + paths(formula.right, ((formula, 1), *above))


def whole_slots(formula: Formula) -> list[bool]:
    """For each slot, whether it stands for a whole row."""
    return [bool(path) and path[0][0].op in AGGREGATES for path in paths(formula)]


def program_of(formula: Formula, operands: Sequence[str]) -> Program:
    """With a number or a row header for each slot. The language has no step that only reads a cell: it is times 1."""
    steps: list[Step] = []

    def operand(part: Formula) -> str:
        if isinstance(part, str):
            return operands[slot_number(part)] if is_slot(part) else part
        steps.append(Step(part.op, operand(part.left), operand(part.right)))
        return f"#{len(steps) - 1}"

    result = operand(formula)
    return Program(tuple(steps) or (Step("multiply", result, "const_1"),))


def text_of(formula: Formula, names: Sequence[str]) -> str:
    """As a description in the paper's form."""
    if is_slot(formula):
        return names[0]
    marks = [f"0{number}" for number in range(len(names))]  # Numbers that no description spells.
    operands = [name if whole else mark for name, mark, whole in zip(names, marks, whole_slots(formula), strict=True)]
    return infix(program_of(formula, operands), dict(zip(marks, names, strict=True)))


def formula_of(program: Program) -> tuple[Formula, list[str]]:
    """A program's formula, and what fills each slot. A step that is used twice is written out twice."""
    operands: list[str] = []

    def grow(operand: str, is_row: bool = False) -> Formula:
        if is_row or is_number(operand):
            operands.append(operand)
            return f"@{len(operands) - 1}"
        if not operand.startswith("#"):
            return operand
        step = program.steps[int(operand[1:])]
        return Node(step.op, grow(step.a, step.reads_row), "none" if step.reads_row else grow(step.b))

    return grow(f"#{len(program.steps) - 1}"), operands
