"""From a study's run records to results.csv, and its breakdowns by length, cause of error and seed."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nrpd_utils.core.diagnosis import CAUSES
from nrpd_utils.core.errors import DataError
from nrpd_utils.core.progress import notice
from nrpd_utils.report.published import published
from nrpd_utils.report.uncertainty import interval, interval_over_tables
from nrpd_utils.study.domain import not_in_a_domain
from nrpd_utils.study.folders import study_folder
from nrpd_utils.study.parameters import notebook_parameters
from nrpd_utils.study.records import Result, read_results, read_study, with_kept
from nrpd_utils.study.runs import DOMAIN_TESTS, EDITION, METHODS, Row, Run, blind_rows, rows, study_rows
from nrpd_utils.study.sets import is_invented
from nrpd_utils.study.study import DEFAULTS, Study, data_in_words, run_settings

KEY_COLUMNS = ["exhibit", "method", "train_set", "train_size", "test_set"]
MEASURED = ["n", "program_accuracy", "execution_accuracy", "low", "high", "ceiling"]
# Our methods were tuned on the first 70 tables of TAT-QA's file. Outcomes are stored in the file's order, and this is
# the id of the first question after those tables. The invented sample lacks it, and is reported whole.
FIRST_HELD_OUT = "07148f97-1ced-46e4-a141-5cdffe6e6528"


@dataclass(frozen=True)
class Report:
    """A study as its records tell it."""

    folder: Path
    profile: str
    settings: dict[str, Any]
    rows: list[Row]
    results: dict[Run, Result]
    edition: int = EDITION
    held_out_only: bool = True  # Whether the TAT-QA questions that were tuned on are left out.

    @property
    def seed(self) -> int:
        return int(self.settings["seed"])

    @property
    def data(self) -> str:
        return data_in_words(self.settings)

    @property
    def is_of_a_domain(self) -> bool:
        """Return whether the study is of the reader's own domain."""
        return bool(self.settings.get("domain"))

    def is_invented(self, name: str) -> bool:
        return is_invented(name, self.settings)

    def paper_figure(self, row: Row) -> float | None:
        """Return the paper's figure for a row, unless ours is from invented data."""
        return None if self.is_invented(row.test_set) else published(row)

    @property
    def years_kept(self) -> bool:
        """Return whether the plain anonymized sets left the years in the headers as they were."""
        renames_dates = self.edition > 1 and self.settings.get("anonymize_dates")
        return not (renames_dates or self.settings.get("rename_years"))

    @property
    def encoder(self) -> str:
        """Return the encoder's name for print."""
        s = self.settings
        if s["encoder_width"]:
            return "a tiny encoder with random weights"
        cut = f" cut to {s['encoder_layers']} layers" if s["encoder_layers"] else ""
        return f"{s['encoder'].split('/')[-1]}{cut}"

    @property
    def caption(self) -> str:
        """Return the sentences that tell an exhibit's study, profile, encoder and data."""
        retrieval = "lexical" if self.is_of_a_domain else self.settings["retrieval"]
        text = f"Study {self.folder.name}, profile {self.profile}: {self.encoder}; {self.data}; {retrieval} retrieval."
        text += " Years were kept in the anonymized sets." if self.years_kept else ""
        return text + (
            " These numbers mean nothing: they only show that the code runs." if self.profile == "smoke" else ""
        )

    def with_runs_of(self, name: str) -> "Report":
        """Return the report with the runs of the study in its subfolder `name`, if any, in place of its own."""
        if not (self.folder / name / "study.json").exists():
            return self
        return replace(self, results=self.results | read_report(self.folder / name).results)

    def per_example(self, run: Run, test_set: str, measure: str = "program_correct") -> pd.Series | None:
        """Return a measure for each example, by id, or None if the run has not been scored on the set.

        For `average` it is each example's mean over its four versions.
        """
        if test_set == "average":
            return self.mean_over(run, DOMAIN_TESTS, measure)
        if run not in self.results or (outcome := self.results[run].outcomes.get(test_set)) is None:
            return None
        ids = outcome["ids"]
        start = ids.index(FIRST_HELD_OUT) if self.held_out_only and FIRST_HELD_OUT in ids else 0
        values = pd.Series(outcome[measure][start:], ids[start:])
        return values if measure == "causes" else values.astype(float)

    def mean_over(self, run: Run, test_sets: Sequence[str], measure: str = "program_correct") -> pd.Series | None:
        """Return each example's mean over several versions of a test set, or None if one is missing."""
        versions = [self.per_example(run, name, measure) for name in test_sets]
        return None if any(version is None for version in versions) else pd.concat(versions, axis=1).mean(axis=1)

    def per_seed(self, run: Run, test_set: str, measure: str = "program_correct") -> pd.DataFrame:
        """Return `per_example` with a column for each of the study's seeds that the run has been made with."""
        seeds = sorted({row.run.seed for row in self.rows})
        columns = {seed: self.per_example(replace(run, seed=seed), test_set, measure) for seed in seeds}
        return pd.DataFrame({seed: column for seed, column in columns.items() if column is not None})


def read_report(folder: Path) -> Report:
    """Return a study's report. A run made with other settings or older data than the rest counts as missing."""
    study = read_study(folder)
    settings = DEFAULTS | study["settings"]
    results: dict[Run, Result] = {}
    newest_data: dict[str, str] = {}
    for result in sorted(read_results(folder), key=lambda result: result.record["finished"], reverse=True):
        run, data = result.run, result.record["data"]
        same_settings = run_settings(run, DEFAULTS | result.record["settings"]) == run_settings(run, settings)
        if same_settings and all(newest_data.get(name, content) == content for name, content in data.items()):
            results[run] = result
            newest_data |= data
        else:
            notice(f"{run.name} was made with other settings or data than the study now has, so it counts as missing.")
    for kept in with_kept(folder)[1:]:
        results = read_report(kept).results | results
    declared = study_rows(settings, study["repeats"], study["edition"])
    tested_blind = [run for run, result in results.items() if "finqa_blind" in result.outcomes]
    declared += blind_rows(sorted(tested_blind, key=lambda run: run.name))
    return Report(folder, study["profile"], settings, declared, results, study["edition"])


def shows_reference(study: Study) -> bool:
    """Return whether nothing was asked for and nothing has been run, so that the committed study is shown."""
    asked = notebook_parameters() or os.environ.get("NRPD_PROFILE")
    has_runs = any(study.folder.glob("runs/*.json"))
    return not asked and not has_runs and study_folder(study.settings.figures_folder, "reference").exists()


def open_report(study: Study) -> Report:
    """Return the report that a notebook shows: the study's own, or the committed one if nothing was asked for.

    That of a study which has not been begun has every run missing, and opening it writes nothing.
    """
    s = study.settings
    if s.domain:
        raise not_in_a_domain("the report on the paper's exhibits")
    folder = study_folder(s.figures_folder, "reference" if shows_reference(study) else s.name)
    if (folder / "study.json").exists():
        return read_report(folder)
    return Report(folder, s.profile, study.method, rows(s.seed, s.repeats), results={})


def results_frame(report: Report) -> pd.DataFrame:
    """Return a line for each declared row. A run that has not been made has the status `missing` and no figures."""
    bounds = interval_over_tables if report.is_of_a_domain else interval
    lines = []
    for row in report.rows:
        run = row.run
        line: dict[str, Any] = dict(
            zip(KEY_COLUMNS, (row.exhibit, run.base_method, run.train_set, run.train_size, row.test_set), strict=True)
        )
        line |= {"run": run.name, "seed": run.seed} | dict.fromkeys(MEASURED, np.nan)
        right, executes, reach = (
            report.per_example(run, row.test_set, name)
            for name in ("program_correct", "execution_correct", "within_reach")
        )
        if right is not None and executes is not None and reach is not None:
            figures = (len(right), 100 * right.mean(), 100 * executes.mean(), *bounds(right), 100 * reach.mean())
            line |= dict(zip(MEASURED, figures, strict=True))
        status = "missing" if right is None else "measured"
        lines.append(line | {"paper": published(row), "status": status, "profile": report.profile, "data": report.data})
    return pd.DataFrame(lines).astype({"n": "Int64", "paper": float}).round(2)


def _agrees(lines: list[str], frame: pd.DataFrame) -> bool:
    """Return whether a file's lines are all the frame's, and hold every measured one, once."""
    allowed, needed = (set(f.to_csv(index=False).splitlines()) for f in (frame, frame[frame.status == "measured"]))
    found = set(lines)
    return needed <= found and found <= allowed and len(found) == len(lines)


def check_results_file(report: Report) -> None:
    """Raise unless results.csv, where there is one, is what the records give."""
    path = report.folder / "results.csv"
    # The release that made edition 1 wrote TAT-QA's figures for all of its questions.
    readings = [report, replace(report, held_out_only=False)] if report.edition == 1 else [report]
    if path.exists() and not any(_agrees(path.read_text().splitlines(), results_frame(each)) for each in readings):
        raise DataError(f"{path} is not what the run records give. Run 08_results to make it again.")


def by_program_length(report: Report, runs: list[Run], test_set: str) -> pd.DataFrame:
    """Return program accuracy for gold programs of one, two, and three or more steps."""
    columns: dict[str, pd.Series] = {}
    for run in runs:
        right, steps = report.per_example(run, test_set), report.per_example(run, test_set, "steps")
        if right is not None and steps is not None:
            groups = right.groupby(steps.map(lambda n: f"{n:.0f}" if n < 3 else "3 or more"))
            columns |= {"n": groups.size(), run.method: (100 * groups.mean()).round(1)}
    return pd.DataFrame(columns).rename_axis("steps")


def by_cause(report: Report, runs: list[Run], test_set: str) -> pd.DataFrame:
    """Return what share of a test set, in percent, each run gets wrong for each cause."""
    lines = {}
    for run in runs:
        if (causes := report.per_example(run, test_set, "causes")) is not None:
            lines[run.base_method, run.train_size] = 100 * causes.replace("", "right").value_counts(normalize=True)
    index = pd.MultiIndex.from_tuples(list(lines), names=["method", "train_size"])
    return pd.DataFrame(list(lines.values()), index).reindex(columns=["right", *CAUSES]).fillna(0).round(1)


def by_seed(report: Report, test_set: str) -> pd.DataFrame:
    """Return program accuracy at 10% of Finance for each seed, with the mean and the standard deviation."""
    accuracies = {method: 100 * report.per_seed(Run(method, "finance", "10%"), test_set).mean() for method in METHODS}
    declared = sorted({row.run.seed for row in report.rows})
    seeds = pd.DataFrame(accuracies, index=declared, dtype=float).T.rename_axis("method")
    summary = seeds.rename(columns="seed {}".format).assign(mean=seeds.mean(axis=1), sd=seeds.std(axis=1))
    return summary.map(lambda value: "missing" if pd.isna(value) else f"{value:.1f}").rename_axis(columns=None)
