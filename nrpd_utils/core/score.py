"""Execution accuracy and program accuracy."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from nrpd_utils.core.errors import DataError, ProgramError
from nrpd_utils.core.example import Example
from nrpd_utils.core.files import read_json, write_json
from nrpd_utils.core.program import Answer, Program

Prediction = Program | Sequence[str] | str | None


class Verdict(NamedTuple):
    execution_correct: bool
    program_correct: bool


@dataclass(frozen=True)
class Score:
    """Accuracies are in percent of `n`, the number of gold examples: a missing prediction is a wrong one."""

    n: int
    missing: int
    execution_correct: int
    program_correct: int
    execution_accuracy: float
    program_accuracy: float

    def to_dict(self) -> dict[str, float]:
        return asdict(self)


def rounded(answer: Answer) -> Answer:
    """An answer as FinQA stores it."""
    return answer if isinstance(answer, str) else round(answer, 5)


def _reads_bracketed_row(program: Program) -> bool:
    return any("(" in header or ")" in header for header in program.row_headers)


def judge(prediction: Prediction, example: Example) -> Verdict:
    """Judge a program, its text or its tokens. One that does not parse is wrong on both measures."""
    try:
        if isinstance(prediction, str):
            prediction = Program.parse(prediction)
        elif not isinstance(prediction, Program):
            prediction = Program.from_tokens(prediction if isinstance(prediction, list | tuple) else ())
    except ProgramError:
        return Verdict(False, False)
    try:
        executes = rounded(prediction.execute(example.table)) == example.answer
    except ProgramError:
        executes = False
    # FinQA's scorer cannot run a table step whose row header has a bracket, and calls it wrong. So do we, to keep
    # scores comparable, unless the gold program has such a step too: that scorer cannot score those examples at all.
    if _reads_bracketed_row(prediction) and not _reads_bracketed_row(example.gold):
        executes = False
    return Verdict(executes, example.gold.equivalent(prediction))


def score(predictions: Mapping[str, Prediction], examples: Sequence[Example]) -> Score:
    """Score predictions, keyed by example id, against every example."""
    if not examples:
        raise DataError("There are no gold examples to score against.")
    if unlabelled := sum(e.program is None or e.answer is None for e in examples):
        raise DataError(
            f"{unlabelled} of the {len(examples)} gold records have no labels (qa.program and qa.exe_ans), "
            "so they cannot be scored. Use a labelled file."
        )
    if strangers := sorted(predictions.keys() - {e.id for e in examples}):
        raise DataError(
            f"{len(strangers)} predictions, such as {strangers[0]!r}, have no gold record. Is this the right split?"
        )
    verdicts = [judge(predictions.get(e.id), e) for e in examples]
    n, (executions, programs) = len(examples), map(sum, zip(*verdicts, strict=True))
    return Score(n, n - len(predictions), executions, programs, 100 * executions / n, 100 * programs / n)


def write_predictions(path: Path, programs: Mapping[str, Program]) -> None:
    """Write a file in the official format, which FinQA's leaderboard takes."""
    write_json(path, [{"id": key, "predicted": program.tokens()} for key, program in programs.items()])


def read_predictions(path: Path) -> dict[str, Prediction]:
    """Read a file in the official format, gzipped or not."""
    records = read_json(path)
    layout = 'A predictions file looks like [{"id": "...", "predicted": ["add(", "3", "4", ")", "EOF"]}].'
    if not isinstance(records, list):
        raise DataError(f"{path} does not hold a list. {layout}")
    predictions: dict[str, Prediction] = {}
    for position, record in enumerate(records):
        if not isinstance(record, dict) or not {"id", "predicted"} <= record.keys():
            raise DataError(f"Record {position} of {path} lacks an id or a prediction. {layout}")
        if str(record["id"]) in predictions:
            raise DataError(f"{path} has two predictions for {record['id']!r}. Keep one.")
        predictions[str(record["id"])] = record["predicted"]
    return predictions
