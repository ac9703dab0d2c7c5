"""A topic for each token of some documents, and the counts that follow."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise
from operator import add
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.arrays import pieces
from lda_fast.corpus import Corpus
from lda_fast.corpus.tokens import Tokens


@dataclass(frozen=True, eq=False)
class Assignment:
    """A sampler's whole state. It has at least one token."""

    tokens: Tokens
    topics: NDArray[np.uint16]
    alpha: NDArray[np.float64]
    beta: float

    @cached_property
    def topic_word(self) -> Any:
        """As CSR, of floats."""
        tokens, shape = self.tokens, (len(self.alpha), self.tokens.n_words)
        weights = (
            np.ones(len(self.topics), np.float32) if tokens.weights is None else tokens.weights
        )
        cells = zip(pieces(weights), pieces(self.topics), pieces(tokens.words), strict=True)
        parts = (
            scipy.sparse.csr_array((n.astype(np.float64), (k, w)), shape=shape) for n, k, w in cells
        )
        return reduce(add, parts)

    @cached_property
    def doc_topic(self) -> Any:
        """As CSR."""
        topics, n_topics = self.topics.astype(np.int32), len(self.alpha)
        in_topics = replace(self.tokens, words=topics, n_words=n_topics, vocabulary=None)
        return Corpus(in_topics).to_matrix()

    def top_words(self, n_top: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Ids, or -1 where a topic has too few, and counts. Of equals, the highest id first."""
        table = self.topic_word
        top, counts = np.full((table.shape[0], n_top), -1), np.zeros((table.shape[0], n_top))
        for k, (start, end) in enumerate(pairwise(table.indptr)):
            words, values = table.indices[start:end], table.data[start:end]
            best = np.lexsort((words, values))[::-1][:n_top]
            top[k, : len(best)], counts[k, : len(best)] = words[best], values[best]
        return top, counts
