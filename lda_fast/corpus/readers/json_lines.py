"""JSON Lines, or one JSON list: an object, or a bare string, for each document."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from lda_fast._base.frame import plain_name
from lda_fast.corpus.readers.lines import read_lines
from lda_fast.corpus.table import Row, Table


def read_json(file: Path, encoding: str) -> Table:
    numbered = enumerate(read_lines(file, encoding), 1)
    lines = ((n, line) for n, line in numbered if line.strip())
    start, first = next(lines, (1, "[]"))
    records: Iterable[tuple[int, Any]]
    if first.lstrip().startswith("["):
        whole = "\n".join([first, *(line for _, line in numbered)])
        unit, records = "item", enumerate(_parsed(file, start, whole), 1)
    else:
        every = chain([(start, first)], lines)
        unit, records = "line", ((n, _parsed(file, n, line)) for n, line in every)
    names: list[str] = []
    return Table(str(file), names, _rows(file, unit, records, names), unit, gaps_are_empty=False)


def _parsed(file: Path, number: int, text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"{file}, line {number + error.lineno - 1}, column {error.colno}"
        raise ValueError(
            f"{place}: expected a JSON object on each line, or one list of them ({error.msg})"
        ) from error
    except (RecursionError, ValueError) as error:
        raise ValueError(f"{file}, line {number}: {error}") from error


def _rows(
    file: Path, unit: str, records: Iterable[tuple[int, Any]], names: list[str]
) -> Iterator[Row]:
    """Adds each new key to `names`. One in another case is not new, unless a record has both."""
    places: dict[str, int] = {}
    by_plain_name: dict[str, int] = {}
    usual = None  # the keys of a record that has every column, in order
    for number, record in records:
        if isinstance(record, dict) and list(record) == usual:
            yield number, [value if value == value else None for value in record.values()]
            continue
        if not isinstance(record, dict | str):
            raise ValueError(f"{file}, {unit} {number}: expected an object, not {record!r:.40}")
        fields = record if isinstance(record, dict) else {"text": record}
        for key in fields:
            if key not in places:
                same = by_plain_name.setdefault(plain_name(key), len(names))
                places[key] = (
                    same if same == len(names) or names[same] not in fields else len(names)
                )
                names += [key.strip()] * (places[key] == len(names))
        if [places[key] for key in fields] == list(range(len(names))):
            usual = list(fields)
        cells: list[Any] = [None] * len(names)
        for key, value in fields.items():
            cells[places[key]] = value if value == value else None
        yield number, cells
