"""Execution accuracy and program accuracy."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from nrpd_utils.core.errors import DataError, ProgramError
from nrpd_utils.core.example import Example
from nrpd_utils.core.files import read_json, write_json
from nrpd_utils.core.numbers import is_number, operand_value
from nrpd_utils.core.outputs import FileKind
from nrpd_utils.core.program import Answer, Program

Prediction = Program | Sequence[str] | str | None


class Verdict(NamedTuple):
    execution_correct: bool
    program_correct: bool


@dataclass(frozen=True)
class Score:
    """Accuracies are in percent of `n`, the number of gold examples: a missing or unparsable prediction is wrong."""

    n: int
    missing: int
    unparsable: int
    execution_correct: int
    program_correct: int
    execution_accuracy: float
    program_accuracy: float

    def to_dict(self) -> dict[str, float]:
        return asdict(self)


def rounded(answer: Answer) -> Answer:
    """Return an answer as FinQA stores it."""
    return answer if isinstance(answer, str) else round(answer, 5)


def gold_answer(given: object) -> Answer | None:
    """Return a label as FinQA stores it, whether it was given as a number or as text, or None if there is none."""
    if given is None:
        return None
    text = str(given).strip().lower()
    if text in ("yes", "no"):
        return text
    if is_number(text):
        return rounded(operand_value(text))
    if text:
        raise DataError(f"The answer {given!r} is not a number, yes or no.")
    return None


def _parsed(prediction: Prediction) -> Program | None:
    """Return the program that a text or a list of tokens spells, or None if it spells none."""
    if isinstance(prediction, Program):
        return prediction
    try:
        if isinstance(prediction, str):
            return Program.parse(prediction)
        return Program.from_tokens(prediction if isinstance(prediction, list | tuple) else ())
    except ProgramError:
        return None


def _reads_bracketed_row(program: Program) -> bool:
    return any("(" in header or ")" in header for header in program.row_headers)


def judge(prediction: Prediction, example: Example) -> Verdict:
    """Return the verdict on a program, its text or its tokens. One that does not parse is wrong on both measures."""
    if (prediction := _parsed(prediction)) is None:
        return Verdict(execution_correct=False, program_correct=False)
    try:
        executes = rounded(prediction.execute(example.table)) == gold_answer(example.answer)
    except ProgramError:
        executes = False
    # FinQA's scorer cannot run a table step whose row header has a bracket, and calls it wrong. So do we, to keep
    # scores comparable, unless the gold program has such a step too: that scorer cannot score those examples at all.
    if _reads_bracketed_row(prediction) and not _reads_bracketed_row(example.gold):
        executes = False
    return Verdict(execution_correct=executes, program_correct=example.gold.equivalent(prediction))


def score(predictions: Mapping[str, Prediction], examples: Sequence[Example]) -> Score:
    """Return the score of predictions, keyed by example id, over every example."""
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
    parsed = {key: _parsed(prediction) for key, prediction in predictions.items()}
    verdicts = [judge(parsed.get(e.id), e) for e in examples]
    n = len(examples)
    executions = sum(verdict.execution_correct for verdict in verdicts)
    programs = sum(verdict.program_correct for verdict in verdicts)
    return Score(
        n=n,
        missing=n - len(predictions),
        unparsable=sum(program is None for program in parsed.values()),
        execution_correct=executions,
        program_correct=programs,
        execution_accuracy=100 * executions / n,
        program_accuracy=100 * programs / n,
    )


def _holds_predictions(path: Path) -> bool:
    records = read_json(path)
    return isinstance(records, list) and all(isinstance(r, dict) and r.keys() == {"id", "predicted"} for r in records)


PREDICTIONS_FILE = FileKind("a predictions file", _holds_predictions)


def write_predictions(path: Path, programs: Mapping[str, Program]) -> None:
    """Write a file in the official format, which FinQA's leaderboard takes."""
    write_json(path, [{"id": key, "predicted": program.tokens()} for key, program in programs.items()])


def read_predictions(path: Path) -> dict[str, Prediction]:
    """Return the predictions of a file in the official format, gzipped or not, by example id."""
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
