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
        """Return the program that a sequence of chosen options spells."""
        names = [*RESERVED, *(pointer.operand for pointer in self.pointers)]
        end = list(choices).index(EOF) if EOF in choices else len(choices)
        steps = []
        for start in range(0, end, 4):  # A step is an operation, two operands and a closing bracket.
            op, a, b = (names[choice] for choice in choices[start : start + 3])
            steps.append(Step(op, a, b))
        return Program(tuple(steps))


def _operand_options(operand: str, pointers: Sequence[Pointer]) -> tuple[int, ...]:
    """Return the options that stand for an operand: those spelt like it or, failing that, of the same face value."""
    if not is_number(operand):
        return (INDEX[operand],)
    numbers = {option: p.operand for option, p in enumerate(pointers, len(RESERVED)) if not p.is_row}
    spelt_alike = tuple(option for option, number in numbers.items() if number == operand)
    if spelt_alike:
        return spelt_alike
    return tuple(option for option, number in numbers.items() if face_value(number) == face_value(operand))


def _row_options(header: str, pointers: Sequence[Pointer]) -> tuple[int, ...]:
    """Return the options that point at a row with this header."""
    return tuple(option for option, p in enumerate(pointers, len(RESERVED)) if p.is_row and p.operand == header)


def targets_of(program: Program, pointers: Sequence[Pointer]) -> Targets | None:
    """Return the right options at each position of a program, or None if some position has none."""
    if len(program.steps) > MAX_STEPS:
        return None
    targets: list[tuple[int, ...]] = []
    for step in program.steps:
        if step.reads_row:
            first = _row_options(step.a, pointers)
            second = _operand_options("none", pointers)
        else:
            first = _operand_options(step.a, pointers)
            second = _operand_options(step.b, pointers)
        targets += [(INDEX[step.op],), first, second, (CLOSE,)]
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
    """Return one example's token ids, the pointers that truncation has left, and its targets."""
    ends = np.maximum.accumulate(tokens.ends)
    first_tokens = np.searchsorted(ends, [pointer.start for pointer in given.pointers], side="right").tolist()
    positions = [position for position in first_tokens if position < len(tokens.ids)]
    pointers = given.pointers[: len(positions)]
    if config.pointer == "before":
        positions = [at if p.is_row else max(0, at - 1) for at, p in zip(positions, pointers, strict=True)]
    targets = targets_of(program, pointers) if program else None
    if targets and config.first_occurrence:
        targets = tuple(right[:1] for right in targets)
    return Encoded(ids=tuple(tokens.ids), pointers=pointers, positions=tuple(positions), targets=targets)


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


def _step_count(example: Encoded) -> int:
    """Return how many steps the gold program has. Each takes four positions, and the program's end takes one."""
    return len(example.targets or ()) // 4


def decisions(example: Encoded) -> int:
    """Return how many choices the gold program takes: three a step, since its bracket is forced, and one to end."""
    return 3 * _step_count(example) + 1


def _padded(rows: Sequence[Sequence[int]], filling: int = 0) -> np.ndarray:
    """Return the rows as one array, with the shorter ones filled up at their ends."""
    array = np.full((len(rows), max(map(len, rows))), filling, dtype=np.int64)
    for index, row in enumerate(rows):
        array[index, : len(row)] = row
    return array


def _length_mask(lengths: Sequence[int]) -> np.ndarray:
    """Return an array with a row for each length, which is true in that many of its first places."""
    return np.arange(max(lengths)) < np.array(lengths)[:, None]


def _option_kinds(example: Encoded) -> list[int]:
    return [*RESERVED_KINDS, *(ROW if pointer.is_row else NUMBER for pointer in example.pointers)]


def _target_mask(examples: Sequence[Encoded], options: int) -> np.ndarray:
    """Return an array of [examples, program positions, options] that is true at the right options."""
    longest = max(len(example.targets or ()) for example in examples)
    mask = np.zeros((len(examples), longest, options), dtype=bool)
    for index, example in enumerate(examples):
        for position, right in enumerate(example.targets or ()):
            mask[index, position, list(right)] = True
    return mask


def collate(examples: Sequence[Encoded], pad_id: int) -> Batch:
    """Return the examples as one batch of padded tensors, in the order given."""
    lengths = tuple(len(example.ids) for example in examples)
    is_token = _length_mask(lengths)
    is_choice = _length_mask([decisions(example) for example in examples])
    kinds = _padded([_option_kinds(example) for example in examples])
    return Batch(
        ids=torch.from_numpy(_padded([example.ids for example in examples], filling=pad_id)),
        mask=torch.from_numpy(is_token),
        real=torch.from_numpy(np.flatnonzero(is_token)),
        choices=torch.from_numpy(np.flatnonzero(is_choice)),
        positions=torch.from_numpy(_padded([example.positions for example in examples])),
        kinds=torch.from_numpy(kinds),
        targets=torch.from_numpy(_target_mask(examples, options=kinds.shape[1])),
        lengths=lengths,
        steps=tuple(map(_step_count, examples)),
    )


def training_batch(examples: Sequence[Encoded], pad_id: int) -> Batch:
    """Return a batch with the longest program first."""
    return collate(sorted(examples, key=decisions, reverse=True), pad_id)
