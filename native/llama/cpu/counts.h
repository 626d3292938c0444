#pragma once

#include <ggml.h>

#include <cstdint>
#include <vector>

// Counts, for the whole process, whose kernels computed the CPU's products of weights, its flash
// attention and its delta nets.
namespace gesso::llama::cpu {

// A kind of work: an operation and, for a product, the type of its weights.
struct Work {
  ggml_op op;
  ggml_type type = GGML_TYPE_F32;

  bool operator==(const Work&) const = default;
};
constexpr Work kAttention{GGML_OP_FLASH_ATTN_EXT};
constexpr Work kDeltaNet{GGML_OP_GATED_DELTA_NET};

struct WorkCount {
  Work work;
  uint64_t ours;
  uint64_t ggml;
};

// Takes any node that is about to run.
void count_node(const ggml_tensor& node, bool is_ours);

// Each kind of work that has run since the counts were last reset.
std::vector<WorkCount> work_counts();
void reset_work_counts();

}  // namespace gesso::llama::cpu
