"""The exhibit `beyond`: its tables, its comparisons, and what its methods cost."""

from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from nrpd_utils.report.claims import Claim, Side, verdict
from nrpd_utils.report.equal_context import RULE, RULE_ON_RETRIEVED, retrieved, sees_retrieved_rows, with_equal_context
from nrpd_utils.report.figures import figure3, finish, save_figure
from nrpd_utils.report.results import Report
from nrpd_utils.report.tables import (
    ROW_KEYS,
    declared,
    legend,
    over_seeds,
    save_exhibit,
    save_results,
    save_table,
    spread,
)
from nrpd_utils.report.uncertainty import gap, p_text, p_value
from nrpd_utils.study.methods import all_methods
from nrpd_utils.study.runs import DOMAIN_TESTS, YEARS_KEPT, Run


class Layout(NamedTuple):
    """What one table shows. A test set that a study's edition lacks is left out."""

    title: str
    test_sets: tuple[str, ...]
    measure: str


TABLES = {
    "descriptions": Layout(
        "Descriptions as given, reworded, shortened and wrong in one place. Program accuracy",
        ("finqa", "finqa_reworded", "finqa_reworded_normalized", "finqa_shortened", "finqa_wrong"),
        "program_correct",
    ),
    "domains": Layout(
        "Renamed headers and unseen jargon. Program accuracy",
        (*DOMAIN_TESTS, YEARS_KEPT["anonymized"], "financial_jargon", "financial_jargon_spelt_out"),
        "program_correct",
    ),
    "tatqa": Layout(
        "TAT-QA, with no training on it and without the tables that were tuned on. Execution accuracy",
        ("tatqa", "tatqa_plain"),
        "execution_correct",
    ),
}
_GUIDED, _SELF = Run("guided", "finqa"), Run("self_described", "finqa")
_NRPD, _NAMED = Run("nrpd", "finqa"), Run("nrpd_named_rows", "finqa")
COMPARISONS = tuple(
    Claim(text, Side(higher, "finqa"), Side(lower, "finqa"))
    for text, higher, lower in (
        ("On the retrieved rows, NRPD on 10% beats the rule", Run("nrpd", "finqa", "10%"), RULE_ON_RETRIEVED),
        ("On the retrieved rows, NRPD on 100% beats the rule", _NRPD, RULE_ON_RETRIEVED),
        ("NRPD gains from the rows that its description names", _NAMED, _NRPD),
        ("NRPD with those rows beats the rule", _NAMED, RULE),
        ("guided beats NRPD with those rows", _GUIDED, _NAMED),
        ("guided beats the rule", _GUIDED, RULE),
        ("self_described beats the baseline", _SELF, Run("baseline", "finqa")),
        ("self_described beats the baseline on the whole table", _SELF, Run("baseline_whole_table", "finqa")),
    )
)


def _place(run: Run) -> tuple[bool, ...]:
    """Return a run's sort key: whether it gets a description, then the rows that it sees, with the rule first."""
    return run.descriptions, not sees_retrieved_rows(run), not run.definition.is_generator, run.train_size != "0%"


def beyond_table(report: Report, name: str) -> pd.DataFrame:
    """Return one of `TABLES`, with the methods that get no description first."""
    report = with_equal_context(report)
    layout = TABLES[name]
    shown = [row for row in declared(report, "beyond") if row.test_set in layout.test_sets]
    lines = over_seeds(report, sorted(shown, key=lambda row: (_place(row.run), row.run.base_method)), layout.measure)
    figures = spread(lines, list(lines.accuracy)).filter(layout.test_sets).astype(float)
    if name == "domains":
        figures.insert(len(DOMAIN_TESTS), "spread", np.ptp(figures[list(DOMAIN_TESTS)].to_numpy(), axis=1))
    cells = figures.map(lambda value: "missing" if pd.isna(value) else f"{value:.1f}")
    if "finqa_reworded_normalized" in cells:  # Only generators are tested on it: the others read any notation.
        is_tested = spread(lines, [True] * len(lines)).finqa_reworded_normalized.notna()
        cells.loc[~is_tested, "finqa_reworded_normalized"] = ""
    return cells


def save_beyond_table(report: Report, name: str) -> pd.DataFrame:
    """Write one of `TABLES`, and return it."""
    frame = beyond_table(report, name)
    save_table(report, f"beyond_{name}", frame, f"{TABLES[name].title} in percent{legend(frame)}")
    return frame


def comparisons(report: Report) -> pd.DataFrame:
    """Return each of `COMPARISONS`, with the gap's 95% interval, and a verdict from McNemar's test."""
    report = with_equal_context(report)
    lines = {}
    for claim in COMPARISONS:
        sides = (claim.higher, claim.lower)
        higher, lower = (report.per_example(replace(run, seed=report.seed), test_set) for run, test_set in sides)
        if higher is None or lower is None:
            lines[claim.text] = ("missing", "", "", "not run")
            continue
        found = gap(higher.to_frame(), lower.to_frame())
        lines[claim.text] = (
            f"{100 * higher.mean():.1f} vs {100 * lower.mean():.1f}",
            f"{found.points:.1f} ({found.low:.1f} to {found.high:.1f})",
            p_text(p_value(higher, lower)),
            verdict(higher, lower),
        )
    return pd.DataFrame.from_dict(lines, orient="index", columns=["ours", "gap", "p", "verdict"]).rename_axis("claim")


def where_rows_suffice(report: Report) -> pd.DataFrame:
    """Return the accuracy of NRPD and the rule where the retrieved rows suffice, where they do not, and on all."""
    enough = retrieved(report, "finqa")
    lines = {}
    for run in (replace(_NRPD, train_size="10%"), _NRPD, _NAMED, RULE):
        right = report.per_example(replace(run, seed=report.seed), "finqa")
        if right is not None and enough is not None:
            parts = {"retrieved rows suffice": right[enough == 1], "they do not": right[enough == 0], "all": right}
            lines[run.base_method, run.train_size] = {f"{k} (n = {len(v)})": 100 * v.mean() for k, v in parts.items()}
    index = pd.MultiIndex.from_tuples(list(lines), names=["method", "train_size"])
    return pd.DataFrame(list(lines.values()), index).round(1)


def _confident(report: Report) -> dict[Run, pd.DataFrame]:
    """Return, for each solver that has been run, its confidence and its verdict on each of FinQA's test examples."""
    runs = dict.fromkeys(row.run for row in declared(report, "beyond") if not row.run.definition.is_generator)
    return {
        run: pd.DataFrame({key: report.per_example(run, "finqa", key) for key in ("confidence", "program_correct")})
        for run in runs
        if run in report.results and "finqa" in report.results[run].outcomes
    }


def costs(report: Report) -> pd.DataFrame:
    """Return each solver's training and answering times, and its expected calibration error over ten equal bins."""
    lines = []
    for run, answers in _confident(report).items():
        record = report.results[run].record
        bins = answers.groupby((answers.confidence * 10).astype(int).clip(upper=9))
        error = 100 * (bins.confidence.sum() - bins.program_correct.sum()).abs().sum() / len(answers)
        figures = (
            record["dev"]["program_accuracy"],
            record["training_seconds"] / 60,
            *record["answer_ms"].values(),
            error,
        )
        lines.append((run.method, run.train_set, run.train_size, *(f"{figure:.1f}" for figure in figures)))
    columns = ["dev accuracy", "training, minutes", "median answer, ms", "95th percentile, ms", "calibration error"]
    return pd.DataFrame(lines, columns=[*ROW_KEYS, *columns]).set_index(ROW_KEYS)


def coverage_figure(report: Report) -> Figure:
    """Return a figure of accuracy against the share of questions answered, and against confidence."""
    figure, (coverage, reliability) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
    palette = sns.color_palette("colorblind")
    solvers = [name for name, method in all_methods().items() if not method.is_generator]
    colours = dict(zip(solvers, cycle([palette[2], *palette[:2], *palette[3:]])))
    for run, answers in _confident(report).items():
        if run.train_size == "10%":
            continue
        # Answers of equal confidence can only be kept or dropped together.
        levels = answers.groupby("confidence").program_correct.agg(["sum", "size"])[::-1].cumsum()
        levels = levels[levels["size"] >= 0.05 * len(answers)]
        style = {"color": colours[run.method], "label": run.method}
        coverage.plot(100 * levels["size"] / len(answers), 100 * levels["sum"] / levels["size"], **style)
        bins = answers.groupby(pd.qcut(answers.confidence.rank(method="dense"), 6, duplicates="drop"), observed=True)
        means = 100 * bins.mean()
        errors = 196 * bins.program_correct.sem()
        reliability.errorbar(means.confidence, means.program_correct, errors, marker="o", capsize=3, **style)
    reliability.plot([0, 100], [0, 100], color="0.6", linestyle=":")
    coverage.set(xlabel="Questions answered, most confident first (%)", ylabel="Program accuracy (%)", xlim=(0, 100))
    reliability.set(xlabel="Mean confidence (%)", ylabel="Program accuracy (%)", xlim=(0, 102), ylim=(0, 102))
    if coverage.lines:
        coverage.legend(frameon=False, loc="lower left")
    sns.despine(figure)
    caption = "Accuracy against coverage, and against confidence with 95% intervals, on the table-only test set."
    return finish(figure, f"{caption} The learned methods are trained on 100% and calibrated on dev. {report.caption}")


def headline(report: Report) -> pd.DataFrame:
    """Return each method's accuracy on FinQA, with its descriptions reworded, and on TAT-QA."""
    described = beyond_table(report, "descriptions")[["finqa", "finqa_reworded"]]
    return described.join(beyond_table(report, "tatqa").tatqa).droplevel("train_set")


def save_all(report: Report) -> None:
    """Write results.csv, this exhibit's tables, and those of the paper's exhibits that have the rule as a control."""
    save_results(report)
    for exhibit in ("table1", "table3", "table4", "appendix_c"):
        save_exhibit(report, exhibit)
    save_figure(figure3(report), report.folder, "figure3")
    save_figure(coverage_figure(report), report.folder, "coverage")
    for name in TABLES:
        save_beyond_table(report, name)
    title = "Program accuracy by whether the retrieved rows hold every operand"
    save_table(report, "beyond_context", where_rows_suffice(report), title)
    title = "Comparisons on the table-only test set, in program accuracy"
    save_table(report, "beyond_comparisons", comparisons(report), title)
    save_table(report, "beyond_costs", costs(report), "Dev accuracy, times, and calibration error in points")
