# The mini-batch methods.

from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t

from lda_fast._kernels cimport document, histogram, lanes, minibatch, word_rules
from lda_fast._kernels.random cimport stream_for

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

    def draw_topics(self, words, token_starts, token_topics, uint64_t seed, int64_t first_doc):
        """Draw a topic for each token of the same documents, which count from `first_doc`."""
        require(len(words) == len(token_topics) and len(token_starts) == self.starts.shape[0])
        self.tokens, self.token_starts, self.token_topics = words, token_starts, token_topics
        self.out.tokens, self.out.token_starts = &self.tokens[0], &self.token_starts[0]
        self.out.token_topics, self.out.stream = &self.token_topics[0], stream_for(seed, 0)
        self.out.first_doc = first_doc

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
