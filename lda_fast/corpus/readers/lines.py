"""A text file as a list of lines."""

from pathlib import Path


def read_lines(file: Path, encoding: str) -> list[str]:
    """Only CR, LF and CRLF end a line: a form feed or U+2028 stays inside its document."""
    try:
        text = file.read_text(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        place = str(file)
        if isinstance(error, UnicodeDecodeError):
            line = error.object.count(b"\n", 0, error.start) + 1
            place += f", line {line}"
        raise ValueError(
            f"{place}: not valid {encoding}. Name the file's encoding with the encoding option, "
            "for example cp1252 or utf-16"
        ) from error
    except LookupError as error:
        raise ValueError(f"unknown encoding {encoding!r}") from error
    return text.removesuffix("\n").split("\n") if text else []
