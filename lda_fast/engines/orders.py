"""The tokens in two orders, and the counts of their topics (see _kernels/two_orders.pxd)."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.arrays import places_among, row_ranges, starts_of
from lda_fast._base.isa import kernels
from lda_fast._base.threads import Workers
from lda_fast.corpus.tokens import Tokens
from lda_fast.engines.census import by_falling_length
from lda_fast.engines.histograms import Sheets, blank_sheets, merged, most_large
from lda_fast.engines.partial_plan import Plan
from lda_fast.engines.tables import listed_counts
from lda_fast.priors import Histogram

TOKENS_PER_TASK = 1 << 18


class Listed(NamedTuple):
    """The non-zero counts of some rows, one row after another."""

    lengths: NDArray[np.int64]
    topics: NDArray[np.uint16]
    counts: NDArray[np.int32]

    @classmethod
    def filled_by(
        cls, kernel: Callable[..., int], totals: NDArray[np.int64], n_topics: int
    ) -> "Listed":
        """`totals` are at least the rows' numbers of entries."""
        size = np.minimum(totals, n_topics).sum() + 1
        lengths = np.empty(len(totals), np.int64)
        topics, counts = np.empty(size, np.uint16), np.empty(size, np.int32)
        n = kernel(lengths, topics, counts)
        return cls(lengths, topics[:n].copy(), counts[:n].copy())

    @classmethod
    def joined(cls, parts: Sequence["Listed"]) -> "Listed":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Portion(NamedTuple):
    """Whole groups of a plan's documents: all, or those that one machine holds."""

    corpus: Tokens
    ranked_counts: NDArray[np.int64]  # in these documents
    doc_ids: NDArray[np.int64]  # by rank
    doc_groups: list[tuple[int, int]]  # with the ranks counted from here
    first_doc: int
    first_token: int

    @classmethod
    def of(cls, corpus: Tokens, plan: Plan, first_doc: int) -> "Portion":
        counts = plan.ranked_counts
        if len(corpus) < plan.census.n_docs:
            counts = np.bincount(plan.word_ranks, corpus.word_counts()).astype(np.int64)
        shifted = [(first - first_doc, last - first_doc) for first, last in plan.doc_groups]
        groups = [(first, last) for first, last in shifted if 0 <= first < len(corpus)]
        first_token = int(plan.census.tokens_before(np.array(first_doc)))
        doc_ids = by_falling_length(corpus.doc_starts)
        return cls(corpus, counts, doc_ids, groups, first_doc, first_token)


class Orders:
    """Owns the tokens and their topics. The kernels number documents and words by their ranks."""

    def __init__(
        self,
        portion: Portion,
        word_ranks: NDArray[np.int64],
        doc_ids: NDArray[np.int64],
        workers: Workers,
        *,
        bundled: bool,
    ) -> None:
        corpus = portion.corpus
        self._workers, self._n_tokens = workers, len(corpus.words)
        self.doc_ranks = places_among(doc_ids, len(corpus))
        self.doc_starts = starts_of(np.diff(corpus.doc_starts)[doc_ids])
        self._word_starts = starts_of(portion.ranked_counts)
        self._cursors = self._word_starts[:-1].copy()
        size = self._n_tokens + kernels.LOOK_AHEAD
        self.tokens = kernels.TokenOrders(
            words=corpus.words,
            corpus_starts=corpus.doc_starts,
            doc_ids=doc_ids,
            word_ranks=word_ranks.astype(np.int32),
            word_starts=self._word_starts,
            topics=np.empty(self._n_tokens, np.uint16),
            docs=np.zeros(size, np.int32),
            doc_starts=self.doc_starts,
            tokens=np.zeros(size, np.uint64),
            token_docs=np.zeros(size, np.int32) if bundled else None,
            cancelled=workers.cancelled,
            first_doc=portion.first_doc,
            first_token=portion.first_token,
        )

    def place_group(
        self, cuts: NDArray[np.int64], topics: NDArray[np.uint16] | None, n_topics: int, seed: int
    ) -> NDArray[np.int64]:
        """Lay out the next group, whose bundles start at the documents in `cuts`.

        Returns a row of where each word's places in it begin, and one of where they end.
        """
        begins, ends = self._cursors.copy(), self._cursors
        bundles = np.repeat(np.arange(len(cuts) - 1, dtype=np.int64), np.diff(cuts))

        def place() -> None:
            self.tokens.place(cuts[0], cuts[-1], ends, topics, n_topics, seed)
            self.tokens.fill_bundles(begins, ends, bundles, self.doc_starts[cuts])

        self._workers.call(place)
        return np.stack([begins, ends])

    def topics(self) -> NDArray[np.uint16]:
        """Each token's topic, in corpus order."""
        topics = np.empty(self._n_tokens, np.uint16)
        self._workers.call(self.tokens.read_topics, self._word_starts[:-1].copy(), topics)
        return topics


class Recount:
    """A table of documents or of words that is not kept, but counted afresh for each use."""

    def __init__(
        self,
        orders: Orders,
        ranks: NDArray[np.int64],
        totals: NDArray[np.int64],
        n_topics: int,
        rooms: Sequence["kernels.Room"],
        *,
        of_words: bool,
    ) -> None:
        self._tokens, self._ranks, self._totals = orders.tokens, ranks, totals
        self._n_topics, self._rooms, self._of_words = n_topics, rooms, of_words
        self._tasks = row_ranges(starts_of(totals), TOKENS_PER_TASK)

    def _listed(self, task: int, room: "kernels.Room") -> Listed:
        rows = slice(*self._tasks[task])
        kernel = partial(
            self._tokens.list_counts, self._of_words, self._ranks[rows], self._n_topics, room
        )
        return Listed.filled_by(kernel, self._totals[rows], self._n_topics)

    def lists(self, workers: Workers) -> Listed:
        return Listed.joined(workers.share(self._listed, len(self._tasks), self._rooms))

    def counts(self, workers: Workers) -> "scipy.sparse.csr_array[np.int32]":
        return listed_counts(*self.lists(workers), self._n_topics)

    def histogram(self, workers: Workers) -> Histogram:
        def tally(task: int, own: tuple["kernels.Room", Sheets]) -> NDArray[np.int64]:
            room, (small, large) = own
            _, topics, counts = self._listed(task, room)
            return large[: kernels.tally_entries(topics, counts, small, large)].copy()

        n_large = most_large(TOKENS_PER_TASK) + self._n_topics  # a task can end with a long row
        rooms = self._rooms[: len(self._tasks)]
        scratch = [(room, blank_sheets(n_large, self._n_topics)) for room in rooms]
        larges = workers.share(tally, len(self._tasks), scratch)
        return merged([small for _, (small, _) in scratch], larges, self._n_topics)
