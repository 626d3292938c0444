#include "sampler/gpu/canvas_reducer.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>
#include <utility>

#include "sampler/core/formulas.h"

namespace gesso::sampler::gpu {
namespace {

uint32_t longest_of(std::span<const Row> rows) {
  uint32_t longest = 0;
  for (const Row row : rows) {
    if (row.format != Format::kF32) throw std::invalid_argument("a canvas on a GPU needs F32 logits");
    if (row.size < 1 || static_cast<uint32_t>(row.size) > kMostTokens) {
      throw std::invalid_argument("a canvas on a GPU cannot have rows of " + std::to_string(row.size) +
                                  " logits");
    }
    longest = std::max<uint32_t>(longest, row.size);
  }
  return longest;
}

Nucleus nucleus_in(const Likely* list, uint32_t count) {
  static_assert(kMostLikely == kLargestNucleus);
  if (count > kMostLikely) return {};
  std::vector<Chance> likely;
  for (const auto [token, probability] : std::span(list, count))
    likely.push_back({static_cast<int32_t>(token), probability});
  return nucleus_of(std::move(likely));
}

CanvasCell cell_of(const CanvasResult& result, const Likely* list) {
  const auto nan_count = static_cast<int32_t>(result.nan_count);
  if (result.status == Status::kEmpty) return {.nan_count = nan_count};
  return {
      .argmax = static_cast<int32_t>(result.argmax),
      .drawn = static_cast<int32_t>(result.drawn),
      .nan_count = nan_count,
      .entropy = result.entropy,
      .confidence = result.confidence,
      .margin = result.margin,
      .drawn_probability = result.drawn_probability,
      .nucleus = nucleus_in(list, result.likely_count),
  };
}

}  // namespace

void CanvasReducer::reduce(Queue& queue, const Tuning& tuning, const Canvas& canvas,
                           std::span<CanvasCell> cells, const AwaitModel& await_model) {
  check_canvas(canvas, cells);
  if (cells.empty()) return await_model ? await_model() : void();
  const uint32_t longest = longest_of(canvas.rows);
  queue.bind(canvas.rows);
  upload_.clear();
  const auto append = [&](std::span<const std::byte> bytes) {
    upload_.insert(upload_.end(), bytes.begin(), bytes.end());
  };
  for (size_t index = 0; index < cells.size(); ++index) {
    const Row row = canvas.rows[index];
    const CanvasPlan plan{queue.place_of(row), as_share(canvas.uniforms[index]),
                          static_cast<uint32_t>(row.size), 0};
    append(std::as_bytes(std::span(&plan, 1)));
  }
  append(std::as_bytes(canvas.banned));

  const bool greedy = canvas.temperature <= 0;
  const double drawn_at = std::max(canvas.temperature, kLeastTemperature);
  const double measured_at = greedy || canvas.untempered ? 1 : drawn_at;
  Parameters parameters{};
  parameters.measure_rate = rate_at(measured_at);
  parameters.draw_rate = greedy ? 0 : rate_at(drawn_at);
  parameters.changes_offset = cells.size() * sizeof(CanvasPlan);
  parameters.ban_count = canvas.banned.size();
  parameters.logit_cap = canvas.logit_cap;
  parameters.likely_floor = canvas.finds_nuclei ? static_cast<float>(kNucleusFloor) : 0;
  parameters.lists_offset = cells.size() * sizeof(CanvasResult);
  const Workload workload{
      .tasks = cells.size(),
      .longest_row = longest,
      .slice_size = slice_size_for(longest, tuning.canvas_slice_size),
      .scratch_per_task = kMostSlices * sizeof(Summary),
      .result_bytes = parameters.lists_offset + cells.size() * kMostLikely * sizeof(Likely),
  };
  const std::array passes{Pass{kScanCanvas, tuning.canvas_threads, true},
                          Pass{kSettleCanvas, tuning.canvas_settle_threads, false}};
  const std::byte* bytes = queue.run(workload, passes, parameters, upload_, await_model);
  const auto* results = reinterpret_cast<const CanvasResult*>(bytes);
  const auto* lists = reinterpret_cast<const Likely*>(bytes + parameters.lists_offset);
  for (size_t index = 0; index < cells.size(); ++index)
    cells[index] = cell_of(results[index], lists + index * kMostLikely);
}

}  // namespace gesso::sampler::gpu
