"""A `guided` model alone, as a study scores it. Without a description it is the method `self_described`."""

from dataclasses import dataclass

from nrpd_extras.guided.frozen.parser import parse_description
from nrpd_extras.guided.model import Guided
from nrpd_extras.interface import Proposer, Solution
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.core.table import Table


@dataclass(frozen=True)
class GuidedSolver:
    """A solver that always gives the model's best guess. A `proposer` replaces the model's own.

    `nrpd ask` must be able to refuse, so it uses `fallback/guided.py` instead.
    """

    model: Guided
    proposer: Proposer | None = None

    def solve(self, question: str, table: Table, description: str | None = None, *, guess: bool = True) -> Solution:
        if description is None:
            method, calibration = "self_described", self.model.proposal_calibration
            completions = self.model.self_described(question, table, self.proposer)
        else:
            method, calibration = "guided", self.model.calibration
            completions = self.model.complete(question, parse_description(description, table))
        if not completions:
            raise QuestionError("The model found no calculation over this table's numbers.")
        best = completions[0]
        return Solution(program=best.program, confidence=calibration(best.probability), method=method)
