"""From examples to token ids, options and targets, and from those to batches."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from nrpd_utils.core.example import Example
from nrpd_utils.core.numbers import face_value, is_number
from nrpd_utils.core.program import Program, Step
from nrpd_utils.model.config import GeneratorConfig
from nrpd_utils.model.options import CLOSE, EOF, INDEX, MAX_STEPS, NUMBER, RESERVED, RESERVED_KINDS, ROW
from nrpd_utils.paper.context import ModelInput, Pointer, model_input, with_rows

Targets = tuple[tuple[int, ...], ...]


@dataclass(frozen=True, slots=True)
class Encoded:
    """`targets` has, for each position of the gold program, every option that is right there."""

    ids: tuple[int, ...]
    pointers: tuple[Pointer, ...]
    positions: tuple[int, ...]  # The token whose state stands for each pointer.
    targets: Targets | None = None  # None if the model cannot write the gold program, or it was not asked for.

    def program(self, choices: Sequence[int]) -> Program:
        """The program that a sequence of chosen options spells."""
        names = [*RESERVED, *(pointer.operand for pointer in self.pointers)]
        end = list(choices).index(EOF) if EOF in choices else len(choices)
        return Program(tuple(Step(*(names[choice] for choice in choices[at : at + 3])) for at in range(0, end, 4)))


def targets_of(program: Program, pointers: Sequence[Pointer]) -> Targets | None:
    """The right options at each position of a program, or None if one has none."""
    rows = [(i, p.operand) for i, p in enumerate(pointers, len(RESERVED)) if p.is_row]
    numbers = [(i, p.operand) for i, p in enumerate(pointers, len(RESERVED)) if not p.is_row]

    def operand(word: str) -> tuple[int, ...]:
        if not is_number(word):
            return (INDEX[word],)
        spelt = tuple(i for i, number in numbers if number == word)
        return spelt or tuple(i for i, number in numbers if face_value(number) == face_value(word))

    if len(program.steps) > MAX_STEPS:
        return None
    targets: list[tuple[int, ...]] = []
    for step in program.steps:
        a = tuple(i for i, header in rows if header == step.a) if step.reads_row else operand(step.a)
        targets += [(INDEX[step.op],), a, operand("none" if step.reads_row else step.b), (CLOSE,)]
    return (*targets, (EOF,)) if all(targets) else None


def separator(tokenizer: Any) -> str:
    return str(tokenizer.sep_token or tokenizer.eos_token or "|")


class Tokens(NamedTuple):
    ids: list[int]
    ends: list[int]  # The character at which each token ends, or 0 for a special token.


def _tokenize(texts: list[str], tokenizer: Any, limit: int) -> list[Tokens]:
    found = tokenizer(texts, truncation=True, max_length=limit, return_offsets_mapping=True)
    pairs = zip(found.input_ids, found.offset_mapping, strict=True)
    return [Tokens(ids, [end for _, end in offsets]) for ids, offsets in pairs]


def _tokenize_word_by_word(text: str, tokenizer: Any, limit: int) -> Tokens:
    """Return a text's tokens as FinQANet makes them. BPE then splits each word as if no space stood before it."""
    *opening, closing = tokenizer("").input_ids
    words = list(re.finditer(r"\S+", text))
    found = tokenizer([word[0] for word in words], add_special_tokens=False, return_offsets_mapping=True)
    ids, ends = list(opening), [0] * len(opening)
    for word, pieces, offsets in zip(words, found.input_ids, found.offset_mapping, strict=True):
        ids += pieces
        ends += [word.start() + end for _, end in offsets]
    return Tokens([*ids[: limit - 1], closing], [*ends[: limit - 1], 0])


def _encoded(given: ModelInput, tokens: Tokens, program: Program | None, config: GeneratorConfig) -> Encoded:
    ends = np.maximum.accumulate(tokens.ends)
    first_tokens = np.searchsorted(ends, [pointer.start for pointer in given.pointers], side="right").tolist()
    positions = [position for position in first_tokens if position < len(tokens.ids)]
    pointers = given.pointers[: len(positions)]
    if config.pointer == "before":
        positions = [at if p.is_row else max(0, at - 1) for at, p in zip(positions, pointers, strict=True)]
    targets = targets_of(program, pointers) if program else None
    if targets and config.first_occurrence:
        targets = tuple(right[:1] for right in targets)
    return Encoded(tuple(tokens.ids), pointers, tuple(positions), targets)


def encode(examples: Sequence[Example], tokenizer: Any, config: GeneratorConfig, labels: bool = True) -> list[Encoded]:
    """Return each example as the model reads it. Numbers and headers past `max_tokens` are not offered."""
    if not examples:
        return []
    between = separator(tokenizer)
    inputs = [model_input(with_rows(example), between, config.descriptions, config.row_text) for example in examples]
    if config.word_by_word:
        tokens = [_tokenize_word_by_word(given.text, tokenizer, config.max_tokens) for given in inputs]
    else:
        tokens = _tokenize([given.text for given in inputs], tokenizer, config.max_tokens)
    programs = [example.program if labels else None for example in examples]
    return [_encoded(*parts, config) for parts in zip(inputs, tokens, programs, strict=True)]


@dataclass(frozen=True)
class Batch:
    """Padded to its own longest example. What the model branches on stays in Python, so a GPU is never waited for."""

    ids: Tensor  # [batch, tokens]
    mask: Tensor  # [batch, tokens], true at real tokens
    real: Tensor  # Where the real tokens are in the flattened ids
    choices: Tensor  # Where the gold programs' choices are in the flattened [batch, choices]
    positions: Tensor  # [batch, pointers]
    kinds: Tensor  # [batch, options]
    targets: Tensor  # [batch, program positions, options], true at right options
    lengths: tuple[int, ...]
    steps: tuple[int, ...]  # Of each gold program

    def to(self, device: torch.device) -> Self:
        tensors = {f.name: value for f in fields(self) if isinstance(value := getattr(self, f.name), Tensor)}
        if device.type == "cuda":
            tensors = {name: tensor.pin_memory() for name, tensor in tensors.items()}
        moved: dict[str, Any] = {n: t.to(device, non_blocking=device.type == "cuda") for n, t in tensors.items()}
        return replace(self, **moved)


def decisions(example: Encoded) -> int:
    """How many choices the gold program takes: the closing brackets are forced."""
    return 3 * (len(example.targets or ()) // 4) + 1


def collate(examples: Sequence[Encoded], pad_id: int) -> Batch:
    lengths = [len(e.ids) for e in examples]
    width = max(len(e.pointers) for e in examples)
    ids = np.full((len(examples), max(lengths)), pad_id)
    positions = np.zeros((len(examples), width), dtype=np.int64)
    kinds = np.zeros((len(examples), len(RESERVED) + width), dtype=np.int64)
    targets = np.zeros((len(examples), max(len(e.targets or ()) for e in examples), kinds.shape[1]), dtype=bool)
    for i, e in enumerate(examples):
        ids[i, : len(e.ids)] = e.ids
        positions[i, : len(e.positions)] = e.positions
        kinds[i, : len(RESERVED) + len(e.pointers)] = [
            *RESERVED_KINDS,
            *(ROW if p.is_row else NUMBER for p in e.pointers),
        ]
        for position, right in enumerate(e.targets or ()):
            targets[i, position, list(right)] = True
    mask = np.arange(ids.shape[1]) < np.array(lengths)[:, None]
    counts = np.array([decisions(e) for e in examples])
    tensor = torch.from_numpy
    return Batch(
        ids=tensor(ids),
        mask=tensor(mask),
        real=tensor(np.flatnonzero(mask)),
        choices=tensor(np.flatnonzero(np.arange(counts.max()) < counts[:, None])),
        positions=tensor(positions),
        kinds=tensor(kinds),
        targets=tensor(targets),
        lengths=tuple(lengths),
        steps=tuple(len(e.targets or ()) // 4 for e in examples),
    )


def training_batch(examples: Sequence[Encoded], pad_id: int) -> Batch:
    """Return a batch with the longest program first."""
    return collate(sorted(examples, key=decisions, reverse=True), pad_id)
