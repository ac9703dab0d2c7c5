# How many cells of a count table hold each count, by topic.
#
# small[count, topic] tallies the counts below its height. The few larger cells are listed one by
# one as (topic, count), so that no array's size depends on the largest count.
#
# A variational method knows only a cell's expected count, and the chance that it is not empty. It
# tallies the expected number of cells with each count (after Teh et al. 2008): treating expected
# counts as counts would make both priors far too large.

from libc.stdint cimport int64_t, uint32_t

from lda_fast._kernels.cpu cimport lowest_bit
from lda_fast._kernels.lanes cimport (
    LANES,
    lanes,
    lanes_add,
    lanes_add_to,
    lanes_at_most,
    lanes_excess,
    lanes_load,
    lanes_min,
    lanes_scale,
    lanes_splat,
    lanes_store,
    lanes_sum,
)
from lda_fast._kernels.special cimport add_trials


cdef enum:
    CERTAIN = 1 << 24
    ROWS_PER_FLUSH = 256


cdef struct Tally:
    int64_t* small
    Py_ssize_t height
    Py_ssize_t width
    int64_t* large
    Py_ssize_t room
    Py_ssize_t n_large


cdef inline Tally tally_into(int64_t[:, ::1] small, int64_t[:, ::1] large) noexcept nogil:
    return Tally(&small[0, 0], small.shape[0], small.shape[1], &large[0, 0], large.shape[0], 0)


cdef inline void add_cell(Tally* tally, Py_ssize_t topic, int64_t count) noexcept nogil:
    if count < tally.height:
        tally.small[count * tally.width + topic] += 1
    elif tally.n_large < tally.room:
        tally.large[2 * tally.n_large] = topic
        tally.large[2 * tally.n_large + 1] = count
        tally.n_large += 1


cdef struct Chances:
    # A tally of uncertain cells, in units of 1 / CERTAIN so that sums do not depend on their order.
    Tally tally
    float* some  # [topic]: cells that are not empty, since the last flush
    float* several  # [topic]: those of them that hold more than one


cdef inline void add_uncertain_cell(
    Tally* tally, Py_ssize_t topic, float count, float chance
) noexcept nogil:
    """Move a cell that was tallied as two to the whole numbers on either side of its mean."""
    cdef double mean = min(<double>count / chance, count + 1.0)
    cdef int64_t below = <int64_t>mean, weight = <int64_t>(<double>chance * <int>CERTAIN), upper
    if below < 2:
        return
    tally.small[2 * tally.width + topic] -= weight
    if below + 1 < tally.height:
        upper = <int64_t>((mean - below) * weight)
        tally.small[below * tally.width + topic] += weight - upper
        tally.small[(below + 1) * tally.width + topic] += upper
    else:
        add_cell(tally, topic, max(<int64_t>(mean + 0.5), tally.height))


cdef inline void add_uncertain_row(
    Chances* chances, const float* counts, const float* present
) noexcept nogil:
    """Cell k is empty, or with chance present[k] holds counts[k] / present[k] on average."""
    cdef Py_ssize_t b, k
    cdef lanes count, chance, twice
    cdef uint32_t larger
    for b in range(chances.tally.width // LANES):
        count, chance = lanes_load(counts + b * LANES), lanes_load(present + b * LANES)
        twice = lanes_add(chance, chance)
        lanes_add_to(chances.some + b * LANES, chance)
        lanes_add_to(chances.several + b * LANES, lanes_excess(lanes_min(count, twice), chance))
        larger = ~lanes_at_most(count, twice) & 0xFFFF
        while larger:
            k = b * LANES + lowest_bit(larger)
            add_uncertain_cell(&chances.tally, k, counts[k], present[k])
            larger &= larger - 1


cdef inline void flush_chances(Chances* chances) noexcept nogil:
    cdef Py_ssize_t k, width = chances.tally.width
    cdef int64_t some, several
    for k in range(width):
        several = <int64_t>(<double>chances.several[k] * <int>CERTAIN)
        some = <int64_t>(<double>chances.some[k] * <int>CERTAIN)
        chances.tally.small[width + k] += some - several
        chances.tally.small[2 * width + k] += several
        chances.some[k] = chances.several[k] = 0


cdef inline void guess_presence(
    const float* counts, float* present, float* scratch, Py_ssize_t width
) noexcept nogil:
    """As if each of the row's tokens took a topic on its own, in proportion to the counts."""
    cdef lanes running = lanes_splat(0), share
    cdef Py_ssize_t b
    for b in range(width // LANES):
        running = lanes_add(running, lanes_load(counts + b * LANES))
    cdef float total = max(lanes_sum(running), <float>1e-20)
    for b in range(width // LANES):
        share = lanes_scale(lanes_load(counts + b * LANES), <float>1 / total)
        lanes_store(scratch + b * LANES, lanes_min(share, lanes_splat(1)))
        lanes_store(present + b * LANES, lanes_splat(0))
    add_trials(present, scratch, total, width)
