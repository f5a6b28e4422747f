"""Picking the few sentences of a page that may hold an operand, by their words in common with the question."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import torch
from torch import nn

from nrpd_extras.whole_page.text import Sentence, keys, pairs, sentences, words, years
from nrpd_utils.core.example import Example
from nrpd_utils.core.numbers import face_value
from nrpd_utils.core.table import cells_holding

MOST_SENTENCES = 4
LEAST_CHANCE = 0.03
_ARITHMETIC = keys(words("percent percentage change ratio portion growth rate increase decrease millions total"))


class SentenceFeatures(NamedTuple):
    """What the retriever sees of a sentence, in the order that stored models were trained on.

    An overlap is the share of the question's words that a text has, with rare words weighing more.
    """

    overlap: float
    overlap_over_best_sentence: float
    overlap_over_best_row: float
    best_row_overlap: float
    previous_overlap: float
    next_overlap: float
    overlap_beyond_headers: float
    headers_overlap: float
    reciprocal_rank: float
    overlap_near_amount: float
    share_of_asked_pairs: float
    share_of_own_words: float
    share_of_asked_years: float
    headers_share_of_asked_years: float
    question_has_year: bool
    has_year: bool
    has_amount_of_asked_year: bool
    log_amounts: float
    length: float
    nearness_to_table: float
    has_money: bool
    has_only_percentages: bool
    has_asked_amount: bool
    share_of_amounts_in_cells: float
    has_scale_word: bool
    has_respectively: bool


FEATURES = len(SentenceFeatures._fields)


class _Prose:
    """An example's sentences, and what their features are measured against."""

    def __init__(self, example: Example) -> None:
        self.sentences: list[Sentence] = []
        self.distances: list[float] = []  # From the table, in sentences.
        table_at = len(example.prose) - example.prose_after
        for at, text in enumerate(example.prose):
            for sentence in sentences(text):
                self.sentences.append(sentence)
                self.distances.append(abs(at + 0.5 - table_at))
        self.stems = [keys(sentence) for sentence in self.sentences]

        question = words(example.question)
        self.weights = _weights(keys(question), self.stems)
        self.total_weight = math.fsum(self.weights.values()) or 1
        self.asked_years = set(years(question))
        self.asked_pairs = pairs(question)
        self.asked_amounts = {word.key for word in question if word.is_amount}

        rows = example.table.rows
        row_names = [row[0] for row in rows]
        headers = words(" ".join([*rows[0], *row_names]))
        self.header_stems = keys(headers)
        self.header_years = set(years(headers))
        self.cell_amounts = {word.key for row in rows for cell in row[1:] for word in words(cell) if word.is_amount}

        self.overlaps = [self.overlap(stems) for stems in self.stems]
        self.best_row_overlap = max(self.overlap(keys(words(name))) for name in row_names)

    def overlap(self, stems: set[str]) -> float:
        return math.fsum(self.weights.get(stem, 0) for stem in stems) / self.total_weight

    def _share_of_asked_years(self, named: set[int]) -> float:
        return len(named & self.asked_years) / max(1, len(self.asked_years))

    def _overlap_near_amount(self, sentence: Sentence) -> float:
        """Return the best overlap of the dozen words round any of a sentence's amounts."""
        windows = [sentence[max(0, at - 7) : at + 6] for at, word in enumerate(sentence) if word.is_amount]
        return max(self.overlap(keys(window)) for window in windows)

    def features(self, k: int) -> SentenceFeatures:
        """Return the features of sentence k, which must have an amount."""
        sentence, stems, overlap = self.sentences[k], self.stems[k], self.overlaps[k]
        amounts = [word for word in sentence if word.is_amount]
        amounts_in_cells = [word for word in amounts if word.key in self.cell_amounts]
        better_sentences = [other for other in self.overlaps if other > overlap]
        named_years = set(years(sentence))
        texts = {word.text for word in sentence}
        return SentenceFeatures(
            overlap=overlap,
            overlap_over_best_sentence=overlap - max(self.overlaps),
            overlap_over_best_row=overlap - self.best_row_overlap,
            best_row_overlap=self.best_row_overlap,
            previous_overlap=self.overlaps[k - 1] if k > 0 else 0.0,
            next_overlap=self.overlaps[k + 1] if k + 1 < len(self.overlaps) else 0.0,
            overlap_beyond_headers=self.overlap(stems - self.header_stems),
            headers_overlap=self.overlap(self.header_stems),
            reciprocal_rank=1 / (1 + len(better_sentences)),
            overlap_near_amount=self._overlap_near_amount(sentence),
            share_of_asked_pairs=len(pairs(sentence) & self.asked_pairs) / (1 + len(self.asked_pairs)),
            share_of_own_words=len(stems & self.weights.keys()) / (1 + len(stems)),
            share_of_asked_years=self._share_of_asked_years(named_years),
            headers_share_of_asked_years=self._share_of_asked_years(self.header_years),
            question_has_year=bool(self.asked_years),
            has_year=bool(named_years),
            has_amount_of_asked_year=any(word.year in self.asked_years for word in amounts),
            log_amounts=math.log(len(amounts)),
            length=len(sentence) / 50,
            nearness_to_table=1 / (1 + self.distances[k]),
            has_money=any(word.is_money for word in amounts),
            has_only_percentages=all(word.text.endswith("%") for word in amounts),
            has_asked_amount=any(word.key in self.asked_amounts for word in amounts),
            share_of_amounts_in_cells=len(amounts_in_cells) / len(amounts),
            has_scale_word="million" in texts or "billion" in texts,
            has_respectively="respectively" in texts,
        )


def _weights(asked: set[str], stems_by_sentence: Sequence[set[str]]) -> dict[str, float]:
    """Return a weight for each stem asked. It is low if many sentences have the stem, or if it is about arithmetic."""
    counts = Counter(stem for stems in stems_by_sentence for stem in stems)
    weights = {}
    for stem in asked:
        rarity = math.log(1 + len(stems_by_sentence) / (1 + counts[stem]))
        weights[stem] = rarity / 3 if stem in _ARITHMETIC else rarity
    return weights


def candidates(example: Example) -> tuple[list[Sentence], list[SentenceFeatures]]:
    """Return the sentences that have an amount, and the features of each."""
    prose = _Prose(example)
    kept = [k for k, sentence in enumerate(prose.sentences) if any(word.is_amount for word in sentence)]
    return [prose.sentences[k] for k in kept], [prose.features(k) for k in kept]


def _amounts(text: Sentence) -> set[float]:
    return {face_value(word.text) for word in text if word.is_amount}


def needed(example: Example, found: Sequence[Sentence], merit: Sequence[float]) -> set[int]:
    """Return the indices of the sentences that hold the operands which the table and the question lack.

    Of several sentences with an operand, the one with the most operands is taken, and then that with the most merit.
    """
    outside_table = [literal for literal in example.gold.literals if not cells_holding(literal, example.table)]
    wanted = set(map(face_value, outside_table)) - _amounts(words(example.question))
    held = [wanted & _amounts(sentence) for sentence in found]
    chosen = set()
    for value in wanted:
        holders = [k for k, values in enumerate(held) if value in values]
        if holders:
            chosen.add(max(holders, key=lambda k: (len(held[k]), merit[k])))
    return chosen


class Retriever(nn.Sequential):
    """A network of one hidden layer that gives each sentence its chance of holding an operand.

    It is fitted in seconds before the rest is trained, and then left alone.
    It computes on the CPU wherever the model is, since reading its chances would make a GPU wait for each example.
    """

    def __init__(self) -> None:
        super().__init__(nn.Linear(FEATURES, 32), nn.GELU(), nn.Linear(32, 1), nn.Flatten(0))
        self.requires_grad_(False)

    def _apply(self, *_: object, **__: object) -> Self:
        """Stay as it is when the model is moved: this is torch's hook for `to`, `cuda` and `double`."""
        return self

    def chances(self, features: Sequence[Sequence[float]]) -> list[float]:
        given = torch.tensor(features).view(-1, FEATURES)
        return list(self(given.float()).sigmoid().tolist())

    def pick(self, example: Example, labels: bool = False) -> list[tuple[Sentence, float]]:
        """Return the likeliest sentences and their chances, in page order. `labels` adds those of the gold program."""
        found, features = candidates(example)
        chances = self.chances(features)
        forced = needed(example, found, chances) if labels and example.program else set()
        likely = [k for k, chance in enumerate(chances) if chance >= LEAST_CHANCE or k in forced]
        best = sorted(likely, key=lambda k: (k not in forced, -chances[k]))[: max(MOST_SENTENCES, len(forced))]
        return [(found[k], chances[k]) for k in sorted(best)]

    def fit(self, examples: Sequence[Example], steps: int = 300) -> None:
        """Train in place. The labels come from the programs' numbers, so `gold_inds` is not needed."""
        rows: list[SentenceFeatures] = []
        right: list[bool] = []
        for example in examples:
            found, features = candidates(example)
            wanted = needed(example, found, [row.overlap for row in features])
            rows += features
            right += [k in wanted for k in range(len(found))]
        if not any(right):  # Tables with no text teach it nothing, and must not make it forget.
            return
        x = torch.tensor(rows, dtype=torch.float32)
        y = torch.tensor(right, dtype=torch.float32)
        optimizer = torch.optim.AdamW(self.requires_grad_().parameters(), lr=0.02, weight_decay=0.05)
        for _ in range(steps):
            nn.functional.binary_cross_entropy_with_logits(self(x), y).backward()
            optimizer.step()
            optimizer.zero_grad()
        self.requires_grad_(False)
