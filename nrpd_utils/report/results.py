"""From a study's run records to results.csv, with intervals and paired tests."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from nrpd_utils.core.diagnosis import CAUSES
from nrpd_utils.core.errors import DataError
from nrpd_utils.core.progress import notice
from nrpd_utils.report.published import published
from nrpd_utils.study.records import Result, read_results, read_study
from nrpd_utils.study.runs import DOMAIN_TESTS, METHODS, Row, Run, rows
from nrpd_utils.study.study import DEFAULTS, Study, data_in_words, notebook_parameters, run_settings

KEY_COLUMNS = ["exhibit", "method", "train_set", "train_size", "test_set"]
MEASURED = ["n", "program_accuracy", "execution_accuracy", "low", "high", "ceiling"]


@dataclass(frozen=True)
class Report:
    """A study as its records tell it."""

    folder: Path
    profile: str
    settings: dict[str, Any]
    rows: list[Row]
    results: dict[Run, Result]

    @property
    def seed(self) -> int:
        return int(self.settings["seed"])

    @property
    def data(self) -> str:
        return data_in_words(self.settings)

    @property
    def caption(self) -> str:
        """What every exhibit says of where it comes from."""
        s = self.settings
        encoder = s["encoder"].split("/")[-1] + f" cut to {s['encoder_layers']} layers" * bool(s["encoder_layers"])
        if s["encoder_width"]:
            encoder = "a tiny encoder with random weights"
        text = f"Study {self.folder.name}, profile {self.profile}: {encoder}; {self.data}; {s['retrieval']} retrieval."
        return text + " These numbers mean nothing: they only show that the code runs." * (self.profile == "smoke")

    def per_example(self, run: Run, test_set: str, measure: str = "program_correct") -> pd.Series | None:
        """1 or 0 for each example, by id. For `average`, each example's mean over its four versions."""
        if run not in self.results:
            return None
        outcomes = [
            self.results[run].outcomes[name] for name in (DOMAIN_TESTS if test_set == "average" else [test_set])
        ]
        return pd.Series(np.mean([outcome[measure] for outcome in outcomes], axis=0), outcomes[0]["ids"])


def read_report(folder: Path) -> Report:
    """The runs in a study's folder. One made with other settings or older data than the rest counts as missing."""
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
    return Report(
        folder, study["profile"], settings, rows(settings["seed"], study["repeats"], study["edition"]), results
    )


def shows_reference(study: Study) -> bool:
    """Whether nothing at all was asked for and nothing has been run, so that the committed study is the one to show."""
    asked = notebook_parameters() or os.environ.get("NRPD_PROFILE")
    return not asked and not (study.folder / "study.json").exists() and study.folder.with_name("reference").exists()


def open_report(study: Study) -> Report:
    if shows_reference(study):
        return read_report(study.folder.with_name("reference"))
    if not (study.folder / "study.json").exists():
        study.claim_folder()
    return read_report(study.folder)


def interval(scores: pd.Series) -> tuple[float, float]:
    """A 95% interval in percent: Wilson's for right-or-wrong verdicts, the normal one for means of several."""
    if scores.isin([0, 1]).all():
        low, high = stats.binomtest(int(scores.sum()), len(scores)).proportion_ci(method="wilson")
    else:
        low, high = scores.mean() + np.array([-1.96, 1.96]) * scores.sem()
    return 100 * max(0.0, low), 100 * min(1.0, high)


def p_value(first: pd.Series, second: pd.Series) -> float:
    """Two-sided. On the same examples it is the sign test (McNemar's exact test); on different ones, Fisher's."""
    if set(first.index) == set(second.index):
        better, worse = int((first - second > 0).sum()), int((first - second < 0).sum())
        return float(stats.binomtest(better, better + worse).pvalue) if better + worse else 1.0
    return float(stats.fisher_exact([[int(s.sum()), len(s) - int(s.sum())] for s in (first, second)]).pvalue)


def results_frame(report: Report) -> pd.DataFrame:
    """One line for each declared row. A run that has not been made has the status `missing` and no figures."""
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
            figures = (len(right), 100 * right.mean(), 100 * executes.mean(), *interval(right), 100 * reach.mean())
            line |= dict(zip(MEASURED, figures, strict=True))
        status = "missing" if right is None else "measured"
        lines.append(line | {"paper": published(row), "status": status, "profile": report.profile, "data": report.data})
    return pd.DataFrame(lines).astype({"n": "Int64", "paper": float}).round(2)


def check_results_file(report: Report) -> None:
    """Raise unless results.csv, where there is one, is what the records give."""
    path = report.folder / "results.csv"
    if path.exists() and path.read_text().splitlines() != results_frame(report).to_csv(index=False).splitlines():
        raise DataError(f"{path} is not what the run records give. Run 08_results to make it again.")


def by_program_length(report: Report, runs: list[Run], test_set: str) -> pd.DataFrame:
    """Program accuracy for gold programs of one, two, and three or more steps."""
    columns: dict[str, pd.Series] = {}
    for run in runs:
        right, steps = report.per_example(run, test_set), report.per_example(run, test_set, "steps")
        if right is not None and steps is not None:
            groups = right.groupby(steps.map(lambda n: f"{n:.0f}" if n < 3 else "3 or more"))
            columns |= {"n": groups.size(), run.method: (100 * groups.mean()).round(1)}
    return pd.DataFrame(columns).rename_axis("steps")


def by_cause(report: Report, runs: list[Run], test_set: str) -> pd.DataFrame:
    """What share of a test set, in percent, each run gets wrong for each cause."""
    lines = {}
    for run in (run for run in runs if run in report.results):
        causes = pd.Series(report.results[run].outcomes[test_set]["causes"]).replace("", "right")
        lines[run.base_method, run.train_size] = 100 * causes.value_counts(normalize=True)
    index = pd.MultiIndex.from_tuples(list(lines), names=["method", "train_size"])
    return pd.DataFrame(list(lines.values()), index).reindex(columns=["right", *CAUSES]).fillna(0).round(1)


def by_seed(report: Report, test_set: str) -> pd.DataFrame:
    """Program accuracy at 10% of Finance for each seed that has been run, with the mean and standard deviation."""
    frame = results_frame(report).query("exhibit == 'table3' and train_set == 'finance' and train_size == '10%'")
    seeds = frame[frame.test_set == test_set].pivot(index="method", columns="seed", values="program_accuracy")
    seeds = seeds.reindex(list(METHODS))
    summary = seeds.rename(columns="seed {}".format).assign(mean=seeds.mean(axis=1), sd=seeds.std(axis=1))
    return summary.map(lambda value: "missing" if pd.isna(value) else f"{value:.1f}").rename_axis(columns=None)


def compare(first: Report, second: Report) -> pd.DataFrame:
    """The rows that both studies have measured, each at its own first seed, with a test of the difference."""
    lines = []
    for row in rows(first.seed):
        other = Run(row.run.method, row.run.train_set, row.run.train_size, second.seed)
        a, b = first.per_example(row.run, row.test_set), second.per_example(other, row.test_set)
        if a is None or b is None:
            continue
        sets = DOMAIN_TESTS if row.test_set == "average" else (row.test_set,)
        records = first.results[row.run].record, second.results[other].record
        same_text = all(records[0]["data"][f"{name}/test"] == records[1]["data"][f"{name}/test"] for name in sets)
        # Generated examples are only numbered, so the same id may be another question. Real FinQA's ids are names.
        named = "programs" in first.results[row.run].outcomes[sets[0]] and all(
            report.settings["finqa_source"] == "real" for report in (first, second)
        )
        paired = (same_text or named) and set(a.index) == set(b.index)
        p = p_value(a, b if paired else b.rename("other {}".format)) if paired or len(sets) == 1 else np.nan
        names = (row.exhibit, row.run.base_method, row.run.train_set, row.run.train_size, row.test_set)
        lines.append((*names, 100 * a.mean(), 100 * b.mean(), 100 * (b.mean() - a.mean()), p, paired))
    columns = [*KEY_COLUMNS, "first", "second", "difference", "p", "paired"]
    return pd.DataFrame(lines, columns=columns).round({"first": 2, "second": 2, "difference": 2, "p": 4})
