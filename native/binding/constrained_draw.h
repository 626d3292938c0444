#pragma once

#include <napi.h>

#include <cstdint>
#include <optional>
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

  // Makes the masks of a round: for the next row, and for the row after each token of `draft`. `tried` is
  // what the last round drew from the first of these rows, if it has to be drawn again, and from those after
  // it. Returns the part of the draft that may yet be accepted. The grammar stays where it was.
  std::span<const int32_t> prepare(std::span<const int32_t> draft, std::span<const sampler::Draw> tried);

  // For the row at this place in the round. It lasts until the next round.
  [[nodiscard]] std::span<const uint32_t> mask(size_t place) const;

  // Moves past the round's next draw, or returns false if its row has to be drawn from again. If the grammar
  // has failed, the draw is left with no token.
  bool settle(sampler::Draw& draw);

  // Adds the fields of a ConstrainedDraw in main/engine/process/addon/constraint.ts to the draw at this
  // offset.
  void describe(size_t offset, Napi::Object draw) const;

 private:
  void add_mask(int32_t tried);
  bool add_row_after(int32_t drafted, int32_t tried);

  grammar::Constraint* constraint_;
  bool tries_first_;
  // For each row of the round: a copy of the grammar's mask, or none if the best token is to be tried.
  std::vector<std::optional<std::vector<uint32_t>>> masks_;
  size_t settled_ = 0;
  // For each draw of the step, whether it had a mask.
  std::vector<bool> masked_;
  std::string error_;
};

}  // namespace gesso::binding
