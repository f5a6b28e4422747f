"""`nrpd bench --scaling`: time and memory of the data stages at one and at ten times the data."""

import gzip
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import Any

from nrpd_utils.bench.process import in_fresh_process, peak_memory
from nrpd_utils.core.errors import SettingsError
from nrpd_utils.core.files import read_bytes
from nrpd_utils.core.program import Program
from nrpd_utils.core.score import score
from nrpd_utils.data.finqa import SPLITS, read_finqa
from nrpd_utils.data.sec.ingest import fact_files, ingest
from nrpd_utils.paper.generation.generate import generate
from nrpd_utils.study.datasets import Datasets
from nrpd_utils.study.settings import Settings

# From a study's data and how many times over to take it, to the number of items and the CPU seconds that they took.
Stage = Callable[[Datasets, int], tuple[int, float]]


def _ingestion(data: Datasets, times: int) -> tuple[int, float]:
    """Return the tables and seconds of reading every company's file `times` over, each copy as a company."""
    files = fact_files(data.sec_folder())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "sec" / "companyfacts"
        folder.mkdir(parents=True)
        ciks = count(1)
        for path in files:
            # A repeated CIK would be skipped. Of two keys the last counts, and gzip files can be joined end to end.
            body = gzip.compress(read_bytes(path).rstrip().removesuffix(b"}"), compresslevel=1)
            for cik in islice(ciks, times):
                (folder / f"CIK{cik:010d}.json.gz").write_bytes(body + gzip.compress(b',"cik":%d}' % cik))
        started = time.process_time()
        return len(ingest(Path(scratch))[0]), time.process_time() - started


def _generation(data: Datasets, times: int) -> tuple[int, float]:
    """Return the examples and seconds of generating DescJargon-500, all three splits' worth."""
    statements = data.statements()
    started = time.process_time()
    examples = generate(statements, "descjargon", times * sum(data.settings.descjargon_sizes), 0)
    return len(examples), time.process_time() - started


def _scoring(data: Datasets, times: int) -> tuple[int, float]:
    """Return the examples and seconds of scoring all of FinQA. Swapped operands make each need the algebraic test."""
    originals = [record.example for split in SPLITS for record in read_finqa(data.finqa_file(split, download=True))]
    examples = [replace(e, id=str(number)) for number, e in enumerate(originals * times)]
    swapped = {
        e.id: Program(tuple(s if s.reads_row else s._replace(a=s.b, b=s.a) for s in e.gold.steps)).tokens()
        for e in examples
    }
    started = time.process_time()
    return score(swapped, examples).n, time.process_time() - started


STAGES: dict[str, Stage] = {"ingestion": _ingestion, "generation": _generation, "scoring": _scoring}


def _measure(settings: Settings, stage: Stage, times: int) -> dict[str, Any]:
    items, seconds = stage(Datasets(settings), times)
    return {f"items_{times}x": items, f"cpu_seconds_{times}x": seconds, f"memory_gib_{times}x": peak_memory()}


def measure_scaling(settings: Settings, name: str, stages: Mapping[str, Stage] = STAGES) -> dict[str, Any]:
    """Return the time and the memory of one of `stages` at one and at ten times the data, and how they grow."""
    # Only here, since it imports torch, which would count towards the memory of the measured processes.
    from nrpd_utils.model.hardware import processor_name

    if name not in stages:
        raise SettingsError(f"--scaling takes {', '.join(stages)}, not {name!r}.")
    if name in ("ingestion", "generation"):
        Datasets(settings).make("statements")
    figures: dict[str, Any] = {}
    for times in (1, 10):
        figures |= in_fresh_process(_measure, settings, stages[name], times)
    for what in ("cpu_seconds", "memory_gib"):
        figures[f"{what}_growth"] = figures[f"{what}_10x"] / figures[f"{what}_1x"]
    return {"stage": name, **figures, "processor": processor_name()}
