"""What the training loop asks of a method."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, TypeAlias

from numpy.typing import NDArray
from scipy import sparse

from lda_fast._base.threads import Workers
from lda_fast.corpus import Corpus
from lda_fast.priors import CountSummary, Priors

Table: TypeAlias = "NDArray[Any] | sparse.csr_array[Any]"
# An engine's state as named arrays. A sampler's "topics" are its tokens' topics in corpus order.
Snapshot: TypeAlias = dict[str, NDArray[Any]]


class Counts(NamedTuple):
    doc_topic: Table
    word_topic: Table


@dataclass(frozen=True)
class Job:
    corpus: Corpus
    n_topics: int
    seed: int
    exact: bool


class Engine(Protocol):
    """The state of one fit. It changes in place."""

    def step(self, iteration: int, priors: Priors) -> None:
        """Make pass number `iteration`, counted from 1, over the corpus."""

    def summarize(self) -> CountSummary: ...

    def counts(self) -> Counts:
        """The current tables, which may be views that the next step changes."""

    def snapshot(self) -> Snapshot:
        """A copy of the state, from which `Method.start` continues to the same bits."""

    def close(self) -> Snapshot:
        """The last snapshot. The engine first frees what it can, and is of no more use."""


class Method(Protocol):
    """A method's own settings: a frozen dataclass whose fields go into the model file."""

    name: ClassVar[str]
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def start(self, job: Job, workers: Workers, snapshot: Snapshot) -> Engine:
        """Start from the snapshot, or at random if it is empty."""
