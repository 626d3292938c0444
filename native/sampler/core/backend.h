#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "sampler/core/mask.h"
#include "sampler/core/noise.h"
#include "sampler/core/route.h"
#include "sampler/core/row.h"
#include "sampler/core/settings.h"
#include "sampler/core/trace.h"

namespace gesso::sampler {

// Everything that decides one draw, besides the logits.
struct Step {
  const Settings& settings;
  Algorithm route;
  std::span<const int32_t> history;
  Noise noise;
  // Whether XTC's coin came up.
  bool excludes_top;
  // Mirostat's limit on surprise, in bits.
  double surprise_limit;
  // The probability that adaptive-p aims for at this step.
  double adaptive_target;
  // How many of the likeliest tokens to report.
  int32_t top_count;
  Mask mask = {};
};

struct TokenLogprob {
  int32_t token;
  double logprob;
};

// The drawn token's log-probability under one distribution, and that distribution's likeliest tokens.
struct Logprobs {
  double logprob = 0;
  std::vector<TokenLogprob> top;
};

inline constexpr int32_t kNoToken = -1;

// Why the back end that should have sampled a row did not.
struct Detour {
  Target from;
  // One word, for an outcome's kind.
  std::string_view cause;
  // A clause. It lasts as long as the router that wrote it.
  std::string_view reason;
};

// Where a row was sampled.
struct Dispatch {
  Target target = Target::kReference;
  // Whether the router had to move the logits there.
  bool copied = false;
  std::optional<Detour> detour = std::nullopt;
};

struct Draw {
  // kNoToken when no logit was finite.
  int32_t token = kNoToken;
  Algorithm algorithm = Algorithm::kFullSort;
  int32_t nan_count = 0;
  // Rejection ran out of rounds, and the token is the argmax.
  bool capped = false;
  // Of the final distribution, in nats.
  double entropy = 0;
  // The token's probability before adaptive-p reshaped the distribution.
  double prior = 0;
  // Set only when the step asks for the likeliest tokens.
  Logprobs model;
  Logprobs final;
  Trace trace;
  // The reference's token, when steps are being checked.
  std::optional<int32_t> expected;
  // Set by the router.
  Dispatch dispatch;
};

// Turns a row into a token. A back end owns scratch memory, and nothing that outlives a call, so one
// serves every request on its thread. It never writes to the row.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  // Overwrites `result`, reusing its memory.
  virtual void draw(const Step& step, Row row, Draw& result) = 0;
};

}  // namespace gesso::sampler
