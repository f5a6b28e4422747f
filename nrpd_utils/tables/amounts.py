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
_FULL_WIDTH = {0xFF00 + offset: 0x20 + offset for offset in range(1, 26)}  # East Asian digits and signs.
_SIGNS = str.maketrans("\u2212\u2013\u2014\u2010\u2011\u2019", "-----'") | _FULL_WIDTH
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
_SUFFIX = re.compile(r"(?<=\d)(?P<space> ?)(?P<name>[^\W\d]+|°[CF]|\u00d7)(?=\)?$)")


class Amount(NamedTuple):
    """`unit` is the currency or unit that was printed with it, and `scale` that of a suffix such as the B of 1.2B."""

    negative: bool
    digits: str
    percent: bool
    unit: str = ""
    scale: int = 1

    @property
    def marks(self) -> set[str]:
        """Return the decimal marks under which it is a number."""
        return {mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(self.digits)}

    def spelt(self, mark: str) -> str:
        """Return it as `-1234.5`, given its decimal mark. It is `Marked` if it has a unit or would pass for a year."""
        ungrouped = re.sub(rf"[^\d{mark}eE+-]", "", self.digits)
        digits = ungrouped.replace(",", ".").lower().removesuffix(".")
        if self.scale != 1:
            digits = f"{(Decimal(digits) * self.scale).normalize():f}"
        sign = "-" if self.negative else ""
        percent = "%" if self.percent else ""
        number = f"{sign}{digits}{percent}"
        if self.unit or (is_year(number) and number != self.digits):
            number = Marked(number)
            number.unit = self.unit
        return number


def amount_in(cell: str) -> Amount | None:
    """Return the amount in a cell that is a number with any signs, currency and footnote marks, or else None."""
    if not _DIGIT.search(cell):
        return None
    text = cell.removeprefix("'").translate(_SIGNS)
    text = _FOOTNOTE.sub("", text)
    found = _SIGNED.fullmatch(_CURRENCY.sub("", text).strip())
    if not found:
        return None
    signs = found["before"] + found["after"].replace("%", "").strip()
    currency = _CURRENCY.search(cell)
    amount = Amount(
        negative=signs in ("-", "()"),
        digits=found["digits"],
        percent="%" in found["after"],
        unit=currency[0] if currency else "",
    )
    return amount if signs in ("", "+", "-", "()") and amount.marks else None


def amount_with_suffix(cell: str) -> Amount | None:
    """Return the amount in a cell that ends with a flag, a scale or a unit: `72.9 b`, `1.2B`, `3.4x`, `12 kg`."""
    suffix = _SUFFIX.search(cell)
    if suffix and (amount := amount_in(cell[: suffix.start()] + cell[suffix.end() :])):
        name = suffix["name"]
        if scale := _scale_of(name, is_money=bool(amount.unit), is_attached=not suffix["space"]):
            return amount._replace(scale=int(scale))
        if name.lower() in ("x", "\u00d7"):
            return amount._replace(unit="x")
        if name.lower() in PHYSICAL and (len(name) > 1 or name in "ghL"):
            return amount._replace(unit=name)
    return amount_in(_FLAG.sub("", cell)) if _FLAG.search(cell) else None


def _scale_of(suffix: str, is_money: bool, is_attached: bool) -> float | None:
    """Return the scale that a suffix clearly stands for, or None. `1.2m` may be metres, and `72.9 b` is flagged."""
    is_scale_word = len(suffix) > 2 or suffix in ("bn", "mn", "MM")
    is_scale_letter = is_attached and suffix in "kKMBT"
    if is_money or is_scale_word or is_scale_letter:
        return SCALES.get("tn" if suffix == "T" else suffix.lower())
    return None


def decimal_mark(cells: Iterable[tuple[str, Amount]], delimiter: str) -> str:
    """Return the decimal mark that a table's amounts show, or raise a DataError if they disagree or leave it open.

    Each amount comes after words for where it is. `1,234` alone settles nothing.
    """
    shown: dict[str, str] = {}  # For each mark, where it can only be the decimal one.
    unclear: dict[str, str] = {}  # And where it could also group thousands.
    has_whole_numbers = False
    for where, amount in cells:
        separators = set(amount.digits) & set(".,")
        if not separators:
            has_whole_numbers = True
        elif len(amount.marks) == 1:
            shown.setdefault(min(amount.marks), where)
        else:
            unclear.setdefault(min(separators), where)
    if len(shown) > 1:
        raise DataError(f"{shown['.']} has a decimal point and {shown[',']} a decimal comma. Make them agree.")
    if shown:
        return min(shown)
    if unclear and _may_be_decimal_comma(set(unclear), has_whole_numbers, delimiter):
        where = unclear.get(".") or unclear[","]
        raise DataError(f"{where} could be thousands or a decimal. Give the decimal mark: --decimal . or --decimal ,")
    return "."


def _may_be_decimal_comma(separators: set[str], has_whole_numbers: bool, delimiter: str) -> bool:
    """Return whether there is reason to doubt the point, in a table whose separators could all group thousands."""
    # Programs that write semicolons do so because their decimal mark is the comma, but people do it anywhere.
    if delimiter == ";" or len(separators) > 1:
        return True
    return "." in separators and has_whole_numbers and delimiter != ","
