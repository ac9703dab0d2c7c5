// What every kernel shares. A block is whole warps, and no warp waits for another.

typedef long long i64;
typedef unsigned long long u64;
typedef unsigned int u32;
typedef unsigned short u16;

#define KERNEL extern "C" __global__ void __launch_bounds__(BLOCK)
#define INLINE __device__ __forceinline__

constexpr int WARP = 32;
constexpr u32 ALL = 0xFFFFFFFF;

INLINE i64 thread_number() { return (i64)blockIdx.x * BLOCK + threadIdx.x; }
INLINE int lane() { return threadIdx.x % WARP; }
// The shuffle tells the compiler that the lanes agree, so it need not expect them to part ways.
INLINE int warp_in_block() { return __shfl_sync(ALL, threadIdx.x / WARP, 0); }
INLINE i64 warp_number() { return (i64)blockIdx.x * (BLOCK / WARP) + warp_in_block(); }

// Of each `n` neighbouring lanes, which all get the same bits. The order is that of lanes.h.
template <typename T>
INLINE T sum_of_lanes(T x, int n = WARP, u32 mask = ALL) {
    for (int half = n / 2; half; half /= 2) x += __shfl_xor_sync(mask, x, half);
    return x;
}
