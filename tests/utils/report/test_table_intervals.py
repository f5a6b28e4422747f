"""Intervals for a domain, where the questions about one table are not independent."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from nrpd_utils.report.uncertainty import gap_over_tables, interval, interval_over_tables


def scores(tables):
    """Return the verdicts of each table's questions, by id."""
    verdicts = {f"{table}:{line}": right for table, own in enumerate(tables) for line, right in enumerate(own)}
    return pd.Series(verdicts, dtype=float)


def test_with_a_question_to_a_table_it_is_the_exact_binomial_interval():
    exact = stats.binomtest(120, 200).proportion_ci()
    found = interval_over_tables(scores([[1]] * 120 + [[0]] * 80))
    assert found == pytest.approx((100 * exact.low, 100 * exact.high), abs=0.05)


def test_asking_each_question_ten_times_adds_no_certainty():
    first, second = [[1]] * 30 + [[0]] * 20, [[1]] * 20 + [[0]] * 30
    once = [scores(tables) for tables in (first, second)]
    often = [scores([own * 10 for own in tables]) for tables in (first, second)]
    assert interval_over_tables(often[0]) == pytest.approx(interval_over_tables(once[0]), abs=0.5)
    gaps = [gap_over_tables(a.to_frame(), b.to_frame()) for a, b in (once, often)]
    assert gaps[1] == pytest.approx(gaps[0])
    assert gaps[0].points == pytest.approx(20)


def test_one_table_says_nothing_of_others():
    assert interval_over_tables(scores([[1, 1, 0, 1]])) == (0, 100)


def test_it_covers_the_truth_where_the_interval_over_questions_does_not():
    rng = np.random.default_rng(0)
    samples = [scores([rng.random(12) < rng.beta(0.5, 0.5) for _ in range(10)]) for _ in range(100)]

    def coverage(bounds):
        return np.mean([low <= 50 <= high for low, high in map(bounds, samples)])

    assert coverage(interval_over_tables) >= 0.93
    assert coverage(interval) < 0.7
