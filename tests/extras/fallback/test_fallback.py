"""Today's rule stands in front of every model, and a model that is given a description chooses only its cells."""

import tarfile
from dataclasses import replace

import openpyxl
import pytest
import torch
from conftest import MINILM, ROOT

import nrpd_utils as nrpd
from nrpd_extras.ask.labelled_questions import read_own
from nrpd_extras.calibration import Calibration
from nrpd_extras.fallback.candidate import Candidate
from nrpd_extras.fallback.doubts import doubts
from nrpd_extras.fallback.generator import GeneratorReader
from nrpd_extras.fallback.guided import GuidedReader
from nrpd_extras.fallback.outline import outline_of
from nrpd_extras.fallback.solver import RuleFirst
from nrpd_extras.fallback.whole_page import WholePageReader
from nrpd_extras.guided.model import Guided
from nrpd_extras.rule.calculation import aggregate, cell
from nrpd_utils.core.errors import DataError, QuestionError
from nrpd_utils.model.config import GeneratorConfig
from nrpd_utils.tables.facts import facts_of

COSTS = nrpd.Table.from_rows([["", "2023", "2022"], ["Rent", 201, 125], ["Wages", 91000, 84000], ["Fuel", 12, 2]])
QUARTERS = nrpd.Table.from_rows(
    [["", "Q3 2023", "Q4 2023", "Q1 2024", "Q2 2024"], ["Revenue", 10, 20, 30, 40], ["Rent", 1, 2, "", 4]]
)
NESTS = nrpd.Table.from_rows([["", 2025, 2026], ["eggs laid", 280, 300], ["eggs hatched", 210, 255]])
READERS = {"generator": GeneratorReader, "whole_page": WholePageReader, "guided": GuidedReader}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """The networks are untrained, so whatever holds of their answers is owed to the code round them."""
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(ROOT / "tests" / "released" / "stored.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return {
        "generator": nrpd.ProgramGenerator.from_encoder(MINILM, GeneratorConfig(pointer="before"), 1, 32),
        "whole_page": nrpd.WholePage.from_encoder(MINILM, None, 1, 32),
        "guided": Guided.from_pretrained(folder / "guided"),
    }


@pytest.fixture(params=READERS)
def kind(request):
    return request.param


@pytest.fixture
def reasoner(models, kind):
    return nrpd.Reasoner(**{kind: models[kind]})


@pytest.mark.parametrize(
    ("table", "question", "description", "value"),
    [
        (QUARTERS, "Revenue for the trailing twelve months as of Q2 2024", None, 100),
        (QUARTERS, "Revenue in the first half of 2024", None, 70),
        (COSTS, "What were monthly wages in 2023?", "wages / 12", 91000 / 12),
    ],
)
def test_the_rule_answers_first(reasoner, table, question, description, value):
    answer = reasoner.ask(table, question, description)
    assert (answer.value, answer.method) == (pytest.approx(value), "rule")


@pytest.mark.parametrize(
    ("table", "question", "description"),
    [
        (QUARTERS, "Rent for the trailing twelve months as of Q2 2024", None),
        (QUARTERS, "The burden for the trailing twelve months as of Q2 2024", "rent / revenue"),
        (QUARTERS, "The burden in Q1 2024", "rent / revenue"),
        (QUARTERS, "The burden in 2024", "rent / revenue"),
        (COSTS, "The burden in 2019", "rent / wages"),
        (COSTS, "What was the burden?", "rent / wages"),
        (COSTS, "The burden in 2023", "goodwill / wages"),
    ],
)
def test_a_sure_model_does_not_undo_a_refusal_that_has_a_cause(reasoner, table, question, description, monkeypatch):
    monkeypatch.setattr("nrpd_extras.fallback.candidate.SURE", 0)
    with pytest.raises(nrpd.NrpdError):
        reasoner.ask(table, question, description)


@pytest.mark.parametrize("table", [COSTS, COSTS.transposed()])
@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("wages / 12", "Wages / 12"),
        ("(rent - rent) / rent * 100", "[ [ Rent - Rent ] / Rent ] * 100"),
        ("fuel over (wages + 0.5 * rent)", "Fuel / [ Wages + [ 0.5 * Rent ] ]"),
        ("average of rent and wages", "[ Rent + Wages ] / 2"),
    ],
)
def test_every_reading_has_the_descriptions_operations_numbers_and_rows(models, kind, table, description, expected):
    asked = nrpd.Example("", "How did it go from 2022 to 2023, with 7 sites?", table, description=description)
    found = READERS[kind](models[kind]).candidates(asked, QuestionError())
    assert {each.result.described(lambda fact: "".join(fact.labels)) for each in found} == {expected}
    assert 0 < found[0].confidence <= 1


def test_a_pinned_cell_is_the_only_choice_and_the_program_is_the_working(models, kind):
    asked = nrpd.Example("", "Monthly, in 2023?", COSTS, description="wages[2022] / 12")
    (found,) = READERS[kind](models[kind]).candidates(asked, QuestionError())
    assert str(found.result.program()) == "divide(84000, 12)"
    assert found.confidence > 0.99 or kind == "guided"  # Its beam also tries the cells that are not allowed.


def test_a_mask_that_allows_everything_changes_no_choice(models):
    example = nrpd.Example("", "Growth in rent?", COSTS, description="[ Rent - Rent ] / Rent")
    for name, decode in {"generator": "greedy", "whole_page": "search"}.items():
        model = models[name].eval()
        batch = model.batch(model.encode([example], labels=False))
        everything = torch.ones(1, 22, batch.kinds.shape[1], dtype=torch.bool)
        with torch.no_grad():
            free, held = (
                getattr(model.decoder, decode)(model.memory(batch), batch, held=m) for m in (None, everything)
            )
        assert free[0].equal(held[0])


def test_a_descriptions_names_are_not_read_in_different_periods():
    facts = facts_of(COSTS)
    asked = nrpd.Example("", "The burden in 2023", COSTS, description="rent / wages")
    outline = outline_of(asked.description, COSTS)
    right, mixed = (outline.filled([cell(facts.fact(1, 1)), cell(facts.fact(2, column))]) for column in (1, 2))
    assert list(doubts(asked, right)) == []
    assert next(doubts(asked, mixed)) == "it takes in a period that the question does not name"
    both = replace(asked, question="The burden in 2022 and 2023")
    assert list(doubts(both, mixed)) == ["it reads the description's names in different periods"]


def proposing(models, monkeypatch, taught):
    model = replace(models["guided"], taught=taught, proposal_calibration=Calibration(1.0, 1.0))
    monkeypatch.setattr(model, "propose", lambda *_: {"eggs hatched / eggs laid": 0.8})
    return nrpd.Reasoner(model)


def test_a_folder_with_no_record_of_its_words_only_offers_its_proposal(models, monkeypatch):
    with pytest.raises(QuestionError, match=r"best readings.*eggs hatched"):
        proposing(models, monkeypatch, taught=None).ask(NESTS, "What was the goodwill in 2026?")


def test_a_learnt_term_is_proposed_and_the_rule_computes_it(models, monkeypatch):
    answer = proposing(models, monkeypatch, ["hatch", "success"]).ask(NESTS, "What was the hatching success in 2026?")
    assert (answer.value, answer.method) == (0.85, "self_described")
    assert answer.confidence == pytest.approx(Calibration(1.0, 1.0)(0.8))


@pytest.mark.parametrize("question", ["What was the goodwill in 2026?", "What was the hatching success in 2019?"])
def test_no_proposal_answers_for_a_word_that_was_not_taught_or_a_missing_year(models, monkeypatch, question):
    with pytest.raises(QuestionError):
        proposing(models, monkeypatch, ["hatch", "success"]).ask(NESTS, question)


def test_the_taught_words_are_stored(models, tmp_path):
    replace(models["guided"], taught=["clutch"]).save_pretrained(tmp_path)
    model = Guided.from_pretrained(tmp_path)
    assert (model.may_know("clutches"), model.may_know("goodwill")) == (True, False)


@pytest.fixture
def hiding(tmp_path):
    """A workbook that hides the column of 2021."""
    book = openpyxl.Workbook()
    for row in [["", "2023", "2022", "2021"], ["Rent", 30, 20, 10], ["Fuel", 3, 2, 1]]:
        book.active.append(row)
    book.active.column_dimensions["D"].hidden = True
    (tmp_path / "tables").mkdir()
    book.save(tmp_path / "tables" / "costs.xlsx")
    return tmp_path / "tables" / "costs.xlsx"


class AddsUp:
    """A model that adds up the first row's first cells."""

    def __init__(self, count):
        self.count = count

    def candidates(self, asked, refusal):
        facts = facts_of(asked.table)
        cells = [cell(fact) for fact in facts.at([1], facts.columns[: self.count])]
        return [Candidate(aggregate("sum", cells), 1, "model", (), "")]


def test_a_models_answer_is_refused_if_hidden_cells_change_it(hiding):
    question, table = "Zork the blorp", nrpd.read_table(hiding)
    assert RuleFirst(AddsUp(2)).solve(question, table).program.execute() == 50
    with pytest.raises(DataError, match="--hidden include or --hidden skip"):
        RuleFirst(AddsUp(3)).solve(question, table)
    assert RuleFirst(AddsUp(3)).solve(question, nrpd.read_table(hiding, hidden="include")).program.execute() == 60


@pytest.mark.parametrize("formula", ["sum of rent", '"table_sum(Rent, none)"'])
def test_no_label_is_trained_on_that_hidden_cells_change(hiding, tmp_path, formula):
    (tmp_path / "q.csv").write_text(f"table,question,formula\ncosts,Total rent?,{formula}\n")
    with pytest.raises(DataError, match="line 2: The file hides"):
        read_own(hiding.parent, tmp_path / "q.csv", {})
    assert read_own(hiding.parent, tmp_path / "q.csv", {"hidden": "skip"})[1][0].example.answer == 50


def test_tables_that_differ_only_in_currency_are_not_taken_for_each_other(tmp_path):
    answers = []
    for mark in "$€":
        (tmp_path / "t.csv").write_text(f",2023\nRent,{mark}20\nFuel,{mark}3\n", encoding="utf-8")
        answers.append(nrpd.Reasoner().ask(nrpd.read_table(tmp_path / "t.csv"), "Rent in 2023").text)
    assert answers == ["$20", "€20"]
