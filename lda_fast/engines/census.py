"""All that a sampler's plan needs to know of a corpus. Its size does not follow the documents'."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import starts_of, summed_by
from lda_fast._base.memory import require_memory
from lda_fast.corpus.tokens import Tokens
from lda_fast.priors import Histogram

BYTES_PER_WORD = 100  # beyond its counts


@dataclass(frozen=True, eq=False)
class Census:
    """`n_docs_of[i]` documents have `lengths[i]` tokens. A document's rank is by falling length."""

    lengths: NDArray[np.int64]  # falling
    n_docs_of: NDArray[np.int64]
    word_counts: NDArray[np.int64]

    @classmethod
    def of(cls, tokens: Tokens) -> Self:
        require_memory(tokens.n_words * BYTES_PER_WORD, f"A vocabulary of {tokens.n_words:,} words")
        negated, n_docs_of = np.unique(-np.diff(tokens.doc_starts), return_counts=True)
        return cls(-negated, n_docs_of.astype(np.int64), tokens.word_counts())

    def __add__(self, other: "Census") -> "Census":
        lengths = np.append(self.lengths, other.lengths)
        negated, n_docs_of = summed_by(-lengths, np.append(self.n_docs_of, other.n_docs_of))
        return Census(-negated, n_docs_of, self.word_counts + other.word_counts)

    @property
    def n_docs(self) -> int:
        return int(self.n_docs_of.sum())

    @property
    def n_tokens(self) -> int:
        return int(self.lengths @ self.n_docs_of)

    def doc_lengths(self) -> Histogram:
        filled = np.flatnonzero(self.lengths)[::-1]
        n_cells = self.n_docs_of[filled].astype(np.float64)
        return Histogram(np.zeros(len(filled), np.int64), self.lengths[filled], n_cells)

    def locate(self, ranks: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """For each rank, the index of its length, and how many of that length come before it."""
        firsts = starts_of(self.n_docs_of)[:-1]
        index = np.searchsorted(firsts, ranks, side="right") - 1
        return index, ranks - firsts[index]

    def tokens_before(self, ranks: NDArray[np.int64]) -> NDArray[np.int64]:
        index, n_earlier = self.locate(ranks)
        starts = starts_of(self.lengths * self.n_docs_of)
        return np.asarray(starts[index] + n_earlier * self.lengths[index])


def by_falling_length(doc_starts: NDArray[np.int64]) -> NDArray[np.int64]:
    """The document of each rank."""
    return np.argsort(-np.diff(doc_starts), kind="stable").astype(np.int64)
