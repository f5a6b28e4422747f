"""`nrpd bench --whole-page`: the shipped model's cost of answering, beside FinQANet's generator with RoBERTa-base."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import torch

from nrpd_extras.whole_page.model import WholePage
from nrpd_utils.bench.baseline import run_baseline
from nrpd_utils.bench.process import in_fresh_process, peak_memory
from nrpd_utils.core.example import Example
from nrpd_utils.data.finqa import read_finqa
from nrpd_utils.model.encoding import collate
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.hardware import choose_hardware
from nrpd_utils.model.memory import CPU_EXAMPLES
from nrpd_utils.model.prediction import predict
from nrpd_utils.study.datasets import Datasets
from nrpd_utils.study.settings import Settings

THEIR_ENCODER = "FacebookAI/roberta-base"
PAGES = 320


def _rate(answer: Callable[[Sequence[Example]], object], pages: Sequence[Example]) -> dict[str, float]:
    """Return the rate and memory of answering. The first two pages only warm up, since rereading is quicker."""
    answer(pages[:2])
    started = time.perf_counter()
    answer(pages[2:])
    return {"questions_per_second": (len(pages) - 2) / (time.perf_counter() - started), "memory_gib": peak_memory()}


def _time_theirs(settings: Settings, pages: Sequence[Example], encoder: str) -> dict[str, float]:
    """Return FinQANet's rate on one batch, which is as good as many: its input and its steps have fixed lengths."""
    choose_hardware("cpu", "fp32", settings.threads)
    model = ProgramGenerator.from_encoder(encoder).eval()

    @torch.no_grad()
    def answer(some: Sequence[Example]) -> object:
        return run_baseline(model, collate(model.encode(some, labels=False), model.pad_id), training=False)

    return _rate(answer, pages[: CPU_EXAMPLES + 2])


def _time_ours(settings: Settings, pages: Sequence[Example]) -> dict[str, float]:
    hardware = choose_hardware("cpu", "fp32", settings.threads)
    model = WholePage.from_pretrained("whole_page")
    return _rate(lambda some: predict(model, some, hardware), pages)


def measure_whole_page(settings: Settings, encoder: str = THEIR_ENCODER) -> dict[str, Any]:
    """Return both sides' rates and memory. Ours includes retrieval, and FinQANet's retriever is left out of its."""
    records = read_finqa(Datasets(settings).finqa_file("dev", download=True))
    pages = [record.page for record in records[:: max(1, len(records) // PAGES)]]
    sides = {
        "finqanet": in_fresh_process(_time_theirs, settings, pages, encoder),
        "our": in_fresh_process(_time_ours, settings, pages),
    }
    theirs, ours = sides.values()
    return {
        "speedup": ours["questions_per_second"] / theirs["questions_per_second"],
        "memory_ratio": ours["memory_gib"] / theirs["memory_gib"],
        **{f"{who}_{what}": value for who, figures in sides.items() for what, value in figures.items()},
        "finqanet_encoder": encoder,
        "questions": len(pages) - 2,
        "finqa_source": settings.finqa_source,
        "hardware": choose_hardware("cpu", "fp32", settings.threads).describe(),
    }
