"""Any number of studies in one table, from their records: `nrpd.compare`, and what `nrpd compare --out` writes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from nrpd_utils.core.errors import SettingsError
from nrpd_utils.core.files import read_bytes, write_bytes
from nrpd_utils.core.markup import csv_text
from nrpd_utils.core.outputs import FileKind, Output
from nrpd_utils.report import comparison
from nrpd_utils.report.results import KEY_COLUMNS, MEASURED, Report, read_report, results_frame
from nrpd_utils.study.folders import find_study
from nrpd_utils.study.runs import YEARS_KEPT, Row

TEST_COLUMNS = ["difference", "p", "paired"]


def _holds_comparison(path: Path) -> bool:
    header = read_bytes(path).partition(b"\n")[0].strip()
    return header.startswith(b"study,") and header.endswith(",".join(TEST_COLUMNS).encode())


COMPARISON_FILE = FileKind("a comparison of studies", _holds_comparison)


def read_reports(studies: Sequence[str | Path]) -> list[Report]:
    """Return the reports of the studies to compare, each given by its name in figures/ or the path of its folder."""
    if len(studies) < 2:
        raise SettingsError("A comparison needs two studies or more.")
    return [read_report(find_study(study)) for study in studies]


def _rows_of_records(report: Report) -> list[Row]:
    """Return a row for each recorded figure, with its exhibit if it has one, and for each run that was not tested."""
    declared = [row for row in report.rows if report.per_example(row.run, row.test_set) is not None]
    shown = {(row.run, row.test_set) for row in declared}
    recorded = [(run, name) for run, result in report.results.items() for name in result.outcomes or [""]]
    return [*declared, *(Row("", *figure) for figure in recorded if figure not in shown)]


def _figures(report: Report) -> pd.DataFrame:
    """Return a study's test figures, each with its run's dev accuracy and final loss."""
    columns = [*KEY_COLUMNS, "run", "seed", *MEASURED]
    rows = _rows_of_records(report)
    if not rows:
        raise SettingsError(f"{report.folder} has no finished run to compare.")
    training = [comparison.training_figures(report.results[row.run]) for row in rows]
    return results_frame(replace(report, rows=rows))[columns].join(pd.DataFrame(training))


def _tests(first: Report, other: Report) -> pd.DataFrame:
    """Return the paired tests of a study against the first, keyed as that study's own lines are."""
    tests = comparison.compare(first, other).assign(seed=other.seed)
    if comparison.matched_on_years_kept(first, other):
        tests = tests[tests.test_set != "average"]  # That test is of another mean than the one in these lines.
        if other.edition == 1:
            tests = tests.replace({"test_set": {kept: name for name, kept in YEARS_KEPT.items()}})
    return tests[[*KEY_COLUMNS, "seed", *TEST_COLUMNS]]


def sweep_frame(reports: Sequence[Report]) -> pd.DataFrame:
    """Return `compare`'s table for studies that have been read."""
    first = reports[0]
    # The column `seed` is each run's own, which tells the study's too.
    settings = comparison.differing_settings(*reports).drop(index="seed", errors="ignore")
    parts = []
    for place, (name, report) in enumerate(zip(comparison.labels(reports), reports, strict=True)):
        figures = _figures(report)
        if place > 0:
            figures = figures.merge(_tests(first, report), how="left", on=[*KEY_COLUMNS, "seed"])
        about = {"study": name, **settings.iloc[:, place]}
        parts.append(pd.DataFrame(about, index=figures.index, dtype=object).join(figures))
    frame = pd.concat(parts, ignore_index=True)
    own_columns = ["study", *settings.index]
    frame[own_columns] = frame[own_columns].convert_dtypes()  # A count that some study leaves unset stays whole.
    return frame.astype({"difference": float, "p": float, "paired": "boolean"})


def compare(*studies: str | Path) -> pd.DataFrame:
    """Return a line for each test figure of each study, with `study` and the settings that differ as columns.

    A study is given by its name in figures/, or the path of its folder. `difference` and `p` are against the first
    study, and are empty where that lacks the line or took another test.
    """
    return sweep_frame(read_reports(studies))


def _as_text(value: Any) -> Any:
    return csv_text(value) if isinstance(value, str) else value


def write_comparison(frame: pd.DataFrame, out: Output) -> None:
    """Write `compare`'s table as CSV, in which no name or setting can be taken for a formula."""
    safe = frame.astype(object).map(_as_text).rename(columns=csv_text)
    write_bytes(out.checked(), safe.to_csv(index=False).encode())
