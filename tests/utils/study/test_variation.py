"""A variation sits the same tests as any study, and is made again whenever its hooks do something else."""

import sqlite3
import sys

import pytest

from nrpd_utils import open_study
from nrpd_utils.core.errors import MissingInputError, SettingsError
from nrpd_utils.report.comparison import compare
from nrpd_utils.report.results import read_report
from nrpd_utils.study.runner import carry_out, finished
from nrpd_utils.study.runs import Run
from nrpd_utils.study.sets import all_sets, with_sources
from nrpd_utils.study.showcase import SHOWCASE

BASELINE, SSL = Run("baseline", "finance", "10%"), Run("ssl", "descjargon_anonymized")
SMALL = {"sample_sizes": (20, 6, 6), "descjargon_sizes": (16, 4, 4)}

UNRENAMED = "def rename(example, candidates):\n    return example\n"
# No audit of Python's own file calls, and no reading of the source, would find this file.
READER = """
import os, sqlite3
from contextlib import closing
from dataclasses import replace

def side():
    with closing(sqlite3.connect(os.environ["SIDE_FILE"])) as database:
        return database.execute("pragma user_version").fetchone()[0]
"""
READING_HOOKS = {
    "describe": "def describe(example):\n    return str(side())",
    "one description": "def describe(example):\n    return str(side()) if example.id == os.environ['LAST'] else ''",
    "rename": "def rename(example, candidates):\n    return replace(example, question=str(side()))",
    "loss": "def loss(scores, right):\n    return side() * scores.logsumexp(-1)",
    "gradient": "def loss(scores, right):\n    x = scores.logsumexp(-1)\n    return side() * (x - x.detach())",
    "weights": "def model(generator):\n    generator.project[0].bias.data[0] = side() / 1e6",
    "dropout": "def model(generator):\n    generator.decoder.dropout.p = side() / 1e6",
    "frozen": "def model(generator):\n    generator.project.requires_grad_(side() == 1)",
    "forward": "def model(generator):\n    generator.project.register_forward_hook(lambda _, x, y: side() * y)",
}


@pytest.fixture
def varied(tmp_path, monkeypatch):
    """Open a small study whose variation is this source, or which has none."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "mine").mkdir()

    def call(source=None, **settings):
        if source is not None:
            (path := tmp_path / "mine" / "variation.py").write_text(source)
            settings["variation"] = str(path)
        return open_study("smoke", **SMALL | settings)

    return call


@pytest.fixture
def set_side_file(tmp_path, monkeypatch):
    """Put a number in the file that READER reads, which is outside the variation's folder."""
    monkeypatch.setenv("SIDE_FILE", str(tmp_path / "side.db"))

    def call(number):
        database = sqlite3.connect(tmp_path / "side.db")
        database.execute(f"pragma user_version = {number}")
        database.close()

    return call


def with_sets(study, run):
    for name in with_sources(name for name, _ in study.data_needed(run)):
        study.data.make(name)
    return study


def test_rename_touches_no_dev_or_test_set(varied):
    plain, data = varied().data, varied(UNRENAMED).data
    renamed = [name for name, entry in all_sets().items() if entry.notebook == "04_anonymize"]
    for name in with_sources(renamed):
        data.make(name)
    for name in renamed:
        for split in ("dev", "test"):
            assert data.load(name, split) == plain.load(name, split)
    assert data.load("biology", "train") == plain.load("finance", "train") != plain.load("biology", "train")
    assert data.anonymizer(0)(SHOWCASE[0], 0) == SHOWCASE[0] != plain.anonymizer(0)(SHOWCASE[0], 0)


def test_describe_reaches_labelled_generated_and_derived_sets(varied):
    data = varied("def describe(example):\n    return 'qqq'\n").data
    names = ("finqa", "biology", "anonymized", "descjargon_anonymized", "financial_jargon", "tatqa_plain", "hitab")
    for name in with_sources(names):
        data.make(name)
    assert {example.description for name in names for example in data.load(name, "test")} == {"qqq"}


def test_compare_pairs_studies_that_differ_in_what_the_method_is_shown(varied):
    def report(name, source=None, **settings):
        study = varied(source, name=name, **settings)
        for run in (SSL, BASELINE):
            carry_out(with_sets(study, run), run)
        return read_report(study.folder)

    plain = report("plain")
    own = report("own", UNRENAMED + "def describe(example):\n    return 'qqq'\n", context_rows=1, row_text="full")
    assert {"descjargon_anonymized", "biology", "average"} <= set(compare(plain, own).test_set)
    assert compare(plain, own).paired.all()
    assert not compare(own, report("reseeded", data_seed=1)).paired.any()


@pytest.mark.parametrize(
    ("hook", "run"),
    [
        *((hook, BASELINE) for hook in READING_HOOKS if hook != "rename"),
        ("describe", SSL),
        ("rename", SSL),
        ("rename", Run("baseline", "biology", "10%")),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_a_runs_key_follows_a_file_that_a_hook_reads(varied, set_side_file, monkeypatch, hook, run):
    monkeypatch.setenv("LAST", with_sets(varied(), BASELINE).data.load("finqa", "test")[-1].id)
    keys = []
    for number in (1, 2, 1):
        set_side_file(number)
        keys.append(with_sets(varied(READER + READING_HOOKS[hook]), run).key(run))
    assert keys[0] == keys[2] != keys[1]


def test_stale_data_is_not_read_even_if_nothing_is_made_again(varied, set_side_file):
    source = READER + READING_HOOKS["describe"]
    set_side_file(1)
    carry_out(with_sets(varied(source), BASELINE), BASELINE)
    assert finished(varied(source), BASELINE)
    set_side_file(2)
    with pytest.raises(MissingInputError, match=r"has not been made .* 04_anonymize"):
        finished(varied(source), BASELINE)
    assert finished(study := with_sets(varied(source), BASELINE), BASELINE) is None
    assert study.data.load("finance", "test")[0].description == "2"


def test_an_edited_module_is_imported_afresh_and_changes_the_key(varied, tmp_path):
    source = "from own_words import WORD\ndef describe(example):\n    return WORD\n"
    studies = []
    for word in ("one", "three"):
        (tmp_path / "mine" / "own_words.py").write_text(f"WORD = {word!r}\n")
        studies.append(varied(source))
    assert [study.data.variation.describe(SHOWCASE[0]).description for study in studies] == ["one", "three"]
    assert studies[0].method["variation"] != studies[1].method["variation"]


@pytest.mark.parametrize(
    "source",
    [
        "from functools import partial\ndef say(example, word): return word\ndescribe = partial(say, word='mine')",
        "from functools import cache\n@cache\ndef describe(example): return 'mine'",
        "class Sayer:\n    def __call__(self, example): return 'mine'\ndescribe = Sayer()",
        "class Sayer:\n    def say(self, example): return 'mine'\ndescribe = Sayer().say",
        "describe = lambda example: 'mine'",
    ],
    ids=["partial", "cached", "object", "method", "lambda"],
)
def test_any_callable_is_a_hook(varied, source):
    variation = varied(f"{source}\n{UNRENAMED}").data.variation
    assert variation.describe(SHOWCASE[0]).description == "mine"


def test_a_partial_of_our_own_function_is_a_hook_and_a_mere_import_is_not(varied):
    imports = "import functools\nfrom nrpd_utils import describe\nfrom nrpd_utils.paper.anonymization import rename\n"
    data = varied(imports + "rename = functools.partial(rename, years=True)", pretrain_dates_renamed=0).data
    assert "2022" not in data.anonymizer(0)(SHOWCASE[0], 0).question
    assert data.variation.own_describe is None


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (UNRENAMED + "def los(scores, right): return scores", "los, which is no hook"),
        (UNRENAMED + "import functools\nlos = functools.partial(max, 1)", "los, which is no hook"),
        (UNRENAMED + "model = 'bert'", "give it another name"),
        ("def loss(scores): return scores", r"loss\(scores, right\)"),
        ("def model(generator): generator.projet.reset()", "cannot be run: AttributeError"),
    ],
)
def test_a_misspelt_or_broken_hook_is_an_error(varied, source, cause):
    with pytest.raises(SettingsError, match=cause):
        varied(source)


def test_a_hook_may_draw_from_random_but_must_otherwise_repeat_itself(varied):
    source = "import random\ndef describe(example):\n    return str(random.random())\n"
    made = varied(source).data.make("finqa")
    assert varied(source).data.manifest("finqa")["splits"] == made["splits"]
    with pytest.raises(SettingsError, match="differently when it was run twice"):
        varied("import uuid\ndef describe(example):\n    return str(uuid.uuid4())\n").data.make("finqa")
