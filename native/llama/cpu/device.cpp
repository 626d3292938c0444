#include "llama/cpu/device.h"

#include <ggml-backend-impl.h>

#include <atomic>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "llama/api.h"
#include "llama/cpu/graph.h"
#include "llama/cpu/packed_weights.h"
#include "llama/mapped_source.h"

namespace gesso::llama::cpu {
namespace {

std::mutex choice_mutex;
KernelChoice chosen;

// ggml's own entries.
ggml_backend_device_i ggml_device;
ggml_backend_reg_i ggml_registry;
ggml_backend_dev_get_extra_bufts_t ggml_extra_types;
decltype(ggml_backend_i::graph_compute) ggml_compute;
decltype(ggml_backend_i::free) ggml_close;
struct Packing {
  decltype(ggml_backend_buffer_type_i::alloc_buffer) allocate = nullptr;
  std::atomic<decltype(ggml_backend_buffer_i::set_tensor)> write;
};
std::map<ggml_backend_buffer_type_t, Packing> ggml_packings;

// A context keeps the choice that held when it opened its back end.
std::mutex backends_mutex;
std::map<ggml_backend_t, KernelChoice> choice_by_backend;

KernelChoice choice_of(ggml_backend_t backend) {
  const std::scoped_lock lock(backends_mutex);
  return choice_by_backend[backend];
}

ggml_status compute(ggml_backend_t backend, ggml_cgraph* graph) {
  thread_local KernelGraph rewritten;
  return ggml_compute(backend, rewritten.from(*graph, choice_of(backend)));
}

void close_backend(ggml_backend_t backend) {
  const std::scoped_lock lock(backends_mutex);
  choice_by_backend.erase(backend);
  ggml_close(backend);
}

ggml_backend_t open_backend(ggml_backend_dev_t device, const char* parameters) {
  ggml_backend_t backend = ggml_device.init_backend(device, parameters);
  if (backend == nullptr) return nullptr;
  const std::scoped_lock lock(backends_mutex);
  choice_by_backend[backend] = chosen_kernels();
  ggml_compute = std::exchange(backend->iface.graph_compute, compute);
  ggml_close = std::exchange(backend->iface.free, close_backend);
  return backend;
}

bool supports_op(ggml_backend_dev_t device, const ggml_tensor* node) {
  const std::optional<bool> answer = answer_to_loader(*node);
  return answer ? *answer : ggml_device.supports_op(device, node);
}

bool supports_buffer_type(ggml_backend_dev_t device, ggml_backend_buffer_type_t type) {
  return is_packed(type) || ggml_device.supports_buft(device, type);
}

// ggml's own packing would leave the file's pages resident beside the packed copy.
void write_and_release(ggml_backend_buffer_t buffer, ggml_tensor* weights, const void* bytes, size_t offset,
                       size_t size) {
  ggml_packings.at(buffer->buft).write.load()(buffer, weights, bytes, offset, size);
  MappedSource::release({static_cast<const std::byte*>(bytes), size});
}

ggml_backend_buffer_t allocate_for_ggml(ggml_backend_buffer_type_t type, size_t size) {
  Packing& packing = ggml_packings.at(type);
  ggml_backend_buffer_t buffer = packing.allocate(type, size);
  if (buffer != nullptr) packing.write = std::exchange(buffer->iface.set_tensor, write_and_release);
  return buffer;
}

// A loader gives each weight to the first of these types that can multiply it.
ggml_backend_buffer_type_t* extra_buffer_types(ggml_backend_dev_t device) {
  thread_local std::vector<ggml_backend_buffer_type_t> types;
  types.clear();
  if (const KernelChoice choice = chosen_kernels(); choice.packs) {
    if (choice.products != nullptr) types.push_back(packed_buffer_type(device, choice));
    for (auto* type = ggml_extra_types(device); *type != nullptr; ++type) types.push_back(*type);
  }
  types.push_back(nullptr);
  return types.data();
}

void* find_function(ggml_backend_reg_t registry, const char* name) {
  if (std::string_view(name) == "ggml_backend_dev_get_extra_bufts")
    return reinterpret_cast<void*>(extra_buffer_types);
  return ggml_registry.get_proc_address(registry, name);
}

void replace_entries() {
  ggml_backend_dev_t device = api().ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU);
  ggml_device = device->iface;
  ggml_registry = device->reg->iface;
  ggml_extra_types = reinterpret_cast<ggml_backend_dev_get_extra_bufts_t>(
      ggml_registry.get_proc_address(device->reg, "ggml_backend_dev_get_extra_bufts"));
  for (auto* type = ggml_extra_types(device); *type != nullptr; ++type)
    ggml_packings[*type].allocate = std::exchange((*type)->iface.alloc_buffer, allocate_for_ggml);
  device->iface.init_backend = open_backend;
  device->iface.supports_op = supports_op;
  device->iface.supports_buft = supports_buffer_type;
  device->reg->iface.get_proc_address = find_function;
}

}  // namespace

void use_kernels(const KernelChoice& choice) {
  static std::once_flag replaced;
  std::call_once(replaced, replace_entries);
  const std::scoped_lock lock(choice_mutex);
  chosen = choice;
}

KernelChoice chosen_kernels() {
  const std::scoped_lock lock(choice_mutex);
  return chosen;
}

}  // namespace gesso::llama::cpu
