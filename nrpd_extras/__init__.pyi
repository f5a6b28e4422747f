"""The public names, which `nrpd_utils` offers too. Each is imported when it is first used."""

from .ask.reasoner import Reasoner
from .ask.training import train_on_own
from .whole_page.model import WholePage

__all__ = ["Reasoner", "WholePage", "train_on_own"]
