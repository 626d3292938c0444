#include "llama/cpu/attention_node.h"

#include <algorithm>
#include <bit>

namespace gesso::llama::cpu {
namespace {

enum Source { kQueries, kKeys, kValues, kMask, kSinks, kCells, kSources };
// Two more follow: a precision, and a bound on the cells that a row sees. Sums in F32 over the cells that
// the mask shows need neither.
enum Parameter { kScale, kMaxBias, kSoftCap };

float parameter(const ggml_tensor& node, Parameter index) {
  return std::bit_cast<float>(node.op_params[index]);
}

template <typename Element>
const Element* data_of(const ggml_tensor* tensor) {
  return tensor == nullptr ? nullptr : static_cast<const Element*>(tensor->data);
}

int64_t stride(const ggml_tensor& tensor, int32_t dimension) {
  return tensor.ne[dimension] == 1 ? 0 : static_cast<int64_t>(tensor.nb[dimension]);
}

bool is_supported_cache(const ggml_tensor& cache) {
  return (cache.type == GGML_TYPE_F16 || cache.type == GGML_TYPE_Q8_0) &&
         cache.ne[0] % kernels::kWidestVector == 0;
}

kernels::CacheView cache_view(const ggml_tensor& cache) {
  return {.data = data_of<std::byte>(&cache),
          .type = cache.type == GGML_TYPE_F16 ? kernels::CacheType::kF16 : kernels::CacheType::kQ8_0,
          .cell_stride = static_cast<int64_t>(cache.nb[1]),
          .head_stride = stride(cache, 2)};
}

}  // namespace

bool is_supported_attention(const ggml_tensor& node) {
  if (node.op != GGML_OP_FLASH_ATTN_EXT) return false;
  const ggml_tensor& queries = *node.src[kQueries];
  const ggml_tensor* mask = node.src[kMask];
  // ALiBi, and a mask for each head, would give the heads of a group different biases.
  const bool plain_mask = parameter(node, kMaxBias) == 0 &&
                          (mask == nullptr || (mask->ne[0] == attention_shape(node).columns &&
                                               mask->ne[1] == queries.ne[1] && mask->ne[2] == 1));
  return plain_mask && queries.type == GGML_TYPE_F32 && is_supported_cache(*node.src[kKeys]) &&
         is_supported_cache(*node.src[kValues]) && node.src[kKeys]->ne[2] == node.src[kValues]->ne[2] &&
         std::all_of(node.src + kSources, std::end(node.src), [](auto* source) { return source == nullptr; });
}

bool share_mask(const ggml_tensor& first, const ggml_tensor& second) {
  return first.src[kMask] == second.src[kMask] && first.src[kCells] == second.src[kCells] &&
         attention_shape(first) == attention_shape(second);
}

kernels::AttentionShape attention_shape(const ggml_tensor& node) {
  const ggml_tensor& queries = *node.src[kQueries];
  const ggml_tensor& keys = *node.src[kKeys];
  const ggml_tensor* cells = node.src[kCells];
  return {.slices = static_cast<int32_t>(queries.ne[3]),
          .tokens = static_cast<int32_t>(queries.ne[1]),
          .columns = static_cast<int32_t>(cells != nullptr ? cells->ne[0] : keys.ne[1]),
          .kv_heads = static_cast<int32_t>(keys.ne[2]),
          .group = static_cast<int32_t>(queries.ne[2] / keys.ne[2]),
          .key_size = static_cast<int32_t>(keys.ne[0]),
          .value_size = static_cast<int32_t>(node.ne[0])};
}

kernels::AttentionMask attention_mask(const ggml_tensor& node) {
  const ggml_tensor* mask = node.src[kMask];
  return {.biases = data_of<uint16_t>(mask),
          .slices = mask == nullptr ? 1 : static_cast<int32_t>(mask->ne[3]),
          .cells = data_of<int32_t>(node.src[kCells])};
}

kernels::AttentionOperands attention_operands(const ggml_tensor& node) {
  const ggml_tensor& queries = *node.src[kQueries];
  return {.queries = data_of<std::byte>(&queries),
          .query_token_stride = stride(queries, 1),
          .query_head_stride = stride(queries, 2),
          .query_slice_stride = stride(queries, 3),
          .keys = cache_view(*node.src[kKeys]),
          .values = cache_view(*node.src[kValues]),
          .key_slice_stride = stride(*node.src[kKeys], 3),
          .value_slice_stride = stride(*node.src[kValues], 3),
          .scale = parameter(node, kScale),
          .soft_cap = parameter(node, kSoftCap),
          .sinks = data_of<float>(node.src[kSinks]),
          .output = static_cast<float*>(node.data)};
}

}  // namespace gesso::llama::cpu
