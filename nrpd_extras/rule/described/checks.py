"""Checking that the cells which a description was given are those that its question asks about."""

import re
from itertools import islice, pairwise

from nrpd_extras.rule.calculation import AGGREGATES, Calculation
from nrpd_extras.rule.described.reading import DescribedQuestion
from nrpd_extras.rule.mentions import is_operation, names_of
from nrpd_extras.rule.phrase import Phrase, is_word_of
from nrpd_extras.rule.selection import rows_of
from nrpd_utils.tables.covering import within
from nrpd_utils.tables.names import PARTIAL, Mention
from nrpd_utils.tables.units import FRACTION
from nrpd_utils.tables.words import listed, stems

_THRESHOLD = "OVER|UNDER|AT_LEAST|AT_MOST|ABOVE|BELOW NUMBER LENGTH?"


def check_result(reading: DescribedQuestion, result: Calculation) -> None:
    """Refuse a calculation if anything in the question suggests that other cells are meant."""
    unknown = _unknown_words(reading)
    _check_unexplained_words(reading, result, unknown)
    _check_partial_names(reading, unknown)
    _check_percentages(reading, result)
    _check_statistic(reading, result)
    _check_periods(reading, result)


def _unknown_words(reading: DescribedQuestion) -> list[str]:
    """Return the question's words that neither tell the arithmetic, which the description settles, nor are labels'."""
    in_labels = names_of(reading.facts).entries
    unknown = []
    for word in reading.question.unknown(reading.phrase):
        if (
            not is_operation(word)
            and not is_word_of("TIME_WORD", word)
            and not all(stem in in_labels for stem in stems(word))
        ):
            unknown.append(word)
    return unknown


def _check_unexplained_words(reading: DescribedQuestion, result: Calculation, unknown: list[str]) -> None:
    """Refuse a total or an aggregate if the question has a condition on it that no label explains."""
    took_default = bool(reading.selector.defaulted)
    if not took_default and result.op not in AGGREGATES:
        return
    unexplained = _unexplained_conditions(reading, result)
    if took_default:
        unexplained += [word for word in unknown if _looks_like_label(reading, word)]
    unexplained += [
        str(found.phrase) for found in reading.phrase.find_all(_THRESHOLD) if not found.phrase.has("LENGTH")
    ]
    if unexplained:
        reading.selector.doubt(
            f"Nothing in the table explains {listed(unexplained)}, which could change the cells that are meant."
        )


def _unexplained_conditions(reading: DescribedQuestion, result: Calculation) -> list[str]:
    """Return words such as `excluding` that are neither in the labels which were read nor in the table's headings."""
    labels = dict.fromkeys(label for fact in islice(result.facts(), 500) for label in fact.labels)
    explained = set(stems(" ".join(labels))) | reading.question.context
    conditions = (str(found.phrase) for found in reading.phrase.find_all("CONDITION"))
    return [word for word in conditions if not set(stems(word)) <= explained]


def _is_proper_name(reading: DescribedQuestion, word: str) -> bool:
    """Return whether a word starts with a digit, or has a capital in the middle of the question."""
    return f" {word.capitalize()}" in reading.question.asked or word[0].isdigit()


def _looks_like_label(reading: DescribedQuestion, word: str) -> bool:
    """Return whether an unknown word is a name, or stands where a label would: `in the east`, `online sales`."""
    if _is_proper_name(reading, word):
        return True
    if not word.isalpha():
        return False
    if reading.phrase.has(f"in|for|at|from|by|LABEL {word}", f"{word} LABEL"):
        return True
    name_stems = [stem for name in reading.formula.names() for stem in stems(name.text) if stem.isalpha()]
    if not name_stems:
        return False
    return bool(re.search(rf"\b{word} (?:{'|'.join(name_stems)})", reading.question.asked.lower()))


def _check_partial_names(reading: DescribedQuestion, unknown: list[str]) -> None:
    """Refuse part of a label beside an unknown name, since `North Korea` is not `South Korea`."""
    for mention in reading.phrase.mentions:
        if mention.fit > PARTIAL or len(mention.labels) != 1:
            continue
        (label,) = mention.labels
        if set(stems(label)) <= reading.selector.said:
            continue
        if any(word in unknown and _is_proper_name(reading, word) for word in _neighbours(reading.phrase, mention)):
            reading.selector.doubt(f"The question has only part of {label!r}. Name it in full.")


def _neighbours(phrase: Phrase, mention: Mention) -> list[str]:
    return [word for pair in pairwise(phrase.tokens) if mention in pair for word in Phrase(pair).words]


def _check_percentages(reading: DescribedQuestion, result: Calculation) -> None:
    """Refuse amounts where percentages are asked for and the row has some."""
    selector = reading.selector
    if selector.wants_unit != FRACTION or reading.is_pinned:
        return
    used = list(islice(result.facts(), 50))
    if any(fact.unit.kind == "%" for fact in used):
        return
    in_same_rows = reading.facts.at(rows_of(used), reading.facts.columns)
    if any(fact.unit.kind == "%" for fact in in_same_rows):
        selector.doubt(f"The question asks about percentages, and {selector.name(used[0])!r} is none.")


def _check_statistic(reading: DescribedQuestion, result: Calculation) -> None:
    """Refuse a printed mean for a median and the reverse, unless the description itself names or makes it."""
    selector = reading.selector
    said = " ".join([reading.question.asked, *(name.text for name in reading.formula.names())]).lower()
    may_average = reading.may_average
    for fact in islice(result.facts(), 50):
        if word := other_statistic(said, " ".join(fact.labels).lower(), averages=may_average):
            selector.doubt(f"The question says {word!r}, and the table has {selector.name(fact)!r}.")


def other_statistic(said: str, labels: str, averages: bool) -> str | None:
    """Return the word that asks for a median where labels give a mean, or the reverse unless the solver `averages`."""
    question = Phrase.of_text(said)
    printed = Phrase.of_text(labels)
    for wanted, other in [("median", "AVERAGE")] if averages else [("median", "AVERAGE"), ("AVERAGE", "median")]:
        found = question.find(wanted)
        if found and printed.has(other) and not question.has(other) and not printed.has(wanted):
            return str(found.phrase)
    return None


def _check_periods(reading: DescribedQuestion, result: Calculation) -> None:
    """Refuse an aggregate that leaves out a period which the question names, as a label such as `restated` can."""
    if not any(part.is_whole for part in reading.outer_parts):
        return
    dated = [fact for fact in result.facts() if fact.period]
    if not dated:
        return
    for period in reading.phrase.periods:
        if period in reading.question.openings or within(reading.facts, dated, period):
            continue
        if not any(fact.period and fact.period.covers(period) for fact in dated):
            reading.selector.doubt(
                f"The question names {str(period)!r}, and its other words fit no figure for that. "
                "Name each cell with its period in square brackets."
            )
