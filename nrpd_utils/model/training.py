"""The one training loop, for pretraining and for further training."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from nrpd_utils.core.errors import TrainingError
from nrpd_utils.core.example import Example
from nrpd_utils.core.progress import notice, progress
from nrpd_utils.model.checkpoints import Checkpoints
from nrpd_utils.model.encoder import FP32_ONLY, set_dropout
from nrpd_utils.model.encoding import Encoded, decisions
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.hardware import Hardware, choose_hardware
from nrpd_utils.model.memory import tokens_per_pass
from nrpd_utils.model.prediction import evaluate
from nrpd_utils.model.recipe import (
    Recipe,
    ScheduledStep,
    check_steps,
    examples_in,
    has_converged,
    rate_factor,
    schedule,
)
from nrpd_utils.model.training_state import History, TrainingState

# Given an example and the epoch, the example to train on. Anonymization is one.
Augment = Callable[[Example, int], Example]
# It is told the examples seen so far and the latest loss.
Watch = Callable[[int, float], object]
STEPS_BETWEEN_READINGS = 20


def make_optimizer(model: ProgramGenerator, recipe: Recipe, hardware: Hardware) -> Any:
    """Set the model up for training, and return its optimizer."""
    model.to(hardware.device)
    if hardware.dtype and model.encoder.config.model_type in FP32_ONLY:
        notice(f"This encoder cannot run in {hardware.precision}, so it runs in fp32.")
    set_dropout(model, recipe.dropout, recipe.attention_dropout)
    model.encoder.get_input_embeddings().requires_grad_(not recipe.freeze_embeddings)
    in_encoder = [weight for weight in model.encoder.parameters() if weight.requires_grad]
    in_decoder = [weight for name, weight in model.named_parameters() if not name.startswith("encoder.")]
    groups = [{"params": in_encoder, "lr": recipe.encoder_lr}, {"params": in_decoder, "lr": recipe.decoder_lr}]
    return torch.optim.Adam(groups, fused=hardware.device.type in ("cpu", "cuda"))


def passes(examples: Sequence[Encoded], limit: int) -> Iterator[list[Encoded]]:
    """Yield the examples of a batch in groups of at most `limit` tokens, one group for each forward pass."""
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
    """Make one update and return its mean loss, left on the device: reading it here would make a GPU wait."""
    count = sum(map(decisions, examples))
    scaler = hardware.scaler
    losses = []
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


def _step_encoder(
    model: ProgramGenerator, examples: Sequence[Example], augment: Augment | None
) -> Callable[[ScheduledStep], list[Encoded]]:
    """Return a function that gives a step's encoded examples. Without `augment`, each is encoded only once."""
    if augment:
        return lambda step: model.encode([augment(examples[index], step.epoch) for index in step.indices])
    encoded = model.encode(examples)
    return lambda step: [encoded[index] for index in step.indices]


def _rate_factor(recipe: Recipe, step: int, total_steps: int, checks: Sequence[int]) -> float:
    """Return the share of the full learning rate at a step. With patience, it rises until the first check and stays."""
    if recipe.patience:
        return min(1, (step + 1) / checks[0])
    return rate_factor(step, total_steps, recipe.warmup)


def _update(
    state: TrainingState,
    examples: Sequence[Encoded],
    recipe: Recipe,
    hardware: Hardware,
    total_steps: int,
    checks: Sequence[int],
) -> Tensor:
    """Train on one batch at this step's learning rate, and return the loss."""
    step = state.history.step
    # Dropout's random state follows from the seed and the step, so it survives any interruption.
    torch.manual_seed(recipe.seed * 1_000_003 + step)

    factor = _rate_factor(recipe, step, total_steps, checks)
    encoder_group, decoder_group = state.optimizer.param_groups
    encoder_group["lr"] = recipe.encoder_lr * factor
    decoder_group["lr"] = recipe.decoder_lr * factor

    loss = train_step(state.model.train(), state.optimizer, examples, recipe, hardware)
    if recipe.patience:
        state.update_average(steps_per_check=checks[0])
    return loss


def _record_losses(pending: list[Tensor], history: History) -> None:
    """Empty `pending`, and add the mean of its losses to the history. A loss that is not finite stops training."""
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


def _check_on_dev(state: TrainingState, dev: Sequence[Example], hardware: Hardware) -> None:
    """Record the accuracy on `dev`, and keep a copy of the weights if no earlier ones did better."""
    started = time.perf_counter()
    history = state.history
    checked = state.model if state.average is None else state.average
    accuracy = evaluate(checked, dev, hardware).program_accuracy
    if all(accuracy >= earlier for earlier in history.dev_accuracies):
        state.best = {name: value.clone() for name, value in checked.state_dict().items()}
    history.dev.append((history.examples, accuracy))
    history.dev_seconds += time.perf_counter() - started


def _run_steps(
    state: TrainingState,
    examples: Sequence[Example],
    recipe: Recipe,
    *,
    dev: Sequence[Example],
    augment: Augment | None,
    hardware: Hardware,
    checkpoints: Checkpoints | None,
    label: str,
    watch: Watch | None,
) -> None:
    """Take the steps that `state` has not yet taken, until the schedule ends or dev accuracy stops rising."""
    history = state.history
    steps = schedule(recipe, len(examples))
    checks = check_steps(recipe, len(examples)) if dev else []
    encode_step = _step_encoder(state.model, examples, augment)
    pending: list[Tensor] = []  # Losses stay on the device until they are recorded, so that a GPU seldom waits.
    done = examples_in(steps[: history.step])

    with progress(None, label, total=examples_in(steps), initial=done, unit=" examples") as bar:
        for step in steps[history.step :]:
            started = time.perf_counter()
            batch = encode_step(step)
            usable = [example for example in batch if example.targets]
            if usable:
                loss = _update(state, usable, recipe, hardware, total_steps=len(steps), checks=checks)
                pending.append(loss)
                if watch:
                    watch(history.examples + len(usable), loss.item())
            history.count_step(usable, skipped=len(batch) - len(usable))

            is_last = history.step == len(steps)
            must_check = history.step in checks
            must_save = checkpoints is not None and checkpoints.due() and not is_last
            if is_last or must_check or must_save or history.step % STEPS_BETWEEN_READINGS == 0:
                _record_losses(pending, history)
                bar.set_postfix(loss=history.last_loss, refresh=False)
            history.seconds += time.perf_counter() - started

            if must_check:
                _check_on_dev(state, dev, hardware)
                if has_converged(history.dev_accuracies, recipe.patience):
                    history.stopped = "patience"
                    return
            if checkpoints and must_save:
                state.save(checkpoints)
            bar.update(len(step.indices))


def train(
    model: ProgramGenerator,
    examples: Sequence[Example],
    recipe: Recipe,
    dev: Sequence[Example] = (),
    augment: Augment | None = None,
    hardware: Hardware | None = None,
    checkpoints: Checkpoints | None = None,
    label: str = "training",
    watch: Watch | None = None,
) -> History:
    """Train the model in place, and return the history of its training.

    The model is left with the weights that did best on `dev` or, without `dev`, with the last ones.
    `watch` is told the examples seen and the loss after each step, which makes a GPU wait.
    """
    hardware = hardware or choose_hardware()
    optimizer = make_optimizer(model, recipe, hardware)
    if recipe.patience and not dev:
        raise TrainingError("The recipe's patience needs dev examples to watch. Give some, or leave patience unset.")

    state = TrainingState(model=model, optimizer=optimizer, scaler=hardware.scaler)
    if recipe.patience:
        state.start_average()
    if checkpoints:
        state.resume(checkpoints)

    _run_steps(
        state,
        examples,
        recipe,
        dev=dev,
        augment=augment,
        hardware=hardware,
        checkpoints=checkpoints,
        label=label,
        watch=watch,
    )
    if not state.history.examples:
        raise TrainingError("No training example has all of its operands in the model's input. Raise max_tokens.")
    if state.best:
        model.load_state_dict(state.best)
    model.eval()
    return state.history
