"""Collapsed Gibbs sampling on the fixed grid, with the dense or the sparse kernel."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import all_below
from lda_fast._base.errors import check_choice
from lda_fast._base.isa import kernels, padded
from lda_fast._base.memory import aligned_zeros, require_memory
from lda_fast._base.threads import Workers
from lda_fast.corpus.tokens import MOST_PER_ROW
from lda_fast.engines.gibbs_plan import KERNELS, Plan, plan_gibbs
from lda_fast.engines.grid import Grid, check_size
from lda_fast.engines.protocol import Counts, Job, Snapshot
from lda_fast.engines.tables import DenseTable, ListTable
from lda_fast.priors import CountSummary, Histogram, Priors

BYTES_PER_TOKEN = 10  # in the grid, and its topic in the result
BYTES_PER_WORD = 100  # for cutting the grid


@dataclass(frozen=True)
class Gibbs:
    """Settings for collapsed Gibbs sampling: `LDA(method=Gibbs(kernel="sparse"))`.

    Parameters
    ----------
    kernel : "auto", "dense" or "sparse"
        Both draw from the same distribution. "auto" takes the one that should be faster for
        the number of topics and the shape of the corpus.
    """

    name: ClassVar[str] = "gibbs"
    kernel: str = "auto"

    def __post_init__(self) -> None:
        check_choice("kernel", self.kernel, KERNELS)

    def start(self, job: Job, workers: Workers, snapshot: Snapshot) -> "GibbsEngine":
        corpus = job.corpus
        check_size(len(corpus), corpus.n_words)
        require_memory(corpus.n_words * BYTES_PER_WORD, f"A vocabulary of {corpus.n_words:,} words")
        word_counts = corpus.tokens.word_counts()
        if max(word_counts.max(), corpus.doc_lengths.max()) > MOST_PER_ROW:
            raise ValueError(f"one word or one document can have at most {MOST_PER_ROW:,} tokens")
        plan = plan_gibbs(job, word_counts, self.kernel)
        require_memory(
            corpus.n_tokens * BYTES_PER_TOKEN + plan.table_bytes,
            f"Fitting {job.n_topics:,} topics to {corpus.n_tokens:,} tokens",
        )
        return GibbsEngine(job, plan, word_counts, workers, snapshot)


class GibbsEngine:
    def __init__(
        self,
        job: Job,
        plan: Plan,
        word_counts: NDArray[np.int64],
        workers: Workers,
        snapshot: Snapshot,
    ) -> None:
        self._job, self._workers = job, workers
        width, n_groups = padded(job.n_topics), plan.n_groups
        self._doc_lengths = Histogram.of(job.corpus.doc_lengths)
        self._grid = Grid(
            job.corpus.tokens,
            word_counts,
            workers,
            n_groups=n_groups,
            by_word=plan.by_word,
            interleave=1 if plan.sparse or plan.exact else kernels.batch_size(width),
        )
        self._grid.place(self._checked_topics(snapshot), job.n_topics, job.seed)
        self._group_totals = aligned_zeros((kernels.KEPT_ROUNDS, n_groups, width), np.int64)
        self._priors = aligned_zeros((2, width), np.float32)
        self._scratch = [
            (
                aligned_zeros((width,), np.int64),
                aligned_zeros((kernels.SCRATCH_ROWS, width), np.float32),
            )
            for _ in range(min(workers.n_threads, n_groups))
        ]
        self._build_tables(plan, word_counts)
        self.step(0, Priors(np.ones(job.n_topics), 1.0))  # only counts, so any priors do
        for name, table in self._list_tables().items():
            if name in snapshot:
                table.restore_order(snapshot[name])

    def _checked_topics(self, snapshot: Snapshot) -> NDArray[np.uint16] | None:
        topics = snapshot.get("topics")
        if topics is None:
            return None
        n_tokens, n_topics = self._job.corpus.n_tokens, self._job.n_topics
        if topics.shape != (n_tokens,):
            raise ValueError(f"init has {topics.size:,} topics but the corpus {n_tokens:,} tokens")
        if topics.dtype.kind not in "ui" or not all_below(topics, n_topics):
            raise ValueError(f"init must hold whole numbers from 0 to {n_topics - 1}")
        return np.ascontiguousarray(topics, np.uint16)

    def _build_tables(self, plan: Plan, word_counts: NDArray[np.int64]) -> None:
        n_topics, doc_lengths = self._job.n_topics, self._job.corpus.doc_lengths
        row_counts = np.empty_like(word_counts)
        row_counts[self._grid.word_rows] = word_counts
        shared: dict[str, Any] = {
            "token_grid": self._grid.tokens,
            "progress": aligned_zeros((plan.n_groups,), np.int32),
            "group_totals": self._group_totals,
            "n_topics": n_topics,
            "exact": plan.exact,
        }
        self._docs: DenseTable | ListTable
        self._words: DenseTable | ListTable
        self._sampler: kernels.GridSampler
        if plan.sparse:
            self._docs = ListTable(doc_lengths, n_topics)
            self._words = ListTable(row_counts, n_topics)
            self._sampler = kernels.SparseSampler(
                doc_topic=self._docs.lists,
                word_topic=self._words.lists,
                by_word=plan.by_word,
                **shared,
            )
        else:
            short = doc_lengths.max() <= np.iinfo(np.uint16).max
            self._docs = DenseTable(doc_lengths, n_topics, np.uint16 if short else np.int32)
            self._words = DenseTable(row_counts, n_topics, np.int32)
            self._sampler = kernels.DenseSampler(
                doc_topic=self._docs.cells, word_topic=self._words.cells, **shared
            )

    def _list_tables(self) -> dict[str, ListTable]:
        tables = {"doc_lists": self._docs, "word_lists": self._words}
        return {name: table for name, table in tables.items() if isinstance(table, ListTable)}

    def step(self, iteration: int, priors: Priors) -> None:
        n_topics, n_threads = self._job.n_topics, len(self._scratch)
        self._priors[0, :n_topics], self._priors[1, :n_topics] = priors.alpha, priors.beta
        beta_sum = float(self._priors[1, 0]) * self._job.corpus.n_words
        self._sampler.start_pass(self._priors, beta_sum, self._job.seed, iteration)
        n_groups = self._grid.n_groups
        self._workers.run(
            lambda i: self._sampler.work(i * n_groups // n_threads, *self._scratch[i]), n_threads
        )

    def summarize(self) -> CountSummary:
        docs = self._docs.histogram(self._workers)
        totals = np.bincount(docs.columns, docs.counts * docs.n_cells).astype(np.int64)
        return CountSummary(
            doc_topic=docs,
            doc_lengths=self._doc_lengths,
            word_topic=self._words.histogram(self._workers).pooled(),
            topic_totals=Histogram.of(totals),
            n_words=self._job.corpus.n_words,
        )

    def counts(self) -> Counts:
        return Counts(self._docs.counts(), self._words.counts()[self._grid.word_rows])

    def snapshot(self) -> Snapshot:
        return {**self._list_orders(), "topics": self._grid.topics()}

    def close(self) -> Snapshot:
        orders = self._list_orders()
        del self._sampler, self._docs, self._words
        topics = self._grid.topics()
        del self._grid
        return {**orders, "topics": topics}

    def _list_orders(self) -> Snapshot:
        return {name: table.order() for name, table in self._list_tables().items()}
