/* `vec`: as many doubles as the widest register of this build holds, with C's own operators. */
#ifndef ICSEL_SIMD_H
#define ICSEL_SIMD_H

#if defined(__GNUC__) || defined(__clang__)
#if defined(__AVX512F__)
#define LANES 8
#elif defined(__AVX2__)
#define LANES 4
#else
#define LANES 2
#endif
typedef double vec __attribute__((vector_size(8 * LANES), aligned(1), may_alias));
typedef float narrow_vec __attribute__((vector_size(4 * LANES), aligned(1), may_alias));
#define prefetch(address) __builtin_prefetch(address, 0, 2)
#else
#define LANES 1
typedef double vec;
#define prefetch(address) ((void)0)
#endif

#if LANES > 2
#include <immintrin.h>
#endif

static inline vec load(const void *from) { return *(const vec *)from; }
static inline void store(void *to, vec value) { *(vec *)to = value; }
static inline vec splat(double value) { vec zero = {0}; return value - zero; }

static inline vec lanes_from(int lane) {
    static const double step[16] = {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1};
    return load(step + 8 - lane);
}

static inline vec load_reals(const void *from, int size) {
    if (size == sizeof(double)) return load(from);
#if LANES == 8
    return _mm512_cvtps_pd(*(const narrow_vec *)from);
#elif LANES == 4
    return _mm256_cvtps_pd(*(const narrow_vec *)from);
#elif LANES == 2
    return __builtin_convertvector(*(const narrow_vec *)from, vec);
#else
    return *(const float *)from;
#endif
}

static inline double sum_lanes(vec value) {
#if LANES == 8
    return _mm512_reduce_add_pd(value);
#elif LANES == 4
    return (value[0] + value[2]) + (value[1] + value[3]);
#elif LANES == 2
    return value[0] + value[1];
#else
    return value;
#endif
}

/* a >= b ? value : otherwise, lane by lane. */
static inline vec where_at_least(vec a, vec b, vec value, vec otherwise) {
#if LANES == 8
    return _mm512_mask_blend_pd(_mm512_cmp_pd_mask(a, b, _CMP_GE_OQ), otherwise, value);
#elif LANES > 1
    __typeof__(a >= b) mask = a >= b;
    return (vec)((mask & (__typeof__(mask))value) | (~mask & (__typeof__(mask))otherwise));
#else
    return a >= b ? value : otherwise;
#endif
}

static inline double max_lanes(vec value) {
#if LANES == 8
    return _mm512_reduce_max_pd(value);
#else
    double lanes[LANES];
    store(lanes, value);
    for (int i = 1; i < LANES; i++) lanes[0] = lanes[i] > lanes[0] ? lanes[i] : lanes[0];
    return lanes[0];
#endif
}

/* Transpose a square of LANES vectors in place. */
static inline void transpose(vec *v) {
#if LANES == 8
    vec a[8], b[8];
    for (int i = 0; i < 8; i += 2) {
        a[i] = _mm512_unpacklo_pd(v[i], v[i + 1]);
        a[i + 1] = _mm512_unpackhi_pd(v[i], v[i + 1]);
    }
    for (int half = 0; half < 8; half += 4)
        for (int i = half; i < half + 2; i++) {
            b[i] = _mm512_shuffle_f64x2(a[i], a[i + 2], 0x88);
            b[i + 2] = _mm512_shuffle_f64x2(a[i], a[i + 2], 0xdd);
        }
    for (int i = 0; i < 4; i++) {
        v[i] = _mm512_shuffle_f64x2(b[i], b[i + 4], 0x88);
        v[i + 4] = _mm512_shuffle_f64x2(b[i], b[i + 4], 0xdd);
    }
#elif LANES == 4
    vec a[4] = {_mm256_unpacklo_pd(v[0], v[1]), _mm256_unpackhi_pd(v[0], v[1]),
                _mm256_unpacklo_pd(v[2], v[3]), _mm256_unpackhi_pd(v[2], v[3])};
    for (int i = 0; i < 2; i++) {
        v[i] = _mm256_permute2f128_pd(a[i], a[i + 2], 0x20);
        v[i + 2] = _mm256_permute2f128_pd(a[i], a[i + 2], 0x31);
    }
#elif LANES == 2
    double corner = v[0][1];
    v[0][1] = v[1][0];
    v[1][0] = corner;
#endif
}

#ifdef ICSEL_HAS_VECTOR_BUILDS
#define runs_avx2() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#define runs_avx512() \
    (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") && \
     __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"))
#else
#define runs_avx2() 0
#define runs_avx512() 0
#endif

#endif
