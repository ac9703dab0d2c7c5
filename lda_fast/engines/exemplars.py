"""Start each seeded topic on the documents that are richest in its seed words.

The seeds' prior alone draws those words to the topic, but does not keep another theme from
settling there first and outgrowing them.
"""

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.arrays import row_ranges
from lda_fast.corpus.tokens import Tokens

EXEMPLAR_WEIGHT = 2  # how many times they count in a table of expected counts
MOST_TOKENS = 0.35  # of a topic of the mean size


def exemplar_topics(
    tokens: Tokens, seeds: "scipy.sparse.csr_array[np.float64]"
) -> NDArray[np.int64]:
    """For each document, the topic that it is an example of, or -1."""
    topics = np.full(len(tokens), -1)
    marks = seeds.sign()
    hits = scipy.sparse.vstack(
        [tokens.count_rows(*rows) @ marks for rows in row_ranges(tokens.doc_starts)]
    )
    hits = scipy.sparse.coo_array(hits)
    lengths = np.diff(tokens.doc_starts) if tokens.weights is None else tokens.doc_totals()
    # One hit says less in a short document than its share would.
    richness = hits.data / (lengths[hits.row] + lengths.mean())
    room = np.full(seeds.shape[1], MOST_TOKENS * lengths.sum() / seeds.shape[1])
    order = np.argsort(-richness, kind="stable")
    for doc, k in zip(hits.row[order].tolist(), hits.col[order].tolist(), strict=True):
        if room[k] > 0 and topics[doc] < 0:
            topics[doc] = k
            room[k] -= lengths[doc]
    return topics


def exemplar_counts(
    tokens: Tokens, seeds: "scipy.sparse.csr_array[np.float64]"
) -> "scipy.sparse.csr_array[np.float64]":
    """Their weighted counts, as words by topics."""
    topics = exemplar_topics(tokens, seeds)
    chosen = np.flatnonzero(topics >= 0)
    docs = tokens.select(chosen)
    weights = np.ones(len(docs.words)) if docs.weights is None else docs.weights.astype(np.float64)
    cells = docs.words, np.repeat(topics[chosen], np.diff(docs.doc_starts))
    return scipy.sparse.csr_array((EXEMPLAR_WEIGHT * weights, cells), shape=seeds.shape)


def seeded_topics(
    tokens: Tokens, seeds: "scipy.sparse.csr_array[np.float64]", seed: int
) -> NDArray[np.uint16]:
    """A topic for each token: that of its document if this is an example, and else a random one."""
    rng = np.random.default_rng([seed, 0])
    topics = rng.integers(seeds.shape[1], size=len(tokens.words), dtype=np.uint16)
    own = np.repeat(exemplar_topics(tokens, seeds).astype(np.int32), np.diff(tokens.doc_starts))
    topics[own >= 0] = own[own >= 0]
    return topics
