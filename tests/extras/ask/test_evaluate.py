"""`nrpd evaluate` runs what the file says, and reports what it could not."""

import json

import pytest

TABLE = [["", "2023", "2022"], ["rent", "120", "100"], ["wages", "90", "60"]]


def record(number, **changes):
    qa = {"question": "how did it change from 2022 to 2023?", "program": "subtract(90, 60)", "exe_ans": 30}
    return {"id": f"q{number}", "table": TABLE, "qa": qa | changes}


@pytest.fixture
def evaluate(cli, tmp_path):
    """Return the figures that are printed, or else the error."""

    def call(model, records, *options):
        (tmp_path / "gold.json").write_text(json.dumps(records))
        status, out, err = cli("evaluate", model, tmp_path / "gold.json", "--json", *options)
        return err if status else json.loads(out)

    return call


@pytest.mark.parametrize("model", ["rule", "nrpd", "whole_page"])
def test_a_files_own_descriptions_are_used(evaluate, model):
    from_gold = evaluate(model, [record(0)], "--descriptions")
    assert (from_gold["descriptions"], from_gold["program_correct"]) == ("gold programs", 1)
    records = [record(0, description="rent - rent"), record(1, description="wages - wages")]
    from_file = evaluate(model, records, "--descriptions")
    assert (from_file["descriptions"], from_file["program_correct"]) == ("file", 1)


def test_gold_descriptions_do_not_fill_a_files_gaps_and_none_is_used_unasked(evaluate):
    records = [record(0, description="wages - wages"), record(1), record(2, description="ostriches - ostriches")]
    figures = evaluate("rule", records, "--descriptions")
    assert (figures["program_correct"], figures["undescribed"], figures["unanswered"]) == (1, 1, 1)
    figures = evaluate("rule", records)
    assert (figures["program_correct"], "descriptions" in figures) == (0, False)


def test_a_described_file_needs_no_labels(evaluate, tmp_path):
    records = [record(0, description="rent - rent", program=None, exe_ans=None)]
    assert evaluate("rule", records, "--descriptions", "--out", tmp_path / "p.json")["descriptions"] == "file"
    assert json.loads((tmp_path / "p.json").read_text())[0]["predicted"] == ["subtract(", "120", "100", ")", "EOF"]


@pytest.mark.parametrize(
    ("faulty", "cause"),
    [
        (record(0) | {"qa": {"Question": "why?"}}, "'Question' should be 'question'"),
        (record(0) | {"qa": {"query": "why?"}}, "no qa.question"),
        (record(0, question=" "), "no qa.question"),
        (record(0, Description="rent"), "'Description' should be 'description'"),
        (record(0, description=["rent"]), "qa.description is not text"),
        (record(0) | {"preText": ["words"]}, "'preText' should be 'pre_text'"),
    ],
)
def test_a_record_that_would_be_misread_is_not_run(evaluate, faulty, cause):
    assert cause in evaluate("rule", [faulty])
    figures = evaluate("rule", [faulty, record(1), record(2)])
    assert (figures["n"], figures["bad_gold_records"]) == (2, 1)


@pytest.mark.parametrize("model", ["nrpd", "whole_page"])
def test_an_input_that_does_not_fit_the_encoder_is_counted(evaluate, model):
    long = record(1, question="what of " + "xqzjvkwqzxjq " * 75)
    figures = evaluate(model, [record(0), long])
    assert (figures["n"], figures["cut_inputs"]) == (2, 1)
    assert "cut_inputs" not in evaluate(model, [record(0)])
