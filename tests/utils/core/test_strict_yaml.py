"""Profiles and glossaries: a key stands once, and aliases stay within bounds."""

import pytest
import yaml
from conftest import ROOT

from nrpd_extras.ask.glossary import read_glossary
from nrpd_utils.core.errors import DataError, SettingsError
from nrpd_utils.core.strict_yaml import read_yaml


def nested(level):
    """Ten levels, each of which repeats the one before it nine times."""
    lines = [f"k{n}: &k{n} " + level.format(", ".join([f"*k{n - 1}"] * 9)) for n in range(1, 10)]
    return "\n".join(["k0: &k0 {a: 1}", *lines])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seed: 1\nname: a\nseed: 2", "'seed' is given twice, on lines 1 and 3"),
        ("outer:\n  - {1: a, '1': b}", "'1' is given twice"),
        (nested("[{}]"), "aliases"),
        (nested("{{<<: [{}]}}"), "aliases"),
        ("loop: &loop [*loop]", "aliases"),
        ("day: 2024-13-45", "month must be"),
        ("a: [", "cannot be read"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(SettingsError, match=cause):
        read_yaml(tmp_path / "mine.yaml", error=SettingsError)


def test_modest_aliases_and_merges_are_read(tmp_path):
    (tmp_path / "mine.yaml").write_text("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}")
    assert read_yaml(tmp_path / "mine.yaml") == {"a": {"x": 1, "y": 2}, "b": {"x": 1, "y": 3}}


@pytest.mark.parametrize("path", sorted((ROOT / "params").glob("*.yaml")), ids=lambda path: path.stem)
def test_a_shipped_profile_is_read_as_plain_yaml_is(path):
    assert read_yaml(path) == yaml.safe_load(path.read_bytes())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.yaml", "burden: rent / wages\nburden: wages / rent"),
        ("g.yaml", "burden: rent / wages\nBurdens: wages / rent"),
        ("g.json", '{"burden": "rent / wages", "burden": "wages / rent"}'),
        ("g.csv", "term,description\nburden,rent / wages\nburden,wages / rent"),
    ],
)
def test_a_term_that_is_given_twice_is_refused(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(DataError, match=r"'burden'.* twice|twice.* 'burden'"):
        read_glossary(tmp_path / name)


def test_a_glossary_keeps_numbers_as_text(tmp_path):
    (tmp_path / "g.yaml").write_text("dozen: 12")
    assert read_glossary(tmp_path / "g.yaml") == {"dozen": "12"}
