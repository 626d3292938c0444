#include "models/diffusion_gemma/state.h"

#include <algorithm>

namespace gesso::models::diffusion_gemma {
namespace {

// The window, the longest pass, and one canvas more: a chat's next prompt often differs from the cache in its
// last tokens, and without that slack it would have to be read again from the start.
int32_t sliding_cells(const Hyperparameters& model, const Layout& layout) {
  const int32_t longest_pass = std::max(layout.batch_size(), model.canvas_length);
  return std::min(model.sliding_window - 1 + longest_pass + model.canvas_length, layout.context_length());
}

}  // namespace

State::State(const Hyperparameters& model, const Layout& layout)
    : sliding_ring(sliding_cells(model, layout), model.sliding_window),
      global_ring(layout.context_length(), layout.context_length()) {
  const auto canvas_rows = [&](int64_t length) {
    return groups_.emplace_back(layout.head_device(), 1)
        .add(GGML_TYPE_F32, {length, model.canvas_length, 1, 1});
  };
  expected_embeddings = canvas_rows(model.width);
  logits = canvas_rows(model.vocabulary_size);

  for (size_t index = 0; index < model.blocks.size(); ++index) {
    const BlockShape& block = model.blocks[index];
    const Shape shape{block.head_size * block.key_value_heads,
                      (block.sliding ? sliding_ring : global_ring).cells(), 1, 1};
    TensorGroup& group = groups_.emplace_back(layout.block_device(index), 2);
    caches.push_back({.keys = group.add(GGML_TYPE_F16, shape), .values = group.add(GGML_TYPE_F16, shape)});
  }
}

void State::allocate() {
  for (TensorGroup& group : groups_) {
    group.allocate();
    // A masked cell is still multiplied by its weight of zero, so it must not hold a NaN.
    group.fill_with_zeros();
  }
}

void State::pretend(Memory& memory) {
  for (TensorGroup& group : groups_) group.pretend(memory);
}

}  // namespace gesso::models::diffusion_gemma
