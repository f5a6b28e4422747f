"""Why a predicted program is wrong."""

from collections import Counter
from typing import Any

from nrpd_utils.core.example import Example
from nrpd_utils.core.program import CONSTANTS, Program
from nrpd_utils.core.table import cells_holding

CAUSES = ("retrieval", "operations", "row", "column", "spelling", "order")


def _operations(program: Program) -> Counter[str]:
    return Counter(word for step in program.steps for word in step if word == step.op or word in CONSTANTS)


def _differ(first: list[set[Any]], second: list[set[Any]]) -> bool:
    """Whether an operand of either side is nowhere near the other's. A number may stand in several places."""
    return any(not places & set().union(*other) for one, other in ((first, second), (second, first)) for places in one)


def cause(predicted: Program, example: Example, within_reach: bool) -> str:
    """The first of CAUSES that applies, or nothing for a right program.

    `spelling` is the right cells, read as 23 for -23 or 5 for 5%. `order` is the right operands in the wrong places.
    """
    gold = example.gold
    if gold.equivalent(predicted):
        return ""
    if not within_reach:
        return "retrieval"
    if _operations(predicted) != _operations(gold):
        return "operations"
    if set(predicted.row_headers) != set(gold.row_headers):
        return "row"
    wanted, taken = ([set(cells_holding(x, example.table)) for x in program.literals] for program in (gold, predicted))
    if _differ(*([{row for row, _ in cells} for cells in side] for side in (wanted, taken))):
        return "row"
    if _differ(wanted, taken):
        return "column"
    return "order" if set(predicted.literals) == set(gold.literals) else "spelling"
