# From text to word ids.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from lda_fast._kernels cimport chunks

BETWEEN, INSIDE, ALONE = chunks.BETWEEN, chunks.INSIDE, chunks.ALONE
TEXT_PADDING = chunks.PADDING


def number_chunks(
    const uint8_t[::1] text,
    Py_ssize_t at,
    const uint8_t[::1] classes,
    uint64_t[:, ::1] slots,
    uint64_t key,
    uint8_t[::1] store,
    int64_t[::1] starts,
    Py_ssize_t n_chunks,
    int32_t[::1] ids,
):
    """Returns where in the text it stopped, the number of ids, and the new `n_chunks`."""
    cdef Py_ssize_t end = text.shape[0] - chunks.PADDING, n_ids
    require(classes.shape[0] == 256 and 0 <= at < end and classes[text[end - 1]] == chunks.ALONE)
    require(slots.shape[1] == 2 and n_chunks <= slots.shape[0] // 2 < starts.shape[0])
    require(ids.shape[0] >= end - at and store.shape[0] >= starts[n_chunks] + 2 * (end - at))
    cdef chunks.Chunks known = chunks.Chunks(
        <chunks.Slot*>&slots[0, 0], slots.shape[0], key, &store[0], &starts[0], n_chunks
    )
    with nogil:
        n_ids = chunks.number_chunks(&known, &classes[0], &text[0], &at, end, &ids[0])
    return at, n_ids, known.n_chunks


def respell(
    const int64_t[::1] doc_starts,
    const int32_t[::1] ids,
    const int64_t[::1] spelling_starts,
    const int32_t[::1] spellings,
    int64_t[::1] new_starts,
    int32_t[::1] words,
):
    """Replace each id by its row of `spellings`, which ends with one spare entry, as `words` does.

    If `words` is None, only `new_starts` is filled.
    """
    require(doc_starts.shape[0] == new_starts.shape[0])
    cdef bint filling = words is not None
    cdef int64_t i, j, first, length, n_words = 0
    cdef Py_ssize_t d
    with nogil:
        for d in range(doc_starts.shape[0] - 1):
            new_starts[d] = n_words
            for i in range(doc_starts[d], doc_starts[d + 1]):
                first = spelling_starts[ids[i]]
                length = spelling_starts[ids[i] + 1] - first
                if filling:
                    words[n_words] = spellings[first]  # whether or not it stays: no branch to miss
                    if length > 1:
                        for j in range(1, length):
                            words[n_words + j] = spellings[first + j]
                n_words += length
        new_starts[doc_starts.shape[0] - 1] = n_words


def count_documents(
    const int64_t[::1] doc_starts,
    const int32_t[::1] words,
    int64_t[::1] last_seen,
    int64_t[::1] frequencies,
):
    """Add to each word the documents that hold it. `last_seen` starts at -1."""
    require(last_seen.shape[0] == frequencies.shape[0])
    cdef Py_ssize_t d
    cdef int64_t i
    with nogil:
        for d in range(doc_starts.shape[0] - 1):
            for i in range(doc_starts[d], doc_starts[d + 1]):
                frequencies[words[i]] += last_seen[words[i]] < doc_starts[d]
                last_seen[words[i]] = i
