# One document under fixed topics: what inference and all the mini-batch methods share.
#
# The caller gives each distinct word a row of factors, such as its probability in each topic. Each
# word gets a row of shares that sum to one, and `expected` is their sum over the document's tokens.
#
#     collapsed (Asuncion et al. 2009)   share[k] ~ (expected[k] - share[k] + alpha[k]) * factor[k]
#     mean field (Blei et al. 2003)      share[k] ~ exp(digamma(expected[k] + alpha[k])) * factor[k]
#
# A word whose count is below one takes out only that much of its share. Nothing is random, so a
# document's result depends on that document alone.

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from lda_fast._kernels.cpu cimport cpu_prefetch, shared_load
from lda_fast._kernels.lanes cimport (
    LANES,
    lanes,
    lanes_add,
    lanes_add_to,
    lanes_excess,
    lanes_load,
    lanes_max,
    lanes_mul,
    lanes_scale,
    lanes_splat,
    lanes_store,
    lanes_sub,
    lanes_sum,
)
from lda_fast._kernels.special cimport exp_digamma


cdef enum:
    IN_FLIGHT = 4  # words that are weighed against the same counts, to hide latency
    SHORT_DOCUMENT = 16  # words; below it, those in flight could swap topics back and forth
    CACHED_CELLS = 1 << 16  # words times topics; more do not stay in the second-level cache
    WORK_ROWS = 3 + IN_FLIGHT
    TOKENS_PER_CHANGE = 1000  # stop once a pass moves `expected` by less than one in this many


cdef struct Pairs:
    # Documents as compressed sparse rows.
    const int64_t* starts
    const int32_t* words
    const float* counts


cdef struct Document:
    const int32_t* words
    const float* counts
    Py_ssize_t n_words
    double length


cdef struct Work:
    Py_ssize_t n_topics
    Py_ssize_t width
    const float* alpha  # [topic], zero in the padding
    float* expected  # [topic]
    float* before  # [topic]: `expected` a pass ago
    float* common  # [topic]: the document's side of a plain pass
    float* weights  # [IN_FLIGHT, topic]
    float* factors  # [word, topic], zero in the padding
    float* shares  # [word, topic]
    float* norms  # [word]: what the last collapsed pass divided by
    const int32_t* cancelled


cdef inline Document document_at(Pairs pairs, Py_ssize_t d) noexcept nogil:
    cdef int64_t i, start = pairs.starts[d]
    cdef Document doc = Document(
        pairs.words + start, pairs.counts + start, pairs.starts[d + 1] - start, 0
    )
    for i in range(doc.n_words):
        doc.length += doc.counts[i]
    return doc


cdef inline Work work_in(
    float* rows,
    float* norms,
    Py_ssize_t n_topics,
    Py_ssize_t w,
    const float* alpha,
    const int32_t* cancelled,
) noexcept nogil:
    """The factors take the rows after the first WORK_ROWS. The caller places the shares."""
    return Work(
        n_topics, w, alpha, rows, rows + w, rows + 2 * w, rows + 3 * w, rows + WORK_ROWS * w,
        NULL, norms, cancelled,
    )


cdef inline void plain_step(
    Work work, const float* counts, Py_ssize_t first, Py_ssize_t n, bint keep_shares
) noexcept nogil:
    """Add n words to `expected`, with shares in proportion to `common` times their factors."""
    cdef const float* factors = work.factors + first * work.width
    cdef float* shares = work.shares + first * work.width
    cdef lanes totals[IN_FLIGHT]
    cdef float scales[IN_FLIGHT]
    cdef float gains[IN_FLIGHT]
    cdef lanes common, factor, gained
    cdef Py_ssize_t b, j, k
    for j in range(n):
        totals[j] = lanes_splat(0)
    for b in range(work.width // LANES):
        k = b * LANES
        common = lanes_load(work.common + k)
        for j in range(n):
            factor = lanes_load(factors + j * work.width + k)
            totals[j] = lanes_add(totals[j], lanes_mul(common, factor))
    for j in range(n):
        scales[j] = <float>1 / lanes_sum(totals[j])
        gains[j] = counts[first + j] * scales[j]
    for b in range(work.width // LANES):
        k = b * LANES
        common, gained = lanes_load(work.common + k), lanes_scale(lanes_load(factors + k), gains[0])
        for j in range(n):
            factor = lanes_load(factors + j * work.width + k)
            if j > 0:
                gained = lanes_add(gained, lanes_scale(factor, gains[j]))
            if keep_shares:
                factor = lanes_scale(lanes_mul(common, factor), scales[j])
                lanes_store(shares + j * work.width + k, factor)
        lanes_add_to(work.expected + k, lanes_mul(common, gained))


cdef inline void plain_pass(Work work, Document doc, bint keep_shares) noexcept nogil:
    cdef Py_ssize_t i, n_steps = doc.n_words // IN_FLIGHT
    memset(work.expected, 0, work.width * sizeof(float))
    for i in range(n_steps):
        plain_step(work, doc.counts, i * IN_FLIGHT, IN_FLIGHT, keep_shares)
    for i in range(n_steps * IN_FLIGHT, doc.n_words):
        plain_step(work, doc.counts, i, 1, keep_shares)


cdef inline void collapsed_step(
    Work work, const float* counts, Py_ssize_t first, Py_ssize_t n, bint fetch
) noexcept nogil:
    """Renew the shares of n words, and move `expected` by their change. Fetch the next n."""
    cdef const float* factors = work.factors + first * work.width
    cdef float* shares = work.shares + first * work.width
    cdef lanes totals[IN_FLIGHT]
    cdef float scales[IN_FLIGHT]
    cdef float gains[IN_FLIGHT]
    cdef float own[IN_FLIGHT]
    cdef lanes expected, alpha, new
    cdef Py_ssize_t b, j, k, at
    for j in range(n):
        totals[j], gains[j] = lanes_splat(0), counts[first + j]
        own[j] = min(gains[j], <float>1)
    for b in range(work.width // LANES):
        k = b * LANES
        expected, alpha = lanes_load(work.expected + k), lanes_load(work.alpha + k)
        for j in range(n):
            at = j * work.width + k
            if fetch:
                cpu_prefetch(factors + n * work.width + (b * n + j) * LANES)
            new = lanes_excess(expected, lanes_scale(lanes_load(shares + at), own[j]))
            new = lanes_mul(lanes_add(new, alpha), lanes_load(factors + at))
            lanes_store(work.weights + at, new)
            totals[j] = lanes_add(totals[j], new)
    for j in range(n):
        work.norms[first + j] = lanes_sum(totals[j])
        scales[j] = <float>1 / work.norms[first + j]
    for b in range(work.width // LANES):
        k = b * LANES
        expected = lanes_load(work.expected + k)
        for j in range(n):
            at = j * work.width + k
            if fetch:
                cpu_prefetch(shares + n * work.width + (b * n + j) * LANES)
            new = lanes_scale(lanes_load(work.weights + at), scales[j])
            expected = lanes_add(
                expected, lanes_scale(lanes_sub(new, lanes_load(shares + at)), gains[j])
            )
            lanes_store(shares + at, new)
        lanes_store(work.expected + k, expected)


cdef inline void collapsed_pass(Work work, Document doc) noexcept nogil:
    cdef Py_ssize_t i, n_steps = doc.n_words // IN_FLIGHT if doc.n_words >= SHORT_DOCUMENT else 0
    if doc.n_words * work.width > CACHED_CELLS:
        for i in range(n_steps):
            collapsed_step(work, doc.counts, i * IN_FLIGHT, IN_FLIGHT, True)
    else:
        for i in range(n_steps):
            collapsed_step(work, doc.counts, i * IN_FLIGHT, IN_FLIGHT, False)
    for i in range(n_steps * IN_FLIGHT, doc.n_words):
        collapsed_step(work, doc.counts, i, 1, False)


cdef inline bint has_settled(Work work, Document doc) noexcept nogil:
    cdef lanes total = lanes_splat(0), old, new
    cdef Py_ssize_t b
    for b in range(work.width // LANES):
        old, new = lanes_load(work.before + b * LANES), lanes_load(work.expected + b * LANES)
        total = lanes_add(total, lanes_max(lanes_sub(old, new), lanes_sub(new, old)))
    return lanes_sum(total) * <int>TOKENS_PER_CHANGE <= doc.length


cdef inline void settle(
    Work work, Document doc, Py_ssize_t most_passes, bint mean_field
) noexcept nogil:
    """Fill the shares and `expected`: one pass that favours no topic, then up to `most_passes`."""
    cdef Py_ssize_t b, k, step
    cdef lanes gamma
    cdef float even = doc.length / work.n_topics
    for k in range(work.width):
        work.common[k] = even + work.alpha[k]
    if mean_field:
        plain_pass(work, doc, False)
    else:
        plain_pass(work, doc, True)
    for step in range(most_passes):
        memcpy(work.before, work.expected, work.width * sizeof(float))
        if mean_field:
            for b in range(work.width // LANES):
                k = b * LANES
                gamma = lanes_add(lanes_load(work.expected + k), lanes_load(work.alpha + k))
                lanes_store(work.common + k, exp_digamma(gamma))
            plain_pass(work, doc, False)
        else:
            collapsed_pass(work, doc)
        if step + 1 == most_passes or has_settled(work, doc) or shared_load(work.cancelled):
            break
    if mean_field:
        plain_pass(work, doc, True)
    for k in range(work.width):
        work.expected[k] = max(work.expected[k], <float>0)
