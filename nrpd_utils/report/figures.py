"""Figures 1, 2 and 3, the heat map of Table 3, the forest plot of the claims, and training curves."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nrpd_utils.core.example import Example
from nrpd_utils.core.files import atomic
from nrpd_utils.core.score import judge
from nrpd_utils.report.claims import CLAIMS, KINDS, shown_claims
from nrpd_utils.report.equal_context import RULE_ON_RETRIEVED, with_equal_context
from nrpd_utils.report.names import printed_name, with_printed_names
from nrpd_utils.report.results import Report
from nrpd_utils.report.show import HIGHLIGHT, operand_cells
from nrpd_utils.report.tables import declared, exhibit_rows, over_seeds, spread
from nrpd_utils.study.folders import takes_exhibits
from nrpd_utils.study.records import Result
from nrpd_utils.study.runs import CURVE_SIZES, YEARS_KEPT, Row, Run
from nrpd_utils.study.showcase import SHOWCASE

BLUE, ORANGE, GREEN, RED = sns.color_palette("colorblind")[:4]
VERDICT_COLOURS = {"reproduced": GREEN, "holds": GREEN, "smaller": ORANGE, "larger": BLUE, "reversed": RED}


def finish(figure: Figure, caption: str) -> Figure:
    """Put a caption under a figure, and return it."""
    width = int(figure.get_figwidth() * 14)
    figure.supxlabel(textwrap.fill(caption, width), fontsize=8.5, x=0.01, ha="left", parse_math=False)
    plt.close(figure)  # So that a notebook shows it once, as the cell's value.
    return figure


def save_figure(figure: Figure, folder: Path, name: str) -> Figure:
    """Write a figure as PNG and PDF, and return it. They have no dates, so the same records give the same files."""
    if not takes_exhibits(folder):
        return figure
    for suffix, metadata in {"png": {"Software": None}, "pdf": {"CreationDate": None}}.items():
        with atomic(folder / "plots" / f"{name}.{suffix}") as scratch:
            figure.savefig(scratch, format=suffix, dpi=150, metadata=metadata)
    return figure


def _draw_table(axes: Axes, example: Example, box: tuple[float, float, float, float]) -> None:
    rows = example.table.rows
    used = operand_cells(example)
    widths = [2.2] + [1] * (len(rows[0]) - 1)
    drawn = axes.table([list(row) for row in rows], colWidths=widths, bbox=box)  # type: ignore[arg-type]
    drawn.auto_set_font_size(False)
    for (r, c), cell in drawn.get_celld().items():
        cell.set(facecolor=HIGHLIGHT if (r, c) in used else "white", edgecolor="0.7")
        cell.set_text_props(fontsize=9, parse_math=False, weight="normal" if r else "bold", ha="right" if c else "left")
    axes.axis("off")


def figure1(report: Report) -> Figure:
    """Return Figure 1: what the two models trained on 10% of Finance predicted for two examples of our own."""
    figure, panels = plt.subplots(len(SHOWCASE), figsize=(10, 4.2), layout="constrained")
    for number, (axes, example) in enumerate(zip(panels, SHOWCASE, strict=True)):
        _draw_table(axes, example, (0.62, 0.05, 0.38, 0.85))
        lines = [
            (label, text, "black")
            for label, text in (
                ("Question", example.question),
                ("Description", example.description),
                ("Gold", str(example.program)),
            )
        ]
        for method in ("baseline", "nrpd"):
            result = report.results.get(Run(method, "finance", "10%", report.seed))
            program = result.record["showcase"][number] if result else None
            right = judge(program, example).program_correct
            text = f"{textwrap.shorten(program, 62)}  ({'right' if right else 'wrong'})" if program else "missing"
            lines.append((printed_name(method), text, GREEN if right else RED))
        for line, (label, text, colour) in enumerate(lines):
            axes.text(0, 0.82 - 0.18 * line, label, weight="bold", fontsize=9.5)
            axes.text(0.1, 0.82 - 0.18 * line, text, color=colour, fontsize=9.5)
    return finish(figure, f"Figure 1. Predictions after training on 10% of Finance. {report.caption}")


def figure2() -> Figure:
    """Return Figure 2: how an example is generated, drawn on a table of our own."""
    example = SHOWCASE[0]
    figure, axes = plt.subplots(figsize=(10, 2.9), layout="constrained")
    _draw_table(axes, example, (0, 0.22, 0.3, 0.56))
    axes.text(0, 0.83, "1. Draw a table", weight="bold", fontsize=9.5)
    steps = "\n".join(f"{op}({a}, {b})" for op, a, b in example.gold.steps)
    boxes = (
        (0.355, 0.5, "2. Draw a program", f"{steps}\n= {example.answer}"),
        (0.59, 0.76, "3a. NumReason-500 asks in words", example.question),
        (
            0.59,
            0.2,
            "3b. DescJargon-500 asks for a made-up term",
            f"what was the drift index from 2021 to 2022?\ndescription: {example.description}",
        ),
    )
    for x, y, title, text in boxes:
        axes.text(x, y + 0.13 + 0.03 * text.count("\n"), title, weight="bold", fontsize=9.5)
        axes.text(
            x + 0.005, y, text, va="center", fontsize=9.5, bbox={"boxstyle": "round,pad=0.5", "fc": "0.95", "ec": "0.6"}
        )
    for start, end in (((0.305, 0.5), (0.348, 0.5)), ((0.505, 0.53), (0.583, 0.75)), ((0.505, 0.47), (0.583, 0.22))):
        axes.annotate("", end, start, arrowprops={"arrowstyle": "->"})
    return finish(
        figure, "Figure 2. Generating data with no labelling. The table is invented, and the same in every profile."
    )


def _draw_curves(axes: Axes, shown: pd.DataFrame) -> None:
    """Draw the accuracy of NRPD, with and without pretraining, at each amount of labelled data."""
    curves = {"nrpd": ("NRPD", BLUE, "o"), "nrpd_no_ssl": ("NRPD w/o SSL", ORANGE, "s")}
    for method, (label, colour, marker) in curves.items():
        curve = shown[shown.method == method]
        accuracy = curve.program_accuracy
        errors = [accuracy - curve.low, curve.high - accuracy]
        axes.errorbar(range(len(curve)), accuracy, errors, label=label, color=colour, marker=marker, capsize=3)
    missing = shown[shown.program_accuracy.isna()]
    if not missing.empty:
        note = f"{len(missing)} of {len(shown)} runs are missing"
        axes.text(0.97, 0.03, note, transform=axes.transAxes, ha="right", color=RED)
    axes.set(xlabel="Further-training data", ylim=(0, 100), xlim=(-0.3, len(CURVE_SIZES) - 0.7))
    axes.set_xticks(range(len(CURVE_SIZES)), CURVE_SIZES, fontsize=8.5)


def _draw_controls(axes: Axes, report: Report, shown: pd.DataFrame, test_set: str) -> None:
    """Draw a level line for the baseline, the rule and the paper's baseline, where there is a figure for it."""
    baseline = shown[shown.method == "baseline"].iloc[0]
    axes.axhline(baseline.program_accuracy, color="black", linestyle="--", label="Baseline on 100%")
    rule = with_equal_context(report).per_seed(RULE_ON_RETRIEVED, test_set)
    if not rule.empty:
        axes.axhline(100 * rule.mean().mean(), color=GREEN, linestyle="-.", label="Rule, retrieved rows")
    if paper := report.paper_figure(Row("figure3", Run("baseline", "finqa"), test_set)):
        axes.axhline(paper, color="0.6", linestyle=":", label="The paper's baseline")


def figure3(report: Report) -> Figure:
    """Return Figure 3: accuracy by the amount of labelled data, with a panel for each of the study's test sets."""
    lines = exhibit_rows(report, "figure3")
    titles = {
        "finqa": "Original test set",
        "finqa_anonymized": "Anonymized, years kept" if report.years_kept else "Anonymized test set",
        YEARS_KEPT["finqa_anonymized"]: "Anonymized, years kept",
    }
    test_sets = lines.test_set.unique()
    figure, panels = plt.subplots(1, len(test_sets), figsize=(7.2, 3.9), sharey=True, layout="constrained")
    for axes, test_set in zip(panels, test_sets, strict=True):
        shown = lines[lines.test_set == test_set]
        _draw_curves(axes, shown)
        _draw_controls(axes, report, shown, test_set)
        axes.set_title(titles.get(test_set, test_set))
    panels[0].set_ylabel("Program accuracy (%)")
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside upper center", frameon=False, ncols=3, fontsize=9
    )
    sns.despine(figure)
    caption = (
        "Figure 3. Accuracy by the amount of FinQA trained on, at one seed, with 95% intervals. The rule has no "
        "training, and counts as wrong where an operand is outside the rows that the models are shown."
    )
    return finish(figure, f"{caption} {report.caption}")


def heat_map(report: Report) -> Figure:
    """Return Table 3 as a heat map, beside the paper's if ours is from real data."""
    lines = over_seeds(report, declared(report, "table3"))
    titles = {"accuracy": "Ours (grey: missing)" if lines.accuracy.isna().any() else "Ours"}
    titles |= {"paper": "The paper's"} if lines.paper.notna().any() else {}
    figure, (panels,) = plt.subplots(
        1, len(titles), figsize=(10, 5.2), sharey=True, squeeze=False, layout="constrained"
    )
    for axes, (column, title) in zip(panels, titles.items(), strict=True):
        values = with_printed_names(spread(lines, list(lines[column])).astype(float))
        values.index = pd.Index([", ".join(keys) for keys in values.index])
        bar = {"label": "Program accuracy (%)"}
        sns.heatmap(
            values,
            ax=axes,
            vmin=0,
            vmax=100,
            cmap="viridis",
            annot=True,
            fmt=".1f",
            cbar=axes is panels[-1],
            cbar_kws=bar,
        )
        axes.set(title=title, xlabel="Test set", facecolor="0.9")
        axes.tick_params(axis="x", rotation=30)
    panels[0].set_ylabel("Method, training set and size")
    return finish(figure, f"Table 3 as a heat map, with the mean over seeds where there are several. {report.caption}")


def _draw_claims(axes: Axes, claims: pd.DataFrame) -> None:
    """Draw a line for each claim: our gap and its interval, the paper's gap, and the verdict on the right."""
    places = range(len(claims))
    colours = [VERDICT_COLOURS.get(verdict, (0.4, 0.4, 0.4)) for verdict in claims.verdict]
    axes.axvline(0, color="black", linewidth=0.8)
    axes.hlines(places, claims.low, claims.high, colors=colours, linewidth=2)
    axes.scatter(claims.our_gap, places, color=colours, s=28, zorder=3)
    axes.plot([], [], "o-", color="0.4", label="ours, with its 95% interval")
    if claims.paper_gap.notna().any():
        axes.plot(claims.paper_gap, places, "D", color="black", fillstyle="none", zorder=4, label="the paper's")

    margins = {claim.text: claim.within for claim in CLAIMS}
    near = pd.Series([margins[text] for text in claims.index], dtype=float).dropna()
    axes.barh(near.index, 2 * near, left=-near, color="0.87", zorder=0, label="what a claim of nearness allows")

    axes.set_yticks(places, claims.index, fontsize=9)
    axes.set_ylim(len(claims) - 0.4, -0.6)
    axes.use_sticky_edges = False
    axes.grid(axis="y", color="0.93", zorder=0)
    axes.set_axisbelow(True)
    verdicts = axes.secondary_yaxis("right")
    verdicts.set_yticks(places, claims.verdict, fontsize=9)
    verdicts.spines["right"].set_visible(False)
    for side in (axes, verdicts):
        side.tick_params(axis="y", length=0)


def forest_plot(report: Report) -> Figure:
    """Return a plot of each claim's gap and 95% interval, with a panel for each kind of claim."""
    claims = shown_claims(report)
    kinds = dict(list(claims.groupby("kind", sort=False)))
    figure, panels = plt.subplots(
        len(kinds),
        figsize=(10, 2.5 + 0.27 * len(claims)),
        height_ratios=[len(lines) for lines in kinds.values()],
        sharex=True,
        layout="constrained",
    )
    for axes, (kind, lines) in zip(panels, kinds.items(), strict=True):
        _draw_claims(axes, lines)
        axes.set_title(KINDS[kind], loc="left", fontsize=10, weight="bold")
    panels[-1].set_xlabel("Gap in program accuracy (points)")
    legend = panels[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside upper right", frameon=False, ncols=3, fontsize=9)
    sns.despine(figure, left=True)
    caption = (
        "Gaps between two accuracies. Intervals are over test questions, and over seeds where there are several. "
        "The paper's gaps are shown for real data only."
    )
    return finish(figure, f"{caption} {report.caption}")


def training_curves(results: Sequence[Result], caption: str) -> Figure:
    """Return a figure of training loss and dev accuracy against the examples seen."""
    figure, (loss, dev) = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
    for result, colour in zip(results, sns.color_palette("colorblind", len(results)), strict=True):
        history, run = result.record["training"], result.run
        label = printed_name(run.train_set if run.is_pretraining else run.method)
        loss.plot(*zip(*history["losses"], strict=True), color=colour, marker=".", label=label)
        dev.plot(*zip(*history["dev"], strict=True), color=colour, marker="o")
    loss.set(xlabel="Examples seen", ylabel="Training loss for each choice", ylim=(0, None))
    dev.set(xlabel="Examples seen", ylabel="Dev program accuracy (%)", ylim=(0, 100), xlim=(0, None))
    if results:
        loss.legend(frameon=False)
    sns.despine(figure)
    return finish(figure, caption)


def coverage(statements: pd.DataFrame, caption: str) -> Figure:
    """Return a figure of the tables by the year of their newest period, and of the companies by sector."""
    figure, (years, sectors) = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
    dated = statements.assign(year=[int(ends[0][:4]) for ends in statements.ends])
    sns.histplot(dated, x="year", hue="statement", multiple="stack", discrete=True, palette="colorblind", ax=years)
    sns.move_legend(years, "lower center", bbox_to_anchor=(0.5, 1), ncols=4, title=None, frameon=False, fontsize=9)
    years.set(xlabel="Year of the newest period", ylabel="Tables")
    years.xaxis.get_major_locator().set_params(integer=True)
    statements.groupby("sector").cik.nunique().sort_values().plot.barh(ax=sectors, color=BLUE)
    sectors.set(xlabel="Companies", ylabel="Sector")
    sns.despine(figure)
    return finish(figure, caption)
