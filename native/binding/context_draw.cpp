#include "binding/context_draw.h"

#include <algorithm>
#include <iterator>
#include <stdexcept>
#include <utility>

#include "binding/arguments.h"
#include "binding/constraint_binding.h"
#include "binding/sampler_binding.h"

namespace gesso::binding {
namespace {

std::span<const int32_t> tokens_or_none(const Napi::Value& value) {
  return value.IsUndefined() ? std::span<const int32_t>() : view_of<int32_t>(value, napi_int32_array);
}

}  // namespace

// Each round draws the next row of every pick whose draft has been accepted so far. A GPU draws all of a
// pick's rows in the first round, as though every draft held, since waiting for it again would cost more than
// they do. The grammar's masks for those rows are made first, so on CUDA they are made during the forward
// pass.
Napi::Array StepDrawer::draw(const Napi::Array& picks, sampler::Router& router,
                             std::span<const sampler::Row> rows) {
  read(picks, rows.size());
  if (draws_.size() < rows.size()) draws_.resize(rows.size());
  while (!std::ranges::all_of(picks_, &Pick::done)) {
    requests_.clear();
    for (Pick& pick : picks_) {
      if (pick.done) continue;
      const bool foresees = !pick.draft.empty() && !pick.sampler->learns();
      ask(pick, foresees && router.draws_on_gpu(*pick.sampler), rows);
    }
    router.draw(requests_);
    for (Pick& pick : picks_) {
      if (!pick.done) settle(pick);
    }
  }

  const Napi::Env env = picks.Env();
  auto results = Napi::Array::New(env, picks_.size());
  for (uint32_t index = 0; index < picks_.size(); ++index) {
    const Pick& pick = picks_[index];
    auto draws = Napi::Array::New(env, pick.kept);
    for (int32_t offset = 0; offset < pick.kept; ++offset) {
      const Napi::Object draw = to_js(env, *pick.sampler, draws_[pick.row + offset]);
      if (pick.constraint) pick.constraint->describe(offset, draw);
      draws[static_cast<uint32_t>(offset)] = draw;
    }
    results[index] = draws;
  }
  return results;
}

void StepDrawer::read(const Napi::Array& picks, size_t row_count) {
  picks_.clear();
  int64_t next_row = 0;
  for (uint32_t index = 0, count = picks.Length(); index < count; ++index) {
    const auto fields = picks.Get(index).As<Napi::Object>();
    Pick pick{.sampler = &to_sampler(fields.Get("sampler")),
              .row = to_integer(fields.Get("row")),
              .draft = tokens_or_none(fields.Get("draft")),
              .banned = tokens_or_none(fields.Get("banned")),
              .constraint = std::nullopt};
    if (const Napi::Value given = fields.Get("constraint"); !given.IsUndefined()) {
      pick.constraint.emplace(to_constraint(given), *pick.sampler);
    }
    if (pick.row != next_row) throw std::invalid_argument("A pick must begin where the one before it ends.");
    if (std::ranges::find(picks_, pick.sampler, &Pick::sampler) != picks_.end()) {
      throw std::invalid_argument("Each pick needs a sampler of its own.");
    }
    next_row += std::ssize(pick.draft) + 1;
    picks_.push_back(std::move(pick));
  }
  if (next_row != static_cast<int64_t>(row_count)) {
    throw std::invalid_argument("The picks must account for every row of the step, and no more.");
  }
}

void StepDrawer::ask(Pick& pick, bool all_rows, std::span<const sampler::Row> rows) {
  sampler::Sampler& sampler = *pick.sampler;
  const int32_t start = sampler.length() - pick.kept;
  auto assumed = all_rows ? pick.draft.subspan(pick.kept) : std::span<const int32_t>();
  if (pick.constraint) {
    const auto tried = std::span(draws_).subspan(pick.row + pick.kept, pick.asked - pick.kept);
    assumed = pick.constraint->prepare(assumed, tried);
  }
  for (const int32_t token : assumed) sampler.push(token);
  for (pick.asked = pick.kept; start + pick.asked <= sampler.length(); ++pick.asked) {
    const int32_t row = pick.row + pick.asked;
    sampler::Step step = sampler.step_at(start + pick.asked);
    if (pick.asked == 0) step.mask.banned = pick.banned;
    if (pick.constraint) step.mask.allowed = pick.constraint->mask(pick.asked - pick.kept);
    requests_.push_back({.sampler = &sampler, .step = step, .row = rows[row], .result = &draws_[row]});
  }
}

void StepDrawer::settle(Pick& pick) {
  sampler::Sampler& sampler = *pick.sampler;
  const int32_t assumed = pick.asked - pick.kept - 1;
  sampler.rewind(sampler.length() - assumed);
  while (!pick.done && pick.kept < pick.asked) {
    sampler::Draw& draw = draws_[pick.row + pick.kept];
    if (pick.constraint && !pick.constraint->settle(draw)) return;
    if (draw.token != sampler::kNoToken) sampler.advance(draw);
    pick.done = pick.kept == std::ssize(pick.draft) || draw.token != pick.draft[pick.kept];
    ++pick.kept;
  }
}

}  // namespace gesso::binding
