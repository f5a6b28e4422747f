"""FinQANet's decoder: an LSTM that writes `op ( a b )` again and again, then the end mark."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from nrpd_utils.model import options as kinds
from nrpd_utils.model.config import GeneratorConfig
from nrpd_utils.model.encoding import Batch
from nrpd_utils.model.options import CLOSE, EOF, FIRST_AGGREGATE, FIRST_RESULT, GO, LAST_AGGREGATE, MAX_STEPS, RESERVED


@dataclass
class State:
    """What the decoder knows of each example that it has not finished."""

    memory: Tensor  # The projected encoder states: [batch, tokens, width]
    padding: Tensor  # [batch, 1, tokens]
    options: Tensor  # e_i: [batch, options, width]
    kinds: Tensor  # [batch, options]
    history: Tensor  # The LSTM's inputs so far: [batch, position, width]
    d: Tensor  # Its output
    hidden: Tensor
    cell: Tensor

    def keep(self, examples: Tensor) -> Self:
        return type(self)(*(getattr(self, field.name)[examples] for field in fields(self)))


class Reading(NamedTuple):
    """What the decoder reads before a choice. Each part is [batch, choices, width]."""

    for_history: Tensor  # The query that gives h
    c: Tensor
    s: Tensor
    d: Tensor


class AlongGold(NamedTuple):
    """The decoder at each choice of the gold programs. Shorter programs are padded with choices that mean nothing."""

    scores: Tensor  # [batch, choices, options]
    right: Tensor  # Likewise, and true at the gold options
    d: Tensor  # [batch, choices, width]


def allowed(kind: Tensor, position: int, op: Tensor) -> Tensor:
    """Return which options the grammar allows at a position, given the step's operation `op`."""
    step, slot = divmod(position, 4)
    if slot == 0:
        has_row = (kind == kinds.ROW).any(-1, keepdim=True)
        operations = (kind == kinds.ARITHMETIC_OP) | ((kind == kinds.TABLE_OP) & has_row)
        return (operations & (step < MAX_STEPS)) | ((kind == kinds.END) & (step > 0))
    reads_row = ((op >= FIRST_AGGREGATE) & (op <= LAST_AGGREGATE))[:, None]
    number_or_earlier_step = (kind >= kinds.NUMBER) & (kind < kinds.RESULT + step)
    return torch.where(reads_row, kind == (kinds.ROW if slot == 1 else kinds.NOTHING), number_or_earlier_step)


def allowed_along_gold(batch: Batch) -> Tensor:
    """Return what the grammar allows at each choice of the gold programs: [batch, choices, options]."""
    operations = batch.targets[:, ::4].byte().argmax(-1)
    positions = [position for position in range(batch.targets.shape[1]) if position % 4 != 3]
    return torch.stack([allowed(batch.kinds, position, operations[:, position // 4]) for position in positions], 1)


def attention_weights(queries: Tensor, values: Tensor, padding: Tensor | None = None) -> Tensor:
    scores = queries @ values.transpose(1, 2)
    return (scores if padding is None else scores.masked_fill(padding, -math.inf)).softmax(-1)


def attend(queries: Tensor, values: Tensor, padding: Tensor | None = None) -> Tensor:
    return attention_weights(queries, values, padding) @ values


def negative_log_likelihood(scores: Tensor, right: Tensor) -> Tensor:
    """Return each example's loss at one choice. A number that is repeated is right wherever it stands."""
    return scores.logsumexp(-1) - scores.masked_fill(~right, -math.inf).logsumexp(-1)


class Decoder(nn.Module):
    """The letters are those of docs/method.md."""

    def __init__(self, width: int, config: GeneratorConfig) -> None:
        super().__init__()
        self.config = config
        self.scale = 4 / math.sqrt(width) if config.scaled_scores else 1.0
        self.attention_scale = 1 / math.sqrt(width) if config.scaled_attention else 1.0
        self.reserved = nn.Embedding(len(RESERVED), width)
        self.queries = nn.Linear(width, 3 * width)  # For h, c and s
        self.W = nn.Linear(3 * width, width)
        self.norm = nn.LayerNorm(width)
        self.V = nn.Linear(2 * width, width)
        self.U = nn.Linear(3 * width, width)
        self.lstm = nn.LSTMCell(width, width)
        self.dropout = nn.Dropout(0.1)
        self.choice_loss: Callable[[Tensor, Tensor], Tensor] = negative_log_likelihood

    def start(self, memory: Tensor, batch: Batch) -> State:
        reserved = self.reserved.weight.expand(len(memory), -1, -1)
        pointed_at = memory.gather(1, batch.positions[..., None].expand(-1, -1, memory.shape[-1]))
        go = reserved[:, GO]
        options, zeros = torch.cat([reserved, pointed_at], 1), torch.zeros_like(go)
        return State(memory, ~batch.mask[:, None], options, batch.kinds, go[:, None], go, zeros, zeros)

    def queries_of(self, d: Tensor) -> Tensor:
        """Return the queries for h, c and s: [..., 3, width]."""
        return self.dropout(self.queries(d)).unflatten(-1, (3, -1)) * self.attention_scale

    def read(self, state: State) -> Reading:
        """Attend to the input, for the next choice."""
        for_history, for_input = self.queries_of(state.d).split([1, 2], 1)
        c, s = attend(for_input, state.memory, state.padding).chunk(2, 1)
        return Reading(for_history, c, s, state.d[:, None])

    def context(self, reading: Reading, history: Tensor, unwritten: Tensor | None = None) -> Tensor:
        """Return [h; c; d]."""
        h = attend(reading.for_history, history, unwritten)
        return torch.cat([h, reading.c, reading.d], -1)

    def look(self, state: State) -> tuple[Tensor, Tensor]:
        """Return [h; c; d] and s for the next choice."""
        reading = self.read(state)
        return self.context(reading, state.history).squeeze(1), reading.s.squeeze(1)

    def wanted(self, hcd: Tensor, s: Tensor) -> Tensor:
        """Return the vector whose product with an option's embedding e is its score.

        The score is (V [e; e * s] + b) . q, which we fold to e . (V1' q + s * V2' q) so that no option is projected.
        b . q is left out: it is the same for every option.
        """
        plain, gated = (self.norm(self.W(hcd)) @ self.V.weight).chunk(2, -1)
        return (plain + s * gated) * self.scale

    def scores(self, state: State, hcd: Tensor, s: Tensor) -> Tensor:
        """Return each option's score at the next choice: [batch, options]."""
        return (state.options @ self.wanted(hcd, s)[..., None]).squeeze(-1)

    def advance(self, state: State, e: Tensor, s: Tensor) -> None:
        """Feed the chosen option to the LSTM. `e` and `s` are [batch, 1, width]."""
        chosen = self.V(torch.cat([e, e * s], -1))
        state.hidden, state.cell = self.lstm(chosen.squeeze(1), (state.hidden, state.cell))
        state.d, state.history = state.hidden, torch.cat([state.history, chosen], 1)

    def close(self, state: State, step: int) -> None:
        """Write the closing bracket, and give this step's result its embedding."""
        reading, at = self.read(state), FIRST_RESULT + step
        result = self.dropout(self.U(self.context(reading, state.history)))
        state.options = state.options.slice_scatter(result, 1, at, at + 1)
        if self.config.latest_result_only and step > 0:
            state.options = state.options.slice_scatter(self.reserved.weight[at - 1].expand_as(result), 1, at - 1, at)
        self.advance(state, self.reserved.weight[CLOSE].expand_as(result), reading.s)

    def along_gold(self, memory: Tensor, batch: Batch, grammar: bool = True) -> AlongGold:
        """Feed the gold programs in, and score every choice on the way.

        Only the LSTM has to go position by position. The rest is computed for all choices at once.
        """
        state, last = self.start(memory, batch), 4 * max(batch.steps)
        shares = functional.normalize(batch.targets.to(memory.dtype), p=1, dim=-1)
        readings, options_by_step = [], [state.options]
        for position in range(last):
            step, slot = divmod(position, 4)
            if slot == 3:
                self.close(state, step)
                options_by_step.append(state.options)
            else:
                readings.append(self.read(state))
                self.advance(state, shares[:, position, None] @ state.options, readings[-1].s)
        readings.append(self.read(state))  # For the end mark.
        reading = Reading(*(torch.cat(parts, 1) for parts in zip(*readings, strict=True)))

        choices = torch.arange(len(readings), device=memory.device)
        positions = choices + choices // 3  # Closing brackets are no choices.
        unwritten = torch.arange(last + 1, device=memory.device) > positions[:, None]
        wanted_by_step = self.wanted(self.context(reading, state.history, unwritten), reading.s).split(3, 1)
        scores = [wanted @ options.mT for wanted, options in zip(wanted_by_step, options_by_step, strict=True)]
        legal = allowed_along_gold(batch) if grammar else batch.kinds[:, None] != kinds.NEVER
        return AlongGold(torch.cat(scores, 1).masked_fill(~legal, -math.inf), batch.targets[:, positions], reading.d)

    def loss(self, memory: Tensor, batch: Batch) -> Tensor:
        """Return the loss, summed over every choice of the gold programs."""
        gold = self.along_gold(memory, batch, self.config.grammar_in_training)
        scores, right = (part.flatten(0, 1).index_select(0, batch.choices) for part in (gold.scores, gold.right))
        return self.choice_loss(scores, right).sum()

    def beliefs(self, memory: Tensor, batch: Batch) -> Tensor:
        """Return each option's probability at each choice of the gold program: [batch, choices, options]."""
        gold = self.along_gold(memory, batch)
        return gold.scores.softmax(-1) * gold.right.any(-1, keepdim=True)

    def attention(self, memory: Tensor, batch: Batch) -> Tensor:
        """Return the weights behind c and s, at each choice of the gold program: [batch, choices, 2, tokens]."""
        gold = self.along_gold(memory, batch)
        queries = self.queries_of(gold.d)[:, :, 1:].flatten(1, 2)
        weights = attention_weights(queries, memory, ~batch.mask[:, None]).unflatten(1, (-1, 2))
        return weights * gold.right.any(-1)[..., None, None]

    def greedy(self, memory: Tensor, batch: Batch, held: Tensor | None = None) -> Tensor:
        """Return the best option at each position in turn, filled out with end marks: [batch, positions].

        `held` is true at the options that may be chosen: [batch, choices, options].
        """
        state = self.start(memory, batch)
        written = torch.full((len(memory), 4 * MAX_STEPS + 1), EOF, device=memory.device)
        going = torch.arange(len(memory), device=memory.device)
        for position in range(4 * MAX_STEPS):
            step, slot = divmod(position, 4)
            if slot == 3:
                self.close(state, step)
                written[:, position].index_fill_(0, going, CLOSE)
                continue
            hcd, s = self.look(state)
            scores = self.scores(state, hcd, s).nan_to_num()
            legal = allowed(state.kinds, position, written[going, 4 * step])
            if held is not None:
                legal = legal & held[going, 3 * step + slot]
            written[going, position] = choice = scores.masked_fill(~legal, -math.inf).argmax(-1)
            self.advance(state, state.options.take_along_dim(choice[:, None, None], 1), s[:, None])
            if slot == 0:
                unfinished = (choice != EOF).nonzero().squeeze(1)
                if not len(unfinished):
                    break
                if len(unfinished) < len(going):
                    state, going = state.keep(unfinished), going[unfinished]
        return written
