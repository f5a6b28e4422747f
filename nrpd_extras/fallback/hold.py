"""Holding a decoder to an outline: which options it may choose at each point of the program."""

from collections.abc import Sequence

import torch
from torch import Tensor

from nrpd_extras.fallback.outline import Outline
from nrpd_utils.core.errors import DescriptionError
from nrpd_utils.core.formulas import compiled, is_slot, slot_number
from nrpd_utils.core.program import CONSTANTS
from nrpd_utils.model.options import EOF, INDEX, MAX_STEPS, RESERVED

STAND_IN = "const_10"  # What the decoder is fed for a number that is none of its constants, such as 12.


def _word(leaf: str) -> str:
    if is_slot(leaf):
        return str(slot_number(leaf))
    return leaf if leaf in CONSTANTS else STAND_IN


class Hold:
    """`pointers` has, for each slot, the numbers of the model's pointers that may fill it."""

    def __init__(self, outline: Outline, pointers: Sequence[Sequence[int]]) -> None:
        steps = compiled(outline.formula, _word, _word).steps
        if len(steps) > MAX_STEPS:
            raise DescriptionError(f"A model writes at most {MAX_STEPS} steps.")
        if not all(pointers):
            raise DescriptionError("The model sees no figure for a name of the description.")
        self.pointers = pointers
        self.words = [word for step in steps for word in step]  # One for each choice. A number is a slot's.

    def mask(self, options: int) -> Tensor:
        """Return what is allowed, for a batch of one: [1, choices, options]. Closing brackets are no choices."""
        allowed = torch.zeros(3 * MAX_STEPS + 1, options, dtype=torch.bool)
        for at, word in enumerate(self.words):
            if word.isdigit():
                allowed[at, [len(RESERVED) + pointer for pointer in self.pointers[int(word)]]] = True
            else:
                allowed[at, INDEX[word]] = True
        allowed[len(self.words) :, EOF] = True
        return allowed[None]

    def picks(self, choices: Sequence[int]) -> list[int]:
        """Return the pointer that was chosen for each slot."""
        return [choices[self.words.index(str(slot))] - len(RESERVED) for slot in range(len(self.pointers))]
