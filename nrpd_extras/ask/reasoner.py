"""Asking about one's own table. With the rule, nothing here imports torch or downloads anything."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from nrpd_extras.ask.answering import formula_answer, solver_answer
from nrpd_extras.ask.answers import Answer
from nrpd_extras.ask.glossary import read_glossary
from nrpd_extras.ask.subject import subject_of
from nrpd_extras.fallback.candidate import Reader
from nrpd_extras.fallback.solver import RuleFirst
from nrpd_extras.formulas import compute
from nrpd_extras.interface import Glossary, Solver
from nrpd_extras.proposers.chat import Chat
from nrpd_extras.proposers.choosing import chat_of
from nrpd_extras.proposers.proposal import propose
from nrpd_extras.rule.solver import MAX_QUESTION, RuleSolver
from nrpd_utils.core.errors import DataError, QuestionError, SettingsError
from nrpd_utils.core.words import split_sentences
from nrpd_utils.model.storing import kind_of, model_folder

if TYPE_CHECKING:
    from nrpd_extras.guided.model import Guided
    from nrpd_extras.whole_page.model import WholePage
    from nrpd_utils.model.generator import ProgramGenerator

MAX_TEXT = 200_000  # Characters.


def is_formula(description: str) -> bool:
    return description.lstrip().startswith("=")


@lru_cache(maxsize=1)  # A file of questions asks about one text.
def _sentences(text: str) -> tuple[str, ...]:
    return tuple(split_sentences(text))


@dataclass(frozen=True)
class Reasoner:
    """Answers questions about tables, with the rule and then with any trained model. Make one with `load`.

    A proposer takes the place of both for a question that has no description.
    """

    guided: "Guided | None" = None
    generator: "ProgramGenerator | None" = None
    glossary: Glossary = field(default_factory=dict)
    proposer: Chat | None = None
    whole_page: "WholePage | None" = None

    @classmethod
    def load(
        cls,
        folder: str | Path | None = None,
        glossary: Glossary | str | Path | None = None,
        proposer: Chat | str | None = None,
        proposer_model: str | None = None,
        proposer_cache: str | Path | None = None,
    ) -> Self:
        """Return a reasoner with the rule, and with the model in a trained `folder` or a shipped one if that is given.

        `proposer` is the URL of a server that has `proposer_model`, a Hugging Face chat model's name, or a function
        from a chat's messages to the reply. Its replies are kept in the file `proposer_cache`, if that is given.
        """
        terms = read_glossary(glossary)
        chat = chat_of(proposer, proposer_model, proposer_cache)
        if folder is None:
            return cls(glossary=terms, proposer=chat)
        kind = kind_of(model_folder(folder), "generator", "guided", "whole_page")
        if kind == "whole_page":
            from nrpd_extras.whole_page.model import WholePage

            return cls(whole_page=WholePage.from_pretrained(folder), glossary=terms, proposer=chat)
        if kind == "guided":
            from nrpd_extras.guided.model import Guided

            return cls(guided=Guided.from_pretrained(folder), glossary=terms, proposer=chat)
        from nrpd_utils.model.generator import ProgramGenerator

        return cls(generator=ProgramGenerator.from_pretrained(folder), glossary=terms, proposer=chat)

    @property
    def solver(self) -> Solver:
        return self._solver(())

    def _solver(self, prose: tuple[str, ...]) -> Solver:
        rule = RuleSolver(self.glossary)
        reader = self._reader()
        return RuleFirst(reader, rule, prose) if reader else rule

    def _reader(self) -> Reader | None:
        if self.whole_page:
            from nrpd_extras.fallback.whole_page import WholePageReader

            return WholePageReader(self.whole_page)
        if self.guided:
            from nrpd_extras.fallback.guided import GuidedReader

            return GuidedReader(self.guided)
        if self.generator:
            from nrpd_extras.fallback.generator import GeneratorReader

            return GeneratorReader(self.generator)
        return None

    def ask(self, table: Any, question: str, description: str | None = None, *, text: str = "") -> Answer:
        """Return the answer to a question, or raise NrpdError if it cannot be answered without a guess.

        `table` is a Table, a DataFrame or a path. `text` is the prose around it, which only a whole-page model reads.
        A description that starts with `=` is a spreadsheet formula.
        """
        self.check_text(text)
        if not isinstance(question, str) or not isinstance(description, str | None):
            raise QuestionError("The question and the description should be text.")
        subject = subject_of(table)
        question = " ".join(question.split())
        if len(question) > MAX_QUESTION:
            raise QuestionError(f"The question has {len(question):,} characters, and the limit is {MAX_QUESTION:,}.")
        description = (description or "").strip()
        if is_formula(description):
            result = compute(description, subject.cells, subject.table_if_read)
            return formula_answer(subject, question, " ".join(description.split()), result, is_proposed=False)
        if self.proposer and question and not description:
            formula, result = propose(self.proposer, question, subject.cells, subject.table_if_read, self.glossary)
            return formula_answer(subject, question, formula, result, is_proposed=True)
        found = self._solver(_sentences(text)).solve(question, subject.table, description or None)
        return solver_answer(subject.table, question, found)

    def check_text(self, text: str) -> None:
        """Raise an NrpdError unless this reasoner can read such a text around a table."""
        if not isinstance(text, str):
            raise QuestionError("`text` should be the prose itself, as one string.")
        if text and not self.whole_page:
            raise SettingsError("Only a whole-page model reads the text around a table. Use the model whole_page.")
        if text and self.proposer:
            raise SettingsError("A proposer is never sent the text around a table. Give the text or the proposer.")
        if len(text) > MAX_TEXT:
            raise DataError(f"The text has {len(text):,} characters, and the limit is {MAX_TEXT:,}. Give a part of it.")
