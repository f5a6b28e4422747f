"""The program accuracies that Cho, Kim and Lee report, with RoBERTa-large."""

from nrpd_utils.study.runs import DOMAIN_TESTS, Row

_TABLE3 = {  # Average, Finance, Mechanical, Biology, Anonymized
    ("baseline", "finance", "10%"): (27.10, 36.73, 27.10, 25.28, 19.27),
    ("baseline", "mechanical", "10%"): (27.90, 28.77, 31.15, 29.19, 22.49),
    ("baseline", "biology", "10%"): (27.69, 29.75, 29.61, 31.29, 20.11),
    ("nrpd_no_description", "finance", "10%"): (28.35, 38.69, 27.09, 25.70, 21.93),
    ("nrpd_no_description", "mechanical", "10%"): (33.24, 34.36, 36.31, 33.24, 29.05),
    ("nrpd_no_description", "biology", "10%"): (31.60, 30.31, 32.54, 34.08, 29.47),
    ("nrpd_no_ssl", "finance", "10%"): (43.01, 50.00, 44.27, 44.27, 33.52),
    ("nrpd_no_ssl", "mechanical", "10%"): (47.19, 48.32, 52.01, 49.58, 38.83),
    ("nrpd_no_ssl", "biology", "10%"): (40.71, 38.82, 43.71, 44.41, 35.89),
    ("nrpd", "finance", "10%"): (64.59, 66.20, 67.18, 63.27, 61.73),
    ("nrpd", "mechanical", "10%"): (64.28, 64.94, 67.45, 62.01, 62.71),
    ("nrpd", "biology", "10%"): (63.79, 63.69, 64.25, 64.52, 62.70),
    ("baseline", "finance", "100%"): (54.61, 63.83, 51.68, 55.73, 47.21),
    ("nrpd", "finance", "100%"): (75.98, 79.61, 77.37, 73.32, 73.60),
}
_BY_TEST_SET = {
    ("baseline", "finqa", "100%"): {
        "finqa": 61.54,
        "financial_jargon": 11.49,
        "finqa_anonymized": 41.02,
        "numreason": 5.62,
    },
    ("baseline", "numreason", "100%"): {"finqa": 1.48, "numreason": 81.45},
    ("ssl", "descjargon", "100%"): {"descjargon": 98.2, "descjargon_anonymized": 68.2},
    ("ssl", "descjargon_anonymized", "100%"): {"descjargon": 97.2, "descjargon_anonymized": 97.1},
} | {run: dict(zip(("average", *DOMAIN_TESTS), figures, strict=True)) for run, figures in _TABLE3.items()}


def published(row: Row) -> float | None:
    """Return the paper's figure for a run on a test set. It prints none for Figure 3's curves or Appendix C."""
    return _BY_TEST_SET.get((row.run.method, row.run.train_set, row.run.train_size), {}).get(row.test_set)
