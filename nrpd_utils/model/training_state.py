"""All that changes during training, and how it is saved to a checkpoint and restored from one."""

import copy
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import torch
from torch.optim.swa_utils import get_ema_multi_avg_fn

from nrpd_utils.core.progress import notice
from nrpd_utils.model.checkpoints import Checkpoints
from nrpd_utils.model.encoding import Encoded
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.packing import Weights


@dataclass
class History:
    """What has happened so far. It is also the note in a checkpoint."""

    step: int = 0
    examples: int = 0
    skipped: int = 0  # Examples passed over because an operand was not in the model's input.
    tokens: int = 0
    seconds: float = 0.0
    losses: list[tuple[int, float]] = field(default_factory=list)  # (examples seen, mean loss since the last)
    dev: list[tuple[int, float]] = field(default_factory=list)  # (examples seen, program accuracy)
    resumed_at: list[int] = field(default_factory=list)
    dev_seconds: float = 0.0
    stopped: str = "cap"  # Or `patience`, if dev accuracy stopped rising before the budget ran out.

    @property
    def dev_accuracies(self) -> list[float]:
        return [accuracy for _, accuracy in self.dev]

    @property
    def last_loss(self) -> float | None:
        if not self.losses:
            return None
        _, loss = self.losses[-1]
        return loss

    def count_step(self, trained_on: Sequence[Encoded], skipped: int) -> None:
        self.step += 1
        self.examples += len(trained_on)
        self.skipped += skipped
        self.tokens += sum(len(example.ids) for example in trained_on)


def _with_prefix(prefix: str, tensors: Weights) -> Weights:
    return {prefix + name: value for name, value in tensors.items()}


def _under_prefix(prefix: str, tensors: Weights) -> Weights:
    """Return the tensors whose names start with `prefix`, by the rest of their names."""
    return {name.removeprefix(prefix): value for name, value in tensors.items() if name.startswith(prefix)}


@dataclass
class TrainingState:
    """A model in training, with all that is needed to go on from where it is."""

    model: ProgramGenerator
    optimizer: Any
    scaler: Any
    average: ProgramGenerator | None = None  # A moving average of the weights, kept for a recipe with patience.
    best: Weights = field(default_factory=dict)  # The weights that have done best on dev data so far.
    history: History = field(default_factory=History)

    def start_average(self) -> None:
        """Start the moving average as a copy of the model that shares its tokenizer."""
        tokenizer = self.model.tokenizer
        self.average = copy.deepcopy(self.model, memo={id(tokenizer): tokenizer})

    @torch.no_grad()
    def update_average(self, steps_per_check: int) -> None:
        """Move the average towards the model. It looks back about one check's steps, and less at the start."""
        assert self.average is not None
        share = min(1, max(1 / steps_per_check, 4 / (self.history.step + 1)))
        averaged = [weight for weight in self.average.parameters() if weight.requires_grad]
        trained = [weight for weight in self.model.parameters() if weight.requires_grad]
        get_ema_multi_avg_fn(decay=1 - share)(averaged, trained, None)

    def save(self, checkpoints: Checkpoints) -> None:
        tensors = _with_prefix("model/", self.model.state_dict())
        if self.average is not None:
            tensors |= _with_prefix("average/", self.average.state_dict())
        tensors |= _with_prefix("best/", self.best)
        for index, moments in self.optimizer.state_dict()["state"].items():
            tensors |= _with_prefix(f"adam/{index}/", moments)
        note = {"history": asdict(self.history), "scaler": self.scaler.state_dict()}
        checkpoints.save(self.history.step, tensors, note)

    def resume(self, checkpoints: Checkpoints) -> None:
        """Restore the state from the latest checkpoint, if there is one."""
        latest = checkpoints.latest()
        if latest is None:
            return
        tensors, note = latest

        self.model.load_state_dict(_under_prefix("model/", tensors))
        if self.average is not None:
            self.average.load_state_dict(_under_prefix("average/", tensors))
        self.best = _under_prefix("best/", tensors)

        indices = {int(name.partition("/")[0]) for name in _under_prefix("adam/", tensors)}
        moments = {index: _under_prefix(f"adam/{index}/", tensors) for index in indices}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        if note["scaler"]:
            self.scaler.load_state_dict(note["scaler"])

        self.history = History(**note["history"])
        self.history.resumed_at.append(self.history.step)
        notice(f"Going on from the checkpoint at step {self.history.step}.")
