#pragma once

#include <cstdint>

#include "kernels/attention/kernels.h"
#include "kernels/products/kernels.h"

namespace gesso::llama::cpu {

// Which work goes to Gesso's kernels.
struct KernelChoice {
  // Null leaves every product to ggml.
  const kernels::ProductKernels* products = nullptr;
  // A bit for each kernels::WeightType that `products` is to take.
  uint32_t weight_types = ~0U;
  // Null leaves attention to ggml.
  const kernels::AttentionKernels* attention = nullptr;
  // How many threads pack weights as they load.
  int32_t threads = 1;
  // Whether ggml may pack the weights that we leave to it. Packed weights are private memory, which the
  // system cannot drop and read again as it can a mapped file.
  bool ggml_packs = true;
  // Whether layers beside a GPU are packed too, after which their large batches cannot be sent to it.
  bool beside_gpu = false;

  bool operator==(const KernelChoice&) const = default;
};

}  // namespace gesso::llama::cpu
