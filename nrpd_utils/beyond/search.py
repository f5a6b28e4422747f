"""Filling a formula's slots: a beam search over several pickers' mean opinion."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from nrpd_utils.beyond.features import Opening, Scene, relations
from nrpd_utils.beyond.picker import Pick, Picker, Read

BEAM, NEGLIGIBLE = 8, 1e-3


class Filling(NamedTuple):
    probability: float
    cells: tuple[int, ...]


@torch.inference_mode()
def read(pickers: Sequence[Picker], scene: Scene) -> list[Read]:
    return [picker.read([scene]) for picker in pickers]


@torch.inference_mode()
def fillings(pickers: Sequence[Picker], reads: Sequence[Read], scene: Scene, slots: Sequence[Opening]) -> list[Filling]:
    """The likeliest first. There are none if a slot has no cell on offer."""
    beam = [Filling(1.0, ())]
    for opening in slots:
        if not len(opening.cells):
            return []
        picks = [Pick(0, opening, relations(scene, opening, filling.cells)) for filling in beam]
        opinions = torch.stack([picker(seen, picks) for picker, seen in zip(pickers, reads, strict=True)])
        joint = (
            opinions.exp().mean(dim=0).double()
            * torch.tensor([f.probability for f in beam], dtype=torch.double)[:, None]
        )
        values, places = (part.tolist() for part in joint.flatten().topk(min(BEAM, joint.numel())))
        beam = [
            Filling(value, (*beam[place // len(opening.cells)].cells, int(opening.cells[place % len(opening.cells)])))
            for value, place in zip(values, places, strict=True)
            if value >= NEGLIGIBLE * values[0]
        ]
    return beam
