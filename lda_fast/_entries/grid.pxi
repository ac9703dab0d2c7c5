# The methods that run on the grid: collapsed Gibbs and CVB0.

from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t

from lda_fast._kernels cimport cvb0, dense_gibbs, draw, grid, lanes, layout, sparse_gibbs, tokens
from lda_fast._kernels.dense_gibbs cimport count_t
from lda_fast._kernels.grid cimport Block, Grid, Model
from lda_fast._kernels.random cimport stream_for
from lda_fast._kernels.runs cimport Side

ID_BITS = tokens.ID_BITS
KEPT_ROUNDS = grid.KEPT_ROUNDS
SCRATCH_ROWS = max(
    <int>dense_gibbs.DENSE_SCRATCH_ROWS,
    <int>sparse_gibbs.SPARSE_SCRATCH_ROWS,
    <int>cvb0.CVB0_SCRATCH_ROWS,
)
NARROW = dense_gibbs.NARROW
PAIRS_IN_FLIGHT = cvb0.PAIRS_IN_FLIGHT


def batch_size(Py_ssize_t width):
    """How many tokens the dense sampler has in flight."""
    return dense_gibbs.batch_size(width)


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
        self.walk(group, cursors, given, NULL, NULL, n_topics, stream)

    def read_topics(self, Py_ssize_t group, int64_t[::1] cursors, uint16_t[::1] topics not None):
        """Copy a document group's topics out, in corpus order."""
        require(topics.shape[0] == self.words.shape[0])
        self.walk(group, cursors, NULL, &topics[0], NULL, 0, 0)

    def read_positions(self, Py_ssize_t group, int64_t[::1] cursors, int64_t[::1] out not None):
        """Where in the grid each of a document group's tokens lies."""
        require(out.shape[0] == self.words.shape[0])
        self.walk(group, cursors, NULL, NULL, &out[0], 0, 0)

    cdef void walk(
        self, Py_ssize_t group, int64_t[::1] cursors, const uint16_t* topics_in,
        uint16_t* topics_out, int64_t* positions_out, Py_ssize_t n_topics, uint64_t stream,
    ) except *:
        require(0 <= group < self.layout.n_groups)
        require(cursors.shape[0] > self.group_keys[self.layout.n_groups] + self.places.shape[0])
        with nogil:
            layout.walk_documents(
                self.layout, self.group_docs[group], self.group_docs[group + 1], &cursors[0],
                &self.block_starts[group, 0], topics_in, topics_out, positions_out, n_topics,
                stream,
            )


cdef class GridSampler:
    """Passes over a TokenGrid. A subclass holds the count tables and visits one block."""

    cdef TokenGrid token_grid
    cdef int32_t[::1] progress
    cdef int64_t[:, :, ::1] group_totals
    cdef const float[:, ::1] priors
    cdef PackedPrior word_prior
    cdef Grid grid
    cdef Model model
    cdef uint64_t stream
    cdef bint counting

    def __init__(
        self, *, TokenGrid token_grid not None, progress, group_totals, n_topics, exact,
        PackedPrior word_prior not None, flat,
    ):
        self.token_grid, self.progress, self.group_totals = token_grid, progress, group_totals
        self.word_prior, self.model.prior, self.model.flat = word_prior, &word_prior.prior, flat
        cdef Py_ssize_t n_groups = token_grid.layout.n_groups, width = self.group_totals.shape[2]
        require(len(progress) == n_groups and width == lanes.whole_lanes(n_topics))
        require(group_totals.shape == (KEPT_ROUNDS, n_groups, width))
        require(word_prior.fits(token_grid.places.shape[0], width))
        self.grid = Grid(
            n_groups, width, &self.progress[0], &self.group_totals[0, 0, 0],
            token_grid.layout.cancelled,
        )
        self.model.width, self.model.word_bits = width, token_grid.layout.word_bits
        self.model.n_topics = n_topics
        self.model.exact, self.model.cancelled = exact, self.grid.cancelled

    def start_pass(self, const float[:, ::1] priors, uint64_t seed, int64_t sweep):
        """Sweep 0 adds the tokens to the empty tables; later ones resample them.

        `priors` has a row of alpha and a row of the least beta, both zero past the last topic.
        """
        require(priors.shape[0] == 2 and priors.shape[1] == self.model.width)
        self.priors = priors
        self.model.alpha, self.model.beta = &priors[0, 0], priors[1, 0]
        self.model.beta_sum = self.model.prior.sums[0]
        cdef Py_ssize_t k
        for k in range(self.model.n_topics):
            self.model.beta_sum = min(self.model.beta_sum, self.model.prior.sums[k])
        self.stream, self.counting = stream_for(seed, sweep), sweep == 0
        grid.restart_rounds(&self.grid)

    def work(self, Py_ssize_t home, int64_t[::1] totals, float[:, ::1] scratch):
        """Run blocks until the pass is done. Any number of threads may call this together."""
        require(self.fits(totals, scratch))
        cdef Py_ssize_t group
        with nogil:
            while True:
                group = grid.claim_block(&self.grid, home)
                if group < 0:
                    break
                self.run_block(group, &totals[0], &scratch[0, 0])

    def work_on(self, Py_ssize_t group, int64_t[::1] totals, float[:, ::1] scratch):
        """Run the group's next block. The caller makes sure that its turn has come."""
        require(self.fits(totals, scratch) and 0 <= group < self.grid.n_groups)
        with nogil:
            self.run_block(group, &totals[0], &scratch[0, 0])

    cdef bint fits(self, int64_t[::1] totals, float[:, ::1] scratch) noexcept:
        cdef bint wide = totals.shape[0] == scratch.shape[1] == self.model.width
        return wide and scratch.shape[0] == SCRATCH_ROWS and self.model.alpha != NULL

    cdef void run_block(self, Py_ssize_t group, int64_t* totals, float* scratch) noexcept nogil:
        cdef Py_ssize_t n_groups = self.grid.n_groups
        cdef Py_ssize_t word_group = (group + grid.round_of(&self.grid, group)) % n_groups
        cdef int64_t start = self.token_grid.block_starts[group, word_group]
        cdef int64_t end = self.token_grid.block_starts[group, word_group + 1]
        cdef Block block
        block.totals, block.number = totals, group * n_groups + word_group
        block.stream = stream_for(self.stream, block.number)
        block.tokens, block.n_tokens = &self.token_grid.tokens[start], end - start
        grid.open_block(&self.grid, group, totals)
        self.visit(&block, scratch)
        grid.close_block(&self.grid, group, totals)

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


cdef class SparseSampler(GridSampler):
    """Collapsed Gibbs on topic lists, word by word or document by document."""

    cdef TopicLists doc_topic
    cdef TopicLists word_topic
    cdef bint by_word

    def __init__(self, *, doc_topic, word_topic, by_word, **shared):
        super().__init__(**shared)
        self.doc_topic, self.word_topic, self.by_word = doc_topic, word_topic, by_word
        require(self.doc_topic.spans.shape[0] > self.token_grid.doc_starts.shape[0] - 1)
        require(by_word or self.model.flat)
        require(self.word_topic.spans.shape[0] > self.token_grid.places.shape[0])

    cdef void visit(self, Block* block, float* scratch) noexcept nogil:
        cdef Side docs = Side(
            self.doc_topic.lists, tokens.doc_field(self.model.word_bits), &self.priors[0, 0]
        )
        cdef Side words = Side(
            self.word_topic.lists, tokens.word_field(self.model.word_bits), &self.priors[1, 0]
        )
        cdef const Model* model = &self.model
        if not model.flat:
            sparse_gibbs.visit_sparse(model, words, docs, block, scratch, self.counting, False)
        elif self.by_word:
            sparse_gibbs.visit_sparse(model, words, docs, block, scratch, self.counting, True)
        else:
            sparse_gibbs.visit_sparse(model, docs, words, block, scratch, self.counting, True)


cdef class Cvb0Sampler(GridSampler):
    """CVB0, on a grid whose tokens are the distinct words of each document."""

    cdef float[:, :, ::1] docs
    cdef float[:, :, ::1] words
    cdef const float[::1] counts
    cdef float[::1] norms
    cdef uint16_t[:, ::1] shares
    cdef double[::1] changes

    def __init__(self, *, docs, words, counts, norms, shares, changes, **shared):
        """`docs` and `words` each hold a table of counts, and one of chances not to be empty.

        A pass fills `norms` for each pair, and `changes` for each block.
        """
        super().__init__(**shared)
        self.docs, self.words = docs, words
        self.counts, self.norms, self.shares, self.changes = counts, norms, shares, changes
        require(docs.shape == (2, self.token_grid.doc_starts.shape[0] - 1, self.model.width))
        require(words.shape == (2, self.token_grid.places.shape[0], self.model.width))
        require(shares.shape == (self.token_grid.words.shape[0], self.model.width))
        require(len(counts) == len(norms) == len(shares))
        require(len(changes) == self.grid.n_groups ** 2)

    cdef void visit(self, Block* block, float* scratch) noexcept nogil:
        cdef Py_ssize_t first = block.tokens - &self.token_grid.tokens[0]
        cdef cvb0.Tables tables = cvb0.Tables(
            &self.docs[0, 0, 0], &self.words[0, 0, 0], &self.docs[1, 0, 0], &self.words[1, 0, 0]
        )
        self.changes[block.number] = cvb0.visit_cvb0(
            self.model, tables, block, &self.counts[0] + first, &self.norms[0] + first,
            &self.shares[0, 0] + first * self.model.width, scratch, self.counting,
        )


def shorten(const float[::1] values, uint16_t[::1] out):
    """Round shares to the short floats that CVB0 stores."""
    require(values.shape[0] == out.shape[0] and out.shape[0] % LANES == 0)
    cdef Py_ssize_t b, k
    for b in range(out.shape[0] // lanes.LANES):
        k = b * lanes.LANES
        lanes.lanes_store_short(&out[k], lanes.lanes_shortened(lanes.lanes_load(&values[k])))


def draw_index(const float[::1] partial, Py_ssize_t n_weights, float uniform):
    """The two-level draw on its own, for testing its edges."""
    require(0 < n_weights <= partial.shape[0] and partial.shape[0] % LANES == 0)
    return draw.draw_index(&partial[0], partial.shape[0], n_weights, uniform)
