# How many cells of a count table hold each count, by topic.
#
# small[count, topic] tallies the counts below its height. The few larger cells are listed one by
# one as (topic, count), so that no array's size depends on the largest count.

from libc.stdint cimport int64_t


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
