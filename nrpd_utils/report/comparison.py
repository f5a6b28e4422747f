"""Studies side by side: the settings that differ, and a test of each difference in accuracy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from nrpd_utils.report.results import KEY_COLUMNS, Report
from nrpd_utils.report.uncertainty import gap_over_tables, p_text, p_value
from nrpd_utils.study.datasets import plain_content
from nrpd_utils.study.records import Result
from nrpd_utils.study.runs import DOMAIN_TESTS, YEARS_KEPT, Run, study_rows
from nrpd_utils.study.sets import find_set, is_labelled, with_sources

# The conditions that change a labelled set's hash by changing what a method is shown of each question.
SHOWING = ("retrieval", "context_rows", "early_variation")


@dataclass(frozen=True)
class Sitting:
    """One study's run on one test set."""

    report: Report
    run: Run
    test_set: str

    @property
    def content(self) -> str:
        """Return the set's hash, without a variation's own descriptions."""
        return plain_content(self.report.results[self.run].record["data"][f"{self.test_set}/test"])

    @property
    def questions(self) -> list[Any]:
        """Return the questions' ids, and the lengths of their gold programs."""
        outcome = self.report.results[self.run].outcomes[self.test_set]
        return [outcome["ids"], outcome.get("steps")]


def labels(reports: Sequence[Report]) -> list[str]:
    """Return what to call each study: its folder's name, or its whole path if two folders have the same name."""
    folders = {report.folder for report in reports}
    are_distinct = len({folder.name for folder in folders}) == len(folders)
    return [report.folder.name if are_distinct else str(report.folder) for report in reports]


def _as_given(value: Any) -> Any:
    """Return a setting as `--set` takes it, with commas in a list."""
    return ",".join(map(str, value)) if isinstance(value, list) else value


def differing_settings(*reports: Report) -> pd.DataFrame:
    """Return the settings, the profile and the edition where they are not the same in all, with a column a study."""
    stated = [{"profile": report.profile, "edition": report.edition, **report.settings} for report in reports]
    lines = {key: [_as_given(own.get(key)) for own in stated] for settings in stated for key in settings}
    differing = {key: values for key, values in lines.items() if values.count(values[0]) < len(values)}
    return pd.DataFrame(differing, index=labels(reports), dtype=object).T.rename_axis("setting")


def training_figures(result: Result) -> dict[str, float]:
    """Return a run's program accuracy on dev data, and the last training loss in its record if it has any."""
    losses = [loss for _, loss in result.record.get("training", {}).get("losses", [])]
    return {
        "dev_accuracy": round(result.record["dev"]["program_accuracy"], 2),
        "final_loss": losses[-1] if losses else np.nan,
    }


def matched_on_years_kept(first: Report, second: Report) -> bool:
    """Return whether only one study is of edition 1, whose anonymized sets match the other's years-kept ones."""
    older, newer = sorted((first, second), key=lambda report: report.edition)
    return older.edition == 1 and newer.edition > 1 and older.years_kept


def conditions(report: Report) -> dict[str, Any]:
    """Return a study's settings, and what follows from them and its edition for the making of test sets."""
    s = report.settings
    edition = report.edition
    sample = [edition > 1, s["data_seed"], s["sample_sizes"], s["max_words"]]
    tokenizer = (s["renaming_tokenizer"], None) if s["renaming_tokenizer"] else (s["encoder"], s["encoder_revision"])
    return s | {
        "questions": [s["test_on_dev"], sample if s["finqa_source"] == "sample" else "real"],
        "test_words": [edition > 2, tokenizer],
        "dates_renamed": [s["rename_years"], edition > 1 and s["anonymize_dates"]],
        # Before edition 3 a variation could rename test sets, and records do not tell whether it did.
        "early_variation": s["variation"] if edition < 3 else None,
    }


def _is_same_test(first: Sitting, second: Sitting) -> bool:
    """Return whether two runs had the same questions, tables and gold programs, whatever they were shown of them.

    A set's hash covers the context too. So where the hashes differ, a setting that chooses the context must account
    for it, and all that decides the questions must agree.
    """
    if first.questions != second.questions:
        return False
    if first.content == second.content:
        return True
    if not is_labelled(first.test_set):  # A generated set's context comes with it, and its ids are only numbers.
        return False
    a, b = conditions(first.report), conditions(second.report)
    newer = max(first, second, key=lambda sitting: sitting.report.edition)  # Edition 1 names years-kept sets otherwise.
    deciding = ["questions"]
    for entry in filter(None, map(find_set, with_sources([newer.test_set]))):
        deciding += entry.decided_by
    return any(a[key] != b[key] for key in SHOWING) and all(a[key] == b[key] for key in deciding)


def _p(report: Report, first: pd.Series, second: pd.Series) -> float:
    """Return the p of a paired difference: McNemar's or, in a domain, that of a test over its tables."""
    if report.is_of_a_domain:
        return gap_over_tables(first.to_frame(), second.to_frame()).p
    return p_value(first, second)


def compare(first: Report, second: Report) -> pd.DataFrame:
    """Return the rows that both studies have measured, each at its own first seed, with a test of the difference.

    Where they took different tests, `paired` is false, and there is neither a difference nor a p-value.
    """
    years_kept = YEARS_KEPT if matched_on_years_kept(first, second) else {}
    lines = []
    for row in study_rows(first.settings, edition=min(first.edition, second.edition)):
        names = DOMAIN_TESTS if row.test_set == "average" else (row.test_set,)
        scores, sittings = [], []
        for report in (first, second):
            run = replace(row.run, seed=report.seed)
            sets = [years_kept.get(name, name) if report.edition > 1 else name for name in names]
            if (verdicts := report.mean_over(run, sets)) is not None:
                scores.append(verdicts)
                sittings.append([Sitting(report, run, name) for name in sets])
        if len(scores) < 2:
            continue
        a, b = scores
        paired = all(map(_is_same_test, *sittings))
        difference, p = (100 * (b.mean() - a.mean()), _p(first, a, b)) if paired else (np.nan, np.nan)
        test_set = years_kept.get(row.test_set, row.test_set)
        keys = (row.exhibit, run.base_method, run.train_set, run.train_size, test_set)
        lines.append((*keys, 100 * a.mean(), 100 * b.mean(), difference, p, paired))
    columns = [*KEY_COLUMNS, "first", "second", "difference", "p", "paired"]
    return pd.DataFrame(lines, columns=columns).round({"first": 2, "second": 2, "difference": 2})


def _training_text(reports: Sequence[Report]) -> str:
    """Return each run's dev accuracy and final loss, with the studies' lines for one run together."""
    lines = [
        {"run": run.name, "study": name, **training_figures(result)}
        for name, report in zip(labels(reports), reports, strict=True)
        for run, result in report.results.items()
    ]
    if not lines:
        return "No study has a finished run."
    return pd.DataFrame(lines).sort_values("run", kind="stable").to_string(index=False, na_rep="n/a")


def _tests_text(first: Report, second: Report) -> str:
    """Return the program accuracies that two studies share, with the test of each difference."""
    first_name, second_name = labels([first, second])
    scores = compare(first, second)
    if scores.empty:
        return f"{first_name} and {second_name} have no run in common."
    parts = []
    if matched_on_years_kept(first, second):
        parts.append("Edition 1 kept years, so anonymized sets are compared with years kept, in `average` too.")
    shown = scores.assign(p=scores.p.map(p_text).where(scores.paired, "different tests"))
    shown = shown.rename(columns={"first": first_name, "second": second_name})
    parts.append(shown.to_string(index=False, na_rep="n/a", float_format="{:.2f}".format))
    if not scores.paired.all():
        parts.append(
            "`different tests`: the records do not show that both studies had the same questions, tables and gold "
            "programs, so the gap between their figures is no measure of the methods."
        )
    return "\n\n".join(parts)


def comparison_text(*reports: Report) -> str:
    """Return what `nrpd compare` prints. Each study after the first is tested against the first."""
    first, *others = reports
    settings = differing_settings(*reports).map(str).reset_index(allow_duplicates=True)
    parts = [
        "\n".join(report.caption for report in reports),
        settings.to_string(index=False) if len(settings) else "The studies have the same settings.",
        _training_text(reports),
        *(_tests_text(first, other) for other in others),
    ]
    return "\n\n".join(parts)
