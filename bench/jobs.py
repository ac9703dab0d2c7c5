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
    alpha: float = 0  # by default, that of `LDA`

    def __post_init__(self) -> None:
        vars(self)["alpha"] = self.alpha or min(0.1, 10 / self.n_topics)


class Fit(NamedTuple):
    passes: int
    seconds: float
    topic_word: np.ndarray
    alpha: np.ndarray
