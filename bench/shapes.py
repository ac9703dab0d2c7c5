"""Corpora of unusual shapes, drawn from a topic model with Zipf's law in every topic."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from lda_fast import LDA, Corpus

TRUE_TOPICS, TOPICS_IN_A_DOCUMENT, COMMON_SHARE = 40, 3, 0.3


class Shape(NamedTuple):
    n_docs: int
    length: int
    n_words: int
    binary: bool = False
    alpha_sum: float | None = None
    beta: float = 0.01


SHAPES = {
    "small": Shape(200, 150, 3_000),
    "lines": Shape(1_000_000, 8, 30_000),
    "books": Shape(50, 80_000, 20_000),
    "vocabulary": Shape(20_000, 150, 1_000_000),
    "cells": Shape(2_000, 6_000, 50_000, binary=True, alpha_sum=50, beta=0.1),
}


@cache
def draw(name: str) -> tuple[np.ndarray, np.ndarray]:
    """The word ids of all the documents, and where each starts. Every word occurs."""
    n_docs, length, n_words, binary, *_ = SHAPES[name]
    rng = np.random.default_rng(0)
    docs = np.repeat(np.arange(n_docs), 1 + rng.poisson(rng.gamma(4, (length - 1) / 4, n_docs)))
    own = rng.integers(1, TRUE_TOPICS + 1, (n_docs, TOPICS_IN_A_DOCUMENT))
    topics = own[docs, (TOPICS_IN_A_DOCUMENT * rng.random(len(docs)) ** 2).astype(int)]
    topics[rng.random(len(docs)) < COMMON_SHARE] = 0
    ranks = (10 * ((n_words / 10 + 1) ** rng.random(len(docs)) - 1)).astype(int)
    words = rng.permutation(n_words)[(ranks + topics * (n_words // (TRUE_TOPICS + 1))) % n_words]
    words[rng.choice(len(docs), n_words, replace=False)] = np.arange(n_words)
    if binary:
        docs, words = np.divmod(np.unique(docs * n_words + words), n_words)
    return words.astype(np.int32), np.searchsorted(docs, np.arange(n_docs + 1))


@cache
def spellings(n_words: int) -> np.ndarray:
    syllables = list(map("".join, product("bdfgklmnprstvz", "aeiou")))
    return np.array(list(map("".join, islice(product(syllables, repeat=4), n_words))), object)


@dataclass(frozen=True)
class Case:
    """The first documents of a shape, in each form that a tool may want."""

    name: str
    n_topics: int
    n_docs: int
    folder: Path

    @property
    def shape(self) -> Shape:
        return SHAPES[self.name]

    @property
    def priors(self) -> dict[str, float]:
        alpha_sum = self.shape.alpha_sum or min(0.1 * self.n_topics, 10)
        return {"alpha": alpha_sum / self.n_topics, "beta": self.shape.beta}

    @property
    def words(self) -> np.ndarray:
        return spellings(self.shape.n_words)

    @cached_property
    def counts(self) -> sparse.csr_matrix:
        words, starts = draw(self.name)
        words, starts = words[: starts[self.n_docs]].copy(), starts[: self.n_docs + 1].copy()
        shape = (self.n_docs, self.shape.n_words)
        counts = sparse.csr_matrix((np.ones_like(words), words, starts), shape)
        counts.sum_duplicates()
        return counts

    @cached_property
    def tokens(self) -> list[list[str]]:
        words, starts = draw(self.name)
        spelled, starts = self.words[words[: starts[self.n_docs]]].tolist(), starts.tolist()
        return [spelled[starts[d] : starts[d + 1]] for d in range(self.n_docs)]

    @cached_property
    def texts(self) -> list[str]:
        return [" ".join(words).capitalize() + "." for words in self.tokens]

    @cached_property
    def bags(self) -> list[list[tuple[int, int]]]:
        pairs = list(zip(self.counts.indices.tolist(), self.counts.data.tolist(), strict=True))
        starts = self.counts.indptr.tolist()
        return [pairs[starts[d] : starts[d + 1]] for d in range(self.n_docs)]

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus.from_tokens(self.tokens)

    def unfitted(self, **settings) -> LDA:
        return LDA(self.n_topics, random_state=0, **self.priors | settings)

    @cached_property
    def model(self) -> LDA:
        """Of the text."""
        return self.unfitted(n_iter=20, priors="fixed").fit(self.corpus)
