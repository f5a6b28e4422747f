"""The committed study opens, agrees with itself, and is what the README and the docs quote."""

import json
import math
import re
import runpy
import shutil

import nbformat
import pandas as pd
import pytest
from conftest import ROOT

import nrpd_utils as nrpd
from nrpd_utils.data.tatqa import is_plain, read_questions
from nrpd_utils.model.recipe import has_converged
from nrpd_utils.report.claims import claims_frame
from nrpd_utils.report.equal_context import RULE_ON_RETRIEVED, with_equal_context
from nrpd_utils.report.published import published
from nrpd_utils.report.results import FIRST_HELD_OUT, read_report, results_frame
from nrpd_utils.report.uncertainty import SIGNIFICANCE, gap, interval, p_value
from nrpd_utils.report.whole_page import pretraining_gaps
from nrpd_utils.study.generators import recipe_for
from nrpd_utils.study.records import read_results
from nrpd_utils.study.runs import DOMAIN_TESTS, METHODS, Row, Run
from nrpd_utils.study.settings import load_settings

REFERENCE = ROOT / "figures" / "reference"
PLAIN = REFERENCE / "plain"


def test_results_csv_is_what_the_records_give_and_has_every_row():
    report = read_report(REFERENCE)
    frame = results_frame(report)
    assert (REFERENCE / "results.csv").read_text() == frame.to_csv(index=False)
    assert set(frame.status) == {"measured"}
    assert len(report.results) == len([*REFERENCE.glob("runs/*.json"), *REFERENCE.glob("kept/runs/*.json")])


def test_only_whole_page_runs_are_kept_from_an_earlier_study():
    assert {run.stage for run in read_report(REFERENCE / "kept").results} == {"page_ssl", "page_further"}


def test_the_study_has_the_laptop_profiles_settings():
    assert read_report(REFERENCE).settings == nrpd.open_study("laptop").method


def test_the_larger_encoders_study_has_the_roberta_profiles_settings():
    assert read_report(REFERENCE / "encoders" / "roberta-base").settings == nrpd.open_study("roberta").method


def test_the_papers_encoder_was_run_with_the_settings_that_the_docs_give():
    study = nrpd.open_study("roberta", encoder="FacebookAI/roberta-large", further_encoder_lr=2e-5)
    large = read_report(REFERENCE / "encoders" / "roberta-large")
    assert {run.method for run in large.results} == {"baseline", "nrpd_no_ssl"}
    assert large.settings == study.method | {"pretrain_examples": 8000}  # Neither method is pretrained.


@pytest.mark.parametrize("study", [".", "plain", "encoders/roberta-base", "encoders/roberta-large"])
def test_every_further_training_stopped_at_the_first_check_that_the_one_rule_allowed(study):
    results = read_report(REFERENCE / study).results.items()
    records = [result.record for run, result in results if run.stage == "further" and run.method == run.base_method]
    assert records
    for record in records:
        accuracy = [score for _, score in record["dev_curve"]]
        *earlier, last = (has_converged(accuracy[: n + 1], 4) for n in range(len(accuracy)))
        assert (any(earlier), last, record["stopped"]) == (False, True, "patience")


def test_the_readme_and_the_docs_quote_the_records():
    tool = runpy.run_path(str(ROOT / "tools" / "refresh_docs.py"))
    texts = [page.read_text(encoding="utf-8") for page in tool["PAGES"]]
    texts.append(nbformat.read(tool["RESULTS_NOTEBOOK"], as_version=4).cells[-1].source)
    assert "from the records: findings" in texts[-1]
    assert {block[1] for text in texts for block in tool["BLOCK"].findall(text)} == tool["BLOCKS"].keys()
    for text in texts:
        assert text == tool["filled"](text), "Run make docs."


def test_the_conclusions_words_are_what_the_verdicts_say():
    report = read_report(REFERENCE)
    claims = claims_frame(report)
    assert claims.low["NRPD on 10% beats the baseline on 100%"] > 10  # "well above"
    assert claims.verdict["Pretraining helps"] == claims.verdict["NRPD beats the baseline on 10%"] == "larger"

    roberta = read_report(REFERENCE / "encoders" / "roberta-base")
    ranking = "Descriptions alone help more than pretraining alone: Finance"
    larger = claims_frame(roberta)
    assert larger.verdict["NRPD beats the baseline on 10%"] == "reproduced"  # "The main result holds"
    assert larger.verdict["Descriptions help"] == larger.verdict["Pretraining helps"] == "reproduced"  # "within chance"
    assert larger.low["NRPD on 10% beats the baseline on 100%"] > 0  # "already beats"
    assert larger.verdict[ranking] == "reproduced"  # "holds only with a larger encoder"
    assert (claims.our_gap[ranking] < 0, claims.verdict[ranking]) == (True, "undecided")  # "trail it", "within chance"
    for method in ("baseline", "nrpd_no_ssl"):  # "far below both RoBERTa-base and the paper"
        run = Run(method, "finance", "10%")
        assert gap(roberta.per_seed(run, "finance"), report.per_seed(run, "finance")).low > 10
        assert interval(report.per_example(run, "finance"))[1] < published(Row("", run, "finance")) - 10

    tenth, whole = (Run("nrpd", "finance", size) for size in ("10%", "100%"))
    papers_tenth, papers_whole = (published(Row("", run, "finance")) for run in (tenth, whole))
    added = gap(roberta.per_seed(whole, "finance"), roberta.per_seed(tenth, "finance"))
    assert added.high < papers_whole - papers_tenth  # "add less than in the paper"
    assert interval(roberta.per_example(whole, "finance"))[1] < papers_whole  # "short of"

    large = read_report(REFERENCE / "encoders" / "roberta-large")
    baseline, described = (Run(method, "finance", "10%") for method in ("baseline", "nrpd_no_ssl"))
    low, high = interval(large.per_example(baseline, "finance"))
    assert low < published(Row("", baseline, "finance")) < high  # "level with the paper's"
    assert interval(large.per_example(described, "finance"))[0] > published(Row("", described, "finance"))  # "better"

    rule = with_equal_context(report).per_seed(RULE_ON_RETRIEVED, "finance")
    level = gap(report.per_seed(Run("nrpd", "finance", "10%"), "finance"), rule)
    assert level.low < 0 < level.high  # "as well as"


def test_the_readmes_headline_is_results_csv():
    results = pd.read_csv(REFERENCE / "results.csv").query("exhibit == 'table3'")
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    for method, printed in {"baseline": "Baseline: neither part", "nrpd": "NRPD: both parts"}.items():
        runs = results[results.run.str.startswith(f"{method}-finance-10-")]
        line = re.search(rf"\| MiniLM +\| {printed} +\| 10% (.*)", readme)[1]
        cells = re.findall(r"([\d.]+) ± ([\d.]+) \(([\d.]+)\)", line)
        for cell, test_set in zip(cells, (*DOMAIN_TESTS, "average"), strict=True):
            seeds = runs[runs.test_set == test_set]
            figures = (seeds.program_accuracy.mean(), seeds.program_accuracy.std(), seeds.paper.mean())
            assert tuple(map(float, cell)) == pytest.approx(figures, abs=0.06)
    margin = max((results.high - results.program_accuracy).max(), (results.program_accuracy - results.low).max())
    assert f"up to {math.ceil(margin)} points either way" in readme


def test_tatqa_figures_leave_out_just_the_first_70_tables(real_data):
    tables = json.loads((real_data / "tatqa" / "tatqa_dataset_dev.json").read_text(encoding="utf-8"))
    tuned_on = {question["uid"] for table in tables[:70] for question in table["questions"]}
    report = read_report(REFERENCE)
    rows = [row for row in report.rows if row.test_set.startswith("tatqa") and row.run in report.results]
    assert rows
    for _, run, test_set in rows:
        stored = report.results[run].outcomes[test_set]["ids"]
        assert list(report.per_example(run, test_set).index) == [key for key in stored if key not in tuned_on]
    # A new study is cut at the same place only if today's reader still gives that question, in the file's order.
    examples, _ = read_questions(real_data / "tatqa" / "tatqa_dataset_dev.json")
    for ids in ([e.id for e in examples], [e.id for e in examples if is_plain(e)]):
        assert ids[ids.index(FIRST_HELD_OUT) :] == [key for key in ids if key not in tuned_on]


@pytest.mark.parametrize(
    ("name", "changed"),
    [
        ("exact", {"row_text": "full", "freeze_embeddings": False, "attention_dropout": None}),
        ("further", {"further_shortcuts": False}),
    ],
)
def test_the_runs_without_the_shortcuts_differ_from_the_plain_models_in_nothing_else(name, changed):
    report, ablation = read_report(PLAIN), read_report(PLAIN / "ablation" / name)
    differences = {key: value for key, value in ablation.settings.items() if value != report.settings[key]}
    differences.pop("pretrain_weights", None)  # The weights themselves are compared below.
    assert differences == changed | {"further_tests": False}
    assert ablation.results
    for run, result in ablation.results.items():
        ours, theirs = result.record, report.results[run].record
        assert ours["data"].items() <= theirs["data"].items()
        start = theirs["pretrained"]
        assert ours["pretrained"] == (start and {"run": f"pretrained@{start['weights']}"})
        assert ours["stopped"] == "patience"


@pytest.mark.parametrize(
    ("control", "beaten_on"),
    [("nrpd_no_anonymization", {"anonymized"}), ("nrpd_uniform_programs", {"mechanical", "biology"})],
)
def test_the_docs_are_right_about_where_nrpd_differs_from_its_controls(control, beaten_on):
    report, runs = read_report(REFERENCE), [Run(method, "finance", "10%") for method in ("nrpd", control)]
    gaps = {test_set: gap(*(report.per_seed(run, test_set) for run in runs)) for test_set in DOMAIN_TESTS}
    assert {test_set for test_set, found in gaps.items() if found.low > 0} == beaten_on
    assert all(found.high > 0 for found in gaps.values())


@pytest.mark.parametrize(
    ("control", "beaten_on"),
    [("nrpd_no_anonymization", {"mechanical", "anonymized"}), ("nrpd_uniform_programs", {"mechanical", "biology"})],
)
def test_and_about_where_it_differs_at_the_first_seed_alone(control, beaten_on):
    report, runs = read_report(REFERENCE), [Run(method, "finance", "10%") for method in ("nrpd", control)]
    for test_set in DOMAIN_TESTS:
        ours, theirs = (report.per_example(run, test_set) for run in runs)
        differs = p_value(ours, theirs) < SIGNIFICANCE
        assert differs == (test_set in beaten_on)
        assert not differs or ours.mean() > theirs.mean()


@pytest.mark.parametrize("test_set", DOMAIN_TESTS)
def test_with_uniform_programs_nrpd_is_level_with_the_papers(test_set):
    right = read_report(REFERENCE).per_example(Run("nrpd_uniform_programs", "finance", "10%"), test_set)
    low, high = interval(right)
    assert low < published(Row("", Run("nrpd", "finance", "10%"), test_set)) < high


def test_a_reader_rebuilds_the_exhibits_from_the_records_alone(cli, tmp_path):
    copy = tmp_path / "figures" / "reference"
    shutil.copytree(REFERENCE, copy, ignore=shutil.ignore_patterns("tables", "*.csv"))
    assert cli("run", "--profile", "laptop", "--name", "reference", "--only", "08")[0] == 0
    for name in ("results.csv", "tables/table3.md", "tables/claims.csv", "tables/convergence.md"):
        assert (copy / name).read_text() == (REFERENCE / name).read_text()


def test_a_report_takes_in_the_runs_of_a_study_in_its_subfolder():
    report, run = read_report(REFERENCE), Run("whole_page", "finqa_full")
    joined = report.with_runs_of("converged")
    assert joined.results.keys() == report.results.keys()
    assert joined.results[run].record == read_report(REFERENCE / "converged").results[run].record
    assert joined.results[run].record != report.results[run].record
    assert report.with_runs_of("absent") is report


def test_the_docs_are_right_about_what_pretraining_adds_at_convergence():
    report = read_report(REFERENCE / "converged")
    stopped = {run.method: r.record["stopped"] for run, r in report.results.items() if run.train_set == "finqa_full"}
    assert stopped == {"whole_page": "patience", "whole_page_no_ssl": "patience", "whole_page_no_anonymization": "cap"}
    gains = pretraining_gaps(report, ("100%",))
    pretraining, anonymization = (gains[name].str.extract(r"\((\S+) to (\S+)\)").astype(float) for name in gains)
    assert list(pretraining.index[pretraining[0] > 0]) == ["TAT-QA, described"]
    assert (sum(anonymization[0] > 0), sum(anonymization[1] < 0)) == (0, 3)


def test_each_method_had_three_candidates_and_the_laptop_profile_has_the_best_rates_on_dev_or_within_a_point():
    tool = runpy.run_path(str(ROOT / "tools" / "refresh_docs.py"))
    dev = tool["candidates"](PLAIN).droplevel(["candidate", "dropout"])
    assert dev.count().to_dict() == dict.fromkeys(METHODS, 3)
    for method in METHODS:
        used = recipe_for(Run(method, "finance", "10%"), load_settings("laptop"))
        rates = (used.batch_size, used.encoder_lr, used.decoder_lr)
        assert dev[method].max() - dev[method][tuple(map(str, rates))] <= (1 if method == "nrpd" else 0)
    others = [result.record for folder in PLAIN.glob("tuning/*") for result in read_results(folder)]
    assert [(record["stopped"], record["tests"]) for record in others] == [("patience", {})] * 8


def test_the_ablations_start_from_the_study_without_its_dropout():
    start = read_report(REFERENCE / "controls" / "no_dropout")
    assert start.settings == read_report(REFERENCE).settings | {"cold_dropout": 0.0, "further_tests": False}


def dev_accuracies(study, method):
    results = read_report(REFERENCE / study).results
    return [results[Run(method, "finance", "10%", seed)].record["dev"]["program_accuracy"] for seed in (0, 1)]


@pytest.mark.parametrize("method", ["baseline", "nrpd_no_ssl"])
def test_the_study_has_the_recipe_that_is_best_on_dev_at_both_seeds(method):
    others = ("controls/no_dropout", "controls/cold_encoder_lr", "plain")
    assert min(dev_accuracies(".", method)) > max(max(dev_accuracies(name, method)) for name in others)


def test_the_docs_are_right_about_which_settings_matter():
    def scores(name):
        return dev_accuracies(f"controls/{name}", "nrpd_no_ssl")

    unchanged = [*scores("no_dropout"), *scores("gpu/no_dropout")]
    assert max(scores("gpu/pointer")) < min(scores("gpu/attention"))
    assert max(scores("gpu/attention")) < min(unchanged)
    for name in ("grammar_in_training", "latest_result_only", "first_occurrence", "retrieval"):
        assert any(min(unchanged) <= score <= max(unchanged) for score in scores(name))


@pytest.mark.parametrize("study", sorted(REFERENCE.glob("controls/**/study.json")), ids=lambda path: path.parent.name)
def test_each_ablation_changes_one_setting_at_most_and_stopped_by_the_rule(study):
    start, ablation = read_report(REFERENCE / "controls" / "no_dropout"), read_report(study.parent)
    changed = {key for key, value in ablation.settings.items() if value != start.settings[key]}
    if study.parent.name == "cold_encoder_lr":  # A candidate for the study, so it was tested as the study's runs are.
        changed.remove("further_tests")
    else:
        assert not any(result.record["tests"] for result in ablation.results.values())
    assert len(changed) == (study.parent.name != "no_dropout")
    assert {result.record["stopped"] for result in ablation.results.values()} == {"patience"}


@pytest.mark.parametrize("setting", ["context_rows", "further_dropout", "further_encoder_lr"])
def test_each_trial_on_all_the_labels_changes_one_setting_and_does_no_better_on_dev(setting):
    report, trial, run = read_report(REFERENCE), read_report(REFERENCE / "all-labels" / setting), Run("nrpd", "finance")
    changed = {key for key, value in trial.settings.items() if value != report.settings[key]}
    assert changed == {setting, "pretrain_weights", "further_tests"}
    ours, tried = report.results[run].record, trial.results[run].record
    assert (tried["stopped"], tried["tests"]) == ("patience", {})
    assert tried["dev"]["program_accuracy"] <= ours["dev"]["program_accuracy"]
