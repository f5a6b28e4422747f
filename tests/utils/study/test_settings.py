import re

import pytest
from conftest import ROOT
from helpers.models import FINQANET

from nrpd_utils.core.errors import SettingsError
from nrpd_utils.report.published import published
from nrpd_utils.study.runs import chosen_runs, rows
from nrpd_utils.study.settings import MethodSettings, Settings, load_settings, profile_names


def test_the_profiles():
    assert profile_names() == ["colab", "demo", "laptop", "paper", "quick", "roberta", "smoke"]
    assert [load_settings(name).name for name in profile_names()] == profile_names()
    invented = {name for name in profile_names() if load_settings(name).finqa_source == "sample"}
    assert invented == {"demo", "smoke"}


def test_the_paper_profile_is_finqanet_with_none_of_our_shortcuts():
    s, ours = load_settings("paper"), {"page_encoder_lr": 2e-5, "page_decoder_lr": 3e-4, "precision": "auto"}
    assert s.method() == MethodSettings(anonymize_dates=True, pretrain_dates_renamed=1, **ours, **FINQANET).model_dump(
        mode="json"
    )
    assert (s.row_text, s.freeze_embeddings, s.scaled_scores, s.scaled_attention) == ("full", False, False, False)
    assert (s.attention_dropout, s.pretrain_dropout, s.further_dropout, s.warmup, s.clip) == (None,) * 5


def test_text_from_a_command_line_or_yaml_is_coerced():
    s = load_settings(
        "smoke", pretrain_encoder_lr="2e-5", rename_years="false", sample_sizes="9,8,7", clip="none", name=2024
    )
    assert (s.pretrain_encoder_lr, s.rename_years, s.sample_sizes, s.clip, s.name) == (
        2e-5,
        False,
        (9, 8, 7),
        None,
        "2024",
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sede": 1}, "no setting 'sede'. Did you mean 'seed'"),
        ({"seed": "one"}, "seed cannot be 'one'"),
        ({"seed": True}, "seed cannot be True"),
        ({"batch_size": 0}, "batch_size cannot be 0"),
        ({"retrieval": "dense"}, "'official', 'learned' or 'lexical'"),
        ({"exhibits": "table9"}, "exhibits cannot be"),
        ({"name": "../elsewhere"}, "name cannot be"),
        ({"further_encoder_lr": "nan"}, "further_encoder_lr cannot be"),
    ],
)
def test_a_bad_setting_is_refused_by_name(change, message):
    with pytest.raises(SettingsError, match=message):
        load_settings("smoke", **change)


def test_a_change_that_bears_on_results_gets_a_name_of_its_own():
    assert load_settings("laptop", seed=1).name == "laptop-seed1"
    assert re.fullmatch("laptop-[0-9a-f]{6}", load_settings("laptop", encoder="other").name)
    assert load_settings("laptop", threads=1, exhibits="table3", seed=0).name == "laptop"
    assert load_settings("laptop", seed=1, name="mine").name == "mine"


def test_a_profile_file_builds_on_a_shipped_one(tmp_path):
    (path := tmp_path / "mine.yaml").write_text("profile: laptop\nfurther_encoder_lr: 2e-5\n")
    s = load_settings(str(path))
    assert (s.name, s.profile, s.further_encoder_lr, s.retrieval) == ("mine", "laptop", 2e-5, "learned")
    for text, message in {"seed: 1": "builds on", "[1": "cannot be read", "": "should hold"}.items():
        path.write_text(text)
        with pytest.raises(SettingsError, match=message):
            load_settings(str(path))


def test_every_setting_is_documented():
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "settings.md").read_text()))
    assert Settings.model_fields.keys() <= documented


def test_a_run_that_several_exhibits_need_is_listed_once_after_its_pretraining():
    runs = chosen_runs(load_settings("smoke"))
    assert len(runs) == len(set(runs)) == 33 + 22
    assert [run.is_beyond for run in runs] == [False] * 33 + [True] * 22
    assert [run.is_pretraining for run in runs[:4]] == [True, True, True, False]
    assert {row.exhibit for row in rows() if row.run.name == "baseline-finqa-100-s0"} == {"table1", "table2", "figure3"}


def test_choosing_runs():
    def names(profile, **settings):
        return [run.name.removesuffix("-s0") for run in chosen_runs(load_settings(profile, **settings))]

    assert names("smoke", exhibits="table2") == ["baseline-finqa-100", "baseline-numreason-100"]
    assert names("smoke", runs="nrpd-finance-10") == ["ssl-descjargon_anonymized-100", "nrpd-finance-10"]
    assert names("smoke", runs="ssl-uniform*") == ["ssl-uniform_anonymized-100"]
    assert len(names("quick")) == 5
    assert names("demo") == [*names("quick"), "rule-finqa-0"]
    for asked in ({"exhibits": "table3"}, {"exhibits": "table4"}, {"runs": "*"}):
        assert names("demo", **asked) == names("smoke", **asked)
    with pytest.raises(SettingsError, match="matches no run"):
        names("smoke", runs="nrdp-*")


def test_the_papers_81_figures_are_declared(real_data):
    if not (path := real_data.parent / "paper" / "published.csv").exists():
        pytest.skip("no copy of the paper's figures")
    theirs = {tuple(line.split(",")[:5]): float(line.split(",")[5]) for line in path.read_text().splitlines()[1:]}
    ours = {(r.exhibit, r.run.method, r.run.train_set, r.run.train_size, r.test_set): published(r) for r in rows()}
    assert {key: figure for key, figure in ours.items() if key[0].startswith("table") and figure} == theirs
    assert len(theirs) == 81


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("name: 2024-13-45", "cannot be read: month"),
        ("work_folder: ~nobodyhere/x", "work_folder cannot be '~nobodyhere/x'"),
        ("variation: ~nobodyhere/x.py", "variation cannot be"),
        ("runs: " + "[" * 5000 + "]" * 5000, "cannot be read"),
    ],
    ids=["date", "home", "variation", "nested"],
)
def test_a_profile_that_python_trips_over_is_refused_by_name(tmp_path, line, message):
    (tmp_path / "mine.yaml").write_text(f"profile: smoke\n{line}\n")
    with pytest.raises(SettingsError, match=message):
        load_settings(str(tmp_path / "mine.yaml"))
