"""The features of a table's lines, which are its rows or its columns. Stored models depend on their order."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nrpd_extras.guided.arrays import floats, one_hot
from nrpd_extras.guided.frozen.axes import Axis, periods_asked
from nrpd_extras.guided.frozen.words import Word, content, folded
from nrpd_extras.guided.vectors import WordVectors
from nrpd_utils.core.periods import Mention

MAX_WORDS = 64
_HEADER_KINDS = {
    "total": re.compile(r"\btotal"),
    "opening": re.compile(r"\b(?:begin|opening|january 1)"),
    "closing": re.compile(r"\b(?:end|closing|balance)"),
    "later": re.compile(r"\b(?:thereafter|more than|after|beyond)"),
    "net": re.compile(r"\bnet"),
    "rate": re.compile(r"\b(?:average|per|price)"),
    "count": re.compile(r"\b(?:number|shares)"),
    "soon": re.compile(r"\b(?:less than|within)"),
}


class Question(NamedTuple):
    text: str
    words: tuple[Word, ...]
    unspent: list[Word]  # The words that neither name a period nor a row of the description.


class Lines(NamedTuple):
    """The rows, or the columns, that may be picked."""

    places: list[int]
    features: np.ndarray  # [lines, features]
    meanings: np.ndarray  # [lines, vector width]
    mentions: np.ndarray  # [lines, question words]: where the question speaks of each
    times: np.ndarray  # In years, or NaN


def is_inside(word: Word, mentions: Iterable[Mention]) -> bool:
    """Return whether a word of the question is part of any of these mentions of a period."""
    return any(mention.start <= word.start < mention.stop for mention in mentions)


class _PeriodMatch:
    """How the periods of an axis's headers stand to those that a question mentions."""

    def __init__(self, axis: Axis, question: str) -> None:
        self.periods = axis.periods
        asked = periods_asked(question, axis.day_first)
        self.mentions: dict[int, list[Mention]] = {}  # Of each header that the question names.
        self.matched: list[Mention] = []  # Those that name any header, in the question's order.
        for mention in asked:
            places = axis.within(mention.period) or axis.around(mention.period.year)
            for place in places:
                self.mentions.setdefault(place, []).append(mention)
            if places:
                self.matched.append(mention)
        self.asked_years = sorted({mention.period.year for mention in asked} - {0})
        self.newest_first = sorted({period.end for period in self.periods.values()}, reverse=True)
        self.named_ends = sorted({self.periods[place].end for place in self.mentions})

    def features(self, place: int) -> list[bool]:
        own = self.mentions.get(place, [])
        is_named_first = bool(own) and own[0] == self.matched[0]
        is_named_last = bool(own) and own[-1] == self.matched[-1]
        asks_for_missing_year = bool(self.asked_years and self.periods and not self.mentions)
        return [
            place in self.periods,
            len(own) > 0,
            len(own) > 1,
            len(self.mentions) > 0,
            len(self.mentions) > 1,
            len(self.mentions) > 2,
            is_named_first,
            is_named_last,
            *self._among_named(place),
            *self._years_from_asked(place),
            *self._recency(place),
            asks_for_missing_year,
        ]

    def _among_named(self, place: int) -> list[bool]:
        """Return whether a header's period is the earliest that is named, the latest, and between those two."""
        if place not in self.periods or not self.named_ends:
            return [False, False, False]
        end = self.periods[place].end
        earliest, latest = self.named_ends[0], self.named_ends[-1]
        return [end == earliest, end == latest, earliest < end < latest]

    def _years_from_asked(self, place: int) -> list[bool]:
        """Return how far a header's year is from the earliest year asked, and from the latest."""
        year = self.periods[place].year if place in self.periods else 0
        from_earliest = from_latest = None
        if year and self.asked_years:
            from_earliest = year - self.asked_years[0]
            from_latest = year - self.asked_years[-1]
        return [*one_hot(from_earliest, (-2, -1, 1)), *one_hot(from_latest, (-2, -1, 1, 2))]

    def _recency(self, place: int) -> list[bool]:
        """Return whether a header's period is the table's newest, its second newest, and its oldest."""
        rank = self.newest_first.index(self.periods[place].end) if place in self.periods else None
        return one_hot(rank, (0, 1, len(self.newest_first) - 1))


class _WordScores(NamedTuple):
    """How well a header's words match the question. A rarity counts each word less the more headers have it."""

    share_found: float
    rarity_found: float
    share_unspent: float
    rarity_unspent: float
    shared_pairs: float
    rarity_inside: float
    mean_similarity: float
    best_similarity: float


def _rarity(stems: Iterable[str], holders: Counter[str]) -> float:
    return min(sum(1 / holders[stem] for stem in stems), 4) / 2


class _WordMatch:
    """How the words of some headers of an axis stand to a question's."""

    def __init__(self, axis: Axis, places: Sequence[int], question: Question, vectors: WordVectors) -> None:
        self.axis = axis
        asked = list(content(question.text)[:MAX_WORDS])
        self.hits = axis.hits(asked)
        self.unspent_hits = axis.hits(question.unspent)
        self.first_hits = sorted({min(found.values()) for found in self.hits.values()})
        self.holders = Counter(stem for place in places for stem in axis.stems[place])
        self.asked_pairs = {(a.stem, b.stem) for a, b in pairwise(asked)}
        self.asked_vectors = vectors([word.text for word in asked])
        self.vectors = {place: vectors([word.text for word in axis.own_words[place]]) for place in places}
        # Extraction glues words together, as in `othercountries`, so long words are also looked for inside headers.
        long_stems = [word.stem for word in asked if len(word.stem) > 3]
        self.inside = {place: {stem for stem in long_stems if stem in folded(axis.headers[place])} for place in places}
        self.containers = Counter(stem for stems in self.inside.values() for stem in stems)

    def scores(self, place: int) -> _WordScores:
        own = self.axis.own_words[place]
        size = max(1, len(self.axis.stems[place]))
        found = self.hits.get(place, {})
        unspent = self.unspent_hits.get(place, {})
        shared_pairs = [(a, b) for a, b in pairwise(own) if (a.stem, b.stem) in self.asked_pairs]
        similarities = (self.vectors[place] @ self.asked_vectors.T).max(axis=1, initial=0)
        weights = np.array([1 / self.holders[word.stem] for word in own])
        return _WordScores(
            share_found=len(found) / size,
            rarity_found=_rarity(found, self.holders),
            share_unspent=len(unspent) / size,
            rarity_unspent=_rarity(unspent, self.holders),
            shared_pairs=min(len(shared_pairs), 3) / 2,
            rarity_inside=_rarity(self.inside[place], self.containers),
            mean_similarity=float(similarities @ weights / max(weights.sum(), 1e-6)),
            best_similarity=float((similarities * weights).max(initial=0)),
        )

    def features(self, place: int) -> list[float]:
        """Return whether the question has any and all of a header's words, its length, and its turn in the question."""
        own = self.axis.own_words[place]
        found = self.hits.get(place, {})
        is_complete = bool(found) and len(found) == len(self.axis.stems[place])
        turn = self.first_hits.index(min(found.values())) if found else None
        last_turn = len(self.first_hits) - 1
        return [bool(found), is_complete, not own, min(len(own), 10) / 5, *one_hot(turn, (0, 1, 2, last_turn))]

    def meaning(self, place: int) -> np.ndarray:
        """Return one vector for all of a header's words."""
        vectors = self.vectors[place]
        return np.asarray(vectors.sum(axis=0) / math.sqrt(max(1, len(vectors))))

    def mention_weight(self, place: int, word: Word) -> float:
        """Return a header's share of a question's word, which all the headers that have it divide among them."""
        return 1 / self.holders[word.stem] if word.stem in self.hits.get(place, ()) else 0


def _layout_features(axis: Axis, place: int) -> list[float]:
    """Return what kind of header this is, where it stands, and how many there are."""
    header = folded(axis.headers[place])
    count = len(axis.places)
    return [
        place in axis.totals,
        place in axis.derived,
        bool(axis.totals),
        *(bool(kind.search(header)) for kind in _HEADER_KINDS.values()),
        *one_hot(place, (0, 1, 2, count, count - 1, axis.plain[0], axis.plain[-1])),
        place / max(1, count),
        *one_hot(min(count, 6), (1, 2, 3, 4, 5, 6)),
    ]


def _with_comparisons(scores: np.ndarray) -> np.ndarray:
    """Return each line's scores, how far each is behind the best line's, and its share of first place."""
    behind = scores - scores.max(axis=0)
    is_best = (behind > -1e-6) & (scores > 0)
    ties = np.count_nonzero(is_best, axis=0).clip(min=1)
    return np.hstack([scores, behind, np.where(is_best, 1 / ties, 0)], dtype=np.float32)


def _times(axis: Axis, places: Sequence[int]) -> np.ndarray:
    """Return when each line's period ends, in years."""
    ends = [axis.periods[place].end if place in axis.periods else (math.nan, 0, 0) for place in places]
    return floats(ends) @ np.array([1, 1 / 12, 1 / 400])


def lines_of(axis: Axis, places: list[int], question: Question, vectors: WordVectors) -> Lines:
    """Return the features of the rows or columns at these places."""
    by_period = _PeriodMatch(axis, question.text)
    by_words = _WordMatch(axis, places, question, vectors)
    scores = [by_words.scores(place) for place in places]
    others = [
        [*by_period.features(place), *by_words.features(place), *_layout_features(axis, place)] for place in places
    ]
    mentions = np.zeros((len(places), len(question.words)), np.float32)
    for line, place in enumerate(places):
        periods = by_period.mentions.get(place, ())
        for at, word in enumerate(question.words):
            mentions[line, at] = 1 if is_inside(word, periods) else by_words.mention_weight(place, word)
    return Lines(
        places=places,
        features=np.hstack([_with_comparisons(floats(scores)), floats(others)]),
        meanings=floats([by_words.meaning(place) for place in places]),
        mentions=mentions / mentions.sum(axis=1, keepdims=True).clip(min=1),
        times=_times(axis, places),
    )
