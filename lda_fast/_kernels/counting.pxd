# Count the topics of a word's or a document's tokens in a dense row of zeros, and list the result.
#
# No loop here both updates the row and appends to a list: each load from the row would then wait
# for the address of the append before it, which was five times slower.

from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t
from libc.string cimport memset

from lda_fast._kernels.topic_lists cimport Row
from lda_fast._kernels.two_orders cimport Orders, place_of


cdef enum:
    PIECE = 256


cdef struct Members:
    # Tokens whose topics are side by side; or, if `tokens` is not NULL, at those tokens' places.
    const uint16_t* topics
    const uint64_t* tokens
    int word_bits
    Py_ssize_t n


cdef struct Listed:
    # Such lists, one after another.
    const int64_t* starts
    const uint16_t* topics
    const int32_t* counts


cdef inline Row listed_row(Listed listed, Py_ssize_t index) noexcept nogil:
    cdef int64_t start = listed.starts[index], length = listed.starts[index + 1] - start
    return Row(<uint16_t*>listed.topics + start, <int32_t*>listed.counts + start, length)


cdef inline Members word_members(Orders orders, Py_ssize_t word) noexcept nogil:
    cdef Py_ssize_t start = orders.word_starts[word]
    return Members(orders.topics + start, NULL, 0, orders.word_starts[word + 1] - start)


cdef inline Members doc_members(Orders orders, Py_ssize_t doc) noexcept nogil:
    cdef Py_ssize_t start = orders.doc_starts[doc]
    return Members(
        orders.topics, orders.tokens + start, orders.word_bits, orders.doc_starts[doc + 1] - start
    )


cdef inline Py_ssize_t topic_at(Members members, Py_ssize_t i) noexcept nogil:
    return members.topics[place_of(members.tokens[i], members.word_bits) if members.tokens else i]


cdef inline void count_topics(Members members, int32_t* row) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(members.n):
        row[topic_at(members, i)] += 1


cdef inline bint in_topic_order(Py_ssize_t n_tokens, Py_ssize_t n_topics) noexcept nogil:
    """Whether a list is in that order. If not, its topics stand as they first came."""
    return 2 * n_tokens > n_topics


cdef inline Py_ssize_t drain_all(
    int32_t* row, Py_ssize_t n_topics, uint16_t* topics, int32_t* counts
) noexcept nogil:
    cdef Py_ssize_t k, length = 0
    for k in range(n_topics):
        topics[length], counts[length] = k, row[k]
        length += row[k] != 0
    memset(row, 0, n_topics * sizeof(int32_t))
    return length


cdef inline Py_ssize_t drain_members(
    Members members, int32_t* row, uint16_t* topics, int32_t* counts
) noexcept nogil:
    cdef uint16_t seen[PIECE]
    cdef int32_t found[PIECE]
    cdef Py_ssize_t i, k, n, done = 0, length = 0
    while done < members.n:
        n = min(members.n - done, <Py_ssize_t>PIECE)
        for i in range(n):
            k = topic_at(members, done + i)
            seen[i], found[i] = k, row[k]
            row[k] = 0
        for i in range(n):
            topics[length], counts[length] = seen[i], found[i]
            length += found[i] != 0
        done += n
    return length


cdef inline Py_ssize_t drain_counts(
    Members members, int32_t* row, Py_ssize_t n_topics, uint16_t* topics, int32_t* counts
) noexcept nogil:
    """Move the members' counts to a list, which needs an entry to spare. Returns its length."""
    if in_topic_order(members.n, n_topics):
        return drain_all(row, n_topics, topics, counts)
    return drain_members(members, row, topics, counts)


cdef inline Py_ssize_t list_counts(
    Members members, int32_t* row, Py_ssize_t n_topics, uint16_t* topics, int32_t* counts
) noexcept nogil:
    count_topics(members, row)
    return drain_counts(members, row, n_topics, topics, counts)


cdef inline Py_ssize_t add_lists(
    Row early, Row late, Py_ssize_t n_tokens, int32_t* row, Py_ssize_t n_topics, uint16_t* topics,
    int32_t* counts,
) noexcept nogil:
    """From the lists of two stretches of a word's n_tokens, the one that counting both gives."""
    cdef Py_ssize_t i
    for i in range(early.length):
        row[early.topics[i]] = early.counts[i]
    for i in range(late.length):
        row[late.topics[i]] += late.counts[i]
    if in_topic_order(n_tokens, n_topics):
        return drain_all(row, n_topics, topics, counts)
    i = drain_members(Members(early.topics, NULL, 0, early.length), row, topics, counts)
    cdef Members rest = Members(late.topics, NULL, 0, late.length)
    return i + drain_members(rest, row, topics + i, counts + i)
