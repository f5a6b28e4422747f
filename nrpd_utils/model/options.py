"""The options that the decoder chooses among, and the grammar that says which may come when.

Every example has the same reserved options, followed by its own numbers and row headers.
"""

from nrpd_utils.core.program import AGGREGATES, CONSTANTS, OPERATIONS

MAX_STEPS = 7  # With four positions a step and the end mark, the most that FinQANet's 30 positions hold.
RESERVED = ("GO", "EOF", ")", "none", *OPERATIONS, *CONSTANTS, *(f"#{k}" for k in range(MAX_STEPS)))
INDEX = {name: index for index, name in enumerate(RESERVED)}
GO, EOF, CLOSE, NONE, FIRST_RESULT = (INDEX[name] for name in ("GO", "EOF", ")", "none", "#0"))
FIRST_AGGREGATE = min(INDEX[name] for name in AGGREGATES)
LAST_AGGREGATE = max(INDEX[name] for name in AGGREGATES)

# What kind of option each is. Result #k has the kind RESULT + k.
NEVER, END, ARITHMETIC_OP, TABLE_OP, ROW, NOTHING, NUMBER, RESULT = range(8)


def _kind(name: str) -> int:
    if name.startswith("#"):
        return RESULT + int(name[1:])
    if name in OPERATIONS:
        return TABLE_OP if name in AGGREGATES else ARITHMETIC_OP
    return NUMBER if name in CONSTANTS else {"EOF": END, "none": NOTHING}.get(name, NEVER)


RESERVED_KINDS = tuple(map(_kind, RESERVED))
