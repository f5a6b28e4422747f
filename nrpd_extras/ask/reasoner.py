"""Asking about one's own table. With the rule, nothing here imports torch or downloads anything."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from nrpd_extras.ask.answers import Answer, Cell
from nrpd_extras.ask.glossary import read_glossary
from nrpd_extras.fallback.candidate import Reader
from nrpd_extras.fallback.solver import RuleFirst
from nrpd_extras.interface import Glossary, Proposer, Solution, Solver
from nrpd_extras.rule.solver import RuleSolver
from nrpd_utils.core.errors import DataError, ProgramError, QuestionError, SettingsError
from nrpd_utils.core.numbers import cell_value
from nrpd_utils.core.table import Table
from nrpd_utils.core.words import split_sentences
from nrpd_utils.model.storing import kind_of, model_folder
from nrpd_utils.tables.tables import laid_out, read_table
from nrpd_utils.tables.text import READ_AS
from nrpd_utils.tables.units import NO_UNIT

if TYPE_CHECKING:
    from nrpd_extras.guided.model import Guided
    from nrpd_extras.whole_page.model import WholePage
    from nrpd_utils.model.generator import ProgramGenerator

MAX_TEXT = 200_000  # Characters.


def _prepared(table: Any) -> Table:
    return _laid_out(table, id(table)) if isinstance(table, Table) else read_table(table)


@lru_cache(maxsize=1)  # A file of questions asks about one table.
def _laid_out(table: Table, identity: int) -> Table:
    """Return a table with one header row. Equal tables can differ in their notes and in their cells' currencies."""
    return laid_out(table)


@lru_cache(maxsize=1)  # And about one text.
def _sentences(text: str) -> tuple[str, ...]:
    return tuple(split_sentences(text))


@dataclass(frozen=True)
class Reasoner:
    """Answers questions about tables, with the rule and then with any trained model. Make one with `load`."""

    guided: "Guided | None" = None
    generator: "ProgramGenerator | None" = None
    glossary: Glossary = field(default_factory=dict)
    proposer: Proposer | None = None
    whole_page: "WholePage | None" = None

    @classmethod
    def load(
        cls,
        folder: str | Path | None = None,
        glossary: Glossary | str | Path | None = None,
        proposer: Proposer | str | None = None,
    ) -> Self:
        """Return a reasoner with the rule, and with the model in a trained `folder` or a shipped one if that is given.

        `proposer` is a chat model's name, or a function.
        """
        terms = read_glossary(glossary)
        if isinstance(proposer, str):
            from nrpd_extras.chat import ChatProposer

            proposer = ChatProposer(proposer)
        if folder is None:
            return cls(glossary=terms, proposer=proposer)
        kind = kind_of(model_folder(folder), "generator", "guided", "whole_page")
        if kind == "whole_page":
            from nrpd_extras.whole_page.model import WholePage

            return cls(whole_page=WholePage.from_pretrained(folder), glossary=terms, proposer=proposer)
        if kind == "guided":
            from nrpd_extras.guided.model import Guided

            return cls(guided=Guided.from_pretrained(folder), glossary=terms, proposer=proposer)
        from nrpd_utils.model.generator import ProgramGenerator

        return cls(generator=ProgramGenerator.from_pretrained(folder), glossary=terms, proposer=proposer)

    @property
    def solver(self) -> Solver:
        return self._solver(())

    def _solver(self, prose: tuple[str, ...]) -> Solver:
        may_be_term = self.guided.may_know if self.guided and not self.proposer else None
        rule = RuleSolver(self.glossary, self.proposer, may_be_term)
        reader = self._reader()
        return RuleFirst(reader, rule, prose) if reader else rule

    def _reader(self) -> Reader | None:
        if self.whole_page:
            from nrpd_extras.fallback.whole_page import WholePageReader

            return WholePageReader(self.whole_page)
        if self.guided:
            from nrpd_extras.fallback.guided import GuidedReader

            return GuidedReader(self.guided, proposes=self.proposer is None)
        if self.generator:
            from nrpd_extras.fallback.generator import GeneratorReader

            return GeneratorReader(self.generator)
        return None

    def ask(self, table: Any, question: str, description: str | None = None, *, text: str = "") -> Answer:
        """Return the answer to a question, or raise NrpdError if it cannot be answered without a guess.

        `table` is a Table, a DataFrame or a path. `text` is the prose around it, which only a whole-page model reads.
        """
        self.check_text(text)
        if not isinstance(question, str) or not isinstance(description, str | None):
            raise QuestionError("The question and the description should be text.")
        table = _prepared(table)
        question = " ".join(question.split())
        given = description if description and description.strip() else None
        solver = self._solver(_sentences(text))
        return _answer(table, question, solver.solve(question, table, given))

    def check_text(self, text: str) -> None:
        """Raise an NrpdError unless this reasoner can read such a text around a table."""
        if not isinstance(text, str):
            raise QuestionError("`text` should be the prose itself, as one string.")
        if text and not self.whole_page:
            raise SettingsError("Only a whole-page model reads the text around a table. Use the model whole_page.")
        if len(text) > MAX_TEXT:
            raise DataError(f"The text has {len(text):,} characters, and the limit is {MAX_TEXT:,}. Give a part of it.")


def _cell(table: Table, row: int, column: int) -> Cell:
    value = cell_value(table.rows[row][column])
    return Cell(row=table.name(row), column=table.rows[0][column], value=value, place=(row, column))


def _answer(table: Table, question: str, found: Solution) -> Answer:
    """Return a solution's value with its cells and notes, or raise a QuestionError if its program cannot run."""
    try:
        value = found.program.execute(table)
    except ProgramError as error:
        raise QuestionError(f"The calculation has no answer: {error}") from error
    on_reading = [note for note in table.notes if note.startswith(READ_AS)]
    return Answer(
        value=value,
        program=found.program,
        cells=tuple(_cell(table, row, column) for row, column in found.places),
        confidence=found.confidence,
        description=found.description,
        method=found.method,
        notes=(*found.notes, *on_reading),
        question=question,
        table=table,
        text=value if isinstance(value, str) else (found.unit or NO_UNIT).show(value),
        working=found.working or found.description,
    )
