"""Rewriting every amount in a file's lines as `-1234.5`, under the one decimal mark that they all show."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nrpd_utils.core.delimited import Line
from nrpd_utils.core.errors import DataError
from nrpd_utils.core.periods import mentions, period_of
from nrpd_utils.core.source import rewritten
from nrpd_utils.tables.amounts import Amount, amount_in, amount_with_suffix, decimal_mark
from nrpd_utils.tables.grid import has_several_cells
from nrpd_utils.tables.number_formats import Typed

_ISO_DATE = re.compile(r"\d{4}-\d\d")
_PLAIN_DECIMAL = re.compile(r"-?\d+\.(?:\d\d?|\d{4,})", re.ASCII)
_WHOLE, _DECIMAL = "0", "0.0"  # The patterns of the two commonest kinds of amount.


class _AmountCell(NamedTuple):
    """An amount, and the line and the column that it stands in."""

    amount: Amount
    line_number: int
    fields: list[str]
    column: int


class _Scanner:
    """Finds the amounts in a file's lines, and keeps one of each pattern of digits to tell the decimal mark by."""

    def __init__(self, lines: Sequence[Line], decimal: str | None) -> None:
        self.lines = lines
        self.decimal = decimal
        filled = (column for _, fields in lines[:5000] for column, cell in enumerate(fields) if cell)
        self.name_column = min(filled, default=0)
        self.header = next((at for at, (_, fields) in enumerate(lines) if has_several_cells(fields)), 0)
        self.samples: dict[str, _AmountCell] = {}

    def amounts(self) -> Iterator[_AmountCell]:
        """Yield the amounts that may need rewriting, and gather the `samples` on the way."""
        for at, (number, fields) in enumerate(self.lines):
            for column, cell in enumerate(fields):
                if not cell or self._is_settled(cell, column):
                    continue
                amount = _amount(cell, in_header=at == self.header, in_names=column == self.name_column)
                if amount is None:
                    continue
                found = _AmountCell(amount, number, fields, column)
                if column > self.name_column:
                    self.samples.setdefault(_pattern(cell, amount), found)
                yield found

    def mark(self, delimiter: str, what: object) -> str:
        """Return the decimal mark that the `samples` show."""
        samples = [
            (f"{sample.amount.digits!r} on line {sample.line_number} of {what}", sample.amount)
            for sample in self.samples.values()
        ]
        return decimal_mark(samples, delimiter)

    def _is_settled(self, cell: str, column: int) -> bool:
        """Return whether a cell is plain already, and can say nothing new about the decimal mark."""
        if isinstance(cell, Typed):
            return True
        if cell.isdigit():
            return cell.isascii() and column > self.name_column and _WHOLE in self.samples
        return self.decimal != "," and _DECIMAL in self.samples and bool(_PLAIN_DECIMAL.fullmatch(cell))


def _amount(cell: str, in_header: bool, in_names: bool) -> Amount | None:
    """Return the amount in a cell, or None if it is a word, a period, or the table's corner, such as `$000`."""
    starts_with_word = cell[:4].isalpha() and cell[:4].isascii()
    if starts_with_word or _ISO_DATE.match(cell) or (in_header and in_names):
        return None
    if in_header or in_names:
        return None if _is_period(cell) else amount_in(cell)
    if amount := amount_in(cell):
        return amount
    return None if period_of(cell) else amount_with_suffix(cell)


def _is_period(cell: str) -> bool:
    """Return whether a whole cell is a period with a month. One such as `03.2023` is also a number."""
    return any(found.start == 0 and found.stop == len(cell) and found.period.month for found in mentions(cell))


def _pattern(cell: str, amount: Amount) -> str:
    """Return a key that amounts share if they say the same about the decimal mark."""
    if _PLAIN_DECIMAL.fullmatch(cell):
        return _DECIMAL
    if amount.digits.isdigit():
        return _WHOLE
    first_digit = amount.digits[0]  # `0,123` can only be a decimal.
    return re.sub(r"\d", "9", amount.digits) + first_digit


def decimal_mark_of(lines: Sequence[Line], delimiter: str, what: object) -> str:
    """Return the decimal mark that the amounts show, or raise a DataError if they leave it open."""
    scanner = _Scanner(lines, decimal=None)
    deque(scanner.amounts(), maxlen=0)
    if set(scanner.samples) <= {_WHOLE}:  # With no layout, the first column may be the one with the amounts.
        scanner.name_column = -1
        deque(scanner.amounts(), maxlen=0)
    return scanner.mark(delimiter, what)


def spell_numbers_plainly(lines: Sequence[Line], decimal: str | None, delimiter: str, what: object) -> str:
    """Rewrite each amount in place as `-1234.5`, and return the `decimal` mark. If none is given, they must show it."""
    scanner = _Scanner(lines, decimal)
    found = list(scanner.amounts())
    mark = decimal or scanner.mark(delimiter, what)
    for amount, number, fields, column in found:
        if amount.unit and amount.digits == "000":  # `£000` is a unit, and no amount.
            fields[column] = rewritten(fields[column], f"{amount.unit} thousands")
        elif mark in amount.marks:
            fields[column] = rewritten(fields[column], amount.spelt(mark))
        elif column > scanner.name_column:
            raise DataError(
                f"{fields[column]!r} on line {number} of {what} is not a number with the decimal mark {mark!r}."
            )
    return mark
