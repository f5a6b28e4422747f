"""Count a proposer's right, wrong and refused answers, with no description given.

    NRPD_DATA=data python tools/score_proposer.py [SET ...] --proposer URL --proposer-model NAME [--proposer-cache FILE]

The sets are `analyst`, `reports` and `ask` in tests/cases, and the held-out questions of `tatqa` and `hitab` that
score_rule.py reports on. The prompt was developed on `ask` and on the tables that the rule was developed on.
With a cache and no URL, only the cache is read. `--save` puts the counts in figures/reference/proposers.json.
"""

import json
import math
import os
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

import score_rule
import typer

import nrpd_utils as nrpd
from nrpd_extras.additions import CODE
from nrpd_extras.proposers.chat import ProposerError
from nrpd_extras.proposers.prompt import INSTRUCTIONS
from nrpd_utils.core.files import digest, read_json, write_json
from nrpd_utils.study.provenance import code_version

ROOT = Path(__file__).resolve().parents[1]
RECORD = ROOT / "figures" / "reference" / "proposers.json"
REPORTED = ("analyst", "reports", "tatqa", "hitab")
OUTCOMES = (*score_rule.OUTCOMES, "rightly refused")
SAMPLE = 120


class Case(NamedTuple):
    table: nrpd.Table | Path
    question: str
    expected: float | None  # None where only a refusal is right.
    tolerance: float
    scales: tuple[float, ...]  # A value is right if one of these turns it into the expected one.


def _written_cases(folder: Path) -> Iterator[Case]:
    for line in (folder / "questions.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        scales = (1, 0.01) if case["percent"] else (1,)
        yield Case(folder / "tables" / case["table"], case["question"], case["expected"], 1e-9, scales)


def _published_cases(name: str) -> Iterator[Case]:
    """Yield a fixed sample of a data set's held-out questions. HiTab's title stands above its table, as in a file."""
    read = score_rule.tatqa if name == "tatqa" else score_rule.hitab
    held_out = list(read(Path(os.environ.get("NRPD_DATA", "data")), False))
    for case in random.Random(0).sample(held_out, min(SAMPLE, len(held_out))):
        table = case.table
        if name == "hitab":
            table = nrpd.Table.from_rows([table.notes, *table.rows])
        yield Case(table, case.question, case.expected, case.tolerance, (1, 100))


def cases(name: str) -> list[Case]:
    if name in ("tatqa", "hitab"):
        return list(_published_cases(name))
    return list(_written_cases(ROOT / "tests" / "cases" / name))


def _agrees(value: float, case: Case) -> bool:
    if case.expected is None:
        return False
    scaled = (value * scale for scale in case.scales)
    return any(math.isclose(each, case.expected, rel_tol=1e-4, abs_tol=case.tolerance) for each in scaled)


def verdict(reasoner: nrpd.Reasoner, case: Case) -> tuple[str, object]:
    """Return the outcome of a case, and the formula or the refusal. A proposer that fails stops the scoring."""
    try:
        answer = reasoner.ask(case.table, case.question)
    except ProposerError:
        raise
    except nrpd.NrpdError as error:
        return ("rightly refused" if case.expected is None else "refused"), error
    value = math.nan if isinstance(answer.value, str) else answer.value
    got = f"{answer.value} {answer.formula}"
    if _agrees(value, case):
        return "right", got
    return ("wrong in sign" if _agrees(-value, case) else "wrong otherwise"), got


def main(
    names: Annotated[list[str] | None, typer.Argument()] = None,
    proposer: str | None = None,
    proposer_model: str | None = None,
    proposer_cache: Path | None = None,
    note: Annotated[str, typer.Option(help="How the replies were had, for the record.")] = "",
    show: bool = False,
    save: bool = False,
) -> None:
    if not proposer and not proposer_cache:
        raise typer.BadParameter("Give --proposer or --proposer-cache.")
    reasoner = nrpd.Reasoner.load(proposer=proposer, proposer_model=proposer_model, proposer_cache=proposer_cache)
    for name in names or REPORTED:
        counts = Counter[str]()
        for case in cases(name):
            outcome, got = verdict(reasoner, case)
            counts[outcome] += 1
            if show and not outcome.startswith("right"):
                print(f"{outcome}: {case.question} {case.expected}, got {got}")
        print(f"{name}, of {counts.total()}: {', '.join(f'{outcome} {counts[outcome]}' for outcome in OUTCOMES)}")
        if save:
            line = {
                "model": proposer_model or proposer,
                "set": name,
                "counts": {outcome: counts[outcome] for outcome in OUTCOMES},
                "note": note,
                "instructions": digest(INSTRUCTIONS),
                "commit": code_version(CODE)["commit"],
            }
            write_json(RECORD, (read_json(RECORD) if RECORD.exists() else {}) | {f"{line['model']} {name}": line})


if __name__ == "__main__":
    typer.run(main)
