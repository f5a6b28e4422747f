"""Figures 1, 2 and 3, the heat map of Table 3, and training curves."""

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
from nrpd_utils.report.results import Report
from nrpd_utils.report.show import HIGHLIGHT, operand_cells
from nrpd_utils.report.tables import exhibit_rows, spread
from nrpd_utils.study.records import Result
from nrpd_utils.study.runs import CURVE_SIZES, Run
from nrpd_utils.study.showcase import SHOWCASE

BLUE, ORANGE, GREEN, RED = sns.color_palette("colorblind")[:4]


def finish(figure: Figure, caption: str) -> Figure:
    width = int(figure.get_figwidth() * 14)
    figure.supxlabel(textwrap.fill(caption, width), fontsize=8.5, x=0.01, ha="left", parse_math=False)
    plt.close(figure)  # So that a notebook shows it once, as the cell's value.
    return figure


def save_figure(figure: Figure, folder: Path, name: str) -> Figure:
    """Write a figure as PNG and PDF, without dates, so that the same records give the same files."""
    for suffix, metadata in {"png": {"Software": None}, "pdf": {"CreationDate": None}}.items():
        with atomic(folder / "plots" / f"{name}.{suffix}") as scratch:
            figure.savefig(scratch, format=suffix, dpi=150, metadata=metadata)
    return figure


def _draw_table(axes: Axes, example: Example, box: tuple[float, float, float, float]) -> None:
    rows, used = example.table.rows, operand_cells(example)
    widths = [2.2] + [1] * (len(rows[0]) - 1)
    drawn = axes.table([list(row) for row in rows], colWidths=widths, bbox=box)  # type: ignore[arg-type]
    drawn.auto_set_font_size(False)
    for (r, c), cell in drawn.get_celld().items():
        cell.set(facecolor=HIGHLIGHT if (r, c) in used else "white", edgecolor="0.7")
        cell.set_text_props(fontsize=9, parse_math=False, weight="normal" if r else "bold", ha="right" if c else "left")
    axes.axis("off")


def figure1(report: Report) -> Figure:
    """What the two models trained on 10% of Finance predicted for two examples of our own."""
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
            lines.append((method, text, GREEN if right else RED))
        for line, (label, text, colour) in enumerate(lines):
            axes.text(0, 0.82 - 0.18 * line, label, weight="bold", fontsize=9.5)
            axes.text(0.1, 0.82 - 0.18 * line, text, color=colour, fontsize=9.5)
    return finish(figure, f"Figure 1. Predictions after training on 10% of Finance. {report.caption}")


def figure2() -> Figure:
    """How an example is generated, drawn on a table of our own."""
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


def figure3(report: Report) -> Figure:
    lines = exhibit_rows(report, "figure3")
    figure, panels = plt.subplots(1, 2, figsize=(10, 4.2), sharey=True, layout="constrained")
    titles = {"finqa": "Original test set", "finqa_anonymized": "Anonymized test set"}
    curves = {"nrpd": ("with pretraining", BLUE, "o"), "nrpd_no_ssl": ("without pretraining", ORANGE, "s")}
    for axes, (test_set, title) in zip(panels, titles.items(), strict=True):
        shown = lines[lines.test_set == test_set]
        for method, (label, colour, marker) in curves.items():
            curve = shown[shown.method == method]
            errors = [curve.program_accuracy - curve.low, curve.high - curve.program_accuracy]
            axes.errorbar(
                range(len(curve)), curve.program_accuracy, errors, label=label, color=colour, marker=marker, capsize=3
            )
        baseline = shown[shown.method == "baseline"].iloc[0]
        axes.axhline(baseline.program_accuracy, color="black", linestyle="--", label="baseline on 100%")
        if (rule := report.per_example(Run("rule", "finqa", "0%", report.seed), test_set)) is not None:
            axes.axhline(100 * rule.mean(), color=GREEN, linestyle="-.", label="a rule with no training")
        axes.axhline(baseline.paper, color="0.6", linestyle=":", label="the paper's baseline")
        if missing := int(shown.program_accuracy.isna().sum()):
            axes.text(
                0.97,
                0.03,
                f"{missing} of {len(shown)} runs are missing",
                transform=axes.transAxes,
                ha="right",
                color=RED,
            )
        axes.set(title=title, xlabel="Further-training data", ylim=(0, 100), xlim=(-0.3, len(CURVE_SIZES) - 0.7))
        axes.set_xticks(range(len(CURVE_SIZES)), CURVE_SIZES)
    panels[0].set_ylabel("Program accuracy (%)")
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside upper center", frameon=False, ncols=5, fontsize=9
    )
    sns.despine(figure)
    return finish(figure, f"Figure 3. Accuracy by the amount of FinQA trained on, with 95% intervals. {report.caption}")


def heat_map(report: Report) -> Figure:
    lines = exhibit_rows(report, "table3")
    figure, panels = plt.subplots(1, 2, figsize=(10, 5.2), sharey=True, layout="constrained")
    ours = "Ours (grey: missing)" if lines.program_accuracy.isna().any() else "Ours"
    for axes, (column, title) in zip(panels, {"program_accuracy": ours, "paper": "The paper's"}.items(), strict=True):
        values = spread(lines, list(lines[column])).astype(float)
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
            cbar=column == "paper",
            cbar_kws=bar,
        )
        axes.set(title=title, xlabel="Test set", facecolor="0.9")
        axes.tick_params(axis="x", rotation=30)
    panels[0].set_ylabel("Method, training set and size")
    return finish(figure, f"Table 3 as a heat map. {report.caption}")


def training_curves(results: Sequence[Result], caption: str) -> Figure:
    figure, (loss, dev) = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
    for result, colour in zip(results, sns.color_palette("colorblind", len(results)), strict=True):
        history = result.record["training"]
        loss.plot(*zip(*history["losses"], strict=True), color=colour, marker=".", label=result.run.name)
        dev.plot(*zip(*history["dev"], strict=True), color=colour, marker="o")
    loss.set(xlabel="Examples seen", ylabel="Training loss for each choice", ylim=(0, None))
    dev.set(xlabel="Examples seen", ylabel="Dev program accuracy (%)", ylim=(0, 100), xlim=(0, None))
    if results:
        loss.legend(frameon=False, fontsize=8)
    sns.despine(figure)
    return finish(figure, caption)


def coverage(statements: pd.DataFrame, caption: str) -> Figure:
    """Tables by the year of their newest period, and companies by sector."""
    figure, (years, sectors) = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
    dated = statements.assign(year=[int(ends[0][:4]) for ends in statements.ends])
    sns.histplot(dated, x="year", hue="statement", multiple="stack", discrete=True, palette="colorblind", ax=years)
    years.set(xlabel="Year of the newest period", ylabel="Tables")
    years.xaxis.get_major_locator().set_params(integer=True)
    statements.groupby("sector").cik.nunique().sort_values().plot.barh(ax=sectors, color=BLUE)
    sectors.set(xlabel="Companies", ylabel="Sector")
    sns.despine(figure)
    return finish(figure, caption)
