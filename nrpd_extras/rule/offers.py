"""Writing calculations as descriptions that a person can check and give back."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.described.answer import calculation_of
from nrpd_extras.rule.described.reading import read_described
from nrpd_extras.rule.selection import Selector
from nrpd_utils.core.errors import NrpdError
from nrpd_utils.tables.facts import Fact, Facts

MOST_OFFERS = 3
MOST_TRIES = 12
MOST_CELLS = 6  # In a sum or an average that is written cell by cell.


def offers_for(calculations: Iterable[Calculation], facts: Facts) -> list[str]:
    """Return the first few calculations that differ in value, each as a description with that value."""
    offers: dict[float, str] = {}
    for calculation in islice(calculations, MOST_TRIES):
        with suppress(NrpdError):
            description = _shortened(calculation, facts).written(partial(pinned_name, facts), most=MOST_CELLS)
            result = calculation_of(read_described("", description, Selector(facts)))
            if result.value and math.isclose(result.value, calculation.value):
                offers.setdefault(result.value, f"`{description}` = {calculation.unit.show(result.value)}")
        if len(offers) == MOST_OFFERS:
            break
    return list(offers.values())


def _shortened(part: Calculation, facts: Facts) -> Calculation:
    """Return a calculation with each long aggregate over one name, as in `sum(sales[South][2024])`."""
    cells = list(part.facts())
    if len(part.parts) <= MOST_CELLS or len(cells) != len(part.parts):
        return replace(part, parts=tuple(_shortened(each, facts) for each in part.parts))
    shared = [labels[0] for labels in zip(*(cell.labels for cell in cells), strict=True) if len(set(labels)) == 1]
    periods = {cell.period for cell in cells if cell.period}
    names = [label for label in reversed(shared) if label]
    if periods and periods != set(facts.periods):
        first, last = min(periods), max(periods)
        names.append(str(first) if first == last else f"{first} to {last}")
    name, *pins = names or [""]
    return Calculation("", number=f"{part.op}({_with_pins(name, pins)})")


def pinned_name(facts: Facts, fact: Fact) -> str:
    """Return the name by which a description picks this cell and no other: `rent[2023]`."""
    table = facts.table
    row, column = fact.place
    key_columns = [other for other in range(1, len(table.rows[0])) if other not in facts.columns]
    is_shared = sum(other[0] == table.rows[row][0] for other in table.rows) > 1
    pins = [table.rows[row][key] for key in key_columns if is_shared]
    return _with_pins(table.name(row), [*pins, table.rows[0][column]])


def _with_pins(name: str, pins: list[str]) -> str:
    quoted = name if name.replace(" ", "").isalnum() else f'"{name}"'
    return quoted + "".join(f"[{pin}]" for pin in pins if pin)
