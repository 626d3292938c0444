#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sampler/core/settings.h"

// Finds where the end of a history has occurred before. Breakers must be sorted, and none empty.
namespace gesso::sampler {

// Sets matches[back] to the length of the longest suffix of `window` that also ends `back` tokens before
// the end, for every `back` above 0. It takes linear time: this is the Z-algorithm, run backwards.
void match_suffix(std::span<const int32_t> window, std::vector<int32_t>& matches);

// How many tokens follow the breaker that starts last in `window`; all of them if there is none.
int32_t tokens_since_breaker(std::span<const int32_t> window, std::span<const Breaker> breakers);

// Whether a token is a whole breaker by itself.
bool is_breaker(int32_t token, std::span<const Breaker> breakers);

}  // namespace gesso::sampler
