#include "sampler/canvas.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <optional>
#include <stdexcept>

#include "platform/workers.h"
#include "sampler/cpu/canvas_reducer.h"
#include "sampler/cpu/instruction_sets.h"
#include "sampler/formulas.h"
#include "sampler/reference/canvas_row.h"

namespace gesso::sampler {
namespace {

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
  const double depth = double{sanitize(logit_at(row, cell.argmax))} - sanitize(logit_at(row, cell.drawn));
  cell.drawn_probability = cell.confidence * std::exp(-depth / measured_at);
  return cell;
}

}  // namespace

void check_canvas(const Canvas& canvas, std::span<const CanvasCell> cells) {
  if (canvas.uniforms.size() != canvas.rows.size() || cells.size() != canvas.rows.size()) {
    throw std::invalid_argument("a canvas needs one uniform and one cell for each row");
  }
  const auto in_range = [](double uniform) { return uniform >= 0 && uniform < 1; };
  if (!std::all_of(canvas.uniforms.begin(), canvas.uniforms.end(), in_range)) {
    throw std::invalid_argument("a canvas's uniforms must be at least 0 and below 1");
  }
  if (!(canvas.temperature <= 1e30))
    throw std::invalid_argument("a canvas's temperature must be a finite number");
  if (!std::ranges::is_sorted(canvas.banned) || (!canvas.banned.empty() && canvas.banned.front() < 0))
    throw std::invalid_argument("a canvas's banned tokens must rise from 0");
}

void reduce_canvas(const Canvas& canvas, Target target, int32_t threads, std::span<CanvasCell> cells) {
  check_canvas(canvas, cells);
  std::atomic<size_t> next_row = 0;
  const auto work = [&] {
    std::optional<cpu::CanvasReducer> reducer;
    if (target != Target::kReference) reducer.emplace(cpu::kernels_for(target), canvas.banned);
    const auto reduce = [&](Row row, double temperature, double uniform) {
      return reducer ? reducer->reduce(row, temperature, uniform)
                     : reference::reduce_row(row, canvas.banned, temperature, uniform);
    };
    for (size_t index = next_row++; index < cells.size(); index = next_row++)
      cells[index] = cell_of(canvas, index, reduce);
  };
  spread(static_cast<int32_t>(std::min<int64_t>(threads, std::ssize(cells))), work);
}

}  // namespace gesso::sampler
