"""scikit-learn's LatentDirichletAllocation. docs/drop-ins.md lists the differences."""

import math
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.extras import needing
from lda_fast.compat._shared import (
    corpus_of,
    draw_seed,
    fit_variational,
    infer,
    model_of_topics,
    positive,
)
from lda_fast.corpus import Corpus
from lda_fast.corpus.matrix import tokens_from_matrix
from lda_fast.estimator import LDA, Step

with needing("sklearn", "lda_fast.compat.sklearn"):
    from joblib import effective_n_jobs
    from sklearn import decomposition
    from sklearn.utils import check_random_state
    from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data


class LatentDirichletAllocation(decomposition.LatentDirichletAllocation):
    """scikit-learn's estimator, with its arguments and attributes, fitted by lda_fast.

    `score` and `perplexity` are by document completion, so a search over `n_components` can use
    them. The arguments that tune scikit-learn's own optimiser have no effect.
    """

    _tokens_seen: float | None  # if partial_fit started the model

    @property
    def n_topics(self) -> int:
        """The name by which textacy asks."""
        return int(self.n_components)

    @cached_property
    def exp_dirichlet_component_(self) -> NDArray[Any]:
        weights, digamma = self.components_.astype(np.float64), scipy.special.digamma
        expected = np.exp(digamma(weights) - digamma(weights.sum(axis=1, keepdims=True)))
        return np.asarray(expected, self.components_.dtype)

    def fit(self, X: Any, y: object = None) -> Self:
        X = self._start(X)
        corpus = corpus_of(X)

        def report(number: int, step: Step) -> None:
            line = f"iteration: {number + 1} of max_iter: {self.max_iter}"
            if self.evaluate_every > 0 and (number + 1) % self.evaluate_every == 0:
                line += f", perplexity: {step.model().perplexity(corpus):.4f}"
            print(line)

        self._learn(corpus, X.dtype, self.max_iter, report if self.verbose else None)
        self.n_iter_ = self.max_iter
        self.n_batch_iter_ += self.max_iter
        self.bound_ = self._perplexity(corpus)
        return self

    def partial_fit(self, X: Any, y: object = None) -> Self:
        """Later batches count for more than early ones, as in `LDA.partial_fit`."""
        if hasattr(self, "components_"):
            X = self._checked(X, "partial_fit")
        else:
            X = self._start(X)
            self._tokens_seen = 0.0
        corpus, seen = corpus_of(X), self._tokens_seen
        if seen == 0:
            self._learn(corpus, X.dtype, 1, None)
        else:
            counts = np.empty_like(self.components_, np.float32)
            np.subtract(self.components_, self.topic_word_prior_, out=counts)
            np.maximum(counts, 0, out=counts)
            model = LDA.from_counts(counts, tokens_seen=seen, **self._settings())
            self._keep(model.partial_fit(corpus).topic_word_counts_, self.components_.dtype)
        self._tokens_seen = None if seen is None else seen + corpus.total_weight
        self.n_batch_iter_ += 1
        return self

    def transform(self, X: Any, *, normalize: bool = True) -> NDArray[Any]:
        X = X if self._is_plain(X) else self._checked(X, "transform")
        proportions = infer(self._model(), tokens_from_matrix(X, None, as_weights=True), normalize)
        return proportions.astype(self.components_.dtype, copy=False)

    def score(self, X: Any, y: object = None) -> float:
        """The log probability of a held-out token, times the number of tokens in X."""
        X = self._checked(X, "score")
        return -math.log(self._perplexity(corpus_of(X))) * float(X.sum(dtype=np.float64))

    def perplexity(self, X: Any, sub_sampling: bool = False) -> float:
        """Of a random half of each document, given the other half. It is exp(-score / X.sum())."""
        return self._perplexity(corpus_of(self._checked(X, "perplexity")))

    def _perplexity(self, corpus: Corpus) -> float:
        return self._model().perplexity(corpus) if corpus.n_tokens else float(corpus.n_words)

    def _is_plain(self, X: Any) -> bool:
        """Whether X would pass `_checked`, which takes longer than one document's inference."""
        return bool(
            getattr(X, "format", None) == "csr"
            and hasattr(self, "components_")
            and not hasattr(self, "feature_names_in_")
            and X.shape[1:] == self.components_.shape[1:]
            and X.dtype.kind in "uif"
            and X.nnz
            and 0 <= X.data.min() <= X.data.max() < np.inf
        )

    def _checked(self, X: Any, method: str, reset: bool = False) -> Any:
        if not reset:
            check_is_fitted(self)
        X = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=[np.float64, np.float32])
        check_non_negative(X, f"LatentDirichletAllocation.{method}")
        return X

    def _start(self, X: Any) -> Any:
        self._validate_params()
        X = self._checked(X, "fit", reset=True)
        self.random_state_ = check_random_state(self.random_state)
        self.doc_topic_prior_, self.topic_word_prior_ = (
            1 / self.n_components if prior is None else prior
            for prior in (self.doc_topic_prior, self.topic_word_prior)
        )
        self.n_iter_, self.n_batch_iter_, self._tokens_seen = 0, 1, None
        return X

    def _learn(self, corpus: Corpus, dtype: Any, n_passes: int, after_pass: Any) -> None:
        counts = np.zeros((self.n_components, corpus.n_words))
        if corpus.n_tokens:
            model = fit_variational(corpus, len(counts), n_passes, after_pass, **self._settings())
            counts = model.topic_word_counts_
        self._keep(counts, dtype)

    def _keep(self, counts: NDArray[np.float64], dtype: Any) -> None:
        counts += self.topic_word_prior_
        self.components_ = counts.astype(dtype, copy=False)
        self.__dict__.pop("exp_dirichlet_component_", None)

    def _settings(self) -> dict[str, Any]:
        return {
            "alpha": positive(self.doc_topic_prior_),
            "beta": positive(self.topic_word_prior_),
            "priors": "fixed",
            "n_jobs": effective_n_jobs(self.n_jobs),
            "random_state": draw_seed(self.random_state_),
        }

    def _model(self) -> LDA:
        model = model_of_topics(self, self.components_, self.doc_topic_prior_)
        model.n_jobs = effective_n_jobs(self.n_jobs)
        return model
