"""Trying a variation's hooks, so that keys hold what the hooks do, whichever files and modules make them do it."""

import math
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from nrpd_utils.study.settings import Settings
from nrpd_utils.study.showcase import SHOWCASE


@contextmanager
def same_draws() -> Iterator[None]:
    """Give a hook that uses `random` or `numpy.random` the same numbers in every process."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(0)
    np.random.seed(0)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def loss_trial(loss: Callable[[Any, Any], Any]) -> list[str]:
    """Return the size of a loss and of its gradient on made-up choices, from wholly unsure ones to very sure ones."""
    import torch  # Only here, since a study that trains nothing does without it.

    choices, options = 256, 128
    with same_draws(), torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        sureness = torch.logspace(-2, 1, choices)[:, None]
        scores = sureness * torch.randn(choices, options)
        right = torch.rand(choices, options) < 0.01
        right[torch.arange(choices), torch.randint(options, (choices,))] = True
        scores[::2] += 4 * sureness[::2] * right[::2]  # Half of the choices lean to a gold option.
        forbidden = (torch.rand(choices, options) < 0.5) & ~right
        scores = scores.masked_fill(forbidden, -math.inf).requires_grad_()
        losses = loss(scores, right)
        (gradient,) = torch.autograd.grad(losses.sum(), scores)
    total = losses[losses.isfinite()].double().sum()
    slope = gradient[gradient.isfinite()].double().norm()
    return [f"{size.item():.5e}" for size in (total, slope)]  # Rounded, since processors differ in the last places.


def model_trial(change: Callable[[Any], object], settings: Settings) -> list[Any]:
    """Return the layers, weights and training loss of a new generator that a `model` hook has changed."""
    import torch

    from nrpd_utils.model.generator import ProgramGenerator
    from nrpd_utils.model.packing import weights_digest

    s = settings
    with same_draws(), torch.random.fork_rng(devices=[]):
        model = ProgramGenerator.from_encoder(
            s.encoder, layers=s.encoder_layers, width=s.encoder_width, revision=s.encoder_revision
        )
        model.changed(change).train()
        weights = weights_digest(model.state_dict())
        loss = model(model.batch(model.encode(SHOWCASE)))
    layers = [(name, type(layer).__name__, layer.extra_repr()) for name, layer in model.named_modules()]
    frozen = [name for name, weight in model.named_parameters() if not weight.requires_grad]
    return [model.config, layers, frozen, weights, f"{loss.item():.3f}"]
