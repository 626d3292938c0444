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
  // Whether weights are packed for `products` as they load. Otherwise each product packs as it goes, which is
  // slower and gives the same bits.
  bool packs = true;
  // Whether the token embedding is packed too, so that one copy serves as both table and output head.
  bool packs_embedding = false;
  // Whether ggml may pack the weights that we do not. Packed weights are private memory, which the system
  // cannot drop and read again as it can a mapped file.
  bool ggml_packs = true;

  bool operator==(const KernelChoice&) const = default;
};

}  // namespace gesso::llama::cpu
