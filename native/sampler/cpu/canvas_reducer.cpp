#include "sampler/cpu/canvas_reducer.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "sampler/core/logit.h"
#include "sampler/cpu/float_order.h"

namespace gesso::sampler::cpu {
namespace {

constexpr int32_t kChunkSize = kLookahead;

Row slice(Row row, int32_t first, int32_t size) {
  const size_t width = row.format == Format::kF32 ? sizeof(float) : sizeof(uint16_t);
  return {static_cast<const std::byte*>(row.data) + first * width, size, row.format};
}

}  // namespace

// Opens part of a row, capped and without its banned tokens, and returns how many of its logits are NaN.
int32_t CanvasReducer::open(Row row, int32_t first, int32_t size) {
  const int32_t nan_count = part_.open(slice(row, first, size));
  if (canvas_.logit_cap > 0) part_.soft_cap(canvas_.logit_cap);
  const std::span<const int32_t> banned = canvas_.banned;
  for (auto ban = std::ranges::lower_bound(banned, first); ban != banned.end() && *ban < first + size;
       ++ban) {
    if (part_.at(*ban - first) != -kInfinity) part_.set(*ban - first, -kInfinity);
  }
  return nan_count;
}

// Replaces the runs with those of part of a row, and returns how many of its logits are NaN.
int32_t CanvasReducer::split(Row row, int32_t first, int32_t size, int32_t run_size) {
  int32_t nan_count = 0;
  runs_.clear();
  for (int32_t start = first; start < first + size; start += run_size) {
    nan_count += open(row, start, std::min(run_size, first + size - start));
    part_.divide(temperature_);
    if (part_.best() != -kInfinity) runs_.push_back({start, part_.size(), part_.best(), part_.weigh()});
  }
  return nan_count;
}

CanvasCell CanvasReducer::reduce(Row row, double temperature, double uniform) {
  temperature_ = temperature;
  const int32_t nan_count = split(row, 0, row.size, kChunkSize);
  if (runs_.empty()) return {.nan_count = nan_count};

  const Run top = *std::max_element(runs_.begin(), runs_.end(),
                                    [](const Run& left, const Run& right) { return left.best < right.best; });
  best_ = top.best;
  open(row, top.first, top.size);
  const int32_t argmax = part_.argmax().token;
  part_.set(argmax, -kInfinity);
  double second = part_.best();

  double mass = 0;
  double weighted_depth = 0;
  for (const Run& run : runs_) {
    const double run_mass = run.totals.mass * std::exp(-depth_of(run.best));
    if (run.first != top.first) second = std::max(second, run.best);
    mass += run_mass;
    weighted_depth += run_mass * (depth_of(run.best) + run.totals.mean_depth);
  }
  // Before the draw, which replaces the runs.
  Nucleus nucleus = canvas_.finds_nuclei ? find_nucleus(row, mass) : Nucleus{};
  return {.argmax = top.first + argmax,
          .drawn = draw(row, uniform * mass),
          .nan_count = nan_count,
          .entropy = std::log(mass) + weighted_depth / mass,
          .confidence = 1 / mass,
          .margin = (1 - std::exp(-depth_of(second))) / mass,
          .nucleus = std::move(nucleus)};
}

// Reads again only the runs whose best token reaches the floor.
Nucleus CanvasReducer::find_nucleus(Row row, double mass) {
  const double deepest = -std::log(kNucleusFloor * mass);
  const Interval reaching{round_up(best_ - deepest * temperature_), kInfinity};
  std::vector<Chance> likely;
  Candidates found;
  for (const Run& run : runs_) {
    if (depth_of(run.best) > deepest) continue;
    open(row, run.first, run.size);
    found.clear();
    if (!part_.gather(reaching, kLargestNucleus - static_cast<int32_t>(likely.size()), found)) return {};
    for (const auto [logit, token] : found)
      likely.push_back({run.first + token, static_cast<float>(std::exp(-depth_of(logit)) / mass)});
  }
  return nucleus_of(std::move(likely));
}

// The run in which the cumulative mass passes `mass_before`, which becomes relative to that run. Should
// rounding carry it past the end, that is the last run with a token to draw.
CanvasReducer::Run CanvasReducer::run_holding(double& mass_before) const {
  Run found{};
  double passed = 0;
  double before_found = 0;
  for (const Run& run : runs_) {
    if (depth_of(run.best) > kDeepest) continue;
    found = run;
    before_found = passed;
    passed += run.totals.mass * std::exp(-depth_of(run.best));
    if (passed > mass_before) break;
  }
  mass_before -= before_found;
  return found;
}

int32_t CanvasReducer::draw(Row row, double mass_before) {
  const Run chunk = run_holding(mass_before);
  split(row, chunk.first, chunk.size, kBlockSize);
  const Run block = run_holding(mass_before);

  open(row, block.first, block.size);
  int32_t drawn = kNoToken;
  double passed = 0;
  for (int32_t offset = 0; offset < block.size && passed <= mass_before; ++offset) {
    const double depth = depth_of(part_.at(offset));
    if (depth > kDeepest) continue;
    passed += std::exp(-depth);
    drawn = block.first + offset;
  }
  return drawn;
}

}  // namespace gesso::sampler::cpu
