"""Accuracy against the encoder's size, and what that size explains."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT

from nrpd_utils.core.errors import SettingsError
from nrpd_utils.report import encoders
from nrpd_utils.report.encoders import explanation
from nrpd_utils.report.results import read_report
from nrpd_utils.report.uncertainty import interval, interval_over_seeds


@pytest.mark.parametrize(
    ("verdict", "low", "high", "expected"),
    [
        ("not run", np.nan, np.nan, "not measured"),
        ("reproduced", 14, 22, "yes"),
        ("larger", 20, 28, "in part"),
        ("smaller", 4, 12, "overshoots"),
        ("larger", 36, 44, "no"),
        ("larger", 45, 53, "no"),
        ("undecided", -1, 41, "cannot tell"),
    ],
)
def test_size_explains_a_gap_only_if_the_larger_encoder_moves_it_towards_the_papers(verdict, low, high, expected):
    for sign in (1, -1):
        bounds = sorted((sign * low, sign * high))
        small = SimpleNamespace(our_gap=sign * 40, paper_gap=sign * 16)
        large = SimpleNamespace(
            verdict=verdict, our_gap=np.mean(bounds), low=bounds[0], high=bounds[1], paper_gap=sign * 16
        )
        assert explanation(small, large) == expected


def test_an_interval_over_seeds_widens_when_they_disagree():
    def seeds(*right):
        return pd.DataFrame({seed: (np.arange(400) < count).astype(float) for seed, count in enumerate(right)})

    alone = interval(seeds(200)[0])
    assert interval_over_seeds(seeds(200)) == alone
    assert interval_over_seeds(seeds(200, 200, 200)) == pytest.approx(alone, abs=0.1)
    low, high = interval_over_seeds(seeds(160, 200, 240))
    assert low < alone[0] - 5
    assert high > alone[1] + 5


@pytest.fixture(scope="module")
def studies():
    return encoders.with_other_encoders(read_report(ROOT / "figures" / "reference"))


def test_each_encoders_figure_is_the_mean_of_its_own_records(studies):
    frame = encoders.encoders_frame(studies)
    for study, seeds in zip(studies, (3, 1, 1), strict=True):
        records = [r.record for run, r in study.results.items() if run.name.startswith("nrpd_no_ssl-finance-10-")]
        line = frame.loc[study.encoder, "nrpd_no_ssl"]
        mean = np.mean([record["tests"]["finance"]["program_accuracy"] for record in records])
        assert (line.program_accuracy, line.seeds) == (pytest.approx(mean, abs=0.01), seeds)
        assert line.low < mean < line.high


def test_the_other_settings_that_differ_are_listed_and_those_that_agree_are_not(studies):
    differences = encoders.other_differences(studies)
    assert list(differences.loc["pretrain_examples"]) == ["unset", "24000", "not used"]
    assert "row_text" not in differences.index
    assert encoders.other_differences(studies[:1]).empty
    assert encoders.other_differences([replace(study, results={}) for study in studies]).empty


def test_a_study_that_tests_no_claim_does_not_hide_one_that_does(studies):
    minilm, base = studies[:2]
    baseline = {run: result for run, result in base.results.items() if run.method == "baseline"}
    partial = replace(base, settings=base.settings | {"encoder": "another"}, results=baseline)
    explained = encoders.claims_by_encoder([minilm, base, partial])
    assert explained.equals(encoders.claims_by_encoder([minilm, base]))
    assert set(encoders.claims_by_encoder([minilm, partial])["does size explain it?"]) == {"not measured"}


@pytest.mark.parametrize("tabulate", [encoders.encoders_frame, encoders.other_differences, encoders.claims_by_encoder])
def test_two_studies_of_one_encoder_are_refused_and_not_merged(studies, tabulate):
    with pytest.raises(SettingsError, match="Two of the studies have the encoder roberta-base"):
        tabulate([*studies, studies[1]])
