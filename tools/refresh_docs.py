"""Fill the marked blocks of the README and the docs from the committed study's records, so that no figure is typed."""

import re
import textwrap
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import nbformat
import pandas as pd

from nrpd_utils.core.files import read_json
from nrpd_utils.report import beyond, encoders, own_domain, whole_page
from nrpd_utils.report.blind import blind_losses, blind_scores
from nrpd_utils.report.claims import KINDS, claims_of_kind
from nrpd_utils.report.equal_context import RULE_ON_RETRIEVED, with_equal_context
from nrpd_utils.report.names import printed_name
from nrpd_utils.report.published import published
from nrpd_utils.report.results import Report, read_report
from nrpd_utils.report.tables import TITLES, markdown, table
from nrpd_utils.report.uncertainty import interval
from nrpd_utils.study.domain import OWN, WEIGHTS_ALONE
from nrpd_utils.study.records import read_results
from nrpd_utils.study.runs import DOMAIN_TESTS, METHODS, Row, Run

ROOT = Path(__file__).resolve().parents[1]
REFERENCE = ROOT / "figures" / "reference"
ROBERTA = "encoders/roberta-base"  # This and the next two are subfolders of it.
LARGE = "encoders/roberta-large"
PLAIN = "plain"  # The plain model, on which the rates and the shortcuts were compared.
PAGES = (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *sorted(ROOT.glob("nrpd_utils/weights/*/README.md")))
RESULTS_NOTEBOOK = ROOT / "notebooks" / "08_results.ipynb"  # Its last cell has the conclusion.
BLOCK = re.compile(r"(<!-- from the records: (\w+) -->\n).*?(<!-- end -->)", re.S)
IN_WORDS = {
    "baseline": "Baseline: neither part",
    "nrpd_no_description": "Pretraining alone",
    "nrpd_no_ssl": "Descriptions alone",
    "nrpd": "NRPD: both parts",
    RULE_ON_RETRIEVED.method: "An untrained rule, with descriptions",
}

_read = cache(read_report)  # Many blocks quote the same study.


def _paragraph(text: str) -> str:
    return textwrap.fill(text, 120, break_on_hyphens=False)


def _roberta(report: Report) -> Report:
    return _read(report.folder / ROBERTA)


def headline(report: Report) -> str:
    """Table 3 for the methods trained on Finance, by encoder, with the rule held to the rows that they see."""
    studies = {"RoBERTa-large": _read(report.folder / LARGE), "RoBERTa-base": _roberta(report), "MiniLM": report}
    tables = {encoder: table(study, "table3") for encoder, study in studies.items()}
    frame = pd.concat(tables, names=["Encoder"])[[*DOMAIN_TESTS, "average"]].reset_index()
    frame = frame.query("train_set == 'finance' or method == @RULE_ON_RETRIEVED.method")
    frame = frame[~frame.finance.str.startswith("missing")].drop(columns="train_set")
    frame.loc[frame.method == RULE_ON_RETRIEVED.method, "Encoder"] = ""
    frame = frame.replace({"method": IN_WORDS}).rename(columns={"train_size": "Labels"})
    return markdown(frame.set_index(["Encoder", "method", "Labels"]))


def findings(report: Report) -> str:
    """The conclusion. tests/test_reference.py holds its words to the verdicts."""

    def score(method: str, size: str = "10%", test_set: str = "finance", study: Report = report) -> str:
        return f"{100 * study.per_seed(Run(method, 'finance', size), test_set).mean().mean():.1f}"

    def papers(method: str, size: str = "10%") -> str:
        return f"{published(Row('', Run(method, 'finance', size), 'finance')):.1f}"

    roberta = _roberta(report)
    base = {method: score(method, study=roberta) for method in METHODS}
    large = {method: score(method, study=_read(report.folder / LARGE)) for method in ("baseline", "nrpd_no_ssl")}
    rule = 100 * with_equal_context(report).per_seed(RULE_ON_RETRIEVED, "finance").mean().mean()
    blind = blind_scores(report).loc["nrpd", "finqa", "100%"]
    share, _, bounds = blind["gain that survives (%)"].partition(" ")
    sentences = (
        f"**The main result holds:** with RoBERTa-base and a tenth of the labels NRPD scores {base['nrpd']} to the "
        f"baseline's {base['baseline']} (the paper has {papers('nrpd')} and {papers('baseline')}), and still "
        f"{score('nrpd', test_set='anonymized', study=roberta)} when the headers are random tokens. What each "
        "part adds is within chance of the paper's figure.",
        f"**More labels add less than in the paper:** on a tenth NRPD already beats the baseline's "
        f"{score('baseline', '100%', study=roberta)} on all of them, but on all it reaches only "
        f"{score('nrpd', '100%', study=roberta)}, short of the paper's {papers('nrpd', '100%')}.",
        "**The paper's ranking of the two parts holds only with a larger encoder:** descriptions alone beat "
        f"pretraining alone with RoBERTa-base ({base['nrpd_no_ssl']} to {base['nrpd_no_description']}), and trail it "
        f"with MiniLM ({score('nrpd_no_ssl')} to {score('nrpd_no_description')}), though by a gap within chance.",
        f"**MiniLM's gains from pretraining are too wide, mostly because it is small:** it reaches {score('nrpd')} "
        f"with NRPD, well above its baseline's {score('baseline', '100%')} on all the labels, but without pretraining "
        "it stays far below both RoBERTa-base and the paper.",
        "**Descriptions alone do better than in the paper, with its own encoder:** RoBERTa-large scores "
        f"{large['nrpd_no_ssl']} on Finance to the paper's {papers('nrpd_no_ssl')}. Its baseline there is level with "
        f"the paper's ({large['baseline']} to {papers('baseline')}).",
        "**The paper's descriptions are made from the answer:** with model-written ones that are not, NRPD on all of "
        f"FinQA's labels falls from {blind['program, gold']} to {blind['program, blind']}, and keeps {share}% {bounds} "
        "of its gain over the baseline.",
        f"**An untrained rule** that reads the paper's descriptions and MiniLM's rows scores {rule:.1f}, as well as "
        "NRPD with MiniLM on a tenth of the labels.",
    )
    bullet = textwrap.TextWrapper(120, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)
    return "\n".join(map(bullet.fill, sentences))


def claims(report: Report, kind: str) -> str:
    return markdown(claims_of_kind(report, kind))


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
    return markdown(candidates(report.folder / PLAIN).map("{:.1f}".format))


def shortcuts(report: Report) -> str:
    """Dev accuracy of each run in the plain model's `ablation` folder, beside that of its own."""
    plain = _read(report.folder / PLAIN)
    switched_off = {"exact": "All three", "further": "The last two, in further training"}
    lines = [
        (result.run.method, which, *(r.record["dev"]["program_accuracy"] for r in (plain.results[result.run], result)))
        for name, which in switched_off.items()
        for result in read_results(plain.folder / "ablation" / name)
    ]
    frame = pd.DataFrame(lines, columns=["method", "switched off", "with", "without"])
    return markdown(frame.round(1).set_index("method"))


def _dev_at_two_seeds(study: Report, method: str) -> str:
    runs = [Run(method, "finance", "10%", seed) for seed in (0, 1)]
    scores = [study.results[run].record["dev"]["program_accuracy"] for run in runs if run in study.results]
    return ", ".join(f"{score:.1f}" for score in scores) or "not run"


def controls(report: Report) -> str:
    """Dev accuracy of the two controls in the study, and in each side study that changes its settings."""
    folders = [path.parent for path in report.folder.glob("controls/**/study.json")]
    folders.sort(key=lambda folder: (folder.name != "no_dropout", folder.name, folder.parent.name))
    lines = []
    for study in (report, *map(_read, [*folders, report.folder / PLAIN])):
        settings = study.settings
        differing = [key for key, value in settings.items() if value != report.settings[key]]
        others = [key for key in differing if key not in ("cold_dropout", "further_tests")]
        line = {
            "dropout": str(settings["cold_dropout"]),
            "other changes": ", ".join(f"`{key}={settings[key]}`".lower() for key in others) or "none",
            "on": "GPU" if study.folder.parent.name == "gpu" else "CPU",
        }
        line |= {printed_name(method): _dev_at_two_seeds(study, method) for method in ("baseline", "nrpd_no_ssl")}
        lines.append(line)
    return markdown(pd.DataFrame(lines).set_index("dropout"))


def all_labels(report: Report) -> str:
    """Dev accuracy of NRPD on 100% of Finance in the study, and in each side study that changes one setting."""
    studies = {"none": report}
    for folder in sorted(report.folder.glob("all-labels/*")):
        study = _read(folder)
        studies[f"`{folder.name}={study.settings[folder.name]}`"] = study
    records = {change: study.results[Run("nrpd", "finance")].record for change, study in studies.items()}
    scores = pd.Series({change: record["dev"]["program_accuracy"] for change, record in records.items()})
    return markdown(scores.round(1).rename_axis("change").to_frame("dev accuracy"))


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


def page_gaps(report: Report) -> str:
    """What pretraining and its anonymization add, with every arm trained under the rule for stopping."""
    return markdown(whole_page.pretraining_gaps(report.with_runs_of("converged")))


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
    runs = [Run(method, "finance", size) for size in ("10%", "100%") for method in METHODS]
    made = [(run.method, run.train_set, run.train_size) for run in runs if run in study.results]
    frame = table(study, "table3").loc[made, [*DOMAIN_TESTS, "average"]].droplevel("train_set")
    return f"{markdown(frame)}\n\n" + _paragraph(
        f"Program accuracy after training on Finance, at one seed, with the paper's in brackets. {study.caption} "
        f"The records are in `figures/reference/{name}`."
    )


def domain(report: Report) -> str:
    """The study of TAT-QA as a domain: its methods, what generating from its tables adds, and what was not run."""
    study = _read(report.folder / "domain-tatqa")
    methods = own_domain.methods_table(study).drop(columns="seeds")
    gains = own_domain.gains_table(study).loc["generated questions"]
    labels = study.results[Run("nrpd", OWN)].record["train_examples"]
    found = own_domain.gain(study, WEIGHTS_ALONE, "100%", OWN)
    assert found is not None
    declared = dict.fromkeys(row.run for row in study.rows)
    missing = [f"`{run.name.removesuffix('-s0')}`" for run in declared if run not in study.results]
    parts = [
        _paragraph(
            f"With {labels} labelled questions to train on, **generating from the domain's own tables changes the "
            f"shipped pretraining's program accuracy by {found.points:+.1f} points** (95% interval {found.low:+.1f} "
            f"to {found.high:+.1f}). {own_domain.conclusion(study)}"
        ),
        markdown(methods),
        "NRPD less NRPD w/o generated questions, in points:",
        markdown(gains),
        _paragraph(
            f"Each figure is from one seed, with its 95% interval. {study.caption} The records are in "
            f"`figures/reference/domain-tatqa`. Not run, for want of time: {', '.join(missing) or 'nothing'}."
        ),
    ]
    return "\n\n".join(parts)


def _machine(record: dict[str, Any]) -> str:
    hardware = record["hardware"]
    return f"{hardware['name']}, {hardware['threads']} thread{'s' if hardware['threads'] > 1 else ''}"


def bench(report: Report) -> str:
    """What `nrpd bench --json` printed, for each encoder."""
    meanings = {
        "train_speedup": "Training, times as fast",
        "predict_speedup": "Predicting, times as fast",
        "best_train_speedup": "Training in the hardware's best precision",
        "exact_train_speedup": "Training with full rows, all dropout and the embeddings",
        "exact_predict_speedup": "Predicting with full rows",
        "memory_ratio": "Our peak training memory over the baseline's",
        "matmul_share": "Encoder FLOPs on real tokens, over the machine's matrix-multiply rate",
        "our_train_examples_per_second": "Our rate of training",
        "our_predict_examples_per_second": "Our rate of predicting",
    }
    columns = {"meaning": meanings}
    for name in ("bench.json", "bench-roberta.json"):
        record = read_json(report.folder / name)
        title = f"{record['encoder'].split('/')[-1]}, batch {record['batch_size']}, {_machine(record)}"
        columns[title] = {key: f"{record[key]:.2f}" for key in meanings}
    return markdown(pd.DataFrame(columns).rename_axis("key"))


def bench_whole_page(report: Report) -> str:
    """What `nrpd bench --whole-page --json` printed."""
    record = read_json(report.folder / "bench-whole-page.json")
    return _paragraph(
        f"It answers {record['our_questions_per_second']:.1f} questions a second in "
        f"{record['our_memory_gib']:.2f} GiB, and FinQANet {record['finqanet_questions_per_second']:.2f} in "
        f"{record['finqanet_memory_gib']:.2f} GiB. That is {record['speedup']:.0f} times as fast ({_machine(record)})."
    )


def scaling(report: Report) -> str:
    """What `nrpd bench --scaling STAGE --json` printed for each stage."""
    units = {"ingestion": "tables", "generation": "examples", "scoring": "programs", "asking": "rows"}
    lines = {
        record["stage"]: {
            "1x is": f"{record['items_1x']:,} {units[record['stage']]}",
            **{f"seconds, {times}": f"{record[f'cpu_seconds_{times}']:.1f}" for times in ("1x", "10x")},
            **{f"GiB, {times}": f"{record[f'memory_gib_{times}']:.2f}" for times in ("1x", "10x")},
            "processor": record["processor"],
        }
        for record in map(read_json, sorted(report.folder.glob("scaling-*.json")))
    }
    return markdown(pd.DataFrame(lines).T.rename_axis("stage"))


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
    """NRPD on the reworded descriptions, as they are and in the paper's notation."""
    tests = report.results[Run("retested_nrpd", "finqa")].record["tests"]
    rewritten = tests["finqa_reworded_normalized"]["program_accuracy"]
    return _paragraph(
        f"That takes NRPD on 100% from {tests['finqa_reworded']['program_accuracy']:.1f} to {rewritten:.1f} on the "
        "reworded descriptions."
    )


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


def proposers(report: Report) -> str:
    """What tools/score_proposer.py saved."""
    saved = read_json(REFERENCE / "proposers.json").values()
    counts = pd.DataFrame([{"model": line["model"], "test_set": line["set"], **line["counts"]} for line in saved])
    counts = counts.set_index(["model", "test_set"])
    counts.insert(0, "n", counts.sum(axis=1))
    notes = {line["model"]: line["note"] for line in saved}
    return "\n\n".join([markdown(counts), *(_paragraph(f"*{model}.* {note}") for model, note in notes.items())])


def asking_headline(report: Report) -> str:
    lines = _asked().xs(("rule", "report", "undescribed"), level=("method", "tables", "description"))
    tatqa, hitab = lines.loc["tatqa"], lines.loc["hitab"]
    saved = read_json(REFERENCE / "proposers.json")
    counts = {name: saved[f"large model {name}"]["counts"] for name in ("tatqa", "hitab")}
    proposed = {name: 100 * each["right"] / sum(each.values()) for name, each in counts.items()}
    wrong = tatqa["wrong in sign"] + tatqa["wrong otherwise"]
    return _paragraph(
        f"The rule got {tatqa.right:.0f}% of held-out TAT-QA questions right and {wrong:.0f}% wrong, and refused "
        f"{hitab.refused:.0f}% of HiTab's about statistical tables. With a large model's formulas, "
        f"{proposed['tatqa']:.0f}% and {proposed['hitab']:.0f}% were right."
    )


BLOCKS: dict[str, Callable[[Report], str]] = {
    # README.md
    "findings": findings,
    "headline": headline,
    "page_headline": page_headline,
    "asking_headline": asking_headline,
    # results.md
    **{f"claims_{kind}": partial(claims, kind=kind) for kind in KINDS},
    **{name: lambda report, name=name: markdown(table(report, name)) for name in TITLES},
    "controls": controls,
    "roberta": lambda _: side_study(ROBERTA),
    "roberta_large": lambda _: side_study(LARGE),
    "claims_by_encoder": lambda report: markdown(encoders.claims_by_encoder([report, _roberta(report)])),
    "blind": lambda report: markdown(blind_scores(report)),
    "blind_losses": lambda report: markdown(blind_losses(report)),
    "tuning": tuning,
    "all_labels": all_labels,
    # method.md
    "retrievers": retrievers,
    # performance.md
    "bench": bench,
    "bench_whole_page": bench_whole_page,
    "scaling": scaling,
    "gpu_check": gpu_check,
    "shortcuts": shortcuts,
    # weights.md and the models' cards
    "from_pretrained": lambda _: side_study("ten-minutes"),
    "pretrained": lambda report: card(report, Run("ssl", "descjargon_anonymized")),
    "nrpd": lambda report: card(report, Run("nrpd", "finqa")),
    "whole_page": lambda report: card(report, whole_page.SHIPPED),
    # extras/
    "asking": asking,
    "proposers": proposers,
    "held": held,
    "descriptions": lambda report: markdown(beyond.beyond_table(report, "descriptions").droplevel("train_set")),
    "notation": notation,
    "domains": lambda report: markdown(beyond.beyond_table(report, "domains").droplevel("train_set")),
    "page_finqa": lambda report: page_scores(report, whole_page.FINQA),
    "page_shifted": lambda report: page_scores(report, whole_page.SHIFTED),
    "page_gaps": page_gaps,
    "domain": domain,
    "page_coverage": lambda report: markdown(whole_page.coverage(report)),
    "costs": lambda report: markdown(beyond.costs(report).droplevel("train_set")),
}


def filled(text: str) -> str:
    def fill(block: re.Match[str]) -> str:
        return f"{block[1]}\n{BLOCKS[block[2]](_read(REFERENCE))}\n\n{block[3]}"

    return BLOCK.sub(fill, text)


def main() -> None:
    for page in PAGES:
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
    notebook = nbformat.read(RESULTS_NOTEBOOK, as_version=4)
    notebook.cells[-1].source = filled(notebook.cells[-1].source)
    RESULTS_NOTEBOOK.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
