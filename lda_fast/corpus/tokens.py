"""Documents as word ids: the arrays inside a Corpus."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import count
from os import PathLike
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.arrays import (
    all_below,
    are_starts,
    merged_rows,
    pieces,
    places_among,
    row_ranges,
    row_sums,
    starts_of,
    take_rows,
)
from lda_fast._base.isa import kernels
from lda_fast._base.memory import aligned

MOST_PER_ROW = 2**31 - 1  # tokens in one document, or of one word


@dataclass(frozen=True, eq=False)
class Tokens:
    """Document d is words[doc_starts[d]:doc_starts[d + 1]]. Owns its arrays, and freezes them.

    With `weights`, a document lists each of its words once, and the weight stands for its count.
    """

    words: NDArray[np.int32]
    doc_starts: NDArray[np.int64]
    n_words: int
    vocabulary: tuple[str, ...] | None
    weights: NDArray[np.float32] | None = None

    def __post_init__(self) -> None:
        if not (
            are_starts(self.doc_starts, len(self.words)) and all_below(self.words, self.n_words)
        ):
            raise ValueError("the word ids or the document starts are out of range")
        for array_ in self.arrays():
            array_.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.arrays(), self.n_words, self.vocabulary)

    def __len__(self) -> int:
        return len(self.doc_starts) - 1

    def arrays(self) -> list[NDArray[Any]]:
        return [self.doc_starts, self.words, *([] if self.weights is None else [self.weights])]

    @classmethod
    def from_strings(cls, documents: Iterable[Iterable[str]]) -> Self:
        """Number the words in order of first appearance."""
        ids: defaultdict[str, int] = defaultdict(count().__next__)
        words, starts, number_of = array("i"), array("q", [0]), ids.__getitem__
        for d, document in enumerate(documents):
            if not isinstance(document, list):
                document = _in_order(document, d)
            try:
                words.extend(map(number_of, document))
            except TypeError as error:
                place = f"document {d}, token {len(words) - starts[-1]}"
                raise ValueError(f"{place} is not a string ({error})") from error
            starts.append(len(words))
        vocabulary = tuple(ids)
        if set(map(type, vocabulary)) - {str}:
            for word in (word for word in vocabulary if not isinstance(word, str)):
                position = words.index(ids[word])
                d = int(np.searchsorted(starts, position, side="right")) - 1
                place = f"document {d}, token {position - starts[d]}"
                hint = ". Pass (word, count) pairs as a count matrix" * isinstance(word, tuple)
                raise ValueError(f"{place} is {word!r:.40}, not a string{hint}")
            vocabulary = tuple(map(str, vocabulary))
        return cls(np.array(words, np.int32), np.array(starts, np.int64), len(ids), vocabulary)

    @classmethod
    def joined(cls, parts: Sequence["Tokens"], n_words: int) -> Self:
        """One part after another. All are counted, or none."""
        return cls(
            np.concatenate([part.words for part in parts]),
            starts_of(np.concatenate([np.diff(part.doc_starts) for part in parts])),
            n_words,
            None,
            None if parts[0].weights is None else np.concatenate([part.counts for part in parts]),
        )

    @property
    def counts(self) -> NDArray[np.float32]:
        """The weights of documents that have been `counted`."""
        assert self.weights is not None
        return self.weights

    def ids_of(self, d: int) -> NDArray[np.int32]:
        return self.words[self.doc_starts[d] : self.doc_starts[d + 1]]

    def strings(self, d: int) -> list[str]:
        return words_of(self.ids_of(d), self.vocabulary)

    def word_counts(self) -> NDArray[np.int64]:
        """How often each word is listed, whatever its weights."""
        counts = np.zeros(self.n_words, np.int64)
        for piece in pieces(self.words):
            np.add.at(counts, piece, 1)
        return counts

    def word_totals(self) -> NDArray[np.float64]:
        """The sum of each word's counts."""
        totals = np.zeros(self.n_words)
        for words, counts in zip(pieces(self.words), pieces(self.counts), strict=True):
            np.add.at(totals, words, counts.astype(np.float64))
        return totals

    def doc_totals(self) -> NDArray[np.float64]:
        """The sum of each document's counts."""
        return row_sums(self.counts, self.doc_starts, np.float64)

    def pairs_of(
        self, first: int, last: int
    ) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[Any]]:
        """Documents first to last: their starts, sorted words, and int32 counts or weights."""
        return merged_rows(self.doc_starts[first : last + 1], self.words, self.weights)

    def count_rows(self, first: int, last: int) -> "scipy.sparse.csr_array[Any]":
        starts, words, counts = self.pairs_of(first, last)
        shape = (last - first, self.n_words)
        return scipy.sparse.csr_array((counts.copy(), words, starts.astype(np.int32)), shape)

    def counted(self) -> "Tokens":
        """The same documents as pairs of a word and its count."""
        if self.weights is not None:
            return self
        words, counts = np.empty_like(self.words), np.empty(len(self.words), np.float32)
        starts = np.zeros_like(self.doc_starts)
        for first, last in row_ranges(self.doc_starts):
            own_starts, *pairs = self.pairs_of(first, last)
            starts[first : last + 1] = starts[first] + own_starts
            entries = slice(starts[first], starts[last])
            words[entries], counts[entries] = pairs
        for array_ in (words, counts):
            array_.resize(starts[-1], refcheck=False)  # a slice would keep the whole
        return Tokens(words, starts, self.n_words, self.vocabulary, counts)

    def scaled(self, factor: float) -> "Tokens":
        pairs = self.counted()
        return replace(pairs, weights=pairs.counts * np.float32(factor))

    def doc_frequencies(self) -> NDArray[np.int64]:
        """In how many documents each word occurs."""
        frequencies = np.zeros(self.n_words, np.int64)
        last_seen = np.full(self.n_words, -1, np.int64)
        for first, last in row_ranges(self.doc_starts):
            starts = self.doc_starts[first : last + 1]
            kernels.count_documents(starts, self.words, last_seen, frequencies)
        return frequencies

    def renumbered(
        self, new_ids: NDArray[Any], n_words: int, vocabulary: Sequence[str] | None
    ) -> "Tokens":
        """Give word w the id new_ids[w], and drop its tokens where that is negative."""
        names = None if vocabulary is None else tuple(vocabulary)
        kept = new_ids >= 0
        if np.count_nonzero(kept) == len(kept):
            words = new_ids.astype(np.int32)[self.words]
            return Tokens(words, self.doc_starts, n_words, names, self.weights)
        spellings = Tokens(new_ids[kept].astype(np.int32), starts_of(kept), n_words, names)
        if self.weights is None:
            return self.respelled(spellings)
        return replace(self.respelled(spellings), weights=self.weights[kept[self.words]])

    def respelled(self, spellings: "Tokens") -> "Tokens":
        """Replace word w by the words of document w of `spellings`. Any weights are dropped."""
        assert len(spellings) >= self.n_words
        table = (spellings.doc_starts, np.append(spellings.words, np.int32(0)))
        starts = np.empty_like(self.doc_starts)
        kernels.respell(self.doc_starts, self.words, *table, starts, None)
        words = np.empty(starts[-1] + 1, np.int32)
        kernels.respell(self.doc_starts, self.words, *table, starts, words)
        return Tokens(words[:-1], starts, spellings.n_words, spellings.vocabulary)

    def where(self, kept: NDArray[np.bool_]) -> "Tokens":
        """Only the tokens marked in `kept`."""
        starts = starts_of(row_sums(kept, self.doc_starts))
        weights = None if self.weights is None else self.weights[kept]
        return Tokens(self.words[kept], starts, self.n_words, self.vocabulary, weights)

    def keeping(self, kept: NDArray[np.bool_]) -> "Tokens":
        """Only the words marked in `kept`, in alphabetical order."""
        new_ids, vocabulary = alphabetical(self.vocabulary or (), kept)
        return self.renumbered(new_ids, len(vocabulary), vocabulary)

    def select(self, docs: NDArray[np.intp]) -> "Tokens":
        words = take_rows(self.words, self.doc_starts, docs)
        weights = None if self.weights is None else take_rows(self.weights, self.doc_starts, docs)
        starts = starts_of(np.diff(self.doc_starts)[docs])
        return Tokens(words, starts, self.n_words, self.vocabulary, weights)


def _in_order(document: Any, d: int) -> Iterable[str]:
    if isinstance(document, str | bytes | Mapping) or not isinstance(document, Iterable):
        hint = "; use Corpus.from_texts for raw text" * isinstance(document, str)
        hint += "; open a file with lda_fast.read" * isinstance(document, PathLike)
        raise ValueError(f"document {d} is {document!r:.40}, not a list of tokens{hint}")
    # A set's own order changes from one process to the next.
    return sorted(document, key=str) if isinstance(document, Set) else document


def _unpickled(
    arrays: list[NDArray[Any]], n_words: int, vocabulary: tuple[str, ...] | None
) -> Tokens:
    doc_starts, words, *weights = map(aligned, arrays)
    return Tokens(words, doc_starts, n_words, vocabulary, *weights)


def words_of(ids: NDArray[Any], vocabulary: Sequence[str] | None) -> list[str]:
    """Without a vocabulary, a word is its column number written out."""
    return [str(w) if vocabulary is None else vocabulary[w] for w in ids.tolist()]


def alphabetical(
    vocabulary: Sequence[str], kept: NDArray[np.bool_]
) -> tuple[NDArray[np.int64], tuple[str, ...]]:
    """Each word's id among the kept words, or -1; and those words."""
    order = sorted(np.flatnonzero(kept).tolist(), key=vocabulary.__getitem__)
    words = tuple(map(vocabulary.__getitem__, order))
    return places_among(np.array(order, np.intp), len(vocabulary)), words
