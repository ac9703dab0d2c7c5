"""Partially collapsed Gibbs sampling on the card, behind the protocol of every engine."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from lda_fast._base.memory import require_memory
from lda_fast._base.threads import Workers
from lda_fast.engines import Counts, Job, PartialGibbs, Snapshot, Start, Starter, Table
from lda_fast.engines.protocol import in_memory
from lda_fast.engines.sampling import Costs, checked_census, schedule_sweeps, summary_of
from lda_fast.gpu.beginning import begin
from lda_fast.gpu.card import SAMPLING, TABLES, release_unused, require_card_memory, using_card
from lda_fast.gpu.pieces import cut_documents
from lda_fast.gpu.sampler import Sampler, bytes_needed
from lda_fast.priors import CountSummary, Priors

TOKEN_COST = 0.2  # nanoseconds in a sweep
WORD_COLUMNS = 4  # of the words' histogram, which is pooled anyway: fewer would contend


@contextmanager
def starting_on_gpu() -> Iterator[Starter]:
    with using_card(SAMPLING, TABLES):
        yield GpuEngine


class GpuEngine:
    def __init__(self, job: Job, workers: Workers, start: Start) -> None:
        corpus = in_memory(job, PartialGibbs.name)
        self._census, self._n_topics = checked_census(corpus.tokens), job.n_topics
        pieces = cut_documents(corpus.tokens.doc_starts)
        what = f"Fitting {job.n_topics:,} topics to {corpus.n_tokens:,} tokens"
        require_card_memory(bytes_needed(corpus.tokens, pieces, job.priors), what)
        n_rows = len(corpus), corpus.n_words
        results = sum(min(4 * n * job.n_topics, 12 * corpus.n_tokens) for n in n_rows)
        require_memory(2 * corpus.n_tokens + results, what)
        self._sampler = Sampler(corpus.tokens, pieces, job.priors, job.seed)
        begin(self._sampler, job, corpus, workers, start)
        release_unused()  # or smaller arrays would split the start's blocks
        costs = Costs(TOKEN_COST * corpus.n_tokens, 0, 0, 0, 0)
        self.schedule = schedule_sweeps(job, costs, has_topics=True)

    def step(self, number: int, priors: Priors) -> bool:
        sampler = self._sampler
        sampler.follow(priors)
        sampler.draw_topics(sampler.word_topic, number)
        sampler.sample_documents(number)
        return False

    def loo_log_likelihood(self) -> None:
        return None

    def summarize(self, priors: Priors) -> CountSummary:
        n_tokens = self._census.n_tokens
        docs = self._sampler.doc_topic().histogram(n_tokens, self._n_topics)
        words = self._sampler.word_topic.histogram(n_tokens, WORD_COLUMNS)
        return summary_of(docs, words, self._census)

    def counts(self, priors: Priors) -> Counts:
        return Counts(self._sampler.doc_topic(), self._sampler.word_topic)

    def word_counts(self) -> Table:
        return self._sampler.word_topic.fetched()

    def snapshot(self) -> Snapshot:
        return {"topics": np.asarray(self._sampler.topics.get())}

    def close(self) -> Snapshot:
        state = self.snapshot()
        del self._sampler
        return state
