"""Amounts in prose, with what their sentence says of each: currency, scale, period, and whether it is a change."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.phrase import Phrase
from nrpd_utils.core.errors import QuestionError
from nrpd_utils.core.numbers import is_year
from nrpd_utils.core.words import FUNCTION_WORDS
from nrpd_utils.tables.periods import Period, periods_in
from nrpd_utils.tables.units import CURRENCIES, FRACTION, PHYSICAL, SCALES, Unit, currency_of

_NAMED = "|".join(name for name in CURRENCIES if name.isalpha())
_SCALE = "|".join(name for name in SCALES if name.isalpha())
_AMOUNT = re.compile(
    rf"(?:(?P<mark>(?-i:\b[A-Z]{{1,3}})?[$€£¥₹]|\b(?:{_NAMED})|\b(?!FY)(?-i:[A-Z]{{3}})(?= ?\d)) ?)?"
    r"(?(mark)|(?<![\w.]))(?P<open>\( ?)?(?P<minus>(?<![\w%)])[-\u2212])?"
    r"(?P<digits>\d+(?:,\d{3})*(?:\.\d+)?|(?<!\w)\.\d+)(?(open)(?P<close> ?\))?)"
    r"(?: ?(?P<percent>%|percent\b|per cent\b)"
    rf"|(?:[ -]?(?P<scale>{_SCALE})\b)?(?: ?(?:(?:us|u\.s\.) )?(?P<word>[^\W\d]+\b|[$€£¥₹]))?)",
    re.IGNORECASE,
)
_PART_OF_YEAR = re.compile(r"\b(?:quarter\w*|month\w*|week\w*|half|halves|semester|[qh][1-4]|daily|(?:per|a) day)\b")
_ABOUT = r"(?:approximately|about|around|roughly|nearly|almost|some|a total of)"


class Amount(NamedTuple):
    """An amount in a sentence: as it is printed, as a plain number, and with what the sentence says of it."""

    printed: str
    number: str
    unit: Unit
    noun: str  # What it counts, if it has no currency's mark: the `pesos` of `14 million pesos`.
    period: Period | None
    sentence: str
    doubt: str  # Why it cannot be taken for a level in that period, as a clause.


def _unit(found: re.Match[str]) -> Unit:
    if found["percent"]:
        return FRACTION
    scale = SCALES[found["scale"].lower()] if found["scale"] else 1
    word = (found["word"] or "").lower()
    if found["mark"]:  # Any three capitals may be a currency's code.
        return Unit(currency_of(found["mark"]), scale)
    if word in CURRENCIES:
        return Unit(currency_of(found["word"]), scale)
    if word in PHYSICAL:
        return PHYSICAL[word]._replace(scale=scale * PHYSICAL[word].scale)
    return Unit("", scale)


def _noun(found: re.Match[str]) -> str:
    """Return the word for what an amount counts, or nothing if it has a currency's mark or no such word."""
    word = (found["word"] or "").lower()
    return "" if found["mark"] or word in FUNCTION_WORDS else word


def _number(found: re.Match[str]) -> str:
    is_negative = found["minus"] or (found["close"] and found["mark"])  # As in `$(4) million`.
    sign = "-" if is_negative else ""
    percent = "%" if found["percent"] else ""
    return sign + found["digits"].replace(",", "") + percent


def _printed(found: re.Match[str]) -> str:
    """Return an amount as the text prints it, with the word after it only if that is its currency or its unit."""
    word = (found["word"] or "").lower()
    is_own = not word or word in CURRENCIES or word in PHYSICAL
    stop = found.end() if is_own else found.start("word")
    return found.string[found.start() : stop].strip(" (")


def _stop(found: re.Match[str]) -> int:
    """Return where an amount stops, without the word after it that the match takes in."""
    return found.start("word") if found["word"] else found.end()


def _is_change(found: re.Match[str]) -> bool:
    """Return whether an amount says by how much something moved. In `rose by 3 to 14`, 3 does and 14 does not."""
    following = found.string[_stop(found) :].lower().lstrip()
    if re.match(r"(?:net )?(?:increase|decrease|decline|rise|fall|drop|reduction|higher|lower|more|less)\b", following):
        return True
    is_change = False
    start = 0
    for amount in _AMOUNT.finditer(found.string):
        before = found.string[start : amount.start()].lower()
        start = _stop(amount)
        is_end = re.search(rf"\b(?:to|from) (?:{_ABOUT} )?$", before) and not is_year(amount["digits"])
        if is_end:
            is_change = False
        elif Phrase.of_text(before).has("MOVE|up|down"):
            is_change = True
        if amount.start() == found.start():
            break
    return is_change


def _period(sentence: str, year: int) -> tuple[Period | None, bool]:
    """Return the period that a sentence gives an amount of this year, and whether that is clear."""
    text = sentence.lower()
    named = periods_in(text)
    periods = {period for period, _, _ in named if period.year == year}
    for _, start, stop in named:
        text = text[:start] + " " * (stop - start) + text[stop:]
    has_part = _PART_OF_YEAR.search(text) or Phrase.of_text(text).has("TO_DATE|TRAILING")
    has_stray_part = has_part or any(not period.year for period, _, _ in named)
    return min(periods, default=None), len(periods) < 2 and not has_stray_part


def amount_in(sentence: str, number: str, year: int) -> Amount:
    """Return the amount that a sentence spells with this number's digits. `year` is the one that it seems to be of."""
    digits = number.strip("-%")
    matches = [found for found in _AMOUNT.finditer(sentence) if found["digits"].replace(",", "") == digits]
    if not matches:
        raise QuestionError(f"The text has no amount {number}.")
    first = matches[0]
    printed = _printed(first)
    period, is_clear = _period(sentence, year)
    doubt = ""
    if len({(_number(found), _unit(found)) for found in matches}) > 1:
        doubt = f"the text has {digits} in two units"
    elif any(map(_is_change, matches)):
        doubt = f"the text gives {printed} as a change, and not as a level"
    elif not is_clear:
        doubt = f"the text does not make plain which period {printed} is for"
    return Amount(
        printed=printed,
        number=_number(first),
        unit=_unit(first),
        noun=_noun(first),
        period=period,
        sentence=sentence,
        doubt=doubt,
    )


def common_scale(amounts: Sequence[Amount], cell_units: Sequence[Unit]) -> float:
    """Return the scale to compute in: the table's if a cell is read, and otherwise the text's smallest."""
    in_table = [unit.scale for unit in cell_units if is_scalable(unit)]
    in_text = [amount.unit.scale for amount in amounts if is_scalable(amount.unit)]
    return min(in_table or in_text, default=1)


def is_scalable(unit: Unit) -> bool:
    """Return whether a unit is money or has a word such as `million`. A percentage or a mass is neither."""
    if unit.kind == "%" or unit.symbol:
        return False
    return unit.kind not in ("", "count", "x") or unit.scale != 1


def figure_of(amount: Amount, scale: float | None) -> Calculation:
    """Return an amount as a figure in this scale, so $1.2 billion is 1200 in millions. With None it is as printed."""
    if scale is None or not is_scalable(amount.unit):
        return Calculation("amount", unit=amount.unit, number=amount.number)
    number = Decimal(amount.number) * Decimal(amount.unit.scale) / Decimal(scale)
    return Calculation("amount", unit=amount.unit._replace(scale=scale), number=f"{number.normalize():f}")
