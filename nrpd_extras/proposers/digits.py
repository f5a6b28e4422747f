"""Hiding the numbers in a text. Every number is hidden, unless one of the patterns here shows it to be a label."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Literal

from nrpd_utils.core.periods import Mention, mentions
from nrpd_utils.tables.units import CURRENCIES

HIDDEN = "#"
Span = tuple[int, int]
# Where a text stands: as the name of a row or a column, where a figure could, or elsewhere, as a title or a memo does.
Place = Literal["name", "among figures", "elsewhere"]

_FRACTIONS = "\u00bc-\u00be\u2150-\u215e"
_NUMBER_WORD = (
    "(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    "|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|billion)"
)
_SIZE_WORD = "(?:hundred|thousand|million|billion|per ?cent|dollars|euros|pounds)"
_SPELT_AMOUNT = rf"\b(?:{_NUMBER_WORD}[ -](?:and )?)+{_SIZE_WORD}\b"
_SIGN = r"(?:(?<!\w)[-+\u2212]?\.?)?"
# With its sign and its separators, which would tell of its size.
_DIGITS = rf"{_SIGN}[\d{_FRACTIONS}]+(?:[.,'\u2019 ]\d{{3}}(?!\d)|[.,]\d+)*(?:e[-+]?\d+)?"
_NUMBER = re.compile(f"{_DIGITS}|{_SPELT_AMOUNT}", re.I)

_CURRENCY = "|".join((*map(re.escape, CURRENCIES), "cad", "aud", "nzd", "hkd", "sgd", "zar", "pln", "rs", "rm", "r"))
_QUANTIFIER = r"about|approx\w*|around|net of|total of|includes|excludes|paid"
_BEFORE_AMOUNT = re.compile(rf"(?:[$€£¥₹₩₽₺₪=~≈±<>≤≥]|\b(?:{_CURRENCY}|{_QUANTIFIER})\.?|^[-+]) ?$", re.I)
_AFTER_AMOUNT = re.compile(rf"%| ?(?:{_SIZE_WORD}|units|people|k|m|bn)\b", re.I)
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")

# Labels wherever they stand: a unit, the length of a period, an age group, and a code such as BL-2001.
_LABEL = re.compile(
    r"(?<![\d.,])(?<!\d[ '])000s?(?![\d.,])|\b(?:per|in|x) ?1(?:,?0)+s?\b(?![.,]\d)"
    r"|\b\d\d?[ -](?:months?|weeks?) (?:ended|ending|to)\b|\b(?:past|last|next|trailing) \d\d? (?:months|years)\b"
    r"|\baged? \d\d?(?: ?(?:to|[-\u2013]) ?\d\d?| (?:years )?(?:and|or) \w+|\+)"
    rf"|\b(?!(?:{_CURRENCY})-)(?-i:[A-Z]{{1,4}})(?:-\d+)+\b(?![.,]\d|%)",
    re.I,
)
_WHOLE = r"[$€£]?\d{1,3}(?:,\d{3})*"
_BELOW_OR_ABOVE = r"(?:under|over|below|above|up to|at least|top|(?:less|more|fewer|younger|older) than|[<>≤≥]=?)"
_BAND = (
    rf"(?:{_BELOW_OR_ABOVE} ?{_WHOLE}|{_WHOLE} ?(?:to(?: less than)?|or|[-\u2013]) ?{_WHOLE}|{_WHOLE} ?\+"
    rf"|{_WHOLE} (?:\w+ )?(?:and|or) (?:over|under|above|older|younger|more|less|fewer)"
    r"|\d\d?[ -](?:day|week|month|year)s?)"
)
# Labels only as the name of a row or a column: a band such as `18 to 24 years`, or a code such as B12.
_NAME = re.compile(
    rf"^(?:[^\W\d]+ ?)??{_BAND}(?:,? [^\W\d]+){{0,4}}$"
    rf"|\b(?!(?:{_CURRENCY})\d)(?-i:[A-Z]{{1,4}})\d{{1,4}}\b(?![.,]\d|%)",
    re.I,
)
_NUMBERED = re.compile(r"^([^\W\d]+) ?(\d{1,3})\b(?![.,]\d|%)")


def counts_up(numbers: Collection[int]) -> bool:
    """Return whether several numbers count from 0 or 1 with no gap."""
    return len(numbers) > 1 and min(numbers) <= 1 and max(numbers) - min(numbers) == len(set(numbers)) - 1


def numbering_words(texts: Iterable[str]) -> frozenset[str]:
    """Return the words that number a series in these texts, as `Run` does in `Run 1`, `Run 2` and `Run 3`."""
    numbers = defaultdict(set)
    for text in texts:
        if found := _NUMBERED.match(text):
            numbers[found[1].lower()].add(int(found[2]))
    return frozenset(word for word in numbers if counts_up(numbers[word]))


def _periods(text: str) -> tuple[Mention, ...]:
    lower = text.lower()
    return mentions(lower) if len(lower) == len(text) else ()


def _is_certain(text: str, mention: Mention) -> bool:
    """Return whether a period could be nothing else. `2019`, `3/10` and `12.2023` could all be figures."""
    spelt = text[mention.start : mention.stop]
    has_name = bool(re.search(r"[^\W\d]{2}|[qh]", spelt, re.I))
    return has_name or bool(re.match(r"\d{4}[-/m]\d|\d+([-/.])\d+\1\d|\d\d?[-/]\d{4}", spelt, re.I))


def starts_with_period(text: str) -> bool:
    """Return whether a text starts with a period that could be no figure, such as `2023-01` or `31 March`."""
    return any(mention.start == 0 and _is_certain(text, mention) for mention in _periods(text))


def _dates(text: str) -> list[Span]:
    """Return where a text has periods that could be no figures."""
    certain = [(mention.start, mention.stop) for mention in _periods(text) if _is_certain(text, mention)]
    return [(start, stop) for start, stop in certain if not _AFTER_AMOUNT.match(text, stop)]


def _years(text: str) -> list[Span]:
    """Return where a text has years that nothing marks as amounts."""
    return [
        year.span()
        for year in _YEAR.finditer(text)
        if not _BEFORE_AMOUNT.search(text, 0, year.start()) and not _AFTER_AMOUNT.match(text, year.end())
    ]


def without_numbers(text: str, kept: Collection[Span] = ()) -> str:
    """Return a text with `#` for each number that does not lie within one of the `kept` stretches."""

    def replacement(number: re.Match[str]) -> str:
        first_digit = number.end() - len(number[0].lstrip("-+\u2212."))
        is_kept = any(start <= first_digit and number.end() <= stop for start, stop in kept)
        return number[0] if is_kept else HIDDEN

    return _NUMBER.sub(replacement, text)


def without_figures(text: str, place: Place, numbering: Collection[str] = ()) -> str:
    """Return a text with `#` for each number that is not plainly a label. `numbering` has the `numbering_words`."""
    if not _NUMBER.search(text):
        return text
    kept = _dates(text) + [found.span() for found in _LABEL.finditer(text)]
    if place == "among figures":
        return without_numbers(text, kept)
    kept += _years(text)
    if place == "name":
        kept += [found.span() for found in _NAME.finditer(text)]
    numbered = _NUMBERED.match(text)
    if numbered and numbered[1].lower() in numbering:
        kept.append(numbered.span())
    return without_numbers(text, kept)


def may_be_name(text: str) -> bool:
    """Return whether a text that starts with a number could name a column: `2019`, `2019 (1)`, `1-3 years`."""
    if re.search(r"[$€£¥₹] ?\d{4}", text):
        return False
    rest = without_figures(text, "name")
    return not re.match(rf"[\W_]*{HIDDEN}", rest) and not text.startswith("(")
