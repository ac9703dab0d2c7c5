# A count table as one unordered list of (topic, count) per row, holding only non-zero counts.
#
# A row has room for whole lanes. Past its length the counts are zero and the topics are stale
# but valid, so that a row can be read sixteen entries at a time. There is always one entry to
# spare, the last row is followed by an empty one, and each group of the grid by OVERRUN entries
# that no thread writes.
# (by_word.pxd has lists of the same form for a while, in which zero counts stay.)

from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t

from lda_fast._kernels.cpu cimport cpu_prefetch, lowest_bit
from lda_fast._kernels.lanes cimport matching_32


cdef enum:
    OVERRUN = 64


cdef struct Span:
    int64_t start
    int64_t length


cdef struct Lists:
    Span* spans
    uint16_t* topics
    int32_t* counts


cdef struct Row:
    uint16_t* topics
    int32_t* counts
    Py_ssize_t length


cdef inline Row row_at(Lists lists, Py_ssize_t index) noexcept nogil:
    cdef Span span = lists.spans[index]
    return Row(lists.topics + span.start, lists.counts + span.start, span.length)


cdef inline Py_ssize_t find_topic(Row row, Py_ssize_t topic) noexcept nogil:
    """The topic's place in the row, or the row's length.

    Looking at 64 entries at once makes the loop's exit predictable.
    """
    cdef Py_ssize_t start = 0
    cdef uint64_t matches
    while True:
        matches = matching_32(row.topics + start, topic)
        matches |= <uint64_t>matching_32(row.topics + start + 32, topic) << 32
        if matches:
            return min(start + lowest_bit(matches), row.length)
        start += OVERRUN
        if start >= row.length:
            return row.length


cdef inline void raise_count(Row* row, Py_ssize_t place, Py_ssize_t topic) noexcept nogil:
    row.topics[place] = topic
    row.counts[place] += 1
    row.length += place == row.length


cdef inline void lower_count(Row* row, Py_ssize_t place, uint16_t topic) noexcept nogil:
    """If the count falls to zero, the last entry takes its place. Written without a branch."""
    cdef Py_ssize_t last = row.length - 1
    cdef int32_t count = row.counts[place] - 1
    cdef int32_t emptied = -(count == 0)
    row.topics[place] = topic ^ ((topic ^ row.topics[last]) & emptied)
    row.counts[place] = count | (row.counts[last] & emptied)
    row.counts[last] &= ~emptied
    row.length += emptied


cdef inline void prefetch_row(Row row) noexcept nogil:
    """The first 48 entries; a count that depends on the length would be mispredicted."""
    cpu_prefetch(row.topics)
    cpu_prefetch(row.topics + 32)
    cpu_prefetch(row.counts)
    cpu_prefetch(row.counts + 16)
    cpu_prefetch(row.counts + 32)
