"""The exhibit `whole_page`: its scores, what pretraining adds, and accuracy against coverage."""

from dataclasses import replace

import pandas as pd

from nrpd_utils.report.results import Report, read_report
from nrpd_utils.report.tables import ROW_KEYS, declared
from nrpd_utils.report.uncertainty import gap, interval
from nrpd_utils.study.folders import study_folder
from nrpd_utils.study.runs import Run

SHIPPED = Run("whole_page", "finqa_full")
# Each column's test set and measure.
WHOLE_FINQA = {"All, no description": ("finqa_full", "execution_correct")}
FINQA = {
    **WHOLE_FINQA,
    "Table-only, no description": ("finqa_undescribed", "program_correct"),
    "Table-only, described": ("finqa", "program_correct"),
    "Table-only, reworded": ("finqa_reworded", "program_correct"),
}
SHIFTED = {
    "TAT-QA, no description": ("tatqa_undescribed", "execution_correct"),
    "TAT-QA, described": ("tatqa", "execution_correct"),
    "HiTab, no description": ("hitab_undescribed", "execution_correct"),
    "HiTab, described": ("hitab", "execution_correct"),
}
Columns = dict[str, tuple[str, str]]


def with_pages(report: Report) -> Report:
    """Return the report if it has whole-page runs, and otherwise that of `reference`, where it is at hand."""
    shipped = study_folder(report.folder.parent, "reference")
    has_own = any(run.train_set == SHIPPED.train_set for run in report.results)
    return report if has_own or not (shipped / "study.json").exists() else read_report(shipped)


def _with_interval(right: pd.Series | None) -> str:
    return "" if right is None else "{:.1f} ({:.1f} to {:.1f})".format(100 * right.mean(), *interval(right))


def _scored(report: Report, run: Run, test_set: str, measure: str) -> pd.Series | None:
    """Return a run's verdicts for a column. One that reads no description belongs under the undescribed sets."""
    if run.descriptions:
        return report.per_example(run, test_set, measure)
    source = test_set.removesuffix("_undescribed")
    return report.per_example(run, source, measure) if source != test_set else None


def scores(report: Report, columns: Columns) -> pd.DataFrame:
    """Return accuracy with its 95% interval, for each run that was scored on any of the columns."""
    runs = dict.fromkeys(row.run for exhibit in ("whole_page", "beyond") for row in declared(report, exhibit))
    lines = {
        (run.base_method, run.train_set, run.train_size): cells
        for run in runs
        if any(cells := [_with_interval(_scored(report, run, *column)) for column in columns.values()])
    }
    return pd.DataFrame(list(lines.values()), pd.MultiIndex.from_tuples(list(lines), names=ROW_KEYS), list(columns))


def headline(report: Report) -> pd.DataFrame:
    """Return the scores of the whole-page model with no description, with and without its pretraining."""
    columns = {name: column for name, column in (WHOLE_FINQA | SHIFTED).items() if name.endswith("no description")}
    frame = scores(report, columns).droplevel("train_set")
    return frame.query("method in ('whole_page', 'whole_page_no_ssl')").sort_index()


def pretraining_gaps(report: Report, sizes: tuple[str, ...] = ("10%", "100%")) -> pd.DataFrame:
    """Return what pretraining and its anonymization add, in points, with paired 95% intervals."""
    columns = {name: column for name, column in (FINQA | SHIFTED).items() if "reworded" not in name}
    lines = {}
    for part, method in {"Pretraining": "whole_page_no_ssl", "Anonymization": "whole_page_no_anonymization"}.items():
        for size in sizes:
            ours = replace(SHIPPED, train_size=size, seed=report.seed)
            cells = []
            for column in columns.values():
                a, b = (report.per_example(run, *column) for run in (ours, replace(ours, method=method)))
                found = None if a is None or b is None else gap(a.to_frame(), b.to_frame())
                cells.append(f"{found.points:+.1f} ({found.low:.1f} to {found.high:.1f})" if found else "not run")
            lines[f"{part}, {size} of the labels"] = cells
    return pd.DataFrame(lines, list(columns)).rename_axis("test_set")


def coverage(report: Report, thresholds: tuple[float, ...] = (0, 0.5, 0.7, 0.9, 0.98)) -> pd.DataFrame:
    """Return, for each least confidence, the percentage of questions answered, and of those that are right."""
    run = replace(SHIPPED, seed=report.seed)
    lines = {}
    for name, (test_set, _) in (WHOLE_FINQA | SHIFTED).items():
        right, confidence = (report.per_example(run, test_set, key) for key in ("execution_correct", "confidence"))
        if right is not None and confidence is not None:
            kept = (right[confidence >= least] for least in thresholds)
            lines[name] = [f"{100 * k.mean():.0f} of {100 * len(k) / len(right):.0f}" if len(k) else "" for k in kept]
    columns = [f"confidence ≥ {least}" for least in thresholds]
    return pd.DataFrame.from_dict(lines, orient="index", columns=columns).rename_axis("test_set")
