"""A folder of text files, each one document."""

import os
from collections import Counter
from pathlib import Path

from lda_fast._base.errors import warn
from lda_fast.corpus.readers.lines import read_text, suffix_of
from lda_fast.corpus.table import Table

TEXT_SUFFIXES = ("", ".txt", ".text", ".md", ".rst", ".tex", ".eml")


def files_in(folder: Path) -> list[Path]:
    """At any depth, in the same order on every system, and without the hidden ones."""
    found, seen = [], set()
    for parent, folders, names in os.walk(folder, onerror=_raise, followlinks=True):
        seen.add(os.path.realpath(parent))
        shown = (name for name in sorted(folders) if not name.startswith((".", "__MACOSX")))
        folders[:] = [name for name in shown if os.path.realpath(Path(parent, name)) not in seen]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(filter(Path.is_file, found), key=lambda path: path.parts)


def _raise(error: OSError) -> None:
    raise error


def is_text_file(file: Path) -> bool:
    return suffix_of(file) in TEXT_SUFFIXES or suffix_of(file)[1:].isdecimal()


def read_folder(folder: Path, encoding: str, every_file: bool) -> Table:
    """The columns are `file`, the path within the folder, and `folder` if any is in a subfolder."""
    files = files_in(folder)
    skipped = Counter(suffix_of(file) for file in files if not (every_file or is_text_file(file)))
    paths = [file.relative_to(folder) for file in files if suffix_of(file) not in skipped]
    kinds = ", ".join(f"{count:,} {suffix}" for suffix, count in skipped.most_common(8))
    advice = "If they are plain text, set the format to 'files'"
    if not paths:
        others = f", only {kinds}. Name the one to read. {advice}" * bool(skipped)
        raise ValueError(f"{folder} holds no text files{others}")
    if skipped:
        warn(f"Skipped the files in {folder} that are not named as text: {kinds}. {advice}.")
    names = ["text", "file", "folder"][: 2 + any(len(path.parts) > 1 for path in paths)]
    texts = (read_text(folder / path, encoding).removesuffix("\n") for path in paths)
    rows = (
        (text, path.as_posix(), path.parent.as_posix())[: len(names)]
        for text, path in zip(texts, paths, strict=True)
    )
    return Table(str(folder), names, enumerate(rows, 1))
