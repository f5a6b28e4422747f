"""Marking a question's periods: those that it names, and those that phrases such as `the last three years` imply."""

import re

from nrpd_extras.rule.cues import cue, says, take, without
from nrpd_extras.rule.question import Question
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.tables.periods import LENGTHS, Period, count_of, periods_in
from nrpd_utils.tables.words import listed

_LAGS = {"year_lag": 12, "quarter_lag": 3, "month_lag": 1, "period_lag": -1}
_MONTHS_IN_WEEKS = {13: 3, 14: 3, 26: 6, 27: 6, 39: 9, 40: 9, 52: 12, 53: 12}


def with_named_periods(question: Question, text: str) -> str:
    facts, found = question.facts, periods_in(text, question.facts.day_first)
    # In a year of 52 or 53 weeks, the table may count a date to the month before.
    ends: dict[object, int] = {p.date: p.end for p in facts.periods if p.date and p.date[1] != p.month}
    found = [(period._replace(end=min(period.end, ends.get(period.date, period.end))), a, b) for period, a, b in found]
    if facts.dates_are_unclear and any(not period.is_year for period, _, _ in found):
        cells = " ".join(cell for row in facts.table.rows for cell in row if len(cell) > 7)
        if not all(text[start:stop] in cells for _, start, stop in found):
            question.selector.doubt(
                "The table's dates could be day first or month first. Say which with --dates dmy or --dates mdy, "
                "or write the date as the table does."
            )
    _check_calendar(question, text, [period for period, _, _ in found])
    for k in reversed(range(len(found))):
        (period, start, stop), (before, first, last) = found[k], found[k - 1]
        # A column such as `2021-2022`. Where both years have their own, `2021 to 2022` is those two.
        is_joined = start == last + 1 or (
            text[last:start] in (" to ", "-to-") and not {before, period} <= {*facts.periods}
        )
        if k and is_joined and before.through(period) in facts.periods:
            found[k - 1] = before.through(period), first, stop
        elif text[start:stop] != "may" or facts.periods:
            period, start = _with_count(question, period, text[:stop], start)
            neighbours = [other for other, _, _ in (*found[k + 1 :], *reversed(found[:k]))]
            text = f"{text[:start]} {question.mark(_with_year(question, period, neighbours))} {text[stop:]}"
    return text


def _check_calendar(question: Question, text: str, named: list[Period]) -> None:
    """Refuse a calendar year of a table of financial years, and a financial quarter of one whose year starts later."""
    facts, months = question.facts, [period for period in question.facts.periods if period.months == 1]
    if says("calendar", text) and facts.span_lengths == {1} and not months:
        question.selector.doubt("The question asks for a calendar year, and the table has financial years.")
    if says("financial|fiscal", text) and months and months[0].month > 1 and any(p.months in (3, 6) for p in named):
        question.selector.doubt("Quarters and halves are read as the calendar's. Name the first month and the last.")


def _with_count(question: Question, period: Period, text: str, start: int) -> tuple[Period, int]:
    """A period that runs from `start` to the text's end, and where it starts, with the `two` of `two years to May`."""
    headers = " ".join((*question.facts.title, *question.facts.table.rows[0])).lower()
    weeks = cue("({count})[ -]?weeks?").match(text, start)
    odd = weeks if weeks and count_of(weeks[1]) not in _MONTHS_IN_WEEKS else cue("{odd_length}").search(text)
    if odd and odd[0] not in headers:
        question.selector.doubt(f"It is not plain which months {odd[0]!r} are. Name the first and the last.")
    count = cue("({count})[ -](?:fiscal |full )?$").search(text[:start])
    if count and cue("(?:year|quarter)s?[ -](?:end(?:ed|ing)|to)").match(text, start):
        return _ending(question, period, count_of(count[1]) * period.months), count.start()
    return period, start


def _with_year(question: Question, period: Period, neighbours: list[Period]) -> Period:
    """`Q1` takes the year of the next period that the question names, or else the table's only year that has a Q1."""
    if period.year:
        return period
    fitting = (p.year for p in question.facts.periods if p.month == period.month or period.in_year(p.year).holds(p))
    years = [other.year for other in neighbours if other.year][:1] or sorted(set(fitting))
    if len(years) > 1 and not says("{year_lag}|this year|latest", question.asked.lower().replace("-", " ")):
        question.selector.doubt(f"The table has {period} of {listed(map(str, years))}. Say which year.")
    return period.in_year(years[-1]) if years else period


def _counted(question: Question, found: re.Match[str]) -> str:
    """`the last three years`, or `the first two quarters of 2023`, as a range."""
    count, months, named = count_of(found[2] or "1"), LENGTHS[found[3]], question.periods_in(found[4] or "")
    if found[1] == "first":
        first = named[0] if named else min([question.latest(), *question.facts.periods])
        end = first.start + count * months
    else:
        last = named[0] if named else question.latest(months if months == 12 or count == 1 else 0)
        if months == 1 < last.months and not last.is_year:
            return question.mark(Period(last.end, count))
        end, count = last.end, count + says("{cagr}", found.string)  # Three years of growth lie between four figures.
    marks = [question.mark(Period(end - months * back, months)) for back in dict.fromkeys((count - 1, 0))]
    return " to ".join(marks)


def _ending(question: Question, last: Period, months: int) -> Period:
    """The months that end with a period."""
    if months == last.months:
        return last
    if not months or (last.is_year and months % 12) or (not last.months and last.date[2:] < (25,)):
        question.selector.doubt(f"It is not plain which months end with {str(last)!r}. Name the first and the last.")
    # A change `in the year to Q1` may be from one Q1 to the next, or from one whole year to the next.
    if says("{move}", question.asked.lower()) and not says("{cagr}", question.asked.lower()):
        question.selector.doubt("It is not plain which two periods the change is between. Name both.")
    return Period(last.end, months)


def _with_lengths(question: Question, text: str) -> str:
    """`the six months to the end of Q2` is one period. Any other length must agree with the periods that are named."""
    if says("{cagr}", text) or not question.facts.periods:
        return text
    for found in cue("{length_to}").finditer(text):
        count, last = count_of(found[1] or "1"), question.period(found[4])
        months = _MONTHS_IN_WEEKS.get(count, 0) if found[2] == "week" else count * LENGTHS.get(found[2].split()[0], 0)
        if found[1] or months != (last.months or months):
            is_plain = found[1] or found[3] in ("to", "ended", "ending")  # `The year through May` may be five months.
            months = months if is_plain else 0
            text = text.replace(found[0], question.mark(_ending(question, last, months)))
            if any(period.months != months for period in question.periods_in(text)):
                question.selector.doubt(f"It is not plain which periods {question.spelt(found[0])!r} holds for.")
    periods = sorted(question.periods_in(text))
    for found in cue("(?<!any )({count}) (?:fiscal |full )?(year|quarter|month)s?").finditer(text) if periods else ():
        first, last, count = periods[0], periods[-1], count_of(found[1])
        lengths = (first.months, first.through(last).months, last.end - first.end)
        if count * LENGTHS[found[2]] not in lengths and not count == len(periods) > 1:
            question.selector.doubt(f"It is not plain what {found[0]!r} has to do with {listed(map(str, periods))}.")
    return text


def _with_running_periods(question: Question, text: str) -> str:
    """A trailing year, or a year to date, that ends with each period named or else with the table's last."""
    for name in ("trailing", "to_date"):
        found, rest = take(f"{{{name}}}", text)
        if found:
            text = without("as of|as at", rest if says("#", rest) else f"{rest} {question.mark(question.latest())}")
            month = next((p for p in question.periods_in(text) if not p.is_year), question.latest()).month
            for mark in cue("#").findall(text):
                end, year = question.period(mark).end, question.period(mark).year
                running = Period(end, 12) if name == "trailing" else Period(12 * year + month, month)
                text = text.replace(mark, question.mark(running))
    return text


def _with_lag(question: Question, text: str) -> str:
    """`year on year` and `than the quarter before` ask for a change, and say how far back it starts."""
    if says("this year|current year|#", text):
        text = cue("last year").sub("prior year", text)
    for name, months in _LAGS.items():
        if found := cue(rf"(?:(?:{{against}}|from|over|on|than(?: in)?) )?{{{name}}}").search(text):
            if not says("{move}|{differ}|{more}|{less}|{against}|yoy|qoq|mom", text):
                raise QuestionError(f"It is not plain which period {found[0]!r} means. Name it.")
            question.lag, text = months, cue("{more}").sub("change", text.replace(found[0], ""))
            if not says("{move}|{less}", text):
                text += " change" if says("{differ}|{against}", found.string) else " growth"
    return text


def with_implied_periods(question: Question, text: str) -> str:
    mark, period = question.mark, question.period
    text = _with_running_periods(question, text)
    text = cue("(?:last|past|trailing) (#)").sub(lambda m: m[1] if period(m[1]).months > 1 else m[0], text)
    years = {each.year for each in question.facts.periods}
    if len(years) == 1 < len(question.facts.periods) and says("{whole_year}", text) and not says("#|{move}", text):
        text = f"{without('annual', text)} {mark(Period.of_year(min(years)))}"
    if found := cue(r"(#) .*?((?:the )?same (?:period|quarter|month|\w+ months) (?:of |in )?(#))").search(text):
        text = text.replace(found[2], mark(period(found[1]).in_year(period(found[3]).year)))
    text = cue("the year (?:before|prior to) (#)").sub(lambda m: mark(period(m[1]).earlier(12)), text)
    for found in cue("(?:start|beginning) of (#)").finditer(text):
        question.openings.add(before := Period(period(found[1]).start, period(found[1]).months))
        text = text.replace(found[0], f"end {mark(before)}")
    text = cue("{counted_off}").sub(lambda m: _counted(question, m), _with_lag(question, text))
    text = cue("latest(?: period| date)?|most recent(?: period| date)?").sub(lambda _: mark(question.latest()), text)
    text = cue("(#) {range_words} (#)").sub(lambda m: f"{'end ' if says('end', m[0]) else ''}{m[1]} to {m[2]}", text)
    for found in cue("since (?:the )?(?:end of )?(#)").finditer(text):
        last = question.latest(period(found[1]).months)
        last = last if last.end > period(found[1]).end else question.latest()
        text = text.replace(found[0], f"{found[1]} to {mark(last)}")
    return _with_lengths(question, text)
