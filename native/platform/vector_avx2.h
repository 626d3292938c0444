#pragma once

#include <immintrin.h>

#include <cstdint>

#include "platform/prefetch.h"

namespace gesso::platform {
namespace {

// Only a file named *_avx2.cpp may include this type. vector_portable.h says what each operation means.
struct Avx2 : Prefetches {
  static constexpr int32_t kWidth = 8;
  using Vector = __m256;
  using Mask = __m256;

  static __m128i load_halves(const uint16_t* bits) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(bits));
  }

  static Vector splat(float value) { return _mm256_set1_ps(value); }
  static Vector load(const float* values) { return _mm256_loadu_ps(values); }
  static Vector load_f16(const uint16_t* bits) { return _mm256_cvtph_ps(load_halves(bits)); }
  static Vector load_bf16(const uint16_t* bits) {
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(load_halves(bits)), 16));
  }
  static Vector load_i8(const int8_t* values) {
    return _mm256_cvtepi32_ps(
        _mm256_cvtepi8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(values))));
  }
  static Vector splat_f16(uint16_t bits) {
    return _mm256_cvtph_ps(_mm_set1_epi16(static_cast<int16_t>(bits)));
  }
  static void store(float* values, Vector a) { _mm256_storeu_ps(values, a); }
  static void stream(float* values, Vector a) { _mm256_stream_ps(values, a); }
  static void finish_streams() { _mm_sfence(); }
  static Vector held(Vector a) {
#ifdef __GNUC__
    __asm__("" : "+v"(a));
#endif
    return a;
  }

  static Vector add(Vector a, Vector b) { return _mm256_add_ps(a, b); }
  static Vector subtract(Vector a, Vector b) { return _mm256_sub_ps(a, b); }
  static Vector multiply(Vector a, Vector b) { return _mm256_mul_ps(a, b); }
  static Vector divide(Vector a, Vector b) { return _mm256_div_ps(a, b); }
  static Vector multiply_add(Vector a, Vector b, Vector c) { return _mm256_fmadd_ps(a, b, c); }
  static Vector max(Vector a, Vector b) { return _mm256_max_ps(a, b); }
  static Vector add_to_exponent(Vector a, Vector b) {
    return _mm256_castsi256_ps(
        _mm256_add_epi32(_mm256_castps_si256(a), _mm256_slli_epi32(_mm256_castps_si256(b), 23)));
  }
  static float largest(Vector a) {
    const __m128 four = _mm_max_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1));
    const __m128 two = _mm_max_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_max_ss(two, _mm_movehdup_ps(two)));
  }
  static float total(Vector a) {
    const __m128 four = _mm_add_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1));
    const __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
  }
  static void store_totals(float* four, Vector a, Vector b, Vector c, Vector d) {
    const Vector ab = add(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
    const Vector cd = add(_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
    const Vector all = add(_mm256_shuffle_ps(ab, cd, 0x44), _mm256_shuffle_ps(ab, cd, 0xee));
    _mm_storeu_ps(four, _mm_add_ps(_mm256_castps256_ps128(all), _mm256_extractf128_ps(all, 1)));
  }

  static Mask at_least(Vector a, Vector b) { return _mm256_cmp_ps(a, b, _CMP_GE_OQ); }
  static Mask both(Mask a, Mask b) { return _mm256_and_ps(a, b); }
  static Vector select(Mask mask, Vector a, Vector b) { return _mm256_blendv_ps(b, a, mask); }
  static Vector or_zero(Mask mask, Vector a) { return _mm256_and_ps(mask, a); }
  static uint32_t lanes(Mask mask) { return _mm256_movemask_ps(mask); }
  static int32_t first_lane(uint32_t lanes) { return _mm_popcnt_u32(~lanes & (lanes - 1)); }
  static int32_t count(Mask mask) { return _mm_popcnt_u32(lanes(mask)); }
};

}  // namespace
}  // namespace gesso::platform
