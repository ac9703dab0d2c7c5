"""The one mini-batch driver (see _kernels/minibatch.pxd and word_rules.pxd)."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import add_into, starts_of
from lda_fast._base.isa import kernels, padded
from lda_fast._base.memory import aligned_zeros, require_memory
from lda_fast._base.threads import Workers
from lda_fast.corpus.tokens import Tokens
from lda_fast.engines.feed import Feed, Part
from lda_fast.engines.histograms import (
    Sheets,
    blank_sheets,
    expected_histogram,
    merged,
    most_large,
)
from lda_fast.priors import CountSummary, Histogram, Priors

MOST_BATCH_PAIRS, MOST_BATCH_CELLS = 1 << 15, 1 << 21  # so that a batch stays in the CPU's cache
PAIRS_PER_TASK, MOST_TASKS = 256, 64
FIRST_DOC_WEIGHT = 3  # how many times a topic starts with its own document
MOST_BATCHES_PER_CALL = 1 << 22


@dataclass(frozen=True)
class Rules:
    """The step after t batches is rate * (offset + t) ** -decay, and at most 1."""

    factor: str
    step: str
    doc_passes: int
    batch_size: int | None = None  # documents
    batches_per_pass: int = 128  # at least, if there is no batch size
    rate: float = 1.0
    offset: float = 1.0
    decay: float = 0.0


class Seen(NamedTuple):
    """What was measured on a part's documents."""

    doc_topic: Histogram
    doc_lengths: NDArray[np.float64]
    loo_log_likelihood: float


class Driver:
    """Holds the expected word-topic counts, and moves them by its rules."""

    def __init__(self, feed: Feed, n_topics: int, rules: Rules, workers: Workers) -> None:
        self.feed, self.n_topics, self.rules, self._workers = feed, n_topics, rules, workers
        shape = (feed.n_words, padded(n_topics))
        self._rows = aligned_zeros(shape, np.float32)
        self._target = aligned_zeros(shape, np.float32) if rules.step == "collect" else self._rows
        self._totals = aligned_zeros(shape[1:], np.float64)
        self.clocks = np.zeros(feed.n_words, np.int64)
        self.n_batches = 0
        self._step_sizes = np.ones(1, np.float32)
        self._base: NDArray[np.float32] | None = None
        self._base_totals, self._n_all_words = np.zeros(n_topics), feed.n_words

    @property
    def table(self) -> NDArray[np.float32]:
        """After a change to it, call `recount`."""
        return self._rows[:, : self.n_topics]

    def scatter(self, seed: int) -> None:
        """Start near the even split, with noise and a document each to tell the topics apart."""
        rng = np.random.default_rng([seed, 0])
        rng.random(out=self._rows, dtype=np.float32)
        self._rows += 0.5
        self._rows[:, self.n_topics :] = 0
        if self.rules.factor != "mean_field":  # which is so steep below 1 that noise would stick
            self._rows *= (self.feed.word_totals / self.n_topics).astype(np.float32)[:, None]
            part = self.feed.part(1, 0)
            docs = part.pairs.select(part.order[: self.n_topics])
            topics = np.repeat(np.arange(len(docs)), np.diff(docs.doc_starts))
            self._rows[docs.words, topics] += FIRST_DOC_WEIGHT * docs.counts
        self.recount()

    def build_on(
        self,
        priors: Priors,
        n_words: int,
        words: Any = slice(None),
        counts: Any = 0,
        totals: Any = 0,
    ) -> None:
        """Take in a word prior's shape, and a model's counts of the feed's `words` and its totals.

        The kernel has one beta, and what the prior has beyond that acts as counts.
        """
        self._base = aligned_zeros(self._rows.shape, np.float32)
        base = self._base[:, : self.n_topics]
        add_into(base, counts)
        if not priors.flat:
            base += (priors.word_betas(n_words)[words] - priors.least_beta)[:, None]
            add_into(base, 0 if priors.extra is None else priors.extra[words])
            totals = totals + priors.beta_sums(n_words) - priors.least_beta * n_words
        self._base_totals, self._n_all_words = totals, n_words
        self.recount()

    def recount(self) -> None:
        self._totals[:] = self._rows.sum(axis=0, dtype=np.float64)
        self._totals[: self.n_topics] += self._base_totals

    def adopt_collected(self) -> float:
        """Replace the table by what was collected. Returns how many tokens that moved."""
        self._rows, self._target = self._target, self._rows
        self._target -= self._rows
        moved = np.abs(self._target, out=self._target).sum(axis=0, dtype=np.float64)
        self._target[:] = 0
        return math.fsum(moved) / 2

    def learn(self, part: Part, priors: Priors) -> None:
        self._run(self._batches(part, priors, self.rules.step, self.rules.doc_passes), part)

    def measure(self, part: Part, priors: Priors, *, learn: bool) -> Seen:
        step = self.rules.step if learn else "none"
        batches = self._batches(part, priors, step, self.rules.doc_passes)
        lengths, n_pairs = part.doc_totals[part.order], part.sizes().sum()
        fits = np.ones((n_pairs * (self.rules.factor == "leave_one_out"), 2), np.float32)
        if len(fits):
            batches.keep_fits(fits)
        smalls, larges = zip(*self._run(batches, part, most_large(lengths.sum())), strict=True)
        loo = float(np.sum(np.log(fits[:, 0].copy()) * fits[:, 1], dtype=np.float64))
        return Seen(merged(smalls, larges, self.n_topics, kernels.CERTAIN), lengths, loo)

    def doc_topic(self, part: Part, priors: Priors, doc_passes: int) -> NDArray[np.float32]:
        """The documents' expected counts under the topics as they are."""
        result = np.zeros((len(part.pairs), self.n_topics), np.float32)
        batches = self._batches(part, priors, "none", doc_passes)
        batches.keep_doc_topic(result)
        self._run(batches, part)
        return result

    def draw(
        self,
        part: Part,
        priors: Priors,
        tokens: Tokens,
        topics: NDArray[np.uint16],
        seed: int,
        first_doc: int = 0,
    ) -> None:
        """As `learn`, and fill `topics` for the part's documents from each token's shares."""
        batches = self._batches(part, priors, self.rules.step, self.rules.doc_passes)
        batches.draw_topics(tokens.words, tokens.doc_starts, topics, seed, first_doc)
        self._run(batches, part)

    def summary(self, seen: Seen) -> CountSummary:
        """The documents that were seen stand for all."""
        totals = np.maximum(self._totals[: self.n_topics], 0)
        words = expected_histogram(self._rows, None, 2 * totals.sum(), self.n_topics, self._workers)
        scale = self.feed.total / max(seen.doc_lengths.sum(), 1e-30)
        return CountSummary(
            doc_topic=seen.doc_topic.times(scale),
            doc_lengths=Histogram.of(seen.doc_lengths).times(scale),
            word_topic=words.pooled(),
            topic_totals=Histogram.of(totals),
            n_words=self.feed.n_words,
        )

    def _batches(
        self, part: Part, priors: Priors, step: str, doc_passes: int
    ) -> "kernels.Minibatches":
        pairs, order, rules = part.pairs, part.order, self.rules
        width = padded(self.n_topics)
        offsets = starts_of(part.sizes())
        bounds = self._bounds(offsets, rules.batch_size if step == rules.step else None)
        sizes = np.diff(offsets[bounds])
        n_tasks = int(np.clip(sizes.mean() // PAIRS_PER_TASK, 1, MOST_TASKS))
        goals = offsets[bounds[:-1], None] + sizes[:, None] * np.arange(n_tasks) // n_tasks
        cuts = np.maximum(np.searchsorted(offsets, goals), bounds[:-1, None])
        n_pairs = max(int(sizes.max()), 1)
        require_memory(4 * n_pairs * width, f"A batch of {n_pairs:,} document-word pairs")
        alpha = aligned_zeros((width,), np.float32)
        alpha[: self.n_topics] = priors.alpha
        steps = np.ones((len(sizes), 2))
        if step == "per_word":
            self._count_batches(len(sizes))
        elif step == "all_words":
            clock = self._count_batches(len(sizes))
            totals = np.diff(starts_of(part.doc_totals[order], np.float64)[bounds])
            steps = self._steps(self._step_sizes[clock], totals)
        return kernels.Minibatches(
            topics=self._word_table(priors.least_beta, step),
            starts=pairs.doc_starts,
            words=pairs.words,
            counts=pairs.counts,
            schedule=np.stack([np.append(order, 0), offsets]),
            cuts=np.append(cuts, len(order)).astype(np.int64),
            steps=steps,
            alpha=alpha,
            doc_passes=doc_passes,
            rows=aligned_zeros((n_tasks + n_pairs, width), np.float32),
            indices=aligned_zeros(
                (kernels.index_room(self.feed.n_words, n_pairs, n_tasks),), np.int32
            ),
            cancelled=self._workers.cancelled,
        )

    def _bounds(self, offsets: NDArray[np.int64], batch_size: int | None) -> NDArray[np.int64]:
        """Where each batch starts in the order, and the end. The batches are nearly equal."""
        n_docs, n_pairs = len(offsets) - 1, int(offsets[-1])
        if batch_size:
            n_batches = int(np.clip(-(-n_docs // batch_size), 1, MOST_BATCHES_PER_CALL))
            return np.arange(n_batches + 1, dtype=np.int64) * n_docs // n_batches
        most = min(MOST_BATCH_PAIRS, MOST_BATCH_CELLS // padded(self.n_topics))
        size = min(max(self.feed.n_pairs // self.rules.batches_per_pass, 1), most)
        n_batches = int(np.clip(n_pairs // size, 1, MOST_BATCHES_PER_CALL))
        starts = np.searchsorted(offsets, np.arange(n_batches) * n_pairs // n_batches)
        return np.append(np.unique(starts[(starts < n_docs) | (starts == 0)]), n_docs)

    def _count_batches(self, n_batches: int) -> slice:
        """Returns their numbers, and makes sure that the step sizes reach that far."""
        rules, first = self.rules, self.n_batches
        self.n_batches += n_batches
        if len(self._step_sizes) <= self.n_batches:
            sizes = rules.rate * (rules.offset + np.arange(2 * self.n_batches)) ** -rules.decay
            # The last bits of a power can vary with the CPU, and must not reach the kernel.
            self._step_sizes = sizes.astype(np.float32)
        return slice(first, self.n_batches)

    def _steps(
        self, sizes: NDArray[np.float32], batch_totals: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """For each batch, the part of all words' counts that is kept, and the gain on its own."""
        used = batch_totals > 0
        step = np.minimum(sizes.astype(np.float64), 1 - 1e-6) * used
        return np.stack([1 - step, step * self.feed.total / np.where(used, batch_totals, 1)], 1)

    def _word_table(self, beta: float, step: str) -> "kernels.WordTable":
        return kernels.WordTable(
            table=self._rows,
            target=self._target,
            base=self._base,
            totals=self._totals,
            inverse=aligned_zeros(self._totals.shape, np.float32),
            word_totals=self.feed.word_totals.astype(np.float32),
            clocks=self.clocks,
            n_topics=self.n_topics,
            factor_rule=kernels.FACTOR_RULES[self.rules.factor],
            step_rule=kernels.STEP_RULES[step],
            step_sizes=self._step_sizes,
            beta=beta,
            beta_sum=beta * self._n_all_words,
        )

    def _run(
        self, batches: "kernels.Minibatches", part: Part, n_large: float | None = None
    ) -> list[Sheets]:
        """Returns each thread's tally of the documents, if given room for its large cells."""
        n_threads = min(self._workers.n_threads, batches.most_threads())
        longest = int(part.sizes().max(initial=1))
        shape = (2 + kernels.WORK_ROWS + longest, padded(self.n_topics))
        require_memory(
            4 * math.prod(shape) * n_threads, f"A document of {longest:,} different words"
        )

        def work(_: int) -> Sheets:
            small, large = blank_sheets(n_large or 0, self.n_topics)
            n_listed = batches.work(
                aligned_zeros(shape, np.float32),
                np.zeros(longest, np.float32),
                np.empty(self.feed.n_words, np.int32),
                None if n_large is None else small,
                large,
            )
            return small, large[:n_listed]

        return self._workers.run(work, n_threads)
