"""Reasons not to trust a reading, however sure the model is: it was only ever trained on questions with an answer."""

import re
from collections.abc import Iterator, Sequence

from nrpd_extras.fallback.amount_doubts import amount_doubts
from nrpd_extras.fallback.amounts import Amount, is_scalable
from nrpd_extras.fallback.kinds import AGGREGATE_KINDS, asks_for, figures_in, kind_of
from nrpd_extras.fallback.name_doubts import name_doubts, unknown_qualifiers
from nrpd_extras.fallback.period_doubts import period_doubts
from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.cues import cue, other_statistic
from nrpd_utils.core.example import Example
from nrpd_utils.tables.facts import Facts, facts_of
from nrpd_utils.tables.units import CURRENCIES

_SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9}
# Stretches of time that the rule adds up, and of which a model would take one cell.
_SPANS = "{trailing}|{to_date}|{counted_off}|{odd_length}"
_BEYOND_MODELS = "{counts}|{searches}|{qualifiers}|{without}|not|correlation|deviation|median"


def doubts(asked: Example, result: Calculation, amounts: Sequence[Amount] = ()) -> Iterator[str]:
    """Yield each reason, as a clause. `amounts` are what the calculation takes from the text, in order."""
    facts = facts_of(asked.table)
    question = asked.question.lower()
    read = " ".join([asked.description, *_labels_read(result)]).lower()
    yield from amount_doubts(asked, result, amounts)
    yield from unknown_words(asked, result)
    yield from _not_understood(_SPANS, question, unless_in=read)
    yield from _statistic_doubts(asked, result)
    if asked.description:  # The calculation is the user's, so a word matters only if it could pick other cells.
        yield from _not_understood("{conditions}", question, unless_in=read)
        yield from _step_doubts(result)
    else:
        yield from _calculation_doubts(question, result, facts)
    yield from _currency_doubts(question, result)
    yield from period_doubts(asked, result, amounts, facts)
    yield from name_doubts(asked, list(result.facts()), facts, is_aggregate=kind_of(result) in AGGREGATE_KINDS)


def unknown_words(asked: Example, result: Calculation) -> Iterator[str]:
    """Yield a clause for each word that changes what is asked, and that a model would pass over."""
    labels = _labels_read(result)
    on_page = " ".join([*facts_of(asked.table).title, *labels, *asked.prose]).lower()
    yield from _not_understood(_BEYOND_MODELS, asked.question.lower(), unless_in=on_page)
    yield from unknown_qualifiers(asked, labels)


def _labels_read(result: Calculation) -> list[str]:
    return [label for fact in result.facts() for label in fact.labels]


def _not_understood(cues: str, question: str, unless_in: str) -> Iterator[str]:
    """Yield a clause for each of these cues in a question, unless another text has it, which makes it a name."""
    for found in cue(cues).finditer(question):
        if found[0] not in unless_in:
            yield f"it does not understand {found[0]!r}"


def _statistic_doubts(asked: Example, result: Calculation) -> Iterator[str]:
    """Yield a clause for each cell that is not the statistic that is asked for, such as a mean in place of a median."""
    said = f"{asked.question} {asked.description}".lower()
    averages = kind_of(result) in ("average", "average_change")
    for fact in result.facts():
        if word := other_statistic(said, " ".join(fact.labels).lower(), averages):
            yield f"its figures are no {word}"


def _calculation_doubts(question: str, result: Calculation, facts: Facts) -> Iterator[str]:
    """Yield the reasons to think that a question's own words do not call for this calculation, sign and unit."""
    question = _without_labels(question, _labels_read(result))
    if not asks_for(question, result):
        yield "the question does not plainly ask for its calculation"
    if any(map(facts.is_negative_cost, result.facts())):
        yield "a cost is printed as negative, and it does not know which sign is wanted"
    wanted_scales = {scale for word, scale in _SCALES.items() if word in question}
    is_ratio = result.unit.kind == "%" or kind_of(result) == "divide"
    if wanted_scales and not is_ratio and result.unit.scale not in wanted_scales:
        yield "the answer would not be in the unit asked for"


def _without_labels(question: str, labels: list[str]) -> str:
    """Return a question with `it` for each label of several words, so that `total assets` asks for no total."""
    for label in sorted(set(map(str.lower, labels)), key=len, reverse=True):
        if len(label.split()) > 1:
            question = question.replace(label, " it ")
    return question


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
