"""The public names. Each is imported when it is first used."""

from nrpd_extras.ask.reasoner import Reasoner
from nrpd_extras.ask.training import train_on_own
from nrpd_extras.whole_page.model import WholePage
from nrpd_utils.core.errors import NrpdError
from nrpd_utils.core.example import Example
from nrpd_utils.core.program import Program
from nrpd_utils.core.table import Table
from nrpd_utils.data.sec.facts import read_statements
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.recipe import Recipe
from nrpd_utils.model.training import train
from nrpd_utils.model.typed_descriptions import evaluate, predict
from nrpd_utils.paper.descriptions import describe
from nrpd_utils.report.show import show
from nrpd_utils.report.sweep import compare
from nrpd_utils.study.study import open_study
from nrpd_utils.tables.tables import read_table

__all__ = [
    "Example",
    "NrpdError",
    "Program",
    "ProgramGenerator",
    "Reasoner",
    "Recipe",
    "Table",
    "WholePage",
    "compare",
    "describe",
    "evaluate",
    "open_study",
    "predict",
    "read_statements",
    "read_table",
    "show",
    "train",
    "train_on_own",
]
