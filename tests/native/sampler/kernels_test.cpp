#include <algorithm>
#include <cmath>
#include <vector>

#include "fixtures.h"
#include "harness.h"
#include "sampler/cpu/blocked_row.h"
#include "sampler/cpu/float_order.h"
#include "sampler/cpu/instruction_sets.h"
#include "sampler/self_test.h"

namespace gesso::test {
namespace {

using namespace sampler;
using namespace sampler::cpu;

// Calls check(row, logits, random) for each instruction set and format, over lengths and misalignments.
template <typename Check>
void for_each_row(Check check) {
  for (const Target target : supported_targets()) {
    BlockedRow row(kernels_for(target));
    Random random(1);
    for (const int32_t size :
         {1, 2, 7, 8, 9, 31, 33, 127, 128, 129, 255, 257, 1000, 2047, 2048, 2049, 4133}) {
      for (const Format format : {Format::kF32, Format::kF16, Format::kBF16}) {
        for (int32_t misalignment = 0; misalignment < by_effort(2, 8, 17); ++misalignment) {
          set_context(text(name_of(target), ", size ", size, ", format ", static_cast<int>(format), ", at ",
                           misalignment));
          std::vector<float> logits = make_logits(any_shape(random), size, random);
          logits[random.below(size)] = 1;
          const StoredRow stored(logits, format, misalignment);
          const auto nan_count =
              std::count_if(logits.begin(), logits.end(), [](float value) { return std::isnan(value); });
          EXPECT_EQUAL(row.open(stored.row()), nan_count);
          for (int32_t token = 0; token < size; ++token)
            logits[token] = sanitize(logit_at(stored.row(), token));
          check(row, logits, random);
        }
      }
    }
  }
}

Interval any_interval(Random& random) {
  const auto low = static_cast<float>(std::round(random.between(-4, 2)));
  return {low, random.one_of({low, low + 2, kInfinity})};
}

bool holds(Interval interval, float value) { return value >= interval.low && value <= interval.high; }

TEST(halves_widen_to_their_exact_values) {
  EXPECT_EQUAL(platform::widen_f16(0x3c00), 1);
  EXPECT_EQUAL(platform::widen_f16(0xc500), -5);
  EXPECT_EQUAL(platform::widen_f16(0x0001), 0x1p-24F);
  EXPECT_EQUAL(platform::widen_f16(0x7bff), 65504);
  EXPECT_EQUAL(platform::widen_f16(0xfc00), -kInfinity);
  EXPECT(std::isnan(platform::widen_f16(0x7c01)));
  EXPECT_EQUAL(platform::widen_bf16(0xc0a0), -5);

  std::vector<uint16_t> every(1 << 16);
  for (size_t bits = 0; bits < every.size(); ++bits) every[bits] = bits;
  for (const Target target : supported_targets()) {
    for (const Format format : {Format::kF16, Format::kBF16}) {
      const Row halves{every.data(), 1 << 16, format};
      BlockedRow row(kernels_for(target));
      row.open(halves);
      for (int32_t token = 0; token < halves.size; ++token)
        EXPECT_EQUAL(row.at(token), sanitize(logit_at(halves, token)));
    }
  }
}

TEST(scan_finds_each_blocks_maximum_and_the_first_best_token) {
  for_each_row([](BlockedRow& row, const std::vector<float>& logits, Random& /*random*/) {
    std::vector<float> maxima((logits.size() + kBlockSize - 1) / kBlockSize, -kInfinity);
    for (size_t token = 0; token < logits.size(); ++token) {
      maxima[token / kBlockSize] = std::max(maxima[token / kBlockSize], logits[token]);
    }
    EXPECT(std::equal(maxima.begin(), maxima.end(), row.maxima().begin(), row.maxima().end()));
    EXPECT_EQUAL(row.argmax().token, std::max_element(logits.begin(), logits.end()) - logits.begin());
  });
}

TEST(weigh_tally_and_moments_match_scalar_sums) {
  for_each_row([](BlockedRow& row, const std::vector<float>& logits, Random& random) {
    const double temperature = random.between(0.3, 2);
    row.divide(temperature);
    const Interval inner = any_interval(random);
    const Interval outer{inner.low - 1, inner.high + 1};
    double mass = 0, depths = 0, sum = 0, squares = 0;
    int32_t count = 0;
    Tallies expected{};
    for (const float logit : logits) {
      if (logit == -kInfinity) continue;
      const double depth = (double{row.best()} - logit) / temperature;
      const double weight = std::exp(-depth);
      count += 1, mass += weight, depths += weight * depth, sum += depth, squares += depth * depth;
      if (holds(inner, logit)) expected.inner = {expected.inner.count + 1, expected.inner.mass + weight};
      if (holds(outer, logit)) expected.outer = {expected.outer.count + 1, expected.outer.mass + weight};
    }
    EXPECT_NEAR(row.weigh().mass, mass, 1e-6 * mass);
    EXPECT_NEAR(row.weigh().mean_depth, depths / mass, 5e-6);
    EXPECT_EQUAL(row.count(), count);
    const double deviation = std::sqrt(std::max(0.0, squares / count - std::pow(sum / count, 2)));
    EXPECT_NEAR(row.deviation(), deviation, 1e-6 * deviation);
    const Tallies tallies = row.tally(inner, outer);
    EXPECT_EQUAL(tallies.inner.count, expected.inner.count);
    EXPECT_EQUAL(tallies.outer.count, expected.outer.count);
    EXPECT_NEAR(tallies.inner.mass, expected.inner.mass, 1e-6 * mass);
    EXPECT_NEAR(tallies.outer.mass, expected.outer.mass, 1e-6 * mass);
  });
}

TEST(gather_and_clip_keep_exactly_an_interval) {
  for_each_row([](BlockedRow& row, const std::vector<float>& logits, Random& random) {
    const Interval interval = any_interval(random);
    Candidates gathered;
    EXPECT(row.gather(interval, row.size(), gathered));
    const auto count = static_cast<int32_t>(gathered.size());
    if (count > 0) EXPECT(!row.gather(interval, count - 1, gathered));
    row.clip(interval);
    size_t next = 0;
    for (int32_t token = 0; token < row.size(); ++token) {
      EXPECT_EQUAL(row.at(token), holds(interval, logits[token]) ? logits[token] : -kInfinity);
      if (holds(interval, logits[token])) EXPECT_EQUAL(gathered.at(next++).token, token);
    }
    EXPECT_EQUAL(next, gathered.size());
  });
}

TEST(select_takes_the_first_k_of_a_patched_row) {
  for_each_row([](BlockedRow& row, std::vector<float> logits, Random& random) {
    for (const int32_t token : {row.argmax().token, random.below(row.size()), row.size() - 1}) {
      if (logits[token] != -kInfinity)
        row.set(token, logits[token] = static_cast<float>(4 * random.normal()));
    }
    Candidates expected;
    for (int32_t token = 0; token < row.size(); ++token) {
      if (logits[token] != -kInfinity) expected.push_back({logits[token], token});
    }
    sort_by_rank(expected);
    const int32_t k = random.one_of({1, 3, 16, 40, 500});
    Candidates selected;
    row.select(k, selected);
    sort_by_rank(selected);
    EXPECT_EQUAL(selected.size(), std::min<size_t>(k, expected.size()));
    for (size_t rank = 0; rank < selected.size(); ++rank)
      EXPECT_EQUAL(selected[rank].token, expected[rank].token);
  });
}

TEST(bisecting_bit_patterns_isolates_any_float_in_32_rounds) {
  for (const float wanted : {0.0F, 0x1p-149F, -0x1p-140F, 1e-20F, -3.5F, kLargest, -kLargest}) {
    float low = -kLargest;
    float high = kInfinity;
    int32_t rounds = 0;
    for (; !are_adjacent(low, high); ++rounds)
      (bit_midpoint(low, high) <= wanted ? low : high) = bit_midpoint(low, high);
    EXPECT_EQUAL(low, wanted);
    EXPECT(rounds <= Settings().round_cap);
  }
}

TEST(every_instruction_set_passes_its_self_test) {
  for (const Target target : supported_targets()) EXPECT(self_test(target).passed);
}

}  // namespace
}  // namespace gesso::test
