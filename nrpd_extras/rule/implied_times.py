"""Reading the phrases that stand for periods, such as `the last three years` or `year to date`."""

from functools import partial

from nrpd_extras.rule.phrase import Match, Phrase, Token
from nrpd_extras.rule.question import Question
from nrpd_extras.rule.times import MONTHS_IN_WEEKS, months_ending_with
from nrpd_utils.tables.periods import LENGTHS, Period, count_of
from nrpd_utils.tables.words import listed

# The word that each way to say `against the period before` is replaced by, and how many months back that is.
_LAGS = {
    "yoy": (12, ["yoy", "y / y", "year on|over|to year", "SINCE YEAR_BEFORE"]),
    "qoq": (3, ["qoq", "q / q", "quarter on|over|to quarter", "SINCE QUARTER_BEFORE"]),
    "mom": (1, ["mom", "m / m", "month on|over|to month", "SINCE MONTH_BEFORE"]),
    "sequential": (-1, ["sequential|sequentially", "SINCE the? EARLIER period"]),
}
_YEAR_BEFORE = "the year before|prior to? PERIOD"
_COUNTED_OFF = "which=first|last|past|LATEST|final|trailing|this|current count=COUNT? fiscal|full? length=LENGTH"


def with_implied_periods(question: Question, phrase: Phrase) -> Phrase:
    """Return the phrase with the periods that its words stand for, and with each range as `PERIOD to PERIOD`."""
    phrase = _with_running_periods(question, phrase)
    phrase = _with_whole_year(question, phrase)
    phrase = _with_lag(question, phrase)
    for pattern, read in (
        ("last|past|trailing PERIOD", _without_last),
        ("the? same period|quarter|month of|in? PERIOD", _same_part_of_year),
        (_YEAR_BEFORE, _year_before),
        ("start|beginning of PERIOD", _opening),
        ("count=COUNT LATEST length=LENGTH", _counted_range),
        (f"{_COUNTED_OFF} period? UP_TO|of|in|for THE_END? PERIOD", _counted_range),
        (_COUNTED_OFF, _counted_range),
        ("LATEST period|date?", _latest),
        ("PERIOD year? end? through|thru|until|till|to|- the? year? end? of? PERIOD", _range),
        ("PERIOD up? to and? including? the? year? end? of? PERIOD", _range),
        ("since THE_END? PERIOD", _since),
        ("count=COUNT? fiscal|full? length=LENGTH|weeks period? link=UP_TO THE_END? PERIOD", _length_up_to),
        ("fiscal|financial|calendar|full* noun=LENGTH|period|periods|fy|fys end? of|ended|ending? PERIOD", _named),
        ("fiscal|financial|calendar PERIOD", _named),
        ("PERIOD fiscal|financial|calendar|full? noun=year|period end?", _named),
    ):
        phrase = phrase.replaced(pattern, partial(read, question))
    _check_counts(question, phrase)
    return phrase


def _with_running_periods(question: Question, phrase: Phrase) -> Phrase:
    """Return the phrase with a trailing year or a year to date for each period named, or else for the table's last."""
    found = phrase.find("TRAILING|TO_DATE")
    if not found:
        return phrase
    rest = phrase.without("over? the? TRAILING|TO_DATE")
    if len(rest.periods) < 2:
        rest = rest.replaced("UP_TO THE_END? PERIOD", lambda each: each.phrase.periods[0])
    if not rest.periods:
        rest = Phrase.of(rest, question.latest())
    month = next((period for period in rest.periods if not period.is_year), question.latest()).month

    def running(each: Match) -> Period:
        (named,) = each.phrase.periods
        if found.phrase.has("TRAILING"):
            return Period(end=named.end, months=12)
        return Period(end=12 * named.year + month, months=month)

    return rest.replaced("PERIOD", running)


def _with_whole_year(question: Question, phrase: Phrase) -> Phrase:
    """Return the phrase with a period for `the year`, if it names none and the table has the parts of just one."""
    periods = question.facts.periods
    years = {period.year for period in periods}
    if len(years) != 1 or len(periods) < 2 or phrase.has("PERIOD|MOVE"):
        return phrase
    return phrase.replaced("WHOLE_YEAR", lambda _: Phrase.of("in", Period.of_year(min(years))))


def _with_lag(question: Question, phrase: Phrase) -> Phrase:
    """Return the phrase with one word for `year on year` or the like, and set how far back a change starts."""
    if phrase.has(_YEAR_BEFORE):
        return phrase
    for word, (months, patterns) in _LAGS.items():
        for pattern in patterns:
            if phrase.has(pattern):
                question.lag = months
                phrase = phrase.reworded(pattern, word)
    found = phrase.find("YEAR_BEFORE|QUARTER_BEFORE|MONTH_BEFORE")
    if found and not phrase.has("MOVE"):
        question.selector.doubt(f"It is not plain which period {str(found.phrase)!r} means. Name it.")
    return phrase


def _without_last(question: Question, found: Match) -> Period | None:
    """Return a period of several months without the `last` before it, which adds nothing."""
    (period,) = found.phrase.periods
    return period if period.months > 1 else None


def _same_part_of_year(question: Question, found: Match) -> Period | None:
    """Return the period that `the same quarter of 2022` stands for, after another has been named."""
    named = Phrase(found.source.tokens[: found.start]).periods
    return named[0].in_year(found.phrase.periods[0].year) if named else None


def _year_before(question: Question, found: Match) -> Period:
    return found.phrase.periods[0].earlier(12)


def _opening(question: Question, found: Match) -> Phrase:
    """Return the end of 2018 for `start of 2019`."""
    (named,) = found.phrase.periods
    before = Period(end=named.start, months=named.months)
    question.openings.add(before)
    question.selector.wants_closing = True
    return Phrase.of(before)


def _count_in(found: Match) -> int:
    """Return a match's count, which is 1 if it has none, and 0 if it is no whole number."""
    word = found.word("count") or "1"
    return count_of(word) if word.isalnum() else 0


def _months_in(length: str) -> int:
    return LENGTHS.get(length.removesuffix("s"), 0)


def _counted_range(question: Question, found: Match) -> Token | Phrase | None:
    """Return the range that `the last three years` or `the first two quarters of 2023` stands for."""
    count = _count_in(found)
    months = _months_in(found.word("length"))
    named = next(iter(found.phrase.periods), None)
    if not count or str(found.phrase) == "last year":  # That may be the table's last year, or the one before it.
        return None
    if found.word("which") == "first":
        first = named or min([question.latest(), *question.facts.periods])
        return _run_of(count=count, months=months, end=first.start + count * months)
    needs_whole_period = months == 12 or count == 1
    last = named or question.latest(months if needs_whole_period else 0)
    if months == 1 and last.months > 1 and not last.is_year:
        return Period(end=last.end, months=count)
    if found.source.has("cagr|COMPOUND"):
        count += 1  # Three years of growth lie between four figures.
    return _run_of(count=count, months=months, end=last.end)


def _run_of(count: int, months: int, end: int) -> Token | Phrase:
    """Return the range of `count` periods of so many months that ends with month `end`, or the one period."""
    last = Period(end=end, months=months)
    if count == 1:
        return last
    return Phrase.of(Period(end=end - months * (count - 1), months=months), "to", last)


def _latest(question: Question, found: Match) -> Period:
    return question.latest()


def _range(question: Question, found: Match) -> Phrase:
    periods = found.phrase.periods
    question.selector.wants_closing |= found.phrase.has("end")
    return Phrase.of(periods[0], "to", periods[-1])


def _since(question: Question, found: Match) -> Phrase:
    """Return `since 2020` as a range that ends with the table's last period."""
    (first,) = found.phrase.periods
    last = question.latest(first.months)
    if last.end <= first.end:
        last = question.latest()
    return Phrase.of(first, "to", last)


def _length_up_to(question: Question, found: Match) -> Period | None:
    """Return the one period that a phrase such as `the six months to the end of Q2` stands for."""
    before = Phrase(found.source.tokens[: found.start][-1:])
    if not question.facts.periods or before.has("EVERY") or found.source.has("cagr|COMPOUND"):
        return None
    (last,) = found.phrase.periods
    length = found.word("length")
    months = MONTHS_IN_WEEKS.get(_count_in(found), 0) if length == "weeks" else _count_in(found) * _months_in(length)
    if not found.word("count"):
        if last.months in (0, months):
            return last  # It has this length already.
        if found.word("link") not in ("to", "ended", "ending"):
            months = 0  # `The year through May` may be five months.
    period = months_ending_with(question, last, months)
    if any(other != last and other.months != months for other in found.source.periods):
        question.selector.doubt(f"It is not plain which periods {str(found.phrase)!r} holds for.")
    return period


def _named(question: Question, found: Match) -> Period | None:
    """Return a period without words such as `fiscal year` or `month of`, if they are true of it."""
    (period,) = found.phrase.periods
    months = _months_in(found.word("noun"))
    before = Phrase(found.source.tokens[: found.start][-1:])
    if months and before.has("EVERY|COUNT"):
        return None
    is_end = found.phrase.has("end")
    question.selector.wants_closing |= is_end
    return period if is_end or not months or period.months in (0, months) else None


def _check_counts(question: Question, phrase: Phrase) -> None:
    """Refuse a length such as `three years` that does not agree with the periods that are named."""
    periods = sorted(phrase.periods)
    if not periods or not question.facts.periods or phrase.has("cagr|COMPOUND"):
        return
    first = periods[0]
    last = periods[-1]
    lengths = (first.months, first.through(last).months, last.end - first.end)
    for found in phrase.without("any one").find_all("count=COUNT fiscal|full? length=LENGTH"):
        count = _count_in(found)
        counts_the_periods = count > 1 and count == len(periods)
        if count * _months_in(found.word("length")) not in lengths and not counts_the_periods:
            shown = listed(map(str, periods))
            question.selector.doubt(f"It is not plain what {str(found.phrase)!r} has to do with {shown}.")
