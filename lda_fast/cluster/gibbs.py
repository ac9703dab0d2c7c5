"""Collapsed Gibbs on a ring of workers (see _kernels/grid.pxd).

A worker has some consecutive groups of documents. After each round, the rows of the words that
its first group has just sampled go to the worker before it, whose last group needs them next, and
its topic totals go to all. Only its last block of a round waits for the others' round before.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.isa import kernels
from lda_fast.cluster.holdings import Holding
from lda_fast.cluster.layout import Groups, Layout, Place
from lda_fast.corpus.tokens import Tokens
from lda_fast.engines import Table
from lda_fast.engines.gibbs import GibbsEngine
from lda_fast.engines.gibbs_plan import Plan
from lda_fast.engines.grid import group_documents, group_words, rows_of_words
from lda_fast.engines.tables import DenseTable, ListTable
from lda_fast.priors import Histogram, Priors


def lay_out(plan: Plan, holding: Holding) -> Layout:
    cut = partial(_cuts_in, plan.n_groups, plan.census.n_tokens)
    doc_starts, token_starts = np.sum(holding.map(cut), axis=0)
    word_counts = plan.census.word_counts
    word_rows = rows_of_words(word_counts, group_words(word_counts, plan.n_groups))
    return Layout(Groups(False, doc_starts, token_starts), GibbsShard, word_rows)


def _cuts_in(
    n_groups: int, n_tokens: int, first_doc: int, first_token: int, piece: Tokens
) -> NDArray[np.int64]:
    docs = group_documents(piece.doc_starts, n_groups, n_tokens, first_token)
    return np.stack([docs, piece.doc_starts[docs]])


class Letter(NamedTuple):
    totals: NDArray[np.int64]  # of the sender's groups
    rows: list[NDArray[Any]]  # none, but for the worker before it


class GibbsShard(GibbsEngine):
    """It has room for all the words. Between sweeps, those of its groups' numbers are current."""

    def __init__(self, plan: Plan, place: Place) -> None:
        self._post, self._cuts, self._first_priors = place.post, place.cuts, place.job.priors
        self._first, self._last = place.cuts[place.post.index : place.post.index + 2].tolist()
        starts = place.groups.doc_starts
        group_docs = np.clip(starts - starts[self._first], 0, len(place.tokens))
        super().__init__(place.job, place.tokens, plan, place.topics, place.workers, group_docs)
        n_shards = len(place.post.peers)
        self._others = [(place.post.index + i) % n_shards for i in range(1, n_shards)]
        self._own_words = self._words.part(*self._grid.group_rows[[self._first, self._last]])

    def count(self) -> None:
        self.step(0, self._first_priors)

    def step(self, number: int, priors: Priors) -> bool:
        if not self._others:
            return super().step(number, priors)
        self._passes.start(self._sampler, number, priors)
        for round_ in range(self._grid.n_groups):
            block = partial(self._block, number, round_)
            self._workers.share(block, self._last - self._first, self._passes.scratch)
            self._send(number, round_)
        self._receive(number, round_)
        return False

    def _block(self, number: int, round_: int, i: int, scratch: Any) -> None:
        if round_ and self._first + i == self._last - 1:
            self._receive(number, round_ - 1)
        self._sampler.work_on(self._first + i, *scratch)

    def _rows_met(self, group: int, round_: int) -> list[NDArray[Any]]:
        words = (group + round_) % self._grid.n_groups
        return self._words.part(*self._grid.group_rows[words : words + 2]).arrays()

    def _send(self, number: int, round_: int) -> None:
        totals = self._passes.totals[round_ % kernels.KEPT_ROUNDS, self._first : self._last].copy()
        rows = list(map(_narrowed, self._rows_met(self._first, round_)))
        for other in self._others:
            letter = Letter(totals, rows if other == self._others[-1] else [])
            self._post.send(other, (number, round_), letter)

    def _receive(self, number: int, round_: int) -> None:
        for other in self._others:
            totals, rows = self._post.receive(other, (number, round_))
            groups = slice(*self._cuts[other : other + 2])
            self._passes.totals[round_ % kernels.KEPT_ROUNDS, groups] = totals
            for own, sent in zip(self._rows_met(self._last, round_), rows, strict=False):
                own[:] = sent

    def histograms(self) -> tuple[Histogram, Histogram]:
        docs, words = (table.histogram(self._workers) for table in (self._docs, self._own_words))
        return docs, words.pooled()

    def doc_counts(self) -> Table:
        return _narrowed(self._docs.counts())

    def own_word_counts(self) -> Table:
        return _narrowed(self._own_words.counts())

    def order_lengths(self) -> dict[str, int]:
        return {name: table.n_listed for name, table in self._list_tables().items()}

    def _tables(self) -> tuple[DenseTable | ListTable, DenseTable | ListTable]:
        return self._docs, self._own_words


def _narrowed[Counts: Table](counts: Counts) -> Counts:
    """A copy, in the smallest type that holds them."""
    if not isinstance(counts, np.ndarray):
        return counts
    return counts.astype(np.min_scalar_type(counts.max(initial=0)))  # type: ignore[return-value]
