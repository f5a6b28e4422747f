"""The public names. Each is imported when it is first used."""

from .anonymization import TEST_IDS, TRAINING_IDS, at_random, from_lexicon, rename, words_to_rename
from .context import model_input, within_reach
from .descriptions import describe, table_only
from .generation.generate import generate, split_by_company
from .generation.glossary import GLOSSARY
from .lexicons import LEXICONS

__all__ = [
    "GLOSSARY",
    "LEXICONS",
    "TEST_IDS",
    "TRAINING_IDS",
    "at_random",
    "describe",
    "from_lexicon",
    "generate",
    "model_input",
    "rename",
    "split_by_company",
    "table_only",
    "within_reach",
    "words_to_rename",
]
