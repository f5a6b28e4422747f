"""What someone who builds on the package relies on: variations, evaluating, exporting and verifying."""

import json
import shutil
from dataclasses import replace

import pytest
import torch
from conftest import ROOT
from helpers.models import tiny
from helpers.studies import watch_training

import nrpd_utils as nrpd
from nrpd_utils.core.errors import DataError, SettingsError
from nrpd_utils.core.files import read_json, write_json
from nrpd_utils.model import storing
from nrpd_utils.model.encoding import training_batch
from nrpd_utils.report.results import read_report
from nrpd_utils.study import generators, provenance
from nrpd_utils.study.records import read_result
from nrpd_utils.study.runner import carry_out
from nrpd_utils.study.runs import Run
from nrpd_utils.study.showcase import SHOWCASE
from nrpd_utils.study.weights import weights_folder

SSL, NRPD = Run("ssl", "descjargon_anonymized"), Run("nrpd", "finance", "10%")
BASELINE = Run("baseline", "finance", "10%")


@pytest.fixture
def varied(with_data, tmp_path):
    """Open a study of one run, with its data, whose variation is this source."""

    def call(source):
        (tmp_path / "variation.py").write_text(source)
        study = with_data(variation=str(tmp_path / "variation.py"), runs=BASELINE.name, keep_weights="*")
        for name in (*study.needs("03_describe_finqa"), *study.needs("04_anonymize")):
            study.data.make(name)
        return study

    return call


def kept(smoke, run):
    return next(smoke.glob(f"work/runs/{run.name}-*/model"))


def test_a_new_study_trains_again_once_the_code_has_changed(with_data, monkeypatch):
    carry_out(with_data(), BASELINE)
    trained = watch_training(monkeypatch)
    monkeypatch.setitem(provenance.code_version(), "runs", "another loss")
    carry_out(with_data(), BASELINE)
    assert not trained
    carry_out(with_data(name="new"), BASELINE)
    assert trained == [BASELINE.name]


def test_a_new_study_makes_its_data_again_once_the_code_has_changed(with_data, monkeypatch):
    monkeypatch.setitem(provenance.code_version(), "data", "another generator")
    assert with_data(name="new").data.make("finance")["code"]["data"] == "another generator"


def test_a_variation_changes_the_loss(varied):
    source = "from nrpd_utils.model.decoder import negative_log_likelihood as usual\n"
    source += "def loss(scores, right):\n    return {} * usual(scores, right)\n"
    once, thrice = (carry_out(varied(source.format(k)), BASELINE).record["training"]["losses"][0] for k in (1, 3))
    assert thrice[1] == pytest.approx(3 * once[1], rel=0.01)
    with pytest.raises(SettingsError, match="one loss for each row"):
        carry_out(varied("def loss(scores, right):\n    return scores.sum()\n"), BASELINE)


def test_a_variation_changes_the_model_whose_weights_then_need_it(varied):
    study = varied(
        "from torch import nn\n"
        "def model(generator):\n"
        "    generator.project = nn.Sequential(generator.project, nn.PReLU(init=0.5))\n"
    )
    carry_out(study, BASELINE)
    assert generators.load_generator(study, weights_folder(study, BASELINE)).project[1].weight.item() != 0.5
    with pytest.raises(SettingsError, match="variation that changes the model"):
        nrpd.ProgramGenerator.from_pretrained(weights_folder(study, BASELINE))


def test_a_study_starts_from_shipped_weights_with_no_filings(smoke, with_data, tmp_path, monkeypatch, cli):
    shutil.copytree(kept(smoke, SSL), tmp_path / "shipped" / "mine")
    monkeypatch.setattr(storing, "SHIPPED", tmp_path / "shipped")
    study = with_data(name="started", pretrain_weights="mine", runs=NRPD.name)
    assert (study.runs, study.needs("01_ingest_sec")) == ([NRPD], [])
    assert carry_out(study, NRPD).outcomes == read_result(smoke / "figures" / "smoke", NRPD.name).outcomes
    assert cli("verify", "started")[0] == 0
    with pytest.raises(SettingsError, match="was made with row_text=compact"):
        with_data(pretrain_weights="mine", row_text="full").check_settings()


def test_the_reference_is_replaced_only_when_asked_in_so_many_words(with_data):
    with_data(name="reference").claim_folder()
    with pytest.raises(SettingsError, match="overwrite_reference=true"):
        with_data(name="reference", further_epochs=2).claim_folder()
    (study := with_data(name="reference", further_epochs=2, overwrite_reference=True)).claim_folder()
    assert read_json(study.folder / "study.json")["settings"]["further_epochs"] == 2


def test_an_example_made_by_hand_is_learned_and_judged():
    rows = [["", "2023", "2022"], *([name, "1", "2"] for name in "abcd"), ["Rent", "$1,201", "(125)"], ["e", "3", "4"]]
    program, model = nrpd.Program.parse("subtract(1201, -125)"), tiny()
    example = nrpd.Example("x", "How much more?", nrpd.Table.from_rows(rows), program, description="rent - rent")
    nrpd.train(model, [example] * 4, nrpd.Recipe(epochs=60, encoder_lr=0.01, decoder_lr=0.01))
    result = nrpd.evaluate(model, [example])
    assert (result.programs, result.program_accuracy, result.execution_accuracy) == ([program], 100, 100)
    assert not model.encode([replace(example, rows=())])[0].pointers
    with pytest.raises(DataError, match="no gold program"):
        nrpd.evaluate(model, [replace(example, program=None)])


def test_attention_is_a_distribution_over_the_tokens_at_each_choice():
    model = tiny()
    batch = training_batch(model.encode(SHOWCASE[:1]), model.pad_id)
    weights = model.decoder.attention(model.memory(batch), batch)
    assert weights.shape == (1, 7, 2, batch.lengths[0])
    assert torch.allclose(weights.sum(-1), torch.ones(1, 7, 2))


@pytest.mark.parametrize("name", ["nrpd-finance-10-s0", "guided-finqa-100-s0", "rule"])
def test_evaluate_gives_the_studys_own_figures_and_what_score_prints(smoke, with_data, cli, tmp_path, name):
    model = name if name == "rule" else next(smoke.glob(f"work/runs/{name}-*/model"))
    (record,) = map(read_json, smoke.glob(f"figures/smoke/runs/{name}[-.]*"))
    gold, out = with_data().data.finqa_file("test"), tmp_path / "predicted.json"
    status, printed, _ = cli("evaluate", model, gold, "--descriptions", "--table-only", "--out", out, "--json")
    assert status == 0
    assert json.loads(printed).items() >= json.loads(cli("score", out, gold, "--table-only", "--json")[1]).items()
    assert {key: json.loads(printed)[key] for key in ("n", "program_accuracy")}.items() <= record["tests"][
        "finqa"
    ].items()
    if "finance" in name:
        assert read_json(out) == read_json(smoke / "figures" / "smoke" / "predictions" / f"{name}.json.gz")


def test_score_gives_the_published_figure_with_table_only_and_points_to_it_without(real_data, cli):
    reference, name = ROOT / "figures" / "reference", "self_described-finqa-100-s0"
    files = (reference / "predictions" / f"{name}.json.gz", real_data / "finqa" / "test.json")
    figures = json.loads(cli("score", *files, "--table-only", "--json")[1])
    assert figures["program_accuracy"] == read_result(reference, name).record["tests"]["finqa"]["program_accuracy"]
    assert "--table-only" in cli("score", *files)[2]


def test_evaluate_needs_no_labels_and_reads_none(smoke, with_data, cli, tmp_path):
    gold, bare = with_data().data.finqa_file("test"), tmp_path / "bare.json"
    write_json(bare, [record | {"qa": {"question": record["qa"]["question"]}} for record in read_json(gold)])
    for file in (gold, bare):
        assert cli("evaluate", kept(smoke, NRPD), file, "--out", tmp_path / f"{file.stem}-out.json")[0] == 0
    assert read_json(tmp_path / "bare-out.json") == read_json(tmp_path / "test-out.json")
    for options, cause in {
        (): "Give --out",
        ("--out", bare): "would overwrite",
        ("--out", tmp_path / "x", "--descriptions"): "Drop --descriptions",
        ("--out", tmp_path / "x", "--table-only"): "Drop --table-only",
    }.items():
        status, _, err = cli("evaluate", "rule", bare, *options)
        assert (status, cause in err) == (2, True)


def test_verify_checks_what_is_asked_for_and_no_more(smoke, tmp_path, cli):
    shutil.copytree(smoke / "figures" / "smoke", tmp_path / "figures" / "smoke")
    status, out, _ = cli("verify", "smoke", "nrpd-finance-10")
    assert (status, {line.split()[0] for line in out.splitlines()}) == (0, {NRPD.name})
    status, out, _ = cli("verify", "smoke", "--exhibit", "figure3")
    assert (status, {line.split()[2][:5] for line in out.splitlines()}) == (0, {"finqa"})
    assert not list(tmp_path.glob("work/stages/statements-*"))


def test_a_kept_run_is_reported_and_verified_unless_the_study_has_made_it_again(smoke, tmp_path, cli):
    folder = tmp_path / "figures" / "smoke"
    shutil.copytree(smoke / "figures" / "smoke", folder)
    shutil.copytree(smoke / "figures" / "smoke", folder / "kept")
    whole = read_report(folder)
    assert [line.split()[2] for line in cli("verify", "smoke", NRPD.name)[1].splitlines()].count("finance:") == 1

    for path in folder.glob(f"*/{NRPD.name}.*"):
        path.unlink()
    assert read_report(folder).results.keys() == whole.results.keys()
    status, out, _ = cli("verify", "smoke", NRPD.name)
    assert (status, f"{NRPD.name} on finance: " in out) == (0, True)


def test_verify_goes_by_id_on_another_copy_of_finqa(real_data, tmp_path, cli):
    shutil.copytree(ROOT / "figures" / "reference", tmp_path / "figures" / "reference")
    shutil.copytree(real_data / "finqa", tmp_path / "data" / "finqa", copy_function=shutil.copyfile)
    records = read_json(path := real_data / "finqa" / "test.json")
    first = read_result(ROOT / "figures" / "reference", NRPD.name).outcomes["finance"]["ids"]
    for lost, status in {2: 0, 100: 2}.items():
        (tmp_path / "data" / "finqa").chmod(0o755)
        write_json(tmp_path / "data" / "finqa" / path.name, [r for r in records if r["id"] not in first[:lost]])
        code, out, _ = cli("verify", "reference", NRPD.name)
        assert (code, f"0 get another verdict and {lost} are not in your data" in out) == (status, True)
