"""Rows of unequal length, stored flat with an array of starts."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Long arrays go through NumPy in pieces this long, which bounds temporaries and Ctrl-C's wait.
PIECE = 1 << 19


def starts_of(lengths: ArrayLike) -> NDArray[np.int64]:
    """[0, lengths[0], lengths[0] + lengths[1], ...]"""
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(lengths, dtype=np.int64)])


def are_starts(starts: NDArray[Any], total: int) -> bool:
    return bool(
        starts.ndim == 1
        and len(starts) > 0
        and starts[0] == 0
        and starts[-1] == total
        and (starts[1:] >= starts[:-1]).all()
    )


def all_below(ids: NDArray[Any], limit: int) -> bool:
    return ids.size == 0 or (int(ids.min()) >= 0 and int(ids.max()) < limit)


def pieces(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    return (array[start : start + PIECE] for start in range(0, len(array), PIECE))


def row_ranges(starts: NDArray[Any], size: int = PIECE) -> list[tuple[int, int]]:
    """Cut the rows into ranges of about `size` entries and rows together."""
    cost = starts + np.arange(len(starts))
    cuts = np.searchsorted(cost, np.arange(0, cost[-1], size))
    return list(pairwise(np.unique(np.append(cuts, len(starts) - 1)).tolist()))


def row_sums(values: NDArray[Any], starts: NDArray[Any]) -> NDArray[np.int64]:
    sums = np.zeros(len(starts) - 1, np.int64)
    for first, last in row_ranges(starts):
        running = starts_of(values[starts[first] : starts[last]])
        sums[first:last] = np.diff(running[starts[first : last + 1] - starts[first]])
    return sums
