"""Methods `guided` and `self_described`: pickers that complete a description, and pickers that propose one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import torch
from safetensors.torch import load_file, save
from tokenizers import Tokenizer

from nrpd_extras.calibration import Calibration
from nrpd_extras.guided import features
from nrpd_extras.guided.features import Candidates, Inputs, featurize, slot_candidates
from nrpd_extras.guided.frozen.axes import axes_of
from nrpd_extras.guided.frozen.parser import proposed_sketches
from nrpd_extras.guided.frozen.rule import Choice, choose
from nrpd_extras.guided.frozen.sketch import Sketch, text_of
from nrpd_extras.guided.frozen.terms import defined_sketches
from nrpd_extras.guided.picker import Picker, Sizes
from nrpd_extras.guided.search import Search
from nrpd_extras.guided.vectors import WordVectors
from nrpd_extras.interface import Place, Proposer
from nrpd_utils.core.errors import StorageError
from nrpd_utils.core.files import write_bytes
from nrpd_utils.core.formulas import Formula, Node
from nrpd_utils.core.program import Program
from nrpd_utils.core.table import Table
from nrpd_utils.core.words import content_stems
from nrpd_utils.model.storing import model_folder, read_config, write_config

SHAPES_TRIED = 4
PROPOSALS = 4
COMPLETIONS_PER_PROPOSAL = 3
LEAST_SHARE = 0.15  # A proposal with less than this share of the best one's chance is dropped.


class Completion(NamedTuple):
    """A sketch with its slots filled. A whole row has column 0. The probability is not yet calibrated."""

    program: Program
    probability: float
    places: tuple[Place, ...]
    sketch: Sketch


def merged(completions: Iterable[Completion]) -> list[Completion]:
    """Return the completions, likeliest first, with a + b and b + a counted as one."""
    kept: list[Completion] = []
    for completion in sorted(completions, key=lambda completion: -completion.probability):
        twin = next((k for k, other in enumerate(kept) if other.program.equivalent(completion.program)), None)
        if twin is None:
            kept.append(completion)
        else:
            kept[twin] = kept[twin]._replace(probability=kept[twin].probability + completion.probability)
    return sorted(kept, key=lambda completion: -completion.probability)


def _in_row(candidates: Candidates, inputs: Inputs, row: int) -> Candidates:
    """Return a slot's candidates without those in other rows of the table."""
    kept = inputs.table_rows()[candidates.cells] == row
    return candidates._replace(cells=candidates.cells[kept], fits=candidates.fits[kept])


def _formula(stored: list | str) -> Formula:
    if isinstance(stored, str):
        return stored
    op, left, right = stored
    return Node(op, _formula(left), _formula(right))


def _stored(formula: Formula) -> list | str:
    return formula if isinstance(formula, str) else [formula.op, _stored(formula.left), _stored(formula.right)]


def _load_pickers(role: str, sizes: list[list[int]], tensors: dict[str, torch.Tensor]) -> list[Picker]:
    """Return the stored `pickers` or `proposers`, ready to predict."""
    pickers = [Picker(Sizes(*each)) for each in sizes]
    weights = {name.removeprefix(f"{role}."): tensor for name, tensor in tensors.items() if name.startswith(role)}
    torch.nn.ModuleList(pickers).eval().load_state_dict(weights)
    return pickers


@dataclass
class Guided:
    """A trained model. `pickers` choose cells. `proposers`, if any, choose among the formulas in `shapes`."""

    vectors: WordVectors
    pickers: list[Picker]
    calibration: Calibration = field(default_factory=Calibration)
    proposers: list[Picker] = field(default_factory=list)
    shapes: list[Formula] = field(default_factory=list)
    proposal_calibration: Calibration = field(default_factory=Calibration)
    taught: list[str] | None = None  # The stems of the user's training questions. Other models do not record them.

    def may_know(self, word: str) -> bool:
        """Return whether the proposers may have learnt a term with this word."""
        return bool(self.proposers) and (self.taught is None or content_stems(word) <= set(self.taught))

    def complete(self, question: str, sketch: Sketch) -> list[Completion]:
        """Return the programs that a description may mean, the likeliest first."""
        if not sketch.axes.columns.places or not sketch.axes.rows.places:
            return []
        return self.reconsider(question, choose(question, sketch), keep_rows=False)

    def reconsider(self, question: str, ruled: Choice, keep_rows: bool = True) -> list[Completion]:
        """Return the programs that follow from the rule's choice. Its rows are kept, unless `keep_rows` is false."""
        sketch = ruled.sketch
        inputs = featurize(question, sketch.axes, self.vectors, ruled)
        slots = slot_candidates(inputs, sketch.formula, ruled)
        if keep_rows:
            slots = [_in_row(slot, inputs, row) for slot, row in zip(slots, ruled.rows, strict=True)]
        return merged(
            Completion(
                program=sketch.program([inputs.cells.operands[cell] for cell in filling.cells]),
                probability=filling.probability,
                places=tuple(map(inputs.place, filling.cells)),
                sketch=sketch,
            )
            for filling in Search(self.pickers, inputs).fillings(slots)
        )

    def propose(self, question: str, table: Table) -> dict[str, float]:
        """Return the likeliest descriptions for a question, each with its probability."""
        axes = axes_of(table)
        if not (self.proposers and axes.columns.places and axes.rows.places):
            return {}
        inputs = featurize(question, axes, self.vectors)
        rows = inputs.table_rows()
        search = Search(self.proposers, inputs)
        chances: dict[str, float] = {}
        least = 0.0
        for index, shape_chance in search.likeliest_shapes(min(SHAPES_TRIED, len(self.shapes))):
            if shape_chance < least:
                break
            shape = self.shapes[index]
            for filling in search.fillings(slot_candidates(inputs, shape)):
                text = text_of(shape, [table.name(int(rows[cell])) for cell in filling.cells])
                chances[text] = chances.get(text, 0) + shape_chance * filling.probability
            least = LEAST_SHARE * max(chances.values(), default=0)
        likeliest = sorted(chances, key=chances.__getitem__, reverse=True)[:PROPOSALS]
        return {text: chances[text] for text in likeliest if chances[text] >= least}

    def self_described(self, question: str, table: Table, proposer: Proposer | None = None) -> list[Completion]:
        """Return the likeliest programs, from the question and the table alone."""
        sketches = defined_sketches(question, table) or proposed_sketches(question, table, proposer or self.propose)
        return merged(
            completion._replace(probability=chance * completion.probability)
            for sketch, chance in sketches
            for completion in self.complete(question, sketch)[:COMPLETIONS_PER_PROPOSAL]
        )

    def save_pretrained(self, folder: str | Path) -> None:
        """Write config.json, model.safetensors and tokenizer.json."""
        folder = Path(folder)
        tensors = {"vectors": torch.from_numpy(self.vectors.table)}
        for role, pickers in (("pickers", self.pickers), ("proposers", self.proposers)):
            for name, tensor in torch.nn.ModuleList(pickers).state_dict().items():
                tensors[f"{role}.{name}"] = tensor.clone()
        write_bytes(folder / "tokenizer.json", self.vectors.tokenizer.to_str().encode())
        write_bytes(folder / "model.safetensors", save(tensors))
        config = {
            "features": features.VERSION,
            "shapes": [_stored(shape) for shape in self.shapes],
            "taught": self.taught,
            "pickers": [list(picker.sizes) for picker in self.pickers],
            "proposers": [list(proposer.sizes) for proposer in self.proposers],
            "calibration": list(self.calibration),
            "proposal_calibration": list(self.proposal_calibration),
        }
        write_config(folder, {"guided": config})

    @classmethod
    def from_pretrained(cls, folder: str | Path) -> Self:
        """Return the model that `save_pretrained` wrote, from its folder or from the hub. Nothing is unpickled."""
        folder = model_folder(folder)
        stored = read_config(folder, "guided")["guided"]
        tensors = load_file(folder / "model.safetensors")
        try:
            if stored["features"] != features.VERSION:
                raise StorageError(f"{folder} was trained on features that this version does not have. Upgrade nrpd.")
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            return cls(
                vectors=WordVectors(tokenizer, tensors["vectors"].numpy()),
                pickers=_load_pickers("pickers", stored["pickers"], tensors),
                calibration=Calibration(*stored["calibration"]),
                proposers=_load_pickers("proposers", stored["proposers"], tensors),
                shapes=[_formula(shape) for shape in stored["shapes"]],
                proposal_calibration=Calibration(*stored["proposal_calibration"]),
                taught=stored.get("taught"),
            )
        except StorageError:
            raise
        except Exception as error:  # The tokenizers library raises plain Exception.
            raise StorageError(f"{folder} is damaged ({str(error)[:80]}). Copy or train it again.") from error
