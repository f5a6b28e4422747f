"""What words say of a figure: that it adds up over time, stands at a date, or does neither."""

import re
from collections.abc import Iterable
from typing import Literal

from nrpd_utils.tables.words import has_word

Nature = Literal["flow", "balance", "rate"]
_CUMULATIVE = re.compile(r"\b(?:ytd|year[ -]to[ -]date|running (?:total|sum))\b", re.I)


def nature_in(texts: Iterable[str], table_has_income: bool) -> Nature | None:
    """Return the nature that the first telling text gives a figure, if any tells."""
    for text in texts:
        if _names_rate(text):
            return "rate"
        if _CUMULATIVE.search(text):
            return "balance"
        is_flow = has_word(text, "flows")
        is_balance = has_word(text, "balances") or (table_has_income and has_word(text, "bank_balances"))
        if is_balance and (not is_flow or has_word(text, "closings")):
            return "balance"
        if is_flow:
            return "flow"
    return None


def nature_of_subject(title: str, corner: str) -> Nature | None:
    """Return the nature of what a table says that it is about, in its title or else in its corner."""
    if nature := nature_in([title], table_has_income=False):
        return nature
    if has_word(corner, "levels"):
        return "balance"
    return "flow" if has_word(corner, "flows") else None


def stands_at_a_date(name: str) -> bool:
    """Return whether a name says outright that it is a balance, as `Closing cash` does and `Staff` does not."""
    return has_word(name, "closings") or has_word(name, "levels") or bool(_CUMULATIVE.search(name))


def _names_rate(text: str) -> bool:
    """Return whether a text has a word for a rate. The `share` of `market share` is one, unlike a firm's shares."""
    text = text.lower()
    for of_stock in ("shares", "share-based", "share re"):
        text = text.replace(of_stock, "")
    return has_word(text, "rates")
