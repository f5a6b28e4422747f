"""Beam search for the cells that fill a formula's slots, by the mean opinion of several pickers."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from nrpd_extras.guided.features import Candidates, Inputs, relations
from nrpd_extras.guided.picker import Pick, Picker

BEAM = 8
NEGLIGIBLE = 1e-3  # A filling with less than this share of the best one's probability is dropped.


class Filling(NamedTuple):
    """A cell for each slot so far, and the probability of them all."""

    probability: float
    cells: tuple[int, ...]


class Search:
    """Some pickers that have read one question and its table."""

    @torch.inference_mode()
    def __init__(self, pickers: Sequence[Picker], inputs: Inputs) -> None:
        self.pickers = pickers
        self.inputs = inputs
        self.encodings = [picker.encode([inputs]) for picker in pickers]

    def likeliest_shapes(self, count: int) -> list[tuple[int, float]]:
        """Return the indices of the formulas that the pickers would propose, each with its probability."""
        probabilities = torch.cat([encoding.shapes for encoding in self.encodings]).exp().mean(dim=0)
        top = probabilities.topk(count)
        return list(zip(top.indices.tolist(), top.values.tolist(), strict=True))

    @torch.inference_mode()
    def fillings(self, slots: Sequence[Candidates]) -> list[Filling]:
        """Return the likeliest ways to fill the slots. There are none if a slot has no cell on offer."""
        beam = [Filling(probability=1.0, cells=())]
        for candidates in slots:
            if not len(candidates.cells):
                return []
            beam = self._extended(beam, candidates)
        return beam

    def _extended(self, beam: Sequence[Filling], candidates: Candidates) -> list[Filling]:
        """Return the likeliest fillings that have one more slot than those of the beam."""
        picks = [
            Pick(example=0, candidates=candidates, relations=relations(self.inputs, candidates, filling.cells))
            for filling in beam
        ]
        opinions = [picker(encoding, picks) for picker, encoding in zip(self.pickers, self.encodings, strict=True)]
        chances = torch.stack(opinions).exp().mean(dim=0).double()
        so_far = torch.tensor([filling.probability for filling in beam], dtype=torch.double)
        joint = (chances * so_far[:, None]).flatten()
        top = joint.topk(min(BEAM, len(joint)))
        least = NEGLIGIBLE * top.values[0].item()
        extended = []
        for probability, index in zip(top.values.tolist(), top.indices.tolist(), strict=True):
            parent, candidate = divmod(index, len(candidates.cells))
            if probability >= least:
                extended.append(Filling(probability, (*beam[parent].cells, int(candidates.cells[candidate]))))
        return extended
