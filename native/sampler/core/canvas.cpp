#include "sampler/core/canvas.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace gesso::sampler {

Nucleus nucleus_of(std::vector<Chance> likely) {
  if (std::ssize(likely) > kLargestNucleus) return {};
  std::ranges::sort(likely, {}, &Chance::token);
  double tail = 1;
  for (const Chance& chance : likely) tail -= chance.probability;
  if (tail > kNucleusTail) return {};
  return likely;
}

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
  if (!std::isfinite(canvas.logit_cap) || canvas.logit_cap < 0)
    throw std::invalid_argument("a canvas's logit cap must be a finite number, and not below 0");
  if (!std::ranges::is_sorted(canvas.banned) || (!canvas.banned.empty() && canvas.banned.front() < 0))
    throw std::invalid_argument("a canvas's banned tokens must rise from 0");
}

}  // namespace gesso::sampler
