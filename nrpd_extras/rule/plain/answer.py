"""The order of the rules, and the checks on a whole answer."""

import re
from collections.abc import Mapping

from nrpd_extras.rule import calculation as calc
from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.cues import cue, says
from nrpd_extras.rule.plain import aggregates, changes, figures, ratios
from nrpd_extras.rule.plain.reading import NotPlain, Reading
from nrpd_extras.rule.question import Question
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.tables.units import PHYSICAL, Unit, unit_in

RULES = (  # The outermost first.
    changes.contribution,
    changes.compound_growth,
    aggregates.aggregate_of_changes,
    changes.comparison,
    changes.change,
    ratios.ratio,
    aggregates.aggregate,
    figures.arithmetic,
    figures.figure,
)


def answer(question: Question, terms: Mapping[str, str], own_terms: Mapping[str, str]) -> Calculation:
    reading = Reading(question, RULES, terms, own_terms)
    if cue("did|does|do|was|were|is|are|has|have").match(reading.text):
        raise NotPlain("A question of yes or no needs its comparison spelt out, as in `rent > rent`.")
    reading.selector.wants_unit = question.unit or (Unit("time") if "how long" in reading.text else None)
    result = reading.value(reading.text)
    labels = " ".join(result.fact.labels).lower() if result.fact and result.fact.role != "derived" else ""
    if labels and says("by how much", reading.text) and not says("{move}|{differ}", labels):
        raise NotPlain("`By how much` asks for a difference, and it is not plain from what.")
    if reading.points and result.unit.kind != "%" and any(fact.unit.kind for fact in result.facts()):
        raise NotPlain("The question asks for points, and the figures are no percentages.")
    if (
        result.unit.kind == "%"
        and says("how many(?! times)|number of", reading.text)
        and not (reading.wants_percent or reading.points or question.unit)
    ):
        result = ratios.count_of_share(reading, result)
    return _in_wanted_unit(question, result)


def _in_wanted_unit(question: Question, result: Calculation) -> Calculation:
    wanted, unit = question.unit, result.unit
    if not wanted:  # The unit of `how many tonnes` may have gone into a label, such as `Wheat (thousand tonnes)`.
        found = re.search(r"how many (?:more |fewer |less )?(\w+)", question.asked.lower())
        counted = unit_in(f"({found[1]})") if found and found[1] in PHYSICAL else None
        is_other = counted and counted.kind == unit.kind and counted.scale != unit.scale
        return calc.converted(result, counted) if counted and is_other else result
    if wanted.is_money and wanted.scale == 1 and result.op == "subtract" and unit.kind in ("", wanted.kind):
        return result  # `in dollars` says that a change is not wanted in percent.
    is_scale = wanted.is_money or not wanted.kind
    if not (unit.kind == wanted.kind or (is_scale and not unit.kind) or (not wanted.kind and unit.kind != "%")):
        raise QuestionError(
            f"The figure is in {unit.symbol or unit.kind or 'no stated unit'}, which cannot be converted."
        )
    if not wanted.kind and unit.symbol:
        wanted = Unit(unit.kind, unit.scale * wanted.scale, f"x {wanted.scale:g} {unit.symbol}")
    if wanted.is_money and not unit.kind and "index" in question.context:
        raise QuestionError("The figure is an index, and no amount of money.")
    may_be_scaled = min(wanted.scale, question.facts.title_unit.scale) > 1 or abs(result.value) < wanted.scale / 100
    if unit == Unit() and may_be_scaled:
        raise QuestionError("The table does not say whether its figures are in units, thousands or millions.")
    return calc.converted(result, wanted._replace(kind=wanted.kind or unit.kind))
