#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/products/formats.h"
#include "kernels/products/interleaving.h"
#include "kernels/products/kernels.h"
#include "platform/unrolling.h"

// The products, written once over a vector type V. Beside the operations of platform/vector_*.h, V has:
//
//   kPanels, kTokens   how many vectors of rows, and how many tokens, its registers have room for
//   kSignedZero        what it adds to signed codes, if it multiplies only unsigned ones
//   Sum                a running dot product: `begin` makes one, `dot` adds four columns, `end` reads it
//   sum_of             the sum of a vector of whole numbers, in the form that `begin` takes
namespace gesso::kernels {
namespace {

using platform::unroll;

template <int32_t kValue>
using Count = std::integral_constant<int32_t, kValue>;

template <typename V, typename F>
class Tiling {
 public:
  GESSO_FLATTEN static void multiply(const std::byte* tile, int32_t groups,
                                     const ActivationGroup* activations, int32_t tokens, float* totals) {
    if (tokens > 1) return sweep(tile, groups, activations, tokens, totals);
    // One token's totals stay in registers. In memory, each group would wait for the store of the last.
    float own[kRows];
    std::memcpy(own, totals, sizeof own);
    sweep(tile, groups, activations, Count<1>{}, own);
    std::memcpy(totals, own, sizeof own);
  }

 private:
  using Vector = typename V::Vector;

  static constexpr BlockLayout kLayout = layout_of(F::kType);
  static constexpr ptrdiff_t kRows = V::kWidth * V::kPanels;
  static constexpr ptrdiff_t kBlockBytes = kLayout.bytes() * kRows;
  static constexpr ptrdiff_t kGroupBytes = kBlockBytes / kLayout.groups;
  static constexpr ptrdiff_t kCacheLine = 64;
  static constexpr ptrdiff_t kPrefetchBytes = 8192;
  static constexpr int32_t kSteps = kGroupColumns / 4;
  static constexpr int32_t kZero = F::kLargest == kSigned ? V::kSignedZero : F::kZero;
  static_assert(kZero == 0 || std::has_single_bit(unsigned{kZero}));
  static_assert(kRows % 8 == 0 && ProductKernels::kMostTileRows % kRows == 0);

  static void sweep(const std::byte* tile, int32_t groups, const ActivationGroup* activations, auto tokens,
                    float* totals) {
    for (int32_t first = 0; first < groups; first += kLayout.groups, tile += kBlockBytes) {
      unroll<kLayout.groups>([&](auto group) {
        // In a function of its own, GCC would take this loop for one without effect, and drop it.
        for (ptrdiff_t line = 0; line < kGroupBytes; line += kCacheLine) {
          V::prefetch(reinterpret_cast<uintptr_t>(tile) + group * kGroupBytes + line + kPrefetchBytes);
        }
        // Unpacked once, the weights stay in registers for every token.
        WeightGroup<V> weights[V::kPanels];
        unroll<V::kPanels>([&](auto panel) { unpack({tile, panel * V::kWidth}, group, weights[panel]); });
        accumulate_all(weights, activations, tokens, totals);
        activations += tokens;
      });
    }
  }

  static void unpack(PackedBlock<V, F::kType> block, int32_t group, WeightGroup<V>& weights) {
    unroll<kSteps>([&](auto step) {
      weights.codes[step] = F::codes(block, group, step);
      if constexpr (F::kLargest == kSigned && kZero != 0)
        weights.codes[step] = V::to_unsigned(weights.codes[step]);
    });
    F::scales(block, group, weights);
  }

  static void accumulate_all(const WeightGroup<V>* weights, const ActivationGroup* activations, auto tokens,
                             float* totals) {
    int32_t token = 0;
    const auto take = [&](auto count) {
      accumulate<decltype(count)::value>(weights, activations + token, totals + token * kRows);
    };
    if constexpr (V::kTokens == 2 && std::is_same_v<decltype(tokens), int32_t>) {
      // A token that is left over would cost nearly as much as a pair, so it joins the last one.
      const int32_t paired = tokens % 2 == 0 ? tokens : tokens - 3;
      for (; token < paired; token += 2) take(Count<2>{});
      if (token < tokens) take(Count<3>{});
    } else {
      for (; token + V::kTokens <= tokens; token += V::kTokens) take(Count<V::kTokens>{});
      for (; token < tokens; ++token) take(Count<1>{});
    }
  }

  template <int32_t kTokens>
  static void accumulate(const WeightGroup<V>* weights, const ActivationGroup* activations, float* totals) {
    constexpr int32_t kRuns = F::kScalesHalves ? 2 : 1;
    constexpr int32_t kRunSteps = kSteps / kRuns;
    const auto each = [](auto body) {
      unroll<kTokens>([&](auto token) { unroll<V::kPanels>([&](auto panel) { body(token, panel); }); });
    };
    unroll<kRuns>([&](auto run) {
      typename V::Sum sums[kTokens][V::kPanels];
      // It begins where it will end as the dot product of `code - kZero`.
      each([&](auto token, auto panel) {
        const int32_t negated = kZero == 0 ? 0 : activations[token].negated_sums[kRuns == 2 ? run : 2];
        sums[token][panel] = V::begin(negated, std::countr_zero(unsigned{kZero}) % 32);
      });
      // Steps are outermost, so that independent sums hide each other's latency.
      unroll<kRunSteps>([&](auto index) {
        constexpr int32_t kStep = run * kRunSteps + index;
        each([&](auto token, auto panel) {
          V::template dot<F::kLargest, kStep>(sums[token][panel], weights[panel].codes[kStep],
                                              activations[token].values);
        });
      });
      // All else is ready before a sum is, so that few instructions wait for it.
      each([&](auto token, auto panel) {
        const WeightGroup<V>& group = weights[panel];
        float* place = totals + token * kRows + panel * V::kWidth;
        Vector total = V::load(place);
        if constexpr (F::kHasMinimum)
          total = V::multiply_add(group.second, V::splat(activations[token].negated_total), total);
        const Vector scale =
            V::multiply(run == 0 ? group.scale : group.second, V::splat(activations[token].scale));
        V::store(place, V::multiply_add(V::to_floats(V::end(sums[token][panel])), scale, total));
      });
    });
  }
};

template <typename V>
GESSO_FLATTEN void quantize(const float* row, int32_t groups, ActivationGroup* output, int32_t stride) {
  using Vector = typename V::Vector;
  constexpr int32_t kVectors = kGroupColumns / V::kWidth;
  // Adding this rounds a small float to a whole number, and leaves that in the low bits.
  constexpr float kRounder = 0x1.8p23F;
  constexpr float kSmallest = 0x1p-100F;
  for (int32_t group = 0; group < groups; ++group, row += kGroupColumns, output += stride) {
    Vector magnitudes = V::splat(kSmallest);
    unroll<kVectors>([&](auto index) {
      const Vector values = V::load(row + index * V::kWidth);
      magnitudes = V::max(magnitudes, V::max(values, V::subtract(V::splat(0), values)));
    });
    const float largest = V::largest(magnitudes);
    const Vector inverse = V::splat(127 / largest);
    Vector negated[2] = {V::splat(0), V::splat(0)};
    unroll<kVectors>([&](auto index) {
      const Vector shifted = V::multiply_add(V::load(row + index * V::kWidth), inverse, V::splat(kRounder));
      V::store_low_bytes(output->values + index * V::kWidth, shifted);
      Vector& half = negated[2 * index / kVectors];
      half = V::add(half, V::subtract(V::splat(kRounder), shifted));
    });
    const Vector both = V::add(negated[0], negated[1]);
    const float sum = V::total(both);
    // A value that is not finite makes the sum NaN, and through the scale every product.
    output->scale = largest / 127 + 0 * sum;
    output->negated_total = sum * output->scale;
    output->negated_sums[0] = V::sum_of(negated[0]);
    output->negated_sums[1] = V::sum_of(negated[1]);
    output->negated_sums[2] = V::sum_of(both);
  }
}

template <typename V, typename... Formats>
constexpr ProductKernels kernels_for_formats(const char* name) {
  return {
      .name = name,
      .tile_rows = V::kWidth * V::kPanels,
      .quantize = quantize<V>,
      .multiply = {Tiling<V, Formats>::multiply...},
      .pack = {Interleaving<V, Formats::kType>::pack...},
  };
}

template <typename V>
constexpr ProductKernels product_kernels(const char* name) {
  return kernels_for_formats<V, Q4_0, Q5_0, Q8_0, Mxfp4, Q4_K, Q5_K, Q6_K, Iq4_xs>(name);
}

}  // namespace
}  // namespace gesso::kernels
