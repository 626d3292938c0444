#include "models/diffusion_gemma/feed_forward.h"

#include <cmath>

namespace gesso::models::diffusion_gemma {
namespace {

struct Routing {
  // Experts used x positions.
  Tensor experts;
  // 1 x experts used x positions.
  Tensor weights;
};

Routing route(const Operations& op, const Hyperparameters& model, const ExpertWeights& weights, Tensor x) {
  const int64_t count = x->ne[1];
  Tensor input =
      op.scale(op.normalize(x, weights.router_scale), 1 / std::sqrt(static_cast<float>(model.width)));
  Tensor scores = op.project_precisely(weights.router, input);
  Tensor chosen = api().ggml_argsort_top_k(op.context, scores, model.experts_used);

  // A softmax over the chosen scores equals one over all of them, cut down and renormalised.
  Tensor chosen_scores = op.pick_rows(op.reshape(scores, 1, model.experts, count), chosen);
  Tensor shares = api().ggml_soft_max(op.context, op.reshape(chosen_scores, model.experts_used, count));
  Tensor scales = api().ggml_repeat_4d(op.context, op.reshape(weights.output_scale, 1, model.experts), 1,
                                       model.experts, count, 1);
  return {
      .experts = chosen,
      .weights = op.multiply(op.reshape(shares, 1, model.experts_used, count), op.pick_rows(scales, chosen))};
}

Tensor mix_experts(const Operations& op, const Hyperparameters& model, const ExpertWeights& weights,
                   Tensor x) {
  const int64_t count = x->ne[1];
  const Routing routing = route(op, model, weights, x);
  const auto project = [&](Tensor matrices, Tensor input) {
    return api().ggml_mul_mat_id(op.context, matrices, input, routing.experts);
  };

  Tensor input = op.reshape(op.normalize(x, weights.input_norm), model.width, 1, count);
  Tensor hidden =
      weights.gate_and_up != nullptr
          ? api().ggml_geglu(op.context, project(weights.gate_and_up, input))
          : api().ggml_geglu_split(op.context, project(weights.gate, input), project(weights.up, input));
  Tensor outputs = op.multiply(project(weights.down, hidden), routing.weights);

  const auto output = [&](int32_t rank) {
    return api().ggml_view_2d(op.context, outputs, model.width, count, outputs->nb[2], rank * outputs->nb[1]);
  };
  Tensor sum = output(0);
  for (int32_t rank = 1; rank < model.experts_used; ++rank) sum = op.add(sum, output(rank));
  return op.normalize(sum, weights.output_norm);
}

}  // namespace

Tensor dense_feed_forward(const Operations& op, const FeedForwardWeights& weights, Tensor x) {
  Tensor input = op.normalize(x, weights.input_norm);
  return op.project(weights.down, api().ggml_geglu_split(op.context, op.project(weights.gate, input),
                                                         op.project(weights.up, input)));
}

Tensor feed_forward(const Operations& op, const Hyperparameters& model, const BlockWeights& weights,
                    Tensor x) {
  Tensor dense = op.normalize(dense_feed_forward(op, weights.dense, x), weights.dense_norm);
  return op.normalize(op.add(dense, mix_experts(op, model, weights.experts, x)), weights.feed_forward_norm);
}

}  // namespace gesso::models::diffusion_gemma
