"""Units as headers, titles and cells state them: `$`, `in millions`, `(%)`, `kg`."""

import re
from functools import lru_cache
from typing import NamedTuple

from nrpd_utils.tables.words import LISTS, normal

CURRENCIES = {name: sign for sign, names in LISTS["currencies"].items() for name in names.split()}
SCALES = {name: scale for names, scale in LISTS["scales"].items() for name in names.split()}
# Marks that `CURRENCIES` lacks, or takes for another currency's. Any other mark stands for itself.
_CODES = {"US$": "$", "A$": "AUD", "AU$": "AUD", "C$": "CAD", "CA$": "CAD", "NZ$": "NZD", "HK$": "HKD", "zł": "PLN"}
_CODES |= {"CNY": "CNY", "SEK": "SEK", "NOK": "NOK", "DKK": "DKK"}
_SCALE_NAMES = {scale: names.split()[0] for names, scale in LISTS["scales"].items()}


class Unit(NamedTuple):
    """`kind` is a currency sign, `%`, `x`, `count`, a physical quantity such as `mass`, or empty if unknown.

    A number times `scale` is in the kind's base unit. So 12.4 under `Margin (%)` has the scale 0.01, and the cell
    `12.4%`, whose value is 0.124, has the scale 1.
    """

    kind: str = ""
    scale: float = 1
    symbol: str = ""

    @property
    def is_money(self) -> bool:
        return self.kind in LISTS["currencies"]

    def show(self, value: float) -> str:
        """Return a value as a person writes it: `24.3%`, `$48.62 million`, `6.58 g`."""
        if self.kind == "%" and self != BASIS_POINTS:
            value *= 100 * self.scale
        sign = "-" if value < 0 else ""
        digits = self._digits(abs(value))
        if self.symbol:
            return f"{sign}{digits} {self.symbol}"
        if self.kind in ("%", "x"):
            return f"{sign}{digits}{self.kind}"
        currency = self.kind if self.is_money else ""
        scale = "" if self.scale == 1 else _SCALE_NAMES.get(self.scale, f"x {self.scale:g}")
        return f"{sign}{currency}{digits} {scale}".strip()

    def _digits(self, size: float) -> str:
        """Return a number without a sign, rounded to the digits that a person would give."""
        if size < 1:
            return f"{size:.3g}"
        places = 1 if self.kind == "%" and size >= 10 else 2
        return f"{size:,.{places}f}".rstrip("0").rstrip(".")


NO_UNIT = Unit()
FRACTION = Unit("%")
POINTS = Unit("%", symbol="percentage points")
BASIS_POINTS = Unit("%", scale=1e-4, symbol="basis points")
PHYSICAL = {
    name: Unit(kind, scale, kind if kind.startswith("°") else names.split()[0].replace("wh", "Wh"))
    for kind, units in LISTS["units"].items()
    for names, scale in units.items()
    for name in names.split()
}
_CURRENCY = "|".join(rf"\b{name}(?=\b|m\b|k\b|bn\b|0)" if name.isalpha() else re.escape(name) for name in CURRENCIES)
_SCALE = r"(?:thousand|million|billion|trillion)s?\b|(?<![\d,.])000s?\b|\b(?:bn|mn|mio)\b"
# Money, with or without a scale, or a scale alone.
MONEY = re.compile(
    rf"(?:\b(?P<before>[km])(?=[$€£]|eur\b|usd\b))?(?:\bus ?)?(?P<currency>{_CURRENCY}|(?<=\b[km])(?:eur|usd))"
    rf"(?:[ ',]*(?:in )?(?P<scale>{_SCALE}|(?:[kmb]|mm|bn)\b))?|'?(?P<alone>{_SCALE})"
)
PAIRED = re.compile(r"\b(?:n|no\.?|mean|median) ?[(\[] ?(%|sd|se|sem|iqr|range)[)\]]", re.I)  # As over `42 (17.5)`.
_UNIT_PLACE = re.compile(  # In brackets, after a comma or `in`, as a short last word, or as the whole header.
    r"[(\[](?:in )?(?P<bracketed>[^()\[\]]+)[)\]]|(?:, | in |^in )([^ ,]+)$| (\w{2,3}|g)$|^(\w{2,})$"
)
_ALSO_WORDS = ("min", "hr", "bar", "pa", "mi")  # These are units only in brackets.
_EXCEPTION = re.compile(r"\b(?:except|unless)\b[^)]*", re.I)
_RATE_IN_NAME = re.compile(r"(?<!\d{3})\d ?%")  # `5% notes` states no unit, and `2023 %` does.
_PERCENT = re.compile(r"%(?! ?(?:ci|conf))|\b(?:percent(?:age)?|per cent|pct)\b|^pc\b")
_QUOTIENT = re.compile(r"(?:^|[ (\[])(?P<top>[^\W\d]+)(?:/| per | )(?P<bottom>[^\W\d]+[23]?)[)\]]?$")


@lru_cache(maxsize=20_000)
def unit_in(header: str) -> Unit | None:
    """Return the unit that a header or a title states, or None."""
    cased = normal(header)
    text = _EXCEPTION.sub("", cased).lower()
    if _PERCENT.search(_RATE_IN_NAME.sub("", text)):
        return Unit("%", scale=0.01)
    if quotient := _quotient_in(text):
        return quotient
    money = _money_in(text)
    if money and money.kind:
        return money
    return _measure_in(cased, scale=money.scale if money else 1) or money


def _money_in(text: str) -> Unit | None:
    """Return the first currency in a lower-case text with its scale, or None if the text has neither.

    A scale beside a currency, as in `k€` or `$m`, goes before one that stands alone.
    """
    found = list(MONEY.finditer(text))
    if not found:
        return None
    currency = next((CURRENCIES[match["currency"]] for match in found if match["currency"]), "")
    scales_beside = [match["before"] or match["scale"] for match in found]
    scales_alone = [match["alone"] for match in found]
    scale = next((SCALES[name] for name in scales_beside + scales_alone if name), 1)
    return Unit(currency, scale)


def _quotient_in(text: str) -> Unit | None:
    """Return the quotient of two physical units, such as `mg/l`, that a lower-case text ends with."""
    found = _QUOTIENT.search(text)
    if not found or found["top"] not in PHYSICAL or found["bottom"] not in PHYSICAL:
        return None
    top = PHYSICAL[found["top"]]
    bottom = PHYSICAL[found["bottom"]]
    return Unit(f"{top.kind}/{bottom.kind}", scale=top.scale / bottom.scale, symbol=f"{found['top']}/{found['bottom']}")


def _measure_in(text: str, scale: float) -> Unit | None:
    """Return the unit other than money that a text has in brackets or at its end, times a scale that it states."""
    for match in _UNIT_PLACE.finditer(text):
        is_bracketed = match["bracketed"] is not None
        written = next(filter(None, match.groups()))
        name = re.sub(rf"(?:{_SCALE})(?: of)? ?", "", written).strip()
        physical = PHYSICAL.get(name.lower())
        if physical and (is_bracketed or name.lower() not in _ALSO_WORDS):
            symbol = name if scale == 1 else f"{_SCALE_NAMES[scale]} {name}"
            return Unit(physical.kind, scale=physical.scale * scale, symbol=symbol)
        if is_bracketed and (unit := _other_measure(name, scale)):
            return unit
    return None


def _other_measure(name: str, scale: float) -> Unit | None:
    """Return the unit that a word in brackets names, if it is a quotient that we do not know, a multiple or a count."""
    if re.fullmatch(r"[^\d\s]\S{0,5}/\S{1,6}", name):
        return Unit(name, symbol=name)
    if name.lower() == "x":
        return Unit("x", scale)
    if name.lower() in LISTS["counts"].split():
        return Unit("count", scale)
    return None


def currency_of(mark: str) -> str:
    """Return one name for each currency that a cell can be marked with, or '' for a mark such as `kg`."""
    if mark == "x" or mark.lower() in PHYSICAL:
        return ""
    return _CODES.get(mark) or CURRENCIES.get(mark.lower(), mark)


class Marked(str):
    """A cell's plain number, which remembers that the file printed it as an amount, and in what unit if any."""

    unit = ""
