#include "platform/vector_neon.h"

#include "kernels/products/tiling.h"

namespace gesso::kernels {
namespace {

struct DotProduct : platform::Neon {
  static constexpr int32_t kPanels = 2;
  static constexpr int32_t kTokens = 3;
  static constexpr int32_t kSignedZero = 0;
  using Ints = int32x4_t;
  using Sum = Ints;

  static Ints splat_ints(int32_t value) { return vdupq_n_s32(value); }
  static Ints load_ints(const std::byte* bytes) {
    return vreinterpretq_s32_u8(vld1q_u8(reinterpret_cast<const uint8_t*>(bytes)));
  }
  static Ints widen(const uint16_t* values) { return vreinterpretq_s32_u32(vmovl_u16(vld1_u16(values))); }
  static Ints widen(const uint8_t* values) {
    const uint16_t halves[kWidth] = {values[0], values[1], values[2], values[3]};
    return widen(halves);
  }
  static void store_low_bytes(int8_t* bytes, Vector a) {
    const int16x4_t halves = vmovn_s32(vreinterpretq_s32_f32(a));
    vst1_lane_s32(reinterpret_cast<int32_t*>(bytes),
                  vreinterpret_s32_s8(vmovn_s16(vcombine_s16(halves, halves))), 0);
  }

  static Ints load_quads(const std::byte* bytes, ptrdiff_t /*stride*/) { return load_ints(bytes); }
  static Ints zip_low(Ints a, Ints b) { return vzip1q_s32(a, b); }
  static Ints zip_high(Ints a, Ints b) { return vzip2q_s32(a, b); }

  static Vector to_floats(Ints a) { return vcvtq_f32_s32(a); }
  static Vector as_floats(Ints a) { return vreinterpretq_f32_s32(a); }
  static Ints subtract_ints(Ints a, Ints b) { return vsubq_s32(a, b); }
  static Ints mask_ints(Ints a, uint32_t bits) {
    return vandq_s32(a, splat_ints(static_cast<int32_t>(bits)));
  }
  static Ints either(Ints a, Ints b) { return vorrq_s32(a, b); }
  static Ints shift_left(Ints a, int32_t bits) {
    return vreinterpretq_s32_u32(vshlq_u32(vreinterpretq_u32_s32(a), splat_ints(bits)));
  }
  static Ints shift_right(Ints a, int32_t bits) { return shift_left(a, -bits); }
  static Ints top_byte(Ints a) { return vshrq_n_s32(a, 24); }
  static Ints look_up(const int8_t* table, Ints indices) {
    return vreinterpretq_s32_s8(vqtbl1q_s8(vld1q_s8(table), vreinterpretq_u8_s32(indices)));
  }

  static int32_t sum_of(Vector a) { return vaddvq_s32(vcvtq_s32_f32(a)); }
  static Sum begin(int32_t sum, int32_t shift) { return shift_left(splat_ints(sum), shift); }
  template <int32_t kLargest, int32_t kStep>
  static void dot(Sum& sum, Ints codes, const int8_t* values) {
    sum = vdotq_laneq_s32(sum, vreinterpretq_s8_s32(codes), vld1q_s8(values + 16 * (kStep / 4)), kStep % 4);
  }
  static Ints end(Sum sum) { return sum; }
};

}  // namespace

constinit const ProductKernels kDotProductProducts = product_kernels<DotProduct>("NEON dot product");

}  // namespace gesso::kernels
