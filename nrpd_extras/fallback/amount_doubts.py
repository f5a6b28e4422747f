"""Reasons not to compute with amounts from the text: they are unlike one another, or unlike the table's figures."""

from collections.abc import Iterator, Sequence

from nrpd_extras.fallback.amounts import Amount, is_scalable
from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.mentions import is_operation
from nrpd_extras.whole_page.text import keys, words
from nrpd_utils.core.example import Example
from nrpd_utils.core.words import stem
from nrpd_utils.tables.facts import Fact


def _table_scales(cells: Sequence[Fact]) -> set[float]:
    """Return the scales of the cells that may be money."""
    return {fact.unit.scale for fact in cells if fact.unit.kind not in ("%", "count") and not fact.unit.symbol}


def _scales(amounts: Sequence[Amount], cells: Sequence[Fact], is_described: bool) -> Iterator[str]:
    """Yield the reasons why figures in different scales cannot be brought into one."""
    scalable = [amount for amount in amounts if is_scalable(amount.unit)]
    in_text = {amount.unit.scale for amount in scalable}
    in_table = _table_scales(cells)
    if not in_text or len(in_text | in_table) < 2:
        return
    if is_described:
        yield "its figures are in different scales, and a description is computed as it is written"
    if 1 in in_table:
        yield "the table does not say whether its figures are in units, thousands or millions"
    for amount in scalable:
        if _may_share_scale(amount, is_beside_cells=bool(in_table)):
            yield f"the text does not say whether {amount.printed} is in units, thousands or millions"


def _may_share_scale(amount: Amount, is_beside_cells: bool) -> bool:
    """Return whether an amount may be in the others' scale, as in `$14 and $11 million` or by a table in thousands."""
    return amount.unit.scale == 1 and (is_beside_cells or abs(float(amount.number)) < 1000)


def _kinds(part: Calculation, amounts: Sequence[Amount]) -> Iterator[str]:
    """Yield a reason for each step that adds or compares unlike things. A cell that states no unit may be in any."""
    for each in part.parts:
        yield from _kinds(each, amounts)
    if part.op in ("add", "subtract", "greater") and any(each.op == "amount" for each in part.parts):
        kinds = {each.unit.kind for each in part.parts if each.op == "amount" or each.unit.kind}
        nouns = {stem(amount.noun) for amount in amounts if amount.noun}
        if len(kinds) > 1 or len(nouns) > 1:
            yield "its figures are in different units"


def _subjects(question: str, amounts: Sequence[Amount], cells: Sequence[Fact]) -> Iterator[str]:
    """Yield a reason unless the same words of the question stand by each figure, as in a change of one thing."""
    named = keys([word for word in words(question) if not is_operation(word.text)])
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
    yield from _scales(amounts, cells, is_described=bool(asked.description))
    yield from _periods(asked, amounts, cells)


def _periods(asked: Example, amounts: Sequence[Amount], cells: Sequence[Fact]) -> Iterator[str]:
    """Yield the reasons why figures of different periods cannot be compared."""
    figures: list[Amount | Fact] = [*amounts, *cells]
    periods = {figure.period for figure in figures if figure.period}
    lengths = {period.months for period in periods} - {0}
    years = {period.year for period in periods}
    if len(lengths) > 1:
        yield "its figures are for periods of different lengths"
    if len(years) > 1 and not asked.description:
        yield from _subjects(asked.question, amounts, cells)
