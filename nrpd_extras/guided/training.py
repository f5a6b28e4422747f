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
from nrpd_extras.guided.features import Candidates, Inputs, featurize, relations, slot_candidates
from nrpd_extras.guided.frozen.axes import axes_of
from nrpd_extras.guided.frozen.parser import parse_description
from nrpd_extras.guided.frozen.rule import Choice, choose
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
WARMUP = 0.05
NO_SHAPE = -1
Predictor = Callable[[Example], list[Completion]]


class TrainingItem(NamedTuple):
    """An example as features, with the right cells for each of its slots."""

    inputs: Inputs
    picks: list[Pick]
    right: list[np.ndarray]  # For each pick, which of the cells on offer are right.
    shape: int  # The formula's index among those to propose, or NO_SHAPE.


def common_shapes(labelled: Sequence[Example], generated: Sequence[Example]) -> list[Formula]:
    """Return the formulas that a proposer chooses among: the commonest labelled ones, then generated ones."""
    shapes = [*_commonest_formulas(labelled, most=80), *_commonest_formulas(generated, most=30)]
    return list(dict.fromkeys(shapes))


def _commonest_formulas(examples: Sequence[Example], most: int) -> list[Formula]:
    counts = Counter(formula_of(example.gold)[0] for example in examples)
    return [formula for formula, _ in counts.most_common(most)]


def _rules_choice(example: Example, formula: Formula) -> Choice | None:
    """Return the frozen rule's choice, or None unless the example's description reads as its gold formula."""
    try:
        sketch = parse_description(example.description, example.table)
    except DescriptionError:
        return None
    if sketch.formula != formula or not sketch.axes.columns.places:
        return None
    return choose(example.question, sketch)


def _right_cells(inputs: Inputs, candidates: Candidates, operand: str, gold_rows: Sequence[int]) -> np.ndarray:
    """Return which of a slot's candidates count as the gold operand."""
    cells = inputs.cells
    right = np.array([cells.operands[cell] == operand for cell in candidates.cells], bool)
    takes_number = cells.columns[candidates.cells].any()
    if takes_number and not right.any():
        right = cells.values[candidates.cells] == face_value(operand)
    # A number may stand in several cells. We cannot always tell which was meant, but can rule some out.
    in_gold_row = np.isin(inputs.table_rows()[candidates.cells], gold_rows)
    fits_name_best = candidates.named_fits.has_best_fit > 0
    for is_likelier in (in_gold_row, fits_name_best):
        if (right & is_likelier).any():
            right = right & is_likelier
    return right


def _cell_to_go_on_from(candidates: Candidates, right: np.ndarray) -> int:
    """Return the first right cell in the rule's column, or else the first right cell."""
    preferred = right & (candidates.named_fits.in_chosen_column > 0)
    return int(candidates.cells[np.argmax(preferred if preferred.any() else right)])


def training_item(example: Example, vectors: WordVectors, shapes: Sequence[Formula] | None) -> TrainingItem | None:
    """Return an example's item, or None if it is unusable. With `shapes` it is a proposer's, with no description."""
    formula, operands = formula_of(example.gold)
    choice = None
    if shapes is None:
        choice = _rules_choice(example, formula)
        if choice is None:
            return None
    axes = choice.sketch.axes if choice else axes_of(example.table)
    if not operands or not axes.columns.places:
        return None

    inputs = featurize(example.question, axes, vectors, choice)
    picks, all_right = [], []
    picked: list[int] = []
    for candidates, operand in zip(slot_candidates(inputs, formula, choice), operands, strict=True):
        right = _right_cells(inputs, candidates, operand, example.operand_rows)
        if not right.any():
            return None
        related = relations(inputs, candidates, picked).astype(np.float16)
        picks.append(Pick(example=0, candidates=candidates, relations=related))
        all_right.append(right)
        picked.append(_cell_to_go_on_from(candidates, right))
    shape = shapes.index(formula) if shapes and formula in shapes else NO_SHAPE
    return TrainingItem(inputs=inputs, picks=picks, right=all_right, shape=shape)


def training_items(
    examples: Sequence[Example], vectors: WordVectors, shapes: Sequence[Formula] | None = None
) -> list[TrainingItem]:
    """Return the items of the examples that are usable."""
    made = (training_item(example, vectors, shapes) for example in progress(examples, "features", leave=False))
    return [found for found in made if found]


def sizes_of(sample: TrainingItem, shapes: int) -> Sizes:
    """Return the sizes of a picker that takes items like this one."""
    inputs, pick = sample.inputs, sample.picks[0]
    return Sizes(
        vector=inputs.rows.meanings.shape[-1],
        word=inputs.words.shape[-1],
        line=inputs.rows.features.shape[-1],
        cell=inputs.cells.features.shape[-1],
        slot=pick.candidates.features.shape[-1],
        relation=pick.relations.shape[-1],
        shapes=shapes,
    )


def loss(picker: Picker, batch: Sequence[TrainingItem]) -> torch.Tensor:
    """Return the mean negative log likelihood of each item's right cells and of its shape."""
    encoding = picker.encode([item.inputs for item in batch])
    picks = [pick._replace(example=k) for k, item in enumerate(batch) for pick in item.picks]
    scores = picker(encoding, picks)
    is_right = np.zeros(scores.shape, bool)
    for k, right in enumerate(right for item in batch for right in item.right):
        is_right[k, : len(right)] = right
    cell_loss = -scores.masked_fill(~torch.from_numpy(is_right), -1e9).logsumexp(dim=1).sum()
    shapes = torch.tensor([item.shape for item in batch])
    shape_loss = torch.nn.functional.nll_loss(encoding.shapes, shapes, ignore_index=NO_SHAPE, reduction="sum")
    return (cell_loss + shape_loss) / len(batch)


def train_picker(picker: Picker, items: Sequence[TrainingItem], *, epochs: int, rate: float, seed: int) -> None:
    """Train a picker in place, and leave it ready to predict."""
    rng = random.Random(f"lessons {seed}")  # The text is part of the seed.
    torch.manual_seed(seed)
    order = [item for _ in range(epochs) for item in rng.sample(list(items), len(items))]
    batches = [order[at : at + BATCH_SIZE] for at in range(0, len(order), BATCH_SIZE)]
    optimizer = torch.optim.AdamW(picker.train().parameters(), weight_decay=0.1, fused=True)
    for step, batch in enumerate(progress(batches, "picker", unit=" steps", leave=False)):
        optimizer.param_groups[0]["lr"] = rate * rate_factor(step, len(batches), WARMUP)
        loss(picker, batch).backward()
        torch.nn.utils.clip_grad_norm_(picker.parameters(), max_norm=2.0)
        optimizer.step()
        optimizer.zero_grad()
    picker.eval()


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
        """Return fine-tuned copies of the pretrained picker."""
        # Some generated items stay in the mix, for kinds of table that the labelled ones lack.
        rehearsed = self.generated[::-1][: round(how.rehearsal * len(self.labelled))]
        mixed = [*self.labelled, *rehearsed]
        pickers = [deepcopy(self.start) for _ in range(how.pickers)]
        for number, picker in enumerate(pickers):
            train_picker(picker, mixed, epochs=how.epochs, rate=FURTHER_RATE, seed=1000 * how.seed + number)
        return pickers


def pretrain(
    vectors: WordVectors,
    generated: Sequence[Example],
    labelled: Sequence[Example],
    how: TrainingSettings,
    shapes: Sequence[Formula] | None = None,
) -> Pretrained:
    """Return a picker pretrained on generated examples or, with `shapes` to choose among, a proposer."""
    generated_items = training_items(generated, vectors, shapes)
    labelled_items = training_items(labelled, vectors, shapes)
    if not labelled_items:
        raise TrainingError("No training example has a description that parses and operands that are cells.")
    torch.manual_seed(how.seed)
    picker = Picker(sizes_of(labelled_items[0], len(shapes or ())))
    train_picker(picker, generated_items, epochs=how.pretrain_epochs, rate=PRETRAINING_RATE, seed=how.seed)
    return Pretrained(start=picker, generated=generated_items, labelled=labelled_items, shapes=shapes)


def with_description(model: Guided) -> Predictor:
    """Return a predictor that reads only an example's question, its table and its description's text."""

    def method(example: Example) -> list[Completion]:
        try:
            return model.complete(example.question, parse_description(example.description, example.table))
        except DescriptionError:
            return []

    return method


def without_description(model: Guided, proposer: Proposer | None = None) -> Predictor:
    """Return a predictor that reads only an example's question and its table."""
    return lambda example: model.self_described(example.question, example.table, proposer)


def calibrated(method: Predictor, dev: Sequence[Example]) -> Calibration:
    """Return the calibration that fits a predictor's best answers on `dev`."""
    probabilities, is_right = [], []
    for example in dev:
        if completions := method(example):
            probabilities.append(completions[0].probability)
            is_right.append(example.gold.equivalent(completions[0].program))
    return Calibration.fit(probabilities, is_right)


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
    """Return a new model, trained to complete descriptions."""
    return fine_tune(Guided(vectors, pickers=[]), pretrain(vectors, generated, labelled, how), dev, how)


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
