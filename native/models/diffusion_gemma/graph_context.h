#pragma once

#include <cstddef>
#include <span>

#include "models/diffusion_gemma/hyperparameters.h"
#include "models/ggml/operations.h"
#include "models/ggml/tensor_group.h"

namespace gesso::models::diffusion_gemma {

// A ggml graph of up to `size` tensors, and the operations that build it.
class GraphContext {
 public:
  GraphContext(size_t size, const Hyperparameters& model)
      : context_(make_context(size, api().ggml_graph_overhead_custom(size, /*grads=*/false))),
        graph_(api().ggml_new_graph_custom(context_.get(), size, /*grads=*/false)),
        op_{.context = context_.get(), .norm_epsilon = model.norm_epsilon, .graph = graph_} {}

  [[nodiscard]] ggml_cgraph* get() const { return graph_; }
  [[nodiscard]] const Operations& op() const { return op_; }

  // Adds a result, and all that leads to it.
  void add(Tensor result) const { api().ggml_build_forward_expand(graph_, result); }

 private:
  Owned<ggml_context> context_;
  ggml_cgraph* graph_;
  Operations op_;
};

// An input that its graph turns out not to read is never given memory.
template <typename Element>
void set_input(Tensor input, std::span<const Element> values) {
  if (input != nullptr && input->buffer != nullptr)
    api().ggml_backend_tensor_set(input, values.data(), 0, values.size_bytes());
}

}  // namespace gesso::models::diffusion_gemma
