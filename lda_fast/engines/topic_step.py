"""The topic step of the partially collapsed samplers, dense or sparse (_kernels/flights.pxd)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import row_sums
from lda_fast._base.isa import kernels, padded
from lda_fast._base.memory import aligned_zeros, require_memory
from lda_fast._base.threads import Workers
from lda_fast.engines.orders import Orders, Portion, Recount
from lda_fast.engines.partial_plan import Plan
from lda_fast.engines.protocol import Job, Table
from lda_fast.engines.tables import DenseTable, ListTable, doc_count_type
from lda_fast.priors import Histogram


def most_hits(n_topics: int, betas: NDArray[np.float32]) -> NDArray[np.int64]:
    kernels.most_hits(n_topics, betas, hits := np.empty(len(betas), np.int64))
    return hits


def _rooms(job: Job, plan: Plan, workers: Workers, n_lists: int, size: int) -> list["kernels.Room"]:
    """Scratch for each thread, with `size` entries for the lists of a group's documents."""
    # Of a word's lists: its counts, its beta's hits, and its extras.
    longest = 2 * job.n_topics + most_hits(job.n_topics, np.nextafter(np.ones(1, np.float32), 0))[0]
    shape = (kernels.IN_FLIGHT, padded(longest) + 5 * kernels.LANES)
    n_rooms = min(workers.n_threads, max(len(plan.doc_groups), len(plan.word_parts)))
    n_bytes = 12 * shape[0] * shape[1] + 16 * n_lists + ListTable.BYTES_PER_ENTRY * size
    require_memory(n_rooms * n_bytes, f"Sampling on {n_rooms} threads", "lower n_jobs")
    return [
        kernels.Room(
            aligned_zeros(shape, np.int32),
            aligned_zeros((2, *shape), np.float32),
            kernels.TopicLists(
                np.zeros((n_lists, 2), np.int64),
                aligned_zeros((size + kernels.OVERRUN,), np.uint16),
                aligned_zeros((size + kernels.OVERRUN,), np.int32),
            ),
        )
        for _ in range(n_rooms)
    ]


class DenseStep:
    """Keeps the documents' counts in a dense table."""

    def __init__(
        self,
        job: Job,
        portion: Portion,
        plan: Plan,
        topics: NDArray[np.uint16] | None,
        workers: Workers,
    ) -> None:
        self.orders = orders = Orders(
            portion, plan.word_ranks, portion.doc_ids, workers, bundled=True
        )
        self.rooms = _rooms(job, plan, workers, 1, 0)
        lengths = np.diff(orders.doc_starts)
        self._table = DenseTable(lengths, job.n_topics, doc_count_type(lengths))
        self._groups: list[tuple[NDArray[Any], NDArray[np.int64]]] = []
        for first, last in portion.doc_groups:
            starts = orders.doc_starts[first : last + 1]
            even = np.linspace(starts[0], starts[-1], kernels.IN_FLIGHT + 1)[1:-1]
            inner = np.searchsorted(starts[:-1] + starts[1:], 2 * even.astype(np.int64))
            cuts = np.concatenate([[first], first + inner, [last]])
            orders.place_group(cuts, topics, job.n_topics, job.seed)
            rows = self._table.cells[first:last]
            workers.call(orders.tokens.count_dense, rows, starts[0], starts[-1])
            self._groups.append((rows, orders.doc_starts[cuts]))

    def sample(self, sampler: "kernels.PartialSampler", group: int, room: "kernels.Room") -> None:
        sampler.sample_dense(*self._groups[group], room)

    def counts(self, workers: Workers) -> Table:
        return np.asarray(self._table.counts()[self.orders.doc_ranks])

    def histogram(self, workers: Workers) -> Histogram:
        return self._table.histogram(workers)


class SparseStep:
    """Keeps no counts. A group's documents are in falling order of their tokens of rare words."""

    def __init__(
        self,
        job: Job,
        portion: Portion,
        plan: Plan,
        topics: NDArray[np.uint16] | None,
        workers: Workers,
    ) -> None:
        corpus = portion.corpus
        lengths = np.diff(corpus.doc_starts)
        n_rare = row_sums((plan.word_ranks >= plan.n_frequent)[corpus.words], corpus.doc_starts)
        groups = [portion.doc_ids[first:last] for first, last in portion.doc_groups]
        groups = [ids[np.argsort(-n_rare[ids], kind="stable")] for ids in groups]
        self.orders = orders = Orders(
            portion, plan.word_ranks, np.concatenate(groups), workers, bundled=False
        )
        entries = padded(np.minimum(2 * lengths, job.n_topics)) + kernels.LANES
        size = max(int(entries[ids].sum()) for ids in groups)
        self.rooms = _rooms(job, plan, workers, max(map(len, groups)), size)
        self._groups = []
        for (first, last), ids in zip(portion.doc_groups, groups, strict=True):
            places = orders.place_group(np.arange(first, last + 1), topics, job.n_topics, job.seed)
            self._groups.append((first, n_rare[ids], places[:, : plan.n_frequent].copy()))
        table = Recount(orders, orders.doc_ranks, lengths, job.n_topics, self.rooms, of_words=False)
        self.counts, self.histogram = table.counts, table.histogram

    def sample(self, sampler: "kernels.PartialSampler", group: int, room: "kernels.Room") -> None:
        sampler.sample_sparse(*self._groups[group], room)
