"""Tables 1 to 4 and Appendix C, with the paper's figure in brackets beside ours."""

import re
from collections.abc import Sequence
from string import Template

import numpy as np
import pandas as pd

from nrpd_utils.core.files import write_bytes
from nrpd_utils.core.markup import latex_text
from nrpd_utils.report.equal_context import RULE, RULE_NOTE, RULE_ON_RETRIEVED, with_equal_context
from nrpd_utils.report.names import with_printed_names
from nrpd_utils.report.results import Report, results_frame
from nrpd_utils.study.folders import takes_exhibits
from nrpd_utils.study.runs import METHODS, Row
from nrpd_utils.study.sets import all_sets

TITLES = {
    "table1": "Table 1. The baseline on unseen jargon and on anonymized headers",
    "table2": "Table 2. The baseline across data sets",
    "table3": "Table 3. Methods across domains",
    "table4": "Table 4. Anonymization in pretraining",
    "appendix_c": "Appendix C. NRPD with other pretraining",
}
ROW_KEYS = ["method", "train_set", "train_size"]
_TABLE = Template(r"""% Needs the packages booktabs and graphicx.
\begin{table}
\centering
\caption{$caption}
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%
$tabular}
\end{table}
""")


def cell(mean: float, sd: float, paper: float = np.nan) -> str:
    """Return a cell's text: our figure, its standard deviation over seeds if any, and the paper's in brackets."""
    if pd.isna(mean):
        ours = "missing"
    elif pd.isna(sd):
        ours = f"{mean:.1f}"
    else:
        ours = f"{mean:.1f} ± {sd:.1f}"
    return ours + ("" if pd.isna(paper) else f" ({paper:.1f})")


def declared(report: Report, exhibit: str) -> list[Row]:
    """Return an exhibit's rows in the paper's order, without their repeats at other seeds."""
    rows = [row for row in report.rows if row.exhibit == exhibit and row.run.seed == report.seed]
    if exhibit == "table3":  # Its runs are made by domain, and printed by method.
        rows.sort(key=lambda row: (row.run.train_size == "100%", METHODS.index(row.run.method)))
    return rows


def over_seeds(report: Report, rows: Sequence[Row], measure: str = "program_correct") -> pd.DataFrame:
    """Return each row's mean accuracy and standard deviation over the seeds run, and the paper's figure."""
    lines = []
    for row in rows:
        run = row.run
        seeds = 100 * report.per_seed(row.run, row.test_set, measure).mean().astype(float)
        keys = (run.base_method, run.train_set, run.train_size, row.test_set)
        lines.append((*keys, seeds.mean(), seeds.std(), report.paper_figure(row)))
    return pd.DataFrame(lines, columns=[*ROW_KEYS, "test_set", "accuracy", "sd", "paper"]).astype({"paper": float})


def exhibit_rows(report: Report, exhibit: str) -> pd.DataFrame:
    """Return an exhibit's lines of results.csv, at the study's first seed."""
    frame = results_frame(report)
    return frame[(frame.exhibit == exhibit) & (frame.seed == report.seed)]


def spread(lines: pd.DataFrame, values: list[object]) -> pd.DataFrame:
    """Return a table of runs by test sets, in the order declared, from one value for each line."""
    wide = lines.assign(value=values).pivot(index=ROW_KEYS, columns="test_set", values="value")
    order = pd.MultiIndex.from_frame(lines[ROW_KEYS].drop_duplicates())
    return wide.reindex(index=order, columns=lines.test_set.unique()).rename_axis(columns=None)


def table(report: Report, exhibit: str) -> pd.DataFrame:
    """Return one of the paper's tables. Where a method reads descriptions it ends with the rule, their control."""
    shown = declared(report, exhibit)
    report = with_equal_context(report)
    lines = over_seeds(report, shown)
    if any(row.run.descriptions for row in shown):
        limited, whole = (
            over_seeds(report, [Row(exhibit, run, name) for name in lines.test_set.unique()]).dropna(subset="accuracy")
            for run in (RULE_ON_RETRIEVED, RULE)
        )
        controls = [whole] if list(limited.accuracy) == list(whole.accuracy) else [limited, whole]
        lines = pd.concat([lines, *controls])
    return spread(lines, list(map(cell, lines.accuracy, lines.sd, lines.paper))).fillna("missing")


def legend(frame: pd.DataFrame) -> str:
    """Return what a caption must add about a table's standard deviations and its rows for the rule."""
    text = ". ± is the standard deviation over seeds, after their mean" if "±" in frame.to_csv() else ""
    return text + (f". {RULE_NOTE}" if RULE_ON_RETRIEVED.method in frame.index.get_level_values("method") else "")


def markdown(frame: pd.DataFrame) -> str:
    """Return a table as Markdown, with an empty cell where there is no value."""
    flat = with_printed_names(frame).reset_index()
    return str(flat.astype(object).fillna("").to_markdown(index=False, disable_numparse=True))


def _is_best(frame: pd.DataFrame) -> pd.DataFrame:
    """Return which cells of a table of runs have their column's highest figure among several with as many labels."""
    scores = frame.filter([*all_sets(), "average"])
    figures = scores.map(lambda text: float(text.split()[0].replace("missing", "nan") if text else "nan"))
    figures = figures.reindex(columns=frame.columns)  # No other column has a best.
    figures.loc[frame.index.isin(["0%"], level="train_size")] = np.nan  # The controls do not compete.
    groups = figures.groupby(level="train_size")
    return (figures == groups.transform("max")) & (groups.transform("count") > 1)


def latex(frame: pd.DataFrame, caption: str) -> str:
    """Return a table as LaTeX, no wider than the line. In a table of runs, the best figures are bold."""
    flat = with_printed_names(frame).reset_index()
    keys = frame.index.nlevels
    style = flat.style.hide().format(escape="latex", precision=1, na_rep="").format_index(escape="latex", axis=1)
    if frame.index.names == ROW_KEYS and frame.map(lambda text: isinstance(text, str)).all(axis=None):
        bold = np.where(_is_best(frame), "textbf:--rwrap", "")
        style.apply(lambda _: bold, axis=None, subset=flat.columns[keys:])
        caption += " The best figure at each size is bold." if (bold != "").any() else ""
    tabular = style.to_latex(hrules=True).replace("±", r"$\pm$").replace("<", "$<$").rstrip()
    return _TABLE.substitute(caption=latex_text(caption).replace("±", r"$\pm$"), tabular=tabular)


def save_table(report: Report, name: str, frame: pd.DataFrame, title: str) -> None:
    """Write a table as Markdown and LaTeX for reading, and as CSV with the names that the code uses."""
    if not takes_exhibits(report.folder):
        return
    caption = f"{title}. {report.caption}"
    for suffix, text in {
        "md": f"{caption}\n\n{markdown(frame)}\n",
        "csv": frame.reset_index().to_csv(index=False),
        "tex": latex(frame, re.sub(r"^Table \d\. ", "", caption)),  # LaTeX numbers tables itself.
    }.items():
        write_bytes(report.folder / "tables" / f"{name}.{suffix}", text.encode())


def save_exhibit(report: Report, exhibit: str) -> pd.DataFrame:
    """Write one of the paper's tables, and return it."""
    frame = table(report, exhibit)
    title = TITLES[exhibit]
    if exhibit == "appendix_c" and (size := report.settings["uniform_size"]):
        title += f" (the uniform programs are not on equal terms: there were {size} of them)"
    brackets = ", the paper's in brackets" if "(" in frame.to_csv() else ""
    save_table(report, exhibit, frame, f"{title}. Program accuracy in percent{brackets}{legend(frame)}")
    return frame


def save_results(report: Report) -> pd.DataFrame:
    """Write results.csv, and return it."""
    frame = results_frame(report)
    if takes_exhibits(report.folder):
        write_bytes(report.folder / "results.csv", frame.to_csv(index=False).encode())
    return frame
