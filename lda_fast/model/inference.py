"""Topic proportions of new documents, under a model's fixed topics (see _kernels/fold_in.pxd)."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import row_ranges, row_sums, starts_of
from lda_fast._base.isa import kernels, padded
from lda_fast._base.memory import aligned_zeros, require_memory
from lda_fast._base.threads import Workers
from lda_fast.corpus import Corpus, Stream
from lda_fast.model.record import Model

BATCH_CELLS = 1 << 22  # tokens times topics in one task
FEW_CELLS = 1 << 18  # are done sooner than they are shared out
NEVER_CANCELLED = np.zeros(1, np.int32)


class Part(NamedTuple):
    """Documents first to last of a block, which are `docs` of the whole."""

    block: Corpus
    first: int
    last: int
    docs: slice
    cancelled: NDArray[np.int32]


def map_parts[Result](
    task: Callable[[Part], Result], corpus: Corpus | Stream, cells_per_token: int, n_threads: int
) -> list[Result]:
    """The parts depend on the documents and the cost of a token, and never on the threads."""
    results, n_done = [], 0
    # Inference passes over a document some tens of times.
    with Workers(n_threads, 4 * corpus.n_tokens * cells_per_token) as workers:
        for block in corpus.blocks():
            ranges = row_ranges(block.tokens.doc_starts, max(BATCH_CELLS // cells_per_token, 1))
            parts = [
                Part(block, first, last, slice(n_done + first, n_done + last), workers.cancelled)
                for first, last in ranges
            ]
            results += workers.run(lambda i: task(parts[i]), len(parts))  # noqa: B023
            n_done += len(block)
    return results


class Batch(NamedTuple):
    """Some consecutive documents as CSR counts."""

    docs: slice
    starts: NDArray[np.int64]
    words: NDArray[np.int32]
    counts: NDArray[Any]  # int32, or weights
    cancelled: NDArray[np.int32]

    def with_counts(self, counts: NDArray[Any]) -> "Batch":
        """The same documents with other counts, and without the words that then have none."""
        used = counts > 0
        starts = starts_of(row_sums(used, self.starts))
        return self._replace(starts=starts, words=self.words[used], counts=counts[used])

    def for_kernel(
        self, scale: float
    ) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float32]]:
        return self.starts, self.words, self.counts.astype(np.float32) * np.float32(scale)


class Inference:
    """Holds nothing that changes, so several threads can share one."""

    def __init__(self, model: Model) -> None:
        self.n_topics = n_topics = model.settings.n_topics
        self.weight_scale = model.settings.weight_scale
        self.counts, betas, totals = model.word_weights()
        self.betas, counts = betas.astype(np.float32), self.counts
        self.factors = aligned_zeros((2, padded(n_topics)), np.float32)
        self.factors[:, :n_topics] = model.priors.alpha, 1 / totals
        if isinstance(counts, np.ndarray):
            starts = np.arange(model.n_words + 1, dtype=np.int64) * n_topics
            topics, weights = None, counts.ravel()
        else:
            starts = counts.indptr.astype(np.int64)
            topics, weights = counts.indices.astype(np.uint16), counts.data
        self.kernel = kernels.FoldIn(starts, topics, weights, self.factors, self.betas)

    def blank_result(self, n_docs: int) -> NDArray[np.float64]:
        shape = (n_docs, self.n_topics)
        require_memory(8 * shape[0] * shape[1], f"A result of shape {shape}")
        return np.empty(shape)

    def transform(self, corpus: Corpus | Stream, n_threads: int) -> NDArray[np.float64]:
        cells = (corpus.n_tokens + len(corpus)) * self.factors.shape[1]
        if isinstance(corpus, Corpus) and 0 < cells < FEW_CELLS:
            pairs = corpus.tokens.pairs_of(0, len(corpus))
            return self.proportions(Batch(slice(None), *pairs, NEVER_CANCELLED))
        result = self.blank_result(len(corpus))

        def fill(batch: Batch) -> None:
            result[batch.docs] = self.proportions(batch)

        self.map_batches(fill, corpus, n_threads)
        return result

    def map_batches[Result](
        self, task: Callable[[Batch], Result], corpus: Corpus | Stream, n_threads: int
    ) -> list[Result]:
        def run(part: Part) -> Result:
            pairs = part.block.tokens.pairs_of(part.first, part.last)
            return task(Batch(part.docs, *pairs, part.cancelled))

        return map_parts(run, corpus, padded(self.n_topics), n_threads)

    def proportions(self, batch: Batch) -> NDArray[np.float64]:
        return self._infer(batch, None)

    def of_one(self, words: NDArray[np.int32], counts: NDArray[np.float32]) -> NDArray[np.float64]:
        """The row of one document. The caller has seen to it that its words are the model's."""
        starts = np.array([0, len(words)], np.int64)
        return self.proportions(Batch(slice(None), starts, words, counts, NEVER_CANCELLED))

    def likeliest_topics(self, batch: Batch) -> NDArray[np.uint16]:
        """For each distinct word of each document."""
        self._infer(batch, topics := np.empty(len(batch.words), np.uint16))
        return topics

    def _infer(self, batch: Batch, topics: NDArray[np.uint16] | None) -> NDArray[np.float64]:
        room = int((batch.starts[1:] - batch.starts[:-1]).max()) + 1
        shape = (kernels.WORK_ROWS + 2 * room, padded(self.n_topics))
        require_memory(4 * shape[0] * shape[1], f"A document of {room - 1:,} different words")
        result = np.empty((len(batch.starts) - 1, self.n_topics))
        scratch, norms = aligned_zeros(shape, np.float32), np.empty(room, np.float32)
        self.kernel.infer(
            *batch.for_kernel(self.weight_scale), scratch, norms, result, topics, batch.cancelled
        )
        return result

    def log_likelihoods(
        self, batch: Batch, proportions: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        result = np.empty(len(proportions))
        self.kernel.score(*batch.for_kernel(1), proportions, result)
        return result
