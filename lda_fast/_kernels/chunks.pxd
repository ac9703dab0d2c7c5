# Cut UTF-8 text into chunks, and number the distinct ones in order of first appearance.
#
# Each byte has a class. A chunk is a run of INSIDE bytes, or one ALONE byte. The text ends with an
# ALONE byte and then PADDING bytes of any value, so no loop over bytes has to watch for its end.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcmp, memcpy


cdef enum:
    BETWEEN = 0
    INSIDE = 1
    ALONE = 2
    PADDING = 8
    SPACE = 32


cdef struct Slot:
    uint64_t head  # the first eight bytes, which for most words are all
    int32_t length  # 0 if the slot is free
    int32_t id


cdef struct Chunks:
    Slot* slots  # open addressing, and at most half full
    uint64_t n_slots  # a power of two
    uint64_t key  # odd and random, so that no text can be made to collide
    uint8_t* store  # the distinct chunks, with a space after each
    int64_t* starts  # [chunk]: in the store, and its end
    Py_ssize_t n_chunks


cdef inline uint64_t up_to_eight(const uint8_t* text, Py_ssize_t length) noexcept nogil:
    cdef uint64_t value
    memcpy(&value, text, 8)
    return value & (0xFFFFFFFFFFFFFFFFULL >> (64 - 8 * min(length, <Py_ssize_t>8)))


cdef inline int32_t id_of(Chunks* known, const uint8_t* text, Py_ssize_t length) noexcept nogil:
    cdef uint64_t head = up_to_eight(text, length), mixed = head * known.key
    cdef Py_ssize_t i = 8
    cdef Slot* slot
    while i < length:
        mixed = (mixed ^ (mixed >> 32) ^ up_to_eight(text + i, length - i)) * known.key
        i += 8
    mixed = ((mixed ^ (mixed >> 32)) * known.key) >> 32
    while True:
        slot = known.slots + (mixed & (known.n_slots - 1))
        if slot.head == head and slot.length == length:
            if length <= 8 or memcmp(known.store + known.starts[slot.id], text, length) == 0:
                return slot.id
        elif slot.length == 0:
            break
        mixed += 1
    cdef int64_t start = known.starts[known.n_chunks]
    slot[0] = Slot(head, <int32_t>length, <int32_t>known.n_chunks)
    memcpy(known.store + start, text, length)
    known.store[start + length] = SPACE
    known.n_chunks += 1
    known.starts[known.n_chunks] = start + length + 1
    return slot.id


cdef inline Py_ssize_t number_chunks(
    Chunks* known,
    const uint8_t* classes,
    const uint8_t* text,
    Py_ssize_t* at,
    Py_ssize_t end,
    int32_t* ids,
) noexcept nogil:
    """Go on from `at` until the end, or until the table is full. Returns the number of ids."""
    cdef Py_ssize_t i = at[0], first, n_ids = 0
    while i < end and <uint64_t>known.n_chunks < known.n_slots // 2:
        while classes[text[i]] == BETWEEN:
            i += 1
        first = i
        while classes[text[i]] == INSIDE:
            i += 1
        i += i == first
        ids[n_ids] = id_of(known, text + first, i - first)
        n_ids += 1
    at[0] = i
    return n_ids
