"""Count the right, wrong and refused answers of `nrpd ask` on TAT-QA's and HiTab's arithmetic questions.

    NRPD_DATA=data python tools/score_rule.py tatqa|hitab development|report [--model NAME] [--show] [--save]

The rule was developed on TAT-QA's first 70 dev tables and on every other dev table of HiTab. The rest are for reports.
`--save` puts the counts in figures/reference/asking.json, from which `make docs` fills the manual.
A description is made from the gold program as the paper makes it, so it names rows and no columns.
"""

import json
import math
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import typer

import nrpd_utils as nrpd
from nrpd_extras.additions import CODE
from nrpd_utils.core.files import read_json, write_json
from nrpd_utils.data.finqa import in_finqa_style
from nrpd_utils.data.hitab import arithmetic_questions
from nrpd_utils.data.tatqa import to_program
from nrpd_utils.study.provenance import code_version

RECORD = Path(__file__).resolve().parents[1] / "figures" / "reference" / "asking.json"
OUTCOMES = ("right", "wrong in sign", "wrong otherwise", "refused")


class Case(NamedTuple):
    table: nrpd.Table
    question: str
    description: str | None
    expected: float
    tolerance: float


def tatqa(data: Path, is_development: bool) -> Iterator[Case]:
    """Yield every arithmetic question about a table alone. One whose derivation is no program has no description."""
    records = json.loads((data / "tatqa" / "tatqa_dataset_dev.json").read_bytes())
    for record in records[:70] if is_development else records[70:]:
        table = nrpd.Table.from_rows(record["table"]["table"]).tidied()
        for asked in record["questions"]:
            if (asked["answer_type"], asked["answer_from"]) == ("arithmetic", "table"):
                description, styled = None, in_finqa_style(table)
                with suppress(nrpd.NrpdError):
                    description = nrpd.describe(to_program(asked["derivation"], styled), styled, asked["question"])
                yield Case(table, asked["question"], description, float(asked["answer"]), 0.0051)


def hitab(data: Path, is_development: bool) -> Iterator[Case]:
    """Yield every question whose one answer is arithmetic over cells."""
    for sample, table, formula in arithmetic_questions(data / "hitab", is_development):
        parts = re.split(r"\{(\d+),\d+\}", re.sub(r"[-+*/]", r" \g<0> ", formula))
        description = "".join(table.name(int(part)) if at % 2 else part for at, part in enumerate(parts))
        yield Case(table, sample["question"], description, sample["answer"][0], 1e-5)


def verdict(reasoner: nrpd.Reasoner, case: Case, description: str | None) -> tuple[str, object]:
    """Return the outcome of a case, and the answer or refusal. A share counts as right in percent too."""
    try:
        answer = reasoner.ask(case.table, case.question, description)
    except nrpd.NrpdError as error:
        return "refused", error
    values = [] if isinstance(answer.value, str) else [answer.value, 100 * answer.value]
    signs = (
        s
        for s in (1, -1)
        if any(math.isclose(s * x, case.expected, rel_tol=1e-4, abs_tol=case.tolerance) for x in values)
    )
    return {1: "right", -1: "wrong in sign", 0: "wrong otherwise"}[next(signs, 0)], f"{answer.value} = {answer.working}"


def main(name: str, part: str, model: str | None = None, show: bool = False, save: bool = False) -> None:
    reasoner = nrpd.Reasoner.load(model)
    cases = list({"tatqa": tatqa, "hitab": hitab}[name](Path(os.environ.get("NRPD_DATA", "data")), part != "report"))
    for is_described in (True, False):
        counts = Counter[str]()
        for case in (case for case in cases if case.description or not is_described):
            description = case.description if is_described else None
            outcome, got = verdict(reasoner, case, description)
            counts[outcome] += 1
            if show and outcome != "right":
                print(f"{outcome}: {case.question} [{description}] {case.expected}, got {got}")
        shares = (f"{outcome} {100 * counts[outcome] / counts.total():.1f}%" for outcome in OUTCOMES)
        print(f"{'With' if is_described else 'Without'} a description, of {counts.total()}: {', '.join(shares)}")
        if save:
            key = " ".join((model or "rule", name, part, "described" if is_described else "undescribed"))
            line = {
                "counts": {outcome: counts[outcome] for outcome in OUTCOMES},
                "commit": code_version(CODE)["commit"],
            }
            write_json(RECORD, (read_json(RECORD) if RECORD.exists() else {}) | {key: line})


if __name__ == "__main__":
    typer.run(main)
