"""Parsing a description into a formula over selections of the table. Nothing in a description is ever run as code."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from rapidfuzz import fuzz, process

from nrpd_extras.rule.calculation import AGGREGATES
from nrpd_extras.rule.formula import OF_TERMS, Formula
from nrpd_extras.rule.lookup import NameMatch, exact_header, look_up
from nrpd_extras.rule.selection import Lines, Selection, Selector
from nrpd_extras.rule.tokens import CLOSING_BRACKET, Tokens, exact_name_stops, loose_name_stop
from nrpd_utils.core.errors import DescriptionError
from nrpd_utils.core.numbers import is_number, is_year
from nrpd_utils.tables.facts import Facts
from nrpd_utils.tables.names import PARTIAL
from nrpd_utils.tables.periods import merged
from nrpd_utils.tables.words import listed, stems

MAX_LENGTH = 4000
MAX_NESTING = 32
MAX_OPERANDS = 100
NOWHERE = Selection(rows=frozenset(), columns=frozenset())  # That of a name which only the text round the table has.
_PRECEDENCE = {"greater": 0, "smaller": 0, "add": 1, "subtract": 1, "multiply": 2, "divide": 2, "exp": 3}
_USUAL_CONSTANTS = ("1", "2", "3", "4", "5", "100", "1000")
_NEGATED = "-( )"  # The text of the formula for `-a`, until brackets close round it. No name has it.


def parse(
    text: str,
    selector: Selector,
    terms: Mapping[str, str] | None = None,
    is_in_text: Callable[[str], bool] | None = None,
) -> Formula:
    """Return a description's formula, or raise a DescriptionError.

    `terms` are given when the description defines a built-in term. It may then use them, and its names must fit in
    full: its `revenue` is not `Other revenue`. A name that the table lacks selects `NOWHERE` if it `is_in_text`.
    """
    if len(text) > MAX_LENGTH:
        raise DescriptionError(f"The description has {len(text):,} characters, and the limit is {MAX_LENGTH:,}.")
    tokens = Tokens(" ".join(text.split()).removeprefix("="))
    parser = _Parser(tokens, selector, terms or {}, is_in_text)
    formula = parser.expression(depth=0)
    if parser.position < len(tokens):
        raise parser.syntax_error()
    if not formula.names():
        raise DescriptionError("The description names no row or column of the table.")
    return formula


@dataclass
class _Parser:
    """A recursive descent parser. Each method that returns a formula moves `position` past its tokens."""

    tokens: Tokens
    selector: Selector
    terms: Mapping[str, str]
    is_in_text: Callable[[str], bool] | None
    position: int = 0
    name_count: int = 0

    @property
    def facts(self) -> Facts:
        return self.selector.facts

    @property
    def token(self) -> str:
        return self.tokens.at(self.position)

    def syntax_error(self) -> DescriptionError:
        where = "to its end"
        if self.position < len(self.tokens):
            where = f"from {self.tokens.text_from(self.position)[:40]!r} on"
        return DescriptionError(f"Cannot read the description {where}: an operand, a sign or a bracket is missing.")

    def _skip(self, *expected: str) -> bool:
        """Return whether these tokens come next, and move past them if they do."""
        stop = self.position + len(expected)
        if tuple(self.tokens.words[self.position : stop]) != expected:
            return False
        self.position = stop
        return True

    def expression(self, depth: int, least_precedence: int = 0) -> Formula:
        """Return the formula of the operands ahead, as far as their operators have at least this precedence."""
        left = self._operand(depth)
        while operator := self.tokens.operator_at(self.position):
            precedence = _PRECEDENCE[operator.op]
            if precedence < least_precedence:
                break
            if operator.op == "exp" and left.text == _NEGATED:
                raise DescriptionError("A minus before a power can be read two ways. Write -(a ^ b), or (0 - a) ^ b.")
            self.position = operator.stop
            # Powers group from the right, and everything else from the left.
            right = self.expression(depth + 1, precedence if operator.op == "exp" else precedence + 1)
            if operator.op == "smaller":
                left = Formula("greater", parts=(right, left))
            else:
                left = Formula(operator.op, parts=(left, right))
        return left

    def _operand(self, depth: int) -> Formula:
        """Return the next operand. A header comes first, since it may start with a bracket, a minus or a number."""
        if depth > MAX_NESTING:
            raise DescriptionError(f"The description is nested more than {MAX_NESTING} deep. Simplify it.")
        if header := self._header():
            return header
        if self.token in CLOSING_BRACKET:
            return self._bracketed(depth)
        if self.token in ("-", "\u2212"):
            return self._negation(depth)
        return self._number() or self._function(depth) or self._loose_name()

    def _header(self) -> Formula | None:
        """Return the longest name ahead that is a header to the letter, if there is one."""
        stops = exact_name_stops(self.tokens, self.position, self.facts)
        if not stops:
            return None
        text = self.tokens.between(self.position, stops[-1])
        if self._is_constant(text):
            return None
        if self._is_also_calculation(first_stop=stops[0], last_stop=stops[-1]):
            self.selector.doubt(
                f"{text!r} is a name and also a calculation. Put names in double quotes.", DescriptionError
            )
        return self._name(stops[-1])

    def _is_also_calculation(self, first_stop: int, last_stop: int) -> bool:
        """Return whether a header such as `oil - gas` is also two headers with an operator between them."""
        operator = self.tokens.operator_at(first_stop)
        if not operator or operator.stop >= last_stop:
            return False
        second = self.tokens.between(operator.stop, last_stop)
        return self.tokens.follows_space(first_stop) and exact_header(second, self.facts) is not None

    def _is_constant(self, text: str) -> bool:
        """Return whether a text is meant as a number. A year near the table's is a name, and so is a row's header."""
        if not is_number(text):
            return False
        if is_year(text) and any(abs(period.year - int(text)) <= 5 for period in self.facts.periods):
            return False
        header = exact_header(text, self.facts)
        if header is None or header.rows is None:
            return True
        has_words = any(map(str.isalpha, self.tokens.words))
        return has_words and text in _USUAL_CONSTANTS

    def _bracketed(self, depth: int) -> Formula:
        closing = CLOSING_BRACKET[self.token]
        self.position += 1
        inner = self.expression(depth + 1)
        if not self._skip(closing):
            raise self.syntax_error()
        return replace(inner, text="") if inner.text == _NEGATED else inner

    def _negation(self, depth: int) -> Formula:
        self.position += 1
        inner = self._operand(depth + 1)
        if inner.op == "number":
            return Formula("number", text=f"-{inner.text}".removeprefix("--"))
        return Formula("multiply", parts=(inner, Formula("number", text="-1")), text=_NEGATED)

    def _number(self) -> Formula | None:
        """Return the number ahead, unless it is a name or starts one."""
        token = self.token
        if not self._is_constant(token) or self.position + 1 not in self.tokens.possible_stops(self.position):
            return None
        self.position += 1
        return Formula("number", text=token.replace(",", ""))

    def _function(self, depth: int) -> Formula | None:
        """Return the call ahead, such as `max(rent)` or `the ratio of rent to wages`, if there is one."""
        start = self.position + 1 if self.token == "the" else self.position
        function = self.tokens.function_at(start)
        if not function or function.stop >= len(self.tokens):
            return None
        closing = CLOSING_BRACKET.get(self.tokens.at(function.stop))
        is_plainly_call = closing or self.tokens.at(function.stop - 1) in ("of", "between")
        if not is_plainly_call and self._starts_with_label():
            return None
        self.position = function.stop
        return self._call(function.op, self._arguments(function.op, closing, depth))

    def _starts_with_label(self) -> bool:
        """Return whether a label starts here. `average price` is a row's name before it is a function of `price`."""
        stops = self.tokens.possible_stops(self.position)
        if not stops:
            return False
        found = look_up(self.tokens.between(self.position, stops[0]), self.facts)
        if not found or not found.selection.mentions:
            return False
        return found.selection.mentions[0].start <= len("the ")

    def _arguments(self, op: str, closing: str | None, depth: int) -> list[Formula]:
        """Return a function's arguments: whole expressions if they are in brackets, and otherwise single operands."""
        read: Callable[[int], Formula] = self._operand
        if closing:
            self.position += 1
            read = self.expression
        arguments = [read(depth + 1)]
        while self._skip_separator(op):
            arguments.append(read(depth + 1))
        if closing and not self._skip(closing):
            raise self.syntax_error()
        return arguments

    def _skip_separator(self, op: str) -> bool:
        """Return whether another argument follows, and move to it if one does."""
        if self._skip(",", "and") or self._skip(",") or self._skip("and") or self._skip(";"):
            return True
        return op == "divide" and self._skip("to")

    def _call(self, op: str, arguments: list[Formula]) -> Formula:
        """Return a function's formula, or raise an error if it cannot take these arguments."""
        first = arguments[0]
        if len(arguments) == 1 and first.op == "add":
            if op == "average":
                return Formula(op, parts=tuple(first.terms()), text=OF_TERMS)
            if op == "sum" and not (first.fits_each_line and any(term.parts for term in first.terms())):
                return first  # `sum(a + b)` is `a + b`.
        if op in AGGREGATES:
            is_valid = len(arguments) > 1 or first.fits_each_line
        elif op == "abs":
            is_valid = len(arguments) == 1
        else:
            is_valid = op in _PRECEDENCE and len(arguments) == 2
        if is_valid:
            return Formula(op, parts=tuple(arguments))
        if op in AGGREGATES:
            raise DescriptionError(
                f"What follows {op} cannot be calculated in each row or column alone. Use a formula."
            )
        raise self.syntax_error()

    def _loose_name(self) -> Formula:
        stop = loose_name_stop(self.tokens, self.position, self.facts)
        if stop is None:
            raise self.syntax_error()
        return self._name(stop)

    def _name(self, stop: int) -> Formula:
        """Return the name that runs up to `stop` with the pins after it, or the formula of a term of that name."""
        self.name_count += 1
        if self.name_count > MAX_OPERANDS:
            raise DescriptionError(f"The description has more than {MAX_OPERANDS} operands. Use `sum of`.")
        text = self.tokens.between(self.position, stop)
        self.position = stop
        if self._is_term(text):
            other_terms = {term: meaning for term, meaning in self.terms.items() if term != text}
            return parse(self.terms[text], self.selector, other_terms)
        name = Formula("name", text=text, selection=self._selection(text))
        while self._is_at_pin():
            name = self._with_pin(name)
        return name

    def _is_term(self, text: str) -> bool:
        """Return whether a name is a term that the table has no row or column for."""
        if text not in self.terms:
            return False
        found = look_up(text, self.facts)
        return found is None or found.fit <= PARTIAL

    def _is_at_pin(self) -> bool:
        closing = CLOSING_BRACKET.get(self.token)
        return closing is not None and closing in self.tokens.words[self.position + 2 :]

    def _with_pin(self, name: Formula) -> Formula:
        """Return a name narrowed by the pin ahead, such as the `[2023]` of `rent[2023]`."""
        end = self.tokens.closing_bracket_of(self.position)
        pin = self.tokens.between(self.position + 1, end)
        self.position = end + 1
        text = f"{name.text}[{pin}]"
        if found := look_up(pin.strip('"'), self.facts):
            return replace(name, text=text, selection=_intersection(name.selection, found.selection))
        self.selector.doubt(
            f"{text} pins a cell that the table lacks. It has {listed(self.facts.table.columns)}.", DescriptionError
        )
        return replace(name, text=text)

    def _selection(self, text: str) -> Selection:
        """Return the facts that a name selects."""
        name = text.strip('"\u201c\u201d')
        found = look_up(name, self.facts)
        if found and self._fits_well_enough(found, is_quoted=name != text):
            self.selector.said |= frozenset(stems(name))
            return found.selection
        if self.is_in_text and self.is_in_text(name):
            return NOWHERE
        return self._nearest_row(name)

    def _fits_well_enough(self, found: NameMatch, is_quoted: bool) -> bool:
        """Return whether a match will do. A name in quotes or in a term's definition must give a label in full."""
        if is_quoted and any(mention.is_loose for mention in found.selection.mentions):
            return False
        if is_quoted or self.terms:
            return found.fit > PARTIAL
        return True

    def _nearest_row(self, name: str) -> Selection:
        """Refuse a name that the table lacks. When guessing, return the row whose header is spelt most like it."""
        headers = {row: self.facts.table.rows[row][0] for row in self.facts.rows[:5000]}
        nearest = process.extract(name, headers, scorer=_likeness, processor=str.lower, limit=3)
        if self.terms:
            cause = f"The table has no {name!r}."
        else:
            shown = listed(header for header, _, _ in nearest)
            cause = f"The table has no row or column named {name!r}. The nearest are {shown}."
        self.selector.doubt(cause, DescriptionError)
        return Selection(rows=frozenset(row for _, _, row in nearest[:1]))


def _likeness(name: str, header: str, **_: object) -> float:
    return fuzz.token_set_ratio(name, header) + fuzz.ratio(name, header)


def _intersection(a: Selection, b: Selection) -> Selection:
    """Return the selection of the facts that are in both."""
    return Selection(
        mentions=(*a.mentions, *b.mentions),
        period=merged((a.period, b.period)),
        rows=_shared_lines(a.rows, b.rows),
        columns=_shared_lines(a.columns, b.columns),
        is_total=a.is_total or b.is_total,
    )


def _shared_lines(a: Lines, b: Lines) -> Lines:
    if a and b:
        return a & b
    return a or b
