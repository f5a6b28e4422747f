"""`nrpd bench --scaling`: time and memory of the data stages at one and at ten times the data."""

import gzip
import tempfile
import time
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import Any

from nrpd_extras.ask.reasoner import Reasoner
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
from nrpd_utils.tables.tables import read_table

ROWS = 10_000


def _ingestion(data: Datasets, times: int) -> tuple[int, float]:
    """Every company's file, `times` over, each copy as a company of its own."""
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
    """DescJargon-500, all three splits' worth."""
    statements, started = data.statements(), time.process_time()
    examples = generate(statements, "descjargon", times * sum(data.settings.descjargon_sizes), 0)
    return len(examples), time.process_time() - started


def _scoring(data: Datasets, times: int) -> tuple[int, float]:
    """All of FinQA, against gold programs with their operands swapped, so that each needs the algebraic test."""
    originals = [record.example for split in SPLITS for record in read_finqa(data.finqa_file(split, download=True))]
    examples = [replace(e, id=str(number)) for number, e in enumerate(originals * times)]
    swapped = {
        e.id: Program(tuple(s if s.reads_row else s._replace(a=s.b, b=s.a) for s in e.gold.steps)).tokens()
        for e in examples
    }
    started = time.process_time()
    return score(swapped, examples).n, time.process_time() - started


def _asking(data: Datasets, times: int) -> tuple[int, float]:
    """Reading a CSV file of ROWS rows and five years, a question about one row, and a sum down a column."""
    rows = ROWS * times
    lines = (f"item {row},{row},{row % 97}.5,3,4,5\n" for row in range(rows))
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch) / "table.csv").write_text("item,2023,2022,2021,2020,2019\n" + "".join(lines))
        started, table = time.process_time(), read_table(path)
    Reasoner.load().ask(table, "How much did item 777 grow from 2022 to 2023?")
    return len(Reasoner.load().ask(table, "", "sum of 2023").cells), time.process_time() - started


STAGES = {"asking": _asking, "ingestion": _ingestion, "generation": _generation, "scoring": _scoring}


def _measure(settings: Settings, stage: str, times: int) -> dict[str, Any]:
    items, seconds = STAGES[stage](Datasets(settings), times)
    return {f"items_{times}x": items, f"cpu_seconds_{times}x": seconds, f"memory_gib_{times}x": peak_memory()}


def measure_scaling(settings: Settings, stage: str) -> dict[str, Any]:
    if stage not in STAGES:
        raise SettingsError(f"--scaling takes {', '.join(STAGES)}, not {stage!r}.")
    if stage in ("ingestion", "generation"):
        Datasets(settings).make("statements")
    figures = in_fresh_process(_measure, settings, stage, 1) | in_fresh_process(_measure, settings, stage, 10)
    growth = {
        f"{what}_growth": figures[f"{what}_10x"] / figures[f"{what}_1x"] for what in ("cpu_seconds", "memory_gib")
    }
    return {"stage": stage, **figures, **growth}
