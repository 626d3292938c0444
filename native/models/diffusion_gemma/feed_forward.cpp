#include "models/diffusion_gemma/feed_forward.h"

#include <cmath>
#include <vector>

namespace gesso::models::diffusion_gemma {
namespace {

struct Routing {
  // Experts used x positions.
  Tensor experts;
  // 1 x experts used x positions.
  Tensor weights;
};

// From the softmax to the last reshape, these are the very operations that CUDA and Metal run as one kernel.
Routing choose_experts(const Operations& op, const Hyperparameters& model, Tensor scores) {
  const int64_t count = scores->ne[1];
  Tensor chances = api().ggml_soft_max(op.context, scores);
  Tensor chosen = api().ggml_argsort_top_k(op.context, chances, model.experts_used);
  Tensor kept = op.reshape(op.pick_rows(op.reshape(chances, 1, model.experts, count), chosen),
                           model.experts_used, count);
  // The sum is at least experts_used / experts, so the clamp changes nothing.
  Tensor total = api().ggml_clamp(op.context, api().ggml_sum_rows(op.context, kept), 0, INFINITY);
  Tensor shares = op.reshape(api().ggml_div(op.context, kept, total), 1, model.experts_used, count);
  return {.experts = chosen, .weights = op.run_next(shares)};
}

Routing route(const Operations& op, const Hyperparameters& model, const ExpertWeights& weights, Tensor x) {
  Tensor scores = op.project_precisely(weights.router, op.normalize(x, weights.router_scale));
  const auto [chosen, shares] =
      choose_experts(op, model, op.scale(scores, 1 / std::sqrt(static_cast<float>(model.width))));
  Tensor scales = api().ggml_repeat_4d(op.context, op.reshape(weights.output_scale, 1, model.experts), 1,
                                       model.experts, x->ne[1], 1);
  return {.experts = chosen, .weights = op.run_next(op.multiply(shares, op.pick_rows(scales, chosen)))};
}

// This too is one kernel on CUDA and Metal, provided that all the views come before the first sum.
Tensor weighted_sum(const Operations& op, Tensor outputs, Tensor weights) {
  Tensor weighted = op.multiply(outputs, weights);
  std::vector<Tensor> ranks(weighted->ne[1]);
  for (size_t rank = 0; rank < ranks.size(); ++rank) {
    ranks[rank] = op.run_next(api().ggml_view_2d(op.context, weighted, weighted->ne[0], weighted->ne[2],
                                                 weighted->nb[2], rank * weighted->nb[1]));
  }
  Tensor sum = ranks.front();
  for (size_t rank = 1; rank < ranks.size(); ++rank) sum = op.add(sum, ranks[rank]);
  return sum;
}

Tensor mix_experts(const Operations& op, const Hyperparameters& model, const ExpertWeights& weights,
                   Tensor x) {
  const Routing routing = route(op, model, weights, x);
  const auto project = [&](Tensor matrices, Tensor input) {
    return api().ggml_mul_mat_id(op.context, matrices, input, routing.experts);
  };

  Tensor input = op.reshape(op.normalize(x, weights.input_norm), model.width, 1, x->ne[1]);
  Tensor hidden =
      weights.gate_and_up != nullptr
          ? api().ggml_geglu(op.context, project(weights.gate_and_up, input))
          : api().ggml_geglu_split(op.context, project(weights.gate, input), project(weights.up, input));
  return op.normalize(weighted_sum(op, project(weights.down, hidden), routing.weights), weights.output_norm);
}

}  // namespace

Tensor dense_feed_forward(const Operations& op, const FeedForwardWeights& weights, Tensor x) {
  Tensor input = op.normalize(x, weights.input_norm);
  return op.project(weights.down, api().ggml_geglu_split(op.context, op.project(weights.gate, input),
                                                         op.project(weights.up, input)));
}

Tensor feed_forward(const Operations& op, const Hyperparameters& model, const BlockWeights& weights,
                    Tensor x) {
  Tensor dense = op.run_next(op.normalize(dense_feed_forward(op, weights.dense, x), weights.dense_norm));
  // A norm and its gain fuse with a sum that takes them as its first operand.
  return op.normalize(op.add(mix_experts(op, model, weights.experts, x), dense), weights.feed_forward_norm);
}

}  // namespace gesso::models::diffusion_gemma
