"""A pass over a Corpus or a Stream, as shuffled parts of counted documents."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_fast.corpus import Corpus, Stream
from lda_fast.corpus.tokens import Tokens

# The priors are learned after each part, which takes a look at every word.
LEAST_PART, LEAST_STREAM_PART, PAIRS_PER_WORD = 1 << 18, 1 << 20, 16


class Part(NamedTuple):
    pairs: Tokens
    doc_totals: NDArray[np.float64]  # of all the documents in `pairs`
    order: NDArray[np.int64]  # those to visit

    @classmethod
    def of(cls, corpus: Corpus) -> "Part":
        pairs = corpus.tokens.counted()
        return cls(pairs, pairs.doc_totals(), np.arange(len(pairs), dtype=np.int64))

    def sizes(self) -> NDArray[np.int64]:
        """The number of pairs in each document to visit."""
        starts = self.pairs.doc_starts
        return starts[self.order + 1] - starts[self.order]


class Feed:
    def __init__(self, corpus: Corpus | Stream, seed: int) -> None:
        self.n_docs, self.n_words = len(corpus), corpus.n_words
        self._seed = seed
        self._order: tuple[int, NDArray[np.int64]] | None = None
        self._source: Part | Stream
        if isinstance(corpus, Stream):
            self._source, self.word_totals = corpus, corpus.word_totals()
            self.n_pairs = corpus.n_pairs
            self.n_parts = corpus.n_samples(self._n_parts(LEAST_STREAM_PART))
        else:
            self._source = Part.of(corpus)
            pairs = self._source.pairs
            self.word_totals, self.n_pairs = pairs.word_totals(), len(pairs.words)
            self.n_parts = self._n_parts(LEAST_PART)
        self.total = float(self.word_totals.sum())

    def _n_parts(self, least: int) -> int:
        n_parts = (self.n_pairs + self.n_docs) // max(least, PAIRS_PER_WORD * self.n_words)
        return min(max(n_parts, 1), self.n_docs)

    @property
    def everything(self) -> Part | None:
        """All the documents in their own order, unless they are a Stream."""
        return None if isinstance(self._source, Stream) else self._source

    def part(self, epoch: int, index: int) -> Part:
        source = self._source
        if isinstance(source, Stream):
            pairs = source.sample(int(self._shuffle(epoch, self.n_parts)[index]), self.n_parts)
            order = np.random.default_rng([self._seed, epoch, index + 1]).permutation(len(pairs))
            return Part(pairs, pairs.doc_totals(), order.astype(np.int64))
        first, last = (i * self.n_docs // self.n_parts for i in (index, index + 1))
        return source._replace(order=self._shuffle(epoch, self.n_docs)[first:last])

    def _shuffle(self, epoch: int, n: int) -> NDArray[np.int64]:
        if self._order is None or self._order[0] != epoch:
            order = np.random.default_rng([self._seed, epoch]).permutation(n)
            self._order = (epoch, order.astype(np.int64))
        return self._order[1]
