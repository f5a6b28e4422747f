"""`guided`, `self_described`, the controls, and what they may and may not see."""

import json
import pickle
import random
import re
import shutil
from dataclasses import replace

import pandas as pd
import pytest
import torch
from conftest import MINILM

import nrpd_utils as nrpd
from nrpd_extras.calibration import Calibration
from nrpd_extras.generator import named_rows, whole_table
from nrpd_extras.guided.frozen.parser import parse_description
from nrpd_extras.guided.frozen.rule import best_guess
from nrpd_extras.guided.frozen.sketch import text_of
from nrpd_extras.guided.model import Guided
from nrpd_extras.guided.pretraining_data import synthetic_examples
from nrpd_extras.guided.solver import GuidedSolver
from nrpd_extras.guided.training import (
    TrainingSettings,
    add_proposers,
    train_guided,
    with_description,
    without_description,
)
from nrpd_extras.guided.vectors import WordVectors
from nrpd_extras.interface import best_answer
from nrpd_extras.proposers.descriptions import ChatProposer
from nrpd_extras.proposers.local import LocalModel
from nrpd_extras.rule.solver import RuleSolver
from nrpd_utils.core.files import read_json, write_json
from nrpd_utils.core.numbers import spellings
from nrpd_utils.core.score import judge
from nrpd_utils.data.finqa import is_table_only, read_finqa
from nrpd_utils.paper.descriptions import table_only
from nrpd_utils.study.records import read_result
from nrpd_utils.study.runner import carry_out
from nrpd_utils.study.runs import Run
from nrpd_utils.study.showcase import SHOWCASE

STAFF = nrpd.Table.from_rows([["", "women", "men"], ["nurses", 80, 20], ["doctors", 30, ""]])


def kept(smoke, run):
    (folder,) = smoke.glob(f"work/runs/{run}-*/model")
    return folder


@pytest.fixture(scope="module")
def model(smoke):
    return Guided.from_pretrained(kept(smoke, "self_described-finqa-100-s0"))


def accuracy(method, examples):
    return sum(bool(found := method(e)) and e.gold.equivalent(found[0].program) for e in examples) / len(examples)


def test_it_learns_to_pick_columns_by_their_words_and_to_propose(tmp_path):
    vectors, examples = WordVectors.from_encoder(MINILM), synthetic_examples(360, 0)
    train, test, how = examples[:300], examples[300:], TrainingSettings(pickers=1, epochs=8)
    untrained = train_guided(vectors, [], train[:4], [], replace(how, epochs=0))
    trained = add_proposers(train_guided(vectors, [], train, [], how), [], train, [], how)
    assert accuracy(with_description(untrained), test) < 0.2
    assert accuracy(with_description(trained), test) > 0.7
    assert accuracy(without_description(trained), test) > 0.1

    trained.save_pretrained(tmp_path)
    reasoner = nrpd.Reasoner.load(tmp_path)
    assert with_description(reasoner.guided)(test[0]) == with_description(trained)(test[0])
    found = GuidedSolver(reasoner.guided).solve("what was the staffing index for women?", STAFF, "nurses / doctors")
    assert (found.method, str(found.program)) == ("guided", "divide(80, 30)")
    with pytest.raises(nrpd.NrpdError, match="'doctors' and 'men' is empty"):
        reasoner.ask(STAFF, "what was the staffing index for men?", "nurses / doctors")


def test_predictions_are_unchanged_with_every_label_deleted(smoke, model, tmp_path):
    """The file loses its programs, answers and gold_inds. Only the description's text is carried over."""
    (path,) = smoke.glob("work/stages/sample_finqa-*/finqa/test.json")
    labelled = table_only(path, "lexical", False)
    wanted = {record.example.id for record in read_finqa(path) if is_table_only(record.example)}
    stripped = [
        {"id": raw["id"], "table": raw["table"], "qa": {"question": raw["qa"]["question"]}}
        for raw in read_json(path)
        if raw["id"] in wanted
    ]
    write_json(tmp_path / "bare.json", stripped)
    bare = [record.example for record in read_finqa(tmp_path / "bare.json")]
    assert bare
    assert not any(e.program or e.answer or e.operand_rows for e in bare)
    described = [replace(e, description=full.description) for e, full in zip(bare, labelled, strict=True)]

    generator = nrpd.ProgramGenerator.from_pretrained(kept(smoke, "nrpd-finqa-100-s0"))
    assert nrpd.predict(generator, list(map(named_rows, described))) == nrpd.predict(
        generator, list(map(named_rows, labelled))
    )
    for run, solver, given in (
        ("rule-finqa-0-s0", nrpd.Reasoner.load().solver, described),
        ("guided-finqa-100-s0", GuidedSolver(model), described),
        ("self_described-finqa-100-s0", GuidedSolver(model), bare),
    ):
        stored = read_result(smoke / "figures" / "smoke", run).outcomes["finqa"]["programs"]
        for examples in (given, labelled):
            assert [str(best_answer(solver, e, given is described)[0]) for e in examples] == stored


def test_the_controls_see_the_rows_that_they_should():
    example = replace(SHOWCASE[0], rows=(1,))
    assert (whole_table(example).rows, named_rows(example).rows) == ((1, 2, 3), (2,))
    assert named_rows(replace(example, description="( (")).rows == (1,)


def test_a_retest_agrees_with_the_run_that_it_retests(smoke):
    first, again = (read_result(smoke / "figures" / "smoke", f"{m}-finqa-100-s0") for m in ("nrpd", "retested_nrpd"))
    assert first.outcomes["finqa"] == again.outcomes["finqa"]
    results = pd.read_csv(smoke / "figures" / "smoke" / "results.csv")
    assert set(results.query("run == 'retested_nrpd-finqa-100-s0'").method) == {"nrpd"}


def test_the_new_methods_record_the_hardware_that_they_use_and_not_the_generators(with_data):
    record = carry_out(with_data(precision="bf16"), Run("rule", "finqa", "0%")).record
    assert (record["hardware"]["device"], record["hardware"]["precision"]) == ("cpu", "fp32")


def test_guided_does_not_depend_on_the_generators_settings(with_data):
    run = Run("guided", "finqa")
    assert (
        with_data(batch_size=3, further_epochs=9).key(run)
        == with_data().key(run)
        != with_data(guided_epochs=2).key(run)
    )


def test_the_rule_gets_most_generated_questions_right(generated):
    guesses = {e: best_guess(e.question, parse_description(e.description, e.table))[0] for e in generated[:300]}
    assert sum(judge(program, e).program_correct for e, program in guesses.items()) > 240


def test_a_known_term_needs_no_learning(model):
    found = model.self_described(SHOWCASE[1].question, SHOWCASE[1].table)
    assert text_of(found[0].sketch.formula, "abc") == "[ a - b ] / c"


def test_synthetic_questions_take_amounts_and_never_dates_or_changes():
    examples = synthetic_examples(300, 1)
    assert {"thereafter", "maturity", "change"} <= {column for e in examples for column in e.table.columns}
    for example in examples:
        table = example.table
        amounts = [c for c, header in enumerate(table.columns, 1) if not re.search("change|growth|%", header)]
        offered = {spellings(row[c])[0] for row in table.rows[1:] for c in amounts if not row[c][0].isalpha()}
        assert set(example.gold.literals) <= offered


def test_a_solver_that_is_told_to_guess_answers_where_it_would_refuse():
    table = nrpd.Table.from_rows([["", "2023", "2022"], ["rent", 120, 100], ["wages", 300, 280]])
    with pytest.raises(nrpd.NrpdError):
        RuleSolver().solve("what was the burden?", table, "rent / wages")
    guessed = RuleSolver().solve("what was the burden?", table, "rent / wages", guess=True)
    sure = RuleSolver().solve("what was the burden in 2023?", table, "rent / wages")
    assert (str(guessed.program), guessed.places) == ("divide(120, 300)", ((1, 1), (2, 1)))
    assert guessed.program == sure.program
    assert guessed.confidence < sure.confidence


def test_calibration_undoes_overconfidence():
    rng = random.Random(0)
    truths = [rng.uniform(0.2, 0.95) for _ in range(4000)]
    overconfident = Calibration(2.5, 1.0)
    line = Calibration.fit([overconfident(p) for p in truths], [rng.random() < p for p in truths])
    assert [line(overconfident(p)) for p in (0.3, 0.6, 0.9)] == pytest.approx([0.3, 0.6, 0.9], abs=0.03)
    assert Calibration.fit([], []) == pytest.approx((1, 0))


@pytest.mark.parametrize("run", ["guided-finqa-10-s0", "nrpd-finance-10-s0"])
def test_loading_never_unpickles_and_names_what_is_wrong(smoke, tmp_path, monkeypatch, run):
    for module, name in ((pickle, "load"), (pickle, "loads"), (torch, "load")):
        monkeypatch.setattr(module, name, lambda *_, **__: pytest.fail("It unpickled."))
    folder = shutil.copytree(kept(smoke, run), tmp_path / "model")
    reasoner = nrpd.Reasoner.load(folder)
    assert reasoner.guided or reasoner.generator
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(nrpd.NrpdError, match="no checkpoint"):
        nrpd.Reasoner.load(folder)
    (folder / "model.safetensors").write_text("not weights")
    with pytest.raises(nrpd.NrpdError, match="damaged"):
        nrpd.Reasoner.load(folder)
    (folder / "config.json").write_text(json.dumps(read_json(folder / "config.json") | {"nrpd_format": 99}))
    with pytest.raises(nrpd.NrpdError, match="Upgrade"):
        nrpd.Reasoner.load(folder)


def test_any_chat_model_can_propose(tmp_path):
    from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel

    tokenizer = AutoTokenizer.from_pretrained(MINILM, eos_token="[SEP]")
    config = GPT2Config(vocab_size=len(tokenizer), n_embd=8, n_layer=1, n_head=1, eos_token_id=102, bos_token_id=101)
    GPT2LMHeadModel(config).save_pretrained(tmp_path)
    tokenizer.chat_template = "{% for m in messages %}{{ m.role }} {{ m.content }} {% endfor %}"
    tokenizer.save_pretrained(tmp_path)
    proposals = ChatProposer(str(tmp_path))("what is the squeeze?", STAFF)
    assert len(proposals) == 3
    assert all(0 <= chance < 1 for chance in proposals.values())
    with pytest.raises(nrpd.NrpdError, match="has room for 1,024"):
        nrpd.Reasoner.load(None, proposer=str(tmp_path)).ask(STAFF, "what is the squeeze?")
    assert isinstance(LocalModel(str(tmp_path))([{"role": "user", "content": "hello"}]), str)
    with pytest.raises(nrpd.NrpdError, match="no chat template"):
        nrpd.Reasoner.load(None, proposer=MINILM)
