"""When a deterministic method may stop. It never depends on the clock."""

import math

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import PIECE


def has_converged(moved: float, word_topic: NDArray[np.float32], tolerance: float) -> bool:
    """Whether the tokens that a pass moved are few beside those that tell the topics apart.

    Soon after a random start little moves either, but only because the topics are still alike.
    """
    totals = word_topic.sum(axis=0, dtype=np.float64)
    if moved > tolerance * math.fsum(totals):
        return False
    shares, apart = (totals / math.fsum(totals)).astype(np.float32), np.zeros(len(totals))
    step = max(PIECE // len(totals), 1)
    for first in range(0, len(word_topic), step):
        rows = word_topic[first : first + step]
        alike = rows.sum(axis=1, keepdims=True, dtype=np.float64).astype(np.float32) * shares
        apart += np.abs(rows - alike).sum(axis=0, dtype=np.float64)
    return moved <= tolerance * math.fsum(apart) / 2
