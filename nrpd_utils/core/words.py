"""Words and their stems, for matching headers to questions and for renaming."""

import re
from functools import lru_cache

from snowballstemmer.english_stemmer import EnglishStemmer

WORD = re.compile(r"(?<!\w)[^\W\d_]{2,}(?!\w)")

FUNCTION_WORDS = frozenset(
    """about above after all also among an and any are as at be been before being below between both but by can could
    did do does due during each for from had has have how if in into is it its many much no none nor not of off on or
    our out over per should since so than that the their then there these they this those through to under
    until up upon versus vs was we were what when where whether which while who will with within without
    would""".split()
)

# Stems decide retrieval and renaming, and so the sets. Snowball's rules change between releases, which is why its
# version is pinned, and its `stemmer()` would hand over to PyStemmer's rules wherever that is installed.
_stemmer = EnglishStemmer()


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    return str(_stemmer.stemWord(word.lower()))


def content_stems(text: str) -> set[str]:
    """Return the stems of a text's words and numbers, without function words."""
    return {stem(word) for word in re.findall(r"[^\W_]+", text.lower()) if word not in FUNCTION_WORDS}


def split_sentences(text: str) -> list[str]:
    """Return a text's sentences. A blank line ends one, as does a stop before a capital, but not `Dec. 31`."""
    return [" ".join(part.split()) for part in re.split(r"(?<=[.!?])\s+(?=[A-Z])|\n\s*\n", text) if part.strip()]
