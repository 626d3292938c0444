#include "llama/cpu/counts.h"

#include <ggml-backend-impl.h>

#include <algorithm>
#include <array>
#include <atomic>

namespace gesso::llama::cpu {
namespace {

struct Counters {
  std::atomic<uint64_t> ours;
  std::atomic<uint64_t> ggml;
};

constexpr std::array kOps{GGML_OP_MUL_MAT, GGML_OP_MUL_MAT_ID, kAttention.op, kDeltaNet.op};

// Each of kOps in turn has one for each type.
std::array<Counters, GGML_TYPE_COUNT * kOps.size()> counters;

bool are_weights(const ggml_tensor& tensor) {
  return tensor.buffer != nullptr && tensor.buffer->usage == GGML_BACKEND_BUFFER_USAGE_WEIGHTS;
}

}  // namespace

void count_node(const ggml_tensor& node, bool is_ours) {
  const size_t op = std::ranges::find(kOps, node.op) - kOps.begin();
  const bool multiplies = node.op == GGML_OP_MUL_MAT || node.op == GGML_OP_MUL_MAT_ID;
  if (op == kOps.size() || (multiplies && !are_weights(*node.src[0]))) return;
  const Work work = multiplies ? Work{node.op, node.src[0]->type} : Work{node.op};
  Counters& counter = counters[op * GGML_TYPE_COUNT + work.type];
  (is_ours ? counter.ours : counter.ggml).fetch_add(1, std::memory_order_relaxed);
}

std::vector<WorkCount> work_counts() {
  std::vector<WorkCount> counts;
  for (size_t index = 0; index < counters.size(); ++index) {
    const Work work{kOps[index / GGML_TYPE_COUNT], static_cast<ggml_type>(index % GGML_TYPE_COUNT)};
    const WorkCount count{work, counters[index].ours, counters[index].ggml};
    if (count.ours + count.ggml > 0) counts.push_back(count);
  }
  return counts;
}

void reset_work_counts() {
  for (Counters& counter : counters) counter.ours = counter.ggml = 0;
}

}  // namespace gesso::llama::cpu
