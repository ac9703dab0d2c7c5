"""The joint probability of the words and their topics, with both Dirichlets integrated out."""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from lda_fast.priors import CountSummary, Histogram, Priors


def log_joint(summary: CountSummary, priors: Priors) -> float:
    return (
        _log_rising(summary.doc_topic, priors.alpha)
        - _log_rising(summary.doc_lengths, [priors.alpha.sum()])
        + _log_rising(summary.word_topic, [priors.beta])
        - _log_rising(summary.topic_totals, [priors.beta * summary.n_words])
    )


def _log_rising(cells: Histogram, priors: ArrayLike) -> float:
    """The sum over cells of log Gamma(count + prior) - log Gamma(prior), a prior per column."""
    prior = np.asarray(priors)[cells.columns]
    gammaln = scipy.special.gammaln
    return float(np.sum(cells.n_cells * (gammaln(cells.counts + prior) - gammaln(prior))))
