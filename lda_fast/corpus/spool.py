"""Counted documents in a temporary file, from which a fair sample can be read in a few stretches.

The file is a row of pieces. Each holds some consecutive documents, shuffled, as four arrays: each
document's place in the shuffle, the starts, the words and the counts.
"""

import mmap
import tempfile
import weakref
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from lda_fast.corpus.tokens import Tokens


class Piece(NamedTuple):
    offset: int
    n_docs: int
    n_pairs: int


class Spool:
    def __init__(self) -> None:
        self.pieces: list[Piece] = []
        # The file has no name, so it goes when the process does, however that ends.
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a Stream cannot be pickled or copied: its documents are in a temporary file"
        )

    def append(self, pairs: Tokens) -> None:
        order = np.random.default_rng(len(self.pieces)).permutation(len(pairs))
        piece = Piece(self._file.tell(), len(pairs), len(pairs.words))
        for array in (np.argsort(order).astype(np.int64), *pairs.select(order).arrays()):
            self._file.write(array.data)
        self._file.flush()
        self.pieces.append(piece)

    def stretch(self, piece: Piece, first: int, last: int, n_words: int) -> Tokens:
        """Documents first to last of the piece's shuffle."""
        starts = self._read(piece.offset + 8 * (piece.n_docs + first), last - first + 1, np.int64)
        at, n_pairs = piece.offset + 16 * piece.n_docs + 8 + 4 * starts[0], starts[-1] - starts[0]
        words = self._read(at, n_pairs, np.int32)
        counts = self._read(at + 4 * piece.n_pairs, n_pairs, np.float32)
        return Tokens(words, starts - starts[0], n_words, None, counts)

    def in_order(self, piece: Piece, n_words: int) -> Tokens:
        places = self._read(piece.offset, piece.n_docs, np.int64)
        return self.stretch(piece, 0, piece.n_docs, n_words).select(places)

    def _read(self, offset: int, n_items: int, dtype: type) -> NDArray[Any]:
        """A mapping, unlike a seek, cannot be disturbed by another thread or a forked process."""
        lead, size = offset % mmap.ALLOCATIONGRANULARITY, n_items * np.dtype(dtype).itemsize
        if size == 0:
            return np.empty(0, dtype)
        with mmap.mmap(
            self._file.fileno(), lead + size, access=mmap.ACCESS_READ, offset=offset - lead
        ) as mapped:
            return np.frombuffer(mapped[lead:], dtype)
