"""Finding the header that a person means, despite case, plurals, abbreviations, typos and missing words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from nrpd_utils.core.words import FUNCTION_WORDS, stem

# How well a name fits a header. Below PARTIAL * MISSPELT it is only a guess, which `ask` does not accept.
EXACT, SAME_WORDS, BUT_FOR_FILLERS, SYNONYM, PARTIAL, GUESS = 1.0, 0.96, 0.92, 0.85, 0.7, 0.45
MISSPELT = 0.9
FOUND, TIE = 0.6, 0.03

FILLERS = frozenset(map(stem, "total overall amount value figure number expense cost paid".split()))
# A header with one of these is not what the name without it means.
_TURNS = frozenset(map(stem, "non not excluding excl except before per % percent percentage deferred margin".split()))
_IGNORED = (FUNCTION_WORDS | {"&"}) - {"not", "before", "after", "per", "over", "under", "above", "below"}
_NOTE = re.compile(
    r"\(\s*(?:[a-z]|\d{1,2}|(?:\w+ ){0,2}note \w+|in [^()]*(?:millions|thousands)[^()]*)\s*\)|['\u2019]s\b"
)
_TOKEN = re.compile(r"[^\W\d_]{1,2}(?: ?& ?[^\W\d_]\b|(?:\.[^\W\d_]\b)+)|[^\W\d_]+|\d+(?:\.\d+)?|%")

# Model-written. Each line is one thing under several names.
_SYNONYMS = """revenue, sales, net sales, net revenue, turnover, operating revenue
    cost of revenue, cost of sales, cost of goods sold, cogs
    net income, net profit, net earnings, profit after tax, profit for the year
    operating income, operating profit, income from operations
    pretax income, income before taxes, income before income taxes, profit before tax
    income tax expense, provision for income taxes, income taxes
    shareholders equity, stockholders equity, equity, owners equity
    cash and cash equivalents, cash, cash and equivalents
    accounts receivable, receivables, trade receivables, debtors
    accounts payable, payables, trade payables, creditors
    inventory, stock
    capital expenditures, capex, purchases of property plant and equipment
    operating expenses, opex
    operating cash flow, cash from operations, net cash provided by operating activities
    dividends paid, dividends
    wages, salaries, payroll
    employees, staff, headcount
    women, female, woman
    men, male, man
    budget, plan"""
# The same for single words inside a name.
_ALIKE = [
    set(map(stem, line.split()))
    for line in ("total overall", "cost expense", "debt borrowings", "revenue sales", "income earnings profit")
]


class Word(NamedTuple):
    text: str
    stem: str
    start: int
    stop: int


def folded(text: str) -> str:
    """Return a text in lower case and without accents, a character for a character."""
    return text.lower() if text.isascii() else "".join(unicodedata.normalize("NFKD", c.lower())[0] for c in text)


@lru_cache(maxsize=50_000)
def words(text: str) -> tuple[Word, ...]:
    """A text's words and numbers, without footnote marks. `R&D` and `U.S.` are a word each."""
    plain = _NOTE.sub(lambda note: " " * len(note[0]), folded(text))
    found = ((m[0] if m[0][0].isdigit() else re.sub(r"[ &.]", "", m[0]), m) for m in _TOKEN.finditer(plain))
    return tuple(Word(word, stem(word), m.start(), m.end()) for word, m in found)


def content(text: str) -> tuple[Word, ...]:
    return tuple(word for word in words(text) if word.text not in _IGNORED) or words(text)


def _key(text: str) -> str:
    return " ".join(word.stem for word in content(text))


_GROUPS = [[name.strip() for name in line.split(",")] for line in _SYNONYMS.splitlines()]
SYNONYMS = {_key(name): group for group in _GROUPS for name in group}


def is_typo(a: str, b: str) -> bool:
    """Whether two words differ by one slip, or two if long. In a short word a slip is another word: rent, rest."""
    size = min(len(a), len(b))
    if a[0] != b[0] or max(len(a), len(b)) < 4 or not (a.isalpha() and b.isalpha()):
        return False
    if size < 5 and len(a) == len(b) and sorted(a) != sorted(b):
        return False
    return OSA.distance(a, b, score_cutoff=2) <= (2 if size >= 10 else 1)


def _shortens(short: str, long: str) -> bool:
    """Whether a word abbreviates another, by stopping early (exp) or by dropping the vowels (mgmt)."""
    if not (2 <= len(short) < len(long) and short[0] == long[0] and short.isalpha()):
        return False
    letters = iter(long)
    cut = len(short) >= 3 and long.startswith(short)
    return cut or (not set(short[1:]) & set("aeiou") and all(letter in letters for letter in short))


@lru_cache(maxsize=200_000)
def _resembles(a: str, b: str) -> bool:
    if any({stem(a), stem(b)} <= group for group in _ALIKE):
        return True
    singular = a.removesuffix("s") if len(a) > 3 else a
    return any(is_typo(word, b) or _shortens(word, b) for word in {a, singular}) or _shortens(b, a)


def _initials(text: str) -> list[tuple[str, tuple[Word, ...]]]:
    return [("".join(word.text[0] for word in these), these) for these in (content(text), words(text))]


def _align(name: str, header: str) -> tuple[list[Word], list[Word], bool]:
    """The words of each that the other lacks, and whether any pair is only alike."""
    mine, theirs, inexact = list(content(name)), list(content(header)), False
    for exactly in (True, False):
        for word in list(mine):
            fits = (w for w in theirs if (w.stem == word.stem if exactly else _resembles(word.text, w.text)))
            if partner := next(fits, None):
                mine.remove(word)
                theirs.remove(partner)
                inexact |= not exactly
    for short, long, text in ((mine, theirs, header), (theirs, mine, name)):
        for word in [w for w in short if 2 <= len(w.text) <= 7 and long]:
            for letters, these in _initials(text):
                spelt = set(these[at : at + len(word.text)]) if (at := letters.find(word.text)) >= 0 else set()
                if len(spelt & set(long)) >= 2 and word in short:
                    short.remove(word)
                    long[:] = [w for w in long if w not in spelt]
                    inexact = True
    return mine, theirs, inexact


def fit(name: str, header: str) -> float:
    mine, theirs, inexact = _align(name, header)
    size, their_size = len(content(name)), len(content(header))
    if len(mine) == size:
        return 0.0
    covered, factor = 1 - len(theirs) / their_size, MISSPELT if inexact else 1.0
    left, their_left = {word.stem for word in mine}, {word.stem for word in theirs}
    if not left | their_left:
        return SAME_WORDS * factor
    only_fillers = all(word.stem in FILLERS for word in content(name) if word not in mine)
    turned = their_left & _TURNS or ("cost" in their_left and "cost of" in folded(header))
    if left <= FILLERS and not turned and not (only_fillers and left):
        if their_left <= FILLERS and not (left and their_left):
            return BUT_FOR_FILLERS * factor
        if not (left and their_left - FILLERS):
            return PARTIAL * factor + 0.02 * covered
    return GUESS * factor * (1 - len(mine) / size) * (0.5 + 0.5 * covered)


def _squeezed(text: str) -> str:
    return "".join(folded(text).split())


class Names:
    """Headers by their place in a table, indexed so that a search need not read them all."""

    def __init__(self, headers: dict[int, str]) -> None:
        self.headers = headers
        self._exact: dict[str, list[int]] = defaultdict(list)
        self._glued: dict[str, list[int]] = defaultdict(list)
        self._by_stem: dict[str, set[int]] = defaultdict(set)
        self._by_letter: dict[str, dict[str, str]] = defaultdict(dict)
        self._by_initials: dict[str, set[int]] = defaultdict(set)
        self._held: dict[str, set[int]] = {}
        self._found: dict[tuple[str, bool], dict[int, float]] = {}
        for place, header in headers.items():
            self._exact[_squeezed(header)].append(place)
            self._glued["".join(word.text for word in words(header))].append(place)
            for word in content(header):
                self._by_stem[word.stem].add(place)
                if word.text.isalpha():
                    self._by_letter[word.text[0]][word.text] = word.stem
            for letters, _ in _initials(header):
                self._by_initials[letters].add(place)

    def exactly(self, name: str) -> Sequence[int]:
        return self._exact.get(_squeezed(name), ())

    def _holding(self, word: Word) -> set[int]:
        """The headers with this word, one like it, or words that it is the initials of."""
        if word.text in self._held:
            return self._held[word.text]
        places = self._held[word.text] = set(self._by_stem.get(word.stem, ()))
        if word.text.isalpha():
            alike = (s for other, s in self._by_letter.get(word.text[0], {}).items() if _resembles(word.text, other))
            others = (s for group in _ALIKE if word.stem in group for s in group)
            places.update(*(self._by_stem.get(s, ()) for s in (*alike, *others)))
            if 2 <= len(word.text) <= 7:
                places.update(*(these for letters, these in self._by_initials.items() if word.text in letters))
        return places

    def _candidates(self, name: str, guess: bool) -> Iterable[int]:
        needed = [word for word in content(name) if word.stem not in FILLERS] or content(name)
        holding = [self._holding(word) for word in needed]
        letters = [letters for letters, _ in _initials(name)]
        runs = {
            text[a:b] for text in letters for a in range(len(text)) for b in range(a + 2, min(a + 7, len(text)) + 1)
        }
        abbreviated = (self._by_stem.get(stem(run), set()) for run in runs)
        return (set.union if guess else set.intersection)(*holding).union(*abbreviated) if holding else ()

    def find(self, name: str, guess: bool = False) -> dict[int, float]:
        """How well the name fits each header that it may mean. `guess` adds those that only share a word with it."""
        if (name, guess) not in self._found:
            fits = {place: fit(name, self.headers[place]) for place in self._candidates(name, guess)}
            for other in SYNONYMS.get(_key(name), ()):
                for place in self._candidates(other, False):
                    if fit(other, self.headers[place]) >= BUT_FOR_FILLERS:
                        fits[place] = max(fits.get(place, 0), SYNONYM)
            if glued := "".join(word.text for word in words(name)):
                fits |= dict.fromkeys(self._glued.get(glued, ()), SAME_WORDS)
            fits |= dict.fromkeys(self.exactly(name), EXACT)
            self._found[name, guess] = {p: fits[p] for p in sorted(fits) if fits[p] >= (0.01 if guess else FOUND)}
        return self._found[name, guess]

    def nearest(self, name: str) -> list[str]:
        """Return the headers most like a name, for an error message."""
        headers = list(dict.fromkeys(self.headers.values()))
        return [
            header for header, _, _ in process.extract(name, headers, scorer=fuzz.WRatio, processor=folded, limit=4)
        ]


def best(fits: dict[int, float]) -> list[int]:
    """The places that fit best, and about equally well."""
    top = max(fits.values(), default=0)
    return sorted((place for place, value in fits.items() if value > top - TIE), key=lambda place: -fits[place])


def listed(names: Iterable[str], most: int = 6) -> str:
    """Return names in quotes and with commas, for a message."""
    quoted = [repr(name[:60]) for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")
