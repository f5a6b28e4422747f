"""The public names. Each is imported when it is first used."""

from .cluster import carry_out_all, summary
from .data_set import DataSet
from .folders import shipped
from .generators import hardware_for, new_generator, recipe_for, trained_generator
from .methods import Method, add_methods
from .notebooks import run_notebooks
from .plan import print_plan
from .runs import CURVE_SIZES, METHODS, PRETRAINED_ON, Run
from .sets import add_sets, token_pool
from .showcase import SHOWCASE
from .study import Study, open_study
from .training import Start, Trained

__all__ = [
    "CURVE_SIZES",
    "METHODS",
    "PRETRAINED_ON",
    "SHOWCASE",
    "DataSet",
    "Method",
    "Run",
    "Start",
    "Study",
    "Trained",
    "add_methods",
    "add_sets",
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
