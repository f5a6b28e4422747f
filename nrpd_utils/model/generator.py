"""FinQANet's program generator: any Hugging Face encoder, and the decoder on top of it."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, load_model, save_file, save_model
from torch import Tensor, nn
from transformers import AutoConfig

from nrpd_utils.core.errors import SettingsError, StorageError
from nrpd_utils.core.example import Example
from nrpd_utils.core.files import atomic, write_error
from nrpd_utils.core.program import Program
from nrpd_utils.model.config import GeneratorConfig
from nrpd_utils.model.decoder import Decoder
from nrpd_utils.model.encoder import (
    FP32_ONLY,
    blank_encoder,
    hub_revision,
    in_whole_blocks,
    load_encoder,
    load_tokenizer,
    pad,
    token_states,
)
from nrpd_utils.model.encoding import Batch, Encoded, collate, encode, training_batch
from nrpd_utils.model.hardware import Hardware
from nrpd_utils.model.packing import Weights, digest_with_names, pack, unpack, weights_digest
from nrpd_utils.model.storing import model_folder, read_config, write_config


class ProgramGenerator(nn.Module):
    KIND = "generator"  # Its key in config.json.
    is_changed = False  # By a variation's `model` hook, without which its weights would then mean something else.

    def __init__(self, encoder: Any, tokenizer: Any, config: GeneratorConfig | None = None) -> None:
        super().__init__()
        self.encoder = encoder
        self.tokenizer = tokenizer
        self.config = config or GeneratorConfig()
        width = encoder.config.hidden_size
        self.project = nn.Sequential(nn.Linear(width, width), nn.Dropout(0.1))
        self.decoder = Decoder(width, self.config)

    @classmethod
    def from_encoder(
        cls,
        name: str,
        config: GeneratorConfig | None = None,
        layers: int | None = None,
        width: int | None = None,
        seed: int = 0,
        revision: str | None = None,
    ) -> Self:
        """Return a pretrained encoder under an untrained decoder."""
        torch.manual_seed(seed)
        return cls(load_encoder(name, layers, width, revision), load_tokenizer(name, revision=revision), config)

    @classmethod
    def from_pretrained(cls, folder: str | Path, change: Callable[[Self], object] | None = None) -> Self:
        """Return a shipped model, or one that `save_pretrained` wrote. Only a packed model's base is downloaded.

        `change` is a variation's `model` hook. A model that was saved with one needs it, and any other gets it anew.
        """
        folder = model_folder(folder)
        stored = read_config(folder, cls.KIND)
        if stored.get("is_changed") and change is None:
            raise SettingsError(
                f"{folder} was trained with a variation that changes the model. In Python, pass that variation's "
                "`model` function to ProgramGenerator.from_pretrained."
            )
        if stored["nrpd_format"] == 1 and stored[cls.KIND]["row_text"] == "full":
            stored[cls.KIND]["row_text"] = "full_v1"
        encoder = blank_encoder(AutoConfig.for_model(**stored["encoder"]))
        model = cls(encoder, load_tokenizer.__wrapped__(str(folder)), GeneratorConfig(**stored[cls.KIND]))
        if stored.get("is_changed"):  # The stored weights are those of the changed model.
            model.changed(change)
            model._load_weights(folder, stored)
        else:
            model._load_weights(folder, stored)
            model.changed(change)
        return model.eval()

    def _load_weights(self, folder: Path, stored: dict[str, Any]) -> None:
        """Load a folder's weights, which are whole or, if its config names a base, differences from that base."""
        base = stored.get("base")
        if not base:
            load_model(self, folder / "model.safetensors")
            return
        weights = self._base_weights(base["name"], base.get("revision"))
        digest_of = weights_digest if stored["nrpd_format"] >= 3 else digest_with_names
        if digest_of(weights) != base["digest"]:
            raise StorageError(
                f"{folder} holds differences from {base['name']}, whose weights are no longer those that it was "
                "trained from. Use a full copy of the model, or train it again."
            )
        self.load_state_dict(unpack(load_file(folder / "model.safetensors"), weights))

    def changed(self, change: Callable[[Self], object] | None) -> Self:
        """Return this model, after a variation's `model` hook has changed it in place."""
        if change:
            if (returned := change(self)) is not None and returned is not self:
                raise SettingsError("The variation's model should change the generator in place, and return nothing.")
            self.is_changed = True
        return self

    def _base_weights(self, name: str, revision: str | None) -> Weights:
        layers = self.encoder.config.num_hidden_layers
        base = load_encoder(name, layers, revision=revision).state_dict(prefix="encoder.")
        own = self.encoder.state_dict(prefix="encoder.")
        if any(key not in own or own[key].shape != value.shape for key, value in base.items()):
            raise StorageError(f"This model's encoder does not have the shape of {name}, so it was not made from it.")
        return dict(base)

    def save_pretrained(self, folder: str | Path, base: str | None = None, revision: str | None = None) -> None:
        """Write config.json, model.safetensors and the tokenizer's files. Other files in the folder are left.

        With `base`, the name of the encoder that training started from, the weights are packed as 8-bit differences.
        """
        folder = Path(folder)
        origin = self._base_weights(base, revision) if base else {}
        with atomic(folder / "model.safetensors") as weights:
            try:
                if base:
                    save_file(pack(self.state_dict(), origin), weights)
                else:
                    save_model(self, str(weights))
                self.tokenizer.save_pretrained(folder)
            except SafetensorError as error:
                raise write_error(folder, error) from error
        encoder = json.loads(self.encoder.config.to_json_string(use_diff=False))
        encoder.pop("_name_or_path", None)
        more: dict[str, Any] = {}
        if base:
            more["base"] = {"name": base, "revision": hub_revision(base, revision), "digest": weights_digest(origin)}
        if self.is_changed:
            more["is_changed"] = True
        write_config(folder, {self.KIND: asdict(self.config), "encoder": encoder, **more})

    @property
    def pad_id(self) -> int:
        return int(self.tokenizer.pad_token_id or 0)

    @property
    def token_limit(self) -> int:
        positions = getattr(self.encoder.config, "max_position_embeddings", self.config.max_tokens)
        if "roberta" in self.encoder.config.model_type:
            positions -= 2  # It gives its first two positions to no token.
        return min(self.config.max_tokens, positions)

    def encode(self, examples: Sequence[Example], labels: bool = True) -> list[Encoded]:
        return encode(examples, self.tokenizer, replace(self.config, max_tokens=self.token_limit), labels)

    def batch(self, examples: Sequence[Encoded]) -> Batch:
        """Return a batch to train on."""
        return training_batch(examples, self.pad_id)

    def states(self, batch: Batch) -> Tensor:
        return token_states(self.encoder, batch)

    def memory(self, batch: Batch, precision: torch.dtype | None = None) -> Tensor:
        """Return the projected encoder states.

        Only the encoder runs in half precision: the decoder is small and touchy.
        """
        if precision is None or self.encoder.config.model_type in FP32_ONLY:
            return pad(self.project(self.states(batch)), batch)
        with torch.autocast(batch.ids.device.type, precision):
            states = self.project(in_whole_blocks(self.states(batch)))
        return pad(states[: len(batch.real)].float(), batch)

    def forward(self, batch: Batch, precision: torch.dtype | None = None) -> Tensor:
        """Return the summed loss of a training batch."""
        return self.decoder.loss(self.memory(batch, precision), batch)

    @torch.no_grad()
    def generate(self, batch: Batch, precision: torch.dtype | None = None) -> list[list[int]]:
        """Return the options chosen for each example."""
        return self.decoder.greedy(self.memory(batch, precision), batch).tolist()

    def write(self, examples: Sequence[Encoded], hardware: Hardware) -> list[Program]:
        """Return a program for each example of one batch."""
        choices = self.generate(collate(examples, self.pad_id).to(hardware.device), hardware.dtype)
        return [example.program(chosen) for example, chosen in zip(examples, choices, strict=True)]
