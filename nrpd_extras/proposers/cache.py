"""A file of a proposer's replies, from which a result can be had again with no server."""

import codecs
from pathlib import Path

import orjson

from nrpd_extras.proposers.chat import Chat, Message, ProposerError
from nrpd_utils.core.errors import DataError
from nrpd_utils.core.files import digest, read_bytes, write_error

FIELDS = ("model", "prompt", "reply")


def _read(path: Path) -> dict[tuple[str, str], str]:
    """Return a file's replies by model and prompt, or raise if it is some other file, which must not be added to."""
    replies: dict[tuple[str, str], str] = {}
    for number, line in enumerate(read_bytes(path).removeprefix(codecs.BOM_UTF8).splitlines(), 1):
        if not line.strip():
            continue
        try:
            entry = orjson.loads(line)
        except orjson.JSONDecodeError:
            entry = None
        if not isinstance(entry, dict) or not all(isinstance(entry.get(name), str) for name in FIELDS):
            raise DataError(f"Line {number} of {path} is not a cached reply. Remove that line, or name another file.")
        replies.setdefault((entry["model"], entry["prompt"]), entry["reply"])
    return replies


class ReplyCache:
    """A chat that asks `chat` only what its file lacks. With no `chat`, it only reads.

    Each line of the file is JSON: the model's name, a hash of the messages, and the reply.
    """

    def __init__(self, path: Path, model: str, chat: Chat | None = None) -> None:
        self.path = path
        self.model = model
        self.chat = chat
        self._replies = {} if chat and not path.exists() else _read(path)

    def __call__(self, messages: list[Message]) -> str:
        key = (self.model, digest(messages))
        if key in self._replies:
            return self._replies[key]
        if self.chat is None:
            raise ProposerError(
                f"{self.path} has no reply of the model {self.model!r} to this question about this table. "
                "Give --proposer, to ask it."
            )
        self._append(b"")  # A file that cannot be written should fail before a reply is paid for.
        reply = self.chat(messages)
        self._append(orjson.dumps(dict(zip(FIELDS, (*key, reply), strict=True)), option=orjson.OPT_APPEND_NEWLINE))
        self._replies[key] = reply
        return reply

    def _append(self, line: bytes) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a+b") as file:
                file.seek(max(file.tell() - 1, 0))
                is_unended = file.read(1) not in (b"", b"\n")  # As an editor may leave it.
                file.write(b"\n" + line if is_unended else line)
        except OSError as error:
            raise ProposerError(str(write_error(self.path, error))) from error
