"""The picker: a small network that scores every cell for one slot, given the cells picked before.

A bidirectional GRU reads the question's word vectors. Each row and column is its features, the meaning of its header,
and the GRU's states where the question mentions it, which is how `from 2022` comes to differ from `to 2022`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, pad_packed_sequence, pad_sequence

from nrpd_extras.guided.features import Candidates, Inputs, Lines

WIDTH, DROPOUT = 128, 0.2


class Sizes(NamedTuple):
    """How many features each input has, and how many shapes of formula there are to propose."""

    vector: int
    word: int
    line: int
    cell: int
    slot: int
    relation: int
    shapes: int


class Read(NamedTuple):
    """A batch, encoded. Its cells stand one example after another."""

    questions: Tensor  # [examples, WIDTH]
    cells: Tensor  # [cells, WIDTH]
    first_cells: np.ndarray
    shapes: Tensor  # [examples, shapes], log probabilities


class Pick(NamedTuple):
    """A decision to score."""

    example: int  # Its place in the batch.
    candidates: Candidates
    relations: np.ndarray


def _tensor(arrays: Sequence[np.ndarray]) -> Tensor:
    return torch.from_numpy(np.concatenate(arrays, dtype=np.float32))


def _starts(lengths: Sequence[int]) -> np.ndarray:
    return np.cumsum([0, *lengths[:-1]])


class LineEncoder(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.features = nn.Linear(sizes.line, WIDTH)
        self.meaning = nn.Linear(sizes.vector, WIDTH, bias=False)
        self.mention = nn.Linear(WIDTH, WIDTH, bias=False)
        self.mix = nn.Sequential(nn.GELU(), nn.Dropout(DROPOUT), nn.Linear(WIDTH, WIDTH))
        self.question = nn.Linear(WIDTH, WIDTH)

    def forward(self, lines: Sequence[Lines], states: Tensor, questions: Tensor) -> Tensor:
        counts = [len(these.places) for these in lines]
        weights = np.zeros((len(lines), max(counts), states.shape[1]), np.float32)
        for weight, these in zip(weights, lines, strict=True):
            weight[: len(these.places), : these.mentions.shape[1]] = these.mentions
        real = torch.arange(max(counts)) < torch.tensor(counts)[:, None]
        mentions = torch.bmm(torch.from_numpy(weights), states)[real]
        # Whole headers are dropped, so that renamed ones are no surprise.
        meanings = nn.functional.dropout1d(_tensor([these.meanings for these in lines]), 0.3, self.training)
        own = self.features(_tensor([these.features for these in lines])) + self.mention(mentions)
        asked = self.question(questions).repeat_interleave(torch.tensor(counts), dim=0)
        return own + self.mix(own + self.meaning(meanings) * (1 + asked))


class Picker(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.sizes = sizes
        self.meaning, self.flags = nn.Linear(sizes.vector, 64), nn.Linear(sizes.word - sizes.vector, 64)
        self.reader = nn.GRU(64, WIDTH // 2, bidirectional=True)
        self.rows, self.columns = LineEncoder(sizes), LineEncoder(sizes)
        self.cell, self.slot = nn.Linear(sizes.cell, WIDTH), nn.Linear(sizes.slot, WIDTH)
        self.relation = nn.Linear(sizes.relation, WIDTH)
        self.question = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(WIDTH, WIDTH))
        self.gate = nn.Sequential(nn.GELU(), nn.Linear(WIDTH, WIDTH))
        self.score = nn.Sequential(nn.GELU(), nn.Linear(WIDTH, WIDTH // 2), nn.GELU(), nn.Linear(WIDTH // 2, 1))
        self.shape = nn.Sequential(
            nn.Dropout(DROPOUT), nn.Linear(3 * WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, max(1, sizes.shapes))
        )

    def read(self, batch: Sequence[Inputs]) -> Read:
        given, width = _tensor([inputs.words for inputs in batch]), self.sizes.vector
        meanings = 4 * nn.functional.dropout1d(given[:, :width], 0.15, self.training)
        embedded = (self.meaning(meanings) + self.flags(given[:, width:])).split(
            [len(inputs.words) for inputs in batch]
        )
        packed = self.reader(pack_sequence(list(embedded), enforce_sorted=False))[0]
        states = pad_packed_sequence(packed, batch_first=True, padding_value=-1)[0]
        questions = states.max(dim=1).values
        encoded, pooled = [], [questions]
        for encoder, lines in ((self.rows, [s.rows for s in batch]), (self.columns, [s.columns for s in batch])):
            counts = [len(these.places) for these in lines]
            encoded.append((encoder(lines, states, questions), _starts(counts)))
            pooled.append(pad_sequence(list(encoded[-1][0].split(counts)), True, -1e4).max(dim=1).values)
        (rows, first_rows), (columns, first_columns) = encoded
        in_row = np.concatenate([s.cells.rows + first for s, first in zip(batch, first_rows, strict=True)])
        in_column = np.concatenate(
            [(s.cells.columns + first) * (s.cells.columns > 0) for s, first in zip(batch, first_columns, strict=True)]
        )
        columns = torch.cat([torch.zeros(1, WIDTH), columns])  # A whole row has no column.
        cells = self.cell(_tensor([inputs.cells.features for inputs in batch]))
        cells = (
            cells
            + rows.index_select(0, torch.from_numpy(in_row))
            + columns.index_select(0, torch.from_numpy(in_column))
        )
        shapes = self.shape(torch.cat(pooled, dim=1)).log_softmax(dim=1)
        return Read(questions, cells, _starts([len(inputs.cells.rows) for inputs in batch]), shapes)

    def forward(self, read: Read, picks: Sequence[Pick]) -> Tensor:
        """[picks, the most cells on offer]: the log probability of each cell."""
        counts = torch.tensor([len(pick.candidates.cells) for pick in picks])
        slots = self.slot(_tensor([pick.candidates.features[None] for pick in picks]))
        slots = slots + self.question(read.questions)[[pick.example for pick in picks]]
        on_offer = np.concatenate([pick.candidates.cells + read.first_cells[pick.example] for pick in picks])
        cells = read.cells.index_select(0, torch.from_numpy(on_offer))
        cells = cells + self.relation(_tensor([pick.relations for pick in picks]))
        slots, gates = (part.repeat_interleave(counts, dim=0) for part in (slots, self.gate(slots)))
        scores = self.score(cells + slots)[:, 0] + (cells * gates).sum(dim=1) / 8
        real = torch.arange(int(counts.max())) < counts[:, None]
        return torch.full(real.shape, -1e9).masked_scatter(real, scores).log_softmax(dim=1)
