"""FinQANet's decoder: an LSTM that writes `op ( a b )` again and again, then the end mark."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from nrpd_utils.model import options as kinds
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

    def keep(self, examples: slice | Tensor) -> Self:
        return type(self)(*(getattr(self, field.name)[examples] for field in fields(self)))


def allowed(kind: Tensor, position: int, op: Tensor) -> Tensor:
    """The grammar: which options may stand at a position, given the step's operation `op`."""
    step, slot = divmod(position, 4)
    if slot == 0:
        has_row = (kind == kinds.ROW).any(-1, keepdim=True)
        operations = (kind == kinds.ARITHMETIC_OP) | ((kind == kinds.TABLE_OP) & has_row)
        return (operations & (step < MAX_STEPS)) | ((kind == kinds.END) & (step > 0))
    reads_row = ((op >= FIRST_AGGREGATE) & (op <= LAST_AGGREGATE))[:, None]
    number_or_earlier_step = (kind >= kinds.NUMBER) & (kind < kinds.RESULT + step)
    return torch.where(reads_row, kind == (kinds.ROW if slot == 1 else kinds.NOTHING), number_or_earlier_step)


def attention_weights(queries: Tensor, values: Tensor, padding: Tensor | None = None) -> Tensor:
    scores = queries @ values.transpose(1, 2)
    return (scores if padding is None else scores.masked_fill(padding, -math.inf)).softmax(-1)


def attend(queries: Tensor, values: Tensor, padding: Tensor | None = None) -> Tensor:
    return attention_weights(queries, values, padding) @ values


def negative_log_likelihood(scores: Tensor, right: Tensor) -> Tensor:
    """Each example's loss at one choice. A number that is repeated is right wherever it stands."""
    return scores.logsumexp(-1) - scores.masked_fill(~right, -math.inf).logsumexp(-1)


class Decoder(nn.Module):
    """The letters are those of docs/method.md."""

    def __init__(self, width: int, scaled_scores: bool) -> None:
        super().__init__()
        self.scale = 4 / math.sqrt(width) if scaled_scores else 1.0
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

    def look(self, state: State) -> tuple[Tensor, Tensor]:
        """[h; c; d] and s."""
        for_history, for_input = self.dropout(self.queries(state.d)).unflatten(-1, (3, -1)).split([1, 2], 1)
        h = attend(for_history, state.history).squeeze(1)
        c, s = attend(for_input, state.memory, state.padding).unbind(1)
        return torch.cat([h, c, state.d], -1), s

    def scores(self, state: State, hcd: Tensor, s: Tensor) -> Tensor:
        """(V [e; e * s] + b) . q, folded to e . (V1' q + s * V2' q) so that no option is projected.

        b . q is left out: it is the same for every option.
        """
        plain, gated = (self.norm(self.W(hcd)) @ self.V.weight).chunk(2, -1)
        return (state.options @ (plain + s * gated)[..., None]).squeeze(-1) * self.scale

    def advance(self, state: State, e: Tensor, s: Tensor) -> None:
        """Feed the chosen option to the LSTM."""
        chosen = self.V(torch.cat([e, e * s], -1))
        state.hidden, state.cell = self.lstm(chosen, (state.hidden, state.cell))
        state.d, state.history = state.hidden, torch.cat([state.history, chosen[:, None]], 1)

    def close(self, state: State, step: int) -> None:
        """Write the closing bracket, and give this step's result its embedding."""
        hcd, s = self.look(state)
        at = FIRST_RESULT + step
        state.options = state.options.slice_scatter(self.dropout(self.U(hcd))[:, None], 1, at, at + 1)
        self.advance(state, self.reserved.weight[CLOSE].expand_as(s), s)

    def _along_gold(self, memory: Tensor, batch: Batch) -> Iterator[tuple[Tensor, Tensor, State]]:
        """For each choice, the scores of the examples that get that far, which options are right, and the state."""
        if list(batch.steps) != sorted(batch.steps, reverse=True):
            raise ValueError("Make training batches with training_batch, which puts the longest program first.")
        state = self.start(memory, batch)
        for position in range(4 * batch.steps[0] + 1):
            step, slot = divmod(position, 4)
            if slot == 3:
                self.close(state, step)
                continue
            targets = batch.targets[: len(state.d)]
            right, op = targets[:, position], targets[:, 4 * step].byte().argmax(-1)
            hcd, s = self.look(state)
            yield self.scores(state, hcd, s).masked_fill(~allowed(state.kinds, position, op), -math.inf), right, state
            going = sum(steps > step for steps in batch.steps)
            if going < len(right):
                state, right, s = state.keep(slice(going)), right[:going], s[:going]
            if going:
                share = functional.normalize(right.to(s.dtype), p=1, dim=-1)
                self.advance(state, (share[:, None] @ state.options).squeeze(1), s)

    def loss(self, memory: Tensor, batch: Batch) -> Tensor:
        """The loss, summed over every choice of the gold programs."""
        losses = [self.choice_loss(scores, right) for scores, right, _ in self._along_gold(memory, batch)]
        return torch.cat(losses).sum()

    def beliefs(self, memory: Tensor, batch: Batch) -> Tensor:
        """Each option's probability at each choice of the gold program: [batch, choices, options]."""
        return pad_sequence([scores.softmax(-1) for scores, _, _ in self._along_gold(memory, batch)])

    def attention(self, memory: Tensor, batch: Batch) -> Tensor:
        """The weights behind c and s, at each choice of the gold program: [batch, choices, 2, tokens]."""
        weights = []
        for _, _, state in self._along_gold(memory, batch):
            queries = self.queries(state.d).unflatten(-1, (3, -1))[:, 1:]
            weights.append(attention_weights(queries, state.memory, state.padding))
        return pad_sequence(weights)

    def greedy(self, memory: Tensor, batch: Batch) -> Tensor:
        """The best option at each position in turn, filled out with end marks: [batch, positions]."""
        state = self.start(memory, batch)
        written = torch.full((len(memory), 4 * MAX_STEPS + 1), EOF, device=memory.device)
        going = torch.arange(len(memory), device=memory.device)
        for position in range(4 * MAX_STEPS):
            step, slot = divmod(position, 4)
            if slot == 3:
                self.close(state, step)
                written[going, position] = CLOSE
                continue
            hcd, s = self.look(state)
            scores = self.scores(state, hcd, s).nan_to_num()
            legal = allowed(state.kinds, position, written[going, 4 * step])
            written[going, position] = choice = scores.masked_fill(~legal, -math.inf).argmax(-1)
            if slot == 0 and not (unfinished := choice != EOF).all():
                state, going, choice, s = state.keep(unfinished), going[unfinished], choice[unfinished], s[unfinished]
                if not len(going):
                    break
            self.advance(state, state.options[torch.arange(len(going), device=going.device), choice], s)
        return written
