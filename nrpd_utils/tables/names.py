"""Finding a table's labels in a text, despite plurals, word order, synonyms, initials, typos and missing words."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from nrpd_utils.tables.slips import is_slip, without_accents
from nrpd_utils.tables.units import PHYSICAL, unit_in
from nrpd_utils.tables.words import LISTS, Word, normal, stem, stems, word_list, words

# How well words fit a label.
EXACT = 1.0
BUT_FOR_BRACKETS = 0.98
BUT_FOR_FILLERS = 0.93  # They leave out only words such as `total`.
PARTIAL = 0.7
LOOSE = 0.91  # Times this for a synonym, initials or a typo.
TIE = 0.025  # Fits that differ by less are equally good.
KNOWN_WORD_SCORE = 0.55  # What a word that means something without the table scores if no label takes it.
MENTION_COST = 0.25  # So that one long name beats two short ones.
MANY = 2000  # Labels that some words fit.
LONGEST = 40  # Words in a name.
_OPTIONAL = re.compile(
    r"\([^()]*\)|\[[^\[\]]*\]|, net\b.*|(?<=[a-z]{3})\d\b|%$|^(?:less|add|plus):|\b(?:usd|eur|gbp|pct)$", re.I
)
_CROSSABLE = frozenset("of the s from for in on".split())


@dataclass(frozen=True)
class Mention:
    """Words of a text that name labels of one dimension, and how well they fit each."""

    dimension: int
    fits: dict[str, float]
    text: str = ""
    said: frozenset[str] = frozenset()  # The stems of the labels that the words stand for.
    start: int = 0
    stop: int = 0
    is_loose: bool = False
    is_slip: bool = False  # Whether a word was taken for a typo or a short form.
    rivals: tuple["Mention", ...] = ()  # Other dimensions that the words fit as well.

    @property
    def fit(self) -> float:
        return max(self.fits.values(), default=0)

    @property
    def labels(self) -> list[str]:
        """Return the labels that fit best."""
        least = self.fit - TIE
        return [label for label, fit in self.fits.items() if fit > least]


@lru_cache(maxsize=20_000)
def needed_stems(label: str) -> frozenset[str]:
    """Return the stems that a label must be named by. Units, footnote marks and what is in brackets are optional."""
    own = stems(_OPTIONAL.sub(" ", label)) or stems(label)
    needed = frozenset(own)
    ends_with_unit = own and own[-1] in PHYSICAL
    if ends_with_unit and (unit := unit_in(label)):
        return needed.difference(stems(unit.symbol)) or needed
    return needed


@cache
def synonyms() -> dict[tuple[str, ...], list[frozenset[str]]]:
    """Return, for the stems of a name, the stems of each other name for the same thing."""
    found: dict[tuple[str, ...], list[frozenset[str]]] = defaultdict(list)
    for line in LISTS["synonyms"].strip().splitlines():
        names = [stems(name) for name in line.split(", ")]
        for name in names:
            found[name] += [frozenset(other) for other in names if other != name]
    return dict(found)


Entry = tuple[int, str]  # The number of a dimension, and one of its labels.


class _Reading(NamedTuple):
    """What one or more words of a text may stand for."""

    stop: int  # The number of the word after them.
    options: list[frozenset[str]]  # Each is the stems of one thing that they may stand for.
    is_loose: bool
    is_slip: bool = False


class _Run(NamedTuple):
    """Neighbouring words of a text, as a series of readings, and the labels that hold them all."""

    readings: tuple[_Reading, ...]
    entries: set[Entry]

    @property
    def stop(self) -> int:
        return self.readings[-1].stop

    @property
    def is_loose(self) -> bool:
        return any(reading.is_loose for reading in self.readings)


class _Explanation(NamedTuple):
    """The mentions in the words from some point of a text to its end, and how well they account for those words."""

    score: float
    mentions: tuple[Mention, ...]


class Names:
    """The labels of some dimensions, indexed by their words. A label's fit is multiplied by its dimension's weight."""

    def __init__(self, dimensions: Sequence[Collection[str]], weights: Sequence[float]) -> None:
        self.weights = weights
        self.spellings: dict[str, str] = {}  # The stem of each word in the labels.
        entries = defaultdict(set)
        for number, labels in enumerate(dimensions):
            for label in labels:
                entry = (number, label)
                for text, root in _quick_words(label):
                    entries[root].add(entry)
                    if text.isalpha():
                        self.spellings[text] = root
        self.entries: dict[str, set[Entry]] = dict(entries)  # The labels that have each stem.

    @cached_property
    def initials(self) -> dict[str, list[frozenset[str]]]:
        """Return, for some initials such as `cogs`, the needed stems of each label that has them."""
        with_rare_word: set[Entry] = set()
        for root, entries in self.entries.items():
            if root.isalpha() and len(entries) < 500:
                with_rare_word |= entries
        initials = defaultdict(list)
        for _, label in with_rare_word:
            every = words(normal(_OPTIONAL.sub(" ", label)))
            major = [word for word in every if not word.is_minor]
            initials[_first_letters(every)].append(needed_stems(label))
            initials[_first_letters(major)].append(needed_stems(label))
        return dict(initials)

    def find(
        self,
        text: str,
        is_known: Callable[[Word], bool] = lambda word: False,
        accept: Callable[[Mention, Sequence[Word]], bool] = lambda mention, its_words: True,
        among: Collection[int] | None = None,
        eager: bool = False,
    ) -> list[Mention]:
        """Return the mentions that together explain a `normal` text best, in order.

        A word that `is_known` means something without the table, so a label must fit well to take it. `among` are
        the dimensions to look in. With `eager`, the text is known to be a name, and any short form will do.
        """
        asked = words(text)
        known = [is_known(word) and not word.is_minor for word in asked]
        readings = [self._readings(text, at, known[at], eager) for at in range(len(asked))]
        is_lone_name = eager and len(asked) == 1
        made: dict[tuple[str, bool, int], Mention] = {}
        # Working backwards, `best[at]` is the best explanation of the words from `at` on.
        best = [_Explanation(score=0.0, mentions=())] * (len(asked) + 1)
        for first in reversed(range(len(asked))):
            best[first] = best[first + 1]
            if known[first]:
                best[first] = best[first]._replace(score=best[first].score + KNOWN_WORD_SCORE)
            if asked[first].is_minor and not is_lone_name:
                continue
            for run in self._runs(text, readings, first):
                its_words = asked[first : run.stop]
                start, stop = its_words[0].start, its_words[-1].stop
                key = (text[start:stop], run.readings[-1].is_loose, len(run.entries))
                if key not in made:
                    made[key] = self._mention(run, text[start:stop], among)
                mention = replace(made[key], start=start, stop=stop)
                rest = best[run.stop]
                score = _score(mention, its_words) + rest.score
                if mention.fits and score > best[first].score + 1e-9 and accept(mention, its_words):
                    best[first] = _Explanation(score, (mention, *rest.mentions))
        return list(best[0].mentions)

    def _readings(self, text: str, at: int, is_known: bool, eager: bool) -> list[_Reading]:
        """Return what the word with number `at` may stand for, alone or with the words after it."""
        asked = words(text)
        word = asked[at]
        readings = [_Reading(stop=at + 1, options=[frozenset({word.stem})], is_loose=False)]
        readings += self._phrase_readings(asked, at)
        has_meaning = is_known or word.is_minor or word.stem in self.entries
        if not has_meaning and word.text.isascii() and word.text.isalpha():
            readings.append(_Reading(stop=at + 1, options=self._other_forms(text, word, eager), is_loose=True))
            readings.append(_Reading(stop=at + 1, options=self._slips(text, word, eager), is_loose=True, is_slip=True))
        return readings

    def _phrase_readings(self, asked: Sequence[Word], at: int) -> Iterator[_Reading]:
        """Yield the readings of the phrases that start at a word: as a synonym, as one word, and as initials."""
        phrase: list[Word] = []
        for stop, word in enumerate(asked[at : at + 12], at + 1):
            if phrase and word.is_minor:
                continue
            phrase.append(word)
            if others := synonyms().get(tuple(each.stem for each in phrase)):
                yield _Reading(stop, others, is_loose=True)
            if len(phrase) == 2 and (glued := stem(phrase[0].text + word.text)) in self.entries:
                yield _Reading(stop, [frozenset({glued})], is_loose=False)
            if self._is_in_label_as_initials(letters := _first_letters(phrase)):
                yield _Reading(stop, [frozenset({letters})], is_loose=True)

    def _is_in_label_as_initials(self, letters: str) -> bool:
        """Return whether a label prints these letters as initials: two as `R&D`, and more as `EBIT`."""
        if len(letters) < 2 or not letters.isalpha():
            return False
        printed = letters.upper() if len(letters) > 2 else "&".join(letters.upper())
        return any(printed in label for _, label in self.entries.get(letters, ()))

    def _slips(self, text: str, word: Word, eager: bool) -> list[frozenset[str]]:
        """Return the words of labels that a word which no label has may be a typo or a short form of."""
        may_be_clipped = eager or text.startswith(". ", word.stop)
        forms = {word.text, word.text.removesuffix("s")} if len(word.text) > 4 else {word.text}
        roots = {
            root
            for spelling, root in self.spellings.items()
            if spelling.isascii() and any(is_slip(form, spelling, may_be_clipped) for form in forms)
        }
        return [frozenset({root}) for root in roots]

    def _other_forms(self, text: str, word: Word, eager: bool) -> list[frozenset[str]]:
        """Return what else such a word may be: one without its accents, two run together, or a label's initials."""
        accented = ((spelling, root) for spelling, root in self.spellings.items() if not spelling.isascii())
        forms = [frozenset({root}) for spelling, root in accented if without_accents(spelling) == word.text]
        for cut in range(3, len(word.text) - 2):
            forms.append(frozenset({stem(word.text[:cut]), stem(word.text[cut:])}))
        letters = _as_initials(text, word, eager)
        if len(letters) > 1:
            forms += self.initials.get(letters, [])
        return forms

    def _holding(self, options: list[frozenset[str]], among: set[Entry]) -> set[Entry]:
        """Return the labels that have all the stems of some option. Unless `among` is empty, they are of those."""
        found = []
        for option in options:
            sets = [self.entries.get(root, set()) for root in option]
            if among:
                sets.append(among)
            smallest, *others = sorted(sets, key=len)
            found.append(smallest.intersection(*others) if others else smallest)
        return found[0] if len(found) == 1 else set().union(*found)

    def _runs(self, text: str, readings: list[list[_Reading]], first: int) -> Iterator[_Run]:
        """Yield each run of words from `first` on that some labels hold, those of fewer readings first."""
        asked = words(text)
        waiting = deque([(first, _Run(readings=(), entries=set()))])
        seen = set()
        while waiting:
            at, so_far = waiting.popleft()
            for reading in readings[at]:
                key = (at, reading.stop, reading.is_loose, reading.is_loose or so_far.is_loose)
                if key in seen or not (entries := self._holding(reading.options, so_far.entries)):
                    continue
                seen.add(key)
                run = _Run((*so_far.readings, reading), entries)
                yield run
                following = _next_major(asked, run.stop)
                if following is None or following - first > LONGEST:
                    continue
                if going_on := _going_on(entries, text, last=asked[run.stop - 1], following=asked[following]):
                    waiting.append((following, run._replace(entries=going_on)))

    def _mention(self, run: _Run, text: str, among: Collection[int] | None) -> Mention:
        """Return a run as a mention of the dimension that it fits best, with any that it fits as well as rivals."""
        entries = run.entries
        if among is not None:
            entries = {(number, label) for number, label in entries if number in among}
        fits: dict[int, dict[str, float]] = defaultdict(dict)
        said: dict[int, frozenset[str]] = defaultdict(frozenset)
        for number, label, fit, covered in self._fits(entries, run, text):
            fits[number][label] = fit
            said[number] |= covered
        slipped = any(reading.is_slip for reading in run.readings)
        mentions = [Mention(at, fits[at], text, said[at], is_loose=run.is_loose, is_slip=slipped) for at in fits]
        if not mentions:
            return Mention(dimension=0, fits={})
        best, *others = sorted(mentions, key=lambda mention: -mention.fit)
        return replace(best, rivals=tuple(other for other in others if other.fit > best.fit - TIE))

    def _fits(self, entries: set[Entry], run: _Run, text: str) -> Iterator[tuple[int, str, float, frozenset[str]]]:
        """Yield each label's dimension, the label, how well a run fits it, and the stems that the run says of it."""
        certain = frozenset().union(*(reading.options[0] for reading in run.readings if len(reading.options) == 1))
        if len(entries) > MANY:  # No more than a dimension's heading, such as the `item` of `item 1` to `item 9999`.
            for number, label in entries:
                yield number, label, EXACT if label == text else PARTIAL, certain
            return
        options = [option for reading in run.readings for option in reading.options]
        discount = LOOSE if run.is_loose else 1
        for number, label in sorted(entries):
            own = set(stems(label))
            covered = certain.union(*filter(own.issuperset, options))
            yield number, label, fit_of(label, covered, text) * self.weights[number] * discount, covered


def _score(mention: Mention, its_words: Sequence[Word]) -> float:
    """Return what a mention adds to an explanation: its fit for each major word, less the cost of any mention."""
    major = [word for word in its_words if not word.is_minor]
    return max(len(major), 1) * mention.fit - MENTION_COST


def _first_letters(phrase: Sequence[Word]) -> str:
    return "".join(word.text[0] for word in phrase)


def _as_initials(text: str, word: Word, eager: bool) -> str:
    """Return the letters of a word that is printed as initials, such as `KPIs`, or with `eager` of any word."""
    printed = text[word.start : word.stop].removesuffix("s")
    if printed.isupper():
        return printed.lower()
    return word.text if eager else ""


def _next_major(asked: Sequence[Word], start: int) -> int | None:
    """Return the number of the first word from `start` on that is not minor."""
    return next((at for at in range(start, len(asked)) if not asked[at].is_minor), None)


def _going_on(entries: set[Entry], text: str, last: Word, following: Word) -> set[Entry]:
    """Return the labels whose name may go on from one word to the next. `revenue and cost` is not `Cost of revenue`."""
    if following.stem == last.stem:
        return set()
    between = text[last.stop : following.start].lower().replace("&", " and ").replace("+", " and ")
    joints = set(re.findall(r"[a-z]+|[,;]", between)) - _CROSSABLE
    is_range = joints == {"to"} and following.text.isdigit()
    if not joints or is_range:
        return entries
    if len(entries) > MANY:
        return set()
    return {(number, label) for number, label in entries if joints & _joints(label)}


def _quick_words(label: str) -> list[tuple[str, str]]:
    """Return a label's words, each with its stem. A last number is set apart, so `item 1` to `item 9999` share work."""
    pieces = label.split()
    if len(pieces) > 1 and pieces[-1].isdigit():
        return [*_quick_words(label[: -len(pieces[-1]) - 1]), (pieces[-1], pieces[-1])]
    own = words(normal(label))
    return [(word.text, word.stem) for word in own if not word.is_minor] or [(word.text, word.stem) for word in own]


def _joints(label: str) -> set[str]:
    """Return the words and commas that may stand between a label's words. In a list, `and` and a comma are alike."""
    spelt_out = label.lower().replace("&", " and ").replace("/", " and or to ")
    found = set(re.findall(r"[a-z]+|[,;]", spelt_out))
    if found & {",", "and"} and len(found) > 3:
        found |= {",", "and"}
    return found


def fit_of(label: str, said: Collection[str], text: str = "") -> float:
    """Return how well a label is named by these stems, or by exactly this text."""
    if normal(label).casefold() == text.casefold():
        return EXACT + 2 * TIE
    missing = needed_stems(label).difference(said)
    if not missing:
        return EXACT if set(stems(label)) <= set(said) else BUT_FOR_BRACKETS
    lacks_only_fillers = missing - {"percent"} <= word_list("fillers")
    is_partly_said = missing != needed_stems(label)
    return BUT_FOR_FILLERS if lacks_only_fillers and is_partly_said else PARTIAL
