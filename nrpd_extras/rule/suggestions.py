"""The calculations that a refused question most likely asks for, to be offered with their values."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from nrpd_extras.rule import calculation as calc
from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.phrase import Phrase
from nrpd_extras.rule.plain.answer import answer, reading_of
from nrpd_extras.rule.plain.reading import Reading
from nrpd_extras.rule.question import Question, items_of
from nrpd_extras.rule.scanning import scan
from nrpd_extras.rule.selection import Selector, exactly
from nrpd_utils.core.errors import NrpdError
from nrpd_utils.tables.covering import within
from nrpd_utils.tables.facts import Fact, Facts
from nrpd_utils.tables.units import FRACTION

_MOST_FACTS = 2000
_MOST_HEADERS = 3


def _sum(a: Calculation, b: Calculation) -> Calculation:
    return calc.aggregate("sum", [a, b])


def _average(a: Calculation, b: Calculation) -> Calculation:
    return calc.aggregate("average", [a, b])


def _share(a: Calculation, b: Calculation) -> Calculation:
    """Return the smaller figure divided by the larger."""
    return replace(calc.quotient(*sorted((a, b), key=lambda figure: abs(figure.value))), unit=FRACTION)


def _gap(a: Calculation, b: Calculation) -> Calculation:
    return calc.difference(b, a)


# What is offered of two figures, the likeliest first, by the first of these patterns that the question has.
_OFFERS: dict[str, list[Callable[[Calculation, Calculation], Calculation]]] = {
    "AVERAGE": [_average, calc.difference],
    "share|ratio|per|margin|times": [_share, calc.quotient, calc.growth],
    "percent|GROW": [calc.growth, calc.difference, _share],
    "MOVE|MORE|LESS|ABOVE|BELOW|minus|vs|than": [calc.difference, _gap, calc.growth],
    "TOTAL|and|plus": [_sum, calc.difference],
    "ANY": [calc.difference, _share, _sum],
}


def suggestions(asked: str, facts: Facts, terms: Mapping[str, str], own: Mapping[str, str]) -> Iterator[Calculation]:
    """Yield calculations over the labels and periods that a question names, the likeliest first."""
    with suppress(NrpdError):
        question = scan(asked, Selector(facts, guess=True, as_amounts=True), terms, own)
        if question.phrase.has("COUNTING"):
            return
        question.phrase = question.phrase.omitting(question.unknown(question.phrase.without("ALL_PERIODS")))
        reading = reading_of(question, terms, own)
        for make in _makers(reading):
            with suppress(NrpdError):
                yield make()


def _makers(reading: Reading) -> Iterator[Callable[[], Calculation]]:
    """Yield a function for each suggestion, since any of them may fail."""
    phrase = reading.question.phrase
    if not phrase.has("LABEL|AGGREGATE|TOTAL"):
        return
    headers = list(reading.facts.dimensions[-1].places)
    last = len(reading.facts.dimensions) - 1
    if len(headers) > 1 and not any(mention.dimension == last for mention in phrase.mentions):
        for header in reversed(headers[-_MOST_HEADERS:]):  # The question does not say which column it means.
            yield partial(_answer_with, reading, Phrase.of(phrase, exactly(last, header)))
    if not phrase.mentions:
        return
    yield partial(_answer_with, reading, phrase)
    yield partial(_answer_with, reading, phrase.without("KIND|VERB|AMOUNT"))
    named = Phrase.of(*phrase.mentions)
    if not phrase.has("OPERATOR|percent|vs") and len(items_of(named)) == 1:
        yield from _cells(reading, named)
    operations = next(operations for pattern, operations in _OFFERS.items() if phrase.has(pattern))
    for first, second in _pairs(reading, named):
        for operation in operations:
            yield partial(_of_pair, reading, operation, first, second)
    yield from _cells(reading, named)


def _answer_with(reading: Reading, phrase: Phrase) -> Calculation:
    return answer(replace(reading, question=replace(reading.question, phrase=phrase)))


def _of_pair(
    reading: Reading, operation: Callable[[Calculation, Calculation], Calculation], first: Phrase, second: Phrase
) -> Calculation:
    return operation(*reading.pair(first, second))


def _pairs(reading: Reading, named: Phrase) -> Iterator[tuple[Phrase, Phrase]]:
    """Yield the pairs of figures that a question may be about: two labels, two periods, or a part and its total."""
    phrase = reading.question.phrase
    periods = sorted(phrase.periods)
    items = items_of(named)
    if len(items) > 1:
        yield Phrase.of(items[0], *periods[-1:]), Phrase.of(items[1], *periods[-1:])
    if phrase.has("share") and len(periods) < 2:
        yield Phrase.of(items[0], *periods), Phrase.of(*items[0].mentions[1:], "total", *periods)
    if len(periods) < 2:
        available = reading.periods(named)
        periods = [each for each in available if not periods or each.end <= periods[0].end][-2:]
    if len(periods) > 1:
        for item in items:
            yield Phrase.of(item, periods[-1]), Phrase.of(item, periods[0])


def _cells(reading: Reading, named: Phrase) -> Iterator[Callable[[], Calculation]]:
    for item in items_of(named):
        for fact in _likeliest_facts(reading.question, item)[:3]:
            yield partial(calc.cell, fact)


def _likeliest_facts(question: Question, item: Phrase) -> list[Fact]:
    """Return the figures for one item of a question: first those of a period that it names, and the newest first."""

    def is_in_named_period(fact: Fact) -> bool:
        return any(within(question.facts, [fact], period) for period in question.phrase.periods)

    facts = [fact for fact in question.selector.matching(question.selection(item))[:_MOST_FACTS] if fact.number]
    return sorted(facts, key=lambda fact: (is_in_named_period(fact), fact.period or ()), reverse=True)
