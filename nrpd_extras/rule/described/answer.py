"""From a question and its description, once both are read, to a checked calculation."""

from nrpd_extras.rule.calculation import Calculation
from nrpd_extras.rule.described.checks import check_result
from nrpd_extras.rule.described.reading import DescribedQuestion
from nrpd_extras.rule.described.scopes import scope_of_whole, scopes_of
from nrpd_extras.rule.evaluation import evaluate


def calculation_of(reading: DescribedQuestion) -> Calculation:
    """Return the description's calculation over the cells that the question asks about, or refuse the question."""
    scopes = scopes_of(reading)
    result = evaluate(reading.formula, scopes, reading.selector, whole=scope_of_whole(reading))
    check_result(reading, result)
    return result
