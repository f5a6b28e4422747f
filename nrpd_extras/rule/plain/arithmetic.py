"""Arithmetic that a question spells out: `A minus B`, `the total excluding B` and `A times B`."""

from nrpd_extras.rule import calculation as calc
from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.forms import Mismatch, NotPlain, Parse
from nrpd_extras.rule.phrase import Phrase
from nrpd_extras.rule.plain.reading import Reading
from nrpd_extras.rule.question import conflict
from nrpd_utils.tables.units import FRACTION


def _operands(reading: Reading, parse: Parse) -> tuple[Phrase, Phrase]:
    """Return both operands, each with the labels and the period that it leaves to the other."""
    first = Phrase.of(parse.both, parse.a)
    if not parse.b.has("LABEL|PERIOD") or not first.has("LABEL|PERIOD|TOTAL"):
        raise Mismatch("It is not plain which two figures the question computes with.")
    if parse.b.has("plus") or (parse.form == "times" and first.has("plus")):
        raise NotPlain("It is not plain which operation comes first. Give a description with brackets.")
    question = reading.question
    return question.inheriting(first, parse.b), question.inheriting(parse.b, first).reworded("and", "plus")


def minus(reading: Reading, parse: Parse) -> Calculation:
    if parse.a.has("total") and not parse.b.periods and not conflict(parse.a, parse.b):
        return excluding(reading, parse)
    return calc.difference(*reading.pair(*_operands(reading, parse)))


def excluding(reading: Reading, parse: Parse) -> Calculation:
    """Return a total less one of its parts."""
    _, part = _operands(reading, parse)
    times = [] if parse.a.periods else parse.b.periods
    whole = reading.value(Phrase.of(parse.a, "total", *times))
    if whole.op != "sum" and all(fact.role != "total" for fact in whole.facts()):
        raise NotPlain(f"It is not plain that {str(parse.b)!r} is a part of the rest.")
    return calc.difference(whole, reading.value(part))


def times(reading: Reading, parse: Parse) -> Calculation:
    if parse.a.has("how many"):
        raise Mismatch("`How many times` asks for a ratio, and it is not plain of which two figures.")
    factors = reading.pair(*_operands(reading, parse))
    if all(factor.op == "sum" for factor in factors):
        raise NotPlain("It is not plain whether the sums are to be multiplied, or each row's figures.")
    return calc.operation("multiply", *map(as_factor, factors))


def as_factor(figure: Calculation) -> Calculation:
    """Return a percentage as a fraction, and any other figure as it is."""
    return calc.converted(figure, FRACTION) if figure.unit.kind == "%" else figure
