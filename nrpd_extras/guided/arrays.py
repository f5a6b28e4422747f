"""Two small steps from features to arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def floats(values: Sequence[Any]) -> np.ndarray:
    return np.array(values, dtype=np.float32)


def one_hot(value: object, options: Sequence[object]) -> list[bool]:
    """Return whether a value equals each option. All are false for a value that is none of them."""
    return [value == option for option in options]
