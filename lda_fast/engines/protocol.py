"""What the training loop asks of a method."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.threads import Workers
from lda_fast.corpus import Corpus, Training
from lda_fast.priors import CountSummary, Priors

type Table = NDArray[Any] | scipy.sparse.csr_array[Any]
# An engine's state as named arrays. A sampler's "topics" are its tokens' topics in corpus order.
type Snapshot = dict[str, Any]
# Of a fit to a ClusterCorpus, each is a Shelf, and its name starts so.
SHELVED = "shelved/"
# An engine whose state is too large to keep closes with its first topics alone, under this name.
# To go on from there, the loop repeats the passes.
FIRST_TOPICS = "first_topics"


class Distant(ABC):
    """A table that is costly to bring into this process's memory, and so is summed where it is."""

    @abstractmethod
    def added_to(self, total: "Distant | Table | None") -> "Distant":
        """As float32, and in place if `total` is such a sum."""

    @abstractmethod
    def fetched(self) -> Table: ...


class Counts(NamedTuple):
    doc_topic: "Table | Distant | None"  # None unless the corpus is in this process's memory
    word_topic: "Table | Distant"

    def fetched(self) -> tuple[Any, Any]:
        docs, words = (table.fetched() if isinstance(table, Distant) else table for table in self)
        return docs, words


@dataclass(frozen=True)
class Job:
    corpus: Training
    priors: Priors  # the first; later ones have the same shape and the same `extra`
    seed: int
    exact: bool
    warm: bool = False  # the method chooses its start
    seeds: "scipy.sparse.csr_array[np.float64] | None" = (
        None  # the seed words' part of `priors.extra`
    )
    until_converged: bool = False  # else an engine need not look

    @property
    def n_topics(self) -> int:
        return len(self.priors.alpha)


@dataclass(frozen=True)
class Start:
    """Where a fit begins: from a saved state, else from given topics, or else afresh."""

    topics: NDArray[np.uint16] | None = None  # of each token, in corpus order
    state: Snapshot | None = None
    word_topic: "Table | None" = None  # the counts that were saved with the state


@dataclass(frozen=True)
class Schedule:
    """In steps, and by their number alone, so that a run which is continued equals a longer one."""

    default_passes: int  # or at most, for a method that converges
    steps_per_pass: int = 1
    first_prior_update: int = 1
    prior_interval: int = 1
    passes_per_record: int = 1
    averages: bool = False
    anneals: bool = False  # a learned beta is at first kept high


class Engine(Protocol):
    """The state of one fit. It changes in place."""

    schedule: Schedule

    def step(self, number: int, priors: Priors) -> bool:
        """Make a pass over the corpus, or the next part of one. Steps count from 1.

        Returns whether the fit has converged.
        """

    def loo_log_likelihood(self) -> float | None:
        """Of each token given all the others, summed over the last pass; if the method has it."""

    def summarize(self, priors: Priors) -> CountSummary: ...

    def counts(self, priors: Priors) -> Counts:
        """The current tables, which may be views that the next step changes."""

    def word_counts(self) -> Table:
        """The second of `counts` alone."""

    def snapshot(self) -> Snapshot:
        """A copy of the state after a whole pass, from which a run continues to the same bits."""

    def close(self) -> Snapshot:
        """The last snapshot. The engine first frees what it can, and is of no more use."""


class Method(Protocol):
    """A method's own settings: a frozen dataclass whose fields go into the model file."""

    name: ClassVar[str]
    samples: ClassVar[bool]  # whether it draws a topic for each token
    streams: ClassVar[bool]  # whether it takes a Stream
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def start(self, job: Job, workers: Workers, start: Start) -> Engine: ...


# What starts a method's engine: the method itself, or a backend that runs it elsewhere.
type Starter = Callable[[Job, Workers, Start], Engine]


def in_memory(job: Job, method: str) -> Corpus:
    if not isinstance(job.corpus, Corpus):
        raise ValueError(
            f"method {method!r} needs all the documents in memory; for a Stream use method='sdm'"
        )
    return job.corpus


def restored(state: Snapshot, name: str, like: NDArray[Any]) -> NDArray[Any]:
    """A saved array of counts, checked against the array that it is to fill."""
    saved: NDArray[Any] | None = state.get(name)
    if (
        saved is None
        or (saved.shape, saved.dtype) != (like.shape, like.dtype)
        or not np.isfinite([saved.min(initial=0), saved.max(initial=0)]).all()
    ):
        raise ValueError(f"the saved state does not match these documents: {name} is not valid")
    return saved
