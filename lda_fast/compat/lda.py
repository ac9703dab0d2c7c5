"""The LDA class of the lda package, and GuidedLDA. docs/drop-ins.md lists the differences."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lda_fast import estimator
from lda_fast._base.arrays import is_sparse
from lda_fast._base.errors import check_integer, check_number
from lda_fast.compat._shared import draw_seed, model_of_topics, without_notes_on_empty_rows
from lda_fast.corpus import Corpus
from lda_fast.engines import Gibbs
from lda_fast.evaluation.assignment import Assignment

logger = logging.getLogger("lda")


class LDA:
    """Collapsed Gibbs sampling with fixed priors. The estimates are those of the last sweep.

    Attributes
    ----------
    topic_word_, components_ : array of shape (n_topics, n_words)
    doc_topic_ : array of shape (n_docs, n_topics)
    nzw_, ndz_, nz_ : arrays of int32
        The counts of topics by words, of documents by topics, and of topics.
    loglikelihoods_ : list of float
        Before the first sweep, and then before every `refresh`th.
    """

    def __init__(
        self,
        n_topics: int,
        n_iter: int = 2000,
        alpha: float = 0.1,
        eta: float = 0.01,
        random_state: Any = None,
        refresh: int = 10,
    ) -> None:
        if alpha <= 0 or eta <= 0:
            raise ValueError(f"alpha and eta must be positive, not {alpha} and {eta}")
        self.n_topics, self.n_iter, self.alpha, self.eta = n_topics, n_iter, alpha, eta
        self.random_state, self.refresh = random_state, refresh

    def fit(self, X: Any, y: object = None) -> Self:
        return self._fit(_corpus(X), self._seed(), "auto")

    def fit_transform(self, X: Any, y: object = None) -> NDArray[np.float64]:
        return self.fit(X).doc_topic_

    def transform(self, X: Any, max_iter: int = 20, tol: float = 1e-16) -> NDArray[np.float64]:
        """Each row is iterated until it settles, whatever `max_iter` and `tol` say."""
        corpus, n_words = _corpus(X), self.components_.shape[1]
        if corpus.n_words < n_words:  # as when a file of counts lacks the last words
            corpus = Corpus(replace(corpus.tokens, n_words=n_words))
        return model_of_topics(self, self.components_, self.alpha).transform(corpus)

    def loglikelihood(self) -> float:
        """The joint log probability of the words and their last topics."""
        return self._loglikelihood

    def _seed(self) -> int:
        state = self.random_state
        if state is None:
            state = np.random  # whose global state the original follows too
        return (
            draw_seed(state)
            if hasattr(state, "randint")
            else check_integer("random_state", state, 0)
        )

    def _fit(self, corpus: Corpus, seed: int, init: Any) -> Self:
        refresh = round(check_number("refresh", self.refresh, 1, 1e18))
        method = Gibbs(record_interval=refresh)
        priors: dict[str, Any] = {"alpha": self.alpha, "beta": self.eta, "priors": "fixed"}
        model = estimator.LDA(
            self.n_topics,
            method=method,
            n_iter=0,
            init=init,
            average=False,
            random_state=seed,
            progress=False,
            **priors,
        )

        def log(step: estimator.Step) -> None:
            if step.iteration % refresh == 0:
                logger.info("<%d> log likelihood: %.0f", step.iteration, step.log_likelihood)

        with without_notes_on_empty_rows():
            model.fit(corpus).resume(corpus, n_iter=self.n_iter, callback=log)
        *before, last = (record["log_likelihood"] for record in model.history_)
        self.loglikelihoods_, self._loglikelihood = before, last
        topics = np.concatenate(model.token_topics_)
        counts = Assignment(corpus.tokens, topics, model.alpha_, self.eta)
        self.nzw_ = counts.topic_word.astype(np.int32).toarray()
        self.ndz_, self.nz_ = counts.doc_topic.toarray(), self.nzw_.sum(axis=1, dtype=np.int32)
        self.topic_word_ = self.components_ = model.topic_word_
        self.doc_topic_ = model.doc_topic_
        return self


class GuidedLDA(LDA):
    """As `LDA`, but some words can be given their first topics."""

    def __init__(
        self,
        n_topics: int,
        n_iter: int = 2000,
        alpha: float = 0.01,
        eta: float = 0.01,
        random_state: Any = None,
        refresh: int = 10,
    ) -> None:
        super().__init__(n_topics, n_iter, alpha, eta, random_state, refresh)

    def fit(
        self,
        X: Any,
        y: object = None,
        seed_topics: Mapping[int, int] | None = None,
        seed_confidence: float = 0,
    ) -> Self:
        """Each token of a word in `seed_topics` starts in its topic with that probability."""
        corpus, seed = _corpus(X), self._seed()
        confidence = check_number("seed_confidence", seed_confidence, 0, 1)
        init: Any = "auto"
        if seed_topics and confidence:
            given = np.full(corpus.n_words, -1)
            for word, topic in seed_topics.items():
                word = check_integer("a word of seed_topics", word, 0, corpus.n_words - 1)
                given[word] = check_integer("a topic of seed_topics", topic, 0, self.n_topics - 1)
            rng, seeded = np.random.default_rng(seed), given[corpus.tokens.words]
            follows = (seeded >= 0) & (rng.random(len(seeded)) < confidence)
            init = np.where(follows, seeded, rng.integers(self.n_topics, size=len(seeded)))
        self._fit(corpus, seed, init)
        weights = self.nzw_.T + self.eta
        self.word_topic_ = weights / weights.sum(axis=1, keepdims=True)
        return self

    def fit_transform(
        self,
        X: Any,
        y: object = None,
        seed_topics: Mapping[int, int] | None = None,
        seed_confidence: float = 0,
    ) -> NDArray[np.float64]:
        return self.fit(X, y, seed_topics, seed_confidence).doc_topic_

    def purge_extra_matrices(self) -> None:
        """Keep only `components_`, which is all that `transform` needs."""
        del self.topic_word_, self.word_topic_, self.doc_topic_, self.nzw_, self.ndz_, self.nz_


def _corpus(X: Any) -> Corpus:
    """A data frame's labels are not words here, and one row is a document."""
    if is_sparse(X) and X.dtype.kind == "f":
        raise ValueError("a sparse matrix must hold integers; convert it with astype(int)")
    corpus = Corpus.from_matrix(X if is_sparse(X) else np.atleast_2d(X))
    if corpus.tokens.weights is not None:
        raise ValueError("X must hold whole counts; lda_fast.compat.sklearn takes weights")
    return corpus
