"""Numbers as people write them, in any locale, and how to tell a table's decimal mark."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from nrpd_utils.core.errors import DataError
from nrpd_utils.core.numbers import is_year
from nrpd_utils.tables.units import PHYSICAL, SCALES, Marked

_CURRENCY = re.compile(
    r"(?:\b(?:US|AU?|CA?|NZ|HK|S|R))?[$€£¥₹₩₽₺₪¢]"
    r"|(?<![^\W\d])(?:USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|SEK|NOK|DKK|PLN|kr\.?|zł|Kč)(?![^\W\d])"
)
_DIGIT = re.compile(r"\d")
_FOOTNOTE = re.compile(
    r"(?<=[\d%)])\s*(?:[*†‡][*†‡¹²³⁴⁵]*|\([a-z]\)|(?:\[\w\]|\[\d\d\]|\[\^\w+\])+)$|(?<=[\d%)])\s+\(\d\)$"
    r"|(?<=[\d%)])(?<!^10)(?<!^2)\s*[¹²³⁴⁵][*†‡¹²³⁴⁵]*$"  # `10³` may be a power.
)
_SIGNED = re.compile(
    r"(?P<before>[-+(]?)\s*(?P<digits>[\d.,][\d.,' ]*?(?:[eE][-+]?\d{1,3})?)\s*(?P<after>%?\s*[-)]?\s*%?)", re.ASCII
)
_SIGNS = str.maketrans("\u2212\u2013\u2014\u2010\u2011\u2019", "-----'") | {
    0xFF00 + k: 0x20 + k for k in range(1, 26)
}  # Full width
_PATTERNS = {
    mark: re.compile(
        rf"(?:[1-9]\d{{0,2}}(?P<gap>[{other}' ])\d{{3}}(?:(?P=gap)\d{{3}})*|\d+|(?=[{mark}]\d)"
        + (r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else "")  # India's 12,34,567
        + rf")(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
# Flags of a statistical office, as in `72.9 b`, and footnotes such as `275 2)`.
_FLAG = re.compile(r"(?<=[\d%)])(?: (?:[bcdefnprsuz]{1,3}|\d\)|[a-z]\))| ?[EFpr]| ?\((?:est|prov)\w*\.?\))$")
_SUFFIX = re.compile(r"(?<=\d)( ?)([^\W\d]+|°[CF]|\u00d7)(?=\)?$)")


class Amount(NamedTuple):
    """`unit` is the currency or unit that was printed with it, and `scale` that of a suffix such as the B of 1.2B."""

    negative: bool
    digits: str
    percent: bool
    unit: str = ""
    scale: int = 1

    @property
    def marks(self) -> set[str]:
        """The decimal marks under which it is a number."""
        return {mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(self.digits)}

    def spelt(self, mark: str) -> str:
        digits = re.sub(rf"[^\d{mark}eE+-]", "", self.digits).replace(",", ".").lower().removesuffix(".")
        digits = digits if self.scale == 1 else f"{(Decimal(digits) * self.scale).normalize():f}"
        number = f"{'-' if self.negative else ''}{digits}{'%' if self.percent else ''}"
        if self.unit or (is_year(number) and number != self.digits):
            number = Marked(number)
            number.unit = self.unit
        return number


def amount_in(cell: str) -> Amount | None:
    """A number with its signs, currency and footnote marks. None for anything else."""
    if not _DIGIT.search(cell):
        return None
    text = _CURRENCY.sub("", _FOOTNOTE.sub("", cell.removeprefix("'").translate(_SIGNS))).strip()
    if not (found := _SIGNED.fullmatch(text)):
        return None
    signs, currency = found["before"] + found["after"].replace("%", "").strip(), _CURRENCY.search(cell)
    amount = Amount(signs in ("-", "()"), found["digits"], "%" in found["after"], currency[0] if currency else "")
    return amount if signs in ("", "+", "-", "()") and amount.marks else None


def amount_with_suffix(cell: str) -> Amount | None:
    """The same with a flag, a scale or a unit after it: `72.9 b`, `1.2B`, `3.4x`, `12 kg`. `1.2m` may be metres."""
    suffix = _SUFFIX.search(cell)
    if suffix and (amount := amount_in(cell[: suffix.start()] + cell[suffix.end() :])):
        space, name = suffix.groups()
        is_clear = amount.unit or len(name) > 2 or name in ("bn", "mn", "MM") or (not space and name in "kKMBT")
        if is_clear and (scale := SCALES.get("tn" if name == "T" else name.lower())):
            return amount._replace(scale=int(scale))
        if name.lower() in ("x", "\u00d7"):
            return amount._replace(unit="x")
        if name.lower() in PHYSICAL and (len(name) > 1 or name in "ghL"):
            return amount._replace(unit=name)
    return amount_in(_FLAG.sub("", cell)) if _FLAG.search(cell) else None


def decimal_mark(cells: Iterable[tuple[str, Amount]], delimiter: str) -> str:
    """From a table's amounts, each with words for where it is. `1,234` alone settles nothing."""
    shown: dict[str, str] = {}
    either: dict[str, str] = {}
    whole = False
    for where, amount in cells:
        separators = set(amount.digits) & set(".,")
        whole |= not separators
        if separators and len(amount.marks) == 1:
            shown.setdefault(min(amount.marks), where)
        elif separators:
            either.setdefault(min(separators), where)
    if len(shown) > 1:
        raise DataError(f"{shown['.']} has a decimal point and {shown[',']} a decimal comma. Make them agree.")
    if shown:
        return min(shown)
    # Programs that write semicolons do so because their decimal mark is the comma, but people do it anywhere.
    if (either and delimiter == ";") or len(either) > 1 or ("." in either and whole and delimiter != ","):
        where = either.get(".") or either[","]
        raise DataError(f"{where} could be thousands or a decimal. Give the decimal mark: --decimal . or --decimal ,")
    return "."
