#pragma once

#include <cstring>
#include <limits>
#include <numbers>

#include "kernels/attention/kernels.h"
#include "platform/vector_math.h"

namespace gesso::kernels {

// What the attention kernels are made of, over a vector type V; platform/vector_portable.h shows what V
// provides.
template <typename V>
struct AttentionParts {
  using Vector = typename V::Vector;

  static constexpr float kHidden = -std::numeric_limits<float>::infinity();
  // The largest score before any is seen. It is finite, so that a hidden score's distance from it is no NaN.
  static constexpr float kNoScore = -1e30F;

  // A format loads the elements of a head from `first + offset`. The two are apart so that loads with
  // constant offsets share a scale; `first` is a multiple of a power of two that exceeds `offset`.
  struct F16 {
    static size_t bytes(size_t elements) { return 2 * elements; }
    static Vector load(const std::byte* head, size_t first, size_t offset) {
      return V::load_f16(reinterpret_cast<const uint16_t*>(head) + first + offset);
    }
  };

  struct Q8 {
    static constexpr int32_t kBlock = 32;
    static constexpr int32_t kBlockBytes = 2 + kBlock;

    static size_t bytes(size_t elements) { return elements / kBlock * kBlockBytes; }
    static Vector load(const std::byte* head, size_t first, size_t offset) {
      const std::byte* block = head + (first / kBlock + offset / kBlock) * kBlockBytes;
      uint16_t scale = 0;
      std::memcpy(&scale, block, sizeof scale);
      const auto* codes = reinterpret_cast<const int8_t*>(block + sizeof scale);
      return V::multiply(V::load_i8(codes + first % kBlock + offset % kBlock), V::splat_f16(scale));
    }
  };

  template <typename Visit>
  static void with_format(CacheType type, Visit visit) {
    type == CacheType::kF16 ? visit(F16{}) : visit(Q8{});
  }

  static int32_t least(int32_t a, int32_t b) { return a < b ? a : b; }

  // e to the power score - largest. Weights too small to matter are 0, which keeps subnormals out of sums.
  static Vector weight_of(Vector score, Vector largest) {
    const Vector distance = V::subtract(score, largest);
    return V::select(V::at_least(V::splat(-50), distance), V::splat(0),
                     platform::power_of_two<V>(distance, V::splat(std::numbers::log2e_v<float>)));
  }

  // Turns each score s into soft_cap * tanh(s / soft_cap), unless the cap is 0.
  static void cap(float* scores, int32_t count, float soft_cap) {
    const Vector zero = V::splat(0);
    const Vector one = V::splat(1);
    for (int32_t at = 0; soft_cap != 0 && at < count; at += V::kWidth) {
      // tanh |x| is (1 - w) / (1 + w), where w is e to the power -2 |x|.
      const Vector twice = V::multiply(V::load(scores + at), V::splat(2 / soft_cap));
      const Vector weight = weight_of(zero, V::max(twice, V::subtract(zero, twice)));
      const Vector bound = V::select(V::at_least(twice, zero), V::splat(soft_cap), V::splat(-soft_cap));
      V::store(scores + at, V::multiply(bound, V::divide(V::subtract(one, weight), V::add(one, weight))));
    }
  }

  static void multiply(float* floats, int32_t count, Vector factor) {
    for (int32_t at = 0; at < count; at += V::kWidth)
      V::store(floats + at, V::multiply(factor, V::load(floats + at)));
  }

  static void fill(float* floats, int32_t count, float value) {
    for (int32_t at = 0; at < count; at += V::kWidth) V::store(floats + at, V::splat(value));
  }

  static void merge(const float* partials, int32_t count, int64_t stride, int32_t size, float sink,
                    float* output) {
    Vector largest = V::max(V::splat(sink), V::splat(kNoScore));
    for (int32_t part = 0; part < count; ++part)
      largest = V::max(largest, V::splat(partials[part * stride + size]));
    Vector total = weight_of(V::splat(sink), largest);
    Vector weights[kMostSplits];
    for (int32_t part = 0; part < count; ++part) {
      weights[part] = weight_of(V::splat(partials[part * stride + size]), largest);
      total = V::multiply_add(weights[part], V::splat(partials[part * stride + size + 1]), total);
    }
    // The largest score weighs 1, so the total is less only for a query that sees nothing, which gets zeros.
    const Vector share = V::divide(V::splat(1), V::max(V::splat(1), total));
    for (int32_t at = 0; at < size; at += V::kWidth) {
      Vector sum = V::splat(0);
      for (int32_t part = 0; part < count; ++part)
        sum = V::multiply_add(weights[part], V::load(partials + part * stride + at), sum);
      V::store(output + at, V::multiply(share, sum));
    }
  }
};

}  // namespace gesso::kernels
