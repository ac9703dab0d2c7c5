# New documents under a fitted model's topics: their proportions, and the score of held-out words.

from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t

from lda_fast._kernels.cpu cimport cpu_prefetch
from lda_fast._kernels.document cimport Document, Work, settle
from lda_fast._kernels.random cimport next_below, stream_for


cdef enum:
    MOST_PASSES = 100
    FETCH_AHEAD = 12  # words


cdef struct Topics:
    # The word-topic counts as compressed sparse rows; or, if `topics` is NULL, as full rows.
    const int64_t* word_starts
    const uint16_t* topics
    const float* weights
    const float* inverse  # [topic]: 1 / (total + beta_sum), zero in the padding
    const float* betas  # [word]
    Py_ssize_t width


cdef inline void spread_word(const Topics* model, int32_t word, float* phi) noexcept nogil:
    """The word's probability in each topic."""
    cdef int64_t i, start = model.word_starts[word], length = model.word_starts[word + 1] - start
    cdef const float* weights = model.weights + start
    cdef const float* inverse = model.inverse
    cdef float beta = model.betas[word]
    cdef Py_ssize_t k
    for k in range(0 if model.topics else length, model.width):
        phi[k] = beta * inverse[k]
    if model.topics:
        for i in range(length):
            k = model.topics[start + i]
            phi[k] = (weights[i] + beta) * inverse[k]
    else:
        for k in range(length):
            phi[k] = (weights[k] + beta) * inverse[k]


cdef inline void infer(
    const Topics* model, Work work, Document doc, double* proportions
) noexcept nogil:
    cdef Py_ssize_t i, k
    cdef double total = 0
    work.shares = work.factors + doc.n_words * work.width
    for i in range(doc.n_words + 2 * FETCH_AHEAD):
        if i < doc.n_words:
            cpu_prefetch(model.word_starts + doc.words[i])
            cpu_prefetch(model.betas + doc.words[i])
        k = i - FETCH_AHEAD
        if 0 <= k < doc.n_words:
            cpu_prefetch(model.weights + model.word_starts[doc.words[k]])
            if model.topics:
                cpu_prefetch(model.topics + model.word_starts[doc.words[k]])
        k -= FETCH_AHEAD
        if k >= 0:
            spread_word(model, doc.words[k], work.factors + k * work.width)
    settle(work, doc, MOST_PASSES, False)
    for k in range(work.n_topics):
        proportions[k] = <double>work.expected[k] + work.alpha[k]
        total += proportions[k]
    for k in range(work.n_topics):
        proportions[k] /= total


cdef inline Py_ssize_t likeliest(Work work, Py_ssize_t i, const double* proportions) noexcept nogil:
    """The most probable topic of word i of the document that was just inferred."""
    cdef const float* phi = work.factors + i * work.width
    cdef Py_ssize_t k, best = 0
    for k in range(work.n_topics):
        if phi[k] * proportions[k] > phi[best] * proportions[best]:
            best = k
    return best


cdef inline double score(
    const Topics* model, Document doc, const double* proportions, Py_ssize_t n_topics
) noexcept nogil:
    """The sum over the tokens of log sum_k proportions[k] * phi[k]."""
    cdef double unseen = 0, probability, result = 0
    cdef Py_ssize_t i, k
    cdef int64_t j, start
    for k in range(n_topics):
        unseen += proportions[k] * model.inverse[k]
    for i in range(doc.n_words):
        probability, start = unseen * model.betas[doc.words[i]], model.word_starts[doc.words[i]]
        for j in range(start, model.word_starts[doc.words[i] + 1]):
            k = model.topics[j] if model.topics else j - start
            probability += proportions[k] * model.inverse[k] * model.weights[j]
        result += doc.counts[i] * log(probability)
    return result


cdef inline void take_half(
    const int32_t* words, const int32_t* counts, Py_ssize_t n_words, int32_t* taken
) noexcept nogil:
    """Selection sampling: each token is taken with probability wanted / left."""
    cdef uint64_t stream = 0
    cdef uint32_t left = 0, wanted, take
    cdef Py_ssize_t i, _repeat
    for i in range(n_words):
        stream = stream_for(stream, <uint64_t>words[i] << 32 | counts[i])
        left += counts[i]
    wanted = left // 2
    for i in range(n_words):
        taken[i] = 0
        for _repeat in range(counts[i]):
            take = next_below(&stream, left) < wanted
            taken[i] += take
            wanted -= take
            left -= 1
