"""`nrpd.predict` and `nrpd.evaluate`: those of `prediction.py`, for descriptions as people type them."""

from collections.abc import Sequence
from dataclasses import replace

from nrpd_utils.core.example import Example
from nrpd_utils.core.program import Program
from nrpd_utils.model import prediction
from nrpd_utils.model.encoding import Encoded
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.hardware import Hardware
from nrpd_utils.paper.notation import in_paper_notation


def with_paper_notation(examples: Sequence[Example]) -> list[Example]:
    """Return the examples, each description in the notation that generators are trained on."""
    return [replace(e, description=in_paper_notation(e.description, e.table)) for e in examples]


def predict(
    model: ProgramGenerator,
    examples: Sequence[Example],
    hardware: Hardware | None = None,
    known: dict[Encoded, Program] | None = None,
) -> list[Program]:
    """Return a program for each example. `(rent minus rent) / rent` is read as `[ rent - rent ] / rent`.

    Pass one `known` dictionary to several calls on the same weights, and an input that recurs is predicted once.
    """
    return prediction.predict(model, with_paper_notation(examples), hardware, known)


def evaluate(
    model: ProgramGenerator,
    examples: Sequence[Example],
    hardware: Hardware | None = None,
    known: dict[Encoded, Program] | None = None,
) -> prediction.Evaluation:
    """Return the programs that `predict` gives for labelled examples, and a verdict on each."""
    return prediction.evaluate(model, with_paper_notation(examples), hardware, known)
