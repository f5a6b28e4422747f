"""Making a solver ready for a study's tests, and timing its answers."""

import time
from collections.abc import Callable
from statistics import median
from typing import Any, NamedTuple

from nrpd_extras.generator import whole_table
from nrpd_extras.interface import Solver, best_answer
from nrpd_utils.core.example import Example
from nrpd_utils.core.program import Program
from nrpd_utils.core.progress import progress
from nrpd_utils.model.hardware import choose_hardware
from nrpd_utils.paper.context import within_reach
from nrpd_utils.study import Run, Study, Trained
from nrpd_utils.study.outcomes import Outcome, judged
from nrpd_utils.study.training import dev_examples


class _Answer(NamedTuple):
    program: Program
    confidence: float
    seconds: float


class _Examiner:
    """Puts each question to a solver once, with no sight of its label or its id."""

    def __init__(self, solver: Solver, run: Run) -> None:
        self.solver = solver
        self.run = run
        self.answers: dict[Example, _Answer] = {}

    def answer(self, example: Example) -> _Answer:
        """Return the solver's best guess for an example."""
        description = example.description if self.run.descriptions else ""
        given = Example(id="", question=example.question, table=example.table, description=description)
        if given not in self.answers:
            asked = time.perf_counter()
            program, confidence = best_answer(self.solver, given, self.run.descriptions)
            self.answers[given] = _Answer(program, confidence, seconds=time.perf_counter() - asked)
        return self.answers[given]

    def test(self, name: str, examples: list[Example]) -> Outcome:
        """Return the outcome of a test set, with the solver's confidence in each answer."""
        answers = [self.answer(example) for example in progress(examples, f"{self.run.name} on {name}", leave=False)]
        reachable = [within_reach(whole_table(example)) for example in examples]
        outcome = judged(examples, [answer.program for answer in answers], reachable)
        return outcome | {"confidence": [round(answer.confidence, 3) for answer in answers]}

    def timings(self) -> dict[str, Any]:
        """Return the median and the 95th percentile of the time that an answer took, for the run's record."""
        seconds = sorted(answer.seconds for answer in self.answers.values())
        slow = seconds[len(seconds) * 95 // 100]
        return {"answer_ms": {"median": round(1000 * median(seconds), 1), "p95": round(1000 * slow, 1)}}


def trained_solver(
    study: Study, run: Run, train: Callable[[list[Example]], Solver], *, labels: int, device: str = "cpu"
) -> Trained:
    """Return the solver that `train` makes, given the dev examples, ready to be tested. It used this many `labels`."""
    started = time.perf_counter()
    dev = dev_examples(study, run)
    hardware = choose_hardware(device, "fp32", study.settings.threads)
    examiner = _Examiner(train(dev), run)
    training_seconds = time.perf_counter() - started
    right = [example for example in dev if example.gold.equivalent(examiner.answer(example).program)]
    facts = {
        "hardware": hardware.describe(),
        "train_examples": labels,
        "dev": {"n": len(dev), "program_accuracy": 100 * len(right) / len(dev)},
        "training_seconds": round(training_seconds, 1),
    }
    return Trained(test=examiner.test, facts=facts, facts_after_tests=examiner.timings)
