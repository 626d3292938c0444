#pragma once

#include <napi.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "binding/constrained_draw.h"
#include "sampler/router.h"

namespace gesso::binding {

// Draws the tokens of one step, for all its requests at once. Its memory is reused from step to step.
class StepDrawer {
 public:
  // Takes the Picks of main/engine/process/addon/llama.ts, and returns the Draws of each.
  Napi::Array draw(const Napi::Array& picks, sampler::Router& router, std::span<const sampler::Row> rows);

 private:
  struct Pick {
    sampler::Sampler* sampler;
    int32_t row;
    std::span<const int32_t> draft;
    std::span<const int32_t> banned;
    std::optional<ConstrainedDraw> constraint;
    // How many of its rows have been drawn from and count, and the end of those that the last round drew
    // from.
    int32_t kept = 0;
    int32_t asked = 0;
    bool done = false;
  };

  void read(const Napi::Array& picks, size_t row_count);
  void ask(Pick& pick, bool all_rows, std::span<const sampler::Row> rows);
  void settle(Pick& pick);

  std::vector<Pick> picks_;
  std::vector<sampler::Request> requests_;
  // One for each row.
  std::vector<sampler::Draw> draws_;
};

}  // namespace gesso::binding
