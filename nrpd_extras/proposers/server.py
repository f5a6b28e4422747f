"""A model behind an OpenAI-compatible API."""

import os
from textwrap import shorten
from typing import Any
from urllib.parse import urlsplit

import openai

from nrpd_extras.proposers.chat import Message, ProposerError
from nrpd_utils.core.errors import SettingsError

KEY_VARIABLE = "NRPD_PROPOSER_KEY"
TIMEOUT = 300  # Seconds. A local model may have to be loaded first.
RETRIES = 2  # After a lost connection or a passing fault.
EXAMPLE_URL = "http://127.0.0.1:11434/v1"


class _Client(openai.OpenAI):
    """A client without the headers that OpenAI's environment variables add, since those are meant for OpenAI."""

    @property
    def default_headers(self) -> dict[str, Any]:
        return {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": self.user_agent,
            "Authorization": f"Bearer {self.api_key}",
        }


def _check_url(url: str) -> None:
    """Refuse a URL that names no server, or that could hold a secret. The message does not repeat it."""
    try:
        parts = urlsplit(url)
        names_server = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        names_server = False
    if not names_server or not url.isprintable():
        raise SettingsError(f"The proposer's URL should be the base of an API, such as {EXAMPLE_URL}.")
    if "@" in parts.netloc or parts.query:
        raise SettingsError(f"The proposer's URL cannot hold a password or a query. Put the key in {KEY_VARIABLE}.")


def _key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not key.isascii() or not key.isprintable():
        raise SettingsError(f"{KEY_VARIABLE} holds a character that no key has. Set it again.")
    return key


class Server:
    """A chat with one model of one server. Sampling is left to the server, since some models accept no settings."""

    def __init__(self, url: str, model: str) -> None:
        _check_url(url)
        self.url = url
        self.model = model
        self._key = _key()
        self._client = _Client(
            base_url=url,
            api_key=self._key or "none",  # The client needs one, and would otherwise look for OpenAI's.
            max_retries=RETRIES,
            timeout=openai.Timeout(TIMEOUT, connect=10),
            http_client=openai.DefaultHttpxClient(follow_redirects=False),  # The user named no other place.
        )

    def __call__(self, messages: list[Message]) -> str:
        try:
            completion = self._client.chat.completions.create(model=self.model, messages=messages)  # type: ignore[arg-type]
            return completion.choices[0].message.content or ""
        except openai.APIStatusError as error:
            raise ProposerError(self._rejection(error)) from None  # The cause may quote the key.
        except openai.APITimeoutError:
            raise ProposerError(f"The proposer at {self.url} did not reply in time.") from None
        except openai.APIConnectionError as error:
            cause = self._quoted(str(error.__cause__ or error))
            raise ProposerError(f"Cannot reach the proposer at {self.url} ({cause}). Is its server running?") from None
        except (AttributeError, LookupError, TypeError, ValueError):
            advice = f"Give the base of an OpenAI-compatible API, such as {EXAMPLE_URL}."
            raise ProposerError(f"The reply from {self.url} is not a chat completion. {advice}") from None

    def _rejection(self, error: openai.APIStatusError) -> str:
        """Return what the server said against a request, with the remedy that fits its status."""
        said = error.body.get("message", error.response.text) if isinstance(error.body, dict) else error.response.text
        status = f"{error.status_code}: {self._quoted(str(said))}"
        if error.status_code in (401, 403):
            fault = f"did not accept the key in {KEY_VARIABLE}" if self._key else f"needs a key in {KEY_VARIABLE}"
            return f"The proposer at {self.url} {fault} ({status})."
        if error.status_code == 429:
            return f"The proposer at {self.url} takes no more requests for now ({status}). Try again later."
        advice = f"Check that it has a model named {self.model!r}, and that the URL is right: most end in /v1."
        return f"The proposer at {self.url} failed ({status}). {advice}"

    def _quoted(self, text: str) -> str:
        """Return a server's words on one short line, without the key."""
        if self._key:
            text = text.replace(self._key, "[key]")
        return shorten("".join(letter if letter.isprintable() else " " for letter in text), 300)
