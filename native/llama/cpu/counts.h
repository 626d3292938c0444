#pragma once

#include <ggml.h>

#include <cstdint>
#include <vector>

// Counts, for the whole process, whose kernels computed the CPU's products of weights and its flash
// attention.
namespace gesso::llama::cpu {

// A kind of work: the products of weights of one type, or kAttention.
struct Work {
  ggml_type type;
  // ggml multiplies experts with other kernels than it does a single matrix.
  bool is_experts = false;

  bool operator==(const Work&) const = default;
};
constexpr Work kAttention{GGML_TYPE_COUNT};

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
