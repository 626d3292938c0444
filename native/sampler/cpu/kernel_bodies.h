#pragma once

#include <cfloat>
#include <cstddef>
#include <cstdint>

#include "sampler/cpu/kernel_parts.h"
#include "sampler/cpu/kernels.h"

// Left to unroll a whole block, GCC puts off the additions and spills every term to the stack.
#ifdef __GNUC__
#define GESSO_UNROLL _Pragma("GCC unroll 4")
#else
#define GESSO_UNROLL
#endif

namespace gesso::sampler::cpu {

// Every kernel, written once. kernel_parts.h says what it asks of V.
template <typename V>
class KernelsOver {
 public:
  static constexpr Kernels table() {
    return {scan, widen, gather, clip, soft_cap, weigh, tally, moments, maximum, count_at_least};
  }

 private:
  using Parts = KernelParts<V>;
  using Vector = typename V::Vector;
  using Mask = typename V::Mask;
  using Sum = typename Parts::Sum;

  static constexpr int32_t kWidth = V::kWidth;
  static constexpr float kNothing = Parts::kNothing;
  static constexpr float kLog2E = 1.44269504F;
  // A logit this many caps from 0 is as good as infinite.
  static constexpr float kCapReach = 16;

  static bool scan(const Blocks& blocks) {
    // A sum carries NaN and +inf along, and on most cores it uses other ports than the maximum does.
    Vector sum = V::splat(0);
    for (int32_t block = 0; block < blocks.count; ++block) {
      Parts::read(blocks, block, [&](auto load) {
        Vector best = V::splat(kNothing);
        Vector block_sum = V::splat(0);
        for (int32_t offset = 0; offset < kBlockSize; offset += 4 * kWidth) {
          const Vector first = load(offset);
          const Vector second = load(offset + kWidth);
          const Vector third = load(offset + 2 * kWidth);
          const Vector fourth = load(offset + 3 * kWidth);
          best = V::max(best, V::max(V::max(first, second), V::max(third, fourth)));
          block_sum = V::add(block_sum, V::add(V::add(first, second), V::add(third, fourth)));
        }
        blocks.maxima[block] = V::largest(best);
        sum = V::add(sum, block_sum);
      });
    }
    return V::total(sum) <= FLT_MAX;
  }

  static void widen(const Blocks& blocks, int32_t block, float* output) {
    Parts::read(blocks, block, [&](auto load) {
      for (int32_t offset = 0; offset < kBlockSize; offset += kWidth) V::store(output + offset, load(offset));
    });
  }

  static int32_t gather(const Blocks& blocks, Interval interval, int32_t limit, float* logits,
                        int32_t* tokens) {
    int32_t count = 0;
    Parts::each_reaching(blocks, interval.low, [&](int32_t block) {
      Parts::read(blocks, block, [&](auto load) {
        // One branch for each 32 logits, since whether a vector holds a survivor cannot be predicted.
        for (int32_t first = 0; first < kBlockSize; first += 32) {
          float widened[32];
          uint32_t lanes = 0;
          for (int32_t offset = 0; offset < 32; offset += kWidth) {
            const Vector vector = load(first + offset);
            V::store(widened + offset, vector);
            lanes |= V::lanes(Parts::inside(vector, interval)) << offset;
          }
          for (; lanes != 0; lanes &= lanes - 1) {
            const int32_t lane = V::first_lane(lanes);
            logits[count] = widened[lane];
            tokens[count++] = block * kBlockSize + first + lane;
          }
        }
      });
      return count <= limit;
    });
    return count;
  }

  static void clip(const Blocks& blocks, Interval interval) {
    const Vector nothing = V::splat(kNothing);
    for (int32_t first = 0; first < blocks.count; first += kWidth) {
      const Vector maxima = V::load(blocks.maxima + first);
      V::store(blocks.maxima + first,
               V::select(V::at_least(maxima, V::splat(interval.low)), maxima, nothing));
    }
    Parts::each_reaching(blocks, interval.low, [&](int32_t block) {
      float* copy = blocks.copies + ptrdiff_t{block} * kBlockSize;
      Parts::read(blocks, block, [&](auto load) {
        Vector best = nothing;
        for (int32_t offset = 0; offset < kBlockSize; offset += kWidth) {
          const Vector logits = load(offset);
          const Vector kept = V::select(Parts::inside(logits, interval), logits, nothing);
          V::store(copy + offset, kept);
          best = V::max(best, kept);
        }
        blocks.maxima[block] = V::largest(best);
      });
      blocks.is_copied[block] = 1;
      return true;
    });
  }

  // tanh(x) = 2 / (1 + e^-2x) - 1, and it rounds to -1 long before the power overflows.
  static void soft_cap(const Blocks& blocks, float cap) {
    const Vector one = V::splat(1);
    const Vector nothing = V::splat(kNothing);
    const Vector reach = V::splat(kCapReach * cap);
    const Vector rate = V::splat(-2 * kLog2E / cap);
    Parts::each_reaching(blocks, -FLT_MAX, [&](int32_t block) {
      float* copy = blocks.copies + ptrdiff_t{block} * kBlockSize;
      Parts::read(blocks, block, [&](auto load) {
        Vector best = nothing;
        for (int32_t offset = 0; offset < kBlockSize; offset += kWidth) {
          const Vector logits = load(offset);
          const Vector bounded =
              V::max(V::select(V::at_least(logits, reach), reach, logits), V::splat(-kCapReach * cap));
          const Vector power = platform::power_of_two<V>(bounded, rate);
          const Vector capped = V::subtract(V::divide(V::splat(2 * cap), V::add(one, power)), V::splat(cap));
          const Vector kept = V::select(V::at_least(logits, V::splat(-FLT_MAX)), capped, nothing);
          V::store(copy + offset, kept);
          best = V::max(best, kept);
        }
        blocks.maxima[block] = V::largest(best);
      });
      blocks.is_copied[block] = 1;
      return true;
    });
  }

  static Weights weigh(const Blocks& blocks, Weighting weighting) {
    Sum mass;
    Sum moment;
    for (int32_t block = 0; block < blocks.count; ++block) {
      if (blocks.maxima[block] == kNothing) continue;
      Parts::prefetch_ahead(blocks, block);
      Parts::read(blocks, block, [&](auto load) {
        Vector block_mass = V::splat(0);
        Vector block_moment = V::splat(0);
        GESSO_UNROLL
        for (int32_t offset = 0; offset < kBlockSize; offset += kWidth) {
          const Vector distance = Parts::distance_of(load(offset), weighting);
          const Vector weight = Parts::weight_of(distance, weighting);
          block_mass = V::add(block_mass, weight);
          block_moment = V::multiply_add(weight, distance, block_moment);
        }
        mass.add(block_mass);
        moment.add(block_moment);
      });
    }
    return {mass.total(), moment.total()};
  }

  static Tallies tally(const Blocks& blocks, Weighting weighting, Interval inner, Interval outer) {
    Sum inner_mass;
    Sum outer_mass;
    int32_t inner_count = 0;
    int32_t outer_count = 0;
    Parts::each_reaching(blocks, outer.low, [&](int32_t block) {
      Parts::read(blocks, block, [&](auto load) {
        Vector block_inner = V::splat(0);
        Vector block_outer = V::splat(0);
        GESSO_UNROLL
        for (int32_t offset = 0; offset < kBlockSize; offset += kWidth) {
          const Vector logits = load(offset);
          const Vector weight = Parts::weight_of(Parts::distance_of(logits, weighting), weighting);
          const Mask in_inner = Parts::inside(logits, inner);
          const Mask in_outer = Parts::inside(logits, outer);
          block_inner = V::add(block_inner, V::or_zero(in_inner, weight));
          block_outer = V::add(block_outer, V::or_zero(in_outer, weight));
          inner_count += V::count(in_inner);
          outer_count += V::count(in_outer);
        }
        inner_mass.add(block_inner);
        outer_mass.add(block_outer);
      });
      return true;
    });
    return {{inner_count, inner_mass.total()}, {outer_count, outer_mass.total()}};
  }

  static Moments moments(const Blocks& blocks, float centre) {
    Sum sum;
    Sum squares;
    int32_t count = 0;
    Parts::each_reaching(blocks, -FLT_MAX, [&](int32_t block) {
      Parts::read(blocks, block, [&](auto load) {
        Vector block_sum = V::splat(0);
        Vector block_squares = V::splat(0);
        GESSO_UNROLL
        for (int32_t offset = 0; offset < kBlockSize; offset += kWidth) {
          const Vector logits = load(offset);
          const Mask finite = V::at_least(logits, V::splat(-FLT_MAX));
          const Vector distance = V::or_zero(finite, V::subtract(logits, V::splat(centre)));
          block_sum = V::add(block_sum, distance);
          block_squares = V::multiply_add(distance, distance, block_squares);
          count += V::count(finite);
        }
        sum.add(block_sum);
        squares.add(block_squares);
      });
      return true;
    });
    return {count, sum.total(), squares.total()};
  }

  static float maximum(const float* values, int32_t size) {
    Vector best = V::splat(kNothing);
    for (int32_t offset = 0; offset < size; offset += 2 * kWidth) {
      best = V::max(best, V::max(V::load(values + offset), V::load(values + offset + kWidth)));
    }
    return V::largest(best);
  }

  static int32_t count_at_least(const float* values, int32_t size, float floor) {
    int32_t count = 0;
    for (int32_t offset = 0; offset < size; offset += kWidth) {
      count += V::count(V::at_least(V::load(values + offset), V::splat(floor)));
    }
    return count;
  }
};

}  // namespace gesso::sampler::cpu
