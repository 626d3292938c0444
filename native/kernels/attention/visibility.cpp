#include "kernels/attention/visibility.h"

#include <algorithm>

#include "platform/half.h"

namespace gesso::kernels {
namespace {

// Whole panels for every instruction set, and whole tokens for most sizes of a group.
constexpr int32_t kTileQueries = 48;
// From here on tiles are twice as large. They read the cache half as often, and splits keep the threads busy.
constexpr int32_t kManyColumns = 2048;
constexpr uint16_t kMinusInfinity = 0xfc00;

}  // namespace

void Visibility::scan(const AttentionShape& shape, const AttentionMask& mask) {
  tiles.clear();
  cells.clear();
  biases.clear();
  const int32_t most_queries = shape.columns < kManyColumns ? kTileQueries : 2 * kTileQueries;
  for (int32_t slice = 0; slice < shape.slices; ++slice) {
    for (int32_t token = 0; token < shape.tokens; token += tiles.back().tokens) {
      int32_t tokens = std::clamp(most_queries / shape.group, 1, shape.tokens - token);
      const uint16_t* rows = nullptr;
      seen_.assign(shape.columns, mask.biases == nullptr ? 1 : 0);
      biased_.assign(shape.columns, 0);
      if (mask.biases != nullptr) {
        rows = mask.biases + (int64_t{slice % mask.slices} * shape.tokens + token) * shape.columns;
        tokens = gather_tokens(rows, shape.columns, tokens);
      }
      Tile& tile = tiles.emplace_back();
      tile.slice = slice;
      tile.first_token = token;
      tile.tokens = tokens;
      tile.query_count = tokens * shape.group;
      tile.lanes = (tile.query_count + kWidestVector - 1) / kWidestVector * kWidestVector;
      list_cells(tile, shape, rows,
                 mask.cells == nullptr ? nullptr : mask.cells + int64_t{slice} * shape.columns);
    }
  }
}

// A token joins a tile if they have at least half of their cells in common. So tokens of different sequences
// part, unless a shared prefix is most of what they see.
int32_t Visibility::gather_tokens(const uint16_t* rows, int32_t columns, int32_t most) {
  uint16_t* seen = seen_.data();
  uint16_t* biased = biased_.data();
  for (int32_t token = 0; token < most; ++token, rows += columns) {
    int32_t shared = 0;
    int32_t either = 0;
    for (int32_t column = 0; token > 0 && column < columns; ++column) {
      const uint16_t sees = rows[column] != kMinusInfinity ? 1 : 0;
      shared += sees & seen[column];
      either += sees | seen[column];
    }
    if (2 * shared < either) return token;
    for (int32_t column = 0; column < columns; ++column) {
      seen[column] |= rows[column] != kMinusInfinity ? 1 : 0;
      biased[column] |= rows[column];
    }
  }
  return most;
}

// The cells that every token sees without a bias come first.
void Visibility::list_cells(Tile& tile, const AttentionShape& shape, const uint16_t* rows,
                            const int32_t* cell_of) {
  const auto cell_in = [cell_of](int32_t column) { return cell_of == nullptr ? column : cell_of[column]; };
  list_.resize(shape.columns);
  biased_columns_.clear();
  int32_t count = 0;
  for (int32_t column = 0, columns = shape.columns; column < columns; ++column) {
    if (seen_[column] == 0 || cell_in(column) < 0) continue;
    if (biased_[column] == 0) {
      list_[count++] = cell_in(column);
    } else {
      biased_columns_.push_back(column);
    }
  }
  tile.first_biased = count;
  tile.biases_at = std::ssize(biases);
  for (const int32_t column : biased_columns_) {
    list_[count++] = cell_in(column);
    biases.resize(biases.size() + tile.lanes);
    for (int64_t token = 0; rows != nullptr && token < tile.tokens; ++token) {
      std::fill_n(biases.end() - tile.lanes + token * shape.group, shape.group,
                  platform::widen_f16(rows[token * shape.columns + column]));
    }
  }
  tile.cell_count = count;
  // In a prompt each list begins with the one before it, and copies would outgrow the mask.
  const int32_t before = tiles.size() > 1 ? tiles[tiles.size() - 2].cell_count : 0;
  const int32_t shared =
      before <= count && std::equal(cells.end() - before, cells.end(), list_.begin()) ? before : 0;
  tile.cells_at = std::ssize(cells) - shared;
  cells.insert(cells.end(), list_.begin() + shared, list_.begin() + count);
}

}  // namespace gesso::kernels
