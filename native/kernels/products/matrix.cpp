#include "kernels/products/matrix.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <vector>

#include "platform/workers.h"

namespace gesso::kernels {
namespace {

// A piece of a tile is packed and multiplied while it is in the nearest cache. No block is wider.
constexpr int32_t kPieceGroups = 8;
constexpr int32_t kMostPieceBytes =
    ProductKernels::kMostTileRows * kPieceGroups * layout_of(WeightType::kQ8_0).bytes();
// Threads that pack take about a large page each, so that no two wait for the same one to be cleared.
constexpr int64_t kRunBytes = int64_t{2} << 20;

// Packs `blocks` blocks of each row of a tile, from block `first` on. `stored` is the tile's matrix.
void pack_blocks(const Matrix& matrix, const std::byte* stored, int64_t tile, int32_t first, int32_t blocks,
                 std::byte* packed) {
  const ProductKernels::Pack kernel = matrix.kernels->pack[static_cast<size_t>(matrix.type)];
  const int64_t block_bytes = layout_of(matrix.type).bytes();
  const int64_t row_bytes = matrix.row_bytes();
  const int64_t tile_rows = matrix.kernels->tile_rows;
  const int64_t rows = matrix.rows - tile * tile_rows;
  const std::byte* start = stored + tile * tile_rows * row_bytes;
  if (rows >= tile_rows) {
    // A tile is read across its rows, which no processor foresees. So the next is fetched in order meanwhile.
    const std::byte* next = start + (rows >= 2 * tile_rows ? tile_rows * row_bytes : 0);
    kernel(start + first * block_bytes, row_bytes, blocks, next + first * block_bytes * tile_rows, packed);
    return;
  }
  // The last row fills up the last tile.
  std::byte filled[kMostPieceBytes];
  for (int64_t block = first; block < first + blocks; ++block, packed += block_bytes * tile_rows) {
    for (int64_t row = 0; row < tile_rows; ++row) {
      std::memcpy(filled + row * block_bytes,
                  start + std::min(row, rows - 1) * row_bytes + block * block_bytes, block_bytes);
    }
    kernel(filled, block_bytes, 1, filled, packed);
  }
}

// Puts the fifth bit of Q5_0's column c back in bit c.
void gather_fifth_bits(std::byte* word) {
  uint32_t spread = 0;
  std::memcpy(&spread, word, sizeof spread);
  uint32_t stored = 0;
  for (uint32_t column = 0; column < kGroupColumns; ++column)
    stored |= (spread >> (column % 4 * 8 + column / 4) & 1) << column;
  std::memcpy(word, &stored, sizeof stored);
}

}  // namespace

void pack(const Matrix& matrix, int64_t count, const std::byte* stored, std::byte* packed, int32_t threads) {
  const int64_t tiles = matrix.tiles();
  const int64_t run =
      std::max<int64_t>(1, std::min(kRunBytes / matrix.tile_bytes(), count * tiles / threads));
  std::atomic<int64_t> next = 0;
  platform::spread(threads, [&] {
    for (int64_t first = next.fetch_add(run); first < count * tiles; first = next.fetch_add(run)) {
      for (int64_t tile = first; tile < std::min(first + run, count * tiles); ++tile) {
        pack_blocks(matrix, stored + tile / tiles * matrix.rows * matrix.row_bytes(), tile % tiles, 0,
                    matrix.blocks(), packed + tile * matrix.tile_bytes());
      }
    }
  });
}

void unpack(const Matrix& matrix, int64_t count, std::byte* weights) {
  const int64_t tile_rows = matrix.kernels->tile_rows;
  std::vector<std::byte> copy(matrix.tile_bytes());
  // A row is stored no later than it is packed, so it overwrites only tiles that are done with.
  std::byte* stored = weights;
  for (int64_t tile = 0; tile < count * matrix.tiles(); ++tile) {
    std::copy_n(weights + tile * matrix.tile_bytes(), copy.size(), copy.begin());
    const int64_t rows = std::min(tile_rows, matrix.rows - tile % matrix.tiles() * tile_rows);
    for (int64_t row = 0; row < rows; ++row, stored += matrix.row_bytes())
      unpack_row(matrix, copy.data(), row, stored);
  }
}

void unpack_row(const Matrix& matrix, const std::byte* packed, int64_t row, std::byte* stored) {
  const BlockLayout layout = layout_of(matrix.type);
  const int64_t tile_rows = matrix.kernels->tile_rows;
  const int64_t lane = row % tile_rows;
  packed += row / tile_rows * matrix.tile_bytes();
  for (int32_t block = 0; block < matrix.blocks(); ++block, stored += layout.bytes()) {
    for (int64_t word = 0; word < layout.words; ++word, packed += 4 * tile_rows)
      std::memcpy(stored + layout.words_at + 4 * word, packed + 4 * lane, 4);
    for (int64_t field = 0; field < layout.fields; ++field, packed += layout.field_bytes * tile_rows) {
      std::memcpy(stored + layout.fields_at + field * layout.field_bytes, packed + lane * layout.field_bytes,
                  layout.field_bytes);
    }
    if (matrix.type == WeightType::kQ5_0) gather_fifth_bits(stored + layout.words_at);
  }
}

void multiply_stored(const Matrix& matrix, const std::byte* stored, int64_t index, int64_t tile,
                     const ActivationGroup* activations, int32_t tokens, float* totals) {
  const ProductKernels::Multiply kernel = matrix.kernels->multiply[static_cast<size_t>(matrix.type)];
  const int32_t block_groups = layout_of(matrix.type).groups;
  const int32_t all_groups = matrix.groups();
  stored += index * matrix.rows * matrix.row_bytes();
  alignas(64) std::byte piece[kMostPieceBytes];
  for (int32_t first = 0; first < all_groups; first += kPieceGroups) {
    const int32_t groups = std::min(kPieceGroups, all_groups - first);
    pack_blocks(matrix, stored, tile, first / block_groups, groups / block_groups, piece);
    kernel(piece, groups, activations + int64_t{first} * tokens, tokens, totals);
  }
}

}  // namespace gesso::kernels
