"""Fill the marked blocks of the README and the docs from the reference study's records, so that no figure is typed."""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from nrpd_utils.report import beyond
from nrpd_utils.report.claims import claims_frame
from nrpd_utils.report.results import Report, by_cause, by_seed, read_report, results_frame
from nrpd_utils.report.tables import TITLES, markdown, table
from nrpd_utils.study.records import read_results
from nrpd_utils.study.runs import CURVE_SIZES, DOMAIN_TESTS, METHODS, Run, parent
from nrpd_utils.study.settings import load_settings

ROOT = Path(__file__).resolve().parents[1]
REFERENCE = ROOT / "figures" / "reference"
PAGES = (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
BLOCK = re.compile(r"(<!-- from the records: (\w+) -->\n).*?(<!-- end -->)", re.S)
TUNED = ("baseline", "nrpd_no_ssl", "nrpd")


def headline(report: Report) -> str:
    frame = table(report, "table3").query("train_set != 'mechanical' and train_set != 'biology'")
    return markdown(frame.droplevel("train_set")[[*DOMAIN_TESTS, "average"]])


def headline_beyond(report: Report) -> str:
    tables = [beyond.beyond_table(report, name).droplevel("train_set") for name in ("descriptions", "tatqa")]
    frame = pd.concat([tables[0][["finqa", "finqa_reworded"]], tables[1][["tatqa"]]], axis=1)
    return markdown(frame.query("method in ('baseline', 'nrpd', 'rule', 'guided', 'self_described')"))


def _missing(report: Report) -> tuple[list[Run], int]:
    runs = [row.run for row in report.rows]
    runs = list(dict.fromkeys([*runs, *filter(None, (parent(run, load_settings("laptop")) for run in runs))]))
    return [run for run in runs if run not in report.results], len(runs)


def progress(report: Report) -> str:
    missing, count = _missing(report)
    return f"**{len(missing)} of the study's {count} runs have not been made**, and show as missing." if missing else ""


def not_run(report: Report) -> str:
    missing, _ = _missing(report)
    return "Not run: " + ", ".join(f"`{run.name}`" for run in missing) + "." if missing else "Every run has been made."


def machines(report: Report) -> str:
    """What made the runs. A resumed run's time is that of its training, since `seconds` has its last sitting alone."""
    frame = pd.DataFrame(
        r.record["hardware"]
        | {"hours": max(r.record["seconds"], r.record.get("training", {}).get("seconds", 0)) / 3600}
        for r in report.results.values()
    )
    totals = frame.groupby(["name", "precision", "threads"]).hours.agg(runs="size", hours="sum").round(1)
    return markdown(totals.rename_axis(index={"name": "processor"}))


def sizes(report: Report) -> str:
    """Of the test sets, with the ceiling that retrieval sets the paper's methods."""
    frame = results_frame(report).dropna(subset="n").query("test_set != 'average'").groupby("test_set", sort=False)
    retrieved = frame.apply(lambda lines: lines[lines.method.isin((*METHODS, "ssl"))].ceiling.min())
    ceilings = retrieved.map(lambda value: "" if pd.isna(value) else f"{value:.1f}")
    return markdown(pd.DataFrame({"n": frame.n.max(), "ceiling": ceilings}))


def tuning(report: Report) -> str:
    lines = {}
    for folder in sorted((REFERENCE / "tuning").iterdir()):
        records = {r.run.method: r.record for r in read_results(folder)}
        s = records["baseline"]["settings"]
        dropout = 0.1 if s["further_dropout"] is None else s["further_dropout"]
        tried = (
            s.get("further_batch_size") or s["batch_size"],
            s["further_encoder_lr"],
            s["further_decoder_lr"],
            dropout,
        )
        lines[folder.name] = [
            *map(str, tried),
            *(f"{records[method]['dev']['program_accuracy']:.1f}" for method in TUNED),
        ]
    columns = ["batch", "encoder's rate", "decoder's rate", "dropout", *TUNED]
    return markdown(pd.DataFrame.from_dict(lines, orient="index", columns=columns).rename_axis("candidate"))


def pretraining(report: Report) -> str:
    run = Run("ssl", "descjargon_anonymized")
    records = [r.results[run].record for r in (read_report(REFERENCE / "tuning" / "a"), report) if run in r.results]
    lines = [
        (r["training"]["examples"], r["settings"]["batch_size"], f"{r['dev']['program_accuracy']:.1f}") for r in records
    ]
    return markdown(pd.DataFrame(lines, columns=["examples", "batch", "dev accuracy"]).set_index("examples"))


def paper_steps(report: Report) -> str:
    (result,) = read_results(REFERENCE / "paper-profile")
    history = result.record["training"]
    return (
        f"`{result.run.name}` took {history['step']} steps on {history['examples']} examples in "
        f"{history['seconds']:.0f} seconds, with a mean loss of {history['losses'][-1][1]:.2f}."
    )


def curves(report: Report) -> str:
    lines = results_frame(report).query("exhibit == 'figure3' and method != 'baseline'")
    frame = lines.pivot(index=["test_set", "method"], columns="train_size", values="program_accuracy")
    return markdown(frame[list(CURVE_SIZES)].map(lambda value: "missing" if pd.isna(value) else f"{value:.1f}"))


def errors(report: Report) -> str:
    runs = [*(Run(method, "finance", "10%") for method in METHODS), Run("baseline", "finance"), Run("nrpd", "finance")]
    return markdown(by_cause(report, runs, "finance"))


BLOCKS: dict[str, Callable[[Report], str]] = {
    **{
        make.__name__: make
        for make in (headline, headline_beyond, progress, not_run, sizes, tuning, pretraining, paper_steps, errors)
    },
    **{name: lambda report, name=name: markdown(table(report, name)) for name in TITLES},
    **{name: lambda report, name=name: markdown(beyond.beyond_table(report, name)) for name in beyond.TABLES},
    "curves": curves,
    "machines": machines,
    "seeds": lambda report: markdown(by_seed(report, "finance")),
    "claims": lambda report: markdown(claims_frame(report)),
    "comparisons": lambda report: markdown(beyond.comparisons(report)),
    "costs": lambda report: markdown(beyond.costs(report)),
}


def filled(text: str, report: Report) -> str:
    return BLOCK.sub(lambda block: f"{block[1]}\n{BLOCKS[block[2]](report)}\n\n{block[3]}", text)


if __name__ == "__main__":
    reference = read_report(REFERENCE)
    for page in PAGES:
        page.write_text(filled(page.read_text(encoding="utf-8"), reference), encoding="utf-8")
