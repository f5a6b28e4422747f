"""`nrpd export`: no split passes for another, the formats hold everything, and the card tells the truth."""

from dataclasses import fields

import pandas as pd
import pyarrow.parquet as pq
import pytest

import nrpd_utils as nrpd
from nrpd_utils.data.finqa import SPLITS, read_finqa
from nrpd_utils.paper.context import with_context
from nrpd_utils.study.export import FIELDS


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("work")


@pytest.fixture(autouse=True)
def shared_stages(own_folders, work, monkeypatch):
    """The sample is made once for these tests."""
    monkeypatch.setenv("NRPD_WORK", str(work))


def names_in(folder):
    return {path.name for path in folder.iterdir()}


@pytest.mark.parametrize(("given", "name"), [("DescJargon-500", "descjargon"), ("biology", "biology")])
def test_a_set_is_exported_whole_in_each_format_with_a_file_for_each_split(cli, tmp_path, given, name):
    for suffix in ("jsonl", "parquet", "json"):
        status, _, err = cli("export", given, "--out", tmp_path / f"set.{suffix}")
        assert (status, "invented" in err) == (0, True)
        assert "invented" in (tmp_path / f"set.{suffix}.card.md").read_text()
        assert names_in(tmp_path / f"set.{suffix}") == {f"{split}.{suffix}" for split in SPLITS}
    for split in SPLITS:
        examples = nrpd.open_study("smoke").data.load(name, split)
        lines = pd.read_json(tmp_path / "set.jsonl" / f"{split}.jsonl", lines=True)
        for frame in (lines, pd.read_parquet(tmp_path / "set.parquet" / f"{split}.parquet")):
            assert list(zip(frame.id, frame.program, strict=True)) == [(e.id, str(e.program)) for e in examples]
            assert set(frame.split) == {split}
        records = read_finqa(tmp_path / "set.json" / f"{split}.json")
        assert [record.description for record in records] == [e.description for e in examples]
        read = [with_context(record, "official") for record in records]
        for field in ("question", "table", "program", "answer", "rows", "prose", "prose_after"):
            assert [getattr(e, field) for e in read] == [getattr(e, field) for e in examples]
    assert set(pd.read_parquet(tmp_path / "set.parquet").split) == set(SPLITS)
    assert "should end in" in cli("export", given, "--out", tmp_path / "set.csv")[2]


def test_every_set_has_one_schema_with_every_field_of_an_example(cli, tmp_path):
    for name in ("finqa", "finqa_full"):  # One has no prose, and the other no rows.
        assert cli("export", name, "--split", "dev", "--out", tmp_path / f"{name}.parquet")[0] == 0
    schema = pq.read_schema(tmp_path / "finqa.parquet")
    assert schema.equals(pq.read_schema(tmp_path / "finqa_full.parquet"))
    assert set(schema.names) == FIELDS.keys() == {"split", *(field.name for field in fields(nrpd.Example))}


@pytest.mark.parametrize(
    ("name", "splits"), [("finqa", {"train", "dev"}), ("finqa_undescribed", {"dev"}), ("tatqa", {"test"})]
)
def test_dev_examples_are_never_called_test(cli, tmp_path, name, splits):
    export = ("export", name, "--set", "test_on_dev=true")
    assert cli(*export, "--out", tmp_path / "set.parquet")[0] == 0
    assert set(pd.read_parquet(tmp_path / "set.parquet").split) == splits
    card = (tmp_path / "set.parquet.card.md").read_text()
    assert {split for split in SPLITS if f"\n| {split} " in card} == splits
    status, _, err = cli(*export, "--split", "test", "--out", tmp_path / "one.parquet")
    assert (status, "test_on_dev" in err) == ((0, False) if "test" in splits else (2, True))


def test_the_card_names_a_variation_and_any_other_change(cli, tmp_path):
    (tmp_path / "mine.py").write_text("def describe(example):\n    return 'x'\n")
    changes = ("--set", f"variation={tmp_path / 'mine.py'}", "--set", "context_rows=2")
    assert cli("export", "finqa", "--out", tmp_path / "set.jsonl", *changes)[0] == 0
    card = (tmp_path / "set.jsonl.card.md").read_text()
    assert "variation=mine.py" in card
    assert "context_rows=2" in card
    assert str(tmp_path) not in card


@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "json"])
def test_an_export_replaces_an_export(cli, tmp_path, suffix):
    out, contents = tmp_path / f"set.{suffix}", set()
    for split in ("dev", "test"):
        assert cli("export", "finqa", "--split", split, "--out", out)[0] == 0
        contents.add(out.read_bytes())
    assert len(contents) == 2


@pytest.mark.parametrize("options", [(), ("--split", "test")])
def test_an_export_spares_its_sources(cli, options):
    data = nrpd.open_study("smoke").data
    data.make("tatqa")
    for source in (data.tatqa_file(), data.finqa_file("test"), data.folder("tatqa") / "test.parquet"):
        before = source.read_bytes()
        assert cli("export", "tatqa", "--out", source, *options)[0] == 2
        assert source.read_bytes() == before


def test_a_users_own_card_is_kept_and_nothing_is_written(cli, tmp_path):
    (tmp_path / "set.json.card.md").write_text("my notes")
    assert cli("export", "finqa", "--out", tmp_path / "set.json")[0] == 2
    assert (names_in(tmp_path), (tmp_path / "set.json.card.md").read_text()) == ({"set.json.card.md"}, "my notes")


def test_the_splits_of_two_sets_are_not_mixed(cli, tmp_path):
    assert cli("export", "finqa", "--out", tmp_path / "set.jsonl")[0] == 0
    before = (tmp_path / "set.jsonl" / "test.jsonl").read_bytes()
    status, _, err = cli("export", "tatqa", "--out", tmp_path / "set.jsonl")
    assert (status, "train.jsonl would be taken for a split" in err) == (2, True)
    assert (tmp_path / "set.jsonl" / "test.jsonl").read_bytes() == before
