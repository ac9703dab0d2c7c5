"""From gensim's lists of (word id, count) to count matrices."""

from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from operator import lt
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.arrays import PIECE, starts_of
from lda_fast.compat._shared import corpus_of
from lda_fast.corpus import Corpus, Stream
from lda_fast.corpus.matrix import LEAST_WEIGHT, Rows
from lda_fast.corpus.tokens import MOST_PER_ROW

type Bag = Iterable[tuple[int, float]]
BAGS_PER_BLOCK = 4096


def matrix_of(bags: Iterable[Bag], n_words: int, first: int = 0) -> Any:
    starts, words, counts = rows_of(bags, n_words, first)
    return scipy.sparse.csr_array((counts, words, starts), shape=(len(starts) - 1, n_words))


def rows_of(bags: Iterable[Bag], n_words: int, first: int = 0) -> Rows:
    """`first` is the number of the first document, for an error."""
    rows = [bag if isinstance(bag, list) else list(bag) for bag in bags]
    starts = starts_of(list(map(len, rows)))
    try:
        flat = np.fromiter(chain.from_iterable(chain.from_iterable(rows)), np.float64)
        words, counts = flat.reshape(starts[-1], 2).T
    except (TypeError, ValueError) as error:
        raise ValueError(
            "each document must be a list of (word id, count), as from doc2bow"
        ) from error
    known = (words >= 0) & (words < n_words) & (words == np.floor(words))
    if not known.all():
        d = first + np.searchsorted(starts, known.argmin(), side="right") - 1
        raise ValueError(
            f"document {d} has the word id {words[known.argmin()]:g}, but the model's ids run "
            f"from 0 to {n_words - 1}"
        )
    return Rows(starts, words.astype(np.int32), counts)


def lone_pairs(bags: object, n_words: int) -> tuple[NDArray[np.int32], NDArray[np.float32]] | None:
    """The words and counts of one bag as from doc2bow. Arrays would take longer to check."""
    match bags:
        case [list() as bag]:
            with suppress(TypeError, ValueError, OverflowError):
                ids, counts = zip(*bag, strict=True)
                in_order = all(map(lt, (-1, *ids), (*ids, n_words)))
                if in_order and min(counts) >= 2 * LEAST_WEIGHT and sum(counts) < MOST_PER_ROW:
                    return np.asarray(array("i", ids)), np.array(counts, np.float32)
    return None


def batches_of(bags: Iterable[Bag], most_bags: int) -> Iterator[tuple[int, list[Bag]]]:
    """Each with its first bag's number. Bags are copied, as a corpus may use one list for all."""
    batch: list[Bag] = []
    first = n_pairs = 0
    for bag in map(list, bags):
        batch.append(bag)
        if len(batch) >= most_bags or (n_pairs := n_pairs + len(bag)) >= PIECE:
            yield first, batch
            first, batch, n_pairs = first + len(batch), [], 0
    if batch:
        yield first, batch


def blocks_of(bags: Iterable[Bag], n_words: int) -> Iterator[Any]:
    return (matrix_of(batch, n_words, first) for first, batch in batches_of(bags, BAGS_PER_BLOCK))


def documents_of(bags: Iterable[Bag], n_words: int) -> Corpus | Stream:
    """Only a corpus that is in memory already is kept there."""
    if isinstance(bags, list | tuple):
        return corpus_of(matrix_of(bags, n_words))
    return Stream(blocks_of(bags, n_words))
