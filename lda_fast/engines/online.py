"""The methods that keep nothing for each document: SDM, SCVB0, VB and SVB."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from lda_fast._base.arrays import add_into
from lda_fast._base.errors import check_integer, check_number
from lda_fast._base.isa import padded
from lda_fast._base.memory import require_memory
from lda_fast._base.threads import Workers
from lda_fast.corpus import Corpus, Stream
from lda_fast.engines.census import BYTES_PER_WORD
from lda_fast.engines.convergence import has_converged
from lda_fast.engines.exemplars import exemplar_counts
from lda_fast.engines.feed import Feed
from lda_fast.engines.minibatch import Driver, Rules, Seen
from lda_fast.engines.protocol import (
    Counts,
    Job,
    Schedule,
    Snapshot,
    Start,
    Table,
    restored,
)
from lda_fast.engines.warm_start import fresh_topics
from lda_fast.priors import CountSummary, Priors

# Until the table has seen this many parts, or a pass, its counts say little about the priors.
PARTS_BEFORE_PRIORS = 8
FINAL_DOC_PASSES = 6
MOST_VB_PASSES = 100


@dataclass(frozen=True)
class _Stochastic:
    samples: ClassVar[bool] = False
    streams: ClassVar[bool] = True
    batch_size: int | None = None
    doc_passes: int = 3
    offset: float = 1.0
    decay: float = 0.4

    def __post_init__(self) -> None:
        # Stored as plain numbers, since NumPy's own do not go into JSON.
        if self.batch_size is not None:
            vars(self)["batch_size"] = check_integer("batch_size", self.batch_size, 1)
        vars(self).update(
            doc_passes=check_integer("doc_passes", self.doc_passes, 1, 10_000),
            offset=check_number("offset", self.offset, 1, 1e9),
            decay=check_number("decay", self.decay, 0, 1),
        )


@dataclass(frozen=True)
class SDM(_Stochastic):
    """Settings for stochastic divergence minimisation: `LDA(method=SDM(batch_size=256))`.

    Parameters
    ----------
    batch_size : int, optional
        Documents in a batch. By default a pass has 128 batches, or more if those are large.
    doc_passes : int
        The most passes over a document each time it is visited.
    offset, decay : float
        A word that has been in t batches takes a step of (offset + t) ** -decay.
    """

    name: ClassVar[str] = "sdm"

    def start(self, job: Job, workers: Workers, start: Start) -> "OnlineEngine":
        return OnlineEngine(job, Rules("leave_one_out", "per_word", **vars(self)), workers, start)


@dataclass(frozen=True)
class SCVB0(_Stochastic):
    """Settings for stochastic CVB0. `batch_size` and `doc_passes` are as for `SDM`.

    Parameters
    ----------
    rate, offset, decay : float
        After t batches, all words take a step of rate * (offset + t) ** -decay, and at most 1.
    """

    name: ClassVar[str] = "scvb0"
    offset: float = 10.0
    decay: float = 0.6
    rate: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self)["rate"] = check_number("rate", self.rate, 1e-9, 1e9)

    def start(self, job: Job, workers: Workers, start: Start) -> "OnlineEngine":
        return OnlineEngine(job, Rules("plain", "all_words", **vars(self)), workers, start)


@dataclass(frozen=True)
class SVB(_Stochastic):
    """Settings for stochastic variational Bayes.

    `batch_size` and `doc_passes` are as for `SDM`, but by default a pass has 16 batches or more.

    Parameters
    ----------
    offset, decay : float
        After t batches, all words take a step of (offset + t) ** -decay.
    """

    name: ClassVar[str] = "svb"
    doc_passes: int = 100
    offset: float = 10.0
    decay: float = 0.7

    def start(self, job: Job, workers: Workers, start: Start) -> "OnlineEngine":
        rules = Rules("mean_field", "all_words", batches_per_pass=16, **vars(self))
        return OnlineEngine(job, rules, workers, start)


@dataclass(frozen=True)
class VB:
    """Settings for batch variational Bayes.

    Parameters
    ----------
    doc_passes : int
        The most passes over a document each time it is visited.
    tolerance : float
        With `n_iter=None`, stop once a pass moves less than this share of the tokens that set
        the topics apart.
    """

    name: ClassVar[str] = "vb"
    samples: ClassVar[bool] = False
    streams: ClassVar[bool] = True
    doc_passes: int = 100
    tolerance: float = 0.01

    def __post_init__(self) -> None:
        vars(self).update(
            doc_passes=check_integer("doc_passes", self.doc_passes, 1, 10_000),
            tolerance=check_number("tolerance", self.tolerance, 0, 1),
        )

    def start(self, job: Job, workers: Workers, start: Start) -> "OnlineEngine":
        rules = Rules("mean_field", "collect", self.doc_passes)
        return OnlineEngine(job, rules, workers, start, self.tolerance)


def _default_passes(n_pairs: int) -> int:
    """A larger corpus makes more steps in a pass: 20 passes for 2.5 million pairs, 2 for 250."""
    return int(np.clip(round(math.sqrt(1e9 / n_pairs)), 2, 50))


class OnlineEngine:
    def __init__(
        self, job: Job, rules: Rules, workers: Workers, start: Start, tolerance: float = 0
    ) -> None:
        corpus, self._tolerance = job.corpus, tolerance
        assert isinstance(corpus, Corpus | Stream)
        self._batch = rules.step == "collect"
        self._may_stop = self._batch and job.until_converged
        # The table, what is collected and the result; a Corpus also has its pairs and its result.
        n_tables = 2 + self._batch + (not job.priors.flat)
        n_bytes = corpus.n_words * (4 * n_tables * padded(job.n_topics) + BYTES_PER_WORD)
        what = f"Fitting {job.n_topics:,} topics to {corpus.n_words:,} words"
        require_memory(n_bytes, what)
        if isinstance(corpus, Corpus):
            n_bytes += 8 * corpus.n_tokens + 4 * len(corpus) * job.n_topics
            require_memory(n_bytes, f"{what} and {len(corpus):,} documents", "a Stream needs less")
        topics, seeded = None, job.seeds is not None
        if start.state is None and isinstance(corpus, Corpus):
            warm = job.warm and (rules.factor == "mean_field" or seeded)
            topics = fresh_topics(replace(job, warm=warm), corpus, workers, start)
        self._feed = feed = Feed(corpus, job.seed)
        self._driver = driver = Driver(feed, job.n_topics, rules, workers)
        if not job.priors.flat:
            driver.build_on(job.priors, feed.n_words)
        if start.state is not None:
            saved = {**start.state, "word_topic": np.asarray(start.word_topic)}
            driver.table[:] = restored(saved, "word_topic", driver.table)
            n_batches = restored(saved, "n_batches", np.zeros(1, np.int64))[0]
            driver.n_batches = check_integer("the saved number of batches", n_batches, 0)
            driver.clocks[:] = restored(saved, "clocks", driver.clocks).clip(0, n_batches)
            driver.recount()
        elif topics is not None and isinstance(corpus, Corpus):
            weights = corpus.tokens.weights
            np.add.at(
                driver.table, (corpus.tokens.words, topics), 1 if weights is None else weights
            )
            driver.recount()
        else:
            driver.scatter(job.seed)
            if job.seeds is not None:
                add_into(driver.table, exemplar_counts(feed.part(1, 0).pairs, job.seeds))
                driver.recount()
        n_parts = feed.n_parts
        if self._batch:
            self.schedule = Schedule(MOST_VB_PASSES, n_parts, n_parts, prior_interval=n_parts)
        else:
            first_update = min(n_parts, PARTS_BEFORE_PRIORS)
            self.schedule = Schedule(_default_passes(feed.n_pairs), n_parts, first_update)
        self._seen: Seen | None = None
        self._loo = 0.0

    def step(self, number: int, priors: Priors) -> bool:
        epoch, index = divmod(number - 1, self._feed.n_parts)
        seen = self._driver.measure(self._feed.part(epoch + 1, index), priors, learn=True)
        if seen.doc_lengths.any() or index == 0:
            self._seen = seen
        self._loo = seen.loo_log_likelihood + (self._loo if index else 0)
        if index < self._feed.n_parts - 1:
            return False
        driver = self._driver
        moved = driver.adopt_collected() if self._batch else math.inf
        driver.recount()
        return self._may_stop and has_converged(moved, driver.table, self._tolerance)

    def loo_log_likelihood(self) -> float | None:
        return self._loo if self._seen and self._driver.rules.factor == "leave_one_out" else None

    def summarize(self, priors: Priors) -> CountSummary:
        seen = self._seen or self._driver.measure(self._feed.part(1, 0), priors, learn=False)
        return self._driver.summary(seen)

    def counts(self, priors: Priors) -> Counts:
        driver, everything = self._driver, self._feed.everything
        passes = max(driver.rules.doc_passes, FINAL_DOC_PASSES)
        return Counts(
            driver.doc_topic(everything, priors, passes) if everything else None, driver.table
        )

    def word_counts(self) -> Table:
        return self._driver.table

    def snapshot(self) -> Snapshot:
        driver = self._driver
        return {"clocks": driver.clocks.copy(), "n_batches": np.array([driver.n_batches], np.int64)}

    def close(self) -> Snapshot:
        return self.snapshot()
