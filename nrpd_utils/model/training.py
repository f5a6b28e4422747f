"""The one training loop, for pretraining and for further training."""

import math
import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import torch
from torch import Tensor

from nrpd_utils.core.errors import TrainingError
from nrpd_utils.core.example import Example
from nrpd_utils.core.progress import notice, progress
from nrpd_utils.model.checkpoints import Checkpoints
from nrpd_utils.model.encoder import set_dropout
from nrpd_utils.model.encoding import Encoded, decisions, training_batch
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.hardware import Hardware, choose_hardware
from nrpd_utils.model.prediction import evaluate

# Given an example and the epoch, the example to train on. Anonymization is one.
Augment = Callable[[Example, int], Example]
STEPS_BETWEEN_READINGS = 20


@dataclass(frozen=True)
class Recipe:
    """How to train. The defaults are FinQANet's: plain Adam at a constant rate."""

    epochs: int = 1
    max_examples: int | None = None  # Stop after this many, even in mid-epoch.
    batch_size: int = 16
    encoder_lr: float = 2e-5
    decoder_lr: float = 2e-5
    warmup: float | None = None  # The share of steps over which the rate rises, before it falls to zero.
    clip: float | None = None
    freeze_embeddings: bool = False
    dropout: float | None = None  # None keeps the model's own rate.
    attention_dropout: float | None = None
    tokens_per_pass: int = 8192  # A batch with more is split, and its gradients are added up.
    dev_checks: int = 1
    seed: int = 0

    def budget(self, size: int) -> int:
        """How many examples are trained on, when there are `size` different ones."""
        return min(self.epochs * size, self.max_examples or self.epochs * size)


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


def make_optimizer(model: ProgramGenerator, recipe: Recipe, hardware: Hardware) -> Any:
    """Set the model up for training, and return its optimizer."""
    model.to(hardware.device)
    set_dropout(model, recipe.dropout, recipe.attention_dropout)
    model.encoder.get_input_embeddings().requires_grad_(not recipe.freeze_embeddings)
    groups = [
        {"params": [p for p in model.encoder.parameters() if p.requires_grad], "lr": recipe.encoder_lr},
        {"params": [*model.project.parameters(), *model.decoder.parameters()], "lr": recipe.decoder_lr},
    ]
    return hardware.accelerator.prepare(torch.optim.Adam(groups, fused=hardware.device.type in ("cpu", "cuda")))


def passes(examples: Sequence[Encoded], limit: int) -> Iterator[list[Encoded]]:
    """Split a batch into groups of at most `limit` tokens."""
    group: list[Encoded] = []
    for example in sorted(examples, key=lambda e: len(e.ids)):
        if group and sum(len(e.ids) for e in group) + len(example.ids) > limit:
            yield group
            group = []
        group.append(example)
    yield group


def train_step(
    model: ProgramGenerator, optimizer: Any, examples: Sequence[Encoded], recipe: Recipe, hardware: Hardware
) -> Tensor:
    """One update. The mean loss is returned on the device: reading it here would make a GPU wait."""
    count, losses = sum(map(decisions, examples)), []
    for group in passes(examples, recipe.tokens_per_pass):
        loss = model(training_batch(group, model.pad_id).to(hardware.device), hardware.dtype) / count
        hardware.accelerator.backward(loss)
        losses.append(loss.detach())
    if recipe.clip:
        if scaler := hardware.accelerator.scaler:
            scaler.unscale_(optimizer.optimizer)
        torch.nn.utils.clip_grad_norm_(model.parameters(), recipe.clip)
    optimizer.step()
    optimizer.zero_grad()
    return torch.stack(losses).sum()


def schedule(recipe: Recipe, size: int) -> list[tuple[int, list[int]]]:
    """The epoch and the examples of every step. It follows from the seed, so a checkpoint need only count steps."""
    steps, left = [], recipe.budget(size)
    for epoch in range(recipe.epochs):
        order = random.Random(f"order {recipe.seed} {epoch}").sample(range(size), min(size, left))
        steps += [(epoch, order[at : at + recipe.batch_size]) for at in range(0, len(order), recipe.batch_size)]
        left -= len(order)
    return steps


def rate_factor(step: int, total: int, warmup: float | None) -> float:
    if warmup is None:
        return 1.0
    rising = max(1, round(warmup * total))
    return min((step + 1) / rising, (total - step) / max(1, total - rising))


def _save(to: Checkpoints, model: ProgramGenerator, optimizer: Any, best: dict[str, Tensor], history: History) -> None:
    tensors = {f"model/{name}": value for name, value in model.state_dict().items()}
    tensors |= {f"best/{name}": value for name, value in best.items()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"adam/{index}/{name}": value for name, value in state.items()}
    scaler = optimizer.scaler.state_dict() if optimizer.scaler else None
    to.save(history.step, tensors, {"history": asdict(history), "scaler": scaler})


def _resume(source: Checkpoints | None, model: ProgramGenerator, optimizer: Any) -> tuple[dict[str, Tensor], History]:
    if source is None or (found := source.latest()) is None:
        return {}, History()
    tensors, note = found

    def under(prefix: str) -> dict[str, Tensor]:
        return {name.removeprefix(prefix): value for name, value in tensors.items() if name.startswith(prefix)}

    model.load_state_dict(under("model/"))
    indices = {int(name.partition("/")[0]) for name in under("adam/")}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": {i: under(f"adam/{i}/") for i in indices}})
    if optimizer.scaler and note["scaler"]:
        optimizer.scaler.load_state_dict(note["scaler"])
    history = History(**note["history"])
    history.resumed_at.append(history.step)
    notice(f"Going on from the checkpoint at step {history.step}.")
    return under("best/"), history


def _read_losses(pending: list[Tensor], history: History) -> None:
    if not pending:
        return
    loss = torch.stack(pending).mean().item()
    pending.clear()
    if not math.isfinite(loss):
        raise TrainingError(
            f"The loss is {loss} by step {history.step}, so training has stopped. "
            "Lower encoder_lr and decoder_lr, set clip=1, or set precision=fp32."
        )
    history.losses.append((history.examples, round(loss, 4)))


def train(
    model: ProgramGenerator,
    examples: Sequence[Example],
    recipe: Recipe,
    dev: Sequence[Example] = (),
    augment: Augment | None = None,
    hardware: Hardware | None = None,
    checkpoints: Checkpoints | None = None,
    label: str = "training",
) -> History:
    """Train in place, and leave the model with the weights that did best on `dev` (or the last ones)."""
    hardware = hardware or choose_hardware()
    optimizer = make_optimizer(model, recipe, hardware)
    best, history = _resume(checkpoints, model, optimizer)
    steps = schedule(recipe, len(examples))
    checks = {math.ceil(len(steps) * (k + 1) / recipe.dev_checks) for k in range(recipe.dev_checks)} if dev else set()
    encoded = [] if augment else model.encode(examples)
    pending: list[Tensor] = []
    done, total = (sum(len(chosen) for _, chosen in part) for part in (steps[: history.step], steps))

    with progress(None, label, total=total, initial=done, unit=" examples") as bar:
        for epoch, chosen in steps[history.step :]:
            started = time.perf_counter()
            batch = (
                model.encode([augment(examples[i], epoch) for i in chosen]) if augment else [encoded[i] for i in chosen]
            )
            usable = [example for example in batch if example.targets]
            if usable:
                # Dropout's random state follows from the seed and the step, so it survives any interruption.
                torch.manual_seed(recipe.seed * 1_000_003 + history.step)
                for group, rate in zip(optimizer.param_groups, (recipe.encoder_lr, recipe.decoder_lr), strict=True):
                    group["lr"] = rate * rate_factor(history.step, len(steps), recipe.warmup)
                pending.append(train_step(model.train(), optimizer, usable, recipe, hardware))
            history.step += 1
            history.examples += len(usable)
            history.skipped += len(batch) - len(usable)
            history.tokens += sum(len(example.ids) for example in usable)

            saving = checkpoints is not None and checkpoints.due() and history.step < len(steps)
            if saving or history.step % STEPS_BETWEEN_READINGS == 0 or history.step in (*checks, len(steps)):
                _read_losses(pending, history)
                bar.set_postfix(loss=history.losses[-1][1] if history.losses else None, refresh=False)
            history.seconds += time.perf_counter() - started
            if history.step in checks:
                accuracy = evaluate(model, dev, hardware).program_accuracy
                if all(accuracy >= earlier for _, earlier in history.dev):
                    best = {name: value.to("cpu", copy=True) for name, value in model.state_dict().items()}
                history.dev.append((history.examples, accuracy))
            if checkpoints and saving:
                _save(checkpoints, model, optimizer, best, history)
            bar.update(len(chosen))

    if not history.examples:
        raise TrainingError("No training example has all of its operands in the model's input. Raise max_tokens.")
    if best:
        model.load_state_dict(best)
    model.eval()
    return history
