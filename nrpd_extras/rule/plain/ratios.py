"""Shares, ratios and margins."""

from dataclasses import replace

from nrpd_extras.rule import calculation as calc
from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.forms import Mismatch, NotPlain, Parse
from nrpd_extras.rule.mentions import names_of
from nrpd_extras.rule.phrase import Phrase
from nrpd_extras.rule.plain.reading import Reading
from nrpd_extras.rule.question import conflict
from nrpd_extras.rule.selection import exactly
from nrpd_extras.rule.sides import divided
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.tables.units import FRACTION, NO_UNIT
from nrpd_utils.tables.words import has


def ratio(reading: Reading, parse: Parse) -> Calculation:
    """Return a share or a ratio of two figures, or the percentage that the table prints for a share."""
    is_share = parse.form != "ratio"
    if is_share and not conflict(parse.a, parse.b) and prints_percentage(reading, parse.operand):
        return reading.figure(reading, Phrase.of(parse.operand, "percent"))
    top, bottom = (side.without("PERCENT") for side in divided(reading.question, parse))
    if not is_share and (top.has("plus") or bottom.has("plus")):
        raise NotPlain("It is not plain which operation comes first. Give a description with brackets.")
    reading.selector.pools = True
    a, b = reading.pair(top, bottom)
    if is_share:
        _check_share(parse, a, b)
    result = calc.quotient(a, b)
    wants_percent = is_share or (parse.phrase.has("PERCENT") and result.unit == NO_UNIT)
    return replace(result, unit=FRACTION) if wants_percent else result


def _check_share(parse: Parse, part: Calculation, whole: Calculation) -> None:
    """Refuse a share of figures in different units, and one whose part and whole may be the other way round."""
    if len({part.unit.kind, whole.unit.kind} - {"", "count"}) > 1 or (part.unit.kind == "%") != (
        whole.unit.kind == "%"
    ):
        raise QuestionError("A share needs a part and a whole in the same unit.")
    if part == whole:
        raise Mismatch("It is not plain what the share is a share of.")
    is_larger = abs(part.value * part.unit.scale) > abs(whole.value * whole.unit.scale)
    if is_larger and parse.form == "share_in" and not parse.phrase.has("to|over|vs"):
        raise NotPlain("The part would be larger than the whole, so it is not plain which is a share of which.")
    if part.value * whole.value < 0 and parse.form == "share_in":
        raise NotPlain("One of the figures is negative, so it is not plain which sign the share should have.")


def prints_percentage(reading: Reading, phrase: Phrase) -> bool:
    """Return whether the table has percentages for what a phrase names, so that `what share agreed` is a look-up."""
    facts = reading.selector.matching(reading.question.selection(phrase))[:500]
    return any(fact.unit.kind == "%" and fact.role != "derived" for fact in facts)


def margin(reading: Reading, parse: Parse) -> Calculation:
    """Return a result as a share of revenue. A bare `margin` is that of the table's only result."""
    revenue = next(iter(names_of(reading.facts).find("revenue")), None)
    if not revenue:
        raise NotPlain("A margin is a share of revenue, and the table has no revenue.")
    phrase = parse.operand.without("PERCENT")
    results = [mention for mention in phrase.mentions if mention.dimension in (revenue.dimension, -1)]
    if not results:
        labels = list(reading.facts.dimensions[revenue.dimension].places)[:100]
        results = [exactly(revenue.dimension, label) for label in labels if has(label, "profits")]
    if len(results) != 1 or not has(results[0].text, "profits"):
        raise NotPlain("It is not plain which margin is meant.")
    rest = phrase.omitting(results)
    share = calc.quotient(*reading.pair(Phrase.of(rest, results[0]), Phrase.of(rest, revenue)))
    return replace(share, unit=FRACTION)
