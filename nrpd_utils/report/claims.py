"""The paper's claims and our own tests, each as a gap between two accuracies, with a verdict from the records."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from nrpd_utils.report.published import published
from nrpd_utils.report.results import Report
from nrpd_utils.report.uncertainty import SIGNIFICANCE, gap, p_text, p_value
from nrpd_utils.study.runs import DOMAINS, Row, Run

NEAR = 5.0  # The paper's bound on NRPD's loss to anonymization. We take it for "close" too, which it does not define.
GAP_COLUMNS = ["paper_gap", "our_gap", "low", "high"]
KINDS = {
    "figure": "The paper's claims with a figure",
    "direction": "The paper's claims with only a direction",
    "ours": "Our own tests",
}


class Side(NamedTuple):
    """One of the two accuracies that a claim is about."""

    run: Run
    test_set: str


class Claim(NamedTuple):
    """A claim that `higher` scores above `lower`, or `within` some points of it."""

    text: str
    higher: Side
    lower: Side
    within: float | None = None
    is_ours: bool = False  # Whether it is a test that we add, and no claim of the paper's.

    @property
    def paper_scores(self) -> tuple[float, float] | None:
        """Return the paper's figures for the two sides, if it prints both."""
        first, second = (published(Row("", run, test_set)) for run, test_set in (self.higher, self.lower))
        return None if first is None or second is None else (first, second)

    @property
    def kind(self) -> str:
        """Return its key in `KINDS`."""
        if self.is_ours:
            return "ours"
        return "figure" if self.paper_scores else "direction"


def _tenth(method: str, domain: str = "finance", test_set: str | None = None) -> Side:
    """Return the run on 10% of a domain, and its test set, which is that domain unless another is named."""
    return Side(Run(method, domain, "10%"), test_set or domain)


_FINQANET = Run("baseline", "finqa")
_ON_NUMREASON = Run("baseline", "numreason")
_JARGON = Side(_FINQANET, "financial_jargon")
_SPELT_OUT = Side(_FINQANET, "financial_jargon_spelt_out")
_NRPD_ON_JARGON = Side(Run("nrpd", "finqa"), "financial_jargon")
_ANONYMIZED = Side(_FINQANET, "finqa_anonymized")
CLAIMS = (
    Claim("The baseline depends on headers", Side(_FINQANET, "finqa"), _ANONYMIZED),
    Claim("The baseline fails on unseen jargon", Side(_FINQANET, "finqa"), _JARGON),
    Claim("NumReason-500 transfers poorly to FinQA", Side(_FINQANET, "finqa"), Side(_ON_NUMREASON, "finqa")),
    Claim("FinQA transfers poorly to NumReason-500", Side(_ON_NUMREASON, "numreason"), Side(_FINQANET, "numreason")),
    Claim("NRPD beats the baseline on 10%", _tenth("nrpd"), _tenth("baseline")),
    Claim("NRPD on 10% beats the baseline on 100%", _tenth("nrpd"), Side(Run("baseline", "finance"), "finance")),
    Claim("Descriptions help", _tenth("nrpd"), _tenth("nrpd_no_description")),
    Claim("Pretraining helps", _tenth("nrpd"), _tenth("nrpd_no_ssl")),
    *(
        Claim(
            f"Descriptions alone help more than pretraining alone: {domain.title()}",
            _tenth("nrpd_no_ssl", domain),
            _tenth("nrpd_no_description", domain),
        )
        for domain in DOMAINS
    ),
    *(
        Claim(
            f"NRPD's anonymized score is within {NEAR:.0f} points of in-domain: {domain.title()}",
            _tenth("nrpd", domain),
            _tenth("nrpd", domain, "anonymized"),
            NEAR,
        )
        for domain in DOMAINS
    ),
    Claim(
        "Anonymized pretraining is more robust to new headers",
        Side(Run("ssl", "descjargon_anonymized"), "descjargon_anonymized"),
        Side(Run("ssl", "descjargon"), "descjargon_anonymized"),
    ),
    Claim("Anonymized pretraining helps on real questions", _tenth("nrpd"), _tenth("nrpd_no_anonymization")),
    Claim(
        "Anonymized pretraining helps on real questions, anonymized",
        _tenth("nrpd", test_set="anonymized"),
        _tenth("nrpd_no_anonymization", test_set="anonymized"),
    ),
    Claim(
        "On anonymized FinQA, SIPP is close to the full baseline",
        Side(Run("nrpd", "finqa", "SIPP"), "finqa_anonymized"),
        _ANONYMIZED,
        NEAR,
    ),
    Claim(
        "On anonymized FinQA, 5% beats the full baseline",
        Side(Run("nrpd", "finqa", "5%"), "finqa_anonymized"),
        _ANONYMIZED,
    ),
    Claim("The baseline does better with the jargon spelt out", _SPELT_OUT, _JARGON, is_ours=True),
    Claim("NRPD beats the baseline on unseen jargon", _NRPD_ON_JARGON, _JARGON, is_ours=True),
)


def verdict(higher: pd.Series, lower: pd.Series) -> str:
    """Return a verdict on the direction of a gap alone, for a comparison of our own."""
    if p_value(higher, lower) >= SIGNIFICANCE:
        return "undecided at this size"
    return "holds" if higher.mean() > lower.mean() else "does not hold"


def size_verdict(low: float, high: float, paper_gap: float | None = None, within: float | None = None) -> str:
    """Return a verdict on a claim, from the interval of our gap. docs/results.md states the rule."""
    agrees = "holds" if paper_gap is None else "reproduced"
    if within is not None:
        if -within <= low and high <= within:
            return agrees
        return "larger" if low > within or high < -within else "undecided"
    if low <= 0:
        return "reversed" if high < 0 else "undecided"
    if paper_gap is not None and high < paper_gap:
        return "smaller"
    if paper_gap is not None and low > paper_gap:
        return "larger"
    return agrees


def _line(report: Report, claim: Claim) -> dict[str, Any]:
    """Return a claim's line of `claims_frame`."""
    sides = (claim.higher, claim.lower)
    line: dict[str, Any] = {"verdict": "not run", "ours": "missing", "kind": claim.kind}
    if claim.paper_scores:
        first, second = claim.paper_scores
        line |= {"paper_gap": round(first - second, 2), "paper": f"{first:.1f} vs {second:.1f}"}
    higher, lower = (report.per_seed(run, test_set) for run, test_set in sides)
    if higher.empty or lower.empty:
        return line
    found = gap(higher, lower, same_models=claim.higher.run == claim.lower.run)
    low, high = round(found.low, 2), round(found.high, 2)  # So that the verdict follows from the figures as written.
    return line | {
        "our_gap": round(found.points, 2),
        "low": low,
        "high": high,
        "verdict": size_verdict(low, high, line.get("paper_gap"), claim.within),
        "ours": " vs ".join(f"{100 * side.mean().mean():.1f}" for side in (higher, lower)),
        "p": p_text(found.p),
        "seeds": f"{higher.shape[1]} vs {lower.shape[1]}",
        "questions": "paired" if found.paired else "unpaired",
    }


def claims_frame(report: Report, claims: Sequence[Claim] | None = None) -> pd.DataFrame:
    """Return each claim's gap in the paper and here, our 95% interval and the verdict.

    By default the claims are those of `CLAIMS` for which the study's edition has the runs and the test sets.
    """
    if claims is None:
        known = {(replace(row.run, seed=0), row.test_set) for row in report.rows}
        claims = [claim for claim in CLAIMS if {claim.higher, claim.lower} <= known]
    frame = pd.DataFrame([_line(report, claim) for claim in claims], [claim.text for claim in claims])
    texts = ["verdict", "paper", "ours", "p", "seeds", "questions", "kind"]
    frame = frame.reindex(columns=[*GAP_COLUMNS, *texts]).astype(dict.fromkeys(texts, object))
    return frame.fillna(dict.fromkeys(texts, "")).rename_axis("claim")


def shown_claims(report: Report) -> pd.DataFrame:
    """Return `claims_frame`, with neither the paper's gap nor a verdict where ours is measured on invented data."""
    frame = claims_frame(report)
    invented = [c.text for c in CLAIMS if report.is_invented(c.higher.test_set) or report.is_invented(c.lower.test_set)]
    hidden = frame.index.isin(invented)
    frame.loc[hidden, ["paper_gap", "paper"]] = float("nan"), ""
    frame.loc[hidden & frame.our_gap.notna(), "verdict"] = "invented data"
    return frame


def gap_text(line: Any) -> str:
    """Return the gap in a line of `claims_frame` with its interval, or nothing if it was not measured."""
    return "" if pd.isna(line.our_gap) else f"{line.our_gap:.1f} ({line.low:.1f} to {line.high:.1f})"


def claims_of_kind(report: Report, kind: str) -> pd.DataFrame:
    """Return the `shown_claims` of one of `KINDS`, as a reader wants them: each gap beside its interval."""
    claims = shown_claims(report).query("kind == @kind")
    gaps = list(map(gap_text, claims.itertuples()))
    frame = pd.DataFrame({"ours": claims.ours, "our gap": gaps}, index=claims.index)
    if claims.paper_gap.notna().any():
        frame["the paper's gap"] = claims.paper_gap.map("{:.1f}".format, na_action="ignore").fillna("")
    return frame.assign(verdict=claims.verdict, seeds=claims.seeds)
