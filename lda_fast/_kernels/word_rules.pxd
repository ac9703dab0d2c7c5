# What sets the mini-batch methods apart: a word's factors, and how a batch moves its row.
#
# With n a word's row of expected counts, N its total in the corpus and S the batch's sum of its
# shares, the factor is one of these, over the same function of the topic's total and beta_sum:
#
#     PLAIN            n + beta                        SCVB0 (Foulds et al. 2013)
#     LEAVE_ONE_OUT    n * (N - 1) / N + beta          SDM (Sato and Nakagawa 2015)
#     MEAN_FIELD       exp(digamma(n + beta))          VB, SVB (Hoffman et al. 2010)
#
# and the step is one of these, where p falls with a clock:
#
#     PER_WORD         n <- (1 - p) n + p N S / sum(S)     only the batch's words, each on its clock
#     ALL_WORDS        n <- (1 - p) n + gain S             the decay is one factor, `scale`
#     COLLECT          target <- target + S                the topics stay as they are

from libc.stdint cimport int64_t

from lda_fast._kernels.lanes cimport (
    LANES,
    lanes,
    lanes_add,
    lanes_add_to,
    lanes_div,
    lanes_load,
    lanes_mul,
    lanes_scale,
    lanes_shift,
    lanes_splat,
    lanes_store,
    lanes_sub,
)
from lda_fast._kernels.special cimport exp_digamma


cdef enum:
    PLAIN
    LEAVE_ONE_OUT
    MEAN_FIELD


cdef enum:
    NO_STEP
    PER_WORD
    ALL_WORDS
    COLLECT


cdef struct Words:
    int factor_rule
    int step_rule
    Py_ssize_t n_words
    Py_ssize_t n_topics
    Py_ssize_t width
    float* table  # [word, topic]: the counts over `scale`
    float* target  # what the steps change
    const float* base  # [word, topic]: counts of earlier documents, added to the table; or NULL
    double* totals  # [topic], of all the counts
    float* inverse  # [topic]: the topic's part of the factor, zero in the padding
    const float* word_totals
    int64_t* clocks  # [word]: the batches that have held it
    const float* step_sizes  # [clock]: p, for PER_WORD
    double scale
    float beta
    double beta_sum


cdef inline void fill_factors(
    const Words* words, Py_ssize_t word, float* factors
) noexcept nogil:
    cdef const float* row = words.table + word * words.width
    cdef const float* inverse = words.inverse
    cdef const float* base = words.base
    cdef float scale = words.scale, beta = words.beta
    cdef bint mean_field = words.factor_rule == MEAN_FIELD
    cdef lanes factor
    cdef Py_ssize_t b
    if words.factor_rule == LEAVE_ONE_OUT:
        scale = max(<float>1 - <float>1 / words.word_totals[word], <float>0)
    for b in range(words.width // LANES):
        factor = lanes_shift(lanes_scale(lanes_load(row + b * LANES), scale), beta)
        if base:
            factor = lanes_add(factor, lanes_load(base + word * words.width + b * LANES))
        if mean_field:
            factor = exp_digamma(factor)
        lanes_store(factors + b * LANES, lanes_mul(factor, lanes_load(inverse + b * LANES)))


cdef inline void refresh_inverse(Words* words) noexcept nogil:
    cdef Py_ssize_t b, k
    cdef lanes total
    for k in range(words.width):
        words.inverse[k] = max(words.totals[k], 0.0) * words.scale + words.beta_sum
    for b in range(words.width // LANES):
        total = lanes_load(words.inverse + b * LANES)
        if words.factor_rule == MEAN_FIELD:
            total = exp_digamma(total)
        lanes_store(words.inverse + b * LANES, lanes_div(lanes_splat(1), total))
    for k in range(words.n_topics, words.width):
        words.inverse[k] = 0


cdef inline void step_word(
    const Words* words,
    Py_ssize_t word,
    const float* shares,
    float weight,
    float count,
    float gain,
    float* moved,
) noexcept nogil:
    """S is weight * shares, from `count` tokens. `gain` is for the rules that have no own."""
    cdef float* row = words.target + word * words.width
    cdef float step = 0, total = words.word_totals[word]
    if words.step_rule == PER_WORD:
        # A batch that holds much of a rare word counts for at least that much of it.
        step = min(max(words.step_sizes[words.clocks[word]], count / total), <float>1)
        gain = step * total / count
        words.clocks[word] += 1
    cdef float kept = <float>1 - step, gained = gain * weight
    cdef lanes old, new
    cdef Py_ssize_t b
    for b in range(words.width // LANES):
        old = lanes_load(row + b * LANES)
        new = lanes_add(lanes_scale(old, kept), lanes_scale(lanes_load(shares + b * LANES), gained))
        lanes_store(row + b * LANES, new)
        lanes_add_to(moved + b * LANES, lanes_sub(new, old))


cdef inline void apply_scale(Words* words) noexcept nogil:
    """Multiply the table out. Counts that have all but decayed become zero, not subnormal."""
    cdef float scale = words.scale, least = 1e-20 / words.scale
    cdef float* table = words.table
    cdef Py_ssize_t i
    if words.scale == 1:
        return
    for i in range(words.n_words * words.width):
        table[i] = (table[i] if table[i] > least else <float>0) * scale
    for i in range(words.width):
        words.totals[i] *= scale
    words.scale = 1
