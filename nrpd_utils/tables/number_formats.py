"""Stored numbers and dates, and what a workbook's number format says of them: a currency, a scale or a unit."""

import datetime
import math
import operator
import re
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple

from nrpd_utils.core.errors import DataError
from nrpd_utils.core.source import Placed, rewritten
from nrpd_utils.core.table import Table
from nrpd_utils.tables.amounts import amount_in, amount_with_suffix
from nrpd_utils.tables.facts import Facts
from nrpd_utils.tables.units import SCALES, Marked, Unit

DAY_ZERO = datetime.date(1899, 12, 30)  # From which a spreadsheet counts days.
_SECTION = re.compile(r'(?:"[^"]*"|\\.|[^;])+|(?<![^;])(?=;)')
_TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<currency>[^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|(?P<code>.)'
)
_DIGIT_CODES = set("0#?.,%")
_CONDITION = re.compile(r"\[(?P<sign><=|>=|<>|<|>|=)(?P<limit>-?\d+(?:\.\d+)?)\]")
_COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}


class Format(NamedTuple):
    """What one section of a number format does to a number."""

    divisor: int = 1  # A comma after the digits shows thousands.
    scale: int = 1  # That of a suffix, such as the M of 1.2M.
    unit: str = ""
    percent_factor: int = 0  # 100 for a percent sign, and 1 for one in quotes, which is only text.
    is_grouped: bool = False

    @property
    def is_scaled(self) -> bool:
        return (self.divisor != 1 or self.scale != 1) and not self.percent_factor


class Typed(Placed):
    """A value that was stored as a number or a date, so that no locale has a say in reading it."""

    shown_as = Format()
    date: datetime.date | None = None  # The whole of a date, whose text may leave out the day and the time.


def _section(number_format: str, value: Decimal) -> str:
    """Return the section of a format that applies to a value."""
    sections = _SECTION.findall(number_format)[:3] or [""]
    if not _CONDITION.search(number_format):
        return sections[1] if value < 0 and sections[1:] else sections[0]
    for section in sections:
        condition = _CONDITION.search(section)
        if not condition or _COMPARE[condition["sign"]](value, Decimal(condition["limit"])):
            return section
    return ""


class _Pieces(NamedTuple):
    """One section of a number format, taken apart."""

    before: str  # The text that is printed before the digits.
    codes: str  # Such as `#,##0.00`.
    after: str
    currency: str


def _pieces(section: str) -> _Pieces:
    """Return a section's digit codes, the text round them and its currency. Colours and padding are left out."""
    before = codes = after = currency = ""
    for token in _TOKEN.finditer(re.sub("(?i)general", "0", section)):
        code = token["code"] or ""
        text = token["quoted"] or token["escaped"] or code
        currency = token["currency"] or currency
        if code in _DIGIT_CODES:
            codes += code
        elif codes:
            after += text
        else:
            before += text
    return _Pieces(before, codes, after, currency)


@lru_cache(maxsize=1000)
def _format(section: str) -> Format:
    """Return what one section of a number format does to a number."""
    pieces = _pieces(section)
    scaling_commas = "".join(re.findall(r"(?<=[0#?]),+(?![,0#?])", pieces.codes))
    # What is printed round the digits means what it would in a text file.
    sample = re.sub(r"[-+()]", "", f"{pieces.before}1{pieces.after}").strip()
    amount = amount_in(sample) or amount_with_suffix(sample)
    unit = amount.unit if amount else ""
    scale = amount.scale if amount else 1
    suffix = pieces.after.strip(" )").lower()
    if suffix in SCALES and (scaling_commas or pieces.currency):
        scale = int(SCALES[suffix])
    return Format(
        divisor=1000 ** len(scaling_commas),
        scale=scale,
        unit=pieces.currency or unit,
        percent_factor=_percent_factor(pieces.codes, suffix),
        is_grouped="#,#" in pieces.codes,
    )


def _percent_factor(codes: str, suffix: str) -> int:
    if "%" in codes:
        return 100
    return 1 if suffix == "%" else 0


def _plain(number: Decimal) -> str:
    return f"{number.normalize():f}"


def _number_text(value: Real | Decimal, number_format: str) -> Typed:
    number = Decimal(f"{value:.15g}" if isinstance(value, float) else str(value))
    if number_format in ("", "General"):
        return Typed(_plain(number))
    own = _format(_section(number_format, number))
    text = Typed(_plain(number * own.percent_factor) + "%" if own.percent_factor else _plain(number))
    text.shown_as = own
    return text


def as_text(value: Any, number_format: str = "") -> str:
    """Return a stored value as a cell's text."""
    if isinstance(value, datetime.date):
        if value != value:  # As pandas' missing date is.
            return ""
        shows_day = not number_format or "d" in re.sub(r'\[.*?\]|".*?"', "", number_format).lower()
        text = Typed(value.strftime("%Y-%m-%d" if shows_day else "%Y-%m"))
        text.date = value
        return text
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        return _number_text(value, number_format) if math.isfinite(value) else ""
    return "" if value is None else str(value)


def _rescaled(cell: Typed, stated: Unit) -> str:
    """Return a scaled figure in the scale that its headers state. They speak of what is shown, not what is stored."""
    stated_scale = 1 if stated.symbol or stated.kind == "%" else stated.scale
    shown = Decimal(cell) / cell.shown_as.divisor
    if cell.shown_as.scale != 1:
        return _plain(shown * cell.shown_as.scale / Decimal(str(stated_scale)))
    return str(cell) if stated_scale == 1 else _plain(shown)


def _marked(text: str, own: Format) -> str:
    if not (own.unit or own.is_grouped):
        return str(text)
    marked = Marked(text)
    marked.unit = own.unit
    return marked


def _check_one_scale(facts: Facts, divided: set[tuple[int, int]]) -> None:
    """Refuse a figure that is as large as those that are stored beside it, but lacks the format that scales them."""
    least: dict[tuple[int, Unit], float] = {}
    for r, c in divided:
        fact = facts.fact(r, c)
        if fact.value and fact.unit.scale > 1:
            least[c, fact.unit] = min(abs(fact.value), least.get((c, fact.unit), math.inf))
    for fact in facts:
        row, column = fact.place
        if fact.place not in divided and abs(fact.value) >= least.get((column, fact.unit), math.inf):
            raise DataError(
                f"The figure for {facts.table.name(row)!r} and {facts.table.rows[0][column]!r} lacks the number format "
                "that scales the rest of its column, so its scale is unclear. Store and format them alike."
            )


def with_formats_applied(table: Table) -> Table:
    """Return a table whose stored figures have their formats' units, and agree in scale with its title and headers."""
    rows = [list(row) for row in table.rows]
    scaled = []
    for r, row in enumerate(table.rows):
        for c, cell in enumerate(row):
            if isinstance(cell, Typed):
                rows[r][c] = rewritten(cell, _marked(cell, cell.shown_as))
                if cell.shown_as.is_scaled:
                    scaled.append((r, c, cell))
    if scaled:
        facts = Facts(Table(tuple(map(tuple, rows)), table.notes))
        _check_one_scale(facts, {(r, c) for r, c, cell in scaled if cell.shown_as.divisor > 1})
        for r, c, cell in scaled:
            rows[r][c] = rewritten(cell, _marked(_rescaled(cell, facts.fact(r, c).unit), cell.shown_as))
    return replace(table, rows=tuple(map(tuple, rows)))
