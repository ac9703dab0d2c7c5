# Where each token of the corpus lies in the grid: a counting sort of one document group.
#
# The repeats of a word in a document end up side by side, where the samplers can share their work.
# The sort is run again whenever topics move between the two orders, so no permutation is kept.

from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t

from lda_fast._kernels.cpu cimport lowest_bit, shared_load
from lda_fast._kernels.random cimport next_below
from lda_fast._kernels.tokens cimport pack, topic_of


cdef struct Place:
    int32_t row  # in the word-topic table
    int32_t group
    int32_t key  # tokens are sorted by it; a group's keys are consecutive


cdef struct Layout:
    const int32_t* words  # [token], in corpus order
    const int64_t* doc_starts
    const Place* places  # [word]
    const int64_t* group_keys  # [word group + 1]
    Py_ssize_t n_groups
    Py_ssize_t interleave  # a power of two
    int word_bits
    uint64_t* tokens  # in grid order
    const int32_t* cancelled


cdef inline void count_keys(
    const Layout* layout, int64_t first, int64_t last, int64_t* cursors, int64_t* block_starts
) noexcept nogil:
    """For tokens first to last: where each key's tokens start, and where each block does."""
    cdef Py_ssize_t n_keys = layout.group_keys[layout.n_groups]
    cdef int64_t i
    for i in range(n_keys + 1):
        cursors[i] = 0
    for i in range(first, last):
        cursors[layout.places[layout.words[i]].key + 1] += 1
    cursors[0] = first
    for i in range(n_keys):
        cursors[i + 1] += cursors[i]
    for i in range(layout.n_groups + 1):
        block_starts[i] = cursors[layout.group_keys[i]]


cdef inline int64_t dealt(
    int64_t position, const int64_t* block, Py_ssize_t interleave
) noexcept nogil:
    """Cut the sorted block into `interleave` equal stretches, and deal from each in turn."""
    if interleave == 1:
        return position
    cdef uint64_t offset = position - block[0]
    cdef uint64_t stretch = (block[1] - block[0]) >> lowest_bit(interleave)
    if offset >= stretch * interleave:
        return position
    return block[0] + offset % stretch * interleave + offset // stretch


cdef inline void walk_documents(
    Layout layout,
    Py_ssize_t first_doc,
    Py_ssize_t last_doc,
    int64_t* cursors,
    int64_t* block_starts,
    const uint16_t* topics_in,
    uint16_t* topics_out,
    int64_t* positions_out,
    Py_ssize_t n_topics,
    uint64_t stream,
) noexcept nogil:
    """Read the topics or positions out in corpus order; or place tokens with topics, if any."""
    cdef Py_ssize_t d, topic
    cdef int64_t i, position
    cdef int32_t w
    cdef Place place
    # For a word of this document: minus its count, and once it has a position, the next one.
    cdef int64_t* repeats = cursors + layout.group_keys[layout.n_groups] + 1
    count_keys(
        &layout, layout.doc_starts[first_doc], layout.doc_starts[last_doc], cursors, block_starts
    )
    for d in range(first_doc, last_doc):
        if shared_load(layout.cancelled):
            return
        for i in range(layout.doc_starts[d], layout.doc_starts[d + 1]):
            w = layout.words[i]
            repeats[w] = min(repeats[w], 0) - 1
        for i in range(layout.doc_starts[d], layout.doc_starts[d + 1]):
            w = layout.words[i]
            place = layout.places[w]
            position = cursors[place.key] if repeats[w] < 0 else repeats[w]
            cursors[place.key] -= min(repeats[w], 0)
            repeats[w] = position + 1
            position = dealt(position, block_starts + place.group, layout.interleave)
            if topics_out:
                topics_out[i] = topic_of(layout.tokens[position])
            elif positions_out:
                positions_out[i] = position
            else:
                topic = topics_in[i] if topics_in else next_below(&stream, n_topics)
                layout.tokens[position] = pack(d, place.row, topic, layout.word_bits)
