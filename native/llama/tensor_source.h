#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "llama/api.h"
#include "sampler/routing.h"

namespace gesso::llama {

// Shows the sampler a ggml tensor of logits. With no tensor, the logits are a copy in the host's memory.
class TensorSource : public sampler::Source {
 public:
  explicit TensorSource(const ggml_tensor* tensor = nullptr) : tensor_(tensor) {}

  [[nodiscard]] sampler::Home home() const override;
  [[nodiscard]] std::string memory_name() const override;
  [[nodiscard]] const void* address() const override { return tensor_->data; }
  void copy(const void* from, std::span<std::byte> to) const override;

 protected:
  const ggml_tensor* tensor_;
};

// The kind of memory that a type of buffer allocates.
sampler::Home home_of(ggml_backend_buffer_type_t type);

}  // namespace gesso::llama
