#include "llama/tensor_source.h"

#include <string_view>

namespace gesso::llama {

using sampler::Home;

Home home_of(ggml_backend_buffer_type_t type) {
  if (api().ggml_backend_buft_is_host(type)) return Home::kHost;
  const std::string_view name = api().ggml_backend_buft_name(type);
  // Metal's shared buffers are unified memory, although ggml does not call them host buffers.
  if (name.starts_with("MTL") && !name.ends_with("_Private")) return Home::kUnified;
  return name.starts_with("CUDA") && !name.ends_with("_Split") ? Home::kCuda : Home::kOpaque;
}

Home TensorSource::home() const {
  if (tensor_ == nullptr || tensor_->buffer == nullptr) return Home::kHost;
  return home_of(api().ggml_backend_buffer_get_type(tensor_->buffer));
}

std::string TensorSource::memory_name() const {
  return api().ggml_backend_buft_name(api().ggml_backend_buffer_get_type(tensor_->buffer));
}

void TensorSource::copy(const void* from, std::span<std::byte> to) const {
  const size_t offset = static_cast<const char*>(from) - static_cast<const char*>(tensor_->data);
  api().ggml_backend_tensor_get(tensor_, to.data(), offset, to.size());
}

}  // namespace gesso::llama
