"""Training a `guided` model: pretrain on generated examples, fine-tune on labelled ones, calibrate on dev."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch

from nrpd_extras.calibration import Calibration
from nrpd_extras.guided.features import Inputs, featurize, relations, slot_candidates
from nrpd_extras.guided.frozen.axes import axes_of
from nrpd_extras.guided.frozen.parser import parse_description
from nrpd_extras.guided.frozen.rule import choose
from nrpd_extras.guided.model import Completion, Guided
from nrpd_extras.guided.picker import Pick, Picker, Sizes
from nrpd_extras.guided.vectors import WordVectors
from nrpd_extras.interface import Proposer
from nrpd_utils.core.errors import DescriptionError, TrainingError
from nrpd_utils.core.example import Example
from nrpd_utils.core.formulas import Formula, formula_of
from nrpd_utils.core.numbers import face_value
from nrpd_utils.core.progress import progress
from nrpd_utils.model.recipe import rate_factor

BATCH_SIZE = 32
PRETRAINING_RATE, FURTHER_RATE = 3e-3, 1.5e-3
Predictor = Callable[[Example], list[Completion]]


class TrainingItem(NamedTuple):
    """An example as features, with the right cells for each of its slots."""

    inputs: Inputs
    picks: list[Pick]
    right: list[np.ndarray]  # For each pick, which of the cells on offer are right.
    shape: int  # Of the formula, or -1 if it is not one to propose.


def common_shapes(labelled: Sequence[Example], generated: Sequence[Example]) -> list[Formula]:
    """The formulas that a proposer chooses among."""
    counts = [Counter(formula_of(example.gold)[0] for example in examples) for examples in (labelled, generated)]
    return list(dict.fromkeys(shape for shape, _ in (*counts[0].most_common(80), *counts[1].most_common(30))))


def training_item(example: Example, vectors: WordVectors, shapes: Sequence[Formula] | None) -> TrainingItem | None:
    """Return an example's item, or None if it is unusable. With `shapes` it is a proposer's, with no description."""
    formula, operands = formula_of(example.gold)
    try:
        sketch = None if shapes is not None else parse_description(example.description, example.table)
    except DescriptionError:
        return None
    axes = sketch.axes if sketch else axes_of(example.table)
    if (sketch and sketch.formula != formula) or not (operands and axes.columns.places):
        return None
    ruled = choose(example.question, sketch) if sketch else None
    inputs, picked = featurize(example.question, axes, vectors, ruled), list[int]()
    picks, right, cells = [], [], inputs.cells
    for candidates, operand in zip(slot_candidates(inputs, formula, ruled), operands, strict=True):
        fits = np.array([cells.operands[cell] == operand for cell in candidates.cells], bool)
        if not fits.any() and len(fits) and cells.columns[candidates.cells[0]]:
            fits = cells.values[candidates.cells] == face_value(operand)
        # A number may stand in several cells. We cannot always tell which was meant, but can rule some out.
        for likelier in (
            np.isin(np.array(inputs.rows.places)[cells.rows[candidates.cells]], example.operand_rows),
            candidates.fits[:, 2] > 0,
        ):
            fits = fits & likelier if (fits & likelier).any() else fits
        if not fits.any():
            return None
        picks.append(Pick(0, candidates, relations(inputs, candidates, picked).astype(np.float16)))
        right.append(fits)
        picked.append(int(candidates.cells[np.argmax(fits * (1 + candidates.fits[:, 5]))]))
    return TrainingItem(inputs, picks, right, shapes.index(formula) if shapes and formula in shapes else -1)


def training_items(
    examples: Sequence[Example], vectors: WordVectors, shapes: Sequence[Formula] | None = None
) -> list[TrainingItem]:
    made = (training_item(example, vectors, shapes) for example in progress(examples, "features", leave=False))
    return [found for found in made if found]


def sizes_of(sample: TrainingItem, shapes: int) -> Sizes:
    inputs, pick = sample.inputs, sample.picks[0]
    arrays = (inputs.rows.meanings, inputs.words, inputs.rows.features, inputs.cells.features, pick.candidates.features)
    return Sizes(*(array.shape[-1] for array in (*arrays, pick.relations)), shapes)  # type: ignore[call-arg]


def loss(picker: Picker, batch: Sequence[TrainingItem]) -> torch.Tensor:
    read = picker.read([item.inputs for item in batch])
    scores = picker(read, [pick._replace(example=k) for k, item in enumerate(batch) for pick in item.picks])
    right = np.zeros(scores.shape, bool)
    for row, cells in zip(right, (cells for item in batch for cells in item.right), strict=True):
        row[: len(cells)] = cells
    total = -scores.masked_fill(~torch.from_numpy(right), -1e9).logsumexp(dim=1).sum()
    shapes = torch.tensor([item.shape for item in batch])
    return (total + torch.nn.functional.nll_loss(read.shapes, shapes, ignore_index=-1, reduction="sum")) / len(batch)


def train_picker(picker: Picker, items: Sequence[TrainingItem], epochs: int, rate: float, seed: int) -> float:
    """Train in place, and return the mean loss of the last tenth of the steps."""
    rng, losses = random.Random(f"lessons {seed}"), []  # The text is part of the seed.
    torch.manual_seed(seed)
    order = [item for _ in range(epochs) for item in rng.sample(list(items), len(items))]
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


@dataclass(frozen=True)
class TrainingSettings:
    """Pretraining is shared. Each of the `pickers` is then fine-tuned from it with a seed of its own."""

    pickers: int = 3
    pretrain_epochs: int = 2
    epochs: int = 8
    rehearsal: float = 0.5  # Generated examples for each labelled one, in fine-tuning.
    seed: int = 0


@dataclass(frozen=True)
class Pretrained:
    """A pretrained picker, with the items to fine-tune it on. With `shapes` it is a proposer."""

    start: Picker
    generated: list[TrainingItem]
    labelled: list[TrainingItem]
    shapes: Sequence[Formula] | None = None

    def ensemble(self, how: TrainingSettings) -> list[Picker]:
        """Fine-tune copies. Some generated items stay in the mix, for kinds of table that the labelled ones lack."""
        mixed = [*self.labelled, *self.generated[::-1][: round(how.rehearsal * len(self.labelled))]]
        pickers = [deepcopy(self.start) for _ in range(how.pickers)]
        for number, picker in enumerate(pickers):
            train_picker(picker, mixed, how.epochs, FURTHER_RATE, 1000 * how.seed + number)
        return pickers


def pretrain(
    vectors: WordVectors,
    generated: Sequence[Example],
    labelled: Sequence[Example],
    how: TrainingSettings,
    shapes: Sequence[Formula] | None = None,
) -> Pretrained:
    """Pretrain a picker on generated examples or, with `shapes` to choose among, a proposer."""
    generated_items, labelled_items = (
        training_items(generated, vectors, shapes),
        training_items(labelled, vectors, shapes),
    )
    if not labelled_items:
        raise TrainingError("No training example has a description that parses and operands that are cells.")
    torch.manual_seed(how.seed)
    picker = Picker(sizes_of(labelled_items[0], len(shapes or ())))
    train_picker(picker, generated_items, how.pretrain_epochs, PRETRAINING_RATE, how.seed)
    return Pretrained(picker, generated_items, labelled_items, shapes)


def with_description(model: Guided) -> Predictor:
    """Of an example it reads the question, the table and the description's text."""

    def method(example: Example) -> list[Completion]:
        try:
            return model.complete(example.question, parse_description(example.description, example.table))
        except DescriptionError:
            return []

    return method


def without_description(model: Guided, proposer: Proposer | None = None) -> Predictor:
    return lambda example: model.self_described(example.question, example.table, proposer)


def calibrated(method: Predictor, dev: Sequence[Example]) -> Calibration:
    answers = [(found[0], example) for example in dev if (found := method(example))]
    return Calibration.fit(
        [best.probability for best, _ in answers], [e.gold.equivalent(best.program) for best, e in answers]
    )


def fine_tune(model: Guided, pretrained: Pretrained, dev: Sequence[Example], how: TrainingSettings) -> Guided:
    """Return the model with new pickers, or new proposers, fine-tuned from `pretrained` and calibrated on `dev`."""
    if pretrained.shapes is None:
        model = replace(model, pickers=pretrained.ensemble(how))
        return replace(model, calibration=calibrated(with_description(model), dev))
    model = replace(model, proposers=pretrained.ensemble(how), shapes=list(pretrained.shapes))
    return replace(model, proposal_calibration=calibrated(without_description(model), dev))


def train_guided(
    vectors: WordVectors,
    generated: Sequence[Example],
    labelled: Sequence[Example],
    dev: Sequence[Example],
    how: TrainingSettings,
) -> Guided:
    """Train a model that completes descriptions."""
    return fine_tune(Guided(vectors, []), pretrain(vectors, generated, labelled, how), dev, how)


def add_proposers(
    model: Guided,
    generated: Sequence[Example],
    labelled: Sequence[Example],
    dev: Sequence[Example],
    how: TrainingSettings,
) -> Guided:
    """Return the same model, trained to do without a description too."""
    pretrained = pretrain(model.vectors, generated, labelled, how, common_shapes(labelled, generated))
    return fine_tune(model, pretrained, dev, replace(how, rehearsal=0.1))
