"""CSV and TSV, with whichever separator they were saved."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import dropwhile, islice
from operator import not_
from pathlib import Path
from typing import Any

from lda_fast.corpus.readers.grid import below_header, find_header, span
from lda_fast.corpus.readers.lines import read_lines
from lda_fast.corpus.table import ROWS_TO_JUDGE, Columns, Row, Table

SEPARATORS = ",;\t|"
LONGEST_FIELD = 2**31 - 1
DECLARATION = re.compile(r"sep=.")  # a first line that tells Excel the separator


def read_delimited(file: Path, usual: str, encoding: str, columns: Columns, header: bool) -> Table:
    csv.field_size_limit(LONGEST_FIELD)
    first_lines = list(islice(read_lines(file, encoding), 10 * ROWS_TO_JUDGE))
    separator = max(usual + SEPARATORS, key=lambda s: _fit(first_lines, s, columns, header))
    lines = read_lines(file, encoding)
    if separator == "\t" and file.is_file() and _has_a_row_per_line(read_lines(file, encoding)):
        rows: Iterator[Row] = enumerate(map(_tabbed_cells, lines), 1)
    else:
        rows = _quoted_rows(file, lines, separator)
    rows = (row for row in rows if row[0] > 1 or not DECLARATION.fullmatch(separator.join(row[1])))
    names, rows = below_header(rows, columns, header)
    return Table(str(file), names, _checked(file, rows, names, separator), "line", typed=_typed)


def _fit(lines: list[str], separator: str, columns: Columns, header: bool) -> tuple[float, ...]:
    """Greater for a separator that gives a header with the wanted name, and rows to match it."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = list(islice(filter(span, reader), ROWS_TO_JUDGE))
    if not rows:
        return ()
    place, named = find_header(rows, columns) if header else (0, False)
    width, below = len(rows[place]), rows[place:]
    even = sum(span(rows[place]) <= len(row) and span(row) <= width for row in below) / len(below)
    return named, width > 1 and even > 0.5, even


def _has_a_row_per_line(lines: Iterable[str]) -> bool:
    """Many TSV files quote nothing, and there a stray quote must not swallow the next lines."""
    return len(set(dropwhile(not_, (line.count("\t") for line in lines if line.strip())))) == 1


def _tabbed_cells(line: str) -> list[str]:
    with suppress(csv.Error):
        cells = next(csv.reader([line], delimiter="\t", strict=True))
        if len(cells) == line.count("\t") + 1:
            return cells
    return line.split("\t")


def _quoted_rows(file: Path, lines: Iterable[str], separator: str) -> Iterator[Row]:
    ended = (line.rstrip(" ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, strict=True, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"{file}, line {number}: a quote in this row is not closed, or not doubled ({error})"
        ) from error


def _checked(file: Path, rows: Iterator[Row], names: list[str], separator: str) -> Iterator[Row]:
    least, most = span(names), len(names)
    for number, cells in rows:
        if len(cells) != most and (len(cells) < least or span(cells) > most):
            hint = f". A text that holds {separator!r} must be in quotes" * (len(cells) > most)
            raise ValueError(
                f"{file}, line {number}: expected {most} fields, not {len(cells)}{hint}"
            )
        yield number, cells[:most]


def _typed(column: Sequence[Any]) -> Sequence[Any]:
    """Numbers, if each would be written back as it stands: an id such as 007 stays text."""
    texts = [text.strip() if text else "" for text in column]
    kinds: tuple[Callable[[str], Any], ...] = (int, float)
    for kind in kinds:
        with suppress(ValueError):
            numbers = {text: kind(text) for text in dict.fromkeys(texts) if text}
            if all(str(number) == text and abs(number) < 2**63 for text, number in numbers.items()):
                return list(map(numbers.get, texts))
    return [text or None for text in texts]
