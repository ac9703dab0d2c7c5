"""Everything that a fit leaves behind. A checkpoint is the same record, taken early."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.arrays import largest
from lda_fast._base.errors import (
    NotFittedError,
    check_choice,
    check_integer,
    check_number,
    check_seed,
)
from lda_fast._base.memory import require_memory
from lda_fast.corpus import Tokenizer
from lda_fast.corpus.lexicon import Numbering
from lda_fast.corpus.tokens import words_of
from lda_fast.engines import Method, PartialGibbs, Snapshot, Table
from lda_fast.priors import LEARNERS, Learner, Priors

MOST_TOPICS = 65_535
DEVICES = ("cpu", "cuda")


@dataclass(frozen=True)
class Settings:
    """What decides the result of a fit, with no default left open."""

    n_topics: int
    method: Method
    n_iter: int
    until_converged: bool  # and at most for n_iter passes
    start: Priors
    priors: str
    warm: bool  # init was "auto"
    average: bool
    exact: bool
    seed: int
    weight_scale: float = 1.0  # the counts and priors of a fit are for weights this much larger
    seed_words: dict[str, list[str]] | None = None  # for the first topics, by their names
    device: str = "cpu"

    def __post_init__(self) -> None:
        # Stored as plain integers, since NumPy's own do not go into JSON.
        vars(self).update(
            n_topics=check_integer("n_topics", self.n_topics, 1, MOST_TOPICS),
            n_iter=check_integer("n_iter", self.n_iter, 0),
            seed=check_seed(self.seed),
            weight_scale=check_number("weight_scale", self.weight_scale, 1, 1e13),
            seed_words=_checked_seeds(self.seed_words, self.n_topics),
        )
        check_choice("priors", self.priors, LEARNERS)
        for name in ("until_converged", "warm", "average", "exact"):
            check_choice(name, getattr(self, name), (True, False))
        check_choice("device", self.device, DEVICES)
        if self.device == "cuda" and not isinstance(self.method, PartialGibbs):
            raise ValueError(
                f"device='cuda' runs only method='partial_gibbs', not {self.method.name!r}"
            )
        learner = self.learner
        if learner and (learner.draws or learner.by_word) and not self.method.samples:
            raise ValueError(
                f"priors={self.priors!r} needs a method that samples, such as 'gibbs', and "
                f"{self.method.name!r} does not. It can use priors='optimize'"
            )

    @property
    def learner(self) -> Learner | None:
        learner = LEARNERS[self.priors]
        return learner and learner.for_given(self.start)


def _checked_seeds(seed_words: object, n_topics: int) -> dict[str, list[str]] | None:
    if seed_words is None:
        return None
    if not isinstance(seed_words, Mapping):
        raise ValueError(
            f"seed_words must map each topic's name to its words, not be {seed_words!r:.40}"
        )
    if len(seed_words) > n_topics:
        raise ValueError(f"seed_words names {len(seed_words)} topics, but n_topics is {n_topics}")
    checked = {}
    for name, given in seed_words.items():
        words = [] if isinstance(given, str) or not isinstance(given, Collection) else list(given)
        if not (isinstance(name, str) and words and all(isinstance(w, str) for w in words)):
            raise ValueError(
                f"seed_words must map a name to a list of words, not {name!r:.40} to {given!r:.40}"
            )
        checked[str(name)] = sorted(set(map(str, words)))
    if taken := checked.keys() & {f"topic_{k}" for k in range(len(checked), n_topics)}:
        raise ValueError(f"seed_words cannot use {min(taken)!r}, which is a free topic's name")
    return checked or None


@dataclass(frozen=True, eq=False)
class Model:
    """The tables are float32 sums over the iterations in `averaged`, or else the last counts."""

    settings: Settings
    priors: Priors
    doc_topic: tuple[Table, ...]  # one after another; none unless the documents were in memory
    word_topic: Table
    averaged: tuple[int, ...]
    iteration: int
    history: tuple[dict[str, float], ...]
    state: Snapshot
    doc_starts: NDArray[np.int64] | None  # of a sampler's topics
    fingerprint: str | None  # None once documents have been added
    vocabulary: tuple[str, ...] | None
    tokenizer: Tokenizer | None
    tokens_seen: float | None = None  # if `partial_fit` started the model

    @classmethod
    def of_counts(
        cls,
        settings: Settings,
        word_topic: NDArray[np.float32],
        vocabulary: tuple[str, ...] | None,
        tokens_seen: float | None,
    ) -> Self:
        """Topics that no fit of ours made, so there are no documents, history or state."""
        n_words = len(word_topic)
        if {settings.start.n_words, vocabulary and len(vocabulary)} - {None, n_words}:
            raise ValueError(f"beta and the vocabulary must be for {n_words:,} words")
        return cls(
            settings=settings,
            priors=settings.start,
            doc_topic=(),
            word_topic=word_topic,
            averaged=(),
            iteration=0,
            history=(),
            state={},
            doc_starts=None,
            fingerprint=None,
            vocabulary=vocabulary,
            tokenizer=None,
            tokens_seen=checked_tokens_seen(tokens_seen),
        )

    @property
    def n_words(self) -> int:
        return int(self.word_topic.shape[0])

    @property
    def n_samples(self) -> int:
        return max(len(self.averaged), 1)

    @cached_property
    def numbering(self) -> Numbering:
        return Numbering(self.n_words, self.vocabulary)

    @cached_property
    def topic_words(self) -> NDArray[np.float64]:
        return self._smoothed(self.steered_counts.T, self.priors.beta, "topic_word_")

    @property
    def steered_counts(self) -> Table:
        """The word table, with the part of the prior that differs among the topics as counts."""
        if self.priors.extra is None:
            return self.word_topic
        return self.word_topic + (self.n_samples * self.priors.extra).astype(np.float32)

    @cached_property
    def topic_names(self) -> list[str]:
        seeded = list(self.settings.seed_words or ())
        return seeded + [f"topic_{k}" for k in range(len(seeded), self.settings.n_topics)]

    @cached_property
    def doc_topics(self) -> NDArray[np.float64]:
        if not self.doc_topic:
            raise NotFittedError(
                "a model trained on a stream or a ClusterCorpus, or from_counts, has no documents; "
                "call transform"
            )
        return self._smoothed(stacked(self.doc_topic), self.priors.alpha, "doc_topic_")

    @cached_property
    def token_topics(self) -> list[NDArray[np.uint16]]:
        if self.doc_starts is None:
            raise NotFittedError(
                "only a model fitted by a sampler to documents in memory, and not added to since, "
                "has a topic for each token"
            )
        topics = self.state["topics"].view()
        topics.flags.writeable = False
        return np.split(topics, self.doc_starts[1:-1])

    def topic_totals(self) -> NDArray[np.float64]:
        counts = self.word_topic
        if isinstance(counts, np.ndarray):
            return np.asarray(counts.sum(axis=0, dtype=np.float64))
        return np.bincount(counts.indices, counts.data, self.settings.n_topics).astype(np.float64)

    def topic_word_counts(self) -> NDArray[np.float64]:
        """Dense means, in the units of the user's weights."""
        counts = _dense(self.word_topic, "topic_word_counts_").T
        counts /= self.n_samples * self.settings.weight_scale
        return counts

    def _smoothed(self, counts: Any, prior: Any, name: str) -> NDArray[np.float64]:
        """Rows of (mean count + prior), normalised. Built only when asked for: it can be large."""
        result = _dense(counts, name)
        result += prior * self.n_samples
        result /= result.sum(axis=1, keepdims=True)
        return result

    def topic_shares(self) -> NDArray[np.float64]:
        totals = self.topic_totals()
        return totals / float(totals.sum()) if totals.any() else totals + 1 / len(totals)

    def word_weights(self) -> tuple[Table, NDArray[np.float64], NDArray[np.float64]]:
        """Counts, betas and totals: word w has (counts[w, k] + betas[w]) / totals[k] of topic k."""
        priors, n_samples = self.priors, self.n_samples  # the counts are sums over the samples
        totals = self.topic_totals() + n_samples * priors.beta_sums(self.n_words)
        return self.steered_counts, n_samples * priors.word_betas(self.n_words), totals

    def topic_rows(self) -> Iterator[NDArray[np.float64]]:
        """The rows of `topic_words`, without the memory for all."""
        counts, betas, totals = self.word_weights()
        by_topic = counts.T if isinstance(counts, np.ndarray) else scipy.sparse.csr_array(counts.T)
        for k, total in enumerate(totals):
            row = by_topic[k] if isinstance(by_topic, np.ndarray) else by_topic[[k]].toarray()[0]
            yield (row + betas) / total

    def word_mixture(self, topic_weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """topic_weights @ topic_words"""
        counts, betas, totals = self.word_weights()
        factors = topic_weights / totals
        return np.asarray(counts @ factors + betas * factors.sum())

    def top_words(self, n_words: int) -> list[list[str]]:
        return [words_of(ids, self.vocabulary) for ids in self.top_ids(n_words)]

    def top_ids(self, n_words: int) -> NDArray[np.int64]:
        """Each topic's most probable words, best first; of equals, the lowest id first."""
        if (best := self._best[0]).shape[1] < min(n_words, self.n_words):
            best = self._best[0] = self._ranked(n_words)
        return best[:, :n_words].copy()

    @cached_property
    def _best(self) -> list[NDArray[np.int64]]:
        """The longest ranking so far: printing, scores and the report all ask for one."""
        return [np.zeros((self.settings.n_topics, 0), np.int64)]

    def _ranked(self, n_words: int) -> NDArray[np.int64]:
        counts, betas = self.steered_counts, self.n_samples * self.priors.word_betas(self.n_words)
        if isinstance(counts, np.ndarray):
            return np.array([largest(column + betas, n_words) for column in counts.T])
        by_topic, by_prior, tops = counts.tocsc(), largest(betas, n_words), []
        for start, end in pairwise(by_topic.indptr):
            used = by_topic.indices[start:end]
            values = betas[used] + by_topic.data[start:end]
            best = largest(values, n_words)
            unused = by_prior[used.searchsorted(by_prior) == used.searchsorted(by_prior, "right")]
            words, values = np.append(used[best], unused), np.append(values[best], betas[unused])
            tops.append(words[np.lexsort((words, -values))[:n_words]])
        return np.array(tops, np.int64)


def checked_tokens_seen(value: object) -> float | None:
    return None if value is None else check_number("tokens_seen", value, 1e-30, 1e30)


def _dense(counts: Any, name: str) -> NDArray[np.float64]:
    require_memory(8 * counts.shape[0] * counts.shape[1], name)
    if isinstance(counts, np.ndarray):
        return counts.astype(np.float64, order="C")
    return np.asarray(counts.astype(np.float64).toarray("C"))


def stacked(tables: tuple[Table, ...]) -> Table:
    if len(tables) == 1:
        return tables[0]
    if all(isinstance(table, np.ndarray) for table in tables):
        return np.concatenate([np.asarray(table) for table in tables])
    return scipy.sparse.csr_array(
        scipy.sparse.vstack([scipy.sparse.csr_array(table) for table in tables], "csr")
    )
