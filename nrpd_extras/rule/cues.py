"""The words and phrases that tell what a question asks, as patterns. They are kept in words.toml."""

import re
import tomllib
from functools import cache
from pathlib import Path

LISTS = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
MENTIONS, PERIODS = 0xF0000, 0x100000  # Each stands in a question as one character of these private planes.


@cache
def cue(pattern: str) -> re.Pattern[str]:
    """A pattern for whole words, in which `{name}` is a cue of words.toml, @ a mention and # a period."""
    count = 1
    while count:
        pattern, count = re.subn(r"\{([a-z_]+)\}", lambda name: f"(?:{LISTS['cues'][name[1]]})", pattern)
    pattern = pattern.replace("@", "[\U000f0000-\U000ffffd]").replace("#", "[\U00100000-\U0010fffd]")
    return re.compile(rf"(?<!\w)(?:{pattern})(?!\w)")


def says(pattern: str, text: str) -> bool:
    # Alternatives are compiled apart, since many patterns share them and compiling is most of an answer's time.
    parts = [pattern] if "(" in pattern else pattern.split("|")
    cues = [part for part in parts if part.startswith("{")]
    rest = "|".join(part for part in parts if part not in cues)
    return any(cue(part).search(text) for part in (*cues, rest) if part)


def without(pattern: str, text: str) -> str:
    return " ".join(cue(pattern).sub(" ", text).split())


def take(pattern: str, text: str) -> tuple[re.Match[str] | None, str]:
    """The first match of a cue, and the text without any."""
    return cue(pattern).search(text), without(pattern, text)


def is_cue(word: str) -> bool:
    return cue("{operation}").fullmatch(word) is not None


def other_statistic(said: str, labels: str, averages: bool) -> str | None:
    """The word that asks for a median where labels give a mean, or the reverse unless the calculation `averages`."""
    for asked, printed in (("{median}", "{average}"), ("{average}", "{median}"))[: 1 if averages else 2]:
        if (
            says(printed, labels)
            and not (says(printed, said) or says(asked, labels))
            and (word := cue(asked).search(said))
        ):
            return word[0]
    return None
