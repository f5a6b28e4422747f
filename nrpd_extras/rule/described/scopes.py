"""Finding in a question the scopes that its description needs: one, two sides of a comparison, or several periods."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from nrpd_extras.rule.described.by_labels import scopes_by_labels
from nrpd_extras.rule.described.reading import DescribedQuestion
from nrpd_extras.rule.evaluation import scoped
from nrpd_extras.rule.forms import Mismatch, parses
from nrpd_extras.rule.period_choice import aggregate_periods, change_periods, period_before
from nrpd_extras.rule.phrase import Phrase
from nrpd_extras.rule.question import items_of
from nrpd_extras.rule.selection import Lines, Selection, exactly, labels_of
from nrpd_extras.rule.sides import COMPARISONS, DOWNWARDS, RATIOS, compared, divided
from nrpd_utils.tables.dimensions import COLUMNS, ROWS
from nrpd_utils.tables.names import EXACT, Mention
from nrpd_utils.tables.periods import Period
from nrpd_utils.tables.words import listed

_CHANGE = "MOVE|return"
_Option = TypeVar("_Option")


def scopes_of(reading: DescribedQuestion) -> list[Selection]:
    """Return the scopes that the description's names take, in the order that `Formula.offsets` counts them."""
    items = items_of(reading.phrase)
    periods = reading.phrase.periods
    if _has_only_aggregates(reading):
        scopes = [_scope_of_aggregate(reading, items, periods)]
    else:
        base = _base_scope(reading, items[0], periods)
        reading.selector.pools = reading.formula.op == "divide" and not reading.main_name.rows
        if reading.scopes_needed == 1:
            scopes = [_only_scope(reading, base, items, periods)]
        else:
            scopes = _several_scopes(reading, base, items, periods)
    return [_in_shared_section(reading, scope) for scope in scopes]


def scope_of_whole(reading: DescribedQuestion) -> Selection | None:
    """Return what the sum in `sales / sum of sales` runs over: the whole that the question asks for a share of."""
    uses = Counter(name.shape for name in reading.formula.names())
    aggregated = [part.parts[0] for part in reading.formula.parts if part.is_whole]
    if not any(uses[name.shape] > 1 for name in aggregated):
        return None
    return next((reading.question.scope(whole) for _, whole in _ratios(reading)), None)


def _has_only_aggregates(reading: DescribedQuestion) -> bool:
    """Return whether the description reads no single cell, as `sum of a` and `max of a - min of a` do not."""
    formula = reading.formula
    if formula.is_whole:
        return True
    if reading.scopes_needed > 1 or not formula.parts:
        return False
    return all(part.is_whole or not part.names() for part in formula.parts)


def _names_one_row(reading: DescribedQuestion) -> bool:
    return len(reading.main_name.rows or ()) == 1


def _base_scope(reading: DescribedQuestion, item: Phrase, periods: list[Period]) -> Selection:
    """Return the labels of the question's first item. Its `total` asks for no sum over one row or over all time."""
    base = reading.question.selection(item)
    leaves_period_open = bool(reading.facts.periods) and not periods
    if leaves_period_open or _names_one_row(reading):
        return replace(base, is_total=False)
    return base


def _in_shared_section(reading: DescribedQuestion, scope: Selection) -> Selection:
    """Return a scope in which a name that several sections have is in the section of the description's other names."""
    asked_for = {mention.dimension for mention in reading.question.phrase.mentions}
    for number, dimension in enumerate(reading.facts.dimensions):
        if not dimension.is_section or number in asked_for:
            continue
        section = _shared_section(reading, number)
        if section is not None:
            scope = scope.plus(exactly(number, section))
            reading.selector.assume()
    return scope


def _shared_section(reading: DescribedQuestion, number: int) -> str | None:
    """Return the section that some names are only in, if the other names are in it and also elsewhere."""
    names = reading.formula.names()[:20]
    sections = [labels_of(reading.selector.matching(name.selection)[:2000], number) for name in names]
    if not any(len(of_name) > 1 for of_name in sections):
        return None
    return _forced_choice(sections)


def _forced_choice(options: list[list[_Option]]) -> _Option | None:
    """Return the value that is all that some of these lists hold, if every other list has it too."""
    forced = {each[0] for each in options if len(each) == 1}
    if len(forced) != 1:
        return None
    choice = forced.pop()
    return choice if all(choice in each for each in options) else None


def _scope_of_aggregate(reading: DescribedQuestion, items: list[Phrase], periods: list[Period]) -> Selection:
    """Return one scope with all the labels and all the periods that the question lists."""
    scope = reading.question.scope(items[0])
    if len(items) > 1:
        scope = replace(scope, mentions=_one_mention_per_dimension(reading))
    if len(periods) < 2 or scope.period:
        return scope
    period_at = reading.facts.period_at
    has_lines = scope.rows or scope.columns
    if all(period_at) or has_lines or reading.phrase.has("from PERIOD"):
        reading.selector.doubt(
            f"Name the cells for {listed(map(str, periods))}, each with its period in square brackets."
        )
    return replace(scope, rows=_lines_in(periods, period_at[ROWS]), columns=_lines_in(periods, period_at[COLUMNS]))


def _one_mention_per_dimension(reading: DescribedQuestion) -> tuple[Mention, ...]:
    """Return for each dimension a mention that fits all the labels which the question names in it."""
    fits: dict[int, dict[str, float]] = {}
    for mention in reading.question.selection(reading.phrase).mentions:
        fits.setdefault(mention.dimension, {}).update(dict.fromkeys(mention.labels, EXACT))
    return tuple(Mention(dimension=number, fits=of_dimension) for number, of_dimension in fits.items())


def _lines_in(periods: list[Period], period_at: dict[int, Period]) -> Lines:
    """Return the rows or columns that lie in any of these periods, or None if there are none."""
    lines = frozenset(line for line, own in period_at.items() if any(period.covers(own) for period in periods))
    return lines or None


def _only_scope(reading: DescribedQuestion, base: Selection, items: list[Phrase], periods: list[Period]) -> Selection:
    """Return the scope of a description that needs one. A question that names several is refused."""
    span = reading.question.span(reading.phrase)
    needs_period = _needs_period(reading)
    if needs_period and len(periods) > 1:
        is_range = span is not None and not reading.phrase.has(_CHANGE)
        if not is_range or reading.selector.guess:
            reading.selector.doubt(
                f"The question names {listed(map(str, periods))}, and the calculation takes 1. Pin cells: a[b]."
            )
            span = max(periods)
    if len(items) > 1:
        _check_items_agree(reading, items)
    if needs_period and not periods:
        span = _only_shared_period(reading, base)
    return base.during(span, is_throughout=len(periods) > 1)


def _needs_period(reading: DescribedQuestion) -> bool:
    """Return whether some name states no period and has figures for several."""
    for name in reading.formula.names():
        if name.selection.period:
            continue
        if len({fact.period for fact in reading.selector.matching(name.selection)[:2000]}) > 1:
            return True
    return False


def _check_items_agree(reading: DescribedQuestion, items: list[Phrase]) -> None:
    """Refuse a question whose listed items pick different cells, where the description takes only one."""
    picks = {tuple(fact.place for fact in reading.facts_in(reading.question.scope(item))) for item in items}
    if len(picks) > 1:
        shown = listed(mention.text for mention in reading.phrase.mentions)
        reading.selector.doubt(f"The question names {shown}, and the calculation takes 1. Pin cells: a[b].")


def _only_shared_period(reading: DescribedQuestion, base: Selection) -> Period | None:
    """Return the only period of one name if the others have it too. A budget's year is the actual figure's."""
    selector = reading.selector
    selections = [name.selection for name in reading.formula.names()]
    if any(selection.period for selection in selections):
        return None
    return _forced_choice([selector.periods_of(scoped(selection, base, selector)) for selection in selections])


def _several_scopes(
    reading: DescribedQuestion, base: Selection, items: list[Phrase], periods: list[Period]
) -> list[Selection]:
    """Return the sides of a comparison, or else the listed items, or else periods, or else the table's own labels."""
    if sides := _compared_scopes(reading):
        return sides
    needed = reading.scopes_needed
    if len(items) >= needed and len(periods) < needed:
        if len(items) > needed:
            reading.selector.doubt(f"The question names {len(items)} things, and the calculation takes {needed}.")
        if needed == 2 and _runs_from_first(reading.phrase, *items[:2]):
            items = [items[1], items[0]]
        return [reading.question.scope(item) for item in items]
    span = reading.question.span(reading.phrase)
    return _scopes_by_periods(reading, base, periods) or scopes_by_labels(reading, base.during(span))


def _runs_from_first(phrase: Phrase, first: Phrase, second: Phrase) -> bool:
    """Return whether a question asks for a change `from` its first item `to` its second, whatever else it says."""
    start = next((phrase.tokens.index(own) for own in first.mentions if own not in second.mentions), None)
    end = next((phrase.tokens.index(own) for own in second.mentions if own not in first.mentions), None)
    if start is None or end is None:
        return False
    before = Phrase(phrase.tokens[:start])
    between = Phrase(phrase.tokens[start:end])
    if before.has("from") and between.has("to"):
        return phrase.has(_CHANGE)
    return before.has("between") and between.has("and") and phrase.has("CHANGE") and not phrase.has("DIFFERENCE")


def _compared_scopes(reading: DescribedQuestion) -> list[Selection] | None:
    """Return two scopes that pick different cells, in the order that the question's comparison gives them."""
    if reading.scopes_needed != 2:
        return None
    ratios = [] if reading.phrase.has("CHANGE|LAG") else _ratios(reading)
    for sides in (*_comparisons(reading), *ratios):
        if any(len(items_of(side)) > 1 or len(side.periods) > 1 for side in sides):
            continue
        scopes = [reading.question.scope(side) for side in sides]
        first, second = (reading.facts_in(scope) for scope in scopes)
        each_has_one_column = all(len(labels_of(facts, dimension=-1)) == 1 for facts in (first, second))
        if first != second and each_has_one_column:
            return scopes
    return None


def _comparisons(reading: DescribedQuestion) -> Iterator[tuple[Phrase, Phrase]]:
    """Yield the two sides of each form of comparison that fits the question, whatever other words they have."""
    for parse in parses(reading.phrase):
        with suppress(Mismatch):
            if parse.form in COMPARISONS:
                first, base = compared(reading.question, parse)
                yield (base, first) if parse.form in DOWNWARDS and reading.formula.op == "subtract" else (first, base)


def _ratios(reading: DescribedQuestion) -> Iterator[tuple[Phrase, Phrase]]:
    """Yield the numerator and the denominator of each form of share or ratio that fits the question."""
    for parse in parses(reading.phrase):
        with suppress(Mismatch):
            if parse.form in RATIOS:
                yield divided(reading.question, parse)


def _scopes_by_periods(reading: DescribedQuestion, base: Selection, named: list[Period]) -> list[Selection] | None:
    """Return scopes that differ in their period, or None if the question is not about several periods."""
    period_at = reading.facts.period_at
    is_share = reading.is_share and not reading.phrase.has(_CHANGE)
    available = reading.selector.periods_of(reading.main_name_in(base))
    if _names_one_row(reading) and all(period_at):
        # The row is itself a period, such as a month, so only the columns' periods are left to choose among.
        available = sorted(set(period_at[COLUMNS].values()))
        named = [period for period in named if period.months >= available[0].months]
        reading.phrase = Phrase.of(*named)
    if len(available) < 2:
        return None
    if is_share and len(named) < 2 and _has_total_and_parts(reading, base):
        return None
    return [base.during(period) for period in _chosen_periods(reading, named, available, is_share)]


def _has_total_and_parts(reading: DescribedQuestion, base: Selection) -> bool:
    """Return whether the main name has both a total and other figures."""
    facts = reading.selector.matching(reading.main_name_in(replace(base, mentions=())))
    roles = {fact.role for fact in facts}
    return "total" in roles and len(roles) > 1


def _chosen_periods(
    reading: DescribedQuestion, named: list[Period], available: list[Period], is_share: bool
) -> list[Period]:
    """Return the scopes' periods. They come newest first, unless the question's wording gives another order."""
    needed = reading.scopes_needed
    if len(named) == needed and (is_share or needed > 2):
        if is_share and not reading.phrase.has("from ANY* to"):
            return named
        return sorted(named, reverse=True)
    if needed == 2 and (named or not _adds_up(reading)):
        is_overall = reading.phrase.has("cumulative|return|returns|period|overall")
        return list(change_periods(reading.question, reading.phrase, available, is_overall=is_overall))
    return _run_of_periods(reading, named, available)


def _adds_up(reading: DescribedQuestion) -> bool:
    """Return whether the description is a sum or an average, and not a difference of such."""
    if reading.formula.op == "subtract":
        return False
    return any(part.op in ("add", "sum", "average") for part in reading.outer_parts)


def _run_of_periods(reading: DescribedQuestion, named: list[Period], available: list[Period]) -> list[Period]:
    """Return consecutive periods, newest first: those that the question spans, and earlier ones if it has too few."""
    question = reading.question
    selector = reading.selector
    needed = reading.scopes_needed
    if len(named) > 1:
        whole_range = Phrase.of(min(named), "to", max(named))
        periods = aggregate_periods(question, whole_range, available, grain=None, must_be_plain=False)[::-1]
    elif named:
        periods = list(named)
    else:
        periods = available[::-1]
        if len(available) != needed:
            selector.doubt(f"The question does not say which of {listed(map(str, available))} it means.")
    if named and len(periods) > needed:
        selector.doubt(f"The question fits {listed(map(str, periods))}, and the calculation takes {needed}.")
    while len(periods) < needed:
        selector.assume()
        periods.append(period_before(question, periods[-1], available))
    return periods
