"""The kinds of calculation that a question can plainly ask for, and the words that ask for each."""

from collections.abc import Iterator
from typing import NamedTuple

from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.cues import cue


class Cues(NamedTuple):
    """Words of which a question needs one to ask for a kind of calculation, and words that it may not have."""

    needed: str
    barred: str


_CHANGE = r"{move}|{differ}|{more}|{less}|{above}|{below}|{minus}|variation|up\w+|bump"
_RATE = r"percent(?:age|ual)?(?! points?)|%|{grow}|rate of return|returns?"
CUES = {
    "subtract": Cues(needed=_CHANGE, barred=rf"{{average}}|times|ratio of|{_RATE}"),
    "growth": Cues(needed=_RATE, barred="{average}|{points}|{cagr}"),
    "divide": Cues(
        needed="{share}|{per}|percentage|%|ratio|times|margin|slice|chunk", barred="{move}|{differ}|{points}"
    ),
    "add": Cues(needed="{total}|and|or|plus", barred=rf"{{average}}|{{move}}|{{differ}}|{{share}}|ratio|{_RATE}"),
    "average": Cues(needed="{average}", barred="{move}|{differ}|weighted"),
    "average_change": Cues(needed=_CHANGE, barred=_RATE),
    "greater": Cues(needed="^(?:was|were|is|are|did|does|do|has|have)", barred="how|what"),
    "max": Cues(needed="{max}", barred="{move}|{differ}"),
    "min": Cues(needed="{min}", barred="{move}|{differ}"),
}
AGGREGATE_KINDS = ("add", "average", "max", "min")


def asks_for(question: str, result: Calculation) -> bool:
    """Return whether a lower-case question has the words for a calculation's kind, and none against it."""
    kind = kind_of(result)
    if kind is None:
        return False
    cues = CUES[kind]
    return bool(cue(cues.needed).search(question)) and not cue(cues.barred).search(question)


def kind_of(result: Calculation) -> str | None:
    """Return which key of CUES a calculation is, or None if it is none of them."""
    if result.op in ("add", "sum"):
        return "add" if _terms(result) else None
    if result.op == "multiply":
        return _kind_of_product(*result.parts)
    if result.op == "divide":
        return _kind_of_quotient(*result.parts)
    if result.op == "subtract" and all(kind_of(part) == "average" for part in result.parts):
        return "average_change"
    return result.op if result.op in CUES and all(map(_terms, result.parts)) else None


def _kind_of_product(left: Calculation, right: Calculation) -> str | None:
    """Return the kind of a quotient that is only turned into a percentage. No other product has a kind."""
    return kind_of(left) if left.op == "divide" and _is_number(right, 100) else None


def _kind_of_quotient(top: Calculation, bottom: Calculation) -> str | None:
    """Return whether a quotient is a growth rate, an average, a plain division, or none of those."""
    if top.op == "subtract":
        new, old = top.parts
        is_over_old = old in (bottom, *bottom.parts[:1])  # Or over its size, if it is negative.
        return "growth" if is_over_old and not new.parts and not old.parts else None
    if _is_number(bottom, _terms(top)):
        return "average"
    return "divide" if _terms(top) and _terms(bottom) else None


def _is_number(part: Calculation, number: int) -> bool:
    return part.op == "number" and part.number == str(number)


def _terms(part: Calculation) -> int:
    """Return how many figures a plain sum has: 1 for a single figure, and 0 for any other calculation."""
    if not part.parts:
        return 1
    if part.op not in ("add", "sum"):
        return 0
    counts = [_terms(each) for each in part.parts]
    return sum(counts) if all(counts) else 0


def figures_in(part: Calculation) -> Iterator[Calculation]:
    """Yield the cells and the amounts from the text that a calculation reads, from left to right."""
    if part.op in ("cell", "amount"):
        yield part
    for each in part.parts:
        yield from figures_in(each)
