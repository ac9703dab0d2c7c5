"""The words of a file of counts, one to a line in a file of their own."""

from pathlib import Path

from lda_fast._base.files import PathLike
from lda_fast.corpus.matrix import check_vocabulary
from lda_fast.corpus.readers.lines import read_text, unzipped


def vocabulary_beside(data: Path) -> Path | None:
    plain = unzipped(data)
    names = [f"{plain.name}.vocab", f"{plain.stem}.vocab", f"{plain.stem}.tokens", "vocab.txt"]
    if plain.name.lower().startswith("docword"):
        names.insert(0, "vocab" + plain.name[len("docword") :])
    files = (data.parent / (name + ending) for name in names for ending in ("", ".gz"))
    return next(filter(Path.is_file, files), None)


def read_vocabulary(data: Path, given: PathLike | None, encoding: str) -> tuple[str, ...] | None:
    file = vocabulary_beside(data) if given is None else Path(given)
    if file is None:
        return None
    words = list(map(str.strip, read_text(file, encoding).split("\n")))
    while words and not words[-1]:
        words.pop()
    if "" in words:
        raise ValueError(
            f"{file}, line {words.index('') + 1}: a blank line leaves the later ids unclear"
        )
    try:
        return check_vocabulary(words)
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from None
