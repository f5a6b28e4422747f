"""A `guided` model behind the rule. It proposes a description for a term that it has learnt, or chooses cells."""

from contextlib import suppress
from dataclasses import dataclass

from nrpd_extras.fallback.candidate import UNSURE, Candidate, checked
from nrpd_extras.fallback.doubts import unknown_words
from nrpd_extras.fallback.excerpt import Excerpt, excerpt_of
from nrpd_extras.guided.frozen.axes import axes_of
from nrpd_extras.guided.frozen.names import EXACT
from nrpd_extras.guided.frozen.rule import choose
from nrpd_extras.guided.frozen.sketch import Sketch, Slot
from nrpd_extras.guided.model import Guided
from nrpd_extras.rule.forms import UnknownWords
from nrpd_extras.rule.scanning import scan
from nrpd_extras.rule.selection import Selector
from nrpd_extras.rule.solver import PROPOSED, described_calculation, with_names_as_rows
from nrpd_utils.core.errors import DescriptionError, NrpdError, QuestionError
from nrpd_utils.core.example import Example
from nrpd_utils.tables.facts import facts_of

LEAST_PROPOSAL = 0.3  # A learned proposer that is less sure than this has not understood the question.


@dataclass(frozen=True)
class GuidedReader:
    model: Guided

    def candidates(self, asked: Example, refusal: NrpdError) -> list[Candidate]:
        with suppress(QuestionError, DescriptionError):
            if asked.description:
                return self._completed(asked)
            if isinstance(refusal, UnknownWords):
                return self._proposed(asked)
        return []

    def _proposed(self, asked: Example) -> list[Candidate]:
        """Return the likeliest description, if there is one, as the rule computes it."""
        selector = Selector(facts_of(asked.table))
        proposals = self.model.propose(asked.question, with_names_as_rows(selector.facts))
        if not proposals:
            return []
        description = max(proposals, key=proposals.__getitem__)
        result = described_calculation(asked.question, description, selector)
        confidence = self.model.proposal_calibration(proposals[description] * selector.certainty)
        if not self._has_term(asked):  # Then only the question's own words can bear the proposal out.
            doubt = checked(asked, result, confidence, "self_described").doubt
        elif proposals[description] < LEAST_PROPOSAL:
            doubt = UNSURE
        else:
            doubt = next(unknown_words(asked, result), "")
        return [Candidate(result, confidence, "self_described", (*selector.notes, PROPOSED), doubt)]

    def _has_term(self, asked: Example) -> bool:
        """Return whether the words that the rule does not know are on record as taught to the model."""
        question = scan(asked.question, Selector(facts_of(asked.table)))
        unknown = question.unknown(question.phrase)
        return self.model.taught is not None and bool(unknown) and all(map(self.model.may_know, unknown))

    def _completed(self, asked: Example) -> list[Candidate]:
        """Return the likeliest cells for the user's description."""
        excerpt = excerpt_of(asked)
        found = []
        for completion in self.model.reconsider(asked.question, choose(asked.question, _sketch(excerpt))):
            if all(place in allowed for place, allowed in zip(completion.places, excerpt.places, strict=True)):
                result = excerpt.filled(completion.places, Selector(facts_of(asked.table)))
                found.append(checked(asked, result, self.model.calibration(completion.probability), "guided"))
        return found


def _sketch(excerpt: Excerpt) -> Sketch:
    """Return an excerpt's outline as the frozen rule takes it, whose opinion is among the model's features."""
    slots = []
    for slot, allowed in zip(excerpt.outline.slots, excerpt.places, strict=True):
        row, _ = allowed[0]
        slots.append(Slot(slot.name, {row: EXACT}))
    return Sketch(excerpt.outline.formula, tuple(slots), axes_of(excerpt.table))
