"""The calculations that generated questions ask for: the common ones of shapes.toml, and random ones."""

import random
from typing import Any, NamedTuple

from nrpd_utils.core.files import read_toml_beside
from nrpd_utils.core.formulas import Formula, Node, cell_rows, parse_formula, whole_rows
from nrpd_utils.core.program import AGGREGATES, ARITHMETIC, CONSTANTS


class Shape(NamedTuple):
    """A calculation, with how often it is drawn and the ways of asking for it."""

    weight: float
    formula: Formula
    wordings: tuple[str, ...] = ()
    columns: int = 1  # How many the question may name, when the formula alone would do with fewer.


def _shape(entry: dict[str, Any]) -> Shape:
    return Shape(
        weight=entry["weight"],
        formula=parse_formula(entry["formula"]),
        wordings=tuple(entry["wordings"]),
        columns=entry.get("columns", 1),
    )


SHAPES = tuple(map(_shape, read_toml_beside(__file__)["shapes"]))


def random_formula(rng: random.Random, uniform: bool = False) -> Formula:
    """Return a formula of one to five operations over the rows a to d.

    With `uniform`, no length is favoured, nor any operation that fits.
    """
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

    while True:
        formula = grow(size, is_root=True)
        if cell_rows(formula) or whole_rows(formula):  # One of constants alone asks nothing of the table.
            return formula
