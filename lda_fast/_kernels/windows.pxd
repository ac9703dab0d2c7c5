# In how many sliding windows each pair of a topic's top words occurs, in one pass over the tokens.
#
# Window s of a document covers its positions s to s + size - 1, and a shorter document is one
# window. A token lengthens the run of windows that its word is in, which ends at `until`. No run
# starts later than the token's first window, so the windows that the word has just gained are
# shared with another word as far as that word's own `until`.

from libc.stdint cimport int32_t, int64_t


cdef struct Tally:
    # A slot is topic * width + rank. A word has one for each topic that lists it.
    const int64_t* slot_starts  # [word]
    const int32_t* slots
    Py_ssize_t width
    int32_t* until  # [slot], counting windows through all the documents
    int32_t* pairs  # [slot, rank]: a pair's windows are the sum of its two cells


cdef inline void extend(Tally tally, int32_t word, int32_t first, int32_t until) noexcept nogil:
    cdef int64_t i
    cdef Py_ssize_t j, slot
    cdef const int32_t* others
    cdef int32_t* pairs
    for i in range(tally.slot_starts[word], tally.slot_starts[word + 1]):
        slot = tally.slots[i]
        others = tally.until + (slot & -tally.width)
        pairs = tally.pairs + slot * tally.width
        for j in range(tally.width):
            pairs[j] += max(min(others[j], until) - first, <int32_t>0)
        pairs[slot & (tally.width - 1)] += until - first
        tally.until[slot] = until


cdef inline int32_t count_windows(
    Tally tally,
    const int32_t* words,
    Py_ssize_t length,
    Py_ssize_t size,
    bint forgetful,
    int32_t before,
) noexcept nogil:
    """Returns the document's number of windows. Earlier documents had `before`.

    If `forgetful`, as gensim is, a word counts as gone once any one copy has left the window.
    """
    cdef Py_ssize_t n_windows = max(length - size + 1, <Py_ssize_t>1), position, last, first
    cdef int32_t word, reached
    for position in range(length):
        word = words[position]
        if tally.slot_starts[word] == tally.slot_starts[word + 1]:
            continue
        reached = tally.until[tally.slots[tally.slot_starts[word]]] - before
        first, last = max(position - size + 1, <Py_ssize_t>0), position
        if forgetful:
            if reached > first:
                continue
            last = first
            while words[last] != word:
                last += 1
        first, last = max(first, <Py_ssize_t>reached), min(last + 1, n_windows)
        if first < last:
            extend(tally, word, <int32_t>(before + first), <int32_t>(before + last))
    return <int32_t>n_windows
