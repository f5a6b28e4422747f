"""A Hugging Face chat model that runs in this process."""

from typing import Any

import torch
from transformers import AutoModelForCausalLM

from nrpd_extras.proposers.chat import Message, ProposerError
from nrpd_utils.core.errors import SettingsError
from nrpd_utils.model.encoder import from_hub, load_tokenizer
from nrpd_utils.model.hardware import choose_device

MAX_REPLY_TOKENS = 200


class LocalModel:
    """A chat with a model that always takes the likeliest token."""

    def __init__(self, name: str, device: str = "auto") -> None:
        self.name = name
        self.tokenizer = load_tokenizer(name, "proposer")
        if not self.tokenizer.chat_template:
            raise SettingsError(f"{name} has no chat template. Choose a chat model, often named -Instruct.")
        self.model = from_hub(AutoModelForCausalLM, name, "proposer", use_safetensors=True, dtype=torch.float32)
        self.model.to(choose_device(device)).eval()

    def encoded(self, messages: list[Message]) -> Any:
        """Return a chat as the model's input, ready for its reply."""
        given = self.tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        return given.to(self.model.device)

    def __call__(self, messages: list[Message]) -> str:
        given = self.encoded(messages)
        length = given["input_ids"].shape[1]
        limit = getattr(self.model.config, "max_position_embeddings", None)
        if limit and length + MAX_REPLY_TOKENS > limit:
            raise ProposerError(
                f"The prompt has {length:,} tokens, and {self.name} has room for {limit:,} with its reply. "
                "Choose a model with a longer context."
            )
        written = self.model.generate(
            **given, max_new_tokens=MAX_REPLY_TOKENS, do_sample=False, pad_token_id=self.tokenizer.eos_token_id
        )
        return str(self.tokenizer.decode(written[0, length:], skip_special_tokens=True))
