from dataclasses import replace

import pytest
from conftest import MINILM
from hypothesis import given
from hypothesis import strategies as st

import nrpd_utils as nrpd
from nrpd_utils.core.errors import SettingsError
from nrpd_utils.core.layout import is_amount
from nrpd_utils.core.periods import period_of
from nrpd_utils.core.words import WORD, stem
from nrpd_utils.model.encoder import load_tokenizer
from nrpd_utils.paper.anonymization import (
    KEPT_WORDS,
    TEST_IDS,
    TRAINING_IDS,
    at_random,
    from_lexicon,
    rename,
    token_pool,
)
from nrpd_utils.paper.context import model_input, within_reach
from nrpd_utils.paper.descriptions import table_only
from nrpd_utils.paper.lexicons import LEXICONS

WORDS = LEXICONS["biology"]
TABLE = nrpd.Table.from_rows(
    [
        ["", "december 31 2022", "domestic"],
        ["total lease costs", "5", "6"],
        ["long-term debt", "7", "8"],
        ["rent", "1", "2"],
    ]
)
EXAMPLE = nrpd.Example(
    "id",
    "what was the average lease cost in 2022?",
    TABLE,
    nrpd.Program.parse("table_average(total lease costs, none)"),
    5.5,
    "average of total lease costs",
    (1, 2, 3),
    ("the company leases its plant .",),
)


@given(number=st.integers(0, 399), seed=st.text(max_size=4), years=st.booleans(), dates=st.booleans())
def test_renaming_never_changes_an_answer(generated, number, seed, years, dates):
    example = generated[number]
    renamed = rename(example, at_random(WORDS, seed), years, dates)
    assert renamed.program.execute(renamed.table) == example.program.execute(example.table)
    assert [row[1:] for row in renamed.table.rows[1:]] == [row[1:] for row in example.table.rows[1:]]
    assert within_reach(renamed)
    assert all(renamed.table.name(row) in renamed.description for row in renamed.operand_rows)


def test_a_stem_gets_one_word_everywhere_and_the_rest_stays():
    renamed = rename(EXAMPLE, lambda old: [f"x{old[::-1]}x"])
    assert renamed.question == "what was the average xsaelx xtsocx in 2022?"
    assert renamed.description == "average of total xsaelx xtsocx"
    assert renamed.prose == ("the company xsaelx its plant .",)
    assert renamed.table.columns == ("december 31 2022", "xtsemodx")
    assert str(renamed.program) == "table_average(total xsaelx xtsocx, none)"


def test_years_are_renamed_only_on_request():
    renamed = rename(EXAMPLE, at_random(WORDS, ""), years=True)
    year = renamed.table.columns[0].removeprefix("december 31 ")
    assert year in WORDS
    assert f"in {year}" in renamed.question


def test_rows_that_differ_only_in_a_plural_stay_apart():
    table = nrpd.Table.from_rows([["", "a"], ["lease", "1"], ["leases", "2"]])
    renamed = rename(nrpd.Example("id", "?", table, nrpd.Program.parse("table_sum(lease, none)")), from_lexicon(WORDS))
    assert renamed.program.execute(renamed.table) == 1


def test_leak_used_and_unused_headers_are_renamed_alike():
    other = replace(EXAMPLE, program=nrpd.Program.parse("add(1, 2)"), description="rent + rent", operand_rows=(3,))
    one, two = (rename(example, at_random(WORDS, "seed")) for example in (EXAMPLE, other))
    assert (one.table, one.question) == (two.table, two.question)
    assert not {"lease", "debt", "rent"} & set(WORD.findall(model_input(one, "|").text))


def test_a_replacement_is_new_to_the_example():
    renamed = rename(EXAMPLE, lambda old: ["plants", "company", *WORDS])
    new = [word for row in renamed.table.rows for word in WORD.findall(" ".join(row)) if word not in KEPT_WORDS]
    assert sorted(new) == sorted(WORDS[:7])
    with pytest.raises(SettingsError, match="too few"):
        rename(EXAMPLE, from_lexicon(WORDS[:2]))


def test_a_domain_gives_a_stem_the_same_term_in_every_example():
    short = replace(EXAMPLE, table=nrpd.Table.from_rows([["", "a"], ["rent", "1"]]), program=None)
    assert rename(short, from_lexicon(WORDS)).table.name(1) == rename(EXAMPLE, from_lexicon(WORDS)).table.name(3)


@pytest.mark.parametrize("domain", LEXICONS)
def test_lexicons(domain):
    terms = LEXICONS[domain]
    assert len(set(terms)) == len(terms)
    assert len(set(map(stem, terms))) >= 500
    assert all(WORD.fullmatch(term) and term not in KEPT_WORDS for term in terms)


@pytest.mark.parametrize("name", [MINILM, "FacebookAI/roberta-base", "google-t5/t5-small"])
def test_a_replacement_is_its_own_token_wherever_it_stands(name):
    tokenizer = load_tokenizer(name)
    training, test = token_pool(tokenizer, TRAINING_IDS), token_pool(tokenizer, TEST_IDS)
    assert not set(training) & set(test)
    assert not {"nan", "infinity", "none"} & {*training, *test}
    for seed in range(20):
        text = model_input(rename(EXAMPLE, at_random(test, str(seed))), "|").text
        tokens = tokenizer(text, return_offsets_mapping=True)
        spelt = [
            text[a:b].strip()
            for i, (a, b) in zip(tokens.input_ids, tokens.offset_mapping, strict=True)
            if i in TEST_IDS
        ]
        new = [word for word in WORD.findall(text) if word in test]
        assert len(new) > 15
        assert [word for word in spelt if word in test] == new


def test_renaming_keeps_every_real_answer(real_data):
    for example in table_only(real_data / "finqa" / "dev.json", "lexical", False):
        for years, dates in ((False, False), (True, False), (False, True)):
            renamed = rename(example, from_lexicon(WORDS), years, dates)
            assert renamed.program.execute(renamed.table) == example.program.execute(example.table)
            if set(example.operand_rows) <= set(example.rows):  # Otherwise a day's 31 may have stood in for a cell's.
                assert within_reach(renamed, "compact") == within_reach(example, "compact")
            assert all(renamed.table.name(row) in renamed.description for row in renamed.operand_rows)
        assert not any(period_of(header) for header in renamed.table.columns if not is_amount(header)), example.id


def spelt(key):
    return ["x" + "".join(chr(ord(c) + 49) if c.isdigit() else c for c in key.replace(" ", ""))]


@pytest.mark.parametrize(
    "header", ["december 31 2014", "december 312014", "dec . 31 , 2014", "12/31/2014", "12/31/14", "2014-12-31"]
)
def test_a_date_is_renamed_alike_however_it_is_spelt(header):
    table = nrpd.Table.from_rows([["", header], ["2014 rent", "31"]])
    example = nrpd.Example("id", "at december 31 , 2014 , for 31 sites?", table, None, None, "2014 rent", (1,))
    renamed = rename(replace(example, prose=("it was 12 in 2014 and 2013 .",)), spelt, dates=True)
    assert set(WORD.findall(renamed.table.columns[0])) == {"xdecember", "xdaydb", "xcabe"}
    assert not any(map(str.isdigit, renamed.table.columns[0]))
    assert renamed.question == "at xdecember xdaydb , xcabe , for 31 sites?"
    assert (renamed.table.rows[1], renamed.description) == (("xcabe xrent", "31"), "xcabe xrent")
    assert renamed.prose == ("it was 12 in xcabe and 2013 .",)


def test_an_amount_in_the_header_row_is_not_taken_for_a_date():
    table = nrpd.Table.from_rows([["opening", "2014", "$ 1999"], ["closing", "2100", "7"]])
    example = nrpd.Example("id", "?", table, nrpd.Program.parse("subtract(2100, 2014)"))
    assert rename(example, spelt, dates=True).table.columns == ("2014", "$ 1999")


def test_stems_are_those_that_the_published_sets_were_made_with():
    """Snowball 2 gives `ad`, `intern`, `univers` and `organ`, which would merge headers."""
    assert list(map(stem, ["added", "international", "university", "organization"])) == [
        "add",
        "internat",
        "universiti",
        "organiz",
    ]
