"""Changes between periods, comparisons between labels, compound growth, and contributions to a change."""

from dataclasses import replace

from nrpd_extras.rule import calculation as calc
from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.forms import NO_PAIR, Mismatch, NotPlain, Parse
from nrpd_extras.rule.period_choice import change_periods
from nrpd_extras.rule.phrase import Phrase
from nrpd_extras.rule.plain.reading import GRAINS, Reading, check_periods_are_shared
from nrpd_extras.rule.question import items_of
from nrpd_extras.rule.sides import DOWNWARDS, compared, part_and_whole
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.tables.periods import Period, count_of
from nrpd_utils.tables.units import FRACTION, POINTS

# The words that say how a change is wanted, and that its operands do not need.
_MANNER = ("by? how much|many|far", "by? PERCENT", "by|in? points", "in people|units|money|amount", "terms", "LAG")
_TWO_RANGES = "old=PERIOD old=to old=PERIOD and|to|vs new=PERIOD new=to new=PERIOD"


def _without_manner(phrase: Phrase) -> Phrase:
    bare = phrase.without(*_MANNER)
    return bare.replaced("by LABEL?", lambda found: found.phrase.without("by"))


def _is_relative(reading: Reading, phrase: Phrase) -> bool:
    """Return whether a change is wanted in percent. `Grow` asks for that, unless the question names a unit."""
    if phrase.has("points"):
        return False
    return phrase.has("PERCENT") or (phrase.has("GROW") and not phrase.has("IN_UNITS") and not reading.question.unit)


def _changed(reading: Reading, phrase: Phrase, new: Calculation, old: Calculation) -> Calculation:
    """Return a difference or a growth rate, whichever a phrase asks for. One that may be either is refused."""
    is_percentage = new.unit.kind == "%"
    if phrase.has("points") and not is_percentage and any(fact.unit.kind for fact in new.facts()):
        raise NotPlain("The question asks for points, and the figures are no percentages.")
    if not _is_relative(reading, phrase):
        is_negative_cost = new.op == "multiply" and any(map(reading.facts.is_negative_cost, new.facts()))
        if is_negative_cost and not phrase.has("UP|DOWN|GROW|MORE|LESS|ABOVE|BELOW|SPENDING"):
            raise NotPlain("The figures are printed as negative, so it is not plain which sign a change should have.")
        return calc.difference(new, old)
    if is_percentage and not phrase.has("relative"):
        if phrase.has("percent|growth"):
            raise NotPlain("The figures are percentages, so say whether the change is `in points` or `relative`.")
        return calc.difference(new, old)
    says_which_way = phrase.has("IMPROVE") or (new.value >= 0 and phrase.has("UP|GROW"))
    if old.value < 0 and not says_which_way:
        raise NotPlain("The older figure is negative, so it is not plain which sign a percentage change should have.")
    return calc.growth(new, old)


def change(reading: Reading, parse: Parse) -> Calculation:
    """Return the change in one thing between two periods."""
    phrase = parse.phrase
    operand = _without_manner(_operand_of_change(parse))
    if ranges := operand.find(_TWO_RANGES):
        return _between_ranges(reading, parse, operand, sorted((ranges.part("old"), ranges.part("new")), key=_last))
    is_overall = operand.has("ALL_PERIODS|overall")
    operand = operand.without("between|over|for|across? ALL_PERIODS")
    _check_one_thing(parse, operand)
    operand = _without_grain(reading, operand)
    periods = change_periods(reading.question, operand, reading.periods(operand), is_overall=is_overall)
    _check_direction(operand)
    subject = operand.without("TIME", "between|vs")
    if len(operand.periods) > 1:
        subject = subject.without("from|to")
    new, old = (reading.during(subject, period) for period in periods)
    result = _changed(reading, phrase, new, old)
    names_older_first = operand.periods[:1] == [periods.old] and not operand.has("from")
    if phrase.has("DIFFERENCE") and names_older_first and result.value < 0:
        raise NotPlain("The newer figure is the smaller, so it is not plain which sign the difference should have.")
    if phrase.has("DOWN"):
        reading.selector.note("A change is newer less older, so a fall is negative.")
    return result


def _operand_of_change(parse: Parse) -> Phrase:
    """Return the phrase without the one word that asks for the change."""
    if len(list(parse.phrase.find_all("CHANGE|DIFFERENCE"))) > 1:
        raise Mismatch("The question has two words for a change, and it is not plain what each is of.")
    if parse.phrase.has("ONLY_AS_VERB") and not parse.phrase.has("did|does|has|have ANY* ONLY_AS_VERB"):
        raise Mismatch("It is not plain whether the question asks for a change, or for a figure that the table lacks.")
    if parse.phrase.has("how many") and not parse.phrase.has("did|does|has|have|points|percent|MORE"):
        raise NotPlain("The question may ask for a count of rows, and programs only do arithmetic.")
    return parse.phrase.without("CHANGE|DIFFERENCE|MORE")


def _check_one_thing(parse: Parse, operand: Phrase) -> None:
    """Raise a Mismatch unless an operand is one thing, and no comparison of two."""
    check_periods_are_shared(operand)
    rest = operand.without("TIME")
    has_two_periods = len(operand.periods) > 1
    is_list = len(items_of(operand)) > 1
    sets_labels_apart = rest.has("between|vs", "from ANY* to") and (is_list or not has_two_periods)
    has_two_aggregates = len(list(operand.find_all("AGGREGATE"))) > 1
    lacks_a_side = parse.phrase.has("DIFFERENCE") and not has_two_periods and (is_list or rest.has("from|to"))
    if sets_labels_apart or has_two_aggregates or lacks_a_side or operand.has("than"):
        raise Mismatch(NO_PAIR)
    if parse.phrase.has("DIFFERENCE") and len(operand.periods) == 1 and not parse.phrase.has("LAG"):
        raise Mismatch("A difference needs two figures, and the question names one.")


def _without_grain(reading: Reading, operand: Phrase) -> Phrase:
    """Return the operand of `yearly growth` without the first word, which must be the time between its periods."""
    found = operand.find("GRAIN")
    if not found or operand.has("AGGREGATE"):
        return operand
    months = GRAINS[str(found.phrase)]
    periods = operand.periods
    if len(periods) == 2 and abs(periods[0].end - periods[1].end) != months:
        raise NotPlain("It is not plain whether the whole change is wanted, or its average or compound rate.")
    if len(periods) < 2 and not reading.question.lag:
        reading.question.lag = months
    return operand.without("GRAIN")


def _check_direction(operand: Phrase) -> None:
    """Refuse `the change from 2023 to 2022`, which people also write for the change up to 2023."""
    base = operand.find("from CLOSING? of? PERIOD")
    runs_back = base and len(operand.periods) == 2 and base.phrase.periods == [max(operand.periods)]
    if runs_back and not operand.has("how did"):
        raise NotPlain("The question runs from the later period to the earlier, so the change's sign is not plain.")


def _last(phrase: Phrase) -> Period:
    return max(phrase.periods)


def _between_ranges(reading: Reading, parse: Parse, operand: Phrase, ranges: list[Phrase]) -> Calculation:
    """Return the change in an aggregate from one range of periods to a later one."""
    subject = operand.without("TIME")
    if not subject.has("AGGREGATE|TOTAL"):
        raise NotPlain("The question names two ranges, and does not say whether their sums or their averages differ.")
    old, new = (reading.value(Phrase.of(subject, each)) for each in ranges)
    return _changed(reading, parse.phrase, new, old)


def comparison(reading: Reading, parse: Parse) -> Calculation:
    """Return how far one figure is from another, in the direction that the question asks."""
    first, base = compared(reading.question, parse)
    are_changes = [side.has("CHANGE") for side in (first, base)]
    if first.has("OPERATOR") != base.has("OPERATOR") and not (first.periods and base.periods):
        raise Mismatch("It is not plain whether the calculation holds for both sides of the comparison.")
    if any(are_changes):
        if not all(are_changes) or parse.both.has("PERCENT"):
            raise Mismatch("It is not plain whether the change is that of both sides of the comparison.")
        return calc.difference(
            *reading.pair(*(side.without("by|in? points", "by? how much|many") for side in (first, base)))
        )
    if parse.form.endswith("_plan") and reading.selector.wants_count:
        raise NotPlain("The question may ask for a count of rows, and programs only do arithmetic.")
    a, b = reading.pair(_without_manner(first), _without_manner(base))
    result = _changed(reading, parse.phrase, a, b)
    if parse.form == "difference":
        _check_difference(parse, result)
    if parse.form not in DOWNWARDS:
        return result
    shortfall = calc.difference(b, a)
    return replace(result, parts=(shortfall, result.parts[1])) if result.op == "divide" else shortfall


def _check_difference(parse: Parse, result: Calculation) -> None:
    """Refuse a difference between two things where the order of the two would matter."""
    if not parse.phrase.has("between|and"):
        return
    if result.op == "divide":
        raise NotPlain("It is not plain which of the two figures the difference is a percentage of.")
    if result.value < 0:
        raise NotPlain("The first figure is the smaller, so it is not plain which sign the difference should have.")


def compound_growth(reading: Reading, parse: Parse) -> Calculation:
    operand = parse.operand.without("PERCENT|growth|yearly|rate")
    counted = operand.find("over|for? count=COUNT year|years period?")
    operand = operand.without("over|for? COUNT year|years period?", "over|for? ALL_PERIODS")
    if counted and len(operand.periods) < 2:
        operand = operand.without("UP_TO")
    new, old = _compounded_periods(reading, operand, years=counted.word("count") if counted else "")
    last = reading.during(operand, new)
    first = reading.during(operand, old)
    months = new.end - old.end
    if min(last.value, first.value) <= 0 or not months:
        raise QuestionError("A compound rate needs two positive values, some time apart.")
    power = calc.operation("divide", *map(calc.number, (12, months) if months % 12 else (1, months // 12)))
    return calc.operation("subtract", calc.operation("exp", calc.quotient(last, first), power), calc.number(1))


def _compounded_periods(reading: Reading, operand: Phrase, years: str) -> tuple[Period, Period]:
    """Return the last and the first period of a compound rate. `years` is the word that counts them, if any."""
    available = reading.periods(operand)
    if years.isalnum() and len(operand.periods) < 2 and (operand.periods or count_of(years) != len(available)):
        new = operand.periods[0] if operand.periods else reading.question.latest(12)
        return new, new.earlier(12 * count_of(years))
    if len(operand.periods) == 1:
        raise NotPlain("A compound rate needs its first and its last year.")
    periods = change_periods(reading.question, operand, available, is_overall=True)
    return max(periods), min(periods)


def contribution(reading: Reading, parse: Parse) -> Calculation:
    """Return a part's change as a share of the whole's change, or in points of the whole's growth."""
    phrase = parse.phrase
    if not parse.a.mentions:
        raise Mismatch("It is not plain what contributes to what.")
    new, old = change_periods(reading.question, phrase, reading.periods(parse.a), is_overall=False)
    part, whole = (_without_manner(side.without("TIME")) for side in (Phrase.of(parse.both, parse.a), parse.b))
    part, whole = part_and_whole(reading.question, part, whole)
    own_change = calc.difference(reading.during(part, new), reading.during(part, old))
    before = reading.during(whole, old)
    if phrase.has("points"):
        return replace(calc.quotient(own_change, before), unit=POINTS)
    if not phrase.has("share"):
        raise NotPlain("Say whether the contribution is wanted in percentage points, or as a share of the change.")
    whole_change = calc.difference(reading.during(whole, new), before)
    return replace(calc.quotient(own_change, whole_change), unit=FRACTION)
