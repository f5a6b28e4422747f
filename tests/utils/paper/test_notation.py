"""Descriptions as people type them reach a generator in the paper's notation."""

import pytest

import nrpd_utils as nrpd
from nrpd_utils.core.program import Program
from nrpd_utils.core.table import Table
from nrpd_utils.paper.descriptions import describe
from nrpd_utils.paper.notation import in_paper_notation

TABLE = Table.from_rows(
    [
        ["", "2023", "2022"],
        ["rent", "11", "12"],
        ["wages", "21", "22"],
        ["net income ( loss )", "31", "32"],
        ["long-term debt", "41", "42"],
        ["less : tax / duty", "51", "52"],
        ["rent - wages", "61", "62"],
        ["sum of parts", "71", "72"],
        ["", "81", "82"],
        ["2019", "91", "92"],
    ]
)
FIRST_CELLS = [row[1] for row in TABLE.rows[1:]]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("(rent - rent) / rent", "[ rent - rent ] / rent"),
        ("(rent-rent)/rent*100", "[ [ rent - rent ] / rent ] * 100"),
        ("rent + wages * 2", "rent + [ wages * 2 ]"),
        ("wages - rent - rent", "[ wages - rent ] - rent"),
        ("rent ** 2 ^ 3", "rent ^ [ 2 ^ 3 ]"),
        ("=((Wages minus RENT)) divided by 1,000", "[ wages - rent ] / 1000"),
        ("wages x -1", "wages * -1"),
        ("wages is greater than rent plus rent", "wages > [ rent + rent ]"),
        ("rent / sum(rent)", "rent / sum of rent"),
        ("the mean of wages less highest rent", "average of wages - max of rent"),
        ("avg(rent, wages)", "[ rent + wages ] / 2"),
        ("(Net income (loss) - Long-term debt) / rent", "[ net income ( loss ) - long-term debt ] / rent"),
        ("Less: tax/duty over wages", "less : tax / duty / wages"),
        ("(Short-term loans + Due in less than a year) / 2", "[ short-term loans + due in less than a year ] / 2"),
    ],
)
def test_a_description_is_rewritten(typed, expected):
    assert in_paper_notation(typed, TABLE) == expected
    assert in_paper_notation(expected, TABLE) == expected


@pytest.mark.parametrize(
    "typed", ["", "(rent - wages", "rent +", "rent) / (wages", "max(rent, wages)", "(in-out)/in", "(" * 999 + "rent"]
)
def test_what_cannot_be_parsed_is_left_alone(typed):
    assert in_paper_notation(typed, TABLE) == typed


@pytest.mark.parametrize("first", FIRST_CELLS)
def test_the_papers_own_descriptions_are_left_alone(first):
    for second in FIRST_CELLS:
        for program in (
            f"subtract({first}, {second})",
            f"subtract({first}, {second}), divide(#0, {second}), multiply(#1, const_m1)",
            f"table_sum(net income ( loss ), none), add({first}, 7.5%), divide(#0, #1), greater({second}, #2)",
        ):
            description = describe(Program.parse(program), TABLE)
            assert in_paper_notation(description, TABLE) == description


@pytest.mark.parametrize("name", ["predict", "evaluate"])
def test_the_public_functions_rewrite_before_the_model_reads(name, monkeypatch):
    read = []
    monkeypatch.setattr(f"nrpd_utils.model.prediction.{name}", lambda model, examples, *_: read.extend(examples))
    getattr(nrpd, name)(None, [nrpd.Example("a", "Growth?", TABLE, description="(Rent - Rent) / Rent")])
    assert [example.description for example in read] == ["[ rent - rent ] / rent"]
