"""What a tool is asked to fit, and what it gives back."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class Job:
    """A tool yields one `Fit` after each number of passes in `stops`."""

    counts: sparse.csr_array
    n_topics: int
    stops: tuple[int | None, ...]
    n_threads: int = 1
    learn_priors: bool = True
    seed: int = 1
    beta: float = 0.01

    @property
    def alpha(self) -> float:
        return min(0.1, 10 / self.n_topics)


class Fit(NamedTuple):
    passes: int
    seconds: float
    topic_word: np.ndarray
    alpha: np.ndarray
