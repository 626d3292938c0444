#include "sampler/core/trace.h"

#include <algorithm>
#include <bit>

#include "sampler/core/backend.h"
#include "sampler/core/logit.h"

namespace gesso::sampler {
namespace {

// A token's id shares its word with its fate.
constexpr int32_t kFateShift = 24;
constexpr size_t kRecordWords = 8 + 3 * Trace::kLength;

uint32_t bits_of(double value) { return std::bit_cast<uint32_t>(static_cast<float>(value)); }

uint32_t* write(const Trace::Entry& entry, uint32_t* words) {
  words[0] = static_cast<uint32_t>(entry.token) | static_cast<uint32_t>(entry.fate) << kFateShift;
  words[1] = bits_of(entry.logit);
  words[2] = bits_of(entry.chance);
  return words + 3;
}

}  // namespace

void Trace::open(const Step& step, const Logprobs& model, double log_partition, double entropy) {
  entries_.clear();
  if (!step.settings.trace) return;
  log_partition_ = log_partition;
  entropy_ = entropy;
  tail_mass_ = 1;
  for (const TokenLogprob& top : std::span(model.top).first(std::min<size_t>(model.top.size(), kLength))) {
    entries_.push_back({.token = top.token, .logit = saturate(top.logprob + log_partition)});
    tail_mass_ -= std::exp(top.logprob);
  }
  begin(step);
}

void Trace::open(const Step& step, std::span<const Entry> entries) {
  entries_.assign(entries.begin(), entries.end());
  begin(step);
}

// Masks and bans come before all else, and need no logits to be known.
void Trace::begin(const Step& step) {
  takes_the_argmax_ = route(Target::kPortable, step.settings) == Algorithm::kArgmax;
  surprise_limit_ = step.surprise_limit;
  adaptive_target_ = step.adaptive_target;
  const Mask& mask = step.mask;
  sift(Fate::kGrammar, [&](int32_t token) { return mask.lists(token); });
  sift(Fate::kPhrase,
       [&](int32_t token) { return std::ranges::find(mask.banned, token) == mask.banned.end(); });
  for (const Bias& bias : step.settings.biases) {
    if (bias.bias == -kInfinity)
      sift(fate_at(Stage::kBias), [&](int32_t token) { return token != bias.token; });
  }
}

Fate Trace::fate_at(Stage stage) const {
  return static_cast<Fate>(takes_the_argmax_ && !is_sparse(stage) ? Stage::kTemperature : stage);
}

void Trace::sift(Fate fate, const Candidates& left) {
  sift(fate, [&](int32_t token) { return std::ranges::find(left, token, &Candidate::token) != left.end(); });
}

std::vector<uint32_t> Trace::record(const Draw& draw) const {
  std::vector<uint32_t> record(kRecordWords);
  uint32_t* next = write({.token = draw.token,
                          .logit = saturate(draw.model.logprob + log_partition_),
                          .chance = std::exp(draw.final.logprob)},
                         record.data());
  for (const double value :
       {log_partition_, std::max(tail_mass_, 0.0), entropy_, surprise_limit_, adaptive_target_}) {
    *next++ = bits_of(value);
  }
  for (size_t index = 0; index < kLength; ++index) {
    next = write(index < entries_.size() ? entries_[index] : Entry{.token = 0, .logit = -kInfinity}, next);
  }
  return record;
}

}  // namespace gesso::sampler
