"""From what the user names to a chat: a server, a local model or a function, perhaps behind a cache."""

from functools import partial
from pathlib import Path

from nrpd_extras.proposers.cache import ReplyCache
from nrpd_extras.proposers.chat import Chat, Message, ProposerError
from nrpd_utils.core.errors import SettingsError

_CONTRACT = "A proposer function takes one argument, the list of a chat's messages, and returns the reply as text."


def _called(function: Chat, messages: list[Message]) -> str:
    """Return the reply of a user's function. If it fails, the answers that are already had must not be lost."""
    try:
        reply = function([dict(message) for message in messages])
    except ProposerError:
        raise
    except Exception as error:
        advice = f" {_CONTRACT}" if isinstance(error, TypeError) else ""
        raise ProposerError(f"The proposer function raised {error!r}.{advice}") from error
    if not isinstance(reply, str):
        raise ProposerError(f"The proposer function returned a {type(reply).__name__}. {_CONTRACT}")
    return reply


def _named(name: str, model: str | None) -> Chat:
    """Return the server at a URL, or else the Hugging Face model of that name."""
    if "://" in name:
        if not model:
            raise SettingsError("Say which of the server's models to use, with --proposer-model NAME.")
        from nrpd_extras.proposers.server import Server

        return Server(name, model)
    if model:
        raise SettingsError("With --proposer-model, --proposer is a server's URL, and starts with http:// or https://.")
    from nrpd_extras.proposers.local import LocalModel

    return LocalModel(name)


def chat_of(proposer: Chat | str | None, model: str | None, cache: str | Path | None) -> Chat | None:
    """Return the chat that the proposer's options name, or None if they name none. No server is contacted yet."""
    if proposer is None:
        if bool(model) != bool(cache):
            raise SettingsError("Give --proposer too. Cached replies alone need --proposer-model and --proposer-cache.")
        return ReplyCache(Path(cache), model) if model and cache else None
    if isinstance(proposer, str):
        chat = _named(proposer, model)
        name = model or proposer
    elif callable(proposer):
        if cache and not model:
            raise SettingsError("Give proposer_model too: the name under which the function's replies are cached.")
        chat = partial(_called, proposer)
        name = model or ""
    else:
        raise SettingsError("A proposer is a server's URL, the name of a Hugging Face chat model, or a function.")
    return ReplyCache(Path(cache), name, chat) if cache else chat
