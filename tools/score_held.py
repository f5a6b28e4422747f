"""Score the shipped `whole_page` on FinQA's described table-only questions, held to the description and not.

    NRPD_DATA=data python tools/score_held.py dev|test [--save]

`--save` puts the figures in figures/reference/held.json. A description is made from the gold program. Where the model
cannot be held to it, or then has no program that runs, the question counts as wrong.
"""

import os
from collections.abc import Sequence
from pathlib import Path

import typer

import nrpd_utils as nrpd
from nrpd_extras.additions import CODE
from nrpd_extras.fallback.outline import outline_of
from nrpd_extras.fallback.whole_page import held_readings
from nrpd_extras.interface import NO_ANSWER
from nrpd_extras.whole_page.model import best
from nrpd_utils.core.errors import DescriptionError
from nrpd_utils.core.files import read_json, write_json
from nrpd_utils.core.score import judge
from nrpd_utils.model.hardware import choose_hardware
from nrpd_utils.model.storing import model_folder
from nrpd_utils.paper.descriptions import table_only
from nrpd_utils.study.provenance import code_version

RECORD = Path(__file__).resolve().parents[1] / "figures" / "reference" / "held.json"


def held_program(model: nrpd.WholePage, example: nrpd.Example) -> nrpd.Program:
    try:
        return best(held_readings(model, example, outline_of(example.description, example.table))).program
    except DescriptionError:
        return NO_ANSWER[0]


def scores(programs: Sequence[nrpd.Program], examples: Sequence[nrpd.Example]) -> dict[str, float]:
    verdicts = list(map(judge, programs, examples))
    return {
        "program_accuracy": round(100 * sum(verdict.program_correct for verdict in verdicts) / len(verdicts), 2),
        "execution_accuracy": round(100 * sum(verdict.execution_correct for verdict in verdicts) / len(verdicts), 2),
        "unanswered": programs.count(NO_ANSWER[0]),
    }


def main(split: str, save: bool = False) -> None:
    model = nrpd.WholePage.from_pretrained("whole_page")
    examples = table_only(Path(os.environ.get("NRPD_DATA", "data")) / "finqa" / f"{split}.json", "lexical", False)
    line = {
        "n": len(examples),
        "unheld": scores(nrpd.predict(model, examples, choose_hardware(precision="fp32")), examples),
        "held": scores([held_program(model, example) for example in examples], examples),
        "weights": read_json(model_folder("whole_page") / "config.json")["weights_digest"],
        "commit": code_version(CODE)["commit"],
    }
    print(line)
    if save:
        write_json(RECORD, (read_json(RECORD) if RECORD.exists() else {}) | {split: line})


if __name__ == "__main__":
    typer.run(main)
