"""Running any model on a file in FinQA's format."""

from collections.abc import Sequence
from pathlib import Path

from nrpd_utils.ask.reasoner import Reasoner
from nrpd_utils.core.errors import DataError, SettingsError
from nrpd_utils.core.example import Example
from nrpd_utils.core.program import Program
from nrpd_utils.core.progress import notice, progress
from nrpd_utils.data.finqa import Record
from nrpd_utils.model.hardware import choose_hardware
from nrpd_utils.model.prediction import predict
from nrpd_utils.paper.context import Retrieval, with_context
from nrpd_utils.paper.descriptions import described, with_description
from nrpd_utils.solvers.interface import best_answer


def predict_records(
    model: str | Path, records: Sequence[Record], descriptions: bool = False, retrieval: Retrieval = "lexical"
) -> dict[str, Program]:
    """A program for each record, by id. Only `descriptions` reads a label: they are made from the gold programs."""
    if descriptions and any(record.example.program is None for record in records):
        raise DataError("Descriptions are made from gold programs, and some records have none. Drop --descriptions.")
    reasoner = Reasoner.load(None if str(model) == "rule" else model)
    if reasoner.whole_page:  # It finds its own context.
        pages = [with_description(record) if descriptions else record.page for record in records]
        programs = predict(reasoner.whole_page, pages, choose_hardware(precision="fp32"))
        return {page.id: program for page, program in zip(pages, programs, strict=True)}
    examples = [described(r, retrieval, False) if descriptions else with_context(r, retrieval) for r in records]
    if generator := reasoner.generator:
        if descriptions and not generator.config.descriptions:
            raise SettingsError(f"{model} was trained without descriptions, and cannot read them. Drop --descriptions.")
        if generator.config.descriptions and not descriptions:
            notice(f"{model} was trained with descriptions, and does far worse without --descriptions.")
        programs = predict(generator, examples, choose_hardware(precision="fp32"))
    else:
        blind = (Example("", e.question, e.table, description=e.description) for e in progress(examples, "predicting"))
        programs = [best_answer(reasoner.solver, example, descriptions)[0] for example in blind]
    return {example.id: program for example, program in zip(examples, programs, strict=True)}
