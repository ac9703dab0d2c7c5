"""A text file, line by line."""

from collections.abc import Iterator
from pathlib import Path


def read_lines(file: Path, encoding: str) -> Iterator[str]:
    """Only CR, LF and CRLF end a line: a form feed or U+2028 stays inside its document."""
    n_read = 0
    try:
        with file.open(encoding=encoding) as lines:
            for line in lines:
                if text := line if n_read else line.removeprefix("\ufeff"):
                    n_read += 1
                    yield text.removesuffix("\n")
    except UnicodeError as error:
        place = str(file)
        if isinstance(error, UnicodeDecodeError):
            number = n_read + error.object.count(b"\n", 0, error.start) + 1
            place += f", line {number}"
        raise ValueError(
            f"{place}: not valid {encoding}. Name the file's encoding with the encoding option, "
            "for example cp1252 or utf-16"
        ) from error
    except LookupError as error:
        raise ValueError(f"unknown encoding {encoding!r}") from error
