"""Picking the few sentences of a page that may hold an operand, by their words in common with the question."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn

from nrpd_extras.whole_page.text import Word, keys, pairs, sentences, words, years
from nrpd_utils.core.example import Example
from nrpd_utils.core.numbers import face_value
from nrpd_utils.core.table import cells_holding

FEATURES = 26
MOST_SENTENCES = 4
LEAST_CHANCE = 0.03
_ARITHMETIC = keys(words("percent percentage change ratio portion growth rate increase decrease millions total"))

Sentence = tuple[Word, ...]


def candidates(example: Example) -> tuple[list[Sentence], list[list[float]]]:
    """The sentences that have an amount, and the features of each."""
    table_at = len(example.prose) - example.prose_after
    page = [(at, piece) for at, text in enumerate(example.prose) for piece in sentences(text)]
    question, stems = words(example.question), [keys(piece) for _, piece in page]
    counts = Counter(key for found in stems for key in found)
    weight = {
        key: math.log(1 + len(page) / (1 + counts[key])) / (1 + 2 * (key in _ARITHMETIC)) for key in keys(question)
    }
    rows = [keys(words(row[0])) for row in example.table.rows]
    header = words(" ".join([*example.table.rows[0], *(row[0] for row in example.table.rows)]))
    in_table, asked_years, asked_pairs = keys(header), set(years(question)), pairs(question)
    asked_amounts = {word.key for word in question if word.is_amount}
    cells = {word.key for row in example.table.rows for cell in row[1:] for word in words(cell) if word.is_amount}

    def share(found: set[str]) -> float:
        return math.fsum(weight.get(key, 0) for key in found) / (math.fsum(weight.values()) or 1)

    shares, best_row = [0.0, *map(share, stems), 0.0], max(map(share, rows))
    kept, features = [], []
    for k, (at, piece) in enumerate(page):
        if not (amounts := [place for place, word in enumerate(piece) if word.is_amount]):
            continue
        own, named, numbers = shares[k + 1], set(years(piece)), [piece[place] for place in amounts]
        kept.append(piece)
        features.append(
            [
                *(own, own - max(shares), own - best_row, best_row, shares[k], shares[k + 2]),
                *(share(stems[k] - in_table), share(in_table), 1 / (1 + sum(other > own for other in shares))),
                max(share(keys(piece[max(0, place - 7) : place + 6])) for place in amounts),
                len(pairs(piece) & asked_pairs) / (1 + len(asked_pairs)),
                len(stems[k] & weight.keys()) / (1 + len(stems[k])),
                len(named & asked_years) / (len(asked_years) or 1),
                len(asked_years & set(years(header))) / (len(asked_years) or 1),
                *(bool(asked_years), bool(named), any(word.year in asked_years for word in numbers)),
                *(math.log(len(amounts)), len(piece) / 50, 1 / (1 + abs(at + 0.5 - table_at))),
                any(word.is_money for word in numbers),
                all(word.text.endswith("%") for word in numbers),
                any(word.key in asked_amounts for word in numbers),
                sum(word.key in cells for word in numbers) / len(numbers),
                any(word.text in ("million", "billion") for word in piece),
                any(word.text == "respectively" for word in piece),
            ]
        )
    return kept, features


def needed(example: Example, found: Sequence[Sentence], merit: Sequence[float]) -> set[int]:
    """The sentences with the operands that the table and the question lack. Of several, that with most of them."""
    given = {face_value(word.text) for word in words(example.question) if word.is_amount}
    wanted = {face_value(x) for x in example.gold.literals if not cells_holding(x, example.table)} - given
    held = [wanted & {face_value(word.text) for word in piece if word.is_amount} for piece in found]
    holders = ([k for k, values in enumerate(held) if value in values] for value in wanted)
    return {max(places, key=lambda k: (len(held[k]), merit[k])) for places in holders if places}


class Retriever(nn.Sequential):
    """It is fitted in seconds before the rest is trained, and then left alone.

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
        """Sentences in the page's order, with their chances. With `labels`, those that the program needs are in."""
        found, features = candidates(example)
        chances = self.chances(features)
        forced = needed(example, found, chances) if labels and example.program else set()
        likely = [k for k, chance in enumerate(chances) if chance >= LEAST_CHANCE or k in forced]
        best = sorted(likely, key=lambda k: (k not in forced, -chances[k]))[: max(MOST_SENTENCES, len(forced))]
        return [(found[k], chances[k]) for k in sorted(best)]

    def fit(self, examples: Sequence[Example], steps: int = 300) -> None:
        """The labels come from the programs' numbers, so `gold_inds` is not needed."""
        rows, right = list[list[float]](), list[bool]()
        for example in examples:
            found, features = candidates(example)
            wanted = needed(example, found, [row[0] for row in features])
            rows += features
            right += [k in wanted for k in range(len(found))]
        if not any(right):  # Tables with no text teach it nothing, and must not make it forget.
            return
        x: Tensor = torch.tensor(rows, dtype=torch.float32)
        y = torch.tensor(right, dtype=torch.float32)
        optimizer = torch.optim.AdamW(self.requires_grad_().parameters(), 0.02, weight_decay=0.05)
        for _ in range(steps):
            nn.functional.binary_cross_entropy_with_logits(self(x), y).backward()
            optimizer.step()
            optimizer.zero_grad()
        self.requires_grad_(False)
