#include "sampler/reference/canvas_row.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sampler/core/logit.h"

namespace gesso::sampler::reference {

CanvasCell reduce_row(const Canvas& canvas, Row row, double temperature, double uniform) {
  const auto logit_of = [&](int32_t token) -> double {
    if (std::ranges::binary_search(canvas.banned, token)) return -kInfinity;
    return soft_cap(sanitize(logit_at(row, token)), canvas.logit_cap);
  };
  CanvasCell cell;
  double best = -kInfinity;
  double second = -kInfinity;
  for (int32_t token = 0; token < row.size; ++token) {
    if (std::isnan(logit_at(row, token))) ++cell.nan_count;
    const double logit = logit_of(token);
    second = std::max(second, std::min(logit, best));
    if (logit <= best) continue;
    best = logit;
    cell.argmax = token;
  }
  if (cell.argmax == kNoToken) return cell;

  const auto depth_of = [&](int32_t token) { return (best - logit_of(token)) / temperature; };
  double mass = 0;
  double weighted_depth = 0;
  for (int32_t token = 0; token < row.size; ++token) {
    const double depth = depth_of(token);
    if (depth > kDeepest) continue;
    mass += std::exp(-depth);
    weighted_depth += std::exp(-depth) * depth;
  }
  cell.entropy = std::log(mass) + weighted_depth / mass;
  cell.confidence = 1 / mass;
  cell.margin = (1 - std::exp((second - best) / temperature)) / mass;

  double passed = 0;
  for (int32_t token = 0; token < row.size && passed <= uniform * mass; ++token) {
    const double depth = depth_of(token);
    if (depth > kDeepest) continue;
    passed += std::exp(-depth);
    cell.drawn = token;
  }
  if (!canvas.finds_nuclei) return cell;

  std::vector<Chance> likely;
  for (int32_t token = 0; token < row.size; ++token) {
    const double probability = std::exp(-depth_of(token)) / mass;
    if (probability >= kNucleusFloor) likely.push_back({token, static_cast<float>(probability)});
  }
  cell.nucleus = nucleus_of(std::move(likely));
  return cell;
}

}  // namespace gesso::sampler::reference
