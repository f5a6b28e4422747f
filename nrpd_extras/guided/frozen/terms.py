"""Finding a term of the built-in glossary in a question, and parsing its definition."""

import re
from typing import NamedTuple

from nrpd_extras.guided.frozen.axes import axes_of
from nrpd_extras.guided.frozen.names import BUT_FOR_FILLERS
from nrpd_extras.guided.frozen.parser import parse_description
from nrpd_extras.guided.frozen.sketch import Sketch
from nrpd_extras.guided.frozen.words import words
from nrpd_utils.core.errors import DescriptionError
from nrpd_utils.core.table import Table
from nrpd_utils.paper.generation.glossary import GLOSSARY

WHOLE_NAME = 0.8  # The user did not choose a built-in definition's names, so `revenue` must not become `other revenue`.
_FURTHER_CALCULATION = re.compile(r"chang|increas|decreas|differ|growth|average")


class _Term(NamedTuple):
    """A term of the glossary, and the characters of a question that say it."""

    name: str
    start: int
    stop: int


def _longest_term(question: str) -> _Term | None:
    asked = words(question)
    asked_stems = [word.stem for word in asked]
    found = []
    for name in GLOSSARY:
        wanted = [word.stem for word in words(name)]
        for at in range(len(asked)):
            stop = at + len(wanted)
            if asked_stems[at:stop] == wanted:
                found.append(_Term(name, start=asked[at].start, stop=asked[stop - 1].stop))
    return max(found, key=lambda term: term.stop - term.start, default=None)


def _is_header(term: str, question: str, table: Table) -> bool:
    """Return whether the table has a header of a term's name, or a longer one like it that the question says."""
    asked = {word.stem for word in words(question)}
    axes = axes_of(table)
    for axis in (axes.rows, axes.columns):
        for place, fit in axis.find(term).items():
            header = words(axis.headers[place])
            is_asked = {word.stem for word in header} <= asked
            is_longer = len(header) > len(words(term))
            if fit >= BUT_FOR_FILLERS or (is_asked and is_longer):
                return True
    return False


def defined_sketches(question: str, table: Table) -> list[tuple[Sketch, float]]:
    """Return the definition of the longest known term in a question, with a chance of 1, or else an empty list.

    The list is empty if the term is a header, if the question asks for something to be done with the term, or if the
    table lacks a row of the definition.
    """
    term = _longest_term(question)
    if term is None or _is_header(term.name, question, table):
        return []
    if _FURTHER_CALCULATION.search(question[: term.start]):
        return []
    try:
        sketch = parse_description(GLOSSARY[term.name], table)
    except DescriptionError:
        return []
    lacks_row = any(max(slot.rows.values(), default=0) < WHOLE_NAME for slot in sketch.slots)
    if lacks_row or sketch.doubts:
        return []
    return [(sketch, 1.0)]
