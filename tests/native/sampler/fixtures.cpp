#include "fixtures.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "harness.h"
#include "sampler/core/logit.h"
#include "sampler/cpu/instruction_sets.h"

namespace gesso::test {
namespace {

using sampler::Format;
using sampler::kInfinity;
using sampler::Settings;
using sampler::Stage;

double logit_of(Shape shape, Random& random) {
  switch (shape) {
    case Shape::kPeaked:
      return -2.2 * std::log(random.between(1e-9, 1)) - 4;
    case Shape::kFlat:
      return random.normal();
    case Shape::kNearUniform:
      return random.normal() * 1e-3;
    case Shape::kTied:
      return std::round(random.normal() * 1.5);
    case Shape::kHoled:
      return random.chance(0.6) ? -kInfinity : 2 * random.normal();
    case Shape::kSpread:
      return random.between(-200, 20);
    case Shape::kFaulty:
      return random.chance(0.01) ? std::nan("") : 3 * random.normal();
  }
  return 0;
}

// Rounds towards zero, which is all that a test needs.
uint16_t narrow(float value, Format format) {
  const auto bits = std::bit_cast<uint32_t>(value);
  if (format == Format::kBF16) return bits >> 16;
  const uint32_t sign = bits >> 16 & 0x8000;
  if (!std::isfinite(value)) return sign | (std::isnan(value) ? 0x7e00 : 0x7c00);
  return sign | std::bit_cast<uint32_t>(std::min(std::abs(value), 65504.0F) * 0x1p-112F) >> 13;
}

std::vector<Stage> any_stages(Random& random) {
  std::vector<Stage> stages;
  const double share = random.one_of({0.12, 0.25, 0.5});
  for (int stage = static_cast<int>(Stage::kPenalties); stage <= static_cast<int>(Stage::kTemperature);
       ++stage) {
    const bool is_common =
        stage == static_cast<int>(Stage::kTemperature) || stage == static_cast<int>(Stage::kTopP);
    if (random.chance(is_common ? 0.5 : share)) stages.push_back(static_cast<Stage>(stage));
  }
  if (random.chance(0.4)) {
    for (int32_t last = static_cast<int32_t>(stages.size()) - 1; last > 0; --last) {
      std::swap(stages[last], stages[random.below(last + 1)]);
    }
  }
  if (random.chance(0.2)) stages.insert(stages.begin(), Stage::kBias);
  if (random.chance(0.2))
    stages.push_back(random.one_of({Stage::kMirostat1, Stage::kMirostat2, Stage::kAdaptiveP}));
  return stages;
}

}  // namespace

double Random::between(double low, double high) {
  state_ = state_ * 6364136223846793005 + 1442695040888963407;
  return low + (high - low) * static_cast<double>(state_ >> 11) * 0x1p-53;
}

double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - between(0, 1)));
  return radius * std::cos(between(0, 2 * std::numbers::pi));
}

std::vector<float> make_logits(Shape shape, int32_t size, Random& random) {
  std::vector<float> logits(size);
  for (float& logit : logits) logit = static_cast<float>(logit_of(shape, random));
  return logits;
}

std::vector<float> normal_logits(int32_t size, double deviation) {
  Random random(size);
  std::vector<float> logits(size);
  for (float& logit : logits) logit = static_cast<float>(deviation * random.normal());
  return logits;
}

Shape any_shape(Random& random) {
  return static_cast<Shape>(random.below(static_cast<int32_t>(Shape::kFaulty) + 1));
}

StoredRow::StoredRow(std::span<const float> logits, Format format, int32_t misalignment)
    : format_(format),
      misalignment_(misalignment),
      floats_(misalignment + logits.size()),
      halves_(floats_.size()) {
  std::copy(logits.begin(), logits.end(), floats_.begin() + misalignment);
  std::transform(floats_.begin(), floats_.end(), halves_.begin(),
                 [&](float value) { return narrow(value, format); });
}

sampler::Row StoredRow::row() const {
  const auto size = static_cast<int32_t>(floats_.size()) - misalignment_;
  if (format_ == Format::kF32) return {floats_.data() + misalignment_, size, format_};
  return {halves_.data() + misalignment_, size, format_};
}

Settings settings_with(size_t vocabulary_size, std::vector<Stage> stages) {
  Settings settings;
  settings.vocabulary_size = static_cast<int32_t>(vocabulary_size);
  settings.stages = std::move(stages);
  return settings;
}

Settings any_settings(int32_t vocabulary_size, Random& random) {
  Settings settings = settings_with(vocabulary_size, any_stages(random));
  // Mostly an ordinary value, and sometimes one of the extremes.
  const auto value = [&](double low, double high, std::initializer_list<double> extremes) {
    return random.chance(0.85) ? random.between(low, high) : random.one_of(extremes);
  };
  settings.seed = random.below(1 << 30);
  for (int count = 0; count < 6; ++count) {
    settings.biases.push_back({random.below(vocabulary_size), value(-5, 12, {-kInfinity})});
  }
  settings.repeat_penalty = value(0.8, 2, {1, 0.01, 100});
  settings.frequency_penalty = value(-0.2, 0.5, {0});
  settings.presence_penalty = value(-1, 2, {0, 100});
  settings.repeat_last_n = random.one_of({-1, 0, 5, 64});
  settings.lz_penalty = value(0, 1, {100});
  settings.dry_multiplier = value(0.1, 2, {100});
  settings.dry_base = value(1, 3, {1, 100});
  settings.dry_allowed_length = 1 + random.below(3);
  settings.dry_penalty_last_n = random.one_of({-1, 9, 64});
  settings.top_n_sigma = value(0.3, 5, {1e-3, 100});
  settings.top_k = random.one_of({1, 2, 7, 40, 40, 255, 256, 257, 1000, vocabulary_size, 1 << 30});
  settings.typical_p = value(0.05, 0.99, {0});
  settings.top_p = value(0.3, 0.995, {0, 1e-9});
  settings.min_p = std::exp(value(-9, -0.1, {0, -69}));
  settings.top_a = value(0.01, 1, {1});
  settings.xtc_probability = value(0, 1, {1});
  settings.xtc_threshold = std::exp(value(-9, -1, {-kInfinity}));
  settings.min_keep = random.one_of({0, 0, 0, 0, 1, 3, 50, 700, 1 << 30});
  settings.smoothing_factor = value(0.05, 3, {10});
  settings.smoothing_curve = value(1, 3, {1, 5, 10});
  settings.temperature = value(0.2, 2, {0, 0, 1, 100, 1e-3});
  settings.dynatemp_range = random.chance(0.25) ? random.between(0.05, 1) : 0;
  settings.dynatemp_exponent = value(0.3, 2, {0});
  settings.mirostat_tau = value(1, 9, {0, 100});
  settings.adaptive_target = value(0, 1, {0, 1});
  settings.top_logprobs = random.one_of({0, 0, 1, 5, 100});
  return settings;
}

std::vector<int32_t> repetitive_history(std::span<const float> logits, Random& random) {
  const auto size = static_cast<int32_t>(logits.size());
  const auto best = static_cast<int32_t>(std::max_element(logits.begin(), logits.end()) - logits.begin());
  const int32_t other = random.below(size);
  std::vector<int32_t> history(random.below(100));
  for (int32_t& token : history)
    token = random.one_of({best, best, other, other, size - 1, random.below(size)});
  return history;
}

StoredMask any_mask(std::span<const float> logits, Random& random) {
  const auto size = static_cast<int32_t>(logits.size());
  StoredMask stored;
  if (random.chance(0.8)) {
    stored.allowed.resize((size + 31) / 32);
    const double density = random.one_of({0.0, 0.002, 0.02, 0.5, 0.98});
    const int32_t stretch = random.one_of({1, 1, 50});
    const int32_t sure = random.chance(0.7) ? random.below(size) : -1;
    bool is_allowed = false;
    for (int32_t token = 0; token < 32 * std::ssize(stored.allowed); ++token) {
      if (token % stretch == 0) is_allowed = random.chance(density);
      if (is_allowed || token == sure) stored.allowed[token / 32] |= 1U << (token % 32);
    }
  }
  if (stored.allowed.empty() || random.chance(0.5)) {
    const auto best = static_cast<int32_t>(std::ranges::max_element(logits) - logits.begin());
    stored.banned = {best, random.below(size), best};
  }
  return stored;
}

std::vector<sampler::Target> fast_targets() {
  static const bool has_accelerate = !throws<std::runtime_error>([] { sampler::cpu::accelerate_kernels(); });
  const std::span<const sampler::Target> sets = sampler::cpu::supported_targets();
  std::vector<sampler::Target> targets(sets.begin(), sets.end());
  if (has_accelerate) targets.push_back(sampler::Target::kAccelerate);
  return targets;
}

std::vector<sampler::Target> all_targets() {
  std::vector<sampler::Target> targets = fast_targets();
  targets.insert(targets.begin(), sampler::Target::kReference);
  return targets;
}

std::string describe(const Settings& settings) {
  std::string stages;
  for (const Stage stage : settings.stages) stages += text(" ", static_cast<int>(stage));
  return text(settings.vocabulary_size, " tokens, stages", stages, ", T ", settings.temperature, " +- ",
              settings.dynatemp_range, ", k ", settings.top_k, ", p ", settings.top_p, ", min_keep ",
              settings.min_keep);
}

}  // namespace gesso::test
