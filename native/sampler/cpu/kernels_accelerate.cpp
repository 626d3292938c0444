#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numbers>

#include "platform/accelerate.h"
#include "sampler/core/logit.h"
#include "sampler/cpu/instruction_sets.h"

namespace gesso::sampler::cpu {
namespace {

using platform::accelerate;

// vDSP sums in single precision, in any order, so longer runs would lose the tail of a peaked row.
constexpr int32_t kRunBlocks = 8;
constexpr int32_t kRunSize = kRunBlocks * kBlockSize;

// vDSP promises nothing about infinities and NaN, so it gets no number that could lead to one.
constexpr float kLimit = 1e30F;

const Kernels& vectors() {
  static const Kernels& widest = kernels_for(supported_targets().back());
  return widest;
}

Blocks run_at(const Blocks& blocks, int32_t first) {
  const ptrdiff_t offset = ptrdiff_t{first} * kBlockSize;
  return {.data = static_cast<const float*>(blocks.data) + offset,
          .format = blocks.format,
          .count = std::min(kRunBlocks, blocks.count - first),
          .is_copied = blocks.is_copied + first,
          .copies = blocks.copies + offset,
          .maxima = blocks.maxima + first};
}

// Whether a run is the model's own logits, unchanged, and all of a modest size.
bool suits_vdsp(const Blocks& run) {
  const auto* logits = static_cast<const float*>(run.data);
  const int32_t size = run.count * kBlockSize;
  return std::none_of(run.is_copied, run.is_copied + run.count, [](uint8_t flag) { return flag != 0; }) &&
         vectors().count_at_least(logits, size, -kLimit) == size &&
         vectors().count_at_least(logits, size, kLimit) == 0;
}

bool scan(const Blocks& blocks) {
  if (blocks.format != Format::kF32) return vectors().scan(blocks);
  bool is_sound = true;
  for (int32_t first = 0; first < blocks.count; first += kRunBlocks) {
    const Blocks run = run_at(blocks, first);
    if (!suits_vdsp(run)) {
      is_sound = vectors().scan(run) && is_sound;
      continue;
    }
    for (int32_t block = 0; block < run.count; ++block) {
      accelerate().maximum(static_cast<const float*>(run.data) + block * kBlockSize, 1, run.maxima + block,
                           kBlockSize);
    }
  }
  return is_sound;
}

Weights weigh_run(const Blocks& run, Weighting weighting) {
  const platform::Accelerate& call = accelerate();
  const int size = run.count * kBlockSize;
  const float shift = -weighting.best;
  const float inverse_temperature = weighting.scale * std::numbers::ln2_v<float>;
  std::array<float, kRunSize> distances;
  std::array<float, kRunSize> weights;
  call.add(static_cast<const float*>(run.data), 1, &shift, distances.data(), 1, size);
  call.threshold(distances.data(), 1, &weighting.floor, distances.data(), 1, size);
  call.multiply(distances.data(), 1, &inverse_temperature, weights.data(), 1, size);
  call.exp(weights.data(), weights.data(), &size);
  // Small weights are rounded away once they join the best token's, so its run is summed a block at a time.
  const bool holds_best = *std::max_element(run.maxima, run.maxima + run.count) >= weighting.best;
  const int stretch = holds_best ? kBlockSize : size;
  double mass = 0;
  for (int first = 0; first < size; first += stretch) {
    float part = 0;
    call.sum(weights.data() + first, 1, &part, stretch);
    mass += part;
  }
  float moment = 0;
  call.dot(weights.data(), 1, distances.data(), 1, &moment, size);
  return {mass, moment};
}

Weights weigh(const Blocks& blocks, Weighting weighting) {
  if (blocks.format != Format::kF32 || !(weighting.best < kLimit)) return vectors().weigh(blocks, weighting);
  Weights total{0, 0};
  for (int32_t first = 0; first < blocks.count; first += kRunBlocks) {
    const Blocks run = run_at(blocks, first);
    const bool is_whole = std::find(run.maxima, run.maxima + run.count, -kInfinity) == run.maxima + run.count;
    const Weights part =
        is_whole && suits_vdsp(run) ? weigh_run(run, weighting) : vectors().weigh(run, weighting);
    total = {total.mass + part.mass, total.moment + part.moment};
  }
  return total;
}

}  // namespace

const Kernels& accelerate_kernels() {
  static const Kernels table = [] {
    accelerate();
    Kernels result = vectors();
    result.scan = scan;
    result.weigh = weigh;
    return result;
  }();
  return table;
}

}  // namespace gesso::sampler::cpu
