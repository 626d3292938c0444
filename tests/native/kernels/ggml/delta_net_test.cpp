#include <ggml-impl.h>

#include <algorithm>
#include <deque>
#include <random>
#include <span>

#include "../../sampler/harness.h"
#include "../attention_scene.h"
#include "../delta_net_scene.h"
#include "library.h"
#include "llama/api.h"
#include "llama/cpu/convolution.h"
#include "llama/cpu/counts.h"
#include "llama/cpu/device.h"

namespace gesso::test {
namespace {

using kernels::DeltaNetKernels;
using llama::api;

constexpr double kMargin = 2e-6;
constexpr int32_t kCells = 7;
constexpr float kUnwritten = 9;
constexpr size_t kFloat = sizeof(float);

// Every tensor has memory of its own, so that a test can look at any of them afterwards.
class Graph {
 public:
  ggml_context* context() { return context_.get(); }

  template <typename Element>
  ggml_tensor* input(const std::vector<int64_t>& sizes, const std::vector<Element>& values) {
    const ggml_type type = std::is_same_v<Element, float> ? GGML_TYPE_F32 : GGML_TYPE_I32;
    ggml_tensor* tensor = api().ggml_new_tensor(context(), type, std::ssize(sizes), sizes.data());
    tensor->data = memory_.emplace_back(values.size()).data();
    std::ranges::copy(values, static_cast<Element*>(tensor->data));
    return tensor;
  }

  ggml_tensor* add(ggml_tensor* node) {
    api().ggml_build_forward_expand(graph_, node);
    return node;
  }

  // Runs the graph in two pieces if `cut` is one of its nodes, as a scheduler does between back ends.
  void compute(const DeltaNetKernels* kernels, int32_t threads, const ggml_tensor* cut = nullptr) {
    const std::span nodes(graph_->nodes, graph_->n_nodes);
    for (ggml_tensor* node : nodes) {
      node->data = node->view_src != nullptr
                       ? static_cast<char*>(node->view_src->data) + node->view_offs
                       : static_cast<void*>(memory_.emplace_back(size_of(node), kUnwritten).data());
    }
    llama::cpu::use_kernels({.delta_net = kernels});
    llama::cpu::reset_work_counts();
    const llama::Owned<ggml_backend> backend(
        api().ggml_backend_init_by_type(GGML_BACKEND_DEVICE_TYPE_CPU, nullptr), api().ggml_backend_free);
    api().ggml_backend_set_n_threads(backend.get(), threads);
    const int32_t middle = std::ranges::find(nodes, cut) - nodes.begin();
    for (const auto& [first, end] : {std::pair{0, middle}, {middle, graph_->n_nodes}}) {
      ggml_cgraph piece = *graph_;
      piece.nodes += first;
      piece.n_nodes = end - first;
      EXPECT(api().ggml_backend_graph_compute(backend.get(), &piece) == GGML_STATUS_SUCCESS);
    }
  }

  static size_t size_of(const ggml_tensor* tensor) { return api().ggml_nbytes(tensor) / kFloat; }

 private:
  llama::Owned<ggml_context> context_{
      api().ggml_init({.mem_size = 1 << 20, .mem_buffer = nullptr, .no_alloc = true}), api().ggml_free};
  ggml_cgraph* graph_ = api().ggml_new_graph_custom(context_.get(), 128, false);
  std::deque<std::vector<float>> memory_;
};

std::vector<float> floats_of(const ggml_tensor* tensor) {
  const auto* data = static_cast<const float*>(tensor->data);
  return {data, data + Graph::size_of(tensor)};
}

// What llama.cpp does with the cells of its cache in one pass.
struct Cells {
  // The first that is written. The pass's sequences come first, and then those that are only moved.
  int32_t head;
  // The row that each begins from. A rollback adds kCells for each token.
  std::vector<int32_t> sources;
  // The row that is cleared for new sequences, or -1.
  int32_t zero = -1;
};

// The nodes of `build_rs` and `build_recurrent_attn`.
struct Layer {
  Layer(const DeltaNetShape& shape, const Cells& cells, int64_t gates_per_head = 1) {
    const llama::Api& call = api();
    ggml_context* context = graph.context();
    const DeltaNetScene scene(shape, 1);
    const int64_t size = shape.state_size();
    const size_t row = size * kFloat;
    const int64_t rows = int64_t{kCells} * shape.snapshots;
    cache = graph.input({size, rows}, random_floats(size * rows, -1, 1, 2));

    if (cells.zero >= 0)
      graph.add(GGML_FUNCTION(ggml_scale_inplace)(
          context, call.ggml_view_1d(context, cache, size, cells.zero * row), 0));
    ggml_tensor* sources = graph.input({std::ssize(cells.sources)}, cells.sources);
    gathered = call.ggml_get_rows(context, cache, sources);
    ggml_tensor* states = graph.add(call.ggml_view_2d(context, gathered, size, shape.sequences, row, 0));
    const int64_t moved = gathered->ne[1] - shape.sequences;
    graph.add(call.ggml_cpy(
        context, call.ggml_view_2d(context, gathered, size, moved, row, shape.sequences * row),
        call.ggml_view_2d(context, cache, size, moved, row, (cells.head + shape.sequences) * row)));
    // An allocator may give the memory of the row numbers to a later node.
    graph.add(
        call.ggml_cpy(context, graph.input({sources->ne[0]}, std::vector<int32_t>(sources->ne[0])), sources));

    ggml_tensor* vectors = graph.input({std::ssize(scene.vectors)}, scene.vectors);
    const auto heads_from = [&](int64_t first, int64_t heads) {
      return GGML_FUNCTION(ggml_view_4d)(
          context, vectors, shape.size, heads, shape.tokens, shape.sequences, shape.size * kFloat,
          scene.token_size * kFloat, scene.token_size * shape.tokens * kFloat, first * shape.size * kFloat);
    };
    net = call.ggml_gated_delta_net(
        context, heads_from(0, shape.key_heads), heads_from(shape.key_heads, shape.key_heads),
        heads_from(2 * shape.key_heads, shape.heads),
        graph.input({gates_per_head, shape.heads, shape.tokens, shape.sequences},
                    random_floats(gates_per_head * std::ssize(scene.gates), -1, 0, 3)),
        graph.input({1, shape.heads, shape.tokens, shape.sequences}, scene.betas),
        call.ggml_reshape_4d(context, states, shape.size, shape.size, shape.heads, shape.sequences),
        shape.snapshots);

    const int64_t outputs = std::ssize(scene.gates) * shape.size;
    const int64_t written = std::min(shape.tokens, shape.snapshots);
    snapshots = call.ggml_view_3d(context, net, size, shape.sequences, written, row, shape.sequences * row,
                                  outputs * kFloat);
    store = graph.add(call.ggml_cpy(context, snapshots,
                                    call.ggml_view_3d(context, cache, size, shape.sequences, written, row,
                                                      kCells * row, cells.head * row)));
    output = graph.add(call.ggml_cont(context, call.ggml_view_1d(context, net, outputs, 0)));
  }

  Graph graph;
  ggml_tensor* cache;
  ggml_tensor* gathered;
  ggml_tensor* net;
  ggml_tensor* snapshots;
  ggml_tensor* store;
  ggml_tensor* output;
};

uint64_t nets_computed_by_us() { return llama::cpu::work_counts().at(0).ours; }

// Any row may be any sequence's source, which is more than llama.cpp asks.
Cells random_cells(const DeltaNetShape& shape, uint32_t seed) {
  std::mt19937 random(seed);
  const auto below = [&](int32_t end) { return static_cast<int32_t>(random() % end); };
  const int32_t count = shape.sequences + below(3);
  Cells cells{.head = below(kCells - count + 1), .sources = {}};
  for (int32_t index = 0; index < count; ++index)
    cells.sources.push_back(kCells * below(2) * below(shape.snapshots) +
                            (below(3) == 0 ? cells.head + index : below(kCells)));
  if (below(3) == 0) cells.zero = cells.sources.front() = cells.sources.back() = cells.head + below(count);
  return cells;
}

TEST(the_delta_net_agrees_with_ggml_however_cells_are_shared_moved_and_rolled_back) {
  open_ggml();
  for (int32_t seed = 0; seed < by_effort(20, 80, 2000); ++seed) {
    DeltaNetShape shape = random_delta_net_shape(seed);
    shape.size = std::min(shape.size, 48);
    const Cells cells = random_cells(shape, seed + 1);
    Layer theirs(shape, cells);
    theirs.graph.compute(nullptr, 1);
    for (const DeltaNetKernels* kernels : kernels::supported_delta_net_kernels()) {
      set_context(text(kernels->name, ", seed ", seed, ", ", describe(shape)));
      Layer ours(shape, cells);
      ours.graph.compute(kernels, seed % 8 == 0 ? 2 : 1);
      EXPECT_EQUAL(nets_computed_by_us(), 1U);
      EXPECT_NEAR(largest_difference(floats_of(ours.output), floats_of(theirs.output)), 0, kMargin);
      EXPECT_NEAR(largest_difference(floats_of(ours.cache), floats_of(theirs.cache)), 0, kMargin);
    }
  }
}

constexpr DeltaNetShape kShape{
    .sequences = 2, .tokens = 3, .heads = 2, .key_heads = 1, .size = 16, .snapshots = 4};

TEST(states_that_nothing_else_overwrites_are_not_copied) {
  open_ggml();
  // The first sequence is rolled back by two tokens, and the second branches from an idle one.
  Layer layer(kShape, {.head = 1, .sources = {1 + 2 * kCells, 5}});
  layer.graph.compute(kernels::supported_delta_net_kernels().at(0), 1);
  for (const ggml_tensor* skipped : {layer.gathered, layer.snapshots})
    EXPECT(floats_of(skipped) == std::vector(Graph::size_of(skipped), kUnwritten));
}

TEST(other_delta_nets_stay_with_ggml) {
  open_ggml();
  const auto expect_ggml = [](const char* name, const DeltaNetShape& shape, int64_t gates_per_head,
                              auto alter) {
    set_context(name);
    std::vector<std::vector<float>> results;
    for (const DeltaNetKernels* kernels : {kernels::supported_delta_net_kernels().at(0), {}}) {
      Layer layer(shape, {.head = 0, .sources = {0, 1}}, gates_per_head);
      layer.graph.compute(kernels, 1, alter(layer));
      EXPECT_EQUAL(nets_computed_by_us(), 0U);
      results.push_back(floats_of(layer.cache));
    }
    EXPECT(results[0] == results[1]);
  };
  const auto whole = [](Layer& /*layer*/) { return nullptr; };
  DeltaNetShape odd_heads = kShape;
  odd_heads.size = 24;
  expect_ggml("odd heads", odd_heads, 1, whole);
  expect_ggml("a gate for each column", kShape, kShape.size, whole);
  expect_ggml("a cut before the net", kShape, 1, [](Layer& layer) { return layer.net; });
  expect_ggml("a cut before the store", kShape, 1, [](Layer& layer) { return layer.store; });
  for (const auto copy : {&Layer::gathered, &Layer::snapshots}) {
    const auto read = [&](Layer& layer) {
      return layer.graph.add(api().ggml_cont(layer.graph.context(), layer.*copy));
    };
    expect_ggml("another reader in a later piece", kShape, 1, read);
    expect_ggml("another reader", kShape, 1, [&](Layer& layer) {
      read(layer);
      return nullptr;
    });
    expect_ggml("an output", kShape, 1, [&](Layer& layer) {
      api().ggml_set_output(layer.*copy);
      return nullptr;
    });
  }
}

TEST(a_convolution_agrees_with_ggml_whatever_the_threads) {
  open_ggml();
  constexpr int64_t kChannels = 75;
  const auto convolved = [](int64_t taps, int64_t tokens, const DeltaNetKernels* kernels, int32_t threads) {
    Graph graph;
    const int64_t columns = taps - 1 + tokens;
    ggml_tensor* node = graph.add(GGML_FUNCTION(ggml_ssm_conv)(
        graph.context(),
        graph.input({columns, kChannels, 2}, random_floats(columns * kChannels * 2, -1, 1, 1)),
        graph.input({taps, kChannels}, random_floats(taps * kChannels, -1, 1, 2))));
    EXPECT_EQUAL(llama::cpu::is_supported_convolution(*node), taps == 4);
    graph.compute(kernels, threads);
    return floats_of(node);
  };
  const DeltaNetKernels* kernels = kernels::supported_delta_net_kernels().at(0);
  for (const auto& [taps, tokens] : {std::pair{4, 1}, {4, 9}, {3, 5}}) {
    const std::vector<float> ours = convolved(taps, tokens, kernels, 1);
    EXPECT_NEAR(largest_difference(ours, convolved(taps, tokens, nullptr, 1)), 0, kMargin);
    EXPECT(ours == convolved(taps, tokens, kernels, 2));
  }
}

// The cache after the store of `build_conv_state`.
std::vector<float> stored_windows(int64_t tokens, int64_t snapshots, const DeltaNetKernels* kernels,
                                  int32_t threads) {
  constexpr int64_t kChannels = 37;
  constexpr int64_t kSequences = 3;
  constexpr size_t kRow = 3 * kChannels * kFloat;
  Graph graph;
  ggml_context* context = graph.context();
  ggml_tensor* cache = graph.input({3 * kChannels, kCells * snapshots},
                                   random_floats(3 * kChannels * kCells * snapshots, -1, 1, 1));
  ggml_tensor* inputs = graph.input({3 + tokens, kChannels, kSequences},
                                    random_floats((3 + tokens) * kChannels * kSequences, -1, 1, 2));
  ggml_tensor* store = nullptr;
  if (snapshots == 1) {
    store = api().ggml_cpy(context,
                           api().ggml_view_3d(context, inputs, 3, kChannels, kSequences, inputs->nb[1],
                                              inputs->nb[2], tokens * kFloat),
                           api().ggml_view_2d(context, cache, 3 * kChannels, kSequences, kRow, 2 * kRow));
  } else {
    const int64_t windows = std::min(tokens + 1, snapshots);
    std::vector<int32_t> ages;
    for (int32_t age = windows - 1; age >= 0; --age) ages.push_back(age);
    const auto view = GGML_FUNCTION(ggml_view_4d);
    store = api().ggml_set_rows(
        context,
        view(context, cache, 3, snapshots, kChannels, kSequences, kCells * kRow, 3 * kFloat, kRow, 2 * kRow),
        view(context, inputs, 3, windows, kChannels, kSequences, kFloat, inputs->nb[1], inputs->nb[2],
             (tokens + 1 - windows) * kFloat),
        graph.input({windows}, ages));
  }
  EXPECT(llama::cpu::stores_windows(*graph.add(store)));
  graph.compute(kernels, threads);
  return floats_of(cache);
}

TEST(the_windows_of_a_convolution_are_stored_as_ggml_stores_them) {
  open_ggml();
  const DeltaNetKernels* kernels = kernels::supported_delta_net_kernels().at(0);
  for (const int64_t tokens : {1, 4, 9}) {
    for (const int64_t snapshots : {1, 2, 5}) {
      set_context(text(tokens, " tokens, ", snapshots, " snapshots"));
      EXPECT(stored_windows(tokens, snapshots, kernels, 2) == stored_windows(tokens, snapshots, nullptr, 1));
    }
  }
}

}  // namespace
}  // namespace gesso::test
