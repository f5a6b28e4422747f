"""Filling a formula's slots: a beam search over several pickers' mean opinion."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from nrpd_utils.solvers.guided.features import Candidates, Inputs, relations
from nrpd_utils.solvers.guided.picker import Pick, Picker, Read

BEAM, NEGLIGIBLE = 8, 1e-3


class Filling(NamedTuple):
    probability: float
    cells: tuple[int, ...]


@torch.inference_mode()
def read(pickers: Sequence[Picker], inputs: Inputs) -> list[Read]:
    return [picker.read([inputs]) for picker in pickers]


@torch.inference_mode()
def fillings(
    pickers: Sequence[Picker], reads: Sequence[Read], inputs: Inputs, slots: Sequence[Candidates]
) -> list[Filling]:
    """The likeliest first. There are none if a slot has no cell on offer."""
    beam = [Filling(1.0, ())]
    for candidates in slots:
        if not len(candidates.cells):
            return []
        picks = [Pick(0, candidates, relations(inputs, candidates, filling.cells)) for filling in beam]
        opinions = torch.stack([picker(seen, picks) for picker, seen in zip(pickers, reads, strict=True)])
        joint = (
            opinions.exp().mean(dim=0).double()
            * torch.tensor([f.probability for f in beam], dtype=torch.double)[:, None]
        )
        values, places = (part.tolist() for part in joint.flatten().topk(min(BEAM, joint.numel())))
        beam = [
            Filling(
                value,
                (*beam[place // len(candidates.cells)].cells, int(candidates.cells[place % len(candidates.cells)])),
            )
            for value, place in zip(values, places, strict=True)
            if value >= NEGLIGIBLE * values[0]
        ]
    return beam
