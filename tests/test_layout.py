import re

import pytest
from conftest import ROOT

LAYERS = ["core", "data", "paper", "model", "study", "report", "tables", "solvers", "ask", "bench"]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_folder_imports_only_those_before_it(layer):
    source = "".join(path.read_text() for path in (ROOT / "nrpd_utils" / layer).rglob("*.py"))
    assert set(re.findall(r"from nrpd_utils\.(\w+)", source)) <= set(LAYERS[: LAYERS.index(layer) + 1])
