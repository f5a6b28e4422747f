"""Marking rows that a question picks by the value of a cell, as in `at 90 °C` and `where the dose is above 5`."""

import math
import re

from nrpd_extras.rule.cues import cue, says
from nrpd_extras.rule.question import VALUE, Question
from nrpd_extras.rule.selection import Selection
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.tables.names import EXACT, Mention
from nrpd_utils.tables.units import PHYSICAL, unit_in

_NUMBER = r"(?:(?:(?P<over>{over})|(?P<under>{under})) )?(?P<number>-?\d+(?:\.\d+)?)(?: degrees(?= [°cf]))?"
_UNIT = r"(?P<unit>[a-z°μ]+(?:/[a-z]+)?)"
_PATTERNS = (
    rf"(?:(?:where|when|whose|with) )?(?:(?:the|an?) )?(?P<name>@) (?:{{equals}} )*{_NUMBER}(?: {_UNIT})?",
    rf"{_NUMBER} {_UNIT} (?:of )?(?P<name>@)",
    rf"{_NUMBER} {_UNIT}",
    rf"{_NUMBER} (?P<name>@)",
)


def with_values(question: Question, text: str) -> str:
    if not re.search(r"\d", text):
        return text
    text = re.sub(r"(?<=\d )([a-z]+) [a-z] ?/ ?([a-z]+)", r"\1/\2", text)  # As in `kg N/ha`.
    if not says("{aggregate}|{total}", text):  # The unit of `from 0 to 160 kg` is that of both.
        ends = cue(r"((?:from|between) \d[\d.]*) ((?:to|and) \d[\d.]* ([a-z°μ/]+(?: @)?|@))")
        text = ends.sub(
            lambda m: f"{m[1]} {m[3]} {m[2]}" if unit_in(f"({m[3].split()[0]})") or says("@", m[3]) else m[0], text
        )
    for pattern in _PATTERNS:
        text = cue(pattern).sub(lambda found: _picked(question, found) or found[0], text)
    return text


def _picked(question: Question, found: re.Match[str]) -> str | None:
    """The mark for the rows or columns that a value picks, if its name or its unit tells where to look for it."""
    word, named = found.groupdict().get("unit") or "", question.mentions_in(found.groupdict().get("name") or "")
    unit = PHYSICAL["°c"] if word == "degrees" else unit_in(f"({word})")
    if any(mention.dimension < 0 for mention in named.values()) or not (named or (unit and unit.symbol)):
        return None
    if named and word and not unit and found.start("name") > found.start("number"):
        return None
    facts = [fact for fact in question.selector.matching(Selection(tuple(named.values()))) if fact.number]
    if unit:
        alike = [fact for fact in facts if fact.unit.kind == unit.kind]
        facts = [] if named and alike != facts else [fact for fact in alike if fact.unit.scale == unit.scale] or alike
    axis = next((axis for axis in (0, 1) if len({fact.place[1 - axis] for fact in facts}) == 1), None)
    if axis is None:
        return None
    wanted, sign = float(found["number"]), found["over"] or found["under"] or "="
    places = set()
    for fact in facts:
        value = fact.value * fact.unit.scale / unit.scale if unit else fact.value
        is_beyond = (found["over"] and value > wanted) or (found["under"] and value < wanted)
        if (sign.startswith("at") or sign.endswith("=")) if math.isclose(value, wanted) else is_beyond:
            places.add(fact.place[axis])
    if not places:
        raise QuestionError(f"No row has {question.spelt(found[0])!r}.")
    mark = question.mark(Mention(VALUE, {str(sorted(places)): EXACT}, question.spelt(found[0])))
    question.lines[mark] = axis, frozenset(places), facts[0].place[1 - axis]
    return mark if unit else f"{mark} {word}".strip()
