"""Choose the Gibbs kernel, grid and schedule from the corpus and K, and never from the machine."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.isa import kernels, padded
from lda_fast.corpus.tokens import Tokens
from lda_fast.engines.grid import TINY_CORPUS, count_groups
from lda_fast.engines.protocol import Job, Schedule
from lda_fast.engines.tables import ListTable

KERNELS = ("auto", "dense", "sparse")

# Tokens in a block. Rows that move between cores cost more when they are wide, and a block of the
# sparse kernel opens each of its runs afresh, so both pay for larger blocks.
NARROW_BLOCK, WIDE_BLOCK, SPARSE_BLOCK = 8_192, 24_000, 40_000
# The rest is in nanoseconds, by the same model of the costs that chooses the kernel.
# The priors are learned as often as takes this share of the time: they and the topics pull each
# other along. An update costs this much, and one more for each cell.
PRIOR_SHARE, UPDATE_COST = 0.07, 2e6
DENSE_WARM_SWEEPS, SPARSE_WARM_SWEEPS = 50, 40  # what the start may cost
LEAST_SWEEPS, COST_PER_TOKEN, LEAST_COST, MOST_SWEEPS = 30, 2850, 1e9, 500


@dataclass(frozen=True)
class Plan:
    sparse: bool
    by_word: bool  # tokens are sorted by word within a block, else by document
    exact: bool
    n_groups: int
    table_bytes: int  # the count tables and their average
    sweep_cost: float  # nanoseconds, by a model
    update_cost: float  # of the priors
    warm_sweeps: int


def plan_gibbs(job: Job, tokens: Tokens, word_counts: NDArray[np.int64], kernel: str) -> Plan:
    n_topics, n_tokens = job.n_topics, job.corpus.n_tokens
    doc_lengths = np.diff(tokens.doc_starts)
    exact = job.exact or n_tokens < TINY_CORPUS

    # Nanoseconds a token, fitted to timings of both kernels. Only their comparison matters.
    doc_list, word_list = _list_length(doc_lengths, n_topics), _list_length(word_counts, n_topics)
    dense_cost = 8 + 0.17 * n_topics
    by_word = doc_list <= 1.5 * word_list  # a word's runs are longer, so fewer must be opened
    sparse_cost = 45 + 0.3 * (doc_list if by_word else word_list)
    sparse = sparse_cost < dense_cost if kernel == "auto" else kernel == "sparse"

    if sparse:
        entries = sum(int(ListTable.room(t, n_topics).sum()) for t in (doc_lengths, word_counts))
        table_bytes = entries * (ListTable.BYTES_PER_ENTRY + 24)
    else:
        entries = (len(doc_lengths) + len(word_counts)) * padded(n_topics)
        table_bytes = (len(doc_lengths) * 8 + len(word_counts) * 20) * padded(n_topics)
    narrow = padded(n_topics) <= kernels.NARROW
    block = SPARSE_BLOCK if sparse else NARROW_BLOCK if narrow else WIDE_BLOCK
    sweep_cost = n_tokens * (sparse_cost if sparse else dense_cost)
    return Plan(
        sparse=sparse,
        by_word=sparse and by_word,
        exact=exact,
        n_groups=1 if exact else count_groups(tokens, block),
        table_bytes=table_bytes,
        sweep_cost=sweep_cost,
        update_cost=UPDATE_COST + entries,
        warm_sweeps=SPARSE_WARM_SWEEPS if sparse else DENSE_WARM_SWEEPS,
    )


def schedule_gibbs(job: Job, plan: Plan, has_topics: bool) -> Schedule:
    """From a warm start the sweeps share out a fixed amount of work for each token."""
    plain = Schedule(
        MOST_SWEEPS, first_prior_update=10, prior_interval=5, passes_per_record=10, averages=True
    )
    if not job.warm or job.corpus.n_tokens < TINY_CORPUS:
        return plain
    n_sweeps = LEAST_SWEEPS + COST_PER_TOKEN * job.corpus.n_tokens / plan.sweep_cost
    n_sweeps = max(n_sweeps + (0 if has_topics else plan.warm_sweeps), LEAST_COST / plan.sweep_cost)
    return replace(
        plain,
        default_passes=min(5 * round(n_sweeps / 5), MOST_SWEEPS),
        first_prior_update=1,
        prior_interval=min(math.ceil(plan.update_cost / (PRIOR_SHARE * plan.sweep_cost)), 5),
        anneals=True,
    )


def _list_length(totals: NDArray[np.int64], n_topics: int) -> float:
    """Roughly how many topics the row of a typical token comes to hold.

    A row of n tokens settles near 2.5 * sqrt(n) topics, until it runs short of topics.
    """
    unbounded = np.minimum(2.5 * np.sqrt(totals), totals)
    lengths = unbounded * n_topics / (unbounded + n_topics)
    return float(np.sum(lengths * totals) / totals.sum())
