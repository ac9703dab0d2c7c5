"""Count matrices that SciPy reads: Matrix Market, UCI bag-of-words and .npz."""

import io
import re
import zipfile
from itertools import islice
from pathlib import Path
from typing import Any

import scipy

from lda_fast._base.errors import UNREADABLE
from lda_fast._base.memory import require_memory
from lda_fast.corpus.corpus import Corpus
from lda_fast.corpus.matrix import tokens_from_matrix, with_words
from lda_fast.corpus.readers.lines import opened, read_text

BYTES_PER_BLOCK = 1 << 20
BANNER = "%%MatrixMarket"
UCI_START = re.compile(r"(?:\s*\d+ *\n){3}\s*\d+\s+\d+\s+\d+\s*(?:\n|\Z)", re.ASCII)
WHOLE, PLACE = r"\d++", r"\d++[ \t]++\d++"
NUMBER = r"[-+]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+"
# SciPy stops reading a line where it stops making sense, and would take 1,5 for 1.
ENTRIES = {  # by the numbers on a line; most lines are plain, which is quicker to match
    n: re.compile(rf"(?:{' '.join([WHOLE] * n)}\n|[ \t]*+(?:{entry})?+[ \t]*+\n)*+".encode())
    for n, entry in enumerate([NUMBER, PLACE, rf"{PLACE}[ \t]++{NUMBER}"], 1)
}


def looks_like(first_lines: list[str]) -> str | None:
    """The format that a text file's first lines are in, if it is one of these."""
    text = "\n".join(first_lines)
    return "mtx" if text.startswith(BANNER) else "uci" if UCI_START.match(text) else None


def read_matrix(
    file: Path, format: str, vocabulary: tuple[str, ...] | None, encoding: str
) -> Corpus:
    """A matrix with a row for each word of the vocabulary, and not a column, is transposed."""
    try:
        counts = _read_npz(file) if format == "npz" else _read_text(file, format, encoding)
        if vocabulary is not None and counts.shape[0] == len(vocabulary) != counts.shape[-1]:
            counts = counts.T
        try:
            return Corpus(with_words(tokens_from_matrix(counts, None), vocabulary))
        except ValueError as error:
            raise ValueError(f"{file}: {error}") from error
    except MemoryError as error:
        raise MemoryError(f"{file}: {error}") from error


def _read_npz(file: Path) -> Any:
    with opened(file) as content:
        try:
            members = zipfile.ZipFile(content).infolist()
            require_memory(sum(member.file_size for member in members), "The matrix")
            content.seek(0)
            return scipy.sparse.load_npz(content)
        except UNREADABLE as error:
            raise ValueError(f"{file} is not a sparse matrix from scipy.sparse.save_npz") from error


def _read_text(file: Path, format: str, encoding: str) -> Any:
    """UCI is Matrix Market with another header. Each keeps its lines' numbers."""
    source = io.BytesIO(read_text(file, encoding).encode())
    lines = enumerate((line.decode().strip() for line in source), 1)
    filled = ((number, line) for number, line in lines if line)
    if format == "uci":
        banner, header = f"{BANNER} matrix coordinate real general", list(islice(filled, 3))
        expected = "the numbers of documents, words and entries, each on a line"
    else:
        banner = next(filled, (1, ""))[1].replace("integer", "real")
        header = list(islice(((n, line) for n, line in filled if line[0] != "%"), 1))
        expected = f"a {BANNER} line, and then the size"
    last, size = header[-1][0] if header else 1, " ".join(line for _, line in header).split()
    n_sizes = 3 if "coordinate" in banner.lower() else 2
    if not (banner.startswith(BANNER) and len(size) == n_sizes and "".join(size).isdecimal()):
        raise ValueError(f"{file}, line {last}: expected {expected}")

    kinds, (n_rows, n_columns) = banner.lower().split(), map(int, size[:2])
    if len(kinds) < 5:
        raise ValueError(f"{file}: its {BANNER} line must end in a symmetry, such as 'general'")
    mirrored, skew = "general" not in kinds, "skew-symmetric" in kinds
    if mirrored and n_rows != n_columns:
        raise ValueError(f"{file}, line {last}: a matrix that is not 'general' must be square")
    per_line = 1 if n_sizes == 2 else 2 if "pattern" in kinds else 3

    content, n_values = io.BytesIO(), 0
    start = content.write((banner + "\n%" * (last - 2) + f"\n{' '.join(size)}\n").encode())
    while block := source.read(BYTES_PER_BLOCK) + source.readline():
        block = block.removesuffix(b"\n") + b"\n"
        if (end := ENTRIES[per_line].match(block).end()) < len(block):  # type: ignore[union-attr]
            number = content.getvalue().count(b"\n") + block.count(b"\n", 0, end) + 1
            line = block[end:].partition(b"\n")[0].decode()
            raise ValueError(
                f"{file}, line {number}: expected numbers, {per_line} on a line, not {line!r:.60}"
            )
        n_values += len(block.split()) if per_line == 1 else 0
        content.write(block)
    source.close()
    too_few = f"{file}, line {last}: promises more entries than the file has"
    if per_line == 1:  # where SciPy would write past its array, or leave cells out
        promised = n_rows * (n_rows + 1 - 2 * skew) // 2 if mirrored else n_rows * n_columns
        if promised != n_values:
            raise ValueError(
                f"{file}, line {last}: promises {promised:,} entries, not {n_values:,}"
            )
        if promised == 0:
            raise ValueError(f"{file}, line {last}: the matrix has no entries")
    elif int(size[2]) > content.tell() - start:
        raise ValueError(too_few)
    content.seek(0)
    try:
        return scipy.io.mmread(content, spmatrix=False)
    except (ValueError, OverflowError) as error:
        message = (
            str(error)
            .replace("Line", "line")
            .replace("out of bounds", "is not from 1 up to the size")
        )
        raise ValueError(too_few if "Truncated" in message else f"{file}, {message}") from error
