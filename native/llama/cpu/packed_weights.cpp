#include "llama/cpu/packed_weights.h"

#include <ggml-backend-impl.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "llama/api.h"
#include "llama/mapped_source.h"
#include "platform/mapped_file.h"

namespace gesso::llama::cpu {
namespace {

struct BufferType : ggml_backend_buffer_type {
  KernelChoice choice;
};

// A tensor's `extra` points here while it is packed.
char packed_mark;

bool is_in_our_buffer(const ggml_tensor* tensor) {
  return tensor != nullptr && tensor->buffer != nullptr && is_packed(tensor->buffer->buft);
}

// What ggml has packed does not count as host memory.
bool holds_stored_weights(ggml_backend_buffer_t buffer) {
  if (buffer == nullptr || buffer->usage != GGML_BACKEND_BUFFER_USAGE_WEIGHTS) return false;
  return buffer->buft->iface.is_host != nullptr && buffer->buft->iface.is_host(buffer->buft);
}

const KernelChoice& choice_of(ggml_backend_buffer_type_t type) {
  return static_cast<BufferType*>(type)->choice;
}

// kWeightTypes for a type that we have no kernel for.
size_t index_of(ggml_type type) { return std::ranges::find(kPackedTypes, type) - kPackedTypes.begin(); }

bool takes(const KernelChoice& choice, const ggml_tensor& node) {
  const size_t index = index_of(node.src[0]->type);
  const uint32_t types = node.op == GGML_OP_MUL_MAT_ID ? choice.expert_types : choice.weight_types;
  return choice.products != nullptr && index < kPackedTypes.size() && (types >> index & 1) != 0;
}

bool is_plain_product(const ggml_tensor& node) {
  if (node.op != GGML_OP_MUL_MAT && node.op != GGML_OP_MUL_MAT_ID) return false;
  const ggml_tensor& weights = *node.src[0];
  const ggml_tensor& input = *node.src[1];
  return weights.ne[3] == 1 && (node.op == GGML_OP_MUL_MAT_ID || weights.ne[2] == 1) &&
         api().ggml_is_contiguous(&weights) && input.type == GGML_TYPE_F32 && input.nb[0] == sizeof(float);
}

bool is_plain_lookup(const ggml_tensor& node) {
  return node.op == GGML_OP_GET_ROWS && node.src[0]->ne[2] * node.src[0]->ne[3] == 1;
}

const char* name(ggml_backend_buffer_type_t /*type*/) { return "CPU_GESSO"; }

size_t packed_size(ggml_backend_buffer_type_t type, const ggml_tensor* weights) {
  return matrix_of(*weights, choice_of(type)).packed_bytes() * weights->ne[2];
}

void write(ggml_backend_buffer_t buffer, ggml_tensor* weights, const void* bytes, size_t offset,
           size_t size) {
  auto* data = static_cast<std::byte*>(weights->data);
  if (weights->view_src != nullptr || size != api().ggml_nbytes(weights)) {
    unpack(*weights);
    std::memcpy(data + offset, bytes, size);
    return;
  }
  const KernelChoice& choice = choice_of(buffer->buft);
  const auto* stored = static_cast<const std::byte*>(bytes);
  kernels::pack(matrix_of(*weights, choice), weights->ne[2], stored, data, choice.threads);
  weights->extra = &packed_mark;
  MappedSource::release({stored, size});
}

void read(ggml_backend_buffer_t /*buffer*/, const ggml_tensor* weights, void* bytes, size_t offset,
          size_t size) {
  unpack(*weights);
  std::memcpy(bytes, static_cast<const std::byte*>(weights->data) + offset, size);
}

ggml_backend_buffer_t allocate(ggml_backend_buffer_type_t type, size_t size) {
  ggml_backend_buffer_t buffer =
      api().ggml_backend_buft_alloc_buffer(api().ggml_backend_dev_buffer_type(type->device), size);
  if (buffer == nullptr) return nullptr;
  platform::prefer_huge_pages({static_cast<std::byte*>(buffer->iface.get_base(buffer)), size});
  buffer->buft = type;
  // The entries that are not named here would take packed bytes for plain ones.
  const ggml_backend_buffer_i plain = std::exchange(buffer->iface, {});
  buffer->iface.free_buffer = plain.free_buffer;
  buffer->iface.get_base = plain.get_base;
  buffer->iface.set_tensor = write;
  buffer->iface.get_tensor = read;
  return buffer;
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

std::optional<bool> answer_to_loader(const ggml_tensor& node) {
  // A loader asks with an empty buffer, which it has not marked as holding weights.
  const auto is_tried = [](const ggml_tensor* source) {
    return is_in_our_buffer(source) && source->buffer->usage != GGML_BACKEND_BUFFER_USAGE_WEIGHTS;
  };
  if (std::ranges::none_of(node.src, is_tried)) return std::nullopt;
  const ggml_tensor* weights = node.src[0];
  if (!is_tried(weights)) return false;
  const KernelChoice& choice = choice_of(weights->buffer->buft);
  const bool is_embedding = choice.packs_embedding && std::string_view(weights->name) == "token_embd.weight";
  return takes(choice, node) && (is_plain_product(node) || (is_embedding && is_plain_lookup(node)));
}

bool lies_packed(const ggml_tensor& tensor) {
  return (tensor.view_src != nullptr ? tensor.view_src : &tensor)->extra == &packed_mark;
}

void unpack(const ggml_tensor& tensor) {
  if (!lies_packed(tensor)) return;
  // Its values stay what they were.
  ggml_tensor& whole = tensor.view_src != nullptr ? *tensor.view_src : const_cast<ggml_tensor&>(tensor);
  kernels::unpack(matrix_of(whole, {}), whole.ne[2], static_cast<std::byte*>(whole.data));
  whole.extra = nullptr;
}

bool is_our_product(const ggml_tensor& node, const KernelChoice& choice) {
  if (!is_plain_product(node)) return false;
  const ggml_tensor& weights = *node.src[0];
  if (is_in_our_buffer(&weights)) return weights.view_src == nullptr || !lies_packed(weights);
  return takes(choice, node) && holds_stored_weights(weights.buffer);
}

kernels::Matrix matrix_of(const ggml_tensor& weights, const KernelChoice& choice) {
  return {.kernels = (is_in_our_buffer(&weights) ? choice_of(weights.buffer->buft) : choice).products,
          .type = static_cast<kernels::WeightType>(index_of(weights.type)),
          .columns = weights.ne[0],
          .rows = weights.ne[1],
          .is_packed = lies_packed(weights)};
}

bool is_packed_lookup(const ggml_tensor& node) {
  return is_plain_lookup(node) && node.src[0]->view_src == nullptr && lies_packed(*node.src[0]);
}

void look_up(const ggml_tensor& node, int32_t thread, int32_t threads) {
  const ggml_tensor& table = *node.src[0];
  const ggml_tensor& ids = *node.src[1];
  const kernels::Matrix matrix = matrix_of(table, {});
  const auto* weights = static_cast<const std::byte*>(table.data);
  std::vector<std::byte> unpacked(matrix.row_bytes());
  for (int64_t index = thread; index < ids.ne[0]; index += threads) {
    // llama.cpp has refused any token outside the vocabulary.
    const int32_t row =
        *reinterpret_cast<const int32_t*>(static_cast<const char*>(ids.data) + index * ids.nb[0]);
    // A later node of the same graph may have had the table unpacked.
    if (matrix.is_packed) kernels::unpack_row(matrix, weights, row, unpacked.data());
    api()
        .ggml_get_type_traits(table.type)
        ->to_float(matrix.is_packed ? unpacked.data() : weights + row * matrix.row_bytes(),
                   static_cast<float*>(node.data) + index * matrix.columns, matrix.columns);
  }
}

}  // namespace gesso::llama::cpu
