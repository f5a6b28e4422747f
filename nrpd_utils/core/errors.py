"""Errors that a user can cause. Each message names the cause and, where there is one, the remedy."""


class NrpdError(Exception):
    """The base of them all: one message and exit status 2 on the command line."""

    def _render_traceback_(self) -> list[str]:
        """Return what IPython shows in place of a traceback. The cell still fails, and `%debug` still works."""
        return [str(self)]


class ProgramError(NrpdError):
    """A program that cannot be parsed or executed."""


class DataError(NrpdError):
    """A data file that is missing or malformed."""


class DownloadError(NrpdError):
    """A download that failed or was refused."""


class SettingsError(NrpdError):
    """A setting that is unknown, ill-typed or unusable."""


class MissingInputError(NrpdError):
    """A file that an earlier notebook should have made."""


class StorageError(NrpdError):
    """A file that cannot be written, or a stored one that cannot be read back."""


class TrainingError(NrpdError):
    """A training run that cannot go on."""


class DescriptionError(NrpdError):
    """A description that cannot be parsed, or that names what the table does not have."""


class QuestionError(NrpdError):
    """A question that the table cannot answer, or that could be read in two ways."""
