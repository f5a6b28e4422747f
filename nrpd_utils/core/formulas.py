"""Formulas: trees of operations over rows, which become programs once each row is given a column."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from nrpd_utils.core.program import AGGREGATES, CONSTANTS, Program, Step

SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "exp": "^", "greater": ">"}
_OPERATION_OF = {sign: op for op, sign in SIGNS.items()}
CONSTANT_OF = {str(value): name for name, value in CONSTANTS.items()}


class Node(NamedTuple):
    """A table operation has a row on its left and `none` on its right."""

    op: str
    left: "Formula"
    right: "Formula"


Formula = Node | str  # A string is a row or, as in `const_100`, a constant.


def parse_formula(text: str) -> Formula:
    """Read one of our own fully bracketed descriptions, such as `[ a - a ] / a`."""
    parts = [part.strip() for part in re.split(r"(\[|\]|(?<= )[-+*/^>](?= ))", text) if part.strip()]

    def operand() -> Formula:
        part = parts.pop(0)
        if part == "[":
            inner = expression()
            parts.pop(0)
            return inner
        if aggregate := re.fullmatch("(sum|average|max|min) of (.+)", part):
            return Node(f"table_{aggregate[1]}", aggregate[2], "none")
        return CONSTANT_OF.get(part, part)

    def expression() -> Formula:
        left = operand()
        return Node(_OPERATION_OF[parts.pop(0)], left, operand()) if parts and parts[0] != "]" else left

    formula = expression()
    if parts:
        raise ValueError(f"{text!r} needs brackets round every inner step.")
    return formula


def nodes(formula: Formula) -> list[Node]:
    return [] if isinstance(formula, str) else [*nodes(formula.left), *nodes(formula.right), formula]


def cell_rows(formula: Formula) -> list[str]:
    """The row of each cell operand, from left to right."""
    if isinstance(formula, str):
        return [] if formula in CONSTANTS else [formula]
    return [] if formula.op in AGGREGATES else cell_rows(formula.left) + cell_rows(formula.right)


def whole_rows(formula: Formula) -> list[str]:
    return [str(node.left) for node in nodes(formula) if node.op in AGGREGATES]


def columns_needed(formula: Formula) -> int:
    """As many as the terms of a row that is added to itself, two if one is set against itself, otherwise one."""
    needed = 1
    for node in nodes(formula):
        if node.left == node.right and cell_rows(node):
            needed = max(needed, 2)
        if all(inner.op == "add" for inner in nodes(node)):
            needed = max([needed, *Counter(cell_rows(node)).values()])
    return needed


def to_program(formula: Formula, cell: Callable[[str, int], str], header: Callable[[str], str]) -> Program:
    """The program, with `cell(row, k)` for a row's k-th cell, from 0, and `header(row)` for a whole row."""
    steps: list[Step] = []
    used: Counter[str] = Counter()

    def operand(part: Formula) -> str:
        if isinstance(part, str):
            used[part] += 1
            return part if part in CONSTANTS else cell(part, used[part] - 1)
        a, b = (header(str(part.left)), "none") if part.op in AGGREGATES else (operand(part.left), operand(part.right))
        steps.append(Step(part.op, a, b))
        return f"#{len(steps) - 1}"

    operand(formula)
    return Program(tuple(steps))
