"""Files that could give a confident wrong number: each gives the right one, or a message that names the cause."""

import re
import zipfile

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

import nrpd_utils as nrpd
from nrpd_utils.tables import nameless

RENT = "What was rent in 2023?"
TOTAL = "What was the total in 2023?"


def value(table, question, description=None):
    return nrpd.Reasoner.load().ask(table, question, description).value


def check(table, question, expected):
    """A text stands for a refusal that has those words."""
    if isinstance(expected, str):
        with pytest.raises(nrpd.NrpdError, match=re.escape(expected)):
            value(table, question)
    else:
        assert value(table, question) == pytest.approx(expected)


@pytest.fixture
def file(tmp_path):
    def write(text, name="table.txt"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def book(tmp_path):
    def write(rows, formats=None, hide=(), results=None, is_calculated=True, is_filtered=False):
        """`results` are saved for the formulas, in order. `hide` has rows' numbers and columns' letters."""
        made = openpyxl.Workbook()
        sheet = made.active
        for row in rows:
            sheet.append(row)
        for cell, number_format in (formats or {}).items():
            sheet[cell].number_format = number_format
        for line in hide:
            (sheet.row_dimensions if isinstance(line, int) else sheet.column_dimensions)[line].hidden = True
        if is_filtered:
            sheet.auto_filter.ref = sheet.dimensions
            sheet.auto_filter.add_filter_column(0, ["North"])
        made.calculation.fullCalcOnLoad = not is_calculated
        made.save(tmp_path / "draft.xlsx")
        with zipfile.ZipFile(tmp_path / "draft.xlsx") as draft, zipfile.ZipFile(tmp_path / "book.xlsx", "w") as final:
            for name in draft.namelist():
                xml = draft.read(name).decode()
                for result in results or ():
                    xml = re.sub(r"</f><v ?/>|</f><v></v>", f"</f><v>{result}</v>", xml, count=1)
                final.writestr(name, xml)
        return tmp_path / "book.xlsx"

    return write


# Workbooks


@pytest.mark.parametrize(
    ("result", "is_calculated", "expected"), [(0, False, "Cell B3 of"), (0, True, 0), (7, False, 7), (7, True, 7)]
)
def test_a_formulas_zero_counts_only_if_a_spreadsheet_calculated_it(book, result, is_calculated, expected):
    rows = [["Item", 2023], ["Wages", 5], ["Rent", "=B2-5"]]
    check(book(rows, results=[result], is_calculated=is_calculated), RENT, expected)


@pytest.mark.parametrize(
    ("title", "stored", "number_format", "in_millions"),
    [
        ("Costs ($ in thousands)", 2_010_000, "#,##0,", 2.01),
        ("Costs ($ in thousands)", -2_010_000, "#,##0,_);(#,##0,)", 2.01),
        ("Costs ($ in thousands)", 2010, "#,##0", 2.01),
        ("Costs ($ in millions)", 2_010_000, "0.0,,", 2.01),
        ("Costs ($ in millions)", 2010, "#,##0.0,", 2.01),
        ("Costs ($ in millions)", 2_010_000, '0.0,,"M"', 2.01),
        ("Costs ($ in millions)", 2.01, '0.0"M"', 2.01),
        ("Costs ($)", 2_010_000, "#,##0,", 2.01),
        ("Costs", 2_010_000, '"$"0.0,,"m"', 2.01),
        ("Costs", 2.01, '"$"0.0"M"', 2.01),
        ("Costs ($)", 2010, '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', 0.00201),
    ],
)
def test_a_format_that_scales_a_figure(book, title, stored, number_format, in_millions):
    path = book([[title], ["Item", 2023], ["Rent", stored]], {"B3": number_format})
    assert abs(value(path, "What was rent in 2023 in millions?")) == pytest.approx(in_millions)


@pytest.mark.parametrize(
    ("number_format", "text"),
    [
        ("#,##0 [$€-407]", "€12"),
        ('_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_);_(@_)', "$12"),
        ("[$-409]0", "12"),
        ('0"%"', "12%"),
        ('0.0" kg"', "12 kg"),
        ("[Red]0.00E+00", "12"),
    ],
)
def test_a_format_gives_a_unit(book, number_format, text):
    path = book([["Item", 2023], ["Rent", 12]], {"B2": number_format})
    assert nrpd.Reasoner.load().ask(path, RENT).text == text


@pytest.mark.parametrize(
    ("heading", "first", "second", "expected"),
    [
        ("Rent", '"$"#,##0', "[$¥-411]#,##0", "different units"),
        ("Rent ($)", '"$"#,##0', "#,##0 [$€-407]", "different units"),
        ("Rent", "[$CAD] 0", "[$AUD] 0", "different units"),
        ("Rent", '"$"0', '"C$"0', "different units"),
        ("Rent", "[$ZAR] 0", "[$₩-412]0", "different units"),
        ("Rent", '"$"0', "[$USD] 0", 1900),
    ],
)
def test_currencies_that_formats_give_are_not_added(book, heading, first, second, expected):
    path = book([["Office", heading], ["Boston", 1000], ["Berlin", 900]], {"B2": first, "B3": second})
    check(path, "What was the total rent?", expected)


@pytest.mark.parametrize(("row", "expected"), [(["Total", 2_010_000], "scale is unclear"), (["Per share", 2.5], 2010)])
def test_a_figure_that_lacks_its_columns_scale(book, row, expected):
    path = book([["Costs ($ in thousands)"], ["Item", 2023], ["Rent", 2_010_000], row], {"B3": "#,##0,"})
    check(path, RENT, expected)


def test_a_raised_mark_in_a_workbook_is_no_digit(book):
    marked = CellRichText("201", TextBlock(InlineFont(vertAlign="superscript"), "1"))
    check(book([["Item", 2023], ["Rent", marked]]), RENT, 201)


SALES = [["Region", "Sales"], ["North", 10], ["South", 200], ["West", 35]]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What were total sales?", "--hidden include or --hidden skip"),
        ("What were the highest sales?", "--hidden include or --hidden skip"),
        ("What were the lowest sales?", 10),
        ("What were West sales?", 35),
        ("What were South sales?", 200),
    ],
)
def test_hidden_rows_stop_only_an_answer_that_they_change(book, question, expected):
    check(book(SALES, hide=[3]), question, expected)


@pytest.mark.parametrize(
    ("formula", "is_filtered"),
    [("=SUBTOTAL(109,B2:B4)", False), ("=SUBTOTAL(9,$B$2:$B$4)", True), ("=SUBTOTAL(109,Sales[Sales])", True)],
)
def test_a_subtotal_of_the_visible_rows_is_not_the_total(book, formula, is_filtered):
    path = book([*SALES, ["Total", formula]], hide=[3], results=[45], is_filtered=is_filtered)
    check(path, "What were total sales?", "--hidden")
    check(path, "What was South's share of total sales?", 200 / 245)
    check(nrpd.read_table(path, hidden="include"), "What were total sales?", 245)
    check(nrpd.read_table(path, hidden="skip"), "What were total sales?", 45)


@pytest.mark.parametrize("formula", ["=SUM(B2:B4)", "=SUBTOTAL(9,B2:B4)"])
def test_a_total_over_collapsed_rows_is_the_total(book, formula):
    check(book([*SALES, ["Total", formula]], hide=[3], results=[245]), "What were total sales?", 245)


def test_a_figure_that_is_made_from_a_partial_total_is_refused(book):
    rows = [*SALES, ["Total", "=SUBTOTAL(109,B2:B4)"], ["Tax", "=B5/5"]]
    path = book(rows, hide=[3], results=[45, 9])
    check(path, "What was the tax?", "Cell B6")
    check(nrpd.read_table(path, hidden="skip"), "What was the tax?", 9)


def test_a_hidden_column_changes_an_average(book):
    path = book([["Item", 2021, 2022, 2023], ["Rent", 90, 10, 20]], hide=["B"])
    check(path, "What was the average rent?", "--hidden")
    check(nrpd.read_table(path, hidden="skip"), "What was the average rent?", 15)


def test_sheets_that_differ_only_in_what_they_hide_are_told_apart(book):
    check(nrpd.read_table(book(SALES, hide=[3])), "What were the lowest sales?", 10)
    check(nrpd.read_table(book(SALES, hide=[2])), "What were the lowest sales?", "--hidden")
    with pytest.raises(nrpd.NrpdError, match="include or skip"):
        nrpd.read_table(book(SALES), hidden="yes")


# HTML and Markdown


def page(cells, before="", after=""):
    return (
        f"{before}<table><tr><th>Item<th>2023<th>2022<tr><td>Rent{cells}<td>125<tr><td>Wages<td>50<td>40{after}</table>"
    )


CELLS = [
    ('<span style="DISPLAY: none">7002</span>201', 201),
    ("<span hidden>7002</span>201", 201),
    ('<span style="visibility:hidden">9</span>201', 201),
    ('<span style="font-size:0">9</span>201', 201),
    ('<span style="position:absolute;left:-9999px">9</span>201', 201),
    ("<del>180</del> 201", 201),
    ('<span style="text-decoration:line-through">180</span> 201', 201),
    ("<s>180</s>", "struck out"),
    ('201<span style="vertical-align:super">1</span>', 201),
    ('201<span style="position:relative;top:-2.8pt">1</span>', 201),
    ("1,201<sup>1</sup>,<sup>2</sup>", 1201),
    ("201<small>1</small>", "'201 | 1'"),
    ('<span class="unknown">7002</span>201', "'7002 | 201'"),
    ("<span>2</span><span>01</span>", 201),
    ("180<br>201", "'180 | 201'"),
    ("<div>180</div><div>201</div>", "'180 | 201'"),
    ("180<br/>-", "'180 | -'"),
    ("$<br>201", 201),
    ("10<sup>6</sup>", "a power, or a footnote mark"),
    ("10<sup>&minus;3</sup>", 0.001),
    ("1.2 &times; 10<sup>6</sup>", 1.2e6),
    ("10<sup>[6]</sup>", 10),
    ("12<sup>%</sup>", 0.12),
    ("$12<sup>99</sup>", "cents, or a footnote mark"),
    ("10³", "not a number"),
    ("210³", 210),
]


@pytest.mark.parametrize(("cell", "expected"), [*CELLS, ("<table><tr><td>$<td>201</table>", 201)])
def test_a_cell_of_a_page(file, cell, expected):
    check(file(page(f"<td>{cell}")), RENT, expected)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [*CELLS, ("~~180~~ **201**", 201), ("201[^1]", 201), ("<NA>", "'<NA>'"), ("7 | 201", "Line 5 of")],
)
def test_a_cell_of_a_markdown_table(file, cell, expected):
    check(file(f"# Costs\n\n| Item | 2023 | 2022 |\n|---|---|---|\n| Rent | {cell} | 125 |\n"), RENT, expected)


@pytest.mark.parametrize(
    "html",
    [
        page('<td style="display:none">17<td>201'),
        page("<td><i>7</i>201", "<style><!-- td i {display: none} --></style>"),
        page("<td>201<b class=n>1</b>", "<style>.n {vertical-align: super}</style>"),
        page("<td><b class=old>180</b> 201", "<style>.old {text-decoration: line-through red}</style>"),
        page("<td><b>201</b>", "<style media=print>b {display: none}</style>"),
        page("<td>201", f'<div style="display: none;">{page("<td>" + "long " * 500)}</div>'),
        page("<td>201", after="<tr><td colspan=3><table><tr><td>[1]<td>Restated since.</table>"),
        f"<table><tr><td>Menu<td>{page('<td>201')}</table>",
    ],
)
def test_a_page_reads_as_a_browser_shows_it(file, html):
    assert nrpd.read_table(file(html)).rows == (("Item", "2023", "2022"), ("Rent", "201", "125"), ("Wages", "50", "40"))


def test_a_hidden_row_of_a_page_is_like_a_workbooks(file):
    path = file(page("<td>201", after="<tr hidden><td>Tax<td>7<td>8"))
    check(path, RENT, 201)
    check(path, TOTAL, "--hidden")
    assert [value(nrpd.read_table(path, hidden=choice), TOTAL) for choice in ("include", "skip")] == [258, 251]


@pytest.mark.parametrize("ending", ["\r", "\r\n"])
def test_markdown_with_other_line_endings(file, ending):
    check(file(ending.join(["| Item | 2023 |", "|---|---|", "| Rent | ~~180~~ 201 |"])), RENT, 201)


def test_two_lines_of_a_csv_cell_are_not_one_number(file):
    check(file('Item,"Dec 31\n2023",2022\nRent,"180\n201",125\nWages,5,6\n'), RENT, "'180 | 201'")


# Totals and headers


def stores(count, *last):
    rows = [[f"Shop {n}", n % 89 + 1, n % 71 + 1] for n in range(count)]
    sums = [sum(row[c] for row in rows) for c in (1, 2)]
    return nrpd.Table.from_rows([["Store", 2023, 2022], *rows, *([name, *sums] for name in last)]), sums[0]


@pytest.mark.parametrize("count", [20, 300, 8000])
def test_a_total_is_not_counted_twice_however_long_the_table(count):
    table, total = stores(count)
    check(table, TOTAL, total)
    check(stores(count, "")[0], TOTAL, total)
    check(stores(count, "Average")[0], TOTAL, total)
    check(stores(count, "Nationwide")[0], TOTAL, "'Nationwide' is the sum of the others")


def test_a_total_among_daily_figures_is_not_counted_twice():
    days = {"2023-03-01": (13, 21, 34), "2023-03-02": (17, 25, 42)}
    rows = [[day, *pair] for day, sales in days.items() for pair in zip(("Leeds", "York", "UK"), sales, strict=True)]
    check(nrpd.Table.from_rows([["Date", "Store", "Sales"], *rows]), "Total sales", "'UK' is the sum of the others")


@pytest.mark.parametrize(
    ("last", "question", "expected"),
    [
        (",251,165", TOTAL, 251),
        (",252,165", TOTAL, 252),
        (",9,8", TOTAL, "below 'Wages' has no name"),
        (",9,tbd", TOTAL, "below 'Wages' has no name"),
        (",9,8\nTax,1,2", TOTAL, "below 'Wages' has no name"),
        (",9,8", "What was the average in 2023?", "below 'Wages' has no name"),
        (",9,8", RENT, 201),
    ],
)
def test_a_nameless_row_is_the_total_only_if_it_is_the_sum(file, last, question, expected):
    check(file(f"Item,2023,2022\nRent,201,125\nWages,50,40\n{last}\n"), question, expected)


def test_a_nameless_row_that_is_too_costly_to_check_is_refused(monkeypatch):
    monkeypatch.setattr(nameless, "MOST_CELLS_ADDED", 10)
    check(stores(7, "")[0], TOTAL, "has no name")


@pytest.mark.parametrize(("last", "expected"), [("251,165,", 251), ("9,8,", "has no name"), ("2010,2009,Tax", 2261)])
def test_the_same_with_the_names_last(file, last, expected):
    check(file(f"2023,2022,Item\n201,125,Rent\n50,40,Wages\n{last}\n"), TOTAL, expected)


def test_the_last_row_of_a_group_is_no_total(file):
    table = nrpd.read_table(file("Region,Item,2023\nNorth,Rent,1\n,Wages,2\nSouth,Rent,30\n,Wages,4\n"))
    assert table.rows[-1] == ("South: Wages", "4")


@pytest.mark.parametrize(
    ("middle", "expected"),
    [
        ("Wages,2009,2010", 320),
        ("Costs:,,\nWages,2009,2010", 320),
        ('Wages,"2,022","2,023"', 320),
        ("Wages,$2022,$2023", 320),
        ("Wages,2022,2023", "write them as 2,009"),
        ("Earlier,2020,2021", "Another table"),
        ("\nCosts,2009,2010", "Another table"),
        ("Then,2009,2010\nRevenue,1,2", "Another table"),
    ],
)
def test_amounts_that_look_like_years_are_told_from_a_second_header(file, middle, expected):
    path = file(f"Item,2022,2023\nRevenue,5200,5900\n{middle}\nRent,300,320\n")
    check(path, RENT, expected)
    if not isinstance(expected, str):
        check(nrpd.read_table(path), RENT, expected)
