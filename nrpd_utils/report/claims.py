"""The paper's claims, each as a comparison of two figures, with a verdict computed from the records."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from nrpd_utils.report.published import published
from nrpd_utils.report.results import Report, p_value
from nrpd_utils.study.runs import Row, Run

SIGNIFICANCE = 0.05


class Claim(NamedTuple):
    """It says that `higher` scores above `lower`. Each is a run and a test set."""

    text: str
    higher: tuple[Run, str]
    lower: tuple[Run, str]


_FINQANET, _ON_NUMREASON = Run("baseline", "finqa"), Run("baseline", "numreason")
_NRPD = Run("nrpd", "finance", "10%")
CLAIMS = (
    Claim("The baseline depends on headers", (_FINQANET, "finqa"), (_FINQANET, "finqa_anonymized")),
    Claim("The baseline fails on unseen jargon", (_FINQANET, "finqa"), (_FINQANET, "financial_jargon")),
    Claim("NumReason-500 transfers poorly to FinQA", (_FINQANET, "finqa"), (_ON_NUMREASON, "finqa")),
    Claim("FinQA transfers poorly to NumReason-500", (_ON_NUMREASON, "numreason"), (_FINQANET, "numreason")),
    Claim("Descriptions help", (_NRPD, "finance"), (Run("nrpd_no_description", "finance", "10%"), "finance")),
    Claim("Pretraining helps", (_NRPD, "finance"), (Run("nrpd_no_ssl", "finance", "10%"), "finance")),
    Claim(
        "Anonymized pretraining is more robust to new headers",
        (Run("ssl", "descjargon_anonymized"), "descjargon_anonymized"),
        (Run("ssl", "descjargon"), "descjargon_anonymized"),
    ),
    Claim("NRPD beats the baseline on 10%", (_NRPD, "finance"), (Run("baseline", "finance", "10%"), "finance")),
    Claim("NRPD on 10% beats the baseline on 100%", (_NRPD, "finance"), (Run("baseline", "finance"), "finance")),
)


def verdict(higher: pd.Series, lower: pd.Series) -> str:
    if p_value(higher, lower) >= SIGNIFICANCE:
        return "undecided at this size"
    return "holds" if higher.mean() > lower.mean() else "does not hold"


def claims_frame(report: Report, claims: Sequence[Claim] = CLAIMS) -> pd.DataFrame:
    lines = {}
    for claim in claims:
        sides = (claim.higher, claim.lower)
        printed = [published(Row("", run, test_set)) for run, test_set in sides]
        paper = " vs ".join(f"{figure:.1f}" for figure in printed) if all(printed) else ""
        higher, lower = (report.per_example(replace(run, seed=report.seed), test_set) for run, test_set in sides)
        if higher is None or lower is None:
            lines[claim.text] = (paper, "missing", "", "not run")
        else:
            ours = f"{100 * higher.mean():.1f} vs {100 * lower.mean():.1f}"
            lines[claim.text] = (paper, ours, f"{p_value(higher, lower):.2g}", verdict(higher, lower))
    return pd.DataFrame.from_dict(lines, orient="index", columns=["paper", "ours", "p", "verdict"]).rename_axis("claim")
