"""The whole-page model: what it reads, its decoder, its data and its runs. test_ask_page.py has the shipped one."""

import math
import random
from dataclasses import replace

import pytest
import torch
from conftest import MINILM
from hypothesis import given, settings
from hypothesis import strategies as st

import nrpd_utils as nrpd
from nrpd_extras.whole_page.features import VALUES
from nrpd_extras.whole_page.model import WholePage
from nrpd_extras.whole_page.page import MOST_ROWS
from nrpd_extras.whole_page.text import LONGEST_SENTENCE, sentences
from nrpd_extras.whole_page.training import recipe_for, shown
from nrpd_utils.core.errors import DataError, StorageError
from nrpd_utils.core.files import write_bytes, write_json
from nrpd_utils.core.table import cells_holding
from nrpd_utils.data import hitab
from nrpd_utils.data.finqa import read_finqa
from nrpd_utils.model.hardware import choose_hardware
from nrpd_utils.paper.generation.generate import drawing_from
from nrpd_utils.paper.generation.pages import in_text, over_pages, turned
from nrpd_utils.report import read_report, whole_page
from nrpd_utils.study import Run
from nrpd_utils.study.settings import load_settings
from nrpd_utils.study.study import run_settings

TABLE = nrpd.Table.from_rows(
    [["", "2023", "2022"], ["rent", "$ 201", "$ 125"], ["loss", "-23 ( 23 )", "7"], ["rate", "5% ( 5 % )", "4%"]]
)
GROWTH = nrpd.Example(
    "a", "how fast did rent grow in 2023?", TABLE, nrpd.Program.parse("subtract(201, 125), divide(#0, 125)")
)


def tiny():
    return WholePage.from_encoder(MINILM, layers=1, width=32).eval()


@pytest.fixture(scope="module")
def model():
    return tiny()


@pytest.fixture(scope="module")
def pages(statements):
    page = nrpd.Example("", "", TABLE, prose=("staff numbered 412 in 2023 .",))
    return over_pages(drawing_from(statements), [[page]], 200, 0, "train")


@pytest.mark.parametrize(
    ("sentence", "amounts"),
    [
        (
            "rent was $ 46 , $ 49 , and $ 24 in 2004 , 2003 and 2002 , respectively",
            {"46": 2004, "49": 2003, "24": 2002},
        ),
        ("In 2014, we paid $29 million, and in 2013, $1,048 million.", {"29": 2014, "1048": 2013}),
        ("It rose from $652.8 million in 2002 to $689.3 million in 2003.", {"652.8": 2002, "689.3": 2003}),
        ("at december 312015 and dec . 31 , 2014 , we had $ 3 million and $ 4 million", {"3": 2015, "4": 2014}),
        ("sales decreased 5 percent and the margin 2% ( 2 % ) in March 2022", {"5": 2022, "2%": 2022}),
        ("fees of $ 2015 were paid in May 1,200 times", {"2015": 0, "1200": 0}),
    ],
)
def test_each_amount_in_a_sentence_is_found_with_its_year(sentence, amounts):
    (piece,) = sentences(sentence)
    assert {word.text: word.year for word in piece if word.is_amount} == amounts


def test_a_long_sentence_is_cut_and_loses_no_amount():
    pieces = sentences(" ; ".join(f"the cost of item was {n}" for n in range(40)))
    assert max(map(len, pieces)) <= LONGEST_SENTENCE
    assert [word.text for piece in pieces for word in piece if word.is_amount] == list(map(str, range(40)))


def test_the_tokens_hold_no_value_and_no_particular_year(model):
    other = nrpd.Table.from_rows([["", "1999", "1998"], ["rent", 1, 2], ["loss", 3, 4], ["rate", 5, 6]])
    one, two = model.encode([GROWTH, nrpd.Example("b", "how fast did rent grow in 1999?", other)])
    assert (one.ids, one.features) == (two.ids, two.features)
    cells = [option.pointer.operand for option in one.options if option.place and not option.pointer.is_row]
    assert cells == ["201", "125", "-23", "23", "7", "5%", "5", "4%"]


def test_a_long_table_keeps_the_rows_that_are_asked_about_and_its_total(model):
    rows = [[f"item {chr(97 + k // 26)}{chr(97 + k % 26)}x", k, k] for k in range(90)]
    table = nrpd.Table.from_rows([["", "2023", "2022"], *rows[:70], ["rent", 201, 125], *rows[70:], ["total", 9, 8]])
    (page,) = model.encode([replace(GROWTH, table=table)])
    kept = {table.name(option.place[0]) for option in page.options if option.place}
    assert page.targets
    assert {"rent", "total"} <= kept
    assert len(kept) <= MOST_ROWS


def test_a_column_of_names_joins_the_row_and_offers_no_cell(model):
    table = nrpd.Table.from_rows(
        [["region", "product", "year", "sales"], ["east", "pans", 2023, 5], ["west", "pots", 2022, 6]]
    )
    (page,) = model.encode([nrpd.Example("", "sales of pots?", table)])
    assert "west pots 2000 ;" in model.tokenizer.decode(page.ids)
    assert [option.place for option in page.options if option.place] == [(1, 3), (2, 3)]


WORDS = st.lists(
    st.sampled_from("total 2019 2020 rent -5 (3) 1,200 5% $ ( ) é 100 0 q1 n/a [ / 1e5".split()), max_size=5
).map(" ".join)


@settings(max_examples=60)
@given(
    st.lists(st.lists(WORDS, min_size=1, max_size=4), min_size=1, max_size=4), WORDS, WORDS, st.lists(WORDS, max_size=3)
)
def test_any_page_gets_features_in_range_and_a_program(model, rows, question, description, prose):
    example = nrpd.Example("", question, nrpd.Table.from_rows(rows), description=description, prose=tuple(prose))
    (page,) = model.encode([example])
    features = (*page.features, *(option.features for option in page.options))
    assert all(0 <= value < VALUES for values in features for value in values)
    nrpd.predict(model, [example])[0].execute(example.table)


def test_a_page_past_the_limit_is_cut_to_it(model):
    names = [" ".join(f"qzx{chr(97 + k)}{chr(97 + w)}vk" for w in range(16)) for k in range(24)]
    table = nrpd.Table.from_rows([["", *names[:12]], *([name, *range(12)] for name in names)])
    (page,) = model.encode([example := nrpd.Example("", " ".join(names), table)])
    assert len(page.ids) == len(page.features) == model.token_limit
    assert nrpd.predict(model, [example])


@pytest.mark.parametrize("prose", [(), ("rent was $ 5 million in 2023 .",)])
def test_long_words_are_shortened_before_a_row_is_lost(model, prose):
    names = [" ".join(f"qzx{chr(97 + k)}{chr(97 + w)}vk" for w in range(10)) for k in range(20)]
    table = nrpd.Table.from_rows([["", "2023"], *([name, 1] for name in names)])
    (page,) = model.encode([nrpd.Example("", "what was rent in 2023?", table, prose=prose)])
    assert max(end for _, end in page.spans) <= len(page.ids) < model.token_limit


def test_the_targets_spell_the_program(model, pages):
    encoded = model.encode(pages)
    assert sum(page.targets is not None for page in encoded) > 190
    for example, page in zip(pages, encoded, strict=True):
        if page.targets:
            assert page.program([right[0] for right in page.targets]).execute(example.table) == pytest.approx(
                example.answer, abs=1e-5
            )


def test_generated_operands_are_sometimes_in_the_text_alone(pages):
    told = [e for e in pages if not all(cells_holding(literal, e.table) for literal in e.gold.literals)]
    assert len(told) > 10
    moved = in_text(GROWTH, random.Random(0))
    assert moved.table.find("rent") is None
    assert {word.text: word.year for word in sentences(moved.prose[0])[0] if word.is_amount} == {
        "201": 2023,
        "125": 2022,
    }
    assert turned(GROWTH).description == "[ 2023 - 2022 ] / 2022"


def test_jargon_always_keeps_its_description_and_other_questions_sometimes(pages):
    kept = {
        kind: [bool(shown(0)(e, 0).description) for e in pages if e.id.startswith(kind)]
        for kind in ("descjargon", "numreason")
    }
    assert all(kept["descjargon"])
    assert 0.1 < sum(kept["numreason"]) / len(kept["numreason"]) < 0.4


def test_the_retriever_learns_from_programs_alone_and_keeps_that_through_tables_with_no_text(pages):
    retriever = tiny().retriever
    retriever.fit(pages)
    retriever.fit([GROWTH])
    prose = ("staff numbered 412 in 2023 .", "fuel was $ 9 and $ 8 in 2023 and 2022 , respectively .", "we are glad .")
    picked = retriever.pick(nrpd.Example("", "what was the change in fuel from 2022 to 2023?", TABLE, prose=prose))
    assert max(picked, key=lambda found: found[1])[0][0].text == "fuel"


@pytest.fixture(scope="module")
def trained(pages):
    model, examples = tiny(), [e for e in pages if len(e.gold.steps) < 3][:12]
    recipe = nrpd.Recipe(
        epochs=60,
        batch_size=12,
        encoder_lr=3e-3,
        decoder_lr=2e-3,
        warmup=0.1,
        clip=1.0,
        freeze_embeddings=True,
        dropout=0,
        attention_dropout=0,
    )
    nrpd.train(model, examples, recipe)
    return model, examples


def test_it_learns_a_few_pages_by_heart_and_reloads(trained, tmp_path):
    model, examples = trained
    assert nrpd.evaluate(model, examples).execution_accuracy > 90
    model.save_pretrained(tmp_path)
    assert nrpd.predict(WholePage.from_pretrained(tmp_path), examples) == nrpd.predict(model, examples)
    with pytest.raises(StorageError, match="does not hold a generator"):
        nrpd.ProgramGenerator.from_pretrained(tmp_path)


@torch.no_grad()
def test_a_beam_has_the_probability_that_the_loss_gives_it_in_any_batch(trained):
    model, examples = trained
    pages = model.encode(examples, labels=False)
    batch = model.batch(pages)
    written, chances = model.decoder.search(model.memory(batch), batch)
    for page, choices, chance in zip(pages, written[:, 0].tolist(), chances[:, 0].tolist(), strict=True):
        steps = [(*choices[at : at + 3], 2) for at in range(0, choices.index(1), 3)]
        targets = tuple((choice,) for choice in (*(c for step in steps for c in step), 1))
        assert math.exp(-model(model.batch([replace(page, targets=targets)]))) == pytest.approx(chance, rel=1e-3)
    for readings in model.readings(pages, choose_hardware("cpu", "fp32")):
        assert 0 < sum(reading.probability for reading in readings) <= 1.001


def test_a_record_keeps_its_text_however_it_is_given(tmp_path):
    raw = {"id": "a", "table": TABLE.rows, "qa": {"question": "q"}}
    write_json(
        tmp_path / "f.json", [raw | {"pre_text": "Rent rose. Fuel fell.", "post_text": ["a  b"]}, raw | {"id": "b"}]
    )
    full, bare = (record.page for record in read_finqa(tmp_path / "f.json"))
    assert (full.prose, full.prose_after, bare.prose) == (("Rent rose.", "Fuel fell.", "a b"), 1, ())


@pytest.fixture
def statistics(tmp_path):
    texts = [
        ["", "women", "", "men", ""],
        ["", 2015, 2020, 2015, 2020],
        ["cycle", 4, 6, "1,000", 9],
        ["walk", 7, 8, 2, 3],
    ]
    merged = [{"first_row": 0, "first_column": first, "last_column": first + 1} for first in (1, 3)]
    for name in "abc":
        raw = {"title": name, "texts": [list(map(str, row)) for row in texts], "merged_regions": merged}
        write_json(tmp_path / "tables" / "raw" / f"{name}.json", raw)
    lines = [("a", "=C5/B5", 1.5), ("b", "=SUM(D5:D6)", 1002), ("b", "=B5", 4), ("b", "=B5-B6", 99)]
    sample = '{{"id": "{0}{1}", "table_id": "{0}", "question": "Q?", "answer_formulas": ["{1}"], "answer": [{2}], '
    text = "".join(sample.format(*line) + '"reference_cells_map": {"B5": "(2, 1)"}}\n' for line in lines)
    write_bytes(tmp_path / "dev_samples.jsonl", text.encode())
    return tmp_path


def test_hitabs_formulas_become_programs_and_its_dev_tables_are_never_trained_on(statistics):
    (tuned,), _ = hitab.read_questions(statistics, for_tuning=True)
    (reported,), left_out = hitab.read_questions(statistics, for_tuning=False)
    assert (str(tuned.program), str(reported.program)) == ("divide(6, 4)", "add(1000, 2)")
    assert left_out == {"the program does not give the published answer": 1}
    assert reported.table.columns == ("women 2015", "women 2020", "men 2015", "men 2020")
    assert [table.notes for table in hitab.other_tables(statistics)] == [("c",)]


@pytest.mark.parametrize("content", [b"<html>", b"[1]\n", b'{"id": "x"}\n'])
def test_another_file_in_hitabs_place_is_refused(statistics, content):
    write_bytes(statistics / "dev_samples.jsonl", content)
    for read in (hitab.other_tables, lambda folder: hitab.read_questions(folder, True)):
        with pytest.raises(DataError, match="HiTab"):
            read(statistics)


def test_a_study_makes_every_arm_from_its_own_pretraining(smoke):
    report = read_report(smoke / "figures" / "smoke")
    starts = {
        run.method: (result.record["pretrained"] or {}).get("run")
        for run, result in report.results.items()
        if run.train_set == "finqa_full"
    }
    assert starts == {
        "whole_page": "page_ssl-pages-100-s0",
        "whole_page_no_ssl": None,
        "whole_page_no_anonymization": "page_ssl_no_anonymization-pages-100-s0",
    }
    losses = (
        report.results[Run(m, "pages")].record["training"]["losses"] for m in ("page_ssl", "page_ssl_no_anonymization")
    )
    assert next(losses) != next(losses)
    assert "not run" not in whole_page.pretraining_gaps(report).to_numpy()
    assert {"whole_page", "nrpd", "rule", "baseline"} <= set(
        whole_page.scores(report, whole_page.SHIFTED).index.get_level_values("method")
    )


def test_a_tenth_of_the_labels_and_all_of_them_each_have_their_own_rule_for_stopping():
    full, tenth = (Run("whole_page", "finqa_full", size) for size in ("100%", "10%"))
    laptop, fixed = load_settings("laptop"), load_settings("laptop", page_further_sample_patience=None)
    assert [(r.epochs, r.patience) for r in (recipe_for(full, laptop), recipe_for(tenth, laptop))] == [
        (5, None),
        (100, 4),
    ]
    assert recipe_for(full, load_settings("laptop", page_further_patience=3)).patience == 3
    same = [run_settings(run, laptop.method()) == run_settings(run, fixed.method()) for run in (full, tenth)]
    assert same == [True, False]
    longer = load_settings("laptop", page_further_epochs=10, page_further_patience=4)
    same = [run_settings(run, laptop.method()) == run_settings(run, longer.method()) for run in (full, tenth)]
    assert same == [False, True]
