/* `vec`: as many doubles as the widest register of this build holds, with C's own operators. */
#ifndef ICSEL_SIMD_H
#define ICSEL_SIMD_H

#include <string.h>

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

/* `rest`, with lanes first to stop - 1 loaded; memory is not touched for the others. */
static inline vec load_lanes(vec rest, const void *from, int size, int first, int stop) {
#if LANES == 8
    __mmask8 mask = (1 << stop) - (1 << first);
    if (size == sizeof(double)) return _mm512_mask_loadu_pd(rest, mask, from);
    return _mm512_mask_cvtps_pd(rest, mask, _mm256_maskz_loadu_ps(mask, from));
#elif LANES == 4
    __m128i lane = _mm_setr_epi32(0, 1, 2, 3);
    __m128i narrow = _mm_andnot_si128(_mm_cmplt_epi32(lane, _mm_set1_epi32(first)),
                                      _mm_cmplt_epi32(lane, _mm_set1_epi32(stop)));
    __m256i mask = _mm256_cvtepi32_epi64(narrow);
    vec loaded = size == sizeof(double) ? _mm256_maskload_pd(from, mask)
                                        : _mm256_cvtps_pd(_mm_maskload_ps(from, narrow));
    return _mm256_blendv_pd(rest, loaded, _mm256_castsi256_pd(mask));
#else
    for (int i = first; i < stop; i++) {
        float single;
        if (size == sizeof(double)) memcpy((double *)&rest + i, (const char *)from + 8 * i, 8);
        else memcpy(&single, (const char *)from + 4 * i, 4), ((double *)&rest)[i] = single;
    }
    return rest;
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
