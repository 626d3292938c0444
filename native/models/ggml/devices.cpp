#include "models/ggml/devices.h"

#include <algorithm>
#include <stdexcept>

namespace gesso::models {

Device cpu_device() {
  Device device = api().ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU);
  if (device == nullptr) throw std::runtime_error("llama.cpp has loaded no CPU back end");
  return device;
}

std::vector<Gpu> usable_gpus() {
  std::vector<Gpu> gpus;
  for (size_t index = 0; index < api().ggml_backend_dev_count(); ++index) {
    Device device = api().ggml_backend_dev_get(index);
    const auto type = api().ggml_backend_dev_type(device);
    if (type != GGML_BACKEND_DEVICE_TYPE_GPU && type != GGML_BACKEND_DEVICE_TYPE_IGPU) continue;
    Gpu& gpu = gpus.emplace_back(Gpu{device, type == GGML_BACKEND_DEVICE_TYPE_IGPU, 0, 0});
    api().ggml_backend_dev_memory(device, &gpu.free_bytes, &gpu.total_bytes);
  }
  const auto is_integrated = [](const Gpu& gpu) { return gpu.integrated; };
  if (!std::ranges::all_of(gpus, is_integrated)) std::erase_if(gpus, is_integrated);
  return gpus;
}

Device best_gpu() {
  const std::vector<Gpu> gpus = usable_gpus();
  return gpus.empty() ? nullptr : std::ranges::max(gpus, {}, &Gpu::total_bytes).device;
}

bool is_cpu(Device device) { return api().ggml_backend_dev_type(device) == GGML_BACKEND_DEVICE_TYPE_CPU; }

}  // namespace gesso::models
