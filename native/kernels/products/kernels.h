#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

// Products of quantised weights and float activations.
//
// Weights are packed once, in tiles of a few rows, so that a 32-bit lane of a vector holds four columns of
// one row. Activations are quantised to 8 bits in groups of 32 columns. A group's dot product is then exact,
// and the groups are added in order: a result has the same bits whatever its batch mates, threads or CPU.
namespace gesso::kernels {

constexpr int32_t kGroupColumns = 32;

enum class WeightType : uint8_t { kQ4_0, kQ5_0, kQ8_0, kMxfp4, kQ4_K, kQ5_K, kQ6_K, kIq4_xs };
constexpr size_t kWeightTypes = 8;

// One of GGUF's blocks, as 32-bit words and a few narrower fields. A packed tile holds each word for all its
// rows in turn, and then each field.
struct BlockLayout {
  int32_t groups;
  int32_t words;
  int32_t words_at;
  int32_t fields;
  int32_t field_bytes;
  int32_t fields_at;

  [[nodiscard]] constexpr int32_t bytes() const { return 4 * words + fields * field_bytes; }
};

constexpr BlockLayout layout_of(WeightType type) {
  constexpr BlockLayout kLayouts[kWeightTypes] = {
      {1, 4, 2, 1, 2, 0},  {1, 5, 2, 1, 2, 0},  {1, 8, 2, 1, 2, 0},    {1, 4, 1, 1, 1, 0},
      {8, 35, 4, 2, 2, 0}, {8, 43, 4, 2, 2, 0}, {8, 52, 0, 1, 2, 208}, {8, 33, 4, 2, 2, 0},
  };
  return kLayouts[static_cast<size_t>(type)];
}

// 32 activations of one token, which are `scale` times `values`.
struct ActivationGroup {
  int8_t values[kGroupColumns];
  float scale;
  // Minus the sum of the activations, which takes a weight's minimum out of a product.
  float negated_total;
  // Minus the sum of the first 16 values, of the last 16, and of all, in the form that a running dot product
  // has. They take a code's zero out of it.
  int32_t negated_sums[3];
};

// The kernels of one instruction set.
struct ProductKernels {
  static constexpr int32_t kMostTileRows = 32;

  // Multiplies one packed tile by `tokens` rows of activations, which are stored group by group. It adds to
  // `totals`, which holds `tile_rows` floats for each token.
  using Multiply = void (*)(const std::byte* tile, int32_t groups, const ActivationGroup* activations,
                            int32_t tokens, float* totals);

  // Packs `blocks` blocks of each of a tile's rows. Meanwhile it fetches as many bytes from `next` on.
  using Pack = void (*)(const std::byte* stored, int64_t row_bytes, int32_t blocks, const std::byte* next,
                        std::byte* packed);

  const char* name;
  int32_t tile_rows;
  // Quantises one token's row into every `stride`th group of `output`.
  void (*quantize)(const float* row, int32_t groups, ActivationGroup* output, int32_t stride);
  std::array<Multiply, kWeightTypes> multiply;
  std::array<Pack, kWeightTypes> pack;
};

extern const ProductKernels kAvx2Products;
extern const ProductKernels kVnniProducts;
extern const ProductKernels kDotProductProducts;

// Those that this CPU can run, fastest first.
std::vector<const ProductKernels*> supported_product_kernels();

}  // namespace gesso::kernels
