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

from nrpd_extras.guided.features import Candidates, Inputs
from nrpd_extras.guided.line_features import Lines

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


class Encoding(NamedTuple):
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
    """Return where each part starts, when parts of these lengths stand one after another."""
    return np.cumsum([0, *lengths[:-1]])


def _counts(lines: Sequence[Lines]) -> list[int]:
    return [len(these.places) for these in lines]


def _max_pooled(vectors: Tensor, counts: list[int]) -> Tensor:
    """Return one vector for each example: the maximum over its rows, or over its columns."""
    return pad_sequence(list(vectors.split(counts)), batch_first=True, padding_value=-1e4).max(dim=1).values


class LineEncoder(nn.Module):
    """Gives a vector for each row, or for each column, of every example in a batch."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.features = nn.Linear(sizes.line, WIDTH)
        self.meaning = nn.Linear(sizes.vector, WIDTH, bias=False)
        self.mention = nn.Linear(WIDTH, WIDTH, bias=False)
        self.mix = nn.Sequential(nn.GELU(), nn.Dropout(DROPOUT), nn.Linear(WIDTH, WIDTH))
        self.question = nn.Linear(WIDTH, WIDTH)

    def forward(self, lines: Sequence[Lines], states: Tensor, questions: Tensor) -> Tensor:
        counts = _counts(lines)
        weights = np.zeros((len(lines), max(counts), states.shape[1]), np.float32)
        for weight, these in zip(weights, lines, strict=True):
            weight[: len(these.places), : these.mentions.shape[1]] = these.mentions
        real = torch.arange(max(counts)) < torch.tensor(counts)[:, None]
        mentions = torch.bmm(torch.from_numpy(weights), states)[real]
        # Whole headers are dropped, so that renamed ones are no surprise.
        meanings = nn.functional.dropout1d(_tensor([these.meanings for these in lines]), p=0.3, training=self.training)
        own = self.features(_tensor([these.features for these in lines])) + self.mention(mentions)
        asked = self.question(questions).repeat_interleave(torch.tensor(counts), dim=0)
        return own + self.mix(own + self.meaning(meanings) * (1 + asked))


class Picker(nn.Module):
    """`encode` reads a batch once, and a call then scores the cells for any number of picks."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.sizes = sizes
        self.meaning = nn.Linear(sizes.vector, 64)
        self.flags = nn.Linear(sizes.word - sizes.vector, 64)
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

    def encode(self, batch: Sequence[Inputs]) -> Encoding:
        """Return a vector for each question and each cell, and the chance of each shape of formula."""
        states = self._word_states(batch)
        questions = states.max(dim=1).values
        row_lines = [inputs.rows for inputs in batch]
        column_lines = [inputs.columns for inputs in batch]
        rows = self.rows(row_lines, states, questions)
        pooled_rows = _max_pooled(rows, _counts(row_lines))
        columns = self.columns(column_lines, states, questions)
        pooled_columns = _max_pooled(columns, _counts(column_lines))
        return Encoding(
            questions=questions,
            cells=self._cell_vectors(batch, rows, columns),
            first_cells=_starts([len(inputs.cells.rows) for inputs in batch]),
            shapes=self.shape(torch.cat([questions, pooled_rows, pooled_columns], dim=1)).log_softmax(dim=1),
        )

    def _word_states(self, batch: Sequence[Inputs]) -> Tensor:
        """Return the GRU's state at each word of each question, [examples, words, WIDTH]."""
        words = _tensor([inputs.words for inputs in batch])
        vectors, flags = words[:, : self.sizes.vector], words[:, self.sizes.vector :]
        meanings = 4 * nn.functional.dropout1d(vectors, p=0.15, training=self.training)
        embedded = self.meaning(meanings) + self.flags(flags)
        questions = embedded.split([len(inputs.words) for inputs in batch])
        packed, _ = self.reader(pack_sequence(list(questions), enforce_sorted=False))
        states, _ = pad_packed_sequence(packed, batch_first=True, padding_value=-1)
        return states

    def _cell_vectors(self, batch: Sequence[Inputs], rows: Tensor, columns: Tensor) -> Tensor:
        """Return, for each cell, the sum of vectors for its own features, its row and its column."""
        first_rows = _starts(_counts([inputs.rows for inputs in batch]))
        first_columns = _starts(_counts([inputs.columns for inputs in batch]))
        row_indices, column_indices = [], []
        for inputs, first_row, first_column in zip(batch, first_rows, first_columns, strict=True):
            row_indices.append(inputs.cells.rows + first_row)
            column_indices.append(np.where(inputs.cells.columns > 0, inputs.cells.columns + first_column, 0))
        columns = torch.cat([torch.zeros(1, WIDTH), columns])  # A whole row has no column.
        vectors = self.cell(_tensor([inputs.cells.features for inputs in batch]))
        vectors = vectors + rows.index_select(0, torch.from_numpy(np.concatenate(row_indices)))
        return vectors + columns.index_select(0, torch.from_numpy(np.concatenate(column_indices)))

    def forward(self, encoding: Encoding, picks: Sequence[Pick]) -> Tensor:
        """Return the log probability of each cell on offer, [picks, the most cells on offer]."""
        counts = torch.tensor([len(pick.candidates.cells) for pick in picks])
        slots = self.slot(_tensor([pick.candidates.features[None] for pick in picks]))
        slots = slots + self.question(encoding.questions)[[pick.example for pick in picks]]
        on_offer = np.concatenate([pick.candidates.cells + encoding.first_cells[pick.example] for pick in picks])
        cells = encoding.cells.index_select(0, torch.from_numpy(on_offer))
        cells = cells + self.relation(_tensor([pick.relations for pick in picks]))
        slots, gates = (part.repeat_interleave(counts, dim=0) for part in (slots, self.gate(slots)))
        scores = self.score(cells + slots)[:, 0] + (cells * gates).sum(dim=1) / 8
        real = torch.arange(int(counts.max())) < counts[:, None]
        return torch.full(real.shape, -1e9).masked_scatter(real, scores).log_softmax(dim=1)
