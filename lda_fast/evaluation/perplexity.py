"""Held-out perplexity by document completion."""

import math

import numpy as np

from lda_fast._base.isa import kernels
from lda_fast.corpus import Corpus
from lda_fast.model.inference import Batch, Inference


def completion_perplexity(inference: Inference, corpus: Corpus, n_threads: int) -> float:
    """Infer each document's proportions on half of its tokens, and score the other half."""
    n_scored = int((corpus.doc_lengths - corpus.doc_lengths // 2).sum())
    if n_scored == 0:
        raise ValueError("there is nothing to score: no document has a word that the model knows")

    def score(batch: Batch) -> float:
        seen = np.empty_like(batch.counts)
        kernels.take_half(batch.starts, batch.words, batch.counts, seen)
        proportions = inference.proportions(batch._replace(counts=seen))
        unseen = batch._replace(counts=batch.counts - seen)
        return math.fsum(inference.log_likelihoods(unseen, proportions))

    return math.exp(-math.fsum(inference.map_batches(score, corpus, n_threads)) / n_scored)
