#include "sampler/replay.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "sampler/core/logit.h"
#include "sampler/reference/reference_backend.h"

namespace gesso::sampler {
namespace {

// Some tokens of a tail that share one weight, as a share of the ceiling's. A tail lists the heaviest first.
struct Plateau {
  size_t count;
  double weight;
};
using Tail = std::vector<Plateau>;

// Each plateau is a sixteenth as wide as its rank is high, which is finer than any filter can tell.
Tail power_law(size_t listed, size_t size, double exponent) {
  Tail tail;
  for (size_t done = 0; done < size; done += tail.back().count) {
    const size_t count = std::min(1 + done / 16, size - done);
    const double rank = static_cast<double>(listed + done) + static_cast<double>(count + 1) / 2;
    tail.push_back({count, std::pow(rank / static_cast<double>(listed), -exponent)});
  }
  return tail;
}

Tail zipf_tail(size_t listed, size_t size, double weight) {
  double low = 0;
  double high = 1000;
  for (int32_t round = 0; round < 40; ++round) {
    const double exponent = (low + high) / 2;
    double total = 0;
    for (const Plateau& part : power_law(listed, size, exponent)) {
      total += static_cast<double>(part.count) * part.weight;
    }
    (total > weight ? low : high) = exponent;
  }
  return power_law(listed, size, high);
}

Tail even_tail(size_t count, double weight) {
  return {{count, std::min(weight / static_cast<double>(count), 1.0)}};
}

// Adds the rest of the vocabulary, weightless and far apart, which widens the spread that top-n-sigma
// measures.
Tail scattered(Tail tail, size_t size) {
  const size_t rest = size - tail.front().count;
  tail.push_back({rest / 2, std::exp(-kDeepest / 2)});
  tail.push_back({rest - rest / 2, 0});
  return tail;
}

// The tokens that are not listed, beginning with those that a bias or a penalty may move.
std::vector<int32_t> unlisted(const Step& step, const TruncatedRow& row) {
  std::vector<bool> is_taken(step.settings.vocabulary_size);
  for (const Trace::Entry& entry : row.listed) is_taken[entry.token] = true;
  std::vector<int32_t> tokens;
  const auto take = [&](int32_t token) {
    if (!is_taken[token]) tokens.push_back(token);
    is_taken[token] = true;
  };
  for (const Bias& bias : step.settings.biases) take(bias.token);
  std::for_each(step.history.rbegin(), step.history.rend(), take);
  for (int32_t token = 0; token < step.settings.vocabulary_size; ++token) take(token);
  return tokens;
}

std::vector<Trace::Entry> run(const Step& step, const TruncatedRow& row, const Tail& tail,
                              std::span<const int32_t> tokens) {
  reference::Scratch scratch;
  scratch.reserve(step.settings);
  Candidates& candidates = scratch.candidates;
  Draw draw;
  draw.trace.open(step, row.listed);
  for (const Trace::Entry& entry : row.listed) {
    if (entry.fate == Fate::kKept) candidates.push_back({entry.logit, entry.token});
  }
  // Strictly lower, since a tie with the last listed token was already lost.
  const double highest = std::nextafter(saturate(row.ceiling), -kInfinity);
  auto token = tokens.begin();
  for (const Plateau& part : tail) {
    const double logit = std::min(row.ceiling + std::max(std::log(part.weight), -kDeepest), highest);
    for (size_t index = 0; index < part.count; ++index) candidates.push_back({saturate(logit), *token++});
  }
  sort_by_rank(candidates);
  if (reference::run_stages(step, scratch, draw.trace)) {
    reference::describe(candidates, candidates.front(), 0, draw);
  }
  return {draw.trace.entries().begin(), draw.trace.entries().end()};
}

void check(const TruncatedRow& row, int32_t vocabulary_size) {
  const auto is_sound = [&](const Trace::Entry& entry) {
    return entry.token >= 0 && entry.token < vocabulary_size && std::isfinite(entry.logit);
  };
  if (row.listed.empty() || !std::ranges::all_of(row.listed, is_sound) || !std::isfinite(row.ceiling) ||
      std::isnan(row.tail_weight) || row.tail_weight < 0) {
    throw std::invalid_argument("This token's trace is damaged.");
  }
}

}  // namespace

Replay replay(const Step& step, const TruncatedRow& row) {
  check(row, step.settings.vocabulary_size);
  const std::vector<int32_t> movable_first = unlisted(step, row);
  const std::vector<int32_t> movable_last(movable_first.rbegin(), movable_first.rend());
  const size_t size = movable_first.size();
  const double weight = row.tail_weight;

  Replay result{.entries = run(step, row, zipf_tail(row.listed.size(), size, weight), movable_last),
                .doubted = std::vector<uint8_t>(row.listed.size())};
  if (size == 0) return result;
  const Tail heaped =
      even_tail(static_cast<size_t>(std::clamp(std::ceil(weight), 1.0, static_cast<double>(size))), weight);
  for (const auto& other :
       {run(step, row, heaped, movable_first), run(step, row, scattered(heaped, size), movable_last),
        run(step, row, even_tail(size, weight), movable_last)}) {
    for (size_t index = 0; index < other.size(); ++index) {
      if (other[index].fate != result.entries[index].fate) result.doubted[index] = 1;
      result.spread = std::max(result.spread, std::abs(other[index].chance - result.entries[index].chance));
    }
  }
  return result;
}

}  // namespace gesso::sampler
