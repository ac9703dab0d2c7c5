"""Average the count tables over late iterations."""

import math
from typing import Any

import numpy as np

from lda_fast.engines import Counts, Distant

LATE_SHARE = 0.5
# Neighbouring sweeps are much alike, so more samples than this cost time and add little.
MOST_SAMPLES = 20


def iterations_to_average(n_iter: int) -> range:
    """Evenly spaced over the last half of the run, and ending with its last iteration."""
    n_late = max(round(n_iter * LATE_SHARE), 1)
    return range(n_iter, n_iter - n_late, -math.ceil(n_late / MOST_SAMPLES))[::-1]


def add_counts(total: Counts | None, counts: tuple[Any, Any]) -> Counts:
    """Add to `total`, in place where it is dense, or start a new total."""
    return Counts(*map(_add, total or (None, None), counts))


def _add(total: Any, table: Any) -> Any:
    if table is None:
        return None
    if isinstance(table, Distant):
        return table.added_to(total)
    if total is None:
        return table.astype(np.float32)
    if isinstance(total, np.ndarray) and isinstance(table, np.ndarray):
        return np.add(total, table, out=total, dtype=np.float32)
    return total + table.astype(np.float32)
