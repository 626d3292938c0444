#pragma once

#include <vector>

#include "models/diffusion_gemma/layout.h"
#include "models/diffusion_gemma/ring.h"
#include "models/ggml/tensor_group.h"

namespace gesso::models::diffusion_gemma {

// One row of half floats for each cell of the block's ring.
struct BlockCache {
  ggml_tensor* keys;
  ggml_tensor* values;
};

// What one forward pass leaves for the next. Each tensor is on the device that uses it.
class State {
 public:
  State(const Hyperparameters& model, const Layout& layout);

  void allocate();
  void pretend(Memory& memory);
  // Zeros stand for no prediction.
  void clear_expected_embeddings() { groups_.front().fill_with_zeros(); }

  Ring sliding_ring;
  Ring global_ring;
  std::vector<BlockCache> caches;
  // A row for each position of the canvas, before the soft cap.
  ggml_tensor* logits;
  // What the decoder is conditioned on: for each position, the mean embedding under the last prediction.
  ggml_tensor* expected_embeddings;

 private:
  std::vector<TensorGroup> groups_;
};

}  // namespace gesso::models::diffusion_gemma
