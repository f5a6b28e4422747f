import random
from collections import Counter
from dataclasses import replace

import pandas as pd
import pytest
from helpers.resolver import resolve
from hypothesis import given, settings
from hypothesis import strategies as st

from nrpd_utils.core.errors import DataError
from nrpd_utils.core.formulas import cell_rows, parse_formula, to_program
from nrpd_utils.core.numbers import numbers_in
from nrpd_utils.core.program import CONSTANTS, OPERATIONS
from nrpd_utils.core.score import judge
from nrpd_utils.core.table import Table
from nrpd_utils.data.sec.ingest import fact_files, ingest
from nrpd_utils.data.sec.line_items import BY_NAME
from nrpd_utils.paper.anonymization import at_random, rename
from nrpd_utils.paper.context import within_reach
from nrpd_utils.paper.descriptions import infix
from nrpd_utils.paper.generation import generate as generation
from nrpd_utils.paper.generation.generate import generate, split_by_company
from nrpd_utils.paper.generation.glossary import GLOSSARY
from nrpd_utils.paper.generation.jargon import jargon_set, unseen_terms
from nrpd_utils.paper.generation.layouts import Sheet
from nrpd_utils.paper.generation.shapes import SHAPES, random_formula
from nrpd_utils.paper.lexicons import LEXICONS


def check(examples, dates=True):
    for example in examples:
        assert judge(example.program, example).execution_correct
        assert 1 <= len(example.program.steps) <= 5
        assert resolve(example.question, example.description, example.table.rows) == {str(example.program)}, example
        assert within_reach(example, "full")
        assert within_reach(example, "compact")
        assert list(example.rows) == sorted(example.rows)
        blind = rename(example, at_random(LEXICONS["biology"], example.id), dates=dates)
        assert resolve(blind.question, blind.description, blind.table.rows) == {str(blind.program)}, (example, blind)


@pytest.mark.parametrize("kind", ["numreason", "descjargon", "uniform"])
@settings(max_examples=10)
@given(seed=st.integers(0, 10**6))
def test_every_program_runs_to_its_answer_and_is_determined_by_its_text(statements, kind, seed):
    check(generate(statements, kind, 150, seed))


def test_the_same_holds_on_real_filings(real_data, tmp_path):
    folder = tmp_path / "sec" / "companyfacts"
    folder.mkdir(parents=True)
    for path in fact_files(real_data)[::40]:
        (folder / path.name).symlink_to(path)
    statements, _ = ingest(tmp_path)
    check(generate(statements, "descjargon", 1500, 0) + generate(statements, "numreason", 1500, 0))
    check(jargon_set(statements, list(GLOSSARY), 200, 0), dates=False)


def test_the_data_covers_the_language_and_is_untidy(statements):
    examples = generate(statements, "descjargon", 3000, 0)
    steps = [step for example in examples for step in example.program.steps]
    assert {step.op for step in steps} == set(OPERATIONS)
    assert {x for step in steps for x in step} >= set(CONSTANTS)
    assert any(step.a[0] == step.b[0] == "#" for step in steps)
    assert {len(e.table.columns) for e in examples} >= {1, 2, 3, 4, 5, 6}
    text = " ".join(cell for e in examples for row in e.table.rows for cell in row)
    assert all(mark in text for mark in ("$ -", " % )", "( a )", "total", "december 31", "in millions"))
    assert any(e.table.rows[1][0].isdigit() for e in examples)


def test_a_descjargon_question_does_not_tell_the_operation(statements):
    """The best guess from each word of the made-up term does no better than the commonest operation."""
    examples = generate(statements, "descjargon", 4000, 0)
    commonest = Counter(e.program.steps[0].op for e in examples).most_common(1)[0][1] / len(examples)
    for word in ("margin", "percentage", "spread", "portion"):
        ops = Counter(e.program.steps[0].op for e in examples if word in e.question.split())
        assert ops.most_common(1)[0][1] / ops.total() < commonest + 0.1


def test_a_seed_fixes_the_data_and_a_smaller_set_starts_a_larger_one(statements):
    assert generate(statements, "numreason", 20, 1) == generate(statements, "numreason", 30, 1)[:20]
    assert generate(statements, "numreason", 20, 1) != generate(statements, "numreason", 20, 2)


def test_leak_no_company_is_in_two_splits(statements):
    splits = split_by_company(statements, 0)
    companies = [{e.source for e in generate(tables, "descjargon", 200, 0, split)} for split, tables in splits.items()]
    assert sum(map(len, companies)) == len(set.union(*companies)) == statements.company.nunique()
    with pytest.raises(DataError, match="only 1 companies"):
        split_by_company(splits["test"], 0)


@given(st.integers())
def test_a_description_reads_back_as_its_formula(seed):
    formula = random_formula(random.Random(seed), uniform=True)
    numbers = {"a": "11", "b": "12", "c": "13", "d": "14"}
    program = to_program(formula, lambda row, _: numbers[row], str)
    assert parse_formula(infix(program, {number: row for row, number in numbers.items()})) == formula


def test_the_glossary_is_written_in_our_line_items():
    assert len(GLOSSARY) >= 60
    assert {row for text in GLOSSARY.values() for row in cell_rows(parse_formula(text))} <= BY_NAME.keys()


def test_the_jargon_set_asks_only_for_unseen_terms(statements):
    terms = unseen_terms(["what was the Debt to Equity ratio?", "compare the gross margins"])
    assert GLOSSARY.keys() - set(terms) == {"debt-to-equity ratio", "equity ratio", "gross margin"}
    examples = jargon_set(statements, terms, 150, 0)
    check(examples, dates=False)
    assert len({e.description for e in examples}) >= 60
    assert not any("gross margin" in e.question for e in examples)


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.wordings[0])
def test_the_resolver_recovers_every_shape(statements, monkeypatch, shape):
    monkeypatch.setattr(generation, "SHAPES", (shape,) * len(SHAPES))
    monkeypatch.setattr(generation, "RANDOM_SHARE", 0)
    check(generate(statements, "descjargon", 25, 0) + generate(statements, "numreason", 15, 0))


@pytest.mark.parametrize(
    ("description", "program"),
    [
        ("a / [ a + a ]", "add(30, 20), divide(30, #0)"),
        ("a * [ a - a ]", "subtract(30, 20), multiply(30, #0)"),
        ("[ a - a ] / a", "subtract(30, 20), divide(#0, 20)"),
        ("[ a / b ] - [ a / b ]", "divide(30, 7), divide(20, 4), subtract(#0, #1)"),
        ("[ b - b ] / b", "subtract(-7, -4), divide(#0, -4)"),
        ("a + b", "add(30, -7)"),
        ("c - c", "subtract(5.5%, 2.5%)"),
        ("[ c - c ] / c", "subtract(5.5, 2.5), divide(#0, 2.5)"),
        ("a * c", "multiply(30, 5.5%)"),
        ("[ a - a ] / [ a - a ]", None),
    ],
)
def test_the_convention_for_columns_signs_and_percentages(description, program):
    rows = [["", "2023", "2022"], ["a", "30", "20"], ["b", "-7 ( 7 )", "-4 ( 4 )"]]
    table = Table.from_rows([*rows, ["c", "5.5% ( 5.5 % )", "2.5% ( 2.5 % )"]])
    sheet, formula = Sheet(table, "periods", {}, finqa_spelling=True), parse_formula(description)
    rows = {row: "abc".index(row) + 1 for row in cell_rows(formula)}
    example = generation.make_example("", sheet, formula, rows, [1, 2], "?", "", random.Random(0))
    assert (example and str(example.program)) == program


def test_no_generated_step_takes_one_cell_twice(generated):
    assert not [e for e in generated for _, a, b in e.program.steps if a == b and a in e.program.literals]


def test_prose_gives_other_facts_of_the_filing_and_no_operand(statements):
    filing = statements[(statements.frequency == "annual") & (statements.statement == "balance")].iloc[[0]]
    facts = dict(zip(filing["items"].iloc[0], filing["values"].iloc[0], strict=True))
    examples = generate(filing, "descjargon", 300, 0)
    assert sum(bool(e.prose) for e in examples) > 200
    assert {e.prose_after for e in examples} == {0, 1, 2}
    for example, sentence in ((e, sentence) for e in examples for sentence in e.prose):
        item = max((item for item in facts if item in sentence), key=len)
        assert item not in [row[0] for row in example.table.rows]
        assert {f"{facts[item][0] / scale:.1f}" for scale in (1e6, 1e9)} & set(numbers_in(sentence))
        assert not set(numbers_in(sentence)) & set(example.program.literals)


def test_the_jargon_control_differs_in_the_term_alone(statements):
    jargon, control = (
        jargon_set(statements, ["current ratio", "quick ratio"], 20, 0, plain) for plain in (False, True)
    )
    assert [replace(e, question="") for e in jargon] == [replace(e, question="") for e in control]
    for example in control:
        assert not any(term in example.question for term in ("current ratio", "quick ratio"))
        assert all(example.table.name(row) in example.question for row in example.operand_rows)


def test_leak_a_company_with_two_ciks_is_in_one_split():
    tables = pd.DataFrame({"cik": range(1, 61), "ticker": [f"T{k % 20}" for k in range(40)] + [""] * 20})
    splits = [set(part.ticker) - {""} for part in split_by_company(tables, 0).values()]
    assert sum(map(len, splits)) == 20


OWN_TABLES = {
    "years across": [["", "FY 2021", "FY 2022", "% change"], ["Beds", 40, 44, "10%"], ["Nurses", 71, 93, "31%"]],
    "years down": [["Year", "Beds", "Nurses"], [2021, 40, 71], [2022, 44, 93]],
    "no periods": [["", "North", "South"], ["Staff", "", ""], ["Beds", 40, 44], ["Nurses", 71, 93]],
}


@pytest.mark.parametrize("layout", OWN_TABLES)
def test_questions_over_any_table_follow_the_convention_and_use_its_amounts(layout):
    examples = generate([Table.from_rows(OWN_TABLES[layout])], "descjargon", 100, 0)
    check(examples)
    assert {literal for example in examples for literal in example.gold.literals} == {"40", "44", "71", "93"}
    assert {example.table.name(row) for example in examples for row in example.operand_rows} == {"beds", "nurses"}


def test_tables_with_no_numbers_are_refused():
    with pytest.raises(DataError, match="None of the 1 train tables has numbers"):
        generate([Table.from_rows([["ward", "head"], ["north", "unfilled"]])], "descjargon", 1, 0)
