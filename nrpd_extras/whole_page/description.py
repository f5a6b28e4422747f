"""A description as the whole-page model reads it: numbered names with signs between them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from nrpd_extras.whole_page.headers import Header
from nrpd_extras.whole_page.text import Word, keys, prefixes, words, years
from nrpd_utils.core.table import Table

LAST_SLOT = 7  # Any later name shares this number.
_AGGREGATING = keys(words("sum average avg mean max maximum highest min minimum lowest"))
_SIGN_WORDS = "plus|minus|less|times|x|over|(?:multiplied|divided) by|is greater than|to the power of"
_SIGN = rf"[\[\]()+*/^>]| - |\b(?:{_SIGN_WORDS})\b"


class Part(NamedTuple):
    """A name or a sign in a description."""

    slot: int  # The name's number, from 1, which a repeated name keeps. A sign has 0.
    text: tuple[Word, ...]


def description_parts(description: str, table: Table) -> list[Part]:
    """Return a description split into names and signs. A row's exact name stays whole, even if it has a sign in it."""
    row_names = {row[0].lower() for row in table.rows if any(map(str.isalnum, row[0]))}
    longest_first = sorted(row_names, key=len, reverse=True)
    exact_names = [rf"(?<![^\s(\[]){re.escape(name)}(?=$| [-+*/^>\]])" for name in longest_first]
    separators = "|".join([*exact_names, _SIGN])

    slots: dict[frozenset[str], int] = {}
    parts = []
    for piece in re.split(f"({separators})", description.lower()):
        if not piece:
            continue
        text = words(piece)
        slot = 0
        if piece in row_names or _looks_like_name(piece):
            identity = frozenset(word.key for word in text)
            slot = slots.setdefault(identity, len(slots) + 1)
        parts.append(Part(slot=min(LAST_SLOT, slot), text=text))
    return parts


def _looks_like_name(piece: str) -> bool:
    """Return whether a piece has a year, or a word that is neither a sign nor an aggregate such as `sum`."""
    text = words(piece)
    if years(text):
        return True
    if re.fullmatch(_SIGN, piece):
        return False
    return bool(keys(text) - _AGGREGATING)


def slots_of_rows(rows: Sequence[Header], parts: Sequence[Part]) -> dict[int, int]:
    """Return a name's number for each row that the name fits best, by the row's place."""
    slots: dict[int, int] = {}
    best_fits: dict[int, float] = {}
    for part in parts:
        if not part.slot:
            continue
        fits = {row.place: _overlap(prefixes(part.text), prefixes(row.text)) for row in rows}
        best_fit = max(fits.values(), default=0)
        for place, fit in fits.items():
            if fit == best_fit and fit > best_fits.get(place, 0):
                slots[place] = part.slot
                best_fits[place] = fit
    return slots


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / max(1, len(one | other))
