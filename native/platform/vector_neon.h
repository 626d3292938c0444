#pragma once

#include <arm_neon.h>

#include <bit>
#include <cstdint>
#include <cstring>

#include "platform/prefetch.h"

namespace gesso::platform {
namespace {

// Every arm64 CPU has NEON, so a file that uses this type may call the standard library.
struct Neon : Prefetches {
  static constexpr int32_t kWidth = 4;
  using Vector = float32x4_t;
  using Mask = uint32x4_t;

  static Vector splat(float value) { return vdupq_n_f32(value); }
  static Vector load(const float* values) { return vld1q_f32(values); }
  static Vector load_f16(const uint16_t* bits) { return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(bits))); }
  static Vector load_bf16(const uint16_t* bits) {
    return vreinterpretq_f32_u32(vshll_n_u16(vld1_u16(bits), 16));
  }
  static Vector load_i8(const int8_t* values) {
    uint32_t four = 0;
    std::memcpy(&four, values, sizeof four);
    return vcvtq_f32_s32(vmovl_s16(vget_low_s16(vmovl_s8(vcreate_s8(four)))));
  }
  static Vector splat_f16(uint16_t bits) { return vcvt_f32_f16(vreinterpret_f16_u16(vdup_n_u16(bits))); }
  static void store(float* values, Vector a) { vst1q_f32(values, a); }
  static void stream(float* values, Vector a) { store(values, a); }
  static void finish_streams() {}
  static Vector held(Vector a) {
#ifdef __GNUC__
    __asm__("" : "+w"(a));
#endif
    return a;
  }

  static Vector add(Vector a, Vector b) { return vaddq_f32(a, b); }
  static Vector subtract(Vector a, Vector b) { return vsubq_f32(a, b); }
  static Vector multiply(Vector a, Vector b) { return vmulq_f32(a, b); }
  static Vector divide(Vector a, Vector b) { return vdivq_f32(a, b); }
  static Vector multiply_add(Vector a, Vector b, Vector c) { return vfmaq_f32(c, a, b); }
  static Vector max(Vector a, Vector b) { return vmaxq_f32(a, b); }
  static Vector add_to_exponent(Vector a, Vector b) {
    return vreinterpretq_f32_u32(
        vaddq_u32(vreinterpretq_u32_f32(a), vshlq_n_u32(vreinterpretq_u32_f32(b), 23)));
  }
  static float largest(Vector a) { return vmaxvq_f32(a); }
  static float total(Vector a) { return vaddvq_f32(a); }
  static void store_totals(float* four, Vector a, Vector b, Vector c, Vector d) {
    store(four, vpaddq_f32(vpaddq_f32(a, b), vpaddq_f32(c, d)));
  }

  static Mask at_least(Vector a, Vector b) { return vcgeq_f32(a, b); }
  static Mask both(Mask a, Mask b) { return vandq_u32(a, b); }
  static Vector select(Mask mask, Vector a, Vector b) { return vbslq_f32(mask, a, b); }
  static Vector or_zero(Mask mask, Vector a) {
    return vreinterpretq_f32_u32(vandq_u32(mask, vreinterpretq_u32_f32(a)));
  }
  static uint32_t lanes(Mask mask) {
    static constexpr uint32_t kLaneBits[kWidth] = {1, 2, 4, 8};
    return vaddvq_u32(vandq_u32(mask, vld1q_u32(kLaneBits)));
  }
  static int32_t first_lane(uint32_t lanes) { return std::countr_zero(lanes); }
  static int32_t count(Mask mask) { return -vaddvq_s32(vreinterpretq_s32_u32(mask)); }
};

}  // namespace
}  // namespace gesso::platform
