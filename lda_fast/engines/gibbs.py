"""Collapsed Gibbs sampling on the fixed grid, with the dense or the sparse kernel."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.errors import check_choice, check_integer
from lda_fast._base.isa import kernels, padded
from lda_fast._base.threads import Workers
from lda_fast.corpus.tokens import Tokens
from lda_fast.engines.census import Census
from lda_fast.engines.gibbs_plan import Plan, plan_gibbs
from lda_fast.engines.grid import Grid, GridPasses, check_size
from lda_fast.engines.protocol import Counts, Job, Schedule, Snapshot, Start, Table, in_memory
from lda_fast.engines.sampling import (
    KERNELS,
    Costs,
    checked_census,
    first_topics,
    schedule_sweeps,
    summary_of,
)
from lda_fast.engines.tables import DenseTable, ListTable, doc_count_type
from lda_fast.priors import CountSummary, Priors


@dataclass(frozen=True)
class Gibbs:
    """Settings for collapsed Gibbs sampling: `LDA(method=Gibbs(kernel="sparse"))`.

    Parameters
    ----------
    kernel : "auto", "dense" or "sparse"
        Both draw from the same distribution. "auto" takes the one that should be faster for
        the number of topics and the shape of the corpus.
    burn_in, prior_interval : int, optional
        Learn the priors only after `burn_in` sweeps, and on multiples of `prior_interval`. By
        default they are learned from the start, every few sweeps. With `burn_in`, beta is not
        annealed.
    record_interval : int
        The sweeps between entries of `history_`.
    """

    name: ClassVar[str] = "gibbs"
    samples: ClassVar[bool] = True
    streams: ClassVar[bool] = False
    kernel: str = "auto"
    burn_in: int | None = None
    prior_interval: int | None = None
    record_interval: int = 10

    def __post_init__(self) -> None:
        check_choice("kernel", self.kernel, KERNELS)
        for name, least in (("burn_in", 0), ("prior_interval", 1), ("record_interval", 1)):
            if (value := getattr(self, name)) is not None or name == "record_interval":
                vars(self)[name] = check_integer(name, value, least)

    def plan(self, job: Job, census: Census) -> Plan:
        check_size(census.n_docs, len(census.word_counts))
        return plan_gibbs(job, census, self.kernel)

    def schedule(self, job: Job, costs: Costs, has_topics: bool) -> Schedule:
        schedule = schedule_sweeps(job, costs, has_topics)
        if self.burn_in is not None:
            schedule = replace(schedule, first_prior_update=self.burn_in + 1, anneals=False)
        interval = self.prior_interval or schedule.prior_interval
        return replace(schedule, prior_interval=interval, passes_per_record=self.record_interval)

    def start(self, job: Job, workers: Workers, start: Start) -> "GibbsEngine":
        corpus = in_memory(job, self.name)
        plan = self.plan(job, checked_census(corpus.tokens))
        plan.costs.require_memory(job)
        topics = first_topics(job, corpus, workers, start, plan.costs)
        engine = GibbsEngine(job, corpus.tokens, plan, topics, workers)
        engine.step(0, job.priors)
        engine.restore_orders(start.state or {})
        engine.schedule = self.schedule(job, plan.costs, topics is not None)
        return engine


class GibbsEngine:
    """Step 0 adds the tokens to the empty tables."""

    schedule: Schedule

    def __init__(
        self,
        job: Job,
        corpus: Tokens,
        plan: Plan,
        topics: NDArray[np.uint16] | None,
        workers: Workers,
        group_docs: NDArray[np.int64] | None = None,
    ) -> None:
        self._workers, self._census, word_counts = workers, plan.census, plan.census.word_counts
        self._grid = Grid(
            corpus,
            word_counts,
            workers,
            n_groups=plan.n_groups,
            by_word=plan.by_word,
            interleave=1 if plan.sparse or plan.exact else kernels.batch_size(padded(job.n_topics)),
            group_docs=group_docs,
        )
        self._grid.place(topics, job.n_topics, job.seed)
        self._passes = GridPasses(self._grid, job, plan.exact, workers)
        self._build_tables(plan, job.n_topics, np.diff(corpus.doc_starts), word_counts)

    def _build_tables(
        self,
        plan: Plan,
        n_topics: int,
        doc_lengths: NDArray[np.int64],
        word_counts: NDArray[np.int64],
    ) -> None:
        row_counts, shared = np.empty_like(word_counts), self._passes.shared
        row_counts[self._grid.word_rows] = word_counts
        self._docs: DenseTable | ListTable
        self._words: DenseTable | ListTable
        self._sampler: kernels.GridSampler
        if plan.sparse:
            self._docs = ListTable(doc_lengths, n_topics, self._grid.group_docs)
            self._words = ListTable(row_counts, n_topics, self._grid.group_rows)
            self._sampler = kernels.SparseSampler(
                doc_topic=self._docs.lists,
                word_topic=self._words.lists,
                by_word=plan.by_word,
                **shared,
            )
        else:
            self._docs = DenseTable(doc_lengths, n_topics, doc_count_type(doc_lengths))
            self._words = DenseTable(row_counts, n_topics, np.int32)
            self._sampler = kernels.DenseSampler(
                doc_topic=self._docs.cells, word_topic=self._words.cells, **shared
            )

    def _tables(self) -> tuple[DenseTable | ListTable, DenseTable | ListTable]:
        return self._docs, self._words

    def _list_tables(self) -> dict[str, ListTable]:
        tables = zip(("doc_lists", "word_lists"), self._tables(), strict=True)
        return {name: table for name, table in tables if isinstance(table, ListTable)}

    def restore_orders(self, state: Snapshot) -> None:
        for name, table in self._list_tables().items():
            if name in state:
                table.restore_order(state[name])

    def step(self, number: int, priors: Priors) -> bool:
        self._passes.run(self._sampler, number, priors)
        return False

    def loo_log_likelihood(self) -> None:
        return None

    def summarize(self, priors: Priors) -> CountSummary:
        docs, words = (table.histogram(self._workers) for table in self._tables())
        return summary_of(docs, words, self._census)

    def counts(self, priors: Priors) -> Counts:
        return Counts(self._docs.counts(), self.word_counts())

    def word_counts(self) -> Table:
        return self._words.counts_of(self._grid.word_rows)

    def snapshot(self) -> Snapshot:
        return {**self._list_orders(), "topics": self._grid.topics()}

    def close(self) -> Snapshot:
        state = self._list_orders()
        del self._sampler, self._docs, self._words
        state["topics"] = self._grid.topics()
        del self._grid, self._passes
        return state

    def _list_orders(self) -> Snapshot:
        return {name: table.order() for name, table in self._list_tables().items()}
