"""Finding a table's labels in a text, despite plurals, word order, synonyms, initials, typos and missing words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from rapidfuzz.distance import OSA

from nrpd_utils.tables.units import PHYSICAL, unit_in
from nrpd_utils.tables.words import LISTS, Word, normal, stem, stems, word_list, words

# How well words fit a label: all of it, all but its brackets, all but words such as `total`, or a part.
EXACT, BUT_FOR_BRACKETS, BUT_FOR_FILLERS, PARTIAL = 1.0, 0.98, 0.93, 0.7
LOOSE = 0.91  # Times this for a synonym, initials or a typo.
TIE = 0.025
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
    rivals: tuple["Mention", ...] = ()  # Other dimensions that the words fit as well.

    @property
    def fit(self) -> float:
        return max(self.fits.values(), default=0)

    @property
    def labels(self) -> list[str]:
        """Those that fit best."""
        least = self.fit - TIE
        return [label for label, fit in self.fits.items() if fit > least]


@lru_cache(maxsize=20_000)
def needed_stems(label: str) -> frozenset[str]:
    """The words that a label must be named by. Units, footnote marks and whatever is in brackets are optional."""
    own = stems(_OPTIONAL.sub(" ", label)) or stems(label)
    unit = unit_in(label) if own[-1:] and own[-1] in PHYSICAL else None
    return frozenset(own).difference(stems(unit.symbol) if unit else ()) or frozenset(own)


@cache
def synonyms() -> dict[tuple[str, ...], list[frozenset[str]]]:
    found: dict[tuple[str, ...], list[frozenset[str]]] = defaultdict(list)
    for line in LISTS["synonyms"].strip().splitlines():
        names = [stems(name) for name in line.split(", ")]
        for name in names:
            found[name] += [frozenset(other) for other in names if other != name]
    return dict(found)


def _is_slip(typed: str, word: str, is_clipped: bool) -> bool:
    """A typo, a word without its accents, or a short form. In a short word another letter is another word."""
    if not word.isascii():
        return typed == unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()
    if typed[0] != word[0] or len(typed) < 3:
        return False
    letters = iter(word)
    has_no_vowels = not set(typed[1:]) & set("aeiou") and all(letter in letters for letter in typed)
    if len(typed) < len(word) and (
        ((is_clipped or len(typed) > 7) and word.startswith(typed)) or (has_no_vowels and len(typed) > 3)
    ):
        return True
    if len(word) <= 4 < len(typed) - 2 and len(word) > 2 and typed.startswith(word) and is_clipped:
        return True
    if min(len(typed), len(word)) < 5 and sorted(typed) != sorted(word):
        return is_clipped and len(word) > 4 and OSA.distance(typed, word, score_cutoff=1) <= 1
    return OSA.distance(typed, word, score_cutoff=2) <= (2 if len(word) >= 11 else 1)


Entry = tuple[int, str]  # A dimension and one of its labels.
Reading = tuple[int, list[frozenset[str]], bool]  # Where it stops, the stems that it may stand for, and if loosely.


class Names:
    """The labels of some dimensions, indexed by their words."""

    def __init__(self, dimensions: Sequence[Collection[str]], weights: Sequence[float]) -> None:
        self.weights = weights
        self.entries: dict[str, set[Entry]] = defaultdict(set)
        self.spellings: dict[str, str] = {}
        for number, labels in enumerate(dimensions):
            for label in labels:
                entry, own = (number, label), _quick_words(label)
                for text, root in own:
                    self.entries[root].add(entry)
                    if text.isalpha():
                        self.spellings[text] = root
        self.entries = dict(self.entries)
        self._initials: dict[str, list[frozenset[str]]] | None = None

    @property
    def initials(self) -> dict[str, list[frozenset[str]]]:
        if self._initials is None:
            self._initials = defaultdict(list)
            few = (
                entry for root, found in self.entries.items() if root.isalpha() and len(found) < 500 for entry in found
            )
            for _, label in set(few):
                own = words(normal(_OPTIONAL.sub(" ", label)))
                for these in (own, [word for word in own if not word.is_minor]):
                    self._initials["".join(word.text[0] for word in these)].append(needed_stems(label))
        return self._initials

    def _readings(self, text: str, asked: Sequence[Word], at: int, is_known: bool, eager: bool) -> Iterator[Reading]:
        """What the words from `at` on may stand for."""
        word = asked[at]
        yield at + 1, [frozenset({word.stem})], False
        major = [k for k in range(at, min(at + 12, len(asked))) if k == at or not asked[k].is_minor]
        for size, last in enumerate(major, 1):
            run = [asked[k] for k in major[:size]]
            if others := synonyms().get(tuple(each.stem for each in run)):
                yield last + 1, others, True
            glued, letters = "".join(each.text for each in run), "".join(each.text[0] for each in run)
            if size == 2 and stem(glued) in self.entries:
                yield last + 1, [frozenset({stem(glued)})], False
            printed = letters.upper() if size > 2 else "&".join(letters.upper())
            if size > 1 and letters.isalpha() and any(printed in x for _, x in self.entries.get(letters, ())):
                yield last + 1, [frozenset({letters})], True
        if word.stem in self.entries or is_known or not (word.text.isascii() and word.text.isalpha()):
            return
        is_clipped = eager or text[word.stop : word.stop + 2] == ". "
        typed = {word.text, word.text.removesuffix("s")} if len(word.text) > 4 else {word.text}
        slips = {root for other, root in self.spellings.items() if any(_is_slip(t, other, is_clipped) for t in typed)}
        halves = [{stem(word.text[:k]), stem(word.text[k:])} for k in range(3, len(word.text) - 2)]
        letters = text[word.start : word.stop].removesuffix("s")
        letters = letters.lower() if letters.isupper() else word.text if eager else ""
        spelt = self.initials.get(letters, []) if len(letters) > 1 else []
        yield at + 1, [*(frozenset({root}) for root in slips), *map(frozenset, halves), *spelt], True

    def _holding(self, options: list[frozenset[str]], among: set[Entry] | None) -> set[Entry]:
        found = []
        for option in options:
            sets = sorted([self.entries.get(root, set()) for root in option] + ([among] if among else []), key=len)
            found.append(sets[0].intersection(*sets[1:]) if sets[1:] else sets[0])
        return found[0] if len(found) == 1 else set().union(*found)

    def _spans(self, text: str, asked: Sequence[Word], readings: list[list[Reading]], first: int) -> Iterator[tuple]:
        """Each run of words from `first` on that some labels hold: where it stops, those labels, and its readings."""
        waiting: list[tuple[int, set[Entry] | None, tuple[Reading, ...]]] = [(first, None, ())]
        seen = set()
        while waiting:
            at, among, taken = waiting.pop(0)
            for reading in readings[at]:
                key = (reading[0], reading[2] or any(earlier[2] for earlier in taken), at, reading[2])
                if key in seen or not (found := self._holding(reading[1], among)):
                    continue
                seen.add(key)
                yield (stop := reading[0]), found, (*taken, reading)
                after = next((k for k in range(stop, len(asked)) if not asked[k].is_minor), None)
                if after is None or after - first > LONGEST:
                    continue
                # `revenue and cost` is not `Cost of revenue`.
                between = (
                    text[asked[stop - 1].stop : asked[after].start].lower().replace("&", " and ").replace("+", " and ")
                )
                joints = set(re.findall(r"[a-z]+|[,;]", between)) - _CROSSABLE
                if joints and not (joints == {"to"} and asked[after].text.isdigit()):
                    found = {entry for entry in found if joints & _joints(entry[1])} if len(found) <= MANY else set()
                is_repeated = asked[after].stem == asked[stop - 1].stem
                if found and not is_repeated:
                    waiting.append((after, found, (*taken, reading)))

    def _mention(self, found: set[Entry], taken: tuple[Reading, ...], text: str) -> Mention:
        is_loose = any(reading[2] for reading in taken)
        fits: dict[int, dict[str, float]] = defaultdict(dict)
        said: dict[int, frozenset[str]] = defaultdict(frozenset)
        sure = frozenset().union(*(options[0] for _, options, _ in taken if len(options) == 1))
        if len(found) > MANY:  # No more than a dimension's heading, such as the `item` of `item 1` to `item 9999`.
            for number, label in found:
                fits[number][label], said[number] = EXACT if label == text else PARTIAL, sure
        for number, label in sorted(found) if len(found) <= MANY else ():
            own = set(stems(label))
            covered = sure.union(*(option for _, options, _ in taken for option in options if option <= own))
            fit = fit_of(label, covered, text)
            fits[number][label] = fit * self.weights[number] * (LOOSE if is_loose else 1)
            said[number] |= covered
        each = [Mention(number, fits[number], text, said[number], is_loose=is_loose) for number in fits]
        each.sort(key=lambda mention: -mention.fit)
        return (
            replace(each[0], rivals=tuple(m for m in each[1:] if m.fit > each[0].fit - TIE)) if each else Mention(0, {})
        )

    def find(
        self,
        text: str,
        is_known: Callable[[Word], bool] = lambda word: False,
        accept: Callable[[Mention, Sequence[Word]], bool] = lambda mention, its_words: True,
        among: Collection[int] | None = None,
        eager: bool = False,
    ) -> list[Mention]:
        """The mentions that together explain a `normal` text best, in order.

        A word that `is_known` means something without the table, so a label must fit well to take it. `among` are
        the dimensions to look in. With `eager`, the text is known to be a name, and any short form will do.
        """
        asked = words(text)
        known = [is_known(word) for word in asked]
        readings = [list(self._readings(text, asked, at, known[at] or w.is_minor, eager)) for at, w in enumerate(asked)]
        best: list[tuple[float, tuple[Mention, ...]]] = [(0.0, ())] * (len(asked) + 1)
        made: dict[str, Mention] = {}
        for first in reversed(range(len(asked))):
            word = asked[first]
            best[first] = (best[first + 1][0] + (0.55 if known[first] and not word.is_minor else 0), best[first + 1][1])
            if word.is_minor and not (eager and len(asked) == 1):
                continue
            for stop, found, taken in self._spans(text, asked, readings, first):
                said = text[word.start : asked[stop - 1].stop]
                if (key := f"{said} {[reading[::2] for reading in taken][-1][1]} {len(found)}") not in made:
                    found = found if among is None else {entry for entry in found if entry[0] in among}
                    made[key] = self._mention(found, taken, said)
                mention = replace(made[key], start=word.start, stop=asked[stop - 1].stop)
                size = sum(not each.is_minor for each in asked[first:stop]) or 1
                score = size * mention.fit - 0.25 + best[stop][0]
                if mention.fits and score > best[first][0] + 1e-9 and accept(mention, asked[first:stop]):
                    best[first] = (score, (mention, *best[stop][1]))
        return list(best[0][1])


def _quick_words(label: str) -> list[tuple[str, str]]:
    """A label's words and stems. Each distinct piece is read once, since a long table's names share most of theirs."""
    pieces = label.split()
    if len(pieces) > 1 and pieces[-1].isdigit():
        return [*_quick_words(label[: -len(pieces[-1]) - 1]), (pieces[-1], pieces[-1])]
    own = words(normal(label))
    return [(word.text, word.stem) for word in own if not word.is_minor] or [(word.text, word.stem) for word in own]


def _joints(label: str) -> set[str]:
    found = set(re.findall(r"[a-z]+|[,;]", label.lower().replace("&", " and ").replace("/", " and or to ")))
    return found | {",", "and"} if found & {",", "and"} and len(found) > 3 else found


def fit_of(label: str, said: Collection[str], text: str = "") -> float:
    """How well a label is named by these stems, or by exactly this text."""
    if normal(label).casefold() == text.casefold():
        return EXACT + 2 * TIE
    missing = needed_stems(label).difference(said)
    if not missing:
        return EXACT if set(stems(label)) <= set(said) else BUT_FOR_BRACKETS
    return (
        BUT_FOR_FILLERS if missing - {"percent"} <= word_list("fillers") and missing != needed_stems(label) else PARTIAL
    )
