# Many Gibbs chains over one document under fixed topics, one chain in each lane.
#
# A token's weight in topic k, for a particle with counts n, is the sum of three parts:
#
#     count[word, k] * inverse[k] * (n[k] + alpha[k])    over the word's topics, all lanes at once
#     beta[word] * inverse[k] * n[k]                     over the document's, and rarely drawn
#     beta[word] * inverse[k] * alpha[k]                 the same for every token
#
# Adding the tokens in turn gives the left-to-right estimate of Wallach et al. (2009).

from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t
from libc.string cimport memcpy

from lda_fast._kernels.cpu cimport cpu_prefetch, shared_load
from lda_fast._kernels.fold_in cimport Topics
from lda_fast._kernels.lanes cimport (
    LANES,
    lanes,
    lanes_add,
    lanes_load,
    lanes_mul,
    lanes_scale,
    lanes_shift,
    lanes_splat,
    lanes_store,
)
from lda_fast._kernels.random cimport fill_uniforms, next_below, next_uniform, stream_for


cdef enum:
    MOST_TO_SCAN = 64  # topics of a word; a longer list is bisected


cdef struct Swarm:
    # Particle p is lane p % LANES of group p // LANES. Arrays by particle fill the last group.
    const Topics* model
    const float* alpha  # [topic]
    const float* smoothing  # [topic]: the running sum of alpha * inverse
    Py_ssize_t n_topics
    Py_ssize_t n_particles
    Py_ssize_t room
    float* counts  # [group, topic, lane]
    float* partial  # [group, entry, lane]: running sums over the word's topics
    double* masses  # [particle]: the sum of n * inverse
    float* totals  # [particle]: the last token's whole weight
    int32_t* children  # [particle]
    uint16_t* topics  # [particle, position]
    uint16_t* used  # the topics that any particle has had in this document
    uint8_t* is_used  # [topic]
    Py_ssize_t n_used
    uint64_t stream
    const int32_t* cancelled


cdef inline Py_ssize_t n_groups(const Swarm* swarm) noexcept nogil:
    return (swarm.n_particles + LANES - 1) // LANES


cdef inline float* counts_of(const Swarm* swarm, Py_ssize_t p) noexcept nogil:
    """Its count of topic k is at k * LANES."""
    return swarm.counts + (p & -LANES) * swarm.n_topics + (p & (LANES - 1))


cdef inline void start_document(
    Swarm* swarm, int32_t* words, Py_ssize_t length, uint64_t seed, bint shuffle
) noexcept nogil:
    """The random numbers depend on the seed and the words, and not on the document's place."""
    cdef Py_ssize_t i, j, p
    for p in range(n_groups(swarm)):
        for i in range(swarm.n_used):
            lanes_store(counts_of(swarm, p * LANES) + swarm.used[i] * LANES, lanes_splat(0))
    for i in range(swarm.n_used):
        swarm.is_used[swarm.used[i]] = False
    for p in range(swarm.n_particles):
        swarm.masses[p] = 0
    swarm.n_used, swarm.stream = 0, stream_for(seed, length)
    for i in range(length):
        swarm.stream = stream_for(swarm.stream, words[i])
    for i in range(length if shuffle else 0):
        j = next_below(&swarm.stream, i + 1)
        words[i], words[j] = words[j], words[i]


cdef inline void fetch(const Topics* model, int32_t word) noexcept nogil:
    cpu_prefetch(model.weights + model.word_starts[word])
    if model.topics:
        cpu_prefetch(model.topics + model.word_starts[word])
    cpu_prefetch(model.betas + word)


cdef inline void weigh(Swarm* swarm, int32_t word) noexcept nogil:
    """Fill `partial` and `totals`."""
    cdef const Topics* model = swarm.model
    cdef int64_t start = model.word_starts[word], length = model.word_starts[word + 1] - start
    cdef const uint16_t* topics = model.topics + start if model.topics else NULL
    cdef const float* weights = model.weights + start
    cdef const float* inverse = model.inverse
    cdef const float* alpha = swarm.alpha
    cdef const float* counts
    cdef float* partial
    cdef lanes running, own
    cdef Py_ssize_t g, group, i, k, p
    cdef float masses[LANES]
    cdef float smoothing = swarm.smoothing[swarm.n_topics - 1]
    for g in range(n_groups(swarm)):
        group = g * LANES
        counts, partial = counts_of(swarm, group), swarm.partial + group * (swarm.n_topics + 1)
        running = lanes_splat(0)
        for i in range(length):
            k = topics[i] if topics else i
            own = lanes_shift(lanes_load(counts + k * LANES), alpha[k])
            running = lanes_add(running, lanes_scale(own, weights[i] * inverse[k]))
            lanes_store(partial + (i + 1) * LANES, running)
        for p in range(LANES):
            masses[p] = <float>swarm.masses[group + p]
        own = lanes_scale(lanes_shift(lanes_load(masses), smoothing), model.betas[word])
        lanes_store(swarm.totals + group, lanes_add(running, own))


cdef inline Py_ssize_t draw_by_beta(const Swarm* swarm, Py_ssize_t p, double target) noexcept nogil:
    """From the second and third parts, where `target` has been divided by beta."""
    cdef const float* counts = counts_of(swarm, p)
    cdef Py_ssize_t i, half, k = 0, length = swarm.n_topics
    if target < swarm.masses[p]:
        for i in range(swarm.n_used):
            k = swarm.used[i]
            target -= counts[k * LANES] * swarm.model.inverse[k]
            if target < 0:
                break
        return k
    target -= swarm.masses[p]
    while length > 1:
        half = length // 2
        k += half * (swarm.smoothing[k + half - 1] <= target)
        length -= half
    return k


cdef inline void change(Swarm* swarm, Py_ssize_t p, Py_ssize_t k, float step) noexcept nogil:
    counts_of(swarm, p)[k * LANES] += step
    swarm.masses[p] += step * swarm.model.inverse[k]


cdef inline void search(
    const float* partial, Py_ssize_t length, const float* targets, int32_t* found, Py_ssize_t n
) noexcept nogil:
    """In each of the first n lanes, the entry whose running sum passes the target, or the last."""
    cdef Py_ssize_t i, lane, half
    for lane in range(LANES):
        found[lane] = 0
    if length <= MOST_TO_SCAN:
        for i in range(1, length):
            for lane in range(LANES):
                found[lane] += partial[i * LANES + lane] <= targets[lane]
        return
    while length > 1:
        half = length // 2
        for lane in range(n):
            i = (found[lane] + half) * LANES + lane
            found[lane] += half & -<int32_t>(partial[i] <= targets[lane])
        length -= half


cdef inline void draw(Swarm* swarm, int32_t word, Py_ssize_t position) noexcept nogil:
    """Give every particle a topic for the token that was just weighed."""
    cdef const Topics* model = swarm.model
    cdef int64_t start = model.word_starts[word], length = model.word_starts[word + 1] - start
    cdef float targets[LANES]
    cdef int32_t found[LANES]
    cdef const float* partial
    cdef Py_ssize_t g, group, lane, n_lanes, k
    cdef float rest
    for g in range(n_groups(swarm)):
        group = g * LANES
        partial = swarm.partial + group * (swarm.n_topics + 1)
        n_lanes = min(swarm.n_particles - group, <Py_ssize_t>LANES)
        fill_uniforms(targets, LANES, &swarm.stream)
        lanes_store(targets, lanes_mul(lanes_load(targets), lanes_load(swarm.totals + group)))
        search(partial, length, targets, found, n_lanes)
        for lane in range(n_lanes):
            rest, k = targets[lane] - partial[length * LANES + lane], found[lane]
            if rest >= 0:
                k = draw_by_beta(swarm, group + lane, rest / model.betas[word])
            elif model.topics:
                k = model.topics[start + k]
            change(swarm, group + lane, k, 1)
            swarm.topics[(group + lane) * swarm.room + position] = k
            if not swarm.is_used[k]:
                swarm.used[swarm.n_used], swarm.is_used[k] = k, True
                swarm.n_used += 1


cdef inline void sweep(Swarm* swarm, const int32_t* words, Py_ssize_t length) noexcept nogil:
    """Draw the topics of the first tokens again."""
    cdef Py_ssize_t position, p
    for position in range(length):
        if shared_load(swarm.cancelled):
            return
        for p in range(swarm.n_particles):
            change(swarm, p, swarm.topics[p * swarm.room + position], -1)
        weigh(swarm, words[position])
        draw(swarm, words[position], position)


cdef inline void select(Swarm* swarm, double total, Py_ssize_t length) noexcept nogil:
    """Systematic resampling: each particle has children in proportion to its total."""
    cdef Py_ssize_t p, i, at, free = 0, born = 0, n = swarm.n_particles
    cdef double reach = next_uniform(&swarm.stream)
    for p in range(n):
        reach += swarm.totals[p] * (n / total)
        swarm.children[p] = (n if p == n - 1 else min(<Py_ssize_t>reach, n)) - born
        born += swarm.children[p]
    for p in range(n):
        while swarm.children[p] > 1:
            while swarm.children[free]:
                free += 1
            swarm.children[p] -= 1
            swarm.children[free], swarm.masses[free] = 1, swarm.masses[p]
            memcpy(swarm.topics + free * swarm.room, swarm.topics + p * swarm.room, 2 * length)
            for i in range(swarm.n_used):
                at = swarm.used[i] * LANES
                counts_of(swarm, free)[at] = counts_of(swarm, p)[at]


cdef inline double left_to_right(
    Swarm* swarm,
    const int32_t* words,
    Py_ssize_t length,
    double alpha_sum,
    bint resample,
    bint unbiased,
) noexcept nogil:
    """Add the tokens one by one, and return the estimate of their log probability."""
    cdef double total, product = 1, result = 0
    cdef Py_ssize_t position, p
    for position in range(length):
        if resample:
            sweep(swarm, words, position)
        if shared_load(swarm.cancelled):
            break
        fetch(swarm.model, words[min(position + 2, length - 1)])
        weigh(swarm, words[position])
        total = 0
        for p in range(swarm.n_particles):
            total += swarm.totals[p]
        product *= total / (swarm.n_particles * (position + alpha_sum))
        if product < 1e-200:  # one logarithm serves some tens of tokens
            result, product = result + log(product), 1
        if unbiased:
            select(swarm, total, position if resample else 0)
            weigh(swarm, words[position])
        draw(swarm, words[position], position)
    return result + log(product)
