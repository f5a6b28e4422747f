"""Finding a term of the built-in glossary, or of a user's, in a question, and parsing its definition."""

import re

from nrpd_extras.guided.frozen.axes import axes_of
from nrpd_extras.guided.frozen.names import BUT_FOR_FILLERS, listed, words
from nrpd_extras.guided.frozen.parser import parse_description
from nrpd_extras.guided.frozen.sketch import Sketch
from nrpd_extras.interface import Glossary
from nrpd_utils.core.errors import DescriptionError
from nrpd_utils.core.table import Table
from nrpd_utils.paper.generation.glossary import GLOSSARY

WHOLE_NAME = 0.8  # The user did not choose a built-in definition's names, so `revenue` must not become `other revenue`.


def find_term(question: str, table: Table, own: Glossary) -> tuple[str, int, int] | None:
    """The longest known term in a question, and where it is. A built-in one gives way to a header of that name."""
    asked, axes, found = words(question), axes_of(table), []
    stems = [word.stem for word in asked]
    for term in (*own, *GLOSSARY):
        wanted = [word.stem for word in words(term)]
        for at in (at for at in range(len(stems)) if stems[at : at + len(wanted)] == wanted):
            found.append((term, asked[at].start, asked[at + len(wanted) - 1].stop))
    for term, start, stop in sorted(found, key=lambda match: match[1] - match[2])[:1]:
        for axis in (axes.rows, axes.columns):
            for place, fit in axis.find(term).items():
                in_question = {word.stem for word in words(axis.headers[place])} <= set(stems)
                longer = len(words(axis.headers[place])) > len(words(term))
                if (in_question and longer) or (fit >= BUT_FOR_FILLERS and term not in own):
                    return None
        return term, start, stop
    return None


def define(term: str, table: Table, own: Glossary) -> Sketch:
    """A term's definition over a table. It raises if the table lacks a row that the definition names."""
    definition = own.get(term) or GLOSSARY[term]
    sketch = parse_description(definition, table)
    checked = () if term in own else sketch.slots
    lacking = [slot.name for slot in checked if max(slot.rows.values(), default=0) < WHOLE_NAME]
    if lacking or sketch.doubts:
        cause = f"The table has no {listed(dict.fromkeys(lacking))}." if lacking else sketch.doubts[0]
        raise DescriptionError(f"{term!r} means {definition}. {cause} Give a description in the table's own names.")
    return sketch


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
