"""From a count matrix of any kind to tokens, without touching the caller's arrays."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.arrays import (
    PIECE,
    all_below,
    are_starts,
    is_sparse,
    merged_rows,
    row_ranges,
    row_sums,
    starts_of,
)
from lda_fast._base.memory import require_memory
from lda_fast.corpus.tokens import MOST_PER_ROW, Tokens

type Vocabulary = Iterable[str] | Mapping[str, int] | Mapping[int, str]

LEAST_WEIGHT = 1e-12  # anything less counts as zero, so that no ratio of weights can overflow


class Rows(NamedTuple):
    """As SciPy's compressed rows, with indices that are known to be in range."""

    indptr: NDArray[Any]
    indices: NDArray[Any]
    data: NDArray[Any]


def tokens_from_matrix(
    matrix: Any, vocabulary: Vocabulary | None, as_weights: bool = False
) -> Tokens:
    """A document's tokens are its words in column order, each repeated by its count.

    With `as_weights`, or if any count is not whole, each word is listed once, with its weight.
    """
    columns = [str(label) for label in getattr(matrix, "columns", ())]
    if vocabulary is None and columns != [str(w) for w in range(len(columns))]:
        vocabulary = columns
    counts = _sparse_rows(matrix) if is_sparse(matrix) else _dense_rows(matrix)
    n_words = counts.shape[1]
    if n_words > MOST_PER_ROW:
        raise ValueError(f"the matrix has {n_words:,} columns; the limit is {MOST_PER_ROW:,}")
    names = None if vocabulary is None else check_vocabulary(vocabulary)
    rows = Rows(counts.indptr, counts.indices, counts.data)
    return with_words(tokens_from_rows(rows, n_words, as_weights), names)


def with_words(tokens: Tokens, names: tuple[str, ...] | None) -> Tokens:
    """The names have been through `check_vocabulary`."""
    if names is not None and len(names) != tokens.n_words:
        raise ValueError(
            f"the vocabulary has {len(names)} words but the matrix {tokens.n_words} columns"
        )
    return tokens if names is None else replace(tokens, vocabulary=names)


def tokens_from_rows(counts: Rows, n_words: int, as_weights: bool) -> Tokens:
    ranges = row_ranges(counts.indptr) or [(0, 0)]
    values = [_checked_values(counts, *rows) for rows in ranges]
    if as_weights or any(own.dtype.kind == "f" and (own != np.floor(own)).any() for own in values):
        return _weighted(counts, ranges, n_words)
    _require_room(sum(float(own.sum(dtype=np.float64)) for own in values))
    starts = starts_of(_checked_lengths(counts).astype(np.int64))
    words = np.empty(starts[-1], np.int32)
    for first, last in ranges:
        _, own, repeats = _pairs(counts, first, last, np.intp)
        words[starts[first] : starts[last]] = own.repeat(repeats)
    return Tokens(words, starts, n_words, None)


def _weighted(counts: Rows, ranges: list[tuple[int, int]], n_words: int) -> Tokens:
    _require_room(counts.indptr[-1])
    if np.add.reduce(counts.data, dtype=np.float64) > MOST_PER_ROW:
        _checked_lengths(counts)
    parts = [_pairs(counts, *rows, np.float32) for rows in ranges]
    sizes, words, weights = map(np.concatenate, zip(*parts, strict=True)) if parts[1:] else parts[0]
    tokens = Tokens(words, starts_of(sizes), n_words, None, weights)
    return (
        tokens if weights.min(initial=1) >= LEAST_WEIGHT else tokens.where(weights >= LEAST_WEIGHT)
    )


def _require_room(n_tokens: float) -> None:
    """Training needs 10 more bytes a token, so a corpus without room for them is of no use."""
    require_memory(14 * n_tokens, f"A corpus of {n_tokens:,.0f} tokens")


def _checked_lengths(counts: Rows) -> NDArray[np.float64]:
    lengths = row_sums(counts.data, counts.indptr, np.float64)  # floats, so that none overflows
    if lengths.max(initial=0) > MOST_PER_ROW:
        raise ValueError(
            f"row {lengths.argmax()} has {lengths.max():,.0f} tokens; the limit is {MOST_PER_ROW:,}"
        )
    return lengths


def _pairs(counts: Rows, first: int, last: int, dtype: type) -> tuple[NDArray[Any], ...]:
    """The number in each row, their words, and their counts."""
    starts = counts.indptr[first : last + 1]
    entries = slice(starts[0], starts[-1])
    values: NDArray[Any] = counts.data[entries].astype(dtype)
    starts, words, values = merged_rows(starts - starts[0], counts.indices[entries], values)
    return starts[1:] - starts[:-1], words, values


def check_vocabulary(vocabulary: Vocabulary) -> tuple[str, ...]:
    """A sequence of words, or a mapping between words and column numbers in either direction."""
    if isinstance(vocabulary, str | bytes | set | frozenset) or not isinstance(
        vocabulary, Iterable
    ):
        raise ValueError(f"vocabulary must list the words in order, not be {vocabulary!r:.40}")
    words: list[Any] = list(vocabulary)
    if isinstance(vocabulary, Mapping):
        by_column = dict(p[::-1] if isinstance(p[0], str) else p for p in vocabulary.items())
        if set(by_column) != set(range(len(vocabulary))):
            raise ValueError("a vocabulary mapping must use each of the columns 0, 1, 2, ... once")
        words = [by_column[w] for w in range(len(by_column))]
    if set(map(type, words)) != {str}:
        for w, word in enumerate(words):
            if not isinstance(word, str):
                raise ValueError(f"vocabulary entry {w} is {word!r:.40}, not a string")
        words = list(map(str, words))
    if len(set(words)) < len(words):
        raise ValueError(f"the vocabulary repeats the word {Counter(words).most_common(1)[0][0]!r}")
    return tuple(words)


def _check_shape(matrix: Any) -> None:
    if matrix.ndim != 2:
        raise ValueError(f"counts must be documents by words, not of shape {matrix.shape}")
    if matrix.dtype.kind not in "buif":
        raise ValueError(f"counts must be real numbers, not {matrix.dtype}")


def _dense_rows(matrix: Any) -> Any:
    if np.ma.is_masked(matrix):
        raise ValueError("the count matrix has masked entries; fill them first")
    try:
        array = np.asarray(matrix)
    except ValueError as error:
        raise ValueError(
            "the rows of a count matrix must all have the same length. If these numbers are word "
            "ids, pass them as strings"
        ) from error
    if array.ndim == 2 and array.dtype.kind not in "buif":
        for (row, column), value in np.ndenumerate(np.asarray(matrix, dtype=object)):
            if not isinstance(value, Real | np.bool_):
                hint = ". Open a table of texts with lda_fast.read" * isinstance(value, str)
                raise ValueError(f"row {row}, column {column} is {value!r:.40}, not a count{hint}")
        array = array.astype(np.float64)
    _check_shape(array)
    step = max(PIECE // max(array.shape[1], 1), 1)
    parts = range(0, max(len(array), 1), step)
    return scipy.sparse.vstack(
        [scipy.sparse.csr_array(array[i : i + step].astype(float)) for i in parts], "csr"
    )


def _sparse_rows(matrix: Any) -> Any:
    """SciPy trusts its indices, so they are checked before any of its loops can run."""
    _check_shape(matrix)
    n_rows, n_columns = matrix.shape
    require_memory(32 * n_rows, f"A matrix of {n_rows:,} rows")
    if matrix.format in ("csr", "csc", "bsr"):
        block_height, block_width = getattr(matrix, "blocksize", (1, 1))
        n_major, n_minor = n_rows // block_height, n_columns // block_width
        if matrix.format == "csc":
            n_major, n_minor = n_minor, n_major
        n_entries = min(len(matrix.indices), len(matrix.data), int(matrix.indptr[-1]))
        if len(matrix.indptr) != n_major + 1 or not are_starts(matrix.indptr, n_entries):
            raise ValueError("the sparse matrix is broken: indptr must rise from 0 to its entries")
        if not all_below(matrix.indices[:n_entries], n_minor):
            raise ValueError(f"the sparse matrix is broken: an index is outside 0 to {n_minor - 1}")
    if matrix.format in ("csr", "csc"):
        return matrix.tocsr()
    entries = matrix.tocoo()
    if not (all_below(entries.row, n_rows) and all_below(entries.col, n_columns)):
        raise ValueError(f"the sparse matrix is broken: an index is outside {matrix.shape}")
    # Repeated entries are summed here, which must not wrap around in a narrow type.
    data = entries.data.astype(np.float64)
    return scipy.sparse.csr_array((data, (entries.row, entries.col)), shape=matrix.shape)


def _checked_values(counts: Rows, first: int, last: int) -> NDArray[Any]:
    values = counts.data[counts.indptr[first] : counts.indptr[last]]
    if not 0 <= values.min(initial=0) <= values.max(initial=0) < np.inf:
        entry = counts.indptr[first] + ((values >= 0) & (values < np.inf)).argmin()
        row = np.searchsorted(counts.indptr, entry, side="right") - 1
        raise ValueError(
            f"row {row}, column {counts.indices[entry]} has the count {counts.data[entry]:g}, but "
            "counts must be finite and not negative"
        )
    return values
