"""What the text of one cell is worth to a spreadsheet: an amount, or the day number of a date."""

import datetime
import math
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from nrpd_utils.core.numbers import cell_number, operand_value
from nrpd_utils.core.periods import NUMERIC_DATE, PrintedDate, mentions, period_of
from nrpd_utils.tables.amounts import amount_in, amount_with_suffix
from nrpd_utils.tables.number_formats import DAY_ZERO, Typed
from nrpd_utils.tables.sheet import PARTIAL_TOTAL

_ERROR = re.compile(r"#(?:DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!|#+)|[-+]?inf|=[\w($].*", re.I)
_STARTS_AS_FIGURE = re.compile(r"(?:c\.|ca\.|approx\w*\.?|about|[^\w\s]| )*\d(?![\d,.]*[^\W\d]{3})", re.I)
_TIME_OF_DAY = re.compile(r"[ t](?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)[\d.]*)? ?(?P<half>[ap]m)?z?$")
_DAY = datetime.timedelta(days=1)


class Figure(NamedTuple):
    value: float
    mark: str  # The `%`, currency or unit that it is printed with.


def _figure(number: str, unit: str) -> Figure | None:
    value = operand_value(number)
    return Figure(value, "%" if number.endswith("%") else unit) if math.isfinite(value) else None


def amount_of(text: str, decimal: str, *, may_be_label: bool) -> Figure | None:
    """Return the amount in a cell, as a table reads it. Where a label may stand, `3M` and `03.2023` are none."""
    if isinstance(text, Typed):
        return None if text.date else _figure(text, text.shown_as.unit)
    if text.isascii() and text.isdigit():
        return _figure(text, getattr(text, "unit", ""))
    if may_be_label and _is_month(text):
        return None
    amount = amount_in(text)
    if amount is None and not may_be_label and not period_of(text):
        amount = amount_with_suffix(text)
    if amount:
        return _figure(amount.spelt(decimal), amount.unit) if decimal in amount.marks else None
    number = cell_number(text)  # Such as `42 (17.5)`.
    if number is None or (decimal == "," and re.match(r"[^(]*[.,]", text)):
        return None
    return _figure(number, "$" if "$" in text else "")


def is_lost_figure(text: str) -> bool:
    """Return whether a text stands where a figure should be, as `#REF!` does."""
    return text == PARTIAL_TOTAL or bool(_ERROR.fullmatch(text))


def starts_as_figure(text: str) -> bool:
    """Return whether a text starts as `~1,200`, `<0.01` and `12 to 15` do."""
    return bool(_STARTS_AS_FIGURE.match(text))


def _whole_period(text: str, day_first: bool = False) -> PrintedDate | None:
    """Return the period that is the whole of a lower-case text."""
    found = mentions(text, day_first)
    return found[0].period if found and found[0].start == 0 and found[0].stop == len(text) else None


def _is_month(text: str) -> bool:
    period = _whole_period(text.lower())
    return bool(period and period.month)


def date_order(texts: Iterable[str]) -> str | None:
    """Return dmy or mdy, if dates such as 31/12/2024 show one order, and otherwise None."""
    orders = set()
    for date in filter(None, map(NUMERIC_DATE.match, texts)):
        if int(date[1]) > 12 or date[2] == ".":
            orders.add("dmy")
        if int(date[3]) > 12:
            orders.add("mdy")
    return orders.pop() if len(orders) == 1 else None


def days_since_zero(date: datetime.date) -> float:
    """Return a date's day number, with any time of day as a fraction."""
    days = date.toordinal() - DAY_ZERO.toordinal()
    if not isinstance(date, datetime.datetime):
        return float(days)
    return days + datetime.timedelta(hours=date.hour, minutes=date.minute, seconds=date.second) / _DAY


def day_number(text: str, order: str | None) -> float | None:
    """Return the day number of a date, NaN if it is in no known `order` or no calendar, and None if it is no date."""
    if isinstance(text, Typed):
        return days_since_zero(text.date) if text.date else None
    if len(text) < 6 or text.isdigit():
        return None
    return _written_day(text.lower(), order)


@lru_cache(maxsize=20_000)
def _written_day(text: str, order: str | None) -> float | None:
    time = _TIME_OF_DAY.search(text)
    day_text = text[: time.start()] if time else text
    period = _whole_period(day_text, day_first=order == "dmy")
    if not period or not period.year or not period.day:
        return None
    if not _follows(order, day_text, period):
        return math.nan
    try:
        return days_since_zero(datetime.date(period.year, period.month, period.day)) + _part_of_day(time)
    except ValueError:
        return math.nan


def _follows(order: str | None, text: str, period: PrintedDate) -> bool:
    """Return whether a date was read in the file's order or, if that is unknown, can be read in one way only."""
    numeric = NUMERIC_DATE.fullmatch(text)
    if not numeric:
        return True
    if order is None:
        return period.day > 12 or period.day == period.month
    return period.day == int(numeric[1] if order == "dmy" else numeric[3])


def _part_of_day(time: re.Match[str] | None) -> float:
    if time is None:
        return 0
    hour = int(time["hour"])
    if time["half"]:
        hour = hour % 12 + (12 if time["half"] == "pm" else 0)
    return datetime.timedelta(hours=hour, minutes=int(time["minute"]), seconds=int(time["second"] or 0)) / _DAY
