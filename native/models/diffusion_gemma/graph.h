#pragma once

#include <cstddef>
#include <cstdint>

#include "models/diffusion_gemma/attention.h"
#include "models/diffusion_gemma/graph_context.h"
#include "models/diffusion_gemma/network.h"

namespace gesso::models::diffusion_gemma {

// Passes of the same shape differ only in their inputs, and share a graph.
struct GraphShape {
  Mode mode;
  int32_t count;
  int32_t sliding_cells;
  int32_t global_cells;

  bool operator==(const GraphShape&) const = default;
};

GraphShape shape_of(const Network& network, const Pass& pass);

struct GraphInputs {
  Tensor tokens;
  Tensor positions;
  RingInputs sliding;
  RingInputs global;
};

// One forward pass. It writes its keys and values to the network's state, and a decoder its logits too.
class Graph : public GraphContext {
 public:
  Graph(const Network& network, const GraphShape& shape);

  // No graph of this model has more tensors.
  static size_t largest_size(const Hyperparameters& model);

  [[nodiscard]] const GraphShape& shape() const { return shape_; }
  [[nodiscard]] const GraphInputs& inputs() const { return inputs_; }

 private:
  [[nodiscard]] Tensor embed(const Network& network) const;
  Tensor run_block(const Network& network, size_t index, Tensor x);
  void write_logits(const Network& network, Tensor x);

  GraphShape shape_;
  GraphInputs inputs_;
};

}  // namespace gesso::models::diffusion_gemma
