"""LDA-C: a line per document, `n id:count id:count ...`, with n pairs and ids from 0."""

import re
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse

from lda_fast.corpus.corpus import Corpus
from lda_fast.corpus.matrix import tokens_from_matrix
from lda_fast.corpus.readers.lines import read_lines
from lda_fast.corpus.tokens import MOST_PER_ROW

# gensim writes whole counts as 2.0.
LINE = re.compile(r"\s*+\d{1,18}+(?:\s++\d{1,18}+:\d{1,18}+(?:\.0*+)?+)*+\s*+", re.ASCII)
ZERO_FRACTION = re.compile(r"\.0*")


def looks_like_ldac(first_lines: list[str]) -> bool:
    return any(":" in line for line in first_lines) and all(
        LINE.fullmatch(line) for line in first_lines if line.strip()
    )


def read_ldac(
    file: Path, vocabulary: tuple[str, ...] | None, encoding: str, block_size: float
) -> Iterator[Corpus]:
    """The documents, in blocks of about `block_size` pairs. There is always at least one block."""
    lines = enumerate(read_lines(file, encoding), 1)
    yield _read_block(file, lines, vocabulary, block_size)
    while len(block := _read_block(file, lines, vocabulary, block_size)):
        yield block


def _read_block(
    file: Path, lines: Iterator[tuple[int, str]], vocabulary: tuple[str, ...] | None, size: float
) -> Corpus:
    limit = MOST_PER_ROW if vocabulary is None else len(vocabulary)
    words, counts, starts = array("i"), array("q"), array("q", [0])
    for number, line in lines:
        if not line.strip():  # an empty document is written as 0
            continue
        place = f"{file}, line {number}"
        if not LINE.fullmatch(line):
            raise ValueError(
                f"{place}: expected LDA-C's 'n id:count id:count ...' in whole numbers, not "
                f"{line!r:.60}. For plain text, set the format to 'lines'"
            )
        n_pairs, *fields = map(int, ZERO_FRACTION.sub("", line).replace(":", " ").split())
        ids = fields[::2]
        if n_pairs != len(ids):
            raise ValueError(f"{place}: promises {n_pairs} words but lists {len(ids)}")
        if max(ids, default=-1) >= limit:
            raise ValueError(
                f"{place}: word id {max(ids)} is out of range; ids run from 0 to {limit - 1}"
            )
        words.extend(ids)
        counts.extend(fields[1::2])
        starts.append(len(words))
        if len(words) + len(starts) >= size:
            break
    n_words = max(words, default=-1) + 1 if vocabulary is None else limit
    matrix = sparse.csr_array(
        (np.array(counts), np.array(words), np.array(starts)), shape=(len(starts) - 1, n_words)
    )
    return Corpus(tokens_from_matrix(matrix, vocabulary), width_known=vocabulary is not None)
