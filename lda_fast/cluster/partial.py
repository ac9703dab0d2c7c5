"""The partially collapsed samplers on several workers.

A worker has some consecutive groups of documents. After each sweep the workers add their non-zero
word counts up, pair by pair, until each has the sum. Then each draws the same topics from it, which
costs less than sending them would.
"""

from functools import partial

import numpy as np

from lda_fast._base.arrays import row_ranges, starts_of
from lda_fast._base.isa import kernels
from lda_fast._base.memory import aligned
from lda_fast.cluster.holdings import Holding
from lda_fast.cluster.layout import Groups, Layout, Place
from lda_fast.engines import Snapshot, Table
from lda_fast.engines.histograms import blank_sheets, merged, most_large
from lda_fast.engines.orders import TOKENS_PER_TASK, Listed
from lda_fast.engines.partial import PartialEngine
from lda_fast.engines.partial_plan import Plan
from lda_fast.engines.tables import listed_counts
from lda_fast.priors import Histogram, Priors


def lay_out(plan: Plan, holding: Holding) -> Layout:
    doc_starts = np.array([0, *(last for _, last in plan.doc_groups)], np.int64)
    groups = Groups(True, doc_starts, plan.census.tokens_before(doc_starts))
    return Layout(groups, PartialShard, plan.word_ranks)


class PartialShard(PartialEngine):
    _all: Listed  # of the whole corpus, by rank

    def __init__(self, plan: Plan, place: Place) -> None:
        self._post, n_ranks = place.post, len(plan.ranked_counts)
        first_doc = int(place.groups.doc_starts[place.cuts[place.post.index]])
        super().__init__(place.job, place.tokens, plan, place.topics, place.workers, first_doc)
        self._words = self._recount(np.arange(n_ranks, dtype=np.int64))

    def count(self) -> None:
        self._add_up(0)

    def step(self, number: int, priors: Priors) -> bool:
        self._sweep(number, priors, _for_kernel(self._all))
        self._add_up(number)
        return False

    def _add_up(self, number: int) -> None:
        """At each level, an aligned run of shards trades its sum with the run beside it."""
        index, n_shards = self._post.index, len(self._post.peers)
        self._all = self._words.lists(self._workers)
        for level in range((n_shards - 1).bit_length()):
            senders = [_sender(reader, level, n_shards) for reader in range(n_shards)]
            for reader in (r for r, sender in enumerate(senders) if sender == index):
                self._post.send(reader, (number, level), self._all)
            if (sender := senders[index]) is not None:
                theirs = Listed(*map(aligned, self._post.receive(sender, (number, level))))
                pair = (theirs, self._all) if sender < index else (self._all, theirs)
                self._all = self._sum(*pair)

    def _sum(self, early: Listed, late: Listed) -> Listed:
        lengths, n_topics = early.lengths + late.lengths, self._job.n_topics
        tasks = row_ranges(starts_of(lengths), TOKENS_PER_TASK)
        add = partial(_for_kernel(early).add, _for_kernel(late), self._plan.ranked_counts)

        def add_rows(task: int, room: "kernels.Room") -> Listed:
            first, last = tasks[task]
            kernel = partial(add, first, n_topics, room)
            return Listed.filled_by(kernel, lengths[first:last], n_topics)

        return Listed.joined(self._workers.share(add_rows, len(tasks), self._docs.rooms))

    def _own(self) -> Listed:
        starts, index, n_shards = (
            starts_of(self._all.lengths),
            self._post.index,
            len(self._post.peers),
        )
        cuts = np.searchsorted(starts[:-1], np.arange(n_shards) * starts[-1] // n_shards)
        first, last = np.append(cuts, len(starts) - 1)[index : index + 2]
        entries = slice(starts[first], starts[last])
        return Listed(
            self._all.lengths[first:last], self._all.topics[entries], self._all.counts[entries]
        )

    def histograms(self) -> tuple[Histogram, Histogram]:
        _, topics, counts = self._own()
        n_large = min(most_large(int(counts.sum(dtype=np.int64))), len(counts))
        small, large = blank_sheets(n_large, self._job.n_topics)
        large = large[: kernels.tally_entries(topics, counts, small, large)]
        words = merged([small], [large], self._job.n_topics)
        return self._docs.histogram(self._workers), words.pooled()

    def doc_counts(self) -> Table:
        return self._docs.counts(self._workers)

    def own_word_counts(self) -> Table:
        return listed_counts(*self._own(), self._job.n_topics)

    def order_lengths(self) -> dict[str, int]:
        return {}

    def restore_orders(self, state: Snapshot) -> None:
        pass


def _sender(reader: int, level: int, n_shards: int) -> int | None:
    """The last run may be short, or missing."""
    opposite = reader ^ (1 << level)
    first = opposite >> level << level
    return first + (opposite - first) % (n_shards - first) if first < n_shards else None


def _for_kernel(listed: Listed) -> "kernels.WordLists":
    return kernels.WordLists(starts_of(listed.lengths), listed.topics, listed.counts)
