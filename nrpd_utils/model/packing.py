"""Weights small enough to share: 8-bit differences from the hub's encoder, and our own layers in 8 bits."""

import hashlib

import torch
from torch import Tensor

Weights = dict[str, Tensor]


def weights_digest(weights: Weights) -> str:
    """Return a hash of the tensors' values, whatever they are called and whatever file they came from."""
    each = sorted(hashlib.sha256(tensor.contiguous().numpy().tobytes()).digest() for tensor in weights.values())
    return hashlib.sha256(b"".join(each)).hexdigest()[:16]


def digest_with_names(weights: Weights) -> str:
    """Return the hash that models stored in format 2 have of their base."""
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(name.encode() + weights[name].contiguous().numpy().tobytes())
    return digest.hexdigest()[:16]


def pack(weights: Weights, base: Weights) -> Weights:
    """Return what differs from `base`.

    Each row of a matrix becomes 8-bit steps and a scale; vectors stay as they are.
    """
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
    """Return the weights that `pack` was given, to within half a step."""
    names = (name for name in packed if not name.endswith("/scale"))
    return base | {name: packed[name] * packed.get(f"{name}/scale", 1) + base.get(name, 0) for name in names}
