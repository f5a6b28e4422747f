"""The words that a question may have besides the table's own. They are model-written."""

import re

from nrpd_extras.guided.frozen.words import Word
from nrpd_utils.core.words import FUNCTION_WORDS, stem

# The single words that ask for a calculation.
_CALCULATION = re.compile(
    r"""chang\w* | differ\w* | increas\w* | decreas\w* | declin\w* | ris(?:e|en) | rose | f[ae]ll(?:en)? | drop\w*
    | gap | varian\w+ | growth | gr[eo]wn?
    | more | less | fewer | higher | lower | greater | bigger | larger | smaller | exceed\w* | minus | up | down
    | share | fraction | proportion | portion | percent\w* | % | pct | ratio | per
    | average | mean | avg | max | maximum | highest | largest | biggest | peak | min | minimum | lowest | smallest
    | total | sum | combined | cumulative | together | altogether | overall | plus""",
    re.VERBOSE,
)

_PLAIN = """a i s me us my you your please tell show give find get got calculate compute work look know want need like
    amount value figure number level size cost expense spending spend spent pay paid earn make made take took come came
    go went sell sold buy bought use produce record report receive have bring brought see saw seen stand stood
    company business firm table data sheet year month quarter day period time fiscal annual yearly monthly quarterly
    end latest recent most last this current now previous prior earlier ago compare relative against across every both
    same account represent dollar euro pound usd eur gbp just exactly yoy""".split()
_PLAIN_STEMS = frozenset(map(stem, _PLAIN))


def is_plain_word(word: Word) -> bool:
    """Return whether a word names nothing in a table: it is a function word, a common one, or a calculation."""
    return word.text in FUNCTION_WORDS or word.stem in _PLAIN_STEMS or bool(_CALCULATION.fullmatch(word.text))
