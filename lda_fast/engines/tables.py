"""A sampler's count table, dense or as topic lists. Rows are documents or words."""

import copy
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.arrays import starts_of
from lda_fast._base.isa import kernels, padded
from lda_fast._base.memory import aligned_zeros
from lda_fast._base.threads import Workers
from lda_fast.engines.histograms import tallied
from lda_fast.priors import Histogram


def doc_count_type(doc_lengths: NDArray[np.int64]) -> type:
    return np.uint16 if doc_lengths.max() <= np.iinfo(np.uint16).max else np.int32


def listed_counts(
    lengths: NDArray[np.int64], topics: NDArray[np.uint16], counts: NDArray[np.int32], n_topics: int
) -> "scipy.sparse.csr_array[np.int32]":
    index = np.int32 if len(counts) < 2**31 else np.int64
    rows: Any = counts, topics.astype(index), starts_of(lengths, index)
    return scipy.sparse.csr_array(rows, shape=(len(lengths), n_topics))


class DenseTable:
    def __init__(self, totals: NDArray[np.int64], n_topics: int, dtype: type) -> None:
        self._totals, self._n_topics = totals, n_topics
        self.cells = aligned_zeros((len(totals), padded(n_topics)), dtype)

    def part(self, first: int, last: int) -> Self:
        """A view of these rows."""
        part = copy.copy(self)
        part._totals, part.cells = self._totals[first:last], self.cells[first:last]
        return part

    def arrays(self) -> list[NDArray[Any]]:
        """Views that hold all the counts. If totals fall, the second's counts fit in a byte."""
        return np.split(self.cells, [np.count_nonzero(self._totals > 255)])

    def counts(self) -> NDArray[Any]:
        return self.cells[:, : self._n_topics]

    def counts_of(self, rows: NDArray[np.int64]) -> NDArray[Any]:
        taken: NDArray[Any] = self.cells.take(rows, axis=0)
        return taken[:, : self._n_topics]

    def histogram(self, workers: Workers) -> Histogram:
        def tally(first: int, last: int, small: NDArray[np.int64], large: NDArray[np.int64]) -> int:
            return kernels.tally_table(self.cells[first:last], small, large)

        return tallied(tally, len(self._totals), self._totals, self._n_topics, workers)


class ListTable:
    """Only the non-zero counts, in the layout of _kernels/topic_lists.pxd."""

    BYTES_PER_ENTRY = 6

    def __init__(
        self, totals: NDArray[np.int64], n_topics: int, group_starts: NDArray[np.int64]
    ) -> None:
        self._totals, self._n_topics = totals, n_topics
        room = self.room(totals, n_topics)
        room[group_starts[group_starts > 0] - 1] += kernels.OVERRUN
        starts = starts_of(room)
        self._spans = np.stack([starts, np.zeros_like(starts)], axis=1)
        self._topics = aligned_zeros((int(starts[-1]) + kernels.OVERRUN,), np.uint16)
        self._counts = aligned_zeros(self._topics.shape, np.int32)
        self.lists = kernels.TopicLists(self._spans, self._topics, self._counts)

    @staticmethod
    def room(totals: NDArray[np.int64], n_topics: int) -> NDArray[np.int64]:
        return np.asarray((np.minimum(totals, n_topics) // kernels.LANES + 1) * kernels.LANES)

    def part(self, first: int, last: int) -> Self:
        """A view of these rows, which is not for the kernels."""
        part, entries = copy.copy(self), self._entries(first, last)
        part._totals, part._spans = self._totals[first:last], self._spans[first : last + 1]
        part._topics, part._counts = self._topics[entries], self._counts[entries]
        return part

    def _entries(self, first: int, last: int) -> slice:
        return slice(*(self._spans[[first, last], 0] - self._spans[0, 0]))

    def arrays(self) -> list[NDArray[Any]]:
        """Views that hold all the counts."""
        return [self._spans[:-1, 1], self._topics, self._counts]

    def counts(self) -> "scipy.sparse.csr_array[np.int32]":
        used = self._counts > 0
        return listed_counts(
            self._spans[:-1, 1], self._topics[used], self._counts[used], self._n_topics
        )

    def counts_of(self, rows: NDArray[np.int64]) -> "scipy.sparse.csr_array[np.int32]":
        return self.counts()[rows]

    def histogram(self, workers: Workers) -> Histogram:
        def tally(first: int, last: int, small: NDArray[np.int64], large: NDArray[np.int64]) -> int:
            entries = self._entries(first, last)
            return kernels.tally_entries(self._topics[entries], self._counts[entries], small, large)

        return tallied(tally, len(self._totals), self._totals, self._n_topics, workers)

    @property
    def n_listed(self) -> int:
        return int(self._spans[:-1, 1].sum())

    def order(self) -> NDArray[np.uint16]:
        """The listed topics, row after row. Their order decides which topic a draw lands on."""
        return np.asarray(self._topics[self._counts > 0])

    def restore_order(self, order: NDArray[Any]) -> None:
        used = self._counts > 0
        topics = self._topics[used]
        if order.shape == topics.shape and order.dtype == topics.dtype:
            lengths = self._spans[:-1, 1]
            rows = np.repeat(np.arange(len(lengths), dtype=np.int64) << 16, lengths)
            now, wanted = (np.argsort(rows | listed, kind="stable") for listed in (topics, order))
            if np.array_equal(topics[now], order[wanted]):
                counts = np.empty(len(order), np.int32)
                counts[wanted] = self._counts[used][now]
                self._topics[used], self._counts[used] = order, counts
                return
        raise ValueError("the saved sampler state does not match its own topic assignments")
