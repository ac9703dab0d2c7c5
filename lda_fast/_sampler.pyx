"""Entry points of the compiled kernels, built once per instruction set.

Python allocates every array and checks every index. The functions here check shapes, release
the GIL and return soon after `cancelled[0]` is set.
"""

from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t

from lda_fast._kernels cimport (
    cpu,
    cvb0,
    dense_gibbs,
    document,
    draw,
    fold_in,
    grid,
    histogram,
    lanes,
    layout,
    minibatch,
    sparse_gibbs,
    tokens,
    topic_lists,
    word_rules,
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
SCRATCH_ROWS = max(
    <int>dense_gibbs.DENSE_SCRATCH_ROWS,
    <int>sparse_gibbs.SPARSE_SCRATCH_ROWS,
    <int>cvb0.CVB0_SCRATCH_ROWS,
)
NARROW = dense_gibbs.NARROW
PAIRS_IN_FLIGHT = cvb0.PAIRS_IN_FLIGHT
WORK_ROWS = document.WORK_ROWS
CERTAIN = histogram.CERTAIN
ROWS_PER_FLUSH = histogram.ROWS_PER_FLUSH
FACTOR_RULES = {
    "plain": word_rules.PLAIN,
    "leave_one_out": word_rules.LEAVE_ONE_OUT,
    "mean_field": word_rules.MEAN_FIELD,
}
STEP_RULES = {
    "none": word_rules.NO_STEP,
    "per_word": word_rules.PER_WORD,
    "all_words": word_rules.ALL_WORDS,
    "collect": word_rules.COLLECT,
}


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
        block.totals, block.number = totals, group * n_groups + word_group
        block.stream = stream_for(self.stream, block.number)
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


cdef class WordTable:
    """The expected word-topic counts of a mini-batch method, and its rules (word_rules.pxd)."""

    cdef float[:, ::1] table
    cdef float[:, ::1] target
    cdef const float[:, ::1] base
    cdef double[::1] totals
    cdef float[::1] inverse
    cdef const float[::1] word_totals
    cdef const float[::1] step_sizes
    cdef int64_t[::1] clocks
    cdef word_rules.Words words

    def __init__(
        self, *, table, target, base, totals, inverse, word_totals, clocks, n_topics, factor_rule,
        step_rule, step_sizes, beta, beta_sum,
    ):
        self.table, self.target, self.totals, self.inverse = table, target, totals, inverse
        self.word_totals, self.clocks, self.step_sizes = word_totals, clocks, step_sizes
        require(table.shape == target.shape == (len(clocks), lanes.whole_lanes(n_topics)))
        require(table.shape == (len(word_totals), len(totals)) and len(totals) == len(inverse))
        self.words = word_rules.Words(
            factor_rule, step_rule, len(table), n_topics, len(totals), &self.table[0, 0],
            &self.target[0, 0], NULL, &self.totals[0], &self.inverse[0], &self.word_totals[0],
            &self.clocks[0], &self.step_sizes[0], 1, beta, beta_sum,
        )
        if base is not None:
            require(base.shape == table.shape)
            self.base = base
            self.words.base = &self.base[0, 0]
        word_rules.refresh_inverse(&self.words)


cdef class Minibatches:
    """One run through some documents, given as CSR counts, in batches (minibatch.pxd)."""

    cdef WordTable topics
    cdef const int64_t[::1] starts
    cdef const int32_t[::1] words
    cdef const float[::1] counts
    cdef const int64_t[:, ::1] schedule
    cdef const int64_t[::1] cuts
    cdef const double[:, ::1] steps
    cdef const float[::1] alpha
    cdef float[:, ::1] rows
    cdef int32_t[::1] indices
    cdef const int32_t[::1] cancelled
    cdef float[:, ::1] fits
    cdef float[:, ::1] doc_topic
    cdef uint16_t[::1] token_topics
    cdef const int32_t[::1] tokens
    cdef const int64_t[::1] token_starts
    cdef minibatch.Batches run
    cdef minibatch.Outputs out

    def __init__(
        self, *, WordTable topics not None, starts, words, counts, schedule, cuts, steps, alpha,
        Py_ssize_t doc_passes, rows, indices, cancelled,
    ):
        """`schedule` has a row of documents and one of offsets; `rows` is scratch, a row for each
        task and each pair of the largest batch; `indices` is `index_room` zeros.
        """
        self.topics, self.starts, self.words, self.counts = topics, starts, words, counts
        self.schedule, self.cuts, self.steps, self.alpha = schedule, cuts, steps, alpha
        self.rows, self.indices, self.cancelled = rows, indices, cancelled
        cdef Py_ssize_t n_tasks = (len(cuts) - 1) // len(steps), n_pairs = len(rows) - n_tasks
        require(len(words) == len(counts) and len(schedule) == self.steps.shape[1] == 2)
        require(len(alpha) == self.rows.shape[1] == topics.words.width)
        require(len(indices) == index_room(topics.words.n_words, n_pairs, n_tasks))
        require(len(steps) * (2 * n_tasks + 2) < 2 ** 30 and n_pairs < 2 ** 31)
        cdef int32_t* members = &self.indices[2 * minibatch.FINISHED]
        cdef int32_t* batch_words = members + 2 * (n_pairs + minibatch.FETCH_AHEAD)
        cdef int32_t* word_cuts = batch_words + 2 * n_pairs + 1
        self.run = minibatch.Batches(
            pairs_of(self.starts, self.words, self.counts),
            &self.schedule[0, 0], &self.schedule[1, 0], &self.cuts[0], &self.steps[0, 0],
            len(steps), n_tasks, doc_passes, alpha.sum(dtype=float), &self.indices[0],
            &self.rows[n_tasks, 0], &self.rows[0, 0], word_cuts + n_tasks + 1, batch_words,
            batch_words + n_pairs + 1, word_cuts, <minibatch.Member*>members,
        )

    def most_threads(self):
        """More would only wait."""
        return self.run.n_tasks + 1

    def keep_fits(self, fits):
        """For each pair, in the order of the schedule: its leave-one-out probability and count."""
        require(fits.shape == (self.schedule[1, self.schedule.shape[1] - 1], 2))
        self.fits = fits
        self.out.fits = &self.fits[0, 0]

    def keep_doc_topic(self, doc_topic):
        require(doc_topic.shape == (self.starts.shape[0] - 1, self.topics.words.n_topics))
        self.doc_topic = doc_topic
        self.out.doc_topic = &self.doc_topic[0, 0]

    def draw_topics(self, words, token_starts, token_topics, uint64_t seed):
        """Draw a topic for each token of the same documents."""
        require(len(words) == len(token_topics) and len(token_starts) == self.starts.shape[0])
        self.tokens, self.token_starts, self.token_topics = words, token_starts, token_topics
        self.out.tokens, self.out.token_starts = &self.tokens[0], &self.token_starts[0]
        self.out.token_topics, self.out.stream = &self.token_topics[0], stream_for(seed, 0)

    def work(
        self,
        float[:, ::1] scratch,
        float[::1] norms,
        int32_t[::1] places,
        int64_t[:, ::1] small,
        int64_t[:, ::1] large,
    ):
        """Run tasks until none is left. Any number of threads may call this together.

        `scratch` is 2 + WORK_ROWS rows of zeros, and like `norms` one more for each word of the
        longest document. Unless `small` is None, the documents are tallied as by `tally_chances`.
        """
        cdef word_rules.Words* words = &self.topics.words
        require(scratch.shape[0] == 2 + WORK_ROWS + norms.shape[0])
        require(scratch.shape[1] == words.width and places.shape[0] == words.n_words)
        cdef minibatch.Thread thread
        thread.work = document.work_in(
            &scratch[2, 0], &norms[0], words.n_topics, words.width, &self.alpha[0],
            &self.cancelled[0],
        )
        thread.places = &places[0]
        thread.chances = histogram.Chances(histogram.Tally(NULL, 0, 0, NULL, 0, 0), NULL, NULL)
        if small is not None:
            thread.chances = chances_into(small, large, scratch)
        with nogil:
            minibatch.take_tickets(&self.run, words, &self.out, &thread)
        return thread.chances.tally.n_large


cpdef Py_ssize_t index_room(Py_ssize_t n_words, Py_ssize_t n_pairs, Py_ssize_t n_tasks):
    """The integers that Minibatches needs, for batches of up to n_pairs."""
    return 2 * (minibatch.FINISHED + minibatch.FETCH_AHEAD + 1) + 4 * n_pairs + n_tasks + n_words


cdef histogram.Chances chances_into(
    int64_t[:, ::1] small, int64_t[:, ::1] large, float[:, ::1] scratch
) except *:
    require(small.shape[1] == scratch.shape[1] and large.shape[1] == 2 and small.shape[0] > 3)
    return histogram.Chances(histogram.tally_into(small, large), &scratch[0, 0], &scratch[1, 0])


def tally_chances(
    const float[:, ::1] counts,
    const float[:, ::1] present,
    float[:, ::1] scratch,
    int64_t[:, ::1] small,
    int64_t[:, ::1] large,
):
    """As `tally_table`, for expected counts, and with `small` in units of 1 / CERTAIN.

    `present` is each cell's chance not to be empty, or None. `scratch` is four rows of zeros.
    """
    require(present is None or present.shape[0] == counts.shape[0])
    require(scratch.shape[0] == 4 and scratch.shape[1] == counts.shape[1])
    cdef histogram.Chances chances = chances_into(small, large, scratch)
    cdef bint guess = present is None
    cdef const float* chance = &scratch[2, 0]
    cdef Py_ssize_t row
    with nogil:
        for row in range(counts.shape[0]):
            if guess:
                histogram.guess_presence(
                    &counts[row, 0], &scratch[2, 0], &scratch[3, 0], counts.shape[1]
                )
            else:
                chance = &present[row, 0]
            histogram.add_uncertain_row(&chances, &counts[row, 0], chance)
            if (row + 1) % histogram.ROWS_PER_FLUSH == 0 or row + 1 == counts.shape[0]:
                histogram.flush_chances(&chances)
    return chances.tally.n_large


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
        """The word-topic counts as CSR, where `topics` is None if the rows are full.

        `factors` has a row of alpha and one of 1 / (total + beta_sum).
        """
        self.word_starts, self.topics, self.weights = word_starts, topics, weights
        self.factors = factors
        require(self.factors.shape[0] == 2 and self.factors.shape[1] % LANES == 0)
        self.model = fold_in.Topics(
            &self.word_starts[0], NULL, &self.weights[0], &self.factors[1, 0], beta,
            self.factors.shape[1],
        )
        if topics is not None:
            self.model.topics = &self.topics[0]

    def infer(
        self,
        const int64_t[::1] starts,
        const int32_t[::1] words,
        const float[::1] counts,
        float[:, ::1] scratch,
        float[::1] norms,
        double[:, ::1] proportions,
        const int32_t[::1] cancelled,
    ):
        """Fill `proportions`. `norms` needs a place for each word of a document, and one more.

        `scratch` needs WORK_ROWS, and two rows for each of those.
        """
        require(starts.shape[0] == proportions.shape[0] + 1)
        require(proportions.shape[1] <= scratch.shape[1] == self.model.width)
        require(scratch.shape[0] == WORK_ROWS + 2 * norms.shape[0])
        cdef document.Pairs pairs = pairs_of(starts, words, counts)
        cdef Py_ssize_t d
        for d in range(proportions.shape[0]):
            require(starts[d + 1] - starts[d] < norms.shape[0])
        cdef document.Work work = document.work_in(
            &scratch[0, 0], &norms[0], proportions.shape[1], self.model.width,
            &self.factors[0, 0], &cancelled[0],
        )
        with nogil:
            for d in range(proportions.shape[0]):
                if cpu.shared_load(work.cancelled):
                    break
                fold_in.infer(&self.model, work, document.document_at(pairs, d), &proportions[d, 0])

    def score(
        self,
        const int64_t[::1] starts,
        const int32_t[::1] words,
        const float[::1] counts,
        const double[:, ::1] proportions,
        double[::1] log_likelihoods,
    ):
        """The log probability of each document's tokens, given its proportions."""
        require(starts.shape[0] - 1 == proportions.shape[0] == log_likelihoods.shape[0])
        require(proportions.shape[1] <= self.model.width)
        cdef document.Pairs pairs = pairs_of(starts, words, counts)
        cdef Py_ssize_t d
        with nogil:
            for d in range(proportions.shape[0]):
                log_likelihoods[d] = fold_in.score(
                    &self.model, document.document_at(pairs, d), &proportions[d, 0],
                    proportions.shape[1],
                )


cdef document.Pairs pairs_of(
    const int64_t[::1] starts, const int32_t[::1] words, const float[::1] counts
) except *:
    require(words.shape[0] == counts.shape[0])
    if words.shape[0] == 0:
        return document.Pairs(&starts[0], NULL, NULL)
    return document.Pairs(&starts[0], &words[0], &counts[0])


def take_half(
    const int64_t[::1] starts, const int32_t[::1] words, const int32_t[::1] counts, int32_t[::1] out
):
    """Choose half of each document's tokens, rounded down, by a hash of the document."""
    require(words.shape[0] == counts.shape[0] == out.shape[0])
    cdef Py_ssize_t d, i
    with nogil:
        for d in range(starts.shape[0] - 1):
            i = starts[d]
            if i < starts[d + 1]:
                fold_in.take_half(&words[i], &counts[i], starts[d + 1] - i, &out[i])


def draw_index(const float[::1] partial, Py_ssize_t n_weights, float uniform):
    """The two-level draw on its own, for testing its edges."""
    require(0 < n_weights <= partial.shape[0] and partial.shape[0] % LANES == 0)
    return draw.draw_index(&partial[0], partial.shape[0], n_weights, uniform)
