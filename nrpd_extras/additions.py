"""Importing this adds the extras' sets and methods to every study. It loads no solver."""

from pathlib import Path

from nrpd_extras.domain.sets import DOMAIN_SETS
from nrpd_extras.methods import BEYOND_METHODS
from nrpd_extras.sets import BEYOND_SETS
from nrpd_utils.study import add_methods, add_sets

CODE = Path(__file__).resolve().parent

add_sets(*BEYOND_SETS, *DOMAIN_SETS, code=CODE)
add_methods(*BEYOND_METHODS, code=CODE)
