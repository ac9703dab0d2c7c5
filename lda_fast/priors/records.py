"""The priors themselves."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.arrays import is_sparse, with_rows

# Within these limits no product in the kernels can underflow or overflow a float32.
LEAST_PRIOR, GREATEST_PRIOR = 1e-10, 1e10


@dataclass(frozen=True, eq=False)
class Priors:
    """Dirichlet parameters. Word w has the prior beta[w] + extra[w, k] in topic k."""

    alpha: NDArray[np.float64]
    beta: float | NDArray[np.float64]  # for every word, or for each
    extra: "scipy.sparse.csr_array[np.float64] | None" = None
    # Of a hierarchical prior: the concentration of the Dirichlet that its mean is drawn from.
    alpha_evenness: float | None = None
    beta_evenness: float | None = None

    @classmethod
    def checked(cls, alpha: object, beta: object, n_topics: int) -> Self:
        alphas, betas = _positive("alpha", alpha), _positive("beta", beta)
        if alphas.shape not in ((), (n_topics,)):
            raise ValueError(
                f"alpha must be one number or one for each of the {n_topics} topics, "
                f"not of shape {alphas.shape}"
            )
        if betas.shape[:-1] not in ((), (n_topics,)) or betas.size == 0:
            raise ValueError(
                f"beta must be one number, one for each word, or of shape ({n_topics}, n_words), "
                f"not of shape {betas.shape}"
            )
        alphas = np.full(n_topics, alphas)
        if betas.ndim < 2:
            return cls(alphas, betas if betas.ndim else float(betas))
        least = betas.min(axis=0)
        extra = scipy.sparse.csr_array((betas - least).T)
        return cls(alphas, least if np.ptp(least) else float(least[0]), extra)

    @property
    def by_word(self) -> bool:
        return isinstance(self.beta, np.ndarray)

    @property
    def n_words(self) -> int | None:
        """The size of the vocabulary, unless the word prior is one number."""
        if self.extra is not None:
            return int(self.extra.shape[0])
        return np.size(self.beta) if self.by_word else None

    @property
    def flat(self) -> bool:
        return self.n_words is None

    @property
    def least_beta(self) -> float:
        return float(np.min(self.beta)) if self.by_word else float(self.beta)

    def word_betas(self, n_words: int) -> NDArray[np.float64]:
        return np.broadcast_to(self.beta, n_words)

    def beta_sums(self, n_words: int) -> NDArray[np.float64]:
        """For each topic."""
        total = np.sum(self.beta) if self.by_word else self.beta * n_words
        return np.asarray(total + self.extra_sums())

    def extra_sums(self) -> NDArray[np.float64]:
        return np.zeros(len(self.alpha)) if self.extra is None else self.extra.sum(axis=0)

    def plus(self, extra: "scipy.sparse.csr_array[np.float64] | None") -> Self:
        if extra is None:
            return self
        return replace(self, extra=extra if self.extra is None else self.extra + extra)

    def as_given(self) -> Any:
        """Beta in the form that `checked` takes."""
        return self.beta if self.extra is None else self.extra.T.toarray() + self.beta

    def with_words(self, n_words: int) -> Self:
        """For a vocabulary that has grown. A new word gets the median beta."""
        more = n_words - (self.n_words or n_words)
        beta = np.pad(self.beta, (0, more), "median") if self.by_word else self.beta
        return replace(
            self, beta=beta, extra=None if self.extra is None else with_rows(self.extra, n_words)
        )

    def distance(self, other: "Priors") -> float:
        """The greater of the relative differences in alpha and in beta."""
        pairs = (self.alpha, other.alpha), (self.beta, other.beta)
        return max(float(np.abs(own - theirs).sum() / np.sum(theirs)) for own, theirs in pairs)


def _positive(name: str, value: object) -> NDArray[np.float64]:
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"the rows of {name} must all have the same length") from error
    if array.dtype.kind not in "uif":
        given = "a sparse one" if is_sparse(value) else f"{value!r:.60}"
        raise ValueError(f"{name} must be a positive number or a dense array of them, not {given}")
    array = array.astype(np.float64)
    good = (array >= LEAST_PRIOR) & (array <= GREATEST_PRIOR)
    if not good.all():
        place = list(map(int, np.unravel_index(good.argmin(), array.shape)))
        raise ValueError(
            f"{name}{place or ''} must be from {LEAST_PRIOR:g} to {GREATEST_PRIOR:g}, "
            f"not {array.flat[good.argmin()]}"
        )
    return array
