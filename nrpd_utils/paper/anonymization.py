"""Renaming headers word by word: to random tokens (anonymization) or to another domain's terms (domain shift)."""

import random
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from nrpd_utils.core.errors import SettingsError
from nrpd_utils.core.example import Example
from nrpd_utils.core.program import Program
from nrpd_utils.core.table import UNNAMED, Table
from nrpd_utils.core.words import FUNCTION_WORDS, WORD, stem

TRAINING_IDS = range(2_000, 22_000)
TEST_IDS = range(22_000, 25_000)

# Given a stem, the words that may replace it, best first.
Candidates = Callable[[str], Iterable[str]]

_DATE_WORDS = """january february march april may june july august september october november december jan feb mar apr
    jun jul aug sep sept oct nov dec year years quarter quarters month months week weeks day days fiscal fy ended"""
_NUMBER_WORDS = """zero one two three four five six seven eight nine ten eleven twelve hundred
    thousand thousands million millions billion billions nan inf infinity"""
_OPERATION_WORDS = """change changes average total totals percent percentage sum difference ratio increase increases
    decrease decreases growth decline max maximum min minimum greater less more plus minus times divided"""
KEPT_WORDS = FUNCTION_WORDS | {UNNAMED, *f"{_DATE_WORDS} {_NUMBER_WORDS} {_OPERATION_WORDS}".split()}

_WORD_OR_YEAR = re.compile(rf"{WORD.pattern}|(?<![\w.,])(?:19|20)\d\d(?![\w%]|[.,]\d)")


def words_to_rename(text: str) -> list[str]:
    return [word for word in WORD.findall(text) if word.lower() not in KEPT_WORDS]


def can_shift(example: Example) -> bool:
    """Whether an operand's row header has a word to rename. These examples make up the four domain sets."""
    return any(words_to_rename(example.table.rows[row][0]) for row in example.operand_rows)


def rename(example: Example, candidates: Candidates, years: bool = False) -> Example:
    """Give each stem in the headers a word of its own, in the table, question, prose, description and program."""
    renamed = _rename(example, candidates, years, stem)
    if len({row[0] for row in renamed.table.rows}) < len({row[0] for row in example.table.rows}):
        # `lease` and `leases` have become one row name, which would change what a table operation reads.
        return _rename(example, candidates, years, str)
    return renamed


def _rename(example: Example, candidates: Candidates, years: bool, key: Callable[[str], str]) -> Example:
    header, *body = example.table.rows
    pattern = _WORD_OR_YEAR if years else WORD
    # A year that the program computes with, or a row that it sums, holds amounts: renaming would change the answer.
    amounts = set()
    if program := example.program:
        amounts = {
            *program.literals,
            *(pattern.findall(" ".join(header[1:])) if header[0] in program.row_headers else ()),
        }
    kept = KEPT_WORDS | {word for word in amounts if word.isdigit()}

    headers = " ".join([*header, *(row[0] for row in body)])
    everything = " ".join([example.question, example.description, *example.prose, *chain(*example.table.rows)])
    taken = {stem(word) for word in WORD.findall(everything)}
    mapping: dict[str, str] = {}
    for old in sorted({key(word) for word in pattern.findall(headers) if word.lower() not in kept}):
        new = next((word for word in candidates(old) if stem(word) not in taken), None)
        if new is None:
            raise SettingsError(f"There are too few replacement words to rename example {example.id}.")
        mapping[old] = new
        taken.add(stem(new))

    def replacement(match: re.Match[str]) -> str:
        word = match[0]
        # The spaces keep the new word one token next to a hyphen or a bracket.
        return f" {mapping[key(word)]} " if word.lower() not in kept and key(word) in mapping else word

    def swap(text: str) -> str:
        return " ".join(pattern.sub(replacement, text).split())

    if program:
        program = Program(tuple(step._replace(a=swap(step.a)) if step.reads_row else step for step in program.steps))
    return replace(
        example,
        table=Table((tuple(map(swap, header)), *((swap(row[0]), *row[1:]) for row in body))),
        question=swap(example.question),
        description=swap(example.description),
        prose=tuple(map(swap, example.prose)),
        program=program,
    )


def at_random(words: Sequence[str], seed: str) -> Candidates:
    """Anonymization's candidates. A stem's draws depend on the seed and the stem alone."""

    def candidates(old: str) -> Iterator[str]:
        rng = random.Random(f"{seed} {old}")
        return (rng.choice(words) for _ in range(10 * len(words)))

    return candidates


def from_lexicon(words: Sequence[str]) -> Candidates:
    """A domain's candidates: one fixed term for each stem, and the terms after it for when that one is taken."""

    def candidates(old: str) -> Iterator[str]:
        start = zlib.crc32(old.encode())
        return (words[(start + offset) % len(words)] for offset in range(len(words)))

    return candidates


def token_pool(tokenizer: Any, ids: range) -> list[str]:
    """The plain lower-case words among a range of token ids that tokenize back to their own id."""
    special, size = set(tokenizer.all_special_ids), len(tokenizer)  # Some versions count the vocabulary at each len.
    words = {i: tokenizer.decode([i]).strip() for i in ids if i < size and i not in special}
    words = {i: word for i, word in words.items() if re.fullmatch("[a-z]{3,}", word) and word not in KEPT_WORDS}
    encoded = tokenizer([f" {word}" for word in words.values()], add_special_tokens=False).input_ids if words else []
    pool = [word for (i, word), back in zip(words.items(), encoded, strict=True) if back == [i]]
    if len(pool) < 200:
        raise SettingsError(
            f"{tokenizer.name_or_path} has only {len(pool)} whole words among token ids {ids.start} to {ids.stop - 1}, "
            "too few to anonymize with. Set renaming_tokenizer to one with a larger English vocabulary."
        )
    return pool
