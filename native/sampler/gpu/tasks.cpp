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

template <typename Record>
void append(std::vector<std::byte>& bytes, const std::vector<Record>& records) {
  const auto added = std::as_bytes(std::span(records));
  bytes.insert(bytes.end(), added.begin(), added.end());
}

}  // namespace

void Tasks::clear() {
  plans_.clear();
  rows_.clear();
  changes_.clear();
  listed_ = 0;
}

void Tasks::add_patch(const Step& step, size_t stage_count, Plan& plan) {
  plan.first_change = changes_.size();
  for (const Stage stage : std::span(step.settings.stages).first(stage_count)) {
    patch_.build(stage, step);
    for (const Adjustment& adjustment : patch_.adjustments())
      changes_.push_back(change_of(adjustment, plan.layer_count));
    if (!patch_.adjustments().empty()) plan.layer_count += 1;
  }
  plan.change_count = changes_.size() - plan.first_change;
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
