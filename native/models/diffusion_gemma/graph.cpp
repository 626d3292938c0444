#include "models/diffusion_gemma/graph.h"

#include <cmath>

#include "models/diffusion_gemma/feed_forward.h"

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
          .global = ring(shape.global_cells)};
}

}  // namespace

GraphShape shape_of(const Network& network, const Pass& pass) {
  return {.mode = pass.mode,
          .count = pass.count,
          .sliding_cells = network.state.sliding_ring.cells_in_use(pass.end()),
          .global_cells = network.state.global_ring.cells_in_use(pass.end())};
}

size_t Graph::largest_size(const Hyperparameters& model) {
  // Generous, since the scheduler counts the weights and its copies between devices too.
  return model.layers() * static_cast<size_t>(192 + 2 * model.experts_used);
}

Graph::Graph(const Network& network, const GraphShape& shape)
    : GraphContext(largest_size(network.model), network.model),
      shape_(shape),
      inputs_(declare_inputs(op(), shape)) {
  Tensor x = embed(network);
  for (size_t index = 0; index < network.model.blocks.size(); ++index) x = run_block(network, index, x);
  if (shape.mode == Mode::kDecoder) write_logits(network, x);
}

Tensor Graph::embed(const Network& network) const {
  Tensor x = op().scale(op().pick_rows(network.weights.embedding, inputs_.tokens),
                        std::sqrt(static_cast<float>(network.model.width)));
  if (shape_.mode == Mode::kEncoder) return x;
  Tensor all = network.state.expected_embeddings;
  Tensor expected = api().ggml_view_2d(op().context, all, all->ne[0], shape_.count, all->nb[1], 0);
  return op().normalize(op().add(x, dense_feed_forward(op(), network.weights.self_conditioning, expected)));
}

Tensor Graph::run_block(const Network& network, size_t index, Tensor x) {
  const BlockWeights& weights = network.weights.blocks[index];
  const RingInputs& ring = network.model.blocks[index].sliding ? inputs_.sliding : inputs_.global;
  const Attention attention = attend(op(), network, index, x, inputs_.positions, ring);
  add(attention.cache.keys);
  add(attention.cache.values);
  // Nothing reads what an encoder's last block would go on to compute.
  if (shape_.mode == Mode::kEncoder && index + 1 == network.model.blocks.size()) return x;

  x = op().add(attention.output, x);
  x = op().add(feed_forward(op(), network.model, weights, x), x);
  return op().multiply(x, shape_.mode == Mode::kEncoder ? weights.encoder_scale : weights.decoder_scale);
}

void Graph::write_logits(const Network& network, Tensor x) {
  Tensor logits = op().project(network.weights.output, op().normalize(x, network.weights.output_norm));
  // A result that already has memory is left there, so the product writes straight into the state.
  logits->buffer = network.state.logits->buffer;
  logits->data = network.state.logits->data;
  api().ggml_set_output(logits);
  add(logits);
}

}  // namespace gesso::models::diffusion_gemma
