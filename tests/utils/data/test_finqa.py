"""Descriptions, the table-only subset, retrieval, and the leaks that they must not have."""

import json
import re
from collections import Counter
from dataclasses import replace

import pytest

import nrpd_utils as nrpd
from nrpd_utils.core.errors import DataError
from nrpd_utils.core.example import Example, read_examples, write_examples
from nrpd_utils.core.files import read_json
from nrpd_utils.core.program import CONSTANTS, Program
from nrpd_utils.data.finqa import Record, is_table_only, read_finqa, training_sample
from nrpd_utils.paper.anonymization import can_shift
from nrpd_utils.paper.context import lexical_rows, model_input, row_text, short_columns, with_context, within_reach
from nrpd_utils.paper.descriptions import described, table_only

ROWS = [
    ["", "2011", "2010"],
    ["hum", "$ 201", "$ 125"],
    ["peer group", "123", "125"],
    ["tax rate", "29% ( 29 % )", "27% ( 27 % )"],
    ["fees", "7", "8"],
    ["total", "331", "258"],
]
TABLE = nrpd.Table.from_rows(ROWS)


def record(program, question="how did hum do?", retrieved=None, gold_rows=()):
    return Record(Example("id", question, TABLE, Program.parse(program), 1.0), gold_rows, retrieved)


@pytest.mark.parametrize(
    ("program", "description"),
    [
        ("subtract(201, 125), divide(#0, 125)", "[ hum - hum ] / hum"),
        ("subtract(123, 125)", "peer group - peer group"),
        ("multiply(201, 29)", "hum * tax rate"),
        ("greater(201, 123)", "hum > peer group"),
        ("exp(7, const_2), multiply(#0, const_m1)", "[ fees ^ 2 ] * -1"),
        ("table_average(fees, none), divide(#0, const_1000)", "average of fees / 1000"),
        ("add(7, 8), add(331, 258), divide(#0, #1)", "[ fees + fees ] / [ total + total ]"),
    ],
)
def test_descriptions(program, description):
    assert nrpd.describe(Program.parse(program), TABLE) == description


def test_a_number_in_two_rows_goes_by_the_evidence_then_by_the_question():
    program = Program.parse("divide(125, const_2)")
    assert nrpd.describe(program, TABLE, "what of the peer group?") == "peer group / 2"
    assert nrpd.describe(program, TABLE, "what of the peer group?", gold_rows=[1]) == "hum / 2"


@pytest.mark.parametrize("style", ["full", "compact"])
def test_the_first_row_can_be_addressed(style):
    table = nrpd.Table.from_rows([["opening balance", "$ 50"], ["closing balance", "$ 80"]])
    example = described(
        Record(Example("id", "?", table, Program.parse("subtract(80, 50)")), (), None), "lexical", False
    )
    assert example.description == "closing balance - opening balance"
    assert within_reach(example, style)


def test_table_only():
    kept = {"add(201, 7)": True, "table_sum(fees, none)": True, "add(201, 999)": False, "add(const_1, const_2)": False}
    assert {program: is_table_only(record(program).example) for program in kept} == kept


def test_row_texts():
    assert row_text(TABLE, 1) == "the hum of 2011 is $ 201 ; the hum of 2010 is $ 125 ;"
    assert row_text(TABLE, 1, "compact") == "hum : 2011 201 ; 2010 125 ."
    assert short_columns(nrpd.Table.from_rows([["", "december 312014", "december 31 2013"]])) == ["2014", "2013"]
    assert short_columns(nrpd.Table.from_rows([["", "sales", "net sales"]])) == ["sales", "net sales"]


def test_lexical_retrieval_finds_named_rows_and_the_total():
    assert lexical_rows("what share was the fee of the peer group?", TABLE) == (2, 4, 5)


def test_official_retrieval_keeps_its_facts_but_not_its_wording_of_rows():
    facts = (("text_2", "a sentence with 12 in it ."), ("table_4", "worded another way"), ("table_1", "so is this"))
    text = model_input(with_context(record("add(201, 7)", retrieved=facts), "official"), "|").text
    assert text == f" how did hum do? | a sentence with 12 in it . {row_text(TABLE, 1)} {row_text(TABLE, 4)}"


def test_official_retrieval_refuses_data_without_it():
    with pytest.raises(DataError, match=r"qa\.model_input.*retrieval=learned"):
        with_context(record("add(201, 7)"), "official")


@pytest.mark.parametrize("retrieval", ["lexical", "official"])
def test_training_sees_the_operand_rows_and_testing_need_not(retrieval):
    given = record("add(29%, 7)", retrieved=(("table_1", ""),))
    assert within_reach(described(given, retrieval, training=True))
    assert not within_reach(described(given, retrieval, training=False))


@pytest.mark.parametrize("style", ["full", "compact"])
def test_leak_a_rows_text_and_place_do_not_show_whether_it_is_used(style):
    contexts = {
        model_input(described(record(program, "hum or fees?"), "lexical", True), "|", False, style).text
        for program in ("add(331, 7)", "add(201, 201)", "table_sum(fees, none)")
    }
    assert contexts == {" hum or fees? | " + " ".join(row_text(TABLE, row, style) for row in (1, 4, 5))}


@pytest.mark.parametrize("retrieval", ["lexical", "official"])
def test_leak_only_the_description_carries_a_test_examples_gold_program(retrieval):
    facts = (("table_1", ""), ("text_0", "prose"))
    one, other = (
        described(record(program, retrieved=facts, gold_rows=rows), retrieval, training=False)
        for program, rows in (("add(29%, 7)", (3, 4)), ("table_max(peer group, none)", (2,)))
    )
    assert model_input(one, "|") != model_input(other, "|")
    assert model_input(replace(one, description=other.description), "|") == model_input(other, "|")
    unlabelled = replace(one, program=None, answer=None, operand_rows=())
    assert model_input(unlabelled, "|") == model_input(one, "|")


def left_over(example):
    """A description without its row headers, operators, brackets and constants."""
    names = sorted({example.table.name(row) for row in example.operand_rows}, key=len, reverse=True)
    text = re.sub(
        rf"(?<!\S)((sum|average|max|min) of )?({'|'.join(map(re.escape, names))})(?!\S)", "", example.description
    )
    constants = {str(CONSTANTS[x]) for step in example.program.steps for x in step if x in CONSTANTS}
    return set(text.split()) - set("+-*/^>[]") - constants


def test_leak_a_description_holds_only_headers_operators_and_constants(generated):
    assert not any(map(left_over, generated))


def test_samples_are_nested_and_sipp_has_each_sequence_of_operations_once(generated):
    sizes = [training_sample(generated, size, 0) for size in ("5%", "10%", "100%")]
    assert [len(sample) for sample in sizes] == [20, 40, 400]
    assert sizes[1][:20] == sizes[0] != training_sample(generated, "5%", 1)
    sequences = [tuple(step.op for step in e.program.steps) for e in training_sample(generated, "SIPP", 0)]
    assert sorted(sequences) == sorted({tuple(step.op for step in e.program.steps) for e in generated})


def test_examples_survive_parquet(generated, tmp_path):
    examples = [*generated, Example("bare", "?", TABLE, prose=("text",))]
    write_examples(tmp_path / "set.parquet", examples)
    assert read_examples(tmp_path / "set.parquet") == examples
    assert read_examples(tmp_path / "set.parquet", 3) == examples[:3]


def test_records_without_labels_can_be_read(tmp_path):
    (tmp_path / "private.json").write_text(json.dumps([{"id": "a", "table": ROWS, "qa": {"question": "fees?"}}]))
    (example,) = [with_context(r, "lexical") for r in read_finqa(tmp_path / "private.json")]
    assert example.program is None
    assert 4 in example.rows


def test_the_real_subsets(real_data):
    dev, test = (table_only(real_data / "finqa" / f"{split}.json", "lexical", False) for split in ("dev", "test"))
    assert (len(dev), len(test)) == (619, 783)
    assert (sum(map(can_shift, dev)), sum(map(can_shift, test))) == (537, 679)
    assert not any(map(left_over, dev + test))
    assert sum(map(within_reach, dev)) / len(dev) > 0.85


def test_the_full_text_starts_with_the_corner_and_keeps_the_pages_order():
    table = nrpd.Table.from_rows([["( in millions )", "2023"], ["rent", "$ 5"], ["", "6"]])
    facts = (("text_0", "before 1 ."), ("table_1", ""), ("table_2", ""), ("text_9", "after 2 ."))
    example = with_context(Record(Example("id", "q?", table), (), facts), "official")
    given = model_input(example, "|")
    rows = "( in millions ) the rent of 2023 is $ 5 ; ( in millions ) the of 2023 is 6 ;"
    assert given.text == f" q? | before 1 . {rows} after 2 ."
    assert all(given.text[pointer.start :].startswith(pointer.operand) for pointer in given.pointers)
    stored = " q? | before 1 . after 2 . the rent of 2023 is $ 5 ; the unnamed of 2023 is 6 ;"
    assert model_input(example, "|", style="full_v1").text == stored


@pytest.mark.parametrize("split", ["train", "dev", "test"])
def test_the_full_text_is_finqas_own(real_data, split):
    """Its gold facts have `31 ,` where its retriever has `31,`. Training inputs hold some of each."""

    def closed_up(text):
        return re.sub(" ([.,:])", r"\1", " ".join(text.split()))

    path, compared = real_data / "finqa" / f"{split}.json", Counter()
    for raw, record in zip(read_json(path), read_finqa(path), strict=True):
        for fact, text in raw["qa"].get("gold_inds", {}).items():
            if fact.startswith("table_"):
                compared["gold_inds"] += 1
                assert closed_up(row_text(record.example.table, int(fact[6:]))) == closed_up(text)
        if record.retrieved:
            compared["model_input"] += 1
            ours = model_input(with_context(record, "official"), "|").text.split(" | ", 1)[1]
            theirs = " ".join(" ".join(text for _, text in record.retrieved).split())
            assert ours == theirs or (split == "train" and closed_up(ours) == closed_up(theirs))
    assert min(compared["gold_inds"], compared["model_input"]) > 400
