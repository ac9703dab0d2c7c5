"""From the rows of a spreadsheet to a table: past any title and blank rows, to the header."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from statistics import mode
from typing import Any

from lda_fast._base.errors import warn
from lda_fast._base.frame import plain_name
from lda_fast.corpus.table import ROWS_TO_JUDGE, Columns, Row

NAME = re.compile(r"(?!\d)[^\s:;,]*(?: [^\s:;,]+){0,2}")


def span(cells: Sequence[Any]) -> int:
    """The number of cells up to the last that holds anything."""
    end = len(cells)
    while end and (cells[end - 1] is None or not str(cells[end - 1]).strip()):
        end -= 1
    return end


def find_header(rows: Sequence[Sequence[Any]], columns: Columns) -> tuple[int, bool]:
    """Its place among rows that are not blank, and whether a name that was looked for gave it away.

    Otherwise it is the first row that is as wide as most.
    """
    usual = mode(map(span, reversed(rows)))
    full = next(
        r
        for r, cells in enumerate(rows)
        if span(cells) >= usual or (1 < span(cells) == usual - 1 < len(cells) and are_names(cells))
    )
    likely = columns.likely_names
    named = [r for r, cells in enumerate(rows) if likely & set(map(_as_name, cells))]
    doubtful = span(rows[full]) < usual or not are_names(rows[full])
    for r in named:
        # Further down, a value that nobody asked for by name can spell "text" by chance.
        credible = r <= full or columns.text or (doubtful and are_names(rows[r]))
        if credible and (span(rows[r]) > 1 or usual == 1):
            return r, True
    if named and named[0] < full and not are_names(rows[full]):  # so it was no title after all
        return named[0], True
    return full, False


def are_names(cells: Sequence[Any]) -> bool:
    return all(NAME.fullmatch(_as_name(cell)) for cell in cells)


def _as_name(cell: Any) -> str:
    return "" if cell is None else plain_name(str(cell)[:1000])


def below_header(
    rows: Iterator[Row], columns: Columns, header: bool
) -> tuple[list[str], Iterator[Row]]:
    """The names, which are "1", "2" and so on if there is no header, and the rows of data."""
    blank: list[int] = []

    def not_blank() -> Iterator[Row]:
        for number, cells in rows:
            if span(cells) or cells == [""]:  # which is how one column writes an empty text
                yield number, cells
            else:
                blank.append(number)

    filled = not_blank()
    first = list(islice(filled, ROWS_TO_JUDGE))
    if not any(span(cells) for _, cells in first):
        return [], iter(())
    if header:
        place = find_header([cells for _, cells in first], columns)[0]
        names = ["" if cell is None else str(cell).strip() for cell in first[place][1]]
    else:
        place, names = -1, [str(c + 1) for c in range(mode(len(cells) for _, cells in first))]
    data = chain(first[place + 1 :], filled)
    if len(names) == 1:
        return names, _noting_gaps(data, blank)
    return names, _only_data(data, names if header else [])


def _only_data(rows: Iterator[Row], header: list[str]) -> Iterator[Row]:
    """A header comes again where files were put end to end, perhaps with its byte-order mark."""
    empty = [""]
    for row in rows:
        cells = row[1]
        again = header and cells[-1] == header[-1] and cells[1:] == header[1:]
        if cells != empty and not (again and str(cells[0]).strip('\ufeff" ') == header[0]):
            yield row


def _noting_gaps(rows: Iterator[Row], blank: list[int]) -> Iterator[Row]:
    """With no other column, a blank row could have been an empty text, and no id would tell."""
    first = last = 0
    for last, cells in rows:
        first = first or last
        yield last, cells
    if gaps := [number for number in blank if first < number < last]:
        warn(
            f"Skipped {len(gaps):,} blank rows, from row {gaps[0]} on. The table has no ids, so "
            "the later documents' numbers differ from their rows."
        )
