#include "sampler/host.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "platform/workers.h"
#include "sampler/core/formulas.h"
#include "sampler/cpu/canvas_reducer.h"
#include "sampler/cpu/cpu_backend.h"
#include "sampler/cpu/instruction_sets.h"
#include "sampler/reference/canvas_row.h"
#include "sampler/reference/reference_backend.h"

namespace gesso::sampler {
namespace {

// How far a token's logit lies below that of another.
double depth_between(const Canvas& canvas, Row row, int32_t upper, int32_t lower) {
  const auto logit_of = [&](int32_t token) -> double {
    return soft_cap(sanitize(logit_at(row, token)), canvas.logit_cap);
  };
  return logit_of(upper) - logit_of(lower);
}

// `reduce` is a back end's reduction of one row at one temperature.
template <typename Reduce>
CanvasCell cell_of(const Canvas& canvas, size_t index, Reduce reduce) {
  const Row row = canvas.rows[index];
  const bool greedy = canvas.temperature <= 0;
  const double drawn_at = greedy ? 1 : std::max(canvas.temperature, kLeastTemperature);
  const double measured_at = canvas.untempered ? 1 : drawn_at;
  CanvasCell cell = reduce(row, measured_at, canvas.uniforms[index]);
  if (cell.argmax == kNoToken) return cell;
  if (greedy) cell.drawn = cell.argmax;
  if (drawn_at != measured_at) cell.drawn = reduce(row, drawn_at, canvas.uniforms[index]).drawn;
  const double depth = std::max(depth_between(canvas, row, cell.argmax, cell.drawn), 0.0);
  cell.drawn_probability = cell.confidence * std::exp(-depth / measured_at);
  return cell;
}

constexpr double kTolerance = 1e-3;
// Single precision moves a cumulative probability by less than this.
constexpr double kSlip = 1e-5;
// Back ends differ by less than this share of the cap in a capped logit.
constexpr double kCapError = 1e-6;

int32_t drawn_at(Canvas canvas, size_t index, double slip) {
  const double uniform = std::clamp(canvas.uniforms[index] + slip, 0.0, std::nextafter(1.0, 0.0));
  canvas.rows = canvas.rows.subspan(index, 1);
  canvas.uniforms = {&uniform, 1};
  CanvasCell cell;
  reduce_canvas(canvas, Target::kReference, 1, {&cell, 1});
  return cell.drawn;
}

// Rounding decides whether a token at the floor is in a nucleus, and whether a row at a limit has one.
bool are_alike(const Nucleus& first, const Nucleus& second) {
  std::map<int32_t, double> differences;
  for (const auto [token, probability] : first) differences[token] += probability;
  for (const auto [token, probability] : second) differences[token] -= probability;
  if (!first.empty() && !second.empty())
    return std::ranges::all_of(differences, [](auto entry) { return std::abs(entry.second) < kTolerance; });
  double held = 0;
  for (const auto& [token, difference] : differences) held += std::abs(difference);
  return held < 1 - kNucleusTail + 2 * kNucleusFloor || differences.size() == size_t{kLargestNucleus};
}

}  // namespace

Backend& backend_for(Target target) {
  thread_local std::array<std::unique_ptr<Backend>, kTargetCount> backends;
  std::unique_ptr<Backend>& backend = backends.at(static_cast<size_t>(target));
  if (backend) return *backend;
  if (target == Target::kReference) {
    backend = std::make_unique<reference::ReferenceBackend>();
  } else {
    backend = std::make_unique<cpu::CpuBackend>(cpu::kernels_for(target));
  }
  return *backend;
}

void reduce_canvas(const Canvas& canvas, Target target, int32_t threads, std::span<CanvasCell> cells) {
  check_canvas(canvas, cells);
  std::atomic<size_t> next_row = 0;
  const auto work = [&] {
    std::optional<cpu::CanvasReducer> reducer;
    if (target != Target::kReference) reducer.emplace(cpu::kernels_for(target), canvas);
    const auto reduce = [&](Row row, double temperature, double uniform) {
      return reducer ? reducer->reduce(row, temperature, uniform)
                     : reference::reduce_row(canvas, row, temperature, uniform);
    };
    for (size_t index = next_row++; index < cells.size(); index = next_row++)
      cells[index] = cell_of(canvas, index, reduce);
  };
  platform::spread(static_cast<int32_t>(std::min<int64_t>(threads, std::ssize(cells))), work);
}

int32_t count_mismatches(const Canvas& canvas, int32_t threads, std::span<const CanvasCell> cells) {
  std::vector<CanvasCell> expected(cells.size());
  reduce_canvas(canvas, Target::kReference, threads, expected);
  const double cap_error = kCapError * canvas.logit_cap;
  const double slip = kSlip + cap_error;
  int32_t mismatches = 0;
  for (size_t index = 0; index < cells.size(); ++index) {
    const CanvasCell& cell = cells[index];
    const CanvasCell& wanted = expected[index];
    const bool same_best =
        cell.argmax == wanted.argmax ||
        (std::min(cell.argmax, wanted.argmax) >= 0 &&
         std::abs(depth_between(canvas, canvas.rows[index], wanted.argmax, cell.argmax)) < cap_error);
    const bool same_draw = cell.drawn == wanted.drawn || (cell.drawn >= drawn_at(canvas, index, -slip) &&
                                                          cell.drawn <= drawn_at(canvas, index, slip));
    const bool matches = same_draw && same_best && cell.nan_count == wanted.nan_count &&
                         are_alike(cell.nucleus, wanted.nucleus) &&
                         std::abs(cell.entropy - wanted.entropy) < kTolerance &&
                         std::abs(cell.confidence - wanted.confidence) < kTolerance &&
                         std::abs(cell.margin - wanted.margin) < kTolerance;
    mismatches += matches ? 0 : 1;
  }
  return mismatches;
}

}  // namespace gesso::sampler
