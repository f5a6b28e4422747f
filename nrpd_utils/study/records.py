"""Run records and predictions: what a finished run leaves in figures/<name>/, and all that reports read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nrpd_utils.core.errors import DataError, MissingInputError
from nrpd_utils.core.files import digest, read_json, remove_leftovers, write_json
from nrpd_utils.core.formats import RunRecord, StudyFile, read_stored
from nrpd_utils.core.program import Program
from nrpd_utils.core.score import write_predictions
from nrpd_utils.study.runs import Run

FORMAT = 1


@dataclass(frozen=True)
class Result:
    """`outcomes` has, for each test set, the ids, the verdicts and (for FinQA-based sets) the predicted programs."""

    record: dict[str, Any]
    outcomes: dict[str, dict[str, list[Any]]]

    @property
    def run(self) -> Run:
        """Return the run that this is the result of."""
        return Run(**self.record["run"])


def _paths(folder: Path, name: str) -> tuple[Path, Path, Path]:
    predictions = folder / "predictions"
    return folder / "runs" / f"{name}.json", predictions / f"{name}.outcomes.json.gz", predictions / f"{name}.json.gz"


def write_result(folder: Path, result: Result) -> None:
    """Store a result. The record goes last and holds the outcomes' hash, so it always has its own predictions."""
    record, outcomes, official = paths = _paths(folder, result.run.name)
    for path in paths:
        remove_leftovers(path)
    write_json(outcomes, result.outcomes)
    if on_finqa := result.outcomes.get("finqa"):
        write_predictions(official, dict(zip(on_finqa["ids"], map(Program.parse, on_finqa["programs"]), strict=True)))
    write_json(record, {"nrpd_format": FORMAT, **result.record, "outcomes": digest(result.outcomes)})


def read_result(folder: Path, name: str) -> Result | None:
    """Return a run's result, or None if it has not been made. A damaged one raises DataError."""
    record_path, outcomes_path, official_path = _paths(folder, name)
    if not record_path.exists():
        return None
    record = read_stored(record_path, RunRecord, FORMAT)
    outcomes = read_json(outcomes_path)
    if record["outcomes"] != digest(outcomes) or ("finqa" in outcomes and not official_path.exists()):
        raise DataError(f"The predictions of {record_path} have changed or gone. Restore them, or make the run again.")
    if record["tests"].keys() != outcomes.keys():
        raise DataError(f"{record_path} is damaged: its tests are not those of its predictions. Restore it.")
    return Result(record, outcomes)


def with_kept(folder: Path) -> list[Path]:
    """Return a study's folder, and its subfolder `kept` if it has one.

    That holds an earlier study, whose runs stand in for those that were not made again.
    """
    kept = folder / "kept"
    return [folder, kept] if (kept / "study.json").exists() else [folder]


def read_results(folder: Path) -> list[Result]:
    """Return the result of every run in a study's folder, in the order of their names."""
    return [result for path in sorted(folder.glob("runs/*.json")) if (result := read_result(folder, path.stem))]


def write_study(folder: Path, study: dict[str, Any]) -> None:
    write_json(folder / "study.json", {"nrpd_format": FORMAT, **study})


def read_study(folder: Path) -> dict[str, Any]:
    """Return the profile and settings that a study's runs were last made with."""
    if not (folder / "study.json").exists():
        others = sorted(path.parent.name for path in folder.parent.glob("*/study.json"))
        beside = f" The studies beside it are: {', '.join(others)}." if others else ""
        raise MissingInputError(
            f"There are no run records in {folder}. 06_pretrain and 07_further_train make them.{beside}"
        )
    return {"edition": 1} | read_stored(folder / "study.json", StudyFile, FORMAT)
