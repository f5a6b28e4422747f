"""Tables 1 to 4 and Appendix C, with the paper's figure in brackets beside ours."""

import re

import pandas as pd

from nrpd_utils.core.files import write_bytes
from nrpd_utils.core.markup import latex_text
from nrpd_utils.report.results import Report, results_frame

TITLES = {
    "table1": "Table 1. The baseline on unseen jargon and on anonymized headers",
    "table2": "Table 2. The baseline across data sets",
    "table3": "Table 3. Methods across domains",
    "table4": "Table 4. Anonymization in pretraining",
    "appendix_c": "Appendix C. NRPD with other pretraining",
}
ROW_KEYS = ["method", "train_set", "train_size"]


def _cell(ours: float, paper: float) -> str:
    return ("missing" if pd.isna(ours) else f"{ours:.1f}") + ("" if pd.isna(paper) else f" ({paper:.1f})")


def exhibit_rows(report: Report, exhibit: str) -> pd.DataFrame:
    """An exhibit's lines of results.csv, at the study's first seed."""
    frame = results_frame(report)
    return frame[(frame.exhibit == exhibit) & (frame.seed == report.seed)]


def spread(lines: pd.DataFrame, values: list[object]) -> pd.DataFrame:
    """One value for each line, as runs by test sets in the order declared."""
    wide = lines.assign(value=values).pivot(index=ROW_KEYS, columns="test_set", values="value")
    order = pd.MultiIndex.from_frame(lines[ROW_KEYS].drop_duplicates())
    return wide.reindex(index=order, columns=lines.test_set.unique()).rename_axis(columns=None)


def table(report: Report, exhibit: str) -> pd.DataFrame:
    """A table that has NRPD in it ends with `rule`, the control for what the descriptions give away."""
    lines, beyond = exhibit_rows(report, exhibit), exhibit_rows(report, "beyond")
    if lines.method.isin(("nrpd", "ssl")).any():
        control = beyond[(beyond.method == "rule") & beyond.test_set.isin(lines.test_set)].dropna(subset="n")
        lines = pd.concat([lines, control])
    return spread(lines, list(map(_cell, lines.program_accuracy, lines.paper)))


def markdown(frame: pd.DataFrame) -> str:
    return str(frame.reset_index().to_markdown(index=False, disable_numparse=True))


def save_table(report: Report, name: str, frame: pd.DataFrame, title: str) -> None:
    """Write a table as Markdown, CSV and LaTeX."""
    caption, flat = f"{title}. {report.caption}", frame.reset_index()
    style = flat.style.hide().format(escape="latex").format_index(escape="latex", axis=1)
    unnumbered = re.sub(r"^Table \d\. ", "", caption)  # LaTeX numbers tables itself.
    latex = style.to_latex(hrules=True, caption=latex_text(unnumbered))
    for suffix, text in {
        "md": f"{caption}\n\n{markdown(frame)}\n",
        "csv": flat.to_csv(index=False),
        "tex": latex,
    }.items():
        write_bytes(report.folder / "tables" / f"{name}.{suffix}", text.encode())


def save_exhibit(report: Report, exhibit: str) -> pd.DataFrame:
    """Write one of the paper's tables, and return it."""
    frame, title = table(report, exhibit), TITLES[exhibit]
    if exhibit == "appendix_c" and (size := report.settings["uniform_size"]):
        title += f" (the uniform programs are not on equal terms: there were {size} of them)"
    save_table(report, exhibit, frame, f"{title}. Program accuracy in percent, the paper's in brackets")
    return frame


def save_results(report: Report) -> pd.DataFrame:
    """Write results.csv, and return it."""
    frame = results_frame(report)
    write_bytes(report.folder / "results.csv", frame.to_csv(index=False).encode())
    return frame
