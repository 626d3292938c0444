#include <immintrin.h>

#include "probe.h"

namespace gesso::bench {
namespace {

struct Avx2 {
  using Vector = __m256i;
  static Vector dot(Vector sum, Vector bytes) {
    return _mm256_add_epi16(sum, _mm256_maddubs_epi16(bytes, bytes));
  }
};

}  // namespace

constinit const Probe kAvx2Probe{"AVX2", read<Avx2>, multiply<Avx2>};

}  // namespace gesso::bench
