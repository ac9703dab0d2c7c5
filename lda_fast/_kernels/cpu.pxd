from libc.stdint cimport int32_t, uint64_t


cdef extern from "cpu.h" nogil:
    int cpu_level()
    void cpu_prefetch(const void* address)
    void cpu_yield()
    int lowest_bit(uint64_t bits)
    int32_t shared_load(const int32_t* flag)
    void shared_store(int32_t* flag, int32_t value)
    int32_t shared_add(int32_t* counter, int32_t value)  # returns the value before
    bint shared_swap_if(int32_t* flag, int32_t old, int32_t value)
