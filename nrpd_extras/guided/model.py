"""Methods `guided` and `self_described`: pickers that complete a description, and pickers that propose one."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from safetensors.torch import load_file, save
from tokenizers import Tokenizer

from nrpd_extras.calibration import Calibration
from nrpd_extras.guided import features
from nrpd_extras.guided.features import Candidates, Inputs, featurize, relations, slot_candidates
from nrpd_extras.guided.frozen.axes import axes_of
from nrpd_extras.guided.frozen.parser import proposed_sketches
from nrpd_extras.guided.frozen.rule import Choice, choose
from nrpd_extras.guided.frozen.sketch import Sketch, text_of
from nrpd_extras.guided.frozen.terms import defined_sketches
from nrpd_extras.guided.picker import Pick, Picker, Read, Sizes
from nrpd_extras.guided.vectors import WordVectors
from nrpd_extras.interface import Place, Proposer
from nrpd_utils.core.errors import StorageError
from nrpd_utils.core.files import write_bytes
from nrpd_utils.core.formulas import Formula, Node
from nrpd_utils.core.program import Program
from nrpd_utils.core.table import Table
from nrpd_utils.core.words import content_stems
from nrpd_utils.model.storing import read_config, write_config

BEAM, NEGLIGIBLE = 8, 1e-3
SHAPES_TRIED, PROPOSALS = 4, 4
OUTSIDER = 0.15  # What has less than this share of the favourite's chance is not worth following up.


class Completion(NamedTuple):
    """A sketch with its slots filled. A whole row has column 0. The probability is not yet calibrated."""

    program: Program
    probability: float
    places: tuple[Place, ...]
    operands: tuple[str, ...]
    sketch: Sketch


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
    """Return the likeliest ways to fill the slots, by beam search over the pickers' mean opinion.

    There are none if a slot has no cell on offer.
    """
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


def _formula(stored: list | str) -> Formula:
    return stored if isinstance(stored, str) else Node(stored[0], _formula(stored[1]), _formula(stored[2]))


def _stored(formula: Formula) -> list | str:
    return formula if isinstance(formula, str) else [formula.op, _stored(formula.left), _stored(formula.right)]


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
        """The programs that a description may mean."""
        if not sketch.axes.columns.places or not sketch.axes.rows.places:
            return []
        return self.reconsider(question, choose(question, sketch), keep_rows=False)

    def reconsider(self, question: str, ruled: Choice, keep_rows: bool = True) -> list[Completion]:
        """Return the programs that follow from the rule's choice. Its rows are kept, unless `keep_rows` is false."""
        sketch = ruled.sketch
        inputs = featurize(question, sketch.axes, self.vectors, ruled)
        slots = slot_candidates(inputs, sketch.formula, ruled)
        for k, row in enumerate(ruled.rows if keep_rows else ()):
            kept = np.array([inputs.place(cell)[0] == row for cell in slots[k].cells], bool)
            slots[k] = Candidates(slots[k].features, slots[k].cells[kept], slots[k].fits[kept], slots[k].namesake)
        found = []
        for probability, cells in fillings(self.pickers, read(self.pickers, inputs), inputs, slots):
            operands = tuple(inputs.cells.operands[cell] for cell in cells)
            found.append(
                Completion(sketch.program(operands), probability, tuple(map(inputs.place, cells)), operands, sketch)
            )
        return merged(found)

    def propose(self, question: str, table: Table) -> dict[str, float]:
        """The likeliest descriptions, each with its probability."""
        axes, proposed = axes_of(table), Counter[str]()
        if not (self.proposers and axes.columns.places and axes.rows.places):
            return {}
        inputs = featurize(question, axes, self.vectors)
        reads = read(self.proposers, inputs)
        likeliest = (
            torch.cat([seen.shapes for seen in reads]).exp().mean(dim=0).topk(min(SHAPES_TRIED, len(self.shapes)))
        )
        for chance, number in zip(likeliest.values.tolist(), likeliest.indices.tolist(), strict=True):
            if chance < OUTSIDER * max(proposed.values(), default=0):
                break
            shape = self.shapes[number]
            for probability, cells in fillings(self.proposers, reads, inputs, slot_candidates(inputs, shape)):
                proposed[text_of(shape, [table.name(inputs.place(cell)[0]) for cell in cells])] += chance * probability  # type: ignore[assignment]
        least = OUTSIDER * max(proposed.values(), default=0)
        return {text: chance for text, chance in proposed.most_common(PROPOSALS) if chance >= least}

    def self_described(self, question: str, table: Table, proposer: Proposer | None = None) -> list[Completion]:
        """The likeliest programs, from the question and the table alone."""
        sketches = defined_sketches(question, table) or proposed_sketches(question, table, proposer or self.propose)
        return merged(
            completion._replace(probability=chance * completion.probability)
            for sketch, chance in sketches
            for completion in self.complete(question, sketch)[:3]
        )

    def save_pretrained(self, folder: str | Path) -> None:
        """Write config.json, model.safetensors and tokenizer.json."""
        folder, tensors = Path(folder), {"vectors": torch.from_numpy(self.vectors.table)}
        ensembles = {"pickers": self.pickers, "proposers": self.proposers}
        for role, pickers in ensembles.items():
            tensors |= {
                f"{role}.{name}": value.clone() for name, value in torch.nn.ModuleList(pickers).state_dict().items()
            }
        write_bytes(folder / "tokenizer.json", self.vectors.tokenizer.to_str().encode())
        write_bytes(folder / "model.safetensors", save(tensors))
        stored = {role: [list(picker.sizes) for picker in pickers] for role, pickers in ensembles.items()}
        lines = {"calibration": list(self.calibration), "proposal_calibration": list(self.proposal_calibration)}
        learnt = {"shapes": list(map(_stored, self.shapes)), "taught": self.taught}
        write_config(folder, {"guided": {"features": features.VERSION, **learnt, **stored, **lines}})

    @classmethod
    def from_pretrained(cls, folder: str | Path) -> Self:
        """Load what `save_pretrained` wrote. Nothing is unpickled or downloaded."""
        folder = Path(folder)
        stored = read_config(folder, "guided")["guided"]
        tensors, ensembles = load_file(folder / "model.safetensors"), {}
        try:
            if stored["features"] != features.VERSION:
                raise StorageError(f"{folder} was trained on features that this version does not have. Upgrade nrpd.")
            for role in ("pickers", "proposers"):
                pickers = torch.nn.ModuleList(Picker(Sizes(*sizes)) for sizes in stored[role]).eval()
                pickers.load_state_dict(
                    {k.removeprefix(f"{role}."): v for k, v in tensors.items() if k.startswith(role)}
                )
                ensembles[role] = list(pickers)
            vectors = WordVectors(Tokenizer.from_file(str(folder / "tokenizer.json")), tensors["vectors"].numpy())
            lines = {name: Calibration(*stored[name]) for name in ("calibration", "proposal_calibration")}
            shapes = list(map(_formula, stored["shapes"]))
            return cls(vectors, shapes=shapes, taught=stored.get("taught"), **ensembles, **lines)  # type: ignore[arg-type]
        except StorageError:
            raise
        except Exception as error:  # The tokenizers library raises plain Exception.
            raise StorageError(f"{folder} is damaged ({str(error)[:80]}). Copy or train it again.") from error
