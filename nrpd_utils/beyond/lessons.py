"""Training pickers: from labelled examples to decisions with their right answers, and the loop over them."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from nrpd_utils.beyond.axes import axes_of
from nrpd_utils.beyond.features import Scene, openings, relations, scene_of
from nrpd_utils.beyond.parser import parse_description
from nrpd_utils.beyond.picker import Pick, Picker, Sizes
from nrpd_utils.beyond.rule import choose
from nrpd_utils.beyond.sketch import formula_of
from nrpd_utils.beyond.vectors import WordVectors
from nrpd_utils.core.errors import DescriptionError
from nrpd_utils.core.example import Example
from nrpd_utils.core.formulas import Formula
from nrpd_utils.core.numbers import face_value
from nrpd_utils.core.progress import progress
from nrpd_utils.model.recipe import rate_factor

BATCH_SIZE = 32


class Lesson(NamedTuple):
    scene: Scene
    picks: list[Pick]
    right: list[np.ndarray]  # For each pick, which of the cells on offer are right.
    shape: int  # Of the formula, or -1 if it is not one to propose.


def common_shapes(labelled: Sequence[Example], generated: Sequence[Example]) -> list[Formula]:
    """The formulas that a proposer chooses among."""
    counts = [Counter(formula_of(example.gold)[0] for example in examples) for examples in (labelled, generated)]
    return list(dict.fromkeys(shape for shape, _ in (*counts[0].most_common(80), *counts[1].most_common(30))))


def lesson(example: Example, vectors: WordVectors, shapes: Sequence[Formula] | None) -> Lesson | None:
    """With `shapes`, it is a proposer's, which does not see the description. None if it cannot be learnt from."""
    formula, operands = formula_of(example.gold)
    try:
        sketch = None if shapes is not None else parse_description(example.description, example.table)
    except DescriptionError:
        return None
    axes = sketch.axes if sketch else axes_of(example.table)
    if (sketch and sketch.formula != formula) or not (operands and axes.columns.places):
        return None
    ruled = choose(example.question, sketch) if sketch else None
    scene, picked = scene_of(example.question, axes, vectors, ruled), list[int]()
    picks, right, cells = [], [], scene.cells
    for opening, operand in zip(openings(scene, formula, ruled), operands, strict=True):
        fits = np.array([cells.operands[cell] == operand for cell in opening.cells], bool)
        if not fits.any() and len(fits) and cells.columns[opening.cells[0]]:
            fits = cells.values[opening.cells] == face_value(operand)
        # A number may stand in several cells. We cannot always tell which was meant, but can rule some out.
        for likelier in (
            np.isin(np.array(scene.rows.places)[cells.rows[opening.cells]], example.operand_rows),
            opening.fits[:, 2] > 0,
        ):
            fits = fits & likelier if (fits & likelier).any() else fits
        if not fits.any():
            return None
        picks.append(Pick(0, opening, relations(scene, opening, picked).astype(np.float16)))
        right.append(fits)
        picked.append(int(opening.cells[np.argmax(fits * (1 + opening.fits[:, 5]))]))
    return Lesson(scene, picks, right, shapes.index(formula) if shapes and formula in shapes else -1)


def lessons(examples: Sequence[Example], vectors: WordVectors, shapes: Sequence[Formula] | None = None) -> list[Lesson]:
    made = (lesson(example, vectors, shapes) for example in progress(examples, "features", leave=False))
    return [found for found in made if found]


def sizes_of(sample: Lesson, shapes: int) -> Sizes:
    scene, pick = sample.scene, sample.picks[0]
    arrays = (scene.rows.meanings, scene.words, scene.rows.features, scene.cells.features, pick.opening.features)
    return Sizes(*(array.shape[-1] for array in (*arrays, pick.relations)), shapes)  # type: ignore[call-arg]


def loss(picker: Picker, batch: Sequence[Lesson]) -> torch.Tensor:
    read = picker.read([taught.scene for taught in batch])
    scores = picker(read, [pick._replace(scene=k) for k, taught in enumerate(batch) for pick in taught.picks])
    right = np.zeros(scores.shape, bool)
    for row, cells in zip(right, (cells for taught in batch for cells in taught.right), strict=True):
        row[: len(cells)] = cells
    total = -scores.masked_fill(~torch.from_numpy(right), -1e9).logsumexp(dim=1).sum()
    shapes = torch.tensor([taught.shape for taught in batch])
    return (total + torch.nn.functional.nll_loss(read.shapes, shapes, ignore_index=-1, reduction="sum")) / len(batch)


def teach(picker: Picker, taught: Sequence[Lesson], epochs: int, rate: float, seed: int) -> float:
    """Train in place, and return the mean loss of the last tenth of the steps."""
    rng, losses = random.Random(f"lessons {seed}"), []
    torch.manual_seed(seed)
    order = [lesson for _ in range(epochs) for lesson in rng.sample(list(taught), len(taught))]
    batches = [order[at : at + BATCH_SIZE] for at in range(0, len(order), BATCH_SIZE)]
    optimizer = torch.optim.AdamW(picker.train().parameters(), weight_decay=0.1, fused=True)
    for step, batch in enumerate(progress(batches, "picker", unit=" steps", leave=False)):
        optimizer.param_groups[0]["lr"] = rate * rate_factor(step, len(batches), 0.05)
        (value := loss(picker, batch)).backward()
        torch.nn.utils.clip_grad_norm_(picker.parameters(), 2.0)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(value.item())
    picker.eval()
    return float(np.mean(losses[-1 - len(losses) // 10 :])) if losses else 0.0
