"""Choose how a partially collapsed sweep is cut up: from the corpus and K, never the machine."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import places_among, row_ranges, starts_of
from lda_fast._base.isa import kernels, padded
from lda_fast.engines.census import Census
from lda_fast.engines.sampling import Costs, list_lengths, typical_list_length
from lda_fast.priors import Priors

# Tokens in a group. The sparse step opens each frequent word for each group, so it needs more of
# them as the lists grow. The dense step wants the rows of a group's documents in the cache.
LEAST_GROUP, GROUP, GROUP_PER_TOPIC, GROUPS_WANTED = 10_000, 100_000, 100, 16
GROUP_CELLS = 400_000
LEAST_LIST = 16  # a shorter document takes as much room as one of this length
WORDS_PER_TOKEN = 4  # at most, since laying a group out passes over the vocabulary
WORD_PARTS, LEAST_PART_COST = 128, 500_000
WARM_SWEEPS = 50
MOST_WARM_CELLS = 16  # for each token; a warm start's table is dense
BYTES_PER_TOKEN = 20  # in two orders, and its topic in the result
BYTES_PER_COUNT = 24  # of a sparse table: the last one, their average, and room to add them
BYTES_PER_CELL = 10  # of a dense one

# Nanoseconds, fitted to timings: for a token, and for each cell or entry that it is weighed by.
DENSE_COST = 4, 0.18
BY_DOCUMENT_COST = 26, 0.35
BY_WORD_COST = 38, 0.25
OPEN_COST = 60, 1.0  # of a frequent word in a group
ALIAS_COST, POISSON_COST, GAMMA_COST = 5, 8, 25  # for an entry
SMALL_GAMMA_COST, LISTING_COST, ROW_COST = 4, 1.3, 0.3  # for a cell


@dataclass(frozen=True, eq=False)
class Plan:
    """Words are ranked by falling count, and documents by falling length.

    The words that have no tokens share the last rank, since only the sum of their weights matters.
    """

    rule: str
    dense: bool
    census: Census
    ranked_counts: NDArray[np.int64]
    word_ranks: NDArray[np.int64]
    n_frequent: int  # words that go by word: all, in the dense step
    doc_groups: list[tuple[int, int]]
    word_parts: list[tuple[int, int]]
    frequent_parts: list[tuple[int, int]]
    costs: Costs


def plan_sweep(census: Census, priors: Priors, rule: str, kernel: str) -> Plan:
    word_counts, n_docs, dirichlet = census.word_counts, census.n_docs, rule == "dirichlet"
    word_ids = np.argsort(-word_counts, kind="stable")
    n_ranks = min(int(np.count_nonzero(word_counts)) + 1, len(word_counts))
    ranks = np.minimum(places_among(word_ids, len(word_ids)), n_ranks - 1)
    counts = word_counts[word_ids[:n_ranks]]
    n_tokens, n_topics, width = int(counts.sum()), len(priors.alpha), padded(len(priors.alpha))

    occupied = list_lengths(counts, n_topics)
    betas = np.bincount(ranks, priors.word_betas(len(ranks)))
    if dirichlet:  # whose empty cells are listed unless they underflow
        entries = occupied + n_topics * betas / (betas + 0.02)
        draws = counts + GAMMA_COST * occupied + SMALL_GAMMA_COST * width
    else:
        entries = occupied + n_topics * np.minimum(betas, 1)
        draws = counts + POISSON_COST * entries

    groups = _groups(census, n_ranks, GROUP + GROUP_PER_TOPIC * n_topics, LEAST_LIST)
    by_document = counts * _cost(BY_DOCUMENT_COST, entries)
    doc_list = typical_list_length(census.lengths, n_topics, census.n_docs_of)
    by_word = counts * _cost(BY_WORD_COST, doc_list)
    by_word += np.minimum(counts, len(groups)) * _cost(OPEN_COST, entries) + ALIAS_COST * entries
    savings = starts_of(by_document - by_word, np.float64)
    n_frequent = int(savings.argmax())
    sparse_cost = by_document.sum() - savings.max() + dirichlet * LISTING_COST * width * len(counts)
    dense_cost = n_tokens * _cost(DENSE_COST, width) + ROW_COST * width * (len(counts) + n_docs)

    dense = bool(dense_cost < sparse_cost) if kernel == "auto" else kernel == "dense"
    if dense:
        groups = _groups(census, len(counts), GROUP, width * GROUP // GROUP_CELLS)
        doc_bytes, word_bytes = (BYTES_PER_CELL * n * width for n in (n_docs, len(word_counts)))
    else:
        doc_bytes = BYTES_PER_COUNT * int(list_lengths(census.lengths, n_topics) @ census.n_docs_of)
        doc_bytes += 16 * len(groups) * n_frequent
        word_bytes = BYTES_PER_COUNT * int(occupied.sum())
    warm = len(word_counts) * width <= MOST_WARM_CELLS * n_tokens
    sweep = float(draws.sum() + (dense_cost if dense else sparse_cost))
    return Plan(
        rule=rule,
        dense=dense,
        census=census,
        ranked_counts=counts,
        word_ranks=ranks,
        n_frequent=len(counts) if dense else n_frequent,
        doc_groups=groups,
        word_parts=_parts(draws),
        frequent_parts=_parts(
            np.full(len(counts), ROW_COST * width) if dense else ALIAS_COST * entries[:n_frequent]
        ),
        costs=Costs(
            sweep=sweep,
            summary=4 * n_tokens + dense * n_docs * width,
            warm_sweeps=WARM_SWEEPS * warm,
            doc_bytes=n_tokens * BYTES_PER_TOKEN + doc_bytes,
            word_bytes=word_bytes,
        ),
    )


def _cost(model: tuple[float, float], n_entries: Any) -> Any:
    return model[0] + model[1] * n_entries


def _groups(census: Census, n_words: int, size: int, least_length: int) -> list[tuple[int, int]]:
    """Of about `size` tokens, and with a document for each flight."""
    lengths = np.maximum(census.lengths, least_length)
    starts = starts_of(lengths * census.n_docs_of)  # of the documents of each length
    size = max(min(size, starts[-1] // GROUPS_WANTED), LEAST_GROUP)
    size = max(size, n_words // WORDS_PER_TOKEN)
    n_groups = max(round(starts[-1] / size), 1)
    goals = np.arange(n_groups) * starts[-1] // n_groups
    index = np.searchsorted(starts, goals, side="right") - 1
    cuts = starts_of(census.n_docs_of)[index] - (starts[index] - goals) // lengths[index]
    cuts -= cuts % kernels.IN_FLIGHT
    return list(pairwise(np.unique(np.append(cuts, census.n_docs)).tolist()))


def _parts(costs: NDArray[np.float64]) -> list[tuple[int, int]]:
    starts = starts_of(costs.astype(np.int64))
    return row_ranges(starts, max(starts[-1] // WORD_PARTS, LEAST_PART_COST))
