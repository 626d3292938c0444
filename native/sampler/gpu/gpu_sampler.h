#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "sampler/core/backend.h"
#include "sampler/core/canvas.h"
#include "sampler/gpu/device.h"
#include "sampler/gpu/tuning.h"

namespace gesso::sampler::gpu {

// Why a row has to be copied to the host and drawn from there.
enum class Decline {
  kNone,
  kFormat,      // The logits are not F32.
  kStages,      // A stage that the kernels lack meets more tokens than a short list holds.
  kLongList,    // A setting asks for more candidates than a short list holds.
  kOutOfRange,  // The logits or the temperature are too extreme for single precision.
};

// A phrase for a dispatch outcome, such as "the logits are not F32".
std::string_view reason_of(Decline decline);

// One row of a batch. `row.data` is a tensor's address, which the host never reads through. The step's mask
// fits the row, as Sampler::check_fit() demands.
struct Job {
  const Step* step;
  Row row;
  // Overwritten as Backend::draw() would, unless the row is declined.
  Draw* result;
  Decline decline = Decline::kNone;
};

// Samples logits where a GPU wrote them. The rows of one call lie in one tensor. Each call waits for the
// device at most once, and allocates only when it is the largest so far.
//
// Given `await_model`, a call may begin while the model is still running. It calls that once, as late as it
// can: if the device can follow the model, planning and launching are by then hidden behind the forward pass.
class GpuSampler {
 public:
  // The device outlives the sampler. Throws std::invalid_argument for a tuning that the kernels cannot take.
  explicit GpuSampler(Device& device, Tuning tuning = {});
  GpuSampler(const GpuSampler&) = delete;
  GpuSampler& operator=(const GpuSampler&) = delete;
  ~GpuSampler();

  // Each job has its own settings, and its draw does not depend on the others. Sets every `decline`.
  // Throws std::invalid_argument for a row of the wrong size.
  void draw(std::span<Job> jobs, const AwaitModel& await_model = {});

  // As sampler::reduce_canvas(). Throws std::invalid_argument for rows that are not F32, too.
  void reduce_canvas(const Canvas& canvas, std::span<CanvasCell> cells, const AwaitModel& await_model = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gesso::sampler::gpu
