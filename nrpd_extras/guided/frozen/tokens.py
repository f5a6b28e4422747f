"""A description split into tokens: words, numbers, quoted names, signs and brackets."""

import re
from collections.abc import Iterator

from nrpd_extras.guided.frozen.notation import CLOSES, JOINS, OPERATORS
from nrpd_extras.guided.frozen.words import folded

LONGEST_PHRASE = 5  # Tokens.
_TOKEN = re.compile(r"\"[^\"]+\"|\u201c[^\u201d]+\u201d|(?:\d[\d,]*\d|\d)(?:\.\d+)?%?(?!\w)|\.\d+|\w+|\*\*|\S")
_BRACKETS = (*CLOSES, *CLOSES.values())


class Tokens:
    """A description's tokens in lower case, which remember where they are in its text."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.matches = list(_TOKEN.finditer(text))
        self.all = [folded(match[0]) for match in self.matches]

    def __len__(self) -> int:
        return len(self.all)

    def at(self, place: int) -> str:
        """Return a token, or an empty text past the end."""
        return self.all[place] if place < len(self.all) else ""

    def written(self, start: int, stop: int) -> str:
        """Return the tokens from `start` up to `stop` as they were typed."""
        return self.text[self.matches[start].start() : self.matches[stop - 1].end()]

    def phrases(self, start: int, meanings: dict[tuple[str, ...], str]) -> Iterator[tuple[int, str]]:
        """Yield where each known phrase that starts here stops, and the operation that it means."""
        for stop in range(start + 1, min(start + LONGEST_PHRASE, len(self.all)) + 1):
            if op := meanings.get(tuple(self.all[start:stop])):
                yield stop, op

    def _is_sign(self, place: int) -> bool:
        return self.at(place) in _BRACKETS or any(self.phrases(place, OPERATORS))

    def may_follow_name(self, place: int) -> bool:
        """Return whether a name may end before this token: it is a sign, a bracket, a list's comma, or the end."""
        token = self.at(place)
        return not token or (token,) in JOINS or self._is_sign(place)

    def signs(self, start: int, stop: int) -> list[str]:
        """Return the signs and brackets among some tokens, without the hyphens and slashes inside words."""
        found = []
        for place in range(start, stop):
            is_inner = start < place < stop - 1
            if is_inner and self._joins_words(place):
                continue
            if self._is_sign(place):
                found.append(self.all[place])
        return found

    def _joins_words(self, place: int) -> bool:
        has_no_spaces = self.matches[place - 1].end() + 1 == self.matches[place + 1].start()
        return has_no_spaces and self.all[place] in ("-", "/")

    def closing(self, opening: int) -> int | None:
        """Return where a bracket with something in it closes, or None if there is no such bracket at `opening`."""
        opens = self.at(opening)
        closes = CLOSES.get(opens)
        if closes is None or closes not in self.all[opening + 2 :]:
            return None
        depth = 0
        for place in range(opening + 2, len(self.all)):
            if self.all[place] == opens:
                depth += 1
            elif self.all[place] == closes:
                depth -= 1
            if depth < 0:
                return place
        return self.all.index(closes, opening + 2)
