# Scores of a fitted model.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t

from lda_fast._kernels cimport cpu, particles, windows


def count_windows(
    const int64_t[::1] doc_starts,
    const int32_t[::1] words,
    Py_ssize_t size,
    bint forgetful,
    const int64_t[::1] slot_starts,
    const int32_t[::1] slots,
    int32_t[::1] until,
    int32_t[:, ::1] pairs,
):
    """Add to `pairs`, whose width is a power of two. `until` starts at 0. Returns the windows."""
    require(until.shape[0] == pairs.shape[0] and pairs.shape[1] & (pairs.shape[1] - 1) == 0)
    cdef windows.Tally tally = windows.Tally(
        &slot_starts[0], &slots[0], pairs.shape[1], &until[0], &pairs[0, 0]
    )
    cdef const int32_t* first = &words[0] if words.shape[0] else NULL
    cdef int32_t n_windows = 0
    cdef Py_ssize_t d
    with nogil:
        for d in range(doc_starts.shape[0] - 1):
            n_windows += windows.count_windows(
                tally, first + doc_starts[d], doc_starts[d + 1] - doc_starts[d], size, forgetful,
                n_windows,
            )
    return n_windows


cdef class Particles:
    """Chains over one document after another. `words` may be shuffled, and has a spare entry."""

    cdef object arrays
    cdef particles.Swarm swarm
    cdef double alpha_sum

    def __init__(
        self,
        FoldIn fold_in,
        const float[:, ::1] priors,
        float[:, :, ::1] counts,
        float[:, :, ::1] partial,
        double[::1] masses,
        float[::1] totals,
        int32_t[::1] children,
        uint16_t[:, ::1] topics,
        uint16_t[::1] used,
        uint8_t[::1] is_used,
        const int32_t[::1] cancelled,
    ):
        """`priors` has a row of alpha and one of smoothing. The scratch arrays start as zeros."""
        cdef Py_ssize_t k, n_topics = priors.shape[1], n_particles = topics.shape[0]
        require(priors.shape[0] == 2 and n_topics <= fold_in.model.width)
        require(n_particles == children.shape[0] <= masses.shape[0])
        require(masses.shape[0] == totals.shape[0] == counts.shape[0] * LANES)
        require(counts.shape[0] == partial.shape[0])
        require(counts.shape[2] == partial.shape[2] == LANES)
        require(n_topics == counts.shape[1] == used.shape[0] == is_used.shape[0])
        require(n_topics + 1 == partial.shape[1])
        self.arrays = (
            fold_in, priors, counts, partial, masses, totals, children, topics, used, is_used,
            cancelled,
        )
        self.swarm = particles.Swarm(
            &fold_in.model, &priors[0, 0], &priors[1, 0], n_topics, n_particles, topics.shape[1],
            &counts[0, 0, 0], &partial[0, 0, 0], &masses[0], &totals[0], &children[0],
            &topics[0, 0], &used[0], &is_used[0], 0, 0, &cancelled[0],
        )
        for k in range(n_topics):
            self.alpha_sum += priors[0, k]

    cdef void check(self, const int64_t[::1] starts, Py_ssize_t n_docs, Py_ssize_t n) except *:
        require(starts.shape[0] == n_docs + 1 and starts[n_docs] < n)
        cdef Py_ssize_t d
        for d in range(n_docs):
            require(starts[d + 1] - starts[d] <= self.swarm.room)

    def left_to_right(
        self,
        const int64_t[::1] starts,
        int32_t[::1] words,
        uint64_t seed,
        bint shuffle,
        bint resample,
        bint unbiased,
        double[::1] log_likelihoods,
    ):
        self.check(starts, log_likelihoods.shape[0], words.shape[0])
        cdef particles.Swarm swarm = self.swarm  # which as a local can stay in registers
        cdef Py_ssize_t d, length
        with nogil:
            for d in range(log_likelihoods.shape[0]):
                length = starts[d + 1] - starts[d]
                particles.start_document(&swarm, &words[starts[d]], length, seed, shuffle)
                log_likelihoods[d] = particles.left_to_right(
                    &swarm, &words[starts[d]], length, self.alpha_sum, resample, unbiased
                )
        self.swarm = swarm

    def draw_counts(
        self,
        const int64_t[::1] starts,
        int32_t[::1] words,
        uint64_t seed,
        Py_ssize_t n_sweeps,
        double[:, :, ::1] counts,
    ):
        """Fill `counts`, documents by particles by topics."""
        self.check(starts, counts.shape[0], words.shape[0])
        require(counts.shape[1] == self.swarm.n_particles)
        require(counts.shape[2] == self.swarm.n_topics)
        cdef particles.Swarm* swarm = &self.swarm
        cdef Py_ssize_t d, p, k, length, _sweep
        with nogil:
            for d in range(counts.shape[0]):
                length = starts[d + 1] - starts[d]
                particles.start_document(swarm, &words[starts[d]], length, seed, True)
                particles.left_to_right(swarm, &words[starts[d]], length, 1, False, False)
                for _sweep in range(n_sweeps):
                    particles.sweep(swarm, &words[starts[d]], length)
                if cpu.shared_load(swarm.cancelled):
                    break
                for p in range(counts.shape[1]):
                    for k in range(counts.shape[2]):
                        counts[d, p, k] = particles.counts_of(swarm, p)[k * lanes.LANES]
