"""Which of a table's periods make up one that is asked for."""

from nrpd_utils.tables.facts import Fact, Facts
from nrpd_utils.tables.periods import Period, overlap


def within(table: Facts, facts: list[Fact], asked: Period | None) -> list[Fact]:
    """The facts that bear on a period."""
    if asked is None:
        return facts
    periods = {fact.period for fact in facts if fact.period}
    if not periods and table.periods and asked.year == table.periods[-1].year:
        return facts  # Such as a column `Target` beside the year's quarters.
    kept = near(table, periods, asked)
    return [fact for fact in facts if fact.period in kept]


def near(table: Facts, periods: set[Period], asked: Period) -> set[Period]:
    """The periods that bear on one that is asked for: those inside it, and those it may be worked out from."""
    found = {p for p in periods if asked.covers(p) or p.end == asked.end or p.date == asked.date != ()}
    for a, b in ((a, b) for a in periods for b in periods) if len(periods) < 50 else ():
        found |= {a, b} if remainder(a, b) == asked[:2] else set()
    found |= set(trailing_year(periods, asked))
    if asked.date and not found and not table.year_end:  # `March 31, 2018` against a column `2018`.
        found = {p for p in periods if p.is_year and p.year == asked.year}
    elif not found:
        found = {p for p in periods if p.is_year and p.year == asked.year and asked.month == table.year_end}
        found = found or {p for p in periods if asked.is_year and p.date[:1] == (asked.year,)}
    return found


def tiles(table: Facts, facts: list[Fact], whole: Period | None, finest: bool = False) -> list[Fact]:
    """Facts that cover a period, or else all their time, with no gap or overlap. Empty if there are none such."""
    periods = {fact.period for fact in facts}
    dated = sorted((p for p in periods if p), key=lambda p: (p.start, p.months if finest else -p.months))
    if len(dated) < len(periods) or not dated:
        return []
    if table.is_ledger or not any(period.months for period in dated):
        return facts
    if whole and whole.month == 12 and {(p.months, p.month) for p in dated} == {(12, dated[0].month)}:
        whole = Period(whole.end - 12 + dated[0].month, whole.months)  # Financial years.
    if not whole and overlap(dated):
        return []
    at, taken = whole.start if whole else dated[0].start, set()
    for period in dated:
        if period.start == at or (not whole and period.start > at):
            at = period.end
            taken.add(period)
    return [fact for fact in facts if fact.period in taken] if not whole or at == whole.end else []


def trailing_year(periods: set[Period], asked: Period) -> tuple[Period, ...]:
    """A year, the months since and the same months a year before, if a trailing year can be made of such."""
    by_span = {period[:2]: period for period in periods}
    for months in (3, 6, 9) if asked.months == 12 else ():
        spans = [(asked.end - months, 12), (asked.end, months), (asked.end - 12, months)]
        if all(span in by_span for span in spans):
            return tuple(by_span[span] for span in spans)
    return ()


def remainder(whole: Period, part: Period) -> tuple[int, int] | None:
    """The end and length of a period without its first or last part: a fourth quarter is a year less nine months."""
    if not 0 < part.months < whole.months or (part.start != whole.start and part.end != whole.end):
        return None
    return whole.end if part.start == whole.start else part.start, whole.months - part.months
