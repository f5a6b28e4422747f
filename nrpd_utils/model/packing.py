"""Weights small enough to share: 8-bit differences from the hub's encoder, and our own layers in 8 bits."""

import hashlib

import torch
from torch import Tensor

Weights = dict[str, Tensor]


def weights_digest(weights: Weights) -> str:
    """A hash of the tensors themselves, whatever file they came from."""
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(name.encode() + weights[name].contiguous().numpy().tobytes())
    return digest.hexdigest()[:16]


def pack(weights: Weights, base: Weights) -> Weights:
    """What differs from `base`. Each row of a matrix becomes 8-bit steps and a scale; vectors stay as they are."""
    packed = {}
    for name, value in weights.items():
        difference = value.cpu() - base.get(name, 0)
        if name in base and not difference.any():
            continue
        if difference.dim() < 2:
            packed[name] = difference
        else:
            packed[f"{name}/scale"] = scale = difference.abs().amax(-1, keepdim=True).clamp(min=1e-12) / 127
            packed[name] = (difference / scale).round().to(torch.int8)
    return packed


def unpack(packed: Weights, base: Weights) -> Weights:
    """The weights that `pack` was given, to within half a step."""
    names = (name for name in packed if not name.endswith("/scale"))
    return base | {name: packed[name] * packed.get(f"{name}/scale", 1) + base.get(name, 0) for name in names}
