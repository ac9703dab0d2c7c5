"""Tables in binary files: Excel, OpenDocument and Parquet."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lda_fast._base.extras import needing
from lda_fast._base.frame import plain_name
from lda_fast.corpus.readers.grid import below_header, find_header, span
from lda_fast.corpus.readers.lines import opened
from lda_fast.corpus.records import values_of
from lda_fast.corpus.table import ROWS_TO_JUDGE, Columns, Row, Table


def read_excel(file: Path, sheet: str | None, columns: Columns, header: bool) -> Table:
    with needing("excel", f"reading {file.name}"):
        from python_calamine import CalamineError, CalamineWorkbook

    try:
        with opened(file) as content, CalamineWorkbook.from_filelike(content) as book:
            all_names = book.sheet_names
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                for name in all_names
                if sheet is None or plain_name(name) == plain_name(sheet)
            }
    except CalamineError as error:
        raise ValueError(f"{file} is damaged, or not a workbook: {error}") from error
    tops = {
        name: [row for row in rows if span(row)][:ROWS_TO_JUDGE] for name, rows in sheets.items()
    }
    filled = [name for name in sheets if tops[name]] or list(sheets)[:1]
    named = [name for name in filled if tops[name] and find_header(tops[name], columns)[1]]
    if len(named or filled) != 1:
        fault = "several sheets" if sheet is None else f"no sheet named {sheet!r}"
        raise ValueError(
            f"{file} has {fault}. With the sheet option, choose one of "
            f"{', '.join(map(repr, all_names))}"
        )
    [name] = named or filled
    rows = enumerate((list(map(_cell, row)) for row in sheets[name]), 1)
    return Table(f"{file}, sheet {name!r}", *below_header(rows, columns, header))


def _cell(value: Any) -> Any:
    """A spreadsheet keeps every number as a float."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return None if value == "" else value


def read_parquet(file: Path) -> Table:
    with needing("parquet", f"reading {file.name}"):
        from pyarrow import ArrowException, parquet

    names: list[str] = []
    index: list[str] = []

    def cells() -> Iterator[Any]:
        with opened(file) as content:
            try:
                source = parquet.ParquetFile(content)
                names.extend(name.strip() for name in source.schema_arrow.names)
                saved = (source.schema_arrow.pandas_metadata or {}).get("index_columns", ())
                index.extend(name for name in saved if isinstance(name, str))
                for batch in source.iter_batches(4096):
                    yield from zip(*(values_of(c.to_pylist()) for c in batch.columns), strict=True)
            except (ArrowException, OSError) as error:
                raise ValueError(f"{file} is damaged, or not Parquet: {error}") from error

    rows: Iterator[Row] = enumerate(cells(), 1)
    return Table(str(file), names, rows, index=index)
