"""Spreadsheet formulas over a file's own cells: computing one, and writing one for any answer.

A formula is parsed and never run as code. No message of an error quotes a cell, so it may be sent to a language model.
"""

from nrpd_extras.formulas.result import Result, compute
from nrpd_extras.formulas.writing import formula_of

__all__ = ["Result", "compute", "formula_of"]
