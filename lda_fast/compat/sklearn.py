"""scikit-learn's LatentDirichletAllocation. docs/drop-ins.md lists the differences."""

import math
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.extras import needing
from lda_fast.compat._shared import draw_seed, fit_variational, model_for, unnormalized
from lda_fast.corpus import Corpus
from lda_fast.estimator import LDA, Step
from lda_fast.priors.records import LEAST_PRIOR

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

    def fit(self, X: Any, y: object = None) -> Self:
        X = self._start(X)
        corpus = Corpus.from_matrix(X)

        def report(number: int, step: Step) -> None:
            line = f"iteration: {number + 1} of max_iter: {self.max_iter}"
            if self.evaluate_every > 0 and (number + 1) % self.evaluate_every == 0:
                line += f", perplexity: {step.model().perplexity(corpus):.4f}"
            print(line)

        self._learn(corpus, X.dtype, self.max_iter, report if self.verbose else None)
        self.n_iter_ = self.max_iter
        self.n_batch_iter_ += self.max_iter
        self.bound_ = self._perplexity(X)
        return self

    def partial_fit(self, X: Any, y: object = None) -> Self:
        """Later batches count for more than early ones, as in `LDA.partial_fit`."""
        if hasattr(self, "components_"):
            X = self._checked(X, "partial_fit")
        else:
            X = self._start(X)
            self._tokens_seen = 0.0
        corpus, seen = Corpus.from_matrix(X), self._tokens_seen
        if seen == 0:
            self._learn(corpus, X.dtype, 1, None)
        else:
            model = self._from_components(
                tokens_seen=seen, random_state=draw_seed(self.random_state_)
            )
            self._keep(model.partial_fit(corpus).topic_word_counts_, self.components_.dtype)
        self._tokens_seen = None if seen is None else seen + corpus.total_weight
        self.n_batch_iter_ += 1
        return self

    def transform(self, X: Any, *, normalize: bool = True) -> NDArray[Any]:
        X = self._checked(X, "transform")
        model = self._model()
        return np.asarray(model.transform(X) if normalize else unnormalized(model, X), X.dtype)

    def score(self, X: Any, y: object = None) -> float:
        """The log probability of a held-out token, times the number of tokens in X."""
        X = self._checked(X, "score")
        return -math.log(self._perplexity(X)) * float(X.sum(dtype=np.float64))

    def perplexity(self, X: Any, sub_sampling: bool = False) -> float:
        """Of a random half of each document, given the other half. It is exp(-score / X.sum())."""
        return self._perplexity(self._checked(X, "perplexity"))

    def _perplexity(self, X: Any) -> float:
        corpus = Corpus.from_matrix(X)
        return self._model().perplexity(corpus) if corpus.n_tokens else float(X.shape[1])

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
        counts, seed = np.zeros((self.n_components, corpus.n_words)), draw_seed(self.random_state_)
        if corpus.n_tokens:
            settings = {"priors": "fixed", "random_state": seed, **self._settings()}
            model = fit_variational(corpus, self.n_components, n_passes, after_pass, **settings)
            counts = model.topic_word_counts_
        self._keep(counts, dtype)

    def _keep(self, counts: NDArray[np.float64], dtype: Any) -> None:
        weights, digamma = counts + self.topic_word_prior_, scipy.special.digamma
        expected = np.exp(digamma(weights) - digamma(weights.sum(axis=1, keepdims=True)))
        self.components_, self.exp_dirichlet_component_ = (
            weights.astype(dtype),
            expected.astype(dtype),
        )

    def _settings(self) -> dict[str, Any]:
        """scikit-learn allows a prior of 0."""
        priors = {"alpha": self.doc_topic_prior_, "beta": self.topic_word_prior_}
        positive = {name: np.maximum(prior, LEAST_PRIOR) for name, prior in priors.items()}
        return positive | {"n_jobs": effective_n_jobs(self.n_jobs)}

    def _from_components(self, **settings: Any) -> LDA:
        counts = np.maximum(self.components_ - self.topic_word_prior_, 0)
        return LDA.from_counts(counts, **self._settings(), **settings)

    def _model(self) -> LDA:
        model = model_for(self, self.components_, self.doc_topic_prior_, self._from_components)
        model.n_jobs = effective_n_jobs(self.n_jobs)
        return model
