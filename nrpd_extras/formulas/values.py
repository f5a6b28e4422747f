"""What a part of a formula comes to: a value that remembers how it was reached, or an array of values."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from nrpd_utils.core.errors import DescriptionError, NrpdError, QuestionError
from nrpd_utils.core.source import Position
from nrpd_utils.tables.cells import Cell, address
from nrpd_utils.tables.limits import MAX_CELLS

MAX_WORK = 5_000_000  # The values that a formula may read, compute or test.
DASHES = frozenset("-\u2010\u2011\u2012\u2013\u2014\u2015\u2212")


class SheetError(QuestionError):
    """An error that a spreadsheet would show too, as #VALUE!, #N/A or #DIV/0!."""


@dataclass(slots=True, eq=False)
class Value:
    """A number, a text, a truth value, or None for an empty or unclear cell.

    An error is a value too, which is raised only if it is used: IF may pass it over.
    `op` is `constant`, `cell`, `hidden` for what comes from a cell that is skipped, or the operation on the `parts`.
    """

    content: float | str | bool | NrpdError | None
    op: str = "constant"
    parts: tuple["Value", ...] = ()
    reasons: tuple["Value", ...] = ()  # What chose it, such as the condition of an IF.
    is_date: bool = False
    note: str = ""
    cell: Cell | None = None
    position: Position | None = None

    @property
    def is_number(self) -> bool:
        return isinstance(self.content, float)

    @property
    def name(self) -> str:
        """Return what a message calls it."""
        return address(self.position) if self.position else "A part of the formula"

    @property
    def is_dash(self) -> bool:
        """Return whether it is a cell with a dash, which is how accounts print nil."""
        return self.cell is not None and self.cell.text.strip("$€£¥% ") in DASHES

    def checked(self) -> "Value":
        """Return it, unless it is an error or a cell that cannot be read."""
        if isinstance(self.content, NrpdError):
            raise self.content
        if self.cell and self.cell.kind == "unclear":
            raise QuestionError(f"{self.name} seems to hold a figure, but not one that can be read as a number.")
        if self.cell and self.cell.kind == "unclear date":
            raise QuestionError(f"The day and month in {self.name} are unclear. Give --dates dmy or --dates mdy.")
        return self

    def number(self) -> float:
        """Return it as arithmetic takes it: TRUE is 1, and a dash or an empty cell is 0."""
        content = self.checked().content
        if isinstance(content, float | bool):
            return float(content)
        if content is None or self.is_dash:
            return 0.0
        raise SheetError(f"{self.name} is text, where a number is needed.")

    def text(self) -> str:
        """Return a cell's text as the file has it, or any other value as a spreadsheet writes it."""
        if self.cell:
            return self.cell.text
        content = self.checked().content
        if isinstance(content, bool):
            return str(content).upper()
        return f"{content:.15g}" if isinstance(content, float) else str(content or "")

    def is_true(self) -> bool:
        return self.number() != 0


HIDDEN = Value(None, "hidden")


@dataclass(frozen=True)
class Array:
    """Values row by row. `name` is the address of a range, such as B2:B9."""

    values: Sequence[Value]
    width: int
    name: str = "a list in the formula"

    @property
    def height(self) -> int:
        return len(self.values) // self.width

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    def row(self, row: int) -> "Array":
        return Array(self.values[row * self.width : (row + 1) * self.width], self.width, self.name)

    def column(self, column: int) -> "Array":
        return Array(self.values[column :: self.width], 1, self.name)


Operand = Value | Array


def as_array(operand: Operand) -> Array:
    return operand if isinstance(operand, Array) else Array([operand], 1, operand.name)


def single(operand: Operand) -> Value:
    """Return the one value of an operand, or refuse an array of several."""
    array = as_array(operand)
    if len(array.values) > 1:
        raise DescriptionError(f"One value is needed where the formula has several, from {array.name}.")
    return array.values[0]


def computed(op: str, number: float, parts: Sequence[Value], is_date: bool = False) -> Value:
    """Return the number that an operation gives, unless it is too large."""
    if not math.isfinite(number):
        raise SheetError("A number in the calculation is too large.")
    return Value(float(number), op, tuple(parts), is_date=is_date)


def check_size(count: int) -> None:
    if count > MAX_CELLS:
        raise DescriptionError(f"A range in the formula has more than {MAX_CELLS:,} cells, which is the limit.")


def check_work(count: int) -> None:
    if count > MAX_WORK:
        raise DescriptionError(f"The formula takes more than {MAX_WORK:,} steps, which is the limit.")


def check_same_shape(arrays: Sequence[Array]) -> None:
    for array in arrays:
        if array.shape != arrays[0].shape:
            raise DescriptionError(f"The formula pairs {arrays[0].name} with {array.name}, which differs in size.")


def for_each(function: Callable[..., Value], operands: Sequence[Operand]) -> Operand:
    """Return a function of single values, applied across any arrays. A row and a column make a rectangle."""
    arrays = [operand for operand in operands if isinstance(operand, Array)]
    if not arrays:
        return _attempt(function, list(map(single, operands)))
    height = max(array.height for array in arrays)
    width = max(array.width for array in arrays)
    check_size(height * width)
    if any(array.height not in (1, height) or array.width not in (1, width) for array in arrays):
        check_same_shape([array for array in arrays if len(array.values) > 1])
    spread = [_spread(as_array(operand), height, width) for operand in operands]
    return Array([_attempt(function, values) for values in zip(*spread, strict=True)], width, arrays[0].name)


def _spread(array: Array, height: int, width: int) -> Iterator[Value]:
    """Yield an array's values, with a single row or column repeated to fill a rectangle."""
    own_height, own_width = array.shape
    for row in range(height):
        start = row % own_height * own_width
        for column in range(width):
            yield array.values[start + column % own_width]


def _attempt(function: Callable[..., Value], values: Sequence[Value]) -> Value:
    if HIDDEN in values:
        return HIDDEN
    try:
        return function(*values)
    except QuestionError as error:
        return Value(error)


def walk(value: Value, with_reasons: bool = False) -> Iterator[Value]:
    """Yield a value and each that it was computed from, once, from left to right."""
    seen = set()
    waiting = [value]
    while waiting:
        part = waiting.pop()
        if part not in seen:
            seen.add(part)
            yield part
            waiting.extend(reversed(part.parts + part.reasons if with_reasons else part.parts))
