"""Parsing a formula into a tree, with a spreadsheet's order of operations."""

import math
import re
from typing import NamedTuple

from nrpd_utils.core.errors import DescriptionError

MAX_LENGTH = 8192  # As in Excel.
MAX_DEPTH = 100
_PRECEDENCE = {"=": 0, "<>": 0, "<": 0, "<=": 0, ">": 0, ">=": 0, "&": 1, "+": 2, "-": 2, "*": 3, "/": 3, "^": 4}
_NUMBER = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?", re.I | re.ASCII)
_COLUMN = r"\$?([A-Z]{1,3})"
_ROW = r"\$?([1-9][0-9]{0,6})"
_CELLS = re.compile(rf"{_COLUMN}{_ROW}(?::{_COLUMN}{_ROW})?")
_COLUMNS = re.compile(rf"{_COLUMN}:{_COLUMN}")
_ROWS = re.compile(rf"{_ROW}:{_ROW}")
_TYPOGRAPHY = str.maketrans({"\u2212": "-", "\u00d7": "*", "\u00f7": "/", "\u201c": '"', "\u201d": '"'})


class Constant(NamedTuple):
    content: float | str | bool


class Reference(NamedTuple):
    """A cell or a range, counted from 0. A whole column has no `rows`, and a whole row no `columns`."""

    rows: range | None
    columns: range | None


class Call(NamedTuple):
    """A function or an operator with its arguments. `{` lists its arguments, as in `{"a", "b"}`."""

    name: str
    arguments: tuple["Node", ...]
    depth: int


Node = Constant | Reference | Call


def parse(formula: str) -> Node:
    """Return the tree of a formula such as `=(C4-B4)/B4`, or raise a DescriptionError."""
    if len(formula) > MAX_LENGTH:
        raise DescriptionError(f"The formula has {len(formula):,} characters, and the limit is {MAX_LENGTH:,}.")
    parser = _Parser(_tokens(formula))
    tree = parser.expression()
    if parser.token:
        raise parser.syntax_error()
    return tree


def _tokens(formula: str) -> list[str]:
    """Return a formula's tokens, with a comma between arguments. A function's name ends with its bracket."""
    from openpyxl.formula.tokenizer import Tokenizer, TokenizerError  # It is slow to import.

    text = " ".join(formula.split()).removeprefix("=")
    if '"' not in text:
        text = text.translate(_TYPOGRAPHY)
    try:
        tokens = [token.value for token in Tokenizer(f"={text}").items if token.value.strip()]
    except (TokenizerError, IndexError) as error:
        raise DescriptionError("The formula has a bracket, a quote or a # where none can stand.") from error
    if "," in tokens and ";" in tokens:
        raise DescriptionError("The formula has both , and ; so write commas between arguments and a point in numbers.")
    return ["," if token == ";" else token for token in tokens]


def _too_deep() -> DescriptionError:
    return DescriptionError(f"The formula is more than {MAX_DEPTH} operations deep. Use SUM for a long addition.")


def _call(name: str, *arguments: Node) -> Call:
    depth = 1 + max((argument.depth for argument in arguments if isinstance(argument, Call)), default=0)
    if depth > MAX_DEPTH:
        raise _too_deep()
    return Call(name, arguments, depth)


class _Parser:
    """A recursive descent parser. Each method that returns a node moves past its tokens."""

    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens
        self.position = 0
        self.nesting = 0

    @property
    def token(self) -> str:
        return self.tokens[self.position] if self.position < len(self.tokens) else ""

    def _take(self) -> str:
        token = self.token
        self.position += 1
        return token

    def syntax_error(self) -> DescriptionError:
        rest = "".join(self.tokens[self.position :])
        where = f"from {rest[:40]!r} on" if rest else "to its end"
        return DescriptionError(f"Cannot read the formula {where}: an operand, a sign or a bracket is missing.")

    def expression(self, least_precedence: int = 0) -> Node:
        """Return the operands ahead, as far as their operators have this precedence. All group from the left."""
        left = self._signed()
        while _PRECEDENCE.get(self.token, -1) >= least_precedence:
            operator = self._take()
            left = _call(operator, left, self.expression(_PRECEDENCE[operator] + 1))
        return left

    def _signed(self) -> Node:
        """Return an operand with its signs. They bind more tightly than a power, so `-2^2` is 4."""
        signs = []
        while self.token in ("+", "-"):
            signs.append(self._take())
        operand = self._operand()
        for _ in range(signs.count("-")):
            operand = _call("negative", operand)
        while self.token == "%":
            operand = _call(self._take(), operand)
        return operand

    def _operand(self) -> Node:
        token = self.token
        if token in ("", ",", ")", "}", "%") or token in _PRECEDENCE:
            raise self.syntax_error()
        self._take()
        if token.startswith('"'):
            return Constant(token[1:-1].replace('""', '"'))
        if token == "(":
            return self._inside(closing=")")[0]
        if token == "{":
            return _call("{", *self._inside(closing="}", is_list=True))
        if token.endswith("("):
            name = token[:-1].upper().removeprefix("_XLFN.")
            return _call(name, *self._inside(closing=")", is_list=True))
        return _leaf(token)

    def _inside(self, closing: str, is_list: bool = False) -> list[Node]:
        """Return what stands before a closing bracket: one expression, or a list of any number."""
        self.nesting += 1
        if self.nesting > MAX_DEPTH:
            raise _too_deep()
        parts = [] if is_list and self.token == ")" else [self.expression()]
        while is_list and self.token == ",":
            self._take()
            parts.append(self.expression())
        if self.token != closing:
            raise self.syntax_error()
        self._take()
        self.nesting -= 1
        return parts


def _leaf(token: str) -> Constant | Reference:
    """Return the number, the truth value or the reference that a token is."""
    word = token.upper()
    if word in ("TRUE", "FALSE"):
        return Constant(word == "TRUE")
    if _NUMBER.fullmatch(word) and math.isfinite(float(word)):
        return Constant(float(word))
    if found := _CELLS.fullmatch(word):
        left, top, right, bottom = found.groups()
        return Reference(rows=_rows(top, bottom or top), columns=_columns(left, right or left))
    if found := _COLUMNS.fullmatch(word):
        return Reference(rows=None, columns=_columns(*found.groups()))
    if found := _ROWS.fullmatch(word):
        return Reference(rows=_rows(*found.groups()), columns=None)
    if "!" in word:
        raise DescriptionError(f"{token[:40]!r} names a sheet, and a formula reads only one. Leave the name out.")
    raise DescriptionError(f"{token[:40]!r} is not a cell such as C4, a range such as C2:C9, a number or quoted text.")


def _rows(*ends: str) -> range:
    first, last = sorted(map(int, ends))
    return range(first - 1, last)


def _columns(*ends: str) -> range:
    first, last = sorted(map(_column_number, ends))
    return range(first - 1, last)


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))
