#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "kernels/products/kernels.h"
#include "platform/unrolling.h"

// Packs a tile's rows of weights, written once over a vector type V. It has:
//
//   load_quads          four words from every fourth row, to fill a vector
//   zip_low, zip_high   the first or last two words of each four, from two vectors in turn
namespace gesso::kernels {
namespace {

template <typename V, WeightType kType>
class Interleaving {
 public:
  GESSO_FLATTEN static void pack(const std::byte* stored, int64_t row_bytes, int32_t blocks,
                                 const std::byte* next, std::byte* packed) {
    auto ahead = reinterpret_cast<uintptr_t>(next);
    for (int32_t block = 0; block < blocks; ++block, stored += kLayout.bytes(), packed += kBlockBytes) {
      for (int32_t quad = 0; quad < kQuads; ++quad, ahead += kBlockBytes / kQuads) {
        for (ptrdiff_t line = 0; line < kBlockBytes / kQuads; line += kCacheLine) V::prefetch(ahead + line);
        // The last quad overlaps the one before it, so that nothing is read beyond the block.
        const ptrdiff_t word = std::min(4 * quad, kLayout.words - 4);
        for (ptrdiff_t row = 0; row < kRows; row += V::kWidth) {
          transpose(stored + row * row_bytes + kLayout.words_at + 4 * word, row_bytes,
                    packed + 4 * (word * kRows + row));
        }
      }
      if constexpr (kType == WeightType::kQ5_0) {
        for (ptrdiff_t row = 0; row < kRows; row += V::kWidth) spread_fifth_bits(packed + 4 * row);
      }
      copy_fields(stored + kLayout.fields_at, row_bytes, packed + 4 * kRows * kLayout.words);
    }
  }

 private:
  using Ints = typename V::Ints;

  static constexpr BlockLayout kLayout = layout_of(kType);
  static constexpr ptrdiff_t kRows = V::kWidth * V::kPanels;
  static constexpr ptrdiff_t kBlockBytes = kLayout.bytes() * kRows;
  static constexpr int32_t kQuads = (kLayout.words + 3) / 4;
  static constexpr ptrdiff_t kCacheLine = 64;

  static void store(std::byte* bytes, Ints words) { std::memcpy(bytes, &words, sizeof words); }

  static void transpose(const std::byte* stored, ptrdiff_t row_bytes, std::byte* packed) {
    const auto rows = [&](ptrdiff_t first) {
      return V::load_quads(stored + first * row_bytes, 4 * row_bytes);
    };
    const Ints quads[4] = {rows(0), rows(1), rows(2), rows(3)};
    const Ints even[2] = {V::zip_low(quads[0], quads[2]), V::zip_high(quads[0], quads[2])};
    const Ints odd[2] = {V::zip_low(quads[1], quads[3]), V::zip_high(quads[1], quads[3])};
    platform::unroll<2>([&](auto half) {
      store(packed + 4 * kRows * (2 * half), V::zip_low(even[half], odd[half]));
      store(packed + 4 * kRows * (2 * half + 1), V::zip_high(even[half], odd[half]));
    });
  }

  static void copy_fields(const std::byte* stored, ptrdiff_t row_bytes, std::byte* packed) {
    constexpr ptrdiff_t kBytes = kLayout.field_bytes;
    for (ptrdiff_t row = 0; row < kRows; row += 4) {
      platform::unroll<4 * kLayout.fields>([&](auto index) {
        constexpr ptrdiff_t kField = decltype(index)::value / 4;
        std::memcpy(packed + (kField * kRows + row + index % 4) * kBytes,
                    stored + (row + index % 4) * row_bytes + kField * kBytes, kBytes);
      });
    }
  }

  // Exchanges each bit of `mask` with the one that is `distance` above it.
  static Ints swap_bits(Ints word, uint32_t mask, int32_t distance) {
    const Ints moved = V::either(V::shift_left(V::mask_ints(word, mask), distance),
                                 V::mask_ints(V::shift_right(word, distance), mask));
    return V::either(moved, V::mask_ints(word, ~(mask | mask << distance)));
  }

  // Q5_0 keeps the fifth bit of column c in bit c. It moves to bit c / 4 of byte c % 4, where that column's
  // code will be. Each swap exchanges two of the five bits of c.
  static void spread_fifth_bits(std::byte* words) {
    const Ints first = swap_bits(swap_bits(V::load_ints(words), 0x0A0A0A0A, 3), 0x00CC00CC, 6);
    store(words, swap_bits(swap_bits(first, 0x0000F0F0, 12), 0x0000FF00, 8));
  }
};

}  // namespace
}  // namespace gesso::kernels
