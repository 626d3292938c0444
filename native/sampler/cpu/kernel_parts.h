#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "platform/vector_math.h"
#include "sampler/cpu/kernels.h"

namespace gesso::sampler::cpu {

// What the kernels are made of, over a vector type V; platform/vector_portable.h shows what V provides.
//
// Neither these nor the kernels may call a function that does not depend on V. Then every function compiled
// with wide instructions is private to its file.
template <typename V>
struct KernelParts {
  using Vector = typename V::Vector;
  using Mask = typename V::Mask;

  static constexpr int32_t kWidth = V::kWidth;
  static constexpr float kNothing = -std::numeric_limits<float>::infinity();

  // Calls visit(load), where load(offset) is the vector at that offset in the block, widened in registers.
  template <typename Visit>
  static void read(const Blocks& blocks, int32_t block, Visit visit) {
    const ptrdiff_t first = ptrdiff_t{block} * kBlockSize;
    if (blocks.format == Format::kF32 || blocks.is_copied[block]) {
      const float* logits =
          (blocks.is_copied[block] ? blocks.copies : static_cast<const float*>(blocks.data)) + first;
      visit([logits](int32_t offset) { return V::load(logits + offset); });
      return;
    }
    const uint16_t* halves = static_cast<const uint16_t*>(blocks.data) + first;
    if (blocks.format == Format::kF16) {
      visit([halves](int32_t offset) { return V::load_f16(halves + offset); });
    } else {
      visit([halves](int32_t offset) { return V::load_bf16(halves + offset); });
    }
  }

  // Calls visit(block), in order, for the blocks that hold a logit of at least `floor`, until it returns
  // false.
  template <typename Visit>
  static void each_reaching(const Blocks& blocks, float floor, Visit visit) {
    for (int32_t first = 0; first < blocks.count; first += kWidth) {
      uint32_t lanes = V::lanes(V::at_least(V::load(blocks.maxima + first), V::splat(floor)));
      for (; lanes != 0; lanes &= lanes - 1) {
        if (!visit(first + V::first_lane(lanes))) return;
      }
    }
  }

  static Mask inside(Vector logits, Interval interval) {
    return V::both(V::at_least(logits, V::splat(interval.low)), V::at_least(V::splat(interval.high), logits));
  }

  static Vector distance_of(Vector logits, Weighting weighting) {
    return V::max(V::subtract(logits, V::splat(weighting.best)), V::splat(weighting.floor));
  }

  // Equal logits weigh exactly 1 each.
  static Vector weight_of(Vector distance, Weighting weighting) {
    return platform::power_of_two<V>(distance, V::splat(weighting.scale));
  }

  // The address may lie past the row, which a prefetch ignores but a pointer may not hold.
  static void prefetch_ahead(const Blocks& blocks, int32_t block) {
    constexpr uintptr_t kCacheLine = 64;
    const uintptr_t width = blocks.format == Format::kF32 ? sizeof(float) : sizeof(uint16_t);
    const uintptr_t first =
        reinterpret_cast<uintptr_t>(blocks.data) + (block * kBlockSize + kLookahead) * width;
    for (uintptr_t offset = 0; offset < kBlockSize * sizeof(float); offset += kCacheLine)
      V::prefetch(first + offset);
  }

  // Adds up blocks' sums: a few as floats, and those as doubles, so that a long tail is not rounded away.
  class Sum {
   public:
    void add(Vector block_sum) {
      recent_ = V::add(recent_, block_sum);
      if (++blocks_ % 8 != 0) return;
      earlier_ = total();
      recent_ = V::splat(0);
    }

    [[nodiscard]] double total() const { return earlier_ + V::total(recent_); }

   private:
    Vector recent_ = V::splat(0);
    double earlier_ = 0;
    uint32_t blocks_ = 0;
  };
};

}  // namespace gesso::sampler::cpu
