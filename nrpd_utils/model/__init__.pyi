"""The public names. Each is imported when it is first used."""

from .decoder import allowed
from .encoding import training_batch
from .generator import ProgramGenerator
from .hardware import choose_hardware
from .options import INDEX, RESERVED, RESERVED_KINDS
from .prediction import evaluate, predict
from .recipe import Recipe
from .training import train, train_step

__all__ = [
    "INDEX",
    "RESERVED",
    "RESERVED_KINDS",
    "ProgramGenerator",
    "Recipe",
    "allowed",
    "choose_hardware",
    "evaluate",
    "predict",
    "train",
    "train_step",
    "training_batch",
]
