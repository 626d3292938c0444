#include "platform/vector_avx512.h"

#include <cstring>

#include "kernels/products/tiling.h"

namespace gesso::kernels {
namespace {

struct Vnni : platform::Avx512 {
  static constexpr int32_t kPanels = 2;
  static constexpr int32_t kTokens = 4;
  static constexpr int32_t kSignedZero = 128;
  using Ints = __m512i;
  using Sum = Ints;

  static Ints splat_ints(int32_t value) { return _mm512_set1_epi32(value); }
  static Ints load_ints(const std::byte* bytes) { return _mm512_loadu_si512(bytes); }
  static Ints widen(const uint16_t* values) { return _mm512_cvtepu16_epi32(load_halves(values)); }
  static Ints widen(const uint8_t* values) { return _mm512_cvtepu8_epi32(sixteen_bytes(values)); }
  static void store_low_bytes(int8_t* bytes, Vector a) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(bytes), _mm512_cvtepi32_epi8(_mm512_castps_si512(a)));
  }

  static Ints load_quads(const std::byte* bytes, ptrdiff_t stride) {
    Ints quads = _mm512_broadcast_i32x4(sixteen_bytes(bytes));
    quads = _mm512_mask_broadcast_i32x4(quads, 0x00F0, sixteen_bytes(bytes + stride));
    quads = _mm512_mask_broadcast_i32x4(quads, 0x0F00, sixteen_bytes(bytes + 2 * stride));
    return _mm512_mask_broadcast_i32x4(quads, 0xF000, sixteen_bytes(bytes + 3 * stride));
  }
  static Ints zip_low(Ints a, Ints b) { return _mm512_unpacklo_epi32(a, b); }
  static Ints zip_high(Ints a, Ints b) { return _mm512_unpackhi_epi32(a, b); }

  static Vector to_floats(Ints a) { return _mm512_cvtepi32_ps(a); }
  static Vector as_floats(Ints a) { return _mm512_castsi512_ps(a); }
  static Ints subtract_ints(Ints a, Ints b) { return _mm512_sub_epi32(a, b); }
  static Ints mask_ints(Ints a, uint32_t bits) {
    return _mm512_and_si512(a, splat_ints(static_cast<int32_t>(bits)));
  }
  static Ints either(Ints a, Ints b) { return _mm512_or_si512(a, b); }
  static Ints shift_left(Ints a, int32_t bits) { return _mm512_sllv_epi32(a, splat_ints(bits)); }
  static Ints shift_right(Ints a, int32_t bits) { return _mm512_srlv_epi32(a, splat_ints(bits)); }
  static Ints top_byte(Ints a) { return _mm512_srai_epi32(a, 24); }
  static Ints to_unsigned(Ints a) { return _mm512_xor_si512(a, _mm512_set1_epi8(-128)); }
  static Ints look_up(const int8_t* table, Ints indices) {
    return _mm512_shuffle_epi8(_mm512_broadcast_i32x4(sixteen_bytes(table)), indices);
  }

  static int32_t sum_of(Vector a) { return _mm_cvtss_si32(_mm_set_ss(total(a))); }
  static Sum begin(int32_t sum, int32_t shift) { return shift_left(splat_ints(sum), shift); }
  template <int32_t kLargest, int32_t kStep>
  static void dot(Sum& sum, Ints codes, const int8_t* values) {
    int32_t four = 0;
    std::memcpy(&four, values + 4 * kStep, sizeof four);
    sum = _mm512_dpbusd_epi32(sum, codes, splat_ints(four));
  }
  static Ints end(Sum sum) { return sum; }

  static __m128i sixteen_bytes(const void* bytes) {
    return _mm_loadu_si128(static_cast<const __m128i*>(bytes));
  }
};

}  // namespace

constinit const ProductKernels kVnniProducts = product_kernels<Vnni>("AVX-512 VNNI");

}  // namespace gesso::kernels
