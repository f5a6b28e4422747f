"""What a generator needs to know besides its weights. It is saved with them."""

from dataclasses import dataclass
from typing import Literal

from nrpd_utils.paper.context import RowText


@dataclass(frozen=True)
class GeneratorConfig:
    """The defaults are those of models that were stored before a field existed. docs/method.md has FinQANet's."""

    descriptions: bool = True
    row_text: RowText = "full"
    max_tokens: int = 512
    scaled_scores: bool = False
    scaled_attention: bool = False
    pointer: Literal["number", "before"] = "number"  # Whose state stands for a number: its own, or the last token's.
    word_by_word: bool = False  # Whether each word is tokenized alone, with no space before it.
    latest_result_only: bool = False  # Whether `#k` loses its embedding when the next step closes.
    first_occurrence: bool = False  # Whether a repeated number is right only where it first stands.
    grammar_in_training: bool = True  # Whether the loss leaves out the options that the grammar forbids.
