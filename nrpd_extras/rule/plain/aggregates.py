"""Averages, medians, extremes and ranges: over periods, over a list, over a dimension's labels, or of changes."""

from collections.abc import Collection
from itertools import pairwise
from statistics import median_high, median_low

from nrpd_extras.rule import calculation as calc
from nrpd_extras.rule.adding import check_alike, check_parts
from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.completeness import check_complete
from nrpd_extras.rule.figure import check_nature, figure_for_period
from nrpd_extras.rule.forms import Mismatch, NotPlain, Parse
from nrpd_extras.rule.narrowing import candidates
from nrpd_extras.rule.period_choice import aggregate_periods
from nrpd_extras.rule.phrase import Phrase, is_word_of
from nrpd_extras.rule.plain.figures import check_count, check_list, check_words
from nrpd_extras.rule.plain.kinds import check_kind
from nrpd_extras.rule.plain.reading import GRAIN_NOUNS, GRAINS, Reading, check_periods_are_shared
from nrpd_extras.rule.question import items_of
from nrpd_extras.rule.selection import exactly, grouped_by_labels
from nrpd_utils.tables.covering import within
from nrpd_utils.tables.periods import Period, overlap
from nrpd_utils.tables.words import listed, stems

_LEFT_OUT = "excluding in|for? LABEL and|LABEL*"


def aggregate(reading: Reading, parse: Parse) -> Calculation:
    op = next((op for op in ("average", "max", "min") if is_word_of(op.upper(), parse.word)), parse.word)
    phrase = parse.operand
    if phrase.has("AGGREGATE|than"):
        raise Mismatch(f"It is not plain what {parse.word!r} holds for.")
    if op != "average":
        _check_extreme(reading, parse)
    check_periods_are_shared(phrase)
    if phrase.has("CHANGE"):
        return _of_changes(reading, op, phrase)
    grain = _grain(reading, phrase)
    periods = aggregate_periods(reading.question, phrase, reading.periods(phrase), grain, must_be_plain=op == "average")
    check_count(phrase, periods)
    if op == "average" and grain and len(periods) == 1 and periods[0].months > grain:
        return _by_shorter_period(reading, _bare(phrase), periods[0].months // grain)
    parts = _parts(reading, op, phrase, periods)
    _check_nothing_is_missed(reading, phrase, parts)
    return _combined(reading, op, parts)


def _check_nothing_is_missed(reading: Reading, phrase: Phrase, parts: list[Calculation]) -> None:
    """Refuse an aggregate whose parts miss a figure of its operand. A list or a calculation names its own figures."""
    bare = _bare(phrase)
    if not parts or bare.has("OPERATOR|TERM") or len(items_of(bare)) > 1:
        return
    selection = reading.question.scope(bare)
    read = [fact for part in parts for fact in part.facts()]
    periods = bare.periods if bare.periods and not selection.period else [selection.period]
    for period in periods:
        check_complete(reading.selector, selection.during(period), read, excluded=_left_out(phrase))


def _bare(phrase: Phrase) -> Phrase:
    """Return an aggregate's operand without the words that say what it runs over."""
    bare = phrase.without("between|over? ALL_PERIODS", "GRAIN", _LEFT_OUT)
    return bare.replaced(
        "EACH LABEL?", lambda found: None if found.phrase.has("per LABEL") else found.phrase.without("EACH")
    )


def _check_extreme(reading: Reading, parse: Parse) -> None:
    """Refuse `the accuracy of the largest model`, which picks a row by one figure and asks for another."""
    following = parse.a.without("EACH")
    first_word = Phrase(following.tokens[:1])
    picks_a_row = reading.named_dimensions(first_word) and not following.starts_with("WORD LABEL|PERIOD")
    if picks_a_row or (parse.both.mentions and parse.phrase.has(f"LINK|with {parse.word}")):
        raise NotPlain(f"The question picks a row by {parse.word!r}, and the rule only gives such a figure itself.")


def _grain(reading: Reading, phrase: Phrase) -> int | None:
    """Return the months that a word such as `quarterly` asks for. Weeks and days must be the table's own."""
    found = phrase.find("GRAIN")
    if not found:
        return None
    word = str(found.phrase)
    noun = GRAIN_NOUNS[word]
    is_stated = noun in reading.question.context or _is_spaced(reading.facts.periods, 7 if word == "weekly" else 1)
    if not GRAINS[word] and not is_stated:
        raise NotPlain(f"The table's figures are not given by the {noun}.")
    return GRAINS[word] or None


def _is_spaced(periods: list[Period], days: int) -> bool:
    dates = [period.date for period in periods if period.date and not period.months]
    return any(a[:2] == b[:2] and b[2] - a[2] == days for a, b in pairwise(dates))


def _by_shorter_period(reading: Reading, phrase: Phrase, count: int) -> Calculation:
    """Return a flow divided among shorter periods, as a year's rent is by the month."""
    whole = reading.value(phrase)
    if overlap(reading.facts.periods) or any(reading.facts.nature(fact) != "flow" for fact in whole.facts()):
        raise NotPlain("The table's figures are not given by so short a period.")
    for fact in whole.facts():
        check_nature(reading.selector, fact)
    return calc.operation("divide", whole, calc.number(count))


def _parts(reading: Reading, op: str, phrase: Phrase, periods: list[Period]) -> list[Calculation]:
    """Return the figures that an aggregate runs over: one for each item, label and period that it leaves open."""
    left_out = _left_out(phrase)
    bare = _bare(phrase)
    items = _items(bare, periods)
    dimension = _dimension_run_over(reading, phrase)
    if dimension is not None:
        items = [each for item in items for each in _members(reading, item, dimension, left_out)]
        return _in_periods(reading, items, _periods_of_members(op, phrase, periods))
    has_lengths = len(periods) > 1 and any(period.months for period in periods)
    if len(items) == 1 and not has_lengths and not phrase.has("GRAIN") and not bare.has("OPERATOR|TERM"):
        return _cells(reading, bare, left_out)
    if left_out:
        raise NotPlain(f"It is not plain what {listed(sorted(left_out))} is to be left out of.")
    return _in_periods(reading, items, periods)


def _left_out(phrase: Phrase) -> set[str]:
    """Return the labels after `excluding`."""
    found = phrase.find(_LEFT_OUT)
    return {label for mention in found.phrase.mentions for label in mention.labels} if found else set()


def _dimension_run_over(reading: Reading, phrase: Phrase) -> int | None:
    """Return the dimension that a phrase such as `of any region` runs over, if it names one."""
    facts = reading.facts
    named = reading.named_dimensions(_bare(phrase))
    if not named:
        return None
    if phrase.has("GRAIN"):
        is_pooled = phrase.has("across|all|both") and not phrase.has("EACH")  # The `average month across all regions`.
        return None if is_pooled else named[0]
    names_each_entry = facts.is_ledger and len(facts.dimensions[named[0]].places) == len(facts.rows)
    return None if names_each_entry else named[0]


def _in_periods(reading: Reading, items: list[Phrase], periods: list[Period]) -> list[Calculation]:
    if len(periods) < 2:
        return [reading.value(item) for item in items]
    if len(items) * len(periods) > len(reading.facts.rows) * len(reading.facts.columns):
        raise NotPlain("The table does not have a figure for each of those in each period.")
    return [reading.during(item, period) for item in items for period in periods]


def _items(phrase: Phrase, periods: list[Period]) -> list[Phrase]:
    """Return the listed items of an operand, or the whole of it if it is one calculation over them."""
    items = items_of(phrase)
    if len(items) == 1 or phrase.has("OPERATOR"):
        return [phrase]
    check_list(phrase)
    if len(periods) < 2:
        return items
    if not phrase.has("combined|together|total|sum|plus"):
        raise NotPlain("It is not plain whether the figures are to be added up in each period, or taken one by one.")
    return [phrase]


def _periods_of_members(op: str, phrase: Phrase, periods: list[Period]) -> list[Period]:
    """Return the periods that an aggregate over labels runs over as well. One that is named is taken whole."""
    if phrase.has("GRAIN"):
        return periods
    if len(phrase.periods) == 1:
        return []
    if len(periods) > 1 and op == "average":
        raise NotPlain("It is not plain whether the average is also over the periods. Name one.")
    return periods


def _members(reading: Reading, phrase: Phrase, dimension: int, left_out: Collection[str] = ()) -> list[Phrase]:
    """Return a phrase once for each label of a dimension, its totals aside."""
    selection = reading.question.scope(phrase)
    facts = within(reading.facts, reading.selector.matching(selection), selection.period)
    labels = dict.fromkeys(fact.labels[dimension] for fact in facts)
    role = reading.facts.dimensions[dimension].role
    parts = [label for label in labels if role(label) == "part" and label not in left_out]
    return [Phrase.of(exactly(dimension, label), phrase) for label in parts]


def _cells(reading: Reading, phrase: Phrase, left_out: set[str]) -> list[Calculation]:
    """Return each fact that a phrase selects, their totals aside."""
    selector = reading.selector
    selection = reading.question.scope(phrase)
    if phrase.periods and not selection.period:
        timeless = phrase.without("TIME")
        return [cell for period in phrase.periods for cell in _cells(reading, Phrase.of(timeless, period), left_out)]
    check_words(reading, phrase)
    facts = [fact for fact in candidates(selector, selection, totals=False) if left_out.isdisjoint(fact.labels)]
    check_alike(selector, facts, selection)
    _check_one_measure(reading, phrase, {fact.labels[-1] for fact in facts})
    check_kind(reading, phrase, facts[:1])
    found = {fact.period for fact in facts}
    if selection.period and any(period and period.months for period in found):
        if len(found) > 1:
            groups = grouped_by_labels(facts)
            return [figure_for_period(selector, group, selection.period, is_total=False) for group in groups]
        figure_for_period(selector, facts[:1], selection.period, is_total=False)  # It refuses nine months for a year.
    return selector.cells(facts)


def _check_one_measure(reading: Reading, phrase: Phrase, headers: set[str]) -> None:
    """Refuse to run across columns that nothing names, unless the title says what they all measure."""
    is_named = any(mention.dimension == len(reading.facts.dimensions) - 1 for mention in phrase.mentions)
    if len(headers) > 1 and not is_named and not reading.facts.table.notes:
        raise NotPlain(f"It is not plain that {listed(sorted(headers))} are figures of one kind. Name those to use.")


def _of_changes(reading: Reading, op: str, phrase: Phrase) -> Calculation:
    """Return an aggregate of the changes of several labels, or of the changes from each period to the next."""
    question = reading.question
    if op == "average" and phrase.has("GROW|percent") and not question.lag:
        raise NotPlain("An average growth rate can be the mean of the yearly rates or the compound rate.")
    if phrase.has("DOWN"):
        op = {"max": "min", "min": "max"}.get(op, op)
    bare = _bare(phrase)
    if dimensions := reading.named_dimensions(bare):
        return _combined(reading, op, [reading.value(each) for each in _members(reading, bare, dimensions[0])])
    periods = aggregate_periods(question, phrase, reading.periods(phrase), _grain(reading, phrase), must_be_plain=True)
    back = question.lag // periods[0].months if question.lag > 0 and periods and periods[0].months else 1
    timeless = bare.without("TIME")
    pairs = zip(periods, periods[max(back, 1) :], strict=False)
    return _combined(reading, op, [reading.value(Phrase.of(timeless, old, "to", new)) for old, new in pairs])


def _combined(reading: Reading, op: str, parts: list[Calculation]) -> Calculation:
    if len(parts) < 2:
        raise NotPlain(f"The {op} needs several figures, and the question leaves {len(parts)}.")
    facts = [part.fact for part in parts if part.fact]
    check_parts(reading.selector, facts)
    if op in ("max", "min") and any("rank" in stems(label) for fact in facts for label in fact.labels):
        raise NotPlain("The highest rank may be the smallest number. Give `min of` or `max of` as a description.")
    if op == "range":
        return calc.difference(calc.aggregate("max", parts), calc.aggregate("min", parts))
    if op == "median":
        parts = calc.in_one_unit(parts)
        values = [part.value for part in parts]
        middle = dict.fromkeys(values.index(pick(values)) for pick in (median_low, median_high))
        return calc.aggregate("average", [parts[position] for position in middle])
    return calc.aggregate(op, parts)
