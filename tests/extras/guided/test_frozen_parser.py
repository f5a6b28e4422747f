"""The frozen parser, whose readings stored `guided` models were trained on."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nrpd_extras.guided.frozen.names import best
from nrpd_extras.guided.frozen.parser import parse_description
from nrpd_extras.guided.frozen.sketch import Doubt, text_of
from nrpd_utils import Table
from nrpd_utils.core.errors import DescriptionError
from nrpd_utils.core.formulas import formula_of
from nrpd_utils.paper.descriptions import table_only

NAMES = """rent|wages|long-term debt|gain / ( loss ) on sale|research and development|level 1|level 2|1-3 years|2019
|management fees|net income|interest income|non-current assets|average price|earnings per share|less: tax [1]"""
TABLE = Table.from_rows([["", "actual", "budget"], *([name.strip(), 1, 2] for name in NAMES.split("|"))])


def read(text, table=TABLE):
    sketch = parse_description(text, table)
    assert not sketch.doubts
    return text_of(sketch.formula, [sketch.axes.table.name(best(slot.rows)[0]) for slot in sketch.slots])


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("[ rent - rent ] / rent", "[ rent - rent ] / rent"),
        ("(Rent-Rent)/Rent", "[ rent - rent ] / rent"),
        ("rent - wages / rent * 100", "rent - [ [ wages / rent ] * 100 ]"),
        ("rent - wages - rent", "[ rent - wages ] - rent"),
        ("rent ^ 2 ^ 3", "rent ^ [ 2 ^ 3 ]"),
        ("rent minus wages divided by 365", "rent - [ wages / 365 ]"),
        ("rent \u00d7 1,000.5 \u2212 2.5%", "[ rent * 1000.5 ] - 2.5%"),
        ("-rent + -1", "[ rent * -1 ] + -1"),
        ("rent < wages", "wages > rent"),
        ("average of rent", "average of rent"),
        ("max(rent) - the minimum of rent", "max of rent - min of rent"),
        ("average of rent, wages and net income", "[ [ rent + wages ] + net income ] / 3"),
        ("the ratio of rent to wages", "rent / wages"),
        ("long-term debt-rent", "long-term debt - rent"),
        ("gain / ( loss ) on sale / rent", "gain / ( loss ) on sale / rent"),
        ("Gain/(Loss) on Sale + 1-3 years", "gain / ( loss ) on sale + 1-3 years"),
        ("sum of research and development and rent", "research and development + rent"),
        ("level 2 - level 1 - 1", "[ level 2 - level 1 ] - 1"),
        ("2019 / 2", "2019 / 2"),
        ("less: tax [1] less rent", "less: tax [1] - rent"),
        ("average price times earnings per share", "average price * earnings per share"),
        ("R&D + EPS", "research and development + earnings per share"),
        ("mgmt fee + wage", "management fees + wages"),
        ("managment fees + rnet", "management fees + rent"),
        ("long term debt + research", "long-term debt + research and development"),
        ('"long-term debt" / salaries', "long-term debt / wages"),
        ("actual - budget", "actual - budget"),
    ],
)
def test_a_description_is_read(text, meaning):
    assert read(text) == meaning


def test_a_row_named_like_a_year_is_a_row_and_another_number_is_a_number():
    assert [slot.name for slot in parse_description("2019 / 365", TABLE).slots] == ["2019"]


@pytest.mark.parametrize("text", ["rent[budget]", "rent (budget)", "budget[rent]", "budget rent", "rent in budget"])
def test_a_pin_names_one_cell(text):
    sketch = parse_description(text, TABLE)
    (slot,) = sketch.slots
    assert sketch.axes.table.rows[best(slot.rows)[0]][best(slot.columns)[0]] == "2"


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("insurance / rent", Doubt.UNKNOWN_NAME),
        ("level 3 / rent", Doubt.UNKNOWN_NAME),
        ("rest / wages", Doubt.UNKNOWN_NAME),
        ("current assets / rent", Doubt.UNKNOWN_NAME),
        ("operating income / rent", Doubt.UNKNOWN_NAME),
        ("rent[forecast]", Doubt.UNKNOWN_PIN),
        ("rent / budget", Doubt.ROWS_AND_COLUMNS),
    ],
)
def test_an_unknown_name_is_not_taken_for_a_neighbour(text, doubt):
    assert parse_description(text, TABLE).doubts == {doubt}


def test_a_name_that_is_also_a_calculation_is_a_doubt_until_it_is_quoted():
    table = Table.from_rows([["", 2023], ["oil", 1], ["gas", 2], ["oil - gas", 3]])
    assert parse_description("oil - gas", table).doubts == {Doubt.TWO_READINGS}
    assert [len(parse_description(text, table).slots) for text in ('"oil - gas"', '"oil" - "gas"')] == [1, 2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(rent - wages", "Cannot read"),
        ("rent - * wages", "Cannot read"),
        ("[rent - wages)", "Cannot read"),
        ("", "Cannot read"),
        ("2 + 2", "names no row"),
        ("-rent ^ 2", "two ways"),
        ("__import__('os').getcwd()", "Cannot read"),
        ("rent" * 1001, "limit is 4,000"),
        ("(" * 500 + "rent" + ")" * 500, "nested more than 32"),
        ("-" * 500 + "rent", "nested more than 32"),
        ("+".join(["rent"] * 101), "more than 100 operands"),
    ],
)
def test_a_faulty_description_is_refused(text, cause):
    with pytest.raises(DescriptionError, match=cause):
        parse_description(text, TABLE)


@given(st.lists(st.sampled_from([*'()[]+-*/^<,"', "rent", "sum of", "and", "2", "2019", "zzz", "actual"]), max_size=9))
def test_any_text_gives_a_program_or_a_description_error(parts):
    try:
        sketch = parse_description(" ".join(parts), TABLE)
    except DescriptionError:
        return
    assert sketch.program(["7"] * len(sketch.slots)).steps


def test_every_generated_description_gives_its_programs_operations(generated):
    for example in generated:
        assert parse_description(example.description, example.table).formula == formula_of(example.gold)[0]


def test_so_does_every_real_dev_description(real_data):
    for example in table_only(real_data / "finqa" / "dev.json", "lexical", False):
        assert parse_description(example.description, example.table).formula == formula_of(example.gold)[0]
