"""`read`: choose the reader for a file or folder."""

import math
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal, cast, overload

from lda_fast._base.arrays import PIECE
from lda_fast._base.errors import check_choice
from lda_fast._base.files import PathLike
from lda_fast.corpus.corpus import Corpus
from lda_fast.corpus.readers import ldac
from lda_fast.corpus.readers.lines import read_lines
from lda_fast.corpus.stream import Stream

FORMATS = ("lines", "ldac")
# Read as one document per line, these would give a result, and a wrong one.
STRUCTURED_SUFFIXES = {
    *(".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xml", ".mtx", ".mm"),
    *(".xls", ".xlsx", ".parquet", ".npz", ".gz", ".zip", ".pdf", ".docx"),
}


@overload
def read(path: PathLike, *, stream: Literal[False] = False, **options: Any) -> Corpus: ...
@overload
def read(path: PathLike, *, stream: bool, **options: Any) -> Corpus | Stream: ...
def read(
    path: PathLike,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    vocabulary: PathLike | None = None,
    stream: bool = False,
    **text_options: Any,
) -> Corpus | Stream:
    """Read documents from a file.

    Parameters
    ----------
    path : str or path
        A text file with one document per line; an LDA-C file (.dat, .ldac or .lda-c); or a
        folder that holds one LDA-C file.
    format : "lines" or "ldac", optional
        By default the file's suffix decides.
    encoding : str
    vocabulary : str or path, optional
        LDA-C only: a file with one word per line. By default NAME.vocab, NAME.tokens or
        vocab.txt beside the data, if there is one.
    stream : bool
        Return a `Stream`, for a file that is too large for memory.
    **text_options
        Text only: `stop_words`, `min_df` and `max_df`, as in `Corpus.from_texts`.
    """
    format, documents = _open(path, format, encoding, vocabulary, PIECE if stream else math.inf)
    if format == "ldac" and text_options:
        raise ValueError(f"{path}: {', '.join(text_options)} applies to text, not to counts")
    if stream:
        return Stream(documents, **text_options)
    if format == "lines":
        return Corpus.from_texts(documents, **text_options)
    [corpus] = documents
    return cast(Corpus, corpus)


def find_file(path: PathLike) -> Path:
    return ldac.file_in(Path(path)) if Path(path).is_dir() else Path(path)


def read_documents(
    path: PathLike, *, format: str | None, encoding: str, vocabulary: PathLike | None
) -> Corpus | list[str]:
    """Counts as a Corpus, and text still raw, so that a model can split it in its own way."""
    format, documents = _open(path, format, encoding, vocabulary, math.inf)
    items = list(documents)
    return items if format == "lines" else items[0]


def _open(
    path: PathLike,
    format: str | None,
    encoding: str,
    vocabulary: PathLike | None,
    block_size: float,
) -> tuple[str, Iterator[Any]]:
    """The format, and the file's lines or its counts as blocks."""
    file = find_file(path)
    suffix = file.suffix.lower()
    if format is None and suffix in STRUCTURED_SUFFIXES:
        raise ValueError(
            f"{file}: {suffix} files are not supported. Save the documents one per line, or, if "
            "they already are, set the format to 'lines'"
        )
    format = format or ("ldac" if suffix in ldac.SUFFIXES else "lines")
    check_choice("format", format, FORMATS)
    if format == "ldac":
        return format, ldac.read_ldac(file, vocabulary, encoding, block_size)
    if vocabulary is not None:
        raise ValueError(f"{file}: a vocabulary file applies to LDA-C, not to text")
    lines = read_lines(file, encoding)
    if ldac.looks_like_ldac(first_lines := list(islice(lines, 100))):
        raise ValueError(f"{file} holds LDA-C counts, not text; set the format to 'ldac'")
    return format, chain(first_lines, lines)
