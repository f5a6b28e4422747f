"""Checking that the cells which a description was given are those that its question asks about."""

from itertools import islice

from nrpd_extras.rule.calculation import AGGREGATES, Calculation
from nrpd_extras.rule.cues import cue, is_cue, other_statistic, says
from nrpd_extras.rule.described.reading import DescribedQuestion
from nrpd_extras.rule.mentions import names_of
from nrpd_extras.rule.selection import rows_of
from nrpd_utils.tables.covering import within
from nrpd_utils.tables.names import PARTIAL
from nrpd_utils.tables.units import FRACTION
from nrpd_utils.tables.words import listed, stems

_THRESHOLD = r"(?:{above}|{below}|{more}|{less}|at least|at most)(?: than)? -?\d[\d.]*(?! (?:year|quarter|month))"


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
    for word in reading.question.unknown(reading.text):
        is_arithmetic = is_cue(word) or word in ("per", "than", "divided", "minus")
        if not is_arithmetic and not all(stem in in_labels for stem in stems(word)):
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
    unexplained += cue(_THRESHOLD).findall(reading.text)
    if unexplained:
        reading.selector.doubt(
            f"Nothing in the table explains {listed(unexplained)}, which could change the cells that are meant."
        )


def _unexplained_conditions(reading: DescribedQuestion, result: Calculation) -> list[str]:
    """Return words such as `excluding` that are neither in the labels which were read nor in the table's headings."""
    labels = dict.fromkeys(label for fact in islice(result.facts(), 500) for label in fact.labels)
    explained = set(stems(" ".join(labels))) | reading.question.context
    return [word for word in cue("{conditions}").findall(reading.text) if not set(stems(word)) <= explained]


def _is_proper_name(reading: DescribedQuestion, word: str) -> bool:
    """Return whether a word starts with a digit, or has a capital in the middle of the question."""
    return f" {word.capitalize()}" in reading.question.asked or word[0].isdigit()


def _looks_like_label(reading: DescribedQuestion, word: str) -> bool:
    """Return whether an unknown word is a name, or stands where a label would: `in the east`, `online sales`."""
    if _is_proper_name(reading, word):
        return True
    if not word.isalpha():
        return False
    if cue(rf"(?:in|for|at|from|by) (?:the )?{word}|{word} @|@ {word}").search(reading.text):
        return True
    name_stems = [stem for name in reading.formula.names() for stem in stems(name.text) if stem.isalpha()]
    if not name_stems:
        return False
    return says(rf"{word} (?:{'|'.join(name_stems)})\w*", reading.question.asked.lower())


def _check_partial_names(reading: DescribedQuestion, unknown: list[str]) -> None:
    """Refuse part of a label beside an unknown name, since `North Korea` is not `South Korea`."""
    for mark, mention in reading.question.mentions_in(reading.text).items():
        if mention.fit > PARTIAL or len(mention.labels) != 1:
            continue
        (label,) = mention.labels
        if set(stems(label)) <= reading.selector.said:
            continue
        pairs = cue(rf"(\w+) {mark}|{mark} (\w+)").findall(reading.text)
        neighbours = [before or after for before, after in pairs]
        if any(word in unknown and _is_proper_name(reading, word) for word in neighbours):
            reading.selector.doubt(f"The question has only part of {label!r}. Name it in full.")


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


def _check_periods(reading: DescribedQuestion, result: Calculation) -> None:
    """Refuse an aggregate that leaves out a period which the question names, as a label such as `restated` can."""
    if not any(part.is_whole for part in reading.outer_parts):
        return
    dated = [fact for fact in result.facts() if fact.period]
    if not dated:
        return
    for period in reading.question.periods_in(reading.text):
        if period in reading.question.openings or within(reading.facts, dated, period):
            continue
        if not any(fact.period and fact.period.covers(period) for fact in dated):
            reading.selector.doubt(
                f"The question names {str(period)!r}, and its other words fit no figure for that. "
                "Name the cells, as in rent[2021] + rent[2023]."
            )
