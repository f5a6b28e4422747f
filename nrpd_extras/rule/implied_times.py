"""Marking the periods that a question only implies, with phrases such as `the last three years` or `year to date`."""

import re

from nrpd_extras.rule.cues import cue, says, take, without
from nrpd_extras.rule.question import Question
from nrpd_extras.rule.times import MONTHS_IN_WEEKS, months_ending_with
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.tables.periods import LENGTHS, Period, count_of
from nrpd_utils.tables.words import listed

_LAGS = {"year_lag": 12, "quarter_lag": 3, "month_lag": 1, "period_lag": -1}


def with_implied_periods(question: Question, text: str) -> str:
    """Return the text with marks for the periods that its phrases imply, and with each range written as `# to #`."""
    text = _with_running_periods(question, text)
    text = _without_last(question, text)
    text = _with_whole_year(question, text)
    text = _with_periods_of_other_years(question, text)
    text = _with_openings(question, text)
    text = _with_lag(question, text)
    text = cue("{counted_off}").sub(lambda found: _counted_range(question, found), text)
    text = _with_latest(question, text)
    text = cue("(#) {range_words} (#)").sub(_plain_range, text)
    text = _with_since(question, text)
    if question.facts.periods and not says("{cagr}", text):
        text = _with_lengths(question, text)
        _check_counts(question, text)
    return text


def _with_running_periods(question: Question, text: str) -> str:
    """Return the text with a trailing year or a year to date for each period named, or else for the table's last."""
    for kind in ("trailing", "to_date"):
        found, rest = take(f"{{{kind}}}", text)
        if not found:
            continue
        if not says("#", rest):
            rest = f"{rest} {question.mark(question.latest())}"
        text = without("as of|as at", rest)
        parts_of_years = (period for period in question.periods_in(text) if not period.is_year)
        month = next(parts_of_years, question.latest()).month
        for mark in cue("#").findall(text):
            named = question.period(mark)
            if kind == "trailing":
                running = Period(end=named.end, months=12)
            else:
                running = Period(end=12 * named.year + month, months=month)
            text = text.replace(mark, question.mark(running))
    return text


def _without_last(question: Question, text: str) -> str:
    """Return the text without a `last` that stands before a period of several months, which says it all."""

    def shortened(found: re.Match[str]) -> str:
        mark = found[1]
        return mark if question.period(mark).months > 1 else found[0]

    return cue("(?:last|past|trailing) (#)").sub(shortened, text)


def _with_whole_year(question: Question, text: str) -> str:
    """Return the text with a mark for the year, if it asks about `the year` and the table has the parts of just one."""
    periods = question.facts.periods
    years = {period.year for period in periods}
    has_parts_of_one_year = len(years) == 1 and len(periods) > 1
    if has_parts_of_one_year and says("{whole_year}", text) and not says("#|{move}", text):
        return f"{without('annual', text)} {question.mark(Period.of_year(years.pop()))}"
    return text


def _with_periods_of_other_years(question: Question, text: str) -> str:
    """Return the text with marks for `the same quarter of 2022` and `the year before 2023`."""
    if same := cue(r"(#) .*?((?:the )?same (?:period|quarter|month|\w+ months) (?:of |in )?(#))").search(text):
        period_mark, phrase, year_mark = same.groups()
        year = question.period(year_mark).year
        text = text.replace(phrase, question.mark(question.period(period_mark).in_year(year)))

    def year_before(found: re.Match[str]) -> str:
        return question.mark(question.period(found[1]).earlier(12))

    return cue("the year (?:before|prior to) (#)").sub(year_before, text)


def _with_openings(question: Question, text: str) -> str:
    """Return the text with `start of 2019` written as the end of 2018."""
    for found in cue("(?:start|beginning) of (#)").finditer(text):
        named = question.period(found[1])
        before = Period(end=named.start, months=named.months)
        question.openings.add(before)
        text = text.replace(found[0], f"end {question.mark(before)}")
    return text


def _with_lag(question: Question, text: str) -> str:
    """Return the text with `year on year` or the like written as a change, and set how far back that starts."""
    if says("this year|current year|#", text):
        text = cue("last year").sub("prior year", text)
    for name, months in _LAGS.items():
        found = cue(rf"(?:(?:{{against}}|from|over|on|than(?: in)?) )?{{{name}}}").search(text)
        if not found:
            continue
        if not says("{move}|{differ}|{more}|{less}|{against}|yoy|qoq|mom", text):
            raise QuestionError(f"It is not plain which period {found[0]!r} means. Name it.")
        question.lag = months
        implied_word = "change" if says("{differ}|{against}", text) else "growth"
        text = cue("{more}").sub("change", text.replace(found[0], ""))
        if not says("{move}|{less}", text):
            text = f"{text} {implied_word}"
    return text


def _counted_range(question: Question, found: re.Match[str]) -> str:
    """Return the marks for `the last three years` or `the first two quarters of 2023`, as a range."""
    which_end, count_word, length_word, mark = found.groups(default="")
    count = count_of(count_word or "1")
    months = LENGTHS[length_word]
    named = question.period(mark) if mark else None
    if which_end == "first":
        first = named or min([question.latest(), *question.facts.periods])
        return _range_of(question, count=count, months=months, end=first.start + count * months)
    needs_whole_period = months == 12 or count == 1
    last = named or question.latest(months if needs_whole_period else 0)
    if months == 1 and last.months > 1 and not last.is_year:
        return question.mark(Period(end=last.end, months=count))
    if says("{cagr}", found.string):
        count += 1  # Three years of growth lie between four figures.
    return _range_of(question, count=count, months=months, end=last.end)


def _range_of(question: Question, count: int, months: int, end: int) -> str:
    """Return `# to #` for a run of `count` periods of so many months that ends with month `end`, or one mark."""
    last = Period(end=end, months=months)
    if count == 1:
        return question.mark(last)
    first = Period(end=end - months * (count - 1), months=months)
    return f"{question.mark(first)} to {question.mark(last)}"


def _with_latest(question: Question, text: str) -> str:
    latest = cue("latest(?: period| date)?|most recent(?: period| date)?")
    return latest.sub(lambda _: question.mark(question.latest()), text)


def _plain_range(found: re.Match[str]) -> str:
    """Return any wording of a range as `# to #`, after an `end` if it had one."""
    plain = f"{found[1]} to {found[2]}"
    return f"end {plain}" if says("end", found[0]) else plain


def _with_since(question: Question, text: str) -> str:
    """Return the text with `since 2020` written as a range that ends with the table's last period."""
    for found in cue("since (?:the )?(?:end of )?(#)").finditer(text):
        mark = found[1]
        first = question.period(mark)
        last = question.latest(first.months)
        if last.end <= first.end:
            last = question.latest()
        text = text.replace(found[0], f"{mark} to {question.mark(last)}")
    return text


def _with_lengths(question: Question, text: str) -> str:
    """Return the text with one mark for a phrase such as `the six months to the end of Q2`."""
    for found in cue("{length_to}").finditer(text):
        count_word, length_word, link, mark = found.groups()
        last = question.period(mark)
        months = _months_in(count_of(count_word or "1"), length_word)
        if not count_word:
            if last.months in (0, months):
                continue  # The period has this length already.
            if link not in ("to", "ended", "ending"):
                months = 0  # `The year through May` may be five months.
        text = text.replace(found[0], question.mark(months_ending_with(question, last, months)))
        if any(period.months != months for period in question.periods_in(text)):
            question.selector.doubt(f"It is not plain which periods {question.spelt(found[0])!r} holds for.")
    return text


def _months_in(count: int, length_word: str) -> int:
    """Return the months in so many weeks, quarters or the like, or 0 if they make no whole number of months."""
    if length_word == "week":
        return MONTHS_IN_WEEKS.get(count, 0)
    return count * LENGTHS.get(length_word.split()[0], 0)


def _check_counts(question: Question, text: str) -> None:
    """Refuse a length such as `three years` that does not agree with the periods that are named."""
    periods = sorted(question.periods_in(text))
    if not periods:
        return
    first = periods[0]
    last = periods[-1]
    lengths = (first.months, first.through(last).months, last.end - first.end)
    for found in cue("(?<!any )({count}) (?:fiscal |full )?(year|quarter|month)s?").finditer(text):
        count_word, length_word = found.groups()
        count = count_of(count_word)
        counts_the_periods = count > 1 and count == len(periods)
        if count * LENGTHS[length_word] not in lengths and not counts_the_periods:
            question.selector.doubt(f"It is not plain what {found[0]!r} has to do with {listed(map(str, periods))}.")
