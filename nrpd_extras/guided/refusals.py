"""Questions that no method here can answer, told apart before any method guesses."""

import re

from nrpd_extras.guided.frozen.axes import Axes, Axis, periods_asked
from nrpd_extras.guided.frozen.names import listed
from nrpd_extras.guided.frozen.words import folded, words
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.core.periods import PrintedDate, mentions, without_periods

MAX_QUESTION = 1000
_HEADER = "it"  # What stands in a question for a header that has been taken out.
_LINES = "rows|columns|lines|items|entries|categories|years|months|quarters|weeks|days|periods"
_COUNT = re.compile(
    rf"\b(?:how many|number of|count(?: of| the)?) (?:of the|(?:\w+ )?(?:{_LINES})\b)|^count\b|\bhow often\b"
    r"|\bhow many times (?!(?:\w+ )*(?:as|than)\b)"
)
_HOW_MANY = re.compile(r"\bhow many (?P<counted>\w+) (?:have|had|has|are there|were there\W*$)")
_FILTER = re.compile(
    r"(?:\b(?:above|below|over|under|exceed\w*|at least|at most|(?:more|less|greater|fewer|higher|lower) than)|[<>]=?)"
    r" ?[$€£]?(?:-?\d|zero)|\b(?:where|whose|for which|in which|negative|positive|top \d+)\b"
)
_WHICH = re.compile(
    r"^(?:(?:in|for|during) )?(?:which|who|when|why|list|rank|sort|what (?:year|month|quarter|item|row)s?)\b"
)


def _without_headers(question: str, axes: Axes) -> str:
    """Return the question without its headers, so that a column `over 65` is not taken for a filter."""
    text, asked = folded(question), {word.text for word in words(question)}
    for axis in (axes.rows, axes.columns):
        for header in axis.headers.values():
            own = [word.text for word in words(header)]
            if len(own) > 1 and asked.issuperset(own):
                text = re.sub(r"\b" + r"\W*".join(map(re.escape, own)) + r"\b", _HEADER, text)
    return text


def _check_date_is_clear(said: str, axis: Axis) -> None:
    """Raise if the axis has dates that can be read two ways, unless the question spells one as a header does."""
    if axis.dates_are_ambiguous and not any(said in header for header in axis.headers.values()):
        raise QuestionError(
            f"The table's dates, such as {axis.headers[min(axis.periods)]!r}, could be day first or month "
            "first. Say which with --dates dmy or --dates mdy, or write the date as the table does."
        )


def _check_table_has(period: PrintedDate, said: str, axes: Axes) -> None:
    """Raise unless a header is for the period, or some text of the table mentions a time inside it."""
    if axes.columns.within(period) or axes.rows.within(period):
        return
    texts = [*axes.table.notes, axes.table.rows[0][0], *axes.columns.headers.values(), *axes.rows.headers.values()]
    if any(period.holds(mention.period) for text in texts for mention in mentions(folded(text))):
        return
    has = listed([axis.headers[place] for axis in (axes.columns, axes.rows) for place in axis.periods], most=12)
    raise QuestionError(f"The question names {said!r}, and the table has {has or 'no periods'}.")


def _check_periods(question: str, axes: Axes) -> None:
    text = folded(question)
    for mention in periods_asked(question, day_first=axes.columns.day_first or axes.rows.day_first):
        said = text[mention.start : mention.stop]
        if mention.period.grain != "year":
            _check_date_is_clear(said, axes.columns)
            _check_date_is_clear(said, axes.rows)
        _check_table_has(mention.period, said, axes)
    for axis in (axes.columns, axes.rows):
        if axis.dates_are_ambiguous and axis.order_depends_on_dates:
            raise QuestionError("The order of the table's dates is unclear. Say --dates dmy or --dates mdy.")


def _count_asked(text: str, axes: Axes) -> re.Match[str] | None:
    """Return the words that ask for a count. `how many nurses are there` is a look-up if nurses are a header."""
    if found := _COUNT.search(text):
        return found
    found = _HOW_MANY.search(text)
    if found is None:
        return None
    counted = found["counted"]
    is_header = counted == _HEADER or axes.rows.find(counted) or axes.columns.find(counted)
    return None if is_header else found


def check_question(question: str, axes: Axes) -> None:
    """Raise if the question needs a period that the table lacks, a count or a filter."""
    if len(question) > MAX_QUESTION:
        raise QuestionError(f"The question has {len(question):,} characters, and the limit is {MAX_QUESTION:,}.")
    text = " ".join(without_periods(_without_headers(question, axes)).split())
    needs = {
        "a count": _count_asked(text, axes),
        "a filter": _FILTER.search(text),
        "a search for a name": _WHICH.search(text),
    }
    for need, found in needs.items():
        if found:
            raise QuestionError(f"The question needs {need} ({found[0].strip()!r}), and programs only do arithmetic.")
    _check_periods(question, axes)
