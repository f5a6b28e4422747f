"""Reading the running notebook's parameters cell, and the cell that papermill adds after it.

papermill only warns of a name that it does not know, so we read the cells themselves, and check every name.
"""

import ast
import re
import sys
from typing import Any

from nrpd_utils.core.errors import SettingsError
from nrpd_utils.study.settings import flattened

# Each cell is known by its comment, wherever in the cell that stands.
OURS = re.compile(r"^# Parameters\.", re.MULTILINE)
PAPERMILLS = re.compile(r"^# Parameters$", re.MULTILINE)


def _refusal(line: str) -> SettingsError:
    return SettingsError(
        f"The parameters cell takes plain values only, not `{line.strip()}`. "
        'Write one setting to a line, with text in quotes: profile = "smoke".'
    )


def _assignments(cell: str) -> dict[str, Any]:
    """Return the values that a cell assigns, by name."""
    try:
        lines = ast.parse(cell).body
    except SyntaxError as error:
        raise _refusal(error.text or "") from None
    values = {}
    for line in lines:
        match line:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                try:
                    values[name] = ast.literal_eval(value)
                except (ValueError, TypeError):
                    raise _refusal(ast.unparse(line)) from None
            case _:
                raise _refusal(ast.unparse(line))
    return values


def notebook_parameters() -> dict[str, Any]:
    """Return the settings that the two cells gave when they were last run, or none outside a notebook."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    ours = papermills = ""
    for cell in shell.user_ns.get("In", []) if shell else []:
        if OURS.search(cell):
            ours, papermills = cell, ""
        elif PAPERMILLS.search(cell):
            papermills = cell
    # In our cell, None leaves the profile's value. From papermill it unsets one, as it does in a profile.
    chosen = {name: value for name, value in _assignments(ours).items() if value is not None}
    return flattened(chosen) | flattened(_assignments(papermills))
