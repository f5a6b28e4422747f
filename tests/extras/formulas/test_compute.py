"""What a formula's result says, and what is refused although a spreadsheet would give a number."""

import re

import pytest
from openpyxl import Workbook

from nrpd_extras.formulas import compute
from nrpd_utils.core.errors import DescriptionError, QuestionError
from nrpd_utils.core.table import Table
from nrpd_utils.tables import cells_of, read_cells
from nrpd_utils.tables.tables import laid_out

STATEMENT = laid_out(
    Table.from_rows(
        [
            ["$ millions", 2022, 2023],
            ["Rent", "$ 125", "$ 201"],
            ["Wages", "(342)", "(288)"],
            ["Fees", "-", "1,077"],
            ["Total", -217, 990],
            ["Margin", "29%", "31.5%"],
        ]
    )
)
LEDGER = cells_of(
    Table.from_rows(
        [
            ["Date", "Payee", "Amount", "Due", "Month"],
            ["2024-01-05", "Ashby", "7,654.25", "01/02/2024", "Jan 2024"],
            ["2024-02-05", "Marlow", "about 8,765", "03/04/2024", "Feb 2024"],
            ["2024-03-05", "Ashby", "n/a", "05/06/2024", "Mar 2024"],
            ["2024-03-09", "Ashby", "9,876", "", "Mar 2024"],
        ]
    )
)


def result(formula):
    return compute(formula, cells_of(STATEMENT), STATEMENT)


def test_a_result_has_its_cells_its_program_and_its_working():
    found = result("=(C2-B2)/B2")
    assert found.value == found.program.execute(STATEMENT) == 0.608
    assert str(found.program) == "subtract(201, 125), divide(#0, 125)"
    assert found.addresses == ("C2", "B2")
    assert found.cells[0][1:] == ("Rent", "2023", 201)
    assert found.working == "(Rent 2023 - Rent 2022) / Rent 2022 = (201 - 125) / 125"


@pytest.mark.parametrize(
    ("formula", "text"),
    [
        ("=C2-B2", "$76 million"),
        ("=(C2-B2)/B2", "60.8%"),
        ("=(C2/B2-1)*100", "60.8%"),
        ("=C6-B6", "2.5 percentage points"),
        ("=C2/B2", "1.61"),
        ("=C2*1000", "201,000"),
        ("=COUNT(B2:C3)", "4"),
        ("=C2>B2", "yes"),
        ("=INDEX(B1:C1,MATCH(MAX(B2:C2),B2:C2,0))", "2023"),
        ('=XLOOKUP("wages",A2:A6,C2:C6)', "-$288 million"),
        ("=INDEX(A2:A4,MATCH(MAX(C2:C4),C2:C4,0))", "Fees"),
    ],
)
def test_a_unit_is_shown_only_where_it_is_certain(formula, text):
    assert result(formula).text == text


def test_a_dash_is_nil_and_a_total_in_a_range_is_noted():
    assert (result("=C4-B4").value, result("=C4-B4").notes) == (1077, ("The dash in B4 was taken as 0.",))
    assert "C5 is labelled as a total" in result("=SUM(C2:C5)").notes[0]
    assert result("=SUM(C2:C4)").notes == ()


def test_only_the_rows_that_meet_a_condition_are_read():
    found = compute('=SUMIFS(C:C,B:B,"Ashby")', LEDGER)
    assert (found.value, found.addresses) == (17530.25, ("C2", "C5"))
    assert found.notes == ("Cells with no number were left out: C4.",)
    assert result('=SUMPRODUCT((A2:A3="Rent")*C2:C3)').working == "Rent 2023 = 201"
    assert compute("=COUNTA(UNIQUE(B2:B5))", LEDGER).value == 2


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("=SUM(C2:C5)", "C3 seems to hold a figure"),
        ("=COUNT(C:C)", "C3 seems to hold a figure"),
        ('=COUNTIF(C2:C5,">1")', "C3 seems to hold a figure"),
        ('=SUMIF(B2:B5,"Marlow",C2:C5)', "C3 seems to hold a figure"),
        ("=SUMPRODUCT(C2:C5,A2:A5)", "C3 seems to hold a figure"),
        ("=SUMPRODUCT(--ISNUMBER(C2:C5))", "C3 seems to hold a figure"),
        ("=SUMPRODUCT(--(C4:C5>1))", "C4 is text"),
        ('=COUNTIF(D2:D5,">"&DATE(2024,2,1))', "--dates"),
        ('=COUNTIF(E2:E5,">"&DATE(2024,2,1))', "E2 is text and no full date"),
        ("=COUNTIF(A2:A5,2024)", "dates and not years"),
        ('=COUNTIF(B2:B5,">5")', "holds neither"),
        ('=SUMIF(B2:B5,"Ashbey",C2:C5)', "No cell of B2:B5"),
        ('=SUMIF(B2:B5,"Ashby",E2:E5)', "no number in E2:E5"),
        ('=SUMIF(A2:A5,"2024-03-05",C2:C5)', "no number in C2:C5"),
        ("=SUM(B2:B5)", "no number in B2:B5"),
        ("=SUM(A2:C2)", "A2 is a year or a date"),
        ("=C2-C9", "C9 is empty"),
        ('=MATCH("Marlow",B2:B5)', "exact match"),
        ("=C2/(C5-C5)", "divides by zero"),
        ("=C2:C5", "One value is needed"),
        ('=SUMPRODUCT(B2:B5="Ashby",C2:C5)', "--"),
        ("=1+2", "reads no cell"),
        ("=", "Cannot read"),
        ("=SUM(C2", "Cannot read"),
        ("=C2)", "bracket"),
        ("=C2*1,5", "Cannot read"),
        ("=ROUND(1,5;C2)", "both"),
        ("=Sheet2!C2", "names a sheet"),
        ("=rent-C2", "not a cell"),
        ('=INDIRECT("C2")', "no function INDIRECT"),
        ("=ABS(C2,C5)", "takes 1"),
        ("=SUM(A1:ZZ60000)", "limit"),
        ("=C2" + "+C2" * 3000, "limit"),
        ("=C2" + "+C2" * 200, "deep"),
        ("=" + "(" * 200 + "C2" + ")" * 200, "deep"),
    ],
    ids=lambda text: text[:40],
)
def test_a_refusal_names_its_cause_and_no_figure(formula, cause):
    with pytest.raises((DescriptionError, QuestionError), match=cause) as refusal:
        compute(formula, LEDGER)
    assert not re.search("654|765|876", str(refusal.value))


def test_a_first_row_that_may_be_no_header_is_noted():
    cells = cells_of(Table.from_rows([["pen", "about 5"], ["ink", 2]]))
    assert compute("=SUM(B1:B2)", cells).notes == ("Cells with no number were left out: B1.",)


def test_the_deepest_formula_is_computed():
    assert result("=" + "SUM(1*" * 50 + "C2" + ")" * 50).value == 201


def test_a_header_that_is_a_year_is_not_added():
    with pytest.raises(QuestionError, match="C1 is a year"):
        result("=SUM(C:C)")


def test_hidden_rows_count_only_as_the_user_says(tmp_path):
    book = Workbook()
    for row in [["item", "cost"], ["pen", 1], ["ink", 2], ["pad", 4]]:
        book.active.append(row)
    book.active.row_dimensions[3].hidden = True
    book.save(tmp_path / "book.xlsx")

    def value(formula, hidden=None):
        return compute(formula, read_cells(tmp_path / "book.xlsx", hidden=hidden)).value

    assert [value("=SUM(B:B)", "include"), value("=SUM(B:B)", "skip"), value("=MAX(B:B)")] == [7, 5, 4]
    assert value('=COUNTIF(A2:A4,"<>pen")', "skip") == value("=SUMPRODUCT(--(B2:B4<3))", "skip") == 1
    for formula, hidden in (("=SUM(B:B)", None), ("=B3", None), ("=B3+B2", "skip")):
        with pytest.raises(QuestionError, match="--hidden"):
            value(formula, hidden)


def test_a_long_sum_stands_in_its_program_as_one_number():
    cells = cells_of(Table.from_rows([["item", "cost"], *(["pen", 2] for _ in range(3000))]))
    found = compute("=SUM(B:B)/B2", cells)
    assert (str(found.program), len(found.cells)) == ("divide(6000, 2)", 3000)
    assert found.in_figures == "(2 + 2 + ... + 2) / 2"
