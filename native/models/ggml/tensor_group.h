#pragma once

#include <cstddef>
#include <span>

#include "models/ggml/devices.h"
#include "models/ggml/gguf_file.h"

namespace gesso::models {

// A context that holds the descriptions of up to `tensors` tensors, and `extra_bytes` more. It holds no data.
Owned<ggml_context> make_context(size_t tensors, size_t extra_bytes = 0);

// Tensors that outlive any graph, on one device. Add them all, then give them memory in one of three ways.
class TensorGroup {
 public:
  // The scheduler runs an operation where its weights are, so `usage` says whether these are weights.
  // `packing` takes the place of the device's usual type of buffer.
  TensorGroup(Device device, size_t capacity, ggml_backend_buffer_usage usage = GGML_BACKEND_BUFFER_USAGE_ANY,
              ggml_backend_buffer_type_t packing = nullptr);

  ggml_tensor* add(ggml_type type, const Shape& shape);

  // The device's own memory, in several buffers if it limits their size. Throws when there is too little.
  void allocate();
  // Memory of the host's, which a device that `can_map` uses without a copy. Then `place` each tensor in it.
  void map(std::span<std::byte> memory);
  void place(ggml_tensor* tensor, std::byte* data);
  // None at all, but graphs over these tensors can be measured. Adds what they would take to `memory`.
  void pretend(Memory& memory);

  void fill_with_zeros();

  [[nodiscard]] bool can_map() const;

 private:
  void adopt(ggml_backend_buffer_t buffer, size_t bytes);
  [[nodiscard]] size_t bytes() const;

  Device device_;
  ggml_backend_buffer_type_t type_;
  ggml_backend_buffer_usage usage_;
  Owned<ggml_context> context_;
  Owned<ggml_backend_buffer> buffer_;
};

}  // namespace gesso::models
