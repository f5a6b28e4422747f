"""The rule's scores when it is held to the retrieved rows, which are all that the paper's methods see."""

from dataclasses import replace

import pandas as pd

from nrpd_utils.report.results import Report
from nrpd_utils.study.domain import OWN
from nrpd_utils.study.records import Result
from nrpd_utils.study.runs import Run

RULE = Run("rule", "finqa", "0%")
RULE_ON_RETRIEVED = replace(RULE, method="rule_retrieved_rows")
RULE_NOTE = (
    "The rule sees the whole table. In its line for retrieved rows, its answers count as wrong wherever an "
    "operand is outside the rows that the paper's methods see"
)


def sees_retrieved_rows(run: Run) -> bool:
    """Return whether a run is shown the retrieved rows alone, as in the paper."""
    method = replace(run, method=run.base_method).definition
    return method.is_generator and not method.view


def retrieved(report: Report, test_set: str) -> pd.Series | None:
    """Return 1 for each example whose operands are all in the retrieved rows, or None if no run was shown them."""
    known = (report.per_example(run, test_set, "within_reach") for run in report.results if sees_retrieved_rows(run))
    return next((reach for reach in known if reach is not None), None)


def with_equal_context(report: Report) -> Report:
    """Return the report with one more run, `RULE_ON_RETRIEVED`, worked out from the rule's stored outcomes."""
    train_set = OWN if report.is_of_a_domain else RULE.train_set
    rule, limited = (replace(run, train_set=train_set, seed=report.seed) for run in (RULE, RULE_ON_RETRIEVED))
    if rule not in report.results or limited in report.results:
        return report
    outcomes = {}
    for name in report.results[rule].outcomes:
        if (reach := retrieved(report, name)) is not None:
            outcomes[name] = {"ids": list(reach.index)} | {
                measure: list(reach.mul(report.per_example(rule, name, measure)).loc[reach.index])
                for measure in ("program_correct", "execution_correct", "within_reach")
            }
    rows = [row._replace(run=limited) for row in report.rows if row.run == rule]
    result = Result({"run": vars(limited)}, outcomes)
    return replace(report, rows=[*report.rows, *rows], results=report.results | {limited: result})
