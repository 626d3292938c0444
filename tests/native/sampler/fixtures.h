#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sampler/core/mask.h"
#include "sampler/core/route.h"
#include "sampler/core/row.h"
#include "sampler/core/settings.h"

namespace gesso::test {

// Seeded, and unlike the standard distributions the same with every standard library.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed * 0x2545f4914f6cdd1d + 1) {}

  double between(double low, double high);
  int32_t below(int32_t limit) { return static_cast<int32_t>(between(0, limit)); }
  bool chance(double probability) { return between(0, 1) < probability; }
  double normal();

  template <typename Value>
  Value one_of(std::initializer_list<Value> values) {
    return values.begin()[below(static_cast<int32_t>(values.size()))];
  }

 private:
  uint64_t state_;
};

enum class Shape { kPeaked, kFlat, kNearUniform, kTied, kHoled, kSpread, kFaulty };

std::vector<float> make_logits(Shape shape, int32_t size, Random& random);
std::vector<float> normal_logits(int32_t size, double deviation);
Shape any_shape(Random& random);

// Logits in any format, starting `misalignment` elements into an allocation that ends exactly where they do.
class StoredRow {
 public:
  StoredRow(std::span<const float> logits, sampler::Format format, int32_t misalignment = 0);

  [[nodiscard]] sampler::Row row() const;

 private:
  sampler::Format format_;
  int32_t misalignment_;
  std::vector<float> floats_;
  std::vector<uint16_t> halves_;
};

inline sampler::Row row_of(const std::vector<float>& logits) {
  return {logits.data(), static_cast<int32_t>(logits.size()), sampler::Format::kF32};
}

sampler::Settings settings_with(size_t vocabulary_size, std::vector<sampler::Stage> stages);

// Any stages in any order, with values that include each setting's extremes.
sampler::Settings any_settings(int32_t vocabulary_size, Random& random);

// Drawn from a few tokens, the likeliest among them, so that it repeats itself and penalties matter.
std::vector<int32_t> repetitive_history(std::span<const float> logits, Random& random);

struct StoredMask {
  std::vector<int32_t> banned;
  std::vector<uint32_t> allowed;

  [[nodiscard]] sampler::Mask mask() const { return {banned, allowed}; }
};

// Allows no token, one, a few or most, and may ban the best. Bits past the last token may be set.
StoredMask any_mask(std::span<const float> logits, Random& random);

// Every instruction set that this CPU has, and Accelerate if it or its stand-in is there.
std::vector<sampler::Target> fast_targets();

// Those, after the reference.
std::vector<sampler::Target> all_targets();

std::string describe(const sampler::Settings& settings);

}  // namespace gesso::test
