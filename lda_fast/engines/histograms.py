"""Histograms of count tables, for the prior learners (see _kernels/histogram.pxd)."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.isa import kernels, padded
from lda_fast._base.memory import aligned_zeros
from lda_fast._base.threads import Workers
from lda_fast.priors import Histogram

SMALL_COUNTS = 64  # the height of the dense part of a histogram

# The small counts by topic, and the large ones as rows of (topic, count).
type Sheets = tuple[NDArray[np.int64], NDArray[np.int64]]
type Tally = Callable[[int, int, NDArray[np.int64], NDArray[np.int64]], int]


def blank_sheets(most_large: float, n_topics: int) -> Sheets:
    small = np.zeros((SMALL_COUNTS, padded(n_topics)), np.int64)
    return small, np.empty((int(most_large) + 1, 2), np.int64)


def most_large(total: float) -> float:
    """How many cells can be large if their counts, whole or expected, sum to `total`."""
    return total / (SMALL_COUNTS - 3)


def merged(
    smalls: Sequence[NDArray[np.int64]],
    larges: Sequence[NDArray[np.int64]],
    n_topics: int,
    unit: int = 1,
) -> Histogram:
    """The result does not depend on which sheet a cell is on."""
    small, large = reduce(np.add, smalls)[1:, :n_topics], np.concatenate(larges)
    rows, topics = np.nonzero(small > 0)
    keys, n_cells = np.unique(large[:, 1] << 16 | large[:, 0], return_counts=True)
    return Histogram(
        np.concatenate([topics, keys & 0xFFFF]),
        np.concatenate([rows + 1, keys >> 16]),
        np.concatenate([small[rows, topics] / unit, n_cells]),
    )


def tallied(
    tally: Tally,
    n_rows: int,
    total: float | NDArray[np.int64],
    n_topics: int,
    workers: Workers,
    unit: int = 1,
) -> Histogram:
    """Let each thread tally a range of a table's rows. The result does not depend on the ranges.

    `total` is that of the whole table, or better of each row, so that a range needs less room.
    """
    n_flushes = -(-n_rows // kernels.ROWS_PER_FLUSH)
    cuts = np.arange(workers.n_threads + 1) * n_flushes // workers.n_threads
    cuts = np.minimum(cuts * kernels.ROWS_PER_FLUSH, n_rows)

    def part(i: int) -> Sheets:
        first, last = map(int, cuts[i : i + 2])
        own = int(total[first:last].sum()) if isinstance(total, np.ndarray) else total
        small, large = blank_sheets(min(most_large(own), (last - first) * n_topics), n_topics)
        return small, large[: tally(first, last, small, large)]

    smalls, larges = zip(*workers.run(part, workers.n_threads), strict=True)
    return merged(smalls, larges, n_topics, unit)


def expected_histogram(
    counts: NDArray[np.float32],
    present: NDArray[np.float32] | None,
    total: float,
    n_topics: int,
    workers: Workers,
) -> Histogram:
    """Of padded rows of expected counts, and their chances not to be empty if those are known."""

    def tally(first: int, last: int, small: NDArray[np.int64], large: NDArray[np.int64]) -> int:
        scratch = aligned_zeros((4, counts.shape[1]), np.float32)
        chances = None if present is None else present[first:last]
        return kernels.tally_chances(counts[first:last], chances, scratch, small, large)

    return tallied(tally, len(counts), total, n_topics, workers, kernels.CERTAIN)
