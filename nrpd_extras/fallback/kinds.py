"""The kinds of calculation that may take amounts from the text, and the forms of question that ask for each."""

from collections.abc import Iterator

from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.forms import parses
from nrpd_extras.rule.phrase import Phrase, is_word_of
from nrpd_extras.rule.sides import COMPARISONS, RATIOS


def kinds_asked_for(phrase: Phrase) -> set[str]:
    """Return the kinds of calculation of the forms that fit a question, whatever words name its figures."""
    phrase = phrase.without("IDLE")
    found = parses(phrase)
    if not found and phrase.has("TOTAL|and|plus") and not phrase.has("OPERATOR|percent"):
        return {"add"}
    if len(list(phrase.find_all("CHANGE|DIFFERENCE|AGGREGATE|share|ratio"))) > 1:
        return set()
    kinds = set()
    for parse in found:
        if parse.form in ("change", "minus", *COMPARISONS):
            kinds.add("growth" if phrase.has("percent|GROW") and not phrase.has("points") else "subtract")
        elif parse.form in (*RATIOS, "margin"):
            kinds.add("divide")
        elif is_word_of("AVERAGE", parse.word):
            kinds.add("average")
    return kinds


def kind_of(result: Calculation) -> str | None:
    """Return whether a calculation is `add`, `subtract`, `growth`, `average` or `divide`, or None for any other."""
    if result.op in ("add", "sum"):
        return "add" if _terms(result) else None
    if result.op == "multiply":
        return _kind_of_product(*result.parts)
    if result.op == "divide":
        return _kind_of_quotient(*result.parts)
    return "subtract" if result.op == "subtract" and all(map(_terms, result.parts)) else None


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
