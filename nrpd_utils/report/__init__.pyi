"""The public names. Each is imported when it is first used."""

from . import beyond, encoders, figures, own_domain, whole_page
from .blind import save_blind_tables
from .claims import claims_frame, claims_of_kind, shown_claims
from .names import with_printed_names
from .results import by_cause, by_program_length, by_seed, open_report, read_report, shows_reference
from .show import show_table
from .tables import save_exhibit, save_results, save_table
from .teaching import LiveLoss, choices_figure, diagram, source
from .training import convergence, training_budget

__all__ = [
    "LiveLoss",
    "beyond",
    "by_cause",
    "by_program_length",
    "by_seed",
    "choices_figure",
    "claims_frame",
    "claims_of_kind",
    "convergence",
    "diagram",
    "encoders",
    "figures",
    "open_report",
    "own_domain",
    "read_report",
    "save_blind_tables",
    "save_exhibit",
    "save_results",
    "save_table",
    "show_table",
    "shown_claims",
    "shows_reference",
    "source",
    "training_budget",
    "whole_page",
    "with_printed_names",
]
