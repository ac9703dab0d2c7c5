"""The start that init="auto" gives: topics drawn from a short, noisy run of SDM.

SDM infers each document afresh at every visit, so whole documents can change topic, which takes a
sampler hundreds of sweeps. Its settings here are for exploring, and not for its own estimates.
"""

import math

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import PIECE, row_ranges
from lda_fast._base.isa import padded
from lda_fast._base.memory import require_memory
from lda_fast._base.threads import Workers
from lda_fast.corpus import Corpus
from lda_fast.corpus.tokens import Tokens
from lda_fast.engines.exemplars import exemplar_counts, seeded_topics
from lda_fast.engines.feed import Feed, Part
from lda_fast.engines.grid import TINY_CORPUS
from lda_fast.engines.minibatch import Driver, Rules
from lda_fast.engines.protocol import Job, Start, Table
from lda_fast.priors import Priors

DECAY, BATCHES_PER_PASS = 0.2, 512
ALPHA_SUM = 0.5  # documents commit to a few topics
BETA_SHARE = 0.06  # of the mean count in a cell of the word-topic table
LEAST_PASSES, MOST_PASSES, MOST_DOC_PASSES = 2, 20, 3
# Nanoseconds for one pair in one pass over its document; gathering and learning cost two more.
PAIR_COST, CELL_COST = 10, 0.23


def fresh_topics(
    job: Job, corpus: Corpus, workers: Workers, start: Start, nanoseconds: float | None = None
) -> NDArray[np.uint16] | None:
    """Each token's first topic: given, warm, or seeded. None leaves them to chance."""
    topics = warm_topics(job, corpus, workers, nanoseconds) if job.warm else start.topics
    if topics is None and job.seeds is not None:
        return seeded_topics(corpus.tokens, job.seeds, job.seed)
    return topics


def warm_topics(
    job: Job, corpus: Corpus, workers: Workers, nanoseconds: float | None
) -> NDArray[np.uint16] | None:
    """A topic for each token; or None if the corpus is tiny, or too little fits in that time.

    The time is by a fixed model of the costs, and never by the clock.
    """
    if corpus.n_tokens < TINY_CORPUS or job.n_topics == 1:
        return None
    feed, width = Feed(corpus, job.seed), padded(job.n_topics)
    # A short document settles at once, and further passes over it gave less coherent topics.
    doc_passes = int(np.clip(round(math.sqrt(feed.n_pairs / feed.n_docs) / 3), 1, MOST_DOC_PASSES))
    n_passes = MOST_PASSES // 2
    if nanoseconds is not None:
        cost = (feed.n_pairs + feed.n_words) * (2 + doc_passes) * (PAIR_COST + CELL_COST * width)
        n_passes = min(int(nanoseconds / cost), MOST_PASSES)
    if n_passes < LEAST_PASSES:
        return None
    require_memory(
        (4 if job.priors.extra is None else 8) * feed.n_words * width,
        f"A start for {job.n_topics:,} topics",
        "init='random' needs none",
    )
    priors = exploring(job, feed.total, feed.n_words)
    rules = Rules(
        "leave_one_out", "per_word", doc_passes, batches_per_pass=BATCHES_PER_PASS, decay=DECAY
    )
    driver = Driver(feed, job.n_topics, rules, workers)
    if job.seeds is not None:  # the examples stay in their topics throughout
        held = exemplar_counts(corpus.tokens, job.seeds)
        driver.build_on(priors, feed.n_words, counts=held, totals=held.sum(axis=0))
    elif not priors.flat:
        driver.build_on(priors, feed.n_words)
    driver.scatter(job.seed)
    topics = np.zeros(corpus.n_tokens, np.uint16)
    for epoch in range(1, n_passes + 1):
        for index in range(feed.n_parts):
            part = feed.part(epoch, index)
            if epoch < n_passes:
                driver.learn(part, priors)
            else:
                driver.draw(part, priors, corpus.tokens, topics, job.seed)
    if priors.flat and np.ptp(job.priors.alpha) > 0:
        # A sampler could hardly swap whole topics later, so the larger go to the larger alphas.
        by_size = np.argsort(driver.table.sum(axis=0, dtype=np.float64), kind="stable")
        numbers = np.empty(job.n_topics, np.uint16)
        numbers[by_size] = np.argsort(job.priors.alpha, kind="stable")
        return numbers[topics]
    return topics


def topics_by_counts(
    job: Job, tokens: Tokens, counts: Table, first_doc: int, workers: Workers
) -> NDArray[np.uint16]:
    """Draw a topic for each token, given the word-topic counts of other documents' start.

    A document's draws depend on its number, counted from `first_doc`, and on no other document.
    """
    require_memory(
        8 * tokens.n_words * padded(job.n_topics), f"A start for {job.n_topics:,} topics"
    )
    priors = exploring(job, float(counts.sum(dtype=np.float64)), tokens.n_words)
    topics, driver = np.empty(len(tokens.words), np.uint16), None
    for first, last in row_ranges(tokens.doc_starts, 8 * PIECE):
        block = Corpus(tokens.select(np.arange(first, last)))
        if block.n_tokens == 0:
            continue
        if driver is None:
            rules = Rules("plain", "none", MOST_DOC_PASSES)
            driver = Driver(Feed(block, job.seed), job.n_topics, rules, workers)
            totals = counts.sum(axis=0, dtype=np.float64)
            driver.build_on(priors, tokens.n_words, counts=counts, totals=totals)
        own = topics[tokens.doc_starts[first] : tokens.doc_starts[last]]
        driver.draw(Part.of(block), priors, block.tokens, own, job.seed, first_doc + first)
    return topics


def exploring(job: Job, total: float, n_words: int) -> Priors:
    beta = max(BETA_SHARE * total / (n_words * job.n_topics), 1e-6)
    return Priors(np.full(job.n_topics, ALPHA_SUM / job.n_topics), beta, job.priors.extra)
