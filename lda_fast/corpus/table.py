"""From the rows of a table to texts, with the other columns beside them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import Any

from lda_fast._base.frame import Frame, find_column, list_columns, objects, plain_name
from lda_fast.corpus.records import Records, index_of, values_of

type Row = tuple[int, Sequence[Any]]  # its number in the file, and its cells
ROWS_TO_JUDGE = 100


class EmptyTable(ValueError):
    pass


@dataclass(frozen=True)
class Columns:
    """Which columns the user asked for, and those that held the text when a model was trained."""

    text: tuple[str, ...] = ()
    id: str | None = None
    usual: tuple[str, ...] = ()

    @property
    def likely_names(self) -> set[str]:
        """One of these marks a row as the header."""
        return set(map(plain_name, self.text or (*self.usual, "text")))


@dataclass(frozen=True)
class Table:
    """Rows that can be read once. `names` may grow meanwhile, and a row may be shorter."""

    source: str
    names: list[str]
    rows: Iterator[Row]
    unit: str = "row"
    gaps_are_empty: bool = True  # else a missing text is an error
    typed: Callable[[Sequence[Any]], Sequence[Any]] = lambda column: column
    index: Sequence[str] = ()  # the columns of a pandas index


class TextTable:
    """A table whose text columns have been chosen."""

    def __init__(self, table: Table, columns: Columns) -> None:
        first_rows = list(islice(table.rows, ROWS_TO_JUDGE))
        self._table, self._rows = table, chain(first_rows, table.rows)
        if not table.names:
            raise EmptyTable(f"{table.source} is empty")
        names = columns.text or _text_names(table, [cells for _, cells in first_rows], columns)
        self._text = [find_column(name, table.names, table.source) for name in names]
        self._id = (
            None if columns.id is None else find_column(columns.id, table.names, table.source)
        )
        self.text_columns = tuple(table.names[c] for c in self._text)

    def texts(self) -> Iterator[str]:
        return map(self._text_of, self._rows)

    def records(self) -> Records:
        names, texts, columns = self._table.names, list[str](), list[list[Any]]()
        # Rows that were all kept would have the garbage collector go over them again and again.
        while rows := list(islice(self._rows, ROWS_TO_JUDGE)):
            columns += [[None] * len(texts) for _ in names[len(columns) :]]
            turned = zip_longest(*(cells for _, cells in rows), names)
            for column, values in zip(columns, turned, strict=False):
                column += values[:-1]
            texts += map(self._text_of, rows)
        columns = columns or [[] for _ in names]
        others = [c for c in range(len(names)) if c not in self._text]
        first = self._id
        if first is None:
            named_id = (c for c in others if plain_name(names[c]) == "id")
            first = next(
                chain(named_id, (c for c in others if names[c] in self._table.index)), None
            )
        kept: dict[str, Sequence[Any]] = {}
        for c in others if first is None else dict.fromkeys([first, *others]):
            name = names[c] or f"column_{c + 1}"
            if names[c] or any(value not in ("", None) for value in columns[c]):
                while name in kept or (name != names[c] and name in names):
                    name += f"_{c + 1}"
                kept[name] = self._table.typed(columns[c])
        metadata = Frame(kept)
        id_column = None if first is None else metadata.columns[0]
        return Records(metadata, id_column, objects(texts))

    def _text_of(self, row: Row) -> str:
        number, cells = row
        text = cells[self._text[0]] if self._text[0] < len(cells) else None
        if isinstance(text, str) and len(self._text) == 1:
            return text
        parts = [cells[c] for c in self._text if c < len(cells) and cells[c] is not None]
        table = self._table
        place = f"{table.source}, {table.unit} {number}: {' + '.join(self.text_columns)}"
        if not (parts or table.gaps_are_empty):
            raise ValueError(f'{place} is missing. For an empty document, give it the text ""')
        for part in parts:
            if isinstance(part, bytes) or (not isinstance(part, str) and hasattr(part, "__len__")):
                raise ValueError(f"{place} is {part!r:.40}, not a text")
        return "\n\n".join(map(str, parts))


def _text_names(table: Table, rows: list[Sequence[Any]], columns: Columns) -> Sequence[str]:
    """The usual columns, or "text", or the one that plainly has the most words."""
    for names in (columns.usual, ["text"]):
        if names and set(map(plain_name, names)) <= set(map(plain_name, table.names)):
            return names
    n_words = [
        sum(len(re.findall(r"[^\W\d_]{2,9}", cell)) for cell in column if isinstance(cell, str))
        for column in zip_longest(*rows)
    ]
    if n_words and max(n_words) > max(0.75 * sum(n_words), 3 * len(rows)):
        name = table.names[n_words.index(max(n_words))]
        if re.fullmatch(r"\w{1,30}( text)?", plain_name(name)):  # and so is no document itself
            return [name]
    raise (ValueError if rows else EmptyTable)(
        f"{table.source}: name the column that holds the text, with the text column option. "
        f"{list_columns(table.names)}"
    )


def frame_table(frame: Any) -> Table:
    """A pandas or Polars data frame. An index of its own becomes the first column."""
    names = [str(label).strip() for label in frame.columns]
    columns = [c for _, c in frame.items()] if hasattr(frame, "items") else frame.get_columns()
    own = []
    if (index := index_of(frame)) is not None:
        own = [str(index.name or ("index" if "id" in map(plain_name, names) else "id"))]
        if own[0] not in names:
            names, columns = [*own, *names], [index, *columns]
    rows = enumerate(zip(*map(values_of, columns), strict=True))
    return Table("the data frame", names, rows, gaps_are_empty=False, index=own)
