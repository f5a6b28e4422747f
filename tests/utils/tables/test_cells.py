"""A file's raw grid, and the address in it of each cell of the table."""

import datetime
import math
import pickle
from pathlib import Path

import pandas as pd
import pytest
from openpyxl import Workbook

from nrpd_utils.core.errors import DataError
from nrpd_utils.core.numbers import cell_value
from nrpd_utils.core.table import Table
from nrpd_utils.tables import address_of, cells_of, facts_of, read_cells, read_table
from nrpd_utils.tables.cells import column_letters, position_in_grid
from nrpd_utils.tables.tables import laid_out

CASES = sorted((Path(__file__).parents[2] / "cases").glob("*/tables/*"))


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def texts(cells):
    return [[cell.text for cell in row] for row in cells]


def addresses(table):
    return [[address_of(table, (r, c)) for c in range(len(row))] for r, row in enumerate(table.rows)]


def test_columns_are_lettered_as_in_a_spreadsheet():
    assert list(map(column_letters, (0, 25, 26, 701, 702))) == ["A", "Z", "AA", "ZZ", "AAA"]


def test_a_blank_line_is_a_row_and_a_quoted_line_break_or_a_declared_delimiter_is_none(saved):
    table = read_table(saved('sep=;\nCosts\n\n;;2023;2022\n;"office\nrent";1.201,5;(125)\n'))
    assert addresses(table) == [[None, "C3", "D3"], ["B4", "C4", "D4"]]
    assert [cell.value for cell in cells_of(table).row(3)] == [None, None, 1201.5, -125]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("name,year,sales\na,2022,1\na,2023,2\nb,2023,4\nb,2022,3\n", [["A2", "C2", "C3"], ["A4", "C5", "C4"]]),
        ("cost,item\n7.5,pen\n2.5,ink\n", [["B2", "A2"], ["B3", "A3"]]),
        ("area,item,cost\nN,pen,7\n,ink,2\n", [["B2", "C2"], ["B3", "C3"]]),
        (",2023,,,2022,\nrent,$,(37,),12,\nfood,$,5,,6,\n", [["A2", "C2", "E2"], ["A3", "C3", "E3"]]),
        ("date,sales\n45000,1\n45001,2\n", [["A2", "B2"], ["A3", "B3"]]),
    ],
    ids=["pivoted", "names moved first", "names joined", "split cells", "day numbers"],
)
def test_addresses_survive_each_rearrangement(saved, text, expected):
    assert addresses(laid_out(read_table(saved(text))))[1:] == expected


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.name)
def test_every_figure_of_a_table_is_at_its_address(path):
    try:
        table = read_table(path)
    except DataError:
        pytest.skip("The table is refused.")
    cells = cells_of(table)
    for fact in facts_of(table):
        cell = cells[position_in_grid(table, fact.place)]
        assert cell.is_figure, cell
        if cell.value != pytest.approx(fact.value):  # A number format or a `%` beside it scales it.
            assert math.log10(cell.value / fact.value) == pytest.approx(round(math.log10(cell.value / fact.value)))


def test_rows_have_the_addresses_that_they_were_given_in():
    given = Table.from_rows([["", "Costs"], [], ["", "", 2023], ["", "rent", "$ 201"]])
    assert address_of(given, (3, 2)) == "C4"
    for table in (laid_out(given), given.tidied(), pickle.loads(pickle.dumps(laid_out(given)))):
        assert addresses(table)[1] == ["B4", "C4"]
        assert cells_of(table)[3, 2].value == cell_value(table.rows[1][1]) == 201


@pytest.mark.parametrize(
    "text", ["a,1.5\nb,2.5\n", ",2022,2023\na,1,2.5\n\n,2020,2021\nb,3,4\n", "name,cost\na,2.5,7,8\nb,1\n", "2.5\n"]
)
def test_a_layout_that_is_refused_still_has_cells(saved, text):
    with pytest.raises(DataError):
        read_table(saved(text))
    assert 2.5 in [cell.value for row in read_cells(saved(text)) for cell in row]


def test_a_workbook_keeps_its_own_rows_and_columns(tmp_path):
    book = Workbook()
    sheet = book.active
    rows = {3: [None, "Sales", None], 4: [None, 2022, 2023], 5: ["old", 1, 2], 6: ["new", 0.25, 1200]}
    for number, row in rows.items():
        for column, value in enumerate(row, 2):
            sheet.cell(number, column, value)
    sheet.merge_cells("C3:D3")
    sheet["C6"].number_format = "0%"
    sheet["D6"].number_format = '"$"#,##0'
    sheet["B1"] = datetime.datetime(2024, 3, 15, 12)
    sheet["B1"].number_format = "mmm yy"
    sheet.row_dimensions[5].hidden = True
    book.save(tmp_path / "book.xlsx")

    cells = read_cells(tmp_path / "book.xlsx")
    assert texts(cells)[2] == ["", "", "Sales", ""]
    assert [(cell.value, cell.mark) for cell in cells.row(5)[2:]] == [(0.25, "%"), (1200, "$")]
    assert (cells[0, 1].kind, cells[0, 1].value) == ("date", 45366.5)
    assert [cells.is_hidden((row, 2)) for row in (4, 5)] == [True, False]
    assert addresses(read_table(tmp_path / "book.xlsx", hidden="skip"))[1:] == [["B6", "C6", "D6"]]


def test_a_page_has_a_row_for_each_paragraph_and_a_spanning_cell_once(saved):
    rows = "<tr><td><td colspan=2>Sales<tr><td><td>2022<td>2023<tr hidden><td>a<td>1<td>2<tr><td>b<td>3<td>4"
    cells = read_cells(saved(f"<p>Title</p><table>{rows}</table>", "page.html"))
    assert texts(cells)[:3] == [["Title", "", ""], ["", "Sales", ""], ["", "2022", "2023"]]
    assert cells.source.hidden_rows == {3}
    markdown = read_table(saved("| item | cost |\n|---|---|\n| pen | 7 |\n", "page.md"))
    assert addresses(markdown) == [["A1", "B1"], ["A2", "B2"]]


def test_a_data_frame_has_its_index_as_a_column_unless_that_numbers_the_rows():
    frame = pd.DataFrame({"item": ["pen"], "cost": [7]})
    assert texts(read_cells(frame)) == texts(read_cells(frame.set_index("item"))) == [["item", "cost"], ["pen", "7"]]


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("(1,200)", "amount", -1200),
        ("12.5%", "amount", 0.125),
        ("$1.2B", "amount", 1.2e9),
        ("2009", "amount", 2009),
        ("Jan 5, 2024", "date", 45296),
        ("31/01/2024 18:00", "date", 45322.75),
        ("01/02/2024", "unclear date", None),
        ("about 1,200", "unclear", None),
        ("<0.01", "unclear", None),
        ("#REF!", "unclear", None),
        ("n/a", "text", None),
        ("£000", "text", None),
        ("Q1 2023", "text", None),
    ],
)
def test_what_a_cell_holds(saved, text, kind, value):
    cell = read_cells(saved(f'item,cost\npen,7\nink,"{text}"\n'))[2, 1]
    assert (cell.kind, cell.value) == (kind, value)


@pytest.mark.parametrize(
    ("text", "figures"),
    [
        ("item,2022,2023\nwages,2009,2010\nStore 12,1,2\n", ["2009", "2010", "1", "2"]),
        ("item,plan,actual\nwages,2009,2010\n", ["2009", "2010"]),
        (",Sales,,Costs,\n$m,2022,2023,2022,2023\na,1,2,3,4\n", ["1", "2", "3", "4"]),
        ("shop,year,sales\na,2022,2009\nb,2023,5\n", ["2009", "5"]),
        (",2022,2023\na,1,2\n\n,2020,2021\nb,3,4\n,2009,2010\n", ["1", "2", "3", "4", "2009", "2010"]),
    ],
)
def test_a_year_is_a_figure_unless_it_labels_other_cells(saved, text, figures):
    assert [cell.text for row in read_cells(saved(text)) for cell in row if cell.is_figure] == figures


def test_an_unclear_decimal_mark_and_an_empty_file_are_refused(saved):
    with pytest.raises(DataError, match="--decimal"):
        read_cells(saved("a;1.200\nb;3\n"))
    assert read_cells(saved("a;1.200\nb;3\n"), decimal=",")[0, 1].value == 1200
    with pytest.raises(DataError, match="nothing in"):
        read_cells(saved("\n\n"))


def test_amounts_in_the_first_column_show_the_decimal_mark(saved):
    assert [row[0].value for row in read_cells(saved("1.200;pen\n2,5;ink\n"))] == [1200, 2.5]
