"""The layers above the encoder: a vector for each option, and a transformer decoder that points at them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from nrpd_extras.whole_page.features import OPTION_FEATURES, TOKEN_FEATURES, TRAITS, VALUES, Traits
from nrpd_extras.whole_page.page import Page
from nrpd_utils.model.decoder import allowed, negative_log_likelihood
from nrpd_utils.model.encoding import Batch, collate
from nrpd_utils.model.options import EOF, GO, MAX_STEPS, RESERVED

WIDTH, HEADS, LAYERS = 256, 4, 2
CHOICES = 3 * MAX_STEPS + 1  # A closing bracket is no choice, so it takes no position here.
RELATIONS = 17
BEAMS = 4
BEAM_MARGIN = 4.6  # A beam with a hundredth of the best finished one's probability is not worth finishing.


@dataclass(frozen=True)
class PageBatch(Batch):
    token_features: Tensor  # [batch, tokens, features]
    pooling: Tensor  # [batch, spans, tokens], which averages each span's tokens
    spans: Tensor  # [batch, pointers, 2]
    option_features: Tensor  # [batch, pointers, features]
    traits: Tensor  # [batch, options, traits], NaN for the reserved options
    gold: Tensor  # [batch, choices]


def _padded(rows: Sequence[Sequence[object]], width: int, dtype: type, fill: float = 0) -> Tensor:
    """Return rows of unequal length as one tensor, [rows, longest row, width]."""
    array: np.ndarray = np.full((len(rows), max(map(len, rows)), width), fill, dtype=dtype)
    for i, row in enumerate(rows):
        array[i, : len(row)] = np.array(row, dtype=dtype).reshape(-1, width)
    return torch.from_numpy(array)


def page_batch(pages: Sequence[Page], pad_id: int) -> PageBatch:
    """Return pages as padded tensors. The targets lose the positions of closing brackets."""
    plain = collate(pages, pad_id)
    choices = [at for at in range(plain.targets.shape[1]) if at % 4 != 3]

    bounds = _padded([page.spans for page in pages], width=2, dtype=np.int64)
    positions = torch.arange(plain.ids.shape[1])
    is_in_span = (positions >= bounds[..., :1]) & (positions < bounds[..., 1:])

    spans = [[option.spans for option in page.options] for page in pages]
    features = [[option.features for option in page.options] for page in pages]
    traits = [[option.traits for option in page.options] for page in pages]
    padded_traits = _padded(traits, width=TRAITS, dtype=np.float32, fill=math.nan)
    likeliest_right = [[right[0] for right in page.targets or ()] for page in pages]
    return PageBatch(
        **vars(replace(plain, targets=plain.targets[:, choices])),
        token_features=_padded([page.features for page in pages], width=TOKEN_FEATURES, dtype=np.int64),
        pooling=functional.normalize(is_in_span.float(), p=1, dim=-1),
        spans=_padded(spans, width=2, dtype=np.int64),
        option_features=_padded(features, width=OPTION_FEATURES, dtype=np.int64),
        traits=functional.pad(padded_traits, (0, 0, len(RESERVED), 0), value=math.nan),
        gold=_padded(likeliest_right, width=1, dtype=np.int64, fill=EOF)[:, choices, 0],
    )


class Features(nn.Module):
    """The sum of one learned vector for each feature's value."""

    def __init__(self, count: int, width: int, spread: float) -> None:
        super().__init__()
        self.vectors = nn.Parameter(torch.randn(count * VALUES, width) * spread)

    def forward(self, features: Tensor) -> Tensor:
        return functional.one_hot(features, VALUES).flatten(-2).to(self.vectors.dtype) @ self.vectors


def relations(traits: Tensor, picked: Tensor) -> Tensor:
    """Return how each option stands to each pick, [batch, picks, options, RELATIONS]. A reserved one has none."""
    differences = traits[:, None] - _take(traits, picked)[:, :, None]
    source, row, column, year, size, spelling = differences.unbind(-1)
    has_year = traits[:, None, :, Traits._fields.index("year")] > 0
    both_have_years = has_year & (year.abs() < 1000)
    named = {
        "same source": source == 0,
        "same row": row == 0,
        "next row": row == 1,
        "previous row": row == -1,
        "further down": (row > 0) & (source == 0),
        "same column": column == 0,
        "next column": column == 1,
        "previous column": column == -1,
        "same cell": (row == 0) & (column == 0),
        "same year": both_have_years & (year == 0),
        "the year before": year == -1,
        "an earlier year": both_have_years & (year < 0),
        "same size": size == 0,
        "larger": size > 0,
        "within a half": size.abs() < math.log(1.5),
        "within a factor of ten": size.abs() < math.log(10),
        "same spelling": spelling == 0,
    }
    return torch.stack(list(named.values()), dim=-1)


def _last_two_pointers(written: Tensor) -> tuple[Tensor, Tensor]:
    """Return, for each position, the last option pointed at and the one before it. GO stands in for a missing one."""
    positions = torch.arange(written.shape[-1], device=written.device)
    pointer_positions = torch.where(written >= len(RESERVED), positions, 0)
    last = pointer_positions.cummax(-1).values
    second_last = last.gather(-1, (last - 1).clamp(min=0))
    return written.gather(-1, last), written.gather(-1, second_last)


def _grammatical(kinds: Tensor, written: Tensor, first: int) -> Tensor:
    """Return which options the grammar allows from position `first` on, [batch * beams, positions, options]."""
    beam_kinds = kinds.repeat_interleave(written.shape[1], 0)
    count = written.shape[-1]
    masks = []
    for at in range(first, count):
        step = at // 3
        operation = written[..., min(3 * step + 1, count - 1)].flatten()
        position_with_brackets = at + step
        masks.append(allowed(beam_kinds, position_with_brackets, operation))
    return torch.stack(masks, 1)


def _take(values: Tensor, places: Tensor) -> Tensor:
    """Return values[b, places[b, ...]] for each example b."""
    return values[torch.arange(len(values), device=values.device).view(-1, *[1] * (places.dim() - 1)), places]


def _heads(x: Tensor) -> Tensor:
    """Return [..., positions, width] split into [..., heads, positions, head's width]."""
    return x.unflatten(-1, (HEADS, -1)).transpose(-2, -3)


class Layer(nn.Module):
    """A pre-norm decoder layer. Unlike torch's, it projects the memory once for all beams and all positions."""

    def __init__(self) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(3))
        self.own = nn.Linear(WIDTH, 3 * WIDTH)  # Self-attention's queries, keys and values.
        self.query = nn.Linear(WIDTH, WIDTH)
        self.memory = nn.Linear(WIDTH, 2 * WIDTH)  # The keys and values of the page's tokens.
        self.outputs = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(2))
        self.feed = nn.Sequential(nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH))

    def forward(self, x: Tensor, memory: Tensor, mask: Tensor) -> Tensor:
        """Return `x`, [batch, beams, positions, width], after it attends to itself and to the page."""
        q, k, v = map(_heads, self.own(self.norms[0](x)).flatten(0, 1).chunk(3, -1))
        seen = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.outputs[0](seen.transpose(1, 2).reshape(x.shape))
        q = _heads(self.query(self.norms[1](x)).flatten(1, 2))
        seen = functional.scaled_dot_product_attention(q, memory[:, 0], memory[:, 1], mask[:, None, None])
        x = x + self.outputs[1](seen.transpose(1, 2).reshape(x.shape))
        return x + self.feed(self.norms[2](x))


class Memory(NamedTuple):
    options: Tensor  # [batch, options, width]
    layers: Tensor  # Each layer's keys and values of the tokens: [batch, layers, 2, heads, tokens, head's width]
    mask: Tensor
    kinds: Tensor
    traits: Tensor


class PointingDecoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.reserved = nn.Parameter(torch.randn(len(RESERVED), WIDTH))
        self.positions = nn.Parameter(torch.randn(CHOICES, WIDTH))
        self.row, self.column = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.features = Features(count=OPTION_FEATURES, width=WIDTH, spread=0.2)
        self.mix = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH))
        self.option_norm, self.norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))
        self.point = nn.Linear(WIDTH, WIDTH + 2 * RELATIONS + 1)
        self.choice_loss = negative_log_likelihood

    def start(self, tokens: Tensor, batch: PageBatch) -> Memory:
        """Return all that decoding needs of the encoded tokens, which is computed once for a batch."""
        spans = batch.pooling @ tokens
        cells = _take(self.row(spans), batch.spans[..., 0]) + _take(self.column(spans), batch.spans[..., 1])
        cells = cells + self.features(batch.option_features)
        options = torch.cat([self.reserved.expand(len(cells), -1, -1), cells + self.mix(cells)], 1)
        projected = [torch.stack(layer.get_submodule("memory")(tokens).chunk(2, -1), 1) for layer in self.layers]
        return Memory(
            options=self.option_norm(options),
            layers=_heads(torch.stack(projected, 1)),
            mask=batch.mask,
            kinds=batch.kinds,
            traits=batch.traits,
        )

    def scores(self, memory: Memory, written: Tensor, first: int = 0) -> Tensor:
        """Return each option's score after each of `written` [batch, beams, positions], from position `first` on."""
        count = written.shape[-1]
        x = _take(memory.options, written) + self.positions[:count]
        for layer, projected in zip(self.layers, memory.layers.unbind(1), strict=True):
            x = layer(x, projected, memory.mask)
        query, weights = self.point(self.norm(x[:, :, first:])).flatten(1, 2).split([WIDTH, 2 * RELATIONS + 1], -1)

        picks = [pick[..., first:].flatten(1) for pick in _last_two_pointers(written)]
        used = functional.one_hot(written, memory.kinds.shape[1]).cummax(2).values[:, :, first:].flatten(1, 2)
        related = torch.cat([*(relations(memory.traits, pick) for pick in picks), used[..., None].bool()], -1)
        scores = query @ memory.options.mT / math.sqrt(WIDTH) + (related.to(x.dtype) @ weights[..., None]).squeeze(-1)

        legal = _grammatical(memory.kinds, written, first)
        return scores.masked_fill(~legal.view(scores.shape), -math.inf).unflatten(1, (written.shape[1], -1))

    def loss(self, tokens: Tensor, batch: PageBatch) -> Tensor:
        """Return the gold programs' negative log likelihood, summed over the batch."""
        written = functional.pad(batch.gold[:, None, :-1], (1, 0), value=GO)
        scores = self.scores(self.start(tokens, batch), written)[:, 0]
        is_choice = batch.targets.any(-1)
        # After a program's end, every option counts as right, which costs nothing.
        right = batch.targets | ~is_choice[..., None]
        return self.choice_loss(scores.masked_fill(~is_choice[..., None], 0).flatten(0, 1), right.flatten(0, 1)).sum()

    def search(
        self, tokens: Tensor, batch: PageBatch, beams: int = BEAMS, held: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Return the choices of a beam search, [batch, beams, positions], and the probability of each beam.

        `held` is true at the options that may be chosen: [batch, positions, options].
        """
        memory = self.start(tokens, batch)
        pages, options = batch.kinds.shape
        written = torch.full((pages, 1, 1), GO, device=tokens.device)
        totals = tokens.new_zeros(pages, 1)  # Each beam's log probability.
        ended = tokens.new_full((options,), -math.inf)  # A finished beam can only repeat its end mark, at no cost.
        ended[EOF] = 0
        going = torch.arange(pages, device=tokens.device)  # The pages that are still searched.
        found = going.new_full((pages, beams, CHOICES), EOF)
        probabilities = totals.new_zeros(pages, beams)
        for at in range(CHOICES):
            scores = self.scores(memory, written, at)[:, :, 0]
            if held is not None:
                scores = scores.masked_fill(~held[going, at, None], -math.inf)
            chances = scores.log_softmax(-1).nan_to_num(-math.inf, neginf=-math.inf)
            chances = torch.where(written[..., -1:] == EOF, ended, chances)
            totals, best = (totals[..., None] + chances).flatten(1).topk(beams)
            written = torch.cat([_take(written, best // options), best[..., None] % options], -1)
            is_done = written[..., -1] == EOF
            best_finished = totals.masked_fill(~is_done, -math.inf).amax(1, keepdim=True)
            is_promising = ~is_done & (totals > best_finished - BEAM_MARGIN)
            is_open = is_promising.any(1)
            found[going, :, : at + 1] = written[..., 1:]
            probabilities[going] = torch.where(is_done, totals.exp(), 0)
            if not is_open.any():
                break
            if not is_open.all():
                going, written, totals = going[is_open], written[is_open], totals[is_open]
                memory = Memory(*(part[is_open] for part in memory))
        return found, probabilities
