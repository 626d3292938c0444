#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/products/matrix.h"

namespace gesso::kernels {

// Rows of activations, quantised once for any number of products.
class Activations {
 public:
  struct Row {
    const float* values;
    // Which of a product's matrices it is multiplied by: its expert, or else 0. With -1 it makes zeros.
    int32_t matrix;
    // Which row of a product's output it makes.
    int32_t output;
  };

  // First, on one thread. The rows must stay in place until they are quantised.
  void arrange(const ProductKernels& kernels, int64_t columns, std::span<const Row> rows);

  // Then on each thread, all of which must finish before any multiplies.
  void quantize(int32_t thread, int32_t threads);

  // On each of `threads` threads, which share the work out through `progress`. It starts at 0.
  void multiply(const Matrix& matrix, const std::byte* weights, float* output, std::atomic<int64_t>& progress,
                int32_t threads) const;

 private:
  // Rows that meet the same matrix, and are few enough to stay in the cache while all of it passes.
  struct Batch {
    int32_t first;
    int32_t rows;
  };

  const ProductKernels* kernels_ = nullptr;
  int32_t groups_ = 0;
  std::vector<Row> rows_;
  std::vector<Batch> batches_;
  std::vector<ActivationGroup> quantized_;
};

}  // namespace gesso::kernels
