"""How a sampler's documents are dealt out, and what its part on one worker must offer."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import starts_of
from lda_fast._base.threads import Workers
from lda_fast.cluster.client import Machine
from lda_fast.cluster.host import Post
from lda_fast.corpus.tokens import Tokens
from lda_fast.engines import Job, Snapshot, Table
from lda_fast.engines.census import by_falling_length
from lda_fast.priors import Histogram, Priors


class Groups(NamedTuple):
    """A sampler's groups of documents, which lie one after another in its own order of them."""

    by_length: bool  # that order is by rank, and not the corpus's
    doc_starts: NDArray[np.int64]
    token_starts: NDArray[np.int64]

    def deal(self, machines: Sequence[Machine]) -> tuple[list[Machine], NDArray[np.int64]]:
        """The machines that get any tokens; and each one's first group, and the end."""
        shares = starts_of([machine.n_threads for machine in machines])
        cuts = (2 * shares * (len(self.doc_starts) - 1) + shares[-1]) // (2 * shares[-1])
        used = np.flatnonzero(np.diff(self.token_starts[cuts]))
        return [machines[i] for i in used.tolist()], np.concatenate(
            [[0], cuts[used[1:]], cuts[-1:]]
        )


def in_order(doc_starts: NDArray[np.int64], by_length: bool) -> NDArray[np.int64]:
    return by_falling_length(doc_starts) if by_length else np.arange(len(doc_starts) - 1)


class Shard(Protocol):
    """An engine for some groups. Each method is called on all the shards at once."""

    def count(self) -> None:
        """Fill the empty tables."""

    def step(self, number: int, priors: Priors) -> object: ...

    def histograms(self) -> tuple[Histogram, Histogram]:
        """Of its documents, and pooled of its share of the words."""

    def doc_counts(self) -> Table: ...

    def own_word_counts(self) -> Table:
        """The rows of its share of the words. Shard after shard, they are the whole table."""

    def snapshot(self) -> Snapshot:
        """Shard after shard, each array is that of the whole corpus in the sampler's order."""

    def order_lengths(self) -> dict[str, int]:
        """Of the arrays in the snapshot other than the topics."""

    def restore_orders(self, state: Snapshot) -> None: ...


class Place(NamedTuple):
    """What a shard is made of, beside the plan."""

    job: Job
    tokens: Tokens  # in the sampler's order
    topics: NDArray[np.uint16] | None
    groups: Groups
    cuts: NDArray[np.int64]  # each shard's first group, and the end
    workers: Workers
    post: Post


class Layout(NamedTuple):
    groups: Groups
    shard: Callable[[Any, Place], Shard]  # from the plan
    word_rows: NDArray[np.int64]  # each word's, in the shards' table
