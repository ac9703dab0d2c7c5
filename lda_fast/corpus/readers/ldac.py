"""LDA-C: a line per document, `n id:count id:count ...`, with n pairs and ids from 0."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from lda_fast._base.arrays import PIECE, starts_of
from lda_fast.corpus.corpus import Corpus
from lda_fast.corpus.matrix import Rows, tokens_from_rows, with_words
from lda_fast.corpus.readers.lines import read_lines
from lda_fast.corpus.tokens import MOST_PER_ROW, Tokens

# gensim writes whole counts as 2.0.
LINE = re.compile(r"\s*+\d{1,18}+(?:\s++\d{1,18}+:\d{1,18}+(?:\.0*+)?+)*+\s*+", re.ASCII)
ZERO_FRACTION = re.compile(r"\.0*")


def looks_like_ldac(first_lines: list[str]) -> bool:
    return any(":" in line for line in first_lines) and all(
        LINE.fullmatch(line) for line in first_lines if line.strip()
    )


def read_ldac(file: Path, vocabulary: tuple[str, ...] | None, encoding: str) -> Iterator[Corpus]:
    """The documents, in blocks. There is always at least one."""
    lines = enumerate(read_lines(file, encoding), 1)
    yield _read_block(file, lines, vocabulary)
    while len(block := _read_block(file, lines, vocabulary)):
        yield block


def joined(blocks: Iterable[Corpus]) -> Corpus:
    parts = [block.tokens for block in blocks]
    tokens = Tokens.joined(parts, max(part.n_words for part in parts))
    vocabulary = parts[0].vocabulary
    return Corpus(replace(tokens, vocabulary=vocabulary), width_known=vocabulary is not None)


def _read_block(
    file: Path, lines: Iterator[tuple[int, str]], vocabulary: tuple[str, ...] | None
) -> Corpus:
    limit = MOST_PER_ROW if vocabulary is None else len(vocabulary)
    room = PIECE
    numbers, texts, sizes = list[int](), list[str](), list[int]()
    for number, line in lines:
        if not line.strip():  # an empty document is written as 0
            continue
        if not LINE.fullmatch(line):
            raise ValueError(
                f"{file}, line {number}: expected LDA-C's 'n id:count id:count ...' in whole "
                f"numbers, not {line!r:.60}. For plain text, set the format to 'lines'"
            )
        numbers.append(number)
        texts.append(line)
        sizes.append(n_pairs := line.count(":"))
        if (room := room - n_pairs - 1) <= 0:
            break
    starts = starts_of(sizes)
    text = ZERO_FRACTION.sub("", " ".join(texts)).replace(":", " ")
    fields, heads = np.fromstring(text, np.int64, sep=" "), 2 * starts[:-1] + np.arange(len(sizes))
    words, counts = np.delete(fields, heads).reshape(-1, 2).T
    for d in np.flatnonzero(fields[heads] != sizes)[:1]:
        raise ValueError(
            f"{file}, line {numbers[d]}: promises {fields[heads[d]]} words but lists {sizes[d]}"
        )
    for entry in np.flatnonzero(words >= limit)[:1]:
        place = f"{file}, line {numbers[starts.searchsorted(entry, 'right') - 1]}"
        raise ValueError(
            f"{place}: word id {words[entry]} is out of range; ids run from 0 to {limit - 1}"
        )
    n_words = int(words.max(initial=-1)) + 1 if vocabulary is None else limit
    tokens = tokens_from_rows(Rows(starts, words, counts), n_words, as_weights=False)
    return Corpus(with_words(tokens, vocabulary), width_known=vocabulary is not None)
