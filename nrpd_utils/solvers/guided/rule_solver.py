"""The frozen rule as a solver, to compare with. `nrpd ask` never uses it."""

from nrpd_utils.core.table import Table
from nrpd_utils.solvers.guided.frozen.parser import parse_description
from nrpd_utils.solvers.guided.frozen.rule import best_guess
from nrpd_utils.solvers.interface import Solution


class RuleSolver:
    """Rows from the description, and columns from the question's words. It always gives its best guess."""

    def solve(self, question: str, table: Table, description: str | None = None, *, guess: bool = True) -> Solution:
        program, certainty = best_guess(question, parse_description(description or "", table))
        return Solution(program, certainty, "rule")
