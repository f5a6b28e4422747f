"""What every kind of proposer is: a function from the messages of a chat to the model's reply."""

from collections.abc import Callable

from nrpd_utils.core.errors import NrpdError

Message = dict[str, str]  # With the keys `role` and `content`.
Chat = Callable[[list[Message]], str]


class ProposerError(NrpdError):
    """A proposer that gave no reply. That says nothing about the question, so it is no refusal."""
