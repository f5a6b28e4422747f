"""Methods and data sets as a paper would print them."""

from typing import Any

import pandas as pd

from nrpd_utils.report.equal_context import RULE_ON_RETRIEVED
from nrpd_utils.study.methods import ALL_METHODS
from nrpd_utils.study.sets import SETS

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
    "whole_page": "Whole page",
    "whole_page_no_ssl": "Whole page w/o SSL",
    "whole_page_no_anonymization": "Whole page w/o anonymization",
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
    """`nrpd_no_ssl` becomes `NRPD w/o SSL`. What names no method, set or key column stays as it is."""
    if name in _NAMES or not (name in ALL_METHODS or name in SETS):
        return _NAMES.get(name, name)
    first, _, rest = name.partition("_")
    rest = rest.replace("_years", ", years").replace("_", " ")
    joint = ", " if name in ALL_METHODS or rest.startswith("years") else " "
    return joint.join(filter(None, (_WORDS.get(first, first.capitalize()), rest)))


def with_printed_names(frame: pd.DataFrame) -> pd.DataFrame:
    """A table with the printed names of its rows and columns."""
    named = frame.rename(index=printed_name, columns=printed_name)
    return named.rename_axis(index=[printed_name(name) for name in frame.index.names])
