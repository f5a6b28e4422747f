"""The one training loop, for pretraining and for further training."""

import copy
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.optim.swa_utils import get_ema_multi_avg_fn

from nrpd_utils.core.errors import TrainingError
from nrpd_utils.core.example import Example
from nrpd_utils.core.progress import notice, progress
from nrpd_utils.model.checkpoints import Checkpoints
from nrpd_utils.model.encoder import FP32_ONLY, set_dropout
from nrpd_utils.model.encoding import Encoded, decisions
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.hardware import Hardware, choose_hardware
from nrpd_utils.model.memory import tokens_per_pass
from nrpd_utils.model.packing import Weights
from nrpd_utils.model.prediction import evaluate
from nrpd_utils.model.recipe import Recipe, check_steps, has_converged, rate_factor, schedule

# Given an example and the epoch, the example to train on. Anonymization is one.
Augment = Callable[[Example, int], Example]
STEPS_BETWEEN_READINGS = 20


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


def make_optimizer(model: ProgramGenerator, recipe: Recipe, hardware: Hardware) -> Any:
    """Set the model up for training, and return its optimizer."""
    model.to(hardware.device)
    if hardware.dtype and model.encoder.config.model_type in FP32_ONLY:
        notice(f"This encoder cannot run in {hardware.precision}, so it runs in fp32.")
    set_dropout(model, recipe.dropout, recipe.attention_dropout)
    model.encoder.get_input_embeddings().requires_grad_(not recipe.freeze_embeddings)
    groups = [
        {"params": [p for p in model.encoder.parameters() if p.requires_grad], "lr": recipe.encoder_lr},
        {
            "params": [p for name, p in model.named_parameters() if not name.startswith("encoder.")],
            "lr": recipe.decoder_lr,
        },
    ]
    return torch.optim.Adam(groups, fused=hardware.device.type in ("cpu", "cuda"))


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
    count, losses, scaler = sum(map(decisions, examples)), [], hardware.scaler
    for group in passes(examples, recipe.tokens_per_pass or tokens_per_pass(model, hardware)):
        loss = model(model.batch(group).to(hardware.device), hardware.dtype) / count
        scaler.scale(loss).backward()
        losses.append(loss.detach())
    if recipe.clip:
        scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(model.parameters(), recipe.clip)
    scaler.step(optimizer)
    scaler.update()
    optimizer.zero_grad()
    return torch.stack(losses).sum()


@torch.no_grad()
def _follow(average: ProgramGenerator, model: ProgramGenerator, weight: float) -> None:
    """Move an exponential moving average of the weights towards the model's."""
    means, trained = ([p for p in each.parameters() if p.requires_grad] for each in (average, model))
    get_ema_multi_avg_fn(decay=1 - weight)(means, trained, None)


def _save(to: Checkpoints, weights: dict[str, Weights], optimizer: Any, scaler: Any, history: History) -> None:
    tensors = {f"{kind}/{name}": value for kind, state in weights.items() for name, value in state.items()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"adam/{index}/{name}": value for name, value in state.items()}
    to.save(history.step, tensors, {"history": asdict(history), "scaler": scaler.state_dict()})


def _resume(
    source: Checkpoints | None, models: dict[str, ProgramGenerator], optimizer: Any, scaler: Any
) -> tuple[Weights, History]:
    if source is None or (found := source.latest()) is None:
        return {}, History()
    tensors, note = found

    def under(prefix: str) -> Weights:
        return {name.removeprefix(prefix): value for name, value in tensors.items() if name.startswith(prefix)}

    for kind, model in models.items():
        model.load_state_dict(under(f"{kind}/"))
    indices = {int(name.partition("/")[0]) for name in under("adam/")}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": {i: under(f"adam/{i}/") for i in indices}})
    if note["scaler"]:
        scaler.load_state_dict(note["scaler"])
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
    watch: Callable[[int, float], object] | None = None,
) -> History:
    """Train in place, and leave the model with the weights that did best on `dev` (or the last ones).

    `watch` is told the examples seen and the loss after each step, which makes a GPU wait.
    """
    hardware = hardware or choose_hardware()
    optimizer = make_optimizer(model, recipe, hardware)
    if recipe.patience and not dev:
        raise TrainingError("The recipe's patience needs dev examples to watch. Give some, or leave patience unset.")
    checked = copy.deepcopy(model, {id(model.tokenizer): model.tokenizer}) if recipe.patience else model
    models = {"model": model, "average": checked} if recipe.patience else {"model": model}
    best, history = _resume(checkpoints, models, optimizer, hardware.scaler)
    steps, checks = schedule(recipe, len(examples)), check_steps(recipe, len(examples)) if dev else []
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
                if recipe.patience:
                    factor = min(1, (history.step + 1) / checks[0])
                else:
                    factor = rate_factor(history.step, len(steps), recipe.warmup)
                for group, rate in zip(optimizer.param_groups, (recipe.encoder_lr, recipe.decoder_lr), strict=True):
                    group["lr"] = rate * factor
                pending.append(train_step(model.train(), optimizer, usable, recipe, hardware))
                if watch:
                    watch(history.examples + len(usable), pending[-1].item())
                if recipe.patience:  # The average looks back about one check's steps, and less at the start.
                    _follow(checked, model, min(1, max(1 / checks[0], 4 / (history.step + 1))))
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
                started = time.perf_counter()
                accuracy = evaluate(checked, dev, hardware).program_accuracy
                if all(accuracy >= earlier for _, earlier in history.dev):
                    best = {name: value.clone() for name, value in checked.state_dict().items()}
                history.dev.append((history.examples, accuracy))
                history.dev_seconds += time.perf_counter() - started
                if has_converged([accuracy for _, accuracy in history.dev], recipe.patience):
                    history.stopped = "patience"
                    break
            if checkpoints and saving:
                weights = {kind: each.state_dict() for kind, each in models.items()}
                _save(checkpoints, weights | {"best": best}, optimizer, hardware.scaler, history)
            bar.update(len(chosen))

    if not history.examples:
        raise TrainingError("No training example has all of its operands in the model's input. Raise max_tokens.")
    if best:
        model.load_state_dict(best)
    model.eval()
    return history
