# The 16-lane float type. All arithmetic over topics goes through it.

from libc.stdint cimport int32_t, uint16_t, uint32_t


cdef extern from "lanes.h" nogil:
    const int NATIVE_WIDTH "WIDTH"

    ctypedef struct lanes:
        pass

    lanes lanes_splat(float x)
    lanes lanes_load(const float* x)
    lanes lanes_from_i32(const int32_t* x)
    lanes lanes_from_u16(const uint16_t* x)
    lanes lanes_from_short(const uint16_t* x)
    lanes lanes_gather(const float* table, const uint16_t* at)
    lanes lanes_add(lanes x, lanes y)
    lanes lanes_add_low(lanes x, lanes y)
    lanes lanes_sub(lanes x, lanes y)
    lanes lanes_mul(lanes x, lanes y)
    lanes lanes_div(lanes x, lanes y)
    lanes lanes_min(lanes x, lanes y)
    lanes lanes_max(lanes x, lanes y)
    void lanes_prefix_each(lanes* x, int n)
    lanes lanes_shortened(lanes x)
    float lanes_sum(lanes x)
    void lanes_store(float* out, lanes x)
    void lanes_store_short(uint16_t* out, lanes x)
    uint32_t lanes_at_most(lanes x, lanes y)
    uint32_t matching_32(const uint16_t* ids, uint16_t id)


cdef enum:
    LANES = 16


cdef inline Py_ssize_t whole_lanes(Py_ssize_t n) noexcept nogil:
    """Round up to a multiple of LANES."""
    return (n + LANES - 1) & -LANES


cdef inline lanes lanes_scale(lanes x, float factor) noexcept nogil:
    return lanes_mul(x, lanes_splat(factor))


cdef inline lanes lanes_shift(lanes x, float term) noexcept nogil:
    return lanes_add(x, lanes_splat(term))


cdef inline lanes lanes_excess(lanes x, lanes y) noexcept nogil:
    """x - y, or zero where that is negative."""
    return lanes_max(lanes_sub(x, y), lanes_splat(0))


cdef inline void lanes_add_to(float* out, lanes x) noexcept nogil:
    lanes_store(out, lanes_add(lanes_load(out), x))
