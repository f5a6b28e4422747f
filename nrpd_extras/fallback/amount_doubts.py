"""Reasons not to compute with amounts from the text: they are unlike one another, or unlike the table's figures."""

from collections.abc import Iterator, Sequence

from nrpd_extras.fallback.amounts import Amount, is_scalable
from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.cues import is_cue
from nrpd_extras.whole_page.text import keys, words
from nrpd_utils.core.example import Example
from nrpd_utils.core.words import stem
from nrpd_utils.tables.facts import Fact


def _scales(amounts: Sequence[Amount], cells: Sequence[Fact], is_described: bool) -> Iterator[str]:
    scalable = [amount for amount in amounts if is_scalable(amount.unit)]
    in_text = {amount.unit.scale for amount in scalable}
    in_table = {fact.unit.scale for fact in cells if fact.unit.kind not in ("%", "count") and not fact.unit.symbol}
    if len(in_text | in_table) < 2 or not in_text:
        return
    if is_described:
        yield "its figures are in different scales, and a description is computed as it is written"
    if 1 in in_table:
        yield "the table does not say whether its figures are in units, thousands or millions"
    for amount in scalable:
        # In `$14 and $11 million`, or under a table in thousands, a bare amount may share the others' scale.
        if amount.unit.scale == 1 and (in_table or abs(float(amount.number)) < 1000):
            yield f"the text does not say whether {amount.printed} is in units, thousands or millions"


def _kinds(part: Calculation, amounts: Sequence[Amount]) -> Iterator[str]:
    """An amount is added to or compared with its like. A cell that states no unit may be in any."""
    for each in part.parts:
        yield from _kinds(each, amounts)
    if part.op in ("add", "subtract", "greater") and any(each.op == "amount" for each in part.parts):
        kinds = {each.unit.kind for each in part.parts if each.op == "amount" or each.unit.kind}
        nouns = {stem(amount.noun) for amount in amounts if amount.noun}
        if len(kinds) > 1 or len(nouns) > 1:
            yield "its figures are in different units"


def _subjects(question: str, amounts: Sequence[Amount], cells: Sequence[Fact]) -> Iterator[str]:
    """A change over time is of one thing, so the same words of the question must stand by each figure."""
    named = keys([word for word in words(question) if not is_cue(word.text)])
    places = [amount.sentence for amount in amounts if amount.sentence] + [" ".join(fact.labels) for fact in cells]
    if len({frozenset(named & keys(words(place))) for place in places}) > 1:
        yield "its figures are not plainly of the same thing"


def amount_doubts(asked: Example, result: Calculation, amounts: Sequence[Amount]) -> Iterator[str]:
    """Yield each reason, as a clause."""
    if not amounts:
        return
    cells = list(result.facts())
    yield from (amount.doubt for amount in amounts if amount.doubt)
    yield from _kinds(result, amounts)
    yield from _scales(amounts, cells, bool(asked.description))
    periods = {amount.period for amount in amounts} | {fact.period for fact in cells}
    if len({period.months for period in periods if period and period.months}) > 1:
        yield "its figures are for periods of different lengths"
    if len({period.year for period in periods if period}) > 1 and not asked.description:
        yield from _subjects(asked.question, amounts, cells)
