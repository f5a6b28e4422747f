"""Other choices of the rows that the paper's program generator is shown."""

from dataclasses import replace

from nrpd_extras.guided.frozen.names import best
from nrpd_extras.guided.frozen.parser import parse_description
from nrpd_utils.core.errors import DescriptionError
from nrpd_utils.core.example import Example

MOST_NAMESAKES = 3


def whole_table(example: Example) -> Example:
    """Return the example with every row of its table."""
    return replace(example, rows=tuple(range(1, len(example.table.rows))))


def named_rows(example: Example) -> Example:
    """Return the example with the rows that its description names. If it names none, the retrieved rows stay."""
    try:
        sketch = parse_description(example.description, example.table)
    except DescriptionError:
        return example
    rows = {row for slot in sketch.slots for row in best(slot.rows)[:MOST_NAMESAKES]}
    if not rows or sketch.axes.is_flipped:
        return example
    return replace(example, rows=tuple(sorted(rows)))
