"""What a proposer is told. The instructions are model-written."""

from pathlib import Path

from nrpd_extras.interface import Glossary
from nrpd_extras.proposers.chat import Message
from nrpd_extras.proposers.grid_text import grid_text
from nrpd_utils.tables.cells import Cells

CANNOT = "CANNOT"
INSTRUCTIONS = Path(__file__).with_name("instructions.txt").read_text(encoding="utf-8").strip()


def first_messages(question: str, cells: Cells, glossary: Glossary) -> list[Message]:
    """Return the chat that asks for a formula."""
    parts = [f"Sheet:\n{grid_text(cells, question)}"]
    if glossary:
        terms = "\n".join(f"{term}: {description}" for term, description in glossary.items())
        parts.append(f"The person's own terms, each with its calculation:\n{terms}")
    parts.append(f"Question: {question}")
    return [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": "\n\n".join(parts)}]


def retry_messages(messages: list[Message], reply: str, fault: str) -> list[Message]:
    """Return a chat that goes on with a reply, and with why that could not be computed."""
    request = f"That could not be computed. {fault}\nReply with one line: a corrected formula, or {CANNOT} and why."
    return [*messages, {"role": "assistant", "content": reply}, {"role": "user", "content": request}]
