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
NARROW: Final[int]
PAIRS_IN_FLIGHT: Final[int]
WORK_ROWS: Final[int]
CERTAIN: Final[int]
ROWS_PER_FLUSH: Final[int]
IN_FLIGHT: Final[int]
POISSON_CELLS: Final[int]
BETWEEN: Final[int]
INSIDE: Final[int]
ALONE: Final[int]
TEXT_PADDING: Final[int]
DRAW_RULES: Final[dict[str, int]]
FACTOR_RULES: Final[dict[str, int]]
STEP_RULES: Final[dict[str, int]]

def cpu_level() -> int: ...
def batch_size(width: int) -> int: ...

@disjoint_base
class PackedPrior:
    def __init__(
        self,
        betas: NDArray[np.float32],
        slots: NDArray[np.int32],
        extras: NDArray[np.float32],
        sums: NDArray[np.float64],
    ) -> None: ...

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
    def read_positions(
        self, group: int, cursors: NDArray[np.int64], out: NDArray[np.int64]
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
        word_prior: PackedPrior,
        flat: bool,
    ) -> None: ...
    def start_pass(self, priors: NDArray[np.float32], seed: int, sweep: int) -> None: ...
    def work(self, home: int, totals: NDArray[np.int64], scratch: NDArray[np.float32]) -> None: ...
    def work_on(
        self, group: int, totals: NDArray[np.int64], scratch: NDArray[np.float32]
    ) -> None: ...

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

@disjoint_base
class Cvb0Sampler(GridSampler):
    def __init__(
        self,
        *,
        docs: NDArray[np.float32],
        words: NDArray[np.float32],
        counts: NDArray[np.float32],
        norms: NDArray[np.float32],
        shares: NDArray[np.uint16],
        changes: NDArray[np.float64],
        **shared: Any,
    ) -> None: ...

def shorten(values: NDArray[np.float32], out: NDArray[np.uint16]) -> None: ...

@disjoint_base
class WordTable:
    def __init__(
        self,
        *,
        table: NDArray[np.float32],
        target: NDArray[np.float32],
        base: NDArray[np.float32] | None,
        totals: NDArray[np.float64],
        inverse: NDArray[np.float32],
        word_totals: NDArray[np.float32],
        clocks: NDArray[np.int64],
        n_topics: int,
        factor_rule: int,
        step_rule: int,
        step_sizes: NDArray[np.float32],
        beta: float,
        beta_sum: float,
    ) -> None: ...

@disjoint_base
class Minibatches:
    def __init__(
        self,
        *,
        topics: WordTable,
        starts: NDArray[np.int64],
        words: NDArray[np.int32],
        counts: NDArray[np.float32],
        schedule: NDArray[np.int64],
        cuts: NDArray[np.int64],
        steps: NDArray[np.float64],
        alpha: NDArray[np.float32],
        doc_passes: int,
        rows: NDArray[np.float32],
        indices: NDArray[np.int32],
        cancelled: NDArray[np.int32],
    ) -> None: ...
    def most_threads(self) -> int: ...
    def keep_fits(self, fits: NDArray[np.float32]) -> None: ...
    def keep_doc_topic(self, doc_topic: NDArray[np.float32]) -> None: ...
    def draw_topics(
        self,
        words: NDArray[np.int32],
        token_starts: NDArray[np.int64],
        token_topics: NDArray[np.uint16],
        seed: int,
        first_doc: int,
    ) -> None: ...
    def work(
        self,
        scratch: NDArray[np.float32],
        norms: NDArray[np.float32],
        places: NDArray[np.int32],
        small: NDArray[np.int64] | None,
        large: NDArray[np.int64] | None,
    ) -> int: ...

def index_room(n_words: int, n_pairs: int, n_tasks: int) -> int: ...
def tally_chances(
    counts: NDArray[np.float32],
    present: NDArray[np.float32] | None,
    scratch: NDArray[np.float32],
    small: NDArray[np.int64],
    large: NDArray[np.int64],
) -> int: ...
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
        topics: NDArray[np.uint16] | None,
        weights: NDArray[np.float32],
        factors: NDArray[np.float32],
        betas: NDArray[np.float32],
    ) -> None: ...
    def infer(
        self,
        starts: NDArray[np.int64],
        words: NDArray[np.int32],
        counts: NDArray[np.float32],
        scratch: NDArray[np.float32],
        norms: NDArray[np.float32],
        proportions: NDArray[np.float64],
        likeliest: NDArray[np.uint16] | None,
        cancelled: NDArray[np.int32],
    ) -> None: ...
    def score(
        self,
        starts: NDArray[np.int64],
        words: NDArray[np.int32],
        counts: NDArray[np.float32],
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
def most_hits(n_topics: int, betas: NDArray[np.float32], out: NDArray[np.int64]) -> None: ...

@disjoint_base
class Room:
    def __init__(
        self, counts: NDArray[np.int32], rows: NDArray[np.float32], lists: TopicLists
    ) -> None: ...

@disjoint_base
class WordLists:
    def __init__(
        self, starts: NDArray[np.int64], topics: NDArray[np.uint16], counts: NDArray[np.int32]
    ) -> None: ...
    def add(
        self,
        late: WordLists,
        word_counts: NDArray[np.int64],
        first: int,
        n_topics: int,
        room: Room,
        lengths: NDArray[np.int64],
        topics: NDArray[np.uint16],
        counts: NDArray[np.int32],
    ) -> int: ...

@disjoint_base
class TokenOrders:
    def __init__(
        self,
        *,
        words: NDArray[np.int32],
        corpus_starts: NDArray[np.int64],
        doc_ids: NDArray[np.int64],
        word_ranks: NDArray[np.int32],
        word_starts: NDArray[np.int64],
        topics: NDArray[np.uint16],
        docs: NDArray[np.int32],
        doc_starts: NDArray[np.int64],
        tokens: NDArray[np.uint64],
        token_docs: NDArray[np.int32] | None,
        cancelled: NDArray[np.int32],
        first_doc: int,
        first_token: int,
    ) -> None: ...
    def place(
        self,
        first: int,
        last: int,
        cursors: NDArray[np.int64],
        topics: NDArray[np.uint16] | None,
        n_topics: int,
        seed: int,
    ) -> None: ...
    def read_topics(self, cursors: NDArray[np.int64], topics: NDArray[np.uint16]) -> None: ...
    def fill_bundles(
        self,
        begins: NDArray[np.int64],
        ends: NDArray[np.int64],
        bundles: NDArray[np.int64],
        cursors: NDArray[np.int64],
    ) -> None: ...
    def count_dense(self, doc_topic: NDArray[Any], first: int, last: int) -> None: ...
    def list_counts(
        self,
        of_words: bool,
        rows: NDArray[np.int64],
        n_topics: int,
        room: Room,
        lengths: NDArray[np.int64],
        topics: NDArray[np.uint16],
        counts: NDArray[np.int32],
    ) -> int: ...

@disjoint_base
class PartialSampler:
    def __init__(
        self,
        *,
        tokens: TokenOrders,
        rule: int,
        n_topics: int,
        spans: NDArray[np.int64],
        topics: NDArray[np.uint16] | None,
        weights: NDArray[np.float32],
        aliases: NDArray[np.uint64],
        masses: NDArray[np.float32],
        factors: NDArray[np.float32],
        totals: NDArray[np.float64],
        poisson: NDArray[np.uint64],
        anchors: NDArray[np.int32],
        word_prior: PackedPrior,
    ) -> None: ...
    def start(self, seed: int, sweep: int, counts: WordLists | None) -> None: ...
    def draw_words(self, part: int, first: int, last: int, start: int, room: Room) -> None: ...
    def normalise(self) -> None: ...
    def finish_words(self, first: int, last: int, room: Room) -> None: ...
    def sample_dense(
        self, doc_topic: NDArray[Any], cuts: NDArray[np.int64], room: Room
    ) -> None: ...
    def sample_sparse(
        self, first: int, n_rare: NDArray[np.int64], places: NDArray[np.int64], room: Room
    ) -> None: ...

def gammas(shape: float, singly: bool, out: NDArray[np.float32], seed: int) -> None: ...
def poissons(rate: float, out: NDArray[np.float64], seed: int) -> None: ...
def alias_draws(
    weights: NDArray[np.float32], room: NDArray[np.uint64], out: NDArray[np.int64], seed: int
) -> None: ...
def count_windows(
    doc_starts: NDArray[np.int64],
    words: NDArray[np.int32],
    size: int,
    forgetful: bool,
    slot_starts: NDArray[np.int64],
    slots: NDArray[np.int32],
    until: NDArray[np.int32],
    pairs: NDArray[np.int32],
) -> int: ...

@disjoint_base
class Particles:
    def __init__(
        self,
        fold_in: FoldIn,
        priors: NDArray[np.float32],
        counts: NDArray[np.float32],
        partial: NDArray[np.float32],
        masses: NDArray[np.float64],
        totals: NDArray[np.float32],
        children: NDArray[np.int32],
        topics: NDArray[np.uint16],
        used: NDArray[np.uint16],
        is_used: NDArray[np.uint8],
        cancelled: NDArray[np.int32],
    ) -> None: ...
    def left_to_right(
        self,
        starts: NDArray[np.int64],
        words: NDArray[np.int32],
        seed: int,
        shuffle: bool,
        resample: bool,
        unbiased: bool,
        log_likelihoods: NDArray[np.float64],
    ) -> None: ...
    def draw_counts(
        self,
        starts: NDArray[np.int64],
        words: NDArray[np.int32],
        seed: int,
        n_sweeps: int,
        counts: NDArray[np.float64],
    ) -> None: ...

def number_chunks(
    text: bytes,
    at: int,
    classes: NDArray[np.uint8],
    slots: NDArray[np.uint64],
    key: int,
    store: NDArray[np.uint8],
    starts: NDArray[np.int64],
    n_chunks: int,
    ids: NDArray[np.int32],
) -> tuple[int, int, int]: ...
def respell(
    doc_starts: NDArray[np.int64],
    ids: NDArray[np.int32],
    spelling_starts: NDArray[np.int64],
    spellings: NDArray[np.int32],
    new_starts: NDArray[np.int64],
    words: NDArray[np.int32] | None,
) -> None: ...
def count_documents(
    doc_starts: NDArray[np.int64],
    words: NDArray[np.int32],
    last_seen: NDArray[np.int64],
    frequencies: NDArray[np.int64],
) -> None: ...
