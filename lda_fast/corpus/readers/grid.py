"""From the rows of a spreadsheet to a table: past any title and blank rows, to the header."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from statistics import mode
from typing import Any

from lda_fast._base.frame import plain_name
from lda_fast.corpus.table import ROWS_TO_JUDGE, Columns, Row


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
    first_full = next(r for r, cells in enumerate(rows) if span(cells) >= usual)
    for r, cells in enumerate(rows):
        names = [plain_name(str(cell)[:1000]) for cell in cells]
        is_title = span(cells) == 1 < usual
        is_data = r > first_full and not columns.text and not all(map(_could_be_a_name, names))
        if columns.likely_names.intersection(names) and not (is_title or is_data):
            return r, True
    return first_full, False


def _could_be_a_name(text: str) -> bool:
    return text.count(" ") < 3 and not text[:1].isdigit()


def below_header(
    rows: Iterator[Row], columns: Columns, header: bool
) -> tuple[list[str], Iterator[Row]]:
    """The names, which are "1", "2" and so on if there is no header, and the rows of data."""
    # A lone "" is how a table of one column writes an empty text.
    filled = (row for row in rows if span(row[1]) or row[1] == [""])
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
        return names, data
    repeated = first[place][1] if header else None  # as where files were put end to end
    return names, (row for row in data if row[1] != [""] and row[1] != repeated)
