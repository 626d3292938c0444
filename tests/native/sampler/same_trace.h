#pragma once

#include <bit>
#include <cmath>
#include <vector>

#include "harness.h"
#include "sampler/core/backend.h"

namespace gesso::test {

// A GPU `may_not_know` what became of a token, but what it does say must be what the reference says.
inline void expect_same_trace(const sampler::Draw& draw, const sampler::Draw& expected, bool may_not_know) {
  constexpr double kMargin = 2e-3;
  const auto entries = draw.trace.entries();
  EXPECT_EQUAL(entries.size(), expected.trace.entries().size());
  if (entries.empty()) return;
  for (size_t rank = 0; rank < entries.size(); ++rank) {
    const sampler::Trace::Entry& entry = entries[rank];
    const sampler::Trace::Entry& wanted = expected.trace.entries()[rank];
    EXPECT_EQUAL(entry.token, wanted.token);
    const bool is_excused = may_not_know && entry.fate == sampler::Fate::kUnknown;
    if (!is_excused) EXPECT_EQUAL(static_cast<int>(entry.fate), static_cast<int>(wanted.fate));
    if (!is_excused || !std::isnan(entry.chance)) EXPECT_NEAR(entry.chance, wanted.chance, kMargin);
  }
  const std::vector<uint32_t> record = draw.trace.record(draw);
  const std::vector<uint32_t> wanted = expected.trace.record(expected);
  // The tail's mass, and the model's entropy.
  for (const size_t word : {4, 5}) {
    EXPECT_NEAR(std::bit_cast<float>(record[word]), std::bit_cast<float>(wanted[word]), kMargin);
  }
}

}  // namespace gesso::test
