"""How to train: the batches, the learning rate, the checks on dev data and the rule for stopping."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple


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
        """Return the most examples that are trained on, when there are `size` different ones."""
        return min(self.epochs * size, self.max_examples or self.epochs * size)

    def interval(self, size: int) -> int:
        """Return how many examples lie between two checks on dev data, when training with patience."""
        return max(self.check_every, size // 2)


class ScheduledStep(NamedTuple):
    epoch: int
    indices: list[int]  # Of the examples in the step's batch.


def schedule(recipe: Recipe, size: int) -> list[ScheduledStep]:
    """Return every step of training. The steps follow from the seed, so a checkpoint need only count them."""
    steps = []
    left = recipe.budget(size)
    for epoch in range(recipe.epochs):
        rng = random.Random(f"order {recipe.seed} {epoch}")
        order = rng.sample(range(size), min(size, left))
        for start in range(0, len(order), recipe.batch_size):
            steps.append(ScheduledStep(epoch=epoch, indices=order[start : start + recipe.batch_size]))
        left -= len(order)
    return steps


def examples_in(steps: Sequence[ScheduledStep]) -> int:
    return sum(len(step.indices) for step in steps)


def check_steps(recipe: Recipe, size: int) -> list[int]:
    """Return the steps after which the model is checked on dev data, in order. The last step is always one."""
    steps = schedule(recipe, size)
    total = len(steps)
    if not recipe.patience:
        return sorted({math.ceil(total * check / recipe.dev_checks) for check in range(1, recipe.dev_checks + 1)})
    seen_after = accumulate((len(step.indices) for step in steps), initial=0)
    intervals_after = [seen // recipe.interval(size) for seen in seen_after]
    ending_an_interval = [step for step in range(1, total) if intervals_after[step] > intervals_after[step - 1]]
    return [*ending_an_interval, total]


def rate_factor(step: int, total: int, warmup: float | None) -> float:
    """Return the share of the full learning rate at a step, in a run of known length."""
    if warmup is None:
        return 1.0
    rising = max(1, round(warmup * total))
    return min((step + 1) / rising, (total - step) / max(1, total - rising))


def has_converged(accuracies: Sequence[float], patience: int | None) -> bool:
    """Return whether none of the last `patience` checks beat the best before them."""
    if not patience or len(accuracies) <= patience:
        return False
    best_before = max(accuracies[:-patience])
    best_since = max(accuracies[-patience:])
    has_begun = best_before > 0  # A model that is still at zero has not converged.
    return has_begun and best_since <= best_before
