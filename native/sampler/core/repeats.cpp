#include "sampler/core/repeats.h"

#include <algorithm>
#include <bit>

namespace gesso::sampler {
namespace {

// The breakers that start with a token, shortest first where one continues another.
std::span<const Breaker> starting_with(int32_t token, std::span<const Breaker> breakers) {
  const auto first = std::partition_point(breakers.begin(), breakers.end(),
                                          [&](const Breaker& breaker) { return breaker.front() < token; });
  return {first, std::find_if(first, breakers.end(),
                              [&](const Breaker& breaker) { return breaker.front() > token; })};
}

}  // namespace

void match_suffix(std::span<const int32_t> window, std::vector<int32_t>& matches) {
  const auto size = static_cast<int32_t>(window.size());
  // The window grows by one each step, and must not allocate each time.
  matches.reserve(std::bit_ceil(std::max<size_t>(window.size(), 4096)));
  matches.resize(size);
  const auto reversed = window.rbegin();
  // The match that reaches furthest so far covers [start, reach) of the reversed window.
  int32_t start = 0;
  int32_t reach = 0;
  for (int32_t back = 1; back < size; ++back) {
    int32_t length = back < reach ? std::min(matches[back - start], reach - back) : 0;
    while (back + length < size && reversed[length] == reversed[back + length]) ++length;
    matches[back] = length;
    if (back + length > reach) {
      start = back;
      reach = back + length;
    }
  }
}

int32_t tokens_since_breaker(std::span<const int32_t> window, std::span<const Breaker> breakers) {
  for (size_t length = 1; length <= window.size(); ++length) {
    const std::span<const int32_t> tail = window.last(length);
    size_t longest = 0;
    for (const Breaker& breaker : starting_with(tail.front(), breakers)) {
      if (breaker.size() <= length && std::equal(breaker.begin(), breaker.end(), tail.begin())) {
        longest = breaker.size();
      }
    }
    if (longest > 0) return static_cast<int32_t>(length - longest);
  }
  return static_cast<int32_t>(window.size());
}

bool is_breaker(int32_t token, std::span<const Breaker> breakers) {
  const std::span<const Breaker> matching = starting_with(token, breakers);
  return !matching.empty() && matching.front().size() == 1;
}

}  // namespace gesso::sampler
