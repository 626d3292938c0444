#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "../sampler/fixtures.h"
#include "sampler/gpu/gpu_sampler.h"
#include "sampler/staging.h"

namespace gesso::test {

// Small groups and slices: short rows are still split, and the shim has few fibers to run.
inline constexpr sampler::gpu::Tuning kSmall{.threads = 64,
                                             .settle_threads = 64,
                                             .slice_size = 700,
                                             .canvas_settle_threads = 64,
                                             .canvas_slice_size = 700};

// The device under test: the shim, or NVIDIA's driver if GESSO_TEST_DEVICE is `cuda`.
class Rig {
 public:
  Rig();

  [[nodiscard]] static bool is_on_cuda();
  [[nodiscard]] sampler::gpu::Device& device() const { return *device_; }

  // Lays rows end to end in the device's memory, until the next call.
  std::span<const sampler::Row> stage(std::span<const std::vector<float>> rows);
  sampler::Row stage(const std::vector<float>& row) { return stage({&row, 1}).front(); }

 private:
  std::unique_ptr<sampler::gpu::Device> device_;
  sampler::Staging staging_;
};

sampler::gpu::Tuning any_tuning(Random& random);

struct NamedSettings {
  std::string name;
  sampler::Settings settings;
};

// The settings that the benchmarks measure.
std::vector<NamedSettings> common_settings(int32_t vocabulary_size);

}  // namespace gesso::test
