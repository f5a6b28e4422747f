"""From text with its formatting to plain text, so that no mark, deletion or second figure runs into a number."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Literal, NamedTuple

from nrpd_utils.tables.amounts import amount_in, amount_with_suffix

Kind = Literal["plain", "raised", "struck"]
APART = " | "  # Between figures that would otherwise be read as one.
_RAISED_SIGN = re.compile(r"[$€£¥%()]+|[.,]\d+|st|nd|rd|th")
_EXPONENT = re.compile(r"[-+\u2212]?\d{1,3}")
_TIMES_TEN = re.compile(r"(?<=\d)\s*[x\u00d7·*]\s*10$")
_BASE = re.compile(r"(?<![\w.,$€£])(?<!\w )(?:10|2)$")
_WHOLE_PRICE = re.compile(r"[$€£]\s*\d{1,3}$")
_LENGTH = re.compile(r"(?<![^\W\d])(?<![$€£])(?:[kcm]?m|ft)$")
_FIGURE = re.compile(r"(?!\(.*\)$).*\d.*|[-\u2012-\u2015]")


class Run(NamedTuple):
    """A stretch of text in one format. `look` is any value that tells that format from others."""

    text: str
    kind: Kind = "plain"
    look: object = None


def _with_raised(before: str, raised: str) -> str:
    """Return a text with what is raised after it. A footnote mark is left out."""
    if _RAISED_SIGN.fullmatch(raised):
        return before + raised
    if not _EXPONENT.fullmatch(raised):
        return before
    return _with_raised_number(before, raised)


def _with_raised_number(before: str, raised: str) -> str:
    """Return a text with a raised number after it, as an exponent, as a doubt, or not at all if it marks a footnote."""
    end = before[-20:]
    if times_ten := _TIMES_TEN.search(end):
        return f"{before.removesuffix(times_ten[0])}e{raised}"
    has_sign = not raised.isdecimal()
    if has_sign and before.strip() == "10":
        return f"1e{raised}"
    if _BASE.search(end) or (has_sign and end[-1:].isdigit()):
        return f"{before}^{raised} (a power, or a footnote mark)"
    if _WHOLE_PRICE.search(end) and len(raised) == 2:
        return f"{before}^{raised} (cents, or a footnote mark)"
    is_area_or_volume = raised in ("2", "3") and _LENGTH.search(end)
    return before + raised if is_area_or_volume else before


def _with_plain(before: str, runs: list[Run]) -> str:
    """Return a text with plain runs after it. Digits in two formats, as in `201<small>1</small>`, are two figures."""
    text = before
    for _, alike in groupby(runs, key=lambda run: run.look):
        piece = "".join(run.text for run in alike)
        digits_meet = text[-1:].isdigit() and piece[:1].isdigit()
        text += APART + piece if digits_meet else piece
    return text


def plain_text(runs: Iterable[Run]) -> str:
    """Return what a reader takes a cell or a paragraph to say. Its line breaks are kept."""
    text = struck = last_kind = ""
    for kind, group in groupby(runs, key=lambda run: run.kind):
        alike = list(group)
        piece = "".join(run.text for run in alike)
        is_between_marks = last_kind == "raised" and piece.strip() == ","
        if kind == "struck":
            struck += piece
        elif kind == "raised":
            text = _with_raised(text, piece.strip())
        elif not is_between_marks:
            text = _with_plain(text, alike)
        last_kind = kind
    if struck.strip() and not text.strip():
        return f"struck out: {struck}"
    return text.strip()


def on_one_line(cell: str) -> str:
    """Return a cell's lines joined. Figures on two lines stay apart, though `180 201` could be one number."""
    lines = [" ".join(line.split()) for line in cell.splitlines() if line.strip()]
    joined = " ".join(lines)
    figures = list(filter(_FIGURE.fullmatch, lines))
    if len(figures) > 1 and (amount_in(joined) or amount_with_suffix(joined)):
        return APART.join(lines)
    return joined
