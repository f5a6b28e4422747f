"""What a reader meets in JupyterLab: the parameters cell, missing data, refusals, and which notebooks a study needs."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from conftest import ROOT
from matplotlib.figure import Figure

import nrpd_utils as nrpd
from nrpd_utils.core.errors import MissingInputError, SettingsError
from nrpd_utils.report import figures, open_report, save_exhibit, save_results
from nrpd_utils.study.notebooks import needed_notebooks
from nrpd_utils.study.settings import load_settings

COMMENT = "# Parameters. None keeps the profile's value."


@pytest.fixture
def cells(monkeypatch):
    """The cells that a kernel has been given so far."""
    given = []
    shell = SimpleNamespace(user_ns={"In": given})
    monkeypatch.setattr("IPython.get_ipython", lambda: shell)
    monkeypatch.delenv("NRPD_PROFILE")
    return given


@pytest.mark.parametrize("typo", ["profile = smoke", 'profile = "smoke', "seed = name = 1", "print(1)", "seed = {[]}"])
@pytest.mark.parametrize("comment", [COMMENT, "# Parameters"])
def test_a_typo_in_the_parameters_cell_is_forgotten_once_it_is_corrected(cells, comment, typo):
    cells.append(f"{comment}\n{typo}")
    with pytest.raises(SettingsError, match="plain values only"):
        nrpd.open_study()
    cells.append(f'{comment}\nprofile = "smoke"')
    assert nrpd.open_study().settings.profile == "smoke"


def test_a_setting_above_the_comment_counts(cells):
    cells.append(f"seed = 3\n{COMMENT}\nprofile = None")
    assert nrpd.open_study().settings.seed == 3


def test_papermills_cell_comes_after_ours_and_a_single_parameter_after_a_files_settings(cells):
    cells.append(f"{COMMENT}\nseed = 1\nbatch_size = 2\nsettings = None")
    cells.append('# Parameters\nfurther_epochs = 7\nsettings = {"further_epochs": 5, "seed": 4, "clip": None}')
    s = nrpd.open_study().settings
    assert (s.seed, s.batch_size, s.further_epochs, s.clip) == (4, 2, 7, None)


def test_a_copied_profile_can_be_changed_by_a_line_at_its_end(tmp_path):
    (mine := tmp_path / "mine.yaml").write_text((ROOT / "params" / "laptop.yaml").read_text() + "batch_size: 3\n")
    assert load_settings(str(mine)).method() == load_settings("laptop", batch_size=3).method()
    with pytest.raises(SettingsError, match="settings cannot be 'seed'"):
        load_settings("laptop", settings="seed")


def test_looking_at_a_study_does_not_create_it(cells, tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures" / "reference").symlink_to(ROOT / "figures" / "reference")
    cells.append(f'{COMMENT}\nprofile = "demo"')
    report = open_report(nrpd.open_study())
    assert set(save_results(report).status) == {"missing"}
    save_exhibit(report, "table3")
    figures.save_figure(Figure(), report.folder, "figure2")
    assert [path.name for path in (tmp_path / "figures").iterdir()] == ["reference"]

    nrpd.open_study().claim_folder()  # As an earlier release left it.
    cells.append(f"{COMMENT}\nprofile = None")
    assert open_report(nrpd.open_study()).folder.name == "reference"


@pytest.mark.parametrize("profile", ["smoke", "laptop"])
def test_missing_data_names_every_notebook_to_run_at_once(profile):
    whole_list = "Run 01_ingest_sec, 02_synthesize, 03_describe_finqa and 04_anonymize, in that order,"
    data = nrpd.open_study(profile).data
    for name in ("finance", "descjargon_anonymized"):
        with pytest.raises(MissingInputError, match=f"has not been made .* {whole_list}"):
            data.make(name)


def test_the_list_leaves_out_what_is_made_or_not_needed():
    data = nrpd.open_study("smoke", runs="baseline-finance-10").data
    with pytest.raises(MissingInputError, match="Run 03_describe_finqa and 04_anonymize,"):
        data.load("finance", "dev")
    data.make("finqa")
    with pytest.raises(MissingInputError, match="Run 04_anonymize with"):
        data.load("finance", "dev")


def test_a_refusal_shows_as_its_message_alone_and_the_cell_still_fails(tmp_path):
    cell = "import nrpd_utils; raise nrpd_utils.NrpdError('No such row.')"
    command = [sys.executable, "-m", "IPython", "--quick", "--no-term-title", "-c", cell]
    done = subprocess.run(command, env=os.environ | {"IPYTHONDIR": str(tmp_path)}, capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (1, "No such row.")


@pytest.mark.parametrize(
    ("profile", "settings", "numbers"),
    [
        ("demo", {}, "01 02 03 04 05 06 07 08 09 10"),
        ("smoke", {"runs": "baseline-finance-10,nrpd_no_ssl-finance-10"}, "03 04 07 08"),
        ("smoke", {"runs": "nrpd-finance-10"}, "01 02 03 04 06 07 08"),
        ("smoke", {"exhibits": "table4"}, "01 02 04 06 08"),
        ("laptop", {"runs": "nrpd-finance-10", "pretrain_weights": "pretrained"}, "03 04 07 08"),
    ],
)
def test_the_notebooks_follow_from_what_the_runs_need(profile, settings, numbers):
    assert [name[:2] for name in needed_notebooks(nrpd.open_study(profile, **settings))] == numbers.split()
