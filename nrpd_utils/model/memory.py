"""How much a device takes at once: the tokens of a training pass, and the examples of a batch to predict."""

from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.hardware import Hardware

CPU_TOKENS = 3072  # On a CPU, more than this and this many examples are no faster.
CPU_EXAMPLES = 16
MOST_EXAMPLES = 512
USABLE = 0.85  # CUDA itself, and gaps between tensors, take the rest.
# Weights, gradients, Adam's two moments, the moving average and the best weights, and a copy in half precision.
BYTES_PER_WEIGHT = 6 * 4 + 2
# What a layer keeps for the backward pass in fp32, for each token and unit of width, with room for padding.
BYTES_PER_ACTIVATION = 128


def _spare_tokens(model: ProgramGenerator, memory: int, layers: int) -> int:
    """Return how many tokens' activations, in so many layers, fit beside all that training keeps."""
    spare = USABLE * memory - BYTES_PER_WEIGHT * sum(parameter.numel() for parameter in model.parameters())
    return int(spare / (BYTES_PER_ACTIVATION * layers * model.encoder.config.hidden_size))


def tokens_per_pass(model: ProgramGenerator, hardware: Hardware) -> int:
    """Return the most tokens that one forward and backward pass may have."""
    if hardware.gpu_memory is None:
        return CPU_TOKENS
    return max(model.token_limit, _spare_tokens(model, hardware.gpu_memory, model.encoder.config.num_hidden_layers))


def prediction_batch_size(model: ProgramGenerator, hardware: Hardware) -> int:
    """Return how many examples to predict at once. No layer's activations are kept, so two layers' room is enough."""
    if hardware.gpu_memory is None:
        return CPU_EXAMPLES
    fitting = _spare_tokens(model, hardware.gpu_memory, layers=2) // model.token_limit
    return max(1, min(fitting, MOST_EXAMPLES))
