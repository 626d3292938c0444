#include "sampler/gpu/program.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "sampler/core/formulas.h"
#include "sampler/core/logit.h"

namespace gesso::sampler::gpu {
namespace {

Plan open_plan(int32_t size) {
  Plan plan{};
  plan.size = size;
  plan.patch.first_mask_word = kNoMask;
  plan.scan_rate = plan.cut_rate = plan.draw_rate = rate_at(1);
  plan.base_depth = plan.entry_depth = plan.exit_depth = kLargest;
  return plan;
}

// Bans are too few to matter, so this may be more than the mask leaves.
uint32_t most_allowed(const Step& step) {
  if (step.mask.allowed.empty()) return step.settings.vocabulary_size;
  uint32_t count = 0;
  for (const uint32_t word : step.mask.allowed) count += std::popcount(word);
  return std::min<uint32_t>(count, step.settings.vocabulary_size);
}

void end_in_list(Plan& plan) {
  plan.ending = Ending::kList;
  const uint64_t most = plan.cut == Cut::kCount ? plan.goal : plan.size;
  plan.list_capacity = std::min<uint64_t>(most, kLongestList);
}

// Writes stages into a plan, which has room for floors, then one cut, then more floors.
class Planner {
 public:
  Planner(const Step& step, Program& program)
      : step_(step), settings_(step.settings), plan_(program.plan), temperature_(program.temperature) {}

  // Returns false, and changes nothing, if the plan has no place for the stage.
  bool add(Stage stage) {
    // The kernels keep the best token, and no more, whatever a filter says.
    const bool keeps_one = settings_.min_keep <= 1;
    switch (stage) {
      case Stage::kTemperature:
        return add_temperature();
      case Stage::kXtc:
        return !step_.excludes_top;
      case Stage::kTopK:
        return settings_.top_k >= settings_.vocabulary_size || add_cut(Cut::kCount, settings_.top_k);
      case Stage::kTopP:
        return keeps_one && add_cut(Cut::kMass, as_share(settings_.top_p));
      case Stage::kTypical:
        return keeps_one && scan_whole_row() && add_cut(Cut::kTypical, as_share(settings_.typical_p));
      case Stage::kMinP:
        return keeps_one && add_floor(-std::log(settings_.min_p));
      case Stage::kTopA:
        return keeps_one && add_row_floor(-std::log(settings_.top_a), 1, 0);
      case Stage::kMirostat2:
        return add_row_floor(step_.surprise_limit * std::numbers::ln2, -1, 0);
      case Stage::kTopNSigma:
        return add_row_floor(0, 0, settings_.top_n_sigma);
      default:
        return false;
    }
  }

  [[nodiscard]] bool is_filtered() const { return is_filtered_; }

  // So few are left that the host may as well finish, in double precision.
  [[nodiscard]] bool is_short() const { return plan_.cut == Cut::kCount && plan_.goal <= kShortList; }

 private:
  bool add_temperature() {
    if (settings_.dynatemp_range > 0) return false;
    if (settings_.temperature <= 0) return add_cut(Cut::kCount, 1);
    const double product = temperature_ * std::max(settings_.temperature, kLeastTemperature);
    if (product < kLeastTemperature || product > 1 / kLeastTemperature) return false;
    temperature_ = product;
    plan_.draw_rate = rate_at(temperature_);
    return true;
  }

  bool add_cut(Cut cut, uint64_t goal) {
    if (plan_.cut != Cut::kNone) return false;
    plan_.cut = cut;
    plan_.goal = goal;
    plan_.cut_rate = rate_at(temperature_);
    return is_filtered_ = true;
  }

  bool add_floor(double depth) {
    // Depths are taken from the row's best token, which typical sampling may have dropped.
    if (plan_.cut == Cut::kTypical) return false;
    float& floor = plan_.cut == Cut::kNone ? plan_.entry_depth : plan_.exit_depth;
    floor = std::min(floor, saturate(depth * temperature_));
    return is_filtered_ = true;
  }

  // The scan measures the whole row, so only the first filter can use its mass, mean or spread.
  bool scan_whole_row() {
    if (!is_filtered_) plan_.scan_rate = rate_at(temperature_);
    return !is_filtered_;
  }

  bool add_row_floor(double depth, double per_log_mass, double per_deviation) {
    if (!scan_whole_row()) return false;
    plan_.base_depth = saturate(depth * temperature_);
    plan_.per_log_mass = saturate(per_log_mass * temperature_);
    plan_.per_deviation = saturate(per_deviation);
    return is_filtered_ = true;
  }

  const Step& step_;
  const Settings& settings_;
  Plan& plan_;
  double& temperature_;
  bool is_filtered_ = false;
};

}  // namespace

Program program_for(const Step& step) {
  const Settings& settings = step.settings;
  const auto& stages = settings.stages;
  Program program{.plan = open_plan(settings.vocabulary_size)};
  Plan& plan = program.plan;
  plan.noise_key = step.noise.key();
  plan.round_cap = std::max(settings.round_cap, 0);
  program.patch_end = std::find_if_not(stages.begin(), stages.end(), is_sparse) - stages.begin();
  if (plan.size > kMostTokens) program.decline = Decline::kOutOfRange;
  if (std::min(step.top_count, settings.vocabulary_size) > kLongestList) program.decline = Decline::kLongList;
  if (step.route == Algorithm::kArgmax) {
    plan.ending = Ending::kBest;
    program.host_begin = stages.size();
    return program;
  }

  Planner planner(step, program);
  size_t& next = program.host_begin = program.patch_end;
  while (next < stages.size() && !planner.is_short() && planner.add(stages[next])) ++next;
  // The likeliest tokens of any other support are the likeliest of the row.
  const bool needs_list = plan.cut == Cut::kTypical && step.top_count > 0;
  plan.ending = Ending::kDraw;
  if (next == stages.size() && !planner.is_short() && !needs_list) return program;

  end_in_list(plan);
  if (!planner.is_filtered() && most_allowed(step) > plan.list_capacity) program.decline = Decline::kStages;
  return program;
}

Plan plan_for_entropy(int32_t size) {
  Plan plan = open_plan(size);
  plan.ending = Ending::kDraw;
  return plan;
}

Plan plan_for_top(int32_t size, int32_t count) {
  Plan plan = open_plan(size);
  plan.cut = Cut::kCount;
  plan.goal = std::min(count, size);
  end_in_list(plan);
  return plan;
}

}  // namespace gesso::sampler::gpu
