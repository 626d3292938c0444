#pragma once

#include <ggml.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

// Questions about the nodes of a graph that has its memory.
namespace gesso::llama::cpu {

template <typename Element>
Element* element(const ggml_tensor& tensor, int64_t i0, int64_t i1, int64_t i2 = 0, int64_t i3 = 0) {
  const auto& stride = tensor.nb;
  return reinterpret_cast<Element*>(static_cast<char*>(tensor.data) + i0 * stride[0] + i1 * stride[1] +
                                    i2 * stride[2] + i3 * stride[3]);
}

inline int64_t rows_of(const ggml_tensor& tensor) { return tensor.ne[1] * tensor.ne[2] * tensor.ne[3]; }

inline bool runs(const ggml_tensor& node) {
  return (node.flags & GGML_TENSOR_FLAG_COMPUTE) != 0 && rows_of(node) > 0;
}

inline bool has_shape(const ggml_tensor& tensor, std::initializer_list<int64_t> shape) {
  return std::ranges::equal(tensor.ne, shape);
}

inline bool has_rows_of_floats(const ggml_tensor& tensor) {
  return tensor.type == GGML_TYPE_F32 && tensor.nb[0] == sizeof(float);
}

using Bytes = std::span<const std::byte>;

// From the tensor's first element to the end of its last.
Bytes bytes_of(const ggml_tensor& tensor);

bool overlap(Bytes first, Bytes second);

// Whether the node only names memory, as a view or a reshape does.
bool is_view(const ggml_tensor& node);

// Whether `reader` alone reads `part`, a view of the node at `index`. A graph may be a piece of a larger one,
// so a use that is not in it counts as another reader.
bool is_sole_reader(const ggml_cgraph& graph, int32_t index, const ggml_tensor& part,
                    const ggml_tensor& reader);

}  // namespace gesso::llama::cpu
