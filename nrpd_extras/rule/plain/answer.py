"""From a plain question to its calculation, in the unit that it asks for."""

import re
from collections.abc import Mapping

from nrpd_extras.rule import calculation as calc
from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.forms import MOST_TOKENS, NotPlain, UnknownWords
from nrpd_extras.rule.phrase import Match, Phrase
from nrpd_extras.rule.plain import aggregates, arithmetic, changes, figures, ratios
from nrpd_extras.rule.plain.kinds import check_sign_of_average
from nrpd_extras.rule.plain.reading import Reading
from nrpd_extras.rule.question import Question
from nrpd_extras.rule.sides import COMPARISONS, RATIOS
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.tables.units import PHYSICAL, Unit, unit_in
from nrpd_utils.tables.words import listed, stems

OPERATIONS = {
    "change": changes.change,
    "cagr": changes.compound_growth,
    "contribution": changes.contribution,
    **dict.fromkeys(COMPARISONS, changes.comparison),
    **dict.fromkeys(RATIOS, ratios.ratio),
    "margin": ratios.margin,
    "aggregate": aggregates.aggregate,
    "minus": arithmetic.minus,
    "excluding": arithmetic.excluding,
    "times": arithmetic.times,
}


def reading_of(question: Question, terms: Mapping[str, str], own_terms: Mapping[str, str]) -> Reading:
    return Reading(question, OPERATIONS, figures.figure, terms, own_terms)


def answer(reading: Reading) -> Calculation:
    """Return the calculation that a question asks for, or refuse it unless every word is accounted for."""
    question = reading.question
    phrase = question.phrase.without("do you know")
    if phrase.starts_with("AUXILIARY"):
        raise NotPlain("A question of yes or no needs its comparison spelt out in a description, with `>`.")
    phrase = _without_defined_term(phrase)
    phrase = phrase.replaced("LABEL TERM", lambda found: _whole_term(reading, found))
    phrase = phrase.without("IDLE")
    if unknown := question.unknown(phrase.without("ALL_PERIODS", "COUNT year LABEL* cagr", "through PERIOD")):
        raise UnknownWords(f"Nothing in the table or the glossary explains {listed(unknown)}.")
    slips = [mention for mention in phrase.mentions if mention.is_slip]
    if slips and not reading.selector.guess:
        raise UnknownWords(f"The table has no {slips[0].text!r}, and the nearest is {slips[0].labels[0]!r}.")
    if len(phrase) > MOST_TOKENS:
        raise NotPlain(f"The question has more than {MOST_TOKENS} words and names.")
    reading.selector.wants_unit = question.unit or (Unit("time") if phrase.has("how long") else None)
    reading.selector.wants_actual = phrase.has("OPERATOR|SPENDING|EARNING|MAKING|SELLING|USING")
    result = reading.value(phrase)
    if result.unit.kind == "%" and reading.selector.wants_count and not phrase.has("percent|points|share"):
        raise NotPlain("The question asks how many, and the table gives a percentage.")
    check_sign_of_average(reading, phrase, result)
    return _in_wanted_unit(question, result)


def _without_defined_term(phrase: Phrase) -> Phrase:
    """Return `FCF in 2024 (cash flow less capex)` without the term, which gives way to its definition."""
    return phrase.replaced("TERM rest=TIME? rest=( rest=LABEL rest=minus|less|per|plus rest=LABEL )", _rest)


def _rest(found: Match) -> Phrase:
    return found.part("rest")


def _whole_term(reading: Reading, found: Match) -> Phrase | None:
    """Return `dividend payout ratio` as its term alone, since the label before it is part of the definition."""
    label, term = found.phrase.mentions
    return Phrase.of(term) if label.said <= set(stems(reading.terms[term.labels[0]])) else None


def _in_wanted_unit(question: Question, result: Calculation) -> Calculation:
    wanted = question.unit
    unit = result.unit
    if not wanted:
        return _in_counted_unit(question, result)
    if wanted.is_money and wanted.scale == 1 and result.op == "subtract" and unit.kind in ("", wanted.kind):
        return result  # `In dollars` says that a change is not wanted in percent.
    _check_conversion(question, result, wanted)
    if not wanted.kind and unit.symbol:
        wanted = Unit(unit.kind, unit.scale * wanted.scale, f"x {wanted.scale:g} {unit.symbol}")
    return calc.converted(result, wanted._replace(kind=wanted.kind or unit.kind))


def _in_counted_unit(question: Question, result: Calculation) -> Calculation:
    """Return a result in the unit of `how many tonnes`, which may have gone into a label such as `Wheat (kt)`."""
    found = re.search(r"how many (?:more |fewer |less )?(\w+)", question.asked.lower())
    counted = unit_in(f"({found[1]})") if found and found[1] in PHYSICAL else None
    return calc.converted(result, counted) if counted and counted.kind == result.unit.kind else result


def _check_conversion(question: Question, result: Calculation, wanted: Unit) -> None:
    """Refuse a unit that a result cannot be put in."""
    unit = result.unit
    may_be_money = wanted.is_money and not unit.kind
    is_only_scale = not wanted.kind and unit.kind != "%"
    if unit.kind != wanted.kind and not may_be_money and not is_only_scale:
        own = unit.symbol or unit.kind or "no stated unit"
        raise QuestionError(f"The figure is in {own}, which cannot be converted.")
    if may_be_money and "index" in question.context:
        raise QuestionError("The figure is an index, and no amount of money.")
    may_be_scaled = min(wanted.scale, question.facts.title_unit.scale) > 1 or abs(result.value) < wanted.scale / 100
    is_tiny_money = unit.is_money and unit.scale == 1 and abs(result.value) < wanted.scale / 1000
    if is_tiny_money or (unit == Unit() and may_be_scaled):
        raise QuestionError("The table does not say whether its figures are in units, thousands or millions.")
