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
        """Return the likeliest line, with a pull towards no change that matters only when there are few examples."""
        import numpy as np
        from scipy.optimize import minimize

        log_odds = np.array([_logit(probability) for probability in probabilities])
        signs = np.where(right, 1.0, -1.0)

        def loss(line: np.ndarray) -> float:
            slope, shift = line
            log_loss = np.logaddexp(0, -signs * (slope * log_odds + shift)).sum()
            return float(log_loss + (slope - 1) ** 2 + shift**2)

        slope, shift = minimize(loss, x0=[1, 0], bounds=[(0.05, None), (None, None)]).x
        return cls(slope=float(slope), shift=float(shift))

    def __call__(self, probability: float) -> float:
        return 1 / (1 + math.exp(-self.slope * _logit(probability) - self.shift))
