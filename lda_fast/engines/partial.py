"""The partially collapsed samplers: draw the topics, and then the documents in parallel."""

from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import starts_of
from lda_fast._base.errors import check_choice
from lda_fast._base.isa import kernels, padded
from lda_fast._base.memory import aligned_zeros, require_memory
from lda_fast._base.threads import Workers
from lda_fast.corpus.tokens import Tokens
from lda_fast.engines.census import Census
from lda_fast.engines.orders import Portion, Recount
from lda_fast.engines.partial_plan import Plan, plan_sweep
from lda_fast.engines.protocol import Counts, Job, Schedule, Snapshot, Start, Table, in_memory
from lda_fast.engines.sampling import (
    KERNELS,
    Costs,
    checked_census,
    first_topics,
    schedule_sweeps,
    summary_of,
)
from lda_fast.engines.topic_step import DenseStep, SparseStep, most_hits
from lda_fast.engines.word_prior import PackedPrior
from lda_fast.priors import CountSummary, Priors


class PartlyCollapsed:
    """What the settings of the two methods have in common."""

    name: ClassVar[str]
    samples: ClassVar[bool] = True
    streams: ClassVar[bool] = False
    kernel: str

    @property
    def rule(self) -> str:
        return "dirichlet"

    def plan(self, job: Job, census: Census) -> Plan:
        if job.exact and self.rule != "dirichlet":
            raise ValueError("the Pólya urn is never exact; use method='partial_gibbs', which is")
        plan = plan_sweep(census, job.priors, self.rule, self.kernel)
        room = _room(job, plan, PackedPrior(job.priors, plan.word_ranks))
        costs = replace(plan.costs, word_bytes=plan.costs.word_bytes + room.n_bytes)
        return replace(plan, costs=costs)

    def schedule(self, job: Job, costs: Costs, has_topics: bool) -> Schedule:
        return schedule_sweeps(job, costs, has_topics)

    def start(self, job: Job, workers: Workers, start: Start) -> "PartialEngine":
        corpus = in_memory(job, self.name)
        plan = self.plan(job, checked_census(corpus.tokens))
        remedy = "kernel='sparse' may need less" if self.kernel == "dense" else _remedy(self.rule)
        plan.costs.require_memory(job, remedy)
        topics = first_topics(job, corpus, workers, start, plan.costs)
        engine = PartialEngine(job, corpus.tokens, plan, topics, workers)
        engine.schedule = self.schedule(job, plan.costs, topics is not None)
        return engine


@dataclass(frozen=True)
class PartialGibbs(PartlyCollapsed):
    """Settings for exact partially collapsed sampling: `LDA(method=PartialGibbs(kernel="dense"))`.

    Parameters
    ----------
    kernel : "auto", "dense" or "sparse"
        As for `Gibbs`.
    """

    name: ClassVar[str] = "partial_gibbs"
    kernel: str = "auto"

    def __post_init__(self) -> None:
        check_choice("kernel", self.kernel, KERNELS)


@dataclass(frozen=True)
class PolyaUrn(PartlyCollapsed):
    """Settings for the Pólya urn sampler: `LDA(method=PolyaUrn(draw="published"))`.

    Parameters
    ----------
    draw : "guarded" or "published"
        A word with n tokens in a topic gets the weight 1 + Poisson(n - 1) there; or Poisson(n), as
        in Terenin et al. (2018), which often drops a rare word from its own topic.
    kernel : "auto", "dense" or "sparse"
        As for `Gibbs`.
    """

    name: ClassVar[str] = "polya_urn"
    draw: str = "guarded"
    kernel: str = "auto"

    def __post_init__(self) -> None:
        check_choice("draw", self.draw, ("guarded", "published"))
        check_choice("kernel", self.kernel, KERNELS)

    @property
    def rule(self) -> str:
        return self.draw


def _remedy(rule: str) -> str:
    return ("method='polya_urn'" if rule == "dirichlet" else "a lower beta") + " needs far less"


class WeightRoom(NamedTuple):
    starts: NDArray[np.int64]  # of each word's room
    n_aliases: int
    n_bytes: int


def _room(job: Job, plan: Plan, prior: PackedPrior) -> WeightRoom:
    """Lists are packed as they are drawn, so much of their room is never touched."""
    counts, n_topics = plan.ranked_counts, job.n_topics
    if plan.dense or plan.rule == "dirichlet":
        longest = np.full_like(counts, n_topics)
    else:
        longest = np.minimum(counts, n_topics) + most_hits(n_topics, prior.betas)
        longest += n_topics * (prior.slots > 0)
    starts = starts_of(padded(longest) + (0 if plan.dense else kernels.LANES))
    n_aliases = 0 if plan.dense else int(starts[plan.n_frequent])
    return WeightRoom(starts, n_aliases, (4 if plan.dense else 6) * int(starts[-1]) + 8 * n_aliases)


class PartialEngine:
    """`corpus` is the one that was planned for, or its documents from the rank `first_doc`."""

    schedule: Schedule

    def __init__(
        self,
        job: Job,
        corpus: Tokens,
        plan: Plan,
        topics: NDArray[np.uint16] | None,
        workers: Workers,
        first_doc: int = 0,
    ) -> None:
        self._job, self._plan, self._workers = job, plan, workers
        self._prior = PackedPrior(job.priors, plan.word_ranks)
        portion = Portion.of(corpus, plan, first_doc)
        self._docs: DenseStep | SparseStep = (DenseStep if plan.dense else SparseStep)(
            job, portion, plan, topics, workers
        )
        self._n_groups, self._ranked_counts = len(portion.doc_groups), portion.ranked_counts
        self._words = self._recount(plan.word_ranks)
        self._factors = aligned_zeros((2, padded(job.n_topics)), np.float32)
        self._room = _room(job, plan, self._prior)
        self._sampler = self._new_sampler()

    def _recount(self, ranks: NDArray[np.int64]) -> Recount:
        docs, totals = self._docs, self._ranked_counts[ranks]
        return Recount(docs.orders, ranks, totals, self._job.n_topics, docs.rooms, of_words=True)

    def _new_sampler(self) -> "kernels.PartialSampler":
        n_topics, plan = self._job.n_topics, self._plan
        size = int(self._room.starts[-1]) + kernels.OVERRUN
        return kernels.PartialSampler(
            tokens=self._docs.orders.tokens,
            rule=kernels.DRAW_RULES[plan.rule],
            n_topics=n_topics,
            spans=np.zeros((len(plan.ranked_counts), 2), np.int64),
            topics=None if plan.dense else aligned_zeros((size,), np.uint16),
            weights=aligned_zeros((size,), np.float32),
            aliases=np.empty(self._room.n_aliases + 1, np.uint64),
            masses=np.zeros(plan.n_frequent + 1, np.float32),
            factors=self._factors,
            totals=np.zeros((len(plan.word_parts), padded(n_topics))),
            poisson=np.zeros(kernels.POISSON_CELLS, np.uint64),
            anchors=np.zeros(n_topics, np.int32),
            word_prior=self._prior.kernel,
        )

    def _follow(self, priors: Priors) -> None:
        """An urn's lists need more room as beta grows."""
        self._factors[0, : self._job.n_topics] = priors.alpha
        if not self._prior.follow(priors):
            return
        room = _room(self._job, self._plan, self._prior)
        if (np.diff(room.starts) > np.diff(self._room.starts)).any():
            del self._sampler
            require_memory(room.n_bytes, "Drawing the topics", _remedy(self._plan.rule))
            self._room = room
            self._sampler = self._new_sampler()

    def step(self, number: int, priors: Priors) -> bool:
        self._sweep(number, priors, None)
        return False

    def _sweep(self, number: int, priors: Priors, counts: "kernels.WordLists | None") -> None:
        self._follow(priors)
        sampler, plan = self._sampler, self._plan
        share, rooms = self._workers.share, self._docs.rooms

        def draw_words(part: int, room: "kernels.Room") -> None:
            first, last = plan.word_parts[part]
            sampler.draw_words(part, first, last, self._room.starts[first], room)

        def finish_words(part: int, room: "kernels.Room") -> None:
            sampler.finish_words(*plan.frequent_parts[part], room)

        sampler.start(self._job.seed, number, counts)
        share(draw_words, len(plan.word_parts), rooms)
        sampler.normalise()
        share(finish_words, len(plan.frequent_parts), rooms)
        share(partial(self._docs.sample, sampler), self._n_groups, rooms)

    def loo_log_likelihood(self) -> None:
        return None

    def summarize(self, priors: Priors) -> CountSummary:
        docs, words = (table.histogram(self._workers) for table in (self._docs, self._words))
        return summary_of(docs, words, self._plan.census)

    def counts(self, priors: Priors) -> Counts:
        return Counts(self._docs.counts(self._workers), self.word_counts())

    def word_counts(self) -> Table:
        words = self._words.counts(self._workers)
        return words.toarray() if self._plan.dense else words

    def snapshot(self) -> Snapshot:
        return {"topics": self._docs.orders.topics()}

    def close(self) -> Snapshot:
        del self._sampler
        state = self.snapshot()
        del self._docs, self._words
        return state
