"""A small stand-in for FinQANet's retriever: it reads the question, and ranks a page's rows and sentences."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from nrpd_utils.core.example import Example
from nrpd_utils.core.files import digest
from nrpd_utils.paper.facts import (
    MOST_WORDS,
    RETRIEVER_WEIGHTS,
    WORD_BUCKETS,
    Fact,
    facts_of,
    features_of,
    word_buckets,
)

FEATURES = 68
WIDTH = 64
WORD_WIDTH = 24
FOLDS = 5


class Inputs(NamedTuple):
    """One page as numbers or, with a first dimension more, a padded batch of pages."""

    features: Tensor  # [facts, FEATURES]
    fact_words: Tensor  # [facts, WORD_BUCKETS]
    question_words: Tensor  # [1, WORD_BUCKETS]
    is_real: Tensor  # [facts]


def _bag(buckets: list[int]) -> Tensor:
    bag = torch.zeros(WORD_BUCKETS, dtype=torch.bool)
    bag[buckets] = True
    return bag


def inputs_of(page: Example, facts: Sequence[Fact]) -> Inputs:
    return Inputs(
        features=torch.tensor(features_of(page, facts), dtype=torch.float64),
        fact_words=torch.stack([_bag(word_buckets(fact.name, MOST_WORDS) if fact.is_row else []) for fact in facts]),
        question_words=_bag(word_buckets(page.question))[None],
        is_real=torch.ones(len(facts), dtype=torch.bool),
    )


def batch_of(pages: Sequence[Inputs]) -> Inputs:
    return Inputs(*(pad_sequence(list(part), batch_first=True) for part in zip(*pages, strict=True)))


class Ranker(nn.Module):
    """Scores each fact from its own features, its neighbours' and the whole page's."""

    def __init__(self) -> None:
        super().__init__()
        self.fact_words = nn.Linear(WORD_BUCKETS, WORD_WIDTH, bias=False)
        self.question_words = nn.Linear(WORD_BUCKETS, WORD_WIDTH, bias=False)
        self.alone = nn.Sequential(nn.Linear(FEATURES + 3 * WORD_WIDTH, WIDTH), nn.GELU(), nn.Dropout(0.1))
        self.in_context = nn.Sequential(nn.Linear(4 * WIDTH, WIDTH), nn.GELU(), nn.Dropout(0.1), nn.Linear(WIDTH, 1))
        self.word_dropout = nn.Dropout(0.3)

    def forward(self, batch: Inputs) -> Tensor:
        """Return each fact's log-odds of holding an operand: [pages, facts]."""
        dtype = self.fact_words.weight.dtype
        words = self.word_dropout(self.fact_words(batch.fact_words.to(dtype)))
        asked = self.word_dropout(self.question_words(batch.question_words.to(dtype))).expand_as(words)
        own = self.alone(torch.cat([batch.features.to(dtype), words, asked, words * asked], -1))
        own = own * batch.is_real[..., None]
        above = functional.pad(own, (0, 0, 1, -1))
        below = functional.pad(own, (0, 0, -1, 1))
        page = own.relu().amax(1, keepdim=True).expand_as(own)
        return self.in_context(torch.cat([own, above, below, page], -1)).squeeze(-1)


def fold_of(page: Example) -> int:
    """Return which ranker scores a page: one that was trained without it.

    A training question thus gets the context that it would get if it were new.
    """
    return int(digest(page.table.rows), 16) % FOLDS


@cache
def shipped_rankers() -> nn.ModuleList:
    """Return the rankers in double precision, so that rounding does not order facts otherwise on another machine."""
    with torch.random.fork_rng(devices=[]):
        rankers = nn.ModuleList(Ranker() for _ in range(FOLDS))
    rankers.load_state_dict(load_file(RETRIEVER_WEIGHTS))
    return rankers.double().eval()


@torch.no_grad()
def ranked_facts(page: Example) -> list[Fact]:
    """Return a page's facts, the likeliest to hold an operand first."""
    facts = facts_of(page)
    ranker = shipped_rankers()[fold_of(page)]
    scores = ranker(batch_of([inputs_of(page, facts)]))[0].round(decimals=8)
    return [facts[at] for at in scores.argsort(descending=True, stable=True)]
