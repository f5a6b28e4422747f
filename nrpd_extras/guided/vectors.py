"""Word vectors from a pretrained encoder's embedding table. Looking one up takes microseconds."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from tokenizers import Tokenizer


@dataclass(frozen=True)
class WordVectors:
    tokenizer: Tokenizer
    table: np.ndarray  # [word pieces, width], in half precision
    _known: dict[str, np.ndarray] = field(default_factory=dict, repr=False)

    @classmethod
    def from_encoder(cls, name: str) -> Self:
        """Return an encoder's embeddings, centred on their mean."""
        from nrpd_utils.model.encoder import load_encoder, load_tokenizer  # Only here, since transformers is slow.

        table = load_encoder(name, layers=1).get_input_embeddings().weight.detach().numpy()
        tokenizer = Tokenizer.from_str(load_tokenizer(name).backend_tokenizer.to_str())
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return cls(tokenizer, (table - table.mean(axis=0)).astype(np.float16))

    @property
    def width(self) -> int:
        return int(self.table.shape[1])

    def _vector(self, word: str) -> np.ndarray:
        if word not in self._known:
            pieces = self.tokenizer.encode(f" {word}", add_special_tokens=False).ids
            total = self.table[pieces].astype(np.float32).sum(axis=0)
            self._known[word] = total / max(float(np.linalg.norm(total)), 1e-6)
        return self._known[word]

    def __call__(self, words: list[str]) -> np.ndarray:
        """Return a unit vector for each word."""
        return np.array([self._vector(word) for word in words], dtype=np.float32).reshape(len(words), self.width)
