"""Descriptions for a question that has none: from the glossary, or from a proposer."""

import re

from nrpd_utils.core.errors import DescriptionError
from nrpd_utils.core.table import Table
from nrpd_utils.solvers.guided.frozen.parser import parse_description
from nrpd_utils.solvers.guided.frozen.sketch import Sketch
from nrpd_utils.solvers.guided.frozen.terms import define, find_term
from nrpd_utils.solvers.interface import Proposer


def proposed_sketches(question: str, table: Table, proposer: Proposer) -> list[tuple[Sketch, float]]:
    """The proposals that parse, and that name only what the table has."""
    sketches = []
    for description, chance in proposer(question, table).items():
        try:
            sketch = parse_description(description, table)
        except DescriptionError:
            continue
        if all(slot.rows for slot in sketch.slots):
            sketches.append((sketch, chance))
    return sketches


def defined_sketches(question: str, table: Table) -> list[tuple[Sketch, float]]:
    """A known term's definition, unless the question asks for something to be done with the term."""
    if not (term := find_term(question, table, {})) or re.search(
        r"chang|increas|decreas|differ|growth|average", question[: term[1]]
    ):
        return []
    try:
        return [(define(term[0], table, {}), 1.0)]
    except DescriptionError:
        return []
