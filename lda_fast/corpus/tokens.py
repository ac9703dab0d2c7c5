"""Documents as word ids: the arrays inside a Corpus."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import count
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lda_fast._base.arrays import all_below, are_starts, pieces, row_ranges, row_sums, starts_of

MOST_PER_ROW = 2**31 - 1  # tokens in one document, or of one word


@dataclass(frozen=True, eq=False)
class Tokens:
    """Document d is words[doc_starts[d]:doc_starts[d + 1]]. Owns its arrays, and freezes them."""

    words: NDArray[np.int32]
    doc_starts: NDArray[np.int64]
    n_words: int
    vocabulary: tuple[str, ...] | None

    def __post_init__(self) -> None:
        if not (
            are_starts(self.doc_starts, len(self.words)) and all_below(self.words, self.n_words)
        ):
            raise ValueError("the word ids or the document starts are out of range")
        self.words.flags.writeable = self.doc_starts.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Tokens, (self.words, self.doc_starts, self.n_words, self.vocabulary)

    @classmethod
    def from_strings(cls, documents: Iterable[Iterable[str]]) -> Self:
        """Number the words in order of first appearance."""
        ids: defaultdict[str, int] = defaultdict(count().__next__)
        words, starts = array("i"), array("q", [0])
        for d, document in enumerate(documents):
            if isinstance(document, str | bytes | Mapping) or not isinstance(document, Iterable):
                hint = "; use Corpus.from_texts for raw text" * isinstance(document, str)
                raise ValueError(f"document {d} is {document!r:.40}, not a list of tokens{hint}")
            try:
                # A set's own order changes from one process to the next.
                ordered = sorted(document, key=str) if isinstance(document, Set) else document
                words.extend(map(ids.__getitem__, ordered))
            except TypeError as error:
                place = f"document {d}, token {len(words) - starts[-1]}"
                raise ValueError(f"{place} is not a string ({error})") from error
            starts.append(len(words))
        for word, w in ids.items():
            if not isinstance(word, str):
                position = words.index(w)
                d = int(np.searchsorted(starts, position, side="right")) - 1
                place = f"document {d}, token {position - starts[d]}"
                hint = ". Pass (word, count) pairs as a count matrix" * isinstance(word, tuple)
                raise ValueError(f"{place} is {word!r:.40}, not a string{hint}")
        vocabulary = tuple(map(str, ids))
        return cls(np.array(words, np.int32), np.array(starts, np.int64), len(ids), vocabulary)

    def word_counts(self) -> NDArray[np.int64]:
        counts = np.zeros(self.n_words, np.int64)
        for piece in pieces(self.words):
            np.add.at(counts, piece, 1)
        return counts

    def count_rows(self, first: int, last: int) -> "sparse.csr_array[np.int32]":
        """The counts of documents first to last, with sorted columns."""
        starts = self.doc_starts[first : last + 1]
        words = self.words[starts[0] : starts[-1]].copy()
        counts = sparse.csr_array(
            (np.ones(len(words), np.int32), words, (starts - starts[0]).astype(np.int32)),
            shape=(last - first, self.n_words),
        )
        counts.sum_duplicates()
        return counts

    def doc_frequencies(self) -> NDArray[np.int64]:
        """In how many documents each word occurs."""
        frequencies = np.zeros(self.n_words, np.int64)
        for first, last in row_ranges(self.doc_starts):
            np.add.at(frequencies, self.count_rows(first, last).indices, 1)
        return frequencies

    def renumbered(
        self, new_ids: NDArray[Any], n_words: int, vocabulary: Sequence[str] | None
    ) -> "Tokens":
        """Give word w the id new_ids[w], and drop its tokens where that is negative."""
        words = new_ids.astype(np.int32)[self.words]
        kept = words >= 0
        starts = starts_of(row_sums(kept, self.doc_starts))
        return Tokens(
            words[kept], starts, n_words, None if vocabulary is None else tuple(vocabulary)
        )

    def keeping(self, kept: NDArray[np.bool_]) -> "Tokens":
        """Only the words marked in `kept`, in alphabetical order."""
        vocabulary = self.vocabulary or ()
        order = sorted(np.flatnonzero(kept).tolist(), key=vocabulary.__getitem__)
        new_ids = np.full(self.n_words, -1)
        new_ids[order] = np.arange(len(order))
        return self.renumbered(new_ids, len(order), [vocabulary[w] for w in order])

    def select(self, docs: NDArray[np.intp]) -> "Tokens":
        lengths = np.diff(self.doc_starts)[docs]
        starts = starts_of(lengths)
        positions = np.repeat(self.doc_starts[docs] - starts[:-1], lengths)
        positions += np.arange(len(positions))
        return Tokens(self.words[positions], starts, self.n_words, self.vocabulary)
