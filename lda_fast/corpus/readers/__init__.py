"""`read`: choose the reader for a file, a folder or a data frame."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal, overload

from lda_fast._base.files import PathLike
from lda_fast._base.frame import objects
from lda_fast.corpus.coerce import as_corpus, is_anndata
from lda_fast.corpus.corpus import Corpus
from lda_fast.corpus.preparation import TEXT_OPTIONS
from lda_fast.corpus.readers import ldac, matrices
from lda_fast.corpus.readers.delimited import read_delimited
from lda_fast.corpus.readers.folder import read_folder
from lda_fast.corpus.readers.formats import COUNT_FORMATS, resolve
from lda_fast.corpus.readers.json_lines import read_json
from lda_fast.corpus.readers.lines import read_lines
from lda_fast.corpus.readers.vocabulary import read_vocabulary
from lda_fast.corpus.readers.workbooks import read_excel, read_parquet
from lda_fast.corpus.records import Records
from lda_fast.corpus.stream import Stream
from lda_fast.corpus.table import Columns, Table, TextTable, frame_table
from lda_fast.corpus.text import Tokenizer

TABLES = ("csv", "tsv", "jsonl", "excel", "parquet", "data frame")
# The formats that each option is for.
OPTIONS = {
    "text_column": TABLES,
    "id_column": TABLES,
    "header": ("csv", "tsv", "excel"),
    "sheet": ("excel",),
    "vocabulary": COUNT_FORMATS,
}


@overload
def read(path: Any, *, stream: Literal[False] = False, **options: Any) -> Corpus: ...
@overload
def read(path: Any, *, stream: bool, **options: Any) -> Corpus | Stream: ...
def read(
    path: Any,
    *,
    text_column: str | Sequence[str] | None = None,
    id_column: str | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
    header: bool = True,
    sheet: str | None = None,
    vocabulary: PathLike | None = None,
    stream: bool = False,
    **text_options: Any,
) -> Corpus | Stream:
    """Read documents, with their ids and other columns.

    Parameters
    ----------
    path : str, path, pandas or Polars data frame, or AnnData
        A file, which may be gzipped, or a folder of text files.
    text_column : str or list of str, optional
        In a table, the column of the texts, or several to join. By default it is the one named
        "text", or else the one that plainly has the most words.
    id_column : str, optional
        By default the one named "id", if there is one.
    format : str, optional
        "lines", "files", "csv", "tsv", "jsonl", "excel", "parquet", "ldac", "uci", "mtx" or "npz".
        By default the file's name decides.
    encoding : str
    header : bool
        If False, the columns of CSV, TSV or Excel are named "1", "2" and so on.
    sheet : str, optional
        Of a workbook. By default the one that has the text column, or the only one that is used.
    vocabulary : str or path, optional
        For counts: a file with one word per line. By default it is looked for beside the data.
    stream : bool
        Return a `Stream`, for a file that is too large for memory. It keeps no other columns.
    **text_options
        `stop_words`, `min_df`, `max_df`, `phrases` and `tokenizer`, as in `Corpus.from_texts`.
    """
    if unknown := text_options.keys() - TEXT_OPTIONS:
        raise TypeError(f"read got an unexpected argument {unknown.pop()!r}")
    source = Source(path, (), text_column, id_column, format, encoding, header, sheet, vocabulary)
    if stream and id_column is not None:
        raise ValueError("a stream keeps no ids or other columns, so it takes no id column")
    if source.has_counts:
        if text_options:
            raise ValueError(f"{source}: {', '.join(text_options)} applies to text, not to counts")
        return source.counts(stream)
    corpus: Corpus | Stream
    if stream:
        corpus = Stream(source.texts(), **text_options)
    else:
        records = source.records()
        corpus = Corpus.from_texts(records.texts, **text_options)  # type: ignore[arg-type]
        corpus.records = records
    if corpus.tokenizer:
        corpus.tokenizer = replace(corpus.tokenizer, text_columns=source.text_columns)
    return corpus


def read_with(tokenizer: Tokenizer, path: Any, stream: bool, **options: Any) -> Corpus | Stream:
    """As `read`, for a model: any text is split by its tokenizer, and nothing is pruned."""
    source = Source(path, tokenizer.text_columns, **options)
    if source.has_counts:
        return source.counts(stream)
    if stream:
        return Stream.split_by(source.texts(), tokenizer)
    return Corpus.split_by(source.records(), tokenizer)


class Source:
    """What `read` was given, with its options checked against its format. It is read once."""

    def __init__(
        self,
        path: Any,
        usual_columns: tuple[str, ...],
        text_column: str | Sequence[str] | None = None,
        id_column: str | None = None,
        format: str | None = None,
        encoding: str = "utf-8",
        header: bool = True,
        sheet: str | None = None,
        vocabulary: PathLike | None = None,
    ) -> None:
        self._data: Any = path
        if isinstance(path, str | os.PathLike):
            self._data, self._format = resolve(Path(path), format)
        elif is_anndata(path) or hasattr(type(path), "iloc") or hasattr(type(path), "get_columns"):
            self._format = "AnnData" if is_anndata(path) else "data frame"
        else:
            raise ValueError(
                f"expected a path, a pandas or Polars DataFrame, or AnnData, not {path!r:.40}"
            )
        given = (text_column, id_column, None if header else header, sheet, vocabulary)
        for (name, formats), value in zip(OPTIONS.items(), given, strict=True):
            if value is not None and self._format not in formats:
                raise ValueError(
                    f"{self} is read as {self._format}, and the {name.replace('_', ' ')} option is "
                    f"for {', '.join(formats)}. If it is one of those, set the format"
                )
        self.has_counts = self._format in (*COUNT_FORMATS, "AnnData")
        self._encoding, self._vocabulary, self._format_given = encoding, vocabulary, bool(format)
        self._table, self.text_columns = None, tuple[str, ...]()
        if self._format == "files":
            table = read_folder(self._data, encoding, every_file=self._format_given)
            self._table = TextTable(table, Columns(id="file"))
        elif self._format in TABLES:
            names = text_column if isinstance(text_column, list | tuple) else [text_column]
            columns = Columns(
                tuple(str(n) for n in names if n is not None), id_column, usual_columns
            )
            self._table = TextTable(self._open_table(columns, header, sheet), columns)
            self.text_columns = self._table.text_columns

    def __str__(self) -> str:
        return str(self._data) if isinstance(self._data, Path) else f"the {self._format}"

    def _open_table(self, columns: Columns, header: bool, sheet: str | None) -> Table:
        match self._format:
            case "data frame":
                return frame_table(self._data)
            case "jsonl":
                return read_json(self._data, self._encoding)
            case "excel":
                return read_excel(self._data, sheet, columns, header)
            case "parquet":
                return read_parquet(self._data)
        separator = "," if self._format == "csv" else "\t"
        return read_delimited(self._data, separator, self._encoding, columns, header)

    def counts(self, stream: bool) -> Corpus | Stream:
        if self._format == "AnnData":
            corpus = as_corpus(self._data)
        else:
            file, encoding = self._data, self._encoding
            words = read_vocabulary(file, self._vocabulary, encoding)
            if self._format == "ldac":
                blocks = ldac.read_ldac(file, words, encoding)
                return Stream(blocks) if stream else ldac.joined(blocks)
            corpus = matrices.read_matrix(file, self._format, words, encoding)
        return Stream([corpus]) if stream else corpus

    def records(self) -> Records:
        return self._table.records() if self._table else Records(texts=objects(self.texts()))

    def texts(self) -> Iterator[str]:
        if self._table:
            return self._table.texts()
        lines = read_lines(self._data, self._encoding)
        first = list(islice(lines, 100))
        if ldac.looks_like_ldac(first):
            raise ValueError(f"{self} holds LDA-C counts, not text; set the format to 'ldac'")
        if not self._format_given and (format := matrices.looks_like(first)):
            raise ValueError(f"{self} holds counts, not text; set the format to {format!r}")
        return chain(first, lines)
