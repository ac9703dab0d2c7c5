"""A start from a sample of the documents, for a corpus whose own would take too long."""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy

from lda_fast._base.arrays import pieces
from lda_fast._base.threads import Workers
from lda_fast.corpus import Corpus
from lda_fast.corpus.tokens import Tokens
from lda_fast.engines.protocol import Job, Start
from lda_fast.engines.warm_start import fresh_topics

GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # its multiples spread evenly, whatever the corpus's period


def sample_of(tokens: Tokens, share: float, first_doc: int = 0) -> Tokens:
    """Whether a document is taken depends on its number alone, counted from `first_doc`."""
    if share == 1:
        return tokens
    turns = np.arange(first_doc, first_doc + len(tokens), dtype=np.uint64) * GOLDEN
    return tokens.select(np.flatnonzero(turns < share * 2.0**64))


def counts_by_sample(
    job: Job, sample: Tokens, n_tokens: int, workers: Workers, nanoseconds: float
) -> "scipy.sparse.csr_array[np.float32] | None":
    """The word-topic counts of the sample's first topics, scaled up to `n_tokens`.

    None leaves the topics to chance.
    """
    if (share := len(sample.words) / n_tokens) == 0:
        return None
    if job.seeds is not None and job.priors.extra is not None:
        extra = (job.priors.extra - job.seeds).maximum(0) + share * job.seeds
        job = replace(job, priors=replace(job.priors, extra=extra), seeds=share * job.seeds)
    corpus = Corpus(sample)
    topics = fresh_topics(replace(job, corpus=corpus), corpus, workers, Start(), nanoseconds)
    if topics is None:
        return None
    shape = (sample.n_words, job.n_topics)
    counts: Any = scipy.sparse.csr_array(shape, dtype=np.float32)
    for words, drawn in zip(pieces(sample.words), pieces(topics), strict=True):
        counts += scipy.sparse.csr_array((np.ones(len(words), np.float32), (words, drawn)), shape)
    return scipy.sparse.csr_array(counts / np.float32(share))
