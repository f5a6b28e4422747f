"""Running any model on a file in FinQA's format."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal

from nrpd_extras.ask.reasoner import Reasoner, is_formula
from nrpd_extras.guided.solver import GuidedSolver
from nrpd_extras.interface import NO_ANSWER, best_answer
from nrpd_extras.proposers.chat import Chat, ProposerError
from nrpd_extras.whole_page.model import WholePage
from nrpd_extras.whole_page.page import page_of
from nrpd_utils.core.errors import DataError, NrpdError, SettingsError
from nrpd_utils.core.example import Example
from nrpd_utils.core.program import Program
from nrpd_utils.core.progress import notice, progress
from nrpd_utils.data.finqa import Record
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.hardware import choose_hardware
from nrpd_utils.model.prediction import predict
from nrpd_utils.model.typed_descriptions import with_paper_notation
from nrpd_utils.paper.context import Retrieval, with_context
from nrpd_utils.paper.descriptions import with_description

DescriptionSource = Literal["file", "gold programs"]


@dataclass(frozen=True)
class Predictions:
    """A program for each record, by id, and what a reader of their score must know."""

    programs: dict[str, Program]
    descriptions: DescriptionSource | None
    undescribed: int  # Records with no description, in a file that describes others.
    cut_inputs: int  # Inputs that did not fit the encoder.

    def facts(self) -> dict[str, str | int]:
        """Return where the descriptions came from, if any were given, and the counts that are not zero."""
        facts: dict[str, str | int | None] = {
            "descriptions": self.descriptions,
            "undescribed": self.undescribed,
            "cut_inputs": self.cut_inputs,
            "unanswered": list(self.programs.values()).count(NO_ANSWER[0]),
        }
        return {name: value for name, value in facts.items() if value}


def _description_source(records: Sequence[Record]) -> DescriptionSource:
    """Return one source for all records: gold descriptions in a file's gaps would flatter the file's own."""
    if any(record.description for record in records):
        return "file"
    if any(record.example.program is None for record in records):
        raise DataError(
            "No record has a qa.description, and some have no gold program to make one from. Drop --descriptions."
        )
    return "gold programs"


def _description(record: Record, source: DescriptionSource | None) -> str:
    if source == "gold programs":
        return with_description(record).description
    return record.description if source == "file" else ""


def _overlong_pages(model: WholePage, examples: Sequence[Example]) -> list[str]:
    """Return the ids of the pages that do not fit. `encode` shortens them to below the limit, so it cannot tell."""

    @cache
    def pieces(word: str) -> list[int]:
        return list(model.tokenizer(f" {word}", add_special_tokens=False).input_ids)

    marks = model.tokenizer("").input_ids
    ends = (marks[:-1], marks[-1:])
    pages = {example.id: page_of(example, model.retriever.pick(example), pieces, ends, False) for example in examples}
    return [key for key, page in pages.items() if len(page.ids) > model.token_limit]


def _count_cut(model: ProgramGenerator, examples: Sequence[Example]) -> int:
    """Return how many inputs do not fit the encoder, and name the first in a notice."""
    if isinstance(model, WholePage):
        cut = _overlong_pages(model, examples)
    else:
        inputs = zip(examples, model.encode(examples, labels=False), strict=True)
        cut = [example.id for example, encoded in inputs if len(encoded.ids) >= model.token_limit]
    if cut:
        notice(
            f"{len(cut)} of {len(examples)} inputs, such as {cut[0]!r}, are cut at the encoder's limit of "
            f"{model.token_limit} tokens. The model does not see the rest, and they are scored all the same."
        )
    return len(cut)


def _examples(
    records: Sequence[Record], reasoner: Reasoner, retrieval: Retrieval, source: DescriptionSource | None
) -> list[Example]:
    """Return each record as the model is to see it. A whole-page model finds its own context."""
    examples = []
    for record in records:
        example = record.page if reasoner.whole_page else with_context(record, retrieval)
        examples.append(replace(example, description=_description(record, source)))
    return examples


def _check_descriptions(model: str | Path, network: ProgramGenerator, descriptions: bool) -> None:
    """Refuse descriptions that a network cannot read, and give notice if it will miss them."""
    if descriptions and not network.config.descriptions:
        raise SettingsError(f"{model} was trained without descriptions, and cannot read them. Drop --descriptions.")
    relies_on_descriptions = network.config.descriptions and not isinstance(network, WholePage)
    if relies_on_descriptions and not descriptions:
        notice(f"{model} was trained with descriptions, and does far worse without --descriptions.")


def _by_formula(reasoner: Reasoner, example: Example) -> Program:
    """Return the program of an example's formula, or of the proposer's. A proposer that fails leaves no fair score."""
    try:
        return reasoner.ask(example.table, example.question, example.description).program or NO_ANSWER[0]
    except ProposerError as error:
        raise ProposerError(f"{error} Nothing is scored. With --proposer-cache, a rerun asks only the rest.") from error
    except NrpdError:
        return NO_ANSWER[0]


def _solved(reasoner: Reasoner, examples: Sequence[Example]) -> list[Program]:
    """Return the programs of the rule, a proposer, or a `guided` model with no rule before it. None sees any label."""
    solver = GuidedSolver(reasoner.guided) if reasoner.guided else reasoner.solver
    programs = []
    for example in progress(examples, "predicting"):
        blind = Example("", example.question, example.table, description=example.description)
        if is_formula(blind.description) or (reasoner.proposer and not blind.description):
            programs.append(_by_formula(reasoner, blind))
        else:
            programs.append(best_answer(solver, blind, bool(blind.description))[0])
    return programs


def predict_records(
    model: str | Path,
    records: Sequence[Record],
    descriptions: bool = False,
    retrieval: Retrieval = "lexical",
    proposer: Chat | None = None,
) -> Predictions:
    """Return a model's predictions. Labels are read only to make `descriptions` for a file that has none of its own."""
    source = _description_source(records) if descriptions else None
    if proposer and str(model) != "rule":
        raise SettingsError("A proposer takes the place of a model, so evaluate it with the model `rule`.")
    reasoner = replace(Reasoner.load(None if str(model) == "rule" else model), proposer=proposer)
    examples = _examples(records, reasoner, retrieval, source)

    if network := reasoner.whole_page or reasoner.generator:
        _check_descriptions(model, network, descriptions)
        examples = with_paper_notation(examples)
        cut_inputs = _count_cut(network, examples)
        programs = predict(network, examples, choose_hardware(precision="fp32"))
    else:
        cut_inputs = 0
        programs = _solved(reasoner, examples)

    undescribed = [example for example in examples if not example.description]
    return Predictions(
        programs={example.id: program for example, program in zip(examples, programs, strict=True)},
        descriptions=source,
        undescribed=len(undescribed) if descriptions else 0,
        cut_inputs=cut_inputs,
    )
