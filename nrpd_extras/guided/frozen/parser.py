"""Reading a description from its text and the table alone. Nothing in it is ever evaluated as code.

Row names may hold signs, digits and brackets, so the text cannot be split before the table is consulted. We find every
way to read it, score each by how well its names fit the headers, and keep the best two.
"""

import math
import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from nrpd_extras.guided.frozen.axes import Axes, axes_of
from nrpd_extras.guided.frozen.names import BUT_FOR_FILLERS, FOUND, best, folded, listed
from nrpd_extras.guided.frozen.notation import (
    CLOSES,
    FUNCTIONS,
    JOINS,
    OPERATORS,
    RANKS,
    TOKEN,
    by_precedence,
    in_language,
)
from nrpd_extras.guided.frozen.sketch import Sketch, Slot
from nrpd_extras.interface import Proposer
from nrpd_utils.core.errors import DescriptionError
from nrpd_utils.core.formulas import Formula, Node, chained, constant, mean_of, renumbered, replaced, terms
from nrpd_utils.core.numbers import is_number, is_year
from nrpd_utils.core.program import CONSTANTS
from nrpd_utils.core.table import Table

MAX_LENGTH, MAX_NESTING, MAX_OPERANDS = 4000, 32, 100
MAX_NAME_TOKENS = 80
UNKNOWN = 1e-3  # The fit of a name that fits nothing. It is parsed all the same, so that we can say which it is.
EACH_OPERAND = 0.98  # Where `a - b` is a row and so are `a` and `b`, the one long name is the likelier.
EACH_NUMBER = 0.9  # And `6/14` is a row before it is a fraction.
RIVAL = 0.07  # Two readings whose scores are this close are equally good.

_WORDLIKE = re.compile(r"[\w%&'.:]+")


class Named(NamedTuple):
    """A name as a row and as a column. Either is None if it fits nothing that way."""

    as_row: Slot | None
    as_column: Slot | None
    text: str


class Reading(NamedTuple):
    """A formula in which every name is `@0`, with the names in order."""

    score: float
    formula: Formula
    names: tuple[Named, ...] = ()


def _quality(slot: Slot | None) -> float:
    return max(slot.rows.values()) * max(slot.columns.values(), default=0 if slot.pin else 1) if slot else 0


def _slot(axes: Axes, name: str, pin: str, guess: bool) -> Slot | None:
    rows, columns = axes.rows.find(name, guess), axes.columns.find(pin, guess) if pin else {}
    return Slot(name, rows, pin, columns) if rows else None


class _Parser:
    """With `exact`, it takes only names that are spelt as their headers are, which is several times quicker."""

    def __init__(self, text: str, axes: Axes, exact: bool) -> None:
        self.text, self.axes, self.exact = text, axes, exact
        self.spans = [match.span() for match in TOKEN.finditer(text)]
        self.tokens = [folded(text[start:stop]) for start, stop in self.spans]
        self.furthest = 0
        self._atoms: dict[int, dict[int, list[Reading]]] = {}
        self._expressions: dict[int, dict[int, list[Reading]]] = {}

    def _phrase(self, at: int, phrases: dict[tuple[str, ...], str]) -> Iterator[tuple[int, str]]:
        for stop in range(at + 1, min(at + 5, len(self.tokens)) + 1):
            if op := phrases.get(tuple(self.tokens[at:stop])):
                yield stop, op

    def _token(self, at: int) -> str:
        return self.tokens[at] if at < len(self.tokens) else ""

    def _between(self, start: int, stop: int) -> str:
        return self.text[self.spans[start][0] : self.spans[stop - 1][1]]

    def _may_end(self, at: int) -> bool:
        token = self._token(at)
        return token in ("", *CLOSES, *CLOSES.values()) or (token,) in JOINS or any(self._phrase(at, OPERATORS))

    def _signs(self, start: int, stop: int) -> list[str]:
        """The signs and brackets in a stretch, but for the hyphens and slashes inside words."""

        def joins_words(at: int) -> bool:
            touches = start < at < stop - 1 and self.spans[at - 1][1] + 1 == self.spans[at + 1][0]
            return touches and self.tokens[at] in "-/"

        brackets = (*CLOSES, *CLOSES.values())
        signs = (at for at in range(start, stop) if self.tokens[at] in brackets or any(self._phrase(at, OPERATORS)))
        return [self.tokens[at] for at in signs if not joins_words(at)]

    def _named(self, name: str, pin: str = "", guess: bool = False) -> tuple[float, Named]:
        slots = [_slot(axes, name, pin, guess) for axes in (self.axes, self.axes.flipped)]
        return max(map(_quality, slots)), Named(slots[0], slots[1], f"{name}[{pin}]" if pin else name)

    def _name(self, start: int, stop: int) -> tuple[float, Named]:
        """The fit of a stretch as one name, or as a name beside its column: `rent in 2023`, `actual rent`."""
        text, signs = self._between(start, stop).strip('"\u201c\u201d'), self._signs(start, stop)
        quality, named = self._named(text)
        if signs:  # They must be the header's own, or `rent - rent` could be a misspelling of something.
            in_words = all(sign.isalpha() for sign in signs)
            quality, named = self._named(text, guess=True) if in_words and quality < FOUND else (quality, named)
            sides = ((self.axes.rows, named.as_row), (self.axes.columns, named.as_column))
            headers = [folded(axis.headers[place]) for axis, slot in sides if slot for place in best(slot.rows)[:20]]
            own = any(all(header.count(sign) >= signs.count(sign) for sign in signs) for header in headers)
            if in_words and quality < FOUND:
                return (0.2 * quality, named) if own else (UNKNOWN**3, Named(None, None, text))
            return quality * (own or (in_words and quality > BUT_FOR_FILLERS)), named
        if quality >= FOUND:
            return quality, named
        halves = [(self._between(start, at), self._between(at, stop)) for at in range(start + 1, min(stop, start + 12))]
        halves = [(a, re.sub(r"^(?:in|for|of|at|during) ", "", b)) for a, b in halves]
        splits = [self._named(*pair) for a, b in halves for pair in ((a, b), (b, a))]
        quality, named = max(splits, key=lambda split: split[0], default=(0, named))
        if quality >= FOUND:
            return 0.8 * quality, named
        quality, named = self._named(text, guess=True)
        # A guess that swallows a hyphen is worse than two good names round a minus, and better than two poor ones.
        return max(quality, UNKNOWN) * 0.6 ** len(re.findall(r"[-/,]|\band\b", text)), named

    def _names(self, start: int) -> Iterator[tuple[int, Reading]]:
        crossed = 0
        for stop in range(start + 1, min(start + MAX_NAME_TOKENS, len(self.tokens)) + 1):
            if not self._may_end(stop):
                continue
            text, crossed = self._between(start, stop), crossed + 1
            exact = self.axes.rows.names.exactly(text) or self.axes.columns.names.exactly(text)
            if not exact and (crossed > 7 or not any(map(_WORDLIKE.search, self.tokens[start:stop]))):
                continue
            if is_number(text) and not self._is_header(text):
                number = text.replace(",", "")
                yield stop, Reading(math.log(EACH_NUMBER), constant(number))
                continue
            if self.exact and not exact:
                continue
            quality, named = self._named(text) if exact else self._name(start, stop)
            if not quality:
                continue
            yield stop, Reading(math.log(quality * EACH_OPERAND), "@0", (named,))
            if not self.exact and (close := CLOSES.get(self._token(stop))) and close in self.tokens[stop + 2 :]:
                end = self._closing(stop)
                pinned, named = self._named(named.text, self._between(stop + 1, end).strip('"'))
                yield end + 1, Reading(math.log(max(pinned, UNKNOWN * quality) * 0.9), "@0", (named,))

    def _closing(self, candidates: int) -> int:
        depth, (opens, closes) = 0, (self.tokens[candidates], CLOSES[self.tokens[candidates]])
        for at in range(candidates + 2, len(self.tokens)):
            depth += (self.tokens[at] == opens) - (self.tokens[at] == closes)
            if depth < 0:
                return at
        return self.tokens.index(closes, candidates + 2)

    def _is_header(self, number: str) -> bool:
        """Whether a number means a row or column. A year does, in a table of years: the table may lack that one."""
        axes = (self.axes.rows, self.axes.columns)
        if is_year(number) and any(len(axis.periods) > 1 and self._near(int(number), axis.periods) for axis in axes):
            return True
        return bool(self.axes.rows.names.exactly(number)) and (constant(number) == number or self._only_numbers)

    @staticmethod
    def _near(year: int, periods: dict) -> bool:
        return any(abs(period.year - year) <= 5 for period in periods.values())

    @property
    def _only_numbers(self) -> bool:
        return not any(token.isalpha() for token in self.tokens)

    def _arguments(self, start: int, depth: int, inner: bool) -> Iterator[tuple[int, list[Reading]]]:
        """Yield the readings of lists such as `a, b and c`. Inside brackets each item may be an expression."""
        lists: dict[int, list[Reading]] = {start: []}
        while lists:
            before = lists.pop(at := min(lists))
            for stop, (reading, *_) in (self.expression if inner else self.atom)(at, depth).items():
                yield stop, [*before, reading]
                for join in (join for join in JOINS if tuple(self.tokens[stop : stop + len(join)]) == join):
                    rivals = filter(None, ([*before, reading], lists.get(stop + len(join))))
                    lists[stop + len(join)] = max(rivals, key=lambda items: sum(item.score for item in items))

    def _functions(self, start: int, depth: int) -> Iterator[tuple[int, Reading]]:
        for at, op in self._phrase(start + (self._token(start) == "the"), FUNCTIONS):
            lists = list(self._arguments(at, depth, False))
            if close := CLOSES.get(self._token(at)):
                inside = self._arguments(at + 1, depth, True)
                lists += [(stop + 1, items) for stop, items in inside if self._token(stop) == close]
            for stop, items in lists:
                parts, names = [item.formula for item in items], tuple(name for item in items for name in item.names)
                if parts == ["@0"] and op in ("sum", "average", "max", "min"):
                    formula: Formula = Node(f"table_{op}", "@0", "none")
                elif op == "average" and names:
                    formula = mean_of(terms(parts[0]) if len(parts) == 1 else parts)
                elif op == "sum" or (op == "multiply" and len(parts) > 1) or (op in RANKS and len(parts) == 2):
                    formula = chained("add" if op == "sum" else op, parts)
                else:
                    continue
                # `average price` is a row's name before it is a function of `price`.
                bare = self._token(at - 1) not in ("of", "between") and self._token(at) not in CLOSES
                if bare and self.exact:
                    continue
                yield (
                    stop,
                    Reading(sum(item.score for item in items) + math.log(0.65 if bare else 0.95), formula, names),
                )

    def atom(self, start: int, depth: int) -> dict[int, list[Reading]]:
        """The best readings of one operand that starts here, by where they stop."""
        if depth > MAX_NESTING:
            raise DescriptionError(f"The description is nested more than {MAX_NESTING} deep. Simplify it.")
        if start not in self._atoms:
            self.furthest, token = max(self.furthest, start), self._token(start)
            found = [*self._names(start), *self._functions(start, depth + 1)]
            if close := CLOSES.get(token):
                inner = self.expression(start + 1, depth + 1).items()
                found += [(stop + 1, r) for stop, readings in inner for r in readings if self._token(stop) == close]
            if token in ("-", "\u2212"):
                inner = self.atom(start + 1, depth + 1).items()
                found += [(stop, _negated(reading)) for stop, readings in inner for reading in readings]
            self._atoms[start] = {}
            for stop, reading in found:
                self._atoms[start][stop] = _best_two([*self._atoms[start].get(stop, []), reading])
        return self._atoms[start]

    def expression(self, start: int, depth: int) -> dict[int, list[Reading]]:
        """Return the best readings of operands with operators between them, by where they stop."""
        if start in self._expressions:
            return self._expressions[start]
        waiting: dict[int, list[tuple[list[Reading], list[str]]]] = {start: [([], [])]}
        ended: dict[int, list[tuple[list[Reading], list[str]]]] = {}
        while waiting:
            so_far = sorted(waiting.pop(at := min(waiting)), key=lambda pair: -sum(r.score for r in pair[0]))[:2]
            for stop, readings in self.atom(at, depth).items():
                self.furthest = max(self.furthest, stop)
                grown = [([*before, reading], ops) for before, ops in so_far for reading in readings]
                if len(grown[0][0]) > MAX_OPERANDS:
                    raise DescriptionError(f"The description has more than {MAX_OPERANDS} operands. Use `sum of`.")
                if self._token(stop) in ("", ",", ";", *CLOSES.values()):
                    ended.setdefault(stop, []).extend(grown)
                for after, op in self._phrase(stop, OPERATORS):
                    waiting.setdefault(after, []).extend((parts, [*ops, op]) for parts, ops in grown)
        self._expressions[start] = {
            stop: _best_two([_joined(*pair) for pair in pairs]) for stop, pairs in ended.items()
        }
        return self._expressions[start]


def _negated(reading: Reading) -> Reading:
    if isinstance(formula := reading.formula, str) and not reading.names:
        number = f"-{CONSTANTS.get(formula, formula)}".removeprefix("--")
        return reading._replace(formula=constant(number))
    return reading._replace(formula=Node("negate", formula, "const_m1"))


def _joined(parts: list[Reading], ops: list[str]) -> Reading:
    formula = by_precedence([part.formula for part in parts], ops)
    return Reading(sum(part.score for part in parts), formula, tuple(name for part in parts for name in part.names))


def _best_two(readings: list[Reading]) -> list[Reading]:
    return sorted(readings, key=lambda reading: -reading.score)[:2]


def _doubt(named: Named, slot: Slot | None, axes: Axes) -> str:
    name = slot.name if slot else named.text.partition("[")[0]
    if slot and max(slot.rows.values()) >= FOUND:
        if slot.pin and max(slot.columns.values(), default=0) < FOUND:
            return f"{named.text!r} pins a cell that the table lacks. It has {listed(axes.columns.headers.values())}."
        return ""
    if max(_quality(named.as_row), _quality(named.as_column)) >= FOUND:
        return f"The description names both rows and columns, such as {name!r}. Name one kind, or pin cells: a[b]."
    return f"The table has no row or column named {name!r}. The nearest are {listed(axes.rows.names.nearest(name))}."


def parse_description(text: str, table: Table) -> Sketch:
    """The best reading of a description. Unknown names and rival readings are noted in its `doubts`."""
    if len(text) > MAX_LENGTH:
        raise DescriptionError(f"The description has {len(text):,} characters, and the limit is {MAX_LENGTH:,}.")
    text, axes = " ".join(text.split()).removeprefix("="), axes_of(table)
    for exact in (True, False):
        parser = _Parser(text, axes, exact)
        if (readings := parser.expression(0, 0).get(len(parser.tokens))) and readings[0].names:
            break
    if not readings:
        rest = text[parser.spans[parser.furthest][0] :] if parser.furthest < len(parser.spans) else ""
        raise DescriptionError(
            f"Cannot read the description {f'from {rest[:40]!r} on' if rest else 'to its end'}: an operand, a sign or "
            "a bracket is missing. A description looks like (rent - rent) / rent."
        )
    reading, doubts = readings[0], []
    if not reading.names:
        raise DescriptionError("The description names no row or column of the table.")
    if len(reading.names) > MAX_OPERANDS:
        raise DescriptionError(f"The description has more than {MAX_OPERANDS} operands. Use `sum of`.")
    sides = [named.as_row for named in reading.names], [named.as_column for named in reading.names]
    fits = [sum(math.log(max(_quality(slot), UNKNOWN)) for slot in side) for side in sides]
    flipped = fits[1] > fits[0] + 1e-9
    axes, slots = axes.flipped if flipped else axes, sides[flipped]
    doubts += [_doubt(named, slot, axes) for named, slot in zip(reading.names, slots, strict=True)]
    if readings[1:] and readings[0].score - readings[1].score < RIVAL:
        one, other = (listed(named.text for named in reading.names) for reading in readings)
        if one != other:
            doubts.append(f"The description can be split into {one} or into {other}. Put names in double quotes.")

    numbers = count()
    formula, order = renumbered(in_language(replaced(reading.formula, lambda _: f"@{next(numbers)}")))
    filled = [slot or Slot(named.text) for named, slot in zip(reading.names, slots, strict=True)]
    return Sketch(formula, tuple(filled[k] for k in order), axes, tuple(filter(None, dict.fromkeys(doubts))))


def proposed_sketches(question: str, table: Table, proposer: Proposer) -> list[tuple[Sketch, float]]:
    """The proposals that parse, and that name only what the table has."""
    sketches = []
    for description, chance in proposer(question, table).items():
        try:
            sketch = parse_description(description, table)
        except DescriptionError:
            continue
        if all(slot.rows for slot in sketch.slots):
            sketches.append((sketch, chance))
    return sketches
