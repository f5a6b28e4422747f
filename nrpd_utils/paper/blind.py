"""How a blind description stands to the one that is made from the gold program: the same, reworded, or wrong."""

from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path
from typing import Literal

from nrpd_utils.core.errors import DescriptionError
from nrpd_utils.core.example import Example
from nrpd_utils.core.files import read_json
from nrpd_utils.core.formulas import Formula, cell_rows, compiled
from nrpd_utils.core.numbers import is_number, numbers_in
from nrpd_utils.core.program import CONSTANTS, Program
from nrpd_utils.core.score import judge
from nrpd_utils.paper.notation import read_description

Kind = Literal["same", "reworded", "wrong"]
KINDS = Path(__file__).with_name("blind_kinds.json")  # `kind_of` for each test question whose two descriptions differ.
MOST_FILLINGS = 50_000


def _numbers_for(name: str, example: Example) -> list[str]:
    """Return the numbers that a name in a description may stand for: the gold program's, if its rows have any."""
    table = example.table
    cells = [cell for row in range(len(table.rows)) if table.name(row) == name for cell in table.rows[row][1:]]
    numbers = list(dict.fromkeys(number for cell in cells for number in numbers_in(cell)))
    if is_number(name):  # A row may be named by a year or an amount.
        numbers.append(name)
    return [number for number in numbers if number in example.gold.literals] or numbers


def _programs(formula: Formula, example: Example) -> Iterator[Program]:
    """Yield the program for each way of giving a formula's names their cells."""
    choices = [_numbers_for(name, example) for name in cell_rows(formula)]
    for filling in islice(product(*choices), MOST_FILLINGS):
        yield _filled(formula, iter(filling))


def _filled(formula: Formula, numbers: Iterator[str]) -> Program:
    return compiled(formula, lambda leaf: leaf if leaf in CONSTANTS else next(numbers), str)


def kind_of(description: str, example: Example) -> Kind:
    """Return whether a description is the example's own, gives its answer from some choice of cells, or cannot."""
    if description == example.description:
        return "same"
    try:
        formula = read_description(description, example.table)
    except DescriptionError:
        return "wrong"
    verdicts = (judge(program, example) for program in _programs(formula, example))
    is_right = any(verdict.execution_correct or verdict.program_correct for verdict in verdicts)
    return "reworded" if is_right else "wrong"


def blind_kinds() -> dict[str, Kind]:
    """Return the kind of each test question's blind description, by id, where it is not `same`."""
    return dict(read_json(KINDS))
