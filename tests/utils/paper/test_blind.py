"""Sorting blind descriptions into the same, reworded and wrong."""

import pytest

from nrpd_utils.core.example import Example
from nrpd_utils.core.program import Program
from nrpd_utils.core.table import Table
from nrpd_utils.paper.blind import blind_kinds, kind_of
from nrpd_utils.paper.descriptions import blind_descriptions, table_only

GROWTH = Example(
    "1",
    "how fast did rent rise?",
    Table.from_rows([["", "2023", "2022"], ["rent", "$ 201", "$ 125"], ["wages", "$ 90", "$ 80"]]),
    program=Program.parse("subtract(201, 125), divide(#0, 125)"),
    answer=0.608,
    description="[ rent - rent ] / rent",
)


@pytest.mark.parametrize(
    ("description", "kind"),
    [
        ("[ rent - rent ] / rent", "same"),
        ("[ rent / rent ] - 1", "reworded"),
        ("[ rent - 125 ] / 125", "reworded"),
        ("[ wages - wages ] / wages", "wrong"),
        ("rent - rent", "wrong"),
        ("[ [ rent - rent ] / rent ] * 100", "wrong"),
        ("[ fees - fees ] / fees", "wrong"),
        ("[ rent -", "wrong"),
    ],
)
def test_a_description_is_right_if_some_choice_of_cells_gives_the_answer(description, kind):
    assert kind_of(description, GROWTH) == kind


def test_the_shipped_kinds_are_those_of_the_real_test_questions(real_data):
    written = blind_descriptions()
    examples = table_only(real_data / "finqa" / "test.json", "lexical", training=False)
    kinds = {example.id: kind_of(written[example.id], example) for example in examples}
    assert {key: kind for key, kind in kinds.items() if kind != "same"} == blind_kinds()
