"""The phrases that ask for no operation: one figure, the sum of a list or of some periods, or a known term."""

import re
from dataclasses import replace
from itertools import permutations

from nrpd_extras.rule import calculation as calc
from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.description import parse
from nrpd_extras.rule.evaluation import evaluate
from nrpd_extras.rule.figure import figure_of
from nrpd_extras.rule.forms import Mismatch, NotPlain, UnknownWords
from nrpd_extras.rule.formula import Formula
from nrpd_extras.rule.period_choice import aggregate_periods, period_before
from nrpd_extras.rule.phrase import LISTS, Phrase, is_word_of
from nrpd_extras.rule.plain.arithmetic import as_factor
from nrpd_extras.rule.plain.kinds import check_kind
from nrpd_extras.rule.plain.ratios import prints_percentage
from nrpd_extras.rule.plain.reading import GRAIN_NOUNS, GRAINS, Reading, check_periods_are_shared
from nrpd_extras.rule.question import items_of
from nrpd_extras.rule.selection import Selection
from nrpd_utils.core.errors import DescriptionError, QuestionError
from nrpd_utils.tables.periods import Period, count_of
from nrpd_utils.tables.units import FRACTION
from nrpd_utils.tables.words import has, listed, stem, stems

_ALL_PERIODS = "between|over? ALL_PERIODS"
_PERCENTAGE_TERM = re.compile(r"margin|return|\brate|payout|\bro[ae]\b|growth|intensity")


def figure(reading: Reading, phrase: Phrase) -> Calculation:
    """Return the one figure that a phrase names. It may be the sum of those that it lists."""
    phrase = _without_grain(reading, phrase)
    wants_percent = phrase.has("PERCENT|share")
    if wants_percent and not phrase.has("TERM") and not prints_percentage(reading, phrase):
        raise Mismatch("It is not plain what the percentage is a share of.")
    bare = phrase.without("PERCENT|share")
    check_words(reading, bare.without(_ALL_PERIODS))
    check_periods_are_shared(phrase)
    items = items_of(bare)
    if len(items) > 1:
        return _of_list(reading, phrase, items)
    if bare.has("plus") and len(bare.periods) < 2:
        raise NotPlain("The question says `plus`, and it is not plain which two figures are to be added.")
    return _of_item(reading, bare, wants_percent, sums_periods=bare.has("sum|summed|cumulative|cumulatively"))


def check_words(reading: Reading, phrase: Phrase) -> None:
    """Raise a Mismatch for a word that does not belong beside the name of one figure."""
    question = reading.question
    for word in phrase.without("FIGURE").words:
        if is_word_of("OPERATOR", word) or not question.is_context(word):
            raise Mismatch(f"No form of question that the rule knows has {word!r} where this one does.")
    counted = phrase.find("how many noun=WORD") or phrase.find("number of noun=WORD")
    if counted and _names_rows(reading, counted.word("noun")):
        raise NotPlain(f"The question needs a count of {counted.word('noun')!r}, and programs only do arithmetic.")


def _names_rows(reading: Reading, noun: str) -> bool:
    """Return whether a noun is the plural of a heading, as `invoices` is of a column `Invoice`."""
    headings = (dimension.heading.lower() for dimension in reading.facts.dimensions)
    return any(stem(noun) in stems(heading) and noun not in heading for heading in headings)


def check_count(phrase: Phrase, periods: list[Period]) -> None:
    """Refuse `the three years` of a table that has four."""
    found = phrase.find("ALL_PERIODS")
    count = found and found.phrase.reworded("both", "two").find("COUNT")
    word = str(count.phrase) if count else ""
    if found and word and not phrase.periods and not (word.isalnum() and count_of(word) == len(periods)):
        raise QuestionError(f"The question says {str(found.phrase)!r}, and the table has {listed(map(str, periods))}.")


def check_list(phrase: Phrase) -> None:
    """Raise a Mismatch unless the question joins two labels of one dimension into a list."""
    if not phrase.has("LABEL WORD|PERIOD* and|plus WORD|PERIOD* LABEL"):
        raise Mismatch(f"It is not plain what to do with {listed(mention.text for mention in phrase.mentions)}.")


def _without_grain(reading: Reading, phrase: Phrase) -> Phrase:
    """Return `monthly rent` without its first word, if a month is named or the table's figures are monthly."""
    lengths = {period.months for period in phrase.periods or reading.facts.periods}
    for found in phrase.find_all("GRAIN"):
        word = str(found.phrase)
        is_stated = any(map(reading.question.is_context, (word, GRAIN_NOUNS[word])))
        if GRAINS[word] not in (lengths or {12}) and not is_stated:
            raise NotPlain(f"The table's figures are not given by the {GRAIN_NOUNS[word]}.")
    return phrase.without("GRAIN")


def _of_item(reading: Reading, phrase: Phrase, wants_percent: bool = False, sums_periods: bool = False) -> Calculation:
    """Return the figure of a phrase that lists no labels."""
    question = reading.question
    selection = question.scope(phrase)
    if sums_periods:
        selection = replace(selection, is_throughout=True)
    if len(phrase.periods) > 1 and not selection.period:
        if not selection.is_total and not phrase.has("plus"):
            raise Mismatch(f"It is not plain what to do with {listed(map(str, phrase.periods))}.")
        timeless = phrase.without("TIME", "plus")
        return calc.aggregate("sum", [reading.during(timeless, period) for period in phrase.periods])
    if not phrase.periods:  # A `total` that is only part of a name asks for no sum.
        selection = replace(selection, is_total=phrase.has("TOTAL|ALL_PERIODS"))
    if not phrase.periods and phrase.has("ALL_PERIODS"):
        check_count(phrase, aggregate_periods(question, phrase, reading.periods(phrase), None, must_be_plain=False))
    if term := phrase.find("TERM"):
        return _term(reading, term.phrase.mentions[0].labels[0], selection, wants_percent)
    _check_names_something(reading, phrase)
    result = _looked_up(reading, selection, wants_percent)
    check_kind(reading, phrase, list(result.facts()))
    _check_no_variants(phrase, result)
    if not phrase.periods:
        _check_sum_over_time(reading, phrase, result)
    return result


def _looked_up(reading: Reading, selection: Selection, wants_percent: bool) -> Calculation:
    selector = reading.selector
    if not wants_percent:
        return figure_of(selector, selection)
    result = figure_of(replace(selector, wants_unit=FRACTION), selection)
    if result.unit.kind != "%":
        raise Mismatch("It is not plain what the percentage is a share of.")
    return result


def _check_no_variants(phrase: Phrase, result: Calculation) -> None:
    """Refuse to add up labels that one name fits if they are versions of a figure, as `Shares, diluted` is."""
    for mention in phrase.mentions:
        labels = {fact.labels[mention.dimension] for fact in result.facts() if mention.dimension >= 0}
        for short, long in permutations(sorted(labels)[:20], 2):
            if set(stems(short)) < set(stems(long)):
                raise NotPlain(f"{mention.text!r} could be {short!r} or {long!r}.")


def _check_names_something(reading: Reading, phrase: Phrase) -> None:
    """Refuse a phrase that names no label, unless it is about what the whole table measures."""
    dimensions = reading.facts.dimensions
    has_one_measure = all(len(dimension.places) == 1 for dimension in dimensions)
    is_named = any(map(reading.question.is_context, phrase.without("LINK|AUXILIARY").words))
    if has_one_measure or is_named or phrase.has("LABEL|TOTAL|SPENDING|SELLING") or reading.selector.wants_unit:
        return
    labels = (label for dimension in dimensions for label in list(dimension.places)[:12] if label)
    raise UnknownWords(f"The question names none of {listed(labels)}, and no known term.")


def _check_sum_over_time(reading: Reading, phrase: Phrase, result: Calculation) -> None:
    """Refuse a sum over all the table's periods unless the question asks for one, and note it otherwise."""
    spanned = sorted({fact.period for fact in result.facts() if fact.period})
    if len(spanned) < 2:
        return
    is_asked_for = phrase.has("ALL_PERIODS|total|sum|summed|cumulative|cumulatively|together|altogether|combined")
    if not is_asked_for and not reading.facts.is_ledger:
        raise QuestionError(f"The question does not say which of {listed(map(str, spanned))} it means.")
    reading.selector.note(f"It is the sum from {spanned[0]} to {spanned[-1]}.")


def _of_list(reading: Reading, phrase: Phrase, items: list[Phrase]) -> Calculation:
    """Return the sum of the listed figures, or the number of respondents behind a printed percentage."""
    bases = [item for item in items if any(has(mention.labels[0], "samples") for mention in item.mentions)]
    if len(items) == 2 and len(bases) == 1 and not phrase.has("and|plus"):
        return _of_respondents(reading, phrase, base=bases[0], item=items[1 - items.index(bases[0])])
    check_list(phrase)
    if not phrase.has("TOTAL|plus|both", "how much|many"):
        raise Mismatch("It is not plain whether the figures are to be added up. Ask for their total.")
    if len(phrase.periods) > 1 and not phrase.has("TOTAL|plus"):
        raise NotPlain("It is not plain whether the periods are to be added up. Ask for their total.")
    parts = [_of_item(reading, item, phrase.has("PERCENT|share")) for item in items]
    are_totals = {part.fact.role == "total" for part in parts if part.fact}
    if len(are_totals) > 1 and not phrase.has("plus"):
        raise NotPlain("One of the figures is a total, which may include the others. Say `plus` to add them.")
    return calc.aggregate("sum", parts)


def _of_respondents(reading: Reading, phrase: Phrase, base: Phrase, item: Phrase) -> Calculation:
    share = _of_item(reading, item, wants_percent=True)
    if phrase.has("PERCENT|share"):
        return share
    if not phrase.has("how many", "number of"):
        raise Mismatch("It is not plain whether the percentage is wanted, or the number of respondents behind it.")
    return calc.operation("multiply", as_factor(share), _of_item(reading, base.without("RATE")))


def _term(reading: Reading, term: str, selection: Selection, wants_percent: bool) -> Calculation:
    """Return the value of a glossary's term. A user's own is computed on the cells as signed, as a description is."""
    definition = reading.terms[term]
    is_own = term in reading.own_terms
    selector = replace(reading.selector, as_amounts=not is_own)
    try:
        formula = parse(definition, selector, {} if is_own else {**reading.terms, **LISTS["parts"]})
        _check_term_is_open(reading, term, formula, selection)
        scopes = [replace(selection, is_total=selection.is_total and bool(selection.period))]
        while len(scopes) < formula.scopes_needed():
            period = scopes[-1].period or reading.question.latest()
            scopes.append(selection.during(period_before(reading.question, period, reading.facts.periods)))
        result = evaluate(formula, scopes, selector)
    except DescriptionError as error:
        raise NotPlain(f"{term!r} means {definition}. {error}") from error
    selector.note(f"{term.capitalize()} was taken as {definition}.")
    is_percentage = wants_percent or _PERCENTAGE_TERM.search(term)
    return replace(result, unit=FRACTION) if is_percentage and result.op == "divide" else result


def _check_term_is_open(reading: Reading, term: str, formula: Formula, selection: Selection) -> None:
    """Refuse a label of a dimension in which the term's definition has its own."""
    facts = reading.facts
    fixed = set().union(*(name.fixed_dimensions(facts) for name in formula.names()))
    spare = [each for each in selection.mentions if each.dimension in fixed]
    if clashing := [each.text for each in spare if len(facts.dimensions[each.dimension].places) > 1]:
        raise NotPlain(f"It is not plain what {term!r} has to do with {listed(clashing)}.")
