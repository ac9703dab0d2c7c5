"""CSV and TSV, with whichever separator they were saved."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, tee
from pathlib import Path
from typing import Any

from lda_fast.corpus.readers.grid import are_names, below_header, find_header, span
from lda_fast.corpus.readers.lines import read_lines
from lda_fast.corpus.table import ROWS_TO_JUDGE, Columns, Row, Table

SEPARATORS = ",;\t|"
LONGEST_FIELD = 2**31 - 1
DECLARATION = re.compile(r"sep=.")  # a first line that tells Excel the separator


def read_delimited(file: Path, usual: str, encoding: str, columns: Columns, header: bool) -> Table:
    csv.field_size_limit(LONGEST_FIELD)
    lines = read_lines(file, encoding)
    first_lines = list(islice(lines, 10 * ROWS_TO_JUDGE))
    fits = {own: _fit(first_lines, own, columns, header) for own in usual + SEPARATORS}
    separator = max(fits, key=lambda own: fits[own][0])
    rows = _rows(file, enumerate(chain(first_lines, lines), 1), separator, fits[separator][1])
    names, rows = below_header(rows, columns, header)
    return Table(str(file), names, _checked(file, rows, names, separator), "line", typed=_typed)


def _fit(
    lines: list[str], separator: str, columns: Columns, header: bool
) -> tuple[tuple[float, ...], int]:
    """A rank, and the width. Best is a header with the wanted name, and rows to match it."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = list(islice(filter(span, reader), ROWS_TO_JUDGE))
    if not rows:
        return (), 0
    place, named = find_header(rows, columns) if header else (0, False)
    width, below = len(rows[place]), rows[place:]
    even = sum(span(rows[place]) <= len(row) and span(row) <= width for row in below) / len(below)
    splits = width > 1 and even > 0.5
    # Only commas are likely to be in every row by chance.
    rank = (named, splits, header and are_names(rows[place]), even, splits and separator != ",")
    return rank, width


def _rows(
    file: Path, lines: Iterator[tuple[int, str]], separator: str, width: int
) -> Iterator[Row]:
    """Many TSV files quote nothing, and there a stray quote must not swallow the next rows."""

    def is_whole_row(line: str) -> bool:
        return separator == "\t" and line.count("\t") == width - 1 > 0

    while found := next(lines, None):
        number, line = found
        if number == 1 and DECLARATION.fullmatch(line):
            continue
        if '"' not in line:
            yield number, line.split(separator) if line else []
            continue
        alone = is_whole_row(line)
        if alone:
            lines, ahead = tee(lines)
            alone = is_whole_row(next((text for _, text in ahead if text.strip()), line))
            del ahead
        texts = chain([line], () if alone else (text for _, text in lines))
        ended = (t.rstrip(" ") if t.rstrip(" ").endswith('"') else t for t in texts)
        reader = csv.reader(
            (text + "\n" for text in ended), delimiter=separator, strict=True, skipinitialspace=True
        )
        try:
            cells = next(reader)
        except csv.Error as error:
            if not alone:
                raise ValueError(
                    f"{file}, line {number}: a quote in this row is not closed, or not doubled "
                    f"({error})"
                ) from error
            cells = []
        yield number, line.split("\t") if alone and len(cells) != width else cells


def _checked(file: Path, rows: Iterator[Row], names: list[str], separator: str) -> Iterator[Row]:
    least, most = span(names), len(names)
    for number, cells in rows:
        if len(cells) != most and (len(cells) < least or span(cells) > most):
            hint = f". A text that holds {separator!r} must be in quotes" * (len(cells) > most)
            raise ValueError(
                f"{file}, line {number}: expected {most} fields, not {len(cells)}{hint}"
            )
        yield number, cells if len(cells) == most else cells[:most]


def _typed(column: Sequence[Any]) -> Sequence[Any]:
    """Numbers, if each would be written back as it stands: an id such as 007 stays text."""
    texts = [text.strip() if text else "" for text in column]
    kinds: tuple[Callable[[str], Any], ...] = (int, float)
    for kind in kinds:
        with suppress(ValueError):
            distinct = list(filter(None, dict.fromkeys(texts)))
            numbers = list(map(kind, distinct))
            if list(map(str, numbers)) == distinct and all(abs(n) < 2**63 for n in numbers):
                return list(map(dict(zip(distinct, numbers, strict=True)).get, texts))
    return [text or None for text in texts]
