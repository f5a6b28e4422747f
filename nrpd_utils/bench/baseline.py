"""Our generator's own weights, computed the way that the original FinQANet computes.

Inputs are padded to 512 tokens, every token is an option, every option is projected at each of 30 positions, and the
encoder runs its own forward pass. It is the benchmark's yardstick, and the tests' oracle for the fast path.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from nrpd_utils.model.decoder import allowed
from nrpd_utils.model.encoding import Batch
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.options import CLOSE, EOF, FIRST_RESULT, GO, NEVER, RESERVED

POSITIONS = 30


def _context(query: Tensor, values: Tensor, mask: Tensor | None = None) -> Tensor:
    weights = (values @ query[..., None]).squeeze(-1)
    if mask is not None:
        weights = torch.where(mask, weights, weights - 1e6)
    return (weights.softmax(-1)[:, None] @ values).squeeze(1)


def run_baseline(model: ProgramGenerator, batch: Batch, training: bool, tokens: int = 512) -> tuple[Tensor, Tensor]:
    """Return the summed loss with the gold program fed in, if `training`, and the best option at each position."""
    decoder = model.decoder
    size = len(batch.ids)
    device = batch.ids.device
    extra = (0, tokens - batch.ids.shape[1])
    ids = functional.pad(batch.ids, extra, value=model.pad_id)
    mask = functional.pad(batch.mask, extra)
    memory = model.project(model.encoder(input_ids=ids, attention_mask=mask.long()).last_hidden_state)
    options = at_first = torch.cat([decoder.reserved.weight.repeat(size, 1, 1), memory], 1)
    # Where each of our options is among these.
    places = torch.cat([torch.arange(len(RESERVED), device=device).repeat(size, 1), batch.positions + len(RESERVED)], 1)
    targets = functional.pad(batch.targets, (0, 0, 0, POSITIONS - batch.targets.shape[1])) if training else None

    d = options[:, GO]
    history = d[:, None]
    state = (torch.zeros_like(d), torch.zeros_like(d))
    loss = d.new_zeros(())
    op = places[:, 0]
    choices = []
    for position in range(POSITIONS):
        step, slot = divmod(position, 4)
        for_h, for_c, for_s = (decoder.dropout(decoder.queries(d)) * decoder.attention_scale).chunk(3, -1)
        hcd = torch.cat([_context(for_h, history), _context(for_c, memory, mask), d], -1)
        q = decoder.norm(decoder.W(hcd))
        s = _context(for_s, memory, mask)
        projected = decoder.V(torch.cat([options, options * s[:, None]], -1))
        scores = (projected @ q[..., None]).squeeze(-1).gather(1, places) * decoder.scale
        legal = (places == CLOSE) if slot == 3 else allowed(batch.kinds, position, op)
        if training and slot != 3 and not model.config.grammar_in_training:
            legal = batch.kinds != NEVER
        scores = scores.masked_fill(~legal, -1e9)
        choices.append(scores.argmax(-1))
        chosen = functional.one_hot(choices[-1], places.shape[1]).bool()
        if targets is not None:
            counts = targets[:, position].any(-1)
            chosen = torch.where(counts[:, None], targets[:, position], chosen)
            likelihood = scores.log_softmax(-1).masked_fill(~chosen, -math.inf).logsumexp(-1)
            loss = loss - likelihood.masked_fill(~counts, 0).sum()
        if slot == 0:
            op = chosen.byte().argmax(-1)
        if slot == 3:
            is_result = torch.arange(options.shape[1], device=device) == FIRST_RESULT + step
            others = at_first if model.config.latest_result_only else options
            options = torch.where(is_result[:, None], decoder.dropout(decoder.U(hcd))[:, None], others)
        shares = scores.new_zeros(options.shape[:2]).scatter_add(
            1, places, (chosen.to(d.dtype) / chosen.sum(-1, keepdim=True))
        )
        fed = (shares[:, None] @ projected).squeeze(1)
        state = decoder.lstm(fed, state)
        d, _ = state
        history = torch.cat([history, fed[:, None]], 1)
    written = torch.stack(choices, 1)
    return loss, written.masked_fill((written == EOF).cumsum(1) > 0, EOF)
