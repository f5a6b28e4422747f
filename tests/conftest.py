import os
from pathlib import Path

import pytest

REAL_DATA = Path(os.environ["NRPD_DATA"]).resolve() if os.environ.get("NRPD_DATA") else None


@pytest.fixture(scope="session")
def real_data():
    """The real data folder. Tests that ask for it are skipped unless NRPD_DATA is set."""
    if REAL_DATA is None:
        pytest.skip("NRPD_DATA is not set")
    return REAL_DATA
