"""From a question to a model's formula and its result. The model has a second try if the first cannot be computed."""

import re
from typing import NamedTuple

from nrpd_extras.formulas import Result, compute
from nrpd_extras.interface import Glossary
from nrpd_extras.proposers.chat import Chat
from nrpd_extras.proposers.prompt import CANNOT, first_messages, retry_messages
from nrpd_utils.core.errors import DescriptionError, QuestionError
from nrpd_utils.core.table import Table
from nrpd_utils.tables.cells import Cells

MAX_QUOTED = 300  # Characters of a reply that a refusal shows.
MAX_REPEATED = 2000  # And that the second try repeats.
_REPLY_LINE = re.compile(rf"^[ \t>*`]*(?:formula:[ *`]*)?(=.+?|{CANNOT}\b.*?)[ \t\r*`]*$", re.I | re.M)
_CONTINUATION = re.compile(r"\n\s*(?=[-+/^&),]|\*(?!\*))|(?<=[-+/^&(,])[ \r]*\n")
# A fault that would tell of a figure, or that only the user can mend with an option.
_NOT_FOR_THE_MODEL = re.compile(r"divides by zero|no finite|too large| --[a-z]")


class Proposal(NamedTuple):
    formula: str
    result: Result


class _DeclinedError(Exception):
    """The model says that the table cannot answer."""


def _printable(text: str) -> str:
    """Return a model's text on one line, with nothing that a terminal would obey."""
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def _quoted(text: str) -> str:
    line = _printable(text)
    return f"`{line}`" if len(line) <= MAX_QUOTED else f"`{line[:MAX_QUOTED]}...`"


def _without_thoughts(reply: str) -> str:
    return reply.rpartition("</think>")[2].strip()


def _formula_in(reply: str) -> str:
    """Return the one formula in a reply, which may have words or a code fence round it."""
    lines = set(map(_printable, _REPLY_LINE.findall(_CONTINUATION.sub(" ", reply))))
    if len(lines) != 1:
        raise DescriptionError("The reply should have just one line that starts with =.")
    (line,) = lines
    if not line.startswith("="):
        raise _DeclinedError(line[len(CANNOT) :].lstrip(" :*"))
    return line


def propose(chat: Chat, question: str, cells: Cells, table: Table | None, glossary: Glossary) -> Proposal:
    """Return a proposer's formula with its result, or raise a QuestionError that shows what it proposed.

    `table` only tells the figures' units, as in `compute`.
    """
    messages = first_messages(question, cells, glossary)
    failures = []
    for opening in ("The proposer wrote", "Then it wrote"):
        reply = _without_thoughts(chat(messages))
        try:
            formula = _formula_in(reply)
            return Proposal(formula, compute(formula, cells, table))
        except _DeclinedError as declined:
            failures.append(f"The proposer says that the table cannot answer: {_quoted(str(declined))}")
            break
        except (DescriptionError, QuestionError) as error:
            failures.append(f"{opening} {_quoted(reply)}, which cannot be computed: {error}")
            if _NOT_FOR_THE_MODEL.search(str(error)):
                break
            messages = retry_messages(messages, reply[:MAX_REPEATED] or "(nothing)", str(error))
    raise QuestionError(" ".join(failures))
