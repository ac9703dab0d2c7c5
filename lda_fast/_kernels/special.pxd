# Functions that the variational methods need, from operations that round alike on every CPU.

from libc.stdint cimport uint64_t

from lda_fast._kernels.lanes cimport (
    LANES,
    lanes,
    lanes_add,
    lanes_div,
    lanes_load,
    lanes_min,
    lanes_mul,
    lanes_scale,
    lanes_shift,
    lanes_splat,
    lanes_store,
    lanes_sub,
)


cdef enum:
    # exp(digamma(x)) is cut off at 2.5 * exp(-28), near x = 0.04. The product of two such factors
    # and one over a topic's total then never underflows.
    STEEPEST = 28


cdef inline lanes exp_minus(lanes x) noexcept nogil:
    """For x from 0 to STEEPEST: the series of exp(-x / 32), squared five times."""
    cdef lanes small = lanes_scale(x, -1.0 / 32), result = lanes_splat(1.0 / 5040)
    cdef int _squaring
    result = lanes_shift(lanes_mul(result, small), 1.0 / 720)
    result = lanes_shift(lanes_mul(result, small), 1.0 / 120)
    result = lanes_shift(lanes_mul(result, small), 1.0 / 24)
    result = lanes_shift(lanes_mul(result, small), 1.0 / 6)
    result = lanes_shift(lanes_mul(result, small), 0.5)
    result = lanes_shift(lanes_mul(result, small), 1)
    result = lanes_shift(lanes_mul(result, small), 1)
    for _squaring in range(5):
        result = lanes_mul(result, result)
    return result


cdef inline lanes exp_digamma(lanes x) noexcept nogil:
    """digamma(x) = digamma(x + 3) - 1 / x - 1 / (x + 1) - 1 / (x + 2), and with v = x + 2.5,

    exp(digamma(x + 3)) = v + 1 / (24 v) - 37 / (5760 v^3) + 10313 / (2903040 v^5) - ...
    """
    cdef lanes one = lanes_splat(1), v = lanes_shift(x, 2.5)
    cdef lanes first = lanes_shift(x, 1), second = lanes_shift(x, 2)
    cdef lanes steps = lanes_add(
        lanes_div(one, x), lanes_div(lanes_add(first, second), lanes_mul(first, second))
    )
    cdef lanes inverse = lanes_div(one, v), square = lanes_mul(inverse, inverse)
    cdef lanes series = lanes_shift(lanes_scale(square, 10313.0 / 2903040), -37.0 / 5760)
    series = lanes_mul(lanes_shift(lanes_mul(series, square), 1.0 / 24), inverse)
    return lanes_mul(lanes_add(v, series), exp_minus(lanes_min(steps, lanes_splat(STEEPEST))))


cdef inline void add_chances(
    float* present, const float* chances, float factor, Py_ssize_t width
) noexcept nogil:
    """The chance of one or both of two independent events. Tiny chances keep their precision."""
    cdef lanes p, q
    cdef Py_ssize_t b
    for b in range(width // LANES):
        p, q = lanes_load(present + b * LANES), lanes_scale(lanes_load(chances + b * LANES), factor)
        lanes_store(present + b * LANES, lanes_add(p, lanes_mul(q, lanes_sub(lanes_splat(1), p))))


cdef inline void add_trials(
    float* present, float* chances, float count, Py_ssize_t width
) noexcept nogil:
    """present <- 1 - (1 - present) * (1 - chances)^count. This spoils `chances`.

    A fraction of a trial is one that takes place with that chance.
    """
    cdef uint64_t whole = <uint64_t>count
    if count > <float>whole:
        add_chances(present, chances, count - <float>whole, width)
    while whole > 1:
        if whole & 1:
            add_chances(present, chances, 1, width)
        add_chances(chances, chances, 1, width)
        whole >>= 1
    if whole:
        add_chances(present, chances, 1, width)
