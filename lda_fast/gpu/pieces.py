"""Cut the documents into the tasks of warps: by the corpus alone, and never by the card."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import starts_of
from lda_fast.engines.census import by_falling_length

# A document is long if its one warp would finish well after the others. The lists count in 16 bits.
LEAST_LONG, MOST_WHOLE, WARPS_WANTED = 2048, 65_535, 16_384
PIECE_LENGTH = 128  # of a long document


class Pieces(NamedTuple):
    rows: NDArray[np.int64]  # each a Piece of kernels/documents.cuh
    n_whole: int  # the first rows are whole documents, longest first
    long_docs: NDArray[np.int64]


def cut_documents(doc_starts: NDArray[np.int64]) -> Pieces:
    docs, lengths = by_falling_length(doc_starts), np.diff(doc_starts)
    longest = min(max(doc_starts[-1] // WARPS_WANTED, LEAST_LONG), MOST_WHOLE)
    n_long = int(np.count_nonzero(lengths > longest))
    long_docs, whole = docs[:n_long], docs[n_long : np.count_nonzero(lengths)]

    n_pieces = -(-lengths[long_docs] // PIECE_LENGTH)
    mixtures = np.repeat(np.arange(len(long_docs)), n_pieces)
    owners = long_docs[mixtures]
    offsets = PIECE_LENGTH * (np.arange(len(mixtures)) - starts_of(n_pieces)[mixtures])
    sizes = np.minimum(lengths[owners] - offsets, PIECE_LENGTH)
    rows = np.concatenate(
        [
            np.column_stack([whole, doc_starts[whole], lengths[whole], np.full(len(whole), -1)]),
            np.column_stack([owners, doc_starts[owners] + offsets, sizes, mixtures]),
        ]
    )
    return Pieces(rows.astype(np.int64), len(whole), long_docs)
