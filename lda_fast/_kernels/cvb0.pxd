# CVB0 on the grid (Asuncion et al. 2009). Each distinct word of a document, a pair, keeps a row of
# shares. The counts are sums of shares, and with one token's share taken out of each,
#
#     share[k] ~ (doc_topic[d, k] + alpha[k]) * (word_topic[w, k] + beta) / (totals[k] + beta_sum)
#
# Shares are stored as short floats (lanes.h), and the counts receive exactly what is stored. The
# grid's topic totals are integers, so here they count in units of 1 / TOKEN.

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint16_t, uint64_t

from lda_fast._kernels.cpu cimport cpu_prefetch, shared_load
from lda_fast._kernels.grid cimport Block, Model
from lda_fast._kernels.lanes cimport (
    LANES,
    lanes,
    lanes_add,
    lanes_add_to,
    lanes_div,
    lanes_excess,
    lanes_from_short,
    lanes_load,
    lanes_max,
    lanes_mul,
    lanes_scale,
    lanes_shift,
    lanes_splat,
    lanes_store,
    lanes_store_short,
    lanes_sub,
    lanes_sum,
)
from lda_fast._kernels.special cimport LogSum, add_log, at_least_once, either, log_total
from lda_fast._kernels.tokens cimport doc_field, field_of, word_field


cdef enum:
    PAIRS_IN_FLIGHT = 4
    CVB0_SCRATCH_ROWS = 2 + PAIRS_IN_FLIGHT
    PAIRS_PER_SLICE = 1024  # between settlements of the totals
    TOKEN = 1 << 20


cdef struct Tables:
    float* doc_topic
    float* word_topic
    float* doc_present  # the chance that each cell is not empty; filled when counting
    float* word_present
    const double* doc_lengths
    double alpha_sum


cdef struct Stretch:
    # What is left of a block, and what was measured on the part before it.
    const uint64_t* pairs
    const float* counts
    uint16_t* shares
    float* totals  # [topic], at the start of the slice; infinite in the padding
    float* moved  # [topic], since then
    float* weights  # [PAIRS_IN_FLIGHT, topic]
    LogSum logs  # of the leave-one-out probabilities
    double change  # the tokens' worth of share that changed topic


cdef inline float* doc_row(
    const Model* model, float* table, uint64_t pair
) noexcept nogil:
    return table + field_of(pair, doc_field(model.word_bits)) * model.width


cdef inline float* word_row(
    const Model* model, float* table, uint64_t pair
) noexcept nogil:
    return table + field_of(pair, word_field(model.word_bits)) * model.width


cdef inline void advance(Stretch* at, Py_ssize_t n, Py_ssize_t width) noexcept nogil:
    at.pairs += n
    at.counts += n
    at.shares += n * width


cdef inline float weigh_pair(
    const Model* model, const Tables* tables, const Stretch* at, Py_ssize_t j
) noexcept nogil:
    """Fill row j of the weights and return its sum. Meanwhile, fetch the next batch's rows."""
    cdef const float* doc = doc_row(model, tables.doc_topic, at.pairs[j])
    cdef const float* word = word_row(model, tables.word_topic, at.pairs[j])
    cdef const float* later = word_row(model, tables.word_topic, at.pairs[j + PAIRS_IN_FLIGHT])
    cdef const uint16_t* shares = at.shares + j * model.width
    cdef float own = min(at.counts[j], <float>1), beta_sum = model.beta_sum
    cdef lanes total = lanes_splat(0), share, weight, in_topic
    cdef Py_ssize_t b, k
    for b in range(model.width // LANES):
        k = b * LANES
        cpu_prefetch(later + k)
        cpu_prefetch(shares + 2 * PAIRS_IN_FLIGHT * model.width + k)
        share = lanes_scale(lanes_from_short(shares + k), own)
        weight = lanes_mul(
            lanes_add(lanes_excess(lanes_load(doc + k), share), lanes_load(model.alpha + k)),
            lanes_shift(lanes_excess(lanes_load(word + k), share), model.beta),
        )
        in_topic = lanes_add(lanes_load(at.totals + k), lanes_load(at.moved + k))
        weight = lanes_div(weight, lanes_shift(lanes_excess(in_topic, share), beta_sum))
        lanes_store(at.weights + j * model.width + k, weight)
        total = lanes_add(total, weight)
    return lanes_sum(total)


cdef inline lanes renew_pair(
    const Model* model, const Tables* tables, const Stretch* at, Py_ssize_t j, float norm
) noexcept nogil:
    """Store the pair's new shares and move the counts. Returns what the topics gained."""
    cdef float* doc = doc_row(model, tables.doc_topic, at.pairs[j])
    cdef float* word = word_row(model, tables.word_topic, at.pairs[j])
    cdef uint16_t* shares = at.shares + j * model.width
    cdef const float* weights = at.weights + j * model.width
    cdef float scale = <float>1 / norm, count = at.counts[j]
    cdef lanes gained = lanes_splat(0), old, change
    cdef Py_ssize_t b, k
    for b in range(model.width // LANES):
        k = b * LANES
        old = lanes_from_short(shares + k)
        lanes_store_short(shares + k, lanes_scale(lanes_load(weights + k), scale))
        change = lanes_scale(lanes_sub(lanes_from_short(shares + k), old), count)
        lanes_add_to(doc + k, change)
        lanes_add_to(word + k, change)
        lanes_add_to(at.moved + k, change)
        gained = lanes_add(gained, lanes_max(change, lanes_splat(0)))
    return gained


cdef inline void update_pairs(
    const Model* model, const Tables* tables, Stretch* at, Py_ssize_t n
) noexcept nogil:
    cdef float norms[PAIRS_IN_FLIGHT]
    cdef lanes gained = lanes_splat(0)
    cdef double others
    cdef Py_ssize_t j
    for j in range(n):
        norms[j] = weigh_pair(model, tables, at, j)
    for j in range(n):
        gained = lanes_add(gained, renew_pair(model, tables, at, j, norms[j]))
    at.change += lanes_sum(gained)
    for j in range(n):
        others = tables.doc_lengths[field_of(at.pairs[j], doc_field(model.word_bits))]
        others -= min(at.counts[j], <float>1)
        add_log(&at.logs, at.counts[j], norms[j] / (others + tables.alpha_sum))
    advance(at, n, model.width)


cdef inline void count_pair(const Model* model, const Tables* tables, Stretch* at) noexcept nogil:
    cdef Py_ssize_t d = field_of(at.pairs[0], doc_field(model.word_bits)) * model.width
    cdef Py_ssize_t w = field_of(at.pairs[0], word_field(model.word_bits)) * model.width
    cdef uint64_t later = at.pairs[PAIRS_IN_FLIGHT]
    cdef float count = at.counts[0]
    cdef float* present
    cdef lanes share, chance
    cdef Py_ssize_t b, k
    for b in range(model.width // LANES):
        k = b * LANES
        cpu_prefetch(word_row(model, tables.word_topic, later) + k)
        cpu_prefetch(word_row(model, tables.word_present, later) + k)
        share = lanes_from_short(at.shares + k)
        chance, share = at_least_once(share, count), lanes_scale(share, count)
        lanes_add_to(tables.doc_topic + d + k, share)
        lanes_add_to(tables.word_topic + w + k, share)
        lanes_add_to(at.moved + k, share)
        present = tables.doc_present + d + k
        lanes_store(present, either(lanes_load(present), chance))
        present = tables.word_present + w + k
        lanes_store(present, either(lanes_load(present), chance))
    advance(at, 1, model.width)


cdef inline void visit_cvb0(
    Model model,
    Tables tables,
    Block* block,
    const float* counts,
    uint16_t* shares,
    float* scratch,
    bint counting,
    double* measures,
) noexcept nogil:
    """Renew the block's shares or, when `counting`, add them to the tables.

    `measures` gets the sum of the leave-one-out log probabilities, and the change.
    """
    cdef Py_ssize_t k, n, _step, width = model.width, left = block.n_tokens
    cdef Stretch at = Stretch(
        block.tokens, counts, shares, scratch, scratch + width, scratch + 2 * width, LogSum(0, 1), 0
    )
    while left > 0 and not shared_load(model.cancelled):
        for k in range(width):
            at.totals[k] = <double>block.totals[k] / <int>TOKEN if k < model.n_topics else INFINITY
            at.moved[k] = 0
        n = min(left, <Py_ssize_t>PAIRS_PER_SLICE)
        left -= n
        if counting:
            for _step in range(n):
                count_pair(&model, &tables, &at)
        else:
            while n >= PAIRS_IN_FLIGHT and not model.exact:
                update_pairs(&model, &tables, &at, PAIRS_IN_FLIGHT)
                n -= PAIRS_IN_FLIGHT
            for _step in range(n):
                update_pairs(&model, &tables, &at, 1)
        for k in range(width):
            block.totals[k] += <int64_t>(<double>at.moved[k] * <int>TOKEN)
    if not counting:
        measures[0], measures[1] = log_total(&at.logs), at.change
