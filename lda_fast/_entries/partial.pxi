# The partially collapsed samplers.

from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t

from lda_fast._kernels cimport (
    alias,
    counting,
    dense_step,
    flights,
    lanes,
    sparse_step,
    topic_draw,
    two_orders,
    variates,
)
from lda_fast._kernels.alias cimport Alias
from lda_fast._kernels.dense_gibbs cimport count_t
from lda_fast._kernels.random cimport stream_for
from lda_fast._kernels.topic_lists cimport Span

IN_FLIGHT = flights.IN_FLIGHT
POISSON_CELLS = variates.TABLED_RATES * variates.TABLED_COUNTS
DRAW_RULES = {
    "dirichlet": topic_draw.DIRICHLET,
    "guarded": topic_draw.GUARDED_URN,
    "published": topic_draw.PUBLISHED_URN,
}


def most_hits(Py_ssize_t n_topics, const float[::1] betas, int64_t[::1] out):
    """How many entries each beta of an urn can add to a word's list."""
    require(betas.shape[0] == out.shape[0])
    cdef Py_ssize_t i
    for i in range(out.shape[0]):
        out[i] = topic_draw.most_hits(n_topics, betas[i])


cdef class Room:
    """One thread's scratch (flights.pxd)."""

    cdef int32_t[:, ::1] counts
    cdef float[:, :, ::1] rows
    cdef TopicLists lists
    cdef flights.Room room

    def __init__(self, counts, rows, TopicLists lists not None):
        self.counts, self.rows, self.lists = counts, rows, lists
        require(rows.shape == (2, *counts.shape) and len(counts) == IN_FLIGHT)
        self.room = flights.Room(
            self.counts.shape[1], &self.counts[0, 0], &self.rows[0, 0, 0], &self.rows[1, 0, 0],
            lists.lists,
        )


cdef class WordLists:
    """Each word's non-zero counts, as `list_counts` lists them."""

    cdef const int64_t[::1] starts
    cdef const uint16_t[::1] topics
    cdef const int32_t[::1] counts
    cdef counting.Listed listed

    def __init__(self, starts, topics, counts):
        self.starts, self.topics, self.counts = starts, topics, counts
        require(len(topics) == len(counts) == starts[len(starts) - 1])
        self.listed = counting.Listed(&self.starts[0], NULL, NULL)
        if len(topics):
            self.listed.topics, self.listed.counts = &self.topics[0], &self.counts[0]

    def add(
        self,
        WordLists late not None,
        const int64_t[::1] word_counts,
        Py_ssize_t first,
        Py_ssize_t n_topics,
        Room room not None,
        int64_t[::1] lengths,
        uint16_t[::1] topics,
        int32_t[::1] counts,
    ):
        """List the sums for the words from `first`. `word_counts` are those of the whole corpus."""
        require(self.starts.shape[0] == late.starts.shape[0] == word_counts.shape[0] + 1)
        require(0 <= first <= word_counts.shape[0] - lengths.shape[0])
        require(topics.shape[0] == counts.shape[0])
        cdef Py_ssize_t i, n = 0
        with nogil:
            for i in range(lengths.shape[0]):
                lengths[i] = counting.add_lists(
                    counting.listed_row(self.listed, first + i),
                    counting.listed_row(late.listed, first + i),
                    word_counts[first + i], room.room.counts, n_topics, &topics[n], &counts[n],
                )
                n += lengths[i]
        return n


cdef class TokenOrders:
    """The tokens of a corpus, by word and by document (two_orders.pxd).

    If they are a part of one, `first_doc` and `first_token` say where, and name the random streams.
    """

    cdef const int32_t[::1] words
    cdef const int64_t[::1] corpus_starts
    cdef const int64_t[::1] doc_ids
    cdef const int32_t[::1] word_ranks
    cdef const int64_t[::1] word_starts
    cdef uint16_t[::1] topics
    cdef int32_t[::1] docs
    cdef const int64_t[::1] doc_starts
    cdef uint64_t[::1] tokens
    cdef int32_t[::1] token_docs
    cdef const int32_t[::1] cancelled
    cdef Py_ssize_t n_words
    cdef int64_t first_doc, first_token
    cdef two_orders.Source source
    cdef two_orders.Orders orders

    def __init__(
        self, *, words, corpus_starts, doc_ids, word_ranks, word_starts, topics, docs, doc_starts,
        tokens, token_docs, cancelled, first_doc, first_token,
    ):
        """`docs`, `tokens` and `token_docs`, if any, go on for LOOK_AHEAD zeros."""
        self.words, self.corpus_starts = words, corpus_starts
        self.doc_ids, self.word_ranks, self.word_starts = doc_ids, word_ranks, word_starts
        self.topics, self.docs, self.doc_starts, self.tokens = topics, docs, doc_starts, tokens
        self.token_docs, self.cancelled = token_docs, cancelled
        self.first_doc, self.first_token = first_doc, first_token
        require(len(docs) == len(tokens) == len(words) + LOOK_AHEAD == len(topics) + LOOK_AHEAD)
        require(len(corpus_starts) == len(doc_starts) == len(doc_ids) + 1)
        self.n_words = len(word_starts) - 1
        self.source = two_orders.Source(
            &self.words[0], &self.corpus_starts[0], &self.doc_ids[0], &self.word_ranks[0]
        )
        self.orders = two_orders.Orders(
            &self.word_starts[0], &self.topics[0], &self.docs[0], &self.doc_starts[0],
            &self.tokens[0], NULL, (len(word_starts) - 2).bit_length(), &self.cancelled[0],
        )
        if token_docs is not None:
            require(len(token_docs) == len(tokens))
            self.orders.token_docs = &self.token_docs[0]

    def place(
        self,
        Py_ssize_t first,
        Py_ssize_t last,
        int64_t[::1] cursors,
        const uint16_t[::1] topics,
        Py_ssize_t n_topics,
        uint64_t seed,
    ):
        """Give the group from `first` to `last` its places, and `topics` or else random ones."""
        require(topics is None or topics.shape[0] == self.words.shape[0])
        cdef uint64_t stream = stream_for(stream_for(seed, 0), self.first_doc + first)
        cdef const uint16_t* given = NULL
        if topics is not None:
            given = &topics[0]
        self.walk(first, last, cursors, given, NULL, n_topics, stream)

    def read_topics(self, int64_t[::1] cursors, uint16_t[::1] topics not None):
        """Copy the topics out, in corpus order."""
        require(topics.shape[0] == self.words.shape[0])
        self.walk(0, self.doc_ids.shape[0], cursors, NULL, &topics[0], 0, 0)

    cdef void walk(
        self, Py_ssize_t first, Py_ssize_t last, int64_t[::1] cursors, const uint16_t* topics_in,
        uint16_t* topics_out, Py_ssize_t n_topics, uint64_t stream,
    ) except *:
        require(0 <= first <= last <= self.doc_ids.shape[0])
        require(cursors.shape[0] == self.n_words)
        with nogil:
            two_orders.walk_source(
                self.orders, self.source, first, last, &cursors[0], topics_in, topics_out, n_topics,
                stream,
            )

    def fill_bundles(
        self,
        const int64_t[::1] begins,
        const int64_t[::1] ends,
        const int64_t[::1] bundles,
        int64_t[::1] cursors,
    ):
        require(begins.shape[0] == ends.shape[0] == self.n_words)
        with nogil:
            two_orders.fill_bundles(
                self.orders, &begins[0], &ends[0], ends.shape[0], &bundles[0], &cursors[0]
            )

    def count_dense(self, count_t[:, ::1] doc_topic, int64_t first, int64_t last):
        """Add a group's tokens, from `first` to `last`, to its rows."""
        require(self.orders.token_docs != NULL and 0 <= first <= last <= self.words.shape[0])
        with nogil:
            dense_step.count_dense_group(
                self.orders, &doc_topic[0, 0], doc_topic.shape[1], first, last
            )

    def list_counts(
        self,
        bint of_words,
        const int64_t[::1] rows,
        Py_ssize_t n_topics,
        Room room not None,
        int64_t[::1] lengths,
        uint16_t[::1] topics,
        int32_t[::1] counts,
    ):
        """List the non-zero counts of some words or documents. The lists need an entry to spare."""
        require(rows.shape[0] == lengths.shape[0] and topics.shape[0] == counts.shape[0])
        cdef counting.Members members
        cdef Py_ssize_t i, n = 0
        with nogil:
            for i in range(rows.shape[0]):
                if of_words:
                    members = counting.word_members(self.orders, rows[i])
                else:
                    members = counting.doc_members(self.orders, rows[i])
                lengths[i] = counting.list_counts(
                    members, room.room.counts, n_topics, &topics[n], &counts[n]
                )
                n += lengths[i]
        return n


cdef class PartialSampler:
    """A sweep: `start`, `draw_words`, `normalise`, `finish_words`, and then sample each group.

    Any number of threads may run one of those with a Room together, each on its own part.
    """

    cdef TokenOrders tokens
    cdef int64_t[:, ::1] spans
    cdef uint16_t[::1] topics
    cdef float[::1] weights
    cdef uint64_t[::1] aliases
    cdef float[::1] masses
    cdef float[:, ::1] factors
    cdef double[:, ::1] totals
    cdef uint64_t[::1] poisson
    cdef int32_t[::1] anchors
    cdef PackedPrior word_prior
    cdef WordLists counts
    cdef topic_draw.Drawn drawn
    cdef topic_draw.Law law
    cdef uint64_t stream

    def __init__(
        self, *, TokenOrders tokens not None, rule, n_topics, spans, topics, weights, aliases,
        masses, factors, totals, poisson, anchors, PackedPrior word_prior not None,
    ):
        """`topics` is None for full rows. `factors` has a row of alpha, and one for the inverse."""
        self.tokens, self.spans, self.topics, self.weights = tokens, spans, topics, weights
        self.aliases, self.masses, self.factors, self.totals = aliases, masses, factors, totals
        self.poisson, self.anchors, self.word_prior = poisson, anchors, word_prior
        cdef Py_ssize_t width = lanes.whole_lanes(n_topics)
        require(spans.shape == (tokens.n_words, 2) and len(poisson) == POISSON_CELLS)
        require(factors.shape == (2, width) == (2, totals.shape[1]) and len(anchors) == n_topics)
        self.drawn = topic_draw.Drawn(
            n_topics, width, <Span*>&self.spans[0, 0], NULL, &self.weights[0],
            <Alias*>&self.aliases[0], &self.masses[0], &self.factors[0, 0], &self.factors[1, 0],
        )
        if topics is not None:
            self.drawn.topics = &self.topics[0]
        require(word_prior.fits(tokens.n_words, width))
        self.law = topic_draw.Law(
            rule, word_prior.prior, <Alias*>&self.poisson[0], &self.anchors[0], False,
            counting.Listed(NULL, NULL, NULL),
        )
        variates.tabulate_poisson(<Alias*>&self.poisson[0])

    def start(self, uint64_t seed, int64_t sweep, WordLists counts):
        """Without `counts`, the topics are drawn from those of the sampler's own tokens."""
        self.stream, self.counts, self.law.counts.starts = stream_for(seed, sweep), counts, NULL
        if counts is not None:
            require(counts.starts.shape[0] == self.spans.shape[0] + 1)
            self.law.counts = counts.listed
        with nogil:
            topic_draw.choose_anchors(
                &self.law, self.tokens.orders, self.spans.shape[0], self.drawn.n_topics,
                &self.totals[0, 0], stream_for(self.stream, 0),
            )

    def draw_words(
        self, Py_ssize_t part, Py_ssize_t first, Py_ssize_t last, int64_t start, Room room not None
    ):
        require(0 <= part < self.totals.shape[0] and 0 <= first <= last <= self.spans.shape[0])
        with nogil:
            topic_draw.draw_words(
                self.drawn, self.law, self.tokens.orders, first, last, start, room.room,
                &self.totals[part, 0], stream_for(self.stream, 1),
            )

    def normalise(self):
        """A topic that has no weight at all sits this sweep out."""
        cdef Py_ssize_t part, k
        cdef double* total = &self.totals[0, 0]
        with nogil:
            for part in range(1, self.totals.shape[0]):
                for k in range(self.drawn.width):
                    total[k] += self.totals[part, k]
            for k in range(self.drawn.width):
                self.drawn.inverse[k] = 1 / total[k] if total[k] > 0 else 0

    def finish_words(self, Py_ssize_t first, Py_ssize_t last, Room room not None):
        """Every word if the rows are full, and else the frequent ones."""
        require(0 <= first <= last <= self.masses.shape[0])
        cdef Py_ssize_t word
        with nogil:
            for word in range(first, last):
                topic_draw.finish_word(self.drawn, word, room.room)

    def sample_dense(
        self, count_t[:, ::1] doc_topic, const int64_t[::1] cuts, Room room not None
    ):
        """A group, given its rows of counts and where its bundles start."""
        require(doc_topic.shape[1] == self.drawn.width and cuts.shape[0] == IN_FLIGHT + 1)
        with nogil:
            dense_step.sample_dense_group(
                self.drawn, self.tokens.orders, room.room, &doc_topic[0, 0], &cuts[0],
                stream_for(stream_for(self.stream, 2), self.tokens.first_token + cuts[0]),
            )

    def sample_sparse(
        self, Py_ssize_t first, const int64_t[::1] n_rare, const int64_t[:, ::1] places,
        Room room not None,
    ):
        """`places` has a row of where each frequent word begins, and one of where it ends."""
        require(0 <= first <= first + n_rare.shape[0] <= self.tokens.doc_ids.shape[0])
        require(places.shape[0] == 2 and places.shape[1] <= self.masses.shape[0])
        cdef sparse_step.Group group = sparse_step.Group(
            first, n_rare.shape[0], &n_rare[0], places.shape[1], NULL, NULL
        )
        if group.n_frequent:
            group.begins, group.ends = &places[0, 0], &places[1, 0]
        with nogil:
            sparse_step.sample_sparse_group(
                self.drawn, self.tokens.orders, group, room.room,
                stream_for(stream_for(self.stream, 2), self.tokens.first_doc + first),
            )


def gammas(double shape, bint singly, float[::1] out, uint64_t seed):
    """The Gamma generator on its own, for testing. So are the next two."""
    require(shape > 0 and out.shape[0] % LANES == 0)
    cdef Py_ssize_t i
    if singly:
        for i in range(out.shape[0]):
            out[i] = variates.next_any_gamma(shape, &seed)
    else:
        variates.fill_gammas(&out[0], out.shape[0], shape, &seed)


def poissons(double rate, double[::1] out, uint64_t seed):
    cdef Alias tables[variates.TABLED_RATES * variates.TABLED_COUNTS]
    cdef Py_ssize_t i
    variates.tabulate_poisson(tables)
    for i in range(out.shape[0]):
        if rate == <Py_ssize_t>rate:
            out[i] = variates.next_whole_poisson(tables, <Py_ssize_t>rate, &seed)
        else:
            out[i] = variates.next_poisson(rate, &seed)


def alias_draws(const float[::1] weights, uint64_t[:, ::1] room, int64_t[::1] out, uint64_t seed):
    require(room.shape[0] == 2 and room.shape[1] == weights.shape[0])
    cdef Alias* table = <Alias*>&room[0, 0]
    cdef Py_ssize_t i
    require(alias.build_alias(table, &weights[0], NULL, room.shape[1], <int32_t*>&room[1, 0]) > 0)
    for i in range(out.shape[0]):
        out[i] = alias.draw_alias(table, room.shape[1], &seed)
