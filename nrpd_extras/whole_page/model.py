"""The whole-page model. It is trained, stored and scored by the same code as the paper's generator."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from nrpd_extras.interface import NO_ANSWER
from nrpd_extras.whole_page.features import TOKEN_FEATURES
from nrpd_extras.whole_page.network import WIDTH, Features, PageBatch, PointingDecoder, page_batch
from nrpd_extras.whole_page.page import Option, Page, page_of
from nrpd_extras.whole_page.retriever import Retriever
from nrpd_utils.core.errors import ProgramError
from nrpd_utils.core.example import Example
from nrpd_utils.core.program import Answer, Program
from nrpd_utils.core.score import rounded
from nrpd_utils.core.table import Table
from nrpd_utils.model.config import GeneratorConfig
from nrpd_utils.model.encoder import token_states
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.hardware import Hardware, choose_hardware
from nrpd_utils.model.memory import prediction_batch_size
from nrpd_utils.model.options import CLOSE, EOF, INDEX, RESERVED


class Reading(NamedTuple):
    """One answer, with the likeliest program that gives it and the summed probability of all that do."""

    program: Program
    probability: float
    options: tuple[Option, ...]  # What the program points at, in order.


class WholePage(ProgramGenerator):
    KIND = "whole_page"

    def __init__(self, encoder: Any, tokenizer: Any, config: GeneratorConfig | None = None) -> None:
        super().__init__(encoder, tokenizer, config)
        width = encoder.config.hidden_size
        embedded = encoder.get_input_embeddings().embedding_dim  # ELECTRA's and ALBERT's are narrower than the layers.
        self.retriever = Retriever()
        self.structure = Features(count=TOKEN_FEATURES, width=embedded, spread=0.0)
        self.project = nn.Sequential(nn.Linear(width, WIDTH), nn.LayerNorm(WIDTH), nn.Dropout(0.1))
        self.decoder: PointingDecoder = PointingDecoder()  # type: ignore[assignment]
        self._pieces = lru_cache(50_000)(lambda word: tokenizer(f" {word}", add_special_tokens=False).input_ids)

    def encode(self, examples: Sequence[Example], labels: bool = True) -> list[Page]:  # type: ignore[override]
        """Return each example's page. Without `labels`, only its question, description, table and text are read."""
        marks = self.tokenizer("").input_ids
        ends = (marks[:-1], marks[-1:])
        return [self._page(example, ends, labels) for example in examples]

    def _page(self, example: Example, ends: tuple[list[int], list[int]], labels: bool) -> Page:
        """Return a page that fits the encoder. A long one loses sentences, then the ends of words, then its end."""
        if not self.config.descriptions:
            example = replace(example, description="")
        picked = self.retriever.pick(example, labels)
        limit = self.token_limit
        page = page_of(example, picked, self._pieces, ends, labels)
        if len(page.ids) > limit and len(picked) > 1:
            likeliest = max(picked, key=lambda sentence_and_chance: sentence_and_chance[1])
            with_copies = [each for each in picked if each == likeliest]
            page = page_of(example, with_copies, self._pieces, ends, labels)
        if len(page.ids) > limit:
            page = page_of(example, [], lambda word: self._pieces(word)[:1], ends, labels)
        return replace(page, ids=page.ids[:limit], features=page.features[:limit])

    def batch(self, examples: Sequence[Page]) -> PageBatch:  # type: ignore[override]
        return page_batch(examples, self.pad_id)

    def states(self, batch: PageBatch) -> Tensor:  # type: ignore[override]
        return token_states(self.encoder, batch, self.structure(batch.token_features))

    @torch.no_grad()
    def readings(self, pages: Sequence[Page], hardware: Hardware | None = None) -> list[list[Reading]]:
        """Return each page's answers, the likeliest first. A program that fails to run is dropped."""
        hardware = hardware or choose_hardware(precision="fp32")
        self.to(hardware.device).eval()
        shortest_first = sorted(range(len(pages)), key=lambda k: len(pages[k].ids))
        size = prediction_batch_size(self, hardware)
        found: dict[int, list[Reading]] = {}
        for start in range(0, len(pages), size):
            group = shortest_first[start : start + size]
            batch = self.batch([pages[k] for k in group]).to(hardware.device)
            written, probabilities = self.decoder.search(self.memory(batch, hardware.dtype), batch)
            for k, beams, chances in zip(group, written.tolist(), probabilities.tolist(), strict=True):
                found[k] = _readings(pages[k], beams, chances)
        return [found[k] for k in range(len(pages))]

    def write(self, examples: Sequence[Page], hardware: Hardware) -> list[Program]:  # type: ignore[override]
        return [best(found).program for found in self.readings(examples, hardware)]


def best(readings: Sequence[Reading]) -> Reading:
    """Return the first reading, or a stand-in with no probability if there is none."""
    if readings:
        return readings[0]
    program, probability = NO_ANSWER
    return Reading(program, probability, options=())


def _steps(choices: Sequence[int]) -> list[Sequence[int]]:
    """Return the choices before the end mark in threes: an operation and its two operands."""
    return [choices[at : at + 3] for at in range(0, choices.index(EOF), 3)]


def sets_option_against_itself(choices: Sequence[int]) -> bool:
    """Return whether a step is such as x - x, which nobody asks for."""
    for operation, left, right in _steps(choices):
        is_pointer = left >= len(RESERVED)
        if is_pointer and left == right and operation != INDEX["multiply"]:
            return True
    return False


def merged(readings: Sequence[Reading], table: Table | None) -> list[Reading]:
    """Return a reading for each value, the likeliest first. A program that fails to run is dropped."""
    found: dict[Answer, Reading] = {}
    for reading in readings:
        with suppress(ProgramError):
            value = rounded(reading.program.execute(table))
            first = found.setdefault(value, reading._replace(probability=0))
            found[value] = first._replace(probability=min(1, first.probability + reading.probability))
    return sorted(found.values(), key=lambda reading: -reading.probability)


def _readings(page: Page, beams: list[list[int]], chances: list[float]) -> list[Reading]:
    """Return the answers that a page's finished beams give, the likeliest first."""
    readings = []
    for choices, chance in zip(beams, chances, strict=True):
        if not chance or sets_option_against_itself(choices):
            continue
        with suppress(ProgramError):
            program = page.program([choice for step in _steps(choices) for choice in (*step, CLOSE)])
            options = tuple(page.options[choice - len(RESERVED)] for choice in choices if choice >= len(RESERVED))
            readings.append(Reading(program, chance, options))
    return merged(readings, page.table)
