#include "models/diffusion_gemma/self_conditioning.h"

#include <algorithm>
#include <cmath>

#include "models/diffusion_gemma/feed_forward.h"

namespace gesso::models::diffusion_gemma {
namespace {

// Puts each slice of the token ids on a 256-byte boundary, the most that Vulkan may ask of a binding.
constexpr int64_t kSliceGranule = 64;

// GPUs round the operands of a product to half precision, where one chance in 262,144 is already subnormal.
constexpr float kHeadroom = 1024;

// The mean of the embedding's rows under each row of `probabilities`, times kHeadroom.
//
// That sums over the vocabulary, across the rows that are quantised, so no product can use the embedding as
// it is stored. A transposed copy of the published one would take 1.4 GiB even in half precision. Each step
// unpacks and turns a slice at a time instead, in memory that the output head needs anyway.
Tensor expected_embedding(const Operations& op, const Network& network, Tensor probabilities) {
  const int64_t size = network.model.vocabulary_size;
  const int64_t slice = GGML_PAD((size + kEmbeddingSlices - 1) / kEmbeddingSlices, kSliceGranule);
  Tensor sum = nullptr;
  for (int64_t first = 0; first < size; first += slice) {
    const int64_t length = std::min(slice, size - first);
    Tensor ids = api().ggml_view_1d(op.context, network.state.token_ids, length, first * sizeof(int32_t));
    Tensor shares = api().ggml_view_2d(op.context, probabilities, length, probabilities->ne[1],
                                       probabilities->nb[1], first * sizeof(float));
    Tensor part = op.project_precisely(op.transposed(op.pick_rows(network.weights.embedding, ids)),
                                       op.scale(op.contiguous(shares), kHeadroom));
    sum = sum == nullptr ? part : op.add(sum, part);
  }
  return sum;
}

}  // namespace

Tensor self_conditioning(const Operations& op, const Network& network, int32_t count,
                         Tensor inverse_temperature) {
  Tensor logits = network.state.logits;
  Tensor previous = api().ggml_view_2d(op.context, logits, logits->ne[0], count, logits->nb[1], 0);
  // In place, since this pass is about to write over them.
  Tensor probabilities = api().ggml_soft_max_inplace(
      op.context, api().ggml_mul_inplace(op.context, previous, inverse_temperature));
  const float scale = std::sqrt(static_cast<float>(network.model.width)) / kHeadroom;
  return dense_feed_forward(op, network.weights.self_conditioning,
                            op.scale(expected_embedding(op, network, probabilities), scale));
}

}  // namespace gesso::models::diffusion_gemma
