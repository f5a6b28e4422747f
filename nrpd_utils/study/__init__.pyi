"""The public names. Each is imported when it is first used."""

from .cluster import carry_out_all, summary
from .folders import shipped
from .notebooks import run_notebooks
from .plan import print_plan
from .runner import hardware_for, new_generator, recipe_for, trained_generator
from .runs import CURVE_SIZES, METHODS, PRETRAINED_ON, Run
from .sets import token_pool
from .showcase import SHOWCASE
from .study import open_study

__all__ = [
    "CURVE_SIZES",
    "METHODS",
    "PRETRAINED_ON",
    "SHOWCASE",
    "Run",
    "carry_out_all",
    "hardware_for",
    "new_generator",
    "open_study",
    "print_plan",
    "recipe_for",
    "run_notebooks",
    "shipped",
    "summary",
    "token_pool",
    "trained_generator",
]
