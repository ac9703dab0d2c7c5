"""import-file and import-dir: from texts to instances."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

from lda_fast._base.errors import warn
from lda_fast.compat.mallet import java
from lda_fast.compat.mallet.instances import Instances, Pipe

LINE_REGEX = r"^(\S*)[\s,]*(\S*)[\s,]*(.*)$"


def import_lines(
    lines: TextIO, line_regex: str, name: int, data: int, pipe: Pipe, known: tuple[str, ...]
) -> Instances:
    """`name` and `data` are groups of `line_regex`. With a name of 0, the lines are numbered."""
    pattern, names = java.pattern(line_regex), []
    if not (0 <= name <= pattern.groups and 0 < data <= pattern.groups):
        raise ValueError(
            f"--name and --data must be among the {pattern.groups} groups of --line-regex"
        )

    def texts() -> Iterator[str]:
        for number, line in enumerate(_noting_bad_bytes(lines), 1):
            if not (found := pattern.search(line.removesuffix("\n").removeprefix("\ufeff"))):
                raise ValueError(f"{lines.name}, line {number} does not match --line-regex")
            names.append((found[name] or "") if name else f"csvline:{number}")
            yield found[data] or ""

    return Instances(pipe.split(texts(), known), names, None, pipe)


def import_files(
    files: Sequence[Path], encoding: str, pipe: Pipe, known: tuple[str, ...]
) -> Instances:
    texts = _noting_bad_bytes(file.read_text(encoding, "replace") for file in files)
    names = list(map(java.uri, files))
    return Instances(pipe.split(texts, known), names, list(map(str, files)), pipe)


def _noting_bad_bytes(texts: Any) -> Iterator[str]:
    """MALLET reads on past them, so that scripts count on it."""
    numbers = []
    for number, text in enumerate(texts):
        numbers += [number] * ("\ufffd" in text)
        yield text
    if numbers:
        warn(
            f"{len(numbers):,} documents, from number {numbers[0]} on, have bytes that could not "
            "be decoded. If words are missing, name the right --encoding."
        )
