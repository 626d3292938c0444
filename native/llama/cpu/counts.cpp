#include "llama/cpu/counts.h"

#include <ggml-backend-impl.h>

#include <array>
#include <atomic>

namespace gesso::llama::cpu {
namespace {

struct Counters {
  std::atomic<uint64_t> ours;
  std::atomic<uint64_t> ggml;
};

// By twice the type, plus one for experts.
std::array<Counters, 2 * GGML_TYPE_COUNT + 1> counters;

bool multiplies_weights(const ggml_tensor& node) {
  return (node.op == GGML_OP_MUL_MAT || node.op == GGML_OP_MUL_MAT_ID) && node.src[0]->buffer != nullptr &&
         node.src[0]->buffer->usage == GGML_BACKEND_BUFFER_USAGE_WEIGHTS;
}

}  // namespace

void count_node(const ggml_tensor& node, bool is_ours) {
  const bool attends = node.op == GGML_OP_FLASH_ATTN_EXT;
  if (!attends && !multiplies_weights(node)) return;
  const size_t type = attends ? kAttention.type : node.src[0]->type;
  Counters& counter = counters[2 * type + (node.op == GGML_OP_MUL_MAT_ID ? 1 : 0)];
  (is_ours ? counter.ours : counter.ggml).fetch_add(1, std::memory_order_relaxed);
}

std::vector<WorkCount> work_counts() {
  std::vector<WorkCount> counts;
  for (size_t index = 0; index < counters.size(); ++index) {
    const Work work{static_cast<ggml_type>(index / 2), index % 2 == 1};
    const WorkCount count{work, counters[index].ours, counters[index].ggml};
    if (count.ours + count.ggml > 0) counts.push_back(count);
  }
  return counts;
}

void reset_work_counts() {
  for (Counters& counter : counters) counter.ours = counter.ggml = 0;
}

}  // namespace gesso::llama::cpu
