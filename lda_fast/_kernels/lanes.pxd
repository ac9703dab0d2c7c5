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
    lanes lanes_gather(const float* table, const uint16_t* at)
    lanes lanes_add(lanes x, lanes y)
    lanes lanes_add_low(lanes x, lanes y)
    lanes lanes_sub(lanes x, lanes y)
    lanes lanes_mul(lanes x, lanes y)
    lanes lanes_max(lanes x, lanes y)
    void lanes_prefix_each(lanes* x, int n)
    lanes lanes_last(lanes x)
    float lanes_first(lanes x)
    void lanes_store(float* out, lanes x)
    uint32_t lanes_at_most(lanes x, lanes y)
    uint32_t matching_32(const uint16_t* ids, uint16_t id)


cdef enum:
    LANES = 16


cdef inline Py_ssize_t whole_lanes(Py_ssize_t n) noexcept nogil:
    """Round up to a multiple of LANES."""
    return (n + LANES - 1) & -LANES


cdef inline float lanes_sum(lanes x) noexcept nogil:
    lanes_prefix_each(&x, 1)
    return lanes_first(lanes_last(x))
