"""Parsing a phrase by the closed list of forms in forms.toml."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from nrpd_extras.rule.phrase import Phrase, words_in
from nrpd_utils.core.errors import QuestionError

FORMS: dict[str, list[str]] = tomllib.loads(Path(__file__).with_name("forms.toml").read_text(encoding="utf-8"))
NO_PAIR = "It is not plain which two figures the question sets against each other."
MOST_TOKENS = 60  # The ways to parse a phrase multiply with its length.


class NotPlain(QuestionError):
    """A question that needs a description, from the user or from a proposer."""


class UnknownWords(NotPlain):
    """One that may have a term which a trained model knows."""


class Mismatch(NotPlain):
    """A phrase that has the words of a form and not its operands, so that another form may still fit it."""


@dataclass(frozen=True)
class Parse:
    """One way to read a phrase as a form."""

    form: str
    phrase: Phrase
    a: Phrase
    b: Phrase
    both: Phrase  # What holds for both operands.
    operand: Phrase  # All three in the order of the question, for a form that has one operand.
    word: str  # The one that names an aggregate.


def parses(phrase: Phrase) -> list[Parse]:
    """Return every different way to read a phrase as one of the forms."""
    found: list[Parse] = []
    if len(phrase) > MOST_TOKENS:
        return found
    for form, patterns in FORMS.items():
        for match in (match for pattern in patterns for match in phrase.matches(pattern)):
            parse = Parse(
                form=form,
                phrase=phrase,
                a=match.part("a"),
                b=match.part("b"),
                both=match.part("both"),
                operand=match.part("a", "b", "both"),
                word=match.word("word"),
            )
            if parse not in found:
                found.append(parse)
    return found


@cache
def vocabulary() -> frozenset[str]:
    """Return every word that a plain question may have besides those of its table."""
    patterns = [pattern for patterns in FORMS.values() for pattern in patterns]
    return words_in(" ".join([*patterns, "IDLE FIGURE OPERATOR PERCENT IN_UNITS GRAIN EACH ALL_PERIODS points"]))
