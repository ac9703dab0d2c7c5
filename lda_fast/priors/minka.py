"""Minka's fixed point for Dirichlet-multinomial parameters, on histograms (Wallach 2008).

For a table of counts n[row, k] with row totals N[row], parameters a[k] and their sum A:

    S[k] = sum over rows of digamma(a[k] + n[row, k]) - digamma(a[k])
    T    = sum over rows of digamma(A + N[row]) - digamma(A)
    a[k] <- (a[k] * S[k] + shape - 1) / (T + rate)

This climbs to the mode under a Gamma(shape, rate) hyperprior. A shape above 1 keeps an unused
topic's parameter off zero, and the rate keeps the parameters finite.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast.priors.records import CountSummary, Histogram, Priors

SHAPE, RATE = 1.1, 1.0
STEPS_PER_UPDATE = 5
# A prior that smooths away the topics makes the counts look more even, which raises it again.
ALPHA_BOUNDS = (1e-6, 100.0)
BETA_BOUNDS = (1e-6, 1.0)


def fixed_point_step(
    values: NDArray[np.float64], n_tied: int, cells: Histogram, totals: Histogram
) -> NDArray[np.float64]:
    """One step. Each of `values` stands for `n_tied` equal parameters, pooled in one column."""
    digamma = scipy.special.digamma
    concentration = values.sum() * n_tied
    gains = digamma(values[cells.columns] + cells.counts) - digamma(values)[cells.columns]
    above = np.bincount(cells.columns, cells.n_cells * gains, len(values))
    below = np.sum(
        totals.n_cells * (digamma(concentration + totals.counts) - digamma(concentration))
    )
    return np.asarray((values * above + SHAPE - 1) / (n_tied * below + RATE))


def _improved(
    values: NDArray[np.float64],
    n_tied: int,
    cells: Histogram,
    totals: Histogram,
    bounds: tuple[float, float],
) -> NDArray[np.float64]:
    # A start outside the bounds may only move towards them.
    least, greatest = np.minimum(values, bounds[0]), np.maximum(values, bounds[1])
    for _ in range(STEPS_PER_UPDATE):
        values = np.clip(fixed_point_step(values, n_tied, cells, totals), least, greatest)
    # The last bits of digamma can vary with the CPU, and must not reach the sampler.
    return values.astype(np.float32).astype(np.float64)


def has_finite_optimum(cells: Histogram, totals: Histogram, n_tied: int) -> bool:
    """Whether the counts alone, without the hyperprior, fix the sum of the parameters.

    They push it to zero if every row has one non-zero cell, and to infinity if the rows vary no
    more than draws from one multinomial would.
    """
    if cells.n_cells.sum() <= totals.n_cells.sum() * (1 + 1e-6):
        return False
    tokens = np.bincount(cells.columns, cells.n_cells * cells.counts)
    shares = tokens[cells.columns] / tokens.sum() / n_tied
    pairs = np.sum(cells.n_cells * (cells.counts - 1.0) * cells.counts / shares)
    return bool(pairs > np.sum(totals.n_cells * (totals.counts - 1.0) * totals.counts))


@dataclass(frozen=True)
class MinkaLearner:
    """Learns a symmetric beta, and an alpha that is symmetric or not."""

    symmetric: bool

    def update(self, priors: Priors, summary: CountSummary) -> Priors:
        alpha, n_topics = priors.alpha, len(priors.alpha)
        if n_topics > 1:
            cells, n_tied = self._doc_cells(summary, n_topics)
            start = alpha.mean(keepdims=True) if self.symmetric else alpha
            learned = _improved(start, n_tied, cells, summary.doc_lengths, ALPHA_BOUNDS)
            alpha = np.full(n_topics, learned)
        beta = _improved(
            np.array([priors.beta]),
            summary.n_words,
            summary.word_topic,
            summary.topic_totals,
            BETA_BOUNDS,
        )
        return Priors(alpha, float(beta[0]))

    def undetermined(self, priors: Priors, summary: CountSummary) -> list[str]:
        """The priors whose size comes from the hyperprior or a bound, and not from the data."""
        names, n_topics = [], len(priors.alpha)
        cells, n_tied = self._doc_cells(summary, n_topics)
        if n_topics > 1 and not has_finite_optimum(cells, summary.doc_lengths, n_tied):
            names.append("alpha")
        if not has_finite_optimum(summary.word_topic, summary.topic_totals, summary.n_words):
            names.append("beta")
        return names

    def _doc_cells(self, summary: CountSummary, n_topics: int) -> tuple[Histogram, int]:
        return (summary.doc_topic.pooled(), n_topics) if self.symmetric else (summary.doc_topic, 1)


LEARNERS = {
    "optimize": MinkaLearner(symmetric=False),
    "optimize_symmetric": MinkaLearner(symmetric=True),
    "fixed": None,
}
