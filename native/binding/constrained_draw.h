#pragma once

#include <napi.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "grammar/constraint.h"
#include "sampler/sampler.h"

namespace gesso::binding {

// Holds the draws of one request in one step to its grammar. The grammar masks before anything else, since
// drawing first and trying again is biased once a stage truncates. The exception is a greedy draw: if the
// best token fits, it is also the best of those that fit, and no mask need be made.
class ConstrainedDraw {
 public:
  ConstrainedDraw(grammar::Constraint& constraint, const sampler::Sampler& sampler);

  // For the next draw.
  std::span<const uint32_t> mask();

  // Moves past the draw, or returns false if its row has to be drawn from again. If the grammar has failed,
  // the draw is left with no token.
  bool settle(sampler::Draw& draw);

  // Adds the fields of a ConstrainedDraw in main/engine/process/addon/constraint.ts to the draw at this
  // offset.
  void describe(size_t offset, Napi::Object draw) const;

 private:
  grammar::Constraint* constraint_;
  bool tries_first_;
  bool missed_ = false;
  // For each draw, whether it had a mask.
  std::vector<bool> masked_;
  bool has_mask_ = false;
  std::string error_;
};

}  // namespace gesso::binding
