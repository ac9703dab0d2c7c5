# Random streams, each named by a key such as (seed, sweep, block) and never by a thread.

from libc.stdint cimport int32_t, uint32_t, uint64_t


cdef inline uint64_t stream_for(uint64_t parent, uint64_t name) noexcept nogil:
    """Derive an unrelated stream, by the SplitMix64 finaliser (Steele et al. 2014)."""
    cdef uint64_t x = parent + (name + 1) * 0x9E3779B97F4A7C15ULL
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL
    return x ^ (x >> 31)


cdef inline uint32_t next_bits(uint64_t* stream) noexcept nogil:
    """The upper half of Knuth's 64-bit congruential generator. Its low bits are weak."""
    stream[0] = stream[0] * 6364136223846793005ULL + 1442695040888963407ULL
    return <uint32_t>(stream[0] >> 32)


cdef inline float to_uniform(uint32_t bits) noexcept nogil:
    """A multiple of 2**-24 in [0, 1). Times any normal float x, it rounds to less than x."""
    return <float><int32_t>(bits >> 8) * <float>(1.0 / 16777216.0)


cdef inline float next_uniform(uint64_t* stream) noexcept nogil:
    return to_uniform(next_bits(stream))


cdef inline void fill_uniforms(float* uniforms, int32_t n, uint64_t* stream) noexcept nogil:
    """Hash a counter under two fresh keys, in a loop that compilers vectorize."""
    cdef uint32_t x, first = next_bits(stream), second = next_bits(stream)
    cdef int32_t i
    for i in range(n):
        x = (first + <uint32_t>i) * 0x9E3779B1U
        x = (x ^ (x >> 16) ^ second) * 0x85EBCA6BU
        x = (x ^ (x >> 13)) * 0xC2B2AE35U
        uniforms[i] = to_uniform(x ^ (x >> 16))


cdef inline uint32_t next_below(uint64_t* stream, uint32_t n) noexcept nogil:
    return <uint32_t>((<uint64_t>next_bits(stream) * n) >> 32)
