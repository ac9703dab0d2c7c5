/* What C compilers spell differently: prefetching, bit scans, atomics and asking the CPU. */
#ifndef LDA_FAST_CPU_H
#define LDA_FAST_CPU_H
#include <stdint.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "lda_fast needs a little-endian machine"
#endif

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#define cpu_yield() SwitchToThread()
#else
#include <sched.h>
#define cpu_yield() sched_yield()
#endif

#ifdef _MSC_VER
#include <intrin.h>
#define ALWAYS_INLINE static __forceinline
#define cpu_prefetch(p) PreFetchCacheLine(PF_TEMPORAL_LEVEL_1, p)
#define shared_load(p) (int32_t)ReadAcquire((const volatile LONG *)(p))
#define shared_store(p, value) WriteRelease((volatile LONG *)(p), value)
#define shared_add(p, value) (int32_t)InterlockedExchangeAdd((volatile LONG *)(p), value)
#define shared_swap_if(p, old, value) (InterlockedCompareExchange((volatile LONG *)(p), value, old) == (old))
ALWAYS_INLINE int lowest_bit(uint64_t bits) {
    unsigned long position;
    _BitScanForward64(&position, bits);
    return (int)position;
}
#else
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define cpu_prefetch(p) __builtin_prefetch(p)
#define shared_load(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
#define shared_store(p, value) __atomic_store_n(p, value, __ATOMIC_RELEASE)
#define shared_add(p, value) __atomic_fetch_add(p, value, __ATOMIC_ACQ_REL)
#define shared_swap_if(p, old, value) __sync_bool_compare_and_swap(p, old, value)
#define lowest_bit(bits) __builtin_ctzll(bits)
#endif

/* 0 for baseline, 1 for AVX2 with BMI, 2 for AVX-512 as well; the system must save the registers. */
ALWAYS_INLINE int cpu_level(void) {
#if defined(_MSC_VER) && defined(_M_X64)
    int basic[4], extended[4];
    __cpuid(basic, 1);
    if ((basic[2] & 0x18000000) != 0x18000000) return 0; /* OSXSAVE, AVX */
    __cpuidex(extended, 7, 0);
    unsigned features = (unsigned)extended[1], saved = (unsigned)_xgetbv(0);
    if ((features & 0x128) != 0x128 || (saved & 0x06) != 0x06) return 0; /* BMI1, AVX2, BMI2 */
    return (features & 0xD0030000) == 0xD0030000 && (saved & 0xE0) == 0xE0 ? 2 : 1; /* F, DQ, CD, BW, VL */
#elif defined(__x86_64__)
#define HAS __builtin_cpu_supports
    if (!(HAS("avx2") && HAS("bmi") && HAS("bmi2"))) return 0;
    return HAS("avx512f") && HAS("avx512dq") && HAS("avx512bw") && HAS("avx512vl") ? 2 : 1;
#else
    return 0;
#endif
}
#endif
