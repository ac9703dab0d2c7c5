# The first half of a partially collapsed sweep: draw the topics, given the counts n of each word.
#
#     Dirichlet (Magnusson et al. 2018)    weight ~ Gamma(n + beta)
#     Polya urn (Terenin et al. 2018)      weight ~ Poisson(n) + Poisson(beta)
#     guarded urn                          weight ~ 1 + Poisson(n - 1) + Poisson(beta), if n > 0
#
# A word's probability in topic k is its weight times inverse[k], one over the topic's total weight.
# Its weights are a full row, or a list of the non-zero ones, in which a topic may come more than
# once. Either way zeros fill up the last lanes.

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t
from libc.string cimport memset

from lda_fast._kernels.alias cimport Alias, build_alias
from lda_fast._kernels.counting cimport Listed, list_counts, listed_row, word_members
from lda_fast._kernels.cpu cimport shared_load
from lda_fast._kernels.flights cimport Room
from lda_fast._kernels.lanes cimport LANES, lanes_splat, lanes_store, whole_lanes
from lda_fast._kernels.random cimport next_below, stream_for
from lda_fast._kernels.topic_lists cimport Row, Span, prefetch_row
from lda_fast._kernels.two_orders cimport Orders
from lda_fast._kernels.variates cimport (
    fill_gammas,
    next_any_gamma,
    next_exponential,
    next_gamma,
    next_open,
    next_poisson,
    next_whole_poisson,
)
from lda_fast._kernels.word_prior cimport WordPrior, extras_of


cdef enum:
    NO_ANCHOR = -1


cdef enum Rule:
    DIRICHLET
    GUARDED_URN
    PUBLISHED_URN


cdef struct Drawn:
    Py_ssize_t n_topics
    Py_ssize_t width
    Span* spans  # [word]
    uint16_t* topics  # NULL if the rows are full
    float* weights
    Alias* aliases  # beside the weights of a frequent word: its topics in proportion to alpha
    float* masses  # [frequent word]: the sum over topics of alpha times its probability
    const float* alpha  # [topic], zero in the padding
    float* inverse  # [topic], the same


cdef struct Law:
    Rule rule
    WordPrior prior
    const Alias* poisson  # the tables of whole rates
    int32_t* anchors  # [topic]: see choose_anchors
    bint anchored
    Listed counts  # of each word, if some tokens are elsewhere; else its `starts` are NULL


cdef struct Weights:
    uint16_t* topics
    float* values
    Py_ssize_t length


cdef inline Weights weights_of(const Drawn* drawn, Py_ssize_t word) noexcept nogil:
    cdef Span span = drawn.spans[word]
    return Weights(drawn.topics + span.start, drawn.weights + span.start, span.length)


cdef inline void fetch_weights(const Drawn* drawn, Py_ssize_t word) noexcept nogil:
    cdef Weights weights = weights_of(drawn, word)
    prefetch_row(Row(weights.topics, <int32_t*>weights.values, 0))


cdef inline void append(Weights* weights, Py_ssize_t k, float value) noexcept nogil:
    weights.topics[weights.length], weights.values[weights.length] = k, value
    weights.length += value != 0


cdef inline Py_ssize_t most_hits(Py_ssize_t n_topics, double beta) noexcept nogil:
    """The entries that an urn's beta can add to a list. More have a chance below 1e-20."""
    cdef double rate = n_topics * beta
    return <Py_ssize_t>(rate + 10 * sqrt(rate)) + 32 if beta < 1 else n_topics


cdef inline void choose_anchors(
    Law* law, Orders orders, Py_ssize_t n_words, Py_ssize_t n_topics, double* left, uint64_t stream
) noexcept nogil:
    """If its prior sums to little, all the weights of an empty topic could underflow.

    A Dirichlet is the same as one with a count on a word drawn from its mean. So each empty topic
    gets such a word, whose weight is then not small. `left` is scratch for the topics.
    """
    cdef int64_t i
    cdef Py_ssize_t k, word
    law.anchored = False
    for k in range(n_topics):
        law.anchored |= law.rule == DIRICHLET and law.prior.sums[k] < 2
        left[k], law.anchors[k] = next_open(&stream) * law.prior.sums[k], NO_ANCHOR
    if not law.anchored:
        return
    cdef const uint16_t* used = law.counts.topics if law.counts.starts else orders.topics
    for i in range((law.counts.starts if law.counts.starts else orders.word_starts)[n_words]):
        left[used[i]] = 0
    for k in range(n_topics):
        word = 0
        while left[k] > 0 and word < n_words:
            left[k] -= law.prior.betas[word] + extras_of(law.prior, word)[k]
            law.anchors[k], word = word, word + 1


cdef inline Py_ssize_t draw_from_urn(
    Law law, Py_ssize_t word, Py_ssize_t n_topics, Row counted, Weights out, uint64_t* stream
) noexcept nogil:
    """Fill a list, and return its length. A small beta's share is drawn as hits on the topics."""
    cdef Py_ssize_t i, k, _hit, kept = law.rule == GUARDED_URN
    cdef double drawn, beta = law.prior.betas[word]
    cdef const float* extras = extras_of(law.prior, word)
    for i in range(counted.length):
        drawn = next_whole_poisson(law.poisson, counted.counts[i] - kept, stream)
        append(&out, counted.topics[i], <float>(kept + drawn))
    if beta < 1:
        drawn = next_poisson(n_topics * beta, stream)
        for _hit in range(min(<Py_ssize_t>drawn, most_hits(n_topics, beta))):
            append(&out, next_below(stream, n_topics), 1)
    else:
        for k in range(n_topics):
            append(&out, k, <float>next_poisson(beta, stream))
    for k in range(n_topics if law.prior.slots[word] else 0):
        if extras[k] > 0:
            append(&out, k, <float>next_poisson(extras[k], stream))
    return out.length


cdef inline void draw_from_dirichlet(
    Law law, Py_ssize_t word, Py_ssize_t n_topics, Row counted, float* row, uint64_t* stream
) noexcept nogil:
    """Gamma variates add up to one whose shape is the sum of theirs."""
    cdef Py_ssize_t i, k
    cdef double beta = law.prior.betas[word]
    cdef const float* extras = extras_of(law.prior, word)
    fill_gammas(row, n_topics, beta, stream)
    for i in range(counted.length):
        row[counted.topics[i]] = next_gamma(counted.counts[i] + beta, stream)
    for k in range(n_topics if law.prior.slots[word] else 0):
        if extras[k] > 0:
            row[k] += next_any_gamma(extras[k], stream)
    for k in range(n_topics if law.anchored else 0):
        if law.anchors[k] == word:
            row[k] += next_exponential(stream)


cdef inline Py_ssize_t draw_word(
    Drawn drawn, Law law, Py_ssize_t word, Row counted, Weights spare, double* totals,
    uint64_t stream,
) noexcept nogil:
    """Fill the word's empty span, add it to the totals, and return its length."""
    cdef Py_ssize_t i
    cdef bint full = drawn.topics == NULL
    cdef float* row = drawn.weights + word * drawn.width if full else spare.values
    cdef Weights listed = spare if full else weights_of(&drawn, word)
    if law.rule == DIRICHLET:
        draw_from_dirichlet(law, word, drawn.n_topics, counted, row, &stream)
        for i in range(drawn.n_topics):
            totals[i] += row[i]
        for i in range(0 if full else drawn.n_topics):
            append(&listed, i, row[i])
    else:
        listed.length = draw_from_urn(law, word, drawn.n_topics, counted, listed, &stream)
        for i in range(listed.length):
            totals[listed.topics[i]] += listed.values[i]
        if full:
            memset(row, 0, drawn.width * sizeof(float))
            for i in range(listed.length):
                row[listed.topics[i]] += listed.values[i]
    if full:
        return drawn.n_topics
    lanes_store(listed.values + listed.length, lanes_splat(0))
    return listed.length


cdef inline void draw_words(
    Drawn drawn, Law law, Orders orders, Py_ssize_t first, Py_ssize_t last, int64_t start,
    Room room, double* totals, uint64_t stream,
) noexcept nogil:
    """Write some words' weights one after another from `start`, and their part of the totals.

    Lists need one lane to spare after the last.
    """
    cdef Py_ssize_t word, length
    cdef Row counted = Row(<uint16_t*>room.factors, <int32_t*>(room.factors + room.stride), 0)
    cdef Weights spare = Weights(<uint16_t*>room.partial, room.partial + room.stride, 0)
    memset(totals, 0, drawn.width * sizeof(double))
    for word in range(first, last):
        if shared_load(orders.cancelled):
            return
        if law.counts.starts:
            counted = listed_row(law.counts, word)
        else:
            counted.length = list_counts(
                word_members(orders, word), room.counts, drawn.n_topics, counted.topics,
                counted.counts,
            )
        drawn.spans[word] = Span(start, 0)
        length = draw_word(drawn, law, word, counted, spare, totals, stream_for(stream, word))
        drawn.spans[word].length = length
        start += max(whole_lanes(length), <Py_ssize_t>LANES)


cdef inline void finish_word(Drawn drawn, Py_ssize_t word, Room room) noexcept nogil:
    """Once the totals are known: turn a full row into probabilities, or give a list its table."""
    cdef Py_ssize_t i, k
    if drawn.topics == NULL:
        for k in range(drawn.width):
            drawn.weights[word * drawn.width + k] *= drawn.inverse[k]
        return
    cdef Weights weights = weights_of(&drawn, word)
    for i in range(weights.length):
        k = weights.topics[i]
        room.partial[i] = weights.values[i] * drawn.inverse[k] * drawn.alpha[k]
    drawn.masses[word] = <float>build_alias(
        drawn.aliases + drawn.spans[word].start, room.partial, weights.topics, weights.length,
        <int32_t*>room.factors,
    )
