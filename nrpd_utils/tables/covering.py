"""Which of a table's periods make up one that is asked for."""

from itertools import permutations

from nrpd_utils.tables.facts import Fact, Facts
from nrpd_utils.tables.periods import Period, overlap

MOST_TO_PAIR = 49  # Among more periods than these, no remainder is looked for.


def within(table: Facts, facts: list[Fact], asked: Period | None) -> list[Fact]:
    """Return the facts whose periods are `near` the one that is asked for, or all of them if that is None."""
    if asked is None:
        return facts
    periods = {fact.period for fact in facts if fact.period}
    if not periods and table.periods and asked.year == table.periods[-1].year:
        return facts  # Such as a column `Target` beside the year's quarters.
    kept = near(table, periods, asked)
    return [fact for fact in facts if fact.period in kept]


def near(table: Facts, periods: set[Period], asked: Period) -> set[Period]:
    """Return the periods that lie inside the one that is asked for, and those that it may be worked out from."""
    found = {period for period in periods if asked.covers(period) or _end_together(period, asked)}
    if len(periods) <= MOST_TO_PAIR:
        for whole, part in permutations(periods, 2):
            if remainder(whole, part) == asked.span:
                found |= {whole, part}
    found |= set(trailing_year(periods, asked))
    return found or _of_same_year(periods, asked, table.year_end)


def _end_together(a: Period, b: Period) -> bool:
    are_single_days = not a.months and not b.months
    return a.has_date_of(b) or (a.end == b.end and not are_single_days)


def _of_same_year(periods: set[Period], asked: Period, year_end: int) -> set[Period]:
    """Return the year that a date may close, or the dates that may close a year. `year_end` is a month, or 0."""
    years = {period for period in periods if period.is_year and period.year == asked.year}
    if asked.date and not year_end:  # `March 31, 2018` against a column `2018`.
        return years
    if years and asked.month == year_end:
        return years
    if asked.is_year:
        return {period for period in periods if period.printed_year == asked.year}
    return set()


def tiles(table: Facts, facts: list[Fact], whole: Period | None, finest: bool = False) -> list[Fact]:
    """Return facts that cover `whole` with no gap or overlap, or none if there are no such facts.

    Without a `whole`, they are the facts that do not overlap. Long periods are preferred, or short ones with `finest`.
    """
    periods = {fact.period for fact in facts}
    if table.is_ledger and whole is None:
        return facts
    if not periods or None in periods:
        return []
    dated = _in_order(periods, finest)
    if table.is_ledger or not any(period.months for period in dated):
        return facts
    taken = _end_to_end(dated, _in_financial_years(whole, dated)) if whole else _without_overlap(dated)
    return [fact for fact in facts if fact.period in taken]


def _in_order(periods: set[Period | None], finest: bool) -> list[Period]:
    """Return periods by their start. Of those that start together the longest is first, or with `finest` last."""
    dated = filter(None, periods)
    return sorted(dated, key=lambda period: (period.start, period.months if finest else -period.months))


def _in_financial_years(whole: Period, periods: list[Period]) -> Period:
    """Return a period that ends in December moved to the month in which the others end, if they are all years."""
    last_month = periods[0].month
    if whole.month == 12 and all(period.months == 12 and period.month == last_month for period in periods):
        return Period(end=whole.end - 12 + last_month, months=whole.months)
    return whole


def _end_to_end(periods: list[Period], whole: Period) -> set[Period]:
    """Return the periods that follow one another from the start of `whole`, or none unless they end with it."""
    reached = whole.start
    taken = set()
    for period in periods:
        if period.start == reached:
            reached = period.end
            taken.add(period)
    return taken if reached == whole.end else set()


def _without_overlap(periods: list[Period]) -> set[Period]:
    """Return the periods that lie in no earlier one, or none if two of them partly overlap."""
    if overlap(periods):
        return set()
    reached = periods[0].start
    taken = set()
    for period in periods:
        if period.start >= reached:
            reached = period.end
            taken.add(period)
    return taken


def trailing_year(periods: set[Period], asked: Period) -> tuple[Period, ...]:
    """Return a year, the months since and the same months a year before, if they make the year that is asked for."""
    if asked.months != 12:
        return ()
    by_span = {period.span: period for period in periods}
    for months in (3, 6, 9):
        spans = [(asked.end - months, 12), (asked.end, months), (asked.end - 12, months)]
        if all(span in by_span for span in spans):
            return tuple(by_span[span] for span in spans)
    return ()


def remainder(whole: Period, part: Period) -> tuple[int, int] | None:
    """Return the `span` of a period without its first or last part: a fourth quarter is a year less nine months."""
    if part.months <= 0 or part.months >= whole.months:
        return None
    months = whole.months - part.months
    if part.start == whole.start:
        return whole.end, months
    if part.end == whole.end:
        return part.start, months
    return None
