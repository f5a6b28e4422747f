"""A run of a question's tokens, and the patterns that are matched against it.

A token is a word, a `Mention` of some labels, or a `Period`. A pattern is a list of elements with spaces between them:

    than            that word
    CHANGE          any pattern of that class in words.toml
    LABEL           a token of that type: also TERM, PERIOD, NUMBER, WORD and ANY
    to|over         either
    of?  LINK*      at most one, and any number
    last=PERIOD     the element, kept under a name
    {a}  <a>  ...   slots: any tokens, any tokens but those of an OPERATOR, and the latter under the name `both`
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from nrpd_utils.tables.names import Mention
from nrpd_utils.tables.periods import Period

LISTS = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
# Replacements that put a space between any two words or signs.
_SPACING = (
    (r"%", " percent "),
    (r"&", " and "),
    (r"\+", " plus "),
    (r"[\u2013\u2014\u2212]", "-"),
    (r"(?<=\d),(?=\d{3})", ""),
    (r"'s\b|-(?=[a-z])|(?<=[a-z])-|(?<!\d)\.|\.(?!\d)|[\"'?!:;,$€£\u201c\u201d\u2018`]", " "),
    (r"(?<! )\*+|\*+(?! )", " "),  # A star is a product only between spaces. Elsewhere it is a footnote or emphasis.
    (r"^-$|(?<=\d)-(?=\d)", " to "),  # As in `2022-2024`.
    (r"[()]|[<>]=?|(?<![<>])=|(?<![a-z])/|/(?![a-z]{1,2}\b)|(?<=\b[yqm])/(?=[yqm]\b)", r" \g<0> "),
    (r"(?<=\d)(?=[a-z°])", " "),
    (r"° (?=[cf]\b)", "°"),
)


@dataclass(frozen=True)
class Term(Mention):
    """A mention of a glossary's term, which is its only label."""


Token = str | Mention | Period


def split_words(text: str) -> list[str]:
    """Return the words and signs of a lower-case text, without its punctuation."""
    for pattern, replacement in _SPACING:
        text = re.sub(pattern, replacement, text)
    return text.split()


@dataclass(frozen=True)
class Phrase:
    """Some tokens of a question, in order."""

    tokens: tuple[Token, ...] = ()

    @classmethod
    def of(cls, *parts: "Token | Phrase") -> "Phrase":
        """Return tokens and phrases joined into one phrase."""
        return cls(tuple(token for part in parts for token in (part.tokens if isinstance(part, Phrase) else [part])))

    @classmethod
    def of_text(cls, text: str) -> "Phrase":
        """Return the words of any text, in the spellings that the classes use."""
        return cls(tuple(split_words(text.lower()))).respelt()

    def __len__(self) -> int:
        return len(self.tokens)

    def __str__(self) -> str:
        return " ".join(token.text if isinstance(token, Mention) else str(token) for token in self.tokens)

    @property
    def words(self) -> list[str]:
        return [token for token in self.tokens if isinstance(token, str)]

    @property
    def mentions(self) -> list[Mention]:
        return [token for token in self.tokens if isinstance(token, Mention)]

    @property
    def periods(self) -> list[Period]:
        """Return its different periods, in order."""
        return list(dict.fromkeys(token for token in self.tokens if isinstance(token, Period)))

    @cached_property
    def keys(self) -> list[set[str]]:
        """Return for each token the words and types that a pattern can match it by."""
        return [_keys_of(token) for token in self.tokens]

    @cached_property
    def _all_keys(self) -> set[str]:
        return set().union(*self.keys)

    def _may_match(self, pattern: str) -> bool:
        """Return whether it has a token for each element that a pattern needs. Most patterns fail this quick test."""
        return not any(map(self._all_keys.isdisjoint, _needed_keys(pattern)))

    def matches(self, pattern: str) -> Iterator["Match"]:
        """Yield each way in which the whole phrase matches a pattern."""
        if not self._may_match(pattern):
            return
        for stop, spans in _match(_elements(pattern), self.keys, 0):
            if stop == len(self):
                yield Match(self, 0, stop, spans)

    def find_all(self, pattern: str) -> Iterator["Match"]:
        """Yield the longest matches of a pattern from left to right. They do not overlap."""
        if not self._may_match(pattern):
            return
        elements = _elements(pattern)
        first_keys = _first_keys(elements)
        start = 0
        while start < len(self):
            found = [] if first_keys.isdisjoint(self.keys[start]) else list(_match(elements, self.keys, start))
            stop, spans = max(found, key=lambda each: each[0], default=(start, ()))
            if stop > start:
                yield Match(self, start, stop, spans)
            start = max(stop, start + 1)

    def find(self, pattern: str) -> "Match | None":
        return next(self.find_all(pattern), None)

    def has(self, *patterns: str) -> bool:
        return any(map(self.find, patterns))

    def starts_with(self, pattern: str) -> bool:
        return any(_match(_elements(pattern), self.keys, 0))

    def replaced(self, pattern: str, by: "Callable[[Match], Token | Phrase | None]") -> "Phrase":
        """Return the phrase with a function's result in place of each match. A result of None leaves the match."""
        parts: list[Token | Phrase] = []
        start = 0
        for found in self.find_all(pattern):
            if (new := by(found)) is not None:
                parts += [*self.tokens[start : found.start], new]
                start = found.stop
        return Phrase.of(*parts, *self.tokens[start:]) if parts else self

    def reworded(self, pattern: str, wording: str) -> "Phrase":
        """Return the phrase with some words in place of each match."""
        return self.replaced(pattern, lambda _: Phrase(tuple(wording.split())))

    def without(self, *patterns: str) -> "Phrase":
        phrase = self
        for pattern in patterns:
            phrase = phrase.reworded(pattern, "")
        return phrase

    def omitting(self, omitted: Iterable[Token]) -> "Phrase":
        unwanted = list(omitted)
        return Phrase(tuple(token for token in self.tokens if token not in unwanted))

    def respelt(self) -> "Phrase":
        """Return the phrase with one wording for each thing that has several, such as `vs` for `compared with`."""
        phrase = self
        for pattern, wording in LISTS["spellings"]:
            phrase = phrase.reworded(pattern, wording)
        return phrase


class _Span(NamedTuple):
    """The tokens that a named element has matched."""

    name: str
    start: int
    stop: int


@dataclass(frozen=True)
class Match:
    """The tokens from `start` to `stop` of a phrase, which match a pattern."""

    source: Phrase
    start: int
    stop: int
    spans: tuple[_Span, ...]

    @property
    def phrase(self) -> Phrase:
        return Phrase(self.source.tokens[self.start : self.stop])

    def part(self, *names: str) -> Phrase:
        """Return what the elements with these names have matched, in order."""
        tokens = self.source.tokens
        return Phrase(tuple(token for name, start, stop in self.spans if name in names for token in tokens[start:stop]))

    def word(self, name: str) -> str:
        return str(self.part(name))


class _Element(NamedTuple):
    """One element of a pattern. `repeat` is empty, `?` or `*`."""

    options: tuple[str, ...]
    name: str
    repeat: str


_Pattern = tuple[_Element, ...]
_Keys = list[set[str]]  # See `Phrase.keys`.


@cache
def _elements(pattern: str) -> _Pattern:
    return tuple(map(_element, pattern.split()))


def _element(text: str) -> _Element:
    if text == "...":
        return _Element(options=("PLAIN",), name="both", repeat="*")
    if slot := re.fullmatch(r"([{<])(\w+)[}>]", text):
        return _Element(options=("ANY" if slot[1] == "{" else "PLAIN",), name=slot[2], repeat="*")
    parts = re.fullmatch(r"(?:(\w+)=)?(.+?)([?*]?)", text)
    assert parts
    return _Element(options=tuple(parts[2].split("|")), name=parts[1] or "", repeat=parts[3])


@cache
def _class_patterns(name: str) -> list[_Pattern]:
    """Return the patterns of a class, or none if the name is a word or a type."""
    return [_elements(pattern) for pattern in re.split(r";|\n", LISTS["classes"].get(name, "")) if pattern]


@cache
def _first_keys(pattern: _Pattern) -> frozenset[str]:
    """Return the words and types that a match of a pattern can start with."""
    keys: set[str] = set()
    for element in pattern:
        for option in element.options:
            keys |= _class_by_first_key(option).keys() or {option}
        if not element.repeat:
            break
    return frozenset(keys)


@lru_cache(maxsize=2000)
def _needed_keys(pattern: str) -> list[frozenset[str]]:
    return [_first_keys((element,)) for element in _elements(pattern) if not element.repeat]


@cache
def _class_by_first_key(name: str) -> dict[str, list[_Pattern]]:
    by_key = defaultdict(list)
    for pattern in _class_patterns(name):
        for key in _first_keys(pattern):
            by_key[key].append(pattern)
    return dict(by_key)


@cache
def words_in(pattern: str) -> frozenset[str]:
    """Return every word that a match of a pattern can hold."""
    return frozenset(_words_in(_elements(pattern)))


def _words_in(pattern: _Pattern) -> Iterator[str]:
    for option in (option for element in pattern for option in element.options):
        if not option.isupper():
            yield option
        for inner in _class_patterns(option):
            yield from _words_in(inner)


@lru_cache(maxsize=20_000)
def is_word_of(pattern: str, word: str) -> bool:
    """Return whether one word matches a pattern by itself."""
    return any(stop == 1 for stop, _ in _match(_elements(pattern), [_keys_of_word(word)], 0))


def _keys_of(token: Token) -> set[str]:
    if isinstance(token, Period):
        return {"ANY", "PLAIN", "PERIOD"}
    if isinstance(token, Mention):
        return {"ANY", "PLAIN", "LABEL", "TERM" if isinstance(token, Term) else "LABEL"}
    keys = _keys_of_word(token)
    return keys if is_word_of("OPERATOR", token) else keys | {"PLAIN"}


def _keys_of_word(word: str) -> set[str]:
    return {"ANY", word, "NUMBER" if _NUMBER.fullmatch(word) else "WORD"}


def _match(pattern: _Pattern, tokens: _Keys, start: int) -> Iterator[tuple[int, tuple[_Span, ...]]]:
    """Yield where each match of a pattern from `start` stops, with the spans of its named elements."""
    if not pattern:
        yield start, ()
        return
    element = pattern[0]
    for middle in _stops(element, tokens, start):
        own = (_Span(element.name, start, middle),) if element.name else ()
        for stop, spans in _match(pattern[1:], tokens, middle):
            yield stop, (*own, *spans)


def _stops(element: _Element, tokens: _Keys, start: int) -> list[int]:
    """Return where an element that starts here can stop, the nearest first."""
    stops = {start} if element.repeat else set()
    reached = _stops_of_one(element, tokens, start)
    while reached - stops:
        newest = reached - stops
        stops |= newest
        if element.repeat == "*":
            reached = {stop for each in newest for stop in _stops_of_one(element, tokens, each)}
    return sorted(stops)


def _stops_of_one(element: _Element, tokens: _Keys, start: int) -> set[int]:
    """Return where a single one of an element's options can stop."""
    if start >= len(tokens):
        return set()
    keys = tokens[start]
    stops = set() if keys.isdisjoint(element.options) else {start + 1}
    for option in filter(str.isupper, element.options):
        by_key = _class_by_first_key(option)
        for key in keys & by_key.keys():
            stops.update(stop for pattern in by_key[key] for stop, _ in _match(pattern, tokens, start))
    return stops
