"""Numbers as people write them, in any locale, and how to tell a table's decimal mark."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from nrpd_utils.core.errors import DataError

_CURRENCY = re.compile(
    r"(?:\b(?:US|AU?|CA?|NZ|HK|S|R))?[$€£¥₹₩₽₺₪¢]"
    r"|(?<![^\W\d])(?:USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|SEK|NOK|DKK|PLN|kr\.?|zł|Kč)(?![^\W\d])"
)
_FOOTNOTE = re.compile(r"(?<=[\d%)])\s*(?:[*†‡¹²³⁴⁵]+|\([a-z]\)|\[\w\])$|(?<=[\d%)])\s+\(\d\)$")
_SIGNED = re.compile(
    r"(?P<before>[-+(]?)\s*(?P<digits>[\d.,][\d.,' ]*?(?:[eE][-+]?\d{1,3})?)\s*(?P<after>%?\s*[-)]?\s*%?)", re.ASCII
)
_SIGNS = str.maketrans("\u2212\u2013\u2014\u2010\u2011\u2019", "-----'") | {
    0xFF00 + k: 0x20 + k for k in range(1, 26)
}  # Full width
_PATTERNS = {
    mark: re.compile(
        rf"(?:[1-9]\d{{0,2}}(?P<gap>[{other}' ])\d{{3}}(?:(?P=gap)\d{{3}})*|\d+|(?=[{mark}]\d)"
        + r"|[1-9]\d?(?:,\d\d)+,\d{3}" * (mark == ".")  # India's 12,34,567
        + rf")(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


class Amount(NamedTuple):
    negative: bool
    digits: str
    percent: bool

    @property
    def marks(self) -> set[str]:
        """The decimal marks under which it is a number."""
        return {mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(self.digits)}

    def spelt(self, mark: str) -> str:
        digits = re.sub(rf"[^\d{mark}eE+-]", "", self.digits).replace(",", ".").lower().removesuffix(".")
        return "-" * self.negative + digits + "%" * self.percent


def amount_in(cell: str) -> Amount | None:
    """None for anything else, and that includes `1.2m`: it may be metres."""
    text = _CURRENCY.sub("", _FOOTNOTE.sub("", cell.removeprefix("'").translate(_SIGNS))).strip()
    if not (found := _SIGNED.fullmatch(text)):
        return None
    signs = found["before"] + found["after"].replace("%", "").strip()
    amount = Amount(signs in ("-", "()"), found["digits"], "%" in found["after"])
    return amount if signs in ("", "+", "-", "()") and amount.marks else None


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
