#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace gesso::sampler {

struct Candidate {
  // Always finite. A double, so that dividing by a temperature never makes two logits equal.
  double logit;
  int32_t token;
};

using Candidates = std::vector<Candidate>;

// The one total order: higher logit, then lower id.
inline constexpr auto kRanksBefore = [](const Candidate& left, const Candidate& right) {
  return left.logit > right.logit || (left.logit == right.logit && left.token < right.token);
};

inline void sort_by_rank(Candidates& candidates) {
  std::sort(candidates.begin(), candidates.end(), kRanksBefore);
}

}  // namespace gesso::sampler
