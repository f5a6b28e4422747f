"""Reasons not to trust a reading, however sure the model is: it was only ever trained on questions with an answer."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from nrpd_extras.fallback.amount_doubts import amount_doubts
from nrpd_extras.fallback.amounts import Amount, is_scalable
from nrpd_extras.fallback.kinds import figures_in, kind_of, kinds_asked_for
from nrpd_extras.fallback.name_doubts import name_doubts, unknown_qualifiers
from nrpd_extras.fallback.period_doubts import period_doubts
from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.described.checks import other_statistic
from nrpd_extras.rule.phrase import Phrase
from nrpd_extras.rule.plain.answer import answer, reading_of
from nrpd_extras.rule.question import Question
from nrpd_extras.rule.scanning import scan
from nrpd_extras.rule.selection import Selector
from nrpd_utils.core.errors import NrpdError
from nrpd_utils.core.example import Example
from nrpd_utils.tables.facts import facts_of
from nrpd_utils.tables.units import CURRENCIES

NOT_ASKED_FOR = "the question does not plainly ask for its calculation"
_SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9}
# Words that make a figure another one, as `returned` does sales, or that ask for what no model computes.
_BEYOND_MODELS = re.compile(
    r"\b(?:(?:exclud|includ|adjust|expect|project|forecast|budget|plann|estimat|cancel|return|refund|reject|fail"
    r"|complain|churn|resign|remain|wast|disagr|dislik|disc|dispos|dismiss|un|mis)\w*|lost|lose|left|leave|died?|quit"
    r"|not|best|worst|correlation|deviation|median)\b"
)


def doubts(asked: Example, result: Calculation, amounts: Sequence[Amount] = ()) -> Iterator[str]:
    """Yield each reason, as a clause. `amounts` are what the calculation takes from the text, in order."""
    yield from amount_doubts(asked, result, amounts)
    yield from unknown_words(asked, result)
    if not asked.description and not amounts:
        if not _fits_a_form(asked, result):
            yield NOT_ASKED_FOR
        return
    try:
        question = scan(asked.question, Selector(facts_of(asked.table)))
    except NrpdError:
        yield "it is not plain which periods or rows the question means"
        return
    if asked.description:
        yield from _described_doubts(asked, question, result)
    else:
        yield from _calculation_doubts(question, result)
    yield from _currency_doubts(asked.question.lower(), result)
    yield from period_doubts(asked, question, result, amounts)
    yield from name_doubts(asked, question, list(result.facts()))


def _fits_a_form(asked: Example, result: Calculation) -> bool:
    """Return whether the rule gets the same value once the unknown words are left out, or the last is `change`."""
    for stand_in in (Phrase(), Phrase.of("change")):
        with suppress(NrpdError):
            value = _value_by_rule(asked, stand_in)
            if any(math.isclose(result.value, value * scale) for scale in (1, 100)):
                return True
    return False


def _value_by_rule(asked: Example, stand_in: Phrase) -> float:
    """Return the value of a question with `stand_in` for its last unknown word, and without the others."""
    question = scan(asked.question, Selector(facts_of(asked.table), as_amounts=True))
    unknown = question.unknown(question.phrase)
    tokens = (stand_in if token in unknown[-1:] else token for token in question.phrase.tokens)
    question.phrase = Phrase.of(*tokens).omitting(unknown)
    return answer(reading_of(question, terms={}, own_terms={})).value


def unknown_words(asked: Example, result: Calculation) -> Iterator[str]:
    """Yield a clause for each word that changes what is asked, and that a model would pass over."""
    labels = _labels_read(result)
    on_page = " ".join([*facts_of(asked.table).title, *labels, *asked.prose]).lower()
    phrase = Phrase.of_text(asked.question)
    refused = [str(found.phrase) for found in phrase.find_all("COUNTING|excluding")]
    if phrase.starts_with("in|for|during|at? SEARCHING"):
        yield "the question asks for a name"
    for word in (*refused, *_BEYOND_MODELS.findall(asked.question.lower())):
        if word not in on_page:
            yield f"it does not understand {word!r}"
    yield from unknown_qualifiers(asked, labels)


def _labels_read(result: Calculation) -> list[str]:
    return [label for fact in result.facts() for label in fact.labels]


def _described_doubts(asked: Example, question: Question, result: Calculation) -> Iterator[str]:
    """Yield the reasons to think that other cells are meant. The calculation itself is the user's."""
    read = " ".join([asked.description, *_labels_read(result)]).lower()
    for found in question.phrase.find_all("CONDITION"):
        if str(found.phrase) not in read:
            yield f"it does not understand {str(found.phrase)!r}"
    said = f"{asked.question} {asked.description}"
    for fact in result.facts():
        if word := other_statistic(said, " ".join(fact.labels), averages=kind_of(result) == "average"):
            yield f"its figures are no {word}"
    yield from _step_doubts(result)


def _calculation_doubts(question: Question, result: Calculation) -> Iterator[str]:
    """Yield the reasons to think that a question's own words do not call for this calculation, sign and unit."""
    if kind_of(result) not in kinds_asked_for(question.phrase):
        yield NOT_ASKED_FOR
    if any(map(question.facts.is_negative_cost, result.facts())):
        yield "a cost is printed as negative, and it does not know which sign is wanted"
    wanted_scales = {scale for word, scale in _SCALES.items() if word in question.asked.lower()}
    is_ratio = result.unit.kind == "%" or kind_of(result) == "divide"
    if wanted_scales and not is_ratio and result.unit.scale not in wanted_scales:
        yield "the answer would not be in the unit asked for"


def _step_doubts(part: Calculation) -> Iterator[str]:
    """Yield a clause for each step that makes no sense of its cells, the innermost first."""
    for each in part.parts:
        yield from _step_doubts(each)
    cells = [each.fact for each in part.parts if each.fact]
    if len(set(cells)) < len(cells):
        yield "it sets a cell against itself"
    unit_kinds = {fact.unit.kind for fact in cells} - {""}
    if part.op in ("add", "subtract") and "%" in unit_kinds and len(unit_kinds) > 1:
        yield "it adds a percentage to an amount"


def _currency_doubts(question: str, result: Calculation) -> Iterator[str]:
    """Yield a clause if the figures and the question have more than one currency between them."""
    currencies = {figure.unit.kind for figure in figures_in(result) if is_scalable(figure.unit)} - {"", "count"}
    wanted = {CURRENCIES[word] for word in re.findall(r"\w+", question) if word in CURRENCIES}
    if currencies and len(currencies | wanted) > 1:
        yield "its figures are not all in the currency asked for"
