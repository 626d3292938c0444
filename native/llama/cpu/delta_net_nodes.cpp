#include "llama/cpu/delta_net_nodes.h"

#include <ggml-impl.h>

#include <algorithm>

#include "llama/api.h"

namespace gesso::llama::cpu {
namespace {

enum Source { kQueries, kKeys, kValues, kGates, kBetas, kStates, kSources };

const ggml_tensor* owner_of(const ggml_tensor* tensor) {
  return tensor->view_src != nullptr ? tensor->view_src : tensor;
}

int64_t stride(const ggml_tensor& tensor, int32_t dimension) {
  return static_cast<int64_t>(tensor.nb[dimension] / sizeof(float));
}

int64_t state_size(const ggml_tensor& net) {
  const auto& sizes = net.src[kStates]->ne;
  return sizes[0] * sizes[1] * sizes[2];
}

// ggml has checked the types and the other sizes. Kimi's gate for each column stays with it.
bool is_supported_net(const ggml_tensor& net) {
  if (net.op != GGML_OP_GATED_DELTA_NET || !runs(net)) return false;
  const auto& [size, heads, tokens, sequences] = net.src[kValues]->ne;
  const int64_t key_heads = net.src[kKeys]->ne[1];
  return size % kernels::kBandRows == 0 && size <= kernels::kLargestDeltaHead &&
         has_shape(*net.src[kQueries], {size, key_heads, tokens, sequences}) &&
         has_shape(*net.src[kKeys], {size, key_heads, tokens, sequences}) &&
         has_shape(*net.src[kGates], {1, heads, tokens, sequences}) &&
         has_shape(*net.src[kBetas], {1, heads, tokens, sequences}) &&
         std::all_of(net.src + kSources, std::end(net.src), [](auto* source) { return source == nullptr; });
}

// Whether the first rows of `gather` are the states of `net`.
bool gathers_states(const ggml_tensor& gather, const ggml_tensor& net) {
  return gather.op == GGML_OP_GET_ROWS && runs(gather) && has_rows_of_floats(*gather.src[0]) &&
         has_shape(gather, {state_size(net), gather.ne[1], 1, 1}) && gather.data == net.src[kStates]->data;
}

// Whether `store` copies each snapshot that `net` makes to a row of its own.
bool stores_snapshots(const ggml_tensor& store, const ggml_tensor& net) {
  if (store.op != GGML_OP_CPY || !runs(store)) return false;
  const auto& [size, heads, tokens, sequences] = net.src[kValues]->ne;
  const int64_t snapshots = std::min<int64_t>(tokens, net.op_params[0]);
  return api().ggml_is_contiguous(store.src[0]) &&
         store.src[0]->data == element<float>(net, 0, tokens * sequences) && has_rows_of_floats(store) &&
         has_shape(store, {state_size(net), sequences, snapshots, 1});
}

kernels::HeadVectors head_vectors(const ggml_tensor& tensor) {
  return {element<float>(tensor, 0, 0), stride(tensor, 1), stride(tensor, 2), stride(tensor, 3)};
}

}  // namespace

std::vector<DeltaNetNodes> DeltaNetNodes::find_in(const ggml_cgraph& graph) {
  std::vector<DeltaNetNodes> found;
  for (int32_t index = 0; index < graph.n_nodes; ++index) {
    if (auto nodes = around(graph, index)) found.push_back(std::move(*nodes));
  }
  return found;
}

std::optional<DeltaNetNodes> DeltaNetNodes::around(const ggml_cgraph& graph, int32_t index) {
  const ggml_tensor& net = *graph.nodes[index];
  if (!is_supported_net(net)) return {};

  // Nothing may run between the net and the store, which the kernel brings forward.
  int32_t last = index + 1;
  while (last < graph.n_nodes && is_view(*graph.nodes[last])) ++last;
  if (last == graph.n_nodes) return {};
  const ggml_tensor& store = *graph.nodes[last];
  if (!stores_snapshots(store, net) || !is_sole_reader(graph, index, *store.src[0], store)) return {};

  const ggml_tensor& cache = *owner_of(&store);
  const auto is_in_cache = [&](const ggml_tensor* tensor) {
    return overlap(bytes_of(*tensor), bytes_of(cache));
  };
  if (std::any_of(net.src, net.src + kSources, is_in_cache)) return {};

  DeltaNetNodes nodes;
  const ggml_tensor& gather = *owner_of(net.src[kStates]);
  int32_t first = index - 1;
  for (; first >= 0 && graph.nodes[first] != &gather; --first) {
    const ggml_tensor* node = graph.nodes[first];
    if (node->op == GGML_OP_GATED_DELTA_NET) return {};
    if (!is_view(*node) && is_in_cache(node)) nodes.overwritten_.push_back(bytes_of(*node));
  }
  // The store keeps the cache alive for as long as the kernel reads it.
  if (first < 0 || !gathers_states(gather, net) || owner_of(gather.src[0]) != &cache ||
      !is_sole_reader(graph, first, *net.src[kStates], net))
    return {};

  nodes.gather_ = &gather;
  nodes.net_ = &net;
  nodes.store_ = &store;
  nodes.states_.resize(store.ne[1]);
  return nodes;
}

bool DeltaNetNodes::includes(const ggml_tensor& node) const {
  return &node == gather_ || &node == net_ || &node == store_;
}

void DeltaNetNodes::gather(int32_t thread, int32_t threads) {
  const int64_t size = gather_->ne[0];
  const int64_t first = size * thread / threads;
  const int64_t end = size * (thread + 1) / threads;
  for (int64_t row = 0; row < gather_->ne[1]; ++row) {
    const float* cached = element<float>(*gather_->src[0], 0, *element<int32_t>(*gather_->src[1], row, 0));
    float* copy = element<float>(*gather_, 0, row);
    const bool is_advanced = row < std::ssize(states_);
    const bool stays = is_advanced && survives(std::as_bytes(std::span(cached, size)), row);
    if (!stays) std::copy(cached + first, cached + end, copy + first);
    if (is_advanced && thread == 0) states_[row] = stays ? cached : copy;
  }
}

// The kernel reads a band before it writes it, so a sequence may overwrite its own state.
bool DeltaNetNodes::survives(Bytes state, int64_t sequence) const {
  for (int64_t writer = 0; writer < store_->ne[1]; ++writer) {
    for (int64_t age = 0; age < store_->ne[2]; ++age) {
      const Bytes snapshot(element<std::byte>(*store_, 0, writer, age), state.size());
      if (overlap(snapshot, state) && (writer != sequence || snapshot.data() != state.data())) return false;
    }
  }
  return std::ranges::none_of(overwritten_, [&](Bytes written) { return overlap(written, state); });
}

kernels::DeltaNet DeltaNetNodes::operands() const {
  const ggml_tensor& values = *net_->src[kValues];
  return {.sequences = static_cast<int32_t>(values.ne[3]),
          .tokens = static_cast<int32_t>(values.ne[2]),
          .heads = static_cast<int32_t>(values.ne[1]),
          .key_heads = static_cast<int32_t>(net_->src[kKeys]->ne[1]),
          .size = static_cast<int32_t>(values.ne[0]),
          .queries = head_vectors(*net_->src[kQueries]),
          .keys = head_vectors(*net_->src[kKeys]),
          .values = head_vectors(values),
          .gates = element<float>(*net_->src[kGates], 0, 0),
          .betas = element<float>(*net_->src[kBetas], 0, 0),
          .states = states_.data(),
          .snapshots = {.data = element<float>(*store_, 0, 0),
                        .count = static_cast<int32_t>(store_->ne[2]),
                        .snapshot_stride = stride(*store_, 2),
                        .sequence_stride = stride(*store_, 1)},
          .output = element<float>(*net_, 0, 0)};
}

}  // namespace gesso::llama::cpu
