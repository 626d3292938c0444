#include "sampler/reference/canvas_row.h"

#include <algorithm>
#include <cmath>

#include "sampler/core/logit.h"

namespace gesso::sampler::reference {

CanvasCell reduce_row(Row row, std::span<const int32_t> banned, double temperature, double uniform) {
  const auto logit_of = [&](int32_t token) -> double {
    return std::ranges::binary_search(banned, token) ? -kInfinity : sanitize(logit_at(row, token));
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
  return cell;
}

}  // namespace gesso::sampler::reference
