#include <immintrin.h>

#include "probe.h"

namespace gesso::bench {
namespace {

struct Vnni {
  using Vector = __m512i;
  static Vector dot(Vector sum, Vector bytes) { return _mm512_dpbusd_epi32(sum, bytes, bytes); }
};

}  // namespace

constinit const Probe kVnniProbe{"AVX-512 VNNI", read<Vnni>, multiply<Vnni>};

}  // namespace gesso::bench
