#include "models/diffusion_gemma/graph.h"

#include <cmath>

#include "models/diffusion_gemma/feed_forward.h"
#include "models/diffusion_gemma/self_conditioning.h"
#include "models/ggml/tensor_group.h"

namespace gesso::models::diffusion_gemma {
namespace {

GraphInputs declare_inputs(const Operations& op, const GraphShape& shape) {
  const auto ring = [&](int32_t cells) {
    return RingInputs{.cells = op.input(GGML_TYPE_I64, shape.count),
                      .mask = op.input(GGML_TYPE_F16, cells, shape.count)};
  };
  return {.tokens = op.input(GGML_TYPE_I32, shape.count),
          .positions = op.input(GGML_TYPE_I32, shape.count),
          .sliding = ring(shape.sliding_cells),
          .global = ring(shape.global_cells),
          .inverse_temperature = op.input(GGML_TYPE_F32, 1)};
}

Owned<ggml_context> context_for(size_t size) {
  return make_context(size, api().ggml_graph_overhead_custom(size, /*grads=*/false));
}

}  // namespace

GraphShape shape_of(const Network& network, const Pass& pass, bool self_conditioned) {
  return {.mode = pass.mode,
          .self_conditioned = self_conditioned,
          .count = pass.count,
          .sliding_cells = network.state.sliding_ring.cells_in_use(pass.end()),
          .global_cells = network.state.global_ring.cells_in_use(pass.end())};
}

size_t Graph::largest_size(const Hyperparameters& model) {
  // Generous, since the scheduler counts the weights and its copies between devices too.
  return model.layers() * static_cast<size_t>(192 + 2 * model.experts_used) + 16 * kEmbeddingSlices;
}

Graph::Graph(const Network& network, const GraphShape& shape)
    : shape_(shape),
      context_(context_for(largest_size(network.model))),
      op_{.context = context_.get(), .norm_epsilon = network.model.norm_epsilon},
      graph_(api().ggml_new_graph_custom(context_.get(), largest_size(network.model), /*grads=*/false)),
      inputs_(declare_inputs(op_, shape)) {
  Tensor x = embed(network);
  for (size_t index = 0; index < network.model.blocks.size(); ++index) x = run_block(network, index, x);
  // Only what leads to the caches joins an encoder's graph: no head, and little of the last block.
  if (shape.mode == Mode::kDecoder) write_logits(network, x);
}

Tensor Graph::embed(const Network& network) const {
  Tensor x = op_.scale(op_.pick_rows(network.weights.embedding, inputs_.tokens),
                       std::sqrt(static_cast<float>(network.model.width)));
  if (shape_.mode == Mode::kEncoder) return x;
  if (shape_.self_conditioned)
    x = op_.add(x, self_conditioning(op_, network, shape_.count, inputs_.inverse_temperature));
  return op_.normalize(x);
}

Tensor Graph::run_block(const Network& network, size_t index, Tensor x) {
  const BlockWeights& weights = network.weights.blocks[index];
  const RingInputs& ring = network.model.blocks[index].sliding ? inputs_.sliding : inputs_.global;
  const Attention attention = attend(op_, network, index, x, inputs_.positions, ring);
  api().ggml_build_forward_expand(graph_, attention.cache.keys);
  api().ggml_build_forward_expand(graph_, attention.cache.values);

  x = op_.add(attention.output, x);
  x = op_.add(feed_forward(op_, network.model, weights, x), x);
  return op_.multiply(x, shape_.mode == Mode::kEncoder ? weights.encoder_scale : weights.decoder_scale);
}

void Graph::write_logits(const Network& network, Tensor x) {
  const float cap = network.model.logit_cap;
  Tensor raw = op_.project(network.weights.output, op_.normalize(x, network.weights.output_norm));
  Tensor logits = op_.scale(api().ggml_tanh(op_.context, op_.scale(raw, 1 / cap)), cap);
  // A result that already has memory is left there, so the last operation writes straight into the state.
  logits->buffer = network.state.logits->buffer;
  logits->data = network.state.logits->data;
  api().ggml_set_output(logits);
  api().ggml_build_forward_expand(graph_, logits);
}

}  // namespace gesso::models::diffusion_gemma
