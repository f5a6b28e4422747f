"""The public names. Each is imported when it is first used."""

from .anonymization import TEST_IDS, TRAINING_IDS, at_random, from_lexicon, rename, words_to_rename
from .context import lexical_rows, model_input, within_reach
from .descriptions import describe, infix, locate, table_only
from .generation.convention import turns
from .generation.generate import generate, make_example, split_by_company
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
    "infix",
    "lexical_rows",
    "locate",
    "make_example",
    "model_input",
    "rename",
    "split_by_company",
    "table_only",
    "turns",
    "within_reach",
    "words_to_rename",
]
