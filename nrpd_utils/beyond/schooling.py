"""Making a `guided` model: pretrain on generated examples, train on labelled ones, calibrate on dev."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

import torch

from nrpd_utils.beyond.calibration import Calibration
from nrpd_utils.beyond.guided import Completion, Guided
from nrpd_utils.beyond.lessons import Lesson, common_shapes, lessons, sizes_of, teach
from nrpd_utils.beyond.parser import parse_description
from nrpd_utils.beyond.picker import Picker
from nrpd_utils.beyond.proposing import Proposer
from nrpd_utils.beyond.vectors import WordVectors
from nrpd_utils.core.errors import DescriptionError, TrainingError
from nrpd_utils.core.example import Example
from nrpd_utils.core.formulas import Formula

PRETRAINING_RATE, FURTHER_RATE = 3e-3, 1.5e-3
Method = Callable[[Example], list[Completion]]


@dataclass(frozen=True)
class Schooling:
    """Pretraining is shared. Each of the `pickers` then trains from it with a seed of its own."""

    pickers: int = 3
    pretrain_epochs: int = 2
    epochs: int = 8
    rehearsal: float = 0.5  # Generated examples for each labelled one, in further training.
    seed: int = 0


@dataclass(frozen=True)
class Course:
    """A pretrained picker, and the lessons that a team goes on to learn from it."""

    start: Picker
    practice: list[Lesson]
    taught: list[Lesson]

    def team(self, how: Schooling) -> list[Picker]:
        """The last generated examples stay in the mix, so that it keeps kinds of table that the labelled ones lack."""
        mixed = [*self.taught, *self.practice[::-1][: round(how.rehearsal * len(self.taught))]]
        team = [deepcopy(self.start) for _ in range(how.pickers)]
        for number, picker in enumerate(team):
            teach(picker, mixed, how.epochs, FURTHER_RATE, 1000 * how.seed + number)
        return team


def pretrained(
    vectors: WordVectors,
    generated: Sequence[Example],
    labelled: Sequence[Example],
    how: Schooling,
    shapes: Sequence[Formula] | None = None,
) -> Course:
    """With `shapes` to choose among, it is a proposer's course."""
    practice, taught = lessons(generated, vectors, shapes), lessons(labelled, vectors, shapes)
    if not taught:
        raise TrainingError("No training example has a description that parses and operands that are cells.")
    torch.manual_seed(how.seed)
    picker = Picker(sizes_of(taught[0], len(shapes or ())))
    teach(picker, practice, how.pretrain_epochs, PRETRAINING_RATE, how.seed)
    return Course(picker, practice, taught)


def with_description(model: Guided) -> Method:
    """Of an example it reads the question, the table and the description's text."""

    def method(example: Example) -> list[Completion]:
        try:
            return model.complete(example.question, parse_description(example.description, example.table))
        except DescriptionError:
            return []

    return method


def without_description(model: Guided, proposer: Proposer | None = None) -> Method:
    return lambda example: model.self_described(example.question, example.table, proposer)


def calibrated(method: Method, dev: Sequence[Example]) -> Calibration:
    answers = [(found[0], example) for example in dev if (found := method(example))]
    return Calibration.fit(
        [best.probability for best, _ in answers], [e.gold.equivalent(best.program) for best, e in answers]
    )


def train_guided(
    vectors: WordVectors,
    generated: Sequence[Example],
    labelled: Sequence[Example],
    dev: Sequence[Example],
    how: Schooling,
) -> Guided:
    model = Guided(vectors, pretrained(vectors, generated, labelled, how).team(how))
    return replace(model, calibration=calibrated(with_description(model), dev))


def add_proposers(
    model: Guided, generated: Sequence[Example], labelled: Sequence[Example], dev: Sequence[Example], how: Schooling
) -> Guided:
    """The same model, able to do without a description."""
    shapes = common_shapes(labelled, generated)
    course = pretrained(model.vectors, generated, labelled, how, shapes)
    model = replace(model, proposers=course.team(replace(how, rehearsal=0.1)), shapes=shapes)
    return replace(model, proposal_calibration=calibrated(without_description(model), dev))
