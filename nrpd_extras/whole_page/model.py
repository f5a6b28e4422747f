"""The whole-page model. It is trained, stored and scored by the same code as the paper's generator."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from nrpd_extras.interface import NO_ANSWER
from nrpd_extras.whole_page.network import WIDTH, Features, PageBatch, PointingDecoder, page_batch
from nrpd_extras.whole_page.page import TOKEN_FEATURES, Option, Page, page_of
from nrpd_extras.whole_page.retriever import Retriever
from nrpd_utils.core.errors import ProgramError
from nrpd_utils.core.example import Example
from nrpd_utils.core.program import Answer, Program
from nrpd_utils.core.score import rounded
from nrpd_utils.core.table import Table
from nrpd_utils.model.encoder import token_states
from nrpd_utils.model.generator import GeneratorConfig, ProgramGenerator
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
        self.retriever, self.structure = Retriever(), Features(TOKEN_FEATURES, embedded, 0.0)
        self.project = nn.Sequential(nn.Linear(width, WIDTH), nn.LayerNorm(WIDTH), nn.Dropout(0.1))
        self.decoder: PointingDecoder = PointingDecoder()  # type: ignore[assignment]
        self._pieces = lru_cache(50_000)(lambda word: tokenizer(f" {word}", add_special_tokens=False).input_ids)

    def encode(self, examples: Sequence[Example], labels: bool = True) -> list[Page]:  # type: ignore[override]
        """Without `labels`, only the question, the description, the table and the text are read."""
        marks, pages = self.tokenizer("").input_ids, []
        for example in examples:
            example = example if self.config.descriptions else replace(example, description="")
            picked = self.retriever.pick(example, labels)
            # A page that is too long loses sentences, and then the ends of words.
            for most in (None, 1, 0) if picked[1:] else (None, 0):
                best = sorted(picked, key=lambda sentence: -sentence[1])[:most]
                pieces = self._pieces if most != 0 else lambda word: self._pieces(word)[:1]
                page = page_of(example, [s for s in picked if s in best], pieces, (marks[:-1], marks[-1:]), labels)
                if len(page.ids) <= self.token_limit:
                    break
            limit = self.token_limit
            pages.append(replace(page, ids=page.ids[:limit], features=page.features[:limit]))
        return pages

    def batch(self, examples: Sequence[Page]) -> PageBatch:  # type: ignore[override]
        return page_batch(examples, self.pad_id)

    def states(self, batch: PageBatch) -> Tensor:  # type: ignore[override]
        return token_states(self.encoder, batch, self.structure(batch.token_features))

    @torch.no_grad()
    def readings(self, pages: Sequence[Page], hardware: Hardware | None = None) -> list[list[Reading]]:
        """Each page's answers, the likeliest first. A program that fails to run is dropped."""
        hardware = hardware or choose_hardware(precision="fp32")
        self.to(hardware.device).eval()
        order, found = sorted(range(len(pages)), key=lambda k: len(pages[k].ids)), dict[int, list[Reading]]()
        size = prediction_batch_size(self, hardware)
        for group in (order[at : at + size] for at in range(0, len(order), size)):
            batch = self.batch([pages[k] for k in group]).to(hardware.device)
            written, chances = (
                part.tolist() for part in self.decoder.search(self.memory(batch, hardware.dtype), batch)
            )
            found |= {k: _readings(pages[k], *beams) for k, *beams in zip(group, written, chances, strict=True)}
        return [found[k] for k in range(len(pages))]

    def write(self, examples: Sequence[Page], hardware: Hardware) -> list[Program]:  # type: ignore[override]
        return [best(found).program for found in self.readings(examples, hardware)]


def best(readings: Sequence[Reading]) -> Reading:
    return readings[0] if readings else Reading(*NO_ANSWER, ())


def sets_option_against_itself(choices: Sequence[int]) -> bool:
    """Return whether a step is such as x - x, which nobody asks for."""
    steps = (choices[at : at + 3] for at in range(0, choices.index(EOF), 3))
    return any(a == b >= len(RESERVED) and op != INDEX["multiply"] for op, a, b in steps)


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
    readings = []
    for choices, chance in zip(beams, chances, strict=True):
        if not chance or sets_option_against_itself(choices):
            continue
        with suppress(ProgramError):
            steps = range(0, choices.index(EOF), 3)
            program = page.program([choice for at in steps for choice in (*choices[at : at + 3], CLOSE)])
            options = tuple(page.options[choice - len(RESERVED)] for choice in choices if choice >= len(RESERVED))
            readings.append(Reading(program, chance, options))
    return merged(readings, page.table)
