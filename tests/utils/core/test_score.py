import csv
import json

import pytest

import nrpd_utils as nrpd
from nrpd_utils.core.score import judge, read_predictions
from nrpd_utils.data.finqa import SPLITS, read_finqa


def gold(number, program="add(3, 4)", answer=7.0):
    table = [["", "a", "b"], ["fees ( a )", "3", "4"]]
    return {"id": f"q{number}", "table": table, "qa": {"question": "?", "program": program, "exe_ans": answer}}


def predicted(number, op, a, b):
    return {"id": f"q{number}", "predicted": [f"{op}(", a, b, ")", "EOF"]}


@pytest.fixture
def score(tmp_path, cli):
    def call(predictions, records):
        for name, content in {"p.json": predictions, "g.json": records}.items():
            (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        status, out, err = cli("score", tmp_path / "p.json", tmp_path / "g.json", "--json")
        assert status == (2 if err else 0)
        return err or json.loads(out)

    return call


def test_the_two_measures_differ(score):
    result = score([predicted(0, "add", "4", "3"), predicted(1, "subtract", "10", "3")], [gold(0), gold(1)])
    assert result == {
        "n": 2,
        "missing": 0,
        "unparsable": 0,
        "execution_correct": 2,
        "program_correct": 1,
        "execution_accuracy": 100,
        "program_accuracy": 50,
    }


def test_swapped_operands_are_wrong_on_both(score):
    result = score([predicted(0, "subtract", "14.5", "11.0")], [gold(0, "subtract(11.0, 14.5)", -3.5)])
    assert (result["execution_correct"], result["program_correct"]) == (0, 0)


def test_a_missing_prediction_is_a_wrong_one(score):
    result = score([predicted(0, "add", "3", "4")], [gold(n) for n in range(10)])
    assert (result["program_accuracy"], result["missing"]) == (10, 9)


def test_a_faulty_prediction_is_one_wrong_answer(score):
    faulty = [predicted(0, "divide", "1", "0"), predicted(1, "add", "#3", "1"), predicted(2, "exp", "10", "1000000")]
    faulty += [
        {"id": f"q{n}", "predicted": junk} for n, junk in enumerate([["30", "EOF"], [], None, 7, [1, 2, 3, 4]], 3)
    ]
    result = score([*faulty, predicted(8, "add", "3", "4")], [gold(n) for n in range(9)])
    assert (result["execution_correct"], result["program_correct"], result["missing"]) == (1, 1, 0)
    assert result["unparsable"] == 6


@pytest.mark.parametrize(
    ("op", "answer"),
    [
        ("add", "4"),
        ("add", " 4.0 "),
        ("divide", "0.33333"),
        ("divide", "33.333%"),
        ("divide", 1 / 3),
        ("greater", "No"),
    ],
)
def test_an_answer_is_read_however_it_is_stored(score, op, answer):
    assert score([predicted(0, op, "1", "3")], [gold(0, f"{op}(1, 3)", answer)])["execution_correct"] == 1
    assert score([predicted(0, "add", "3", "3")], [gold(0, f"{op}(1, 3)", answer)])["execution_correct"] == 0


def test_an_example_made_by_hand_may_have_its_answer_as_text():
    example = nrpd.Example("x", "?", nrpd.Table.from_rows([["a"]]), nrpd.Program.parse("add(3, 4)"), "7")
    assert judge("add(4, 3)", example).execution_correct


def test_a_right_program_with_a_badly_rounded_gold_answer(score):
    result = score([predicted(0, "divide", "1", "3")], [gold(0, "divide(1, 3)", 0.333)])
    assert (result["execution_correct"], result["program_correct"]) == (0, 1)


def test_a_bracketed_row_is_wrong_as_officially_unless_the_gold_program_reads_one(score):
    predictions = [predicted(n, "table_sum", "fees ( a )", "none") for n in range(2)]
    assert score(predictions[:1], [gold(0)])["execution_correct"] == 0
    assert score(predictions[1:], [gold(1, "table_sum(fees ( a ), none)")])["execution_correct"] == 1


@pytest.mark.parametrize(
    ("predictions", "records", "cause"),
    [
        ([], [{"id": "q0", "table": [["a"]], "qa": {"question": "?"}}], "no labels"),
        ([predicted(5, "add", "3", "4")], [gold(0)], "no gold record"),
        ([predicted(0, "add", "3", "4")] * 2, [gold(0)], "two predictions"),
        ({"q0": []}, [gold(0)], "does not hold a list"),
        ("[{", [gold(0)], "not valid JSON"),
        ([], [gold(0), gold(0)], "two records"),
        ([], [{"id": "q0", "qa": {}}], "Record 0"),
        ([], [gold(0, answer="seven")], "'seven' is not a number"),
        ([], [gold(0, answer=True)], "True is not a number"),
        ([], [], "no gold examples"),
    ],
)
def test_bad_files_get_one_message(score, predictions, records, cause):
    message = score(predictions, records)
    assert cause in message
    assert message.count("\n") == 1


def test_we_agree_with_the_official_scorer_on_real_predictions(real_data):
    predictions = (
        read_predictions(real_data / "finqa" / "example_predictions.json")
        if (real_data / "finqa" / "example_predictions.json").exists()
        else pytest.skip("no example predictions")
    )
    examples = {r.example.id: r.example for r in read_finqa(real_data / "finqa" / "test.json")}
    ours = {key: judge(tokens, examples[key]) for key, tokens in predictions.items()}
    assert (len(ours), *map(sum, zip(*ours.values(), strict=True))) == (1050, 735, 722)
    if (verdicts := real_data.parent / "cases" / "official_verdicts.csv").exists():
        rows = csv.DictReader(verdicts.read_text().splitlines())
        assert ours == {row["id"]: (row["execution_correct"] == "1", row["program_correct"] == "1") for row in rows}


def test_every_real_gold_program_runs_to_its_answer(real_data):
    examples = [r.example for split in SPLITS for r in read_finqa(real_data / "finqa" / f"{split}.json")]
    assert len(examples) >= 8241
    assert [e.id for e in examples if not all(judge(e.program, e))] == []


def test_a_bad_gold_record_is_named_and_the_rest_are_scored(tmp_path, cli):
    def write(name, content):
        (tmp_path / name).write_text(json.dumps(content))
        return tmp_path / name

    programs = {"a": "add(1, 2)", "b": "3", "c": "add(2, 1)", "d": "add(1, 1)"}
    gold = [{"id": key, "table": [["", "x"]], "qa": {"program": text, "exe_ans": 3}} for key, text in programs.items()]
    predictions = write("p.json", [{"id": key, "predicted": ["add(", "1", "2", ")", "EOF"]} for key in programs])
    status, out, err = cli("score", predictions, write("gold.json", gold), "--json")
    figures = json.loads(out)
    assert (status, figures["n"], figures["program_correct"], figures["bad_gold_records"]) == (0, 3, 2, 1)
    assert "1 of the 4 records" in err
    assert "Record 1 (b)" in err
