"""Shares, ratios and margins, and the count behind a printed percentage."""

from dataclasses import replace

from nrpd_extras.rule import calculation as calc
from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.cues import cue, says, without
from nrpd_extras.rule.figure import figure_of
from nrpd_extras.rule.mentions import names_of
from nrpd_extras.rule.plain.reading import NotPlain, Reading, named_dimensions
from nrpd_extras.rule.question import TERM
from nrpd_extras.rule.selection import Selection, exactly
from nrpd_extras.rule.shares import part_and_whole, split_ratio
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.tables.units import FRACTION, Unit
from nrpd_utils.tables.words import has


def _with_margin(reading: Reading, text: str) -> str:
    """A margin is a result as a share of revenue. A bare `margin` is that of the table's only result."""
    question, found = reading.question, cue("(?:(@) )?margins?").search(text)
    if not found:
        return text
    revenue = names_of(reading.facts).find("revenue")
    if not revenue:
        raise NotPlain("A margin is a share of revenue, and the table has no revenue.")
    number = revenue[0].dimension
    if found[1] and question.mention(found[1]).dimension in (number, TERM):
        results = [found[1]] if has(question.spelt(found[1]), "profits") else []
    else:
        labels = [label for label in list(reading.facts.dimensions[number].places)[:100] if has(label, "profits")]
        results = [f"{question.mark(exactly(number, label))} {found[1] or ''}" for label in labels]
    if len(results) != 1:
        raise NotPlain("It is not plain which margin is meant.")
    rest = without("{relative}|percent", text.replace(found[0], ""))
    return f"{rest} {results[0]} as a share of {question.mark(revenue[0])}"


def ratio(reading: Reading, text: str) -> Calculation | None:
    question, text = reading.question, _with_margin(reading, text)
    if not (found := split_ratio(question, text)):
        return None
    kind, part, whole = found
    if says("{aggregate}", part) and not says("{aggregate}", whole):
        is_one_period = len(question.periods_in(text) or reading.facts.periods) < 2 or reading.facts.is_ledger
        if kind == "share" or not says("{average}", part) or not is_one_period or named_dimensions(question, text):
            return None
        part = without("{average}", part)  # An `average price per unit` is one quotient.
    part, whole = (without("{relative}|ratio", side) for side in (part, whole))
    if (
        kind == "share"
        and not question.conflict(part, whole)
        and (printed := _printed_percent(reading, f"{part} {whole}"))
    ):
        return printed
    part, whole = part_and_whole(question, part, whole, kind == "share")
    reading.selector.pools = True
    a, b = map(reading.value, reading.in_one_period(part, whole))
    if kind == "share" and a.unit.kind == "%" != b.unit.kind:
        return a  # It is a share of that already.
    if kind == "share" and len({a.unit.kind, b.unit.kind} - {"", "count"}) > 1:
        raise QuestionError("A share needs a part and a whole in the same unit.")
    result = calc.quotient(a, b)
    return (
        replace(result, unit=FRACTION)
        if kind == "share" or (reading.wants_percent and result.unit == Unit())
        else result
    )


def _printed_percent(reading: Reading, text: str) -> Calculation | None:
    """`What percentage agreed` is a look-up where the table prints percentages."""
    selection = reading.question.selection(text)
    if not any(fact.unit.kind == "%" and fact.role != "derived" for fact in reading.selector.matching(selection)[:500]):
        return None
    wanted, reading.selector.wants_unit = reading.selector.wants_unit, FRACTION
    result = reading.value(text)
    reading.selector.wants_unit = wanted
    return result if result.unit.kind == "%" else None


def count_of_share(reading: Reading, share: Calculation) -> Calculation:
    """A percentage of the table's number of respondents."""
    fact = next(share.facts())
    for number, dimension in enumerate(reading.facts.dimensions):
        bases = [label for label in dimension.places if has(label, "samples")]
        if len(bases) == 1 and bases[0] != fact.labels[number] and share.op == "cell":
            others = (
                exactly(k, label)
                for k, label in enumerate(fact.labels)
                if k != number and not reading.facts.dimensions[k].is_section
            )
            base = figure_of(reading.selector, Selection((exactly(number, bases[0]), *others), fact.period))
            return calc.operation("multiply", calc.converted(share, FRACTION), base)
    raise NotPlain("The question asks how many, and the table gives a percentage.")
