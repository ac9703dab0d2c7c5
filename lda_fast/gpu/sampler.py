"""The sampler's arrays on the card, and the kernel calls that change them."""

import cupy
import numpy as np
from numpy.typing import NDArray

from lda_fast._base.isa import padded
from lda_fast.corpus.tokens import Tokens
from lda_fast.engines.word_prior import PackedPrior
from lda_fast.gpu.card import SAMPLING, WARP, uploaded
from lda_fast.gpu.pieces import Pieces
from lda_fast.gpu.tables import DeviceTable
from lda_fast.priors import Priors

WORD_THREADS = 1 << 18  # that draw the topics' weights
FIXED_BYTES = 24 << 20  # for their sums, and for histograms
BYTES_PER_TOKEN = 11  # its word and topic, room in a list, and room in a histogram
BYTES_PER_CELL = 10  # a count, the sum of the counts, and room to compress that


def bytes_needed(tokens: Tokens, pieces: Pieces, priors: Priors) -> int:
    width = padded(len(priors.alpha))
    n_steered = 0 if priors.extra is None else np.count_nonzero(np.diff(priors.extra.indptr))
    n_rows = len(tokens) + tokens.n_words
    n_cells = width * (tokens.n_words + len(pieces.long_docs) + int(n_steered))
    return (
        BYTES_PER_TOKEN * len(tokens.words)
        + n_rows * (BYTES_PER_CELL * len(priors.alpha) + 32)
        + 4 * n_cells
        + pieces.rows.nbytes
        + FIXED_BYTES
    )


class Sampler:
    """`word_topic` follows the tokens' topics, and so do the long documents' counts."""

    def __init__(self, tokens: Tokens, pieces: Pieces, priors: Priors, seed: int) -> None:
        n_words, n_topics = tokens.n_words, len(priors.alpha)
        self._shape = n_topics, width = n_topics, padded(n_topics)
        self._seed, self._n_whole = np.uint64(seed), pieces.n_whole
        self._pieces, self._long_docs = uploaded(pieces.rows), uploaded(pieces.long_docs)
        self._words = uploaded(tokens.words)
        self.topics = cupy.empty(len(tokens.words), np.uint16)
        self._spill = cupy.empty(len(tokens.words), np.uint32)
        self._doc_topic = DeviceTable(cupy.empty((len(tokens), n_topics), np.int32))
        self.word_topic = DeviceTable(cupy.empty((n_words, n_topics), np.int32))
        self._docs_counted = False

        self._packed = packed = PackedPrior(priors, np.arange(n_words, dtype=np.int64))
        self._prior = [uploaded(own) for own in (packed.betas, packed.slots, packed.extras)]
        self._alpha, self._inverses = (cupy.zeros(width, np.float32) for _ in range(2))
        self._weights = cupy.zeros((n_words, width), np.float32)
        self._masses = cupy.empty(n_words, np.float32)
        self._sums = cupy.empty((n_topics, min(-(-WORD_THREADS // n_topics), n_words)), np.float64)
        self._used = cupy.zeros(n_topics, np.int32)
        self._mixtures = cupy.zeros((len(pieces.long_docs), width), np.float32)

    def place(self, topics: NDArray[np.uint16] | None) -> None:
        """Give the tokens these topics, or random ones."""
        if topics is None:
            n, n_topics = len(self.topics), self._shape[0]
            SAMPLING.launch("draw_first_topics", n, self.topics, n, n_topics, self._seed)
        else:
            self.topics.set(np.ascontiguousarray(topics))
        self._docs_counted = False
        self.doc_topic()
        self.count_words()

    def count_words(self) -> None:
        n, cells = len(self.topics), self.word_topic.cells
        cells.fill(0)
        SAMPLING.launch("count_words", n, self._words, self.topics, cells, n, self._shape[0])

    def doc_topic(self) -> DeviceTable:
        if not self._docs_counted:
            self._doc_topic.cells.fill(0)
            self._count_documents(0)
            self._docs_counted = True
        return self._doc_topic

    def _count_documents(self, first_piece: int) -> None:
        pieces, cells = self._pieces[first_piece:], self._doc_topic.cells
        arguments = pieces, self.topics, cells, len(pieces), self._shape[0]
        SAMPLING.launch("count_documents", WARP * len(pieces), *arguments)

    def follow(self, priors: Priors) -> None:
        """Waits for the last sweep, so that the host is never far ahead of the card."""
        alpha = np.zeros(len(self._alpha), np.float32)
        alpha[: len(priors.alpha)] = priors.alpha
        changed = self._packed.follow(priors)
        cupy.cuda.get_current_stream().synchronize()
        self._alpha.set(alpha)
        if changed:
            self._prior[0].set(self._packed.betas)

    def draw_topics(self, counts: DeviceTable, sweep: int) -> None:
        (n_topics, n_parts), (n_words, width) = self._sums.shape, self._weights.shape
        arrays = *self._prior, self._weights, self._sums, self._used
        sizes = n_words, n_topics, width, n_parts, self._seed, sweep
        SAMPLING.launch("draw_weights", n_topics * n_parts, counts.cells, *arrays, *sizes)
        SAMPLING.launch("total_weights", WARP * n_topics, *arrays, self._inverses, *sizes)
        rows = self._weights, self._inverses, self._alpha, self._masses
        SAMPLING.launch("normalise_weights", WARP * n_words, *rows, n_words, width)

    def sample_documents(self, sweep: int) -> None:
        n_long, n_pieces = len(self._long_docs), len(self._pieces)
        common = *self._shape, self._seed, sweep
        long = self._long_docs, self._doc_topic.cells, self._alpha, self._mixtures
        SAMPLING.launch("draw_mixtures", n_long * self._shape[0], *long, n_long, *common)
        tokens = self._pieces, self._words, self.topics, self._spill
        tables = self._weights, self._masses, self._alpha, self._mixtures, self.word_topic.cells
        SAMPLING.launch("sample_documents", WARP * n_pieces, *tokens, *tables, n_pieces, *common)
        self._count_documents(self._n_whole)
        self._docs_counted = False
