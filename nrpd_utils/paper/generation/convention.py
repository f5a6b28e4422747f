"""The convention by which a description and the columns in play determine one program.

A description names rows only. These two rules say which column each of its cells is in, and how the cell is spelt.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping

from nrpd_utils.core.formulas import Formula, Node, cell_rows, nodes
from nrpd_utils.core.numbers import numbers_in

_SIGNED = ("add", "subtract", "greater", "exp")


def _restarts(step: Node) -> bool:
    """Return whether a step is a sum, or sets something against itself."""
    return step.left == step.right or all(node.op == "add" for node in nodes(step))


def turns(formula: Formula) -> dict[str, list[int]]:
    """Return, for each row, which of the columns in play each of its cells takes: 0 for the first, and so on.

    A row takes them in turn. It starts again from the first where it is added to itself or set against itself, so
    `a / [ a + a ]` is x / (x + y). A turn past the last column stays on it, so `[ a - a ] / a` is (x - y) / y.
    """
    taken: dict[str, list[int]] = defaultdict(list)
    following: Counter[str] = Counter()

    def visit(part: Formula, has_restarted: bool) -> None:
        rows = cell_rows(part)
        if isinstance(part, str):
            for row in rows:
                taken[row].append(following[row])
                following[row] += 1
        elif rows:
            if not has_restarted and _restarts(part):
                has_restarted = True
                for row in rows:
                    if rows.count(row) > 1:
                        following[row] = 0
            visit(part.left, has_restarted)
            visit(part.right, has_restarted)

    visit(formula, has_restarted=False)
    return taken


def speller(formula: Formula, cells: Mapping[str, list[str]]) -> Callable[[str, str], str]:
    """Return a function from a row and one of its `cells` to the operand, as FinQA's labels mostly spell it.

    FinQA prints `-23 ( 23 )` and `5% ( 5 % )`, so a cell offers two. A row that is only multiplied or divided counts
    by its size, 23. A description that divides and has nothing but percentages takes them as plain numbers, 5.
    """
    steps = nodes(formula)
    signed = {side for node in steps if node.op in _SIGNED for side in (node.left, node.right)}
    only_percentages = all("%" in cell for row in cells.values() for cell in row)
    is_plain = only_percentages and any(node.op == "divide" for node in steps)

    def spell(row: str, cell: str) -> str:
        first, *others = numbers_in(cell)
        takes_second = row not in signed if first.startswith("-") else first.endswith("%") and is_plain
        return others[0] if others and takes_second else first

    return spell
