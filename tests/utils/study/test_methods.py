"""The table of methods, and what is chosen and estimated from it."""

from dataclasses import replace
from pkgutil import resolve_name

import pytest

import nrpd_utils as nrpd
from nrpd_utils.core.errors import SettingsError
from nrpd_utils.study import Method, add_methods, notebooks, runner
from nrpd_utils.study.methods import ADDED_METHODS, PAPER_METHODS, all_methods
from nrpd_utils.study.runs import WORTH_RETESTING, Run, parent, phase


@pytest.fixture
def own_table():
    """Methods that a test adds are gone after it."""
    before = set(all_methods())
    yield
    for name in set(all_methods()) - before:
        del ADDED_METHODS[name]


@pytest.mark.parametrize("method", all_methods().values(), ids=all_methods())
def test_a_record_names_code_and_methods_that_exist(method):
    assert all(callable(resolve_name(name)) for name in (method.view, method.make, method.load) if name)
    assert {method.starts_from, method.reported_as} <= {None, *all_methods()}


def test_a_name_cannot_be_taken_twice_and_an_unknown_one_is_not_trained(own_table):
    for name in ("nrpd", "guided"):
        with pytest.raises(SettingsError, match=f"'{name}' already"):
            add_methods(replace(all_methods()[name], descriptions=False), code=__file__)
    with pytest.raises(SettingsError, match="cannot be called 'my-own'"):
        add_methods(Method("my-own"), code=__file__)
    with pytest.raises(SettingsError, match="no method 'nrdp'"):
        runner.make(nrpd.open_study("smoke"), Run("nrdp", "finqa"), [])


def test_the_papers_study_keeps_just_the_weights_that_the_extras_start_from():
    study = nrpd.open_study("smoke")
    starts = filter(None, (parent(run, study.settings) for run in study.beyond))
    needed = {run.name for run in starts if run.method in PAPER_METHODS and not run.is_pretraining}
    assert needed == {f"{name}-s0" for name in WORTH_RETESTING}


def test_each_run_is_in_a_later_phase_than_its_parent(own_table):
    third = Method("third", starts_from="self_described", trained_on=(("finqa", "10%"),), tested_on=("finqa",))
    add_methods(third, code=__file__)
    study = nrpd.open_study("smoke")
    runs = [*study.runs, *study.beyond]
    assert runs[-1].method == "third"
    for run in runs:
        if start := parent(run, study.settings):
            assert phase(start, study.settings) < phase(run, study.settings)
            assert runs.index(start) < runs.index(run)


def test_nrpd_run_counts_the_runs_beyond_the_paper(cli, monkeypatch):
    monkeypatch.setattr(notebooks, "_execute", lambda *_: None)
    status, _, err = cli("run", "--only", "09", "--set", "runs=rule-*,guided-finqa-10")
    assert status == 0
    assert "Its 2 runs: rule-finqa-0-s0, guided-finqa-10-s0" in err
