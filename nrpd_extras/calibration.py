"""Turning a model's probability into one that comes true as often as it says."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self


def _logit(probability: float) -> float:
    clipped = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(clipped / (1 - clipped))


class Calibration(NamedTuple):
    """Platt's scaling: a line through the log odds."""

    slope: float = 1.0
    shift: float = 0.0

    @classmethod
    def fit(cls, probabilities: Sequence[float], right: Sequence[bool]) -> Self:
        """By likelihood, with a pull towards no change that matters only when there are few examples."""
        import numpy as np
        from scipy.optimize import minimize

        odds, signs = np.array([_logit(p) for p in probabilities]), np.where(right, 1.0, -1.0)

        def loss(line: np.ndarray) -> float:
            return float(np.logaddexp(0, -signs * (line[0] * odds + line[1])).sum() + (line[0] - 1) ** 2 + line[1] ** 2)

        return cls(*map(float, minimize(loss, [1, 0], bounds=[(0.05, None), (None, None)]).x))

    def __call__(self, probability: float) -> float:
        return 1 / (1 + math.exp(-self.slope * _logit(probability) - self.shift))
