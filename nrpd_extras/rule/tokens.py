"""A description's tokens, and where a name among them stops.

Names may hold signs and brackets, as `long-term debt` and `gain / (loss)` do, so only the table can tell where one
stops. Positions count tokens, and a `stop` is the position after the last.
"""

import re
from collections import Counter
from typing import NamedTuple

from nrpd_extras.rule.lookup import exact_header, look_up
from nrpd_extras.rule.phrase import LISTS
from nrpd_extras.rule.selection import Selection
from nrpd_utils.tables.facts import Facts
from nrpd_utils.tables.names import PARTIAL
from nrpd_utils.tables.words import stems

MAX_NAME_TOKENS = 80
CLOSING_BRACKET = {"[": "]", "(": ")", "{": "}"}
_BRACKETS = (*CLOSING_BRACKET, *CLOSING_BRACKET.values())
_JOINING_WORDS = ("and", "to", ",")
_MAX_PHRASE_TOKENS = 5
_TOKEN = re.compile(r"\"[^\"]+\"|\u201c[^\u201d]+\u201d|(?:\d[\d,]*\d|\d)(?:\.\d+)?%?(?!\w)|\.\d+|\w+|\*\*|\S")


def _phrases(list_name: str) -> dict[tuple[str, ...], str]:
    """Return the operation that each phrase of a list in words.toml stands for, by the phrase's tokens."""
    return {tuple(phrase.split()): op for op, phrases in LISTS[list_name].items() for phrase in phrases.split("|")}


_OPERATORS = _phrases("operators")
_FUNCTIONS = _phrases("functions")


class Phrase(NamedTuple):
    """Tokens that stand for an operation, such as `/`, `divided by` or `sum of`."""

    op: str
    stop: int


class Tokens:
    """The tokens of one description, in lower case. Any position past the last holds an empty token."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._matches = list(_TOKEN.finditer(text))
        self.words = [match[0].lower() for match in self._matches]

    def __len__(self) -> int:
        return len(self.words)

    def at(self, position: int) -> str:
        return self.words[position] if position < len(self.words) else ""

    def between(self, start: int, stop: int) -> str:
        """Return the text of a run of tokens, as it was typed."""
        return self.text[self._matches[start].start() : self._matches[stop - 1].end()]

    def text_from(self, start: int) -> str:
        """Return the text from a token to the end, as it was typed."""
        return self.text[self._matches[start].start() :]

    def follows_space(self, position: int) -> bool:
        return self.text[self._matches[position - 1].end()] == " "

    def is_inside_word(self, position: int) -> bool:
        """Return whether a sign touches the tokens on both sides, as the hyphen of `long-term` does."""
        if position == 0 or position >= len(self) - 1:
            return False
        return self._matches[position - 1].end() + 1 == self._matches[position + 1].start()

    def operator_at(self, start: int) -> Phrase | None:
        """Return the longest operator that starts here, such as `-` or `divided by`."""
        return self._longest_phrase(start, _OPERATORS)

    def function_at(self, start: int) -> Phrase | None:
        """Return the longest name of a function that starts here, such as `max` or `sum of`."""
        return self._longest_phrase(start, _FUNCTIONS)

    def _longest_phrase(self, start: int, phrases: dict[tuple[str, ...], str]) -> Phrase | None:
        furthest = min(start + _MAX_PHRASE_TOKENS, len(self))
        for stop in range(furthest, start, -1):
            if op := phrases.get(tuple(self.words[start:stop])):
                return Phrase(op, stop)
        return None

    def closing_bracket_of(self, opening: int) -> int:
        """Return the position of the bracket that closes this one, or the number of tokens if none does."""
        bracket = self.words[opening]
        depth = 0
        for position in range(opening, len(self)):
            if self.words[position] == bracket:
                depth += 1
            elif self.words[position] == CLOSING_BRACKET[bracket]:
                depth -= 1
            if depth == 0:
                return position
        return len(self)

    def possible_stops(self, start: int) -> list[int]:
        """Return each place where a name may stop: before an operator, a bracket or a joining word, or at the end."""
        enders = ("", ";", *_JOINING_WORDS, *_BRACKETS)
        furthest = min(start + MAX_NAME_TOKENS, len(self))
        return [stop for stop in range(start + 1, furthest + 1) if self.at(stop) in enders or self.operator_at(stop)]


def exact_name_stops(tokens: Tokens, start: int, facts: Facts) -> list[int]:
    """Return each place where the tokens from `start` have spelt out a whole header, the nearest first."""
    stops = [stop for stop in tokens.possible_stops(start) if exact_header(tokens.between(start, stop), facts)]
    return [stop for stop in stops if not _starts_longer_name(tokens, start, stop, facts)]


def _starts_longer_name(tokens: Tokens, start: int, stop: int, facts: Facts) -> bool:
    """Return whether a header only starts another name here, as `long` starts `long-term debt`."""
    following = tokens.at(stop)
    is_hyphen = following == "-" and tokens.is_inside_word(stop)
    if not (is_hyphen or following == "," or following.isalpha()):
        return False
    later_stops = [later for later in tokens.possible_stops(stop) if later > stop + 1]
    if not later_stops:
        return False
    longer = look_up(tokens.between(start, later_stops[0]), facts)
    if not longer or longer.fit <= PARTIAL:
        return False
    mentions = longer.selection.mentions
    is_one_label = len(mentions) == 1 and mentions[0].start == 0
    return is_one_label and _is_one_name(tokens, start, later_stops[0], longer.selection, facts)


def loose_name_stop(tokens: Tokens, start: int, facts: Facts) -> int | None:
    """Return where a name that is no exact header stops, or None if no name can start here.

    It is the longest run of tokens that the table has labels for. Failing that, it runs up to the next operator.
    """
    stops = tokens.possible_stops(start)
    first = tokens.at(start)
    is_sign = tokens.operator_at(start) and not first.isalpha()
    if not stops or is_sign or first in (",", *CLOSING_BRACKET.values()):
        return None
    if first.startswith(('"', "\u201c")):
        return start + 1
    for stop in reversed(stops[:8]):
        if _is_known_name(tokens, start, stop, facts):
            return stop
    return next((stop for stop in stops if not _may_be_inside_name(tokens, stop)), stops[0])


def _may_be_inside_name(tokens: Tokens, position: int) -> bool:
    token = tokens.at(position)
    if token in ("-", "/"):
        return tokens.is_inside_word(position)
    return token in (*_JOINING_WORDS, "per")


def _is_known_name(tokens: Tokens, start: int, stop: int, facts: Facts) -> bool:
    """Return whether a run of tokens is well formed as a name, and the table has labels for it."""
    text = tokens.between(start, stop)
    if text.count("(") != text.count(")") or "[" in text or "]" in text:
        return False
    if tokens.operator_at(stop - 1) or tokens.at(stop - 1) in _JOINING_WORDS:
        return False
    if _cuts_abbreviation(tokens, start, stop):
        return False
    found = look_up(text, facts)
    return found is not None and _is_one_name(tokens, start, stop, found.selection, facts)


def _cuts_abbreviation(tokens: Tokens, start: int, stop: int) -> bool:
    """Return whether a name of several tokens would stop in the middle of a short form, as in `shares o/s`."""
    is_slash = tokens.at(stop) == "/" and tokens.is_inside_word(stop)
    return is_slash and len(tokens.at(stop + 1)) == 1 and stop - start > 1


def _is_one_name(tokens: Tokens, start: int, stop: int, selection: Selection, facts: Facts) -> bool:
    """Return whether the signs and repeated words in a run of tokens are its label's own. `rent - rent` is no name."""
    labels = [label.lower() for mention in selection.mentions for label in mention.labels[:5]]
    labels += [facts.table.name(row).lower() for row in list(selection.rows or ())[:5]]
    if any(_is_foreign_sign(tokens, position, selection, labels) for position in range(start + 1, stop)):
        return False
    counts = Counter(stems(tokens.between(start, stop)))
    return all(_is_repeated_in_any(labels, word, count) for word, count in counts.items() if count > 1)


def _is_repeated_in_any(labels: list[str], word: str, count: int) -> bool:
    return any(stems(label).count(word) >= count for label in labels)


def _is_foreign_sign(tokens: Tokens, position: int, selection: Selection, labels: list[str]) -> bool:
    """Return whether a token is an operator or a bracket that none of a name's labels has."""
    token = tokens.at(position)
    is_inside_word = tokens.is_inside_word(position)
    joins_words = token in ("-", "/", "\u2013") and is_inside_word
    if joins_words and (selection.period or len(selection.mentions) == 1):
        return False
    if not tokens.operator_at(position) and token not in _BRACKETS:
        return False
    spelling = " - " if token == "-" and not is_inside_word else token
    return not any(spelling in label for label in labels)
