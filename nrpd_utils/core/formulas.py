"""Formulas: trees of operations over rows or slots, which become programs once each of those is given its cells."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

from nrpd_utils.core.numbers import is_number, operand_value
from nrpd_utils.core.program import AGGREGATES, CONSTANTS, Program, Step

SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "exp": "^", "greater": ">"}
_OPERATION_OF = {sign: op for op, sign in SIGNS.items()}
CONSTANT_OF = {str(value): name for name, value in CONSTANTS.items()}


class Node(NamedTuple):
    """A table operation has a row on its left and `none` on its right."""

    op: str
    left: "Formula"
    right: "Formula"


Formula = Node | str  # A string is a constant (`const_100`), a number, a row, or a slot (`@0`).


def parse_formula(text: str) -> Formula:
    """Return the formula of one of our own fully bracketed descriptions, such as `[ a - a ] / a`."""
    parts = [part.strip() for part in re.split(r"(\[|\]|(?<= )[-+*/^>](?= ))", text) if part.strip()]

    def operand() -> Formula:
        part = parts.pop(0)
        if part == "[":
            inner = expression()
            parts.pop(0)
            return inner
        word, _, row = part.partition(" of ")
        if row and f"table_{word}" in AGGREGATES:
            return Node(f"table_{word}", row, "none")
        return CONSTANT_OF.get(part, part)

    def expression() -> Formula:
        left = operand()
        return Node(_OPERATION_OF[parts.pop(0)], left, operand()) if parts and parts[0] != "]" else left

    formula = expression()
    if parts:
        raise ValueError(f"{text!r} needs brackets round every inner step.")
    return formula


def nodes(formula: Formula) -> list[Node]:
    """Return a formula's operations, each after those inside it."""
    return [] if isinstance(formula, str) else [*nodes(formula.left), *nodes(formula.right), formula]


def cell_rows(formula: Formula) -> list[str]:
    """Return the row of each cell operand, from left to right."""
    if isinstance(formula, str):
        return [] if formula in CONSTANTS else [formula]
    return [] if formula.op in AGGREGATES else cell_rows(formula.left) + cell_rows(formula.right)


def whole_rows(formula: Formula) -> list[str]:
    """Return the rows that a formula's table operations read."""
    return [str(node.left) for node in nodes(formula) if node.op in AGGREGATES]


def columns_needed(formula: Formula) -> int:
    """Return how many columns a formula needs.

    That is as many as the terms of a row that is added to itself, two if one is set against itself, and otherwise one.
    """
    needed = 1
    for node in nodes(formula):
        if node.left == node.right and cell_rows(node):
            needed = max(needed, 2)
        if all(inner.op == "add" for inner in nodes(node)):
            needed = max([needed, *Counter(cell_rows(node)).values()])
    return needed


def is_slot(formula: Formula) -> bool:
    return isinstance(formula, str) and formula.startswith("@")


def slot_number(formula: Formula) -> int:
    return int(str(formula)[1:])


def replaced(formula: Formula, new: Callable[[int], Formula]) -> Formula:
    """Return the formula with `new(k)` in place of slot k."""
    if isinstance(formula, str):
        return new(slot_number(formula)) if is_slot(formula) else formula
    return Node(formula.op, replaced(formula.left, new), replaced(formula.right, new))


def renumbered(formula: Formula) -> tuple[Formula, list[int]]:
    """Return the formula with its slots numbered from left to right, and the number that each had before."""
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
    """Return the parts that a formula adds up, however the additions are bracketed."""
    if isinstance(formula, Node) and formula.op == "add":
        return [*terms(formula.left), *terms(formula.right)]
    return [formula]


def paths(formula: Formula, above: tuple[tuple[Node, int], ...] = ()) -> list[tuple[tuple[Node, int], ...]]:
    """Return, for each slot, the operations above it, nearest first.

    Each comes with the side that the slot is on: 0 for its left, and 1 for its right.
    """
    if isinstance(formula, str):
        return [above] if is_slot(formula) else []
    return paths(formula.left, ((formula, 0), *above)) + paths(formula.right, ((formula, 1), *above))


def whole_slots(formula: Formula) -> list[bool]:
    """Return, for each slot, whether it stands for a whole row."""
    return [bool(path) and path[0][0].op in AGGREGATES for path in paths(formula)]


def compiled(formula: Formula, cell: Callable[[str], str], row: Callable[[str], str | Sequence[str]]) -> Program:
    """Return a formula's program, with `cell(leaf)` for each leaf, from left to right.

    For the leaf under an aggregate, `row(leaf)` gives a header, which becomes a table operation, or numbers, over which
    the aggregate is written out. The language has no step that only reads a cell, so a lone cell is multiplied by 1.
    """
    steps: list[Step] = []

    def step(op: str, a: str, b: str) -> str:
        steps.append(Step(op, a, b))
        return f"#{len(steps) - 1}"

    def written_out(op: str, numbers: Sequence[str]) -> str:
        if op in ("table_max", "table_min"):
            values = list(map(operand_value, numbers))
            return numbers[values.index(AGGREGATES[op](values))]
        total = reduce(lambda a, b: step("add", a, b), numbers)
        return total if op == "table_sum" else step("divide", total, constant(str(len(numbers))))

    def operand(part: Formula) -> str:
        if isinstance(part, str):
            return cell(part)
        if part.op not in AGGREGATES:
            return step(part.op, operand(part.left), operand(part.right))
        source = row(str(part.left))
        return step(part.op, source, "none") if isinstance(source, str) else written_out(part.op, source)

    result = operand(formula)
    return Program(tuple(steps) or (Step("multiply", result, "const_1"),))


def to_program(formula: Formula, cell: Callable[[str, int], str], header: Callable[[str], str]) -> Program:
    """Return the program of a formula over rows: `cell(row, k)` is a row's k-th cell, and `header(row)` its header."""
    used: Counter[str] = Counter()

    def next_cell(row: str) -> str:
        used[row] += 1
        return row if row in CONSTANTS else cell(row, used[row] - 1)

    return compiled(formula, next_cell, header)


def program_of(formula: Formula, operands: Sequence[str]) -> Program:
    """Return the program of a formula over slots, given a number or a row header for each."""

    def filled(leaf: str) -> str:
        return operands[slot_number(leaf)] if is_slot(leaf) else leaf

    return compiled(formula, filled, filled)


def formula_of(program: Program) -> tuple[Formula, list[str]]:
    """Return a program's formula, and what fills each slot. A step that is used twice is written out twice."""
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
