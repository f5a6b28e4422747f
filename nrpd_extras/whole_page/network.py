"""The layers above the encoder: a vector for each option, and a transformer decoder that points at them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from nrpd_extras.whole_page.page import OPTION_FEATURES, TOKEN_FEATURES, VALUES, Page
from nrpd_utils.model.decoder import allowed, negative_log_likelihood
from nrpd_utils.model.encoding import Batch, collate
from nrpd_utils.model.options import EOF, GO, MAX_STEPS, RESERVED

WIDTH, HEADS, LAYERS = 256, 4, 2
CHOICES = 3 * MAX_STEPS + 1  # A closing bracket is no choice, so it takes no position here.
RELATIONS = 17
BEAMS = 4


@dataclass(frozen=True)
class PageBatch(Batch):
    token_features: Tensor  # [batch, tokens, features]
    pooling: Tensor  # [batch, spans, tokens], which averages each span's tokens
    spans: Tensor  # [batch, pointers, 2]
    option_features: Tensor  # [batch, pointers, features]
    traits: Tensor  # [batch, options, traits], NaN for the reserved options
    gold: Tensor  # [batch, choices]


def _padded(rows: Sequence[Sequence[object]], width: int, dtype: type, fill: float = 0) -> Tensor:
    array: np.ndarray = np.full((len(rows), max(map(len, rows)), width), fill, dtype=dtype)
    for i, row in enumerate(rows):
        array[i, : len(row)] = np.array(row, dtype=dtype).reshape(-1, width)
    return torch.from_numpy(array)


def page_batch(pages: Sequence[Page], pad_id: int) -> PageBatch:
    plain = collate(pages, pad_id)
    chosen = [at for at in range(plain.targets.shape[1]) if at % 4 != 3]
    bounds, at = _padded([page.spans for page in pages], 2, np.int64), torch.arange(plain.ids.shape[1])
    inside = ((at >= bounds[..., :1]) & (at < bounds[..., 1:])).float()
    traits = _padded([[option.traits for option in page.options] for page in pages], 6, np.float32, math.nan)
    return PageBatch(
        **vars(replace(plain, targets=plain.targets[:, chosen])),
        token_features=_padded([page.features for page in pages], TOKEN_FEATURES, np.int64),
        pooling=functional.normalize(inside, p=1, dim=-1),
        spans=_padded([[option.spans for option in page.options] for page in pages], 2, np.int64),
        option_features=_padded([[o.features for o in page.options] for page in pages], OPTION_FEATURES, np.int64),
        traits=functional.pad(traits, (0, 0, len(RESERVED), 0), value=math.nan),
        gold=_padded([[right[0] for right in page.targets or ()] for page in pages], 1, np.int64, EOF)[:, chosen, 0],
    )


class Features(nn.Module):
    """The sum of one learned vector for each feature's value."""

    def __init__(self, count: int, width: int, spread: float) -> None:
        super().__init__()
        self.vectors = nn.Parameter(torch.randn(count * VALUES, width) * spread)

    def forward(self, features: Tensor) -> Tensor:
        return functional.one_hot(features, VALUES).flatten(-2).to(self.vectors.dtype) @ self.vectors


def relations(traits: Tensor, picked: Tensor) -> Tensor:
    """How each option stands to a picked one: [batch, picks, options, RELATIONS]. All are false for a reserved one."""
    source, row, column, year, size, spelling = (traits[:, None] - _take(traits, picked)[:, :, None]).unbind(-1)
    is_dated = (traits[:, None, :, 3] > 0) & (year.abs() < 1000)
    return torch.stack(
        [
            *(source == 0, row == 0, row == 1, row == -1, (row > 0) & (source == 0)),
            *(column == 0, column == 1, column == -1, (row == 0) & (column == 0)),
            *(is_dated & (year == 0), year == -1, is_dated & (year < 0)),
            *(size == 0, size > 0, size.abs() < math.log(1.5), size.abs() < math.log(10), spelling == 0),
        ],
        -1,
    )


def _take(values: Tensor, places: Tensor) -> Tensor:
    """values[b, places[b, ...]] for each example b."""
    return values[torch.arange(len(values), device=values.device).view(-1, *[1] * (places.dim() - 1)), places]


def _heads(x: Tensor) -> Tensor:
    return x.unflatten(-1, (HEADS, -1)).transpose(-2, -3)


class Layer(nn.Module):
    """A pre-norm decoder layer. Unlike torch's, it projects the memory once for all beams and all positions."""

    def __init__(self) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(3))
        self.own, self.query, self.memory = (nn.Linear(WIDTH, k * WIDTH) for k in (3, 1, 2))
        self.outputs = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(2))
        self.feed = nn.Sequential(nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH))

    def forward(self, x: Tensor, memory: Tensor, mask: Tensor) -> Tensor:
        """`x` is [batch, beams, positions, width]."""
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
        self.features = Features(OPTION_FEATURES, WIDTH, 0.2)
        self.mix = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH))
        self.option_norm, self.norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))
        self.point = nn.Linear(WIDTH, WIDTH + 2 * RELATIONS + 1)
        self.choice_loss = negative_log_likelihood

    def start(self, tokens: Tensor, batch: PageBatch) -> Memory:
        spans = batch.pooling @ tokens
        cells = _take(self.row(spans), batch.spans[..., 0]) + _take(self.column(spans), batch.spans[..., 1])
        cells = cells + self.features(batch.option_features)
        options = torch.cat([self.reserved.expand(len(cells), -1, -1), cells + self.mix(cells)], 1)
        projected = [torch.stack(layer.get_submodule("memory")(tokens).chunk(2, -1), 1) for layer in self.layers]
        return Memory(
            self.option_norm(options), _heads(torch.stack(projected, 1)), batch.mask, batch.kinds, batch.traits
        )

    def scores(self, memory: Memory, written: Tensor, first: int = 0) -> Tensor:
        """Each option's score after each of `written` [batch, beams, positions], from position `first` on."""
        count = written.shape[-1]
        x = _take(memory.options, written) + self.positions[:count]
        for layer, projected in zip(self.layers, memory.layers.unbind(1), strict=True):
            x = layer(x, projected, memory.mask)
        query, weights = self.point(self.norm(x[:, :, first:])).flatten(1, 2).split([WIDTH, 2 * RELATIONS + 1], -1)

        # The last two options pointed at. Position 0 holds GO, which stands in no relation to any.
        last = (torch.arange(count, device=x.device) * (written >= len(RESERVED))).cummax(-1).values
        second = last.gather(-1, (last - 1).clamp(min=0))
        picks = [written.gather(-1, at)[..., first:].flatten(1) for at in (last, second)]
        used = functional.one_hot(written, memory.kinds.shape[1]).cummax(2).values[:, :, first:].flatten(1, 2)
        related = torch.cat([*(relations(memory.traits, pick) for pick in picks), used[..., None].bool()], -1)
        scores = query @ memory.options.mT / math.sqrt(WIDTH) + (related.to(x.dtype) @ weights[..., None]).squeeze(-1)

        kinds = memory.kinds.repeat_interleave(written.shape[1], 0)
        ops = [written[..., min(at - at % 3 + 1, count - 1)].flatten() for at in range(first, count)]
        legal = torch.stack([allowed(kinds, at + at // 3, op) for at, op in enumerate(ops, first)], 1)
        return scores.masked_fill(~legal.view(scores.shape), -math.inf).unflatten(1, (written.shape[1], -1))

    def loss(self, tokens: Tensor, batch: PageBatch) -> Tensor:
        written = functional.pad(batch.gold[:, None, :-1], (1, 0), value=GO)
        scores, is_choice = self.scores(self.start(tokens, batch), written)[:, 0], batch.targets.any(-1)
        # After a program's end, every option counts as right, which costs nothing.
        right = batch.targets | ~is_choice[..., None]
        return self.choice_loss(scores.masked_fill(~is_choice[..., None], 0).flatten(0, 1), right.flatten(0, 1)).sum()

    def search(
        self, tokens: Tensor, batch: PageBatch, beams: int = BEAMS, held: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Beam search. Returns the choices [batch, beams, positions], and the probability of each beam.

        `held` is true at the options that may be chosen: [batch, positions, options].
        """
        memory, options = self.start(tokens, batch), batch.kinds.shape[1]
        written = torch.full((len(tokens), 1, 1), GO, device=tokens.device)
        totals, ended = tokens.new_zeros(len(tokens), 1), tokens.new_full((options,), -math.inf)
        ended[EOF] = 0
        going = torch.arange(len(tokens), device=tokens.device)
        found, probabilities = going.new_full((len(going), beams, CHOICES), EOF), totals.new_zeros(len(going), beams)
        for at in range(CHOICES):
            scores = self.scores(memory, written, at)[:, :, 0]
            if held is not None:
                scores = scores.masked_fill(~held[going, at, None], -math.inf)
            chances = scores.log_softmax(-1).nan_to_num(-math.inf, neginf=-math.inf)
            chances = torch.where(written[..., -1:] == EOF, ended, chances)
            totals, best = (totals[..., None] + chances).flatten(1).topk(beams)
            written = torch.cat([_take(written, best // options), best[..., None] % options], -1)
            # A beam with a hundredth of the best finished one's probability is not worth finishing.
            is_done = written[..., -1] == EOF
            is_open = (~is_done & (totals > totals.masked_fill(~is_done, -math.inf).amax(1, keepdim=True) - 4.6)).any(1)
            found[going, :, : at + 1], probabilities[going] = written[..., 1:], totals.exp() * is_done
            if not is_open.any():
                break
            if not is_open.all():
                going, written, totals = going[is_open], written[is_open], totals[is_open]
                memory = Memory(*(part[is_open] for part in memory))
        return found, probabilities
