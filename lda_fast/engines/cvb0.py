"""CVB0 on the fixed grid (see _kernels/cvb0.pxd)."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.arrays import PIECE, row_ranges
from lda_fast._base.errors import check_number
from lda_fast._base.isa import kernels, padded
from lda_fast._base.memory import aligned_zeros, require_memory
from lda_fast._base.threads import Workers
from lda_fast.corpus.tokens import Tokens
from lda_fast.engines.convergence import has_converged
from lda_fast.engines.grid import TINY_CORPUS, Grid, GridPasses, check_size, count_groups
from lda_fast.engines.histograms import expected_histogram
from lda_fast.engines.protocol import (
    FIRST_TOPICS,
    Counts,
    Job,
    Schedule,
    Snapshot,
    Start,
    Table,
    in_memory,
    restored,
)
from lda_fast.engines.warm_start import fresh_topics
from lda_fast.priors import CountSummary, Histogram, Priors

BLOCK = 12_000  # pairs
# Rebuilding the tables clears their rounding errors, and finds the chances that priors need.
RECOUNT_INTERVAL = 5
RANDOM_ROWS = 1024  # a random start deals these out, which is quicker than a row for each pair
BYTES_PER_PAIR = 40


@dataclass(frozen=True)
class CVB0:
    """Settings for zero-order collapsed variational Bayes: `LDA(method=CVB0(tolerance=1e-4))`.

    Parameters
    ----------
    tolerance : float
        With `n_iter=None`, stop once a pass moves less than this share of the tokens that set
        the topics apart.
    """

    name: ClassVar[str] = "cvb0"
    samples: ClassVar[bool] = False
    streams: ClassVar[bool] = False
    tolerance: float = 0.003

    def __post_init__(self) -> None:
        vars(self)["tolerance"] = check_number("tolerance", self.tolerance, 0, 1)

    def start(self, job: Job, workers: Workers, start: Start) -> "Cvb0Engine":
        corpus, width = in_memory(job, self.name), padded(job.n_topics)
        check_size(len(corpus), corpus.n_words)
        pairs = corpus.tokens.counted()
        require_memory(
            len(pairs.words) * (2 * width + BYTES_PER_PAIR)
            + (len(corpus) + corpus.n_words) * 16 * width,
            f"CVB0 with {job.n_topics:,} topics for {len(pairs.words):,} non-zero counts",
            "method='sdm' keeps nothing for each of them",
        )
        topics = start.topics
        if start.state is None:
            topics = fresh_topics(job, corpus, workers, start)
        elif FIRST_TOPICS not in start.state or start.state[FIRST_TOPICS].size:
            topics = restored(start.state, FIRST_TOPICS, np.empty(corpus.n_tokens, np.uint16))
        if topics is None:
            topics = np.zeros(0, np.uint16)  # which stands for a random start
        engine = Cvb0Engine(job, pairs, topics, self.tolerance, workers)
        if start.state is not None and "shares" in start.state:
            engine.restore(start.state)
        elif topics.size:
            engine.share_out(corpus.tokens)
        else:
            engine.scatter()
        return engine


class Cvb0Engine:
    schedule = Schedule(
        default_passes=500,
        first_prior_update=10,
        prior_interval=RECOUNT_INTERVAL,
        passes_per_record=10,
    )

    def __init__(
        self,
        job: Job,
        pairs: Tokens,
        first_topics: NDArray[np.uint16],
        tolerance: float,
        workers: Workers,
    ) -> None:
        self._job, self._workers, self._pairs = job, workers, pairs
        self._first_topics, self._tolerance = first_topics, tolerance
        n_pairs, width = len(pairs.words), padded(job.n_topics)
        exact = job.exact or n_pairs < TINY_CORPUS
        self._grid = grid = Grid(
            pairs,
            pairs.word_counts(),
            workers,
            n_groups=1 if exact else count_groups(n_pairs, len(pairs), pairs.n_words, BLOCK),
            by_word=False,
            interleave=1 if exact else kernels.PAIRS_IN_FLIGHT,
        )
        grid.place(None, 1, 0)
        self._positions = grid.positions()
        counts = np.empty(n_pairs, np.float32)
        counts[self._positions] = pairs.counts
        self._doc_totals = doc_lengths = pairs.doc_totals()
        self._doc_lengths, self._total = Histogram.of(doc_lengths), float(doc_lengths.sum())
        self._docs = aligned_zeros((2, len(pairs), width), np.float32)
        self._words = aligned_zeros((2, pairs.n_words, width), np.float32)
        self._shares = aligned_zeros((n_pairs, width), np.uint16)
        self._norms, self._changes = np.empty(n_pairs, np.float32), np.zeros(grid.n_groups**2)
        self._passes = GridPasses(grid, job, exact, workers)
        self._kernel = kernels.Cvb0Sampler(
            docs=self._docs,
            words=self._words,
            counts=counts,
            norms=self._norms,
            shares=self._shares,
            changes=self._changes,
            **self._passes.shared,
        )
        self._recounted = False
        self._alpha_sum: float | None = None  # in the last pass

    def scatter(self) -> None:
        """Start near even shares, which themselves would never change."""
        n_topics, rng = self._job.n_topics, np.random.default_rng([self._job.seed, 0])
        n_rows, width = min(len(self._shares), RANDOM_ROWS), self._shares.shape[1]
        short = np.empty((n_rows, width), np.uint16)
        for own in (short[stretch] for stretch in self._ranges(n_rows)):
            weights = (1 << 16) + rng.integers(1 << 16, size=(len(own), n_topics))
            rows = np.zeros(own.shape, np.float32)
            rows[:, :n_topics] = weights / weights.sum(axis=1, keepdims=True)
            kernels.shorten(rows.ravel(), own.ravel())
        for pairs in self._ranges(len(self._shares)):
            chosen = np.arange(pairs.start, pairs.stop)
            if len(self._shares) > n_rows:
                chosen = rng.integers(n_rows, size=len(chosen))
            self._shares[self._positions[pairs]] = short[chosen]
        self._recount()

    def _ranges(self, n_pairs: int) -> list[slice]:
        """Of pairs, short enough for a temporary copy of their shares."""
        step = max(4 * PIECE // self._shares.shape[1], 1)
        return [slice(first, min(first + step, n_pairs)) for first in range(0, n_pairs, step)]

    def share_out(self, tokens: Tokens) -> None:
        """Give each pair the shares of its tokens' first topics."""
        pairs, width = self._pairs, self._shares.shape[1]
        for first, last in row_ranges(tokens.doc_starts):
            own = slice(pairs.doc_starts[first], pairs.doc_starts[last])
            given = slice(tokens.doc_starts[first], tokens.doc_starts[last])
            keys = _keys(pairs, first, last)
            by_key = np.argsort(keys, kind="stable")
            rows = by_key[np.searchsorted(keys, _keys(tokens, first, last), sorter=by_key)]
            cells = scipy.sparse.csr_array(
                (np.ones(len(rows), np.float32), (rows, self._first_topics[given])),
                shape=(len(keys), width),
            ).tocoo()
            values = np.zeros(padded(cells.nnz), np.float32)
            values[: cells.nnz] = cells.data / np.bincount(rows)[cells.row]
            kernels.shorten(values, short := np.empty(len(values), np.uint16))
            self._shares[self._positions[own][cells.row], cells.col] = short[: cells.nnz]
        self._recount()

    def restore(self, state: Snapshot) -> None:
        shares = restored(state, "shares", self._shares)
        for pairs in self._ranges(len(shares)):
            self._shares[self._positions[pairs]] = shares[pairs]
        for name, array in self._running_sums().items():
            array[:] = restored(state, name, array)

    def _running_sums(self) -> Snapshot:
        """They differ by rounding from a fresh count of the shares."""
        return {"docs": self._docs[0], "words": self._words[0], "totals": self._passes.totals}

    def _recount(self) -> None:
        self._docs[:] = self._words[:] = self._passes.totals[:] = 0
        self._passes.count(self._kernel)
        self._recounted = True

    def step(self, number: int, priors: Priors) -> bool:
        self._passes.run(self._kernel, number, priors)
        self._recounted, self._alpha_sum = False, float(priors.alpha.sum())
        moved = math.fsum(self._changes)
        if number % RECOUNT_INTERVAL == 0:
            self._recount()
        return self._job.until_converged and has_converged(moved, self._words[0], self._tolerance)

    def loo_log_likelihood(self) -> float | None:
        """A token's norm is its probability times the document's other tokens and alphas."""
        if self._alpha_sum is None:
            return None
        pairs, parts = self._pairs, []
        for first, last in row_ranges(pairs.doc_starts):
            own = slice(pairs.doc_starts[first], pairs.doc_starts[last])
            lengths = np.repeat(
                self._doc_totals[first:last], np.diff(pairs.doc_starts[first : last + 1])
            )
            others = lengths - np.minimum(pairs.counts[own], 1) + self._alpha_sum
            parts.append(
                np.sum(pairs.counts[own] * np.log(self._norms[self._positions[own]] / others))
            )
        return math.fsum(parts)

    def summarize(self, priors: Priors) -> CountSummary:
        kept = {} if self._recounted else {n: a.copy() for n, a in self._running_sums().items()}
        if kept:
            self._recount()
        n_topics = self._job.n_topics
        docs, words = (
            expected_histogram(table[0], table[1], 2 * self._total, n_topics, self._workers)
            for table in (self._docs, self._words)
        )
        totals = Histogram.of(self._words[0, :, :n_topics].sum(axis=0, dtype=np.float64))
        for name, array in kept.items():  # so that a look does not change the run
            self._running_sums()[name][:], self._recounted = array, False
        return CountSummary(docs, self._doc_lengths, words.pooled(), totals, self._pairs.n_words)

    def counts(self, priors: Priors) -> Counts:
        return Counts(np.maximum(self._docs[0, :, : self._job.n_topics], 0), self.word_counts())

    def word_counts(self) -> Table:
        words = self._words[0, self._grid.word_rows, : self._job.n_topics]
        return np.asarray(np.maximum(words, 0, out=words))

    def snapshot(self) -> Snapshot:
        require_memory(self._shares.nbytes, "A copy of CVB0's state")
        sums = {name: array.copy() for name, array in self._running_sums().items()}
        return {FIRST_TOPICS: self._first_topics, "shares": self._shares[self._positions], **sums}

    def close(self) -> Snapshot:
        del self._kernel, self._shares
        return {FIRST_TOPICS: self._first_topics}


def _keys(tokens: Tokens, first: int, last: int) -> NDArray[np.int64]:
    """A number for the document and word of each token of documents first to last."""
    starts = tokens.doc_starts[first : last + 1]
    docs = np.repeat(np.arange(last - first, dtype=np.int64), np.diff(starts))
    return docs * tokens.n_words + tokens.words[starts[0] : starts[-1]]
