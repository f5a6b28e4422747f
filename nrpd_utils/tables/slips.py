"""Telling whether a typed word is a slip for another: a typo, a word without its accents, or a short form."""

import unicodedata

from rapidfuzz.distance import OSA


def without_accents(word: str) -> str:
    return unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()


def is_slip(typed: str, word: str, may_be_clipped: bool) -> bool:
    """Return whether `typed` may stand for `word`. With `may_be_clipped`, there is reason to expect a short form."""
    if typed[0] != word[0] or len(typed) < 3:
        return False
    if _is_short_form(typed, word, may_be_clipped):
        return True
    if may_be_clipped and _is_long_form(typed, word):
        return True
    return _is_typo(typed, word, may_be_clipped)


def _is_short_form(typed: str, word: str, may_be_clipped: bool) -> bool:
    """Return whether `typed` is the start of a word, as `rev` is, or some of its consonants, as `mgmt` is."""
    if len(typed) >= len(word):
        return False
    if word.startswith(typed) and may_be_clipped:
        return True
    has_vowels = not set("aeiou").isdisjoint(typed[1:])
    if has_vowels or len(typed) <= 3:
        return False
    letters_left = iter(word)
    return all(letter in letters_left for letter in typed)


def _is_long_form(typed: str, word: str) -> bool:
    """Return whether `typed` spells out a word that the table has clipped, as `revenue` does `rev`."""
    return len(word) in (3, 4) and len(typed) > 6 and typed.startswith(word)


def _is_typo(typed: str, word: str, may_be_clipped: bool) -> bool:
    """Return whether two words are an edit apart, or two if long. In a short word, another letter is another word."""
    is_short = min(len(typed), len(word)) < 5
    if is_short and sorted(typed) != sorted(word):
        return may_be_clipped and len(word) > 4 and OSA.distance(typed, word, score_cutoff=1) <= 1
    most_edits = 2 if len(word) >= 11 else 1
    return OSA.distance(typed, word, score_cutoff=2) <= most_edits
