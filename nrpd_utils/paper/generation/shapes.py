"""The calculations that people commonly ask for, with model-written ways of asking for each.

The list and its weights come from general knowledge and from the 10% training sample of FinQA, never from the rest.
"""

import random
from typing import NamedTuple

from nrpd_utils.core.formulas import Formula, Node, cell_rows, parse_formula, whole_rows
from nrpd_utils.core.program import AGGREGATES, ARITHMETIC, CONSTANTS


class Shape(NamedTuple):
    weight: float
    formula: Formula
    wordings: tuple[str, ...]
    columns: int  # How many the question may name, when the formula alone would do with fewer.


def _shape(weight: float, description: str, wordings: str, columns: int = 1) -> Shape:
    return Shape(weight, parse_formula(description), tuple(part.strip() for part in wordings.split("|")), columns)


SHAPES = (
    _shape(
        17,
        "a / b",
        """the ratio of {a} to {b} | {a} as a share of {b} | what portion of {b} was {a} | {a} divided by {b}
        | what percent of {b} came from {a} | how many times did {a} cover {b} | the proportion of {a} in {b}
        | what fraction of {b} does {a} account for""",
    ),
    _shape(
        17,
        "[ a - a ] / a",
        """the percentage change in {a} | the growth rate of {a} | by what percent did {a} change
        | the percent increase in {a} | how fast did {a} grow | the rate of change of {a} | the relative move in {a}""",
    ),
    _shape(
        9,
        "a - a",
        """the change in {a} | the net change in {a} | by how much did {a} increase | the difference in {a}
        | how much did {a} move | the absolute increase in {a}""",
    ),
    _shape(5, "a / a", "the ratio between the two figures for {a} | the growth factor of {a} | the multiple of {a}"),
    _shape(
        5,
        "a - b",
        "the difference between {a} and {b} | {a} less {b} | by how much did {a} exceed {b} | {a} net of {b}",
    ),
    _shape(
        5,
        "[ a - b ] / b",
        "the percent difference of {a} from {b} | by what percent did {a} exceed {b} | the premium of {a} over {b}",
    ),
    _shape(3, "a + b", "the sum of {a} and {b} | {a} plus {b} | how much were {a} and {b} combined"),
    _shape(2, "a + a", "the combined {a} | the sum of both figures for {a} | how much {a} was there altogether"),
    _shape(1.5, "a * b", "the product of {a} and {b} | {a} times {b} | {a} multiplied by {b}"),
    _shape(1.5, "a * a", "the product of the two figures for {a} | one figure for {a} times the other"),
    _shape(1.5, "a > b", "was {a} greater than {b} | did {a} exceed {b} | was {a} higher than {b}"),
    _shape(0.7, "a > a", "did {a} rise | was there an increase in {a} | did {a} go up"),
    _shape(2, "average of a", "the average {a} | the mean of {a} | what did {a} average"),
    _shape(1, "sum of a", "the cumulative {a} | the sum of every figure for {a} | what did {a} add up to"),
    _shape(1.3, "max of a", "the highest {a} | the peak {a} | the largest figure for {a}"),
    _shape(0.8, "min of a", "the lowest {a} | the minimum {a} | the smallest figure for {a}"),
    _shape(0.4, "max of a - min of a", "the range of {a} | the gap between the highest and the lowest {a}"),
    _shape(1.5, "[ a + a ] / 2", "the two-period average of {a} | the midpoint of the two figures for {a}"),
    _shape(1.5, "[ a + a ] + a", "the three-period sum of {a} | how much {a} was there over three periods"),
    _shape(1.5, "[ [ a + a ] + a ] / 3", "the three-period average of {a} | the mean of three figures for {a}"),
    _shape(0.7, "[ [ [ a + a ] + a ] + 3 ] / 2", "half of three more than the three-period sum of {a}"),
    _shape(1.5, "[ a + b ] + c", "the sum of {a} , {b} and {c} | how much were {a} , {b} and {c} together"),
    _shape(0.5, "[ [ a + b ] + c ] + d", "the sum of {a} , {b} , {c} and {d}"),
    _shape(0.5, "[ a + b ] / 2", "the average of {a} and {b} | the midpoint between {a} and {b}"),
    _shape(0.4, "[ [ a + b ] + c ] / 3", "the average of {a} , {b} and {c}"),
    _shape(1.5, "a / [ a + b ]", "the share of {a} in {a} and {b} combined | {a} over the sum of it and {b}"),
    _shape(0.8, "a / [ a + a ]", "the share of the two figures for {a} that the first of them makes up"),
    _shape(1.5, "a / [ b - c ]", "{a} as a share of the gap between {b} and {c} | {a} over {b} net of {c}"),
    _shape(1, "[ a + b ] / c", "{a} and {b} together as a share of {c} | what portion of {c} were {a} and {b}"),
    _shape(0.6, "[ a - b ] / a", "the share of {a} left after {b} | the margin of {a} after deducting {b}"),
    _shape(0.7, "[ a + a ] / [ b + b ]", "the combined {a} as a share of the combined {b}"),
    _shape(0.7, "[ a / b ] - [ a / b ]", "the change in the ratio of {a} to {b}"),
    _shape(0.4, "[ a - a ] / [ b - b ]", "the change in {a} as a share of the change in {b}"),
    _shape(0.5, "[ [ a - a ] / a ] - [ [ b - b ] / b ]", "by how much did the growth rate of {a} exceed that of {b}"),
    _shape(1, "[ a / b ] * 100", "{a} in percentage points of {b} | how much {a} was there for every hundred of {b}"),
    _shape(1, "[ [ a - a ] / a ] * 100", "the growth of {a} in percentage points"),
    _shape(0.8, "[ a / a ] - 1", "the growth factor of {a} less one"),
    _shape(0.3, "[ [ a / a ] ^ [ 1 / 2 ] ] - 1", "the half-way compound growth rate of {a}"),
    _shape(2.2, "[ a - 100 ] / 100", "the return of {a} on a base of a hundred | the roi of a hundred put into {a}", 2),
    _shape(0.5, "[ a - 100 ] - [ b - 100 ]", "the gap between the gains of {a} and of {b} over a hundred", 2),
    _shape(0.9, "[ [ a - 100 ] / 100 ] - [ [ b - 100 ] / 100 ]", "the gap between the returns of {a} and of {b}", 2),
    _shape(0.5, "a / 1000", "{a} scaled down by a thousand"),
    _shape(0.4, "[ a - b ] * 1000000", "{a} less {b} , scaled up by a million"),
    _shape(0.5, "[ a * a ] / 1000000", "the product of the two figures for {a} , scaled down by a million"),
)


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
