"""How two models divide the same tokens: their cross-table, and the variation of information."""

from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.arrays import pieces
from lda_fast.corpus import Corpus, Stream
from lda_fast.model import Inference, Model
from lda_fast.model.inference import Batch


@dataclass(frozen=True, eq=False)
class Comparison:
    """What `LDA.compare` returns.

    Attributes
    ----------
    counts : sparse array of shape (the first model's n_topics, the other's)
        The tokens that each pair of topics shares.
    """

    counts: "scipy.sparse.csr_array[np.float64]"

    @property
    def variation_of_information(self) -> float:
        """In bits (Meilă 2007). A metric, and 0 if the topics differ only in their numbers."""
        cells = self.counts.tocoo()
        rows, columns = (np.bincount(ids, cells.data)[ids] for ids in (cells.row, cells.col))
        surprise = np.log2(rows / cells.data) + np.log2(columns / cells.data)
        return float(np.sum(cells.data * surprise) / cells.data.sum())

    @property
    def splits(self) -> NDArray[np.float64]:
        """Row j: the shares of the first model's topic j in the other's. An unused one is zeros."""
        table = self.counts.toarray()
        totals = table.sum(axis=1, keepdims=True)
        return np.asarray(table / np.where(totals > 0, totals, 1))

    def __repr__(self) -> str:
        first, other = self.counts.shape
        return (
            f"<Comparison of {first} and {other} topics: {self.variation_of_information:.3f} bits>"
        )


def compare_training_tokens(first: Model, other: Model) -> Comparison:
    if first.doc_starts is None or other.doc_starts is None:
        raise ValueError(
            "only a model fitted by a sampler, and not added to since, has a topic for each token. "
            "To compare others, pass the documents to compare them on"
        )
    if first.fingerprint != other.fingerprint:
        raise ValueError(
            "the models were fitted to different documents, or to the same in another form. Pass "
            "the documents to compare them on"
        )
    topics = zip(pieces(first.state["topics"]), pieces(other.state["topics"]), strict=True)
    return Comparison(
        reduce(add, (_crossed(first, other, np.ones(len(a)), a, b) for a, b in topics))
    )


def compare_on(first: Model, other: Model, corpus: Corpus | Stream, n_threads: int) -> Comparison:
    """Each token takes its most probable topic. `corpus` is in the first model's word ids."""
    inferences = Inference(first), Inference(other)

    def cross(batch: Batch) -> "scipy.sparse.csr_array[np.float64]":
        topics = [inference.likeliest_topics(batch) for inference in inferences]
        return _crossed(first, other, batch.counts.astype(np.float64), *topics)

    if corpus.n_tokens == 0:
        raise ValueError("there is nothing to compare: no document has a word that the models know")
    wider = inferences[other.settings.n_topics > first.settings.n_topics]
    return Comparison(reduce(add, wider.map_batches(cross, corpus, n_threads)))


def _crossed(
    first: Model, other: Model, weights: NDArray[np.float64], *topics: Any
) -> "scipy.sparse.csr_array[np.float64]":
    shape = first.settings.n_topics, other.settings.n_topics
    return scipy.sparse.csr_array((weights, topics), shape=shape)
