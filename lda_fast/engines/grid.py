"""Cut a corpus into the blocks of the fixed grid (see _kernels/grid.pxd)."""

import heapq
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import places_among, starts_of
from lda_fast._base.isa import kernels, padded
from lda_fast._base.memory import aligned_zeros
from lda_fast._base.threads import Workers
from lda_fast.corpus.tokens import Tokens
from lda_fast.engines.protocol import Job
from lda_fast.engines.word_prior import PackedPrior
from lda_fast.priors import Priors

# Below this many tokens, tokens in flight would often share a row, and a sweep is quick anyway.
TINY_CORPUS = 20_000
MOST_GROUPS = 64
PLACED_ONE_BY_ONE = 32  # words per group


def check_size(n_docs: int, n_words: int) -> None:
    if (n_docs - 1).bit_length() + (n_words - 1).bit_length() > kernels.ID_BITS:
        raise ValueError(
            f"{n_docs:,} documents by {n_words:,} words is too large: rounded up to powers of "
            f"two, their product can be at most 2**{kernels.ID_BITS}"
        )


def count_groups(n_tokens: int, n_docs: int, n_words: int, block_size: int) -> int:
    n_groups = 4 * round(math.sqrt(n_tokens / block_size) / 4)
    return max(min(n_groups, MOST_GROUPS, n_docs, n_words), 1)


def group_documents(
    doc_starts: NDArray[np.int64], n_groups: int, n_tokens: int, first_token: int = 0
) -> NDArray[np.int64]:
    """Where each group begins, and the end, among some documents of a corpus of n_tokens."""
    middles = first_token + (doc_starts[:-1] + doc_starts[1:]) // 2
    cuts = np.searchsorted(middles, np.arange(n_groups) * n_tokens // n_groups)
    return np.append(cuts, len(middles)).astype(np.int64)


def group_words(word_counts: NDArray[np.int64], n_groups: int) -> NDArray[np.intp]:
    """Give each word a group, so that the groups have nearly equal numbers of tokens."""
    by_count = np.argsort(-word_counts, kind="stable")
    frequent, rest = np.split(by_count, [PLACED_ONE_BY_ONE * n_groups])
    groups = np.empty(len(word_counts), np.intp)
    loads = [(0, group) for group in range(n_groups)]
    for word, count in zip(frequent.tolist(), word_counts[frequent].tolist(), strict=True):
        load, groups[word] = loads[0]
        heapq.heapreplace(loads, (load + count, loads[0][1]))
    # The rest fill the room that is left, in an order that mixes rare words with common ones.
    rest = np.concatenate([rest[group::n_groups] for group in range(n_groups)])
    by_group = np.array([load for load, _ in sorted(loads, key=lambda pair: pair[1])])
    room = np.maximum(word_counts.sum() / n_groups - by_group, 0).cumsum()
    filled = word_counts[rest].cumsum()
    groups[rest] = np.searchsorted(room[:-1] * word_counts[rest].sum(), filled * room[-1])
    return groups


def rows_of_words(word_counts: NDArray[np.int64], groups: NDArray[np.intp]) -> NDArray[np.int64]:
    """Each word's row in the word-topic table: group by group, and then by falling count."""
    return places_among(np.lexsort((-word_counts, groups)), len(groups))


class Grid:
    """Owns the tokens in grid order. They are those of a corpus with `word_counts`, or of a part.

    Group g has the words whose `word_rows` are from `group_rows[g]` up to the next.
    """

    def __init__(
        self,
        corpus: Tokens,
        word_counts: NDArray[np.int64],
        workers: Workers,
        *,
        n_groups: int,
        by_word: bool,
        interleave: int,
        group_docs: NDArray[np.int64] | None = None,
    ) -> None:
        self.n_groups = n_groups
        self._workers = workers
        self._n_tokens = len(corpus.words)

        groups = group_words(word_counts, n_groups)
        self.word_rows = rows_of_words(word_counts, groups)
        self.group_rows = starts_of(np.bincount(groups, minlength=n_groups))
        places = (self.word_rows, groups, self.word_rows if by_word else groups)
        if group_docs is None:
            group_docs = group_documents(corpus.doc_starts, n_groups, self._n_tokens)
        self.group_docs = group_docs
        self.tokens = kernels.TokenGrid(
            words=corpus.words,
            doc_starts=corpus.doc_starts,
            places=np.stack(places, axis=1).astype(np.int32),
            group_docs=group_docs,
            group_keys=self.group_rows if by_word else np.arange(n_groups + 1, dtype=np.int64),
            packed=np.zeros(self._n_tokens + kernels.LOOK_AHEAD, np.uint64),
            block_starts=np.zeros((n_groups, n_groups + 1), np.int64),
            cancelled=workers.cancelled,
            interleave=interleave,
            word_bits=(corpus.n_words - 1).bit_length(),
        )

    def place(self, topics: NDArray[np.uint16] | None, n_topics: int, seed: int) -> None:
        """Lay the tokens out, with `topics` in corpus order or else with random ones."""
        self._each_group(lambda g, cursors: self.tokens.place(g, cursors, topics, n_topics, seed))

    def topics(self) -> NDArray[np.uint16]:
        """Each token's topic, in corpus order."""
        topics = np.empty(self._n_tokens, np.uint16)
        self._each_group(lambda g, cursors: self.tokens.read_topics(g, cursors, topics))
        return topics

    def positions(self) -> NDArray[np.int64]:
        """Each token's place in the grid, in corpus order."""
        positions = np.empty(self._n_tokens, np.int64)
        self._each_group(lambda g, cursors: self.tokens.read_positions(g, cursors, positions))
        return positions

    def _each_group(self, walk: Callable[[int, NDArray[np.int64]], None]) -> None:
        n_cursors = 2 * len(self.word_rows) + self.n_groups + 1
        self._workers.run(lambda g: walk(g, np.zeros(n_cursors, np.int64)), self.n_groups)


class GridPasses:
    """Runs a kernel, which was made with the arguments in `shared`, over the grid."""

    def __init__(self, grid: Grid, job: Job, exact: bool, workers: Workers) -> None:
        self._job, self._workers, self._n_groups = job, workers, grid.n_groups
        width = padded(job.n_topics)
        self.totals = aligned_zeros((kernels.KEPT_ROUNDS, grid.n_groups, width), np.int64)
        self._word_prior = PackedPrior(job.priors, grid.word_rows)
        self.shared: dict[str, Any] = {
            "token_grid": grid.tokens,
            "progress": aligned_zeros((grid.n_groups,), np.int32),
            "group_totals": self.totals,
            "n_topics": job.n_topics,
            "exact": exact,
            "word_prior": self._word_prior.kernel,
            "flat": job.priors.flat,
        }
        self._priors = aligned_zeros((2, width), np.float32)
        self.scratch = [
            (
                aligned_zeros((width,), np.int64),
                aligned_zeros((kernels.SCRATCH_ROWS, width), np.float32),
            )
            for _ in range(min(workers.n_threads, grid.n_groups))
        ]

    def count(self, kernel: "kernels.GridSampler") -> None:
        """Add the tokens to empty tables."""
        self.run(kernel, 0, self._job.priors)  # any priors do

    def start(self, kernel: "kernels.GridSampler", number: int, priors: Priors) -> None:
        n_topics = self._job.n_topics
        self._priors[0, :n_topics], self._priors[1, :n_topics] = priors.alpha, priors.least_beta
        self._word_prior.follow(priors)
        kernel.start_pass(self._priors, self._job.seed, number)

    def run(self, kernel: "kernels.GridSampler", number: int, priors: Priors) -> None:
        self.start(kernel, number, priors)
        n_threads = len(self.scratch)
        self._workers.run(
            lambda i: kernel.work(i * self._n_groups // n_threads, *self.scratch[i]), n_threads
        )
