"""Accuracy against the encoder's size, and whether that size explains where our gaps differ from the paper's."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from nrpd_utils.core.errors import SettingsError
from nrpd_utils.report.claims import gap_text, shown_claims
from nrpd_utils.report.figures import finish
from nrpd_utils.report.names import printed_name
from nrpd_utils.report.results import Report, read_report
from nrpd_utils.report.uncertainty import interval_over_seeds
from nrpd_utils.study.runs import METHODS, Row, Run
from nrpd_utils.study.study import run_settings

PAPERS_ENCODER = "roberta-large"
MILLIONS_OF_PARAMETERS = {"all-MiniLM-L6-v2": 22, "roberta-base": 125, PAPERS_ENCODER: 355}
COLUMNS = ["encoder", "method", "program_accuracy", "low", "high", "paper", "seeds"]
DIFFERING = ("smaller", "larger", "reversed", "undecided")


def with_other_encoders(report: Report) -> list[Report]:
    """Return the report, and then those of the studies in its subfolder `encoders`."""
    others = sorted(report.folder.glob("encoders/*/study.json"))
    return [report, *(read_report(path.parent) for path in others)]


def _check_distinct(reports: Sequence[Report]) -> None:
    names = [report.encoder for report in reports]
    for name in names:
        if names.count(name) > 1:
            raise SettingsError(f"Two of the studies have the encoder {name}. Leave one out, or use nrpd.compare.")


def encoders_frame(reports: Sequence[Report]) -> pd.DataFrame:
    """Return each study's program accuracy after 10% of Finance, as the mean over seeds with its 95% interval."""
    _check_distinct(reports)
    lines = []
    for report in reports:
        for method in METHODS:
            run = Run(method, "finance", "10%")
            right = report.per_seed(run, "finance")
            if right.empty:
                continue
            low, high = interval_over_seeds(right)
            paper = report.paper_figure(Row("table3", run, "finance"))
            lines.append((report.encoder, method, 100 * right.mean().mean(), low, high, paper, right.shape[1]))
    frame = pd.DataFrame(lines, columns=COLUMNS).astype({"paper": float})
    return frame.set_index(["encoder", "method"]).round(2)


def other_differences(reports: Sequence[Report]) -> pd.DataFrame:
    """Return the settings besides the encoder that differ between the studies, for the methods that each has run."""
    _check_distinct(reports)
    first_block = [Run(method, "finance", "10%") for method in METHODS]
    values = {}
    for report in reports:
        used: dict[str, list[str]] = {}
        made = [run for run in first_block if run in report.results]
        for run in made:
            for key, value in run_settings(run, report.settings).items():
                used.setdefault(key, []).append("unset" if value is None else str(value))
        values[report.encoder] = {key: " or ".join(dict.fromkeys(each)) for key, each in used.items()}
    frame = pd.DataFrame(values).drop(["encoder", "renaming_tokenizer"], errors="ignore")
    return frame[frame.nunique(axis=1) > 1].fillna("not used").rename_axis("setting")


def _label(encoder: str) -> str:
    size = MILLIONS_OF_PARAMETERS.get(encoder)
    return f"{encoder}\n{size}M parameters" if size else encoder


def encoders_figure(reports: Sequence[Report]) -> Figure:
    """Return a plot of `encoders_frame`, with the paper's figures at its own encoder."""
    frame = encoders_frame(reports).reset_index()
    encoders = [report.encoder for report in reports]
    has_paper = frame.paper.notna().any()
    if has_paper and PAPERS_ENCODER not in encoders:
        encoders.append(PAPERS_ENCODER)

    figure, axes = plt.subplots(figsize=(7.2, 4.2), layout="constrained")
    for number, (method, colour) in enumerate(zip(METHODS, sns.color_palette("colorblind"), strict=False)):
        lines = frame[frame.method == method]
        shift = 0.03 * (number - 1.5)  # So that intervals which overlap can be told apart.
        places = [encoders.index(encoder) + shift for encoder in lines.encoder]
        axes.plot(places, lines.program_accuracy, "o-", color=colour, label=printed_name(method))
        axes.vlines(places, lines.low, lines.high, color=colour)
        for paper in lines.paper.dropna().unique():
            axes.plot(encoders.index(PAPERS_ENCODER) + shift, paper, "D", color=colour, fillstyle="none")
    if has_paper:
        axes.plot([], [], "D", color="black", fillstyle="none", label="The paper's")
    axes.set_xticks(range(len(encoders)), map(_label, encoders))
    axes.set(ylabel="Program accuracy (%)", ylim=(0, 100), xlim=(-0.4, len(encoders) - 0.6))
    figure.legend(loc="outside upper center", frameon=False, ncols=5, fontsize=9)
    sns.despine(figure)
    caption = "Accuracy on Finance after training on 10% of it, with 95% intervals."
    return finish(figure, " ".join([caption, *(report.caption for report in reports)]))


def explanation(small: Any, large: Any) -> str:
    """Return whether the encoder's size explains a verdict, from a claim's lines in two studies' `claims_frame`.

    It does if the larger encoder reproduces the claim. It does in part if the smaller one's gap lies outside the larger
    one's interval, on the side away from the paper's gap, unless that whole interval overshoots the paper's gap.
    """
    if large.verdict == "not run":
        return "not measured"
    if large.verdict == "reproduced":
        return "yes"
    if large.low <= small.our_gap <= large.high:
        return "cannot tell" if large.low <= large.paper_gap <= large.high else "no"
    is_below_paper = small.our_gap < small.paper_gap
    if (large.our_gap > small.our_gap) != is_below_paper:
        return "no"
    is_past_paper = large.low > small.paper_gap if is_below_paper else large.high < small.paper_gap
    return "overshoots" if is_past_paper else "in part"


def claims_by_encoder(reports: Sequence[Report]) -> pd.DataFrame:
    """Return the claims on which the first study differs from the paper's figure, beside another study's gaps.

    That is the last study that has the runs for any claim.
    """
    _check_distinct(reports)
    testing = [report for report in reports[1:] if any(shown_claims(report).verdict != "not run")]
    other = (testing or reports)[-1]
    small, large = shown_claims(reports[0]), shown_claims(other)
    differing = small.index[small.verdict.isin(DIFFERING) & small.paper_gap.notna()] if len(reports) > 1 else []
    lines = {}
    for claim in differing:
        first, last = small.loc[claim], large.loc[claim]
        lines[claim] = {
            "the paper's gap": f"{first.paper_gap:.1f}",
            reports[0].encoder: f"{first.our_gap:.1f}, {first.verdict}",
            other.encoder: ", ".join(filter(None, (gap_text(last), last.verdict))),
            "does size explain it?": explanation(first, last),
        }
    return pd.DataFrame.from_dict(lines, orient="index").rename_axis("claim")
