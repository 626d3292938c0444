#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include "llama/api.h"
#include "models/cuda/queue.h"

// Shares out a graph's nodes between our kernels and ggml's.
namespace gesso::models::cuda {

// Which products our kernels are to take, where they can.
struct Choice {
  bool dense = true;
  bool experts = true;
};

// Who computes a product, and if it is ggml, why.
enum class Verdict { kOurs, kNoKernel, kShape, kNotChosen };

bool is_product(const ggml_tensor& node);
Verdict judge(const ggml_tensor& product, const Choice& choice);

// Neighbouring nodes that are left to ggml.
using Nodes = std::vector<ggml_tensor*>;

struct Plan {
  std::vector<std::variant<Nodes, Launch>> steps;
  // What the launches need. It is 0 if there are none.
  size_t scratch_bytes = 0;
  // False if ggml may have to wait for the card in the middle.
  bool can_be_recorded = true;
};

// Neighbouring products of one input become one launch, and a norm or a GeGLU that only they read becomes
// part of its preparation. `scratch` is only written down, so it may be too
// small.
Plan make_plan(const ggml_cgraph& graph, const Choice& choice, const Capabilities& card, void* scratch);

}  // namespace gesso::models::cuda
