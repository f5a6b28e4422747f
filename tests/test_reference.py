"""The committed study opens, agrees with itself, and is what the README and the docs quote."""

import math
import re
import runpy
import shutil

import pandas as pd
import pytest
from conftest import ROOT

from nrpd_utils.report.claims import SIGNIFICANCE
from nrpd_utils.report.results import check_results_file, p_value, read_report
from nrpd_utils.study.runs import DOMAIN_TESTS, Run
from nrpd_utils.study.settings import load_settings

REFERENCE = ROOT / "figures" / "reference"


def test_results_csv_is_what_the_records_give_under_the_laptop_profile():
    report = read_report(REFERENCE)
    check_results_file(report)
    assert report.settings == load_settings("laptop").method()
    assert len(report.results) == len(list(REFERENCE.glob("runs/*.json"))) > 0


def test_the_readme_and_the_docs_quote_the_records():
    tool, report = runpy.run_path(str(ROOT / "tools" / "refresh_docs.py")), read_report(REFERENCE)
    texts = [page.read_text(encoding="utf-8") for page in tool["PAGES"]]
    assert {block[1] for text in texts for block in tool["BLOCK"].findall(text)} == tool["BLOCKS"].keys()
    for text in texts:
        assert text == tool["filled"](text, report), "Run make docs."


def test_the_readmes_headline_is_results_csv():
    results = pd.read_csv(REFERENCE / "results.csv").query("exhibit == 'table3'").set_index(["run", "test_set"])
    readme = re.sub(" +", " ", (ROOT / "README.md").read_text())
    for method in ("baseline", "nrpd"):
        rows = [results.loc[f"{method}-finance-10-s0", test_set] for test_set in (*DOMAIN_TESTS, "average")]
        assert f"| {method} | 10% | " + " | ".join(f"{r.program_accuracy:.1f} ({r.paper:.1f})" for r in rows) in readme
    margin = max((results.high - results.program_accuracy).max(), (results.program_accuracy - results.low).max())
    assert f"up to {math.ceil(margin)} points either way" in readme


def test_the_docs_quote_the_dev_scores_with_and_without_the_shortcuts():
    text = (ROOT / "docs" / "performance.md").read_text()
    for method, ablation in {"nrpd_no_ssl": "exact", "nrpd": "further"}.items():
        folders = (REFERENCE / "tuning" / "a", REFERENCE / "ablation" / ablation)
        on, off = (read_report(f).results[Run(method, "finance", "10%")].record["dev"] for f in folders)
        assert f"| {on['program_accuracy']:.1f} | {off['program_accuracy']:.1f} |" in text


@pytest.mark.parametrize("control", ["nrpd_no_anonymization", "nrpd_uniform_programs"])
def test_the_docs_are_right_that_the_controls_do_not_differ_from_nrpd_on_real_questions(control):
    report, runs = read_report(REFERENCE), [Run(method, "finance", "10%") for method in ("nrpd", control)]
    for test_set in DOMAIN_TESTS:
        assert p_value(*(report.per_example(run, test_set) for run in runs)) >= SIGNIFICANCE


def test_a_reader_rebuilds_the_exhibits_from_the_records_alone(cli, tmp_path):
    copy = shutil.copytree(
        REFERENCE, tmp_path / "figures" / "reference", ignore=shutil.ignore_patterns("tables", "*.csv")
    )
    assert cli("run", "--profile", "laptop", "--name", "reference", "--only", "08")[0] == 0
    for name in ("results.csv", "tables/table3.md", "tables/claims.md"):
        assert (copy / name).read_text() == (REFERENCE / name).read_text()
