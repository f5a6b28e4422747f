"""The exhibits of a study on the reader's own domain. Every interval counts tables, and no figure is the paper's."""

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nrpd_utils.core.files import write_bytes
from nrpd_utils.report.equal_context import RULE_NOTE, RULE_ON_RETRIEVED, retrieved, with_equal_context
from nrpd_utils.report.figures import BLUE, GREEN, ORANGE, RED, finish, save_figure
from nrpd_utils.report.names import printed_name
from nrpd_utils.report.results import Report
from nrpd_utils.report.tables import save_results, save_table
from nrpd_utils.report.uncertainty import SIGNIFICANCE, Gap, gap_over_tables, interval_over_tables, p_text
from nrpd_utils.study.domain import OWN, OWN_TESTS, WEIGHTS_ALONE, table_of
from nrpd_utils.study.folders import takes_exhibits
from nrpd_utils.study.runs import CURVE_SIZES, Run

# What each ingredient adds to NRPD: the method that lacks it.
WITHOUT = {
    "pretraining and descriptions": "baseline",
    "descriptions": "nrpd_no_description",
    "pretraining": "nrpd_no_ssl",
    "generated questions": WEIGHTS_ALONE,
}
CURVES = {"nrpd": (BLUE, "o"), WEIGHTS_ALONE: (RED, "^"), "nrpd_no_ssl": (ORANGE, "s")}
PANELS = dict(zip(OWN_TESTS, ("Original test set", "Anonymized test set"), strict=True))
INTERVALS = "with 95% intervals that take the questions about one table as related"
LOW_CEILING = 80  # Percent. Retrieval is above it on FinQA.


def _accuracy_text(report: Report, run: Run, test_set: str) -> str:
    """Return a run's accuracy and its interval, for the mean over the seeds that were run."""
    scores = report.per_seed(run, test_set).mean(axis=1)
    if scores.empty:
        return "missing"
    low, high = interval_over_tables(scores)
    return f"{100 * scores.mean():.1f} ({low:.1f} to {high:.1f})"


def methods_table(report: Report) -> pd.DataFrame:
    """Return each method's program accuracy on the plain and the anonymized test set."""
    report = with_equal_context(report)
    runs = dict.fromkeys(row.run for row in report.rows if row.exhibit == "table3" and row.run.seed == report.seed)
    lines = {}
    for run in runs:
        labels = "0%" if run.is_pretraining else run.train_size
        accuracies = {name: _accuracy_text(report, run, name) for name in OWN_TESTS}
        lines[run.method, labels] = accuracies | {"seeds": len(report.per_seed(run, OWN).columns)}
    return pd.DataFrame.from_dict(lines, orient="index").rename_axis(["method", "train_size"])


def gain(report: Report, without: str, size: str, test_set: str) -> Gap | None:
    """Return NRPD's accuracy less another method's on as many labels, or None if either run is missing."""
    ours, theirs = (report.per_seed(Run(method, OWN, size), test_set) for method in ("nrpd", without))
    return None if ours.empty or theirs.empty else gap_over_tables(ours, theirs)


def _verdict(found: Gap) -> str:
    if found.p >= SIGNIFICANCE:
        return "cannot tell"
    return "helps" if found.points > 0 else "hurts"


def gains_table(report: Report) -> pd.DataFrame:
    """Return what each ingredient adds to NRPD with all the labels, and what generated questions add with fewer."""
    asked = [(ingredient, "100%") for ingredient in WITHOUT]
    asked += [("generated questions", size) for size in reversed(CURVE_SIZES) if size != "100%"]
    lines = []
    for ingredient, size in asked:
        for test_set in OWN_TESTS:
            if found := gain(report, WITHOUT[ingredient], size, test_set):
                points = f"{found.points:+.1f} ({found.low:+.1f} to {found.high:+.1f})"
                lines.append((ingredient, size, test_set, points, p_text(found.p), _verdict(found)))
    keys = ["adding", "train_size", "test_set"]
    return pd.DataFrame(lines, columns=[*keys, "gain", "p", "verdict"]).set_index(keys)


def _on_telling_apart(report: Report) -> str:
    """Return a sentence on which methods the test set tells from NRPD."""
    found = {method: own for method in WITHOUT.values() if (own := gain(report, method, "100%", OWN))}
    if not found:
        return "NRPD and another method must both be run before they can be compared."
    unclear = {method: own for method, own in found.items() if own.p >= SIGNIFICANCE}
    if not unclear:
        return "That is enough to tell NRPD from each of the other trained methods that were run."
    margin = min(own.high - own.low for own in unclear.values()) / 2
    names = " or from ".join(map(printed_name, unclear))
    return (
        f"That is too few questions to tell NRPD apart from {names}: a difference is known to no better than "
        f"{margin:.0f} points either way. Questions about more tables would narrow that."
    )


def conclusion(report: Report) -> str:
    """Return plain sentences on what the test set is able to show."""
    reach = retrieved(report, OWN)
    if reach is None:
        return "No model has been tested yet."
    tables = len(set(map(table_of, reach.index)))
    sentences = [f"The test set has {len(reach)} questions about {tables} of the domain's tables."]
    sentences.append(_on_telling_apart(report))
    if (ceiling := 100 * reach.mean()) < LOW_CEILING:
        sentences.append(
            f"The retrieved rows hold the operands of only {ceiling:.0f}% of the questions, which limits every model. "
            "Raise context_rows."
        )
    return " ".join(sentences)


def _draw_curve(axes: Axes, report: Report, method: str, test_set: str, shift: float) -> None:
    """Draw a method's accuracy at each size that it was run at, moved sideways so that intervals do not overlap."""
    points = []
    for place, size in enumerate(CURVE_SIZES):
        scores = report.per_seed(Run(method, OWN, size), test_set).mean(axis=1)
        if not scores.empty:
            points.append((place + shift, 100 * scores.mean(), *interval_over_tables(scores)))
    if points:
        places, accuracies, lows, highs = zip(*points, strict=True)
        colour, marker = CURVES[method]
        axes.plot(places, accuracies, color=colour, marker=marker, label=printed_name(method))
        axes.vlines(places, lows, highs, color=colour, linewidth=1)


def _draw_levels(axes: Axes, report: Report, test_set: str) -> None:
    """Draw a level line for the baseline and for the rule, if they were run."""
    levels = (
        (Run("baseline", OWN), "Baseline on 100%", "black", "--"),
        (Run(RULE_ON_RETRIEVED.method, OWN, "0%"), "Rule, retrieved rows", GREEN, "-."),
    )
    for run, label, colour, style in levels:
        scores = with_equal_context(report).per_seed(run, test_set)
        if not scores.empty:
            axes.axhline(100 * scores.mean().mean(), color=colour, linestyle=style, label=label)


def curve(report: Report) -> Figure:
    """Return Figure 3 for a domain: accuracy by the share of its labelled questions that is trained on."""
    figure, panels = plt.subplots(1, len(PANELS), figsize=(8, 4.2), sharey=True, layout="constrained")
    for axes, (test_set, title) in zip(panels, PANELS.items(), strict=True):
        for method, shift in zip(CURVES, (-0.1, 0, 0.1), strict=True):
            _draw_curve(axes, report, method, test_set, shift)
        _draw_levels(axes, report, test_set)
        axes.set(title=title, xlabel="Labelled questions trained on", ylim=(-2, 102))
        axes.set_xticks(range(len(CURVE_SIZES)), CURVE_SIZES)
    panels[0].set_ylabel("Program accuracy (%)")
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", frameon=False, ncols=3, fontsize=9)
    sns.despine(figure)

    runs = {row.run for row in report.rows if row.exhibit == "figure3"}
    missing = len(runs - report.results.keys())
    note = f" {missing} of its {len(runs)} runs are missing." if missing else ""
    return finish(figure, f"Accuracy by the amount of labelled data, {INTERVALS}.{note} {report.caption}")


def save_exhibits(report: Report) -> None:
    """Write results.csv, the two tables, the curve and the conclusion beside a domain's records."""
    if not takes_exhibits(report.folder):
        return
    save_results(report)
    save_table(report, "table3", methods_table(report), f"Program accuracy in percent, {INTERVALS}. {RULE_NOTE}")
    save_table(report, "gains", gains_table(report), f"What each ingredient adds to NRPD, in points, {INTERVALS}")
    save_figure(curve(report), report.folder, "figure3")
    write_bytes(report.folder / "conclusion.md", f"{report.caption}\n\n{conclusion(report)}\n".encode())
