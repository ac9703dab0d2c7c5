"""Topic proportions of new documents, under a model's fixed topics (see _kernels/fold_in.pxd)."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import row_ranges
from lda_fast._base.isa import kernels, padded
from lda_fast._base.memory import aligned_zeros, require_memory
from lda_fast._base.threads import Workers
from lda_fast.corpus import Corpus
from lda_fast.model.record import Model

Result = TypeVar("Result")

BATCH_CELLS = 1 << 22  # tokens times topics in one task


class Batch(NamedTuple):
    """Some consecutive documents as CSR counts."""

    docs: slice
    starts: NDArray[np.int64]
    words: NDArray[np.int32]
    counts: NDArray[np.int32]
    cancelled: NDArray[np.int32]


class Inference:
    """Holds nothing that changes, so several threads can share one."""

    def __init__(self, model: Model) -> None:
        self._n_topics = n_topics = model.settings.n_topics
        counts = model.word_topic
        totals = model.topic_totals()
        beta = model.priors.beta * model.n_samples  # the counts are sums over the samples
        factors = aligned_zeros((2, padded(n_topics)), np.float32)
        factors[:, :n_topics] = model.priors.alpha, 1 / (totals + beta * model.n_words)
        self._kernel = kernels.FoldIn(
            counts.indptr.astype(np.int64),
            counts.indices.astype(np.uint16),
            counts.data,
            factors,
            beta,
        )

    def transform(self, corpus: Corpus, n_threads: int) -> NDArray[np.float64]:
        shape = (len(corpus), self._n_topics)
        require_memory(8 * shape[0] * shape[1], f"A result of shape {shape}")
        result = np.empty(shape)

        def fill(batch: Batch) -> None:
            result[batch.docs] = self.proportions(batch)

        self.map_batches(fill, corpus, n_threads)
        return result

    def map_batches(
        self, task: Callable[[Batch], Result], corpus: Corpus, n_threads: int
    ) -> list[Result]:
        width = padded(self._n_topics)
        ranges = row_ranges(corpus.tokens.doc_starts, BATCH_CELLS // width)
        # Inference passes over a document some tens of times.
        with Workers(n_threads, 4 * corpus.n_tokens * width) as workers:

            def run(i: int) -> Result:
                rows = corpus.tokens.count_rows(*ranges[i])
                starts, words = rows.indptr.astype(np.int64), rows.indices.astype(np.int32)
                return task(Batch(slice(*ranges[i]), starts, words, rows.data, workers.cancelled))

            return workers.run(run, len(ranges))

    def proportions(self, batch: Batch) -> NDArray[np.float64]:
        n_distinct = int(np.diff(batch.starts).max())
        shape = (3 + 2 * n_distinct, padded(self._n_topics))
        require_memory(4 * shape[0] * shape[1], f"A document of {n_distinct:,} different words")
        result = np.empty((len(batch.starts) - 1, self._n_topics))
        scratch = aligned_zeros(shape, np.float32)
        self._kernel.infer(
            batch.starts, batch.words, batch.counts, scratch, result, batch.cancelled
        )
        return result

    def log_likelihoods(
        self, batch: Batch, proportions: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        result = np.empty(len(proportions))
        self._kernel.score(batch.starts, batch.words, batch.counts, proportions, result)
        return result
