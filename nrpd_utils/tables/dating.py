"""Finding the period of each row and column, in a table's labels and in its title."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from nrpd_utils.core.periods import NUMERIC_DATE
from nrpd_utils.tables.dimensions import COLUMNS, ROWS, Dimension, first_labels
from nrpd_utils.tables.periods import (
    Period,
    merged,
    periods_in,
    span_lengths,
    spans_in_full,
    split_period,
    stated_length,
    with_lengths,
)
from nrpd_utils.tables.roles import role_of
from nrpd_utils.tables.words import LISTS, has

TIME_HEADING = re.compile(r"(?<![a-z])(?:year|yr|fy|date|period|time|month|quarter|qtr)(?![a-z])", re.I)
MONTHS_IN_PART = {"quarter": 3, "qtr": 3, "month": 1}  # Headings under which a bare number is a part of a year.
_NUMBERED_PART = re.compile(r"(?P<letter>[MQ]?)(?P<number>\d\d?)")
_MONTHS_BY_LETTER = {"M": 1, "Q": 3}
_NUMERIC_DATE = re.compile(rf"(?<![\d/.-]){NUMERIC_DATE.pattern}(?!\d)")
_CODE = re.compile(r"\b(?!FY|CY|[QH]\d)[A-Z]+[-#/]\d{4}\b")
_FOUR_DIGITS = re.compile(r"(?<![\d.,$])\d{4}\b")
_REVISION = re.compile(rf"\W*(?:as )?(?P<word>{'|'.join(LISTS['revisions'].split())})\W*")


class DateStyle(NamedTuple):
    """How a table writes its dates."""

    day_first: bool
    is_unclear: bool  # Whether nothing says which of 01/02/2024's numbers is the month.
    shows_order: bool  # Whether some date shows which comes first.
    span_lengths: set[int]  # The years that labels such as `2011-12` run over.


class _NumericDate(NamedTuple):
    first: int
    separator: str
    second: int


class _DatedLabel(NamedTuple):
    period: Period | None
    rest: str  # The label without its period.


_DatedLabels = dict[str, _DatedLabel]


@dataclass
class Dating:
    """The periods that a table gives its rows and columns."""

    # For each axis, the period of each row or column.
    period_at: tuple[dict[int, Period], dict[int, Period]] = field(default_factory=lambda: ({}, {}))
    revised: dict[str, list[Period]] = field(default_factory=dict)  # The periods that a word such as `restated` marks.
    year_end: int = 0  # The month of a date in the title, or 0.


def date_style(dimensions: Sequence[Dimension]) -> DateStyle:
    """Return how the labels write their dates."""
    dates = _numeric_dates(dimensions)
    day_first = any(date.first > 12 or date.separator == "." for date in dates)
    month_first = any(date.second > 12 for date in dates)
    order_matters = any(date.first != date.second for date in dates)
    return DateStyle(
        day_first=day_first,
        is_unclear=order_matters and day_first == month_first,
        shows_order=day_first != month_first,
        span_lengths=span_lengths(first_labels(dimensions, 500)),
    )


def _numeric_dates(dimensions: Sequence[Dimension]) -> list[_NumericDate]:
    """Return the labels' dates that are written as 01/02/2024 is."""
    dates = []
    for dimension in dimensions:
        for label in dimension.places:
            may_be_date = label[:1].isdigit() or label[-1:].isdigit()
            if may_be_date and (date := _NUMERIC_DATE.search(label)):
                dates.append(_NumericDate(first=int(date[1]), separator=date[2], second=int(date[3])))
    return dates


def take_periods(dimensions: Sequence[Dimension], title: Sequence[str], style: DateStyle) -> Dating:
    """Return the periods of the rows and columns, and take them out of the dimensions' labels."""
    dating = Dating()
    candidates = [(dimension, _dated_labels(dimension, style)) for dimension in dimensions]
    candidates.sort(key=lambda candidate: _merit(*candidate), reverse=True)
    has_years = False
    for dimension, dated in candidates:
        if not dated or (has_years and not _refines_years(dimension, dated)):
            continue
        if _gives_years(dated):
            has_years = True
            others = [other for other in dimensions if other is not dimension]
            dated = _without_revisions(dated, others, dating.revised)
        _move_periods(dimension, dated, dating.period_at[dimension.axis])
    columns = [column for dimension in dimensions if dimension.axis == COLUMNS for column in dimension.label_at]
    _apply_title(dating, " ; ".join(title).lower(), columns, style)
    return dating


def _dated_labels(dimension: Dimension, style: DateStyle) -> _DatedLabels:
    """Return each label's period and its other words, or nothing unless the dimension is one of time."""
    labels = [label for label in dimension.places if label]
    if numbered := _numbered_parts(dimension.heading, labels):
        return numbered
    if not _is_of_time(dimension, labels, style):
        return {}
    return {label: _dated_label(label, style) for label in labels}


def _numbered_parts(heading: str, labels: list[str]) -> _DatedLabels:
    """Return the months or quarters that labels such as `3` or `M03` number. One such as `M13` stays a label."""
    if len(labels) > 20 or not TIME_HEADING.search(heading):
        return {}
    dated = {label: _numbered_part(heading, label) for label in labels}
    others = [label for label in labels if not dated[label].period]
    is_longer_count = sum(map(str.isdigit, others)) > 1
    return {} if is_longer_count or len(others) >= len(labels) / 2 else dated


def _numbered_part(heading: str, label: str) -> _DatedLabel:
    if found := _NUMBERED_PART.fullmatch(label):
        months = _MONTHS_BY_LETTER.get(found["letter"]) or MONTHS_IN_PART.get(heading.lower(), 0)
        end = months * int(found["number"])
        if end in range(1, 13):
            return _DatedLabel(Period(end=end, months=months), "")
    return _DatedLabel(None, label)


def _dated_label(label: str, style: DateStyle) -> _DatedLabel:
    if style.span_lengths:
        label = spans_in_full(label, style.span_lengths)
    return _DatedLabel(*split_period(label, style.day_first))


def _is_of_time(dimension: Dimension, labels: list[str], style: DateStyle) -> bool:
    """Return whether enough labels hold periods. `Store 2019` and `May Lee` are names if few others look like them."""
    sample = {label: _dated_label(label, style) for label in labels[:: len(labels) // 200 + 1]}
    periods = [period for period, _ in sample.values() if period]
    if dimension.axis == ROWS and not TIME_HEADING.search(dimension.heading):
        if _are_codes(sample):
            return False
        if any(has(dimension.heading, name) for name in ("parties", "groups", "things")):
            return all(period or role_of(label) != "part" for label, (period, _) in sample.items())
    if len(labels) < 50 and any(period.year for period in periods):
        return True
    return len(periods) > len(sample) / 2


def _are_codes(dated: _DatedLabels) -> bool:
    """Return whether what look like years are codes: `BL-2001`, or `2000 Payables` beside `1200 Receivables`."""
    if not all(period.is_year for period, _ in dated.values() if period):
        return False
    return any(_CODE.search(label) if period else _FOUR_DIGITS.search(label) for label, (period, _) in dated.items())


def _merit(dimension: Dimension, dated: _DatedLabels) -> tuple[bool, bool, bool, int]:
    """Return a key that sorts dimensions by how likely each is to be the table's time, the likeliest last."""
    periods = [label.period for label in dated.values() if label.period]
    bare = [label for label in dated.values() if not label.rest]
    has_several_periods = len(set(periods)) > 1
    is_mostly_bare = len(bare) >= len(dated) / 2
    # Of two columns of days, such as the invoice's and the due date, the first is the table's time.
    are_days = all(period.date for period in periods)
    count = len(dimension.label_at) if are_days and is_mostly_bare else len(periods)
    return has_several_periods, is_mostly_bare, dimension.axis == COLUMNS, count


def _gives_years(dated: _DatedLabels) -> bool:
    return any(label.period and label.period.year for label in dated.values())


def _refines_years(dimension: Dimension, dated: _DatedLabels) -> bool:
    """Return whether a dimension's periods count although another dimension has given the years.

    `Q1` does. `Notes due 2030` and `Balance at January 1` are names.
    """
    if any(label.period and label.rest for label in dated.values()):
        return False
    return not _gives_years(dated) or bool(TIME_HEADING.fullmatch(dimension.heading))


def _without_revisions(dated: _DatedLabels, others: list[Dimension], revised: dict[str, list[Period]]) -> _DatedLabels:
    """Return the labels with `2023 restated` as simply 2023, and note each such period in `revised`.

    The word stays if the dimension has another 2023, or if the `others` have another use for the word.
    """
    labels_with = Counter(label.period for label in dated.values())
    plain = dict(dated)
    for label, (period, rest) in dated.items():
        if not period or not rest or labels_with[period] > 1:
            continue
        revision = _REVISION.fullmatch(rest.lower())
        if revision and not any(revision["word"] in other.lower() for other in first_labels(others, 500)):
            plain[label] = _DatedLabel(period, "")
            revised.setdefault(revision["word"], []).append(period)
    return plain


def _move_periods(dimension: Dimension, dated: _DatedLabels, period_at: dict[int, Period]) -> None:
    """Take the periods out of a dimension's labels, and merge them into those of its rows or columns."""
    rests = {}
    for place, label in dimension.label_at.items():
        own, rest = dated.get(label, (None, label))
        rests[place] = rest
        if period := merged((period_at.get(place), own)):
            period_at[place] = period
    dimension.relabel(rests)
    dimension.is_time = True


def _apply_title(dating: Dating, title: str, columns: list[int], style: DateStyle) -> None:
    """Complete the periods from a title, which can give their year, their length, or the table's only period."""
    named = {period for period, _, _ in periods_in(title, style.day_first)}
    dating.year_end = next((period.month for period in named if period.date), 0)
    missing_year = _missing_year(named, dating)
    if missing_year and not any(dating.period_at) and (only := merged(sorted(named))):
        dating.period_at[COLUMNS].update(dict.fromkeys(columns, only))
    for period_at in dating.period_at:
        _complete(period_at, missing_year, stated_length(title), dating.year_end)


def _missing_year(in_title: set[Period], dating: Dating) -> int:
    """Return the title's year, if it has just one and the labels have none, and otherwise 0."""
    years = {period.year for period in in_title} - {0}
    if len(years) != 1:
        return 0
    labels_have_years = any(period.year for period_at in dating.period_at for period in period_at.values())
    return 0 if labels_have_years else years.pop()


def _complete(period_at: dict[int, Period], missing_year: int, length: int, year_end: int) -> None:
    """Give one axis's periods the year, the length in months and the last month that the title states, if not 0."""
    distinct = list(dict.fromkeys(period_at.values()))
    completed = {period: period for period in distinct}
    if missing_year:
        completed = _ending_in_year(distinct, missing_year)
    elif length in range(1, 12) and year_end:  # Under `Three months ended June 30`, `2023` is a quarter.
        for period in distinct:
            if period.is_year:
                completed[period] = Period(end=period.start + year_end, months=length)
    lengthened = with_lengths(list(completed.values()), length)
    for place, period in period_at.items():
        period_at[place] = lengthened.get(completed[period], completed[period])


def _ending_in_year(periods: list[Period], year: int) -> dict[Period, Period]:
    """Return each period as it is in a year. Of months that run from July to June, the first six are a year earlier."""
    new_year = 0
    for at, (before, after) in enumerate(pairwise(periods), 1):
        if before.month - after.month > 8:
            new_year = at
            break
    if periods[new_year:] != sorted(periods[new_year:]):
        new_year = 0
    return {period: period.in_year(year - 1 if at < new_year else year) for at, period in enumerate(periods)}
