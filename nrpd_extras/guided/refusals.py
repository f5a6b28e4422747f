"""Questions that no method here can answer, told apart before any method guesses."""

import re

from nrpd_extras.guided.frozen.axes import Axes, periods_asked
from nrpd_extras.guided.frozen.names import folded, listed, words
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.core.periods import mentions, without_periods

MAX_QUESTION = 1000
_LINES = "rows|columns|lines|items|entries|categories|years|months|quarters|weeks|days|periods"
_COUNT = re.compile(
    rf"\b(?:how many|number of|count(?: of| the)?) (?:of the|(?:\w+ )?(?:{_LINES})\b)|^count\b|\bhow often\b"
    r"|\bhow many times (?!(?:\w+ )*(?:as|than)\b)"
)
_HOW_MANY = re.compile(r"\bhow many (\w+) (?:have|had|has|are there|were there\W*$)")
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
                text = re.sub(r"\b" + r"\W*".join(map(re.escape, own)) + r"\b", "it", text)
    return text


def _check_periods(question: str, axes: Axes) -> None:
    both, text = (axes.columns, axes.rows), folded(question)
    texts = [*axes.table.notes, axes.table.rows[0][0], *(header for axis in both for header in axis.headers.values())]
    for mention in periods_asked(question, any(axis.day_first for axis in both)):
        period, said = mention.period, text[mention.start : mention.stop]
        for axis in both:
            unclear = axis.dates_are_ambiguous and period.grain != "year"
            if unclear and not any(said in header for header in axis.headers.values()):
                raise QuestionError(
                    f"The table's dates, such as {axis.headers[min(axis.periods)]!r}, could be day first or month "
                    "first. Say which with --dates dmy or --dates mdy, or write the date as the table does."
                )
        if any(axis.within(period) for axis in both):
            continue
        if not any(period.holds(other.period) for text in texts for other in mentions(folded(text))):
            has = listed([axis.headers[place] for axis in both for place in axis.periods], 12)
            raise QuestionError(f"The question names {said!r}, and the table has {has or 'no periods'}.")
    for axis in both:
        if axis.dates_are_ambiguous and axis.order_depends_on_dates:
            raise QuestionError("The order of the table's dates is unclear. Say --dates dmy or --dates mdy.")


def check_question(question: str, axes: Axes) -> None:
    """Raise if the question needs a period that the table lacks, a count or a filter."""
    if len(question) > MAX_QUESTION:
        raise QuestionError(f"The question has {len(question):,} characters, and the limit is {MAX_QUESTION:,}.")
    text = " ".join(without_periods(_without_headers(question, axes)).split())
    # `how many nurses are there` is a look-up if nurses are a row, and otherwise a count of rows.
    many = _HOW_MANY.search(text)
    if many and (many[1] == "it" or axes.rows.find(many[1]) or axes.columns.find(many[1])):
        many = None
    needs = {
        "a count": _COUNT.search(text) or many,
        "a filter": _FILTER.search(text),
        "a search for a name": _WHICH.search(text),
    }
    for need, found in needs.items():
        if found:
            raise QuestionError(f"The question needs {need} ({found[0].strip()!r}), and programs only do arithmetic.")
    _check_periods(question, axes)
