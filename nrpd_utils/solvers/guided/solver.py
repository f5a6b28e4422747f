"""A `guided` model as a solver. Without a description it is the method `self_described`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from nrpd_utils.core.errors import QuestionError
from nrpd_utils.core.table import Table
from nrpd_utils.solvers.guided.frozen.names import listed
from nrpd_utils.solvers.guided.frozen.parser import parse_description
from nrpd_utils.solvers.guided.model import Completion, Guided
from nrpd_utils.solvers.guided.rule_solver import (
    PROPOSED,
    as_given,
    as_proposed,
    by_rule,
    check_for_model,
    described,
    interpret,
    is_settled,
    number_at,
    solution,
)
from nrpd_utils.solvers.interface import Glossary, Proposer, Solution

CLOSE_SECOND = 0.6  # A second reading with this share of the first one's probability is about as good.
LEAST_PROPOSAL = 0.3  # A learned proposer that is less sure than this has not understood the question.


@dataclass(frozen=True)
class GuidedSolver:
    """The rule reads the description, and the model picks the cells. A `proposer` replaces the model's own."""

    model: Guided
    glossary: Glossary = field(default_factory=dict)
    proposer: Proposer | None = None

    def solve(self, question: str, table: Table, description: str | None = None, *, guess: bool = False) -> Solution:
        if guess:
            return self._guess(question, table, description)
        proposer, least = (self.proposer, 0.0) if self.proposer else (self.model.propose, LEAST_PROPOSAL)
        choice, chance = interpret(question, table, description, self.glossary, proposer, least)
        if is_settled(choice.sketch):
            found, probability = by_rule(choice), choice.certainty
        else:
            check_for_model(choice)
            best = _clear_winner(self.model.reconsider(question, choice))
            program = choice.sketch.program([number_at(choice.sketch.axes, *place) for place in best.places])
            probability = best.probability
            found = solution(choice, program, self.model.calibration(probability), "guided", best.places)
        if chance is None or self.proposer:
            return as_proposed(found, chance)
        # Each calibration was fitted on raw probabilities.
        confidence = self.model.proposal_calibration(chance * probability)
        return replace(found, confidence=confidence, method="self_described", notes=(*found.notes, PROPOSED))

    def _guess(self, question: str, table: Table, description: str | None) -> Solution:
        """Return the model's likeliest program. It may overrule the rule's rows too."""
        if description is None:
            method, calibration = "self_described", self.model.proposal_calibration
            completions = self.model.self_described(question, table, self.proposer)
        else:
            method, calibration = "guided", self.model.calibration
            completions = self.model.complete(question, parse_description(description, table))
        if not completions:
            raise QuestionError("The model found no calculation over this table's numbers.")
        best, axes = completions[0], completions[0].sketch.axes
        places = as_given(
            axes, ((r, c) for r, column in best.places for c in ([column] if column else axes.columns.places))
        )
        text = described(best.sketch, (row for row, _ in best.places))
        return Solution(best.program, calibration(best.probability), method, places, text)


def _clear_winner(completions: Sequence[Completion]) -> Completion:
    if not completions:
        raise QuestionError("The rows that the description names have no numbers.")
    first, *others = completions
    if others and others[0].probability >= CLOSE_SECOND * first.probability:
        rivals = listed(str(completion.program) for completion in (first, others[0]))
        raise QuestionError(f"Two readings are about equally good: {rivals}. Pin the cells, as in rent[2023].")
    return first
