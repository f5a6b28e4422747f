"""Finding the header that a person means, despite case, plurals, abbreviations, typos and missing words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from nrpd_extras.guided.frozen.words import ALIKE, Word, content, folded, resembles, words
from nrpd_utils.core.words import stem

# How well a name fits a header.
EXACT = 1.0
SAME_WORDS = 0.96
BUT_FOR_FILLERS = 0.92
SYNONYM = 0.85
PARTIAL = 0.7
GUESS = 0.45
MISSPELT = 0.9  # A factor on the fits above.
FOUND = 0.6  # A lower fit is only a guess.
TIE = 0.03  # Fits that are this close are equally good.
LONGEST_ACRONYM = 7

FILLERS = frozenset(map(stem, "total overall amount value figure number expense cost paid".split()))
# A header with one of these is not what the name without it means.
_QUALIFIERS = frozenset(
    map(stem, "non not excluding excl except before per % percent percentage deferred margin".split())
)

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


def _key(text: str) -> str:
    return " ".join(word.stem for word in content(text))


_GROUPS = [[name.strip() for name in line.split(",")] for line in _SYNONYMS.splitlines()]
SYNONYMS = {_key(name): group for group in _GROUPS for name in group}


def _acronym_sources(text: str) -> tuple[tuple[Word, ...], ...]:
    """Return the words that an acronym of a text may be made from: without its function words, and with them."""
    return content(text), words(text)


def _initials(text: Sequence[Word]) -> str:
    return "".join(word.text[0] for word in text)


def _may_be_acronym(word: Word) -> bool:
    return 2 <= len(word.text) <= LONGEST_ACRONYM


def _acronyms(text: str) -> Iterator[str]:
    """Yield the initials of every run of a text's words."""
    for source in _acronym_sources(text):
        letters = _initials(source)
        for start in range(len(letters)):
            for stop in range(start + 2, min(start + LONGEST_ACRONYM, len(letters)) + 1):
                yield letters[start:stop]


class _Difference(NamedTuple):
    """The words of a name and of a header that the other lacks."""

    only_in_name: list[Word]
    only_in_header: list[Word]
    is_inexact: bool  # Whether some of the other words were paired for being alike, and not the same.


def _difference(name: str, header: str) -> _Difference:
    in_name, in_header = list(content(name)), list(content(header))
    _remove_pairs(in_name, in_header, exactly=True)
    unpaired = len(in_name) + len(in_header)
    _remove_pairs(in_name, in_header, exactly=False)
    _remove_acronyms(in_name, in_header, header)
    _remove_acronyms(in_header, in_name, name)
    return _Difference(in_name, in_header, is_inexact=len(in_name) + len(in_header) < unpaired)


def _remove_pairs(in_name: list[Word], in_header: list[Word], exactly: bool) -> None:
    """Remove from both lists each pair of words that have the same stem, or else that resemble each other."""
    for word in list(in_name):
        for other in in_header:
            is_pair = other.stem == word.stem if exactly else resembles(word.text, other.text)
            if is_pair:
                in_name.remove(word)
                in_header.remove(other)
                break


def _remove_acronyms(short: list[Word], long: list[Word], long_text: str) -> None:
    """Remove from `short` each acronym of words in `long`, and remove those words from `long`."""
    if not long:
        return
    for word in list(filter(_may_be_acronym, short)):
        for source in _acronym_sources(long_text):
            at = _initials(source).find(word.text)
            if at < 0:
                continue
            spelt_out = set(source[at : at + len(word.text)])
            if len(spelt_out.intersection(long)) >= 2:
                short.remove(word)
                long[:] = [other for other in long if other not in spelt_out]
                break


def _is_qualified(header: str, extra_stems: set[str]) -> bool:
    """Return whether a header's extra words make it another thing, as `non` or `cost of` do."""
    return bool(extra_stems & _QUALIFIERS) or ("cost" in extra_stems and "cost of" in folded(header))


def _fit(name: str, header: str) -> float:
    """Return how well a name fits a header, from 0 for no word in common to SAME_WORDS."""
    difference = _difference(name, header)
    shared = [word for word in content(name) if word not in difference.only_in_name]
    if not shared:
        return 0.0
    factor = MISSPELT if difference.is_inexact else 1.0
    name_extra = {word.stem for word in difference.only_in_name}
    header_extra = {word.stem for word in difference.only_in_header}
    if not name_extra and not header_extra:
        return SAME_WORDS * factor

    header_covered = 1 - len(difference.only_in_header) / len(content(header))
    if _only_fillers_are_lost(name_extra, shared, header_extra) and not _is_qualified(header, header_extra):
        fillers_differ = bool(name_extra and header_extra)
        if header_extra <= FILLERS and not fillers_differ:
            return BUT_FOR_FILLERS * factor
        return PARTIAL * factor + 0.02 * header_covered
    name_covered = 1 - len(difference.only_in_name) / len(content(name))
    return GUESS * factor * name_covered * (0.5 + 0.5 * header_covered)


def _only_fillers_are_lost(name_extra: set[str], shared: Sequence[Word], header_extra: set[str]) -> bool:
    """Return whether a header has all of a name, or differs from it only in fillers and shares more than fillers."""
    if not name_extra:
        return True
    shares_meaning = any(word.stem not in FILLERS for word in shared)
    return shares_meaning and name_extra | header_extra <= FILLERS


def _glued(text: str) -> str:
    """Return a text's words with nothing between them."""
    return "".join(word.text for word in words(text))


def _squeezed(text: str) -> str:
    """Return a text in lower case, without its spaces."""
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
        self._holders: dict[str, set[int]] = {}
        self._found: dict[tuple[str, bool], dict[int, float]] = {}
        for place, header in headers.items():
            self._exact[_squeezed(header)].append(place)
            self._glued[_glued(header)].append(place)
            for word in content(header):
                self._by_stem[word.stem].add(place)
                if word.text.isalpha():
                    self._by_letter[word.text[0]][word.text] = word.stem
            for source in _acronym_sources(header):
                self._by_initials[_initials(source)].add(place)

    def exactly(self, name: str) -> Sequence[int]:
        """Return the headers that are this name, but for case and spaces."""
        return self._exact.get(_squeezed(name), ())

    def _holding(self, word: Word) -> set[int]:
        """Return the headers with this word, one like it, or words that it is the initials of."""
        if word.text in self._holders:
            return self._holders[word.text]
        places: set[int] = set()
        for alike in self._stems_like(word):
            places.update(self._by_stem.get(alike, ()))
        if word.text.isalpha() and _may_be_acronym(word):
            for letters, holders in self._by_initials.items():
                if word.text in letters:
                    places.update(holders)
        self._holders[word.text] = places
        return places

    def _stems_like(self, word: Word) -> Iterator[str]:
        yield word.stem
        if not word.text.isalpha():
            return
        for other, other_stem in self._by_letter.get(word.text[0], {}).items():
            if resembles(word.text, other):
                yield other_stem
        for group in ALIKE:
            if word.stem in group:
                yield from group

    def _candidates(self, name: str, guess: bool) -> set[int]:
        """Return the headers worth comparing with a name: those with all its words or, to `guess`, with any."""
        needed = [word for word in content(name) if word.stem not in FILLERS] or content(name)
        if not needed:
            return set()
        holding = [self._holding(word) for word in needed]
        places = set.union(*holding) if guess else set.intersection(*holding)
        for acronym in set(_acronyms(name)):
            places.update(self._by_stem.get(stem(acronym), ()))
        return places

    def find(self, name: str, guess: bool = False) -> dict[int, float]:
        """Return how well a name fits each header that it may mean. `guess` adds those that only share a word."""
        if (name, guess) not in self._found:
            fits = self._fits(name, guess)
            least = 0.01 if guess else FOUND
            self._found[name, guess] = {place: fits[place] for place in sorted(fits) if fits[place] >= least}
        return self._found[name, guess]

    def _fits(self, name: str, guess: bool) -> dict[int, float]:
        fits = {place: _fit(name, self.headers[place]) for place in self._candidates(name, guess)}
        for synonym in SYNONYMS.get(_key(name), ()):
            for place in self._candidates(synonym, guess=False):
                if _fit(synonym, self.headers[place]) >= BUT_FOR_FILLERS:
                    fits[place] = max(fits.get(place, 0), SYNONYM)
        if glued := _glued(name):
            fits |= dict.fromkeys(self._glued.get(glued, ()), SAME_WORDS)
        return fits | dict.fromkeys(self.exactly(name), EXACT)


def best(fits: dict[int, float]) -> list[int]:
    """Return the place that fits best, followed by any that fit about as well."""
    top = max(fits.values(), default=0)
    return sorted((place for place, value in fits.items() if value > top - TIE), key=lambda place: -fits[place])


def listed(names: Iterable[str], most: int = 6) -> str:
    """Return names in quotes and with commas, for a message."""
    quoted = [repr(name[:60]) for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")
