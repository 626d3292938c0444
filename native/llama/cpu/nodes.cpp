#include "llama/cpu/nodes.h"

#include <ggml-impl.h>

#include <algorithm>
#include <functional>

#include "llama/api.h"

namespace gesso::llama::cpu {

Bytes bytes_of(const ggml_tensor& tensor) {
  return {static_cast<const std::byte*>(tensor.data), api().ggml_nbytes(&tensor)};
}

bool overlap(Bytes first, Bytes second) {
  constexpr std::less<> kPrecedes;
  return !first.empty() && !second.empty() && kPrecedes(first.data(), second.data() + second.size()) &&
         kPrecedes(second.data(), first.data() + first.size());
}

bool is_view(const ggml_tensor& node) { return ggml_op_is_empty(node.op); }

bool is_sole_reader(const ggml_cgraph& graph, int32_t index, const ggml_tensor& part,
                    const ggml_tensor& reader) {
  const ggml_tensor* tensor = graph.nodes[index];
  const bool shows_part = overlap(bytes_of(*tensor), bytes_of(part));
  if (shows_part && (tensor->flags & GGML_TENSOR_FLAG_OUTPUT) != 0) return false;
  int64_t uses = ggml_node_get_use_count(&graph, index);
  for (int32_t later = index + 1; later < graph.n_nodes && uses > 0; ++later) {
    const ggml_tensor& user = *graph.nodes[later];
    const int64_t count = std::ranges::count(user.src, tensor);
    if (count == 0) continue;
    uses -= count;
    const bool is_harmless = is_view(user)
                                 ? is_sole_reader(graph, later, part, reader)
                                 : !shows_part || (&user == &reader && tensor == &part && count == 1);
    if (!is_harmless) return false;
  }
  return uses == 0;
}

}  // namespace gesso::llama::cpu
