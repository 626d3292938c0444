#include "llama/cpu/packed_weights.h"

#include <ggml-backend-impl.h>

#include <algorithm>
#include <deque>
#include <mutex>
#include <stdexcept>

#include "llama/api.h"
#include "platform/mapped_file.h"

namespace gesso::llama::cpu {
namespace {

struct BufferType : ggml_backend_buffer_type {
  KernelChoice choice;
};

const KernelChoice& choice_of(ggml_backend_buffer_type_t type) {
  return static_cast<BufferType*>(type)->choice;
}

// kWeightTypes for a type that we have no kernel for.
size_t index_of(ggml_type type) { return std::ranges::find(kPackedTypes, type) - kPackedTypes.begin(); }

kernels::Matrix matrix_of(ggml_backend_buffer_type_t type, const ggml_tensor& weights) {
  return {.kernels = choice_of(type).products,
          .type = static_cast<kernels::WeightType>(index_of(weights.type)),
          .columns = weights.ne[0],
          .rows = weights.ne[1]};
}

const char* name(ggml_backend_buffer_type_t /*type*/) { return "CPU_GESSO"; }

size_t packed_size(ggml_backend_buffer_type_t type, const ggml_tensor* weights) {
  return matrix_of(type, *weights).packed_bytes() * weights->ne[2];
}

void pack(ggml_backend_buffer_t buffer, ggml_tensor* weights, const void* stored, size_t offset,
          size_t size) {
  if (offset != 0 || size != api().ggml_nbytes(weights)) throw std::logic_error("Weights are packed whole.");
  kernels::pack(packed_matrix(*weights), weights->ne[2], static_cast<const std::byte*>(stored),
                static_cast<std::byte*>(weights->data), choice_of(buffer->buft).threads);
  if (MappedSource::is_declared()) platform::release_pages({static_cast<const std::byte*>(stored), size});
}

ggml_backend_buffer_t allocate(ggml_backend_buffer_type_t type, size_t size) {
  ggml_backend_buffer_t buffer =
      api().ggml_backend_buft_alloc_buffer(api().ggml_backend_dev_buffer_type(type->device), size);
  if (buffer == nullptr) return nullptr;
  platform::prefer_huge_pages({static_cast<std::byte*>(buffer->iface.get_base(buffer)), size});
  buffer->buft = type;
  buffer->iface.set_tensor = pack;
  buffer->iface.get_tensor = nullptr;
  buffer->iface.cpy_tensor = nullptr;
  return buffer;
}

// A view may take whole tiles of rows, which lie where they did before packing.
bool is_whole_tiles(const ggml_tensor& weights) {
  const ggml_tensor* whole = weights.view_src;
  if (whole == nullptr) return true;
  const kernels::Matrix matrix = packed_matrix(*whole);
  const int64_t tile_rows = matrix.kernels->tile_rows;
  return weights.ne[0] == whole->ne[0] && api().ggml_is_contiguous(&weights) &&
         whole->ne[1] % tile_rows == 0 && weights.ne[1] % tile_rows == 0 &&
         weights.view_offs % matrix.tile_bytes() == 0;
}

bool lies_packed(const ggml_tensor* tensor) {
  return tensor != nullptr && tensor->buffer != nullptr && is_packed(tensor->buffer->buft);
}

}  // namespace

ggml_backend_buffer_type_t packed_buffer_type(ggml_backend_dev_t device, const KernelChoice& choice) {
  static std::mutex mutex;
  static std::deque<BufferType> types;
  const std::scoped_lock lock(mutex);
  if (const auto known = std::ranges::find(types, choice, &BufferType::choice); known != types.end())
    return &*known;
  BufferType& type = types.emplace_back();
  type.choice = choice;
  type.device = device;
  type.iface.get_name = name;
  type.iface.alloc_buffer = allocate;
  type.iface.get_alloc_size = packed_size;
  type.iface.get_alignment = [](ggml_backend_buffer_type_t /*type*/) -> size_t { return 64; };
  return &type;
}

bool is_packed(ggml_backend_buffer_type_t type) { return type->iface.get_name == name; }

bool reads_packed_weights(const ggml_tensor& node) {
  return node.view_src == nullptr && std::ranges::any_of(node.src, lies_packed);
}

bool is_packed_product(const ggml_tensor& node) {
  if ((node.op != GGML_OP_MUL_MAT && node.op != GGML_OP_MUL_MAT_ID) || !lies_packed(node.src[0]))
    return false;
  const ggml_tensor& weights = *node.src[0];
  const ggml_tensor& input = *node.src[1];
  const size_t index = index_of(weights.type);
  return index < kPackedTypes.size() && (choice_of(weights.buffer->buft).weight_types >> index & 1) != 0 &&
         weights.ne[3] == 1 && (node.op == GGML_OP_MUL_MAT_ID || weights.ne[2] == 1) &&
         is_whole_tiles(weights) && input.type == GGML_TYPE_F32 && input.nb[0] == sizeof(float);
}

kernels::Matrix packed_matrix(const ggml_tensor& weights) { return matrix_of(weights.buffer->buft, weights); }

}  // namespace gesso::llama::cpu
