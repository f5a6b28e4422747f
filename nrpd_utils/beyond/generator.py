"""The paper's program generator, shown the rows that a description names."""

import math
from dataclasses import replace

import torch

from nrpd_utils.beyond.names import best
from nrpd_utils.beyond.parser import parse_description
from nrpd_utils.core.errors import DescriptionError
from nrpd_utils.core.example import Example
from nrpd_utils.core.program import Program
from nrpd_utils.model.encoding import training_batch
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.hardware import Hardware
from nrpd_utils.model.prediction import predict

MOST_NAMESAKES = 3


def whole_table(example: Example) -> Example:
    return replace(example, rows=tuple(range(1, len(example.table.rows))))


def named_rows(example: Example) -> Example:
    """With the rows that its description's text names. If it names none, the retrieved rows stay."""
    try:
        sketch = parse_description(example.description, example.table)
    except DescriptionError:
        return example
    rows = {row for slot in sketch.slots for row in best(slot.rows)[:MOST_NAMESAKES]}
    return replace(example, rows=tuple(sorted(rows))) if rows and not sketch.axes.is_flipped else example


@torch.no_grad()
def written(model: ProgramGenerator, example: Example, hardware: Hardware) -> tuple[Program, float]:
    """The generator's program, and the probability that it gives it."""
    (program,) = predict(model, [example], hardware)
    batch = training_batch(model.encode([replace(example, program=program)]), model.pad_id)
    return program, math.exp(-model(batch.to(hardware.device)).item())
