#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/products/kernels.h"

// How each weight type unpacks. A lane is one row of weights, so each formula is the scalar one, run on four
// columns at a time. A weight is `scale * (code - kZero) - minimum`.
namespace gesso::kernels {
namespace {

// 32 columns of a vector's worth of rows.
template <typename V>
struct WeightGroup {
  typename V::Ints codes[kGroupColumns / 4];
  typename V::Vector scale;
  // The minimum, or the scale of the second 16 columns, in the formats that have one.
  typename V::Vector second;
};

// One block of a vector's worth of rows, inside a packed tile.
template <typename V, WeightType kType>
struct PackedBlock {
  using Ints = typename V::Ints;
  static constexpr BlockLayout kLayout = layout_of(kType);
  static constexpr ptrdiff_t kTileRows = V::kWidth * V::kPanels;

  const std::byte* block;
  ptrdiff_t first_row;

  [[nodiscard]] Ints word(int32_t index) const {
    return V::load_ints(block + 4 * (index * kTileRows + first_row));
  }
  // The bits of `mask`, after a word has moved down by `shift` bits, or up if that is negative.
  [[nodiscard]] Ints number(int32_t index, int32_t shift, uint32_t mask) const {
    if (shift == 0) return V::mask_ints(word(index), mask);
    return V::mask_ints(shift > 0 ? V::shift_right(word(index), shift) : V::shift_left(word(index), -shift),
                        mask);
  }
  // The same from each of its bytes.
  [[nodiscard]] Ints bits(int32_t index, int32_t shift, uint32_t mask) const {
    return number(index, shift, mask * 0x01010101U);
  }
  template <typename Field>
  [[nodiscard]] const Field* field(int32_t index) const {
    return reinterpret_cast<const Field*>(block + 4 * kLayout.words * kTileRows) + index * kTileRows +
           first_row;
  }
  [[nodiscard]] typename V::Vector half(int32_t index) const { return V::load_f16(field<uint16_t>(index)); }
  // The 4-bit codes of columns `4 * step` on, where four words hold columns 0 to 15 low and 16 to 31 high.
  [[nodiscard]] Ints nibbles(int32_t first_word, int32_t step) const {
    return bits(first_word + step % 4, 4 * (step / 4), 15);
  }
};

template <typename V>
typename V::Vector scaled(typename V::Vector scale, typename V::Ints factor) {
  return V::multiply(scale, V::to_floats(factor));
}

// `kLargest` bounds the size of `code - kZero`, for CPUs that add products in 16 bits. kSigned stands for any
// signed byte.
constexpr int32_t kSigned = 255;

template <WeightType kWeightType, int32_t kLargestCode, int32_t kZeroCode>
struct Format {
  static constexpr WeightType kType = kWeightType;
  static constexpr int32_t kLargest = kLargestCode;
  static constexpr int32_t kZero = kZeroCode;
  static constexpr bool kHasMinimum = false;
  static constexpr bool kScalesHalves = false;
};

struct Q4_0 : Format<WeightType::kQ4_0, 8, 8> {
  template <typename V>
  static auto codes(PackedBlock<V, kType> block, int32_t /*group*/, int32_t step) {
    return block.nibbles(0, step);
  }
  template <typename V>
  static void scales(PackedBlock<V, kType> block, int32_t /*group*/, WeightGroup<V>& weights) {
    weights.scale = block.half(0);
  }
};

// Packing has put each fifth bit in the byte of its column.
struct Q5_0 : Format<WeightType::kQ5_0, 16, 16> {
  template <typename V>
  static auto codes(PackedBlock<V, kType> block, int32_t /*group*/, int32_t step) {
    return V::either(block.nibbles(1, step), block.bits(0, step - 4, 16));
  }
  template <typename V>
  static void scales(PackedBlock<V, kType> block, int32_t /*group*/, WeightGroup<V>& weights) {
    weights.scale = block.half(0);
  }
};

struct Q8_0 : Format<WeightType::kQ8_0, kSigned, 0> {
  template <typename V>
  static auto codes(PackedBlock<V, kType> block, int32_t /*group*/, int32_t step) {
    return block.word(step);
  }
  template <typename V>
  static void scales(PackedBlock<V, kType> block, int32_t /*group*/, WeightGroup<V>& weights) {
    weights.scale = block.half(0);
  }
};

struct Mxfp4 : Format<WeightType::kMxfp4, 12, 16> {
  // Twice each 4-bit float, plus kZero.
  static constexpr int8_t kCodes[16] = {16, 17, 18, 19, 20, 22, 24, 28, 16, 15, 14, 13, 12, 10, 8, 4};

  template <typename V>
  static auto codes(PackedBlock<V, kType> block, int32_t /*group*/, int32_t step) {
    return V::look_up(kCodes, block.nibbles(0, step));
  }
  template <typename V>
  static void scales(PackedBlock<V, kType> block, int32_t /*group*/, WeightGroup<V>& weights) {
    const auto exponent = V::widen(block.template field<uint8_t>(0));
    weights.scale = V::multiply(V::as_floats(V::shift_left(exponent, 23)), V::splat(0.5F));
  }
};

// Q4_K and Q5_K begin with eight scales and eight minimums of 6 bits, in three words.
template <WeightType kType, int32_t kLargest>
struct WithMinimums : Format<kType, kLargest, 0> {
  static constexpr bool kHasMinimum = true;

  template <typename V>
  static void scales(PackedBlock<V, kType> block, int32_t group, WeightGroup<V>& weights) {
    const int32_t byte = 8 * (group % 4);
    const auto six_bits = [&](int32_t word) {
      if (group < 4) return block.number(word, byte, 63);
      return V::either(block.number(2, byte + 4 * word, 15), block.number(word, byte + 2, 48));
    };
    weights.scale = scaled<V>(block.half(0), six_bits(0));
    weights.second = scaled<V>(block.half(1), six_bits(1));
  }
};

struct Q4_K : WithMinimums<WeightType::kQ4_K, 15> {
  template <typename V>
  static auto codes(PackedBlock<V, kType> block, int32_t group, int32_t step) {
    return block.bits(3 + 8 * (group / 2) + step, 4 * (group % 2), 15);
  }
};

struct Q5_K : WithMinimums<WeightType::kQ5_K, 31> {
  template <typename V>
  static auto codes(PackedBlock<V, kType> block, int32_t group, int32_t step) {
    return V::either(block.bits(11 + 8 * (group / 2) + step, 4 * (group % 2), 15),
                     block.bits(3 + step, group - 4, 16));
  }
};

struct Q6_K : Format<WeightType::kQ6_K, 32, 32> {
  static constexpr bool kScalesHalves = true;

  template <typename V>
  static auto codes(PackedBlock<V, kType> block, int32_t group, int32_t step) {
    return V::either(block.bits(16 * (group / 4) + 8 * (group % 2) + step, 2 * (group & 2), 15),
                     block.bits(32 + 8 * (group / 4) + step, 2 * (group % 4) - 4, 48));
  }
  template <typename V>
  static void scales(PackedBlock<V, kType> block, int32_t group, WeightGroup<V>& weights) {
    const auto signed_byte = [&](int32_t index) {
      return V::top_byte(V::shift_left(block.word(48 + group / 2), 24 - 8 * index));
    };
    weights.scale = scaled<V>(block.half(0), signed_byte(2 * (group % 2)));
    weights.second = scaled<V>(block.half(0), signed_byte(2 * (group % 2) + 1));
  }
};

struct Iq4_xs : Format<WeightType::kIq4_xs, kSigned, 0> {
  static constexpr int8_t kCodes[16] = {-127, -104, -83, -65, -49, -35, -22, -10,
                                        1,    13,   25,  38,  53,  69,  89,  113};

  template <typename V>
  static auto codes(PackedBlock<V, kType> block, int32_t group, int32_t step) {
    return V::look_up(kCodes, block.nibbles(1 + 4 * group, step));
  }
  template <typename V>
  static void scales(PackedBlock<V, kType> block, int32_t group, WeightGroup<V>& weights) {
    const auto high = V::mask_ints(V::shift_right(V::widen(block.template field<uint16_t>(1)), 2 * group), 3);
    const auto factor = V::either(block.number(0, 4 * group, 15), V::shift_left(high, 4));
    weights.scale = scaled<V>(block.half(0), V::subtract_ints(factor, V::splat_ints(32)));
  }
};

}  // namespace
}  // namespace gesso::kernels
