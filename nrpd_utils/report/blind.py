"""Our own test: how much of a description's gain is left when it is written with no sight of the answer."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from nrpd_utils.paper.blind import blind_kinds
from nrpd_utils.report.names import printed_name
from nrpd_utils.report.results import Report
from nrpd_utils.report.tables import ROW_KEYS, save_table
from nrpd_utils.report.uncertainty import gap
from nrpd_utils.study.runs import Run

BLIND = "finqa_blind"
MEASURES = {"program": "program_correct", "execution": "execution_correct"}
SIZES = ("0%", "10%", "100%")  # results.csv has a study's other sizes, which have no run to be set against.
# For each method, the nearest that gets no description. Any other method is set against the baseline.
COUNTERPARTS = {
    "nrpd": "nrpd_no_description",
    "nrpd_no_anonymization": "nrpd_no_description",
    "nrpd_uniform_programs": "nrpd_no_description",
    "nrpd_named_rows": "baseline_whole_table",
    "rule": "baseline_whole_table",
    "guided": "self_described",
}
RESAMPLES = 2000


class Control(NamedTuple):
    """What a described run is set against: its name, and its verdict on each question with no description."""

    name: str
    right: pd.Series


class Share(NamedTuple):
    """A share in percent, with its 95% interval."""

    percent: float
    low: float
    high: float


def blind_runs(report: Report) -> list[Run]:
    """Return the runs at the first seed that read descriptions, and were tested on the blind ones."""
    runs = []
    for run, result in report.results.items():
        is_retest = bool(run.definition.starts_from)
        is_other_domain = run.train_set in ("mechanical", "biology")
        if is_retest or is_other_domain or run.seed != report.seed or run.train_size not in SIZES:
            continue
        if run.descriptions and BLIND in result.outcomes:
            runs.append(run)
    return sorted(runs, key=lambda run: (not run.base_method.startswith("nrpd"), run.base_method, run.name))


def _control(report: Report, run: Run) -> Control | None:
    """Return the run itself with no description, if it was tested so, or else its counterpart on the same labels."""
    own = report.per_example(run, "finqa_undescribed")
    if own is not None:
        return Control("itself", own)
    size = "100%" if run.train_size == "0%" else run.train_size  # The rule has no training.
    for method in (COUNTERPARTS.get(run.base_method, "baseline"), "baseline"):
        right = report.per_example(replace(run, method=method, train_size=size), "finqa")
        if right is not None:
            return Control(printed_name(method), right)
    return None


def surviving_share(gold: pd.Series, blind: pd.Series, control: pd.Series) -> Share | None:
    """Return the blind descriptions' gain over a control as a share of the gold ones', or None if that is unsure.

    The interval is a percentile bootstrap over questions.
    """
    if gap(gold.to_frame(), control.to_frame()).low <= 0:
        return None

    def share(blind_gain: np.ndarray, gold_gain: np.ndarray, axis: int = -1) -> np.ndarray:
        return 100 * blind_gain.mean(axis=axis) / gold_gain.mean(axis=axis)

    gains = pd.DataFrame({"blind": blind - control, "gold": gold - control})
    samples = (gains.blind.to_numpy(), gains.gold.to_numpy())
    seeded = np.random.default_rng(0)
    found = stats.bootstrap(
        samples, share, paired=True, n_resamples=RESAMPLES, method="percentile", random_state=seeded
    )
    return Share(float(share(*samples)), *map(float, found.confidence_interval))


def _verdicts(report: Report, run: Run, test_set: str, measure: str = "program_correct") -> pd.Series:
    right = report.per_example(run, test_set, measure)
    assert right is not None, "Every run that is tested on finqa_blind is tested on finqa."
    return right


def _by_run(lines: dict[Run, dict[str, str]]) -> pd.DataFrame:
    keys = [(run.base_method, run.train_set, run.train_size) for run in lines]
    return pd.DataFrame(list(lines.values()), pd.MultiIndex.from_tuples(keys, names=ROW_KEYS))


def blind_scores(report: Report) -> pd.DataFrame:
    """Return both accuracies with gold and with blind descriptions, and the share of the gain that survives."""
    lines = {}
    for run in blind_runs(report):
        line = {}
        for name, measure in MEASURES.items():
            line[f"{name}, gold"] = f"{100 * _verdicts(report, run, 'finqa', measure).mean():.1f}"
            line[f"{name}, blind"] = f"{100 * _verdicts(report, run, BLIND, measure).mean():.1f}"

        line["no description"] = "not run"
        line["gain that survives (%)"] = ""
        if control := _control(report, run):
            line["no description"] = f"{100 * control.right.mean():.1f} ({control.name})"
            share = surviving_share(_verdicts(report, run, "finqa"), _verdicts(report, run, BLIND), control.right)
            line["gain that survives (%)"] = "{:.0f} ({:.0f} to {:.0f})".format(*share) if share else "no clear gain"
        lines[run] = line
    return _by_run(lines)


def blind_losses(report: Report) -> pd.DataFrame:
    """Return the points of program accuracy that each run loses to wrong descriptions, and to reworded right ones."""
    kinds = pd.Series(blind_kinds())
    lines = {}
    for run in blind_runs(report):
        lost = _verdicts(report, run, "finqa") - _verdicts(report, run, BLIND)
        kind = kinds.reindex(lost.index)
        line = {"points lost": f"{100 * lost.mean():.1f}"}
        for name, words in {"wrong": "wrong", "reworded": "right, worded otherwise"}.items():
            part = lost[kind == name]
            line[f"{words} (n = {len(part)})"] = f"{100 * part.sum() / len(lost):.1f}"
        lines[run] = line
    return _by_run(lines)


def save_blind_tables(report: Report) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Write `blind_scores` and `blind_losses`, and return them."""
    scores = blind_scores(report)
    losses = blind_losses(report)
    save_table(report, "blind", scores, "Accuracy in percent with gold and with blind descriptions")
    save_table(report, "blind_losses", losses, "Points lost with blind descriptions, by their kind")
    return scores, losses
