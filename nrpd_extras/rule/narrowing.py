"""Narrowing the facts that fit a selection to those that the question means.

`Sales` may fit an actual figure, a budget and a printed change. Unless the question names them, the last two go.
"""

import re
from dataclasses import dataclass

from nrpd_extras.rule.adding import can_be_added
from nrpd_extras.rule.selection import Selection, Selector, best_labels, labels_of
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.tables.dimensions import COLUMNS, ROWS
from nrpd_utils.tables.facts import Fact
from nrpd_utils.tables.names import BUT_FOR_FILLERS, EXACT, LOOSE, PARTIAL, TIE, Mention, needed_stems, synonyms
from nrpd_utils.tables.periods import Period
from nrpd_utils.tables.roles import Role, role_of
from nrpd_utils.tables.sides import is_blank_side
from nrpd_utils.tables.units import FRACTION
from nrpd_utils.tables.words import has, has_word, listed, stems, word_list

# Tests of each label's words are skipped where a dimension has too many labels, to keep long tables fast.
_MOST_FOR_QUICK_TESTS = 2000
_MOST_FOR_SLOW_TESTS = 200


def candidates(selector: Selector, selection: Selection, *, totals: bool = True) -> list[Fact]:
    """Return the facts that a selection may mean, of which there is at least one. For `totals`, see `narrowed`."""
    if not selector.has_any(selection):
        raise QuestionError(f"No figure is for {listed(mention.text for mention in selection.mentions)} at once.")
    facts = selector.in_period(selection)
    if not facts:
        facts = selector.matching(selection)
        selector.doubt(missing_period_message(selection.period or Period(end=0, months=0), facts))
    facts = [fact for fact in facts if not is_blank_side(selector.facts, fact)] or facts
    facts = narrowed(selector, facts, selection, totals=totals)
    if facts:
        for mention in selection.mentions:
            _check_name(selector, mention, facts[0].labels[mention.dimension], selection)
            _check_parent_account(selector, mention, facts)
    return facts


def missing_period_message(asked: Period, facts: list[Fact]) -> str:
    """Return the refusal for a period that none of these facts has."""
    periods = sorted({fact.period for fact in facts if fact.period})
    shown = listed(map(str, periods), most=12) or "no periods"
    return f"The question names {str(asked)!r}, and the table has {shown} for that."


def narrowed(selector: Selector, facts: list[Fact], selection: Selection, *, totals: bool = True) -> list[Fact]:
    """Return the facts without those that a question means only if it names them, such as a change or a budget.

    With `totals`, a total is kept in place of its parts. Otherwise the parts are kept in place of it.
    """
    dimensions = list(enumerate(selector.facts.dimensions))
    for number, dimension in reversed(dimensions):
        if not dimension.is_section:
            facts = _with_preferred_labels(selector, facts, number, selection, totals)
    for number, dimension in dimensions:
        if dimension.is_section and totals:
            facts = _in_best_sections(selector, facts, number)
    return _in_wanted_kind_of_unit(selector, facts)


def _with_preferred_labels(
    selector: Selector, facts: list[Fact], number: int, selection: Selection, totals: bool
) -> list[Fact]:
    """Return the facts that have the likeliest labels in one dimension."""
    labels = labels_of(facts, number)
    if len(labels) < 2:
        return facts
    choice = _LabelChoice(
        selector=selector,
        selection=selection,
        dimension=number,
        unit_kinds={fact.labels[number]: fact.unit.kind for fact in facts if fact.number},
        totals=totals,
    )
    kept = set(choice.preferred(labels))
    return [fact for fact in facts if fact.labels[number] in kept]


def _in_best_sections(selector: Selector, facts: list[Fact], number: int) -> list[Fact]:
    """Return the facts in the sections that suit the question best."""
    if len({fact.labels for fact in facts}) < 2:
        return facts
    with_amounts = {fact.labels[number] for fact in facts if fact.unit.kind != "%"}
    sections = labels_of(facts, number)
    sections = best_labels(sections, lambda label: len(selector.hints.intersection(stems(label))))
    sections = best_labels(sections, lambda label: not has_word(label, "restated"))
    if selector.wants_amount:
        sections = best_labels(sections, lambda label: label in with_amounts)
    kept = set(best_labels(sections, lambda label: role_of(label) == "total"))
    return [fact for fact in facts if fact.labels[number] in kept]


def _in_wanted_kind_of_unit(selector: Selector, facts: list[Fact]) -> list[Fact]:
    """Return the amounts or else the percentages, where only the unit tells facts apart: `2023 $m` and `2023 %`."""
    if len(facts) >= 50:
        return facts
    distinct = {(fact.place[ROWS], fact.labels, fact.period) for fact in facts}
    if len(distinct) == len(facts):
        return facts
    if selector.wants_unit == FRACTION:
        wanted = [fact for fact in facts if fact.unit.kind == "%"]
    else:
        wanted = [fact for fact in facts if fact.unit.kind != "%"]
    return wanted or facts


@dataclass(frozen=True)
class _LabelChoice:
    """The choice among several labels of one dimension. No step drops the last of them."""

    selector: Selector
    selection: Selection
    dimension: int  # Its place among the table's dimensions.
    unit_kinds: dict[str, str]  # For each label that has a figure.
    totals: bool

    @property
    def mentions(self) -> list[Mention]:
        return self.selection.mentions_of(self.dimension)

    @property
    def is_of_records(self) -> bool:
        return self.selector.facts.dimensions[self.dimension].is_of_records

    def role(self, label: str) -> Role:
        return self.selector.facts.dimensions[self.dimension].role(label)

    @property
    def is_of_columns(self) -> bool:
        return self.selector.facts.dimensions[self.dimension].axis == COLUMNS

    def preferred(self, labels: list[str]) -> list[str]:
        """Return the labels that are left after each preference, the strongest first."""
        labels = self._most_hinted_at(labels)
        labels = self._in_wanted_unit(labels)
        labels = self._not_derived_or_restated(labels)
        labels = self._counts_if_wanted(labels)
        labels = self._best_fitting(labels)
        labels = self._actual_if_wanted(labels)
        labels = self._amounts_if_wanted(labels)
        labels = self._not_negated(labels)
        if len(labels) > 1 and not self.mentions:
            self.selector.defaulted.add(self.dimension)
        if self.totals:
            return self._total_for_its_parts(labels)
        return self._parts(labels)

    def _parts(self, labels: list[str]) -> list[str]:
        """Return the labels that are no totals. Among rows' periods, a leftover such as `M13` is none of the parts."""
        is_of_periods = self.selector.facts.dimensions[self.dimension].is_time and not self.is_of_columns
        if is_of_periods and "" in labels and not self.mentions:
            return [""]
        return best_labels(labels, lambda label: self.role(label) != "total")

    def _most_hinted_at(self, labels: list[str]) -> list[str]:
        """Return the labels that have most of the question's leftover words."""
        if len(labels) >= _MOST_FOR_QUICK_TESTS:
            return labels
        if self.mentions and not self.totals:
            return labels
        hints = self.selector.hints.difference(*(mention.said for mention in self.selection.mentions))
        if self.is_of_records or not self.totals:
            hints -= word_list("totals")
        return best_labels(labels, lambda label: len(hints.intersection(stems(label))))

    def _in_wanted_unit(self, labels: list[str]) -> list[str]:
        wanted = self.selector.wants_unit
        if not wanted:
            return labels
        return best_labels(labels, lambda label: self.unit_kinds.get(label, "") == wanted.kind)

    def _not_derived_or_restated(self, labels: list[str]) -> list[str]:
        labels = best_labels(labels, lambda label: self.role(label) != "derived")
        if self.is_of_records or len(labels) >= _MOST_FOR_QUICK_TESTS:
            return labels
        return best_labels(labels, lambda label: not has_word(label, "restated"))

    def _counts_if_wanted(self, labels: list[str]) -> list[str]:
        """Return columns such as `Quantity` for a question that asks how many and names no column."""
        if self.selector.wants_count and self.is_of_columns and not self.mentions:
            counts = word_list("counts") | {"sold"}
            return best_labels(labels, lambda label: label != "" and needed_stems(label) <= counts)
        return labels

    def _best_fitting(self, labels: list[str]) -> list[str]:
        """Return the labels that the first mention fits best, if it names any in full."""
        if self.mentions and self.mentions[0].fit > BUT_FOR_FILLERS:
            fits = self.mentions[0].fits
            return best_labels(labels, lambda label: fits[label])
        return labels

    def _actual_if_wanted(self, labels: list[str]) -> list[str]:
        if self.selector.wants_actual and not self.is_of_records and any(has(label, "plans") for label in labels[:50]):
            return best_labels(labels, lambda label: not has(label, "plans"))
        return labels

    def _amounts_if_wanted(self, labels: list[str]) -> list[str]:
        """Return the labels that are no percentages, if the question wants an amount or names the label well."""
        if self.selector.wants_unit or len(labels) >= _MOST_FOR_SLOW_TESTS:
            return labels
        wants_amount = self.selector.wants_count or self.selector.wants_amount
        is_well_named = bool(self.mentions) and self.mentions[0].fit > PARTIAL
        if (wants_amount and self.is_of_columns) or is_well_named:
            return best_labels(labels, lambda label: self.unit_kinds.get(label) != "%")
        return labels

    def _not_negated(self, labels: list[str]) -> list[str]:
        """Return the labels with no negation that the question lacks, since `Employer` is not `Non-employer`."""
        if not self.mentions or len(labels) >= _MOST_FOR_SLOW_TESTS:
            return labels

        def is_negated(label: str) -> bool:
            unsaid = set(stems(label)) - self.selector.said
            return any(re.match("non|without", stem) for stem in unsaid)

        return best_labels(labels, lambda label: not is_negated(label))

    def _total_for_its_parts(self, labels: list[str]) -> list[str]:
        """Return the one label that stands for the others, or all of them if none does.

        That is their total, or else a column of totals, or else the blank label of facts that are not broken down.
        Taking a total that was not asked for is an assumption, which lowers the answer's certainty.
        """
        if len(labels) == 1:
            return labels
        selector = self.selector
        totals = [label for label in labels if self.role(label) == "total" and self._is_total_of_all(label, labels)]
        if totals:
            if not self.selection.is_total:
                selector.assume()
            totals = best_labels(totals, lambda label: "grand" in stems(label))
            return best_labels(totals, lambda label: len(selector.said.intersection(stems(label))))
        if column := self._column_of_totals(labels):
            selector.defaulted.add(self.dimension)
            selector.assume(f"Of the columns that fit, {column!r} was taken.")
            return [column]
        if "" in labels and not self.mentions and not self.is_of_records:
            return [""]
        return labels

    def _is_total_of_all(self, total: str, labels: list[str]) -> bool:
        """Return whether a total is that of all the labels. `Total revenue` in a statement is only if asked for."""
        table = self.selector.facts
        said = self.selector.said
        context = " ".join((table.dimensions[self.dimension].heading, *table.title))
        own = needed_stems(total) - word_list("totals") - word_list("fillers")
        if own <= said.union(stems(context)):
            return True
        if total.lower().startswith(("all ", "both ", "grand ")):
            return True
        *parts, last = labels
        if total != last:
            return False
        if "total" in said and not any(self.role(label) == "total" for label in parts):
            return True
        return can_be_added(heading="", labels=tuple(parts))

    def _column_of_totals(self, labels: list[str]) -> str | None:
        """Return the total among headers that differ in one of their levels: `Both sexes mean` beside `Men mean`."""
        if not self.is_of_columns or len(labels) >= _MOST_FOR_SLOW_TESTS:
            return None
        shared = frozenset.intersection(*(frozenset(stems(label)) for label in labels))
        own_stems = {label: frozenset(stems(label)) - shared for label in labels}
        if not shared or any(own & self.selector.hints for own in own_stems.values()):
            return None
        totals = [label for label, own in own_stems.items() if own & word_list("totals")]
        if len(totals) == 1 and "other" not in stems(totals[0]):
            return totals[0]
        return None


def _check_name(selector: Selector, mention: Mention, label: str, selection: Selection) -> None:
    """Refuse a label that a mention fits only as `revenue` fits `Deferred revenue`, and note any loose fit."""
    missing = needed_stems(label) - selector.said - word_list("fillers")
    missing = missing.difference(*(other.said for other in selection.mentions))
    if missing and mention.text not in selector.trusted and _may_be_another_thing(mention, label, missing):
        selector.doubt(f"The table has no {mention.text!r}. The nearest is {label!r}, which may be another thing.")
    fit = PARTIAL if missing else min(max(mention.fit, BUT_FOR_FILLERS), EXACT)
    if mention.is_loose:
        fit *= LOOSE
    selector.certainties[mention.text] = 1 if fit > EXACT - TIE else fit
    if missing or mention.is_loose:
        selector.note(f"{mention.text!r} was read as {label!r}.")


def _check_parent_account(selector: Selector, mention: Mention, facts: list[Fact]) -> None:
    """Refuse the name of an account that has an amount of its own, above its subaccounts and their total."""
    table = selector.facts
    dimension = table.dimensions[mention.dimension]
    if dimension.axis != ROWS or dimension.is_section or len(dimension.places) >= _MOST_FOR_QUICK_TESTS:
        return
    account = facts[0]
    label = account.labels[mention.dimension]
    for total, rows in dimension.places.items():
        is_below = max(rows) > account.row
        if not is_below or role_of(total) != "total" or not _is_total_of(total, label):
            continue
        if table.fact(max(rows), account.column).value != account.value:
            selector.doubt(f"{mention.text!r} could be the row {label!r} alone, or {total!r}. Say which.")


def _is_total_of(total: str, label: str) -> bool:
    """Return whether a total's name is another label with only a word such as `total` added."""
    own = needed_stems(label)
    return role_of(label) != "total" and own == needed_stems(total) - word_list("totals")


def _may_be_another_thing(mention: Mention, label: str, missing: frozenset[str]) -> bool:
    """Return whether the stems of a label that are `missing` from the question change what the label means."""
    if missing & word_list("turns") or any(stem.startswith("non") for stem in missing):
        return True
    if "cost" in missing and "cost of" in label.lower():
        return True
    name = stems(mention.text)
    is_set_phrase = len(name) > 1 and name in synonyms()
    if is_set_phrase and " ".join(name) not in " ".join(stems(label)):
        return True
    return mention.is_loose and len(missing) > 1
