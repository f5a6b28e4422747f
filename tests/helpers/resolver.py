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


STOP = {"of", "in", "to", "be", "as", "at", "and", "the", "per", "for", "from"}


def words(text):
    return re.findall(r"[a-z0-9]+", text)


def place_of(header, text):
    """Where a question has the whole of a header, or None."""
    found = f" {' '.join(words(text))} ".find(f" {' '.join(words(header))} ")
    return None if found < 0 else len(words(" ".join(words(text))[:found]))


def named_columns(question, header, plain, dates):
    """The columns that the question names, each with the place of the word that does so."""
    asked = words(question)
    if whole := {c: at for c in plain if (at := place_of(header[c], question)) is not None}:
        return whole
    own = {c: set(words(header[c])) - STOP for c in plain}
    if len({date[0] for date in dates.values()}) == len(dates) > 0:
        return {c: asked.index(str(date[0])) for c, date in dates.items() if str(date[0]) in asked}
    shared = set.intersection(*own.values())
    unique = {c: own[c].difference(*(own[other] for other in plain if other != c)) for c in plain}
    named = [c for c in plain if (unique[c] & set(asked) if unique[c] else set() < own[c] - shared <= set(asked))]
    common = set.intersection(*(own[c] for c in named)) if len(named) > 1 else set()
    return {c: min(asked.index(word) for word in (unique[c] or own[c] - common) & set(asked)) for c in named}


def columns_in_play(question, rows, needed):
    header = rows[0]
    if len(header) == 2:
        return [1]
    total = [c for c in range(1, len(header)) if header[c] == "total"]
    derived = [c for c in range(1, len(header)) if re.match(r"change\b|%", header[c])]
    has_amounts = [c for c in range(1, len(header)) if not all(re.search("[a-z]{3}", row[c]) for row in rows[1:])]
    plain = [c for c in has_amounts if c not in total + derived]
    dates = {c: date for c in plain if (date := date_of(header[c]))}
    places = named_columns(question, header, list(dates) or plain, dates)
    named = sorted(places, key=places.get)
    following = sorted(dates, key=dates.get, reverse=True) if dates else plain
    if dates and " relative to " not in question:
        named.sort(key=dates.get, reverse=True)
    elif not dates and len(named) == 2:
        before, after = words(question)[: places[named[0]]], words(question)[places[named[0]] : places[named[1]]]
        opening = next((word for word in reversed(before) if word not in words(header[named[0]])), None)
        if "through" in after or (opening == "from" and "to" in after) or (opening == "between" and "and" in after):
            named.reverse()
            following = plain if named[0] < named[1] else plain[::-1]
    if len(named) >= needed:
        return named
    if total:
        return named + total
    start = following.index(named[0]) if named else 0
    return following[start : start + needed]


def resolve(question, description, rows):
    """The text of every program that fits, with operands spelt as FinQA's labels spell them."""
    names = {row[0]: row for row in rows if row[0]}
    for name in sorted(names, key=len, reverse=True):  # The `year` of a row `cash at end of year` names no column.
        if name in description and len(name.split()) > 3:
            question = question.replace(name, "it")
    programs = set()
    for tree, rest in expressions(description + " ", names):
        if not rest and tree[0] not in ("cell", "constant"):
            programs.add(write(tree, columns_in_play(question, rows, need(tree)) if has_cell(tree) else []))
    return programs


def leaves(tree, parent=None):
    """Each cell from left to right, with the operation that takes it."""
    if tree[0] in SIGNS.values():
        return leaves(tree[1], tree[0]) + leaves(tree[2], tree[0])
    return [(tree, parent)] if tree[0] == "cell" else []


def turns(tree, seen, fresh=True):
    """For each cell from left to right, how many columns in play its row has gone past."""
    if tree[0] == "cell":
        seen[tree] = seen.get(tree, 0) + 1
        return [seen[tree] - 1]
    if tree[0] not in SIGNS.values():
        return []
    cells = [cell for cell, _ in leaves(tree)]
    if fresh and (tree[1] == tree[2] or summed(tree)):
        seen.update({cell: 0 for cell in cells if cells.count(cell) > 1})
        fresh = False
    return turns(tree[1], seen, fresh) + turns(tree[2], seen, fresh)


def divides(tree):
    return tree[0] in SIGNS.values() and (tree[0] == "divide" or divides(tree[1]) or divides(tree[2]))


def write(tree, columns):
    cells = leaves(tree)
    texts = [
        cell[1][columns[min(turn, len(columns) - 1)]] for (cell, _), turn in zip(cells, turns(tree, {}), strict=True)
    ]
    numbers, steps = [], []
    for (cell, _), text in zip(cells, texts, strict=True):
        number = text.replace("$", "").split()[0]
        if all(op in ("multiply", "divide") for other, op in cells if other == cell) and "(" in text:
            number = number.removeprefix("-")
        numbers.append(number.removesuffix("%") if divides(tree) and all("%" in t for t in texts) else number)

    def operand(node):
        if node[0] in ("constant", "cell"):
            return node[1] if node[0] == "constant" else numbers.pop(0)
        steps.append(
            f"{node[1]}({node[2]}, none)" if node[0] == "row" else f"{node[0]}({operand(node[1])}, {operand(node[2])})"
        )
        return f"#{len(steps) - 1}"

    operand(tree)
    return ", ".join(steps)
