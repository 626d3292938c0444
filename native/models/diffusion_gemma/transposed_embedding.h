#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "models/diffusion_gemma/network.h"
#include "models/ggml/operations.h"
#include "models/ggml/scheduler.h"

namespace gesso::models::diffusion_gemma {

// A copy of the embedding with a column for each token. A sum over the vocabulary runs across the rows that
// the file has quantised, so no product can use the embedding as it is stored.
class TransposedEmbedding {
 public:
  // It has no memory yet. The network outlives it.
  explicit TransposedEmbedding(const Network& network);

  // No graph of its own, or of mix(), has more tensors.
  [[nodiscard]] size_t largest_graph_size() const;

  // mix() is quickest if it is given no fewer.
  [[nodiscard]] int64_t fewest_rows() const;

  // Takes the memory and fills it, once the network's weights are loaded.
  void load(Scheduler& scheduler);
  void pretend(Memory& memory) { group_.pretend(memory); }

  // The mean of the tokens' embeddings under each row of `probabilities`, times `factor`.
  [[nodiscard]] Tensor mix(const Operations& op, Tensor probabilities, float factor) const;

 private:
  void transpose(Scheduler& scheduler, int32_t first, int32_t count, std::byte* columns, size_t stride) const;

  const Network& network_;
  ggml_type type_;
  Place place_;
  TensorGroup group_;
  // Consecutive stretches of the vocabulary.
  std::vector<Tensor> slices_;
};

}  // namespace gesso::models::diffusion_gemma
