"""The `nrpd` command. Each subcommand imports what it needs, so that the light ones start at once."""

import io
import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from nrpd_utils.core.errors import DataError, NrpdError, SettingsError

if TYPE_CHECKING:
    from nrpd_utils.data.finqa import Record

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    help="Reproduce NRPD, and ask about your own tables.",
)

Changes = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. Repeatable.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
TableOnly = Annotated[bool, typer.Option("--table-only", help="Only the questions that the table alone answers.")]
GlossaryFile = Annotated[Path | None, typer.Option(help="Your own terms: a YAML, JSON or CSV file.")]
DecimalMark = Annotated[str | None, typer.Option(help="The decimal mark, . or , where the table leaves it unclear.")]
DateOrder = Annotated[str | None, typer.Option(help="dmy or mdy, where the table leaves it unclear.")]
Encoding = Annotated[str | None, typer.Option(help="Such as cp1250, where the guess is wrong.")]
Hidden = Annotated[str | None, typer.Option(help="include or skip, where hidden rows or columns change the answer.")]
StudyName = Annotated[str, typer.Argument(help="A study in figures/, or the path of its folder.")]


def _changes(pairs: list[str] | None) -> dict[str, Any]:
    for pair in pairs or ():
        if "=" not in pair:
            raise SettingsError(f"--set {pair} has no value. Write it as KEY=VALUE, such as seed=1.")
    return {key.strip(): value for key, _, value in (pair.partition("=") for pair in pairs or ())}


def _figures() -> Path:
    return Path(os.environ.get("NRPD_FIGURES") or "figures").resolve()


def _data_folder() -> Path:
    from nrpd_utils.study.folders import home

    return Path(os.path.expanduser(os.environ.get("NRPD_DATA") or home() / "data"))  # noqa: PTH111 (Path's own raises)


def _study_folder(name: str) -> Path:
    from nrpd_utils.study.folders import home

    places = (_figures() / name, Path(name).resolve(), home() / "figures" / name)
    return next((place for place in places if (place / "study.json").exists()), places[0])


def _print(values: dict[str, Any], as_json: bool) -> None:
    lines = (f"{key}: {round(value, 2) if isinstance(value, float) else value}" for key, value in values.items())
    print(json.dumps(values, indent=2) if as_json else "\n".join(lines))


@app.command()
def run(
    profile: Annotated[
        str | None,
        typer.Option(help="A name from params/, such as laptop, or a YAML file. By default, demo."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="The study's folder in figures/.")] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="NOTEBOOK", help="Run just this notebook. Repeatable.")
    ] = None,
    exhibit: Annotated[list[str] | None, typer.Option(help="Make just the runs of this exhibit. Repeatable.")] = None,
    changes: Changes = None,
    plan: Annotated[bool, typer.Option("--plan", help="Only print the runs, examples, hours and storage.")] = False,
) -> None:
    """Run the notebooks. Finished stages and runs are reused, and an unfinished run goes on."""
    from nrpd_utils.study.notebooks import run_notebooks
    from nrpd_utils.study.settings import load_settings
    from nrpd_utils.study.study import Study

    os.environ["NRPD_FIGURES"] = str(_figures())
    options = {key: value for key, value in {"name": name, "exhibits": exhibit}.items() if value}
    study = Study(load_settings(profile, **_changes(changes) | options))
    if plan:
        from nrpd_utils.study.plan import print_whole_plan

        print_whole_plan(study)
    else:
        run_notebooks(study, only or ())


@app.command()
def ask(
    table: Annotated[Path, typer.Argument(help="A CSV, TSV, xlsx, Markdown or HTML file.")],
    question: Annotated[str | None, typer.Argument(help="Leave it out if you give --questions.")] = None,
    description: Annotated[str | None, typer.Option(help='The calculation, such as "(rent - rent) / rent".')] = None,
    model: Annotated[Path | None, typer.Option(help="A trained folder or shipped model, if not the rule.")] = None,
    glossary: GlossaryFile = None,
    proposer: Annotated[str | None, typer.Option(help="A Hugging Face chat model, to propose descriptions.")] = None,
    questions: Annotated[Path | None, typer.Option(help="A file with the columns question and description.")] = None,
    out: Annotated[Path | None, typer.Option(help="Write the answers to --questions here, as CSV or JSON.")] = None,
    sheet: Annotated[str | None, typer.Option(help="A workbook's sheet.")] = None,
    decimal: DecimalMark = None,
    dates: DateOrder = None,
    encoding: Encoding = None,
    hidden: Hidden = None,
    as_json: AsJson = False,
    text: Annotated[
        Path | None, typer.Option(help="A text file of the prose around the table, for whole_page.")
    ] = None,
) -> None:
    """Answer a question about a table, or a file of questions."""
    from nrpd_extras.ask.batch import ANSWERS_FILE, answer_file
    from nrpd_extras.ask.reasoner import Reasoner
    from nrpd_utils.core.outputs import Output
    from nrpd_utils.tables.tables import read_table
    from nrpd_utils.tables.text import decoded

    if (question is None) == (questions is None) or (questions and description) or (out and not questions):
        raise SettingsError("Give a question, with --description if need be, or else --questions FILE and --out FILE.")
    output = Output(out, ANSWERS_FILE, _data_folder(), (table, questions, glossary, text)) if out else None
    read = read_table(table, sheet, decimal=decimal, dates=dates, encoding=encoding, hidden=hidden)
    prose, reasoner = decoded(text, encoding) if text else "", Reasoner.load(model, glossary, proposer)
    if questions:
        answer_file(reasoner, read, questions, output, as_json, prose)
    else:
        answer = reasoner.ask(read, question or "", description, text=prose)
        print(json.dumps(answer.to_dict(), indent=2) if as_json else answer)


@app.command()
def train(
    tables: Annotated[Path, typer.Argument(help="A folder of tables.")],
    questions: Annotated[Path, typer.Argument(help="A file with the columns table, question and formula.")],
    out: Annotated[Path, typer.Option(help="A new folder for the model.")],
    method: Annotated[str, typer.Option(help="guided, whole_page, or nrpd for the paper's generator.")] = "guided",
    generated: Annotated[int, typer.Option(min=1, help="How many questions to generate for pretraining.")] = 4000,
    held_out: Annotated[float, typer.Option(help="The share of the questions to test on.")] = 0.25,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    decimal: DecimalMark = None,
    dates: DateOrder = None,
    encoding: Encoding = None,
    hidden: Hidden = None,
    as_json: AsJson = False,
) -> None:
    """Pretrain on your tables, train on your questions, and report held-out accuracy before and after."""
    from nrpd_extras.ask.training import train_on_own

    reading = {"decimal": decimal, "dates": dates, "encoding": encoding, "hidden": hidden}
    report = train_on_own(tables, questions, out, method, generated, held_out, seed, reading=reading)
    print(json.dumps(report.to_dict(), indent=2) if as_json else report)


def _gold(path: Path, table_only: bool, needs_questions: bool) -> tuple[list["Record"], set[str], int]:
    """A FinQA file's records, the ids of those left out, and how many of these are bad."""
    from nrpd_utils.data.finqa import is_table_only, read_records

    records, bad_ids = read_records(path, needs_questions)
    kept = [record for record in records if not table_only or is_table_only(record.example)]
    if table_only and not kept:
        raise DataError(f"No record of {path} has a gold program that reads the table alone. Drop --table-only.")
    return kept, {*bad_ids, *(r.example.id for r in records)} - {r.example.id for r in kept}, len(bad_ids)


def _score(predicted: Mapping[str, Any], records: list["Record"]) -> dict[str, Any]:
    from nrpd_utils.core import score as scoring

    return scoring.score(predicted, [record.example for record in records]).to_dict()


def _bad_records(count: int) -> dict[str, int]:
    return {"bad_gold_records": count} if count else {}


@app.command()
def score(predictions: Path, gold: Path, as_json: AsJson = False, table_only: TableOnly = False) -> None:
    """Score a predictions file in FinQA's format against a FinQA file. Accuracies are in percent."""
    from nrpd_utils.core.progress import notice
    from nrpd_utils.core.score import read_predictions
    from nrpd_utils.data.finqa import is_table_only

    records, left_out, bad = _gold(gold, table_only, needs_questions=False)
    predicted = {key: program for key, program in read_predictions(predictions).items() if key not in left_out}
    _print(_score(predicted, records) | _bad_records(bad), as_json)
    from_table = {record.example.id for record in records if is_table_only(record.example)}
    if len(from_table) < len(records) and predicted.keys() == from_table:
        notice("These are predictions for the table-only questions. --table-only scores them on those alone.")


@app.command()
def evaluate(
    model: Annotated[str, typer.Argument(help="A trained folder, a shipped model's name, or rule.")],
    file: Annotated[Path, typer.Argument(help="Questions in FinQA's format.")],
    descriptions: Annotated[
        bool, typer.Option("--descriptions", help="Give it the file's descriptions, or else the gold programs'.")
    ] = False,
    table_only: TableOnly = False,
    retrieval: Annotated[
        Literal["learned", "lexical", "official"], typer.Option(help="How facts are chosen.")
    ] = "lexical",
    out: Annotated[Path | None, typer.Option(help="Write the predictions here, in FinQA's format.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run a model on a file in FinQA's format, and score it. With --out, the file needs no labels."""
    from nrpd_extras.ask.evaluation import predict_records
    from nrpd_utils.core.outputs import Output
    from nrpd_utils.core.score import PREDICTIONS_FILE, write_predictions

    output = Output(out, PREDICTIONS_FILE, _data_folder(), (file,)) if out else None
    records, _, bad = _gold(file, table_only, needs_questions=True)
    unlabelled = sum(record.example.program is None or record.example.answer is None for record in records)
    if unlabelled and not out:
        raise DataError(f"{unlabelled} records of {file} have no labels to score by. Give --out for the predictions.")
    predicted = predict_records(model, records, descriptions, retrieval)
    if output:
        write_predictions(output.checked(), predicted.programs)
    if unlabelled:
        figures: dict[str, Any] = {"n": len(records), "unlabelled": unlabelled, "predictions": str(out)}
    else:
        figures = _score(predicted.programs, records)
    _print(figures | _bad_records(bad) | predicted.facts(), as_json)


@app.command()
def export(
    name: Annotated[str, typer.Argument(metavar="SET", help="Such as NumReason-500, DescJargon-500 or biology.")],
    out: Annotated[Path, typer.Option(help="A .jsonl or .parquet file, or .json for FinQA's format.")],
    split: Annotated[str | None, typer.Option(help="train, dev or test. Without it, a file for each.")] = None,
    profile: Annotated[str, typer.Option(envvar="NRPD_PROFILE", help="Whose data to write.")] = "laptop",
    changes: Changes = None,
) -> None:
    """Write a data set, one split to a file, with a data card beside it."""
    from nrpd_utils.study import export as exporting
    from nrpd_utils.study.study import open_study

    *files, card = exporting.export(open_study(profile, **_changes(changes)), name, out, split)
    print(f"Wrote {', '.join(map(str, files))} and {card}.")


@app.command()
def verify(
    name: StudyName,
    runs: Annotated[list[str] | None, typer.Argument(help="Check just these runs, such as nrpd-finance-10.")] = None,
    exhibit: Annotated[list[str] | None, typer.Option(help="Check just this exhibit. Repeatable.")] = None,
    changes: Changes = None,
) -> None:
    """Rebuild a study's test sets and judge its stored predictions again."""
    from nrpd_utils.report.results import check_results_file, read_report
    from nrpd_utils.study.verify import findings, reopen

    folder, failed = _study_folder(name), 0
    options = {key: value for key, value in {"runs": runs, "exhibits": exhibit}.items() if value}
    for result, test_set, faults, note in findings(reopen(folder, **_changes(changes) | options)):
        accuracy = result.record["tests"][test_set]["program_accuracy"]
        print(f"{result.run.name} on {test_set}: {accuracy:.2f}, {'; '.join(faults) or note}")
        failed += bool(faults)
    if failed:
        raise NrpdError(f"{failed} figures are not confirmed. Check that NRPD_DATA has the data that the study used.")
    check_results_file(read_report(folder))


@app.command()
def compare(first: StudyName, second: StudyName) -> None:
    """List the settings in which two studies differ, and test each difference in their program accuracies."""
    from nrpd_utils.report.comparison import comparison_text
    from nrpd_utils.report.results import read_report

    print(comparison_text(read_report(_study_folder(first)), read_report(_study_folder(second))))


@app.command()
def bench(
    as_json: AsJson = False,
    profile: Annotated[str, typer.Option(help="Whose encoder, data and settings to time.")] = "laptop",
    scaling: Annotated[
        str | None,
        typer.Option(metavar="STAGE", help="Time ingestion, generation, scoring or asking at 1 and 10 times the data."),
    ] = None,
    changes: Changes = None,
    whole_page: Annotated[
        bool, typer.Option("--whole-page", help="Time whole_page on a CPU, beside FinQANet with RoBERTa-base.")
    ] = False,
) -> None:
    """Time our generator against the same model computed as FinQANet computes it."""
    from nrpd_extras.bench.whole_page import measure_whole_page
    from nrpd_utils.bench.scaling import measure_scaling
    from nrpd_utils.bench.speed import measure_speed
    from nrpd_utils.study.settings import load_settings

    settings = load_settings(profile, **_changes(changes))
    if whole_page and scaling:
        raise SettingsError("Give --whole-page or --scaling, not both.")
    measure = measure_whole_page if whole_page else measure_speed
    _print(measure_scaling(settings, scaling) if scaling else measure(settings), as_json)


@app.command()
def copy(folder: Annotated[Path, typer.Argument(help="Where to put them.")] = Path()) -> None:
    """Copy the notebooks, profiles and examples out of the package, to read and change."""
    from nrpd_utils.study.notebooks import copy_out

    copy_out(folder)
    print(f"Copied notebooks/, params/ and examples/ to {folder}. Open them with: jupyter lab {folder}")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A table's names may have letters that the terminal's encoding, or a Windows pipe's, lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except NrpdError as error:
        print(f"nrpd: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
