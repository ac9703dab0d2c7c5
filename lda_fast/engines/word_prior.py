"""The word prior as the kernels take it (see _kernels/word_prior.pxd)."""

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.isa import kernels, padded
from lda_fast._base.memory import aligned_zeros, require_memory
from lda_fast.priors import Priors


class PackedPrior:
    """Word w is row `rows[w]` to the kernel. Words that share a row add their priors up."""

    def __init__(self, first: Priors, rows: NDArray[np.int64]) -> None:
        self._rows, self._n_topics, width = rows, len(first.alpha), padded(len(first.alpha))
        self.betas = np.ones(rows.max() + 1, np.float32)
        self.slots = np.zeros(len(self.betas), np.int32)
        self.sums = np.ones(width)
        extras = aligned_zeros((1, width), np.float32)
        if first.extra is not None:  # which is never learned
            cells = first.extra.tocoo()
            steered = np.unique(rows[cells.row])
            require_memory(4 * len(steered) * width, "A beta for each topic and word")
            self.slots[steered] = 1 + np.arange(len(steered))
            extras = aligned_zeros((1 + len(steered), width), np.float32)
            np.add.at(extras, (self.slots[rows[cells.row]], cells.col), cells.data)
        self.extras = extras
        self.kernel = kernels.PackedPrior(self.betas, self.slots, extras, self.sums)
        self._beta: object = None
        self.follow(first)

    def follow(self, priors: Priors) -> bool:
        """Returns whether beta has changed."""
        if priors.beta is self._beta:
            return False
        self._beta, n_words = priors.beta, len(self._rows)
        self.betas[:] = np.bincount(self._rows, priors.word_betas(n_words))
        self.sums[: self._n_topics] = priors.beta_sums(n_words)
        return True
