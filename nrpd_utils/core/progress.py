"""Progress that reads well in a terminal, in JupyterLab and in a papermill log."""

import sys
import warnings
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

SECONDS_BETWEEN_LOG_LINES = 30
# transformers asks tqdm for a widget bar, and tqdm warns that it has to make do with text, which is what we want.
warnings.filterwarnings("ignore", "IProgress not found")


def _is_watched() -> bool:
    """Return whether someone sees the output live. papermill and nbval run cells with input switched off."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        return bool(shell.kernel.get_parent().get("content", {}).get("allow_stdin"))  # type: ignore[union-attr]
    return sys.stderr.isatty()


class _Lines:
    """Turns tqdm's redrawn bar into whole lines."""

    encoding = "utf-8"
    last = ""

    def write(self, text: str) -> None:
        if text.strip() not in ("", self.last):
            self.last = text.strip()
            notice(self.last)

    def flush(self) -> None:
        pass


def progress(items: Iterable[Any] | None, description: str, **options: Any) -> tqdm:
    """Return a text bar (widgets do not render on GitHub).

    In a log, a line every half minute and none for short work.
    """
    if _is_watched():
        return tqdm(items, desc=description, delay=1, **options)
    pause = SECONDS_BETWEEN_LOG_LINES
    return tqdm(
        items, desc=description, file=_Lines(), mininterval=pause, maxinterval=pause, delay=pause, miniters=1, **options
    )


def notice(message: str) -> None:
    """Tell the user something that is not a result."""
    print(message, file=sys.stderr, flush=True)
