#include "llama/cpu/graph.h"

#include <ggml-impl.h>

#include <algorithm>
#include <span>

#include "kernels/delta_net/delta_net.h"
#include "llama/cpu/attention_node.h"
#include "llama/cpu/convolution.h"
#include "llama/cpu/counts.h"
#include "llama/cpu/nodes.h"
#include "llama/cpu/packed_weights.h"

namespace gesso::llama::cpu {
namespace {

constexpr size_t kMostStepsPerNode = 3;
// One thread quantises this many activations in about the time that all would take to wait for each other.
constexpr int64_t kFewActivations = 16384;

bool share_activations(const ggml_tensor& first, const ggml_tensor& second, const KernelChoice& choice) {
  return first.src[1] == second.src[1] && first.src[2] == second.src[2] &&
         matrix_of(*first.src[0], choice).kernels == matrix_of(*second.src[0], choice).kernels;
}

}  // namespace

KernelGraph::KernelGraph() : copy_(std::make_unique<ggml_cgraph>()), context_(nullptr, api().ggml_free) {}

KernelGraph::~KernelGraph() = default;

ggml_cgraph* KernelGraph::from(const ggml_cgraph& graph, const KernelChoice& choice) {
  const std::span nodes(graph.nodes, graph.n_nodes);
  if (const size_t needed = kMostStepsPerNode * nodes.size() + 1; needed > capacity_) {
    capacity_ = needed;
    context_.reset(api().ggml_init(
        {.mem_size = capacity_ * api().ggml_tensor_overhead(), .mem_buffer = nullptr, .no_alloc = true}));
  }
  api().ggml_reset(context_.get());
  nodes_.clear();
  steps_.clear();
  quantized_for_ = nullptr;
  choice_ = choice;
  masks_arranged_ = 0;
  for (Mask& mask : masks_) mask.arranged_for = nullptr;
  delta_nets_.clear();
  if (choice.delta_net != nullptr) delta_nets_ = DeltaNetNodes::find_in(graph);
  auto delta_net = delta_nets_.begin();
  for (ggml_tensor* node : nodes) {
    if (!runs(*node)) {
      nodes_.push_back(node);
      continue;
    }
    if (delta_net != delta_nets_.end() && delta_net->includes(*node)) {
      // The kernel has written what the last of the three nodes would copy.
      if (node->op == GGML_OP_CPY) {
        ++delta_net;
      } else {
        add_step(node->op == GGML_OP_GET_ROWS ? &KernelGraph::gather_states : &KernelGraph::advance_states,
                 node)
            .delta_net = &*delta_net;
      }
    } else if (choice.delta_net != nullptr && is_supported_convolution(*node)) {
      add_step(&KernelGraph::convolve, node);
    } else if (choice.delta_net != nullptr && stores_windows(*node)) {
      add_step(&KernelGraph::store_windows, node);
    } else if (choice.attention != nullptr && is_supported_attention(*node)) {
      add_attention(node);
    } else if (is_our_product(*node, choice)) {
      add_product(node);
    } else if (is_packed_lookup(*node)) {
      add_step(&KernelGraph::look_up, node);
    } else {
      for (const ggml_tensor* source : node->src) {
        if (source != nullptr) unpack(*source);
      }
      nodes_.push_back(node);
    }
    count_node(*node, /*is_ours=*/nodes_.back() != node);
  }
  // The copy shares the counts of each tensor's uses, by which ggml decides what it may fuse.
  *copy_ = graph;
  copy_->nodes = nodes_.data();
  copy_->size = copy_->n_nodes = static_cast<int>(nodes_.size());
  return copy_.get();
}

KernelGraph::Step& KernelGraph::add_step(decltype(Step::run) run, ggml_tensor* node) {
  const auto perform = [](ggml_tensor* /*result*/, int thread, int threads, void* data) {
    Step& step = *static_cast<Step*>(data);
    (step.graph->*step.run)(step, thread, threads);
  };
  Step& step = steps_.emplace_back();
  step.graph = this;
  step.run = run;
  step.node = node;
  ggml_tensor* custom = api().ggml_custom_4d(context_.get(), GGML_TYPE_F32, 1, 1, 1, 1, nullptr, 0, perform,
                                             GGML_N_TASKS_MAX, &step);
  custom->flags |= GGML_TENSOR_FLAG_COMPUTE;
  nodes_.push_back(custom);
  return step;
}

void KernelGraph::add_product(ggml_tensor* node) {
  if (quantized_for_ == nullptr || !share_activations(*quantized_for_, *node, choice_)) {
    if (rows_of(*node) == 1 || rows_of(*node) * node->src[1]->ne[0] <= kFewActivations) {
      add_step(&KernelGraph::arrange_and_quantize, node);
    } else {
      add_step(&KernelGraph::arrange, node);
      add_step(&KernelGraph::quantize, node);
    }
    quantized_for_ = node;
  }
  add_step(&KernelGraph::multiply, node);
}

void KernelGraph::add_attention(ggml_tensor* node) {
  auto mask = std::ranges::find_if(masks_, [&](const Mask& candidate) {
    return candidate.arranged_for != nullptr && share_mask(*candidate.arranged_for, *node);
  });
  if (mask == masks_.end()) {
    mask = masks_.begin() + masks_arranged_++ % masks_.size();
    mask->arranged_for = node;
    add_step(&KernelGraph::arrange_mask, node).attention = &mask->attention;
  }
  add_step(&KernelGraph::attend, node).attention = &mask->attention;
}

void KernelGraph::arrange(Step& step, int32_t thread, int32_t /*threads*/) {
  if (thread != 0) return;
  const ggml_tensor& node = *step.node;
  const ggml_tensor& input = *node.src[1];
  rows_.clear();
  for (int32_t row = 0; row < rows_of(node); ++row) {
    // With experts, `i1` counts a token's choices, which may all read one row, and `i2` counts the tokens.
    const int64_t i1 = row % node.ne[1];
    const int64_t i2 = row / node.ne[1] % node.ne[2];
    const int64_t i3 = row / node.ne[1] / node.ne[2];
    rows_.push_back({.values = element<float>(input, 0, i1 % input.ne[1], i2, i3),
                     .matrix = node.op == GGML_OP_MUL_MAT_ID ? *element<int32_t>(*node.src[2], i1, i2) : 0,
                     .output = row});
  }
  activations_.arrange(*matrix_of(*node.src[0], choice_).kernels, input.ne[0], rows_);
}

void KernelGraph::quantize(Step& /*step*/, int32_t thread, int32_t threads) {
  activations_.quantize(thread, threads);
}

void KernelGraph::arrange_and_quantize(Step& step, int32_t thread, int32_t threads) {
  arrange(step, thread, threads);
  if (thread == 0) activations_.quantize(0, 1);
}

void KernelGraph::multiply(Step& step, int32_t /*thread*/, int32_t threads) {
  const ggml_tensor& weights = *step.node->src[0];
  activations_.multiply(matrix_of(weights, choice_), static_cast<const std::byte*>(weights.data),
                        static_cast<float*>(step.node->data), step.progress, threads);
}

void KernelGraph::look_up(Step& step, int32_t thread, int32_t threads) {
  cpu::look_up(*step.node, thread, threads);
}

void KernelGraph::arrange_mask(Step& step, int32_t thread, int32_t threads) {
  if (thread != 0) return;
  step.attention->arrange(*choice_.attention, attention_shape(*step.node), attention_mask(*step.node),
                          threads);
}

void KernelGraph::attend(Step& step, int32_t thread, int32_t /*threads*/) {
  step.attention->attend(attention_operands(*step.node), step.progress, thread);
}

void KernelGraph::gather_states(Step& step, int32_t thread, int32_t threads) {
  step.delta_net->gather(thread, threads);
}

void KernelGraph::advance_states(Step& step, int32_t /*thread*/, int32_t threads) {
  kernels::advance(*choice_.delta_net, step.delta_net->operands(), step.progress, threads);
}

void KernelGraph::convolve(Step& step, int32_t thread, int32_t threads) {
  cpu::convolve(*step.node, thread, threads);
}

void KernelGraph::store_windows(Step& step, int32_t thread, int32_t threads) {
  cpu::store_windows(*step.node, thread, threads);
}

}  // namespace gesso::llama::cpu
