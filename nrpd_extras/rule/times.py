"""Finding the periods that a question names, such as `2023`, `Q1` and `the two years to May`."""

import re
from typing import NamedTuple

from nrpd_extras.rule.phrase import Phrase
from nrpd_extras.rule.question import Question
from nrpd_extras.rule.same_period import is_at_month_end
from nrpd_utils.tables.facts import Facts
from nrpd_utils.tables.periods import NUMBERS, Period, count_of, periods_in
from nrpd_utils.tables.words import listed

MONTHS_IN_WEEKS = {13: 3, 14: 3, 26: 6, 27: 6, 39: 9, 40: 9, 52: 12, 53: 12}
_COUNT = rf"\b(\d\d?|{'|'.join(NUMBERS)})"
_DAY_OR_MONTH = "0?[1-9]|1[0-2]"
_EITHER_WAY = re.compile(rf"(?<![\d/.-])(?P<first>{_DAY_OR_MONTH})[/.-](?P<second>{_DAY_OR_MONTH})[/.-]\d{{2,4}}\b")
_ODD_LENGTH = re.compile(
    rf"\b(?:[a-z]{{3,5}}teen|(?:twen|thir|for|fif|six)ty(?:[ -]{_COUNT})?|few|several|and a half|\d\.\d+|\d{{3}})"
    r"[ -](?:week|month|quarter|year)s?\b"
)


class PeriodInText(NamedTuple):
    """A period, and the characters of a text that name it."""

    period: Period
    start: int
    stop: int


def periods_in_text(text: str, day_first: bool = False) -> list[PeriodInText]:
    """Return the periods that a lower-case text names, from left to right."""
    return [PeriodInText(period, start, stop) for period, start, stop in periods_in(text, day_first)]


def named_periods(question: Question, text: str) -> list[PeriodInText]:
    """Return the periods that a question's text names, each as the table would have it."""
    facts = question.facts
    found = _in_tables_months(facts, periods_in_text(text, facts.day_first))
    _check_date_order(question, text, found)
    _check_own_dates(question, text)
    _check_calendar(question, text, [each.period for each in found])
    named = []
    for index in reversed(range(len(found))):
        current = found[index]
        if index > 0 and (joined := _joined(facts, text, found[index - 1], current)):
            found[index - 1] = joined
            continue
        if text[current.start : current.stop] == "may" and not facts.periods:
            continue
        current = _with_count(question, current, text)
        neighbours = [other.period for other in (*found[index + 1 :], *reversed(found[:index]))]
        named.append(current._replace(period=_with_year(question, current.period, neighbours)))
    return named


def _in_tables_months(facts: Facts, found: list[PeriodInText]) -> list[PeriodInText]:
    """Return the periods with each date in the month that the table counts it to.

    In a year of 52 or 53 weeks, that may be the month before the printed one.
    """
    counted_to: dict[object, int] = {}
    for period in facts.periods:
        if period.date:
            _, printed_month, _ = period.date
            if printed_month != period.month:
                counted_to[period.date] = period.end
    moved = []
    for each in found:
        end = min(each.period.end, counted_to.get(each.period.date, each.period.end))
        moved.append(each._replace(period=each.period._replace(end=end)))
    return moved


def _check_date_order(question: Question, text: str, found: list[PeriodInText]) -> None:
    """Refuse a date if the table's could be day first or month first, unless it is written as the table writes it."""
    facts = question.facts
    if not facts.dates_are_unclear or all(each.period.is_year for each in found):
        return
    cells = " ".join(cell for row in facts.table.rows for cell in row if len(cell) > 7)
    if not all(text[each.start : each.stop] in cells for each in found):
        question.selector.doubt(
            "The table's dates could be day first or month first. Say which with --dates dmy or --dates mdy, "
            "or write the date as the table does."
        )


def _check_own_dates(question: Question, text: str) -> None:
    """Refuse a question's 01/02/2024 if neither the table's dates nor `--dates` say which number is the month."""
    facts = question.facts
    if facts.date_order_is_known or facts.dates_are_unclear:  # `_check_date_order` sees to the second.
        return
    for date in _EITHER_WAY.finditer(text):
        if int(date["first"]) != int(date["second"]):
            question.selector.doubt(
                f"{date[0]!r} could be day first or month first. Write the month's name, or give --dates dmy or mdy."
            )


def _check_calendar(question: Question, text: str, named: list[Period]) -> None:
    """Refuse a calendar year of a table of financial years, and a financial quarter of one whose year starts later."""
    facts = question.facts
    months = [period for period in facts.periods if period.months == 1]
    has_financial_years = facts.span_lengths == {1} and not months
    if "calendar" in text and has_financial_years:
        question.selector.doubt("The question asks for a calendar year, and the table has financial years.")
    starts_after_january = bool(months) and months[0].month > 1
    names_quarter_or_half = any(period.months in (3, 6) for period in named)
    if re.search("financial|fiscal", text) and starts_after_january and names_quarter_or_half:
        question.selector.doubt("Quarters and halves are read as the calendar's. Name the first month and the last.")


def _joined(facts: Facts, text: str, first: PeriodInText, second: PeriodInText) -> PeriodInText | None:
    """Return two neighbouring periods as one, if the table has that one, as it has with a column `2021-2022`."""
    if second.start != first.stop + 1:
        if text[first.stop : second.start] not in (" to ", "-to-"):
            return None
        if first.period in facts.periods and second.period in facts.periods:
            return None  # Where both years have their own column, `2021 to 2022` is those two.
    whole = first.period.through(second.period)
    return PeriodInText(whole, first.start, second.stop) if whole in facts.periods else None


def _with_count(question: Question, found: PeriodInText, text: str) -> PeriodInText:
    """Return a period lengthened by any count before it, such as the `two` of `two years to May`."""
    text = text[: found.stop]
    _check_length(question, text, found.start)
    count = re.search(rf"{_COUNT}[ -](?:fiscal |full )?$", text[: found.start])
    if count and re.match(r"(?:year|quarter)s?[ -](?:end(?:ed|ing)|to)\b", text[found.start :]):
        period = months_ending_with(question, found.period, count_of(count[1]) * found.period.months)
        return PeriodInText(period, count.start(), found.stop)
    return found


def _check_length(question: Question, text: str, start: int) -> None:
    """Refuse a length that is no whole number of months, such as `ten weeks`, unless the table has the same words."""
    weeks = re.match(rf"{_COUNT}[ -]?weeks?\b", text[start:])
    has_odd_weeks = weeks and count_of(weeks[1]) not in MONTHS_IN_WEEKS
    odd = weeks if has_odd_weeks else _ODD_LENGTH.search(text)
    headers = " ".join((*question.facts.title, *question.facts.table.rows[0])).lower()
    if odd and odd[0] not in headers:
        question.selector.doubt(f"It is not plain which months {odd[0]!r} are. Name the first and the last.")


def _with_year(question: Question, period: Period, neighbours: list[Period]) -> Period:
    """Return a period such as `Q1` in the year of the next period named, or else in the table's only year with a Q1."""
    if period.year:
        return period
    for neighbour in neighbours:
        if neighbour.year:
            return period.in_year(neighbour.year)
    years = _years_with(question.facts, period)
    if not years:
        return period
    means_latest = Phrase.of_text(question.asked).has("YEAR_BEFORE|yoy|latest", "year on|over year", "this year")
    if len(years) > 1 and not means_latest:
        question.selector.doubt(f"The table has {period} of {listed(map(str, years))}. Say which year.")
    return period.in_year(years[-1])


def _years_with(facts: Facts, period: Period) -> list[int]:
    """Return the years in which the table has figures for a period that states no year, oldest first."""
    fitting = [own for own in facts.periods if own.month == period.month or period.in_year(own.year).holds(own)]
    return sorted({own.year for own in fitting})


def months_ending_with(question: Question, last: Period, months: int) -> Period:
    """Return the period of so many months that ends when `last` does. No `months` means that the length is unclear."""
    if months == last.months:
        return last
    splits_a_year = last.is_year and months % 12 != 0
    splits_a_month = last.months == 0 and not is_at_month_end(last)
    if not months or splits_a_year or splits_a_month:
        question.selector.doubt(f"It is not plain which months end with {str(last)!r}. Name the first and the last.")
    # A change `in the year to Q1` may be from one Q1 to the next, or from one whole year to the next.
    asked = Phrase.of_text(question.asked).without("up to")
    if asked.has("CHANGE") and not asked.has("cagr"):
        question.selector.doubt("It is not plain which two periods the change is between. Name both.")
    return Period(end=last.end, months=months)
