"""Reading conditions on the value of a cell, as in `at 90 °C` and `where the dose is above 5`."""

import math
from functools import partial

from nrpd_extras.rule.phrase import Match, Phrase
from nrpd_extras.rule.question import VALUE, Condition, Question
from nrpd_extras.rule.selection import Selection, columns_of, rows_of
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.tables.dimensions import COLUMNS, ROWS
from nrpd_utils.tables.facts import Fact
from nrpd_utils.tables.names import EXACT
from nrpd_utils.tables.units import PHYSICAL, Unit, unit_in

_LIMIT = "relation=OVER|UNDER|AT_LEAST|AT_MOST? limit=NUMBER"
_NAMED = "where|when|whose|with? the|a|an? name=LABEL EQUALS*"
_CONDITIONS = (
    f"{_NAMED} {_LIMIT} degrees? unit=WORD",
    f"{_NAMED} {_LIMIT}",
    f"{_LIMIT} degrees? unit=WORD of? name=LABEL",
    f"{_LIMIT} degrees? unit=WORD",
    f"{_LIMIT} name=LABEL",
)


def with_conditions(question: Question, phrase: Phrase) -> Phrase:
    """Return the phrase with a `Condition` in place of the words of each."""
    if not phrase.has("AGGREGATE|TOTAL"):
        phrase = phrase.replaced("first=from|between first=NUMBER to|and NUMBER unit=WORD", _with_unit_at_both_ends)
    for pattern in _CONDITIONS:
        phrase = phrase.replaced(pattern, partial(_condition, question))
    return phrase


def _unit_named(word: str) -> Unit | None:
    return PHYSICAL["°c"] if word == "degrees" else unit_in(f"({word})")


def _with_unit_at_both_ends(found: Match) -> Phrase | None:
    """Return `from 0 to 160 kg` as `from 0 kg to 160 kg`."""
    unit = found.word("unit")
    return Phrase.of(found.part("first"), unit, *found.phrase.tokens[2:]) if _unit_named(unit) else None


def _condition(question: Question, found: Match) -> Condition | None:
    """Return the rows or columns that meet a condition, or None if it is not plain where to look."""
    unit = _unit_named(found.word("unit"))
    if found.word("unit") and not unit:
        return None
    facts = _facts_to_test(question, found.part("name"), unit)
    if len(columns_of(facts)) == 1:
        axis, other_axis = ROWS, COLUMNS
    elif len(rows_of(facts)) == 1:
        axis, other_axis = COLUMNS, ROWS
    else:
        return None
    lines = frozenset(fact.place[axis] for fact in facts if _meets(_value_in(fact, unit), found))
    text = str(found.phrase)
    if not lines:
        raise QuestionError(f"No row has {text!r}.")
    fits = {str(sorted(lines)): EXACT}
    return Condition(VALUE, fits, text, axis=axis, lines=lines, tested_line=facts[0].place[other_axis])


def _facts_to_test(question: Question, name: Phrase, unit: Unit | None) -> list[Fact]:
    """Return the facts that a condition's name or unit points to."""
    if any(mention.dimension < 0 for mention in name.mentions):
        return []
    if not name and not (unit and unit.symbol):
        return []
    facts = [fact for fact in question.selector.matching(Selection(tuple(name.mentions))) if fact.number]
    if not unit:
        return facts
    of_kind = [fact for fact in facts if fact.unit.kind == unit.kind]
    if name and len(of_kind) < len(facts):
        return []
    return [fact for fact in of_kind if fact.unit.scale == unit.scale] or of_kind


def _value_in(fact: Fact, unit: Unit | None) -> float:
    return fact.value * fact.unit.scale / unit.scale if unit else fact.value


def _meets(value: float, condition: Match) -> bool:
    """Return whether a value meets a condition such as `5`, `above 5` or `at most 5`."""
    limit = float(condition.word("limit"))
    relation = condition.part("relation")
    if math.isclose(value, limit):
        return not relation.has("OVER|UNDER")
    return relation.has("OVER|AT_LEAST" if value > limit else "UNDER|AT_MOST")
