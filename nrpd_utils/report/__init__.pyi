"""The public names. Each is imported when it is first used."""

from . import beyond, figures
from .claims import claims_frame
from .results import by_cause, by_program_length, by_seed, open_report, read_report, shows_reference
from .tables import save_exhibit, save_results, save_table
from .training import convergence, training_budget

__all__ = [
    "beyond",
    "by_cause",
    "by_program_length",
    "by_seed",
    "claims_frame",
    "convergence",
    "figures",
    "open_report",
    "read_report",
    "save_exhibit",
    "save_results",
    "save_table",
    "shows_reference",
    "training_budget",
]
