"""Rows of unequal length, stored flat with an array of starts."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Long arrays go through NumPy in pieces this long, which bounds temporaries and Ctrl-C's wait.
PIECE = 1 << 19


def starts_of(lengths: Sequence[float] | NDArray[Any], dtype: type = np.int64) -> NDArray[Any]:
    """[0, lengths[0], lengths[0] + lengths[1], ...]"""
    starts: NDArray[Any] = np.zeros(len(lengths) + 1, dtype)
    np.add.accumulate(lengths, dtype=dtype, out=starts[1:])
    return starts


def are_starts(starts: NDArray[Any], total: int) -> bool:
    return bool(
        starts.ndim == 1
        and len(starts) > 0
        and starts[0] == 0
        and starts[-1] == total
        and not np.count_nonzero(starts[1:] < starts[:-1])
    )


def all_below(ids: NDArray[Any], limit: int) -> bool:
    return ids.size == 0 or (int(ids.min()) >= 0 and int(ids.max()) < limit)


def places_among(chosen: NDArray[Any], n_ids: int) -> NDArray[np.int64]:
    """For each id, its place in `chosen`, or -1."""
    places = np.full(n_ids, -1, np.int64)
    places[chosen] = np.arange(len(chosen))
    return places


def largest(values: NDArray[Any], n: int) -> NDArray[np.int64]:
    """The places of the n largest values, largest first; of equals, the lowest place first."""
    place = len(values) - n
    found = np.flatnonzero(values >= (np.partition(values, place)[place] if place > 0 else -np.inf))
    return found[np.argsort(-values[found], kind="stable")[:n]]


def pieces(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    return (array[start : start + PIECE] for start in range(0, len(array), PIECE))


def row_ranges(starts: NDArray[Any], size: int = PIECE) -> list[tuple[int, int]]:
    """Cut the rows into ranges of about `size` entries and rows together."""
    if starts[-1] + len(starts) <= size:
        return [(0, len(starts) - 1)] * (len(starts) > 1)
    cost = starts + np.arange(len(starts))
    cuts = np.searchsorted(cost, np.arange(0, cost[-1], size))
    return list(pairwise(np.unique(np.append(cuts, len(starts) - 1)).tolist()))


def row_sums(values: NDArray[Any], starts: NDArray[Any], dtype: type = np.int64) -> NDArray[Any]:
    sums: NDArray[Any] = np.zeros(len(starts) - 1, dtype)
    for first, last in row_ranges(starts):
        filled = first + (starts[first:last] < starts[first + 1 : last + 1]).nonzero()[0]
        entries = values[starts[first] : starts[last]]
        sums[filled] = np.add.reduceat(entries, starts[filled] - starts[first], dtype=dtype)
    return sums


def take_rows(values: NDArray[Any], starts: NDArray[Any], rows: NDArray[Any]) -> NDArray[Any]:
    """The entries of these rows, one row after another."""
    lengths = starts[rows + 1] - starts[rows]
    new_starts = starts_of(lengths)
    taken = np.empty(new_starts[-1], values.dtype)
    for first, last in row_ranges(new_starts):
        own = slice(first, last)
        positions = np.repeat(starts[rows[own]] - new_starts[own], lengths[own])
        positions += np.arange(new_starts[first], new_starts[last])
        taken[new_starts[first] : new_starts[last]] = values[positions]
    return taken


def merged_rows(
    starts: NDArray[Any], ids: NDArray[Any], values: NDArray[Any] | None
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[Any]]:
    """Each row's distinct ids in rising order, and the sums of their values, or their counts.

    The rows may be some of a longer array's. Only the values may come back without being copied.
    """
    entries, starts = slice(starts[0], starts[-1]), starts - np.int64(starts[0])
    ids, values = ids[entries], None if values is None else values[entries]
    if values is not None:
        in_order = np.ones(len(ids) + 1, bool)
        np.greater(ids[1:], ids[:-1], out=in_order[1:-1])
        in_order[starts] = True
        if in_order.all():
            return starts, ids.astype(np.int32), values
    keys = np.arange(0, len(starts) - 1 << 32, 1 << 32).repeat(starts[1:] - starts[:-1])
    keys |= ids
    if values is None:
        keys.sort()
    else:
        order = keys.argsort(kind="stable")
        keys, values = keys[order], values[order]
    is_bound = np.ones(len(keys) + 1, bool)
    np.not_equal(keys[1:], keys[:-1], out=is_bound[1:-1])
    bounds = is_bound.nonzero()[0]
    sums = (
        (bounds[1:] - bounds[:-1]).astype(np.int32)
        if values is None
        else np.add.reduceat(values, bounds[:-1])
    )
    return bounds.searchsorted(starts), keys[bounds[:-1]].astype(np.int32), sums


def summed_by(keys: NDArray[Any], values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The distinct keys in rising order, and the sum of each one's values."""
    distinct, index = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(index, values, len(distinct)).astype(values.dtype)


def is_sparse(data: object) -> bool:
    """Without importing SciPy's sparse package, which takes longer than all else together."""
    return hasattr(type(data), "tocoo")


def as_dense(table: Any) -> Any:
    return table.toarray() if is_sparse(table) else table


def with_rows(table: Any, n_rows: int) -> Any:
    """A dense or CSR table with empty rows added. Adding to it does not change the given one."""
    more = n_rows - table.shape[0]
    if isinstance(table, np.ndarray):
        return np.pad(table, ((0, more), (0, 0)))
    starts = np.pad(table.indptr, (0, more), "edge")
    return type(table)((table.data, table.indices, starts), shape=(n_rows, table.shape[1]))


def add_into(dense: NDArray[Any], table: Any) -> None:
    """Add a number, or a dense or sparse table, with no dense copy of a sparse one."""
    if is_sparse(table):
        cells = table.tocoo()
        dense[cells.row, cells.col] += cells.data
    else:
        dense += table
