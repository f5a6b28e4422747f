"""Two studies side by side: the settings that differ, and a test of each difference in accuracy."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nrpd_utils.report.results import KEY_COLUMNS, Report
from nrpd_utils.report.uncertainty import p_text, p_value
from nrpd_utils.study.runs import DOMAIN_TESTS, YEARS_KEPT, rows


def differing_settings(first: Report, second: Report) -> pd.DataFrame:
    """The settings, and the edition, that are not the same in two studies."""
    a, b = ({"edition": report.edition, **report.settings} for report in (first, second))
    lines = [(key, str(a.get(key)), str(b.get(key))) for key in a | b if a.get(key) != b.get(key)]
    return pd.DataFrame(lines, columns=["setting", "first", "second"])


def _matched_on_years_kept(first: Report, second: Report) -> bool:
    """Whether only one study is of edition 1, so that its anonymized sets answer to the other's years-kept ones."""
    older, newer = sorted((first, second), key=lambda report: report.edition)
    return older.edition == 1 < newer.edition and older.years_kept


def compare(first: Report, second: Report) -> pd.DataFrame:
    """The rows that both studies have measured, each at its own first seed, with a test of the difference."""
    lines, renamed = [], YEARS_KEPT if _matched_on_years_kept(first, second) else {}
    for row in rows(first.seed, edition=min(first.edition, second.edition)):
        names, sides, contents = DOMAIN_TESTS if row.test_set == "average" else (row.test_set,), [], []
        for report in (first, second):
            run = replace(row.run, seed=report.seed)
            sets = [renamed.get(name, name) if report.edition > 1 else name for name in names]
            if (scores := report.mean_over(run, sets)) is not None:
                sides.append(scores)
                contents.append([report.results[run].record["data"][f"{name}/test"] for name in sets])
                is_labelled = "programs" in report.results[run].outcomes[sets[0]]
        if len(sides) < 2:
            continue
        a, b = sides
        # Generated examples are only numbered, so the same id may be another question. Real FinQA's ids are names.
        named = is_labelled and all(report.settings["finqa_source"] == "real" for report in (first, second))
        paired = (contents[0] == contents[1] or named) and set(a.index) == set(b.index)
        p = p_value(a, b if paired else b.rename("other {}".format)) if paired or len(names) == 1 else np.nan
        keys = (row.exhibit, run.base_method, run.train_set, run.train_size, renamed.get(row.test_set, row.test_set))
        lines.append((*keys, 100 * a.mean(), 100 * b.mean(), 100 * (b.mean() - a.mean()), p, paired))
    columns = [*KEY_COLUMNS, "first", "second", "difference", "p", "paired"]
    return pd.DataFrame(lines, columns=columns).round({"first": 2, "second": 2, "difference": 2})


def comparison_text(first: Report, second: Report) -> str:
    """What `nrpd compare` prints."""
    settings, scores = differing_settings(first, second), compare(first, second)
    parts = [
        f"first: {first.caption}\nsecond: {second.caption}",
        settings.to_string(index=False) if len(settings) else "The two studies have the same settings.",
    ]
    if _matched_on_years_kept(first, second):
        parts.append("Edition 1 kept years, so anonymized sets are compared with years kept, in `average` too.")
    shown = scores.assign(p=scores.p.map(p_text))
    return "\n\n".join(
        [*parts, shown.to_string(index=False) if len(shown) else "The two studies have no run in common."]
    )
