"""Holding a figure to the words that say what kind it is: `spend` is true only of a cost, and `rate` of a rate."""

import re
from collections.abc import Callable, Sequence

from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.forms import NotPlain
from nrpd_extras.rule.phrase import Phrase
from nrpd_extras.rule.plain.reading import Reading
from nrpd_utils.tables.facts import Fact, Facts
from nrpd_utils.tables.names import needed_stems
from nrpd_utils.tables.roles import role_of
from nrpd_utils.tables.words import has, stems, word_list


def _names(facts: Facts, fact: Fact) -> str:
    """Return all that the table says of a fact: its labels, the title and the headings."""
    return " ".join((*fact.labels, *facts.title, *(dimension.heading for dimension in facts.dimensions)))


def _is_count(fact: Fact) -> bool:
    return fact.unit.kind == "count" or (not fact.unit.kind and has(" ".join(fact.labels), "counts"))


def _may_be_money(facts: Facts, fact: Fact) -> bool:
    return fact.unit.is_money or not (fact.unit.kind or _is_count(fact))


def _may_be_cost(facts: Facts, fact: Fact) -> bool:
    if any(has(_names(facts, fact), name) for name in ("costs", "plans", "actuals")):
        return True
    if fact.role == "total" and facts.has_income:
        return False  # It may be what is left of the income.
    return _may_be_money(facts, fact) and not has(" ".join(fact.labels), "incomes")


def _is_income(facts: Facts, fact: Fact) -> bool:
    return has(_names(facts, fact), "incomes") or has(_names(facts, fact), "profits")


def _is_income_or_output(facts: Facts, fact: Fact) -> bool:
    is_output = not {"product", "output", "generat"}.isdisjoint(stems(_names(facts, fact)))
    return is_output or (_is_income(facts, fact) and not facts.is_negative_cost(fact))


def _is_balance(facts: Facts, fact: Fact) -> bool:
    return facts.nature(fact) == "balance"


def _is_debt(facts: Facts, fact: Fact) -> bool:
    return not {"debt", "payabl", "liabil", "loan", "borrow"}.isdisjoint(stems(" ".join(fact.labels)))


def _is_sale(facts: Facts, fact: Fact) -> bool:
    return not {"sale", "sell", "revenu", "turnov"}.isdisjoint(stems(_names(facts, fact)))


def _is_spent_budget(facts: Facts, fact: Fact) -> bool:
    return has(" ".join(fact.labels), "actuals")


def _is_time(facts: Facts, fact: Fact) -> bool:
    return fact.unit.kind == "time"


def _is_rate(facts: Facts, fact: Fact) -> bool:
    return facts.nature(fact) == "rate"


def _is_headcount(facts: Facts, fact: Fact) -> bool:
    return _is_count(fact) or "popul" in stems(_names(facts, fact))


def _is_no_count(facts: Facts, fact: Fact) -> bool:
    return not _is_count(fact)


# For each class of words, what it asks for, and the test of whether a fact is that.
_KINDS: dict[str, tuple[str, Callable[[Facts, Fact], bool]]] = {
    "SPENDING": ("a cost", _may_be_cost),
    "EARNING": ("an income", _is_income),
    "MAKING": ("an income or an output", _is_income_or_output),
    "BALANCE": ("a balance", _is_balance),
    "OWING": ("a debt", _is_debt),
    "SELLING": ("sales", _is_sale),
    "USING": ("what was used of a budget", _is_spent_budget),
    "TAKING": ("a length of time", _is_time),
    "MONEY": ("an amount of money", _may_be_money),
    "value": ("a value", _is_no_count),
    "RATE": ("a rate", _is_rate),
    "PEOPLE": ("a number of people", _is_headcount),
}


def check_kind(reading: Reading, phrase: Phrase, read: Sequence[Fact]) -> None:
    """Refuse figures that are not what the words round their name say they are. The first stands for the others."""
    for fact in read[:1]:
        name = reading.selector.name(fact)
        own = set(stems(_names(reading.facts, fact)))
        for pattern, (wanted, test) in _KINDS.items():
            found = phrase.find(pattern)
            if found and not set(stems(str(found.phrase))) <= own and not test(reading.facts, fact):
                raise NotPlain(f"The word {str(found.phrase)!r} asks for {wanted}, and {name!r} may be none.")
        is_plain_money = fact.unit.is_money and fact.unit.scale == 1
        if phrase.has("how many", "number of") and is_plain_money and not phrase.has("MONEY"):
            raise NotPlain(f"The question asks how many, and {name!r} is money.")
        _check_whole_name(reading, fact)
        _check_half_names(reading, phrase, fact)
        _check_no_rate_for_whole(phrase, fact, name)
    signs = {fact.value > 0 for fact in read if fact.value}
    if len(signs) > 1 and phrase.has("SPENDING") and reading.facts.is_ledger:
        raise NotPlain("The entries have both signs, so it is not plain which of them were spent.")


def _check_whole_name(reading: Reading, fact: Fact) -> None:
    """Refuse `Total liabilities and equity` for a question that says `total liabilities`."""
    for label in fact.labels:
        is_said = [not reading.selector.said.isdisjoint(set(stems(side)) - {"total"}) for side in label.split(" and ")]
        if role_of(label) == "total" and any(is_said) and not all(is_said):
            raise NotPlain(f"The question names only a part of {label!r}.")


def _check_half_names(reading: Reading, phrase: Phrase, fact: Fact) -> None:
    """Refuse a label of which the question has less than half of the words, since they may mean something else."""
    said = reading.selector.said.union(*(mention.said for mention in phrase.mentions))
    for mention in (each for each in phrase.mentions if each.dimension >= 0 and len(each.labels) == 1):
        label = fact.labels[mention.dimension]
        needed = needed_stems(label) - word_list("fillers")
        if 2 * len(needed & said) < len(needed) and not reading.selector.guess:
            raise NotPlain(f"The table has no {mention.text!r}. The nearest is {label!r}, which may be another thing.")


def _check_no_rate_for_whole(phrase: Phrase, fact: Fact, name: str) -> None:
    """Refuse `Cost per room` for a question that says `total cost`."""
    is_rate = re.search(r"\b(?:monthly|weekly|daily|per \w+)", " ".join(fact.labels).lower())
    if is_rate and fact.role != "total" and phrase.has("total SPENDING|value"):
        raise NotPlain(f"The question asks for a whole, and {name!r} is a rate.")


def check_sign_of_average(reading: Reading, phrase: Phrase, result: Calculation) -> None:
    """Refuse the average of outflows that are printed as negative, which people quote with either sign."""
    is_plain_average = result.op == "average" and not phrase.without("AVERAGE").has("OPERATOR|TERM|SPENDING")
    if is_plain_average and all(_is_outflow(reading.facts, fact) for fact in result.facts()):
        raise NotPlain("The figures are printed as negative, so it is not plain which sign their average should have.")


def _is_outflow(facts: Facts, fact: Fact) -> bool:
    return facts.is_negative_cost(fact) or (fact.value < 0 and "used in" in " ".join(fact.labels).lower())
