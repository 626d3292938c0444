#include "sampler/gpu/tasks.h"

#include <algorithm>
#include <cmath>

#include "sampler/core/logit.h"

namespace gesso::sampler::gpu {
namespace {

Precise split(double value) {
  const float high = saturate(value);
  return {high, std::abs(high) < kLargest ? static_cast<float>(value - high) : 0};
}

Change change_of(const Adjustment& adjustment, uint32_t layer) {
  return {
      .token = static_cast<uint32_t>(adjustment.token),
      .layer = static_cast<uint16_t>(layer),
      .bans = adjustment.shift == -kInfinity,
      .positive_factor = split(1 / adjustment.factor),
      .negative_factor = split(adjustment.factor),
      .shift = split(adjustment.shift),
  };
}

template <typename Records>
void append(std::vector<std::byte>& bytes, const Records& records) {
  const auto added = std::as_bytes(std::span(records));
  bytes.insert(bytes.end(), added.begin(), added.end());
}

}  // namespace

void Tasks::clear() {
  plans_.clear();
  rows_.clear();
  changes_.clear();
  masks_.clear();
  listed_ = 0;
}

Patching Tasks::add_patch(const Step& step, size_t stage_count) {
  Patching patching{.first_mask_word = add_mask(step.mask.allowed),
                    .first_change = static_cast<uint32_t>(changes_.size()),
                    .change_count = 0,
                    .layer_count = 0};
  if (!step.mask.empty()) {
    patch_.build_bans(step);
    add_layer(patching.layer_count++);
  }
  for (const Stage stage : std::span(step.settings.stages).first(stage_count)) {
    patch_.build(stage, step);
    if (!patch_.adjustments().empty()) add_layer(patching.layer_count++);
  }
  patching.change_count = changes_.size() - patching.first_change;
  return patching;
}

// The rows of a draft often have equal masks, as inside a string, and then one is uploaded for them all.
uint32_t Tasks::add_mask(std::span<const uint32_t> allowed) {
  if (allowed.empty()) return kNoMask;
  uint32_t first_word = 0;
  for (const std::span<const uint32_t> mask : masks_) {
    if (std::ranges::equal(mask, allowed)) return first_word;
    first_word += mask.size();
  }
  masks_.push_back(allowed);
  return first_word;
}

void Tasks::add_layer(uint32_t layer) {
  for (const Adjustment& adjustment : patch_.adjustments()) changes_.push_back(change_of(adjustment, layer));
}

size_t Tasks::add(Plan plan, Row row) {
  plan.first_listed = listed_;
  listed_ += plan.list_capacity;
  plans_.push_back(plan);
  rows_.push_back(row);
  return plans_.size() - 1;
}

// A pass that no task needs is left out. In the others, a task that has no use for it returns at once.
void Tasks::choose_passes(const Tuning& tuning, size_t slices) {
  const auto has_cut = [](const Plan& plan) { return plan.cut != Cut::kNone; };
  const auto is_sifted = [](const Plan& plan) { return plan.ending != Ending::kBest; };
  const uint32_t threads =
      std::min<uint32_t>(tuning.threads * (slices <= tuning.few_slices ? 2 : 1), kMostThreads);
  passes_.assign({{kScanRows, tuning.threads, true}});
  if (std::any_of(plans_.begin(), plans_.end(), has_cut)) passes_.push_back({kBinRows, threads, true});
  if (std::any_of(plans_.begin(), plans_.end(), is_sifted)) passes_.push_back({kSiftRows, threads, true});
  passes_.push_back({kSettleRows, tuning.settle_threads, false});
}

void Tasks::run(Queue& queue, const Tuning& tuning, const AwaitModel& await_model) {
  queue.bind(rows_);
  uint32_t longest = 0;
  for (size_t task = 0; task < plans_.size(); ++task) {
    plans_[task].row = queue.place_of(rows_[task]);
    longest = std::max(longest, plans_[task].size);
  }
  Parameters parameters{};
  parameters.changes_offset = plans_.size() * sizeof(Plan);
  parameters.lists_offset = plans_.size() * sizeof(Result);
  upload_.clear();
  append(upload_, plans_);
  append(upload_, changes_);
  parameters.masks_offset = upload_.size();
  for (const std::span<const uint32_t> mask : masks_) append(upload_, mask);

  const Workload workload{
      .tasks = plans_.size(),
      .longest_row = longest,
      .slice_size = slice_size_for(longest, tuning.slice_size),
      .scratch_per_task = sizeof(Workspace) + longest * (sizeof(Undecided) + sizeof(float)),
      .result_bytes = parameters.lists_offset + listed_ * sizeof(Listed),
  };
  choose_passes(tuning, workload.tasks * workload.slices());
  const std::byte* results = queue.run(workload, passes_, parameters, upload_, await_model);
  results_ = reinterpret_cast<const Result*>(results);
  lists_ = reinterpret_cast<const Listed*>(results + parameters.lists_offset);
}

std::span<const Listed> Tasks::list(size_t task) const {
  return {lists_ + plans_[task].first_listed, std::min(results_[task].count, plans_[task].list_capacity)};
}

}  // namespace gesso::sampler::gpu
