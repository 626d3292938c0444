#pragma once

#include <cstdint>
#include <vector>

#include "kernels/attention/kernels.h"

namespace gesso::kernels {

struct AttentionShape {
  // A slice is a run of tokens with a list of cells, or a cache, of its own.
  int32_t slices;
  int32_t tokens;
  // The length of a row of the mask.
  int32_t columns;
  int32_t kv_heads;
  // How many query heads share a KV head.
  int32_t group;
  int32_t key_size;
  int32_t value_size;

  bool operator==(const AttentionShape&) const = default;
};

struct AttentionMask {
  // What is added to the scores, in F16, by slice, token and column. Minus infinity hides a column. With
  // null, every token sees every column.
  const uint16_t* biases;
  // How many slices `biases` has. They repeat.
  int32_t slices;
  // The cell of each slice's columns, or a negative number for none. With null, a column is its own cell.
  const int32_t* cells;
};

// A mask as tiles: runs of tokens that see mostly the same cells, each with the list of those cells.
class Visibility {
 public:
  struct Tile {
    int32_t slice;
    int32_t first_token;
    int32_t tokens;
    // Where its list starts in `cells`, and its biases in `biases`.
    int64_t cells_at;
    int64_t biases_at;
    // These are as in an AttentionPass. A tile's queries are the group of each token in turn.
    int32_t query_count;
    int32_t lanes;
    int32_t cell_count;
    int32_t first_biased;
  };

  void scan(const AttentionShape& shape, const AttentionMask& mask);

  std::vector<Tile> tiles;
  std::vector<int32_t> cells;
  std::vector<float> biases;

 private:
  int32_t gather_tokens(const uint16_t* rows, int32_t columns, int32_t most);
  void list_cells(Tile& tile, const AttentionShape& shape, const uint16_t* rows, const int32_t* cell_of);

  // For each column of the current tile: whether any token sees it, and whether any has a bias for it.
  std::vector<uint16_t> seen_;
  std::vector<uint16_t> biased_;
  std::vector<int32_t> biased_columns_;
  std::vector<int32_t> list_;
};

}  // namespace gesso::kernels
