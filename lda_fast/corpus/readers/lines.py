"""Opening a file, gzipped or not, and reading it line by line."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from posixpath import splitext
from typing import Any, TextIO


def unzipped(file: Path) -> Path:
    """The name without .gz."""
    return file.with_suffix("") if file.suffix.lower() == ".gz" else file


def suffix_of(name: str) -> str:
    return splitext(name.lower().removesuffix(".gz"))[1].rstrip(".")


@contextmanager
def opened(file: Path | str, zipped: bool | None = None) -> Iterator[Any]:
    """By default the name says whether it is gzipped."""
    zipped = str(file).lower().endswith(".gz") if zipped is None else zipped
    try:
        with gzip.open(file) if zipped else open(file, "rb") as content:  # noqa: PTH123
            yield content
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{file} is damaged: {error}") from error


def read_text(file: Path | str, encoding: str) -> str:
    """A folder's files come as strings, since making a Path can take longer than reading."""
    with _decoded(file, encoding, None, lambda: 0) as text:
        return text.read().removeprefix("\ufeff")


def read_lines(file: Path, encoding: str, zipped: bool | None = None) -> Iterator[str]:
    """Only CR, LF and CRLF end a line: a form feed or U+2028 stays inside its document."""
    n_read = 0
    with _decoded(file, encoding, zipped, lambda: n_read) as lines:
        for line in lines:
            if text := line if n_read else line.removeprefix("\ufeff"):
                n_read += 1
                yield text.removesuffix("\n")


@contextmanager
def _decoded(
    file: Path | str, encoding: str, zipped: bool | None, lines_read: Callable[[], int]
) -> Iterator[TextIO]:
    try:
        with opened(file, zipped) as content, io.TextIOWrapper(content, encoding) as text:
            yield text
    except UnicodeError as error:
        place = str(file)
        if isinstance(error, UnicodeDecodeError):
            number = lines_read() + len((error.object[: error.start] + b" ").splitlines())
            place += f", line {number}"
        raise ValueError(
            f"{place}: not valid {encoding}. Name the file's encoding with the encoding option, "
            "for example cp1252 or utf-16"
        ) from error
    except LookupError as error:
        raise ValueError(f"unknown encoding {encoding!r}") from error
