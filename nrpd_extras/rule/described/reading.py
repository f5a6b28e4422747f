"""Reading a question together with its description."""

from dataclasses import dataclass

from nrpd_extras.rule.description import parse
from nrpd_extras.rule.evaluation import scoped
from nrpd_extras.rule.formula import Formula
from nrpd_extras.rule.narrowing import narrowed
from nrpd_extras.rule.phrase import Phrase
from nrpd_extras.rule.question import Question, items_of
from nrpd_extras.rule.same_period import have_same_months
from nrpd_extras.rule.scanning import scan
from nrpd_extras.rule.selection import Selection, Selector
from nrpd_extras.rule.times import periods_in_text
from nrpd_utils.tables.covering import within
from nrpd_utils.tables.facts import Fact, Facts
from nrpd_utils.tables.names import PARTIAL
from nrpd_utils.tables.periods import Period
from nrpd_utils.tables.units import FRACTION, NO_UNIT
from nrpd_utils.tables.words import listed, stems


@dataclass
class DescribedQuestion:
    """A question as tokens, and the formula of its description."""

    question: Question
    formula: Formula
    phrase: Phrase  # The question's, without its idle words and the tokens that turned out to select nothing.
    scopes_needed: int
    main_name: Selection  # That of the first name which takes the last scope, such as the `a` of `(a - a) / b`.
    is_pinned: bool  # Whether the description names every cell, so that the question's words are not needed.

    @property
    def selector(self) -> Selector:
        return self.question.selector

    @property
    def facts(self) -> Facts:
        return self.selector.facts

    @property
    def outer_parts(self) -> tuple[Formula, ...]:
        """Return the formula and its own operands, without anything that is nested deeper."""
        return (self.formula, *self.formula.parts)

    @property
    def may_average(self) -> bool:
        """Return whether the description could make an average, by that function or by dividing by a number."""
        return any(part.op in ("average", "number") for part in self.formula.walk())

    @property
    def is_share(self) -> bool:
        """Return whether the description is one name divided by another."""
        return self.formula.op == "divide" and all(part.op == "name" for part in self.formula.parts)

    def main_name_in(self, scope: Selection) -> Selection:
        """Return the main name's selection, completed by a scope."""
        return scoped(self.main_name, scope, self.selector)

    def facts_in(self, scope: Selection, *, totals: bool = True) -> list[Fact]:
        """Return the facts that the main name could mean in a scope. For `totals`, see `narrowed`."""
        selection = self.main_name_in(scope)
        facts = self.selector.matching(selection)
        in_period = within(self.facts, facts, selection.period)
        return narrowed(self.selector, in_period or facts, selection, totals=totals)


def read_described(asked: str, description: str, selector: Selector) -> DescribedQuestion:
    """Return a question read in the light of its description, and tell the selector what kind of figure it wants."""
    formula = parse(description, selector)
    names = formula.names()
    offsets = list(formula.offsets())
    is_pinned = _is_pinned(formula, selector)
    distinct_names = dict.fromkeys(name.text for name in names)
    all_dimensions = set(range(len(selector.facts.dimensions)))
    question = scan(
        "" if is_pinned else asked,
        selector,
        is_literal=formula.op == "name",
        spent=[stem for name in distinct_names for stem in stems(name)],
        among=all_dimensions - formula.fixed_dimensions(selector.facts),
    )
    reading = DescribedQuestion(
        question=question,
        formula=formula,
        phrase=question.phrase.without("IDLE"),
        scopes_needed=formula.scopes_needed(),
        main_name=names[offsets.index(max(offsets))].selection,
        is_pinned=is_pinned,
    )
    _set_preferences(reading)
    _drop_absent_periods(reading)
    if reading.scopes_needed == 1 and len(items_of(reading.phrase)) > 1:
        _drop_partial_mentions(reading)
    return reading


def _is_pinned(formula: Formula, selector: Selector) -> bool:
    """Return whether each name has pins that leave it one cell. A very long table is not searched."""
    if len(selector.facts.rows) >= 5000 or not formula.has_pins_throughout():
        return False
    return all(len(selector.matching_in_period(name.selection)) == 1 for name in formula.names()[:20])


def _set_preferences(reading: DescribedQuestion) -> None:
    """Tell the selector which figure to prefer where a name fits several, such as a count and its percentage."""
    selector = reading.selector
    unit = reading.question.unit
    makes_ratio = _makes_ratio(reading.formula)
    if _wants_printed_percentage(reading.phrase, makes_ratio):
        selector.wants_unit = FRACTION
    elif unit and unit.is_money and unit.scale == 1:
        selector.wants_unit = unit
    selector.wants_actual = True
    selector.wants_amount = makes_ratio and reading.phrase.has("share|percent")
    if reading.phrase.has("AVERAGE") and not reading.may_average:
        selector.hints |= set(stems("mean average"))  # Nothing here would make one, so it is a printed one.
    selector.trusted = frozenset(mention.text for mention in reading.question.phrase.mentions)


def _makes_ratio(formula: Formula) -> bool:
    """Return whether a formula divides or multiplies by a figure of the table, and not just by a number."""
    return any(part.op in ("divide", "multiply") and part.parts[1].names() for part in formula.walk())


def _wants_printed_percentage(phrase: Phrase, makes_ratio: bool) -> bool:
    """Return whether the table's own percentages are meant: nothing would make one, or two of them are compared."""
    if phrase.has("LIKELIHOOD"):
        return True
    return phrase.has("share|percent|points") and (phrase.has("times") or not makes_ratio)


def _drop_absent_periods(reading: DescribedQuestion) -> None:
    """Refuse a period that the table lacks. One that only repeats the title's or a name's is passed over."""
    facts = reading.facts
    names = " ; ".join(name.text for name in reading.formula.names())
    title = " ; ".join(facts.title)
    stated = [found.period for found in periods_in_text(f"{names} ; {title}".lower())]
    one_fact_each = [Fact(place=(0, 0), number=None, labels=(), period=each, unit=NO_UNIT) for each in facts.periods]
    for period in reading.phrase.periods:
        if within(facts, one_fact_each, period):
            continue
        if not any(_repeats(period, other) for other in stated):
            shown = listed(map(str, facts.periods), most=12) or "no periods"
            reading.selector.doubt(f"The question names {str(period)!r}, and the table has {shown}.")
        reading.phrase = reading.phrase.omitting([period])


def _repeats(period: Period, stated: Period) -> bool:
    """Return whether a question's period covers a stated one or is the same. That one may lack its year."""
    if period.covers(stated):
        return True
    return stated.year in (0, period.year) and have_same_months(stated.in_year(period.year), period)


def _drop_partial_mentions(reading: DescribedQuestion) -> None:
    """Turn mentions of parts of labels into mere hints, since in a long question stray words fit parts of labels."""
    for mention in reading.phrase.mentions:
        if mention.dimension >= 0 and mention.fit <= PARTIAL:
            reading.phrase = reading.phrase.omitting([mention])
            reading.selector.hints |= mention.said
