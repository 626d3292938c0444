#include "models/diffusion_gemma/attention.h"

namespace gesso::models::diffusion_gemma {
namespace {

// Queries and keys are normalised with learnt gains, which take the place of the usual scale.
constexpr float kScoreScale = 1;

Tensor swap_heads_and_positions(const Operations& op, Tensor x) {
  return api().ggml_permute(op.context, x, 0, 2, 1, 3);
}

// The first `cells` cells, as head size x cells x heads.
Tensor cached_heads(const Operations& op, Tensor cache, const BlockShape& block, int64_t cells) {
  const size_t head_bytes = block.head_size * cache->nb[0];
  return swap_heads_and_positions(
      op, api().ggml_view_3d(op.context, cache, block.head_size, block.key_value_heads, cells, head_bytes,
                             cache->nb[1], 0));
}

// Both give head size x heads x positions.
Tensor mix_by_flash(const Operations& op, Tensor queries, Tensor keys, Tensor values, Tensor mask) {
  Tensor mixed =
      api().ggml_flash_attn_ext(op.context, queries, keys, values, mask, kScoreScale, /*max_bias=*/0,
                                /*logit_softcap=*/0);
  api().ggml_prec_set_acc(mixed, GGML_PREC_F32);
  return mixed;
}

Tensor mix_by_softmax(const Operations& op, Tensor queries, Tensor keys, Tensor values, Tensor mask) {
  Tensor shares = api().ggml_soft_max_ext(op.context, op.project_precisely(keys, queries), mask, kScoreScale,
                                          /*max_bias=*/0);
  return op.contiguous(swap_heads_and_positions(op, op.project(op.transposed(values), shares)));
}

}  // namespace

Attention attend(const Operations& op, const Network& network, size_t index, Tensor x, Tensor positions,
                 const RingInputs& ring) {
  const BlockShape& block = network.model.blocks[index];
  const AttentionWeights& weights = network.weights.blocks[index].attention;
  const int64_t count = x->ne[1];

  Tensor input = op.normalize(x, weights.input_norm);
  // Run side by side, the three products share the work on their input.
  const auto heads_of = [&](Tensor matrix) {
    return op.reshape(op.run_next(op.project(matrix, input)), block.head_size,
                      matrix->ne[1] / block.head_size, count);
  };
  const auto rotate = [&](Tensor heads) {
    return api().ggml_rope_ext(op.context, heads, positions, weights.rope_divisors, block.head_size,
                               GGML_ROPE_TYPE_NEOX, network.model.trained_context_length, block.rope_base,
                               /*freq_scale=*/1,
                               /*ext_factor=*/0, /*attn_factor=*/1, /*beta_fast=*/32, /*beta_slow=*/1);
  };
  const auto store = [&](Tensor cache, Tensor heads) {
    // CUDA fuses a key's norm, rotation and storing across a view, and not across a reshape.
    Tensor rows = api().ggml_view_2d(op.context, heads, cache->ne[0], count, heads->nb[2], 0);
    return api().ggml_set_rows(op.context, cache, rows, ring.cells);
  };

  Tensor raw_queries = heads_of(weights.query);
  Tensor raw_keys = heads_of(weights.key);
  Tensor raw_values = weights.value != nullptr ? heads_of(weights.value) : raw_keys;
  Tensor queries = rotate(op.normalize(raw_queries, weights.query_norm));
  const BlockCache& before = network.state.caches[index];
  const BlockCache cache{.keys = store(before.keys, rotate(op.normalize(raw_keys, weights.key_norm))),
                         .values = store(before.values, op.normalize(raw_values))};

  const int64_t cells = ring.mask->ne[0];
  const auto mix = network.layout.flash_attention() ? mix_by_flash : mix_by_softmax;
  Tensor mixed = mix(op, swap_heads_and_positions(op, queries), cached_heads(op, cache.keys, block, cells),
                     cached_heads(op, cache.values, block, cells), ring.mask);
  Tensor output = op.project(weights.output, op.reshape(mixed, weights.output->ne[0], count));
  return {.output = op.normalize(output, weights.output_norm), .cache = cache};
}

}  // namespace gesso::models::diffusion_gemma
