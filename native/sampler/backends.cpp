#include "sampler/backends.h"

#include <atomic>
#include <stdexcept>
#include <utility>

#include "sampler/gpu/cuda/cuda_device.h"
#include "sampler/gpu/metal/metal_device.h"

namespace gesso::sampler {

Gpu::Gpu(Target target, const void* address)
    : device(target == Target::kCuda ? gpu::open_cuda(address) : gpu::open_metal()),
      sampler(*device),
      staging(*device) {}

Trial try_backend(Target target, const void* address) {
  try {
    std::unique_ptr<Gpu> gpu = is_gpu(target) ? std::make_unique<Gpu>(target, address) : nullptr;
    const SelfTest test = gpu ? self_test(gpu->sampler, gpu->staging) : self_test(target);
    if (!test.passed) return {{false, "it failed its self-test: " + test.detail}, nullptr};
    return {{true, gpu ? test.detail + " on " + gpu->device->name() : test.detail}, std::move(gpu)};
  } catch (const std::runtime_error& error) {
    return {{false, std::string("it could not start: ") + error.what()}, nullptr};
  }
}

bool Backends::is_on(Target target, const void* address) {
  // On the host a pass holds for the whole process. A failure is never kept beyond one model.
  static std::array<std::atomic<bool>, kTargetCount> has_passed;
  std::atomic<bool>& is_known = has_passed.at(static_cast<size_t>(target));
  Entry& found = entry(target);
  if (std::exchange(found.tried, true) || is_known || target == Target::kReference)
    return found.fault.empty();

  Trial trial = try_backend(target, address);
  found.gpu = std::move(trial.gpu);
  if (!trial.test.passed) found.fault = trial.test.detail;
  is_known = trial.test.passed && !is_gpu(target);
  return trial.test.passed;
}

void Backends::switch_off(Target target, std::string fault) {
  entry(target).fault = std::move(fault);
  entry(target).gpu.reset();
}

}  // namespace gesso::sampler
