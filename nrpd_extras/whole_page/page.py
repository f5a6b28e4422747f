"""A page as the whole-page model sees it: each header once, no cell's value, and features that tell the structure."""

from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nrpd_extras.whole_page.description import description_parts, slots_of_rows
from nrpd_extras.whole_page.features import (
    OptionFeatures,
    TokenFeatures,
    Traits,
    YearFeatures,
    bit_code,
    log_size,
    position_code,
    role_code,
    size_code,
    spelling_code,
    year_features,
)
from nrpd_extras.whole_page.headers import Header, best_headers, header_texts
from nrpd_extras.whole_page.text import PREFIX, Sentence, Word, match_keys, pairs, prefixes, words, years
from nrpd_utils.core.example import Example
from nrpd_utils.core.layout import is_amount
from nrpd_utils.core.numbers import cell_number, face_value, spellings
from nrpd_utils.core.table import Table
from nrpd_utils.model.encoding import Encoded, Targets, targets_of
from nrpd_utils.model.options import RESERVED
from nrpd_utils.paper.context import Pointer

MOST_ROWS = 24
MOST_COLUMNS = 12
LONGEST_QUESTION = 80  # Words. A description has the same limit.
QUESTION, DESCRIPTION, COLUMN, ROW, SENTENCE = range(5)  # The segment that a token is in.
CELL, WHOLE_ROW = 5, 6  # With the five above, where an option comes from.

# These keep a number in a text, or a whole row, from seeming to be beside a cell when traits are compared.
TEXT_OFFSET = 1000
WHOLE_ROW_COLUMN = -9

DESCRIBED_ROW_MERIT = 9
TEXT_MERIT = -20.0

Tokenize = Callable[[str], Sequence[int]]


class Option(NamedTuple):
    """What can be pointed at. A number in a text has its sentence as its row, and its own token as its column."""

    pointer: Pointer
    spans: tuple[int, int]  # Which of the page's spans are its row and its column.
    features: OptionFeatures
    traits: Traits
    place: tuple[int, int] | None  # In the table.
    merit: float  # Of several options with the right value, the decoder is taught to go on from the likeliest.
    sentence: Sentence = ()  # The words that a number outside the cells stands among. The model does not read this.

    @property
    def source(self) -> int:
        return self.features.source

    @property
    def year(self) -> int:
        return self.traits.year


@dataclass(frozen=True, slots=True)
class Page(Encoded):
    features: tuple[TokenFeatures, ...] = ()
    spans: tuple[tuple[int, int], ...] = ()  # Each is a first token and the token after the last.
    options: tuple[Option, ...] = ()
    table: Table | None = None


class _Side(NamedTuple):
    """The words of some texts, to look another text's words up in."""

    keys: set[str]
    pairs: set[tuple[str, str]]


def _side(texts: Iterable[Sequence[Word]]) -> _Side:
    side = _Side(keys=set(), pairs=set())
    for text in texts:
        side.keys.update(match_keys(text))
        side.pairs.update(pairs(text))
    return side


class _Contents:
    """The parts of an example that go on its page, and how their words match each other."""

    def __init__(self, example: Example, sentences: Sequence[Sentence]) -> None:
        self.table = example.table
        self.question = words(example.question)[:LONGEST_QUESTION]
        self.description = description_parts(example.description, self.table)
        described = [word for part in self.description for word in part.text]
        asked = [*self.question, *described]

        row_texts, column_texts = header_texts(self.table)
        self.rows = best_headers(row_texts, asked, MOST_ROWS)
        self.columns = best_headers(column_texts, asked, MOST_COLUMNS)
        self.row_slots = slots_of_rows(self.rows, self.description)

        self._asked_years = tuple(years(self.question))
        self._table_years = _years_of(self.columns) or _years_of(self.rows)
        self._asked_prefixes = prefixes(asked)
        self._in_question = _side([self.question])
        self._in_description = _side([described])
        self._in_rows = _side(row.text for row in self.rows)
        self._in_columns = _side(column.text for column in self.columns)
        self._in_sentences = _side(sentences)
        self._in_cells = {word.key for row in self.table.rows for cell in row[1:] for word in words(cell)}

    def year_features(self, year: int) -> YearFeatures:
        return year_features(year, self._asked_years, self._table_years)

    def match_code(self, word: Word, is_asked: bool) -> int:
        """Return a code for where a word of the question or description is on the page, or the other way round."""
        if is_asked:
            return bit_code(
                word.key in self._in_rows.keys,
                word.key in self._in_columns.keys,
                word.key in self._in_sentences.keys,
            )
        return 8 + bit_code(
            word.key in self._in_question.keys,
            word.key in self._in_description.keys,
            word.key.isalpha() and word.key[:PREFIX] in self._asked_prefixes,
        )

    def keys_in_shared_pairs(self, text: Sequence[Word], is_asked: bool) -> set[str]:
        """Return the keys of a text's pairs of neighbouring words that the other side has too."""
        if is_asked:
            sides = [self._in_rows, self._in_columns, self._in_sentences]
        else:
            sides = [self._in_question, self._in_description]
        own = pairs(text)
        return {key for side in sides for pair in own & side.pairs for key in pair}

    def best_row_rank(self, word: Word) -> int:
        """Return the lowest rank among the rows that have a word, or 0 if none has it."""
        if word.key not in self._in_rows.keys:
            return 0
        return min(row.rank for row in self.rows if word.key in match_keys(row.text))

    def amount_kind(self, word: Word) -> int:
        """Return a code for whether an amount is money, a percentage, and in a cell too. Any other word has 0."""
        if not word.is_amount:
            return 0
        return 1 + bit_code(word.is_money, word.text.endswith("%"), word.key in self._in_cells)

    def option_features(self, source: int, number: str, printed: str, year: int) -> OptionFeatures:
        """Return the features that every kind of option has, with 0 for the others."""
        of_year = self.year_features(year)
        return OptionFeatures(
            source=source,
            spelling=spelling_code(number, printed),
            size=size_code(number),
            year_relation=of_year.relation,
            year_order=of_year.order,
            year_rank=of_year.rank,
            is_in_question=int(number.strip("-%") in self._in_question.keys),
        )


def _years_of(headers: Sequence[Header]) -> tuple[int, ...]:
    """Return the headers' years, newest first."""
    return tuple(sorted({header.year for header in headers if header.year}, reverse=True))


def _traits(features: OptionFeatures, number: str, *, row: int, column: int, year: int) -> Traits:
    return Traits(
        source=features.source,
        row=row,
        column=column,
        year=year,
        log_size=log_size(number),
        spelling=features.spelling,
    )


def _shown(word: Word, segment: int) -> str:
    """Return the text that the encoder reads for a word."""
    if word.is_amount:
        return "#" if segment == SENTENCE else word.text
    # Which year it is does not matter, and would only be learnt by heart.
    return "2000" if word.year else word.text


def _is_offered(word: Word, segment: int) -> bool:
    """Return whether a program may use a word: an amount anywhere, or a year in the question or a sentence."""
    if word.is_amount:
        return True
    return word.year > 0 and segment in (QUESTION, SENTENCE)


class _NumberInText(NamedTuple):
    word: Word
    span: int


class _Writer:
    """Adds one text after another, and keeps the tokens, their features, and the options for the texts' numbers."""

    def __init__(self, contents: _Contents, tokenize: Tokenize) -> None:
        self.contents = contents
        self.tokenize = tokenize
        self.ids: list[int] = []
        self.features: list[TokenFeatures] = []
        self.spans: list[tuple[int, int]] = []
        self.options: list[Option] = []

    def add_tokens(self, ids: Sequence[int], features: TokenFeatures) -> None:
        self.ids += ids
        self.features += [features] * len(ids)

    def add_text(
        self, text: Sequence[Word], segment: int, *, end: Sequence[int] = (), rank: int = 0, slot: int = 0
    ) -> int:
        """Add a text and the tokens that `end` it, offer its numbers, and return the index of its span."""
        contents = self.contents
        is_asked = segment in (QUESTION, DESCRIPTION)
        in_pairs = contents.keys_in_shared_pairs(text, is_asked)
        text_start = len(self.ids)
        numbers = []
        word_rank = rank
        for word in text:
            if is_asked:
                word_rank = contents.best_row_rank(word)
            of_year = contents.year_features(word.year)
            features = TokenFeatures(
                segment=segment,
                match=contents.match_code(word, is_asked),
                in_shared_pair=int(word.key in in_pairs),
                year_relation=of_year.relation,
                year_order=of_year.order,
                year_rank=of_year.rank,
                rank=word_rank,
                slot=slot,
                amount_kind=contents.amount_kind(word),
            )
            word_start = len(self.ids)
            ids = self.tokenize(_shown(word, segment))
            self.add_tokens(ids, features)
            if ids and _is_offered(word, segment):
                numbers.append(_NumberInText(word, self._add_span(word_start)))
        self.add_tokens(end, TokenFeatures(segment=segment, rank=rank, slot=slot))
        text_span = self._add_span(text_start)
        # A number in the question gets the rank of the question's last word, since stored models were trained so.
        self._offer(numbers, tuple(text), segment, text_span, word_rank)
        return text_span

    def _add_span(self, start: int) -> int:
        """Record the span from `start` to the latest token, and return its index."""
        self.spans.append((start, len(self.ids)))
        return len(self.spans) - 1

    def _offer(self, numbers: Sequence[_NumberInText], text: Sentence, segment: int, text_span: int, rank: int) -> None:
        """Add an option for each number as it is printed, without its percent sign, and without its minus too."""
        merit = TEXT_MERIT + rank if segment == SENTENCE else TEXT_MERIT
        for turn, (word, own_span) in enumerate(numbers):
            for number in dict.fromkeys((word.text, word.text.removesuffix("%"), word.text.strip("-%"))):
                features = self.contents.option_features(segment, number, word.text, word.year)
                option = Option(
                    pointer=Pointer(operand=number, start=0, is_row=False),
                    spans=(text_span, own_span),
                    features=features._replace(amount_kind=self.contents.amount_kind(word), text_rank=rank),
                    traits=_traits(
                        features, number, row=TEXT_OFFSET * text_span, column=TEXT_OFFSET + turn, year=word.year
                    ),
                    place=None,
                    merit=merit,
                    sentence=text,
                )
                self.options.append(option)


class _Grid:
    """The cells of the rows and columns that are on a page. `i` and `j` count those rows and columns."""

    def __init__(self, contents: _Contents, row_spans: Sequence[int], column_spans: Sequence[int]) -> None:
        self.contents = contents
        self.row_spans = row_spans
        self.column_spans = column_spans
        self.numbers = [[self._numbers(row, column) for column in contents.columns] for row in contents.rows]
        self.row_values = [[face_value(cell[0]) if cell else 0.0 for cell in line] for line in self.numbers]
        self.column_values = list(zip(*self.row_values, strict=True))

    def _numbers(self, row: Header, column: Header) -> list[str]:
        """Return the spellings that a cell offers, the printed one first."""
        cell = self.contents.table.rows[row.place][column.place]
        if row.place == 0 and not is_amount(cell):
            return []
        return spellings(cell)[:3]

    def options(self) -> Iterator[Option]:
        """Yield, row by row, the options for a row's cells and then the one for the whole row."""
        filled_rows = [i for i, line in enumerate(self.numbers) if any(line)]
        section_match = 0
        for i, row in enumerate(self.contents.rows):
            if i not in filled_rows:  # A row without figures heads the rows below it.
                section_match = 1 + row.rank if row.place else 0
                continue
            row_features = {
                "row_position": position_code(filled_rows.index(i), len(filled_rows)),
                "row_match": row.match_code,
                "row_coverage": row.coverage,
                "section_match": section_match,
                "slot": self.contents.row_slots.get(row.place, 0),
            }
            for j in range(len(self.contents.columns)):
                yield from self._cell_options(i, j, row_features)
            if _can_be_aggregated(self.contents.table, row.place):
                yield self._row_option(i, row_features)

    def _cell_options(self, i: int, j: int, row_features: dict[str, int]) -> Iterator[Option]:
        row, column = self.contents.rows[i], self.contents.columns[j]
        year = column.year or row.year
        merit = row.match + column.match
        if row.place in self.contents.row_slots:
            merit += DESCRIBED_ROW_MERIT
        numbers = self.numbers[i][j]
        for number in numbers:
            features = self.contents.option_features(CELL, number, numbers[0], year)._replace(
                **row_features,
                column_position=position_code(j, len(self.contents.columns)),
                column_match=column.match_code,
                column_coverage=column.coverage,
                role_in_column=role_code(self.column_values[j], i),
                role_in_row=role_code(self.row_values[i], j),
            )
            yield Option(
                pointer=Pointer(operand=number, start=0, is_row=False),
                spans=(self.row_spans[i], self.column_spans[j]),
                features=features,
                traits=_traits(features, number, row=i, column=j, year=year),
                place=(row.place, column.place),
                merit=merit,
            )

    def _row_option(self, i: int, row_features: dict[str, int]) -> Option:
        row = self.contents.rows[i]
        features = self.contents.option_features(WHOLE_ROW, number="0", printed="0", year=row.year)
        return Option(
            pointer=Pointer(operand=self.contents.table.rows[row.place][0], start=0, is_row=True),
            spans=(self.row_spans[i], self.row_spans[i]),
            features=features._replace(**row_features),
            traits=_traits(features, "0", row=i, column=WHOLE_ROW_COLUMN, year=row.year),
            place=(row.place, 0),
            merit=0,
        )


def _can_be_aggregated(table: Table, place: int) -> bool:
    """Return whether a table operation would find this row by its name, and a number in each of its cells."""
    name, *cells = table.rows[place]
    if not name or table.find(name) != place:
        return False
    return all(map(cell_number, cells))


def _likeliest_first(targets: Targets, options: Sequence[Option]) -> Targets:
    """Return the targets with the right options of each position in the order of their merit."""

    def merit(choice: int) -> float:
        return options[choice - len(RESERVED)].merit if choice >= len(RESERVED) else 0

    return tuple(tuple(sorted(right, key=merit, reverse=True)) for right in targets)


def _add_description(writer: _Writer, closing: Sequence[int]) -> None:
    parts = writer.contents.description
    words_left = LONGEST_QUESTION
    for part in parts:
        text = part.text[:words_left]
        if text:
            writer.add_text(text, DESCRIPTION, slot=part.slot)
            words_left -= len(text)
    if parts:
        writer.add_tokens(closing, TokenFeatures(segment=DESCRIPTION))


def _sentence_rank(chance: float) -> int:
    """Return a code for the retriever's chance, above those that headers' ranks take."""
    return 5 + bisect((0.06, 0.15, 0.35, 0.65), chance)


def page_of(
    example: Example,
    picked: Sequence[tuple[Sentence, float]],
    pieces: Tokenize,
    ends: tuple[Sequence[int], Sequence[int]],
    labelled: bool,
) -> Page:
    """Return an example's page, with the sentences that the retriever `picked`, and with targets if it is `labelled`.

    `pieces` gives a word's token ids, and `ends` are the ids that open and close the tokenizer's input.
    """
    opening, closing = ends
    contents = _Contents(example, [sentence for sentence, _ in picked])
    writer = _Writer(contents, pieces)

    writer.add_tokens(opening, TokenFeatures(segment=QUESTION))
    writer.add_text(contents.question, QUESTION, end=closing)
    _add_description(writer, closing)
    column_spans = []
    for column in contents.columns:
        column_spans.append(writer.add_text(column.text, COLUMN, end=pieces(","), rank=column.rank))
    row_spans = []
    for row in contents.rows:
        slot = contents.row_slots.get(row.place, 0)
        row_spans.append(writer.add_text(row.text, ROW, end=pieces(";"), rank=row.rank, slot=slot))
    for sentence, chance in picked:
        writer.add_text(sentence, SENTENCE, rank=_sentence_rank(chance))
    writer.add_tokens(closing, TokenFeatures(segment=SENTENCE))

    options = (*writer.options, *_Grid(contents, row_spans, column_spans).options())
    pointers = tuple(option.pointer for option in options)
    targets = targets_of(example.program, pointers) if labelled and example.program else None
    if targets:
        targets = _likeliest_first(targets, options)
    return Page(
        ids=tuple(writer.ids),
        pointers=pointers,
        positions=(0,) * len(pointers),
        targets=targets,
        features=tuple(writer.features),
        spans=tuple(writer.spans),
        options=options,
        table=example.table,
    )
