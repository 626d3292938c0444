#include "platform/vector_avx2.h"

#include <algorithm>
#include <cstring>

#include "kernels/products/tiling.h"

namespace gesso::kernels {
namespace {

struct Avx2 : platform::Avx2 {
  static constexpr int32_t kPanels = 1;
  static constexpr int32_t kTokens = 2;
  static constexpr int32_t kSignedZero = 0;
  using Ints = __m256i;

  // Pairs of products are added in 16 bits for as long as their sum must fit. On the way there it may wrap
  // around.
  struct Sum {
    Ints wide;
    Ints narrow;
  };

  static Ints splat_ints(int32_t value) { return _mm256_set1_epi32(value); }
  static Ints load_ints(const std::byte* bytes) {
    return _mm256_loadu_si256(reinterpret_cast<const Ints*>(bytes));
  }
  static Ints widen(const uint16_t* values) { return _mm256_cvtepu16_epi32(load_halves(values)); }
  static Ints widen(const uint8_t* values) { return _mm256_cvtepu8_epi32(_mm_loadu_si64(values)); }
  static void store_low_bytes(int8_t* bytes, Vector a) {
    const Ints low = _mm256_shuffle_epi8(_mm256_castps_si256(a), splat_ints(0x0c080400));
    _mm_storeu_si64(bytes, _mm_unpacklo_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1)));
  }

  static Ints load_quads(const std::byte* bytes, ptrdiff_t stride) {
    return _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(bytes + stride),
                               reinterpret_cast<const __m128i*>(bytes));
  }
  static Ints zip_low(Ints a, Ints b) { return _mm256_unpacklo_epi32(a, b); }
  static Ints zip_high(Ints a, Ints b) { return _mm256_unpackhi_epi32(a, b); }

  static Vector to_floats(Ints a) { return _mm256_cvtepi32_ps(a); }
  static Vector as_floats(Ints a) { return _mm256_castsi256_ps(a); }
  static Ints subtract_ints(Ints a, Ints b) { return _mm256_sub_epi32(a, b); }
  static Ints mask_ints(Ints a, uint32_t bits) {
    return _mm256_and_si256(a, splat_ints(static_cast<int32_t>(bits)));
  }
  static Ints either(Ints a, Ints b) { return _mm256_or_si256(a, b); }
  static Ints shift_left(Ints a, int32_t bits) { return _mm256_slli_epi32(a, bits); }
  static Ints shift_right(Ints a, int32_t bits) { return _mm256_srli_epi32(a, bits); }
  static Ints top_byte(Ints a) { return _mm256_srai_epi32(a, 24); }
  static Ints look_up(const int8_t* table, Ints indices) {
    const __m128i entries = _mm_loadu_si128(reinterpret_cast<const __m128i*>(table));
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(entries), indices);
  }

  // One sum for the first two of each four columns, and one for the last two.
  static int32_t sum_of(Vector a) {
    const __m128i four = _mm_cvtps_epi32(_mm_add_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1)));
    return _mm_cvtsi128_si32(_mm_hadd_epi16(_mm_packs_epi32(four, four), four));
  }
  static Sum begin(int32_t sum, int32_t shift) {
    return {splat_ints(0), _mm256_slli_epi16(splat_ints(sum), shift)};
  }
  template <int32_t kLargest, int32_t kStep>
  static void dot(Sum& sum, Ints codes, const int8_t* values) {
    constexpr int32_t kNarrowSteps = kLargest == kSigned ? 1 : std::min(8, INT16_MAX / (2 * kLargest * 127));
    int32_t four = 0;
    std::memcpy(&four, values + 4 * kStep, sizeof four);
    // The instruction wants unsigned codes, so the sign of a signed one moves to the activation.
    const Ints pairs = kLargest == kSigned ? _mm256_maddubs_epi16(_mm256_abs_epi8(codes),
                                                                  _mm256_sign_epi8(splat_ints(four), codes))
                                           : _mm256_maddubs_epi16(codes, splat_ints(four));
    sum.narrow = in_order(_mm256_add_epi16(sum.narrow, pairs));
    if constexpr ((kStep + 1) % kNarrowSteps == 0) {
      sum = {in_order(_mm256_add_epi32(sum.wide, _mm256_madd_epi16(sum.narrow, _mm256_set1_epi16(1)))),
             splat_ints(0)};
    }
  }
  // GCC would turn a chain of sums into a tree, which has more branches than there are spare registers.
  static Ints in_order(Ints a) { return _mm256_castps_si256(held(as_floats(a))); }
  static Ints end(Sum sum) { return sum.wide; }
};

}  // namespace

constinit const ProductKernels kAvx2Products = product_kernels<Avx2>("AVX2");

}  // namespace gesso::kernels
