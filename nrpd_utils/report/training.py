"""Tables of how much each run was trained, and whether it had converged."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nrpd_utils.report.results import Report
from nrpd_utils.study.runs import METHODS, Run


def _trained(report: Report) -> list[Run]:
    """Return the finished runs that trained a program generator, in the order of the exhibits."""
    runs = dict.fromkeys([*(row.run for row in report.rows), *sorted(report.results, key=lambda run: run.name)])
    return [run for run in runs if run in report.results and "training" in report.results[run].record]


def training_budget(report: Report, runs: Sequence[Run] | None = None) -> pd.DataFrame:
    """Return the examples that each run saw, repeats counted, in pretraining, in its own training and in all.

    By default the runs are the paper's methods trained on Finance, at the first seed. One not yet made is left out.
    """
    if runs is None:
        runs = [
            r for r in _trained(report) if r.method in METHODS and (r.train_set, r.seed) == ("finance", report.seed)
        ]
    seen = {run.name: report.results[run].record["training"]["examples"] for run in _trained(report)}
    lines = []
    for run in (run for run in runs if run.name in seen):
        record = report.results[run].record
        before = seen.get(record["pretrained"]["run"], np.nan) if record["pretrained"] else 0
        own = seen[run.name]
        lines.append((run.method, run.train_size, record["train_examples"], before, own, before + own))
    columns = ["method", "train_size", "training set", "pretraining", "further training", "total"]
    return pd.DataFrame(lines, columns=columns).set_index(columns[:2]).astype("Int64")


def convergence(report: Report) -> pd.DataFrame:
    """Return, for each run, the examples seen, its best dev check, and why it stopped.

    `last gain` is the last check less the best before it, so a run with one above zero was still improving.
    """
    lines = {}
    for run in _trained(report):
        record = report.results[run].record
        curve = record.get("dev_curve", record["training"]["dev"])  # Edition 1 has only the latter, and no `stopped`.
        best, best_at = max((accuracy, examples) for examples, accuracy in curve)  # Training keeps the later of equals.
        *earlier, last = (accuracy for _, accuracy in curve)
        gain = last - max(earlier, default=np.nan)
        seen = record["training"]["examples"]
        stopped = record.get("stopped", "fixed length")
        lines[run.name] = (bool(record["pretrained"]), seen, len(curve), best_at, best, gain, stopped)
    columns = ["pretrained", "examples seen", "checks", "best check at", "best dev accuracy", "last gain", "stopped"]
    return pd.DataFrame.from_dict(lines, orient="index", columns=columns).rename_axis("run").round(1)
