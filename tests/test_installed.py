"""A copy of the package that is laid out as the wheel lays it out, used from a folder away from the repository."""

import os
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import version

import yaml
from conftest import ROOT, command

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
LOOK = """
import nrpd_utils as nrpd
from nrpd_utils.report import open_report, save_exhibit, save_results
report = open_report(nrpd.open_study())
save_exhibit(report, "table3")
print(report.folder.name, "measured" in set(save_results(report).status))
"""


def test_the_version_is_printed_and_cited(cli):
    assert cli("--version")[:2] == (0, f"nrpd {version('nrpd')}\n")
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == PROJECT["project"]["version"]


def test_an_installed_copy_shows_and_compares_the_reference_and_writes_nothing(tmp_path):
    site, here = tmp_path / "site", tmp_path / "here"
    wheel = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]
    for source, place in ({name: name for name in wheel["packages"]} | wheel["force-include"]).items():
        shutil.copytree(ROOT / source, site / place, ignore=shutil.ignore_patterns("weights"))
    before = {path: path.stat().st_mtime_ns for path in site.rglob("*")}
    here.mkdir()
    plain = {key: value for key, value in os.environ.items() if not key.startswith("NRPD_")}
    environment = plain | {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}

    def output(arguments):
        return subprocess.run(arguments, cwd=here, env=environment, capture_output=True, text=True, check=True).stdout

    assert output([sys.executable, "-c", LOOK]) == "reference True\n"
    assert "same settings" in output(command("compare", "reference", "reference"))
    assert {path: path.stat().st_mtime_ns for path in site.rglob("*")} == before
    assert not list(here.iterdir())
