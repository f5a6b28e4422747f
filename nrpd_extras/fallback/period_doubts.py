"""Reasons not to trust a reading's periods: they are not those that the question names, or in the wrong order."""

from collections.abc import Iterator, Sequence
from itertools import permutations

from nrpd_extras.fallback.amounts import Amount
from nrpd_extras.fallback.kinds import figures_in, kind_of
from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.question import Question
from nrpd_extras.whole_page.text import words, years
from nrpd_utils.core.example import Example
from nrpd_utils.tables.facts import Fact, Facts
from nrpd_utils.tables.periods import Period, periods_in

_UNNAMED = "it takes in a period that the question does not name"
_NO_PERIOD = "the question names no period"


def period_doubts(asked: Example, question: Question, result: Calculation, amounts: Sequence[Amount]) -> Iterator[str]:
    """Yield each reason, as a clause."""
    used = list(result.facts())
    facts = question.facts
    named = question.phrase.periods
    pinned = [period for period, _, _ in periods_in(asked.description.lower(), facts.day_first)]
    in_text = [amount.period for amount in amounts if amount.period]

    for period in _unread(named, used, in_text, facts.title):
        yield f"it reads no figure for {period}"
    if named and not all(_is_implied(fact, named + pinned, used) for fact in used):
        yield _UNNAMED
    if asked.description and not pinned and _mixes_periods(used):
        yield "it reads the description's names in different periods"
    if named:
        yield from _beyond_the_named(named, _periods_of(used), kind_of(result))
    else:
        yield from _with_none_named(_periods_of(used), in_text, facts)
    yield from _misused(result, amounts)


def _periods_of(used: Sequence[Fact]) -> set[Period]:
    return {fact.period for fact in used if fact.period}


def _is_same(named: Period, own: Period) -> bool:
    """Return whether a period that the question names can mean a figure's own."""
    if named.is_year:
        return own.year == named.year and own.months in (0, 12)
    if own == named or own.has_date_of(named):
        return True
    return named.holds(own) and own.months in (0, named.months)


def _unread(named: list[Period], used: list[Fact], in_text: list[Period], title: list[str]) -> Iterator[Period]:
    """Yield the named periods that no figure is of. Cells without periods are of the years in their title or labels."""
    of_cells = _periods_of(used)
    implied_years = set()
    if not of_cells:
        labels = [label for fact in used for label in fact.labels]
        implied_years = set(years(words(" ".join(title + labels))))
    for period in named:
        is_read = any(_is_same(period, own) for own in (*of_cells, *in_text))
        if not is_read and period.year not in implied_years:
            yield period


def _is_implied(fact: Fact, named: Sequence[Period], used: Sequence[Fact]) -> bool:
    """Return whether a fact's period is named, lies among those that are, or is the older end of a change."""
    own = fact.period
    if own is None or any(_is_same(period, own) for period in named):
        return True
    if min(named).through(max(named)).covers(own):
        return True
    series = _periods_of([other for other in used if other.labels == fact.labels])
    return len(named) == 1 and any(_comes_next(period, after=own) for period in series)


def _comes_next(period: Period, after: Period) -> bool:
    """Return whether a period ends a year after another, or its own length after it."""
    return period > after and period.end - after.end in (12, period.months)


def _mixes_periods(used: list[Fact]) -> bool:
    """Return whether each name is read once, and not all in one period."""
    is_one_of_each = len({fact.labels for fact in used}) == len(used)
    return is_one_of_each and len(_periods_of(used)) > 1


def _beyond_the_named(named: list[Period], read: set[Period], kind: str | None) -> Iterator[str]:
    """Yield a reason if the cells are of several years that are not named, or a sum starts before the first named."""
    if len(read) > 1 and not any(period.year for period in named):
        yield "the question names no year"
    if kind in ("add", "average") and any(own.year < min(named).year for own in read):
        yield _UNNAMED


def _with_none_named(read: set[Period], in_text: list[Period], facts: Facts) -> Iterator[str]:
    """Yield a reason if the model chose among periods, in the text or in the table, though the question names none."""
    if in_text:
        yield _NO_PERIOD
    if read and len(read) < len(facts.periods):
        yield _NO_PERIOD


def _misused(result: Calculation, amounts: Sequence[Amount]) -> Iterator[str]:
    """Yield a reason if an aggregate counts some time twice, or a change runs backwards."""
    kind = kind_of(result)
    read = _periods_of(list(result.facts()))
    if kind in ("add", "average") and any(whole.holds(part) for whole, part in permutations(read, 2)):
        yield "it takes a period with its parts"
    if kind in ("subtract", "growth"):
        series = _series(result, amounts)
        if len(series) > 1 and series[0] < series[1]:
            yield "it takes the newer figure from the older"


def _series(result: Calculation, amounts: Sequence[Amount]) -> list[Period]:
    """Return the periods in which a calculation reads its first name, or with amounts those of all its figures."""
    used = list(result.facts())
    series = [fact.period for fact in used if fact.period and fact.labels == used[0].labels]
    if len(series) > 1 or not amounts:
        return series
    of_amounts = (amount.period for amount in amounts if amount.period)
    periods = (figure.fact.period if figure.fact else next(of_amounts, None) for figure in figures_in(result))
    return list(filter(None, periods))
