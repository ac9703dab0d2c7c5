"""The summary of an engine's counts that the priors are learned from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from lda_fast._base.arrays import summed_by
from lda_fast.priors.records import Priors


@dataclass(frozen=True, eq=False)
class Histogram:
    """In column `columns[i]` of a table, `n_cells[i]` cells hold `counts[i]`, never zero.

    From a variational method, `n_cells` are expected numbers and need not be whole. The prior of
    those cells is their column's, plus `extras[i]` if there are any.
    """

    columns: NDArray[np.int64]
    counts: NDArray[np.int64]
    n_cells: NDArray[np.float64]
    extras: NDArray[np.float64] | None = None

    @classmethod
    def of(cls, values: NDArray[Any]) -> "Histogram":
        """Of a table with one column."""
        return cls.cell_by_cell(values, np.zeros(len(values), np.int64)).pooled()

    @classmethod
    def cell_by_cell(
        cls, values: NDArray[Any], columns: NDArray[Any], extras: NDArray[np.float64] | None = None
    ) -> "Histogram":
        """A real value is split between its two whole neighbours."""
        below = np.floor(values).astype(np.int64)
        counts = np.concatenate([below, below + 1])
        n_cells = np.concatenate([1.0 - (values - below), 1.0 * (values - below)])
        used = np.flatnonzero((counts > 0) & (n_cells > 0))
        cells = used % max(len(values), 1)
        extras = None if extras is None else extras[cells]
        return cls(columns[cells].astype(np.int64), counts[used], n_cells[used], extras)

    def pooled(self) -> "Histogram":
        """As if all the cells were in one column."""
        if self.extras is not None:
            return replace(self, columns=np.zeros_like(self.columns))
        counts, n_cells = summed_by(self.counts, self.n_cells.astype(np.float64))
        return Histogram(np.zeros(len(counts), np.int64), counts, n_cells)

    def times(self, factor: float) -> "Histogram":
        return replace(self, n_cells=self.n_cells * factor)

    def priors(self, values: ArrayLike) -> NDArray[np.float64]:
        """Of each entry, given those of the columns."""
        own = np.atleast_1d(values)[self.columns]
        return np.asarray(own if self.extras is None else own + self.extras)

    def rises(self, function: Any, values: ArrayLike) -> NDArray[np.float64]:
        """For each entry, n_cells * (function(prior + count) - function(prior))."""
        priors = self.priors(values)
        starts = (
            function(np.atleast_1d(values))[self.columns]
            if self.extras is None
            else function(priors)
        )
        return np.asarray(self.n_cells * (function(priors + self.counts) - starts))

    def log_rising(self, values: ArrayLike) -> float:
        """The sum over cells of log Gamma(prior + count) - log Gamma(prior)."""
        return float(self.rises(scipy.special.gammaln, values).sum())


@dataclass(frozen=True, eq=False)
class Polya:
    """A count table whose rows are each Dirichlet-multinomial, with a parameter for each column."""

    cells: Histogram
    totals: Histogram  # of the rows
    n_columns: int

    def log_likelihood(self, values: NDArray[np.float64] | float) -> float:
        """One value stands for all the columns, whose cells must then be pooled."""
        concentration = np.sum(values) * (self.n_columns // np.size(values))
        return self.cells.log_rising(values) - self.totals.log_rising(concentration)

    def pooled(self) -> "Polya":
        return replace(self, cells=self.cells.pooled())


@dataclass(frozen=True, eq=False)
class CountSummary:
    """All that the joint likelihood needs to know about the two count tables."""

    doc_topic: Histogram  # by topic
    doc_lengths: Histogram
    word_topic: Histogram  # pooled, unless beta is by word
    topic_totals: Histogram
    n_words: int

    def sides(self, n_topics: int) -> tuple[Polya, Polya]:
        docs = Polya(self.doc_topic, self.doc_lengths, n_topics)
        return docs, Polya(self.word_topic, self.topic_totals, self.n_words)

    def for_shaped(self, priors: Priors, word_topic: Any) -> "CountSummary":
        """Tell apart the cells of the word table whose priors differ."""
        cells = self.word_topic
        if priors.by_word:
            table = scipy.sparse.csr_array(word_topic).sorted_indices().tocoo()  # one order of sums
            cells = Histogram.cell_by_cell(table.data, table.row)
        if priors.extra is not None and priors.extra.nnz:
            extra = priors.extra.tocoo()
            counts = np.ravel(word_topic[extra.row, extra.col])
            steered = Histogram.cell_by_cell(counts, extra.row * priors.by_word, extra.data)
            # Each of these is taken out as an ordinary cell, and put in again with its extra.
            n_ordinary = len(cells.counts) + len(steered.counts)
            cells = Histogram(
                np.concatenate([cells.columns, steered.columns, steered.columns]),
                np.concatenate([cells.counts, steered.counts, steered.counts]),
                np.concatenate([cells.n_cells, -steered.n_cells, steered.n_cells]),
                np.append(np.zeros(n_ordinary), np.asarray(steered.extras)),
            )
        sums = np.ravel(word_topic.sum(axis=0, dtype=np.float64))
        totals = Histogram.cell_by_cell(sums, np.zeros(len(sums)), priors.extra_sums())
        return replace(self, word_topic=cells, topic_totals=totals)
