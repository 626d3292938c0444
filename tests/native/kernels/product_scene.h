#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/products/kernels.h"

namespace gesso::test {

// The scalar twin of unpacking: the weights that GGUF's blocks stand for.
std::vector<float> dequantized(kernels::WeightType type, const std::vector<std::byte>& blocks);

// Random weights and activations, and their product.
struct ProductScene {
  struct Shape {
    kernels::WeightType type;
    int32_t blocks;
    int32_t rows;
    int32_t tokens;
    int32_t experts = 1;
  };

  // With `fill`, every byte of the weights is that, but for the blocks' float scales.
  ProductScene(const Shape& wanted, uint32_t seed, int32_t fill = -1);

  [[nodiscard]] std::vector<float> computed(const kernels::ProductKernels& kernels, int32_t threads,
                                            bool is_packed = true) const;
  // The largest error of `output`, as a share of the magnitudes that were added up.
  [[nodiscard]] double error_of(const std::vector<float>& output) const;

  Shape shape;
  int32_t columns;
  std::vector<std::byte> weights;
  std::vector<float> activations;
  // Each token's expert.
  std::vector<int32_t> choices;
};

}  // namespace gesso::test
