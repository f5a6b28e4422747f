"""Averages, medians, extremes and ranges, of figures or of their changes."""

from collections.abc import Collection
from itertools import pairwise
from statistics import median_high, median_low

from nrpd_extras.rule import calculation as calc
from nrpd_extras.rule.adding import check_alike, check_parts
from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.cues import cue, says, take, without
from nrpd_extras.rule.figure import figure_for_period
from nrpd_extras.rule.narrowing import candidates
from nrpd_extras.rule.period_choice import aggregate_periods
from nrpd_extras.rule.plain.figures import check_list
from nrpd_extras.rule.plain.reading import GRAINS, NotPlain, Reading, named_dimensions
from nrpd_extras.rule.question import TERM
from nrpd_extras.rule.selection import exactly, grouped_by_labels
from nrpd_extras.rule.shares import split_ratio
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.tables.covering import within
from nrpd_utils.tables.facts import Fact
from nrpd_utils.tables.periods import Period, count_of, overlap
from nrpd_utils.tables.units import Unit
from nrpd_utils.tables.words import listed, stems


def aggregate_of_changes(reading: Reading, text: str) -> Calculation | None:
    pattern = (
        r"({aggregate})(?= (?:(?:{yearly}|{quarterly}|{monthly}|percent"
        r"|absolute|single|@) )*(?:{move}|{differ})(?!\w))"
    )
    found = cue(pattern).search(text)
    if not found or (
        says(r"(?:{aggregate}) @ (?:chang|increas|decreas|gr[eo]w|ris|fall|drop)e?", text) and "did" in text.split()
    ):
        return None
    op, text = _aggregate_name(found[0]), text.replace(found[0], "", 1)
    if op == "average" and says("{grow}|percent", text) and not reading.question.lag:
        raise NotPlain(
            "An average growth rate can be the mean of the yearly rates or the compound rate. Ask for "
            "the CAGR, or for the average year-over-year growth."
        )
    if op != "average" and says("{down}", text):
        op = {"max": "min", "min": "max"}.get(op, op)
    if dimensions := named_dimensions(reading.question, text):
        return _combined(reading, op, [reading.value(each) for each in _members(reading, text, dimensions)])
    grain, text = _grain(reading, without("{periods_counted}", text))
    periods = aggregate_periods(reading.question, text, reading.periods(text), grain, must_be_plain=True)
    rest, mark = without("{time}", text), reading.question.mark
    back = reading.question.lag // max(periods[0].months, 1) if reading.question.lag > 0 else 1
    pairs = zip(periods, periods[max(back, 1) :], strict=False)
    return _combined(reading, op, [reading.value(f"{rest} {mark(old)} to {mark(new)}") for old, new in pairs])


def _grain(reading: Reading, text: str) -> tuple[int | None, str]:
    for name, months in GRAINS.items():
        found, rest = take(f"{{{name}}}", text)
        if found:
            if (
                not months
                and not _is_spaced(reading.facts.periods, 7 if name == "weekly" else 1)
                and name.removesuffix("ly").replace("dai", "day") not in reading.question.context
            ):
                raise NotPlain(
                    f"The table's figures are not given by the {name.removesuffix('ly').replace('dai', 'day')}."
                )
            return months or None, rest
    return None, text


def _members(reading: Reading, text: str, dimensions: list[int], left_out: Collection[str] = ()) -> list[str]:
    """A stretch once for each label of some dimensions, their totals aside."""
    selection = reading.question.selection(text).during(reading.question.span(text))
    facts = within(reading.facts, reading.selector.matching(selection), selection.period)
    keys = dict.fromkeys(tuple(fact.labels[k] for k in dimensions) for fact in facts)
    keys = {
        key: None
        for key in keys
        if Fact((0, 0), None, key, None, Unit()).role == "part" and not set(key) & set(left_out)
    }
    reading.selector.defaulted.update(dimensions)
    return [
        " ".join([*(reading.question.mark(exactly(k, x)) for k, x in zip(dimensions, key, strict=True)), text])
        for key in keys
    ]


def _combined(reading: Reading, op: str, parts: list[Calculation]) -> Calculation:
    if len(parts) < 2:
        raise NotPlain(f"The {op} needs several figures, and the question leaves {len(parts)}.")
    check_parts(reading.selector, [part.fact for part in parts if part.fact])
    if op in ("max", "min") and any("rank" in stems(x) for part in parts if part.fact for x in part.fact.labels):
        raise NotPlain("The highest rank may be the smallest number. Give `min of` or `max of` as a description.")
    if op == "range":
        return calc.difference(calc.aggregate("max", parts), calc.aggregate("min", parts))
    if op == "median":
        parts = calc.in_one_unit(parts)
        values = [part.value for part in parts]
        middle = dict.fromkeys(values.index(pick(values)) for pick in (median_low, median_high))
        return calc.aggregate("average", [parts[k] for k in middle])
    return calc.aggregate(op, parts)


def aggregate(reading: Reading, text: str) -> Calculation | None:
    """An average, highest or lowest over a list, over the labels of a dimension, over periods, or over cells."""
    question = reading.question
    if not (found := cue("{aggregate}").search(text)):
        return None
    op, text = _aggregate_name(found[0]), text.replace(found[0], " ", 1)
    counted, text = take("{periods_counted}", text)
    grain, text = _grain(reading, text)
    excluded, text = take(r"{without} ((?:(?:the|and|in|,) |@ ?)+)", text)
    left_out = {x for m in question.mentions_in(excluded[1] if excluded else "").values() for x in m.labels}
    # The `average month across all regions` is that of their sum.
    is_pooled = grain and says("across|all|both", text) and not says("per|any|each", text)
    dimensions = [] if is_pooled else named_dimensions(question, text)
    text = without("per(?! @)", text) if dimensions else text
    periods = aggregate_periods(question, text, reading.periods(text), grain, must_be_plain=op == "average")
    if counted and count_of(counted[1]) != len(periods):
        raise QuestionError(f"The question says {counted[0]!r}, and the table has {listed(map(str, periods))}.")
    if op == "average" and grain and len(periods) == 1 and periods[0].months > grain:  # A year's rent by the month.
        whole = reading.value(text)
        if overlap(reading.facts.periods) or any(reading.facts.nature(fact) != "flow" for fact in whole.facts()):
            raise NotPlain("The table's figures are not given by so short a period.")
        return calc.operation("divide", whole, calc.number(periods[0].months // grain))
    is_ratio, items = bool(split_ratio(question, text)), question.alternatives(text)
    if is_ratio or (len(periods) > 1 and says("combined|together|total|sum|plus", text)):
        items = [text]
    elif len(items) > 1:
        check_list(reading, text)
    if not (dimensions or grain or items[1:]):
        is_plain = not is_ratio and all(m.dimension != TERM for m in question.mentions_in(text).values())
        if is_plain and (len(periods) < 2 or not any(period.months for period in periods)):
            return _combined(reading, op, _cells(reading, text, left_out))
        if len(periods) < 2:
            sample = reading.selector.matching(question.selection(question.alternatives(text)[0]))
            named = {mention.dimension for mention in question.mentions_in(text).values()}
            dimensions = [number for number in reading.selector.differing(sample) if number not in named][:1]
    if dimensions:
        items = [each for item in items for each in _members(reading, item, dimensions, left_out)]
        periods = [] if not grain and len(question.periods_in(text)) == 1 else periods
        if len(periods) > 1 and not grain and op == "average":
            raise NotPlain("It is not plain whether the average is also over the periods. Name one.")
    elif left_out:
        raise NotPlain(f"It is not plain what {listed(sorted(left_out))} is to be left out of.")
    if len(periods) > 1:
        return _combined(reading, op, [reading.during(item, period) for item in items for period in periods])
    return _combined(reading, op, [reading.value(item) for item in items])


def _cells(reading: Reading, text: str, left_out: set[str]) -> list[Calculation]:
    """Each fact that a stretch selects, their totals aside."""
    reading.check(text)
    periods, selector = reading.question.periods_in(text), reading.selector
    selection = reading.question.selection(text).during(reading.question.span(text))
    if periods and not selection.period:
        texts = (f"{without('#', text)} {reading.question.mark(period)}" for period in periods)
        return [cell for each in texts for cell in _cells(reading, each, left_out)]
    facts = [fact for fact in candidates(selector, selection, totals=False) if left_out.isdisjoint(fact.labels)]
    check_alike(selector, facts, selection)
    found = {fact.period for fact in facts}
    if selection.period and any(period and period.months for period in found):
        if len(found) > 1:
            return [
                figure_for_period(selector, group, selection.period, is_total=False)
                for group in grouped_by_labels(facts)
            ]
        figure_for_period(selector, facts[:1], selection.period, is_total=False)  # It refuses nine months for a year.
    return selector.cells(facts)


def _aggregate_name(word: str) -> str:
    return next((op for op in ("average", "max", "min", "median") if cue(f"{{{op}}}").fullmatch(word)), "range")


def _is_spaced(periods: list[Period], days: int) -> bool:
    dates = [period.date for period in periods if period.date and not period.months]
    return any(a[:2] == b[:2] and b[2] - a[2] == days for a, b in pairwise(dates))
