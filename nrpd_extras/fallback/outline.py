"""An outline: a description's calculation, with a slot for each name. A model fills the slots and nothing else."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nrpd_extras.rule import calculation, description
from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.description import NOWHERE
from nrpd_extras.rule.formula import Formula as Parsed
from nrpd_extras.rule.selection import Selector
from nrpd_utils.core.errors import DescriptionError
from nrpd_utils.core.formulas import SIGNS, Formula, Node, chained, constant, is_slot, mean_of, slot_number
from nrpd_utils.core.program import CONSTANTS
from nrpd_utils.core.table import Table
from nrpd_utils.paper.notation import written_out
from nrpd_utils.tables.covering import within
from nrpd_utils.tables.facts import Fact, facts_of


class Slot(NamedTuple):
    name: str
    facts: tuple[Fact, ...]  # The cells that the name allows. There are none if it names something in the text.
    is_whole: bool  # Whether it stands under an aggregate, for a whole row.


@dataclass(frozen=True)
class Outline:
    """The formula's leaves are constants, numbers, and slots from `@0` on."""

    formula: Formula
    slots: tuple[Slot, ...]

    @property
    def has_aggregate(self) -> bool:
        return any(slot.is_whole for slot in self.slots)

    @property
    def description(self) -> str:
        """Return the calculation in the paper's notation, as a model is trained to read it."""

        def named(part: Formula) -> Formula:
            if isinstance(part, Node):
                return Node(part.op, named(part.left), named(part.right))
            return self.slots[slot_number(part)].name if is_slot(part) else str(CONSTANTS.get(part, part))

        return written_out(named(self.formula))

    def filled(self, figures: Sequence[Calculation]) -> Calculation:
        """Return the calculation as it is written, with a figure in each slot. It must have no aggregate."""

        def value(part: Formula) -> Calculation:
            if isinstance(part, Node):
                return calculation.operation(part.op, value(part.left), value(part.right))
            return figures[slot_number(part)] if is_slot(part) else calculation.number(CONSTANTS.get(part, part))

        return value(self.formula)


def outline_of(text: str, table: Table, is_in_text: Callable[[str], bool] | None = None) -> Outline:
    """Return a description's outline, as today's rule reads it, or raise a DescriptionError.

    A name that the table lacks is allowed if it `is_in_text`.
    """
    selector = Selector(facts_of(table))
    slots: list[Slot] = []

    def slot(name: Parsed, is_whole: bool) -> str:
        facts = within(selector.facts, selector.matching(name.selection), name.selection.period)
        rows = {fact.row for fact in facts}
        called = table.name(rows.pop()) if len(rows) == 1 else name.text.partition("[")[0].strip('"')
        if not facts and name.selection != NOWHERE:
            raise DescriptionError(f"The table has no figure for {name.text!r}.")
        slots.append(Slot(called, tuple(facts), is_whole))
        return f"@{len(slots) - 1}"

    def convert(part: Parsed) -> Formula:
        if part.op == "number":
            return constant(part.text)
        if part.op == "name":
            return slot(part, is_whole=False)
        if part.is_whole and part.parts[0].op != "name":
            raise DescriptionError(f"A model's programs have no {part.op} of a calculation in each line.")
        if part.is_whole:
            return Node(f"table_{part.op}", slot(part.parts[0], is_whole=True), "none")
        parts = [convert(each) for each in part.parts]
        if part.op in SIGNS:
            return Node(part.op, *parts)
        if part.op == "sum":
            return chained("add", parts)
        if part.op == "average":
            return mean_of(parts)
        raise DescriptionError(f"A model's programs have no {part.op} of cells.")

    formula = convert(description.parse(text, selector, is_in_text=is_in_text))
    return Outline(formula, tuple(slots))
