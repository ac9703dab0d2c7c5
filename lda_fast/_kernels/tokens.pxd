# A token in 64 bits: its document, then its word's row, then 16 bits of topic.

from libc.stdint cimport uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy


cdef enum:
    TOPIC_BITS = 16
    ID_BITS = 48  # shared by the document and the word


cdef struct Field:
    int shift
    uint64_t mask


cdef inline Field word_field(int word_bits) noexcept nogil:
    return Field(TOPIC_BITS, (1ULL << word_bits) - 1)


cdef inline Field doc_field(int word_bits) noexcept nogil:
    return Field(TOPIC_BITS + word_bits, (1ULL << (ID_BITS - word_bits)) - 1)


cdef inline uint64_t pack(
    uint64_t doc, uint64_t word, uint64_t topic, int word_bits
) noexcept nogil:
    return (doc << word_bits | word) << TOPIC_BITS | topic


cdef inline Py_ssize_t field_of(uint64_t token, Field field) noexcept nogil:
    return token >> field.shift & field.mask


cdef inline Py_ssize_t topic_of(uint64_t token) noexcept nogil:
    return token & 0xFFFF


cdef inline uint64_t with_topic(uint64_t token, uint64_t topic) noexcept nogil:
    return token & ~0xFFFFULL | topic


cdef inline void set_topic(uint64_t* token, uint16_t topic) noexcept nogil:
    """Write only the low 16 bits. cpu.h makes sure that they come first in memory."""
    memcpy(token, &topic, 2)


cdef inline uint64_t ids_at(const uint64_t* token) noexcept nogil:
    """The token without its topic, which another thread may be writing."""
    cdef uint16_t low
    cdef uint32_t high
    memcpy(&low, <const char*>token + 2, 2)
    memcpy(&high, <const char*>token + 4, 4)
    return <uint64_t>high << 32 | <uint64_t>low << TOPIC_BITS
