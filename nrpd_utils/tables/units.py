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
        """A value as a person writes it: `24.3%`, `$48.62 million`, `6.58 g`."""
        value *= 100 * self.scale if self.kind == "%" and self != BASIS_POINTS else 1
        places = 1 if self.kind == "%" and abs(value) >= 10 else 2
        digits = f"{abs(value):,.{places}f}".rstrip("0").rstrip(".") if abs(value) >= 1 else f"{abs(value):.3g}"
        sign = "-" if value < 0 else ""
        if self.symbol or self.kind in ("%", "x"):
            return f"{sign}{digits} {self.symbol}" if self.symbol else f"{sign}{digits}{self.kind}"
        scale = "" if self.scale == 1 else _SCALE_NAMES.get(self.scale, f"x {self.scale:g}")
        return f"{sign}{self.kind if self.is_money else ''}{digits} {scale}".strip()


NO_UNIT, FRACTION, POINTS = Unit(), Unit("%"), Unit("%", 1, "percentage points")
BASIS_POINTS = Unit("%", 1e-4, "basis points")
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
_BRACKETED = re.compile(r"[(\[](?:in )?([^()\[\]]+)[)\]]|(?:, | in |^in )([^ ,]+)$| (\w{2,3}|g)$|^(\w{2,})$")


@lru_cache(maxsize=20_000)
def unit_in(header: str) -> Unit | None:
    """The unit that a header or a title states."""
    text = re.sub(r"\b(?:except|unless)\b[^)]*", "", cased := normal(header), flags=re.I).lower()
    bare = re.sub(r"(?<!\d{3})\d ?%", "", text)  # `5% notes` states no unit, and `2023 %` does.
    if re.search(r"%(?! ?(?:ci|conf))|\b(?:percent(?:age)?|per cent|pct)\b|^pc\b", bare):
        return Unit("%", 0.01)
    found = list(MONEY.finditer(text))
    currency = next((CURRENCIES[match["currency"]] for match in found if match["currency"]), "")
    scales = [match["before"] or match["scale"] for match in found] + [match["alone"] for match in found]
    scale = next((SCALES[name] for name in scales if name), 1)
    over = re.search(r"(?:^|[ (\[])([^\W\d]+)(?:/| per | )([^\W\d]+[23]?)[)\]]?$", text)
    if over and (a := PHYSICAL.get(over[1])) and (b := PHYSICAL.get(over[2])):
        return Unit(f"{a.kind}/{b.kind}", a.scale / b.scale, f"{over[1]}/{over[2]}")
    for match in _BRACKETED.finditer(cased) if not currency else ():
        name = re.sub(rf"(?:{_SCALE})(?: of)? ?", "", next(filter(None, match.groups()))).strip()
        if (unit := PHYSICAL.get(name.lower())) and (match[1] or name.lower() not in ("min", "hr", "bar", "pa", "mi")):
            return Unit(unit.kind, unit.scale * scale, name if scale == 1 else f"{_SCALE_NAMES[scale]} {name}")
        if match[1] and re.fullmatch(r"[^\d\s]\S{0,5}/\S{1,6}", name):
            return Unit(name, 1, name)
        if match[1] and name.lower() in ("x", *LISTS["counts"].split()):
            return Unit("x" if name.lower() == "x" else "count", scale)
    return Unit(currency, scale) if found else None


def currency_of(mark: str) -> str:
    """Return one name for each currency that a cell can be marked with, or '' for a mark such as `kg`."""
    if mark == "x" or mark.lower() in PHYSICAL:
        return ""
    return _CODES.get(mark) or CURRENCIES.get(mark.lower(), mark)


class Marked(str):
    """A cell's plain number, which remembers that the file printed it as an amount, and in what unit if any."""

    unit = ""
