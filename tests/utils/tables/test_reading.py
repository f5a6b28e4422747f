"""read_table: each way of saving a table gives the clean table's numbers, or a message that names the cause."""

import datetime
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nrpd_utils as nrpd
from nrpd_utils.core.errors import DataError
from nrpd_utils.core.layout import lay_out
from nrpd_utils.tables import limits, workbook
from nrpd_utils.tables.grid import quick_lay_out

CLEAN = pd.DataFrame({"2023": [1201.5, -1234.0], "2022": [125.0, 0.12]}, index=["Rent", "Café"])
PLAIN = "Item,2023,2022\nRent,1201.5,125\nCafé,-1234,12%\n"


@pytest.fixture
def read(tmp_path):
    def call(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return nrpd.read_table(tmp_path / name, **options)

    return call


def book(path, formats=None, **sheets):
    made = openpyxl.Workbook()
    made.remove(made.active)
    for name, rows in sheets.items():
        sheet = made.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell, number_format in (formats or {}).items():
            sheet[cell].number_format = number_format
    made.save(path)
    return path


def assert_clean(table):
    pd.testing.assert_frame_equal(table.to_frame(), CLEAN, check_names=False)


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        *(PLAIN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", ", "),
        "sep=|\n" + PLAIN.replace(",", "|"),
        "Item;2023;2022\nRent;1.201,5;125\nCafé;-1.234;12 %\n",
        "Item;2023;2022\nRent;1\u202f201,50 €;125 €\nCafé;\u22121 234;0,12\n",
        "Item;2023;2022\nRent;CHF 1'201.5;125\nCafé;1'234-;.12\n",
        'Item,2023,2022\nRent,"$1,201.50",$ 125*\nCafé,"($1,234)",12.0%\n',
        "Item,2023,2022\nRent,£1201.5,£125 (a)\nCafé,-£1234,12%\n".encode("cp1252"),
        f"Costs, as booked\nin dollars\n\n{PLAIN}\nSource: our books\n",
        "Costs,,\n,,\n" + PLAIN.replace("125\n", "125\n,,\n") + "* unaudited,,\n",
        "Exported:,2024-01-05\n\n" + PLAIN,
        ",Year ended December 31,\n" + PLAIN.replace("2022\n", "2022\n,(in millions),\n"),
        "".join(f",{line},\n" for line in PLAIN.splitlines()),
        PLAIN.replace("125\n", "125\nItem,2023,2022\n"),
        ",Item,2023,2022\n0,Rent,1201.5,125\n1,Café,-1234,12%\n",
        "Item,Year,Cost\nRent,2023,1201.5\nRent,2022,125\nCafé,2023,-1234\nCafé,2022,12%\n",
        "2023,2022,Item\n1201.5,125,Rent\n-1234,12%,Café\n",
    ],
)
def test_a_saved_table_reads_as_the_clean_one(read, content):
    assert_clean(read(content))


def test_a_cyrillic_code_page(read):
    text = "Статья;2023;2022\nАренда помещения;10,5;9\nЗаработная плата;7;8\n"  # noqa: RUF001
    assert list(read(text.encode("cp1251")).to_frame().index) == ["Аренда помещения", "Заработная плата"]


def test_titles_and_footnotes_are_kept_as_notes(read):
    assert read(f"Costs\n{PLAIN}\nSource: our books\n").notes == ("Costs", "Source: our books")


def test_dashes_and_words_are_no_numbers(read):
    frame = read("x,a,b,c,d,e\nRent,-,n/a,,1.2m,3\n").to_frame()
    assert frame.loc["Rent"].isna().tolist() == [True, True, True, False, False]
    assert frame.loc["Rent", "d"] == "1.2m"


def test_amounts_that_look_like_years_are_data(read):
    assert read("x,2023,2022\nRent,2000,2010\nWages,5,6\n").to_frame().loc["Rent"].tolist() == [2000, 2010]


def test_headers_of_several_rows_sections_and_unnamed_totals():
    rows = [
        ["", "", "Domestic", "", "", "Abroad", ""],
        ["", *[2023, 2022, 2021] * 2],
        ["Current:"],
        ["Other", *["(1)"] * 6],
        ["Deferred:"],
        ["Other", *[2] * 6],
        ["Tax", *[3] * 6],
        ["", *[5] * 6],
    ]
    table = nrpd.Table.from_rows(rows).tidied()
    assert table.columns == tuple(f"{part} {year}" for part in ("Domestic", "Abroad") for year in (2023, 2022, 2021))
    assert table.to_frame()["Abroad 2021"].dropna().to_dict() == {
        "Current: Other": -1,
        "Deferred: Other": 2,
        "Tax": 3,
        "total Deferred": 5,
    }


def test_a_group_written_once_joins_its_rows(read):
    table = read("Region,Item,2023\nNorth,Rent,1\n,Wages,2\nSouth,Rent,3\n")
    assert table.to_frame()["2023"].to_dict() == {"North: Rent": 1, "North: Wages": 2, "South: Rent": 3}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("x;2023;2022\nRent;1.234;950\n", r"'1.234' on line 2 .* thousands or a decimal"),
        ("x\t2023\t2022\nRent\t1.234\t950\n", "thousands or a decimal"),
        ("x;2023;2022\nRent;1.5;950\nWages;1,5;3\n", r"line 2 .* decimal point and '1,5' on line 3"),
        ("x,2023,2022\nRent,5,6\nWages,1,234,900\n", "Line 3 .* 4 fields and the header has 3"),
        ("x,2023\nRent,1,234\nWages,2,345\n", "Line 2 .* 3 fields"),
        ("x,y,2023,2022\nRent,1,2\nWages,3,4\n", "header .* has 4 fields and its rows have 3"),
        ('x,2023\nRent,5\n"Wages,6\nTax,7\n', "from line 3 on"),
        ("x,2023,2022\nRent,5,6\n\nx,2021,2020\nRent,7,8\n", "Another table seems to start on line 4"),
        ("x,2023\nRent,5\n\nx,2022\nWages,7\n", "Another table seems to start on line 4"),
        ("Rent,120,130\nWages,5,6\n", "first row .* holds amounts"),
        ("x,2023\n", "no table"),
        ("", "no table"),
        (b"\xd0\xcf\x11\xe0" + bytes(50), "old or password-protected"),
        (b"PK\x03\x04 and no more", "not a whole xlsx"),
        ("x,2023\n" + "a" * 3000 + ",1\n", "2,000 characters"),
    ],
)
def test_what_is_unclear_is_named(read, content, cause):
    with pytest.raises(DataError, match=cause):
        read(content)


def test_an_option_settles_what_was_unclear(read):
    text = "x;01/02/2024;01/03/2024\nRent;1.234;950\n"
    assert read(text, decimal=",", dates="dmy").rows == (("x", "2024-02-01", "2024-03-01"), ("Rent", "1234", "950"))
    assert read(text, decimal=".", dates="mdy").rows == (("x", "2024-01-02", "2024-01-03"), ("Rent", "1.234", "950"))


def test_a_workbook_keeps_its_stored_numbers(tmp_path):
    rows = [["Costs"], [], [None, "Item", 2023, 2022.0], [None, "Rent", 1201.5, "125"], [None, "Café", -1234, 0.12]]
    assert_clean(nrpd.read_table(book(tmp_path / "a.xlsx", {"D5": "0%"}, Costs=rows, Empty=[])))
    dated = [["", datetime.date(2023, 3, 1), datetime.date(2023, 4, 1)], ["Rent", 1.234, 950]]
    table = nrpd.read_table(book(tmp_path / "b.xlsx", {"B1": "mmm-yy"}, Costs=dated))
    assert table.rows == (("", "2023-03", "2023-04-01"), ("Rent", "1.234", "950"))


def test_one_of_several_sheets_must_be_chosen(tmp_path):
    path = book(tmp_path / "a.xlsx", A=[["", 2023], ["x", 1]], B=[["", 2023], ["x", 2]])
    assert [nrpd.read_table(path, sheet).values(1) for sheet in ("A", "b", 1)] == [[1], [2], [2]]
    for sheet in (None, "C", 2):
        with pytest.raises(DataError, match="'A', 'B'"):
            nrpd.read_table(path, sheet)


def test_a_formula_with_no_saved_result_is_not_an_empty_cell(tmp_path):
    with pytest.raises(DataError, match=r"Cell C2 .* formula"):
        nrpd.read_table(book(tmp_path / "a.xlsx", A=[["", 2023, 2022], ["x", 1, "=B2*2"]]))


@pytest.mark.parametrize("frame", [CLEAN, CLEAN.reset_index(), CLEAN.rename(columns=int), CLEAN.astype("Float64")])
def test_a_dataframe(frame):
    assert_clean(nrpd.read_table(frame))


def test_a_dataframe_of_bare_numbers_loses_no_column():
    assert nrpd.read_table(pd.DataFrame({"rent": [9, 4], "wages": [1, None]})).to_frame().sum().tolist() == [13, 1]


def test_limits_are_refused_by_name(read, tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(DataError, match="limit is 50 MiB"):
        nrpd.read_table(tmp_path / "huge.csv")
    with pytest.raises(DataError, match="1,000,000 cells"):
        read("," * 2000 + "\nx,1" * 600)
    monkeypatch.setattr(workbook, "MAX_UNZIPPED_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as bomb:
        bomb.writestr("sheet.xml", bytes(2**21))
    with pytest.raises(DataError, match="unpacks to more than"):
        nrpd.read_table(tmp_path / "bomb.xlsx")


@given(
    st.lists(st.lists(st.sampled_from(["", "a", "2023", "1", "1,5", "(2)", "-", "Q1", '"']), max_size=4), max_size=5)
)
def test_any_grid_is_read_or_refused(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "grid.csv"
    path.write_text("\n".join(";".join(row) for row in rows))
    try:
        table = nrpd.read_table(path)
    except nrpd.NrpdError:
        return
    assert len({len(row) for row in table.rows}) == 1


@pytest.mark.parametrize(
    "content",
    [
        "# Costs\n\n| Item | 2023 | 2022 |\n|---|--:|--:|\n| **Rent** | 1,201.5 | 125 |\n| Café | (1,234) | 12% |\n",
        (
            "<table><tr><th>Item<th>2023<th>2022<tr><td>Rent<td>1201.5<sup>1</sup><td>125<tr><td>Caf&eacute;<td>-1234<td>12%</table>"
        ),
        "<table><tr><td></td><td colspan=3>2023</td><td colspan=2>2022</td></tr>"
        "<tr><td>Rent</td><td>$</td><td>1,201.5</td><td></td><td>125</td><td></td></tr>"
        "<tr><td>Café</td><td colspan=2>(1,234</td><td>)</td><td>12</td><td>%</td></tr></table>",
        'Item,2023,,2022,\nRent,$,"1,201.5",$,125\nCafé,"(1,234)",,12%,\n',
        "Item,2023,2022\nRent,1.2015K,125 p\nCafé,-1234 2),12%\n",
    ],
)
def test_pages_and_exports_read_as_the_clean_table(read, content):
    assert_clean(read(content))


def test_valid_utf8_is_never_taken_for_a_code_page(read):
    assert read("Item,2023\nSüd 👩\u200d🔬 ✅,\u22128\nNië Gédâ-Ruçnöfâ,2\n").rows[2][0] == "Nië Gédâ-Ruçnöfâ"


def test_a_missing_value_in_a_long_table_is_not_passed_over(read):
    table = read("region,date,sales\nNorth,2023-01-31,1\nSouth,2023-01-31,\nNorth,2023-02-28,3\nSouth,2023-02-28,4\n")
    with pytest.raises(nrpd.NrpdError, match="is empty"):
        nrpd.Reasoner.load().ask(table, "Total sales in January 2023")


def test_a_unit_over_all_the_columns_heads_a_section(read):
    page = "<table><tr><td><td>Men<td>Women<tr><td>Staff<td>8<td>2"
    page += "<tr><td><td colspan=2>percent<tr><td>Absent<td>5<td>4</table>"
    assert nrpd.Reasoner.load().ask(read(page), "Absent women").text == "4%"


def test_a_long_table_is_laid_out_as_a_short_one_is():
    rows = [("Title", ""), ("Item", "2023"), *((f"item {n}", str(n)) for n in range(6000)), ("* A footnote", "")]
    for grid in (rows, [*rows[:3000], ("Section", ""), *rows[2:]]):
        assert quick_lay_out(grid) == lay_out(grid)


def test_an_encoding_other_than_utf8_is_named_in_the_answer(read):
    notes = [nrpd.Reasoner.load().ask(read(PLAIN.encode(name)), "Rent in 2022?").notes for name in ("utf-8", "cp1252")]
    assert notes == [(), ("Read as cp1252. If letters look wrong, give --encoding.",)]
    assert read("x,2023\nŁódź,1\n".encode("cp1250"), encoding="cp1250").rows[1][0] == "Łódź"


def test_a_workbook_with_merged_headers_and_numbers_as_text(tmp_path):
    path = book(
        tmp_path / "a.xlsx", A=[["", "North", None, "South"], ["", 2023, 2022, 2023], ["Rent", "1.234,5", 2, 3]]
    )
    made = openpyxl.load_workbook(path)
    made["A"].merge_cells("B1:C1")
    made.save(path)
    assert nrpd.read_table(path).to_frame().loc["Rent"].to_dict() == {
        "North 2023": 1234.5,
        "North 2022": 2,
        "South 2023": 3,
    }


def test_a_workbook_past_the_limit_is_refused_before_it_is_parsed(tmp_path):
    with zipfile.ZipFile(tmp_path / "large.xlsx", "w", zipfile.ZIP_DEFLATED) as large:
        large.writestr("xl/worksheets/sheet1.xml", "<c><v>1</v></c>" * (limits.MAX_CELLS + 1))
    with pytest.raises(DataError, match="1,000,000 cells"):  # It is no whole workbook, so parsing it would fail.
        nrpd.read_table(tmp_path / "large.xlsx")
