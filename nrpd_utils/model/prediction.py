"""Predicting programs, and judging them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from nrpd_utils.core.errors import DataError
from nrpd_utils.core.example import Example
from nrpd_utils.core.program import Program
from nrpd_utils.core.progress import progress
from nrpd_utils.core.score import Verdict, judge, rounded
from nrpd_utils.model.encoding import Encoded
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.hardware import Hardware, choose_hardware
from nrpd_utils.model.memory import prediction_batch_size


@dataclass(frozen=True)
class Evaluation:
    programs: list[Program]
    verdicts: list[Verdict]

    @property
    def program_accuracy(self) -> float:
        return 100 * sum(verdict.program_correct for verdict in self.verdicts) / len(self.verdicts)

    @property
    def execution_accuracy(self) -> float:
        return 100 * sum(verdict.execution_correct for verdict in self.verdicts) / len(self.verdicts)


def predict(
    model: ProgramGenerator,
    examples: Sequence[Example],
    hardware: Hardware | None = None,
    known: dict[Encoded, Program] | None = None,
) -> list[Program]:
    """Return a program for each example. Labels are not needed, and not read.

    Pass one `known` dictionary to several calls on the same weights, and an input that recurs is predicted once.
    """
    hardware = hardware or choose_hardware()
    if known is None:
        known = {}
    model.to(hardware.device).eval()
    encoded = model.encode(examples, labels=False)
    new = sorted((e for e in dict.fromkeys(encoded) if e not in known), key=lambda e: len(e.ids))
    size = prediction_batch_size(model, hardware)
    with progress(None, "predicting", total=len(new), unit=" examples", leave=False) as bar:
        for start in range(0, len(new), size):
            group = new[start : start + size]
            known.update(zip(group, model.write(group, hardware), strict=True))
            bar.update(len(group))
    return [known[e] for e in encoded]


def evaluate(
    model: ProgramGenerator,
    examples: Sequence[Example],
    hardware: Hardware | None = None,
    known: dict[Encoded, Program] | None = None,
) -> Evaluation:
    """Return a prediction and a verdict for each example. One whose operands the model cannot see counts as wrong."""
    if not examples:
        raise DataError("There are no examples to evaluate on.")
    if unlabelled := [example.id for example in examples if example.program is None]:
        raise DataError(f"Example {unlabelled[0]!r} has no gold program to judge by. Give it one, or call predict.")
    answered = [replace(e, answer=rounded(e.gold.execute(e.table))) if e.answer is None else e for e in examples]
    programs = predict(model, examples, hardware, known)
    return Evaluation(programs, list(map(judge, programs, answered)))
