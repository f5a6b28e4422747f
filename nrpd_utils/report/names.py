"""Methods and data sets as a paper would print them."""

from typing import Any

import pandas as pd

from nrpd_utils.report.equal_context import RULE_ON_RETRIEVED
from nrpd_utils.study.domain import WEIGHTS_ALONE
from nrpd_utils.study.methods import find_method
from nrpd_utils.study.sets import find_set

_WORDS = {
    "nrpd": "NRPD",
    "finqa": "FinQA",
    "tatqa": "TAT-QA",
    "numreason": "NumReason",
    "descjargon": "DescJargon",
    "hitab": "HiTab",
}
_NAMES = {
    "ssl": "SSL only",
    "nrpd_no_description": "NRPD w/o Des",
    "nrpd_no_ssl": "NRPD w/o SSL",
    "nrpd_no_anonymization": "NRPD w/o anonymization",
    WEIGHTS_ALONE: "NRPD w/o generated questions",
    "whole_page": "Whole page",
    "whole_page_no_ssl": "Whole page w/o SSL",
    "whole_page_no_anonymization": "Whole page w/o anonymization",
    "uniform_anonymized": "Uniform programs anonymized",
    "finqa_full": "All FinQA",
    "finqa_undescribed": "FinQA, no description",
    "self_described": "Self-described",
    RULE_ON_RETRIEVED.method: "Rule, retrieved rows",
    "method": "Method",
    "train_set": "Trained on",
    "train_size": "Size",
    "test_set": "Test set",
    "paper_gap": "The paper's gap",
    "our_gap": "Our gap",
    "average": "Average",
}


def printed_name(name: Any) -> Any:
    """Return a name for print, as `NRPD w/o SSL` for `nrpd_no_ssl`. One of no method, set or key column stays."""
    if name in _NAMES:
        return _NAMES[name]
    is_method = find_method(name) is not None
    if not is_method and not find_set(name):
        return name
    first, _, rest = name.partition("_")
    rest = rest.replace("_years", ", years").replace("_", " ")
    joint = ", " if is_method or rest.startswith("years") else " "
    return joint.join(filter(None, (_WORDS.get(first, first.capitalize()), rest)))


def with_printed_names(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a table with the printed names of its rows and columns."""
    named = frame.rename(index=printed_name, columns=printed_name)
    return named.rename_axis(index=[printed_name(name) for name in frame.index.names])
