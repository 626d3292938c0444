#pragma once

#include <cstdint>
#include <span>

namespace gesso::sampler {

// Tokens that one draw may not take. It comes before every stage, and leaves the model's own
// log-probabilities as they are.
struct Mask {
  static constexpr int32_t kWordBits = 32;

  std::span<const int32_t> banned = {};
  // One bit for each token of the vocabulary, the lowest first. Empty allows them all.
  std::span<const uint32_t> allowed = {};

  [[nodiscard]] bool empty() const { return banned.empty() && allowed.empty(); }

  // Whether `allowed` lets the token through.
  [[nodiscard]] bool lists(int32_t token) const {
    return allowed.empty() || (allowed[token / kWordBits] >> (token % kWordBits) & 1U) != 0;
  }
};

}  // namespace gesso::sampler
