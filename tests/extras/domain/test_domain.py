"""The paper's study on a folder of the reader's own."""

import json
import shutil

import pandas as pd
import pytest
import torch
from conftest import ROOT
from helpers.studies import watch_training

import nrpd_utils as nrpd
from nrpd_utils.core.errors import DataError, SettingsError
from nrpd_utils.core.program import Program
from nrpd_utils.report import own_domain, read_report
from nrpd_utils.report.results import results_frame
from nrpd_utils.study import Run, carry_out_all, datasets, new_generator, training
from nrpd_utils.study.domain import table_of

HEADER, *LINES = (ROOT / "examples" / "nest_questions.csv").read_text().splitlines()
NAMES = sorted(path.name for path in (ROOT / "examples" / "nests").iterdir())
SPLITS = ("train", "dev", "test")


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch):
    for name in ("ensure_finqa", "ensure_sec", "ensure_tatqa", "ensure_hitab"):
        monkeypatch.setattr(datasets, name, lambda *_: pytest.fail("A study of a domain downloaded data."))


@pytest.fixture
def nests(tmp_path):
    """The nest boxes as a domain, with three questions about each table."""
    folder = tmp_path / "nests"
    shutil.copytree(ROOT / "examples" / "nests", folder / "tables")
    ask(folder, [line for name in NAMES for line in about(name)])
    return folder


def about(name):
    return [line for line in LINES if line.startswith(name)][:3]


def ask(folder, lines, header=HEADER):
    (folder / "questions.csv").write_text("\n".join([header, *lines]))


def ask_with_splits(folder, splits):
    ask(folder, [f"{line},{splits.get(name, '')}" for name in NAMES for line in about(name)], f"{HEADER},split")


def study_of(folder, **settings):
    return nrpd.open_study("smoke", domain=str(folder), finqa_source="real", sec_source="real", **settings)


def sources(study):
    study.data.make("domain")
    return {split: {example.source for example in study.data.load("domain", split)} for split in SPLITS}


def carried_out(study):
    for name in study.sets_needed():
        study.data.make(name)
    return {result.run: result for result in carry_out_all(study, [*study.runs, *study.beyond])}


def test_each_table_is_in_one_split_and_only_trainings_and_devs_are_generated_from(nests):
    (nests / "tables" / "unasked.csv").write_text(",2021,2022\nowls,7001,7002\nbats,7003,7004\nmice,7005,7006")
    study = study_of(nests, descjargon_sizes=[150, 30, 30])
    found = sources(study)
    assert [len(found[split]) for split in SPLITS] == [3, 1, 2]
    assert sorted(name for names in found.values() for name in names) == NAMES

    def rows_of(names):
        frames = [nrpd.read_table(nests / "tables" / name) for name in names]
        return {row for table in frames for row in (*table.rows[1:], *table.transposed().rows[1:])}

    assert study.data.make("domain_descjargon")["splits"].keys() == {"train", "dev"}
    drawn = {
        split: {row for example in study.data.load("domain_descjargon", split) for row in example.table.rows[1:]}
        for split in ("train", "dev")
    }
    assert drawn["train"] <= rows_of([*found["train"], "unasked.csv"])
    assert drawn["train"] & rows_of(["unasked.csv"])
    assert drawn["dev"] <= rows_of(found["dev"])


def test_a_copy_of_a_table_goes_with_it_even_if_turned_or_unasked(nests):
    for name in NAMES:
        table = pd.read_csv(nests / "tables" / name, header=None, dtype=str)
        table.to_csv(nests / "tables" / f"copy_{name}", header=False, index=False)
        table.T.to_csv(nests / "tables" / f"turned_{name}", header=False, index=False)
    ask(nests, [f"{prefix}{line}" for name in NAMES for line in about(name) for prefix in ("", "copy_")])
    study = study_of(nests)
    for names in sources(study).values():
        originals = {name.removeprefix("copy_") for name in names}
        assert names == originals | {f"copy_{name}" for name in originals}
    assert study.data.manifest("domain")["tables"] == {"train": 3, "dev": 1, "test": 2}


def test_a_split_column_is_followed_and_a_split_that_it_leaves_out_is_drawn_from_the_rest(nests):
    ask_with_splits(nests, {NAMES[0]: "Test", NAMES[1]: "train"})
    found = sources(study_of(nests))
    assert found["test"] == {NAMES[0]}
    assert NAMES[1] in found["train"]
    assert len(found["dev"]) == 1


def test_a_split_column_may_divide_one_file_but_not_part_a_table_from_its_copy(nests, capsys):
    lines = [f"{line},{split}" for line, split in zip(about(NAMES[0]), SPLITS, strict=True)]
    ask(nests, lines, f"{HEADER},split")
    assert sources(study_of(nests)) == {split: {NAMES[0]} for split in SPLITS}
    assert "likely to be too high" in capsys.readouterr().err

    shutil.copy(nests / "tables" / NAMES[0], nests / "tables" / f"copy_{NAMES[0]}")
    ask(nests, [*lines[:2], f"copy_{lines[2]}"], f"{HEADER},split")
    with pytest.raises(DataError, match=rf"one table in several splits(.|\n)*copy_{NAMES[0]} \(line 4, test\)"):
        sources(study_of(nests))


def test_every_faulty_line_is_listed(nests):
    good = about(NAMES[0])[0]
    ask(nests, [f"{good},exam", f"{good},", "nowhere.csv,In 2021?,eggs laid,"], f"{HEADER},split")
    with pytest.raises(DataError, match=r"line 2: Its split is 'exam'.*\nline 4: The table 'nowhere.csv'"):
        sources(study_of(nests))


def test_two_tables_are_too_few(nests):
    ask(nests, [*about(NAMES[0]), *about(NAMES[1])])
    with pytest.raises(DataError, match="2 different tables, which leaves none for train"):
        sources(study_of(nests))


@pytest.mark.parametrize(("folder", "words"), [("absent", "is not a folder"), ("nests/tables", "has no questions")])
def test_a_folder_that_is_no_domain_is_refused(nests, cli, folder, words):
    status, _, err = cli("run", "--set", f"domain={nests.parent / folder}")
    assert status == 2
    assert words in err


@pytest.mark.parametrize("options", [("--only", "03"), ("--exhibit", "table1")])
def test_the_parts_of_the_papers_study_that_need_its_data_are_refused(nests, cli, options):
    status, _, err = cli("run", "--profile", "laptop", "--set", f"domain={nests}", *options)
    assert status == 2
    assert "With domain set" in err
    with pytest.raises(SettingsError, match="no use for the finqa data"):
        study_of(nests).data.make("finqa")


def test_a_profiles_choice_of_runs_on_finqa_does_not_apply(nests):
    for profile in ("demo", "quick"):
        assert Run("nrpd", "domain") in nrpd.open_study(profile, domain=str(nests)).runs


def test_an_exported_domain_is_a_domain_in_finqas_format(nests, cli, tmp_path):
    out = tmp_path / "exported.json"
    assert cli("export", "domain", "--out", out, "--set", f"domain={nests}")[0] == 0
    assert "invented" not in out.with_name("exported.json.card.md").read_text()
    unlabelled = {"id": "owls", "table": [["", "2021"], ["owls", "7"]], "qa": {}}
    (out / "more.json").write_text(json.dumps([unlabelled]))
    first, second = study_of(nests), study_of(out)
    assert second.data.make("domain")["tables"] == {"train": 4, "dev": 1, "test": 2}
    for split in SPLITS:
        before, after = (study.data.load("domain", split) for study in (first, second))
        assert [(e.question, e.program, e.rows) for e in after] == [(e.question, e.program, e.rows) for e in before]


def test_a_run_is_reused_until_a_file_of_the_domain_is_edited(nests, monkeypatch):
    trained = watch_training(monkeypatch)
    for _ in range(2):
        carried_out(study_of(nests, runs="baseline-*"))
    assert trained == ["baseline-domain-100-s0"]
    table = nests / "tables" / NAMES[0]
    table.write_text(table.read_text().replace("355", "356"))
    carried_out(study_of(nests, runs="baseline-*"))
    assert len(trained) == 2


def test_a_domain_cannot_take_the_folder_of_another_study(nests):
    nrpd.open_study("smoke").claim_folder()
    with pytest.raises(SettingsError, match=r"holds a study of invented FinQA.*not of the domain nests"):
        study_of(nests, name="smoke").check_folder()


def test_pretraining_goes_on_from_the_given_weights_and_the_control_starts_from_them(nests, tmp_path, monkeypatch):
    given = new_generator(nrpd.open_study("smoke").settings, seed=7)
    given.save_pretrained(tmp_path / "given")
    starts_from_given = {}
    train = training.train

    def watched(model, *arguments, label, **options):
        pairs = zip(model.parameters(), given.parameters(), strict=True)
        starts_from_given[label] = all(torch.equal(ours, theirs) for ours, theirs in pairs)
        return train(model, *arguments, label=label, **options)

    monkeypatch.setattr(training, "train", watched)
    runs = "nrpd-domain-100,nrpd_weights_alone-domain-100"
    study = study_of(nests, pretrain_weights=str(tmp_path / "given"), runs=runs)
    results = carried_out(study)
    pretraining = "ssl-domain_descjargon_anonymized-100-s0"
    assert starts_from_given == {
        pretraining: True,
        "nrpd-domain-100-s0": False,
        "nrpd_weights_alone-domain-100-s0": True,
    }
    assert results[Run("nrpd", "domain")].record["pretrained"]["run"] == pretraining
    assert {name.partition("/")[0][:6] for result in results.values() for name in result.record["data"]} == {"domain"}
    assert ("generated questions", "100%", "domain") in own_domain.gains_table(read_report(study.folder)).index


def test_the_command_makes_a_report_that_names_the_domain_and_can_be_verified_and_compared(nests, cli, tmp_path):
    runs = "nrpd-domain-100,baseline-*,rule-*"
    settings = {"domain": nests, "runs": runs, "finqa_source": "real", "sec_source": "real"}
    options = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    assert cli("run", "--name", "own", *options)[0] == 0
    assert not (tmp_path / "data").exists()
    assert [path.stem for path in (tmp_path / "work" / "notebooks" / "own").iterdir()] == ["11_your_own_domain"]

    folder = tmp_path / "figures" / "own"
    results = pd.read_csv(folder / "results.csv")
    assert results.paper.isna().all()
    assert set(results.query("status == 'measured'").method) == {"ssl", "nrpd", "baseline", "rule"}
    assert results.query("method == 'rule' and test_set == 'domain'").program_accuracy.item() == 100
    assert (folder / "plots" / "figure3.png").exists()
    for name in ("tables/table3.md", "tables/gains.md", "conclusion.md"):
        text = (folder / name).read_text()
        assert "the domain nests" in text
        assert "FinQA" not in text
    assert "too few questions to tell NRPD apart from Baseline:" in (folder / "conclusion.md").read_text()
    ids = read_report(folder).per_example(Run("nrpd", "domain"), "domain").index
    assert len(set(map(table_of, ids))) == 2

    assert "--set domain=PATH" in cli("verify", "own")[2]
    status, out, _ = cli("verify", "own", "--set", f"domain={nests}")
    assert (status, out.count("confirmed")) == (0, 8)
    carried_out(study_of(nests, name="wide", context_rows=7, runs="baseline-*"))
    status, out, _ = cli("compare", "own", "wide")
    assert status == 0
    assert "domain_anonymized" in out
    assert "different tests" not in out


def test_a_variation_describes_the_domains_questions(nests, tmp_path):
    (tmp_path / "variation.py").write_text("def describe(example):\n    return 'eggs'\n")
    study = study_of(nests, variation=str(tmp_path / "variation.py"))
    for name in ("domain", "domain_descjargon"):
        study.data.make(name)
        assert {example.description for example in study.data.load(name, "train")} == {"eggs"}


def test_the_committed_study_is_what_its_records_give_and_holds_no_word_of_its_tables():
    report = read_report(ROOT / "figures" / "reference" / "domain-tatqa")
    assert (report.folder / "results.csv").read_text() == results_frame(report).to_csv(index=False)
    outcomes = [outcome for result in report.results.values() for outcome in result.outcomes.values()]
    programs = [Program.parse(text) for outcome in outcomes for text in outcome.get("programs", ())]
    assert programs
    assert not [program for program in programs if program.row_headers]
