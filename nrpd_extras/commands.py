"""Importing this adds the extras' subcommands to `nrpd`. Each imports what it needs, so that `nrpd` starts at once."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from nrpd_utils.commands import (
    AsJson,
    Changes,
    TableOnly,
    add_command,
    bad_records,
    changed_settings,
    data_folder,
    gold_records,
    print_figures,
    scored,
)
from nrpd_utils.core.errors import DataError, SettingsError

GlossaryFile = Annotated[Path | None, typer.Option(help="Your own terms: a YAML, JSON or CSV file.")]
DecimalMark = Annotated[str | None, typer.Option(help="The decimal mark, . or , where the table leaves it unclear.")]
DateOrder = Annotated[str | None, typer.Option(help="dmy or mdy, where the table leaves it unclear.")]
Encoding = Annotated[str | None, typer.Option(help="Such as cp1250, where the guess is wrong.")]
Hidden = Annotated[str | None, typer.Option(help="include or skip, where hidden rows or columns change the answer.")]
Proposer = Annotated[
    str | None,
    typer.Option(help="A language model to write formulas: an OpenAI-compatible API's URL, or a Hugging Face model."),
]
ProposerModel = Annotated[str | None, typer.Option(help="The name of the model at that URL.")]
ProposerCache = Annotated[Path | None, typer.Option(help="A file that keeps the proposer's replies for reruns.")]


def _check_apart(out: Path | None, cache: Path | None) -> None:
    if out and cache and out.resolve() == cache.resolve():
        raise SettingsError(f"--out {out} would overwrite the proposer's cache. Choose another name.")


@add_command
def ask(
    table: Annotated[Path, typer.Argument(help="A CSV, TSV, xlsx, Markdown or HTML file.")],
    question: Annotated[str | None, typer.Argument(help="Leave it out if you give --questions.")] = None,
    description: Annotated[
        str | None, typer.Option(help='The calculation, such as "(rent - rent) / rent" or "=(C4-B4)/B4".')
    ] = None,
    model: Annotated[Path | None, typer.Option(help="A trained folder or shipped model, if not the rule.")] = None,
    glossary: GlossaryFile = None,
    proposer: Proposer = None,
    proposer_model: ProposerModel = None,
    proposer_cache: ProposerCache = None,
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
    from nrpd_extras.ask.subject import Subject
    from nrpd_utils.core.outputs import Output
    from nrpd_utils.tables.text import decoded

    asks_one = question is not None and not questions and not out
    asks_file = question is None and questions is not None and not description
    if not asks_one and not asks_file:
        raise SettingsError("Give a question, with --description if need be, or else --questions FILE and --out FILE.")
    _check_apart(out, proposer_cache)
    output = Output(out, ANSWERS_FILE, data_folder(), (table, questions, glossary, text)) if out else None
    subject = Subject(table, sheet=sheet, decimal=decimal, dates=dates, encoding=encoding, hidden=hidden)
    prose = decoded(text, encoding) if text else ""
    reasoner = Reasoner.load(model, glossary, proposer, proposer_model, proposer_cache)
    if questions:
        answer_file(reasoner, subject, questions, output, as_json, prose)
    else:
        answer = reasoner.ask(subject, question or "", description, text=prose)
        print(json.dumps(answer.to_dict(), indent=2) if as_json else answer)


@add_command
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
    report = train_on_own(
        tables, questions, out, method=method, generated=generated, held_out=held_out, seed=seed, reading=reading
    )
    print(json.dumps(report.to_dict(), indent=2) if as_json else report)


@add_command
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
    proposer: Proposer = None,
    proposer_model: ProposerModel = None,
    proposer_cache: ProposerCache = None,
) -> None:
    """Run a model on a file in FinQA's format, and score it. With --out, the file needs no labels."""
    from nrpd_extras.ask.evaluation import predict_records
    from nrpd_extras.proposers.choosing import chat_of
    from nrpd_utils.core.outputs import Output
    from nrpd_utils.core.score import PREDICTIONS_FILE, write_predictions

    _check_apart(out, proposer_cache)
    output = Output(out, PREDICTIONS_FILE, data_folder(), (file,)) if out else None
    records, _, bad = gold_records(file, table_only, needs_questions=True)
    unlabelled = len([r for r in records if r.example.program is None or r.example.answer is None])
    if unlabelled and not out:
        raise DataError(f"{unlabelled} records of {file} have no labels to score by. Give --out for the predictions.")
    chat = chat_of(proposer, proposer_model, proposer_cache)
    predicted = predict_records(model, records, descriptions, retrieval, chat)
    if output:
        write_predictions(output.checked(), predicted.programs)
    if unlabelled:
        figures: dict[str, Any] = {"n": len(records), "unlabelled": unlabelled, "predictions": str(out)}
    else:
        figures = scored(predicted.programs, records)
    print_figures(figures | bad_records(bad) | predicted.facts(), as_json)


@add_command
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
    from nrpd_extras.bench.asking import asking
    from nrpd_extras.bench.whole_page import measure_whole_page
    from nrpd_utils.bench.scaling import STAGES, measure_scaling
    from nrpd_utils.bench.speed import measure_speed
    from nrpd_utils.study.settings import load_settings

    settings = load_settings(profile, **changed_settings(changes))
    if whole_page and scaling:
        raise SettingsError("Give --whole-page or --scaling, not both.")
    if scaling:
        figures = measure_scaling(settings, scaling, {"asking": asking, **STAGES})
    elif whole_page:
        figures = measure_whole_page(settings)
    else:
        figures = measure_speed(settings)
    print_figures(figures, as_json)
