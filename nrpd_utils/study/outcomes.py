"""A run's test sets, and the verdicts on its programs for each."""

from collections.abc import Sequence
from typing import Any

from nrpd_utils.core.diagnosis import cause
from nrpd_utils.core.example import Example
from nrpd_utils.core.program import Program
from nrpd_utils.core.score import judge
from nrpd_utils.study.runs import Run
from nrpd_utils.study.sets import is_labelled
from nrpd_utils.study.study import Study

Outcome = dict[str, list[Any]]  # Each measure, with a value for each example.
SUMMARIES = {
    "ceiling": "within_reach",
    "program_accuracy": "program_correct",
    "execution_accuracy": "execution_correct",
}


def test_limit(study: Study, name: str) -> int | None:
    """Return how many of a test set's examples are used, or None for all. A labelled set is always whole."""
    return None if is_labelled(name) else study.settings.test_examples


def test_sets(study: Study, run: Run) -> dict[str, list[Example]]:
    """Return the examples that a run is tested on, by the name of their set."""
    _, _, *tests = study.data_used(run)
    return {name: study.data.load(name, split, test_limit(study, name)) for name, split in tests}


def judged(examples: Sequence[Example], programs: Sequence[Program], reachable: Sequence[bool]) -> Outcome:
    """Return the outcome of a program for each example. `reachable` says whether its operands were there to choose."""
    verdicts = list(map(judge, programs, examples))
    return {
        "ids": [example.id for example in examples],
        "program_correct": [int(verdict.program_correct) for verdict in verdicts],
        "execution_correct": [int(verdict.execution_correct) for verdict in verdicts],
        "within_reach": list(map(int, reachable)),
        "steps": [len(example.gold.steps) for example in examples],
        "causes": list(map(cause, programs, examples, reachable)),
        "programs": list(map(str, programs)),
    }


def summarized(outcome: Outcome) -> dict[str, float]:
    """Return the number of examples, and the ceiling and the accuracies in percent."""
    count = len(outcome["ids"])
    return {"n": count} | {key: 100 * sum(outcome[measure]) / count for key, measure in SUMMARIES.items()}
