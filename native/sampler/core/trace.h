#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "sampler/core/candidate.h"
#include "sampler/core/settings.h"

namespace gesso::sampler {

struct Draw;
struct Logprobs;
struct Step;

// What became of a token in one step. A value below kKept is the Stage that removed it. Traces are stored, so
// these numbers are for good; contract/traces.ts names them.
enum class Fate : uint8_t { kKept = 16, kGrammar, kPhrase, kUnknown };
static_assert(static_cast<int>(Stage::kAdaptiveP) + 1 == static_cast<int>(Fate::kKept));

// Follows the model's likeliest tokens through one step, as a back end takes it. For a step that is not
// traced it has no entries, and so nothing to do.
class Trace {
 public:
  // As many as the default top-k keeps.
  static constexpr int32_t kLength = 40;

  struct Entry {
    int32_t token;
    // As the model wrote it.
    float logit;
    Fate fate = Fate::kKept;
    // Its probability in the final distribution. NaN if that is unknown.
    double chance = 0;
  };

  // Starts from the model's own softmax, in which a log-probability is a logit less `log_partition`.
  void open(const Step& step, const Logprobs& model, double log_partition, double entropy);
  // Starts from these tokens instead.
  void open(const Step& step, std::span<const Entry> entries);

  // The fate of a token that this stage removes. A greedy draw skips the filters, which could not change it.
  [[nodiscard]] Fate fate_at(Stage stage) const;

  // Gives that fate to each token that was left until now, and no longer is.
  template <typename IsLeft>
  void sift(Fate fate, IsLeft is_left) {
    for (Entry& entry : entries_) {
      if (entry.fate == Fate::kKept && !is_left(entry.token)) entry.fate = fate;
    }
  }
  void sift(Fate fate, const Candidates& left);

  // Sets the chance of each token that is left.
  template <typename LogprobOf>
  void weigh(LogprobOf logprob_of) {
    for (Entry& entry : entries_) {
      if (entry.fate == Fate::kKept) entry.chance = std::exp(logprob_of(entry.token));
    }
  }

  [[nodiscard]] std::span<Entry> entries() { return entries_; }
  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }
  // For the draw that this trace is part of, which has a token. main/sampler/trace-record.ts gives the
  // layout.
  [[nodiscard]] std::vector<uint32_t> record(const Draw& draw) const;

 private:
  void begin(const Step& step);

  std::vector<Entry> entries_;
  bool takes_the_argmax_ = false;
  double log_partition_ = 0;
  double entropy_ = 0;
  double tail_mass_ = 0;
  double surprise_limit_ = 0;
  double adaptive_target_ = 0;
};

}  // namespace gesso::sampler
