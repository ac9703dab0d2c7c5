"""The priors, and the summary of an engine's counts that they are learned from."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

# Within these limits no product in the kernels can underflow or overflow a float32.
LEAST_PRIOR, GREATEST_PRIOR = 1e-10, 1e10


@dataclass(frozen=True, eq=False)
class Priors:
    """Dirichlet parameters: `alpha` for each topic of a document, `beta` for every word."""

    alpha: NDArray[np.float64]
    beta: float

    @classmethod
    def checked(cls, alpha: object, beta: object, n_topics: int) -> Self:
        alphas, betas = _positive("alpha", alpha), _positive("beta", beta)
        if alphas.shape not in ((), (n_topics,)):
            raise ValueError(
                f"alpha must be one number or one for each of the {n_topics} topics, "
                f"not of shape {alphas.shape}"
            )
        if betas.ndim:
            raise ValueError(f"beta must be one number, not of shape {betas.shape}")
        return cls(np.full(n_topics, alphas), float(betas))

    def distance(self, other: "Priors") -> float:
        """The greater of the relative differences in alpha and in beta."""
        alpha = np.abs(self.alpha - other.alpha).sum() / other.alpha.sum()
        return max(float(alpha), abs(self.beta / other.beta - 1))


def _positive(name: str, value: object) -> NDArray[np.float64]:
    array = np.asarray(value)
    if array.dtype.kind not in "uif":
        raise ValueError(f"{name} must be a positive number, not {value!r:.60}")
    array = array.astype(np.float64)
    good = (array >= LEAST_PRIOR) & (array <= GREATEST_PRIOR)
    if not good.all():
        place = f"[{good.argmin()}]" if array.ndim else ""
        raise ValueError(
            f"{name}{place} must be from {LEAST_PRIOR:g} to {GREATEST_PRIOR:g}, "
            f"not {array.flat[good.argmin()]}"
        )
    return array


@dataclass(frozen=True, eq=False)
class Histogram:
    """In column `columns[i]` of a table, `n_cells[i]` cells hold `counts[i]`, never zero.

    From a variational method, `n_cells` are expected numbers and need not be whole.
    """

    columns: NDArray[np.int64]
    counts: NDArray[np.int64]
    n_cells: NDArray[np.float64]

    @classmethod
    def of(cls, values: NDArray[Any]) -> "Histogram":
        """Of a table with one column. A real value is split between its two whole neighbours."""
        below = np.floor(values).astype(np.int64)
        counts = np.concatenate([below, below + 1])
        n_cells = np.concatenate([1.0 - (values - below), 1.0 * (values - below)])
        used = (counts > 0) & (n_cells > 0)
        return cls(np.zeros(used.sum(), np.int64), counts[used], n_cells[used]).pooled()

    def pooled(self) -> "Histogram":
        """As if all the cells were in one column."""
        counts, index = np.unique(self.counts, return_inverse=True)
        n_cells = np.bincount(index, self.n_cells, len(counts)).astype(np.float64)
        return Histogram(np.zeros(len(counts), np.int64), counts, n_cells)

    def times(self, factor: float) -> "Histogram":
        return Histogram(self.columns, self.counts, self.n_cells * factor)


@dataclass(frozen=True, eq=False)
class CountSummary:
    """All that the joint likelihood needs to know about the two count tables."""

    doc_topic: Histogram  # by topic
    doc_lengths: Histogram
    word_topic: Histogram  # pooled
    topic_totals: Histogram
    n_words: int
