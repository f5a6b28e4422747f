"""Changes between periods, comparisons between labels, compound growth and contributions to a change."""

from dataclasses import replace

from nrpd_extras.rule import calculation as calc
from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.comparisons import compared
from nrpd_extras.rule.cues import cue, says, take, without
from nrpd_extras.rule.period_choice import change_periods
from nrpd_extras.rule.plain.reading import GRAINS, NotPlain, Reading
from nrpd_extras.rule.shares import part_and_whole
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.tables.periods import count_of
from nrpd_utils.tables.units import FRACTION, POINTS


def _is_relative(reading: Reading, text: str) -> tuple[bool, str]:
    """Whether a change is wanted in percent, and the text without the words that say so."""
    relative, text = take("{relative}", text)
    is_absolute = reading.points or reading.question.unit or says("absolute|dollar|how many|{in_units}", text)
    return bool(relative and not reading.points) or bool(says("{grow}", text) and not is_absolute), text


def _changed(reading: Reading, new: Calculation, old: Calculation, is_relative: bool) -> Calculation:
    if is_relative and (new.unit.kind != "%" or reading.wants_percent or "growth" in reading.text):
        return calc.growth(new, old)
    return calc.difference(new, old)


def change(reading: Reading, text: str) -> Calculation | None:
    if not says("{move}|{differ}", text):
        return None
    is_relative, text = _is_relative(reading, text)
    grain = next((months for name, months in GRAINS.items() if cue(f"{{{name}}}").search(text)), 0)
    text = without("{move}|{differ}|percent(?! of)", cue("{against}").sub("on", text))
    text = text if says("{aggregate}", text) else without("{yearly}|{quarterly}|{monthly}", text)
    counted, text = take("{periods_counted}", text)
    periods = reading.question.periods_in(text)
    if grain and len(periods) == 2 and abs(periods[0].end - periods[1].end) != grain and not says("{aggregate}", text):
        raise NotPlain("It is not plain whether the whole change is wanted, or its average or compound rate.")
    if grain == 12 and len(periods) == 1 and not reading.question.lag:
        reading.question.lag = 12
    if says("{down}", reading.text):
        reading.selector.notes["A change is newer less older, so a fall is negative."] = None
    is_whole = bool(counted or says("over the (?:whole |entire |full )?period|overall", text))
    new, old = change_periods(reading.question, text, reading.periods(text), is_overall=is_whole)
    return _changed(reading, reading.during(text, new), reading.during(text, old), is_relative)


def comparison(reading: Reading, text: str) -> Calculation | None:
    if not (sides := compared(reading.question, text)):
        return None
    first, second, nests = sides.first, sides.second, sides.are_changes
    is_relative = False
    if not nests:
        is_relative = _is_relative(reading, text)[0] or _is_relative(reading, first)[0]
        first, second = (without("{relative}|{move}|{differ}", side) for side in (first, second))
    a, b = map(reading.value, reading.in_one_period(first, second))
    result = _changed(reading, a, b, is_relative)
    if sides.is_reversed:
        change = calc.difference(b, a)
        return replace(result, parts=(change, result.parts[1])) if result.op == "divide" else change
    return result


def compound_growth(reading: Reading, text: str) -> Calculation | None:
    found, text = take("{cagr}", text)
    if not found:
        return None
    counted, text = take("{periods_counted}", without("{relative}|{grow}|{yearly}|rate", text))
    periods = reading.question.periods_in(text)
    if counted and len(periods) == 1:
        new, old = periods[0], periods[0].earlier(12 * count_of(counted[1]))
    elif counted and not periods and "the " + counted[0] not in reading.text:
        new, old = reading.question.latest(12), reading.question.latest(12).earlier(12 * count_of(counted[1]))
    elif len(periods) == 1:
        raise NotPlain("A compound rate needs its first and last year, as in `from 2021 to 2024`.")
    else:
        new, old = sorted(change_periods(reading.question, text, reading.periods(text), is_overall=True), reverse=True)
    last, first, months = reading.during(text, new), reading.during(text, old), new.end - old.end
    if min(last.value, first.value) <= 0 or not months:
        raise QuestionError("A compound rate needs two positive values, some time apart.")
    power = calc.operation("divide", *(map(calc.number, (12, months) if months % 12 else (1, months // 12))))
    return calc.operation("subtract", calc.operation("exp", calc.quotient(last, first), power), calc.number(1))


def contribution(reading: Reading, text: str) -> Calculation | None:
    """A part's change, as a share of the whole's change or in points of the whole's growth."""
    of_change = cue(r"(?:{share}|how much|how many) of (?:(?:the|total|overall|net|@|#|to) )*{move}").search(text)
    verb = cue(r"contribut\w+|add(?:ed)?(?= to)").search(text)
    part = whole = ""
    if verb and says("{move}", text):
        found = cue(r"(.*?)(?:contribut\w+|add(?:ed)?) (.*?)to (?!#)(.*)").fullmatch(text)
        part, whole = (f"{found[1]} {found[2]}", found[3]) if found else ("", "")
    if of_change and not (verb and part):
        found = cue(r"(.*?)(?<!\w)(?:{verb}|due to|from(?! #)) (.*)").fullmatch(text[of_change.end() :])
        whole = f"{of_change[0]} {found[1] if found else text[of_change.end() :]}"
        part = f"{text[: of_change.start()]} {found[2] if found else ''}"
    elif not (verb and says("{move}", text)):
        return None
    if not reading.question.mentions_in(part) or (
        not reading.question.mentions_in(whole) and not verb and of_change and "the" not in of_change[0].split()
    ):
        if verb:
            raise NotPlain("It is not plain what contributes to what.")
        return None
    new, old = change_periods(reading.question, text, reading.periods(part), is_overall=False)
    part, whole = (
        without(r"{share}|{move}|{time}|contribut\w+|explained|driven|caused", side) for side in (part, whole)
    )
    part, whole = part_and_whole(reading.question, part, whole)
    change = calc.difference(reading.during(part, new), reading.during(part, old))
    before = reading.during(whole, old)
    if reading.points or not (reading.wants_percent or of_change or says("{grow}", text)):
        return replace(calc.quotient(change, before), unit=POINTS) if reading.points else change
    if not (of_change or reading.wants_percent) and "contribution" not in text:
        raise NotPlain("Say whether the contribution is wanted in percentage points, or as a share of the change.")
    base = calc.difference(reading.during(whole, new), before) if of_change or reading.wants_percent else before
    return replace(calc.quotient(change, base), unit=FRACTION if base is not before else POINTS)
