"""TAT-QA, the rewritten descriptions, and the causes of errors."""

from dataclasses import replace

import pytest

from nrpd_extras.guided.frozen.parser import parse_description
from nrpd_extras.rewording import REWRITERS, rewritten
from nrpd_extras.sets import read_tatqa
from nrpd_utils import Program, Table
from nrpd_utils.core.diagnosis import cause
from nrpd_utils.core.errors import DataError, ProgramError
from nrpd_utils.core.files import write_json
from nrpd_utils.core.formulas import formula_of
from nrpd_utils.data.finqa import in_finqa_style
from nrpd_utils.data.tatqa import is_plain, to_program
from nrpd_utils.study.showcase import SHOWCASE

PRINTED = [["", "Year", ""], ["", "2023", "2022"], ["Rent", "$1,200", "(800)"], ["Rate", "4.5%", "2"], ["", "7", "9"]]
TABLE = in_finqa_style(Table.from_rows(PRINTED).tidied())


@pytest.mark.parametrize(
    ("derivation", "program"),
    [
        ("($1,200 - 800)/800", "subtract(1200, 800), divide(#0, 800)"),
        ("1,200 - (800)", "subtract(1200, -800)"),
        ("[(1,200 + -800)/2]", "add(1200, -800), divide(#0, const_2)"),
        ("4.5 - 2", "subtract(4.5%, 2)"),
        ("-(1200 + 7)", "add(1200, 7), multiply(#0, const_m1)"),
    ],
)
def test_a_derivation_becomes_a_program(derivation, program):
    assert str(to_program(derivation, TABLE)) == program


@pytest.mark.parametrize("derivation", ["1200 + 55", "1200", "open('x')", "1200 ## 800", "1200 ** 7"])
def test_what_is_not_arithmetic_on_cells_is_left_out(derivation):
    with pytest.raises(ProgramError):
        to_program(derivation, TABLE)


def test_a_tatqa_file(tmp_path):
    asked = {"question": "By how much?", "answer_type": "arithmetic", "answer_from": "table"}
    cases = {"a": ("1,200-(800)", 2000), "b": ("7/9", 77.78), "c": ("7/9", 5)}
    questions = [asked | {"uid": uid, "derivation": d, "answer": answer} for uid, (d, answer) in cases.items()]
    write_json(tmp_path / "t.json", [{"table": {"table": PRINTED}, "questions": questions}])
    examples, left_out = read_tatqa(tmp_path / "t.json")
    assert [(e.id, e.description) for e in examples] == [("a", "rent - rent"), ("b", "total / total")]
    assert left_out == {"the program does not give the published answer": 1}
    write_json(tmp_path / "t.json", [{"table": []}])
    with pytest.raises(DataError, match="not a TAT-QA file"):
        read_tatqa(tmp_path / "t.json")


def test_the_real_tatqa(real_data):
    examples, left_out = read_tatqa(real_data / "tatqa" / "tatqa_dataset_dev.json")
    assert (len(examples), left_out.total(), sum(map(is_plain, examples))) == (492, 5, 445)


@pytest.mark.parametrize("name", REWRITERS)
def test_only_the_description_is_rewritten(generated, name):
    changed = [rewritten(example, name, 0) for example in generated]
    assert [replace(new, description=old.description) for new, old in zip(changed, generated, strict=True)] == generated
    share = sum(new != old for new, old in zip(changed, generated, strict=True)) / len(generated)
    assert share == 1 if name == "finqa_wrong" else share > 0.7


def test_rewording_keeps_the_operations():
    example = SHOWCASE[1]
    for seed in range(30):
        sketch = parse_description(rewritten(example, "finqa_reworded", seed).description, example.table)
        assert sketch.formula == formula_of(example.gold)[0]


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("subtract(240, 192), divide(#0, 192)", ""),
        ("subtract(240, 192)", "operations"),
        ("subtract(240, 192), divide(#0, const_100)", "operations"),
        ("subtract(870, 192), divide(#0, 192)", "row"),
        ("subtract(264, 240), divide(#0, 240)", "column"),
        ("subtract(240%, 192), divide(#0, 192)", "spelling"),
        ("subtract(192, 240), divide(#0, 192)", "order"),
    ],
)
def test_the_cause_of_an_error(program, expected):
    assert cause(Program.parse(program), SHOWCASE[0], True) == expected
    assert cause(Program.parse(program), SHOWCASE[0], False) == (expected and "retrieval")
