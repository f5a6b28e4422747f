"""Reuse, keys, variations, and the commands that read a finished study."""

import json
import re
import shutil

import pandas as pd
import pytest
from conftest import ROOT
from helpers.studies import watch_training

import nrpd_utils as nrpd
from nrpd_utils.core.errors import MissingInputError, SettingsError, StorageError
from nrpd_utils.core.files import read_json, write_json
from nrpd_utils.report.results import KEY_COLUMNS
from nrpd_utils.study import generators, training
from nrpd_utils.study.records import read_result, write_result
from nrpd_utils.study.runner import RETRAINED, carry_out
from nrpd_utils.study.runs import DOMAIN_TESTS, Run
from nrpd_utils.study.showcase import SHOWCASE
from nrpd_utils.study.weights import weights_folder

SSL, NRPD, BASELINE = (
    Run("ssl", "descjargon_anonymized"),
    Run("nrpd", "finance", "10%"),
    Run("baseline", "finance", "10%"),
)


@pytest.fixture
def copied(smoke, with_data, tmp_path):
    """The smoke study's records, as a fresh clone would have them: with no runs in the work folder."""
    return shutil.copytree(smoke / "figures" / "smoke", tmp_path / "figures" / "smoke")


def forbid_training(monkeypatch):
    monkeypatch.setattr(training, "train", lambda *_, **__: pytest.fail("It was trained again."))


def test_the_smoke_profile_makes_every_exhibit(smoke):
    folder = smoke / "figures" / "smoke"
    results = pd.read_csv(folder / "results.csv")
    assert list(results.columns[:10]) == [*KEY_COLUMNS, "run", "seed", "n", "program_accuracy", "execution_accuracy"]
    assert results.program_accuracy.between(0, 100).all()
    assert set(results.exhibit) == {
        "table1",
        "table2",
        "table3",
        "table4",
        "figure3",
        "appendix_c",
        "beyond",
        "whole_page",
    }
    assert len(list(folder.glob("runs/*.json"))) == results.run.nunique() + 3  # Three pretrainings have no row.
    plots = {"figure1", "figure2", "figure3", "table3", "claims", "coverage", "encoders"}
    assert {path.stem for path in folder.glob("plots/*.pdf")} == plots
    assert len(list(folder.glob("tables/*"))) == 3 * 21
    assert "mean nothing" in (folder / "tables" / "table3.md").read_text()
    assert re.search(r"33 runs to do: about [\d.]+ minutes", (smoke / "log").read_text())
    assert not list(smoke.glob("work/runs/*/checkpoints"))


def test_a_record_says_what_made_it_and_holds_no_path(smoke):
    text = (smoke / "figures" / "smoke" / "runs" / f"{NRPD.name}.json").read_text()
    record = json.loads(text)
    assert record["pretrained"]["run"] == SSL.name
    assert record["data"].keys() >= {"finance/train", "finance/dev", "anonymized/test"}
    assert {"torch", "transformers"} <= record["libraries"].keys()
    assert record["training"]["examples"] + record["training"]["skipped"] == record["train_examples"]
    assert str(smoke) not in text
    assert str(ROOT) not in text


def test_the_four_domains_hold_the_same_questions_under_other_headers(with_data):
    sets = [with_data().data.load(name, "test") for name in DOMAIN_TESTS]
    assert len({tuple((e.id, e.answer) for e in examples) for examples in sets}) == 1
    assert len({examples[0].description for examples in sets}) == 4


def test_training_is_anonymized_afresh_each_epoch_and_a_test_set_is_not(with_data):
    study = with_data()
    example = study.data.load("descjargon", "train", 1)[0]
    anonymize = study.data.anonymizer(0)
    assert anonymize(example, 0) == anonymize(example, 0) != anonymize(example, 1)
    assert with_data(seed=1).data.folder("anonymized") == study.data.folder("anonymized")


def test_a_key_changes_with_what_bears_on_the_run_and_with_nothing_else(with_data):
    def changed(**settings):
        return [with_data(**settings).key(run) != with_data().key(run) for run in (SSL, NRPD, BASELINE)]

    assert changed(further_epochs=2) == [False, True, True]
    assert changed(pretrain_epochs=2) == [True, True, False]
    assert changed(row_text="full") == [True, True, True]
    assert changed(name="other", threads=1, repeats=2, exhibits="table3") == [False, False, False]


def test_runs_with_no_pretraining_can_have_rates_of_their_own(with_data):
    study = with_data(cold_encoder_lr=0.5, further_batch_size=4)
    recipes = [generators.recipe_for(run, study.settings) for run in (SSL, NRPD, BASELINE)]
    assert [(r.encoder_lr, r.batch_size) for r in recipes] == [(0.003, 16), (0.003, 4), (0.5, 4)]
    assert study.key(NRPD) == with_data(further_batch_size=4).key(NRPD)
    assert study.key(BASELINE) == with_data(further_encoder_lr=0.5, further_batch_size=4).key(BASELINE)


def test_settings_can_be_tried_without_a_look_at_test_data(with_data):
    record = carry_out(with_data(further_tests=False), BASELINE).record
    assert (record["tests"], sorted(record["data"])) == ({}, ["finance/dev", "finance/train"])


def test_further_training_can_do_without_the_shortcuts(with_data):
    study = with_data(further_shortcuts=False)
    recipes = [generators.recipe_for(run, study.settings) for run in (SSL, NRPD)]
    assert [(r.freeze_embeddings, r.attention_dropout) for r in recipes] == [(True, 0), (False, None)]
    assert study.key(SSL) == with_data().key(SSL)


def test_a_finished_run_is_reused_by_any_study_and_a_changed_one_is_redone(with_data, monkeypatch):
    first = carry_out(with_data(), BASELINE)
    assert carry_out(with_data(name="smoke", further_epochs=2), BASELINE).record["key"] != first.record["key"]
    forbid_training(monkeypatch)
    assert carry_out(with_data(name="twin"), BASELINE).outcomes == first.outcomes
    assert carry_out(with_data(), BASELINE).record["key"] == first.record["key"]


def test_reusing_what_other_code_made_says_so(with_data, copied, monkeypatch, capsys):
    path = copied / "runs" / f"{NRPD.name}.json"
    write_json(path, read_json(path) | {"code": {"source": "older", "commit": "0123456789abcdef"}})
    forbid_training(monkeypatch)
    carry_out(with_data(), NRPD)
    assert "other code made (commit 0123456789)" in capsys.readouterr().err


@pytest.mark.parametrize("fault", ["gone", "damaged"])
def test_a_study_goes_on_from_its_records_and_retrains_a_lost_checkpoint(with_data, copied, fault):
    study, before = with_data(), read_result(copied, NRPD.name)
    if fault == "damaged":
        write_json(weights_folder(study, SSL) / "model.safetensors", "not weights")
    (copied / "runs" / f"{NRPD.name}.json").unlink()
    after = carry_out(study, NRPD)
    assert after.record["notes"] == read_result(copied, SSL.name).record["notes"] == [RETRAINED]
    assert after.outcomes == before.outcomes


def test_missing_inputs_name_the_notebook_that_makes_them(with_data):
    with pytest.raises(MissingInputError, match=r"model\.safetensors.*06_pretrain"):
        carry_out(with_data(), NRPD)
    for name, notebook in {
        "statements": "01_ingest_sec",
        "numreason": "02_synthesize",
        "finqa": "03_describe",
        "biology": "04_anon",
    }.items():
        with pytest.raises(MissingInputError, match=notebook):
            with_data(data_seed=5).data.manifest(name)


def test_a_real_profile_never_falls_back_to_the_sample():
    with pytest.raises(nrpd.NrpdError, match="sec_user_agent"):
        nrpd.open_study("laptop").data.make("statements")


def test_a_damaged_stage_is_not_read_but_made_again(with_data):
    data = with_data().data
    before = data.load("finance", "dev")
    (data.folder("finance") / "dev.parquet").write_bytes(b"PAR1")
    with pytest.raises(MissingInputError, match="04_anonymize"):
        data.load("finance", "dev")
    data.make("finance")
    assert data.load("finance", "dev") == before


def test_another_profile_cannot_take_a_studys_name(copied):
    with pytest.raises(SettingsError, match="holds a study of the smoke profile"):
        nrpd.open_study("demo", name="smoke").claim_folder()


def test_a_newer_format_is_refused_and_left_alone(with_data, copied):
    path = copied / "runs" / f"{NRPD.name}.json"
    write_json(path, read_json(path) | {"nrpd_format": 99})
    with pytest.raises(StorageError, match="Upgrade"):
        carry_out(with_data(), NRPD)
    assert read_json(path)["nrpd_format"] == 99


def test_the_variation_in_the_docs_changes_the_data_and_the_key(with_data, tmp_path):
    (source,) = re.findall(r"```python\n(# variation\.py.*?)```", (ROOT / "docs" / "building.md").read_text(), re.S)

    def build(text):
        (tmp_path / "variation.py").write_text(text)
        study = with_data(variation=str(tmp_path / "variation.py"))
        for name in ("finqa", *DOMAIN_TESTS, "anonymized_years_kept"):
            study.data.make(name)
        return study

    study = build(source)
    assert not any("[" in e.description for e in study.data.load("biology", "train"))
    assert any("[" in e.description for e in with_data().data.load("biology", "train"))
    assert study.settings.name != "smoke"
    assert len({with_data().key(BASELINE), study.key(BASELINE), build(source + "# edited\n").key(BASELINE)}) == 3
    for text, message in {"x = (": "SyntaxError", "from nrpd_utils import describe": "should define"}.items():
        with pytest.raises(SettingsError, match=message):
            build(text)


def test_verify_confirms_a_study_and_finds_a_changed_verdict(copied, cli):
    status, out, _ = cli("verify", "smoke")
    assert status == 0
    assert out.count("confirmed") > 100
    result = read_result(copied, NRPD.name)
    result.outcomes["finance"]["program_correct"][0] ^= 1
    write_result(copied, result)
    status, out, _ = cli("verify", "smoke")
    assert status == 2
    assert "1 of the stored predictions get another verdict" in out


def test_verify_finds_an_edited_results_file(copied, cli):
    path = copied / "results.csv"
    path.write_text(path.read_text().replace(",0.0,", ",9.0,", 1))
    status, _, err = cli("verify", "smoke")
    assert (status, "not what the run records give" in err) == (2, True)


def test_stored_predictions_are_in_the_official_format(with_data, copied, cli):
    gold = with_data().data.finqa_file("test")
    status, out, _ = cli("score", copied / "predictions" / f"{NRPD.name}.json.gz", gold, "--json")
    score = json.loads(out)
    assert (status, score["n"] - score["missing"]) == (0, read_result(copied, NRPD.name).record["tests"]["finqa"]["n"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run --profile lapto", "no profile 'lapto'"),
        ("run --set sede=1", "Did you mean 'seed'"),
        ("run --set seed", "KEY=VALUE"),
        ("run --only 99", "no notebook '99'"),
        ("run --exhibit table7", "exhibits cannot be"),
        ("run --set encoder=/no/such/encoder", "Cannot load the encoder"),
        ("run --profile laptop", "train.json is not valid JSON"),
        ("verify nothing", "no run records"),
        ("score none.json none.json", "does not exist"),
        ("bench --scaling everything", "--scaling takes"),
    ],
)
def test_bad_input_stops_early_with_one_message_and_no_files(cli, tmp_path, arguments, cause):
    (tmp_path / "data" / "finqa").mkdir(parents=True)
    for split in ("train", "dev", "test"):
        (tmp_path / "data" / "finqa" / f"{split}.json").write_text("[{")
    status, _, err = cli(*arguments.split())
    assert status == 2
    assert cause in err.splitlines()[-1]
    assert not (tmp_path / "figures").exists()
    assert not (tmp_path / "work" / "stages").exists()


def test_anonymized_sets_lose_their_years_and_their_twins_keep_them(with_data):
    def years(name):
        headers = " ".join(header for e in with_data().data.load(name, "test") for header in e.table.columns)
        return re.findall(r"\b20\d\d\b", headers)

    for name, plain in {
        "anonymized": "finance",
        "finqa_anonymized": "finqa",
        "descjargon_anonymized": "descjargon",
    }.items():
        assert not years(name)
        assert years(f"{name}_years_kept") == years(plain) != []


@pytest.mark.parametrize(("share", "least", "most"), [(0, 0, 0), (0.25, 30, 70), (1, 200, 200)])
def test_a_share_of_pretraining_loses_its_dates(share, least, most):
    anonymize = nrpd.open_study("smoke", pretrain_dates_renamed=share).data.anonymizer(0)
    assert least <= sum("2023" not in anonymize(SHOWCASE[0], epoch).table.columns for epoch in range(200)) <= most


def test_leak_a_study_on_dev_data_holds_no_test_question_or_company(with_data):
    real, rehearsal = with_data(), with_data(test_on_dev=True)
    for name in ("finqa", "finance", "descjargon", "financial_jargon"):
        rehearsal.data.make(name)
    assert rehearsal.data.load("finance", "test") == real.data.load("finance", "dev")
    for name in ("descjargon", "financial_jargon"):
        assert not set.intersection(*({e.source for e in s.data.load(name, "test")} for s in (real, rehearsal)))
    assert "scored on dev data" in rehearsal.caption


def test_packed_weights_let_a_study_go_on_without_its_work_folder(with_data, tmp_path, monkeypatch):
    encoder = generators.new_generator(with_data().settings)
    for part in (encoder.encoder, encoder.tokenizer):
        part.save_pretrained(tmp_path / "encoder")
    study = with_data(encoder=str(tmp_path / "encoder"), encoder_width=None, pack_weights="ssl-*", runs=NRPD.name)
    for name in study.needs("04_anonymize"):
        study.data.make(name)
    packed = carry_out(study, SSL).record["packed"]
    shutil.rmtree(tmp_path / "work" / "runs")
    trained = watch_training(monkeypatch)
    assert carry_out(study, NRPD).record["pretrained"]["weights"] == packed["weights"]
    assert trained == [NRPD.name]


def test_an_earlier_editions_results_are_kept_and_the_reference_is_never_overwritten(tmp_path):
    stored = ROOT / "tests" / "released" / "paper-profile"
    for name in ("reference", "mine"):
        shutil.copytree(stored, tmp_path / "figures" / name)
    with pytest.raises(SettingsError, match="published study"):
        nrpd.open_study("paper", name="reference").claim_folder()
    nrpd.open_study("paper", name="mine").claim_folder()
    assert read_json(tmp_path / "figures" / "mine" / "study.json")["edition"] == 3
    for name in ("reference", "mine-edition1"):
        assert read_json(tmp_path / "figures" / name / "study.json") == read_json(stored / "study.json")
        assert len(list((tmp_path / "figures" / name).glob("runs/*"))) == 1
