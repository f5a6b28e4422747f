"""Descriptions as people type them, rewritten in the one notation that a generator was trained on."""

import re
from collections.abc import Mapping

from nrpd_utils.core.errors import DescriptionError
from nrpd_utils.core.formulas import SIGNS, Formula, Node, chained
from nrpd_utils.core.numbers import is_number
from nrpd_utils.core.program import AGGREGATES
from nrpd_utils.core.table import Table

MOST_MARKS = 200  # Signs and brackets. It bounds the depth of the recursion.

Phrases = Mapping[tuple[str, ...], str]


def _phrases(**spellings: str) -> Phrases:
    return {tuple(phrase.split()): op for op, phrases in spellings.items() for phrase in phrases.split("|")}


_OPERATORS = _phrases(
    add="+|plus",
    subtract="-|\u2212|\u2013|minus|less",
    multiply="*|\u00d7|x|times|multiplied by",
    divide="/|\u00f7|over|divided by",
    exp="^|**|to the power of",
    greater=">|greater than|is greater than",
)
_FUNCTIONS = _phrases(
    table_sum="sum|total",
    table_average="average|avg|mean",
    table_max="max|maximum|highest|largest",
    table_min="min|minimum|lowest|smallest",
)
_SUPERLATIVES = ("highest", "largest", "lowest", "smallest")  # They need neither `of` nor a bracket.
_PRECEDENCE = {"greater": 0, "add": 1, "subtract": 1, "multiply": 2, "divide": 2, "exp": 3}
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_TOKEN = re.compile(r"\d[\d,]*\d(?:\.\d+)?%?(?!\w)|\d?\.\d+%?(?!\w)|\d%|\w+|\*\*|\S")


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(token.casefold() for token in _TOKEN.findall(text))


class _Parser:
    """Recursive descent. A row's name may hold signs and brackets, so an operand is first tried as the longest name."""

    def __init__(self, description: str, table: Table) -> None:
        self.text = description
        self.spans = [match.span() for match in _TOKEN.finditer(description)]
        self.tokens = _tokens(description)
        self.names = [table.name(row) for row in range(len(table.rows))]
        self.name_of = {_tokens(name): name for name in self.names}
        self.at = 0

    def token(self, at: int) -> str:
        return self.tokens[at] if at < len(self.tokens) else ""

    def typed(self, start: int, stop: int) -> str:
        return self.text[self.spans[start][0] : self.spans[stop - 1][1]]

    def error(self) -> DescriptionError:
        return DescriptionError(f"Cannot read the description {self.text[:80]!r}. One looks like (rent - rent) / rent.")

    def expect(self, token: str) -> None:
        if self.token(self.at) != token:
            raise self.error()
        self.at += 1

    def operator(self, at: int) -> tuple[str, int] | None:
        """Return the operation that is spelt here, and where its spelling stops."""
        if self.tokens[at : at + 2] == ("less", "than"):
            return None
        for stop in range(min(at + 4, len(self.tokens)), at, -1):
            if op := _OPERATORS.get(self.tokens[at:stop]):
                return op, stop
        return None

    def expression(self, lowest: int = 0) -> Formula:
        left = self.operand()
        while found := self.operator(self.at):
            op, stop = found
            if _PRECEDENCE[op] < lowest:
                break
            self.at = stop
            binds_right = op == "exp"
            right = self.expression(_PRECEDENCE[op] if binds_right else _PRECEDENCE[op] + 1)
            left = Node(op, left, right)
        return left

    def operand(self) -> Formula:
        return self.row_name() or self.bracketed() or self.number() or self.aggregate() or self.other_name()

    def ends_operand(self, at: int) -> bool:
        return self.token(at) in ("", ",", *_CLOSING.values()) or self.operator(at) is not None

    def row_name_stops(self, start: int) -> list[int]:
        """Return where each row's name that starts here stops, the furthest first."""
        stops = {start + len(name) for name in self.name_of if self.tokens[start : start + len(name)] == name}
        return sorted(filter(self.ends_operand, stops), reverse=True)

    def is_inside_word(self, at: int) -> bool:
        """Return whether a sign joins two words, as in `long-term` and `o/s`, and the second starts no operand."""
        if self.token(at) not in ("-", "/") or not self.token(at + 1).isalnum():
            return False
        touches = self.spans[at - 1][1] + 1 == self.spans[at + 1][0]
        return touches and not self.row_name_stops(at + 1)

    def is_inside_name(self, at: int) -> bool:
        """Return whether a row's name has this token between the same two neighbours."""
        stretch = self.tokens[at - 1 : at + 2]
        return any(name[k : k + 3] == stretch for name in self.name_of for k in range(len(name) - 2))

    def row_name(self) -> str | None:
        for stop in self.row_name_stops(self.at):
            if self.is_inside_word(stop) and not is_number(self.token(stop + 1)):
                continue
            start, self.at = self.at, stop
            typed = self.typed(start, stop)
            return typed if typed in self.names else self.name_of[self.tokens[start:stop]]
        return None

    def bracketed(self) -> Formula | None:
        closing = _CLOSING.get(self.token(self.at))
        if closing is None:
            return None
        self.at += 1
        start = self.at
        inner = self.expression()
        if isinstance(inner, str) and any(self.operator(at) for at in range(start + 1, self.at)):
            raise self.error()  # We took `(in-out)` for a name, and its brackets say that it is a step.
        self.expect(closing)
        return inner

    def number(self) -> str | None:
        sign = "-" if self.token(self.at) == "-" else ""
        at = self.at + len(sign)
        if not is_number(self.token(at)) or not self.ends_operand(at + 1):
            return None
        if self.token(at + 1) == "-" and self.is_inside_word(at + 1):  # Such as `1-3 years`.
            return None
        self.at = at + 1
        return sign + self.token(at).replace(",", "")

    def aggregate(self) -> Formula | None:
        at = self.at + 1 if self.token(self.at) == "the" else self.at
        word, following = self.token(at), self.token(at + 1)
        op = _FUNCTIONS.get((word,))
        if op is None:
            return None
        if following in _CLOSING:
            self.at = at + 2
            return self.aggregate_of_list(op, _CLOSING[following])
        if following == "of":
            self.at = at + 2
        elif word in _SUPERLATIVES and not any(word in name for name in self.name_of):
            self.at = at + 1
        else:
            return None
        return Node(op, self.row_name() or self.other_name(), "none")

    def aggregate_of_list(self, op: str, closing: str) -> Formula:
        parts = [self.expression()]
        while self.token(self.at) == ",":
            self.at += 1
            parts.append(self.expression())
        self.expect(closing)
        if len(parts) == 1 and isinstance(parts[0], str):
            return Node(op, parts[0], "none")
        if op == "table_sum":
            return chained("add", parts)
        if op == "table_average" and len(parts) > 1:
            return Node("divide", chained("add", parts), str(len(parts)))
        raise self.error()

    def other_name(self) -> str:
        """Return a name that is no row's, in the table's letter case. Finding its row is the model's work."""
        start = self.at
        if not any(map(str.isalnum, self.token(start))) and self.token(start) not in ("$", "%", "#"):
            raise self.error()
        self.at += 1
        while not self.ends_other_name():
            closing = _CLOSING.get(self.token(self.at))
            if closing and closing not in self.tokens[self.at :]:
                raise self.error()
            self.at = self.tokens.index(closing, self.at) + 1 if closing else self.at + 1
        typed = self.typed(start, self.at)
        return typed.lower() if all(name == name.lower() for name in self.names) else typed

    def ends_other_name(self) -> bool:
        if self.token(self.at) == ",":
            return not self.token(self.at + 1).isdigit() and not self.is_inside_name(self.at)
        if self.operator(self.at):
            return not self.is_inside_word(self.at) and not self.is_inside_name(self.at)
        return self.ends_operand(self.at)


def read_description(description: str, table: Table) -> Formula:
    """Return a description's formula, whose leaves are names and numbers, or raise a DescriptionError."""
    parser = _Parser(" ".join(description.split()).removeprefix("="), table)
    marks = [at for at, token in enumerate(parser.tokens) if token in _CLOSING or parser.operator(at)]
    if len(marks) > MOST_MARKS:
        raise DescriptionError(f"The description has more than {MOST_MARKS} signs and brackets. Simplify it.")
    formula = parser.expression()
    parser.expect("")
    return formula


def written_out(formula: Formula, is_inner: bool = False) -> str:
    """Return a formula over names in the paper's notation, with square brackets round each inner step."""
    if isinstance(formula, str):
        return formula
    if formula.op in AGGREGATES:
        return f"{formula.op.removeprefix('table_')} of {formula.left}"
    left = written_out(formula.left, is_inner=True)
    right = written_out(formula.right, is_inner=True)
    step = f"{left} {SIGNS[formula.op]} {right}"
    return f"[ {step} ]" if is_inner else step


def in_paper_notation(description: str, table: Table) -> str:
    """Return `(Rent minus Rent) / Rent` as `[ rent - rent ] / rent`, and what cannot be parsed as it is."""
    try:
        return written_out(read_description(description, table))
    except DescriptionError:
        return description
