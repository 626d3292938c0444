#include "kernels/products/matrix.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "platform/workers.h"

namespace gesso::kernels {
namespace {

// Q5_0 keeps the fifth bit of column c in bit c. It moves to byte c % 4, where that column's code will be.
void spread_fifth_bits(std::byte* word) {
  uint32_t stored = 0;
  std::memcpy(&stored, word, sizeof stored);
  uint32_t spread = 0;
  for (uint32_t step = 0; step < 8; ++step)
    spread |= ((stored >> 4 * step & 15) * 0x00204081U & 0x01010101U) << step;
  std::memcpy(word, &spread, sizeof spread);
}

// Copies `count` units from each row, so that the rows' first units come first. Returns where they end.
template <size_t kUnitBytes>
std::byte* interleave(const std::byte* const* rows, int32_t tile_rows, int64_t at, int32_t count,
                      std::byte* packed) {
  for (int32_t unit = 0; unit < count; ++unit, at += kUnitBytes) {
    for (int32_t row = 0; row < tile_rows; ++row, packed += kUnitBytes)
      std::memcpy(packed, rows[row] + at, kUnitBytes);
  }
  return packed;
}

void pack_tile(const Matrix& matrix, int64_t tile, const std::byte* stored, std::byte* packed) {
  const BlockLayout layout = layout_of(matrix.type);
  const int32_t tile_rows = matrix.kernels->tile_rows;
  const int64_t row_bytes = matrix.row_bytes();
  // The last row fills up the last tile.
  const std::byte* rows[ProductKernels::kMostTileRows] = {};
  for (int32_t row = 0; row < tile_rows; ++row) {
    rows[row] = stored + std::min(tile * tile_rows + row, matrix.rows - 1) * row_bytes;
  }
  for (int64_t block = 0; block < row_bytes; block += layout.bytes()) {
    std::byte* fields = interleave<4>(rows, tile_rows, block + layout.words_at, layout.words, packed);
    if (matrix.type == WeightType::kQ5_0) {
      for (int64_t row = 0; row < tile_rows; ++row) spread_fifth_bits(packed + 4 * row);
    }
    packed =
        (layout.field_bytes == 1 ? interleave<1> : interleave<2>)(rows, tile_rows, block + layout.fields_at,
                                                                  layout.fields, fields);
  }
}

}  // namespace

void pack(const Matrix& matrix, int64_t count, const std::byte* stored, std::byte* packed, int32_t threads) {
  const int64_t tiles = matrix.tiles();
  std::atomic<int64_t> next = 0;
  platform::spread(threads, [&] {
    for (int64_t tile = next++; tile < count * tiles; tile = next++) {
      pack_tile(matrix, tile % tiles, stored + tile / tiles * matrix.rows * matrix.row_bytes(),
                packed + tile * matrix.tile_bytes());
    }
  });
}

}  // namespace gesso::kernels
