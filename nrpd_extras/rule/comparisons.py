"""Splitting a question that compares two things into its two sides. Texts here are marked as `Question.text` is."""

import re
from typing import NamedTuple

from nrpd_extras.rule.cues import cue, says, without
from nrpd_extras.rule.question import Question
from nrpd_extras.rule.selection import are_rivals
from nrpd_utils.tables.names import PARTIAL, Mention
from nrpd_utils.tables.words import has, stems

_OPERATIONS = "{aggregate}|{share}|{per}|ratio|margin|{move}|{minus}"
_CHANGE = "{move}|{differ}"
_ASKS_FOR_GAP = (
    "{move}|{differ}|how (?:much|far|many)|(?:by )?what (?:percent|amount)"
    "|(?:percent|amount) (?:over|under)|budget|plan"
)


class Sides(NamedTuple):
    """The texts of two things that are compared. `second` is the base, and is taken from `first` unless reversed."""

    first: str
    second: str
    is_reversed: bool = False
    are_changes: bool = False  # Whether each side is itself a change, as in `did A grow more than B`.


class _Wording(NamedTuple):
    """A way to word a comparison of the group `a` with the group `b`."""

    pattern: str
    needs: str = ""  # A cue without which the pattern is no comparison.
    runs_from_first: bool = False  # Whether a change that is worded so runs from `a` to `b`.


_WORDINGS = (
    _Wording(r"(?P<before>.*?)between (?P<a>.*?) and (?P<b>.*)", needs=_CHANGE, runs_from_first=True),
    _Wording(r"(?P<before>.*?)between (?P<a>.* and .*?) and (?P<b>.*)", needs=_CHANGE, runs_from_first=True),
    _Wording(r"(?P<before>.*?)from (?P<b>.*?) to (?P<a>.*)", needs=_CHANGE),
    _Wording(r"(?P<a>.*) (?P<word>{above}|{below}) (?P<b>(?:(?:the|its|their|our|that|those|of|#) )*(?:@|#).*)"),
    _Wording(r"(?P<a>.*) {against} (?P<b>.*)"),
    _Wording(r"(?P<a>.*) (?:from|to|on) (?P<b>(?:(?:the|its|their|our|#) )*@.*)", needs="{differ}|{up}|{down}"),
)


def compared(question: Question, text: str) -> Sides | None:
    """Return the two sides of `A more than B`, `A against B`, `from B to A` and their like, or None if it has none."""
    if says(r"times (?:as|{more}|{less}|the)|many times", text):
        return None
    text = _with_base_last(_without_repeated_base(question, text))
    if sides := _more_or_less_than(question, text):
        return sides
    for wording in _WORDINGS:
        found = cue(wording.pattern).fullmatch(text)
        if not found or not _has_two_sides(question, wording, found):
            continue
        if _is_change_or_ratio(question, wording, found):
            return None
        return _sides_of(question, wording, found)
    return _variance_from_plan(question, text)


def _without_repeated_base(question: Question, text: str) -> str:
    """Return `A above B as a percentage of B` as `in percent A above B`, and any other text as it is."""
    found = cue(r"(.*(?:{above}|{below}|than|{against}) .*) as a {share} of (?:the |its )?(@|#)").fullmatch(text)
    if not found:
        return text
    comparison, base = found.groups()
    compared_labels = [mention.labels for mention in question.mentions_in(comparison).values()]
    if any(mention.labels in compared_labels for mention in question.mentions_in(base).values()):
        return f"in percent {comparison}"
    return text


def _with_base_last(text: str) -> str:
    """Return `compared with B, A` as `A vs B` or `A than B`, and any other text as it is."""
    found = cue(r"{against} ((?:the )?(?:@|#)[^,]*) , (.*)").fullmatch(text)
    if not found:
        return text
    base, rest = found.groups()
    link = "than" if says("{more}|{less}", rest) else "vs"
    return f"{rest} {link} {base}"


def _more_or_less_than(question: Question, text: str) -> Sides | None:
    found = cue("(.*) than (.*)").fullmatch(text)
    if not found:
        return None
    first, second = found.groups()
    adjective = cue("{more}|{less}").search(first)
    if not adjective:
        return None
    first = first.replace(adjective[0], " ", 1)
    is_less = bool(cue("{less}").fullmatch(adjective[0]))
    return Sides(*_completed(question, first, second), is_reversed=is_less, are_changes=says("{move}", first))


def _group(found: re.Match[str], name: str) -> str:
    """Return a group's text, or nothing if the pattern has no such group."""
    return found.groupdict().get(name) or ""


def _has_two_sides(question: Question, wording: _Wording, found: re.Match[str]) -> bool:
    """Return whether a wording that matched sets two different things against each other."""
    text = found.string
    if not says(wording.needs or "@|#", text) or not _differ(question, found["a"], found["b"]):
        return False
    if _group(found, "word") not in ("over", "under", "top"):
        return True
    # These words have other uses: `A over B` may be a ratio.
    asks_for_gap = cue(_ASKS_FOR_GAP).search(question.spelt(text).lower())
    return bool(asks_for_gap) and not says("{share}|ratio", without("{relative}", text))


def _differ(question: Question, first: str, second: str) -> bool:
    """Return whether two texts name different periods, different aggregates or different labels."""
    first_periods = question.periods_in(first)
    second_periods = question.periods_in(second)
    each_has_one_period = len(first_periods) == 1 and len(second_periods) == 1
    if each_has_one_period and first_periods != second_periods:
        return True
    first_aggregates = cue("{aggregate}").findall(first)
    second_aggregates = cue("{aggregate}").findall(second)
    if first_aggregates and second_aggregates and first_aggregates != second_aggregates:
        return True
    return _differ_in_labels(question, first, second)


def _differ_in_labels(question: Question, first: str, second: str) -> bool:
    return question.conflict(with_actual(question, first, second), second)


def _is_change_or_ratio(question: Question, wording: _Wording, found: re.Match[str]) -> bool:
    """Return whether the two sides are the periods of one change, or the two halves of a ratio."""
    text = found.string
    differ_in_labels = _differ_in_labels(question, found["a"], found["b"])
    if _group(found, "word"):
        return False
    is_change = says(_CHANGE, text)
    plain_text = without("{relative}", text)
    if differ_in_labels or says("{aggregate}", found["b"]):
        return not wording.needs and not is_change and says("ratio|{share}", plain_text)
    if is_change:
        return True
    return says("ratio|{share}(?! (?:{more}|{less}))", plain_text) and not says("(?:vs|versus) ", text)


def _sides_of(question: Question, wording: _Wording, found: re.Match[str]) -> Sides:
    text = found.string
    before = _group(found, "before")
    is_difference = says("{differ}", text)
    has_two_change_words = len(cue(_CHANGE).findall(text)) > 1
    are_changes = is_difference and has_two_change_words and len(question.periods_in(text)) != 1
    lead_in = without("{differ}", before) if are_changes else before
    first = f"{lead_in} {found['a']}"
    second = found["b"]
    if aggregates := cue("{aggregate}").findall(before):
        second = f"{aggregates[0]} {second}"
    first, second = _completed(question, first, second)
    if wording.runs_from_first and not is_difference:
        return Sides(first=second, second=first)
    is_below = bool(cue("{below}").fullmatch(_group(found, "word")))
    return Sides(first, second, is_reversed=is_below, are_changes=are_changes)


def _variance_from_plan(question: Question, text: str) -> Sides | None:
    """Return the actual figure and the plan for a word such as `overspend`, which compares them by itself."""
    if _mark_for_scenario(question, is_plan=True):
        text = cue("left|remaining|unspent|remains?").sub("underspend", text)
    found = cue(r"varian\w+|overspen\w+|underspen\w+|overr[au]n|shortfall").search(text)
    if not found or len(question.periods_in(text)) > 1:
        return None
    variance = found[0]
    plans = _plans_in(question, text)
    plan = next(iter(plans)) if plans else _mark_for_scenario(question, is_plan=True)
    if not plan:
        return None
    actual = " ".join(word for word in text.replace(variance, "difference").split() if word not in plans)
    actual = without("{against}", cue("as a {share} of").sub("in percent", actual))
    return Sides(*_completed(question, actual, plan), is_reversed=variance.startswith(("under", "short")))


def _plans_in(question: Question, text: str) -> dict[str, Mention]:
    """Return a text's mentions of a budget, a forecast or the like, by their marks."""
    return {mark: mention for mark, mention in question.mentions_in(text).items() if has(mention.labels[0], "plans")}


def _mark_for_scenario(question: Question, *, is_plan: bool, dimension: int | None = None) -> str:
    """Return a new mark for the table's planned or actual figures, or nothing if it has no such labels."""
    for number, each in enumerate(question.facts.dimensions):
        if dimension not in (None, number):
            continue
        labels = _scenario_labels(list(each.places)[:100], is_plan)
        if labels:
            shared = frozenset.intersection(*(frozenset(stems(label)) for label in labels))
            mention = Mention(dimension=number, fits=dict.fromkeys(labels, PARTIAL), text=labels[0], said=shared)
            return question.mark(mention)
    return ""


def _scenario_labels(labels: list[str], is_plan: bool) -> list[str]:
    """Return the labels of plans or else those of actual figures. Without any plan, there are neither."""
    plans = [label for label in labels if has(label, "plans")]
    if is_plan or not plans:
        return plans
    actuals = [label for label in labels if has(label, "actuals")]
    return actuals or [label for label in labels if label not in plans]


def with_actual(question: Question, first: str, second: str) -> str:
    """Return the first text with a mark for the actual figures, if the second names a plan and it does not say."""
    plans = list(_plans_in(question, second).values())
    if not plans:
        return first
    plan = plans[0]
    is_across_time = differ_in_periods(question, first, second)  # One year's budget against another's.
    for mention in question.mentions_in(first).values():
        if mention.dimension == plan.dimension and (is_across_time or are_rivals(mention, plan)):
            return first
    return f"{first} {_mark_for_scenario(question, is_plan=False, dimension=plan.dimension)}"


def differ_in_periods(question: Question, first: str, second: str) -> bool:
    """Return whether two texts both name periods, and not the same ones."""
    first_periods = question.periods_in(first)
    second_periods = question.periods_in(second)
    return bool(first_periods and second_periods) and first_periods != second_periods


def _completed(question: Question, first: str, second: str) -> tuple[str, str]:
    """Return both sides, each with the labels, periods and operation that it leaves to the other to say."""
    first = with_actual(question, first, second)
    whole_first = question.inheriting(first, second)
    if says(_OPERATIONS, first) and not says(_OPERATIONS, second):
        return whole_first, _modelled_on(question, whole_first, second)
    return whole_first, question.inheriting(second, first)


def _modelled_on(question: Question, first: str, second: str) -> str:
    """Return the first side with the second's labels and periods, as `the margin of A than of B` needs."""
    text = first
    own_marks = question.mentions_in(second)
    for mark in own_marks:
        others = [other for other in question.mentions_in(text) if other not in own_marks]
        rivals = [other for other in others if question.conflict(other, mark)]
        keeps_denominator = len(rivals) > 1 and says("{share}|{per}|ratio", text)
        text = text.replace(rivals[0], mark) if rivals else f"{mark} {text}"
        if not keeps_denominator:
            text = " ".join(word for word in text.split() if word not in rivals)
    if question.periods_in(second):
        text = without("#", text)
    return f"{text} {without('@', second)}"
