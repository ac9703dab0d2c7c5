# Collapsed Gibbs on dense count rows (Griffiths and Steyvers 2004). With the token removed,
#
#     p(topic k) ~ (doc_topic[d, k] + alpha[k]) * inverse[k] * (word_topic[w, k] + beta)
#     inverse[k] = 1 / (totals[k] + beta_sum)
#
# One token after another is bound by latency, so a batch of tokens goes through each stage
# together. The layout deals them from far-apart stretches of the block: token i of a batch is
# followed in its stretch by token i of the next.

from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t

from lda_fast._kernels.cpu cimport cpu_prefetch, shared_load
from lda_fast._kernels.draw cimport (
    Draw,
    pick_in_lane,
    pick_lane,
    prepare_draws,
    sum_lanes,
    total_weight,
)
from lda_fast._kernels.grid cimport Block, Model, inverse_total, plus_beta
from lda_fast._kernels.lanes cimport (
    LANES,
    lanes,
    lanes_add,
    lanes_add_low,
    lanes_from_i32,
    lanes_from_u16,
    lanes_load,
    lanes_mul,
    lanes_store,
)
from lda_fast._kernels.random cimport fill_uniforms
from lda_fast._kernels.tokens cimport Field, doc_field, field_of, set_topic, topic_of, word_field


cdef enum:
    MOST_IN_FLIGHT = 16
    WIDE_IN_FLIGHT = 8
    NARROW = 2 * LANES  # rows up to this wide cost less to weigh than to skip
    UNROLLED_BLOCKS = 8  # each width up to this many times LANES has its own copy of the loop
    SLICE = 1024  # tokens between refreshes of `inverse`
    DENSE_SCRATCH_ROWS = 1 + WIDE_IN_FLIGHT


ctypedef fused count_t:
    uint16_t
    int32_t


cdef inline Py_ssize_t batch_size(Py_ssize_t width) noexcept nogil:
    """Sixteen wide rows, with their partial sums, would not fit the first-level cache."""
    return MOST_IN_FLIGHT if width <= NARROW else WIDE_IN_FLIGHT


cdef inline lanes counts_at(const count_t* counts) noexcept nogil:
    if count_t is uint16_t:
        return lanes_from_u16(counts)
    else:
        return lanes_from_i32(counts)


cdef inline lanes weigh_lanes(
    const Model* model, const count_t* doc, const int32_t* word, Py_ssize_t w, const float* inverse,
    Py_ssize_t k,
) noexcept nogil:
    cdef lanes doc_counts = counts_at(doc + k)
    return lanes_mul(
        lanes_mul(lanes_add(doc_counts, lanes_load(model.alpha + k)), lanes_load(inverse + k)),
        plus_beta(model, lanes_from_i32(word + k), w, k),
    )


cdef inline void weigh_topics(
    const Model* model,
    const count_t* doc,
    const int32_t* word,
    Py_ssize_t w,
    const float* inverse,
    float* partial,
    const count_t* next_doc,
    const int32_t* next_word,
) noexcept nogil:
    """Fill `partial` for the draw, and meanwhile fetch the rows of the stretch's next token."""
    cdef lanes running = weigh_lanes(model, doc, word, w, inverse, 0)
    cdef Py_ssize_t b, k, last = model.width - LANES
    cpu_prefetch(next_doc)
    cpu_prefetch(next_word)
    lanes_store(partial, running)
    for b in range(1, model.width // LANES - 1):
        k = b * LANES
        cpu_prefetch(next_word + k)
        if b % 2 == 0:
            cpu_prefetch(next_doc + k)
        running = lanes_add(running, weigh_lanes(model, doc, word, w, inverse, k))
        lanes_store(partial + k, running)
    if last > 0:
        cpu_prefetch(next_word + last)
        if model.n_topics - last <= LANES // 2:
            running = lanes_add_low(running, weigh_lanes(model, doc, word, w, inverse, last))
        else:
            running = lanes_add(running, weigh_lanes(model, doc, word, w, inverse, last))
        lanes_store(partial + last, running)


cdef inline void count_token(
    count_t* doc, int32_t* word, int64_t* totals, Py_ssize_t k, int step
) noexcept nogil:
    doc[k] += step
    word[k] += step
    totals[k] += step


cdef inline void sample_slice(
    Model model,
    count_t* doc_topic,
    int32_t* word_topic,
    Block* block,
    float* scratch,
    Py_ssize_t n,
) noexcept nogil:
    """Resample up to SLICE of the block's tokens, in batches of n, and drop them from it."""
    cdef Field docs = doc_field(model.word_bits), words = word_field(model.word_bits)
    cdef Py_ssize_t n_batches = min(block.n_tokens, <Py_ssize_t>SLICE) // n
    cdef Py_ssize_t batch, i, j, k, n_weighed, width = model.width
    cdef uint64_t* tokens = block.tokens
    cdef int64_t* totals = block.totals
    # Rows on the stack can alias nothing else, so alpha and `inverse` can stay in registers.
    cdef lanes own_inverse[UNROLLED_BLOCKS]
    cdef lanes own_partial[UNROLLED_BLOCKS * WIDE_IN_FLIGHT]
    cdef bint unrolled = width <= UNROLLED_BLOCKS * LANES
    cdef float* inverse = <float*>own_inverse if unrolled else scratch
    cdef float* partial = <float*>own_partial if unrolled else scratch + width
    cdef float uniforms[SLICE]
    cdef Draw draws[MOST_IN_FLIGHT]
    cdef count_t* doc_rows[2][MOST_IN_FLIGHT]  # of this batch and the next, in turns
    cdef int32_t* word_rows[2][MOST_IN_FLIGHT]
    cdef const uint64_t* ahead
    cdef count_t** doc
    cdef int32_t** word
    cdef count_t** next_doc = doc_rows[0]
    cdef int32_t** next_word = word_rows[0]
    cdef Py_ssize_t topic[MOST_IN_FLIGHT]
    cdef Py_ssize_t to_weigh[MOST_IN_FLIGHT]

    prepare_draws(draws, n)
    fill_uniforms(uniforms, n_batches * n, &block.stream)
    for k in range(width):
        inverse[k] = inverse_total(&model, totals, k)
    for i in range(n):
        next_doc[i] = doc_topic + field_of(tokens[i], docs) * width
        next_word[i] = word_topic + field_of(tokens[i], words) * width

    for batch in range(n_batches):
        doc, next_doc = doc_rows[batch & 1], doc_rows[~batch & 1]
        word, next_word = word_rows[batch & 1], word_rows[~batch & 1]
        ahead = tokens + n * (batch + 1 < n_batches)  # what follows may be another thread's
        for i in range(n):
            next_doc[i] = doc_topic + field_of(ahead[i], docs) * width
            next_word[i] = word_topic + field_of(ahead[i], words) * width
        for i in range(n):
            k = topic_of(tokens[i])
            count_token(doc[i], word[i], totals, k, -1)
            if n == 1:
                inverse[k] = inverse_total(&model, totals, k)

        # Adding a token and then removing its equal changes nothing, so the weights still stand.
        n_weighed = n
        if width > NARROW:
            n_weighed = 0
            for i in range(n):
                to_weigh[n_weighed] = i
                n_weighed += batch == 0 or tokens[i] != (tokens - n)[i]
        for j in range(n_weighed):
            i = to_weigh[j] if width > NARROW else j
            weigh_topics(
                &model, doc[i], word[i], field_of(tokens[i], words), inverse, partial + i * width,
                next_doc[i], next_word[i],
            )

        for i in range((n + 3) // 4):
            sum_lanes(draws + 4 * i, partial + (4 * i + 1) * width - LANES, width, min(n, 4))
        for i in range(n):
            pick_lane(draws + i, uniforms[batch * n + i] * total_weight(draws + i))
        for i in range(n):
            topic[i] = pick_in_lane(draws + i, partial + i * width, width, model.n_topics)
        for i in range(n):
            k = topic[i]
            count_token(doc[i], word[i], totals, k, 1)
            set_topic(tokens + i, k)
            if n == 1:
                inverse[k] = inverse_total(&model, totals, k)
        tokens += n

    block.n_tokens -= n_batches * n
    block.tokens = tokens


cdef inline Model with_width(const Model* model, Py_ssize_t width) noexcept nogil:
    cdef Model copy = model[0]
    copy.width, copy.flat = width, True
    return copy


cdef inline void sample_short_docs(
    const Model* model, uint16_t* docs, int32_t* words, Block* block, float* scratch
) noexcept nogil:
    """One slice, under a flat prior. A constant width lets the compiler unroll every loop."""
    if model.width == 16:
        sample_slice(with_width(model, 16), docs, words, block, scratch, MOST_IN_FLIGHT)
    elif model.width == 32:
        sample_slice(with_width(model, 32), docs, words, block, scratch, MOST_IN_FLIGHT)
    elif model.width == 48:
        sample_slice(with_width(model, 48), docs, words, block, scratch, WIDE_IN_FLIGHT)
    elif model.width == 64:
        sample_slice(with_width(model, 64), docs, words, block, scratch, WIDE_IN_FLIGHT)
    elif model.width == 80:
        sample_slice(with_width(model, 80), docs, words, block, scratch, WIDE_IN_FLIGHT)
    elif model.width == 96:
        sample_slice(with_width(model, 96), docs, words, block, scratch, WIDE_IN_FLIGHT)
    elif model.width == 112:
        sample_slice(with_width(model, 112), docs, words, block, scratch, WIDE_IN_FLIGHT)
    elif model.width == 128:
        sample_slice(with_width(model, 128), docs, words, block, scratch, WIDE_IN_FLIGHT)
    else:
        sample_slice(with_width(model, model.width), docs, words, block, scratch, WIDE_IN_FLIGHT)


cdef inline void sample_dense(
    const Model* model, count_t* doc_topic, int32_t* word_topic, Block* block, float* scratch
) noexcept nogil:
    """Resample the block's tokens."""
    cdef Py_ssize_t n = batch_size(model.width)
    while block.n_tokens > 0 and not shared_load(model.cancelled):
        if model.exact or block.n_tokens < n:
            sample_slice(model[0], doc_topic, word_topic, block, scratch, 1)
        elif count_t is uint16_t and model.flat:
            sample_short_docs(model, <uint16_t*>doc_topic, word_topic, block, scratch)
        else:
            sample_slice(model[0], doc_topic, word_topic, block, scratch, n)


cdef inline void count_dense(
    const Model* model, count_t* doc_topic, int32_t* word_topic, const Block* block
) noexcept nogil:
    """Add the block's tokens to the counts."""
    cdef Field docs = doc_field(model.word_bits), words = word_field(model.word_bits)
    cdef Py_ssize_t i
    for i in range(block.n_tokens):
        if shared_load(model.cancelled):
            return
        count_token(
            doc_topic + field_of(block.tokens[i], docs) * model.width,
            word_topic + field_of(block.tokens[i], words) * model.width,
            block.totals,
            topic_of(block.tokens[i]),
            1,
        )
