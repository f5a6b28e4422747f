"""An independent reading of the convention in docs/method.md: from a question, a description and a table to programs.

It shares no code with the generator, and sees only text.
"""

import re

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
SIGNS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "^": "exp", ">": "greater"}


def operands(text, rows):
    """Every way to read an operand from the start of the text, as (tree, the rest)."""
    if text.startswith("[ "):
        yield from ((tree, rest[2:]) for tree, rest in expressions(text[2:], rows) if rest.startswith("] "))
    for name, row in rows.items():
        if text.startswith(f"{name} "):
            yield ("cell", row), text[len(name) + 1 :]
        for word in ("sum", "average", "max", "min"):
            if text.startswith(start := f"{word} of {name} "):
                yield ("row", f"table_{word}", name), text[len(start) :]
    if number := re.match(r"(-1|[1-9]|10+) ", text):
        yield ("constant", "const_" + number[1].replace("-", "m")), text[number.end() :]


def expressions(text, rows):
    for left, rest in operands(text, rows):
        yield left, rest
        if rest[:1] in SIGNS:
            yield from (((SIGNS[rest[0]], left, right), after) for right, after in operands(rest[2:], rows))


def date_of(header):
    """(year, month, day) as far as the header gives them, or None."""
    if match := re.fullmatch(r"(\d+)/(?:(\d+)/)?(\d\d|\d{4})", header):
        year = int(match[3])
        return year + (0 if year > 99 else 1900 if year > 50 else 2000), int(match[1]), int(match[2] or 0)
    if match := re.search(r"\b(" + "|".join(MONTHS) + r")[a-z]*(?: \.)? (\d\d?) ?(\d{4})$", header):
        return int(match[3]), MONTHS.index(match[1]) + 1, int(match[2])
    match = re.search(r"\b(19|20)\d\d\b", header)
    return match and (int(match[0]), 0, 0)


def summed(tree):
    """The terms of a tree that only adds, or None."""
    if tree[0] in ("cell", "constant"):
        return [tree]
    if tree[0] == "add" and (left := summed(tree[1])) and (right := summed(tree[2])):
        return left + right
    return None


def has_cell(tree):
    return tree[0] == "cell" or (tree[0] in SIGNS.values() and (has_cell(tree[1]) or has_cell(tree[2])))


def need(tree):
    if tree[0] not in SIGNS.values():
        return 1
    terms = [term for term in summed(tree) or [] if term[0] == "cell"]
    against_itself = tree[1] == tree[2] and has_cell(tree)
    return max(need(tree[1]), need(tree[2]), 1 + against_itself, *map(terms.count, terms))


def columns_in_play(question, header, needed):
    if len(header) == 2:
        return [1]
    text = f" {question.rstrip('?')} "
    total = [c for c in range(1, len(header)) if header[c] == "total"]
    dates = {c: date for c in range(1, len(header)) if (date := date_of(header[c]))}
    if not dates:
        places = {c: text.find(f" {header[c]} ") for c in range(1, len(header)) if c not in total}
        named = sorted((c for c in places if places[c] >= 0), key=places.get)
        return named + total * (len(named) < needed)
    years = [date[0] for date in dates.values()]
    by_year = len(set(years)) == len(years) and not any(re.match(r"(\w+ months?|\d+ \w+s) ", header[c]) for c in dates)
    places = {c: text.find(f" {header[c]} ") for c in dates}
    if by_year and max(places.values()) < 0:
        places = {c: text.find(f" {dates[c][0]} ") for c in dates}
    newest_first = sorted(dates, key=dates.get, reverse=True)
    named = [c for c in newest_first if places[c] >= 0]
    if " relative to " in text:
        return sorted(named, key=places.get)
    if len(named) >= needed:
        return named
    if total:
        return named + total
    start = newest_first.index(named[0]) if named else 0
    return newest_first[start : start + needed]


def resolve(question, description, rows):
    """The text of every program that fits."""
    names = {row[0]: row for row in rows if row[0]}
    programs = set()
    for tree, rest in expressions(description + " ", names):
        if not rest and tree[0] not in ("cell", "constant"):
            programs.add(write(tree, columns_in_play(question, rows[0], need(tree))))
    return programs


def write(tree, columns):
    steps, seen = [], []

    def operand(node):
        if node[0] == "constant":
            return node[1]
        if node[0] == "cell":
            column = columns[min(seen.count(node), len(columns) - 1)]
            seen.append(node)
            return node[1][column].replace("$", "").split()[0]
        steps.append(
            f"{node[1]}({node[2]}, none)" if node[0] == "row" else f"{node[0]}({operand(node[1])}, {operand(node[2])})"
        )
        return f"#{len(steps) - 1}"

    operand(tree)
    return ", ".join(steps)
