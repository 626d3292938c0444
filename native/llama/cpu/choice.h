#pragma once

#include <cstdint>

#include "kernels/attention/kernels.h"
#include "kernels/delta_net/kernels.h"
#include "kernels/products/kernels.h"

namespace gesso::llama::cpu {

// Which work goes to Gesso's kernels.
struct KernelChoice {
  // Null leaves every product to ggml.
  const kernels::ProductKernels* products = nullptr;
  // A bit for each kernels::WeightType that `products` is to take, of single matrices and of experts.
  uint32_t weight_types = ~0U;
  uint32_t expert_types = ~0U;
  // Null leaves attention to ggml.
  const kernels::AttentionKernels* attention = nullptr;
  // Null leaves the delta net, and the windows of its convolution, to ggml.
  const kernels::DeltaNetKernels* delta_net = nullptr;
  // How many threads pack weights as they load.
  int32_t threads = 1;
  // Whether weights are packed as they load, by us or by ggml. They are then private memory, which the system
  // cannot drop and read again as it can a mapped file. Otherwise each of our products packs as it goes,
  // which is slower and gives the same bits.
  bool packs = true;
  // Whether the token embedding is packed too, so that one copy serves as both table and output head.
  bool packs_embedding = false;

  bool operator==(const KernelChoice&) const = default;
};

}  // namespace gesso::llama::cpu
