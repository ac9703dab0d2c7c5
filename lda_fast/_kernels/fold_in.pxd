# One new document under fixed topics, by the CVB0 fixed point (Asuncion et al. 2009).
#
# Each distinct word keeps its tokens' shares of the topics, and `expected` is their sum over the
# document's tokens. With phi[k] the word's probability in topic k,
#
#     share[k] <- (expected[k] - share[k] + alpha[k]) * phi[k],  normalised
#
# Nothing is random, so a document's result depends on that document alone.

from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from lda_fast._kernels.cpu cimport shared_load
from lda_fast._kernels.lanes cimport (
    LANES,
    lanes,
    lanes_add,
    lanes_load,
    lanes_max,
    lanes_mul,
    lanes_splat,
    lanes_store,
    lanes_sub,
    lanes_sum,
)
from lda_fast._kernels.random cimport next_below, stream_for


cdef enum:
    MOST_PASSES = 100
    TOKENS_PER_CHANGE = 1000  # stop once a pass moves `expected` by less than one in this many


cdef struct Topics:
    const int64_t* word_starts  # the word-topic counts, as CSR
    const uint16_t* topics
    const float* weights
    const float* alpha  # [topic], zero in the padding
    const float* inverse  # [topic]: 1 / (total + beta_sum), zero in the padding
    float beta
    Py_ssize_t width


cdef struct Document:
    const int32_t* words  # distinct, ascending
    const int32_t* counts
    Py_ssize_t n_words
    int64_t n_tokens


cdef inline Document document_at(
    const int64_t[::1] starts, const int32_t[::1] words, const int32_t[::1] counts, Py_ssize_t d
) noexcept nogil:
    cdef Document doc = Document(NULL, NULL, starts[d + 1] - starts[d], 0)
    cdef Py_ssize_t i
    if doc.n_words > 0:
        doc.words, doc.counts = &words[starts[d]], &counts[starts[d]]
    for i in range(doc.n_words):
        doc.n_tokens += doc.counts[i]
    return doc


cdef inline void spread_word(const Topics* model, int32_t word, float* phi) noexcept nogil:
    cdef Py_ssize_t k
    cdef int64_t i
    for k in range(model.width):
        phi[k] = model.beta * model.inverse[k]
    for i in range(model.word_starts[word], model.word_starts[word + 1]):
        k = model.topics[i]
        phi[k] = (model.weights[i] + model.beta) * model.inverse[k]


cdef inline void update_word(
    const Topics* model,
    const float* phi,
    float* share,
    float count,
    const float* given,
    float* expected,
    float* weight,
) noexcept nogil:
    """Renew a word's shares from the counts `given`, and move `expected` by their change."""
    cdef lanes total = lanes_splat(0), others, new, scale
    cdef Py_ssize_t b, k, n_blocks = model.width // LANES
    cdef const float* alpha = model.alpha
    for b in range(n_blocks):
        k = b * LANES
        others = lanes_max(lanes_sub(lanes_load(given + k), lanes_load(share + k)), lanes_splat(0))
        new = lanes_mul(lanes_add(others, lanes_load(alpha + k)), lanes_load(phi + k))
        lanes_store(weight + k, new)
        total = lanes_add(total, new)
    scale = lanes_splat(<float>1 / lanes_sum(total))
    for b in range(n_blocks):
        k = b * LANES
        new = lanes_mul(lanes_load(weight + k), scale)
        others = lanes_mul(lanes_sub(new, lanes_load(share + k)), lanes_splat(count))
        lanes_store(expected + k, lanes_add(lanes_load(expected + k), others))
        lanes_store(share + k, new)


cdef inline float distance(const float* x, const float* y, Py_ssize_t width) noexcept nogil:
    cdef lanes total = lanes_splat(0), a, b
    cdef Py_ssize_t i
    for i in range(width // LANES):
        a, b = lanes_load(x + i * LANES), lanes_load(y + i * LANES)
        total = lanes_add(total, lanes_max(lanes_sub(a, b), lanes_sub(b, a)))
    return lanes_sum(total)


cdef inline void infer(
    const Topics* model,
    Document doc,
    float* scratch,
    double* proportions,
    Py_ssize_t n_topics,
    const int32_t* cancelled,
) noexcept nogil:
    cdef Py_ssize_t i, k, step, width = model.width
    cdef float* expected = scratch
    cdef float* before = scratch + width
    cdef float* weight = scratch + 2 * width
    cdef float* phi
    cdef double total = 0
    memset(expected, 0, width * sizeof(float))
    for k in range(width):
        before[k] = <float>doc.n_tokens / <float>n_topics  # the first pass favours no topic
    for step in range(MOST_PASSES):
        for i in range(doc.n_words):
            if shared_load(cancelled):
                return
            if doc.counts[i] == 0:
                continue
            phi = scratch + (3 + 2 * i) * width
            if step == 0:
                spread_word(model, doc.words[i], phi)
                memset(phi + width, 0, width * sizeof(float))
            update_word(
                model, phi, phi + width, <float>doc.counts[i], expected if step else before,
                expected, weight,
            )
        if step > 0 and distance(before, expected, width) * <int>TOKENS_PER_CHANGE <= doc.n_tokens:
            break
        memcpy(before, expected, width * sizeof(float))
    for k in range(n_topics):
        proportions[k] = <double>max(expected[k], <float>0) + model.alpha[k]
        total += proportions[k]
    for k in range(n_topics):
        proportions[k] /= total


cdef inline double score(
    const Topics* model, Document doc, const double* proportions, Py_ssize_t n_topics
) noexcept nogil:
    """The sum over the tokens of log sum_k proportions[k] * phi[k]."""
    cdef double unseen = 0, probability, result = 0
    cdef Py_ssize_t i, k
    cdef int64_t j
    for k in range(n_topics):
        unseen += proportions[k] * model.inverse[k] * model.beta
    for i in range(doc.n_words):
        if doc.counts[i] > 0:
            probability = unseen
            for j in range(model.word_starts[doc.words[i]], model.word_starts[doc.words[i] + 1]):
                k = model.topics[j]
                probability += proportions[k] * model.inverse[k] * model.weights[j]
            result += doc.counts[i] * log(probability)
    return result


cdef inline void take_half(Document doc, int32_t* taken) noexcept nogil:
    """Selection sampling: each token is taken with probability wanted / left."""
    cdef uint64_t stream = 0
    cdef uint32_t left = doc.n_tokens, wanted = doc.n_tokens // 2, take
    cdef Py_ssize_t i, _repeat
    for i in range(doc.n_words):
        stream = stream_for(stream, <uint64_t>doc.words[i] << 32 | doc.counts[i])
    for i in range(doc.n_words):
        taken[i] = 0
        for _repeat in range(doc.counts[i]):
            take = next_below(&stream, left) < wanted
            taken[i] += take
            wanted -= take
            left -= 1
