"""What the samplers share: their checks, their start, their schedule and their summaries."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lda_fast._base.memory import require_memory
from lda_fast._base.threads import Workers
from lda_fast.corpus import Corpus
from lda_fast.corpus.tokens import MOST_PER_ROW, Tokens
from lda_fast.engines.census import Census
from lda_fast.engines.grid import TINY_CORPUS
from lda_fast.engines.protocol import Job, Schedule, Start, restored
from lda_fast.engines.warm_start import fresh_topics
from lda_fast.priors import CountSummary, Histogram

KERNELS = ("auto", "dense", "sparse")
# The priors are learned as often as takes this share of the time: they and the topics pull each
# other along. An update costs this many nanoseconds beyond reading the counts.
PRIOR_SHARE, UPDATE_COST = 0.07, 2e6
STEERED_COST, BY_WORD_COST = 2, 40  # more for each token, if the word prior is not flat
LEAST_SWEEPS, COST_PER_TOKEN, LEAST_COST, MOST_SWEEPS = 30, 2850, 1e9, 500


@dataclass(frozen=True)
class Costs:
    """Times in nanoseconds, by a fixed model and never by the clock; and memory."""

    sweep: float
    summary: float
    warm_sweeps: int  # what a warm start may cost
    doc_bytes: float  # for the tokens and the documents' counts
    word_bytes: float

    def require_memory(self, job: Job, remedy: str = "") -> None:
        what = f"Fitting {job.n_topics:,} topics to {job.corpus.n_tokens:,} tokens"
        require_memory(self.doc_bytes + self.word_bytes, what, remedy)


def checked_census(tokens: Tokens) -> Census:
    check_whole(tokens)
    return check_rows(Census.of(tokens))


def check_rows(census: Census) -> Census:
    if max(census.word_counts.max(), census.lengths[0]) > MOST_PER_ROW:
        raise ValueError(f"one word or one document can have at most {MOST_PER_ROW:,} tokens")
    return census


def check_whole(tokens: Tokens, first_doc: int = 0) -> None:
    if tokens.weights is None:
        return
    entry = np.argmax(tokens.weights != np.floor(tokens.weights))
    row = first_doc + np.searchsorted(tokens.doc_starts, entry, side="right") - 1
    raise ValueError(
        f"row {row}, column {tokens.words[entry]} has the count {tokens.weights[entry]:g}. Gibbs "
        "sampling draws a topic for each occurrence of a word, so it needs whole counts. For "
        "weights such as TF-IDF use method='cvb0', or method='sdm' if the corpus is large"
    )


def first_topics(
    job: Job, corpus: Corpus, workers: Workers, start: Start, costs: Costs
) -> NDArray[np.uint16] | None:
    if start.state is not None:
        return restored(start.state, "topics", np.empty(corpus.n_tokens, np.uint16))
    return fresh_topics(job, corpus, workers, start, costs.warm_sweeps * costs.sweep)


def schedule_sweeps(job: Job, costs: Costs, has_topics: bool) -> Schedule:
    """From a warm start the sweeps share out a fixed amount of work for each token."""
    plain = Schedule(
        MOST_SWEEPS, first_prior_update=10, prior_interval=5, passes_per_record=10, averages=True
    )
    if not job.warm or job.corpus.n_tokens < TINY_CORPUS:
        return plain
    n_sweeps = LEAST_SWEEPS + COST_PER_TOKEN * job.corpus.n_tokens / costs.sweep
    n_sweeps = max(n_sweeps + (0 if has_topics else costs.warm_sweeps), LEAST_COST / costs.sweep)
    shaped = 0 if job.priors.flat else BY_WORD_COST if job.priors.by_word else STEERED_COST
    update = UPDATE_COST + costs.summary + shaped * job.corpus.n_tokens
    interval = math.ceil(update / (PRIOR_SHARE * costs.sweep))
    return replace(
        plain,
        default_passes=min(5 * round(n_sweeps / 5), MOST_SWEEPS),
        first_prior_update=1,
        prior_interval=min(interval, 5),
        anneals=True,
    )


def list_lengths(totals: NDArray[np.int64], n_topics: int) -> NDArray[np.float64]:
    """Roughly how many topics each row of a count table comes to hold.

    A row of n tokens settles near 2.5 * sqrt(n) topics, until it runs short of topics.
    """
    unbounded = np.minimum(2.5 * np.sqrt(totals), totals)
    return np.asarray(unbounded * n_topics / (unbounded + n_topics))


def typical_list_length(totals: NDArray[np.int64], n_topics: int, n_rows: ArrayLike = 1) -> float:
    """That of the row of a token picked at random, if `n_rows` have each total."""
    n_tokens = totals * np.asarray(n_rows)
    return float(np.sum(list_lengths(totals, n_topics) * n_tokens) / n_tokens.sum())


def summary_of(doc_topic: Histogram, word_topic: Histogram, census: Census) -> CountSummary:
    totals = Histogram.of(np.bincount(doc_topic.columns, doc_topic.counts * doc_topic.n_cells))
    n_words = len(census.word_counts)
    return CountSummary(doc_topic, census.doc_lengths(), word_topic.pooled(), totals, n_words)
