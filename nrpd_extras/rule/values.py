"""Marking rows that a question picks by the value of a cell, as in `at 90 °C` and `where the dose is above 5`."""

import math
import re

from nrpd_extras.rule.cues import cue, says
from nrpd_extras.rule.question import VALUE, PickedLines, Question
from nrpd_extras.rule.selection import Selection, columns_of, rows_of
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.tables.dimensions import COLUMNS, ROWS
from nrpd_utils.tables.facts import Fact
from nrpd_utils.tables.names import EXACT, Mention
from nrpd_utils.tables.units import PHYSICAL, Unit, unit_in

_NUMBER = r"(?:(?:(?P<over>{over})|(?P<under>{under})) )?(?P<number>-?\d+(?:\.\d+)?)(?: degrees(?= [°cf]))?"
_UNIT = r"(?P<unit>[a-z°μ]+(?:/[a-z]+)?)"
_CONDITIONS = (
    rf"(?:(?:where|when|whose|with) )?(?:(?:the|an?) )?(?P<name>@) (?:{{equals}} )*{_NUMBER}(?: {_UNIT})?",
    rf"{_NUMBER} {_UNIT} (?:of )?(?P<name>@)",
    rf"{_NUMBER} {_UNIT}",
    rf"{_NUMBER} (?P<name>@)",
)
_RANGE = r"((?:from|between) \d[\d.]*) ((?:to|and) \d[\d.]* ([a-z°μ/]+(?: @)?|@))"


def with_values(question: Question, text: str) -> str:
    """Return the text with a mark in place of each condition on a cell's value."""
    if not re.search(r"\d", text):
        return text
    text = re.sub(r"(?<=\d )([a-z]+) [a-z] ?/ ?([a-z]+)", r"\1/\2", text)  # As in `kg N/ha`.
    if not says("{aggregate}|{total}", text):
        text = cue(_RANGE).sub(_with_unit_at_both_ends, text)
    for pattern in _CONDITIONS:
        text = cue(pattern).sub(lambda found: _marked_condition(question, found), text)
    return text


def _with_unit_at_both_ends(found: re.Match[str]) -> str:
    """Return `from 0 to 160 kg` as `from 0 kg to 160 kg`."""
    first_end, second_end, unit = found.groups()
    if unit_in(f"({unit.split()[0]})") or says("@", unit):
        return f"{first_end} {unit} {second_end}"
    return found[0]


def _marked_condition(question: Question, found: re.Match[str]) -> str:
    """Return a mark for the rows or columns that meet a condition, or its words if it is not plain where to look."""
    word = found.groupdict().get("unit") or ""
    unit = PHYSICAL["°c"] if word == "degrees" else unit_in(f"({word})")
    facts = _facts_to_test(question, found, word, unit)
    if len(columns_of(facts)) == 1:
        axis, other_axis = ROWS, COLUMNS
    elif len(rows_of(facts)) == 1:
        axis, other_axis = COLUMNS, ROWS
    else:
        return found[0]
    lines = frozenset(fact.place[axis] for fact in facts if _meets(_value_in(fact, unit), found))
    condition = question.spelt(found[0])
    if not lines:
        raise QuestionError(f"No row has {condition!r}.")
    mark = question.mark(Mention(dimension=VALUE, fits={str(sorted(lines)): EXACT}, text=condition))
    question.lines[mark] = PickedLines(axis=axis, lines=lines, tested_line=facts[0].place[other_axis])
    return mark if unit else f"{mark} {word}".strip()


def _facts_to_test(question: Question, found: re.Match[str], word: str, unit: Unit | None) -> list[Fact]:
    """Return the facts that a condition's name or unit points to. `word` follows its number, and may be the unit."""
    mentions = tuple(question.mentions_in(found.groupdict().get("name") or "").values())
    if not mentions:
        if not unit or not unit.symbol:
            return []
    elif any(mention.dimension < 0 for mention in mentions):
        return []
    elif word and not unit and found.start("name") > found.start("number"):
        return []  # Some other word stands between the number and the name.
    facts = [fact for fact in question.selector.matching(Selection(mentions)) if fact.number]
    return _in_unit(facts, unit, is_named=bool(mentions)) if unit else facts


def _in_unit(facts: list[Fact], unit: Unit, is_named: bool) -> list[Fact]:
    """Return the facts in a unit, or else in another scale of it. Facts that were named must all be of its kind."""
    of_kind = [fact for fact in facts if fact.unit.kind == unit.kind]
    if is_named and len(of_kind) < len(facts):
        return []
    return [fact for fact in of_kind if fact.unit.scale == unit.scale] or of_kind


def _value_in(fact: Fact, unit: Unit | None) -> float:
    return fact.value * fact.unit.scale / unit.scale if unit else fact.value


def _meets(value: float, condition: re.Match[str]) -> bool:
    """Return whether a value meets a condition such as `5`, `above 5` or `at most 5`."""
    limit = float(condition["number"])
    if math.isclose(value, limit):
        relation = condition["over"] or condition["under"] or "="
        return relation.startswith("at") or relation.endswith("=")
    if condition["over"]:
        return value > limit
    if condition["under"]:
        return value < limit
    return False
