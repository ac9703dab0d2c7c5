"""A folder of text files, each one document."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from lda_fast._base.errors import warn
from lda_fast.corpus.readers.lines import read_text, suffix_of
from lda_fast.corpus.table import Table

TEXT_SUFFIXES = ("", ".txt", ".text", ".md", ".rst", ".tex", ".eml")


def names_in(folder: Path) -> list[str]:
    """Paths within it, with slashes: in the same order on every system, and none that is hidden."""
    found, seen = [], set()
    for parent, folders, _ in os.walk(folder, onerror=_raise, followlinks=True):
        seen.add(os.path.realpath(parent))
        shown = (name for name in sorted(folders) if not name.startswith((".", "__MACOSX")))
        folders[:] = [name for name in shown if os.path.realpath(Path(parent, name)) not in seen]
        within = Path(parent).relative_to(folder).parts
        with os.scandir(parent) as entries:
            found += [(*within, e.name) for e in entries if e.is_file() and e.name[0] != "."]
    return list(map("/".join, sorted(found)))


def _raise(error: OSError) -> None:
    raise error


def is_text_file(name: str) -> bool:
    suffix = suffix_of(name)
    return suffix in TEXT_SUFFIXES or suffix[1:].isdecimal()


def read_folder(folder: Path, encoding: str, every_file: bool) -> Table:
    """The columns are `file`, the path within the folder, and `folder` if any is in a subfolder."""
    found = names_in(folder)
    paths = found if every_file else list(filter(is_text_file, found))
    skipped = Counter(map(suffix_of, sorted(set(found) - set(paths))))
    kinds = ", ".join(f"{count:,} {suffix}" for suffix, count in skipped.most_common(8))
    advice = "If they are plain text, set the format to 'files'"
    if not paths:
        others = f", only {kinds}. Name the one to read. {advice}" * bool(skipped)
        raise ValueError(f"{folder} holds no text files{others}")
    if skipped:
        warn(f"Skipped the files in {folder} that are not named as text: {kinds}. {advice}.")
    texts = (read_text(f"{folder}{os.sep}{path}", encoding).removesuffix("\n") for path in paths)
    columns: dict[str, Iterable[str]] = {"text": texts, "file": paths}
    if any("/" in path for path in paths):
        columns["folder"] = (path.rpartition("/")[0] or "." for path in paths)
    return Table(str(folder), list(columns), enumerate(zip(*columns.values(), strict=True), 1))
