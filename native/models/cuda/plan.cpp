#include "models/cuda/plan.h"

#include <ggml-impl.h>

#include <algorithm>
#include <bit>
#include <map>
#include <span>

#include "llama/cpu/nodes.h"

namespace gesso::models::cuda {
namespace {

using llama::api;
using llama::cpu::is_view;
using llama::cpu::rows_of;
using llama::cpu::runs;

// These keep a grid within 65,535 blocks along y.
constexpr int64_t kMostOutputs = 1 << 20;
constexpr int64_t kMostRows = 1 << 20;
// The kernels reach activations by offsets of 32 bits.
constexpr size_t kMostInputBytes = size_t{1} << 31;
constexpr size_t kScratchAlignment = 256;

// From Ampere on, every card lets a block have this much.
constexpr uint32_t kLeastSharedBytes = 99 * 1024;
static_assert(kAmpereTilings.narrow.shared_bytes(Format::kQ8_0) <= kLeastSharedBytes);

const std::map<ggml_type, Format> kFormats{{GGML_TYPE_Q4_K, Format::kQ4K},
                                           {GGML_TYPE_Q6_K, Format::kQ6K},
                                           {GGML_TYPE_Q5_0, Format::kQ5_0},
                                           {GGML_TYPE_Q8_0, Format::kQ8_0}};

uint32_t narrow(int64_t count) { return static_cast<uint32_t>(count); }
uint32_t pieces(uint32_t whole, uint32_t piece) { return (whole + piece - 1) / piece; }

bool is_packed(const ggml_tensor& tensor) {
  return api().ggml_is_contiguous(&tensor) && std::bit_cast<uintptr_t>(tensor.data) % kChunkBytes == 0;
}

bool holds_floats(const ggml_tensor& tensor) { return tensor.type == GGML_TYPE_F32 && is_packed(tensor); }
const float* floats_of(const ggml_tensor& tensor) { return static_cast<const float*>(tensor.data); }

bool has_usual_shape(const ggml_tensor& product) {
  const ggml_tensor& weights = *product.src[0];
  const ggml_tensor& input = *product.src[1];
  if (!is_packed(weights) || !holds_floats(input) || !holds_floats(product)) return false;
  if (weights.ne[1] % kLaneRows != 0 || weights.ne[1] > kMostRows || rows_of(product) > kMostOutputs)
    return false;
  if (api().ggml_nbytes(&input) > kMostInputBytes) return false;
  if (product.op == GGML_OP_MUL_MAT) return rows_of(weights) == weights.ne[1];
  return weights.ne[2] <= kMostExperts && product.src[2]->nb[0] == sizeof(int32_t) &&
         (input.ne[1] == 1 || input.ne[1] == product.ne[1]);
}

using Products = std::span<ggml_tensor* const>;

// Rows can run on into the next matrix only if the first ends with a whole chunk.
bool are_twins(const ggml_tensor& first, const ggml_tensor& second) {
  return first.type == second.type && first.ne[1] == second.ne[1] && first.ne[2] == 1 &&
         first.nb[2] % kChunkBytes == 0;
}

std::vector<Matrix> matrices_of(Products products) {
  std::vector<Matrix> matrices;
  for (size_t index = 0; index < products.size(); ++index) {
    const ggml_tensor& weights = *products[index]->src[0];
    const auto* blocks = static_cast<const uint8_t*>(weights.data);
    auto* output = static_cast<float*>(products[index]->data);
    if (index > 0 && matrices.back().twin_weights == nullptr &&
        are_twins(*products[index - 1]->src[0], weights)) {
      matrices.back().twin_weights = blocks;
      matrices.back().twin_output = output;
    } else {
      matrices.push_back({blocks, output, narrow(weights.ne[1]), static_cast<uint32_t>(weights.nb[1]),
                          kFormats.at(weights.type), nullptr, nullptr});
    }
  }
  return matrices;
}

class Planner {
 public:
  Planner(const ggml_cgraph& graph, const Choice& choice, const Capabilities& card, void* scratch)
      : graph_(graph), choice_(choice), card_(card), scratch_(std::bit_cast<uintptr_t>(scratch)) {}

  Plan make() && {
    for (int32_t index = 0; index < graph_.n_nodes; ++index) {
      if (is_ours(index)) {
        index = take_products(index) - 1;
      } else if (graph_.nodes[index]->op == GGML_OP_MUL_MAT_ID) {
        plan_.can_be_recorded = false;
      }
    }
    leave_to_ggml(graph_.n_nodes);
    return std::move(plan_);
  }

 private:
  [[nodiscard]] bool is_ours(int32_t index) const {
    const ggml_tensor& node = *graph_.nodes[index];
    return is_product(node) && runs(node) && judge(node, choice_) == Verdict::kOurs;
  }

  void leave_to_ggml(int32_t end) {
    Nodes nodes(graph_.nodes + planned_, graph_.nodes + end);
    if (!std::ranges::all_of(nodes, [](const ggml_tensor* node) { return is_view(*node); }))
      plan_.steps.emplace_back(std::move(nodes));
  }

  // Returns the index after the last product that it takes.
  int32_t take_products(int32_t first) {
    const ggml_tensor& product = *graph_.nodes[first];
    int32_t end = first + 1;
    while (end < graph_.n_nodes && narrow(end - first) < kMostMatrices && is_ours(end) &&
           graph_.nodes[end]->src[1] == product.src[1] && graph_.nodes[end]->src[2] == product.src[2] &&
           graph_.nodes[end]->src[0]->ne[2] == product.src[0]->ne[2]) {
      ++end;
    }
    const ggml_tensor& input = *product.src[1];
    Preparation preparation{.inputs = {},
                            .values = floats_of(input),
                            .gates = nullptr,
                            .gains = nullptr,
                            .stride = narrow(input.ne[0]),
                            .epsilon = 0};
    leave_to_ggml(absorb_producers(first, end - first, preparation));
    planned_ = end;
    add_launches({graph_.nodes + first, graph_.nodes + end}, preparation);
    return end;
  }

  // Returns the index of the first node whose work `preparation` now does.
  int32_t absorb_producers(int32_t first_product, int32_t readers, Preparation& preparation) const {
    int32_t index = first_product;
    const auto step_back_to = [&](const ggml_tensor* node, ggml_op op) {
      if (index == planned_ || graph_.nodes[index - 1] != node || node->op != op) return false;
      if (ggml_node_get_use_count(&graph_, index - 1) != readers) return false;
      if ((node->flags & GGML_TENSOR_FLAG_OUTPUT) != 0 || node->ne[0] != preparation.stride) return false;
      --index;
      readers = 1;
      return true;
    };
    const ggml_tensor* node = graph_.nodes[first_product]->src[1];
    if (step_back_to(node, GGML_OP_RESHAPE)) node = node->src[0];
    if (node->view_src != nullptr) return first_product;
    const ggml_tensor* left = node->src[0];
    const ggml_tensor* right = node->src[1];

    if (step_back_to(node, GGML_OP_GLU)) {
      const bool is_swapped = ggml_get_op_params_i32(node, 1) != 0;
      if (ggml_get_op_params_i32(node, 0) != GGML_GLU_OP_GEGLU || is_swapped) return first_product;
      if (!holds_floats(*left) || (right != nullptr && !holds_floats(*right))) return first_product;
      preparation.gates = floats_of(*left);
      preparation.values = right != nullptr ? floats_of(*right) : floats_of(*left) + node->ne[0];
      preparation.stride = narrow(left->ne[0]);
      return index;
    }
    if (step_back_to(node, GGML_OP_MUL) && step_back_to(left, GGML_OP_RMS_NORM) &&
        holds_floats(*left->src[0]) && holds_floats(*right) &&
        llama::cpu::has_shape(*right, {node->ne[0], 1, 1, 1})) {
      preparation.values = floats_of(*left->src[0]);
      preparation.gains = floats_of(*right);
      preparation.epsilon = ggml_get_op_params_f32(left, 0);
      return index;
    }
    return first_product;
  }

  void add_launches(Products products, Preparation preparation) {
    const ggml_tensor& product = *products[0];
    const uint32_t outputs = narrow(rows_of(product));
    const uint32_t input_rows = narrow(rows_of(*product.src[1]));
    const uint32_t experts = narrow(product.src[0]->ne[2]);
    const bool is_wide = outputs > experts * card_.tilings.narrow.tokens &&
                         shared_bytes_for(card_.tilings.wide, products) <= card_.shared_bytes;
    const Tiling& tiling = is_wide ? card_.tilings.wide : card_.tilings.narrow;

    const bool has_experts = product.op == GGML_OP_MUL_MAT_ID;
    if (has_experts) sort(*product.src[2], experts, tiling.tokens);
    size_t used = sorted_bytes_;
    Inputs& inputs = preparation.inputs;
    inputs.columns = narrow(product.src[1]->ne[0]);
    inputs.scales = take_scratch<float>(used, input_rows);
    inputs.halves = take_scratch<uint8_t>(used, size_t{input_rows} * inputs.slabs() * kSlabInputBytes);
    plan_.steps.emplace_back(Launch{Kernel::kPrepareInputs, input_rows, 1, kPrepareThreads,
                                    2 * kLanes * sizeof(float), preparation});

    Multiplication job{.matrices = {},
                       .inputs = inputs,
                       .outputs = outputs,
                       .outputs_per_input = outputs / input_rows,
                       .groups = has_experts ? sorting_.groups : nullptr,
                       .order = has_experts ? sorting_.order : nullptr};
    std::ranges::copy(matrices_of(products), job.matrices);
    uint32_t row_tiles = 0;
    for (const Matrix& matrix : job.matrices) row_tiles += pieces(matrix.joined_rows(), tiling.rows());
    plan_.steps.emplace_back(Launch{is_wide ? Kernel::kMultiplyWide : Kernel::kMultiplyNarrow,
                                    has_experts ? row_tiles : pieces(outputs, tiling.tokens),
                                    has_experts ? sorting_.group_count : row_tiles, tiling.threads(),
                                    shared_bytes_for(tiling, products), job});
  }

  static uint32_t shared_bytes_for(const Tiling& tiling, Products products) {
    uint32_t most = 0;
    for (const ggml_tensor* product : products)
      most = std::max(most, tiling.shared_bytes(kFormats.at(product->src[0]->type)));
    return most;
  }

  // The products of one block share their routing, so the result stays at the start of the scratch.
  void sort(const ggml_tensor& chosen, uint32_t experts, uint32_t group_size) {
    if (sorted_ == &chosen && sorting_.experts == experts && sorting_.group_size == group_size) return;
    const uint32_t choices = narrow(chosen.ne[0] * chosen.ne[1]);
    // At worst, each expert that is in use has one group that is not full.
    const uint32_t group_count = choices / group_size + std::min(experts, choices);
    sorted_ = &chosen;
    sorted_bytes_ = 0;
    sorting_ = {.chosen = static_cast<const int32_t*>(chosen.data),
                .stride = static_cast<uint32_t>(chosen.nb[1] / sizeof(int32_t)),
                .experts_used = narrow(chosen.ne[0]),
                .choices = choices,
                .experts = experts,
                .group_size = group_size,
                .group_count = group_count,
                .groups = take_scratch<Group>(sorted_bytes_, group_count),
                .order = take_scratch<uint32_t>(sorted_bytes_, choices)};
    plan_.steps.emplace_back(Launch{Kernel::kSortChoices, 1, 1, kMostExperts,
                                    (2 * kMostExperts + 2) * sizeof(uint32_t), sorting_});
  }

  template <typename Element>
  Element* take_scratch(size_t& used, size_t count) {
    auto* start = std::bit_cast<Element*>(scratch_ + used);
    used += GGML_PAD(count * sizeof(Element), kScratchAlignment);
    plan_.scratch_bytes = std::max(plan_.scratch_bytes, used);
    return start;
  }

  const ggml_cgraph& graph_;
  Choice choice_;
  Capabilities card_;
  uintptr_t scratch_;

  Plan plan_;
  // The nodes before this one are in the plan.
  int32_t planned_ = 0;
  const ggml_tensor* sorted_ = nullptr;
  Sorting sorting_{};
  size_t sorted_bytes_ = 0;
};

}  // namespace

bool is_product(const ggml_tensor& node) {
  return node.op == GGML_OP_MUL_MAT || node.op == GGML_OP_MUL_MAT_ID;
}

Verdict judge(const ggml_tensor& product, const Choice& choice) {
  if (!kFormats.contains(product.src[0]->type)) return Verdict::kNoKernel;
  if (!has_usual_shape(product)) return Verdict::kShape;
  return (product.op == GGML_OP_MUL_MAT ? choice.dense : choice.experts) ? Verdict::kOurs
                                                                         : Verdict::kNotChosen;
}

Plan make_plan(const ggml_cgraph& graph, const Choice& choice, const Capabilities& card, void* scratch) {
  return Planner(graph, choice, card, scratch).make();
}

}  // namespace gesso::models::cuda
