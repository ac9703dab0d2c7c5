from typing import Any, Final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

LANES: Final[int]
NATIVE_WIDTH: Final[int]
ID_BITS: Final[int]
KEPT_ROUNDS: Final[int]
LOOK_AHEAD: Final[int]
OVERRUN: Final[int]
SCRATCH_ROWS: Final[int]

def cpu_level() -> int: ...
def batch_size(width: int) -> int: ...

@disjoint_base
class TokenGrid:
    def __init__(
        self,
        *,
        words: NDArray[np.int32],
        doc_starts: NDArray[np.int64],
        places: NDArray[np.int32],
        group_docs: NDArray[np.int64],
        group_keys: NDArray[np.int64],
        packed: NDArray[np.uint64],
        block_starts: NDArray[np.int64],
        cancelled: NDArray[np.int32],
        interleave: int,
        word_bits: int,
    ) -> None: ...
    def place(
        self,
        group: int,
        cursors: NDArray[np.int64],
        topics: NDArray[np.uint16] | None,
        n_topics: int,
        seed: int,
    ) -> None: ...
    def read_topics(
        self, group: int, cursors: NDArray[np.int64], topics: NDArray[np.uint16]
    ) -> None: ...

@disjoint_base
class GridSampler:
    def __init__(
        self,
        *,
        token_grid: TokenGrid,
        progress: NDArray[np.int32],
        group_totals: NDArray[np.int64],
        n_topics: int,
        exact: bool,
    ) -> None: ...
    def start_pass(
        self, priors: NDArray[np.float32], beta_sum: float, seed: int, sweep: int
    ) -> None: ...
    def work(self, home: int, totals: NDArray[np.int64], scratch: NDArray[np.float32]) -> None: ...

@disjoint_base
class DenseSampler(GridSampler):
    def __init__(
        self, *, doc_topic: NDArray[Any], word_topic: NDArray[np.int32], **shared: Any
    ) -> None: ...

@disjoint_base
class TopicLists:
    def __init__(
        self, spans: NDArray[np.int64], topics: NDArray[np.uint16], counts: NDArray[np.int32]
    ) -> None: ...

@disjoint_base
class SparseSampler(GridSampler):
    def __init__(
        self, *, doc_topic: TopicLists, word_topic: TopicLists, by_word: bool, **shared: Any
    ) -> None: ...

def tally_table(table: NDArray[Any], small: NDArray[np.int64], large: NDArray[np.int64]) -> int: ...
def tally_entries(
    topics: NDArray[np.uint16],
    counts: NDArray[np.int32],
    small: NDArray[np.int64],
    large: NDArray[np.int64],
) -> int: ...

@disjoint_base
class FoldIn:
    def __init__(
        self,
        word_starts: NDArray[np.int64],
        topics: NDArray[np.uint16],
        weights: NDArray[np.float32],
        factors: NDArray[np.float32],
        beta: float,
    ) -> None: ...
    def infer(
        self,
        starts: NDArray[np.int64],
        words: NDArray[np.int32],
        counts: NDArray[np.int32],
        scratch: NDArray[np.float32],
        proportions: NDArray[np.float64],
        cancelled: NDArray[np.int32],
    ) -> None: ...
    def score(
        self,
        starts: NDArray[np.int64],
        words: NDArray[np.int32],
        counts: NDArray[np.int32],
        proportions: NDArray[np.float64],
        log_likelihoods: NDArray[np.float64],
    ) -> None: ...

def take_half(
    starts: NDArray[np.int64],
    words: NDArray[np.int32],
    counts: NDArray[np.int32],
    out: NDArray[np.int32],
) -> None: ...
def draw_index(partial: NDArray[np.float32], n_weights: int, uniform: float) -> int: ...
