"""Asking, evaluating and training with the shipped whole-page model."""

import json
import math
import re
from collections import Counter

import pytest
from conftest import MINILM, ROOT

import nrpd_utils as nrpd
from nrpd_extras.ask.reasoner import MAX_TEXT
from nrpd_extras.bench.whole_page import measure_whole_page
from nrpd_extras.fallback.doubts import NOT_ASKED_FOR, doubts
from nrpd_extras.fallback.whole_page import MOST_ROWS
from nrpd_extras.rule.calculation import Calculation, cell
from nrpd_utils.core.errors import DataError, QuestionError, SettingsError
from nrpd_utils.core.files import digest, read_json, write_json
from nrpd_utils.tables.facts import facts_of
from nrpd_utils.tables.units import NO_UNIT

CASES = ROOT / "tests" / "cases" / "ask"
TABLE = nrpd.Table.from_rows([["", "2023", "2022"], ["Rent", 201, 125], ["Fuel", 90, 80], ["Total costs", 291, 205]])
TEXT = "We employ 412 people.\nInterest expense was $14 million and $11 million in 2023 and 2022, respectively."
ABOUT_TEXT = "What was the percentage change in interest expense from 2022 to 2023?"


@pytest.fixture(scope="module")
def reasoner():
    return nrpd.Reasoner.load("whole_page")


def verdicts(reasoner, name):
    counts = Counter()
    for case in map(json.loads, (CASES / name).read_text().splitlines()):
        expected = case["expected"]
        try:
            value = reasoner.ask(CASES / "tables" / case["table"], case["question"], case["description"]).value
        except nrpd.NrpdError:
            continue
        numbers = not isinstance(value, str) and isinstance(expected, int | float)
        scales = (1, 100) if case["percent"] else (1,)
        counts[
            any(math.isclose(value, expected * s, rel_tol=1e-4) for s in scales) if numbers else value == expected
        ] += 1
    return counts


def test_the_model_spoils_none_of_the_rules_answers_or_refusals(reasoner):
    assert verdicts(reasoner, "questions.jsonl") == verdicts(nrpd.Reasoner.load(), "questions.jsonl")


def test_it_answers_loose_questions_that_the_rule_refuses_and_none_wrongly(reasoner):
    alone, helped = (verdicts(each, "loose_questions.jsonl") for each in (nrpd.Reasoner.load(), reasoner))
    assert helped[True] >= alone[True] + 10
    assert helped[False] == 0


def test_an_operand_may_be_in_the_text(reasoner, cli, tmp_path):
    answer = reasoner.ask(TABLE, ABOUT_TEXT, text=TEXT)
    assert (answer.value, answer.method) == (pytest.approx(3 / 11), "whole_page")
    assert "From the text: $14 million, $11 million." in answer.notes
    with pytest.raises(QuestionError):
        reasoner.ask(TABLE, ABOUT_TEXT)
    with pytest.raises(QuestionError):
        reasoner.ask(TABLE, ABOUT_TEXT.replace("2022", "2019"), text=TEXT)
    with pytest.raises(QuestionError):
        reasoner.ask(TABLE, ABOUT_TEXT.replace("interest expense", "goodwill"), text=TEXT)

    (tmp_path / "text.txt").write_text(TEXT, encoding="utf-16")
    (tmp_path / "q.txt").write_text(ABOUT_TEXT)
    common = (ROOT / "examples" / "costs.xlsx", "--model", "whole_page", "--text", tmp_path / "text.txt", "--json")
    assert json.loads(cli("ask", *common, ABOUT_TEXT)[1])["value"] == answer.value
    assert json.loads(cli("ask", *common, "--questions", tmp_path / "q.txt")[1])[0]["value"] == answer.value


def test_a_refusal_offers_readings_that_can_be_pasted_back(reasoner, monkeypatch):
    monkeypatch.setattr("nrpd_extras.fallback.candidate.SURE", 1.1)
    question = "For the board pack I need the change in rent from 2022 to 2023"
    with pytest.raises(QuestionError, match="not sure") as refusal:
        reasoner.ask(TABLE, question)
    offer = re.search(r"best readings[^`]*`([^`]+)`", str(refusal.value))[1]
    assert offer == "Rent[2023] - Rent[2022]"
    assert reasoner.ask(TABLE, question, offer).value == 76


def test_text_is_never_passed_over_in_silence(reasoner):
    with pytest.raises(SettingsError, match="whole_page"):
        nrpd.Reasoner.load().ask(TABLE, "What was rent in 2023?", text=TEXT)
    with pytest.raises(DataError, match="limit"):
        reasoner.ask(TABLE, ABOUT_TEXT, text="a" * (MAX_TEXT + 1))


def test_a_table_that_it_could_see_little_of_is_left_to_the_rule(reasoner):
    table = nrpd.Table.from_rows([*TABLE.rows, *([f"item {k}", k, k] for k in range(MOST_ROWS))])
    with pytest.raises(QuestionError) as refusal:
        reasoner.ask(table, "For the board pack I need the change in rent from 2022 to 2023")
    assert "model" not in str(refusal.value)


def test_it_predicts_the_same_from_a_file_with_no_labels_hints_or_ids(cli, tmp_path):
    records = read_json(nrpd.open_study("smoke").data.finqa_file("test"))
    assert all(record["qa"]["gold_inds"] for record in records)
    page = ("pre_text", "post_text", "table")
    bare = [
        {"id": k, "qa": {"question": r["qa"]["question"]}} | {key: r[key] for key in page}
        for k, r in enumerate(records)
    ]
    predicted = []
    for name, content in {"whole": records, "bare": bare}.items():
        write_json(tmp_path / f"{name}.json", content)
        assert cli("evaluate", "whole_page", tmp_path / f"{name}.json", "--out", tmp_path / f"{name}-out.json")[0] == 0
        predicted.append([entry["predicted"] for entry in read_json(tmp_path / f"{name}-out.json")])
    assert predicted[0] == predicted[1]
    assert len(set(map(str, predicted[0]))) > len(records) / 2


def test_training_goes_on_from_the_shipped_weights(reasoner, tmp_path):
    lines = (ROOT / "examples" / "nest_questions.csv").read_text().splitlines()[:5]
    (tmp_path / "q.csv").write_text("\n".join(lines))
    nrpd.train_on_own(ROOT / "examples" / "nests", tmp_path / "q.csv", tmp_path / "own", "whole_page", generated=16)
    own = nrpd.Reasoner.load(tmp_path / "own")
    moved = (own.whole_page.decoder.reserved - reasoner.whole_page.decoder.reserved).abs().max()
    assert 0 < moved < 0.01
    (program,) = nrpd.predict(own.whole_page, [nrpd.Example("", ABOUT_TEXT, TABLE, prose=tuple(TEXT.splitlines()))])
    assert str(program) == "subtract(14, 11), divide(#0, 11)"


def test_the_features_are_those_that_stored_models_were_trained_on(reasoner):
    example = nrpd.Example("", ABOUT_TEXT, TABLE, description="fuel / total costs", prose=tuple(TEXT.splitlines()))
    (page,) = reasoner.whole_page.encode([example])
    token_features = [tuple(features) for features in page.features]
    option_features = [tuple(option.features) for option in page.options]
    assert digest([page.ids, token_features, page.spans, option_features]) == "0994397a7c48e900"


def test_the_benchmark_gives_both_sides_the_same_pages(monkeypatch):
    answered = []

    def rate(answer, pages):
        answer(pages[:1])
        answered.append([page.id for page in pages])
        return {"questions_per_second": 1.0, "memory_gib": 1.0}

    monkeypatch.setattr("nrpd_extras.bench.whole_page.in_fresh_process", lambda function, *given: function(*given))
    monkeypatch.setattr("nrpd_extras.bench.whole_page._rate", rate)
    study = nrpd.open_study("smoke", sample_sizes=(8, 4, 4))
    figures = measure_whole_page(study.settings, MINILM)
    ids = [record["id"] for record in read_json(study.data.finqa_file("dev"))]
    assert answered == [ids, ids]
    assert (figures["questions"], figures["hardware"]["device"]) == (2, "cpu")


HALVES = [["", "H1 2023", "H2 2023", "2023", "H1 2024"], ["Sales", 14, 9, 23, 15]]
EXPORTS = [["", "2024", "2023"], ["Revenue", 90, 70], ["of which export", 42, 31]]
EUROS = [["", "2024 SEK", "2023 SEK", "2024 EUR", "2023 EUR"], ["Timber", 52, 49, 5, 4]]
PAY = [["", "2022", "2023"], ["Mean pay", 12, 15], ["Median hours", 8, 9]]
COUNTY = [["", "People", "Homes"], ["Ash", 52, 21], ["Elm", 18, 8], ["Norvalia", 70, 29]]


@pytest.mark.parametrize(
    ("rows", "question", "op", "places"),
    [
        (HALVES, "Highest sales in any half year", "max", [(1, 1), (1, 2), (1, 3)]),
        (EXPORTS, "Change in export revenue from 2023 to 2024", "subtract", [(1, 1), (1, 2)]),
        (EUROS, "Change in timber in EUR from 2023 to 2024", "subtract", [(1, 1), (1, 2)]),
        (PAY, "Change in median pay from 2022 to 2023", "subtract", [(2, 2), (2, 1)]),
        (PAY, "Change in mean hours from 2022 to 2023", "subtract", [(2, 2), (2, 1)]),
        (COUNTY, "Total people", "sum", [(1, 1), (2, 1), (3, 1)]),
    ],
)
def test_a_sure_reading_is_doubted_where_the_table_speaks_against_it(rows, question, op, places):
    table = nrpd.Table.from_rows(rows)
    result = Calculation(op, tuple(cell(facts_of(table).fact(*place)) for place in places), NO_UNIT)
    assert NOT_ASKED_FOR in doubts(nrpd.Example("", question, table), result)
