"""The words that a question may have besides the table's own. They are model-written."""

import re

from nrpd_extras.guided.frozen.names import Word
from nrpd_utils.core.words import FUNCTION_WORDS, stem

_MOVES = r"chang\w*|differ\w*|increas\w*|decreas\w*|declin\w*|ris(?:e|en)|rose|f[ae]ll(?:en)?|drop\w*|gap|varian\w+"
_COMPARES = r"more|less|fewer|higher|lower|greater|bigger|larger|smaller|exceed\w*|minus|up|down|over(?= budget)"
_PERCENT = r"(?:percent\w*|per cent|%|pct)"

# What a question asks to be done, in the order of looking: each takes its words out of the question.
ASKS = {
    "change": re.compile(rf"\b(?:{_MOVES}) in percentage points|\bpercentage points?(?: (?:{_MOVES}))?"),
    "growth": re.compile(
        rf"\b(?:growth(?: rate)?|gr[eo]wn?|rate of (?:{_MOVES})|relative (?:{_MOVES}))\b|\b(?:by what|in) {_PERCENT}"
        rf"|{_PERCENT} (?:of )?(?:the )?(?:{_MOVES}|{_COMPARES}|growth)\b"
        rf"|{_PERCENT}(?= (?:did|does|has|have)\b)|\bas a {_PERCENT}\b(?! of)"
    ),
    "share": re.compile(rf"\b(?:share|fraction|proportion|portion)\b|{_PERCENT}"),
    "difference": re.compile(rf"\b(?:{_MOVES}|{_COMPARES})\b"),
    "ratio": re.compile(r"\b(?:ratio|per(?! (?:year|month|quarter|day)\b)|divided by)\b"),
    "average": re.compile(r"\b(?:average|mean|avg)\b"),
    "max": re.compile(r"\b(?:max|maximum|highest|largest|biggest|peak)\b"),
    "min": re.compile(r"\b(?:min|minimum|lowest|smallest)\b"),
    "sum": re.compile(r"\b(?:total|sum|combined|cumulative|together|altogether|overall|plus|in all)\b"),
}

_PLAIN = """a i s me us my you your please tell show give find get got calculate compute work look know want need like
    amount value figure number level size cost expense spending spend spent pay paid earn make made take took come came
    go went sell sold buy bought use produce record report receive have bring brought see saw seen stand stood
    company business firm table data sheet year month quarter day period time fiscal annual yearly monthly quarterly
    end latest recent most last this current now previous prior earlier ago compare relative against across every both
    same account represent dollar euro pound usd eur gbp just exactly yoy""".split()
_PLAIN_STEMS = frozenset(map(stem, _PLAIN))


def is_plain_word(word: Word) -> bool:
    """Whether a word leaves the meaning of a question about a table as it is, or is one of ASKS."""
    return (
        word.text in FUNCTION_WORDS
        or word.stem in _PLAIN_STEMS
        or any(ask.fullmatch(word.text) for ask in ASKS.values())
    )
