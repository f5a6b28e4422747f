"""The exhibit `beyond`: its tables, its comparisons, and what a confidence is worth."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from nrpd_utils.report.claims import Claim, claims_frame
from nrpd_utils.report.figures import finish
from nrpd_utils.report.results import Report
from nrpd_utils.report.tables import ROW_KEYS, exhibit_rows, save_table, spread
from nrpd_utils.study.runs import DOMAIN_TESTS, NEW_METHODS, Run

# Each table's title, test sets and measure.
TABLES = {
    "descriptions": (
        "Descriptions as given, reworded, shortened and wrong in one place. Program accuracy",
        ("finqa", "finqa_reworded", "finqa_shortened", "finqa_wrong"),
        "program_accuracy",
    ),
    "domains": (
        "Renamed headers and unseen jargon. Program accuracy",
        (*DOMAIN_TESTS, "financial_jargon"),
        "program_accuracy",
    ),
    "tatqa": ("TAT-QA, with no training on it. Execution accuracy", ("tatqa", "tatqa_plain"), "execution_accuracy"),
}
_ORDER = "baseline baseline_whole_table nrpd_no_description self_described nrpd_no_ssl nrpd nrpd_named_rows rule guided"
_RULE, _GUIDED, _SELF = Run("rule", "finqa", "0%"), Run("guided", "finqa"), Run("self_described", "finqa")
_NRPD, _NAMED = Run("nrpd", "finqa"), Run("nrpd_named_rows", "finqa")
COMPARISONS = tuple(
    Claim(text, (higher, "finqa"), (lower, "finqa"))
    for text, higher, lower in (
        ("The rule beats NRPD on 10%", _RULE, Run("nrpd", "finqa", "10%")),
        ("The rule beats NRPD on 100%", _RULE, _NRPD),
        ("NRPD gains from the rows that its description names", _NAMED, _NRPD),
        ("guided beats NRPD with those rows", _GUIDED, _NAMED),
        ("guided beats the rule", _GUIDED, _RULE),
        ("self_described beats the baseline", _SELF, Run("baseline", "finqa")),
        ("self_described beats the baseline on the whole table", _SELF, Run("baseline_whole_table", "finqa")),
    )
)


def beyond_table(report: Report, name: str) -> pd.DataFrame:
    _, test_sets, measure = TABLES[name]
    lines = exhibit_rows(report, "beyond")
    lines = lines[lines.test_set.isin(test_sets)]
    lines = lines.sort_values("method", key=lambda methods: methods.map(_ORDER.split().index), kind="stable")
    figures = spread(lines, list(lines[measure]))[list(test_sets)].astype(float)
    if name == "domains":
        figures.insert(len(DOMAIN_TESTS), "spread", np.ptp(figures[list(DOMAIN_TESTS)].to_numpy(), axis=1))
    return figures.map(lambda value: "missing" if pd.isna(value) else f"{value:.1f}")


def save_beyond_table(report: Report, name: str) -> pd.DataFrame:
    save_table(report, f"beyond_{name}", frame := beyond_table(report, name), f"{TABLES[name][0]} in percent")
    return frame


def comparisons(report: Report) -> pd.DataFrame:
    return claims_frame(report, COMPARISONS).drop(columns="paper")


def _confident(report: Report) -> dict[Run, pd.DataFrame]:
    """For each new method that has been run, its confidence and its verdict on each of FinQA's test examples."""
    runs = dict.fromkeys(row.run for row in report.rows if row.run.method in NEW_METHODS and row.run in report.results)
    return {
        run: pd.DataFrame({key: report.per_example(run, "finqa", key) for key in ("confidence", "program_correct")})
        for run in runs
    }


def costs(report: Report) -> pd.DataFrame:
    """Training and answering times, and the expected calibration error over ten bins of equal width."""
    lines = []
    for run, answers in _confident(report).items():
        record, bins = report.results[run].record, answers.groupby((answers.confidence * 10).astype(int).clip(upper=9))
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
    figure, (coverage, reliability) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
    colours = dict(zip(NEW_METHODS, np.array(sns.color_palette("colorblind"))[[2, 0, 1]], strict=True))
    for run, answers in _confident(report).items():
        if run.train_size == "10%":
            continue
        # Answers of equal confidence can only be kept or dropped together.
        levels = answers.groupby("confidence").program_correct.agg(["sum", "size"])[::-1].cumsum()
        levels = levels[levels["size"] >= 0.05 * len(answers)]
        style = {"color": colours[run.method], "label": run.method}
        coverage.plot(100 * levels["size"] / len(answers), 100 * levels["sum"] / levels["size"], **style)
        bins = answers.groupby(pd.qcut(answers.confidence.rank(method="dense"), 6, duplicates="drop"), observed=True)
        means, errors = 100 * bins.mean(), 196 * bins.program_correct.sem()
        reliability.errorbar(means.confidence, means.program_correct, errors, marker="o", capsize=3, **style)
    reliability.plot([0, 100], [0, 100], color="0.6", linestyle=":")
    coverage.set(xlabel="Questions answered, most confident first (%)", ylabel="Program accuracy (%)", xlim=(0, 100))
    reliability.set(xlabel="Mean confidence (%)", ylabel="Program accuracy (%)", xlim=(0, 102), ylim=(0, 102))
    if coverage.lines:
        coverage.legend(frameon=False, loc="lower left")
    sns.despine(figure)
    caption = "Accuracy against coverage, and against confidence with 95% intervals, on the table-only test set."
    return finish(figure, f"{caption} The learned methods are trained on 100% and calibrated on dev. {report.caption}")
