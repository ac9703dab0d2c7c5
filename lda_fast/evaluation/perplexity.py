"""Held-out perplexity by document completion."""

import math

import numpy as np

from lda_fast._base.isa import kernels
from lda_fast.corpus import Corpus, Stream
from lda_fast.model.inference import Batch, Inference


def completion_perplexity(inference: Inference, corpus: Corpus | Stream, n_threads: int) -> float:
    """Infer each document's proportions on half of its tokens, and score the other half.

    A word with a weight is one token, and goes to one half with all of its weight.
    """

    def score(batch: Batch) -> tuple[float, float]:
        counts, weighted = batch.counts, batch.counts.dtype.kind == "f"
        taken = np.empty(len(counts), np.int32)
        kernels.take_half(
            batch.starts, batch.words, np.ones_like(taken) if weighted else counts, taken
        )
        seen = counts * taken if weighted else taken
        proportions = inference.proportions(batch.with_counts(seen))
        unseen = batch.with_counts(counts - seen)
        log_likelihood = math.fsum(inference.log_likelihoods(unseen, proportions))
        return log_likelihood, unseen.counts.sum(dtype=np.float64)

    if corpus.n_tokens == 0:
        raise ValueError("there is nothing to score: no document has a word that the model knows")
    scores = inference.map_batches(score, corpus, n_threads)
    log_likelihood, n_scored = map(math.fsum, zip(*scores, strict=True))
    return math.exp(-log_likelihood / n_scored)
