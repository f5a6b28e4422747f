"""Carrying out many runs: in this process, or spread over a Dask cluster that shares the work folder."""

import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from nrpd_utils.core.errors import SettingsError, TrainingError
from nrpd_utils.core.files import remove, write_bytes
from nrpd_utils.study.records import Result
from nrpd_utils.study.runner import carry_out
from nrpd_utils.study.runs import Run, phase
from nrpd_utils.study.settings import Settings
from nrpd_utils.study.study import Study

Value = TypeVar("Value")

# Runs in one process would share torch's random state and its device, so a worker takes one at a time.
_ONE_AT_A_TIME = threading.Lock()


def _on_worker(work: Callable[[Study, Run], Value], settings: Settings, run: Run, marker: str) -> Value:
    if not (settings.work_folder / marker).exists():
        raise SettingsError(
            f"A worker cannot see the work folder {settings.work_folder}. Every worker needs it, the data folder and "
            "the figures folder at the same paths."
        )
    with _ONE_AT_A_TIME:
        return work(Study(settings), run)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise SettingsError("The scheduler setting needs Dask. Install this project with its `dask` extra.") from None
    try:
        return Client(address, timeout=15)
    except (OSError, ValueError) as error:
        raise SettingsError(
            f"No Dask scheduler answers at {address}. Start one, or leave `scheduler` unset."
        ) from error


def carry_out_all(study: Study, runs: Sequence[Run]) -> Iterator[Result]:
    """Yield each run's result as it finishes. If a worker dies, another takes up its run from the last checkpoint."""
    return on_workers(carry_out, study, runs)


def on_workers(work: Callable[[Study, Run], Value], study: Study, runs: Sequence[Run]) -> Iterator[Value]:
    """Yield `work(study, run)` for each run, from the cluster's workers if there is a scheduler and else from here."""
    settings = study.settings
    if not settings.scheduler:
        yield from (work(study, run) for run in runs)
        return
    marker = f".shared-{uuid.uuid4().hex}"
    with _connect(settings.scheduler) as client:
        from distributed import KilledWorker, as_completed

        write_bytes(settings.work_folder / marker, b"")
        try:
            for current in sorted({phase(run, settings) for run in runs}):  # A run needs its parent's weights.
                chosen = [run for run in runs if phase(run, settings) == current]
                futures = [
                    client.submit(_on_worker, work, settings, run, marker, key=f"{run.name}{marker}") for run in chosen
                ]
                yield from (future.result() for future in as_completed(futures))
        except KilledWorker as error:
            raise TrainingError(f"Worker after worker died on one run, perhaps for want of memory: {error}") from error
        finally:
            remove(settings.work_folder / marker)


def summary(result: Result) -> str:
    """Return one line about a run: its dev and test accuracies."""
    record = result.record
    tests = ", ".join(f"{name} {test['program_accuracy']:.1f}" for name, test in record["tests"].items())
    return f"{result.run.name}: dev {record['dev']['program_accuracy']:.1f}; test: {tests}"
