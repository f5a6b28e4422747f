"""Descriptions as people might type them: reworded, shortened, or wrong in one place.

The rewriting is done by rules, and its word lists are model-written. Nobody's real typing was consulted.
"""

import random
import re
from collections.abc import Callable
from dataclasses import replace

from nrpd_utils.core.example import Example
from nrpd_utils.core.program import CONSTANTS, Program
from nrpd_utils.core.words import FUNCTION_WORDS
from nrpd_utils.paper.descriptions import infix, locate

_SAID = {
    "add": ("+", "plus"),
    "subtract": ("-", "minus", "less"),
    "multiply": ("*", "times", "multiplied by", "x"),
    "divide": ("/", "divided by", "over"),
    "exp": ("^", "to the power of"),
    "greater": (">", "is greater than"),
    "table_sum": ("sum of {}", "sum({})", "the total of {}"),
    "table_average": ("average of {}", "avg({})", "the mean of {}"),
    "table_max": ("max({})", "the maximum of {}", "highest {}"),
    "table_min": ("min({})", "the minimum of {}", "lowest {}"),
}
_BINDING = {"greater": 0, "add": 1, "subtract": 1, "multiply": 2, "divide": 2, "exp": 3}
_TIGHTEST = 9  # The binding of what never needs brackets.
_CHANGES = ("other words", "no small words", "typo", "plural", "clipped", "initials")
_OTHER_WORDS = dict(
    pair.split(":")
    for pair in """and:& average:avg balance:bal beginning:start december:dec january:jan number:no. operating:op.
    expenses:costs expense:cost income:earnings earnings:profit revenue:sales revenues:sales sales:revenue total:overall
    outstanding:o/s payments:pmts liabilities:liabs obligations:commitments shares:stock debt:borrowings
    international:intl management:mgmt corporation:corp equipment:equip. depreciation:depn amortization:amortisation
    thereafter:later year:yr interest:int. accounts:accts increase:rise decrease:fall ending:closing""".split()
)


def _words(name: str) -> list[str]:
    """Return the words of a header, without what it has in brackets, which few would type."""
    return re.sub(r"\([^()]*\)|[():]", " ", name).split() or name.split()


def _slip(word: str, rng: random.Random) -> str:
    """Return a word with one letter dropped, doubled, swapped with the next or mistyped."""
    at = rng.randrange(1, len(word) - 1)
    head, letter, tail = word[:at], word[at], word[at + 1 :]
    return head + rng.choice((tail, letter * 2 + tail, tail[0] + letter + tail[1:], rng.choice("aeinrst") + tail))


def _other_number(word: str) -> str:
    """Return a plural for a singular, or a singular for a plural."""
    return word[:-1] if word.endswith("s") else word + "s"


def _initials(words: list[str]) -> list[str]:
    """Return a name of three to five plain words as its initials, and any other as it is."""
    if len(words) not in (3, 4, 5) or not all(map(str.isalpha, words)):
        return words
    return ["".join("&" if word == "and" else word[0] for word in words).upper()]


def _changed(words: list[str], change: str, rng: random.Random) -> list[str]:
    """Return a name's words after one of `_CHANGES`."""
    long = [at for at, word in enumerate(words) if word.isalpha() and len(word) > 4]
    at = rng.choice(long) if long else None  # Drawn for every change: the stored sets depend on the order of draws.
    if change == "other words":
        return [_OTHER_WORDS.get(word, word) for word in words]
    if change == "no small words":
        return [word for word in words if word not in FUNCTION_WORDS] or words
    if at is None:
        return words
    if change == "initials":
        return _initials(words)
    if change == "typo":
        word = _slip(words[at], rng)
    elif change == "plural":
        word = _other_number(words[at])
    else:
        word = words[at][:4] + "."
    return [*words[:at], word, *words[at + 1 :]]


def _retyped(name: str, rng: random.Random) -> str:
    """Return a name with one or two of `_CHANGES`, in any of three kinds of capitals."""
    words = _words(name)
    for change in rng.sample(_CHANGES, rng.choice((1, 2))):
        words = _changed(words, change, rng)
    text = " ".join(words).replace("-", rng.choice("- ")) if len(words) > 1 else words[0]
    return rng.choice((str, str.capitalize, str.title))(text)


def _shortened(name: str, rng: random.Random) -> str:
    """Return the first or the last two words that count, and any year."""
    words = [word for word in _words(name) if word not in FUNCTION_WORDS and any(map(str.isalnum, word))]
    years = [word for word in words if re.fullmatch(r"\d{4}", word)]
    others = [word for word in words if word not in years]
    count = 1 if len(others) <= 2 else 2
    return " ".join([*rng.choice((others[:count], others[-count:])), *years]) or name


def _names(example: Example, change: Callable[[str], str] = str) -> dict[str, str]:
    """Return what to call each literal and each whole row. A name is changed once, however often it is used."""
    rows = locate(example.gold, example.table, example.question, example.operand_rows)
    names = {literal: example.table.name(row) for literal, row in rows.items()}
    names |= {f"row {header}": header for header in example.gold.row_headers}
    changed = {name: change(name) for name in dict.fromkeys(names.values())}
    return {key: changed[name] for key, name in names.items()}


def _described(program: Program, names: dict[str, str]) -> str:
    steps = (step._replace(a=names[f"row {step.a}"]) if step.reads_row else step for step in program.steps)
    return infix(Program(tuple(steps)), names)


def reworded(example: Example, rng: random.Random) -> str:
    """Return a description with other signs or words, retyped names, and round brackets only where needed."""
    names = _names(example, lambda name: _retyped(name, rng))
    said = {op: rng.choice(ways) for op, ways in _SAID.items()}
    earlier: dict[str, tuple[str, int]] = {}

    def show(operand: str, binding: int) -> str:
        text, own = earlier.get(operand, (names.get(operand) or str(CONSTANTS.get(operand, operand)), _TIGHTEST))
        return text if own >= binding else f"({text})"

    for position, (op, a, b) in enumerate(example.gold.steps):
        if op in _BINDING:
            binding = _BINDING[op]
            left = show(a, binding + 1 if op == "exp" else binding)
            text = f"{left} {said[op]} {show(b, binding + 1)}"
        else:
            text = said[op].format(names[f"row {a}"])
        earlier[f"#{position}"] = text, _BINDING.get(op, _TIGHTEST)
    return text


def shortened(example: Example, rng: random.Random) -> str:
    """Return a description with names of a word or two, which may no longer tell two rows apart."""
    return _described(example.gold, _names(example, lambda name: _shortened(name, rng)))


def wrong(example: Example, rng: random.Random) -> str:
    """Return a description with another row for one operand, or another operation for its last step."""
    names = _names(example)
    steps = list(example.gold.steps)
    table = example.table
    key = rng.choice(sorted(names))
    others = sorted({table.name(row) for row in range(1, len(table.rows))} - {names[key]})
    if others and rng.random() < 0.5:
        text = _described(example.gold, names | {key: rng.choice(others)})
        if text != example.description:
            return text
    if steps[-1].reads_row:
        kinds = ("table_sum", "table_average", "table_max", "table_min")
    else:
        kinds = ("add", "subtract", "multiply", "divide")
    steps[-1] = steps[-1]._replace(op=rng.choice([op for op in kinds if op != steps[-1].op]))
    return _described(Program(tuple(steps)), names)


REWRITERS = {"finqa_reworded": reworded, "finqa_shortened": shortened, "finqa_wrong": wrong}


def rewritten(example: Example, name: str, seed: int) -> Example:
    """Return an example with its description rewritten in the way of this name. Its gold program stays."""
    return replace(example, description=REWRITERS[name](example, random.Random(f"{name} {seed} {example.id}")))
