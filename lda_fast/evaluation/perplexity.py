"""Perplexity on tokens that played no part in their document's proportions."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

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
        return _scored(inference, unseen, proportions)

    return _perplexity(score, inference, corpus, n_threads)


def held_out_word_perplexity(
    inference: Inference, proportions: NDArray[np.float64], corpus: Corpus | Stream, n_threads: int
) -> float:
    """Score tokens that were withheld from the training documents, which have `proportions`."""
    if len(corpus) != len(proportions):
        raise ValueError(
            f"held-out words need a row for each of the {len(proportions):,} training documents, "
            f"not {len(corpus):,}. See Corpus.hold_out_words"
        )
    return _perplexity(
        lambda batch: _scored(inference, batch, proportions[batch.docs]),
        inference,
        corpus,
        n_threads,
    )


def check_scorable(corpus: Corpus | Stream) -> None:
    if corpus.n_tokens == 0:
        raise ValueError("there is nothing to score: no document has a word that the model knows")


def _scored(
    inference: Inference, batch: Batch, proportions: NDArray[np.float64]
) -> tuple[float, float]:
    log_likelihood = math.fsum(inference.log_likelihoods(batch, proportions))
    return log_likelihood, batch.counts.sum(dtype=np.float64)


def _perplexity(
    score: Callable[[Batch], tuple[float, float]],
    inference: Inference,
    corpus: Corpus | Stream,
    n_threads: int,
) -> float:
    check_scorable(corpus)
    scores = inference.map_batches(score, corpus, n_threads)
    log_likelihood, n_scored = map(math.fsum, zip(*scores, strict=True))
    return math.exp(-log_likelihood / n_scored)
