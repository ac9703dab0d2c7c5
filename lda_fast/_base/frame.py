"""A table of named columns, which needs no data frame library."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.errors import warn
from lda_fast._base.files import PathLike, replacing

CELLS_PER_WRITE = 1 << 18
ROWS_SHOWN, COLUMNS_SHOWN, LETTERS_SHOWN = 30, 16, 70
# What a spreadsheet would calculate. A number with a sign is safe.
FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.,]+(?:[eE][+-]?\d+)?\Z)")
# A spreadsheet may split at semicolons or tabs, and would then find a formula after one.
NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def objects(values: Iterable[Any]) -> NDArray[np.object_]:
    """One entry for each value, even if those are lists."""
    return np.fromiter(values, object)


def plain_name(name: object) -> str:
    """Names match if this is the same."""
    return " ".join(str(name).split()).casefold()


def find_column(name: object, names: list[str], place: str) -> int:
    """Case and stray spaces count only where they tell two columns apart."""
    found = [c for c, own in enumerate(names) if own == name] or [
        c for c, own in enumerate(names) if plain_name(own) == plain_name(name)
    ]
    if len(found) != 1:
        fault = "more than one column" if found else "no column"
        raise ValueError(f"{place} has {fault} named {name!r}. {list_columns(names)}")
    return found[0]


def list_columns(names: list[str]) -> str:
    if not names:
        return "There are no columns"
    more = f", and {len(names) - 50:,} more" * (len(names) > 50)
    return f"The columns are {', '.join(repr(_short(name)) for name in names[:50])}{more}"


class Frame:
    """A table of results. `frame["name"]` is a column, as an array, and `len(frame)` its rows.

    Examples
    --------
    >>> frame = Frame({"topic": [0, 1], "share": np.array([0.75, 0.25])})
    >>> frame
    topic  share
    0      0.75
    1      0.25
    >>> frame.to_records()[1]
    {'topic': 1, 'share': 0.25}
    """

    def __init__(self, columns: Mapping[str, Iterable[Any]]) -> None:
        self._columns: dict[str, NDArray[Any]] = {
            name: values if isinstance(values, np.ndarray) else objects(values)
            for name, values in columns.items()
        }
        if len({len(values) for values in self._columns.values()}) > 1:
            lengths = ", ".join(f"{name!r} has {len(v):,}" for name, v in self._columns.items())
            raise ValueError(f"the columns must be equally long, but {lengths}")

    @property
    def columns(self) -> list[str]:
        """Their names."""
        return list(self._columns)

    def __len__(self) -> int:
        return len(next(iter(self._columns.values()), ()))

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name if name in self._columns else self.name_of(name, "the table")]

    def name_of(self, name: str, place: str) -> str:
        """The column's own spelling of its name."""
        return self.columns[find_column(name, self.columns, place)]

    def take(self, rows: Any) -> "Frame":
        """The rows chosen by a slice, indices or a mask."""
        return Frame({name: values[rows] for name, values in self._columns.items()})

    def between(self, before: Mapping[str, Any], after: Mapping[str, Any]) -> "Frame":
        """With more columns on both sides. One whose name is taken gets an underscore."""
        columns: dict[str, Any] = {}
        for side in (before, self._columns, after):
            for name, values in side.items():
                while side is not self._columns and (name in self._columns or name in columns):
                    name += "_"
                columns[name] = values
        return Frame(columns)

    def to_dict(self) -> dict[str, list[Any]]:
        """A list for each column."""
        return {name: values.tolist() for name, values in self._columns.items()}

    def to_records(self) -> list[dict[str, Any]]:
        """A dict for each row."""
        return [dict(zip(self._columns, row, strict=True)) for row in self._rows()]

    def to_pandas(self) -> Any:
        """A data frame. Whole numbers with gaps stay objects, as floats would round a long id."""
        pandas = import_module("pandas")
        columns = {
            name: pandas.Series(values, copy=False) for name, values in self._columns.items()
        }
        for name, column in columns.items():
            if column.dtype == object and set(map(type, column)) != {int, type(None)}:
                columns[name] = column.infer_objects()
        return pandas.DataFrame(columns)

    def to_polars(self) -> Any:
        """A Polars data frame."""
        columns = {k: v.tolist() if v.dtype == object else v for k, v in self._columns.items()}
        return import_module("polars").DataFrame(columns, strict=False)

    def to_csv(self, path: PathLike) -> None:
        """In UTF-8. Text that a spreadsheet would take for a formula gets an apostrophe first."""
        with replacing(path) as file:
            self.write_csv(file)

    def write_csv(self, file: BinaryIO) -> None:
        """As `to_csv`, into an open binary file."""
        for name, values in self._columns.items():
            if values.dtype == object and name != "text" and any(map(_is_formula, values)):
                warn(
                    f"In the column {name!r}, values that a spreadsheet would take for formulas "
                    "now start with an apostrophe. JSON and data frames keep them as they are."
                )
        formats = {"f": "%.8g", "i": "%d", "u": "%d"}
        kinds = [formats.get(values.dtype.kind, "%s") for values in self._columns.values()]
        line, step = ",".join(kinds) + "\n", max(CELLS_PER_WRITE // max(len(kinds), 1), 1)
        file.write((",".join(map(_csv_cell, self._columns)) + "\n").encode(errors="replace"))
        for first in range(0, len(self), step):
            columns = self.take(slice(first, first + step)).to_dict().values()
            cells = (
                map(_csv_cell, column) if kind == "%s" else column
                for kind, column in zip(kinds, columns, strict=True)
            )
            text = "".join(line % row for row in zip(*cells, strict=True))
            file.write(text.encode(errors="replace"))

    def to_text(self) -> str:
        """Every row and column, lined up, with long texts cut short."""
        rows = self._shown()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    def __repr__(self) -> str:
        corner, note = self._corner()
        return f"{corner.to_text()}\n{note}".rstrip()

    def _repr_html_(self) -> str:
        corner, note = self._corner()
        rows = [
            "".join(f"<{tag} style='text-align: left'>{html.escape(cell)}</{tag}>" for cell in row)
            for number, row in enumerate(corner._shown())
            for tag in ["td" if number else "th"]
        ]
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        return f"<table class='tex2jax_ignore mathjax_ignore'>{body}</table>{note}"

    def _corner(self) -> tuple["Frame", str]:
        corner = Frame({name: self[name][:ROWS_SHOWN] for name in self.columns[:COLUMNS_SHOWN]})
        cut = len(self) > ROWS_SHOWN or len(self._columns) > COLUMNS_SHOWN
        return corner, f"[{len(self):,} rows and {len(self._columns):,} columns in all]" * cut

    def _rows(self) -> Iterator[tuple[Any, ...]]:
        return zip(*self.to_dict().values(), strict=True)

    def _shown(self) -> list[list[str]]:
        return [list(map(_short, row)) for row in (self.columns, *self._rows())]


def _is_formula(value: object) -> bool:
    return isinstance(value, str) and bool(FORMULA.match(value))


def _csv_cell(value: object) -> str:
    text = "" if value is None else str(value)
    if _is_formula(value):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text


def _short(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
    text = " ".join(("" if value is None else str(value))[: 4 * LETTERS_SHOWN].split())
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= LETTERS_SHOWN else text[: LETTERS_SHOWN - 3] + "..."
