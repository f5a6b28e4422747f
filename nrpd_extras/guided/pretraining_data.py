"""Pretraining examples: generated questions over synthetic tables."""

from nrpd_extras.guided.synthetic_tables import synthetic_sheet
from nrpd_utils.core.example import Example
from nrpd_utils.paper.generation.generate import generate_over


def synthetic_examples(count: int, seed: int) -> list[Example]:
    """Return generated examples over synthetic tables. The split's name is part of the seed."""
    return generate_over(lambda _, rng: (synthetic_sheet(rng), ""), "numreason", count, seed, split="practice")
