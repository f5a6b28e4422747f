"""Formulas: trees of operations over rows, which become programs once each row is given a column."""

import random
import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from nrpd_utils.core.description import SIGNS
from nrpd_utils.core.program import AGGREGATES, ARITHMETIC, CONSTANTS, Program, Step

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


def random_formula(rng: random.Random, uniform: bool = False) -> Formula:
    """One to five operations over the rows a to d. `uniform` favours no length, nor any operation that fits."""
    size = rng.choices(range(1, 6), None if uniform else (2, 5, 4, 2, 1))[0]
    weights = dict.fromkeys((*ARITHMETIC, *AGGREGATES), 1.0)
    if not uniform:
        weights |= {"add": 12, "subtract": 12, "divide": 12, "multiply": 7, "exp": 0.5}
    rows = "abcd"[: rng.choice((2, 2, 3, 3, 3, 4))]

    def grow(steps: int, is_root: bool = False) -> Formula:
        if steps == 0:
            return rng.choice(list(CONSTANTS)) if rng.random() < 0.18 else rng.choice(rows)
        # Only the last step may compare, and a table operation takes no other step as an operand.
        ops = [op for op in weights if (op != "greater" or is_root) and (op not in AGGREGATES or steps == 1)]
        op = rng.choices(ops, [weights[op] for op in ops])[0]
        if op in AGGREGATES:
            return Node(op, rng.choice(rows), "none")
        if op == "exp":
            return Node(op, grow(steps - 1), rng.choice(("const_2", "const_3", "const_m1")))
        on_left = steps - 1 if rng.random() < 0.4 else rng.randrange(steps)
        return Node(op, grow(on_left), grow(steps - 1 - on_left))

    while not (cell_rows(formula := grow(size, is_root=True)) or whole_rows(formula)):
        pass
    return formula
