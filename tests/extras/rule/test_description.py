"""The parser of descriptions that `nrpd ask` and the rule use."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nrpd_extras.rule.description import NOWHERE, parse
from nrpd_extras.rule.selection import Selector, rows_of
from nrpd_utils import Table
from nrpd_utils.core.errors import DescriptionError
from nrpd_utils.core.formulas import SIGNS, formula_of
from nrpd_utils.paper.descriptions import table_only
from nrpd_utils.tables.facts import facts_of

NAMES = [
    "rent",
    "wages",
    "long-term debt",
    "gain / ( loss ) on sale",
    "research and development",
    "level 1",
    "level 2",
    "1-3 years",
    "2019",
    "management fees",
    "net income",
    "interest income",
    "non-current assets",
    "average price",
    "earnings per share",
    "less: tax [1]",
]
TABLE = Table.from_rows([["", "actual", "budget"], *([name, 1, 2] for name in NAMES)])


def parsed(text, table=TABLE):
    return parse(text, Selector(facts_of(table)))


def selected(name, table=TABLE):
    return Selector(facts_of(table)).matching_in_period(name.selection)


def header_of(name):
    """Return the header of the one row, or else the one column, that a name selects."""
    facts = selected(name)
    rows = rows_of(facts)
    if len(rows) == 1:
        return TABLE.name(rows.pop())
    (column,) = {column for _, column in (fact.place for fact in facts)}
    return TABLE.rows[0][column]


def written(formula, is_inner=False):
    """Return a formula with the table's own headers, and with brackets round each inner operation."""
    if formula.op == "name":
        return header_of(formula)
    if formula.op == "number":
        return formula.text
    parts = [written(part, is_inner=True) for part in formula.parts]
    if formula.op not in SIGNS:
        return f"{formula.op}({', '.join(parts)})"
    text = f" {SIGNS[formula.op]} ".join(parts)
    return f"[ {text} ]" if is_inner else text


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("[ rent - rent ] / rent", "[ rent - rent ] / rent"),
        ("(Rent-Rent)/Rent", "[ rent - rent ] / rent"),
        ("=rent + wages", "rent + wages"),
        ("rent - wages / rent * 100", "rent - [ [ wages / rent ] * 100 ]"),
        ("rent - wages - rent", "[ rent - wages ] - rent"),
        ("rent ^ 2 ^ 3", "rent ^ [ 2 ^ 3 ]"),
        ("(-rent) ^ 2", "[ rent * -1 ] ^ 2"),
        ("rent minus wages divided by 365", "rent - [ wages / 365 ]"),
        ("rent \u00d7 1,000.5 \u2212 2.5%", "[ rent * 1000.5 ] - 2.5%"),
        ("-rent + -1", "[ rent * -1 ] + -1"),
        ("rent < wages", "wages > rent"),
        ("average of rent", "average(rent)"),
        ("max(rent) - the minimum of rent", "max(rent) - min(rent)"),
        ("average of rent, wages and net income", "average(rent, wages, net income)"),
        ("average(rent + wages)", "average(rent, wages)"),
        ("sum(rent - wages)", "sum([ rent - wages ])"),
        ("abs(rent - wages)", "abs([ rent - wages ])"),
        ("the ratio of rent to wages", "rent / wages"),
        ("long-term debt-rent", "long-term debt - rent"),
        ("gain / ( loss ) on sale / rent", "gain / ( loss ) on sale / rent"),
        ("Gain/(Loss) on Sale + 1-3 years", "gain / ( loss ) on sale + 1-3 years"),
        ("sum of research and development and rent", "sum(research and development, rent)"),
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
    assert written(parsed(text)) == meaning


def test_a_row_named_like_a_year_is_a_row_and_another_number_is_a_number():
    assert [part.op for part in parsed("2019 / 365").parts] == ["name", "number"]


@pytest.mark.parametrize("text", ["rent[budget]", "rent (budget)", "budget[rent]", "budget rent", "rent in budget"])
def test_a_pin_names_one_cell(text):
    (name,) = parsed(text).names()
    assert [fact.place for fact in selected(name)] == [(1, 2)]


@pytest.mark.parametrize(
    ("text", "scopes"),
    [
        ("rent / wages", [0, 0]),
        ("(rent - rent) / rent", [0, 1, 1]),
        ("rent + rent + rent", [0, 1, 2]),
        ("rent / wages - rent / wages", [0, 0, 1, 1]),
        ("rent[actual] - rent[actual]", [0, 0]),
    ],
)
def test_a_name_that_is_set_against_itself_takes_the_next_scope(text, scopes):
    assert list(parsed(text).offsets()) == scopes


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("insurance / rent", "no row or column named 'insurance'"),
        ("level 3 / rent", "no row or column named 'level 3'"),
        ("rest / wages", "no row or column named 'rest'"),
        ("current assets / rent", "no row or column named 'current assets'"),
        ("operating income / rent", "no row or column named 'operating income'"),
        ("rent[forecast]", "pins a cell that the table lacks"),
    ],
)
def test_an_unknown_name_is_not_taken_for_a_neighbour(text, cause):
    with pytest.raises(DescriptionError, match=cause):
        parsed(text)


def test_a_guess_takes_the_nearest_row_for_an_unknown_name_and_is_less_certain():
    selector = Selector(facts_of(TABLE), guess=True)
    assert written(parse("rest / wages", selector)) == "rent / wages"
    assert selector.certainty < 1


def test_a_name_that_only_the_text_has_selects_nothing():
    formula = parse("insurance / rent", Selector(facts_of(TABLE)), is_in_text=lambda name: name == "insurance")
    insurance, rent = formula.names()
    assert insurance.selection == NOWHERE
    assert header_of(rent) == "rent"


def test_a_term_stands_for_its_definition():
    formula = parse("overheads / 2", Selector(facts_of(TABLE)), terms={"overheads": "rent + wages"})
    assert written(formula) == "[ rent + wages ] / 2"


def test_a_name_that_is_also_a_calculation_is_refused_until_it_is_quoted():
    table = Table.from_rows([["", 2023], ["oil", 1], ["gas", 2], ["oil - gas", 3]])
    with pytest.raises(DescriptionError, match="double quotes"):
        parsed("oil - gas", table)
    assert len(parsed('"oil - gas"', table).names()) == 1
    assert len(parsed('"oil" - "gas"', table).names()) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(rent - wages", "Cannot read"),
        ("rent - * wages", "Cannot read"),
        ("[rent - wages)", "Cannot read"),
        ("ratio of rent", "Cannot read"),
        ("", "Cannot read"),
        ("2 + 2", "names no row"),
        ("-rent ^ 2", "two ways"),
        ("__import__('os').getcwd()", "no row or column named '__import__'"),
        pytest.param("rent" * 1001, "limit is 4,000", id="long"),
        pytest.param("(" * 500 + "rent" + ")" * 500, "nested more than 32", id="brackets"),
        pytest.param("-" * 500 + "rent", "nested more than 32", id="minuses"),
        pytest.param("+".join(["rent"] * 101), "more than 100 operands", id="operands"),
    ],
)
def test_a_faulty_description_is_refused(text, cause):
    with pytest.raises(DescriptionError, match=cause):
        parsed(text)


@given(st.lists(st.sampled_from([*'()[]+-*/^<,"', "rent", "sum of", "and", "2", "2019", "zzz", "actual"]), max_size=9))
def test_any_text_gives_a_formula_or_a_description_error(parts):
    try:
        formula = parsed(" ".join(parts))
    except DescriptionError:
        return
    assert formula.names()


def tree_of_description(formula):
    """Return a parsed formula's operations as nested tuples, with None for each name and number."""
    if formula.is_whole:
        return f"table_{formula.op}", None, None
    if not formula.parts:
        return None
    return formula.op, *map(tree_of_description, formula.parts)


def tree_of_program(formula):
    if isinstance(formula, str):
        return None
    return formula.op, tree_of_program(formula.left), tree_of_program(formula.right)


def check_operations(example):
    read = parse(example.description, Selector(facts_of(example.table), guess=True))
    gold, _ = formula_of(example.gold)
    assert tree_of_description(read) == tree_of_program(gold), example.description


def test_every_generated_description_gives_its_programs_operations(generated):
    for example in generated:
        check_operations(example)


def test_so_does_every_real_dev_description(real_data):
    for example in table_only(real_data / "finqa" / "dev.json", "lexical", False):
        check_operations(example)
