"""Run the benchmarks, the GPU tests and a short real run, and write one record of them all.

A stage that fails is recorded, and the next still runs, so that one call shows all that it can.
"""

import os
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any
from xml.etree import ElementTree

import typer

from nrpd_utils.bench.large import measure_large
from nrpd_utils.bench.speed import measure_speed
from nrpd_utils.commands import changed_settings
from nrpd_utils.core.errors import NrpdError
from nrpd_utils.core.files import write_json
from nrpd_utils.study.generators import hardware_for
from nrpd_utils.study.provenance import code_version, library_versions
from nrpd_utils.study.runner import carry_out
from nrpd_utils.study.sets import NOTEBOOK_VERSIONS
from nrpd_utils.study.settings import Settings, load_settings
from nrpd_utils.study.study import Study

ROOT = Path(__file__).resolve().parents[1]
# Pretraining on invented filings, then NRPD on 10% of the real Finance set. Nothing is scored on test data.
SHORT_RUN = {"device": "cuda", "runs": "nrpd-finance-10", "batch_size": 16, "test_on_dev": True}


def gpu_tests(tests: Path, scratch: Path) -> dict[str, Any]:
    """Run the GPU tests, and return which passed. A skipped test has shown nothing, so it fails the check."""
    report = scratch / "tests.xml"
    subprocess.run([sys.executable, "-m", "pytest", "-q", f"--junitxml={report}", tests], cwd=ROOT, check=False)
    cases = list(ElementTree.parse(report).iter("testcase"))
    faults = {case.get("name"): f"{fault.tag}: {fault.get('message')}" for case in cases for fault in case}
    return {"ok": bool(cases) and not faults, "passed": len(cases) - len(faults), "not_passed": faults}


def as_the_paper(settings: Settings) -> Settings:
    """Return the `paper` profile, with the data and the device of these settings."""
    kept = {"device", "finqa_source", "retrieval", "batch_size", "encoder_layers", "work_folder", "data_folder"}
    return load_settings("paper", **settings.model_dump(include=kept))


def short_run(settings: Settings) -> dict[str, Any]:
    study = Study(settings)
    for notebook in ("01_ingest_sec", *NOTEBOOK_VERSIONS):
        for name in study.needs(notebook):
            study.data.make(name)
    return {"runs": {run.name: carry_out(study, run).record for run in study.runs}}


def attempt(stage: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    started = time.perf_counter()
    try:
        found = {"ok": True} | stage()
    except Exception as error:  # Finding what breaks on a GPU is the purpose.
        traceback.print_exc()
        found = {"ok": False, "error": f"{type(error).__name__}: {error}"}
    return found | {"seconds": round(time.perf_counter() - started, 1)}


def main(
    out: Path = ROOT / "figures" / "gpu-check.json",
    profile: str = "quick",
    tests: Path = ROOT / "tests" / "utils" / "model" / "test_gpu.py",
    changes: Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE")] = None,
) -> None:
    with tempfile.TemporaryDirectory() as scratch:  # So that no run from another device is reused.
        folders = {"work_folder": Path(scratch) / "work", "figures_folder": Path(scratch) / "figures"}
        try:
            settings = load_settings(profile, **SHORT_RUN | folders | changed_settings(changes))
            hardware = hardware_for(settings).describe()
        except NrpdError as error:
            sys.exit(f"gpu-check: {error}")
        record = {"nrpd_format": 1, "started": datetime.now(UTC).isoformat(timespec="seconds"), "hardware": hardware}
        record |= {"profile": profile, "code": code_version(), "libraries": library_versions()}
        stages: dict[str, Callable[[], dict[str, Any]]] = {
            "benchmark": lambda: measure_speed(settings),
            "roberta_large": lambda: measure_large(as_the_paper(settings)),
            "tests": lambda: gpu_tests(tests, Path(scratch)),
            "short_run": lambda: short_run(settings),
        }
        for name, stage in stages.items():
            record[name] = attempt(stage)
            write_json(out, record)
    failed = [name for name in stages if not record[name]["ok"]]
    print(f"Wrote {os.path.relpath(out)}.")
    sys.exit(f"gpu-check: {', '.join(failed)} did not pass." if failed else 0)


if __name__ == "__main__":
    typer.run(main)
