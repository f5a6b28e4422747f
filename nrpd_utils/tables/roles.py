"""The role that a label gives its figures: a part, a total of parts, or a figure that is derived from them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from nrpd_utils.tables.words import LISTS, stems, word_list

Role = Literal["part", "total", "derived"]

_STARTS_AS_TOTAL = re.compile(
    r"(?:grand |sub-? ?)?totals?\b|all\b(?! other)|(?:overall|consolidated|combined|both sexes)$"
    r"|(?:world|oecd|eu[ -]?2\d|european union|euro area)$",
    re.I,
)
_ENDS_AS_TOTAL = re.compile(r"\b(?:sub-?)?totals?$", re.I)
_UNCERTAINTY = re.compile(r"confidence interval|standard (?:error|deviation)|\d% ci\b|margin of error", re.I)
_PERCENT_OF = re.compile(r"(?:%|percent\w*) of\b", re.I)
_ROLE_WORDS = f"{LISTS['derived']} {LISTS['summaries']} {LISTS['totals']} % pct conf stan error worl oecd eu".split()
_MAY_HAVE_ROLE = re.compile("|".join(word[:4] for word in _ROLE_WORDS))  # A quick test, for very many labels.


@lru_cache(maxsize=20_000)
def role_of(label: str) -> Role:
    """Return whether a label names a total of others, a figure that is derived from them, or a part."""
    if not _MAY_HAVE_ROLE.search(label.lower()):
        return "part"
    if _UNCERTAINTY.search(label):
        return "derived"
    without_brackets = re.sub(r"\(.*?\)", "", label).strip() or label
    if _names_derived_figure(without_brackets):
        return "derived"
    if _STARTS_AS_TOTAL.match(without_brackets) or _ENDS_AS_TOTAL.search(without_brackets):
        return "total"
    return "part"


def role_among(roles: Iterable[Role]) -> Role:
    """Return the role of a figure whose labels have these roles."""
    distinct = set(roles)
    if "derived" in distinct:
        return "derived"
    return "total" if "total" in distinct else "part"


def _names_derived_figure(label: str) -> bool:
    """Return whether a label is one such as `Change`, `Average` or `% of sales`."""
    own = {word for word in stems(label) if word.isalpha()} - {"amount"}
    if not own:
        return False
    return own <= word_list("derived") | word_list("summaries") or bool(_PERCENT_OF.match(label))
