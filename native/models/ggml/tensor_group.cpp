#include "models/ggml/tensor_group.h"

#include <new>
#include <stdexcept>
#include <string>

namespace gesso::models {

Owned<ggml_context> make_context(size_t tensors, size_t extra_bytes) {
  const size_t bytes = tensors * api().ggml_tensor_overhead() + extra_bytes;
  Owned<ggml_context> context(api().ggml_init({.mem_size = bytes, .mem_buffer = nullptr, .no_alloc = true}),
                              api().ggml_free);
  if (!context) throw std::bad_alloc();
  return context;
}

TensorGroup::TensorGroup(Device device, size_t capacity, ggml_backend_buffer_usage usage,
                         ggml_backend_buffer_type_t packing)
    : device_(device),
      type_(packing != nullptr ? packing : api().ggml_backend_dev_buffer_type(device)),
      usage_(usage),
      context_(make_context(capacity)),
      buffer_(nullptr, api().ggml_backend_buffer_free) {}

ggml_tensor* TensorGroup::add(ggml_type type, const Shape& shape) {
  return api().ggml_new_tensor(context_.get(), type, GGML_MAX_DIMS, shape.data());
}

void TensorGroup::allocate() {
  const size_t needed = bytes();
  adopt(api().ggml_backend_alloc_ctx_tensors_from_buft(context_.get(), type_), needed);
}

void TensorGroup::map(std::span<std::byte> memory) {
  // Metal cuts a range beyond its limit into overlapping buffers, such that each tensor lies whole in one.
  const size_t largest = api().ggml_get_max_tensor_size(context_.get());
  adopt(api().ggml_backend_dev_buffer_from_host_ptr(device_, memory.data(), memory.size(), largest),
        memory.size());
}

void TensorGroup::place(ggml_tensor* tensor, std::byte* data) {
  if (api().ggml_backend_tensor_alloc(buffer_.get(), tensor, data) != GGML_STATUS_SUCCESS) {
    throw std::runtime_error(std::string(api().ggml_backend_dev_name(device_)) + " refused a mapped tensor");
  }
}

void TensorGroup::pretend(Memory& memory) {
  memory.add(device_, bytes());
  adopt(api().ggml_backend_buft_alloc_buffer(type_, 0), 0);
  for (ggml_tensor* tensor = api().ggml_get_first_tensor(context_.get()); tensor != nullptr;
       tensor = api().ggml_get_next_tensor(context_.get(), tensor)) {
    tensor->buffer = buffer_.get();
  }
}

void TensorGroup::fill_with_zeros() { api().ggml_backend_buffer_clear(buffer_.get(), 0); }

bool TensorGroup::can_map() const {
  ggml_backend_dev_props properties{};
  api().ggml_backend_dev_get_props(device_, &properties);
  return properties.caps.buffer_from_host_ptr && type_ == api().ggml_backend_dev_buffer_type(device_);
}

void TensorGroup::adopt(ggml_backend_buffer_t buffer, size_t bytes) {
  if (buffer == nullptr) {
    throw std::runtime_error(std::string(api().ggml_backend_dev_name(device_)) + " has no room for another " +
                             std::to_string((bytes >> 20) + 1) + " MiB");
  }
  buffer_.reset(buffer);
  api().ggml_backend_buffer_set_usage(buffer, usage_);
}

size_t TensorGroup::bytes() const {
  return api().ggml_backend_alloc_ctx_tensors_from_buft_size(context_.get(), type_);
}

}  // namespace gesso::models
