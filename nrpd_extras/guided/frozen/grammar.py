"""The ways to read a description's tokens as a formula. Of those that cover the same tokens, the best two are kept."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nrpd_extras.guided.frozen.axes import Axes
from nrpd_extras.guided.frozen.notation import CLOSES, FUNCTIONS, JOINS, OPERATORS, RANKS, by_precedence
from nrpd_extras.guided.frozen.operands import Name, OperandReader, Reading
from nrpd_extras.guided.frozen.tokens import Tokens
from nrpd_utils.core.errors import DescriptionError
from nrpd_utils.core.formulas import Formula, Node, chained, constant, mean_of, terms
from nrpd_utils.core.program import CONSTANTS

MAX_NESTING = 32
MAX_OPERANDS = 100
EACH_FUNCTION = 0.95
EACH_BARE_FUNCTION = 0.65  # `average price` is a row's name before it is a function of `price`.

ReadingsByStop = dict[int, list[Reading]]


class _Chain(NamedTuple):
    """Operands with the operators between them, before precedence is applied."""

    operands: list[Reading]
    operators: list[str]

    def reading(self) -> Reading:
        formula = by_precedence([operand.formula for operand in self.operands], self.operators)
        return Reading(score=_score(self.operands), formula=formula, names=_names(self.operands))


def check_operand_count(count: int) -> None:
    if count > MAX_OPERANDS:
        raise DescriptionError(f"The description has more than {MAX_OPERANDS} operands. Use `sum of`.")


def _score(readings: Sequence[Reading]) -> float:
    return sum(reading.score for reading in readings)


def _names(readings: Sequence[Reading]) -> tuple[Name, ...]:
    return tuple(name for reading in readings for name in reading.names)


def _best_two(readings: list[Reading]) -> list[Reading]:
    return sorted(readings, key=lambda reading: -reading.score)[:2]


def _negated(reading: Reading) -> Reading:
    formula = reading.formula
    if isinstance(formula, str) and not reading.names:
        number = f"-{CONSTANTS.get(formula, formula)}".removeprefix("--")
        return reading._replace(formula=constant(number))
    return reading._replace(formula=Node("negate", formula, "const_m1"))


def _applied(function: str, arguments: Sequence[Reading]) -> Formula | None:
    """Return the formula of a function such as `average`, or None if it cannot take these arguments."""
    parts = [argument.formula for argument in arguments]
    if parts == ["@0"] and function in ("sum", "average", "max", "min"):
        return Node(f"table_{function}", "@0", "none")
    if function == "average" and _names(arguments):
        return mean_of(terms(parts[0]) if len(parts) == 1 else parts)
    if function == "sum":
        return chained("add", parts)
    if function == "multiply" and len(parts) > 1:
        return chained(function, parts)
    if function in RANKS and len(parts) == 2:
        return chained(function, parts)
    return None


class Parser:
    """Finds every reading of a description, and remembers those that start at each token."""

    def __init__(self, tokens: Tokens, axes: Axes, exact: bool) -> None:
        self.tokens = tokens
        self.exact = exact
        self.furthest = 0  # The last token that any reading reached, for an error message.
        self._operands = OperandReader(tokens, axes, exact)
        self._atoms: dict[int, ReadingsByStop] = {}
        self._expressions: dict[int, ReadingsByStop] = {}

    def readings(self) -> list[Reading]:
        """Return the best two readings of the whole description, or fewer if there are not two."""
        return self._expression(start=0, depth=0).get(len(self.tokens), [])

    def _expression(self, start: int, depth: int) -> ReadingsByStop:
        """Return the best readings of operands with operators between them, by where they stop."""
        if start in self._expressions:
            return self._expressions[start]
        waiting = {start: [_Chain(operands=[], operators=[])]}  # By the token at which their next operand starts.
        ended: ReadingsByStop = {}
        while waiting:
            at = min(waiting)
            chains = sorted(waiting.pop(at), key=lambda chain: -_score(chain.operands))[:2]
            for stop, atoms in self._atom(at, depth).items():
                self.furthest = max(self.furthest, stop)
                grown = [_Chain([*chain.operands, atom], chain.operators) for chain in chains for atom in atoms]
                check_operand_count(len(grown[0].operands))
                if self.tokens.at(stop) in ("", ",", ";", *CLOSES.values()):
                    ended.setdefault(stop, []).extend(chain.reading() for chain in grown)
                for after, op in self.tokens.phrases(stop, OPERATORS):
                    continued = [_Chain(chain.operands, [*chain.operators, op]) for chain in grown]
                    waiting.setdefault(after, []).extend(continued)
        self._expressions[start] = {stop: _best_two(readings) for stop, readings in ended.items()}
        return self._expressions[start]

    def _atom(self, start: int, depth: int) -> ReadingsByStop:
        """Return the best readings of one operand that starts here, by where they stop."""
        if depth > MAX_NESTING:
            raise DescriptionError(f"The description is nested more than {MAX_NESTING} deep. Simplify it.")
        if start not in self._atoms:
            self.furthest = max(self.furthest, start)
            found = [
                *self._operands.readings(start),
                *self._functions(start, depth + 1),
                *self._bracketed(start, depth + 1),
                *self._negations(start, depth + 1),
            ]
            by_stop: ReadingsByStop = {}
            for stop, reading in found:
                by_stop.setdefault(stop, []).append(reading)
            self._atoms[start] = {stop: _best_two(readings) for stop, readings in by_stop.items()}
        return self._atoms[start]

    def _bracketed(self, start: int, depth: int) -> Iterator[tuple[int, Reading]]:
        closes = CLOSES.get(self.tokens.at(start))
        if closes is None:
            return
        for stop, readings in self._expression(start + 1, depth).items():
            if self.tokens.at(stop) == closes:
                for reading in readings:
                    yield stop + 1, reading

    def _negations(self, start: int, depth: int) -> Iterator[tuple[int, Reading]]:
        if self.tokens.at(start) not in ("-", "\u2212"):
            return
        for stop, readings in self._atom(start + 1, depth).items():
            for reading in readings:
                yield stop, _negated(reading)

    def _functions(self, start: int, depth: int) -> Iterator[tuple[int, Reading]]:
        """Yield the readings of phrases such as `the sum of a and b` and `max(a)`, with where each stops."""
        if self.tokens.at(start) == "the":
            start += 1
        for at, function in self.tokens.phrases(start, FUNCTIONS):
            argument_lists = self._argument_lists(at, depth)
            is_bare = self.tokens.at(at - 1) not in ("of", "between") and self.tokens.at(at) not in CLOSES
            if is_bare and self.exact:
                continue
            own_score = math.log(EACH_BARE_FUNCTION if is_bare else EACH_FUNCTION)
            for stop, arguments in argument_lists:
                formula = _applied(function, arguments)
                if formula is not None:
                    yield stop, Reading(score=_score(arguments) + own_score, formula=formula, names=_names(arguments))

    def _argument_lists(self, start: int, depth: int) -> list[tuple[int, list[Reading]]]:
        """Return the readings of a function's arguments, without brackets round them and with."""
        found = list(self._lists(start, depth, in_brackets=False))
        if closes := CLOSES.get(self.tokens.at(start)):
            for stop, items in self._lists(start + 1, depth, in_brackets=True):
                if self.tokens.at(stop) == closes:
                    found.append((stop + 1, items))
        return found

    def _lists(self, start: int, depth: int, in_brackets: bool) -> Iterator[tuple[int, list[Reading]]]:
        """Yield the readings of lists such as `a, b and c`. Inside brackets each item may be an expression."""
        read_item = self._expression if in_brackets else self._atom
        waiting: dict[int, list[Reading]] = {start: []}  # The best list so far, by where its next item starts.
        while waiting:
            at = min(waiting)
            before = waiting.pop(at)
            for stop, readings in read_item(at, depth).items():
                items = [*before, readings[0]]
                yield stop, items
                for join in JOINS:
                    after = stop + len(join)
                    if tuple(self.tokens.all[stop:after]) == join:
                        waiting[after] = max(items, waiting.get(after, items), key=_score)
