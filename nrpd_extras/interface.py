"""The interface of a solver: a question, a table and perhaps a description in, a program and a confidence out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from nrpd_utils.core.errors import DescriptionError, QuestionError
from nrpd_utils.core.example import Example
from nrpd_utils.core.program import Program
from nrpd_utils.core.table import Table

if TYPE_CHECKING:
    from nrpd_utils.tables.units import Unit

Place = tuple[int, int]  # A cell's row and column in `Table.rows`, whose row 0 and column 0 are headers.
Glossary = Mapping[str, str]  # A user's terms, each with its description.
Proposer = Callable[[str, Table], Mapping[str, float]]  # From a question and a table to descriptions and their chances.


@dataclass(frozen=True)
class Solution:
    """A program and the confidence in it, from 0 to 1. The other fields explain it to a person."""

    program: Program
    confidence: float
    method: str
    places: tuple[Place, ...] = ()  # The cells that it reads, in the table as it was given.
    description: str = ""  # The calculation, in the table's own names.
    notes: tuple[str, ...] = ()
    unit: "Unit | None" = None
    working: str = ""  # The calculation, with each cell's labels and period.


class Solver(Protocol):
    """What `nrpd ask` answers with, and what a study scores."""

    def solve(self, question: str, table: Table, description: str | None = None, *, guess: bool = False) -> Solution:
        """Return the solution, or raise an NrpdError that says why the question is refused.

        A benchmark has no way to abstain, so a study passes `guess`. The solver then returns its best reading in spite
        of any doubt, and raises only if it has no reading at all.
        """
        ...


NO_ANSWER = Program.parse("divide(const_1, const_1)"), 0.0  # The official format has no way to abstain.


def best_answer(solver: Solver, example: Example, descriptions: bool = True) -> tuple[Program, float]:
    """Return a solver's best guess and its confidence. It is given no label of the example."""
    try:
        found = solver.solve(example.question, example.table, example.description if descriptions else None, guess=True)
    except (DescriptionError, QuestionError):
        return NO_ANSWER
    return found.program, found.confidence
