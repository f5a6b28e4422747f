"""Two studies side by side: the settings that differ, and a test of each difference in accuracy."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from nrpd_utils.report.results import KEY_COLUMNS, Report
from nrpd_utils.report.uncertainty import p_text, p_value
from nrpd_utils.study.datasets import plain_content
from nrpd_utils.study.runs import DOMAIN_TESTS, YEARS_KEPT, Run, rows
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


def differing_settings(first: Report, second: Report) -> pd.DataFrame:
    """Return the settings, and the edition, that are not the same in two studies."""
    a, b = ({"edition": report.edition, **report.settings} for report in (first, second))
    lines = [(key, str(a.get(key)), str(b.get(key))) for key in a | b if a.get(key) != b.get(key)]
    return pd.DataFrame(lines, columns=["setting", "first", "second"])


def _matched_on_years_kept(first: Report, second: Report) -> bool:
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


def compare(first: Report, second: Report) -> pd.DataFrame:
    """Return the rows that both studies have measured, each at its own first seed, with a test of the difference.

    Where they took different tests, `paired` is false, and there is neither a difference nor a p-value.
    """
    years_kept = YEARS_KEPT if _matched_on_years_kept(first, second) else {}
    lines = []
    for row in rows(first.seed, edition=min(first.edition, second.edition)):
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
        difference, p = (100 * (b.mean() - a.mean()), p_value(a, b)) if paired else (np.nan, np.nan)
        test_set = years_kept.get(row.test_set, row.test_set)
        keys = (row.exhibit, run.base_method, run.train_set, run.train_size, test_set)
        lines.append((*keys, 100 * a.mean(), 100 * b.mean(), difference, p, paired))
    columns = [*KEY_COLUMNS, "first", "second", "difference", "p", "paired"]
    return pd.DataFrame(lines, columns=columns).round({"first": 2, "second": 2, "difference": 2})


def comparison_text(first: Report, second: Report) -> str:
    """Return what `nrpd compare` prints."""
    settings = differing_settings(first, second)
    scores = compare(first, second)
    parts = [
        f"first: {first.caption}\nsecond: {second.caption}",
        settings.to_string(index=False) if len(settings) else "The two studies have the same settings.",
    ]
    if scores.empty:
        return "\n\n".join([*parts, "The two studies have no run in common."])
    if _matched_on_years_kept(first, second):
        parts.append("Edition 1 kept years, so anonymized sets are compared with years kept, in `average` too.")
    shown = scores.assign(p=scores.p.map(p_text).where(scores.paired, "different tests"))
    parts.append(shown.to_string(index=False, na_rep="n/a", float_format="{:.2f}".format))
    if not scores.paired.all():
        parts.append(
            "`different tests`: the records do not show that both studies had the same questions, tables and gold "
            "programs, so the gap between their figures is no measure of the methods."
        )
    return "\n\n".join(parts)
