"""The paper's subcommands of `nrpd`, and the call that adds one.

Each imports what it needs, so that the light ones start at once.
"""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from nrpd_utils.core.errors import DataError, NrpdError, SettingsError
from nrpd_utils.study.folders import figures_here, find_study, home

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
StudyName = Annotated[str, typer.Argument(help="A study in figures/, or the path of its folder.")]


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib import metadata

        print(f"nrpd {metadata.version('nrpd')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Take the options that stand before any subcommand."""


Command = TypeVar("Command", bound=Callable[..., None])


def add_command(function: Command) -> Command:
    """Make a function a subcommand of `nrpd`, and return it. Typer reads its arguments and its docstring."""
    name = function.__name__.replace("_", "-")
    if has_command(name):
        raise SettingsError(f"There is a command {name!r} already. Give the new one another name.")
    app.command(name)(function)
    return function


def has_command(name: str) -> bool:
    """Return whether a subcommand of this name has been added."""
    return any(command.name == name for command in app.registered_commands)


def changed_settings(pairs: list[str] | None) -> dict[str, Any]:
    """Return the settings that `--set KEY=VALUE` gives."""
    changed = {}
    for pair in pairs or ():
        if "=" not in pair:
            raise SettingsError(f"--set {pair} has no value. Write it as KEY=VALUE, such as seed=1.")
        key, _, value = pair.partition("=")
        changed[key.strip()] = value
    return changed


def data_folder() -> Path:
    """Return the data folder, in which no output may be written."""
    return Path(os.path.expanduser(os.environ.get("NRPD_DATA") or home() / "data"))  # noqa: PTH111 (Path's own raises)


def print_figures(values: dict[str, Any], as_json: bool) -> None:
    """Print values as JSON, or one to a line."""
    lines = (f"{key}: {round(value, 2) if isinstance(value, float) else value}" for key, value in values.items())
    print(json.dumps(values, indent=2) if as_json else "\n".join(lines))


@add_command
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

    os.environ["NRPD_FIGURES"] = str(figures_here())
    options = {key: value for key, value in {"name": name, "exhibits": exhibit}.items() if value}
    study = Study(load_settings(profile, **changed_settings(changes) | options))
    if plan:
        from nrpd_utils.study.plan import print_whole_plan

        print_whole_plan(study)
    else:
        run_notebooks(study, only or ())


def gold_records(path: Path, table_only: bool, needs_questions: bool) -> tuple[list["Record"], set[str], int]:
    """Return a FinQA file's records, the ids of those left out, and how many of these are bad."""
    from nrpd_utils.data.finqa import is_table_only, read_records

    records, bad_ids = read_records(path, needs_questions)
    kept = [record for record in records if not table_only or is_table_only(record.example)]
    if table_only and not kept:
        raise DataError(f"No record of {path} has a gold program that reads the table alone. Drop --table-only.")
    all_ids = {*bad_ids, *(record.example.id for record in records)}
    left_out = all_ids - {record.example.id for record in kept}
    return kept, left_out, len(bad_ids)


def scored(predicted: Mapping[str, Any], records: list["Record"]) -> dict[str, Any]:
    """Return the figures of predictions, by id, on some records."""
    from nrpd_utils.core import score as scoring

    return scoring.score(predicted, [record.example for record in records]).to_dict()


def bad_records(count: int) -> dict[str, int]:
    """Return the figure that says how many gold records are bad, or none if none is."""
    return {"bad_gold_records": count} if count else {}


@add_command
def score(predictions: Path, gold: Path, as_json: AsJson = False, table_only: TableOnly = False) -> None:
    """Score a predictions file in FinQA's format against a FinQA file. Accuracies are in percent."""
    from nrpd_utils.core.progress import notice
    from nrpd_utils.core.score import read_predictions
    from nrpd_utils.data.finqa import is_table_only

    records, left_out, bad = gold_records(gold, table_only, needs_questions=False)
    predicted = {key: program for key, program in read_predictions(predictions).items() if key not in left_out}
    print_figures(scored(predicted, records) | bad_records(bad), as_json)
    from_table = {record.example.id for record in records if is_table_only(record.example)}
    if len(from_table) < len(records) and predicted.keys() == from_table:
        notice("These are predictions for the table-only questions. --table-only scores them on those alone.")


@add_command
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

    *files, card = exporting.export(open_study(profile, **changed_settings(changes)), name, out, split)
    print(f"Wrote {', '.join(map(str, files))} and {card}.")


@add_command
def verify(
    name: StudyName,
    runs: Annotated[list[str] | None, typer.Argument(help="Check just these runs, such as nrpd-finance-10.")] = None,
    exhibit: Annotated[list[str] | None, typer.Option(help="Check just this exhibit. Repeatable.")] = None,
    changes: Changes = None,
) -> None:
    """Rebuild a study's test sets and judge its stored predictions again."""
    from nrpd_utils.report.results import check_results_file, read_report
    from nrpd_utils.study.verify import findings

    folder = find_study(name)
    failed = 0
    options = {key: value for key, value in {"runs": runs, "exhibits": exhibit}.items() if value}
    for result, test_set, faults, note in findings(folder, **changed_settings(changes) | options):
        accuracy = result.record["tests"][test_set]["program_accuracy"]
        print(f"{result.run.name} on {test_set}: {accuracy:.2f}, {'; '.join(faults) or note}")
        if faults:
            failed += 1
    if failed:
        raise NrpdError(f"{failed} figures are not confirmed. Check that NRPD_DATA has the data that the study used.")
    check_results_file(read_report(folder))


@add_command
def compare(
    studies: Annotated[
        list[str], typer.Argument(metavar="NAME NAME [NAME ...]", help="Studies in figures/, or their folders' paths.")
    ],
    out: Annotated[Path | None, typer.Option(help="Write every study's figures to this .csv file too.")] = None,
) -> None:
    """Set studies side by side: the settings that differ, dev accuracy, final loss, and tests against the first."""
    from nrpd_utils.core.outputs import Output
    from nrpd_utils.report import sweep
    from nrpd_utils.report.comparison import comparison_text

    output = Output(out, sweep.COMPARISON_FILE, data_folder()) if out else None
    if output and output.suffix != ".csv":
        raise SettingsError(f"--out {out} should end in .csv.")
    reports = sweep.read_reports(studies)
    print(comparison_text(*reports))
    if output:
        sweep.write_comparison(sweep.sweep_frame(reports), output)
        print(f"\nWrote {out}.")


@add_command
def copy(folder: Annotated[Path, typer.Argument(help="Where to put them.")] = Path()) -> None:
    """Copy the notebooks, profiles and examples out of the package, to read and change."""
    from nrpd_utils.study.notebooks import copy_out

    copy_out(folder)
    print(f"Copied notebooks/, params/ and examples/ to {folder}. Open them with: jupyter lab {folder}")
