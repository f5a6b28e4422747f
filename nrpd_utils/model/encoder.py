"""Loading a Hugging Face encoder, and running it without spending work on padding."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.nn import functional
from transformers import MODEL_FOR_TEXT_ENCODING_MAPPING, AutoConfig, AutoModel, AutoModelForTextEncoding, AutoTokenizer
from transformers.utils import cached_file, logging

from nrpd_utils.core.errors import SettingsError
from nrpd_utils.model.encoding import Batch

# These share BERT's layer, which we can drive on packed tokens. Any other encoder runs its own forward pass.
PACKABLE = ("bert", "roberta", "xlm-roberta")
FP32_ONLY = ("deberta",)  # Version 1 masks half-precision scores with a number that only fp32 can hold.
QUERY_LAYERS = ("query", "q", "q_lin", "q_proj", "query_proj", "in_proj", "Wqkv")
BLOCK = 32  # Tokens
# The commits that the published studies and the shipped models were made with.
REVISIONS = {
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "FacebookAI/roberta-large": "722cf37b1afa9454edce342e7895e588b6ff1d59",
}


def _remedy(name: str, error: Exception) -> str:
    """Return what to do about a model that cannot be loaded."""
    if isinstance(error, SafetensorError):
        return "Its weights are damaged. Delete its folder from Hugging Face's cache, or copy it again."
    if Path(name).is_dir() and any(Path(name).glob("*.bin")) and not any(Path(name).glob("*.safetensors")):
        return "We do not unpickle .bin weights. Save them as safetensors, with transformers' save_pretrained."
    if Path(name).is_dir():
        return "Check that the folder holds the whole model, with its tokenizer."
    return (
        "Check the name on huggingface.co and the network connection, or give the path of a folder that holds "
        "the model."
    )


def from_hub(kind: Any, name: str, role: str = "encoder", revision: str | None = None, **options: Any) -> Any:
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # It would list the weights of a head that we have no use for.
    logging.disable_progress_bar()
    try:
        return kind.from_pretrained(name, revision=revision or REVISIONS.get(name, "main"), **options)
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).splitlines()[0]
        raise SettingsError(f"Cannot load the {role} {name!r}: {cause} {_remedy(name, error)}") from error
    finally:
        logging.set_verbosity(verbosity)


def hub_revision(name: str, revision: str | None = None) -> str | None:
    """Return the commit that loading a hub model gives, or None for a local folder."""
    if Path(name).is_dir():
        return None
    config = cached_file(name, "config.json", revision=revision or REVISIONS.get(name, "main"))
    return Path(config).parent.name  # The hub's cache names each folder by its commit.


@cache
def load_tokenizer(name: str, role: str = "encoder", revision: str | None = None) -> Any:
    tokenizer = from_hub(AutoTokenizer, name, role, revision)
    if not tokenizer.is_fast:
        raise SettingsError(f"The tokenizer of {name!r} cannot map tokens to characters. Choose another encoder.")
    return tokenizer


def load_config(name: str, layers: int | None = None, width: int | None = None, revision: str | None = None) -> Any:
    config = from_hub(AutoConfig, name, revision=revision)
    if layers is not None:
        if layers > config.num_hidden_layers:
            raise SettingsError(f"encoder_layers is {layers}, but {name} has {config.num_hidden_layers}. Lower it.")
        config.num_hidden_layers = layers
        if getattr(config, "layer_types", None):  # As in ModernBERT, which checks them when it is loaded again.
            config.layer_types = config.layer_types[:layers]
    if width is not None:
        config.update({"hidden_size": width, "intermediate_size": 2 * width, "num_attention_heads": 2})
    return config


def _model_class(config: Any) -> Any:
    # The first mapping takes the encoder half of models such as T5.
    return AutoModelForTextEncoding if type(config) in MODEL_FOR_TEXT_ENCODING_MAPPING else AutoModel


def blank_encoder(config: Any) -> Any:
    """Return an encoder of this shape with random weights."""
    return _without_pooler(_model_class(config).from_config(config, dtype=torch.float32))


def load_encoder(name: str, layers: int | None = None, width: int | None = None, revision: str | None = None) -> Any:
    """Return a pretrained encoder, or its first `layers` layers. With another `width`, its weights are random."""
    config = load_config(name, layers, width, revision)
    if width is not None:
        return blank_encoder(config)
    return _without_pooler(
        from_hub(
            _model_class(config), name, revision=revision, config=config, dtype=torch.float32, use_safetensors=True
        )
    )


def _without_pooler(encoder: Any) -> Any:
    if encoder.config.model_type in PACKABLE:
        encoder.pooler = None
    return encoder


class CheapDropout(nn.Dropout):
    """Dropout that, on a CPU, gets four 16-bit draws from each random number, since drawing is most of its cost."""

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or self.p == 0 or x.device.type != "cpu":
            return super().forward(x)
        draws = torch.empty(x.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
        kept = draws[: x.numel()].view(x.shape) >= round(self.p * 2**16) - 2**15
        return x * kept.to(x.dtype).div_(1 - self.p)


def set_dropout(model: nn.Module, hidden: float | None, attention: float | None) -> None:
    """Set the rate of dropout on attention weights, and of all other dropout. None keeps the model's own."""
    for parent in list(model.modules()):
        # Dropout on attention weights belongs to the module that makes the queries. Some encoders keep others there.
        children = dict(parent.named_children())
        attends = not children.keys().isdisjoint(QUERY_LAYERS)
        if attends and attention is not None:
            _set_plain_rates(parent, attention)
        for name, child in children.items():
            if isinstance(child, nn.Dropout):
                is_on_attention = attends and not name.startswith(("out", "pos"))
                rate = attention if is_on_attention else hidden
                replacement = CheapDropout(child.p if rate is None else rate)
                setattr(parent, name, replacement.train(child.training))


def _set_plain_rates(attention_module: nn.Module, rate: float) -> None:
    """Set the rate of an attention module that keeps it as a number, and not in a dropout layer."""
    for name in ("dropout", "attention_dropout"):
        if isinstance(getattr(attention_module, name, None), float):
            setattr(attention_module, name, rate)


def pad(packed: Tensor, batch: Batch) -> Tensor:
    """Return packed tokens, [real tokens, width], as [batch, tokens, width], with zeros for padding."""
    flat = packed.new_zeros(batch.ids.numel(), packed.shape[-1])
    return flat.index_copy_(0, batch.real, packed).view(*batch.ids.shape, -1)


def in_whole_blocks(packed: Tensor) -> Tensor:
    """Return packed tokens and, in half precision on a CPU, rows of zeros that fill their last block.

    There torch compiles and keeps kernels for each number of rows, which costs time and memory if each batch is new.
    """
    if packed.device.type != "cpu" or not torch.is_autocast_enabled("cpu"):
        return packed
    return functional.pad(packed, (0, 0, 0, -len(packed) % BLOCK))


def _attend(attention: Any, x: Tensor, batch: Batch) -> Tensor:
    """Return self-attention over packed tokens, each example attending to itself alone."""
    heads = (attention.num_attention_heads, attention.attention_head_size)
    rate = attention.dropout.p if attention.training else 0.0
    layers = (attention.query, attention.key, attention.value)
    weight, bias = (torch.cat([getattr(layer, name) for layer in layers]) for name in ("weight", "bias"))
    qkv = functional.linear(x, weight, bias)
    return (attend_each if x.device.type == "cpu" else attend_padded)(qkv, heads, rate, batch)


def attend_each(qkv: Tensor, heads: tuple[int, int], rate: float, batch: Batch) -> Tensor:
    """Return self-attention by one call for each example: on a CPU, calls are cheap and padding is not."""
    outputs, wide = [], torch.promote_types(qkv.dtype, torch.float32)
    with torch.autocast("cpu", enabled=False):
        for example in qkv.to(wide).unflatten(-1, (3, *heads)).split(batch.lengths):
            q, k, v = (part.transpose(0, 1).unsqueeze(0) for part in example.unbind(1))
            output = functional.scaled_dot_product_attention(q, k, v, dropout_p=rate)
            outputs.append(output.squeeze(0).transpose(0, 1))
    return torch.cat(outputs).flatten(1)


def attend_padded(qkv: Tensor, heads: tuple[int, int], rate: float, batch: Batch) -> Tensor:
    """Return self-attention by one fused call over the padded batch, for accelerators."""
    q, k, v = (part.transpose(1, 2) for part in pad(qkv, batch).unflatten(-1, (3, *heads)).unbind(2))
    output = functional.scaled_dot_product_attention(q, k, v, attn_mask=batch.mask[:, None, None], dropout_p=rate)
    return output.transpose(1, 2).flatten(2).flatten(0, 1).index_select(0, batch.real)


def token_states(encoder: Any, batch: Batch, added: Tensor | None = None) -> Tensor:
    """Return the encoder's last state at each real token, the examples end to end: [real tokens, width].

    `added` [batch, tokens, width] joins the tokens' embeddings.
    """
    config = encoder.config
    name = "input_ids" if added is None else "inputs_embeds"
    given = batch.ids if added is None else encoder.get_input_embeddings()(batch.ids) + added
    if config.model_type not in PACKABLE or getattr(config, "position_embedding_type", "absolute") != "absolute":
        states = encoder(**{name: given}, attention_mask=batch.mask.long()).last_hidden_state
        return states.flatten(0, 1).index_select(0, batch.real)
    packed = {name: given.flatten(0, 1).index_select(0, batch.real)[None]}
    first_position = 0 if config.model_type == "bert" else config.pad_token_id + 1
    places = (batch.real % batch.ids.shape[1] + first_position)[None]
    x = encoder.embeddings(**packed, position_ids=places, token_type_ids=torch.zeros_like(places)).squeeze(0)
    x, real = in_whole_blocks(x), len(x)
    if len(x) > real:  # The filling attends to itself, like one more example.
        batch = replace(batch, lengths=(*batch.lengths, len(x) - real))
    for layer in encoder.encoder.layer:
        x = layer.attention.output(_attend(layer.attention.self, x, batch), x)
        x = layer.output(layer.intermediate(x), x)
    return x[:real]
