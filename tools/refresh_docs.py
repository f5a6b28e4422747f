"""Fill the marked blocks of the README and the docs from the committed study's records, so that no figure is typed."""

import re
import textwrap
from collections.abc import Callable
from functools import cache
from pathlib import Path

import pandas as pd

from nrpd_utils.core.files import read_json
from nrpd_utils.report import beyond, whole_page
from nrpd_utils.report.claims import GAP_COLUMNS, claims_frame
from nrpd_utils.report.equal_context import RULE_ON_RETRIEVED, sees_retrieved_rows
from nrpd_utils.report.published import published
from nrpd_utils.report.results import Report, by_cause, by_seed, read_report, results_frame
from nrpd_utils.report.tables import TITLES, declared, markdown, over_seeds, table
from nrpd_utils.report.training import convergence, training_budget
from nrpd_utils.report.uncertainty import interval
from nrpd_utils.study.records import read_results
from nrpd_utils.study.runs import CURVE_SIZES, DOMAIN_TESTS, METHODS, Row, Run

ROOT = Path(__file__).resolve().parents[1]
REFERENCE = ROOT / "figures" / "reference"
CONVERGED = REFERENCE / "converged"  # The whole-page arms on all the labels, under the rule for stopping.
PAGES = (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *sorted(ROOT.glob("nrpd_utils/weights/*/README.md")))
BLOCK = re.compile(r"(<!-- from the records: (\w+) -->\n).*?(<!-- end -->)", re.S)
HEADLINE_BEYOND = ("baseline", "self_described", RULE_ON_RETRIEVED.method, "nrpd", "nrpd_named_rows", "rule", "guided")

_read = cache(read_report)  # Many blocks quote the same study.


def _paragraph(text: str) -> str:
    return textwrap.fill(text, 120, break_on_hyphens=False)


def headline(report: Report) -> str:
    """Table 3 for the methods trained on Finance, with the rule held to the rows that they see."""
    frame = table(report, "table3").query("train_set == 'finance' or method == @RULE_ON_RETRIEVED.method")
    return markdown(frame.droplevel("train_set")[[*DOMAIN_TESTS, "average"]])


def headline_beyond(report: Report) -> str:
    """The main methods on FinQA and TAT-QA, each with what it is given."""
    tables = [beyond.beyond_table(report, name) for name in ("descriptions", "tatqa")]
    frame = pd.concat([tables[0][["finqa", "finqa_reworded"]], tables[1][["tatqa"]]], axis=1)
    frame = frame[frame.index.isin(HEADLINE_BEYOND, level="method")]
    runs = [Run(*keys) for keys in frame.index]
    frame.insert(0, "rows", ["retrieved" if sees_retrieved_rows(run) else "any" for run in runs])
    frame.insert(0, "description", ["yes" if run.descriptions else "no" for run in runs])
    return markdown(frame.droplevel("train_set"))


def claims(report: Report) -> str:
    """claims.csv, with the columns that fit a page."""
    frame = claims_frame(report)
    gaps = frame[GAP_COLUMNS].map("{:.1f}".format, na_action="ignore")
    return markdown(gaps.join(frame[["verdict", "ours", "seeds"]]))


def without_description(report: Report) -> str:
    """`self_described` against FinQANet's published figure, and whether the gap is within noise."""
    theirs = published(Row("", Run("baseline", "finqa"), "finqa"))
    ours = report.per_example(Run("self_described", "finqa", seed=report.seed), "finqa")
    if ours is None:
        return "`self_described` has not been run."
    low, high = interval(ours)
    return _paragraph(
        f"With no description, `self_described` scores {100 * ours.mean():.1f} (95% interval {low:.1f} to {high:.1f}) "
        f"and the paper's FinQANet {theirs:.1f}"
        + (": **the difference is within noise**." if low <= theirs <= high else ".")
    )


def rows_suffice(report: Report) -> str:
    """NRPD and the rule, apart on the questions that the retrieved rows can answer and on the rest."""
    return markdown(beyond.where_rows_suffice(report))


def machines(report: Report) -> str:
    """The processors and their hours. A resumed run's `seconds` has its last sitting alone, so training's is used."""
    frame = pd.DataFrame(
        r.record["hardware"]
        | {"hours": max(r.record["seconds"], r.record.get("training", {}).get("seconds", 0)) / 3600}
        for r in report.results.values()
    )
    totals = frame.groupby(["name", "precision", "threads"]).hours.agg(runs="size", hours="sum").round(1)
    return markdown(totals.rename_axis(index={"name": "processor"}))


def sizes(report: Report) -> str:
    """The size of each test set, with the ceiling that retrieval sets the paper's methods."""
    frame = results_frame(report).dropna(subset="n").query("test_set != 'average'").groupby("test_set", sort=False)
    retrieved = frame.apply(lambda lines: lines[lines.method.isin((*METHODS, "ssl"))].ceiling.min())
    ceilings = retrieved.map(lambda value: "" if pd.isna(value) else f"{value:.1f}")
    return markdown(pd.DataFrame({"n": frame.n.max(), "ceiling": ceilings}))


def candidates(study: Path) -> pd.DataFrame:
    """Dev accuracy on 10% of Finance for the rates of each folder in `tuning`, by the first run that has them."""
    names, lines = dict[tuple[float, ...], str](), []
    for folder in (*sorted(study.glob("tuning/*")), study / "from-pretrained", study):
        for result in read_results(folder):
            if result.run.method in METHODS and result.run == Run(result.run.method, "finance", "10%"):
                s = {"further_dropout": 0.1} | {k: v for k, v in result.record["settings"].items() if v is not None}
                rates = tuple(s[f"further_{key}"] for key in ("batch_size", "encoder_lr", "decoder_lr", "dropout"))
                name = names.setdefault(rates, folder.name)
                lines.append((name, *map(str, rates), result.run.method, result.record["dev"]["program_accuracy"]))
    index = ["candidate", "batch", "encoder's rate", "decoder's rate", "dropout"]
    frame = pd.DataFrame(lines, columns=[*index, "tuned", "dev"]).pivot_table("dev", index, "tuned", aggfunc="first")
    return frame.filter(METHODS).rename_axis(columns=None)


def tuning(report: Report) -> str:
    return markdown(candidates(report.folder).map("{:.1f}".format))


def shortcuts(report: Report) -> str:
    """Dev accuracy of each run in the study's `ablation` folder, beside that of the study's own."""
    switched_off = {"exact": "All three", "further": "The last two, in further training"}
    lines = [
        (result.run.method, which, *(r.record["dev"]["program_accuracy"] for r in (report.results[result.run], result)))
        for name, which in switched_off.items()
        for result in read_results(report.folder / "ablation" / name)
    ]
    frame = pd.DataFrame(lines, columns=["method", "switched off", "with", "without"])
    return markdown(frame.round(1).set_index("method"))


def controls(report: Report) -> str:
    """Dev accuracy of each run in the study's `controls` folder, beside that of the study's own."""
    lines = []
    for result in read_results(report.folder / "controls"):
        own, changed = (each.record["dev"]["program_accuracy"] for each in (report.results[result.run], result))
        lines.append((result.run.method, result.run.seed, own, changed))
    frame = pd.DataFrame(lines, columns=["method", "seed", "as in this study", "with the three settings"])
    return markdown(frame.round(1).set_index(["method", "seed"]))


def controls_apart(report: Report) -> str:
    """Dev accuracy at each seed with all three settings, and with one of them taken back."""
    names = {"chosen": "all three", "pointer": "but pointer=number", "attention": "but unscaled attention"}
    lines = [
        (settings, result.run.method, f"{result.record['dev']['program_accuracy']:.1f}")
        for folder, settings in names.items()
        for result in read_results(report.folder / "controls" / "gpu" / folder)
    ]
    seeds = pd.DataFrame(lines, columns=["settings", "method", "dev"]).groupby(["method", "settings"], sort=False).dev
    return markdown(seeds.agg(", ".join).unstack(fill_value="not run")[list(names.values())])


def gpu_check(report: Report) -> str:
    """What `make gpu-check` wrote."""
    record = read_json(report.folder / "gpu-check.json")
    timed = pd.DataFrame(record["roberta_large"]["precisions"]).T.round(1).rename_axis("precision")
    speedup = record["benchmark"]["train_speedup"]
    summary = _paragraph(
        f"On one {record['hardware']['name']}, {record['tests']['passed']} GPU tests passed, and MiniLM trained "
        f"{speedup:.1f} times as fast as the baseline. RoBERTa-large's shape, with the `paper` profile:"
    )
    return f"{summary}\n\n{markdown(timed.rename(columns=lambda name: name.replace('_', ' ')))}"


def paper_steps(report: Report) -> str:
    (result,) = read_results(REFERENCE / "paper-profile")
    history = result.record["training"]
    return (
        f"`{result.run.name}` took {history['step']} steps on {history['examples']} examples in "
        f"{history['seconds']:.0f} seconds, with a mean loss of {history['losses'][-1][1]:.2f}."
    )


def card(report: Report, run: Run) -> str:
    """A shipped file's dev accuracy beside the full weights', and the run's test figures."""
    record = report.results[run].record
    dev, tested = (run.train_set, "dev", record["dev"]["n"]), "This file" if run == whole_page.SHIPPED else "Full"
    tests = {name: test for name, test in record["tests"].items() if not name.startswith(("tatqa", "hitab"))}
    lines = [
        ("This file", *dev, record["packed"]["dev_program_accuracy"]),
        ("Full", *dev, record["dev"]["program_accuracy"]),
        *((tested, name, "test", test["n"], test["program_accuracy"]) for name, test in tests.items()),
    ]
    frame = pd.DataFrame(lines, columns=["Weights", "test_set", "Split", "n", "Accuracy"])
    return markdown(frame.round(1).set_index(["Weights", "test_set"]))


def page_scores(report: Report, columns: whole_page.Columns) -> str:
    return markdown(whole_page.scores(report, columns).droplevel("train_set"))


def page_converged(report: Report) -> str:
    """The arms that were trained to convergence on all the labels, and the gaps between them."""
    study = _read(CONVERGED)
    scores = whole_page.scores(study, whole_page.FINQA | whole_page.SHIFTED).droplevel(["train_set", "train_size"])
    gaps = whole_page.pretraining_gaps(study, ("100%",)).rename(columns=lambda name: f"Gain: {name.split(',')[0]}")
    return markdown(scores.T.join(gaps, how="inner").rename_axis(index="test_set", columns=None))


def page_stopping(report: Report) -> str:
    frames = {folder.name: convergence(_read(folder)) for folder in (REFERENCE, CONVERGED)}
    return markdown(pd.concat(frames, names=["study"]).query("run.str.startswith('whole_page')").iloc[:, 1:])


def page_headline(report: Report) -> str:
    right = report.per_example(whole_page.SHIPPED, "finqa_full", "execution_correct")
    assert right is not None
    low, high = interval(right)
    return _paragraph(
        f"On all {len(right):,} of FinQA's test questions, text and tables, with no description, `whole_page` has an "
        f"**execution accuracy of {100 * right.mean():.1f}** (95% interval {low:.1f} to {high:.1f}; study "
        "`reference`, profile `laptop`, one seed). It has 25M parameters. FinQANet's published figures are 50.0 with "
        "BERT-base and 61.2 with RoBERTa-large, which has 355M."
    )


def side_study(name: str) -> str:
    """The rows of Table 3 that a short study in `figures/reference` has, and what made them."""
    study = _read(REFERENCE / name)
    made = [(method, "finance", "10%") for method in METHODS if Run(method, "finance", "10%") in study.results]
    frame = table(study, "table3").loc[made, [*DOMAIN_TESTS, "average"]].droplevel(["train_set", "train_size"])
    return f"{markdown(frame)}\n\n" + _paragraph(
        f"Program accuracy after 10% of Finance, at one seed, with the paper's in brackets. {study.caption} "
        f"The records are in `figures/reference/{name}`."
    )


def seeds(report: Report) -> str:
    """The four methods on Finance by seed, with how long each seed's run was and why it stopped."""
    runs = convergence(report).filter(like="-finance-10-s", axis=0)
    methods = runs.groupby(lambda name: name.partition("-")[0])
    seen, stopped = methods["examples seen"].agg(lambda n: ", ".join(map(str, n))), methods.stopped.unique()
    return markdown(by_seed(report, "finance").join(seen).join(stopped.str.join(", ")))


def bench(report: Report, name: str = "bench.json") -> str:
    """The ratios in what `nrpd bench --json` printed."""
    ratios = pd.Series(read_json(report.folder / name)).filter(regex="_(speedup|ratio|share)$")
    return markdown(ratios.map("{:.2f}".format).rename_axis("key").to_frame("measured"))


def retrievers(report: Report) -> str:
    """What tools/train_retriever.py saved."""
    frame = pd.DataFrame(read_json(REFERENCE / "retriever.json")["table_only"]).set_index(["questions", "retrieval"])
    frame = frame.round({"within_reach": 1, "distracting_rows": 2, "sentences": 2})
    names = {"within_reach": "every operand in view (%)", "distracting_rows": "distracting rows"}
    return markdown(frame.rename(columns=names))


def held(report: Report) -> str:
    """What tools/score_held.py saved."""
    lines = {
        (split, way): {"n": record["n"], **record[way]}
        for split, record in read_json(REFERENCE / "held.json").items()
        for way in ("unheld", "held")
    }
    frame = pd.DataFrame.from_dict(lines, orient="index").rename_axis(["split", "search"]).round(1)
    return markdown(frame.rename(columns=lambda name: name.replace("_", " ")))


def notation(report: Report) -> str:
    """What tools/score_notation.py saved."""
    frame = pd.DataFrame.from_dict(read_json(REFERENCE / "notation.json")["tests"], orient="index")
    return markdown(frame.round(1).rename_axis("test_set").rename(columns={"program_accuracy": "program accuracy"}))


def _asked() -> pd.DataFrame:
    """What tools/score_rule.py saved, in percent."""
    lines = {tuple(key.split()): line["counts"] for key, line in read_json(REFERENCE / "asking.json").items()}
    counts = pd.DataFrame.from_dict(lines, orient="index").rename_axis(["method", "test_set", "tables", "description"])
    shares = (100 * counts).div(counts.sum(axis=1), axis=0).round(1)
    return shares.assign(n=counts.sum(axis=1))[["n", *counts]]


def asking(report: Report) -> str:
    words = {"report": "held out", "development": "developed on", "described": "yes", "undescribed": "no"}
    frame = _asked().reorder_levels(["tables", "test_set", "description", "method"])
    return markdown(frame.sort_index(ascending=[False, False, True, True]).rename(index=words))


def asking_headline(report: Report) -> str:
    lines = _asked().xs(("rule", "report", "undescribed"), level=("method", "tables", "description"))
    tatqa, hitab = lines.loc["tatqa"], lines.loc["hitab"]
    wrong = tatqa["wrong in sign"] + tatqa["wrong otherwise"]
    return _paragraph(
        f"It can still misread: with no description it got {tatqa.right:.0f}% of held-out TAT-QA questions right and "
        f"{wrong:.0f}% wrong, and it refused {hitab.refused:.0f}% of HiTab's questions about statistical tables."
    )


def stopping(report: Report) -> str:
    """The convergence table for the runs on Finance. tables/convergence.md has every run."""
    names = [run.name for run in report.results if (run.train_set, run.seed) == ("finance", report.seed)]
    frame = convergence(report)
    return markdown(frame[frame.index.isin(names)].drop(columns="pretrained"))


def curves(report: Report) -> str:
    lines = over_seeds(report, declared(report, "figure3")).query("method != 'baseline'")
    frame = lines.pivot(index=["test_set", "method"], columns="train_size", values="accuracy")
    return markdown(frame[list(CURVE_SIZES)].map(lambda value: "missing" if pd.isna(value) else f"{value:.1f}"))


def errors(report: Report) -> str:
    runs = [*(Run(method, "finance", "10%") for method in METHODS), Run("baseline", "finance"), Run("nrpd", "finance")]
    return markdown(by_cause(report, runs, "finance"))


BLOCKS: dict[str, Callable[[Report], str]] = {
    **{make.__name__: make for make in (headline, headline_beyond, sizes, paper_steps, errors)},
    **{make.__name__: make for make in (claims, without_description, rows_suffice, page_headline)},
    **{make.__name__: make for make in (seeds, curves, machines, asking, asking_headline, bench, tuning, shortcuts)},
    **{name: lambda report, name=name: markdown(table(report, name)) for name in TITLES},
    **{name: lambda report, name=name: markdown(beyond.beyond_table(report, name)) for name in beyond.TABLES},
    "controls": controls,
    "controls_apart": controls_apart,
    "gpu_check": gpu_check,
    "bench_roberta": lambda report: bench(report, "bench-roberta.json"),
    "held": held,
    "notation": notation,
    "retrievers": retrievers,
    "from_pretrained": lambda _: side_study("ten-minutes"),
    "quick": lambda _: side_study("quick"),
    "pretrained": lambda report: card(report, Run("ssl", "descjargon_anonymized")),
    "nrpd": lambda report: card(report, Run("nrpd", "finqa")),
    "whole_page": lambda report: card(report, whole_page.SHIPPED),
    "page_finqa": lambda report: page_scores(report, whole_page.FINQA),
    "page_shifted": lambda report: page_scores(report, whole_page.SHIFTED),
    "page_gaps": lambda report: markdown(whole_page.pretraining_gaps(report)),
    "page_converged": page_converged,
    "page_stopping": page_stopping,
    "page_coverage": lambda report: markdown(whole_page.coverage(report)),
    "budget": lambda report: markdown(training_budget(report)),
    "convergence": stopping,
    "comparisons": lambda report: markdown(beyond.comparisons(report)),
    "costs": lambda report: markdown(beyond.costs(report)),
}


def filled(text: str) -> str:
    def fill(block: re.Match[str]) -> str:
        return f"{block[1]}\n{BLOCKS[block[2]](_read(REFERENCE))}\n\n{block[3]}"

    return BLOCK.sub(fill, text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
