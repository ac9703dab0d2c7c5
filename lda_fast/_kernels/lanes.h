/* Sixteen floats that behave alike, bit for bit, on every instruction set.
 *
 * Each section defines `part`, the widest native register, and a few operations on it. `lanes` is
 * as many parts as make sixteen. Only correctly rounded operations are used, and the prefix sum
 * associates the same way at every width: pairs, fours, eights, sixteen (Sklansky's scan). In that
 * order the sums never decrease, and a lane that holds zero repeats the sum before it exactly.
 * The plain sum adds the upper half to the lower, again and again.
 */
#ifndef LDA_FAST_LANES_H
#define LDA_FAST_LANES_H
#include <stdint.h>
#include "cpu.h"

/* A short float is bits 12 to 27 of a float from 2**-31 to 1: five of exponent, eleven of fraction. */
#define SHORT_SHIFT 12
#define SHORT_ZERO 0x30000000

#if defined(__AVX512DQ__) || defined(LDA_FAST_EMULATED_AVX512)
#include <immintrin.h>
#define WIDTH 16
#define NATIVE(operation) _mm512_##operation##_ps
typedef __m512 part;
#define part_from_i32(p) _mm512_cvtepi32_ps(_mm512_loadu_si512(p))
#define part_from_u16(p) _mm512_cvtepi32_ps(_mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)(p))))
#define part_last(x) _mm512_permutexvar_ps(_mm512_set1_epi32(15), x)
#define part_at_most(x, y) (uint32_t)_mm512_cmp_ps_mask(x, y, _CMP_LE_OQ)
#define part_gather(t, i) _mm512_insertf32x8(_mm512_castps256_ps512(GATHER8(t, i)), GATHER8(t, i + 8), 1)
#define CARRY(x, lanes_, a, b, c, d) _mm512_mask_add_ps(x, lanes_, x, _mm512_permutexvar_ps(_mm512_set_epi32(d, d, d, d, c, c, c, c, b, b, b, b, a, a, a, a), x))
#define scan_pairs(x) _mm512_add_ps(x, _mm512_castsi512_ps(_mm512_slli_epi64(_mm512_castps_si512(x), 32)))
#define scan_eights(x) CARRY(x, 0xF0F0, 0, 3, 0, 11)
#define scan_sixteen(x) CARRY(x, 0xFF00, 0, 0, 7, 7)
#define part_sum(x) sum_of_eight(_mm256_add_ps(_mm512_castps512_ps256(x), _mm256_castsi256_ps(_mm512_extracti64x4_epi64(_mm512_castps_si512(x), 1))))
#define part_from_short(p) _mm512_castsi512_ps(FROM_SHORT(_mm512, si512, _mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)(p)))))

#elif defined(__AVX2__)
#include <immintrin.h>
#define WIDTH 8
#define NATIVE(operation) _mm256_##operation##_ps
typedef __m256 part;
#define part_from_i32(p) _mm256_cvtepi32_ps(_mm256_loadu_si256((const __m256i *)(p)))
#define part_from_u16(p) _mm256_cvtepi32_ps(_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)(p))))
#define part_last(x) _mm256_permutevar8x32_ps(x, _mm256_set1_epi32(7))
#define part_at_most(x, y) (uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(x, y, _CMP_LE_OQ))
#define part_gather GATHER8
#define scan_pairs(x) _mm256_add_ps(x, _mm256_castsi256_ps(_mm256_slli_epi64(_mm256_castps_si256(x), 32)))
#define scan_eights(x) _mm256_add_ps(x, _mm256_permute2f128_ps(_mm256_shuffle_ps(x, x, 0xFF), x, 0x08))
#define part_sum sum_of_eight
#define part_from_short(p) _mm256_castsi256_ps(FROM_SHORT(_mm256, si256, _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)(p)))))

#elif !defined(LDA_FAST_PLAIN) && (defined(__x86_64__) || defined(_M_X64))
#include <emmintrin.h>
#define WIDTH 4
#define NATIVE(operation) _mm_##operation##_ps
typedef __m128 part;
#define part_from_i32(p) _mm_cvtepi32_ps(_mm_loadu_si128((const __m128i *)(p)))
#define part_from_u16(p) _mm_cvtepi32_ps(_mm_unpacklo_epi16(_mm_loadl_epi64((const __m128i *)(p)), _mm_setzero_si128()))
#define part_last(x) _mm_shuffle_ps(x, x, 0xFF)
#define part_at_most(x, y) (uint32_t)_mm_movemask_ps(_mm_cmple_ps(x, y))
#define part_gather(t, i) _mm_setr_ps(t[(i)[0]], t[(i)[1]], t[(i)[2]], t[(i)[3]])
#define scan_pairs(x) _mm_add_ps(x, _mm_castsi128_ps(_mm_slli_epi64(_mm_castps_si128(x), 32)))
#define part_sum sum_of_four
#define part_from_short(p) _mm_castsi128_ps(FROM_SHORT(_mm, si128, _mm_unpacklo_epi16(_mm_loadl_epi64((const __m128i *)(p)), _mm_setzero_si128())))

#elif !defined(LDA_FAST_PLAIN) && defined(__aarch64__)
#include <arm_neon.h>
#define WIDTH 4
typedef float32x4_t part;
#define part_splat vdupq_n_f32
#define part_load vld1q_f32
#define part_store vst1q_f32
#define part_add vaddq_f32
#define part_sub vsubq_f32
#define part_mul vmulq_f32
#define part_div vdivq_f32
#define part_min vminq_f32
#define part_max vmaxq_f32
#define part_sum(x) vaddv_f32(vadd_f32(vget_low_f32(x), vget_high_f32(x)))
#define part_from_short(p) vreinterpretq_f32_u32(vorrq_u32(vshll_n_u16(vld1_u16(p), SHORT_SHIFT), vdupq_n_u32(SHORT_ZERO)))
#define part_from_i32(p) vcvtq_f32_s32(vld1q_s32(p))
#define part_from_u16(p) vcvtq_f32_u32(vmovl_u16(vld1_u16(p)))
#define part_last(x) vdupq_laneq_f32(x, 3)
#define part_at_most(x, y) vaddvq_u32(vandq_u32(vcleq_f32(x, y), (uint32x4_t){1, 2, 4, 8}))
#define part_gather(t, i) (part){t[(i)[0]], t[(i)[1]], t[(i)[2]], t[(i)[3]]}
#define scan_pairs(x) vaddq_f32(x, vtrn1q_f32(vdupq_n_f32(0), x))
#define scan_fours(x) vaddq_f32(x, vcombine_f32(vdup_n_f32(0), vdup_laneq_f32(x, 1)))

#else
#define WIDTH 1
typedef float part;
#define part_splat(x) (x)
#define part_load(p) (*(p))
#define part_store(p, x) (*(p) = (x))
#define part_add(x, y) ((x) + (y))
#define part_sub(x, y) ((x) - (y))
#define part_mul(x, y) ((x) * (y))
#define part_div(x, y) ((x) / (y))
#define part_min(x, y) ((x) < (y) ? (x) : (y))
#define part_sum(x) (x)
#define part_from_short(p) ((union { uint32_t bits; float value; }){(uint32_t)*(p) << SHORT_SHIFT | SHORT_ZERO}).value
#define part_max(x, y) ((x) > (y) ? (x) : (y))
#define part_from_i32(p) (float)*(p)
#define part_from_u16(p) (float)*(p)
#define part_last(x) (x)
#define part_at_most(x, y) (uint32_t)((x) <= (y))
#define part_gather(t, i) t[*(i)]
#endif

#ifdef NATIVE
#define part_splat NATIVE(set1)
#define part_load NATIVE(loadu)
#define part_store NATIVE(storeu)
#define part_add NATIVE(add)
#define part_sub NATIVE(sub)
#define part_mul NATIVE(mul)
#define part_div NATIVE(div)
#define part_min NATIVE(min)
#define part_max NATIVE(max)
#define FROM_SHORT(mm, si, x) mm##_or_##si(mm##_slli_epi32(x, SHORT_SHIFT), mm##_set1_epi32(SHORT_ZERO))
#define scan_fours(x) part_add(x, NATIVE(shuffle)(part_splat(0), x, 0x50))
/* Plain loads: the gather instructions are slower on AMD, and on Intel since the Downfall fix. */
#define GATHER8(t, i) _mm256_setr_ps(t[(i)[0]], t[(i)[1]], t[(i)[2]], t[(i)[3]], t[(i)[4]], t[(i)[5]], t[(i)[6]], t[(i)[7]])
ALWAYS_INLINE float sum_of_four(__m128 x) {
    x = _mm_add_ps(x, _mm_movehl_ps(x, x));
    return _mm_cvtss_f32(_mm_add_ss(x, _mm_shuffle_ps(x, x, 1)));
}
#endif
#if WIDTH >= 8
ALWAYS_INLINE float sum_of_eight(__m256 x) { return sum_of_four(_mm_add_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1))); }
#endif

#define PARTS (16 / WIDTH)
#define EACH for (int p = 0; p < PARTS; p++)
#define BUILD(expression) { lanes r; EACH r.parts[p] = expression; return r; }
typedef struct { part parts[PARTS]; } lanes;

ALWAYS_INLINE lanes lanes_splat(float x) BUILD(part_splat(x))
ALWAYS_INLINE lanes lanes_load(const float *x) BUILD(part_load(x + p * WIDTH))
ALWAYS_INLINE lanes lanes_from_i32(const int32_t *x) BUILD(part_from_i32(x + p * WIDTH))
ALWAYS_INLINE lanes lanes_from_u16(const uint16_t *x) BUILD(part_from_u16(x + p * WIDTH))
ALWAYS_INLINE lanes lanes_from_short(const uint16_t *x) BUILD(part_from_short(x + p * WIDTH))
ALWAYS_INLINE lanes lanes_gather(const float *table, const uint16_t *at) BUILD(part_gather(table, at + p * WIDTH))
ALWAYS_INLINE lanes lanes_add(lanes x, lanes y) BUILD(part_add(x.parts[p], y.parts[p]))
ALWAYS_INLINE lanes lanes_sub(lanes x, lanes y) BUILD(part_sub(x.parts[p], y.parts[p]))
ALWAYS_INLINE lanes lanes_mul(lanes x, lanes y) BUILD(part_mul(x.parts[p], y.parts[p]))
ALWAYS_INLINE lanes lanes_div(lanes x, lanes y) BUILD(part_div(x.parts[p], y.parts[p]))
ALWAYS_INLINE lanes lanes_min(lanes x, lanes y) BUILD(part_min(x.parts[p], y.parts[p]))
ALWAYS_INLINE lanes lanes_max(lanes x, lanes y) BUILD(part_max(x.parts[p], y.parts[p]))
ALWAYS_INLINE void lanes_store(float *out, lanes x) { EACH part_store(out + p * WIDTH, x.parts[p]); }

ALWAYS_INLINE float lanes_sum(lanes x) {
    for (int half = PARTS / 2; half; half /= 2)
        for (int p = 0; p < half; p++) x.parts[p] = part_add(x.parts[p], x.parts[p + half]);
    return part_sum(x.parts[0]);
}

/* Round to the nearest short float; anything smaller becomes the least of them, 2**-31.
 * This is Veltkamp's splitting, which keeps the upper twelve bits. */
ALWAYS_INLINE lanes lanes_shortened(lanes x) {
    x = lanes_max(x, lanes_splat(0x1p-31f));
    lanes large = lanes_mul(x, lanes_splat((1 << SHORT_SHIFT) + 1));
    return lanes_sub(large, lanes_sub(large, x));
}

/* x must have been shortened. */
ALWAYS_INLINE void lanes_store_short(uint16_t *out, lanes x) {
#if WIDTH == 8
#define TO_SHORT(p) _mm256_srli_epi32(_mm256_sub_epi32(_mm256_castps_si256(x.parts[p]), _mm256_set1_epi32(SHORT_ZERO)), SHORT_SHIFT)
    _mm256_storeu_si256((__m256i *)out, _mm256_permute4x64_epi64(_mm256_packus_epi32(TO_SHORT(0), TO_SHORT(1)), 0xD8));
#else
    union { float values[16]; uint32_t bits[16]; } y;
    lanes_store(y.values, x);
    for (int i = 0; i < 16; i++) out[i] = (uint16_t)(y.bits[i] >> SHORT_SHIFT);
#endif
}

/* x + y where the upper eight lanes of y are zero, so that narrow registers need not compute them. */
ALWAYS_INLINE lanes lanes_add_low(lanes x, lanes y) BUILD(p * WIDTH < 8 ? part_add(x.parts[p], y.parts[p]) : x.parts[p])

/* Prefix sums of n values in place, step by step across all of them to keep the pipelines full. */
#define SCAN(step) for (int i = 0; i < n; i++) EACH x[i].parts[p] = step(x[i].parts[p])
ALWAYS_INLINE void lanes_prefix_each(lanes *x, int n) {
#if WIDTH >= 4
    SCAN(scan_pairs);
    SCAN(scan_fours);
#endif
#if WIDTH >= 8
    SCAN(scan_eights);
#endif
#if WIDTH == 16
    SCAN(scan_sixteen);
#endif
    for (int half = 1; half < PARTS; half *= 2)
        for (int i = 0; i < n; i++)
            EACH if (p & half) x[i].parts[p] = part_add(x[i].parts[p], part_last(x[i].parts[(p & -half) - 1]));
}

/* Bit i is set where lane i of x is at most lane i of y. */
ALWAYS_INLINE uint32_t lanes_at_most(lanes x, lanes y) {
    uint32_t bits = 0;
    EACH bits |= part_at_most(x.parts[p], y.parts[p]) << (p * WIDTH);
    return bits;
}

/* Bit i is set where ids[i] equals id, for 32 ids. */
ALWAYS_INLINE uint32_t matching_32(const uint16_t *ids, uint16_t id) {
    uint32_t bits = 0;
#if WIDTH >= 8
#define EQUAL(i) _mm256_cmpeq_epi16(_mm256_loadu_si256((const __m256i *)(ids + i)), _mm256_set1_epi16((short)id))
    bits = (uint32_t)_mm256_movemask_epi8(_mm256_permute4x64_epi64(_mm256_packs_epi16(EQUAL(0), EQUAL(16)), 0xD8));
#elif defined(NATIVE)
#define EQUAL(i) _mm_cmpeq_epi16(_mm_loadu_si128((const __m128i *)(ids + i)), _mm_set1_epi16((short)id))
    for (int i = 0; i < 32; i += 16) bits |= (uint32_t)_mm_movemask_epi8(_mm_packs_epi16(EQUAL(i), EQUAL(i + 8))) << i;
#elif WIDTH == 4
    uint16x8_t bit = {1, 2, 4, 8, 16, 32, 64, 128};
    for (int i = 0; i < 32; i += 8) bits |= (uint32_t)vaddvq_u16(vandq_u16(vceqq_u16(vld1q_u16(ids + i), vdupq_n_u16(id)), bit)) << i;
#else
    for (int i = 0; i < 32; i++) bits |= (uint32_t)(ids[i] == id) << i;
#endif
    return bits;
}
#endif
