"""A parsed description: a tree of operations whose leaves are numbers and names of the table."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from nrpd_extras.rule.calculation import AGGREGATES
from nrpd_extras.rule.selection import Selection
from nrpd_utils.tables.facts import Facts

OF_TERMS = "+"  # The text of the formula for `average(a + b)`, which is the average of a and b.


@dataclass(frozen=True)
class Formula:
    """An operation on parts, a number, or a name with the facts that it selects."""

    op: str
    parts: tuple["Formula", ...] = ()
    text: str = ""
    selection: Selection = Selection()  # noqa: RUF009 (it is frozen)

    @property
    def shape(self) -> object:
        """Return a key that is equal for formulas which are written alike."""
        return self.op, self.text.casefold(), tuple(part.shape for part in self.parts)

    @property
    def is_whole(self) -> bool:
        """Return whether it is an aggregate over all that its names select, as `sum of rent` and `max(a * b)` are."""
        return self.op in AGGREGATES and len(self.parts) == 1

    @property
    def fits_each_line(self) -> bool:
        """Return whether it can be calculated in each row or column alone, as `a * b` can and `a - a` cannot."""
        has_aggregates = any(part.op in AGGREGATES for part in self.walk())
        return bool(self.names()) and not has_aggregates and self.op != "greater" and self.scopes_needed() == 1

    def walk(self) -> list["Formula"]:
        """Return this formula and every formula inside it, from left to right."""
        return [self, *(inner for part in self.parts for inner in part.walk())]

    def names(self) -> list["Formula"]:
        """Return the names in it from left to right, once for each use."""
        return [part for part in self.walk() if part.op == "name"]

    def terms(self) -> list["Formula"]:
        """Return what is added up, however the additions are bracketed. Anything but a sum is its own only term."""
        if self.op != "add":
            return [self]
        return [term for part in self.parts for term in part.terms()]

    def has_pins_throughout(self) -> bool:
        """Return whether every name has a pin, as `rent[2023]` has."""
        return all("[" in name.text for name in self.names())

    def offsets(self, offset: int = 0) -> Iterator[int]:
        """Yield for each name the number of the scope that it takes. A name set against itself takes the next.

        So `(a - a) / a` yields 0, 1, 1, and `a / b` yields 0, 0.
        """
        if self.op == "name" or self.has_pins_throughout():
            yield from (offset for _ in self.names())
        elif self.op == "add":
            seen: Counter[object] = Counter()
            for term in self.terms():
                yield from term.offsets(offset + seen[term.shape])
                seen[term.shape] += 1
        else:
            first = self.parts[0]
            for position, part in enumerate(self.parts):
                if part.shape == first.shape:
                    yield from part.offsets(offset + position)
                elif first._sets_against_itself(part):
                    yield from part.offsets(offset + 1)
                else:
                    yield from part.offsets(offset)

    def _sets_against_itself(self, part: "Formula") -> bool:
        """Return whether this formula is `part - part` or `part + part`."""
        return self.op in ("subtract", "add") and all(own.shape == part.shape for own in self.parts)

    def scopes_needed(self) -> int:
        """Return how many scopes, such as periods, the question has to supply."""
        return max(self.offsets(), default=0) + 1

    def fixed_dimensions(self, facts: Facts) -> set[int]:
        """Return the numbers of the dimensions in which every name has just one label."""
        fixed = [_fixed_dimensions(name.selection, facts) for name in self.names()]
        return set.intersection(*fixed) if fixed else set()


def _fixed_dimensions(selection: Selection, facts: Facts) -> set[int]:
    fixed = {mention.dimension for mention in selection.mentions if len(mention.labels) == 1}
    for number, dimension in enumerate(facts.dimensions):
        labels = {dimension.label_at.get(line) for line in selection.lines(dimension.axis) or ()}
        if len(labels) == 1:
            fixed.add(number)
    return fixed
