"""Timing the paper's encoder without downloading it: RoBERTa-large's shape, with random weights."""

from typing import Any

import torch
from transformers import AutoConfig

from nrpd_utils.bench.speed import time_ours, typical_batches
from nrpd_utils.model.encoder import blank_encoder, load_tokenizer
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.hardware import best_precision, choose_device
from nrpd_utils.study.generators import generator_config
from nrpd_utils.study.settings import Settings

TOKENIZER = "FacebookAI/roberta-base"  # The same as RoBERTa-large's.


def large_generator(settings: Settings) -> ProgramGenerator:
    """Return a generator of RoBERTa-large's shape on the settings' device. `encoder_layers` cuts it short."""
    tokenizer = load_tokenizer(TOKENIZER)
    shape = AutoConfig.for_model(
        "roberta",
        vocab_size=len(tokenizer),
        hidden_size=1024,
        intermediate_size=4096,
        num_hidden_layers=settings.encoder_layers or 24,
        num_attention_heads=16,
        max_position_embeddings=514,
    )
    with torch.device(choose_device(settings.device)):
        return ProgramGenerator(blank_encoder(shape), tokenizer, generator_config(settings))


def measure_large(settings: Settings) -> dict[str, Any]:
    """Return the examples a second and the memory of that generator, in the device's best precision and in fp32."""
    batches = typical_batches(settings)
    found = {}
    for precision in dict.fromkeys((best_precision(choose_device(settings.device)), "fp32")):
        if torch.cuda.is_initialized():
            torch.cuda.reset_peak_memory_stats()
        timed = time_ours(
            settings.model_copy(update={"precision": precision}), batches, rounds=3, model=large_generator(settings)
        )
        found[precision] = {
            "train_examples_per_second": timed["train"],
            "predict_examples_per_second": timed["predict"],
            "memory_gib": timed["memory"],
            "tokens_per_example": timed["tokens"],
        }
    return {"profile": settings.profile, "batch_size": len(batches[0]), "precisions": found}
