#include "models/cuda/products.h"

#include <ggml-backend-impl.h>
#include <ggml-impl.h>

#include <span>
#include <stdexcept>
#include <string_view>

#include "models/cuda/card.h"

namespace gesso::models::cuda {

Products::Products(ggml_backend_t backend) {
  if (backend == nullptr ||
      !std::string_view(api().ggml_backend_dev_name(backend->device)).starts_with("CUDA"))
    return;
  Report& report = report_.emplace();
  try {
    queue_ = open_card(backend);
    report.obstacle = self_test(backend, *queue_);
    if (report.obstacle) return;
    report.dense = race(backend, *queue_, /*experts=*/false);
    report.experts = race(backend, *queue_, /*experts=*/true);
  } catch (const std::runtime_error& error) {
    report.obstacle = error.what();
    return;
  }
  choice_ = {.dense = report.dense.ours < report.dense.ggml,
             .experts = report.experts.ours < report.experts.ggml};
  runner_.emplace(backend, *queue_, choice_);
}

void Products::reserve(const ggml_cgraph& graph) {
  if (!runner_ || !report_) return;
  runner_->reserve(graph);
  for (const ggml_tensor* node : std::span(graph.nodes, graph.n_nodes)) {
    if (is_product(*node) && api().ggml_get_type_traits(node->src[0]->type)->is_quantized)
      report_->work.insert({node->op == GGML_OP_MUL_MAT_ID, node->src[0]->type, judge(*node, choice_)});
  }
}

}  // namespace gesso::models::cuda
