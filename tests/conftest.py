import os
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

ROOT = Path(__file__).resolve().parents[1]
REAL_DATA = Path(os.environ["NRPD_DATA"]).resolve() if os.environ.get("NRPD_DATA") else None
MINILM = "sentence-transformers/all-MiniLM-L6-v2"

# One thread, so that two test processes share two cores and sums come out the same in each.
# Only test_gpu.py, which names its device, leaves the CPU.
os.environ |= {"OMP_NUM_THREADS": "1", "NRPD_DEVICE": "cpu", "MPLBACKEND": "agg", "NRPD_PROFILE": "smoke"}
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The real data folder. Tests that ask for it are skipped unless NRPD_DATA is set."""
    if REAL_DATA is None:
        pytest.skip("NRPD_DATA is not set")
    return REAL_DATA


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """No test touches the user's data, work or figures."""
    for name in ("DATA", "WORK", "FIGURES"):
        monkeypatch.setenv(f"NRPD_{name}", str(tmp_path / name.lower()))
    for name in ("NRPD_SCRATCH", "NRPD_SEC_USER_AGENT"):
        monkeypatch.delenv(name, raising=False)


def command(*arguments):
    return [sys.executable, "-m", "nrpd_utils.cli", *map(str, arguments)]


def environment(folder):
    """For a process that keeps its work and its figures in `folder`."""
    return os.environ | {f"NRPD_{name}": str(folder / name.lower()) for name in ("DATA", "WORK", "FIGURES")}


@pytest.fixture(scope="session")
def smoke(tmp_path_factory):
    """A folder in which `nrpd run --profile smoke` has been run, once for all test processes. Do not change it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "smoke"
    with FileLock(f"{folder}.lock"):
        if not (folder / "log").exists():
            folder.mkdir(exist_ok=True)
            run = command("run", "--profile", "smoke")
            done = subprocess.run(run, cwd=folder, env=environment(folder), capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            (folder / "log").write_text(done.stdout + done.stderr)
    return folder


@pytest.fixture
def cli(monkeypatch, capsys):
    """Call the command line in this process, and get its exit status, output and errors."""
    from nrpd_utils.cli import main

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["nrpd", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return call


@pytest.fixture(scope="session")
def statements(tmp_path_factory):
    from nrpd_utils.data.sample_filings import write_sample_filings
    from nrpd_utils.data.sec.ingest import ingest

    folder = tmp_path_factory.mktemp("filings")
    write_sample_filings(folder, companies=10)
    return ingest(folder)[0]


@pytest.fixture(scope="session")
def generated(statements):
    from nrpd_utils.paper.generation.generate import generate

    return generate(statements, "numreason", 300, 0) + generate(statements, "uniform", 100, 0)


@pytest.fixture
def with_data(smoke, tmp_path):
    """Open a smoke study that has its data but no runs yet."""
    import shutil

    from nrpd_utils import open_study

    shutil.copytree(smoke / "work" / "stages", tmp_path / "work" / "stages")
    return lambda **settings: open_study("smoke", **settings)
