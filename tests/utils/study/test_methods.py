"""The table of methods, and what is chosen and estimated from it."""

import re
from dataclasses import replace
from pkgutil import resolve_name

import pytest
from conftest import ROOT

import nrpd_utils as nrpd
from nrpd_utils.core.errors import SettingsError
from nrpd_utils.report.results import read_report, results_frame
from nrpd_utils.study import notebooks, runner
from nrpd_utils.study.cluster import carry_out_all
from nrpd_utils.study.methods import ALL_METHODS, Method, add_methods
from nrpd_utils.study.runs import Run, parent, phase


@pytest.fixture
def own_table():
    """Methods that a test adds are gone after it."""
    before = set(ALL_METHODS)
    yield
    for name in set(ALL_METHODS) - before:
        del ALL_METHODS[name]


@pytest.mark.parametrize("method", ALL_METHODS.values(), ids=ALL_METHODS)
def test_a_record_names_code_and_methods_that_exist(method):
    assert all(callable(resolve_name(name)) for name in (method.view, method.make) if name)
    assert {method.starts_from, method.reported_as} <= {None, *ALL_METHODS}


def test_the_entry_in_the_docs_is_all_that_a_new_method_needs(own_table, with_data, monkeypatch):
    (entry,) = re.findall(r"```python\n(Method\(.*?)```", (ROOT / "docs" / "architecture.md").read_text(), re.S)
    add_methods(method := eval(entry))
    trained, train = [], runner.train
    monkeypatch.setattr(runner, "train", lambda *given: trained.append(given[1]) or train(*given))
    study = with_data(runs=f"{method.name}-*")
    *_, result = carry_out_all(study, [*study.runs, *study.beyond])
    assert result.record["pretrained"]["run"] == "ssl-descjargon_anonymized-100-s0"
    assert all(example.rows == tuple(range(1, len(example.table.rows))) for example in trained[-1])
    frame = results_frame(read_report(study.folder)).dropna(subset="n")
    assert set(frame[frame.method == method.name].test_set) == set(method.tested_on)


def test_a_name_cannot_be_taken_twice_and_an_unknown_one_is_not_trained(own_table):
    with pytest.raises(SettingsError, match="'nrpd' already"):
        add_methods(replace(ALL_METHODS["nrpd"], descriptions=False))
    with pytest.raises(SettingsError, match="no method 'nrdp'"):
        runner.make(nrpd.open_study("smoke"), Run("nrdp", "finqa"), [])


def test_each_run_is_in_a_later_phase_than_its_parent(own_table):
    add_methods(Method("third", starts_from="self_described", trained_on=(("finqa", "10%"),), tested_on=("finqa",)))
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
