"""Choosing the periods that a change or an aggregate runs over, among those that the table has `available`."""

from typing import NamedTuple

from nrpd_extras.rule.phrase import Phrase
from nrpd_extras.rule.question import Question
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.tables.periods import Period
from nrpd_utils.tables.words import listed


class ChangePeriods(NamedTuple):
    """The period that a change runs to, and the one that it runs from."""

    new: Period
    old: Period


def period_before(question: Question, period: Period, available: list[Period]) -> Period:
    """Return the period that a change in this one is measured from."""
    if question.lag == 12 and period.date:
        return period.in_year(period.year - 1)
    if question.lag > 0:
        return period.earlier(question.lag)
    earlier = _earlier_periods(period, available)
    if earlier and period.date:
        return earlier[-1]
    if _are_a_year_apart(earlier, period):  # As in a quarterly report, which has the same quarter of each year.
        return earlier[-1] if period.months < 12 else period.earlier(12)
    previous = period.earlier(period.months or 12)
    if any(_bears_on(other, previous) for other in available):
        return previous
    question.selector.doubt(f"That needs the period before {str(period)!r}, which the table lacks.")
    if earlier:
        return earlier[-1]
    return next((other for other in available if other.end > period.end), period)


def _earlier_periods(period: Period, available: list[Period]) -> list[Period]:
    """Return the available periods that end before this one: those of its own length, if there are any."""
    earlier = [other for other in available if _ends_before(other, period)]
    return [other for other in earlier if other.months == period.months] or earlier


def _ends_before(other: Period, period: Period) -> bool:
    is_day_of_same_month = other.months == 0 and other.end == period.end
    if is_day_of_same_month:
        return other.date < period.date
    return other.end < period.end


def _are_a_year_apart(earlier: list[Period], period: Period) -> bool:
    """Return whether the earlier periods all end in this one's month, and the last of them a year before it."""
    if not earlier:
        return False
    return all(other.month == period.month for other in earlier) and earlier[-1].end == period.end - 12


def _bears_on(other: Period, wanted: Period) -> bool:
    """Return whether a period of the table lies in the wanted one, ends with it, or is known by its year."""
    is_in_year = wanted.is_year and other.year == wanted.year
    return wanted.holds(other) or other.end == wanted.end or is_in_year


def change_periods(question: Question, phrase: Phrase, available: list[Period], *, is_overall: bool) -> ChangePeriods:
    """Return the two periods of the change that a phrase asks for. An overall change spans the whole table."""
    named = phrase.periods
    if len(named) > 1:
        return _between_named_periods(question, phrase, named)
    if not available:
        raise QuestionError("A change needs two periods, and the table has no periods. Name two rows or columns.")
    if named:
        return _beside_named_period(question, phrase, named[0], available)
    if question.lag:
        new = question.latest()
        question.selector.assume()
        return ChangePeriods(new=new, old=period_before(question, new, available))
    return _between_available_periods(question, available, is_overall)


def _between_named_periods(question: Question, phrase: Phrase, named: list[Period]) -> ChangePeriods:
    if len(named) > 2:
        question.selector.doubt(f"A change takes 2 periods, and the question names {listed(map(str, named))}.")
    elif phrase.has("from ANY? ANY? ANY? PERIOD ANY? to ANY? ANY? ANY? PERIOD"):
        old, new = named
        return ChangePeriods(new=new, old=old)
    return ChangePeriods(new=max(named), old=min(named))


def _beside_named_period(question: Question, phrase: Phrase, named: Period, available: list[Period]) -> ChangePeriods:
    """Return the change from a period to the latest for `from 2021`, and from the period before for `in 2021`."""
    if not question.lag:
        question.selector.assume()
        if phrase.has("from|vs|over|on the? PERIOD") and named.end < available[-1].end:
            return ChangePeriods(new=question.latest(named.months), old=named)
    return ChangePeriods(new=named, old=period_before(question, named, available))


def _between_available_periods(question: Question, available: list[Period], is_overall: bool) -> ChangePeriods:
    """Return the table's only two periods, or its first and last for an overall change. A guess takes the last two."""
    are_alike = len({period.months for period in available}) == 1
    has_no_choice = len(available) == 2 or (is_overall and len(available) > 2)
    if not (are_alike and has_no_choice):
        question.selector.doubt(f"The question does not say which of {listed(map(str, available))} it means. Name two.")
    if is_overall or len(available) == 1:
        return ChangePeriods(new=available[-1], old=available[0])
    return ChangePeriods(new=available[-1], old=available[-2])


def aggregate_periods(
    question: Question, phrase: Phrase, available: list[Period], grain: int | None, *, must_be_plain: bool
) -> list[Period]:
    """Return the periods that an aggregate runs over: those listed, or those of a range or of the whole table.

    `grain` is their length in months, if the question gives it. With `must_be_plain`, an open choice of it is refused.
    """
    named = phrase.periods
    span = question.span(phrase)
    asked = [span] if span else named
    inside = _covered(available, asked)
    if not inside:
        return named
    if grain is None:
        grain = _implied_grain(question, phrase, inside, must_be_plain)
    if grain < min(period.months for period in inside):
        if len(named) == 1:
            return named
        raise QuestionError(f"The table's figures are not given by the {'month' if grain == 1 else 'quarter'}.")
    found = _of_length(inside, grain)
    if _leaves_gap(found, named, asked, grain):
        question.selector.doubt(
            f"The question names {listed(map(str, asked))}, and the table has only {listed(map(str, found), most=12)}."
        )
    return found


def _covered(available: list[Period], asked: list[Period]) -> list[Period]:
    """Return the available periods that lie in any of those asked for, or all of them if none is."""
    if not asked:
        return available
    return [period for period in available if any(whole.covers(period) for whole in asked)]


def _implied_grain(question: Question, phrase: Phrase, inside: list[Period], must_be_plain: bool) -> int:
    """Return the length in months of the periods that a phrase names, or else of the table's shortest."""
    named = phrase.periods
    lengths = {period.months for period in inside}
    shortest = min(lengths)
    if len(named) > 1:
        own = named[0].months
        lists_dates = shortest == 0 and bool(named[0].date) and not question.span(phrase)
        if own in lengths or lists_dates:
            return own
        is_open = own > 0 and shortest > 0
    else:
        is_open = not named and len(lengths) > 1
    if must_be_plain and is_open:
        question.selector.doubt(
            f"{listed(map(str, inside))} overlap or are shorter than the periods named. "
            "Say `per year`, `per quarter` or `per month`."
        )
    return shortest


def _of_length(periods: list[Period], months: int) -> list[Period]:
    """Return those periods that have this length, or else the calendar's periods of this length that they end in."""
    if alike := [period for period in periods if period.months == months]:
        return alike
    numbers = sorted({(period.end - 1) // months for period in periods})
    return [Period(end=months * (number + 1), months=months) for number in numbers]


def _leaves_gap(found: list[Period], named: list[Period], asked: list[Period], grain: int) -> bool:
    """Return whether the periods that were found have another number of months than the question asks for."""
    if not grain or not named or any(period.date for period in named):
        return False
    if len(found) == 1 and len(named) == 1:
        return False
    return len(found) * grain != sum(period.months or grain for period in asked)
