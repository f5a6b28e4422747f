"""How to train: the batches, the learning rate, the checks on dev data and the rule for stopping."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate


@dataclass(frozen=True)
class Recipe:
    """How to train. The defaults are FinQANet's: plain Adam at a constant rate."""

    epochs: int = 1
    max_examples: int | None = None  # Stop after this many, even in mid-epoch.
    batch_size: int = 16
    encoder_lr: float = 2e-5
    decoder_lr: float = 2e-5
    warmup: float | None = None  # The share of steps over which the rate rises, before it falls to zero.
    clip: float | None = None
    freeze_embeddings: bool = False
    dropout: float | None = None  # None keeps the model's own rate.
    attention_dropout: float | None = None
    tokens_per_pass: int | None = None  # A batch with more is split. None fits the device.
    dev_checks: int = 1
    seed: int = 0
    # Train to convergence: stop when this many dev checks in a row set no record. The end is then not known in
    # advance, so the rate cannot fall towards it. It rises until the first check and stays, and the weights that are
    # checked and kept are a moving average, which does the same smoothing. `warmup` and `dev_checks` are not used.
    patience: int | None = None
    check_every: int = 1000  # With patience, the examples between checks, or half an epoch if that is more.

    def budget(self, size: int) -> int:
        """The most examples that are trained on, when there are `size` different ones."""
        return min(self.epochs * size, self.max_examples or self.epochs * size)

    def interval(self, size: int) -> int:
        """With patience, the examples between two checks."""
        return max(self.check_every, size // 2)


def schedule(recipe: Recipe, size: int) -> list[tuple[int, list[int]]]:
    """The epoch and the examples of every step. It follows from the seed, so a checkpoint need only count steps."""
    steps, left = [], recipe.budget(size)
    for epoch in range(recipe.epochs):
        order = random.Random(f"order {recipe.seed} {epoch}").sample(range(size), min(size, left))
        steps += [(epoch, order[at : at + recipe.batch_size]) for at in range(0, len(order), recipe.batch_size)]
        left -= len(order)
    return steps


def check_steps(recipe: Recipe, size: int) -> list[int]:
    """The steps after which the model is checked on dev data, in order. The last step is always one."""
    seen = [0, *accumulate(len(chosen) for _, chosen in schedule(recipe, size))]
    total, interval = len(seen) - 1, recipe.interval(size)
    if not recipe.patience:
        return sorted({math.ceil(total * (k + 1) / recipe.dev_checks) for k in range(recipe.dev_checks)})
    return [step for step in range(1, total) if seen[step] // interval > seen[step - 1] // interval] + [total]


def rate_factor(step: int, total: int, warmup: float | None) -> float:
    """The share of the full learning rate at a step, in a run of known length."""
    if warmup is None:
        return 1.0
    rising = max(1, round(warmup * total))
    return min((step + 1) / rising, (total - step) / max(1, total - rising))


def has_converged(accuracies: Sequence[float], patience: int | None) -> bool:
    """Whether none of the last `patience` checks beat the best before them. A model still at zero has not begun."""
    if not patience or len(accuracies) <= patience:
        return False
    return max(accuracies[-patience:]) <= max(accuracies[:-patience]) > 0
