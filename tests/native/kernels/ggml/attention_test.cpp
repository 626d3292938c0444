#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>

#include "../../sampler/harness.h"
#include "../attention_scene.h"
#include "library.h"
#include "llama/api.h"
#include "llama/cpu/device.h"

namespace gesso::test {
namespace {

using llama::api;

// Attention nodes over scenes, laid out as llama.cpp lays them out.
class Graph {
 public:
  ggml_tensor* add(const Scene& scene, float max_bias = 0) {
    const SceneOptions& options = scene.options;
    const kernels::AttentionShape& shape = options.shape;
    const int32_t heads = shape.kv_heads * shape.group;
    ggml_tensor* queries = by_head(
        tensor(GGML_TYPE_F32, {shape.key_size, heads, shape.tokens, shape.slices}, scene.queries.data()));
    ggml_tensor* keys = cache(scene, scene.keys, shape.key_size);
    ggml_tensor* values = cache(scene, scene.values, shape.value_size);
    ggml_tensor* mask =
        tensor(GGML_TYPE_F16, {shape.columns, shape.tokens, 1, options.shares_mask ? 1 : shape.slices},
               scene.mask.empty() ? nullptr : scene.mask.data());
    ggml_tensor* cells = tensor(GGML_TYPE_I32, {shape.columns, shape.slices}, scene.cells.data());
    ggml_tensor* node =
        options.lists_cells
            ? GGML_FUNCTION(ggml_flash_attn_ext_rows)(context_.get(), queries, keys, values, mask, cells,
                                                      scene.scale, max_bias, options.soft_cap)
            : api().ggml_flash_attn_ext(context_.get(), queries, keys, values, mask, scene.scale, max_bias,
                                        options.soft_cap);
    if (options.has_sinks)
      GGML_FUNCTION(ggml_flash_attn_ext_add_sinks)(node, tensor(GGML_TYPE_F32, {heads}, scene.sinks.data()));
    return append(node);
  }

  // Another layer, with the same sources.
  ggml_tensor* repeat(const ggml_tensor& node) {
    ggml_tensor* copy = api().ggml_new_tensor(context_.get(), node.type, GGML_MAX_DIMS, node.ne);
    *copy = node;
    return append(copy);
  }

  // The outputs of all the nodes, in order.
  std::vector<std::vector<float>> compute(const kernels::AttentionKernels* attention, int32_t threads) {
    llama::cpu::use_kernels({.attention = attention});
    const llama::Owned<ggml_backend> backend(
        api().ggml_backend_init_by_type(GGML_BACKEND_DEVICE_TYPE_CPU, nullptr), api().ggml_backend_free);
    api().ggml_backend_set_n_threads(backend.get(), threads);
    for (std::vector<float>& output : outputs_) std::ranges::fill(output, 9.0F);
    EXPECT(api().ggml_backend_graph_compute(backend.get(), graph_) == GGML_STATUS_SUCCESS);
    return {outputs_.begin(), outputs_.end()};
  }

 private:
  ggml_tensor* append(ggml_tensor* node) {
    node->data = outputs_.emplace_back(api().ggml_nbytes(node) / sizeof(float)).data();
    api().ggml_build_forward_expand(graph_, node);
    return node;
  }

  ggml_tensor* tensor(ggml_type type, const std::vector<int64_t>& sizes, const void* data) {
    if (data == nullptr) return nullptr;
    ggml_tensor* made = api().ggml_new_tensor(context_.get(), type, std::ssize(sizes), sizes.data());
    made->data = const_cast<void*>(data);
    return made;
  }

  ggml_tensor* by_head(ggml_tensor* heads) { return api().ggml_permute(context_.get(), heads, 0, 2, 1, 3); }

  ggml_tensor* cache(const Scene& scene, const kernels::CacheView& view, int32_t size) {
    const kernels::AttentionShape& shape = scene.options.shape;
    const int32_t streams = scene.options.lists_cells ? 1 : shape.slices;
    ggml_tensor* cells =
        tensor(view.type == kernels::CacheType::kF16 ? GGML_TYPE_F16 : GGML_TYPE_Q8_0,
               {size, shape.kv_heads, shape.slices * shape.columns / streams, streams}, view.data);
    cells->nb[1] = view.head_stride;
    cells->nb[2] = view.cell_stride;
    cells->nb[3] = view.cell_stride * cells->ne[2];
    return by_head(cells);
  }

  llama::Owned<ggml_context> context_{
      api().ggml_init({.mem_size = 1 << 20, .mem_buffer = nullptr, .no_alloc = true}), api().ggml_free};
  ggml_cgraph* graph_ = api().ggml_new_graph_custom(context_.get(), 512, false);
  std::deque<std::vector<float>> outputs_;
};

// ggml may read a cell that no token sees.
void clear_stale_cells(Scene& scene) {
  constexpr uint16_t kNan = 0x7e00;
  for (std::vector<std::byte>* bytes : {&scene.key_bytes, &scene.value_bytes}) {
    for (size_t at = 0; at < bytes->size(); at += sizeof kNan)
      if (std::memcmp(&(*bytes)[at], &kNan, sizeof kNan) == 0) std::memset(&(*bytes)[at], 0, sizeof kNan);
  }
}

// ggml rounds queries to the keys' type. Q8_0 holds sixty-fourths exactly in a block whose largest is 127/64.
void make_queries_exact(Scene& scene) {
  for (float& query : scene.queries) query = std::trunc(query * 64) / 64;
  for (size_t at = 0; at < scene.queries.size(); at += 32) scene.queries[at] = 127.0F / 64;
}

TEST(attention_in_a_graph_agrees_with_ggml) {
  open_ggml();
  // More masks than a graph keeps arranged, each of which comes back after all the others.
  constexpr int32_t kMasks = 6;
  for (int32_t round = 0; round < by_effort(3, 12, 100); ++round) {
    Graph graph;
    std::deque<Scene> scenes;
    std::vector<ggml_tensor*> nodes;
    for (int32_t index = 0; index < kMasks; ++index) {
      clear_stale_cells(scenes.emplace_back(random_options(round * kMasks + index)));
      make_queries_exact(scenes.back());
      nodes.push_back(graph.add(scenes.back()));
    }
    for (int32_t index = kMasks - 1; index >= 0; --index) graph.repeat(*nodes[index]);
    const auto theirs = graph.compute(nullptr, 1);
    for (const kernels::AttentionKernels* kernels : kernels::supported_attention_kernels()) {
      const auto ours = graph.compute(kernels, 1 + round % 2);
      for (int32_t index = 0; index < kMasks; ++index) {
        set_context(text(kernels->name, ", ", describe(scenes[index].options)));
        EXPECT(ours[index] == scenes[index].computed(*kernels, 1));
        EXPECT(ours[index] == ours[2 * kMasks - 1 - index]);
        // ggml sums F16 values in F16.
        const double margin = scenes[index].options.value_type == kernels::CacheType::kF16 ? 0.03 : 1e-4;
        EXPECT_NEAR(largest_difference(ours[index], theirs[index]), 0, margin);
      }
    }
  }
}

TEST(other_attention_stays_with_ggml) {
  open_ggml();
  Scene alibi({.shape = {1, 3, 40, 2, 2, 64, 64}, .mask = MaskKind::kRandom});
  Scene odd_heads({.shape = {1, 3, 40, 2, 2, 72, 72}});
  Graph graph;
  graph.add(alibi, /*max_bias=*/8);
  graph.add(odd_heads);
  EXPECT(graph.compute(kernels::supported_attention_kernels().at(0), 1) == graph.compute(nullptr, 1));
}

}  // namespace
}  // namespace gesso::test
