"""Intervals, verdicts, tables and plots, on constructed records of both editions."""

import itertools
import re
from dataclasses import replace
from html import escape

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from nrpd_utils.core.errors import DataError
from nrpd_utils.paper.blind import blind_kinds
from nrpd_utils.report import beyond, figures
from nrpd_utils.report.blind import save_blind_tables
from nrpd_utils.report.claims import CLAIMS, claims_frame, shown_claims, verdict
from nrpd_utils.report.comparison import compare
from nrpd_utils.report.results import FIRST_HELD_OUT, by_seed, check_results_file, read_report, results_frame
from nrpd_utils.report.show import show_table
from nrpd_utils.report.tables import TITLES, save_exhibit, save_results, save_table, table
from nrpd_utils.report.training import convergence, training_budget
from nrpd_utils.report.uncertainty import gap, interval, p_value
from nrpd_utils.study.records import Result, write_result, write_study
from nrpd_utils.study.runs import DOMAIN_TESTS, PRETRAINED_ON, YEARS_KEPT, Run, rows
from nrpd_utils.study.study import DEFAULTS

SSL, RULE = Run("ssl", "descjargon_anonymized"), Run("rule", "finqa", "0%")
NRPD, BASELINE = Run("nrpd", "finance", "10%"), Run("baseline", "finance", "10%")


def outcome(right, n=100, **columns):
    """An outcome in which the first `right` of `n` questions are answered rightly."""
    verdicts = [int(k < right) for k in range(n)]
    return {
        "ids": [f"q{k}" for k in range(n)],
        "program_correct": verdicts,
        "execution_correct": verdicts,
        "within_reach": [1] * n,
        "confidence": [k / n for k in range(n)],
        "programs": ["add(1, 2)"] * n,
    } | columns


def on_domains(right, **others):
    return dict.fromkeys(DOMAIN_TESTS, outcome(right)) | others


@pytest.fixture
def study(tmp_path):
    """Store a study of `{run: {test set: outcome}}` as its edition stores it, and open it."""

    def store(runs, edition=2, name="made", facts=None, **settings):
        folder = tmp_path / "figures" / name
        settings = DEFAULTS | {"anonymize_dates": True} | settings
        if edition == 1:
            del settings["anonymize_dates"]
        about = {"profile": "laptop", "repeats": 3, "settings": settings}
        write_study(folder, about | ({"edition": edition} if edition > 1 else {}))
        for run, outcomes in runs.items():
            curve = [[100, 10.0], [200, 30.0]]
            record = {
                "run": vars(run),
                "key": run.name,
                "settings": settings,
                "code": {"commit": None, "source": "made up"},
                "hardware": {},
                "seconds": 1.0,
                "notes": [],
                "dev": {"n": 10, "program_accuracy": 30.0},
                "tests": {
                    test_set: {"n": len(o["ids"])}
                    | {f"{m}_accuracy": 100 * np.mean(o[f"{m}_correct"]).item() for m in ("program", "execution")}
                    for test_set, o in outcomes.items()
                },
                "finished": "2026-01-01",
                "data": {f"{test_set}/test": f"edition {edition}" for test_set in outcomes},
                "pretrained": {"run": SSL.name} if run.method in PRETRAINED_ON else None,
                "train_examples": 20,
                "training": {"examples": 200, "dev": curve},
            }
            record |= {"dev_curve": curve, "stopped": "cap"} if edition > 1 else {}
            write_result(folder, Result(record | (facts or {}).get(run, {}), outcomes))
        return read_report(folder)

    return store


def test_intervals_and_tests_against_textbook_values():
    first, second = pd.Series([1] * 9 + [0] * 11), pd.Series([0] * 9 + [1] + [0] * 10)
    assert interval(pd.Series([1] * 50 + [0] * 50)) == pytest.approx((40.38, 59.62), abs=0.01)
    assert p_value(first, second) == pytest.approx(22 / 1024)
    assert p_value(first, second[::-1]) == pytest.approx(22 / 1024)
    assert [verdict(first, second), verdict(second, first), verdict(first, first)] == [
        "holds",
        "does not hold",
        "undecided at this size",
    ]


@pytest.mark.parametrize(
    ("seeds", "luck", "paired", "same_models"),
    [(1, 0, True, False), (1, 0, False, False), (3, 0.02, True, False), (3, 0.15, True, False), (3, 0.3, True, True)],
)
def test_a_gaps_interval_covers_the_true_gap_95_times_in_100(seeds, luck, paired, same_models):
    """In a probit model, where a question's ease, a seed's luck and each answer's own noise are normal."""
    rng, n, trials, skills = np.random.default_rng(0), 400, 600, np.array([0.6, 0.1])
    truth = -100 * np.diff(stats.norm.cdf(skills / np.sqrt(1 + luck**2 + 0.5**2)))[0]
    covered = 0
    for _ in range(trials):
        ease = rng.normal(size=(1 if paired else 2, n, 1))
        seed_luck = rng.normal(0, luck, (1 if same_models else 2, 1, seeds))
        first, second = 1.0 * (skills[:, None, None] + ease + seed_luck + rng.normal(0, 0.5, (2, n, seeds)) > 0)
        found = gap(pd.DataFrame(first), pd.DataFrame(second, np.arange(n) + (0 if paired else n)), same_models)
        covered += found.low <= truth <= found.high
    assert found.paired == paired
    # With several seeds the answers' own noise is counted in both variances, which errs on the wide side.
    assert 0.925 <= covered / trials <= (0.975 if seeds == 1 else 0.995)


def test_agreement_on_a_few_questions_does_not_show_nearness():
    same = pd.DataFrame([1.0, 0.0] * 5)
    assert gap(same, same).high > 5


@pytest.mark.parametrize(
    ("text", "right", "expected"),
    [
        ("Pretraining helps", 660, "reproduced"),  # The paper's gap is 16.2, and the other side has 500 of 1000.
        ("Pretraining helps", 550, "smaller"),
        ("Pretraining helps", 800, "larger"),
        ("Pretraining helps", 502, "undecided"),
        ("Pretraining helps", 400, "reversed"),
        ("5% beats", 550, "holds"),
        ("5% beats", 900, "holds"),
        ("5% beats", 500, "undecided"),
        ("5% beats", 400, "reversed"),
        ("SIPP is close", 480, "holds"),
        ("SIPP is close", 545, "undecided"),
        ("SIPP is close", 600, "larger"),
        ("SIPP is close", 400, "larger"),
    ],
)
def test_each_verdict(study, text, right, expected):
    (claim,) = (claim for claim in CLAIMS if text in claim.text)
    sides = {claim.higher: right, claim.lower: 500}
    report = study({run: {test_set: outcome(count, 1000)} for (run, test_set), count in sides.items()})
    line = claims_frame(report).loc[claim.text]
    assert (line.verdict, line.our_gap) == (expected, pytest.approx((right - 500) / 10))
    assert line.low < line.our_gap < line.high
    assert pd.isna(line.paper_gap) == (text != "Pretraining helps")


def test_only_a_claim_with_a_figure_of_the_papers_can_be_reproduced(study):
    claims = claims_frame(study({}))
    assert claims.kind.value_counts().to_dict() == {"figure": 15, "direction": 4, "ours": 2}
    assert list(claims.paper_gap.notna()) == list(claims.kind == "figure")
    assert all("jargon" in text for text in claims.index[claims.kind == "ours"])


def test_blind_descriptions_gain_and_losses(study):
    kinds = blind_kinds()
    wrong, reworded = ([key for key in kinds if kinds[key] == kind] for kind in ("wrong", "reworded"))
    ids = [*(f"same{k}" for k in range(180)), *reworded[:5], *wrong[:15], *(f"hard{k}" for k in range(50))]
    gold, blind, control = (outcome(right, 250, ids=ids) for right in (200, 180, 100))
    undescribed = replace(NRPD, method="nrpd_no_description")
    runs = {
        NRPD: {"finqa": gold, "finqa_blind": blind},
        undescribed: {"finqa": control, "finqa_blind": control},
        BASELINE: {"finqa": gold, "finqa_blind": gold},
        replace(NRPD, method="nrpd_no_ssl"): {"finqa": gold, "finqa_blind": blind},
    }
    report = study(runs, edition=3)
    scores, losses = save_blind_tables(report)
    *figures, share = scores.loc["nrpd", "finance", "10%"]
    assert figures == ["80.0", "72.0", "80.0", "72.0", "40.0 (NRPD w/o Des)"]
    assert list(map(int, re.findall(r"\d+", share))) == pytest.approx([80, 72, 88], abs=1)  # 80 of 100 questions.
    assert list(scores.loc["nrpd_no_ssl", "finance", "10%"])[-2:] == ["80.0 (Baseline)", "no clear gain"]
    assert losses.loc["nrpd", "finance", "10%"].to_dict() == {
        "points lost": "8.0",
        "wrong (n = 15)": "6.0",
        "right, worded otherwise (n = 5)": "2.0",
    }
    lines = results_frame(report).query("test_set == 'finqa_blind'")
    assert dict(zip(lines.method, lines.program_accuracy, strict=True)) == {"nrpd": 72, "nrpd_no_ssl": 72}


@pytest.mark.parametrize("method", ["nrpd_no_anonymization", "nrpd_uniform_programs"])
def test_the_gain_from_pretraining_is_not_credited_to_descriptions(study, method):
    ids = [f"same{k}" for k in range(250)]
    right = {method: 200, "nrpd_no_description": 100, "baseline": 50}
    runs = {
        replace(NRPD, method=name): dict.fromkeys(("finqa", "finqa_blind"), outcome(count, 250, ids=ids))
        for name, count in right.items()
    }
    scores, _ = save_blind_tables(study(runs, edition=3))
    assert scores.loc[method, "finance", "10%"]["no description"] == "40.0 (NRPD w/o Des)"


def test_a_described_run_is_not_set_against_one_that_had_other_labels(study):
    ids = [f"same{k}" for k in range(250)]
    described = dict.fromkeys(("finqa", "finqa_blind"), outcome(200, 250, ids=ids))
    control = dict.fromkeys(("finqa", "finqa_blind"), outcome(100, 250, ids=ids))
    scores, _ = save_blind_tables(study({replace(NRPD, train_set="finqa"): described, BASELINE: control}, edition=3))
    assert scores.loc["nrpd", "finqa", "10%"]["no description"] == "not run"


def test_runs_that_differ_only_in_their_training_set_are_told_apart_in_the_blind_table(study):
    ids = [f"same{k}" for k in range(250)]
    gold, blind = (outcome(right, 250, ids=ids) for right in (200, 180))
    runs = {
        NRPD: {"finqa": gold, "finqa_blind": blind},
        replace(NRPD, train_set="finqa"): {"finqa": gold, "finqa_blind": gold},
    }
    scores, _ = save_blind_tables(study(runs, edition=3))
    assert scores["program, blind"].to_dict() == {("nrpd", "finance", "10%"): "72.0", ("nrpd", "finqa", "10%"): "80.0"}


def test_seeds_give_the_mean_and_widen_the_interval(study):
    def with_seeds(*counts):
        runs = {replace(NRPD, seed=seed): on_domains(count) for seed, count in enumerate(counts)}
        return study(runs | {BASELINE: on_domains(30)}, name=str(counts[0]))

    steady, unsteady = with_seeds(60, 60, 60), with_seeds(80, 60, 40)
    lines = [claims_frame(report).loc["NRPD beats the baseline on 10%"] for report in (steady, unsteady)]
    assert [(line.our_gap, line.verdict, line.seeds) for line in lines] == [
        (30, "reproduced", "3 vs 1"),
        (30, "undecided", "3 vs 1"),
    ]
    assert list(table(unsteady, "table3").finance.iloc[[0, 9]]) == ["30.0 (36.7)", "60.0 ± 20.0 (66.2)"]
    assert list(by_seed(unsteady, "finance").loc["nrpd"]) == ["80.0", "60.0", "40.0", "60.0", "20.0"]


def test_a_run_not_made_or_made_otherwise_shows_as_missing(study):
    stale = {BASELINE: {"settings": DEFAULTS | {"anonymize_dates": True, "further_epochs": 9}}}
    other = replace(NRPD, method="nrpd_no_ssl")
    report = study({BASELINE: on_domains(10), other: on_domains(20)}, facts=stale)
    assert set(results_frame(report).query("status == 'measured'").run) == {other.name}
    assert table(report, "table3").loc[("nrpd", "finance", "10%"), "finance"] == "missing (66.2)"
    assert claims_frame(report).verdict["Pretraining helps"] == "not run"


def test_the_rule_is_held_to_the_rows_that_nrpd_saw(study):
    seen = outcome(50, within_reach=[1] * 60 + [0] * 20 + [1] * 20)
    full = Run("nrpd", "finqa")
    report = study(
        {NRPD: {"finance": seen}, full: {"finqa": seen}, RULE: {"finance": outcome(90), "finqa": outcome(90)}}
    )
    assert table(report, "table3").finance.droplevel([1, 2]).tail(2).to_dict() == {
        "rule_retrieved_rows": "70.0",
        "rule": "90.0",
    }
    assert beyond.comparisons(report).ours["On the retrieved rows, NRPD on 100% beats the rule"] == "50.0 vs 70.0"
    assert list(beyond.where_rows_suffice(report).loc["rule", "0%"]) == [87.5, 100, 90]
    (line,) = (line for line in figures.figure3(report).axes[0].lines if "Rule" in line.get_label())
    assert line.get_ydata()[0] == pytest.approx(70)


def tatqa_of_the_rule():
    """Right on the 40 questions that were tuned on, and on 30 of the other 60."""
    return {RULE: {"tatqa": outcome(70, ids=[FIRST_HELD_OUT if k == 40 else f"q{k}" for k in range(100)])}}


def test_tatqa_figures_leave_out_the_questions_that_were_tuned_on(study):
    report = study(tatqa_of_the_rule())
    line = results_frame(report).query("status == 'measured'").squeeze()
    assert (line.n, line.execution_accuracy) == (60, 50)
    assert beyond.beyond_table(report, "tatqa").tatqa["rule", "finqa", "0%"] == "50.0"


def test_a_released_results_file_passes_and_an_edited_one_does_not(study):
    report = study(tatqa_of_the_rule(), edition=1)
    save_results(replace(report, held_out_only=False))
    path = report.folder / "results.csv"
    released = path.read_text()
    assert ",tatqa,rule-finqa-0-s0,0,100,70.0," in released
    check_results_file(report)
    shortened = "".join(line for line in released.splitlines(keepends=True) if "measured" not in line)
    for edited in (released.replace(",70.0,", ",71.0,", 1), shortened):
        path.write_text(edited)
        with pytest.raises(DataError, match="not what the run records give"):
            check_results_file(report)
    save_results(replace(newer := study(tatqa_of_the_rule(), name="newer"), held_out_only=False))
    with pytest.raises(DataError):
        check_results_file(newer)


def test_a_budget_includes_pretraining(study):
    facts = {SSL: {"training": {"examples": 5000, "dev": [[5000, 90.0]]}}}
    budget = training_budget(study({SSL: {}, NRPD: {}, BASELINE: {}}, facts=facts))
    assert budget.total.to_dict() == {("baseline", "10%"): 200, ("nrpd", "10%"): 5200}
    assert training_budget(study({NRPD: {}}, name="with no record of pretraining")).total.isna().all()


def test_convergence_tells_a_run_cut_short_from_one_that_had_levelled_off(study):
    curve = [[100, 40.0], [200, 55.0], [300, 55.0], [400, 52.0]]
    facts = {NRPD: {"training": {"examples": 400, "dev": curve}, "dev_curve": curve, "stopped": "patience"}}
    new, old = study({NRPD: {}, BASELINE: {}}, facts=facts), study({BASELINE: {}}, edition=1, name="old")
    columns = ["examples seen", "best check at", "last gain", "stopped"]
    assert convergence(new)[columns].values.tolist() == [[200, 200, 20, "cap"], [400, 300, -3, "patience"]]
    assert convergence(old)[columns].values.tolist() == [[200, 200, 20, "fixed length"]]


@pytest.mark.parametrize(
    ("edition", "settings", "kept"),
    [(1, {}, True), (1, {"rename_years": True}, False), (2, {}, False), (2, {"anonymize_dates": False}, True)],
)
def test_a_caption_says_when_years_were_kept(study, edition, settings, kept):
    assert ("Years were kept" in study({}, edition, **settings).caption) == kept


@pytest.mark.parametrize(("edition", "runs_of"), [(1, 1), (2, 2), (2, 1), (2, None), (3, 3)])
def test_every_exhibit_is_made_for_each_edition_whole_or_in_part(study, edition, runs_of):
    runs, counts = {}, itertools.cycle(range(5, 16))
    for _, run, test_set in rows(0, 3, runs_of) if runs_of else ():
        runs.setdefault(run, {})[test_set] = outcome(next(counts), 20)
    report = study(runs, edition)
    tables = {name: save_exhibit(report, name) for name in TITLES}
    tables |= {name: beyond.save_beyond_table(report, name) for name in beyond.TABLES}
    assert list(beyond.headline(report)) == ["finqa", "finqa_reworded", "tatqa"]
    normalized = tables["descriptions"].get("finqa_reworded_normalized")
    assert (normalized is not None) == (edition > 2)
    if edition > 2:
        assert normalized["rule", "finqa", "0%"] == ""
        assert 25 <= float(normalized["nrpd", "finqa", "100%"]) <= 75
    claims = claims_frame(report)
    for frame in (claims, convergence(report), training_budget(report), beyond.where_rows_suffice(report)):
        save_table(report, "other", frame, "Another")
    assert any("missing" in frame.to_csv() for frame in tables.values()) == (runs_of != edition)
    assert (by_seed(report, "finance") == "missing").all(axis=None) == (runs_of is None)
    assert (claims.verdict == "not run").any() == (runs_of != edition)
    assert (len(claims) == len(CLAIMS)) == (YEARS_KEPT["anonymized"] in tables["table3"]) == (edition >= 2)
    assert ("financial_jargon_spelt_out" in tables["table1"]) == (edition >= 2)
    assert len(figures.figure3(report).axes) == min(edition, 2) + 1
    assert len(figures.heat_map(report).axes[0].get_xticklabels()) == min(edition, 2) + 4
    forest = figures.forest_plot(report)
    forest.draw_without_rendering()
    drawn = [label.get_text() for panel in forest.axes for label in panel.child_axes[0].get_yticklabels()]
    assert drawn == list(claims.verdict)


def line_of(out, test_set):
    start = ["table3", "nrpd", "finance", "10%", test_set]
    return next(line.split()[5:] for line in out.splitlines() if line.split()[:5] == start)


def test_compare_lists_the_settings_that_differ_and_never_rounds_p_to_zero(study, cli):
    study({NRPD: on_domains(10)}, name="first")
    study({NRPD: on_domains(90, biology=outcome(15))}, name="second", further_epochs=7)
    status, out, _ = cli("compare", "first", "second")
    assert status == 0
    assert out.split("\n\n")[1].split() == ["setting", "first", "second", "further_epochs", "100", "7"]
    assert line_of(out, "finance")[2:] == ["80.00", "<0.0001", "True"]
    assert float(line_of(out, "biology")[3]) == 2 / 2**5
    assert "same settings" in cli("compare", "first", "first")[1]


def test_compare_sets_like_against_like_across_editions(study, cli):
    kept = YEARS_KEPT["anonymized"]
    generated = {SSL: {"descjargon": {key: value for key, value in outcome(90).items() if key != "programs"}}}
    hashes = {f"{name}/test": name for name in DOMAIN_TESTS}
    old = study({NRPD: on_domains(60)} | generated, edition=1, name="old", facts={NRPD: {"data": hashes}})
    renamed = on_domains(60, anonymized=outcome(20), **{kept: outcome(64)})
    hashes |= {"anonymized/test": "dates renamed", f"{kept}/test": "anonymized"}
    new = study({NRPD: renamed} | generated, facts={NRPD: {"data": hashes}})
    for first, second, sign in ((old, new, 1), (new, old, -1)):
        lines = compare(first, second).query("exhibit != 'appendix_c'").set_index("test_set")
        assert "anonymized" not in lines.index
        assert list(lines.difference[[kept, "average"]]) == [4 * sign, sign]
        assert list(lines.paired[["finance", "descjargon"]]) == [True, False]
    assert "compared with years kept" in cli("compare", "old", "made")[1]
    assert {"anonymized", kept} <= set(compare(new, new).test_set)


def test_compare_gives_no_gain_and_no_p_where_the_tests_differ(study, cli):
    for name, right in {"first": 10, "second": 90}.items():
        hashes = {f"{test_set}/test": "same" for test_set in DOMAIN_TESTS} | {"biology/test": name}
        study({NRPD: on_domains(right)}, name=name, facts={NRPD: {"data": hashes}})
    out = cli("compare", "first", "second")[1]
    assert line_of(out, "finance")[2:] == ["80.00", "<0.0001", "True"]
    for test_set in ("biology", "average"):
        assert line_of(out, test_set) == ["10.00", "90.00", "n/a", "different", "tests", "False"]
    assert "the same questions, tables and gold programs" in out


KEPT = YEARS_KEPT["anonymized"]
LABELLED_TESTS = {*DOMAIN_TESTS, KEPT}
ANONYMIZED = {"anonymized", KEPT}
LEARNED = {"retrieval": "learned"}
SAMPLE = {"finqa_source": "sample"}


@pytest.mark.parametrize(
    ("first", "second", "different"),
    [
        ({}, LEARNED, set()),
        ({}, {"context_rows": 5}, set()),
        ({}, LEARNED | {"encoder": "other", "renaming_tokenizer": DEFAULTS["encoder"]}, set()),
        ({}, LEARNED | {"variation": "mine.py@1"}, set()),
        ({}, LEARNED | {"encoder": "other"}, ANONYMIZED),
        ({}, LEARNED | {"data_seed": 1}, ANONYMIZED),
        ({}, LEARNED | {"edition": 2}, ANONYMIZED),
        ({}, LEARNED | {"anonymize_dates": False}, {"anonymized"}),
        ({}, LEARNED | {"rename_years": True}, {"mechanical", "biology", "anonymized"}),
        ({}, LEARNED | {"test_on_dev": True}, LABELLED_TESTS),
        (SAMPLE, SAMPLE | LEARNED, set()),
        (SAMPLE, SAMPLE | LEARNED | {"data_seed": 1}, LABELLED_TESTS),
        ({"edition": 2}, {"edition": 2, "variation": "mine.py@1"}, LABELLED_TESTS - {"finance"}),
        ({"edition": 2}, LEARNED | {"edition": 1}, set()),
        ({}, {"further_epochs": 7}, LABELLED_TESTS),  # Nothing accounts for the hashes: it is another copy of FinQA.
    ],
)
def test_where_hashes_differ_compare_tells_another_context_from_another_test(study, first, second, different):
    reports = []
    for name, settings in {"first": first, "second": second}.items():
        runs = {NRPD: dict.fromkeys(LABELLED_TESTS, outcome(50)), SSL: {"descjargon": outcome(50)}}
        facts = {run: {"data": {f"{test_set}/test": name for test_set in runs[run]}} for run in runs}
        reports.append(study(runs, name=name, facts=facts, **{"edition": 3} | settings))
    for ordered in (reports, reports[::-1]):
        lines = compare(*ordered)
        assert set(lines.test_set[~lines.paired]) - {"average"} == different | {"descjargon"}


@pytest.mark.parametrize("change", [{"ids": [f"other {k}" for k in range(100)]}, {"steps": [2] * 100}])
def test_another_retrieval_does_not_hide_other_questions_or_programs(study, change):
    first = study({NRPD: {"finance": outcome(50, steps=[1] * 100)}}, name="first")
    second = study({NRPD: {"finance": outcome(50, steps=[1] * 100) | change}}, 3, "second", **LEARNED)
    assert set(compare(first, second).paired) == {False}


def test_a_table_is_ready_for_a_paper(study):
    report = study({NRPD: on_domains(70), BASELINE: on_domains(30, biology=outcome(80))})
    frame = save_exhibit(report, "table3")
    assert list(frame.index[:4]) == [("baseline", domain, "10%") for domain in DOMAIN_TESTS[:3]] + [
        ("nrpd_no_description", "finance", "10%")
    ]
    tex = (report.folder / "tables" / "table3.tex").read_text()
    assert re.findall(r"textbf{([\d.]+)", tex) == ["80.0", "70.0", "70.0", "70.0", "70.0"]
    assert "NRPD w/o SSL & Finance & 10\\%" in tex
    assert "nrpd_no_ssl" in (report.folder / "tables" / "table3.csv").read_text()


def test_the_papers_figures_never_stand_beside_those_of_invented_data(study):
    runs = {NRPD: on_domains(70), SSL: {"descjargon": outcome(90)}}
    for invented, shown in {"finqa_source": [False, True], "sec_source": [True, False]}.items():
        report = study(runs, name=invented, **{invented: "sample"})
        assert ["(" in save_exhibit(report, name).to_csv() for name in ("table3", "table4")] == shown


def test_each_claim_gets_a_verdict_only_if_its_own_test_sets_are_real(study):
    plain = replace(SSL, train_set="descjargon")
    runs = {NRPD: on_domains(90), BASELINE: on_domains(10)}
    runs |= {run: {"descjargon_anonymized": outcome(right)} for run, right in ((SSL, 95), (plain, 5))}
    both = ["NRPD beats the baseline on 10%", "Anonymized pretraining is more robust to new headers"]
    for invented, hidden in {"finqa_source": [True, False], "sec_source": [False, True]}.items():
        shown = shown_claims(study(runs, name=invented, **{invented: "sample"})).loc[both]
        assert list(shown.verdict) == ["invented data" if is_hidden else "larger" for is_hidden in hidden]
        assert list(shown.paper_gap.isna()) == hidden


@pytest.mark.parametrize("source", ["real", "sample"])
def test_only_real_data_is_plotted_against_the_paper(study, source):
    report = study({NRPD: on_domains(90), BASELINE: on_domains(10)}, finqa_source=source, sec_source=source)
    forest = figures.forest_plot(report)
    verdicts = {label.get_text() for label in forest.axes[0].child_axes[0].get_yticklabels()}
    assert (
        ("larger" in verdicts) == ("the paper's" in forest.axes[0].get_legend_handles_labels()[1]) == (source == "real")
    )


def test_a_shown_table_keeps_each_figure_whole_and_each_text_as_it_is():
    words = "a claim of <b>more</b> than the fifty letters at which pandas cuts a text short"
    frame = pd.DataFrame({"finqa": ["16.8 ± 1.2 (36.7)", "-1.4 (-4.3 to 1.5)", words]})
    html = show_table(frame).data
    assert "<th>FinQA</th>" in html
    assert "<td>16.8&nbsp;±&nbsp;1.2<br>(36.7)</td>" in html
    assert "<td>-1.4<br>(-4.3&nbsp;to&nbsp;1.5)</td>" in html
    assert f"<td>{escape(words)}</td>" in html
