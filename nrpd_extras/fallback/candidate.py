"""What a model offers for a question that the rule has refused."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from nrpd_extras.fallback.amounts import Amount
from nrpd_extras.fallback.doubts import doubts
from nrpd_extras.rule.calculation import Calculation
from nrpd_utils.core.errors import NrpdError
from nrpd_utils.core.example import Example

SURE = 0.7  # docs/extras/asking.md says how it was chosen.
UNSURE = "it is not sure"
FROM_MODEL = "The rule could not read this question, so a model did: check the working."


class Candidate(NamedTuple):
    result: Calculation
    confidence: float
    method: str
    notes: tuple[str, ...]
    doubt: str  # Why it is not to be given as the answer, as a clause. Empty if it is.


class Reader(Protocol):
    """A model, as `RuleFirst` asks it."""

    def candidates(self, asked: Example, refusal: NrpdError) -> list[Candidate]:
        """Return the model's readings, the likeliest first, or none if this is no question for it."""
        ...


def checked(
    asked: Example, result: Calculation, confidence: float, method: str, amounts: Sequence[Amount] = ()
) -> Candidate:
    """Return a reading as a candidate, with the first reason to doubt it. `amounts` are what it takes from the text."""
    doubt = next(doubts(asked, result, amounts), "")
    if not doubt and confidence < SURE:
        doubt = UNSURE
    notes = [FROM_MODEL]
    if amounts:
        notes.append(f"From the text: {', '.join(dict.fromkeys(amount.printed for amount in amounts))}.")
    return Candidate(result, confidence, method, tuple(notes), doubt)
