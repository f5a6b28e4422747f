"""Why a predicted program is wrong."""

from collections import Counter
from typing import Any

from nrpd_utils.core.example import Example
from nrpd_utils.core.program import CONSTANTS, Program
from nrpd_utils.core.table import Table, cells_holding

CAUSES = ("retrieval", "operations", "row", "column", "spelling", "order")


def _operations(program: Program) -> Counter[str]:
    return Counter(word for step in program.steps for word in step if word == step.op or word in CONSTANTS)


def _all_found(operands: list[set[Any]], others: list[set[Any]]) -> bool:
    """Return whether each operand shares a place with one of the others. A number may stand in several places."""
    places_of_others = set().union(*others)
    return all(places & places_of_others for places in operands)


def _differ(first: list[set[Any]], second: list[set[Any]]) -> bool:
    """Return whether either side has an operand in a place where the other side has none."""
    return not (_all_found(first, second) and _all_found(second, first))


def _cells(program: Program, table: Table) -> list[set[tuple[int, int]]]:
    """Return, for each number in a program, the cells that hold it."""
    return [set(cells_holding(literal, table)) for literal in program.literals]


def _rows(operands: list[set[tuple[int, int]]]) -> list[set[int]]:
    return [{row for row, _ in cells} for cells in operands]


def cause(predicted: Program, example: Example, within_reach: bool) -> str:
    """Return the first of CAUSES that applies, or nothing for a right program.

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
    wanted = _cells(gold, example.table)
    taken = _cells(predicted, example.table)
    if _differ(_rows(wanted), _rows(taken)):
        return "row"
    if _differ(wanted, taken):
        return "column"
    return "order" if set(predicted.literals) == set(gold.literals) else "spelling"
