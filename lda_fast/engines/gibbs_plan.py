"""Choose the Gibbs kernel and grid from the corpus and K, and never from the machine."""

from dataclasses import dataclass

from lda_fast._base.isa import kernels, padded
from lda_fast.engines.census import Census
from lda_fast.engines.grid import TINY_CORPUS, count_groups
from lda_fast.engines.protocol import Job
from lda_fast.engines.sampling import Costs, typical_list_length
from lda_fast.engines.tables import ListTable

# Tokens in a block. Rows that move between cores cost more when they are wide, and a block of the
# sparse kernel opens each of its runs afresh, so both pay for larger blocks.
NARROW_BLOCK, WIDE_BLOCK, SPARSE_BLOCK = 8_192, 24_000, 40_000
DENSE_WARM_SWEEPS, SPARSE_WARM_SWEEPS = 50, 40  # what the start may cost
BYTES_PER_TOKEN = 10  # in the grid, and its topic in the result


@dataclass(frozen=True)
class Plan:
    sparse: bool
    by_word: bool  # tokens are sorted by word within a block, else by document
    exact: bool
    n_groups: int
    census: Census
    costs: Costs


def plan_gibbs(job: Job, census: Census, kernel: str) -> Plan:
    n_topics, n_tokens, word_counts = job.n_topics, census.n_tokens, census.word_counts
    exact = job.exact or n_tokens < TINY_CORPUS

    # Nanoseconds a token, fitted to timings of both kernels. Only their comparison matters.
    doc_list = typical_list_length(census.lengths, n_topics, census.n_docs_of)
    word_list = typical_list_length(word_counts, n_topics)
    dense_cost = 8 + 0.17 * n_topics
    # A word's runs are longer, so fewer must be opened; and only they can have priors of their own.
    by_word = doc_list <= 1.5 * word_list or not job.priors.flat
    sparse_cost = 45 + 0.3 * (doc_list if by_word else word_list)
    sparse = sparse_cost < dense_cost if kernel == "auto" else kernel == "sparse"

    # The bytes are those of the count tables and of their average.
    if sparse:
        doc_cells = int(ListTable.room(census.lengths, n_topics) @ census.n_docs_of)
        word_cells = int(ListTable.room(word_counts, n_topics).sum())
        per_doc_cell = per_word_cell = ListTable.BYTES_PER_ENTRY + 24
    else:
        doc_cells, word_cells = (n * padded(n_topics) for n in (census.n_docs, len(word_counts)))
        per_doc_cell, per_word_cell = 8, 20
    narrow = padded(n_topics) <= kernels.NARROW
    block = SPARSE_BLOCK if sparse else NARROW_BLOCK if narrow else WIDE_BLOCK
    sweep_cost = n_tokens * (sparse_cost if sparse else dense_cost)
    return Plan(
        sparse=sparse,
        by_word=sparse and by_word,
        exact=exact,
        n_groups=1 if exact else count_groups(n_tokens, census.n_docs, len(word_counts), block),
        census=census,
        costs=Costs(
            sweep=sweep_cost,
            summary=doc_cells + word_cells,
            warm_sweeps=SPARSE_WARM_SWEEPS if sparse else DENSE_WARM_SWEEPS,
            doc_bytes=n_tokens * BYTES_PER_TOKEN + doc_cells * per_doc_cell,
            word_bytes=word_cells * per_word_cell,
        ),
    )
