#include "binding/constrained_draw.h"

#include <stdexcept>
#include <utility>

namespace gesso::binding {

using sampler::kNoToken;

ConstrainedDraw::ConstrainedDraw(grammar::Constraint& constraint, const sampler::Sampler& sampler)
    : constraint_(&constraint),
      tries_first_(route(sampler::Target::kPortable, sampler.settings()) == sampler::Algorithm::kArgmax) {}

std::span<const int32_t> ConstrainedDraw::prepare(std::span<const int32_t> draft,
                                                  std::span<const sampler::Draw> tried) {
  const auto tried_at = [&](size_t place) { return place < tried.size() ? tried[place].token : kNoToken; };
  const size_t length = constraint_->length();
  masks_.clear();
  settled_ = 0;
  size_t place = 0;
  try {
    add_mask(tried_at(0));
    for (; place < draft.size(); ++place) {
      // A best token that fits will be drawn again, so it shows where the draft fails.
      const bool is_refuted = place < tried.size() && !masks_[place] && tried_at(place) != draft[place];
      if (is_refuted || !add_row_after(draft[place], tried_at(place + 1))) break;
    }
    constraint_->rewind(length);
  } catch (const std::runtime_error& error) {
    error_ = error.what();
    masks_.resize(place + 1);
  }
  return draft.first(place);
}

void ConstrainedDraw::add_mask(int32_t tried) {
  if (tries_first_ && (tried == kNoToken || constraint_->allows(tried))) {
    masks_.emplace_back();
  } else {
    const std::span<const uint32_t> allowed = constraint_->allowed();
    masks_.emplace_back(std::in_place, allowed.begin(), allowed.end());
  }
}

// A grammar that is too ambiguous to look into must fail only a reply that gets so far. So that ends the
// round here, and the next round meets the failure if the draft has held.
bool ConstrainedDraw::add_row_after(int32_t drafted, int32_t tried) {
  const auto unless_failed = [](auto look) {
    try {
      return look();
    } catch (const std::runtime_error&) {
      return false;
    }
  };
  if (!unless_failed([&] { return constraint_->allows(drafted); })) return false;
  constraint_->accept(drafted);
  return unless_failed([&] {
    add_mask(tried);
    return true;
  });
}

std::span<const uint32_t> ConstrainedDraw::mask(size_t place) const {
  const auto& mask = masks_.at(place);
  return mask ? *mask : std::span<const uint32_t>();
}

bool ConstrainedDraw::settle(sampler::Draw& draw) {
  const bool is_try = !masks_.at(settled_);
  const bool has_mask = !mask(settled_++).empty();
  try {
    if (error_.empty() && draw.token != kNoToken) {
      if (is_try && !constraint_->allows(draw.token)) return false;
      constraint_->accept(draw.token);
    } else if (error_.empty() && has_mask) {
      error_ = "The reply cannot go on: every token that fits its format is banned. Check logit_bias.";
    }
  } catch (const std::runtime_error& error) {
    error_ = error.what();
  }
  if (!error_.empty()) draw.token = kNoToken;
  masked_.push_back(has_mask);
  return true;
}

void ConstrainedDraw::describe(size_t offset, Napi::Object draw) const {
  draw["masked"] = static_cast<bool>(masked_.at(offset));
  if (!error_.empty() && offset + 1 == masked_.size()) draw["error"] = error_;
}

}  // namespace gesso::binding
