"""`nrpd bench`: our generator against the baseline, with the same encoder, weights and examples."""

import time
from collections.abc import Callable
from statistics import median
from typing import Any

import torch

from nrpd_utils.bench.baseline import run_baseline
from nrpd_utils.bench.process import in_fresh_process, peak_memory
from nrpd_utils.core.example import Example
from nrpd_utils.core.progress import notice
from nrpd_utils.model.encoding import decisions, training_batch
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.hardware import best_precision, choose_device
from nrpd_utils.model.prediction import predict
from nrpd_utils.model.training import make_optimizer, train_step
from nrpd_utils.paper.context import model_input, within_reach
from nrpd_utils.paper.descriptions import table_only
from nrpd_utils.study.datasets import Datasets
from nrpd_utils.study.generators import hardware_for, new_generator, recipe_for
from nrpd_utils.study.runs import Run
from nrpd_utils.study.settings import Settings

TIMED = Run("nrpd", "finance")  # Whose batch size and rates are used.
BATCHES = 3
# The settings under which we compute exactly what the baseline computes.
EXACT = {"row_text": "full", "freeze_embeddings": False, "attention_dropout": None, "further_dropout": None}


def typical_batches(settings: Settings) -> list[list[Example]]:
    """Return training examples at evenly spaced ranks of length, dealt so that each batch has short and long ones."""
    examples = table_only(Datasets(settings).finqa_file("train", download=True), settings.retrieval, training=True)
    usable = sorted((e for e in examples if within_reach(e, "compact")), key=lambda e: len(model_input(e, "|").text))
    count = BATCHES * recipe_for(TIMED, settings).batch_size
    chosen = [usable[int((rank + 0.5) * len(usable) / count)] for rank in range(count)]
    return [chosen[first::BATCHES] for first in range(BATCHES)]


def _seconds(work: Callable[[], Any], device: torch.device, rounds: int = 1) -> float:
    """Return the median time that some work takes."""
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        work()
        torch.zeros(1, device=device).item()  # Waits for an accelerator to finish.
        times.append(time.perf_counter() - started)
    return median(times)


def _memory(device: torch.device) -> float:
    return torch.cuda.max_memory_allocated() / 2**30 if device.type == "cuda" else peak_memory()


def _time_baseline(settings: Settings, batches: list[list[Example]]) -> dict[str, Any]:
    device = torch.device(choose_device(settings.device))
    torch.set_num_threads(settings.threads or torch.get_num_threads())
    model = new_generator(settings.model_copy(update=EXACT)).to(device)
    optimizer = torch.optim.Adam(model.parameters(), 2e-5)
    encoded = [[e for e in model.encode(batch) if e.targets] for batch in batches]

    def step(examples: list[Any]) -> None:
        loss, _ = run_baseline(model.train(), training_batch(examples, model.pad_id).to(device), training=True)
        optimizer.zero_grad()
        (loss / sum(map(decisions, examples))).backward()
        optimizer.step()

    @torch.no_grad()
    def predict_all() -> None:
        for examples in encoded:
            run_baseline(model.eval(), training_batch(examples, model.pad_id).to(device), training=False)

    step(encoded[0][:2])
    count = sum(map(len, encoded))
    training = count / _seconds(lambda: list(map(step, encoded)), device)
    return {"train": training, "memory": _memory(device), "predict": count / _seconds(predict_all, device)}


def encoder_flops(model: ProgramGenerator, lengths: list[int]) -> float:
    """Return the FLOPs of a forward and a backward pass over real tokens: three forward passes' worth."""
    weights = sum(layer.weight.numel() for layer in model.encoder.modules() if isinstance(layer, torch.nn.Linear))
    attention = 2 * model.encoder.config.hidden_size * model.encoder.config.num_hidden_layers
    return 3 * 2 * sum(weights * length + attention * length**2 for length in lengths)


def matmul_rate(device: torch.device) -> float:
    """Return the best fp32 rate of several large products, in FLOPs a second."""
    size = 2048 if device.type == "cpu" else 8192
    torch.backends.cuda.matmul.allow_tf32 = False
    a, b, out = (torch.randn(size, size, device=device) for _ in range(3))
    return 2 * size**3 / min(_seconds(lambda: torch.mm(a, b, out=out), device) for _ in range(8))


def time_ours(
    settings: Settings, batches: list[list[Example]], rounds: int, model: ProgramGenerator | None = None
) -> dict[str, Any]:
    """Return the speed and memory of a generator in training and in predicting: by default, that of the settings."""
    hardware = hardware_for(settings)
    recipe = recipe_for(TIMED, settings)
    model = model or new_generator(settings)
    examples = [example for batch in batches for example in batch]
    device = hardware.device
    optimizer = make_optimizer(model, recipe, hardware)

    def step(batch: list[Example]) -> None:
        train_step(model.train(), optimizer, [e for e in model.encode(batch) if e.targets], recipe, hardware)

    step(batches[0])
    seconds = _seconds(lambda: list(map(step, batches)), device, rounds)
    memory = _memory(device)
    predicting = _seconds(lambda: predict(model, examples, hardware), device, rounds)
    lengths = [len(e.ids) for e in model.encode(examples)]
    return {
        "train": len(examples) / seconds,
        "predict": len(examples) / predicting,
        "memory": memory,
        "tokens": sum(lengths) / len(lengths),
        "flops": encoder_flops(model, lengths) / seconds,
        "matmul": matmul_rate(device),
        "hardware": hardware.describe(),
    }


def measure_speed(settings: Settings) -> dict[str, Any]:
    """Return the speed and the memory of our generator and of the baseline, and the ratios between them."""
    batches = typical_batches(settings)
    precision = best_precision(choose_device(settings.device))
    fp32 = settings.model_copy(update={"precision": "fp32"})
    notice("Timing the baseline, then ours. On two cores this takes about three minutes and 9 GB.")
    baseline = in_fresh_process(_time_baseline, fp32, batches)
    ours = best = in_fresh_process(time_ours, fp32, batches, 5)
    exact = in_fresh_process(time_ours, fp32.model_copy(update=EXACT), batches, 1)
    if precision != "fp32":
        best = in_fresh_process(time_ours, settings.model_copy(update={"precision": precision}), batches, 5)
    return {
        "train_speedup": ours["train"] / baseline["train"],
        "predict_speedup": ours["predict"] / baseline["predict"],
        "memory_ratio": ours["memory"] / baseline["memory"],
        "matmul_share": ours["flops"] / ours["matmul"],
        "best_train_speedup": best["train"] / baseline["train"],
        "best_precision": precision,
        "exact_train_speedup": exact["train"] / baseline["train"],
        "exact_predict_speedup": exact["predict"] / baseline["predict"],
        **{
            f"{who}_{what}_examples_per_second": figures[what]
            for who, figures in (("baseline", baseline), ("our", ours))
            for what in ("train", "predict")
        },
        "baseline_memory_gib": baseline["memory"],
        "our_memory_gib": ours["memory"],
        "tokens_per_example": ours["tokens"],
        "exact_tokens_per_example": exact["tokens"],
        "matmul_gflops": ours["matmul"] / 1e9,
        "profile": settings.profile,
        "encoder": settings.encoder,
        "finqa_source": settings.finqa_source,
        "batch_size": recipe_for(TIMED, settings).batch_size,
        "hardware": ours["hardware"],
    }
