import re
import subprocess
import sys

import pytest
from conftest import ROOT

LAYERS = ["core", "data", "paper", "model", "study", "report", "tables", "solvers", "ask", "bench"]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_folder_imports_only_those_before_it(layer):
    source = "".join(path.read_text() for path in (ROOT / "nrpd_utils" / layer).rglob("*.py"))
    assert set(re.findall(r"from nrpd_utils\.(\w+)", source)) <= set(LAYERS[: LAYERS.index(layer) + 1])


def test_guided_imports_nothing_that_later_work_may_change():
    """Its stored models were trained on the frozen rule's opinion of a table."""
    code = (
        "import pkgutil, sys, nrpd_utils.solvers.guided as guided\n"
        "for module in pkgutil.walk_packages(guided.__path__, 'nrpd_utils.solvers.guided.'): __import__(module.name)\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "nrpd_utils.solvers.guided.features" in loaded
    assert not [name for name in loaded if name.startswith(("nrpd_utils.tables", "nrpd_utils.solvers.rule"))]
