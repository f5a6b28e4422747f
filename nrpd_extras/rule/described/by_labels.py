"""Scopes from the table's own labels, for a description that needs more scopes than the question names.

Take `sales / sales` for `what share of sales is North?`. The question gives North, and the table adds the total.
"""

from dataclasses import dataclass, replace

from nrpd_extras.rule.described.reading import DescribedQuestion
from nrpd_extras.rule.selection import Selection, columns_of, exactly, rows_of
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.tables.dimensions import COLUMNS, ROWS
from nrpd_utils.tables.facts import Fact
from nrpd_utils.tables.words import listed


@dataclass(frozen=True)
class _Options:
    """The facts that the scopes can be chosen from."""

    parts: list[Fact]  # All that the main name could mean, without totals.
    named: list[Fact]  # Those that the question singles out, if it does.
    total: Fact | None  # The total of the parts, if the table has one.


def scopes_by_labels(reading: DescribedQuestion, base: Selection) -> list[Selection]:
    """Return a scope for each fact that the question names, and then for their total or for the other parts."""
    named = reading.facts_in(base)
    wider = _wider_scope(reading, base, len(named))
    chosen = _chosen_facts(reading, _options(reading, named, wider))
    reading.selector.assume()
    if not chosen:
        raise QuestionError("The rows that the description names have no numbers.")
    return _scope_for_each(reading, chosen, wider)


def _wider_scope(reading: DescribedQuestion, base: Selection, named_count: int) -> Selection:
    """Return the scope without its last label that rules facts out, or with no labels if none of them does."""
    for mention in reversed(base.mentions):
        others = tuple(other for other in base.mentions if other.dimension != mention.dimension)
        wider = replace(base, mentions=others)
        if len(reading.facts_in(wider, totals=False)) > named_count:
            return wider
    return replace(base, mentions=(), rows=None, columns=None)


def _options(reading: DescribedQuestion, named: list[Fact], wider: Selection) -> _Options:
    """Return the parts and the total that the wider scope holds, with those that the question has `named`."""
    selector = reading.selector
    hints = selector.hints
    selector.hints = frozenset()  # They would narrow the wider scope down again.
    parts = reading.facts_in(wider, totals=False)
    totals = reading.facts_in(wider, totals=True)
    selector.hints = hints

    if reading.main_name.rows and len(rows_of(parts)) > 1 and len(columns_of(parts)) > 1:
        selector.doubt(f"The question does not say which of {listed(map(selector.name, parts))} it means.")
        first_row = parts[0].place[ROWS]
        named = _in_row(named, first_row)
        parts = _in_row(parts, first_row)
        totals = _in_row(totals, first_row)
    singles_out = len(named) < len(parts) and named != totals
    has_total = len(totals) == 1 and totals[0] not in parts
    return _Options(parts=parts, named=named if singles_out else [], total=totals[0] if has_total else None)


def _in_row(facts: list[Fact], row: int) -> list[Fact]:
    return [fact for fact in facts if fact.place[ROWS] == row]


def _chosen_facts(reading: DescribedQuestion, options: _Options) -> list[Fact]:
    """Return a fact for each scope, in order. It is a doubt if the choice or its order is open."""
    needed = reading.scopes_needed
    lacks_only_one = len(options.named) == needed - 1
    if lacks_only_one and options.total and reading.formula.op != "add":
        return [*options.named, options.total]
    others = [fact for fact in options.parts if fact not in options.named]
    chosen = [*options.named, *others]
    if len(chosen) == needed and (lacks_only_one or _is_symmetric(reading)):
        return chosen
    shown = listed(map(reading.selector.name, chosen))
    reading.selector.doubt(f"The question does not say which {needed} of {shown} it means, or in what order.")
    return _guessed_facts(reading, options, chosen)


def _is_symmetric(reading: DescribedQuestion) -> bool:
    """Return whether the description is a sum or a product, for which the order of the scopes does not matter."""
    if reading.formula.op == "subtract":
        return False
    return any(part.op in ("add", "multiply") for part in reading.outer_parts)


def _guessed_facts(reading: DescribedQuestion, options: _Options, chosen: list[Fact]) -> list[Fact]:
    """Return the likeliest facts for the scopes, where the question leaves them open."""
    selector = reading.selector
    if _is_symmetric(reading):
        is_product = not any(part.op == "add" for part in reading.outer_parts)
        if is_product:
            return [fact for fact in selector.matching(reading.main_name_in(Selection())) if fact.number]
        if reading.formula.op != "divide":
            return options.parts
    if not options.named:
        chosen = sorted(chosen, key=selector.likeness, reverse=True)
    if reading.is_share and options.total:
        return [chosen[0], options.total]
    return chosen


def _scope_for_each(reading: DescribedQuestion, facts: list[Fact], wider: Selection) -> list[Selection]:
    """Return a scope that picks each fact: by its labels if they tell the facts apart, and otherwise by its place."""
    differing = reading.selector.differing(facts)
    are_distinct = len({(fact.labels, fact.period) for fact in facts}) == len(facts)
    if not differing or not are_distinct:
        return _scopes_by_place(facts)
    shared = [mention for mention in wider.mentions if mention.dimension not in differing]
    scopes = []
    for fact in facts:
        own = [exactly(number, fact.labels[number]) for number in differing]
        scopes.append(Selection(mentions=(*own, *shared), period=fact.period))
    return scopes


def _scopes_by_place(facts: list[Fact]) -> list[Selection]:
    if len(rows_of(facts)) == 1:
        return [Selection(columns=frozenset({fact.place[COLUMNS]})) for fact in facts]
    return [Selection(rows=frozenset({fact.place[ROWS]})) for fact in facts]
