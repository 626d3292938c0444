#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sampler/core/backend.h"
#include "sampler/core/route.h"
#include "sampler/core/row.h"
#include "sampler/core/settings.h"

namespace gesso::sampler {

// Entropy of the final distribution in nats, over the tokens that were not chosen greedily.
struct Gauges {
  static constexpr double kLowEntropy = 0.3;

  double last = 0;
  double mean = 0;
  int64_t low = 0;
  int64_t total = 0;
};

// All state of one request. It is a value: a copy continues exactly as the original would.
class Sampler {
 public:
  // `history` is the prompt. With `check`, every draw is made by the reference too. Throws
  // std::invalid_argument for a token outside the vocabulary, or an instruction set that this CPU lacks.
  Sampler(Settings settings, std::span<const int32_t> history, Target target, bool check = false);

  // Draws the next token on the host and, if there was one to draw, moves past it. The result lasts until the
  // next call.
  const Draw& sample(Row row);

  // The step that sample() takes next; with an offset, the same step under independent noise.
  [[nodiscard]] Step next_step(uint64_t offset = 0) const;

  // The step that follows the first `length` tokens of the reply. Its history lasts until the reply grows.
  [[nodiscard]] Step step_at(int32_t length, uint64_t offset = 0) const;

  // Throws std::invalid_argument for a row of the wrong size, or a mask that does not fit it.
  void check_fit(const Step& step, Row row) const;

  // Takes a step on the host without moving past it. Throws as check_fit() does.
  void draw(const Step& step, Row row, Draw& result) const;

  // Moves past a draw that has a token.
  void advance(const Draw& draw);
  // Moves past a token that was not drawn: penalties see it, and nothing learns from it.
  void push(int32_t token);
  // Goes back to where it was after `length` tokens of the reply.
  void rewind(int32_t length);

  // The tokens of the reply so far.
  [[nodiscard]] int32_t length() const { return static_cast<int32_t>(states_.size()) - 1; }
  // Whether a step depends on the draws before it, and not on their tokens alone.
  [[nodiscard]] bool learns() const;
  [[nodiscard]] bool checks() const { return check_; }

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] Target target() const { return target_; }
  [[nodiscard]] const Gauges& gauges() const { return states_.back().gauges; }

 private:
  struct State {
    double surprise_limit;
    // The moving average of the drawn tokens' probabilities, which adaptive-p steers.
    double mean_prior;
    Gauges gauges;
  };

  // The size of the history after `length` tokens of the reply.
  [[nodiscard]] size_t position_at(int32_t length) const;

  Settings settings_;
  Target target_;
  Algorithm route_;
  bool check_;
  std::vector<int32_t> history_;
  // Before the reply, and after each of its tokens.
  std::vector<State> states_;
  Draw draw_;
};

}  // namespace gesso::sampler
