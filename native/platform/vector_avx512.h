#pragma once

// GCC 12 warns of the deliberately undefined vectors inside its own AVX-512 intrinsics.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include <immintrin.h>

#include <cstdint>

#include "platform/prefetch.h"

namespace gesso::platform {
namespace {

// Only a file named *_avx512.cpp may include this type. vector_portable.h says what each operation means.
struct Avx512 : Prefetches {
  static constexpr int32_t kWidth = 16;
  using Vector = __m512;
  using Mask = __mmask16;

  static __m256i load_halves(const uint16_t* bits) {
    return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bits));
  }

  static Vector splat(float value) { return _mm512_set1_ps(value); }
  static Vector load(const float* values) { return _mm512_loadu_ps(values); }
  static Vector load_f16(const uint16_t* bits) { return _mm512_cvtph_ps(load_halves(bits)); }
  static Vector load_bf16(const uint16_t* bits) {
    return _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_cvtepu16_epi32(load_halves(bits)), 16));
  }
  static Vector load_i8(const int8_t* values) {
    return _mm512_cvtepi32_ps(
        _mm512_cvtepi8_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(values))));
  }
  static Vector splat_f16(uint16_t bits) {
    return _mm512_cvtph_ps(_mm256_set1_epi16(static_cast<int16_t>(bits)));
  }
  static void store(float* values, Vector a) { _mm512_storeu_ps(values, a); }
  static void stream(float* values, Vector a) { _mm512_stream_ps(values, a); }
  static void finish_streams() { _mm_sfence(); }
  static Vector held(Vector a) {
#ifdef __GNUC__
    __asm__("" : "+v"(a));
#endif
    return a;
  }

  static Vector add(Vector a, Vector b) { return _mm512_add_ps(a, b); }
  static Vector subtract(Vector a, Vector b) { return _mm512_sub_ps(a, b); }
  static Vector multiply(Vector a, Vector b) { return _mm512_mul_ps(a, b); }
  static Vector divide(Vector a, Vector b) { return _mm512_div_ps(a, b); }
  static Vector multiply_add(Vector a, Vector b, Vector c) { return _mm512_fmadd_ps(a, b, c); }
  static Vector max(Vector a, Vector b) { return _mm512_max_ps(a, b); }
  static Vector add_to_exponent(Vector a, Vector b) {
    return _mm512_castsi512_ps(
        _mm512_add_epi32(_mm512_castps_si512(a), _mm512_slli_epi32(_mm512_castps_si512(b), 23)));
  }
  static float largest(Vector a) { return _mm512_reduce_max_ps(a); }
  static float total(Vector a) { return _mm512_reduce_add_ps(a); }
  static void store_totals(float* four, Vector a, Vector b, Vector c, Vector d) {
    const Vector ab = add(_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b));
    const Vector cd = add(_mm512_unpacklo_ps(c, d), _mm512_unpackhi_ps(c, d));
    const Vector all = add(_mm512_shuffle_ps(ab, cd, 0x44), _mm512_shuffle_ps(ab, cd, 0xee));
    const __m256 half = _mm256_add_ps(_mm512_castps512_ps256(all), _mm512_extractf32x8_ps(all, 1));
    _mm_storeu_ps(four, _mm_add_ps(_mm256_castps256_ps128(half), _mm256_extractf128_ps(half, 1)));
  }

  static Mask at_least(Vector a, Vector b) { return _mm512_cmp_ps_mask(a, b, _CMP_GE_OQ); }
  static Mask both(Mask a, Mask b) { return _kand_mask16(a, b); }
  static Vector select(Mask mask, Vector a, Vector b) { return _mm512_mask_blend_ps(mask, b, a); }
  static Vector or_zero(Mask mask, Vector a) { return _mm512_maskz_mov_ps(mask, a); }
  static uint32_t lanes(Mask mask) { return _cvtmask16_u32(mask); }
  static int32_t first_lane(uint32_t lanes) { return _mm_popcnt_u32(~lanes & (lanes - 1)); }
  static int32_t count(Mask mask) { return _mm_popcnt_u32(lanes(mask)); }
};

}  // namespace
}  // namespace gesso::platform
