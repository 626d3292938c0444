#include <arm_neon.h>

#include "probe.h"

namespace gesso::bench {
namespace {

struct DotProduct {
  using Vector = int32x4_t;
  static Vector dot(Vector sum, Vector bytes) {
    return vdotq_s32(sum, vreinterpretq_s8_s32(bytes), vreinterpretq_s8_s32(bytes));
  }
};

}  // namespace

constinit const Probe kDotProductProbe{"NEON dot product", read<DotProduct>, multiply<DotProduct>};

}  // namespace gesso::bench
