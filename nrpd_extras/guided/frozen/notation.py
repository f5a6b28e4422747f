"""The signs and words that a description may use, and how tightly each binds."""

from nrpd_utils.core.errors import DescriptionError
from nrpd_utils.core.formulas import Formula, Node

CLOSES = {"[": "]", "(": ")", "{": "}"}


def _phrases(spellings: dict[str, str]) -> dict[tuple[str, ...], str]:
    """Return the operation that each phrase means, by the phrase's tokens."""
    return {tuple(phrase.split()): op for op, phrases in spellings.items() for phrase in phrases.split("|")}


OPERATORS = _phrases(
    {
        "add": "+|plus|added to",
        "subtract": "-|\u2212|\u2013|\u2014|minus|less|net of",
        "multiply": "*|\u00d7|\u00b7|x|times|multiplied by",
        "divide": "/|÷|divided by|over|per|out of|as a share of|as a fraction of|as a percentage of|as a percent of",
        "exp": "^|**|to the power of|raised to",
        "greater": ">|greater than|is greater than|more than|exceeds",
        "smaller": "<|less than|is less than",
    }
)
RANKS = {"greater": 0, "smaller": 0, "add": 1, "subtract": 1, "multiply": 2, "divide": 2, "exp": 3}
FUNCTIONS = _phrases(
    {
        "sum": "sum of|total of|sum",
        "average": "average of|mean of|avg of|average|mean|avg",
        "max": "max of|maximum of|highest|largest|max|maximum",
        "min": "min of|minimum of|lowest|smallest|min|minimum",
        "subtract": "difference between|difference of",
        "divide": "ratio of|ratio between",
        "multiply": "product of",
    }
)
JOINS = {(",",), ("and",), (",", "and"), ("to",), (";",)}


def by_precedence(parts: list[Formula], ops: list[str]) -> Formula:
    """Return the formula of parts with operators between them. Only powers group from the right."""
    if not ops:
        return parts[0]
    lowest = min(RANKS[op] for op in ops)
    places = [at for at, op in enumerate(ops) if RANKS[op] == lowest]
    at = places[0] if lowest == RANKS["exp"] else places[-1]
    return Node(ops[at], by_precedence(parts[: at + 1], ops[:at]), by_precedence(parts[at + 1 :], ops[at + 1 :]))


def in_language(formula: Formula) -> Formula:
    """Return a formula with only the operations that programs have: `a < b` is `b > a`, and `-a` is `a * -1`."""
    if isinstance(formula, str):
        return formula
    op, left, right = formula
    if op == "exp" and isinstance(left, Node) and left.op == "negate":
        raise DescriptionError("A minus before a power can be read two ways. Write -(a ^ b), or (0 - a) ^ b.")
    left, right = in_language(left), in_language(right)
    if op == "smaller":
        return Node("greater", right, left)
    if op == "negate":
        return Node("multiply", left, right)
    return Node(op, left, right)
