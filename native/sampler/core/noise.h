#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace gesso::sampler {

// The randomness of one position, as a pure function of seed, position and token id. Every route takes
// the argmax of logit + gumbel(token) over the same support, and so draws the same token.
//
// A Gumbel variate is -ln of an exponential arrival time. Times are made a group at once: the first of
// 128 arrivals is exponential at 128 times the rate and belongs to a uniformly chosen token, and since
// waiting is memoryless each other token arrives a fresh exponential later. The times are exactly
// independent, yet one hash bounds a whole group's noise, so a draw can skip nearly every group.
class Noise {
 public:
  static constexpr int32_t kGroupSize = 128;

  Noise(uint64_t seed, uint64_t position) : key_(mix(mix(seed + kGamma) + position * kGamma)) {}

  [[nodiscard]] double gumbel(int32_t token) const {
    const uint64_t group = hash(kGroupStream + token / kGroupSize);
    const double first = -std::log(1 - uniform(group)) / kGroupSize;
    return -std::log(leads(group, token) ? first : first - std::log(1 - uniform(hash(token))));
  }

  // At least gumbel(token), and much cheaper.
  [[nodiscard]] double ceiling(int32_t token) const {
    const uint64_t group = hash(kGroupStream + token / kGroupSize);
    return leads(group, token) ? ceiling_of(group) + kLogGroupSize : ceiling_of(hash(token));
  }

  // At least the gumbel() of every token in a group.
  [[nodiscard]] double group_ceiling(int32_t group) const {
    return ceiling_of(hash(kGroupStream + group)) + kLogGroupSize;
  }

  // A number in (0, 1) that is independent of every token's noise.
  [[nodiscard]] double coin() const { return uniform(hash(kCoinStream)); }

  // All that a GPU's kernels need to make the same noise.
  [[nodiscard]] uint64_t key() const { return key_; }

 private:
  static constexpr uint64_t kGamma = 0x9e3779b97f4a7c15;
  static constexpr uint64_t kGroupStream = uint64_t{1} << 32;
  static constexpr uint64_t kCoinStream = uint64_t{2} << 32;
  static constexpr double kLogGroupSize = std::countr_zero(uint32_t{kGroupSize}) * std::numbers::ln2;

  // SplitMix64's output function.
  static uint64_t mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  // Takes the high bits, and leads() the low ones. Both the result and 1 minus it are exact.
  static double uniform(uint64_t bits) {
    return static_cast<double>(static_cast<int64_t>(bits >> 11 | 1)) * 0x1p-53;
  }

  static bool leads(uint64_t group, int32_t token) { return (group ^ token) % kGroupSize == 0; }

  // -ln(1 - u) is at least u, which is at least the value of its leading bit.
  static double ceiling_of(uint64_t bits) { return (std::countl_zero(bits | 1) + 1) * std::numbers::ln2; }

  [[nodiscard]] uint64_t hash(uint64_t counter) const { return mix(key_ + counter * kGamma); }

  uint64_t key_;
};

}  // namespace gesso::sampler
