"""Confidence intervals and significance tests for accuracies and for gaps between them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from nrpd_utils.study.domain import table_of

SIGNIFICANCE = 0.05


class Gap(NamedTuple):
    """A difference of two accuracies in points, its 95% interval, and the two-sided p of the matching test."""

    points: float
    low: float
    high: float
    p: float
    paired: bool


def interval(scores: pd.Series) -> tuple[float, float]:
    """Return a 95% interval in percent: Wilson's for right-or-wrong verdicts, the normal one for means of several."""
    if scores.isin([0, 1]).all():
        low, high = stats.binomtest(int(scores.sum()), len(scores)).proportion_ci(method="wilson")
    else:
        low, high = scores.mean() + np.array([-1.96, 1.96]) * scores.sem()
    return 100 * max(0.0, low), 100 * min(1.0, high)


def p_value(first: pd.Series, second: pd.Series) -> float:
    """Return a two-sided p: McNemar's exact test on the same examples, and Fisher's on different ones."""
    if set(first.index) == set(second.index):
        differences = first - second
        better = len(differences[differences > 0])
        worse = len(differences[differences < 0])
        return float(stats.binomtest(better, better + worse).pvalue) if better + worse else 1.0
    return float(stats.fisher_exact([[int(s.sum()), len(s) - int(s.sum())] for s in (first, second)]).pvalue)


def p_text(p: float) -> str:
    """Return a p-value for print. A small one is given as a bound, since rounding would make it 0."""
    if np.isnan(p):
        return "n/a"
    return "<0.0001" if p < 1e-4 else f"{p:.4f}"


def _students(estimate: float, samples: list[list[float]]) -> tuple[float, float, float]:
    """Return Student's 95% interval and two-sided p for an estimate in points.

    Its variance is the sum of those of the samples' means, and the degrees of freedom are Welch and Satterthwaite's.
    """
    variances = np.array([np.var(sample, ddof=1) / len(sample) for sample in samples])
    freedom = variances.sum() ** 2 / (variances**2 / [len(sample) - 1 for sample in samples]).sum()
    error = 100 * np.sqrt(variances.sum())
    low, high = np.clip(stats.t.interval(1 - SIGNIFICANCE, freedom, estimate, error), -100, 100)
    return float(low), float(high), float(2 * stats.t.sf(abs(estimate) / error, freedom))


def interval_over_seeds(scores: pd.DataFrame) -> tuple[float, float]:
    """Return a 95% interval in percent for a mean accuracy, over examples (the rows) and seeds (the columns)."""
    if scores.shape[1] == 1:
        return interval(scores.iloc[:, 0])
    by_example = [*scores.mean(axis=1), 0, 1]  # With a made-up example at each extreme, as in `gap`.
    low, high, _ = _students(100 * scores.mean().mean(), [by_example, list(scores.mean())])
    return max(0.0, low), high


def gap(first: pd.DataFrame, second: pd.DataFrame, same_models: bool = False) -> Gap:
    """Return the first mean accuracy less the second. A frame has a row for each example and a column for each seed.

    The variance is that over examples, paired if their ids agree, plus that over the seeds of each side that has
    several. With `same_models` the sides are the same trained models on two test sets, so seeds are paired too.
    """
    a, b = first.mean(axis=1), second.mean(axis=1)
    paired = set(a.index) == set(b.index)
    # One made-up example at each extreme, after Agresti and Caffo, so that agreement on a few examples is no proof.
    samples = [[*(a - b), -1, 1]] if paired else [[*a, 0, 1], [*b, 0, 1]]
    by_seed = [(first.mean() - second.mean()).dropna()] if same_models else [first.mean(), second.mean()]
    samples += [list(means) for means in by_seed if len(means) > 1]
    points = float(100 * (a.mean() - b.mean()))
    low, high, p = _students(points, samples)
    return Gap(points=points, low=low, high=high, p=p, paired=paired)


def _by_table(scores: pd.Series) -> pd.Series:
    """Return a value for each of a domain's tables. Their mean is that of the scores, and so is its standard error.

    Questions about one table succeed and fail together, so the tables are the independent draws.
    """
    excess = (scores - scores.mean()).groupby(table_of).sum()
    return scores.mean() + excess * len(excess) / len(scores)


def interval_over_tables(scores: pd.Series) -> tuple[float, float]:
    """Return a 95% interval in percent for a domain's accuracy, after Korn and Graubard.

    It is Clopper and Pearson's, for the number of independent questions that would be as informative as these.
    """
    tables = _by_table(scores)
    if len(tables) < 2:
        return 0.0, 100.0
    share = scores.mean()
    variance = tables.var() / len(tables)
    # Where all the tables agree, nothing shows how alike the questions of one are, so each counts once.
    size = len(tables) if np.isclose(variance, 0) else min(len(scores), share * (1 - share) / variance)
    tail = SIGNIFICANCE / 2
    size *= (stats.t.ppf(tail, len(scores) - 1) / stats.t.ppf(tail, len(tables) - 1)) ** 2
    right = share * size
    low = stats.beta.ppf(tail, right, size - right + 1) if share > 0 else 0.0
    high = stats.beta.isf(tail, right + 1, size - right) if share < 1 else 1.0
    return 100 * float(low), 100 * float(high)


def gap_over_tables(first: pd.DataFrame, second: pd.DataFrame) -> Gap:
    """Return `gap` for two methods on a domain's questions, with its tables as the units."""
    return gap(first.apply(_by_table), second.apply(_by_table))
