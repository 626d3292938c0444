#pragma once

#include <array>
#include <memory>
#include <string>

#include "sampler/core/route.h"
#include "sampler/gpu/device.h"
#include "sampler/gpu/gpu_sampler.h"
#include "sampler/self_test.h"
#include "sampler/staging.h"

namespace gesso::sampler {

// A GPU, open and ready to sample.
struct Gpu {
  // `address` picks the card that holds it, and may be null. Throws std::runtime_error with the reason.
  Gpu(Target target, const void* address);

  std::unique_ptr<gpu::Device> device;
  gpu::GpuSampler sampler;
  Staging staging;
};

// A back end, opened and checked against the reference. A failure's detail is a clause.
struct Trial {
  SelfTest test;
  // Set for a GPU that passed.
  std::unique_ptr<Gpu> gpu;
};

// `address` is as for Gpu.
Trial try_backend(Target target, const void* address = nullptr);

// Tries each back end when it is first wanted. One that fails, then or later, stays off.
class Backends {
 public:
  bool is_on(Target target, const void* address = nullptr);
  void switch_off(Target target, std::string fault);

  // Why a back end is off, as a clause.
  [[nodiscard]] const std::string& fault(Target target) const { return entry(target).fault; }
  // Of a GPU target that is on.
  [[nodiscard]] Gpu& gpu(Target target) const { return *entry(target).gpu; }

 private:
  struct Entry {
    bool tried = false;
    std::string fault;
    std::unique_ptr<Gpu> gpu;
  };

  [[nodiscard]] Entry& entry(Target target) { return entries_.at(static_cast<size_t>(target)); }
  [[nodiscard]] const Entry& entry(Target target) const { return entries_.at(static_cast<size_t>(target)); }

  std::array<Entry, kTargetCount> entries_;
};

}  // namespace gesso::sampler
