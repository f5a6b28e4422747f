"""The paper's program generator behind the rule. It chooses the cells for a description."""

import math
from dataclasses import dataclass, replace

import torch

from nrpd_extras.fallback.candidate import Candidate, checked
from nrpd_extras.fallback.excerpt import Excerpt, excerpt_of
from nrpd_extras.fallback.hold import Hold
from nrpd_extras.interface import Place
from nrpd_extras.rule.selection import Selector
from nrpd_utils.core.errors import DescriptionError, NrpdError, QuestionError
from nrpd_utils.core.example import Example
from nrpd_utils.core.numbers import numbers_in
from nrpd_utils.data.finqa import in_finqa_style, spaced
from nrpd_utils.model.encoding import Encoded
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.hardware import choose_hardware
from nrpd_utils.model.options import EOF
from nrpd_utils.tables.facts import facts_of


@dataclass(frozen=True)
class GeneratorReader:
    model: ProgramGenerator

    def candidates(self, asked: Example, refusal: NrpdError) -> list[Candidate]:
        if not asked.description:
            return []
        try:
            excerpt = excerpt_of(asked)
            places, probability = self._choose(asked.question, excerpt)
            result = excerpt.filled(places, Selector(facts_of(asked.table)))
        except (QuestionError, DescriptionError):
            return []
        return [checked(asked, result, probability, "program generator")]

    def _choose(self, question: str, excerpt: Excerpt) -> tuple[list[Place], float]:
        """Return the cell for each slot, and the probability of that choice."""
        table = in_finqa_style(excerpt.table)
        rows = tuple(range(1, len(table.rows)))
        shown = Example("", spaced(question), table, description=spaced(excerpt.outline.description), rows=rows)
        (encoded,) = self.model.encode([shown], labels=False)
        place_of = _places(encoded, excerpt, len(numbers_in(shown.question)))
        pointers = [[at for at, place in place_of.items() if place in allowed] for allowed in excerpt.places]
        hold = Hold(excerpt.outline, pointers)
        choices, probability = _held_choices(self.model, encoded, hold)
        return [place_of[pointer] for pointer in hold.picks(choices)], probability


def _places(encoded: Encoded, excerpt: Excerpt, in_question: int) -> dict[int, Place]:
    """Return the cell of each pointer that has one. The cells stand in order, after the question's numbers."""
    pointers = iter(list(enumerate(encoded.pointers))[in_question:])
    place_of = {}
    for place, fact in sorted(excerpt.facts.items()):
        for at, pointer in pointers:
            if pointer.operand == fact.number and not pointer.is_row:
                place_of[at] = place
                break
        else:
            raise DescriptionError("The cells do not all fit the encoder.")
    return place_of


@torch.no_grad()
def _held_choices(model: ProgramGenerator, encoded: Encoded, hold: Hold) -> tuple[list[int], float]:
    """Return the generator's choices under a hold, and their probability among those that the hold allows."""
    device = choose_hardware(precision="fp32").device
    model.to(device).eval()
    batch = model.batch([encoded]).to(device)
    memory = model.memory(batch)
    mask = hold.mask(batch.kinds.shape[1]).to(device)
    written = model.decoder.greedy(memory, batch, mask)[0].tolist()

    targets = tuple((option,) for option in written[: written.index(EOF) + 1])
    along = model.decoder.along_gold(memory, model.batch([replace(encoded, targets=targets)]).to(device))
    scores = along.scores.masked_fill(~mask[:, : along.scores.shape[1]], -math.inf)
    probability = scores.softmax(-1)[along.right].prod().item()
    del written[3::4]  # A step's fourth word is its closing bracket, which is no choice.
    return written, probability
