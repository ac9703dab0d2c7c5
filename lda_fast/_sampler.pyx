"""Entry points of the compiled kernels, built once per instruction set.

Python allocates every array and checks every index. The functions here check shapes, release
the GIL and return soon after `cancelled[0]` is set.
"""

from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t

from lda_fast._kernels cimport (
    cpu,
    dense_gibbs,
    draw,
    fold_in,
    grid,
    histogram,
    lanes,
    layout,
    sparse_gibbs,
    tokens,
    topic_lists,
)
from lda_fast._kernels.dense_gibbs cimport count_t
from lda_fast._kernels.grid cimport Block, Grid, Model
from lda_fast._kernels.random cimport stream_for
from lda_fast._kernels.runs cimport Side
from lda_fast._kernels.topic_lists cimport Lists, Span

LANES = lanes.LANES
NATIVE_WIDTH = lanes.NATIVE_WIDTH
ID_BITS = tokens.ID_BITS
KEPT_ROUNDS = grid.KEPT_ROUNDS
LOOK_AHEAD = grid.LOOK_AHEAD
OVERRUN = topic_lists.OVERRUN
SCRATCH_ROWS = max(<int>dense_gibbs.DENSE_SCRATCH_ROWS, <int>sparse_gibbs.SPARSE_SCRATCH_ROWS)


def cpu_level():
    """0 for baseline, 1 for AVX2, 2 for AVX-512."""
    return cpu.cpu_level()


def batch_size(Py_ssize_t width):
    """How many tokens the dense sampler has in flight."""
    return dense_gibbs.batch_size(width)


cdef void require(bint condition) except *:
    if not condition:
        raise ValueError("the arrays given to a kernel do not agree in shape")


cdef class TokenGrid:
    """The tokens of a corpus, in the blocks of the grid."""

    cdef const int32_t[::1] words
    cdef const int64_t[::1] doc_starts
    cdef const int32_t[:, ::1] places
    cdef const int64_t[::1] group_docs
    cdef const int64_t[::1] group_keys
    cdef uint64_t[::1] tokens
    cdef int64_t[:, ::1] block_starts
    cdef const int32_t[::1] cancelled
    cdef layout.Layout layout

    def __init__(
        self, *, words, doc_starts, places, group_docs, group_keys, packed, block_starts,
        cancelled, interleave, word_bits,
    ):
        self.words, self.doc_starts, self.places = words, doc_starts, places
        self.group_docs, self.group_keys = group_docs, group_keys
        self.tokens, self.block_starts, self.cancelled = packed, block_starts, cancelled
        cdef Py_ssize_t n_groups = self.block_starts.shape[0]
        require(len(group_docs) == len(group_keys) == self.block_starts.shape[1] == n_groups + 1)
        require(len(packed) == len(words) + LOOK_AHEAD and self.places.shape[1] == 3)
        self.layout = layout.Layout(
            &self.words[0], &self.doc_starts[0], <const layout.Place*>&self.places[0, 0],
            &self.group_keys[0], n_groups, interleave, word_bits, &self.tokens[0],
            &self.cancelled[0],
        )

    def place(
        self,
        Py_ssize_t group,
        int64_t[::1] cursors,
        const uint16_t[::1] topics,
        Py_ssize_t n_topics,
        uint64_t seed,
    ):
        """Fill a document group's blocks, with `topics` (in corpus order) or at random."""
        require(topics is None or topics.shape[0] == self.words.shape[0])
        cdef uint64_t stream = stream_for(stream_for(seed, 0), group)
        cdef const uint16_t* given = NULL
        if topics is not None:
            given = &topics[0]
        self.walk(group, cursors, given, NULL, n_topics, stream)

    def read_topics(self, Py_ssize_t group, int64_t[::1] cursors, uint16_t[::1] topics not None):
        """Copy a document group's topics out, in corpus order."""
        require(topics.shape[0] == self.words.shape[0])
        self.walk(group, cursors, NULL, &topics[0], 0, 0)

    cdef void walk(
        self, Py_ssize_t group, int64_t[::1] cursors, const uint16_t* topics_in,
        uint16_t* topics_out, Py_ssize_t n_topics, uint64_t stream,
    ) except *:
        require(0 <= group < self.layout.n_groups)
        require(cursors.shape[0] > self.group_keys[self.layout.n_groups] + self.places.shape[0])
        with nogil:
            layout.walk_documents(
                self.layout, self.group_docs[group], self.group_docs[group + 1], &cursors[0],
                &self.block_starts[group, 0], topics_in, topics_out, n_topics, stream,
            )


cdef class GridSampler:
    """Passes over a TokenGrid. A subclass holds the count tables and visits one block."""

    cdef TokenGrid token_grid
    cdef int32_t[::1] progress
    cdef int64_t[:, :, ::1] group_totals
    cdef const float[:, ::1] priors
    cdef Grid grid
    cdef Model model
    cdef uint64_t stream
    cdef bint counting

    def __init__(self, *, TokenGrid token_grid not None, progress, group_totals, n_topics, exact):
        self.token_grid, self.progress, self.group_totals = token_grid, progress, group_totals
        cdef Py_ssize_t n_groups = token_grid.layout.n_groups, width = self.group_totals.shape[2]
        require(len(progress) == n_groups and width == lanes.whole_lanes(n_topics))
        require(group_totals.shape == (KEPT_ROUNDS, n_groups, width))
        self.grid = Grid(
            n_groups, width, &self.progress[0], &self.group_totals[0, 0, 0],
            token_grid.layout.cancelled,
        )
        self.model.width, self.model.word_bits = width, token_grid.layout.word_bits
        self.model.n_topics = n_topics
        self.model.exact, self.model.cancelled = exact, self.grid.cancelled

    def start_pass(self, const float[:, ::1] priors, double beta_sum, uint64_t seed, int64_t sweep):
        """Sweep 0 adds the tokens to the empty tables; later ones resample them.

        `priors` has a row of alpha and a row of beta, both zero past the last topic.
        """
        require(priors.shape[0] == 2 and priors.shape[1] == self.model.width)
        self.priors = priors
        self.model.alpha, self.model.beta = &priors[0, 0], priors[1, 0]
        self.model.beta_sum = beta_sum
        self.stream, self.counting = stream_for(seed, sweep), sweep == 0
        grid.restart_rounds(&self.grid)

    def work(self, Py_ssize_t home, int64_t[::1] totals, float[:, ::1] scratch):
        """Run blocks until the pass is done. Any number of threads may call this together."""
        require(totals.shape[0] == scratch.shape[1] == self.model.width)
        require(scratch.shape[0] == SCRATCH_ROWS and self.model.alpha != NULL)
        cdef Py_ssize_t group
        with nogil:
            while True:
                group = grid.claim_block(&self.grid, home)
                if group < 0:
                    break
                grid.open_block(&self.grid, group, &totals[0])
                self.run_block(group, &totals[0], &scratch[0, 0])
                grid.close_block(&self.grid, group, &totals[0])

    cdef void run_block(self, Py_ssize_t group, int64_t* totals, float* scratch) noexcept nogil:
        cdef Py_ssize_t n_groups = self.grid.n_groups
        cdef Py_ssize_t word_group = (group + grid.round_of(&self.grid, group)) % n_groups
        cdef int64_t start = self.token_grid.block_starts[group, word_group]
        cdef int64_t end = self.token_grid.block_starts[group, word_group + 1]
        cdef Block block
        block.totals = totals
        block.stream = stream_for(self.stream, group * n_groups + word_group)
        block.tokens, block.n_tokens = &self.token_grid.tokens[start], end - start
        self.visit(&block, scratch)

    cdef void visit(self, Block* block, float* scratch) noexcept nogil:
        pass


cdef class DenseSampler(GridSampler):
    """Collapsed Gibbs on dense tables. `doc_topic` is uint16, or int32 for long documents."""

    cdef uint16_t[:, ::1] short_doc_topic
    cdef int32_t[:, ::1] long_doc_topic
    cdef int32_t[:, ::1] word_topic
    cdef bint short_docs

    def __init__(self, *, doc_topic, word_topic, **shared):
        super().__init__(**shared)
        require(doc_topic.shape == (self.token_grid.doc_starts.shape[0] - 1, self.model.width))
        require(word_topic.shape == (self.token_grid.places.shape[0], self.model.width))
        self.word_topic, self.short_docs = word_topic, doc_topic.itemsize == 2
        if self.short_docs:
            self.short_doc_topic = doc_topic
        else:
            self.long_doc_topic = doc_topic

    cdef void visit(self, Block* block, float* scratch) noexcept nogil:
        if self.short_docs:
            visit_dense(self, &self.short_doc_topic[0, 0], block, scratch)
        else:
            visit_dense(self, &self.long_doc_topic[0, 0], block, scratch)


cdef void visit_dense(
    DenseSampler sampler, count_t* doc_topic, Block* block, float* scratch
) noexcept nogil:
    cdef int32_t* word_topic = &sampler.word_topic[0, 0]
    if sampler.counting:
        dense_gibbs.count_dense(&sampler.model, doc_topic, word_topic, block)
    else:
        dense_gibbs.sample_dense(&sampler.model, doc_topic, word_topic, block, scratch)


cdef class TopicLists:
    """A count table as a list of (topic, count) per row. `spans` holds (start, length)."""

    cdef int64_t[:, ::1] spans
    cdef uint16_t[::1] topics
    cdef int32_t[::1] counts
    cdef Lists lists

    def __init__(self, spans, topics, counts):
        self.spans, self.topics, self.counts = spans, topics, counts
        require(self.spans.shape[1] == 2 and len(topics) == len(counts))
        self.lists = Lists(<Span*>&self.spans[0, 0], &self.topics[0], &self.counts[0])


cdef class SparseSampler(GridSampler):
    """Collapsed Gibbs on topic lists, word by word or document by document."""

    cdef TopicLists doc_topic
    cdef TopicLists word_topic
    cdef bint by_word

    def __init__(self, *, doc_topic, word_topic, by_word, **shared):
        super().__init__(**shared)
        self.doc_topic, self.word_topic, self.by_word = doc_topic, word_topic, by_word
        require(self.doc_topic.spans.shape[0] > self.token_grid.doc_starts.shape[0] - 1)
        require(self.word_topic.spans.shape[0] > self.token_grid.places.shape[0])

    cdef void visit(self, Block* block, float* scratch) noexcept nogil:
        cdef Side docs = Side(
            self.doc_topic.lists, tokens.doc_field(self.model.word_bits), &self.priors[0, 0]
        )
        cdef Side words = Side(
            self.word_topic.lists, tokens.word_field(self.model.word_bits), &self.priors[1, 0]
        )
        if self.by_word:
            sparse_gibbs.visit_sparse(&self.model, words, docs, block, scratch, self.counting)
        else:
            sparse_gibbs.visit_sparse(&self.model, docs, words, block, scratch, self.counting)


def tally_table(const count_t[:, ::1] table, int64_t[:, ::1] small, int64_t[:, ::1] large):
    """Add a dense table's cells to a histogram (histogram.pxd). Returns how many were large."""
    require(small.shape[1] == table.shape[1] and large.shape[1] == 2)
    cdef histogram.Tally tally = histogram.tally_into(small, large)
    cdef Py_ssize_t row, k
    with nogil:
        for row in range(table.shape[0]):
            for k in range(table.shape[1]):
                histogram.add_cell(&tally, k, table[row, k])
    return tally.n_large


def tally_entries(
    const uint16_t[::1] topics,
    const int32_t[::1] counts,
    int64_t[:, ::1] small,
    int64_t[:, ::1] large,
):
    """The same for entries of topic lists."""
    require(topics.shape[0] == counts.shape[0] and large.shape[1] == 2)
    cdef histogram.Tally tally = histogram.tally_into(small, large)
    cdef Py_ssize_t i
    with nogil:
        for i in range(counts.shape[0]):
            if counts[i]:
                histogram.add_cell(&tally, topics[i], counts[i])
    return tally.n_large


cdef class FoldIn:
    """Inference for new documents, given as CSR counts, under fixed topics."""

    cdef const int64_t[::1] word_starts
    cdef const uint16_t[::1] topics
    cdef const float[::1] weights
    cdef const float[:, ::1] factors
    cdef fold_in.Topics model

    def __init__(self, word_starts, topics, weights, factors, beta):
        """The word-topic counts as CSR; `factors` has a row of alpha and one of 1 / (total + B)."""
        self.word_starts, self.topics, self.weights = word_starts, topics, weights
        self.factors = factors
        require(self.factors.shape[0] == 2 and self.factors.shape[1] % LANES == 0)
        self.model = fold_in.Topics(
            &self.word_starts[0], &self.topics[0], &self.weights[0], &self.factors[0, 0],
            &self.factors[1, 0], beta, self.factors.shape[1],
        )

    def infer(
        self,
        const int64_t[::1] starts,
        const int32_t[::1] words,
        const int32_t[::1] counts,
        float[:, ::1] scratch,
        double[:, ::1] proportions,
        const int32_t[::1] cancelled,
    ):
        """Fill `proportions`. `scratch` needs 3 rows, and 2 for each word of a document."""
        require(starts.shape[0] == proportions.shape[0] + 1 and words.shape[0] == counts.shape[0])
        require(proportions.shape[1] <= scratch.shape[1] == self.model.width)
        cdef Py_ssize_t d
        for d in range(proportions.shape[0]):
            require(3 + 2 * (starts[d + 1] - starts[d]) <= scratch.shape[0])
        with nogil:
            for d in range(proportions.shape[0]):
                fold_in.infer(
                    &self.model, fold_in.document_at(starts, words, counts, d), &scratch[0, 0],
                    &proportions[d, 0], proportions.shape[1], &cancelled[0],
                )

    def score(
        self,
        const int64_t[::1] starts,
        const int32_t[::1] words,
        const int32_t[::1] counts,
        const double[:, ::1] proportions,
        double[::1] log_likelihoods,
    ):
        """The log probability of each document's tokens, given its proportions."""
        require(starts.shape[0] - 1 == proportions.shape[0] == log_likelihoods.shape[0])
        require(proportions.shape[1] <= self.model.width and words.shape[0] == counts.shape[0])
        cdef Py_ssize_t d
        with nogil:
            for d in range(proportions.shape[0]):
                log_likelihoods[d] = fold_in.score(
                    &self.model, fold_in.document_at(starts, words, counts, d),
                    &proportions[d, 0], proportions.shape[1],
                )


def take_half(
    const int64_t[::1] starts, const int32_t[::1] words, const int32_t[::1] counts, int32_t[::1] out
):
    """Choose half of each document's tokens, rounded down, by a hash of the document."""
    require(words.shape[0] == counts.shape[0] == out.shape[0])
    cdef Py_ssize_t d
    with nogil:
        for d in range(starts.shape[0] - 1):
            if starts[d] < starts[d + 1]:
                fold_in.take_half(fold_in.document_at(starts, words, counts, d), &out[starts[d]])


def draw_index(const float[::1] partial, Py_ssize_t n_weights, float uniform):
    """The two-level draw on its own, for testing its edges."""
    require(0 < n_weights <= partial.shape[0] and partial.shape[0] % LANES == 0)
    return draw.draw_index(&partial[0], partial.shape[0], n_weights, uniform)
